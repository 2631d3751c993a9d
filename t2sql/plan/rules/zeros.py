"""Averages and minimums that depend on whether the groups with no rows are counted."""

from dataclasses import replace
from itertools import count, takewhile
from typing import cast

from t2sql.plan.parts import Decline, Part, Reading
from t2sql.plan.periods import shifted, start_of
from t2sql.plan.rules.binding import Bound, Simple
from t2sql.plan.rules.frame import Frame
from t2sql.plan.rules.groups import present
from t2sql.query.types import (
    Aggregate,
    Among,
    Calculation,
    Function,
    Group,
    Measure,
    Not,
    Period,
    Query,
    Rollup,
)
from t2sql.query.walk import fields_of


def rolled_up(
    reading: Reading, frame: Frame, bound: Bound, measure: Simple, per: Part, groups: tuple[Group, ...]
) -> Measure:
    """ "The average number of visits per member", "the average daily revenue"."""
    function, base = cast(Function, bound.part.arg), bound.part.model
    if per.tag != "unit":
        measure = replace(measure, where=measure.where + present(reading, base, groups[:1]))
    if per.tag == "model" and len(reading.schema.key(per.model)) == 1:
        groups = groups[:1]
    matters = function != "max" and "without" not in frame.marks
    if matters and per.tag == "model" and reading.schema.counts(measure):
        if "with_zero" in frame.marks and function == "avg" and not (bound.where or per.inner):
            return Calculation(measure, "/", Aggregate("count", per.model))
        check_none_is_empty(reading, frame, bound, per, groups[0])
    elif matters and per.tag == "unit" and not _fills_period(reading, bound, groups[0]):
        raise _either_way(reading, per)
    return Rollup(function, measure, groups)


def check_none_is_empty(reading: Reading, frame: Frame, bound: Bound, noun: Part, key: Group) -> None:
    """Declines unless each of the noun's rows has something to count."""
    if "without" in frame.marks:
        return
    if "with_zero" in frame.marks or key.field is None:
        raise reading.unfit(noun)
    own = tuple(
        c
        for c in bound.where
        if fields_of(c) and all(f and f.model == noun.model and not f.via for f in fields_of(c))
    )
    counted = Query((bound.measure,), (key,), where=bound.where)
    empty = Not((Among(replace(key.field, via=()), counted),))
    if (
        key.field.via
        or reading.probes.count(Query((Aggregate("count", noun.model),), where=(*own, empty))) != 0
    ):
        raise _either_way(reading, noun)


def _fills_period(reading: Reading, bound: Bound, unit: Group) -> bool:
    """With no closed period there is no telling how many days or months there should be."""
    period = next((c for c in bound.where if isinstance(c, Period) and c.start and c.end), None)
    metric = reading.schema.metric(bound.measure)
    if not (period and period.start and period.end and unit.grain) or (metric and not metric.additive):
        return True
    first, grain, end = start_of(period.start, unit.grain), unit.grain, period.end
    starts = takewhile(
        lambda day: day < end and day <= reading.probes.today, (shifted(first, grain, n) for n in count())
    )
    found = reading.probes.count(Query((Rollup("count", bound.measure, (unit,)),), where=bound.where))
    return found is not None and found >= sum(1 for _ in starts)


def _either_way(reading: Reading, part: Part) -> Decline:
    decline = reading.ambiguous(
        part, questions=[reading.extended("with_zero"), reading.extended("without_zero")]
    )
    decline.reason = reading.words.say("empty_groups", words=f'"{reading.said(part)}"')
    return decline
