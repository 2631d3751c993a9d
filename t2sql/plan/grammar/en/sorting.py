"""The order in which an answer is to be shown."""

from typing import cast

from t2sql.plan.chart import Rule
from t2sql.plan.meaning import (
    By,
    Phrase,
    Question,
    Several,
    Sorted,
    Top,
    Word,
    category_of,
    having,
    is_measure,
    parted,
)


def _sorted(by: Phrase | None, direction: Word | None) -> Sorted | None:
    if by and (
        isinstance(by.head, Several)
        or category_of(by) in ("Value", "Quoted")
        or any(isinstance(it, Top) for it in by.modifiers)
    ):
        return None
    return Sorted(by, direction.arg if direction else "")  # type: ignore[arg-type]


def _first(by: Phrase) -> Sorted | None:
    """ "Ordered by the highest price first"."""
    tops, rest = parted(by.modifiers, lambda it: isinstance(it, Top))
    return (
        Sorted(by._replace(modifiers=rest), "desc" if cast(Top, tops[0]).descending else "asc")
        if tops
        else None
    )


def _sorted_phrase(phrase: Phrase, order: Sorted) -> Question | None:
    is_split = is_measure(phrase) or any(isinstance(it, By) for it in phrase.modifiers)
    return Question(having(phrase, order), "list") if order.by or not is_split else None


def _ranked(phrase: Phrase) -> Question | None:
    """ "Rank the countries by revenue"."""
    found = [it for it in phrase.modifiers if isinstance(it, By) and it.how == "group"]
    rest = tuple(it for it in phrase.modifiers if it not in found)
    return (
        Question(phrase._replace(modifiers=(*rest, Sorted(found[0].what, "desc"))), "list")
        if len(found) == 1
        else None
    )


RULES = [
    Rule("Order", "'by' Direction? NP", lambda direction, by: _sorted(by, direction)),
    Rule("Order", "'by' NP 'first'", _first),
    Rule("Order", "'by' NP comma? Direction", _sorted),
    Rule("Order", "'by' Counting comma? Direction?", _sorted),
    Rule("Order", "Direction 'by|of' NP", lambda direction, by: _sorted(by, direction)),
    Rule("Order", "'in order of' NP", lambda by: _sorted(by, None)),
    Rule("Order", "Direction", lambda direction: _sorted(None, direction)),
    Rule("Sorting", "'and'? sorted results? Order"),
    Rule("Sorting", "Order", lambda order: order if order.direction else None),
    Rule("Asking", "'rank|ranking of' NP", _ranked),
    Rule("Asking", "sorted NP Order", _sorted_phrase),
]
