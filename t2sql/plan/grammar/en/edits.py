"""Follow-ups. They are read only where the text is no whole question."""

from t2sql.plan.chart import Build, Rule
from t2sql.plan.grammar import constructors as make
from t2sql.plan.meaning import By, Edit, Modifier, Phrase, Top, When, Word, category_of, is_measure


def _change(phrase: Phrase) -> tuple[Modifier, ...] | None:
    """ "The Blues ones" and "orders from Canada" say something of the previous question's rows."""
    if is_measure(phrase) or (category_of(phrase) in ("Entity", "Column") and not phrase.modifiers):
        return None
    is_state = category_of(phrase) in ("Value", "Flag") and not phrase.modifiers
    made = make.related(
        phrase._replace(quantifier=""),
        "with" if category_of(phrase) == "Column" else "be" if is_state else "for",
    )
    return made and (made,)


def _left_out(phrase: Phrase) -> tuple[Modifier, ...] | None:
    said = None if phrase.quantifier == "all" else _change(phrase)
    made = said and make.negated(said[0], "except")
    return made and (made,)


def _doing(action: str) -> Build:
    return lambda modifiers: Edit(action, modifiers)  # type: ignore[arg-type]


def _measure(action: str) -> Build:
    def edit(phrase: Phrase, old: Phrase | None = None) -> Edit | None:
        is_amount = is_measure(phrase) or (
            category_of(phrase) in ("Entity", "Column") and not phrase.modifiers
        )
        return Edit(action, phrase=phrase, instead_of=old) if is_amount else None  # type: ignore[arg-type]

    return edit


def _removed(phrase: Phrase) -> Edit | None:
    return None if phrase.modifiers else Edit("remove", phrase=phrase._replace(quantifier=""))


def _ungrouped(phrase: Phrase) -> Edit | None:
    return (
        None if phrase.modifiers else Edit("remove", (By(phrase, "group"),), phrase._replace(quantifier=""))
    )


def _resized(number: Word) -> tuple[Modifier, ...] | None:
    return None if "Period" in number.rivals else (Top(number, True, number),)


def _and(modifiers: tuple[Modifier, ...]) -> Edit:
    """ "And by month" adds a group, but "and Canada?" asks about Canada alone."""
    return Edit("add" if isinstance(modifiers[0], By) else "replace", modifiers)


RULES = [
    Rule("Change1", "Adjunct|Sorting|Whose", lambda part: (part,)),
    Rule("Change1", "NP", _change),
    Rule("Change1", "the? Superlative", lambda top: (top,) if top.count else None),
    Rule("Change1", "'in|for'? Earlier", lambda word: (When((word,)),)),
    Rule("Change1", "not NP", _left_out),
    Rule("Change1", "'without|minus|drop|remove|take out' NP", _left_out),
    Rule("Changes", "Change1"),
    Rule(
        "Changes",
        "Changes comma? 'and'? Change1",
        lambda some, more: (
            None if isinstance(some[-1], type(more[0])) and not isinstance(some[-1], Top) else some + more
        ),
    ),
    Rule("it", "'it|that|this|them|those|the same'"),
    Rule(
        "again",
        "what_about",
    ),
    Rule("again", "'make|show|do|give me' it"),
    Rule("narrowing", "only 'show|include|count|keep'?"),
    Rule(
        "narrowing",
        "limit_to",
    ),
    Rule("dropping", "'drop|remove|clear|forget|ignore|without|no|get rid of|take off|take out'"),
    Rule("Editing", "again? Changes 'instead'?", _doing("replace")),
    Rule("Editing", "'and|but' Changes", _and),
    Rule("Editing", "'and|but'? narrowing Changes", _doing("narrow")),
    Rule("Editing", "Changes 'only'", _doing("narrow")),
    Rule("Editing", "'and'? 'also|plus|add|include|also include|then' Changes", _doing("add")),
    Rule("Editing", "'and'? Changes 'too|as well|also'", _doing("add")),
    Rule("Splitting", "'break|split|group|slice' it 'down|out|up'? 'further'? Group", lambda group: (group,)),
    Rule("Editing", "'and|also'? Splitting 'too|as well'?", _doing("add")),
    Rule("Editing", "Splitting 'instead'", _doing("replace")),
    Rule(
        "Editing",
        "'make it|make that|show'? Number",
        lambda number: (it := _resized(number)) and Edit("replace", it),
    ),
    Rule(
        "Editing",
        "again? Changes comma? 'instead of|rather than|not' 'by'? Core",
        lambda new, old: Edit("replace", new, instead_of=old),
    ),
    Rule("Editing", "again|'and' NP 'instead'?", _measure("replace")),
    Rule("Editing", "show|'use'? NP 'instead'", _measure("replace")),
    Rule("Editing", "show|'use'? NP comma? 'instead of|rather than' NP", _measure("replace")),
    Rule("Editing", "'add|also|also show|plus|include|with|and also' NP", _measure("add")),
    Rule("Editing", "'and|show'? NP 'too|as well'", _measure("add")),
    Rule(
        "Editing",
        "'how many|count them|how many are there|how many is that|how many of them|how many of those'",
        lambda: Edit("count"),
    ),
    # Taking something off.
    Rule("Editing", "dropping the? Setting", lambda word: Edit("remove", phrase=Phrase(word))),
    Rule("Editing", "'for|over'? AllTime 'again|instead'?", lambda word: Edit("remove", phrase=Phrase(word))),
    Rule("Editing", "dropping Core 'filter|filters|condition|restriction'", _removed),
    Rule("Editing", "dropping Core 'breakdown|split|grouping'", _ungrouped),
    Rule("Editing", "'not|no longer' 'by' Core", _ungrouped),
    Rule("Editing", "'drop|remove' Core", lambda phrase: _removed(phrase) if is_measure(phrase) else None),
    Rule(
        "Editing",
        "'for|across'? 'all|any|every' Entity|Column 'again|instead'",
        lambda word: _removed(Phrase(word)),
    ),
    Rule(
        "Editing",
        "'for|across|what about' 'all|any|every' Entity|Column",
        lambda word: _removed(Phrase(word)),
    ),
    Rule("Editing", "'put|add|bring' Core 'back' 'in'?", _removed),
    Rule("Editing", "'include|including' Core 'again'", _removed),
    Rule("Editing", "Anything? not only Change1", lambda _, said: Edit("remove", said)),
    Rule("Anything", "'any|all' Money|Column|Entity comma"),
    Rule("Edit", "opening|'actually|and now|then'? comma? Editing closing?"),
]
