"""Phrases that ask for a number."""

from dataclasses import replace

from t2sql.plan.chart import Rule
from t2sql.plan.grammar import constructors as make
from t2sql.plan.meaning import (
    By,
    Computed,
    Did,
    Elapsed,
    Limit,
    Modifier,
    Phrase,
    Related,
    Several,
    Total,
    Word,
    category_of,
    having,
    is_measure,
)

_EXTREMES = {"desc": "max", "asc": "min"}


def _aggregate(functions: tuple[Word, ...], of: Phrase) -> Phrase | None:
    """ "The lowest and highest price" are two aggregates of one column."""
    if len(functions) == 1:
        return make.total(functions[0].arg, of) if functions[0].category == "Function" else None
    bare = Phrase(of.head, quantifier=of.quantifier)
    found = [make.total(_EXTREMES.get(it.arg.split()[0], it.arg), bare) for it in functions]
    items = tuple(filter(None, found))
    return Phrase(Several(items, "and"), of.modifiers) if len(items) == len(found) else None


def _of_noun(functions: tuple[Word, ...], noun: Phrase) -> Phrase | None:
    return (
        None
        if category_of(noun) in ("Unit", "Cycle") or noun.quantifier not in ("", "distinct")
        else _aggregate(functions, noun)
    )


def _rows_word(word: Word) -> Phrase:
    return Phrase(Total("count", Phrase(replace(word, category="Rows"))))


def _number_and(word: Word, other: Phrase) -> Phrase | None:
    """ "The number and total fee of parcels"."""
    inner = other.head.of if isinstance(other.head, Total) else other
    owners = [it for it in inner.modifiers if isinstance(it, Related) and it.tie == "of"]
    if len(inner.modifiers) != 1 or not owners or not is_measure(other):
        return None
    count = make.total("count", owners[0].other)
    return count and Phrase(Several((count, other._replace(modifiers=())), "and"), other.modifiers)


def _computed(left: Phrase, operator: str, right: Phrase) -> Phrase | None:
    if any(category_of(it) in ("Quoted", "Unit") or isinstance(it.head, Several) for it in (left, right)):
        return None
    if category_of(left) == category_of(right) == "Value":
        return None
    # In "the ratio of A to B in May", May is of both, unless the first has a period of its own.
    if make.is_open(right) and not make.is_open(left) and category_of(right) != "Entity":
        return None
    return Phrase(Computed(left, operator, right))


def _as_share_of(part: Phrase, _: Word, whole: Phrase) -> Phrase | None:
    """ "Red vans as a share of miles" is about their miles, and not their number."""
    is_mixed = category_of(part) == "Entity" != category_of(whole)
    return None if is_mixed else _computed(part, "/", whole)


def _rate(said: Word, word: Word) -> Phrase | None:
    part: Modifier = Did(said) if said.category == "Verb" else Related(Phrase(said), "be")
    return make.portion(word, None, part)


def _part_share(part: Modifier, word: Word, whole: Phrase) -> Phrase | None:
    """ "The web share of revenue", "Germany's share of revenue"."""
    if isinstance(part, By):
        made = make.portion(word, whole)
        return made and having(made, part)
    return (
        make.portion(word, whole, part)
        if isinstance(part, Related) and category_of(part.other) != "Column"
        else None
    )


def _elapsed(word: Word, start: Phrase | None, end: Phrase | None) -> Phrase:
    return Phrase(Elapsed(word, word.arg, start, end))


def _until(word: Word, verb: Word, owner: Phrase | None) -> Phrase | None:
    """ "Days to ship an order"."""
    made = _elapsed(word, None, Phrase(verb))
    return (
        made
        if owner is None
        else having(made, Related(owner._replace(quantifier=""), "of"))
        if category_of(owner) == "Entity"
        else None
    )


def _more_than(more: Word, noun: Phrase, bound: Phrase) -> Phrase | None:
    """ "More orders in 2024 than in 2023", "a higher price than average"."""
    return make.limited(noun, Limit(more.arg, bound))


def _trend(of: Phrase, word: Word) -> Phrase | None:
    return (
        make.modified(of, By(Phrase(word), "each"))
        if is_measure(of) or category_of(of) in ("Entity", "Column")
        else None
    )


RULES = [
    Rule("Functions", "Function", lambda word: (word,)),
    Rule("Functions", "FunctionList"),
    Rule("Extreme", "Function"),
    Rule(
        "Extreme",
        "Rank",
        lambda word: (
            word
            if word.arg in ("desc", "asc", "desc size", "asc size", "desc length", "asc length")
            else None
        ),
    ),
    Rule("FunctionList", "Extreme comma? and 'the'? Extreme", lambda a, b: (a, b)),
    Rule("FunctionList", "Extreme ',' 'the'? FunctionList", lambda a, rest: (a, *rest)),
    Rule("Nominal", "Functions Nominal", _of_noun),
    Rule("Nominal", "Functions 'of|amount of' NP", _aggregate),
    Rule(
        "Nominal",
        "Entity|Column|Metric 'total|totals'",
        lambda word: (
            None if word.category == "Entity" and not word.is_plural else make.total("total", Phrase(word))
        ),
    ),
    Rule("Nominal", "count NP", lambda of: None if of.quantifier in ("a", "no") else make.total("count", of)),
    Rule(
        "Nominal",
        "Entity|Value counted",
        lambda word: (
            make.total("count", Phrase(word)) if word.category == "Entity" or word.is_plural else None
        ),
    ),
    Rule("Core", "'the'? Number_of and 'the'? NP", _number_and),
    Rule("Counting", "the|their? Number_of", _rows_word),
    Rule("Nominal", "Number 'th|st|nd|rd' 'percentile' 'of'? NP", make.percentile),
    Rule("Nominal", "'p' Number 'of'? Nominal", make.percentile),
    # Arithmetic.
    Rule("Nominal", "'ratio of' NP 'to|over|and' NP", lambda a, b: _computed(a, "/", b)),
    Rule("Core", "NP 'divided by|/' NP", lambda a, b: _computed(a, "/", b)),
    Rule("Core", "NP 'as a' Share 'of' NP", _as_share_of),
    Rule("Core", "NP 'minus|less' NP", lambda a, b: _computed(a, "-", b) if is_measure(a) else None),
    Rule("Core", "NP 'plus|+' NP", lambda a, b: _computed(a, "+", b) if is_measure(a) else None),
    Rule(
        "Nominal",
        "'difference between' NP 'and' NP",
        lambda a, b: _computed(a, "-", b) if is_measure(a) and is_measure(b) else None,
    ),
    # Shares.
    Rule("Nominal", "Share 'of' NP", make.portion),
    Rule(
        "Nominal",
        "Metric|Column Share",
        lambda of, word: make.portion(word, Phrase(of)) if word.text.lower().startswith("share") else None,
    ),
    Rule("Core", "Sharer Share 'of' NP", _part_share),
    Rule("Sharer", "'the'? Values", lambda value: Related(value, "adjective")),
    Rule("Sharer", "Core own", lambda owner: make.related(owner, "own")),
    Rule("Noun", "Value|Flag|Verb Rate", _rate),
    # Change over time.
    Rule(
        "Nominal",
        "Offset? Changing Change",
        lambda offset, of, word: make.movement(word, of, offset.arg if offset else ""),
    ),
    Rule(
        "Nominal",
        "Offset? Change 'in|of' NP",
        lambda offset, word, of: make.movement(word, of, offset.arg if offset else ""),
    ),
    Rule(
        "Nominal",
        "Changing Change? Offset",
        lambda of, word, offset: make.movement(word or replace(offset, arg="grow"), of, offset.arg),
    ),
    Rule("Nominal", "Changing Offset Change", lambda of, offset, word: make.movement(word, of, offset.arg)),
    Rule(
        "Nominal",
        "Offset Changing",
        lambda offset, of: make.movement(replace(offset, arg="grow"), of, offset.arg),
    ),
    Rule("Changing", "Metric|Column|Entity", Phrase),
    Rule("Changing", "Function Metric|Column", lambda function, of: make.total(function.arg, Phrase(of))),
    Rule("Changing", "Entity counted", lambda of: make.total("count", Phrase(of))),
    Rule("Changing", "Values Changing", lambda value, of: make.modified(of, Related(value, "adjective"))),
    Rule("Group", "Trend", lambda word: By(Phrase(word), "each")),
    Rule("Nominal", "Trend 'of|in' NP", lambda word, of: _trend(of, word)),
    # Elapsed time.
    Rule("Moment", "'the'? Column|Verb|Entity", Phrase),
    Rule(
        "Moment",
        "the|a? Entity own? Column|Verb",
        lambda owner, word: having(Phrase(word), Related(Phrase(owner), "adjective")),
    ),
    Rule("Noun", "Span 'from' Moment 'to|until' Moment", _elapsed),
    Rule("Noun", "Span 'between' Moment 'and' Moment", _elapsed),
    Rule("Noun", "Span 'since' Moment", lambda word, start: _elapsed(word, start, None)),
    Rule("Noun", "Span 'it takes|it took|taken'? 'to|until' Verb Core?", _until),
    # Comparisons with another period, or with the average.
    Rule("Core", "More NP 'than' Standard", _more_than),
    Rule("Standard", "'in|for|during'? Period|Earlier", Phrase),
    Rule("Standard", "Average"),
    Rule(
        "Average",
        "'the'? Aside? Function",
        lambda aside, word: (
            Phrase(word, (make.remark(aside),) if aside else ()) if word.arg in ("avg", "median") else None
        ),
    ),
    Rule(
        "Average",
        "'the'? NP",
        lambda of: (
            of if isinstance(of.head, Total) and of.head.function in ("avg", "median", "min", "max") else None
        ),
    ),
]
