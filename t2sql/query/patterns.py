"""An analyst's usual questions, built from a query's general parts.

`who` is the field that says whose an event is, such as `orders.customer_id`. `time` says when it happened,
and its model holds the events.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from t2sql.query.types import (
    Aggregate,
    Among,
    Case,
    Compare,
    CompareFields,
    Condition,
    Conditions,
    Field,
    Grain,
    Group,
    Labels,
    Measure,
    Order,
    Per,
    Period,
    Position,
    Previous,
    Query,
    Rank,
    Share,
    Since,
    Threshold,
)


def nth_event(
    who: Field, time: Field, n: int = 1, *, latest: bool = False, where: Conditions = ()
) -> Compare:
    """The event is its owner's nth of those that meet `where`. With `latest`, counted from the end."""
    return Compare(Field(time.model, formula=Position((who,), time, latest, where)), "=", (n,))


def first_time(who: Field, time: Field, where: Conditions = ()) -> Field:
    """For each event: when its owner's first one was."""
    first = Aggregate("min", time.model, time.column, where)
    return Field(time.model, formula=Per(first, (Group(who),)))


def time_since_first(who: Field, time: Field, unit: Grain | Literal["minute"] = "day") -> Field:
    return replace(time, since=Since(first_time(who, time), unit))


def time_between(who: Field, time: Field, unit: Grain | Literal["minute"] = "day") -> Field:
    """For each event: the time since its owner's previous one. NULL for the first."""
    previous = Field(time.model, formula=Previous(time, (who,), time))
    return replace(time, since=Since(previous, unit))


def new_or_returning(
    who: Field,
    time: Field,
    within: Period | Grain | None = None,
    labels: tuple[str, str] = ("new", "returning"),
) -> Field:
    """An event is new if its owner's first was in the period, or in the same grain. With neither, if it is
    that first event. One with no owner is neither."""
    first = first_time(who, time)
    new: Condition
    if isinstance(within, Period):
        new = replace(within, field=first)
    elif within:
        new = Compare(time_since_first(who, time, within), "=", (0,))
    else:
        new = nth_event(who, time)
    cases = (Case(labels[0], (new,)), Case(labels[1], (Compare(first, "not_null"),)))
    return Field(time.model, "new_or_returning", formula=Labels(cases))


def cohort(who: Field, time: Field, grain: Grain) -> Group:
    """The period of the owner's first event."""
    return Group(replace(first_time(who, time), column="cohort"), grain)


def retention(who: Field, time: Field, grain: Grain, start: Field | None = None) -> Query:
    """Of each cohort, the share with an event in each later period.

    `start` is a date of the owner's own row, such as a sign-up. Without it the first event starts it.
    """
    begun = Group(start, grain) if start else cohort(who, time, grain)
    assert begun.field
    age = replace(time, since=Since(begun.field, grain))
    active = Aggregate("count_distinct", who.model, who.column)
    if start:  # Those who never came are in the cohort too, and an event before the start is in no period.
        active = replace(active, where=(Compare(age, ">=", (0,)),))
    share = Share(active, within=(begun,), of=Aggregate("count", start.model) if start else None)
    return Query((share,), (begun, Group(age)), where=(Compare(start or who, "not_null"),))


def among_top(
    thing: Field, measure: Measure, n: int, where: Conditions = (), *, percent: bool = False
) -> Among:
    """`thing` is one of the top `n` by the measure, or of the top `n` percent."""
    known = (*where, Compare(thing, "not_null"))
    if not percent:
        return Among(thing, Query((), (Group(thing),), where=known, order=(Order(measure, True),), limit=n))
    tiles, kept = (100 // n, 1) if n and 100 % n == 0 else (100, n)
    top = Threshold(Rank(measure, tiles=tiles), "<=", kept)
    return Among(thing, Query((), (Group(thing),), where=known, having=(top,)))


def funnel(owner: str, steps: Sequence[tuple[Field, Conditions]]) -> Query:
    """How many rows of `owner` reached each step, in order. A step is an event's time, and its conditions."""
    counts: list[Measure] = []
    reached: Field | None = None
    for time, where in steps:
        after = (CompareFields(time, ">=", reached),) if reached else ()
        first = Aggregate("min", time.model, time.column, (*where, *after))
        reached = Field(owner, f"step_{len(counts) + 1}", formula=Per(first))
        counts.append(Aggregate("count", owner, where=(Compare(reached, "not_null"),)))
    return Query(tuple(counts))
