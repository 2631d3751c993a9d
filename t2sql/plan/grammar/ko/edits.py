"""Follow-ups: what narrows, replaces, adds to or takes from the previous question."""

from dataclasses import replace
from typing import Literal

from t2sql.plan.chart import Build, Rule
from t2sql.plan.grammar.ko.modifiers import left_out, restriction
from t2sql.plan.grammar.ko.phrases import (
    has_tie,
    is_amount,
    is_split,
    is_value,
    said_about,
)
from t2sql.plan.meaning import (
    By,
    Edit,
    Modifier,
    Phrase,
    Top,
    When,
    Word,
    is_measure,
    parted,
)

Action = Literal["narrow", "replace", "add"]
Changes = tuple[Modifier, ...]


def _change(phrase: Phrase) -> Changes | None:
    """ "프랑스 고객" says something of the previous question's rows."""
    if is_measure(phrase) or is_split(phrase) or not (phrase.modifiers or is_value(phrase)):
        return None
    made = restriction(phrase)
    return made and (made,)


def _more(some: Changes, more: Changes) -> Changes | None:
    return None if isinstance(some[-1], type(more[0])) else some + more


def _doing(action: Action) -> Build:
    return lambda modifiers: Edit(action, modifiers)


def _measure(action: Action) -> Build:
    def edit(phrase: Phrase, old: Phrase | None = None) -> Edit | None:
        said, own = parted(
            phrase.modifiers, lambda it: isinstance(it, When) or (isinstance(it, By) and it.how == "group")
        )
        if not is_measure(phrase) or (said and action == "add"):
            return None
        return Edit(action, said, phrase._replace(modifiers=own), old)

    return edit


def _removed(phrase: Phrase) -> Edit | None:
    return None if phrase.modifiers else Edit("remove", phrase=phrase._replace(quantifier=""))


def _ungrouped(group: By) -> Edit | None:
    return None if group.what.modifiers else Edit("remove", (group,), group.what)


def _resized(number: Word) -> Edit | None:
    return Edit("replace", (Top(number, True, number),)) if number.number and number.number.counted else None


def _instead(old: Phrase | By, new: Changes) -> Edit | None:
    phrase = old.what if isinstance(old, By) else old
    return None if is_amount(phrase) or phrase.modifiers else Edit("replace", new, instead_of=phrase)


def _and(modifiers: Changes) -> Edit:
    """ "그리고 월별로" adds a group, but "그리고 캐나다는?" asks about Canada alone."""
    return Edit("add" if isinstance(modifiers[0], By) else "replace", modifiers)


def _open_ended(said: Modifier) -> Modifier:
    """As a follow-up, "2024년 5월까지" sets an end, and leaves the start as it was."""
    if not (isinstance(said, When) and len(said.periods) == 1 and (period := said.periods[0].period)):
        return said
    readings = tuple(it for it in period.readings if not it.start) or period.readings
    return said._replace(periods=(replace(said.periods[0], period=replace(period, readings=readings)),))


def _again(phrase: Phrase) -> Edit | None:
    """ "주문 수는?" and "독일 고객은?" ask the previous question again."""
    if is_measure(phrase):
        return None if said_about(phrase) else Edit("replace", phrase=phrase)
    is_terse = all(has_tie(it, "adjective", "named") for it in phrase.modifiers)
    said = _change(phrase) if is_terse else None
    return Edit("replace", said) if said else None


RULES = [
    Rule("Change1", "Adverbial|Limit", lambda part: (_open_ended(part),)),
    Rule("Change1", "NP|Values '에서'?", _change),
    Rule("Change1", "Relative '경우'", lambda said: (said,)),
    Rule("Change1", "Top", lambda top: (top,) if top.count else None),
    Rule("Change1", "Earlier", lambda word: (When((word,)),)),
    Rule("Change1", "Unit as", lambda word: (By(Phrase(word), "group"),)),
    Rule("Change1", "NP|Values topic|object? '빼|제외해'", lambda other: (it := left_out(other)) and (it,)),
    Rule("Changes", "Change1"),
    Rule("Changes", "Changes only? comma? Change1", _more),
    Rule("instead", "'말고|대신|대신에|이 아니라|가 아니라'"),
    Rule("switch", "as '바꿔|바꾸면|변경|해|하면|보면'?"),
    Rule("dropping", "topic|object? '빼|빼고|없애|없이|제거|지워|풀어|해제|무시|말고'"),
    Rule("Editing", "Changes topic|switch? asks?", _doing("replace")),
    Rule("Editing", "'그리고' Changes topic?", _and),
    Rule("Editing", "Changes only|'로만|으로만' '보면|남겨'?", _doing("narrow")),
    Rule("Editing", "Changes as '좁혀|한정|제한'", _doing("narrow")),
    Rule(
        "Editing",
        "'그중|그 중에서|그 중에|그 가운데|거기서|여기서|이 중|이 중에서' Changes only|topic?",
        _doing("narrow"),
    ),
    Rule("Editing", "Changes also '포함|추가|넣어|포함해서|포함하면'?", _doing("add")),
    Rule("Editing", "Changes object? '추가'", _doing("add")),
    Rule("Editing", "Number only|switch '늘려|줄여'?", _resized),
    Rule("Editing", "NP|Values|Group instead Changes topic|switch?", _instead),
    Rule("Editing", "Periods instead Periods topic|switch?", lambda _, new: Edit("replace", (new,))),
    Rule("Editing", "NP switch", _measure("replace")),
    Rule(
        "Editing",
        "NP instead NP topic|object|switch?",
        lambda old, new: _measure("replace")(new, old) if is_measure(old) else None,
    ),
    Rule("Editing", "NP also '포함|추가|넣어'?", _measure("add")),
    Rule("Editing", "NP object? '추가'", _measure("add")),
    Rule("Editing", "'그게|그건'? in_all? HowMany '이나|나'? said|exists?", lambda _: Edit("count")),
    # Taking something off.
    Rule("Editing", "Setting dropping", lambda word: Edit("remove", phrase=Phrase(word))),
    Rule("Editing", "AllTime topic|switch?", lambda word: Edit("remove", phrase=Phrase(word))),
    Rule("Editing", "Noun|OneValue '조건|필터|제한' dropping", _removed),
    Rule("Editing", "Group '구분'? dropping", _ungrouped),
    Rule("Editing", "Noun '구분' dropping", lambda noun: _ungrouped(By(noun, "group"))),
    Rule("Editing", "NP dropping", lambda phrase: _removed(phrase) if is_measure(phrase) else None),
    Rule("Editing", "all Entity|Column switch", lambda word: _removed(Phrase(word))),
    Rule("Editing", "OneValue also|object? '다시' '포함|넣어'", _removed),
    Rule("then", "'그럼|그러면|그렇다면|이번엔|이번에는|이제|대신|아니|다시' comma?"),
    Rule("please", "request|polite|manner|'서'"),
    Rule("please", "please polite|verb_ending|request"),
    Rule("Edit", "then? Editing please|'요'? stop?"),
    Rule("Edit", "then NP topic|object? please|asks|'요'? stop?", _measure("replace")),
    Rule(
        "Edit",
        "then NP topic HowMuch|HowMany said|exists? stop?",
        lambda phrase, _: _measure("replace")(phrase),
    ),
    Rule("Ellipsis", "NP topic '요'? stop?", _again),
]
