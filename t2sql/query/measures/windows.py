"""Measures that read a group's neighbours: running totals, moving averages and ranks."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sqlglot import exp

from t2sql.errors import Stop
from t2sql.query.measures.timeline import Timeline
from t2sql.query.periods import GRAINS, MAX_PERIODS, Offset
from t2sql.query.scope import MeasureScope
from t2sql.query.sql.expressions import Expr, all_of, compare, is_known, one_if, only_if, or_else, over
from t2sql.query.sql.literals import number
from t2sql.query.traits import grows_with_rows, is_additive, is_level, refuse_overlap
from t2sql.query.types import Group, Measure, Moving, Rank, Running, Share
from t2sql.query.walk import parts_of

if TYPE_CHECKING:
    from t2sql.query.measures.values import Measures

_EXTREMES = {"sum": exp.Sum, "min": exp.Min, "max": exp.Max}


def running(measures: Measures, measure: Running, scope: MeasureScope) -> Expr:
    inner, frames, catalog = measure.measure, measures.frames, measures.catalog
    _refuse_nesting(measures, measure, scope)
    summed = inner.measure if isinstance(inner, Share) and not inner.where and not inner.of else inner
    if not is_additive(summed, catalog) or is_level(summed, catalog):
        name = measures.draft.reader.measure(inner)
        reason = f"The {name} of separate groups does not add up, so it has no running total."
        raise Stop("refused", "unsupported", reason)
    group = _time_group(scope) if scope.time_group or measure.restart else None
    if group is None:
        return _without_time(measures, inner, scope)
    refuse_overlap(inner, [group], measures.draft.graph)
    if isinstance(inner, Share) and group in [each.shown for each in inner.within]:
        raise Stop("refused", "unsupported", "Shares of different periods do not add up.")
    key, others = frames.key(group), _other_keys(measures, scope, group)
    if measure.restart:
        fiscal = (measure.fiscal or group.fiscal) and measure.restart in ("quarter", "year")
        if group.grain == "week" or GRAINS.index(str(group.grain)) >= GRAINS.index(measure.restart):
            raise Stop("refused", "unsupported", f"A {measure.restart} is not made of whole {group.grain}s.")
        if not all(offset.lines_up_with(measure.restart) for offset in scope.offsets):
            reason = (
                f"A {measure.restart} to date can be compared only with that of another {measure.restart}."
            )
            raise Stop("refused", "unsupported", reason)
        others.append(measures.sql.dates.truncate(key.copy(), measure.restart, fiscal=fiscal))
        line = Timeline(measures.draft, inner, scope, group)
        line.refuse_gaps()
        if start := line.asked.start:
            scope = line.from_day(measures.sql.calendar.start_of(start, measure.restart, fiscal=fiscal))
            frames.hide_before(group, start)
    total = over(exp.Sum(this=measures.value(inner, scope)), others, [key], preceding="UNBOUNDED")
    return frames.window(only_if(is_known(key.copy()), total), "running")


def moving(measures: Measures, measure: Moving, scope: MeasureScope) -> Expr:
    inner, frames, sql = measure.measure, measures.frames, measures.sql
    _refuse_nesting(measures, measure, scope)
    group = _time_group(scope)
    assert group.grain
    if scope.offsets:
        raise Stop("refused", "unsupported", "To compare a moving window with its past, make it a stage.")
    if not 1 < measure.periods <= MAX_PERIODS:
        raise Stop("refused", "unsupported", f"A moving window has from 2 to {MAX_PERIODS} periods.")
    if measure.function == "sum" and (
        not is_additive(inner, measures.catalog) or is_level(inner, measures.catalog)
    ):
        name = measures.draft.reader.measure(inner)
        raise Stop("refused", "unsupported", f"The {name} of separate periods does not add up.")
    if measure.function == "sum":
        refuse_overlap(inner, [group], measures.draft.graph)
    line, reach = Timeline(measures.draft, inner, scope, group), Offset(measure.periods - 1, group.grain)
    if start := line.asked.start:
        frames.hide_before(group, start)
        first = reach.before(sql.calendar.start_of(start, group.grain, fiscal=group.fiscal))
        line = Timeline(measures.draft, inner, line.from_day(first), group)
    line.keep_periods(frames)

    key, others = frames.key(group), _other_keys(measures, scope, group)
    value = measures.value(inner, line.scope)
    value = or_else(value, 0) if grows_with_rows(inner, measures.catalog) else value
    total = sql.average(value) if measure.function == "avg" else _EXTREMES[measure.function](this=value)
    window, oldest = (
        over(each, [other.copy() for other in others], [key.copy()], preceding=str(reach.count))
        for each in (total, exp.Min(this=key.copy()))
    )
    begin, end = sql.dates.added(key.copy(), number(-reach.count), group.grain), line.end_of(key)
    coverage = line.coverage(frames, line.asked.start)
    tests = [compare(oldest, "=", begin), line.is_within(begin, end)]
    tests += [coverage.begun_by(begin, line.end_of(begin)), coverage.lasts_until(key, end)]
    measures.draft.note("moving", grain=measures.draft.reader.say(f"grain.{group.grain}"))
    return frames.window(only_if(all_of(tests), window), "moving")


def rank(measures: Measures, measure: Rank, scope: MeasureScope) -> Expr:
    _refuse_nesting(measures, measure, scope)
    within = [group.shown for group in measure.within]
    if not set(within) < set(scope.groups):
        raise Stop("refused", "unsupported", "A rank needs groups to rank, and `within` must be some others.")
    if measure.tiles is not None and not 1 < measure.tiles <= MAX_PERIODS:
        raise Stop("refused", "unsupported", f"`tiles` should be from 2 to {MAX_PERIODS}.")
    value = measures.value(measure.measure, scope)
    keys = {group: measures.frames.key(group) for group in scope.groups}
    partition = [*(keys[group] for group in within), one_if(is_known(value.copy()))]
    function = exp.Ntile(this=number(measure.tiles)) if measure.tiles else exp.Rank()
    ties = [key for group, key in keys.items() if measure.tiles and group not in within]
    window = over(function, partition, [value.copy()], descending=measure.descending, then=ties)
    return measures.frames.window(only_if(is_known(value), window), "rank", last=True)


def _without_time(measures: Measures, inner: Measure, scope: MeasureScope) -> Expr:
    value, keys = measures.value(inner, scope), list(map(measures.frames.key, scope.groups))
    ordered = [group for group in scope.groups if group.is_ordered]
    apart = [group.shown for group in inner.within] if isinstance(inner, Share) else []
    refuse_overlap(inner, ordered or [it for it in scope.groups if it not in apart], measures.draft.graph)
    if ordered:
        others = [measures.frames.key(group) for group in scope.groups if group not in ordered]
        order = [measures.frames.sort_key(group, measures.frames.key(group)) for group in ordered]
        total = over(exp.Sum(this=value), others, order, preceding="UNBOUNDED")
    else:
        within = list(map(measures.frames.key, apart))
        total = over(
            exp.Sum(this=value), within, [value.copy()], descending=True, then=keys, preceding="UNBOUNDED"
        )
    return measures.frames.window(total, "running", last=True)


def _time_group(scope: MeasureScope) -> Group:
    times = [group for group in scope.groups if group.grain]
    if not times:
        raise Stop("refused", "unsupported", "A window over time needs a group with a grain, such as month.")
    # Prefer the events' own time to a computed one, such as a cohort's, and then the finest grain.
    return min(
        times, key=lambda group: (bool(group.field and group.field.formula), GRAINS.index(str(group.grain)))
    )


def _other_keys(measures: Measures, scope: MeasureScope, time: Group) -> list[Expr]:
    return [measures.frames.key(group) for group in scope.groups if group != time]


def _refuse_nesting(measures: Measures, measure: Running | Moving | Rank, scope: MeasureScope) -> None:
    if not scope.groups or scope.groups != measures.frames.groups:
        raise Stop("refused", "unsupported", f"A {measure.kind} measure needs the groups of the query.")
    allowed = (Running, Moving) if isinstance(measure, Rank) and scope.time_group else ()
    inside = [
        part
        for part in parts_of(measure.measure, into_rollups=False)
        if isinstance(part, Running | Moving | Rank)
    ]
    if not all(isinstance(part, allowed) for part in inside):
        raise Stop("refused", "unsupported", "To take a window over a window, make the inner one a stage.")
