"""Verbs with what follows them. An `Act` has no auxiliary; a `Predicate` is all that follows a subject."""

from dataclasses import replace

from t2sql.plan.chart import Rule
from t2sql.plan.grammar import constructors as make
from t2sql.plan.meaning import (
    Did,
    Elapsed,
    Joined,
    Limit,
    Matching,
    Modifier,
    Phrase,
    Related,
    Remark,
    Top,
    Total,
    Without,
    Word,
    category_of,
    having,
    word_of,
)

_NOUN_ENDINGS = ("ment", "ion", "al", "ure", "ance", "ery", "iry")


def verb_of(said: Modifier) -> Word:
    while not isinstance(said, Did):
        said = said.modifier if isinstance(said, Without) else said.modifiers[0]  # type: ignore[union-attr]
    return said.verb


def _verb(word: Word) -> Did | None:
    """A state is a verb only as a participle. "Payment" and "delivery" are no verbs."""
    if word.category in ("Value", "Flag", "Echo"):
        return Did(word) if word.form == "ed" else None
    is_noun = word.category == "Verb" and word.text.lower().removesuffix("s").endswith(_NOUN_ENDINGS)
    return None if is_noun else Did(word)


def _is_participle(said: Modifier) -> bool:
    verb = verb_of(said)
    first = verb.text.lower().split()[0]
    return verb.form in ("ed", "ing") or first.endswith(("ed", "ing", "en")) or first in _PARTICIPLES


_PARTICIPLES = (
    "made",
    "done",
    "held",
    "run",
    "come",
    "got",
    "had",
    "spent",
    "brought",
    "kept",
    "dealt",
    "part",
    "set",
    "responsible",
    "attributable",
)


def _with_object(said: Did, other: Phrase) -> Modifier | None:
    """After "have", "placed orders" are orders that were placed, whatever their status."""
    first = next(
        (word_of(it) for it in other.modifiers if isinstance(it, Related) and it.tie == "adjective"), None
    )
    if (
        said.verb.category == "Have"
        and first
        and first.first == said.verb.stop
        and first.form == "ed"
        and "Light" in first.rivals
    ):
        return None
    return make.extended(said, make.related(other, "object"))


def _is(be: Word, other: Phrase) -> Modifier | None:
    """A participle after "be" is a passive verb."""
    if category_of(other) in ("Value", "Flag") and word_of(other).form == "ed" and not other.modifiers:
        return None
    if category_of(other) in ("Column", "Metric", "Money") and not other.modifiers:
        return None
    return make.clause(be, make.related(other, "be"))


def _lacks(be: Word, word: Word, other: Phrase) -> Modifier | None:
    """ "Is missing a date". To be "missing the most" is not the opposite of having the most."""
    if word.text != "missing" or any(isinstance(it, Limit | Top) for it in other.modifiers):
        return None
    return make.negated(make.clause(replace(be, arg="have"), make.related(other, "object")))


def _passive(be: Word, said: Modifier) -> Modifier | None:
    if not _is_participle(said) or verb_of(said).category in ("Have", "Be"):
        return None
    return make.in_mood(said, "present") if be.category == "Be" else said


def _perfect(said: Modifier) -> Modifier | None:
    return said if _is_participle(said) or verb_of(said).category == "Was" else None


def _plain(said: Modifier) -> Modifier | None:
    verb = verb_of(said)
    return None if verb.category in ("Be", "Was") or verb.text.lower().endswith("ing") else said


def _measuring(verb: Word, limit: Modifier) -> Modifier | None:
    """ "Cost more than $5", "weigh under 2 kg"."""
    limits = limit.modifiers if isinstance(limit, Joined) else (limit,)
    scaled = [it._replace(scale=verb.arg) for it in limits if isinstance(it, Limit) and not it.scale]
    return (
        make.clause(replace(verb, arg="be"), *scaled)
        if len(scaled) == len(limits) and getattr(limit, "conjunction", "and") == "and"
        else None
    )


def _takes_to(limit: Modifier, verb: Word) -> Modifier | None:
    """ "Took more than 3 days to ship"."""
    return make.clause(verb, limit) if isinstance(limit, Limit) and limit.unit else None


def _within_of(said: Modifier, limit: Modifier, start: Phrase) -> Modifier | None:
    """ "Shipped within 3 days of the order date"."""
    if not (
        isinstance(said, Did) and isinstance(limit, Limit) and limit.unit and said.verb.category == "Verb"
    ):
        return None
    span = Phrase(Elapsed(said.verb, limit.unit, start, Phrase(said.verb)), (limit,))
    return make.extended(said, Related(span, "with"))


def _adds_up(noun: Phrase, limit: Modifier) -> Modifier | None:
    summed = make.total("sum", noun._replace(quantifier=""))
    return summed and make.related(having(summed, limit), "with")


def with_subject(subject: Phrase | bool, said: Modifier) -> Modifier | None:
    """The clause of which the noun before it is the object: "tools that Ann bought"."""
    if subject is True:
        return said
    assert isinstance(subject, Phrase)
    if category_of(subject) == "They":
        return make.extended(said, Remark(word_of(subject)))
    return make.extended(said, make.related(subject, "subject"))


def _subject(phrase: Phrase) -> Phrase | None:
    is_thing = category_of(phrase) in ("Entity", "Value", "Column", "Unit") or not isinstance(
        phrase.head, Word
    )
    return (
        phrase
        if is_thing and (category_of(phrase) != "Column" or phrase.modifiers or phrase.quantifier == "each")
        else None
    )


def _relative(noun: Phrase, said: Modifier) -> Phrase | None:
    """In "revenue from customers that ...", the clause is about the customers."""
    inner = noun.head.of if isinstance(noun.head, Total) else noun
    is_passed = any(
        isinstance(it, Related) and category_of(it.other) == "Entity" and it.tie != "adjective"
        for it in inner.modifiers
    )
    return None if is_passed and category_of(inner) not in make.ROWS else make.modified(noun, said)


def _has_gap(said: Modifier) -> Modifier | None:
    inner = said.modifier if isinstance(said, Without) else said
    has_object = isinstance(inner, Did) and any(
        isinstance(it, Related) and it.tie in ("object", "be") for it in inner.parts
    )
    return None if has_object or verb_of(said).category in ("Be", "Was") else said


def _reduced(said: Modifier) -> Modifier | None:
    """ "Orders shipped in May" and "restaurants serving tea", but not "customers placed orders"."""
    verb = verb_of(said)
    if not _is_participle(said) or verb.category in ("Be", "Was", "Have"):
        return None
    return said if verb.text.lower().endswith("ing") or verb.arg == "be" else _has_gap(said)


RULES = [
    Rule("Head", "Verb|Light|Have|Value|Flag|ColumnVerb|Echo", _verb),
    Rule("Act", "Head"),
    Rule("Act", "Head NP", _with_object),
    Rule("Act", "Head 'us'"),
    Rule("Act", "Have 'nobody|no one' Verb 'to them|to it'?", lambda _, verb: Without(Did(verb), "not")),
    Rule("Act", "Head 'nothing'", lambda said: Without(said, "not")),
    Rule(
        "Act",
        "Head 'neither' Values 'nor' Values",
        lambda said, a, b: make.negated(make.extended(said, make.neither(a, b, "object"))),
    ),
    Rule("Act", "Act Adjunct", make.extended),
    Rule(
        "Act",
        "Act Amount",
        lambda said, amount: make.extended(said, amount) if amount.unit == "times" else None,
    ),
    Rule("Act", "Act 'the'? Most|Often", lambda said, word: make.extended(said, make.top(word))),
    Rule("Act", "Act 'yet'", lambda said: said._replace(how="never") if isinstance(said, Without) else None),
    Rule("Act", "Act Limit 'of|after|from' Moment", _within_of),
    Rule(
        "Act",
        "Remark Act",
        lambda word, said: make.extended(said, Remark(word)) if word.arg in ("nothing", "now") else None,
    ),
    Rule("Act", "Ordinal Act", lambda word, said: make.extended(said, make.nth(word))),
    Rule(
        "Act",
        "Act Ordinal",
        lambda said, word: (
            make.extended(said, Top(word, word.arg == "-1", scale="time"))
            if word.text.lower() in ("first", "last", "earliest", "latest")
            else None
        ),
    ),
    Rule("Act", "Act Recently", lambda said, word: make.extended(said, make.top(word))),
    Rule(
        "Adjective",
        "Recently|Ordinal Verb",
        lambda word, verb: (
            Did(verb, (Top(word, word.arg != "1", scale="time"),))
            if verb.form == "ed" and word.arg not in ("2", "3")
            else None
        ),
    ),
    Rule("Act", "Measures Comparison", _measuring),
    Rule("Act", "'take|takes|took|taking' Limit 'to' 'be'? Verb", _takes_to),
    Rule(
        "Act",
        "Exceeds Amount|Average",
        lambda verb, bound: make.clause(
            verb, bound._replace(op=">") if isinstance(bound, Limit) else Limit(">", bound)
        ),
    ),
    Rule(
        "Act",
        "Text Quoted|Bare",
        lambda word, text: Did(replace(word, arg="be"), (Matching(word.arg, text),)),
    ),
    Rule(
        "Act",
        "Text 'the word|the letter|the substring' Quoted|Bare",
        lambda word, text: Did(replace(word, arg="be"), (Matching(word.arg, text),)),
    ),
    # "Be", with what it says of the subject.
    Rule("Copula", "Be|Was"),
    Rule(
        "Copula",
        "Be|Was Remark",
        lambda be, word: be if word.arg == "nothing" or word.text == "still" else None,
    ),
    Rule("Being", "Copula NP", _is),
    Rule("Being", "Copula 'there'? Adjunct", make.clause),
    Rule("Being", "Copula 'there'", Did),
    Rule("Being", "Copula Amount", make.clause),
    Rule("Being", "Copula Empty", lambda be, word: Did(be, (Matching(word.arg, word),))),
    Rule(
        "Being",
        "Copula 'the' Superlative|Often",
        lambda be, top: Did(be, (top,)) if isinstance(top, Top) else None,
    ),
    Rule(
        "Being",
        "Copula Remark Values",
        lambda be, word, value: (it := _is(be, value)) and make.extended(it, Remark(word)),
    ),
    Rule(
        "Being",
        "Copula 'neither' Values 'nor' Values",
        lambda be, a, b: make.negated(make.clause(be, make.neither(a, b, "be"))),
    ),
    Rule("Being", "Copula Empty a? NP", _lacks),
    Rule("Being", "Being Adjunct", make.extended),
    Rule("Predicate", "Being"),
    Rule("Predicate", "Copula not NP", lambda be, other: make.negated(_is(be, other))),
    Rule(
        "Predicate", "Copula not Empty", lambda be, word: Without(Did(be, (Matching(word.arg, word),)), "not")
    ),
    Rule("Predicate", "Copula not Comparison", lambda be, limit: make.negated(make.clause(be, limit))),
    Rule("Predicate", "Isnt NP", lambda be, other: make.negated(_is(be, other))),
    Rule("Predicate", "Isnt Phrasal", lambda be, part: make.negated(make.clause(be, part))),
    # Auxiliaries.
    Rule("Negated", "Act"),
    Rule("Negated", "not Act", make.negated),
    Rule("Negated", "never 'been'? Act", lambda said: make.negated(said, "never")),
    Rule("Predicate", "Act", _plain),
    Rule("Predicate", "never Act", lambda said: make.negated(said, "never")),
    Rule("Predicate", "do Negated", _plain),
    Rule("Predicate", "dont Act", make.negated),
    Rule(
        "Predicate",
        "have Remark? 'been'? Negated",
        lambda word, said: _perfect(said) if not word or word.arg == "nothing" else None,
    ),
    Rule("Predicate", "have not 'been' Act", lambda said: make.negated(_perfect(said))),
    Rule("Predicate", "havent 'been'? Act", lambda said: make.negated(_perfect(said))),
    Rule("Predicate", "have 'yet to' Act", lambda said: make.negated(said, "never")),
    Rule("Predicate", "Copula Negated", _passive),
    Rule("Predicate", "Isnt Act", lambda be, said: make.negated(_passive(be, said))),
    Rule("Predicate", "'got|get|gets' Act", lambda said: _reduced(said)),
    Rule("Predicate", "Predicate comma? 'and|but' Predicate", lambda a, b: make.joined(a, b, "and")),
    Rule("Predicate", "Predicate comma? 'or' Predicate", lambda a, b: make.joined(a, b, "or")),
    Rule("Predicate", "Predicate but not|never|dont|havent When|Prepositional", make.but_not),
    Rule("Predicate", "Predicate but have|do not When|Prepositional", make.but_not),
    Rule(
        "Predicate",
        "Predicate but not|never NP",
        lambda said, other: (it := make.related(other, "object")) and make.but_not(said, it),
    ),
    # Clauses after a noun.
    Rule("Subject", "we", lambda: True),
    Rule("Subject", "They", Phrase),
    Rule("Subject", "NP", _subject),
    Rule("Gap", "Negated", _has_gap),
    Rule("Gap", "Gap 'from|in|to|on|for|at|with|of'", lambda said: said if verb_of(said).is_light else None),
    Rule("NP", "NP 'that|which' Relative", _relative),
    Rule(
        "NP",
        "NP Someone Relative",
        lambda noun, who, said: (it := _relative(noun, said)) and make.modified(it, Remark(who)),
    ),
    Rule("Relative", "Predicate"),
    Rule("Relative", "Predicate 'and|but' that Predicate", lambda a, b: make.joined(a, b, "and")),
    Rule("Postmodifier", "Negated", _reduced),
    Rule("Postmodifier", "that|'where|in which|for which' Subject have|do? Gap", with_subject),
    Rule("Postmodifier", "we have|do? Gap"),
    Rule("Postmodifier", "They have|do? Gap", lambda they, said: with_subject(Phrase(they), said)),
    Rule("Postmodifier", "Whose"),
    Rule(
        "Postmodifier",
        "'where|in which' Subject Copula Gap",
        lambda subject, be, said: with_subject(subject, said) if _is_participle(said) else None,
    ),
    Rule(
        "Postmodifier",
        "'where|that|which' Subject Copula 'from|in'",
        lambda subject, be: with_subject(subject, Did(be)),
    ),
    Rule("Relative", "Predicate 'and|but' Whose", lambda a, b: make.joined(a, b, "and")),
    Rule("Whose", "'whose|where|for which|in which|such that' Statement"),
    Rule("Whose", "Whose 'and' Whose", lambda a, b: make.joined(a, b, "and")),
    Rule(
        "Whose",
        "'whose' NP adds_up Limit",
        _adds_up,
    ),
    Rule("Statement", "NP Predicate", make.whose),
    Rule("Statement", "Statement 'and' Statement", lambda a, b: make.joined(a, b, "and")),
    Rule("Statement", "Statement 'or' Statement", lambda a, b: make.joined(a, b, "or")),
]
