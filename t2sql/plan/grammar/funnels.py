"""Steps that follow each other, and the count of those who reach each."""

from collections.abc import Sequence
from typing import NamedTuple

from t2sql.plan.grammar import constructors as make
from t2sql.plan.meaning import (
    Did,
    Modifier,
    Phrase,
    Question,
    Related,
    Several,
    Steps,
    Word,
    category_of,
    having,
    word_of,
)

MAX_STEPS = 6


class Step(NamedTuple):
    said: Modifier
    is_later: bool  # the words put it after the step before


def in_order(first: Modifier, later: Modifier) -> Steps | None:
    """Either may be several steps already."""
    steps = [step for it in (first, later) for step in (it.steps if isinstance(it, Steps) else (it,))]
    is_plain = all(isinstance(it, Did | Related) for it in steps)
    return Steps(word_of(first), tuple(steps)) if is_plain and len(steps) <= MAX_STEPS else None


def named_step(word: Word) -> Step:
    """A step that is only named, as in "visit, order, payment"."""
    return Step(Did(word) if word.category == "Verb" else Related(Phrase(word), "with"), True)


def funnel(who: Phrase, steps: Sequence[Step]) -> Question | None:
    """Each count is of those in the count before it."""
    if category_of(who) != "Entity" or not 1 < len(steps) <= MAX_STEPS:
        return None
    so_far: list[Modifier] = []
    counts = []
    for said, is_later in steps:
        reached = in_order(so_far.pop(), said) if is_later and so_far else said
        count = reached and make.total("count", having(who._replace(quantifier=""), *so_far, reached))
        if not (reached and count):
            return None
        so_far.append(reached)
        counts.append(count)
    return Question(Phrase(Several(tuple(counts), "and")))
