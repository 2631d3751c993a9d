"""An analyst's turns of phrase: bands, cohorts, a thing's first and later events, windows."""

from dataclasses import replace
from itertools import pairwise
from typing import cast

from t2sql.plan.chart import Rule
from t2sql.plan.grammar import constructors as make
from t2sql.plan.meaning import (
    Bands,
    By,
    Did,
    Elapsed,
    Limit,
    Modifier,
    Movement,
    Nth,
    Phrase,
    Question,
    Related,
    Remark,
    Total,
    Word,
    category_of,
    having,
    is_measure,
    nodes_in,
    parted,
    replaced,
    word_of,
)

Band = tuple[Limit | None, Limit | None]  # its lower end, and the one that it stops short of


def _edges(bands: tuple[Band, ...]) -> tuple[Limit, ...] | None:
    """The bands must meet, and cover all numbers."""

    def value(edge: Limit | None) -> object:
        return edge and word_of(edge.bound).number.value  # type: ignore[union-attr]

    if bands[0][0] or bands[-1][1] or any(not a[1] or value(a[1]) != value(b[0]) for a, b in pairwise(bands)):
        return None
    said = [edge for band in bands for edge in band if edge]
    units = {it.unit for it in said} - {""}
    edges = [
        upper._replace(unit=upper.unit or (lower and lower.unit) or "")
        for (_, upper), (lower, _) in pairwise(bands)
        if upper
    ]
    if len(units) > 1 and not all(it.unit for it in edges):
        return None
    return tuple(it._replace(unit=it.unit or next(iter(units), "")) for it in edges)


def _banded(question: Question, edges: tuple[Limit, ...]) -> Question | None:
    """The list that follows says what the bands of the question's last group are."""
    groups = [it for it in nodes_in(question) if isinstance(it, By)]
    if len(groups) != 1 or category_of(groups[0].what) in ("Entity", "Unit"):
        return None
    what = groups[0].what
    banded = By(Phrase(Bands(what.head.of if isinstance(what.head, Bands) else what, edges)), "each")
    phrase = replaced(question.phrase, groups[0], banded)
    counted = phrase if is_measure(phrase) else make.total("count", phrase._replace(quantifier=""))
    return counted and Question(counted)


def _band_of(of: Word | Phrase) -> Phrase:
    return Phrase(Bands(Phrase(of) if isinstance(of, Word) else of, ()))


def _wide(of: Phrase, width: Limit) -> Phrase | None:
    number = word_of(width.bound).number
    return Phrase(Bands(of, (width,), number.value)) if number and number.value > 0 else None


def _how_many_each(question: Question, *_: object) -> Question | None:
    """ "How many customers placed 1 order, how many placed 2, and so on?"."""
    tests = [
        it
        for it in nodes_in(question)
        if isinstance(it, Phrase)
        and isinstance(it.head, Total)
        and any(isinstance(m, Limit) and m.op == "=" for m in it.modifiers)
    ]
    if len(tests) != 1 or len(tests[0].modifiers) != 1 or not isinstance(question.phrase.head, Total):
        return None
    limit = tests[0].modifiers[0]
    assert isinstance(limit, Limit)
    clauses = [
        it
        for it in nodes_in(question)
        if isinstance(it, Did) and any(getattr(part, "other", None) is tests[0] for part in it.parts)
    ]
    times = [part for it in clauses for part in it.parts if getattr(part, "other", None) is not tests[0]]
    inner = cast(Total, tests[0].head)
    counted = Phrase(inner._replace(of=having(inner.of, *times)))
    phrase = replaced(question.phrase, limit, limit._replace(op=">="))
    return Question(having(phrase, By(counted, "each")))


def _gap(
    word: Word, owner: Word | None, first: Word | None, second: Word | None, event: Phrase
) -> Phrase | None:
    """The time between a thing's first and second event, or between each of its events and the next."""
    if category_of(event) not in ("Entity", "Flag") or (
        first and (first.arg, second and second.arg) != ("1", "2")
    ):
        return None
    if not (first or word_of(event.head).is_plural):
        return None
    event = having(event._replace(quantifier=""), *([Related(Phrase(owner), "own")] if owner else []))
    return Phrase(Elapsed(word, word.arg, event, having(event, make.nth(second)) if second else event))


def _soon_after_first(event: Phrase, limit: Modifier, first: Word) -> Phrase | None:
    """ "A second order within 120 days of their first"."""
    if not (
        isinstance(limit, Limit)
        and limit.unit
        and first.arg == "1"
        and any(isinstance(it, Nth) for it in event.modifiers)
    ):
        return None
    start = Phrase(event.head, (make.nth(first),))
    return having(
        event, Related(Phrase(Elapsed(first, limit.unit, start, Phrase(event.head)), (limit,)), "with")
    )


def _when(subject: Phrase, said: Modifier) -> Question | None:
    """ "When was Ann hired?", "when did each customer last order?"."""
    if not (isinstance(said, Did) and said.verb.category == "Verb"):
        return None
    date = Phrase(replace(said.verb, category="Date"))
    places = [it for it in said.parts if isinstance(it, Nth) and it.place == 1]
    if len(places) != len(said.parts):
        return None
    if not places:
        return Question(having(date, Related(subject._replace(quantifier=""), "of")), "list")
    is_each = category_of(subject) == "Entity" and (
        subject.quantifier == "each" or word_of(subject.head).is_plural
    )
    owner = By(subject._replace(quantifier=""), "each") if is_each else Related(subject, "subject")
    return Question(Phrase(Total("max" if places[0].from_last else "min", date), (owner,)))


def _when_first(be: Word, event: Phrase) -> Question | None:
    """ "When was our first sale?"."""
    places, rest = parted(event.modifiers, lambda it: isinstance(it, Nth) and it.place == 1)
    if category_of(event) != "Entity" or len(places) != 1:
        return None
    date = Phrase(replace(word_of(event.head), category="Date"), rest)
    return Question(Phrase(Total("max" if cast(Nth, places[0]).from_last else "min", date)))


def _first_passed(wh: Question, of: Phrase, first: Word, amount: Limit) -> Question | None:
    """ "In which month did all-time revenue first pass 1,000?"."""
    if first.arg != "1" or category_of(wh.phrase) != "Unit":
        return None
    ever = [it for it in of.modifiers if isinstance(it, Remark) and "time" in it.word.text]
    rest = of._replace(modifiers=tuple(it for it in of.modifiers if it not in ever), quantifier="")
    measure = make.window(rest, "running") if ever else rest
    test = measure and make.related(having(measure, amount._replace(op=">")), "with")
    return test and wh._replace(phrase=having(wh.phrase, test, make.nth(first)))


def _against(of: Phrase, earlier: Word) -> Phrase | None:
    if isinstance(of.head, Movement):
        return (
            None
            if of.head.grain
            else having(of._replace(head=of.head._replace(grain=earlier.arg)), Remark(earlier))
        )
    made = make.window(of, "earlier", 1, earlier.arg) if earlier.arg else None
    return made and having(made, Remark(earlier))


def _same_of(unit: Word | None, year: Word) -> Word | None:
    """ "The same quarter of 2011", which must be the year before the one that is asked about."""
    return (
        replace(year, category="Earlier", arg="year") if year.period and year.period.unit == "year" else None
    )


def _with_cohorts(things: Phrase, question: Question) -> Question | None:
    """ "Group customers by the year of their first order, and show each cohort's revenue"."""
    groups = [it for it in things.modifiers if isinstance(it, By)]
    named = [it for it in nodes_in(question) if isinstance(it, By) and category_of(it.what) == "Cohort"]
    if len(groups) != 1 or len(things.modifiers) != 1 or len(named) != 1:
        return None
    return replaced(question, named[0], groups[0]._replace(how="each"))


def _of_those(things: Phrase, question: Question) -> Question | None:
    """ "Take the top 3 countries by revenue. How many orders did they have?"."""
    pronouns = [it for it in nodes_in(question) if isinstance(it, Remark) and it.word.category == "They"]
    return replaced(question, pronouns[0], Related(things, "subject")) if len(pronouns) == 1 else None


def _cohort(every: Word | None, word: Word, event: Phrase | None) -> Phrase | None:
    """A "monthly cohort" is the month of the first event."""
    if not every:
        return None if event else Phrase(word)
    source = event._replace(quantifier="") if event else Phrase(word, (Nth(word, 1),))
    return Phrase(replace(every, category="Unit"), (Related(source, "of"),))


def _new_or_returning(word: Word, who: Word) -> By:
    return By(Phrase(word, (Related(Phrase(who), "of"),)), "each")


RULES = [
    # Bands.
    Rule("Band", "'under|below|less than|<' Amount", lambda edge: (None, edge)),
    Rule(
        "Band", "'from'? Amount 'to under|to below|to less than|to <|up to under' Amount", lambda a, b: (a, b)
    ),
    Rule("Band", "Amount Bound", lambda edge, word: (edge, None) if word.arg == ">=" else None),
    Rule("Band", "'at least' Amount", lambda edge: (edge, None)),
    Rule("Bands", "Band", lambda band: (band,)),
    Rule("Bands", "Band ',|;'? 'and'? Bands", lambda band, rest: (band, *rest)),
    Rule("Edges", "Bands", _edges),
    Rule("Noun", "Column|Money|Metric band", _band_of),
    Rule("Noun", "band 'of' NP", _band_of),
    Rule("Noun", "Changing band 'of' Amount", _wide),
    Rule("Asking", "Asking ':|,|(|-'? Edges ')'?", _banded),
    Rule(
        "Asking",
        "'bucket|band|bin|segment|histogram of|a histogram of' NP ':|,|into' Edges",
        lambda of, edges: _banded(Question(of), edges),
    ),
    Rule("Sentence", "AlreadyShown", Remark),
    Rule("Asking", "Asking ',' 'how many' Head? Number Nominal? ','? 'and so on|etc'", _how_many_each),
    # A thing's events, in order.
    Rule("Whose1", "a|each|the? Entity own"),
    Rule("Between", "'pass|passes|passed|elapse|go by|are there'? 'between'"),
    Rule(
        "Noun",
        "Span Between Whose1? their? Ordinal 'and' Ordinal Nominal",
        lambda word, _, owner, a, b, event: _gap(word, owner, a, b, event),
    ),
    Rule(
        "Noun",
        "Span Between Whose1? 'consecutive|successive|their'? Nominal",
        lambda word, _, owner, event: _gap(word, owner, None, None, event),
    ),
    Rule("Wh", "'how many' Noun", lambda span: Question(span) if isinstance(span.head, Elapsed) else None),
    Rule("NP", "NP Limit 'of|after' their|the Ordinal 'one'?", _soon_after_first),
    Rule("Asking", "'when|on what date|what date' do NP Act", _when),
    Rule("Asking", "'when' Copula NP Act", lambda be, subject, said: _when(subject, said)),
    Rule("Adjective", "FirstTime", lambda word: Did(word, mood="adjective")),
    Rule("Group", "'by|between|for|into|split by'? Returning Entity", _new_or_returning),
    Rule("Act", "Act 'again' When", make.extended),
    # Cohorts.
    Rule("Noun", "Every? Cohort", lambda every, word: _cohort(every, word, None)),
    Rule("Noun", "Every Cohort 'of' NP", _cohort),
    Rule(
        "Noun",
        "Entity? Retention 'rate'?",
        lambda who, word: Phrase(word, (Related(Phrase(who), "adjective"),) if who else ()),
    ),
    Rule("Asking", "'group|cohort' NP stop|'and|, and|, then' Asking", _with_cohorts),
    Rule("Asking", "'take|consider|look at' NP stop Asking", _of_those),
    # Windows.
    Rule(
        "Nominal",
        "'trailing|rolling|moving'? Number '-'? Unit 'moving|rolling|trailing' 'average|avg' 'of'? NP",
        make.moving_average,
    ),
    Rule("Nominal", "'trailing|rolling|moving' Number '-'? Unit 'average|avg' 'of'? NP", make.moving_average),
    Rule(
        "Window",
        "'trailing|rolling|moving'? Number '-'? Unit 'moving|rolling|trailing'? 'average|avg'",
        lambda size, unit: (size, unit),
    ),
    Rule(
        "Core",
        "'smooth|smooth out'? NP 'with a|as a|using a' Window",
        lambda of, window: make.moving_average(window[0], window[1], of),
    ),
    Rule("Nominal", "Running Nominal", lambda word, of: make.window(of, "running", grain=word.arg)),
    Rule("Core", "NP comma? 'as a' Running", lambda of, word: make.window(of, "running", grain=word.arg)),
    Rule("Before", "Earlier"),
    Rule("Before", "'the same' Unit? 'period'? 'of|in' Period", _same_of),
    Rule("Core", "NP versus Before", _against),
    Rule(
        "Core",
        "NP 'from|on|over' Before",
        lambda of, word: _against(of, word) if isinstance(of.head, Movement) else None,
    ),
    Rule("Asking", "'when' Copula NP", _when_first),
    Rule(
        "Asking",
        "'how' do NP 'compare with|compare to' Before",
        lambda of, word: (it := _against(of, word)) and Question(it),
    ),
    Rule(
        "Changed",
        "Changed versus|'over|on|from' Before",
        lambda question, word: (it := _against(question.phrase, word)) and Question(it),
    ),
    Rule("Asking", "'in'? Wh do NP Ordinal 'pass|exceed|top|cross|go over|go above' Amount", _first_passed),
]
