"""Averages and minimums that depend on whether the groups with no rows are counted."""

from dataclasses import replace
from itertools import count, takewhile
from typing import cast

from t2sql.plan.parts import Decline, Part, Reading
from t2sql.plan.periods import shifted
from t2sql.plan.rules.binding import Bound, Simple
from t2sql.plan.rules.frame import Frame
from t2sql.plan.rules.groups import present
from t2sql.plan.rules.scopes import Conditions
from t2sql.query.periods import start_of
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
    reading: Reading,
    frame: Frame,
    bound: Bound,
    measure: Simple,
    per: Part,
    groups: tuple[Group, ...],
    outer: tuple[Group, ...],
) -> Measure:
    """ "The average number of visits per member", "the average daily revenue"."""
    function, base = cast(Function, bound.part.arg), bound.part.model
    if per.tag == "column" and not reading.schema.counts(measure):
        raise reading.ambiguous(per)  # "average cost per type" may be of each type's rows, or of their totals
    if per.tag != "unit":
        measure = replace(measure, where=measure.where + present(reading, base, groups[:1]))
    if per.tag == "model" and len(reading.schema.key(per.model)) == 1:
        groups = groups[:1]
    if "rebased" in bound.part.traits and "with_zero" in frame.marks:
        raise reading.unfit(per)
    matters = function != "max" and "without" not in frame.marks
    if matters and per.tag == "model" and reading.schema.counts(measure):
        if "with_zero" in frame.marks and function == "avg" and not (bound.where or per.inner):
            return Calculation(measure, "/", Aggregate("count", per.model))
        _check_none_is_empty(reading, frame, bound, per, groups[0])
    elif matters and per.tag == "unit" and not _fills_period(reading, bound, groups[0], outer):
        raise _either_way(reading, per)
    return Rollup(function, measure, groups)


def check_least(
    reading: Reading, frame: Frame, bound: Bound, key: Measure, groups: tuple[Group, ...]
) -> None:
    """A thing with no rows has the least of a count or a sum, but it has not "earned" the least."""
    criterion, schema = frame.order[0].by, reading.schema
    acted = criterion in frame.parts and frame.before(criterion).tag in ("link", "verb")
    if groups and (schema.counts(key) or (schema.tallies(key) and not acted)):
        _check_none_is_empty(reading, frame, bound, frame.head[0], groups[0])


def _check_none_is_empty(reading: Reading, frame: Frame, bound: Bound, noun: Part, key: Group) -> None:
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
    if reading.probes.count(Query((Aggregate("count", noun.model),), where=(*own, empty))) != 0:
        raise _either_way(reading, noun)


def _fills_period(reading: Reading, bound: Bound, unit: Group, outer: tuple[Group, ...]) -> bool:
    """Whether each group has rows in each day or month: of the period asked, or else of all the data."""
    metric = reading.schema.metric(bound.measure)
    if not unit.grain or (metric and not metric.additive):
        return True

    def groups_with_rows(per: tuple[Group, ...], where: Conditions) -> int:
        return (
            (reading.probes.count(Query((Rollup("count", bound.measure, per),), where=where)) or 0)
            if per
            else 1
        )

    periods = tuple(c for c in bound.where if isinstance(c, Period))
    if periods and (start := periods[0].start) and (end := periods[0].end):
        days = (shifted(start_of(start, unit.grain), unit.grain, step) for step in count())
        units = sum(1 for _ in takewhile(lambda day: day < end and day <= reading.probes.today, days))
    elif bound.where != periods or outer:
        units = groups_with_rows((unit,), periods)
    else:
        return unit.grain not in ("day", "week")
    if any(group.grain for group in outer):
        return groups_with_rows((unit,), bound.where) >= units
    return groups_with_rows((*outer, unit), bound.where) >= units * groups_with_rows(outer, bound.where) > 0


def _either_way(reading: Reading, part: Part) -> Decline:
    decline = reading.ambiguous(
        part, questions=[reading.extended("with_zero"), reading.extended("without_zero")]
    )
    decline.reason = decline.doubt = reading.words.say("empty_groups", words=f'"{reading.said(part)}"')
    return decline
