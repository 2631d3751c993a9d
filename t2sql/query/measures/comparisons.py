"""A measure against its earlier self. Periods that the data covers only in part are not compared."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sqlglot import exp

from t2sql.errors import Stop
from t2sql.query.measures.timeline import Timeline
from t2sql.query.periods import DAY, MAX_PERIODS, Offset
from t2sql.query.scope import MeasureScope
from t2sql.query.sql.expressions import (
    Expr,
    all_of,
    arithmetic,
    as_type,
    compare,
    divide,
    only_if,
    or_else,
    with_zeros,
)
from t2sql.query.traits import grows_with_rows, is_additive, is_count
from t2sql.query.types import Change, Earlier, Period

if TYPE_CHECKING:
    from t2sql.query.measures.values import Measures


def earlier(measures: Measures, measure: Earlier, scope: MeasureScope) -> Expr:
    if not 0 < measure.count <= MAX_PERIODS:
        raise Stop("refused", "unsupported", f"`count` should be from 1 to {MAX_PERIODS} periods back.")
    moved = scope.earlier(Offset(measure.count, measure.grain))
    value = measures.value(measure.measure, moved)
    if not is_count(measure.measure, measures.catalog):
        return value
    # Before the data begins a count is unknown, and not 0.
    line = Timeline(measures.draft, measure.measure, scope)
    if line.group and line.group.grain != "hour":
        end = _moved_back(line, line.end_of(measures.frames.key(line.group)), moved)
    elif line.asked.end:
        end = line.day(moved.back(line.asked.end))
    else:
        return value
    coverage = line.coverage(measures.frames, line.asked.start and moved.back(line.asked.start))
    return only_if(coverage.begun_before(end), value)


def change(measures: Measures, measure: Change, scope: MeasureScope) -> Expr:
    inner, offset, whole = measure.measure, Offset(1, measure.grain), None
    group = scope.time_group
    # A sum or a count grows with the length of its period. An average or a balance does not.
    if grows_with_rows(inner, measures.catalog) and not (group and group.grain == "hour"):
        line = Timeline(measures.draft, inner, scope)
        if group:
            whole = _groups_are_whole(measures, line, offset)
        else:
            scope = _up_to_today(line)
            whole = _period_is_whole(measures, line, offset) if measure.relative else None
    additive = is_additive(inner, measures.catalog)
    now = measures.value(inner, scope)
    before = measures.value(
        inner, scope.earlier(offset, lists_groups=grows_with_rows(inner, measures.catalog))
    )
    if additive and not group and not measure.relative:
        return with_zeros([("+", now), ("-", before)])
    value = arithmetic(or_else(now, 0) if additive else now, "-", before)
    if measure.relative:  # The sign says which way it moved, even from a negative figure.
        value = divide(value, exp.Abs(this=before.copy()))
    return only_if(whole, value) if whole else value


def _up_to_today(line: Timeline) -> MeasureScope:
    """This year so far is compared with the same days of last year."""
    today, start = line.draft.today, line.asked.start
    if not (line.is_open and start and start <= today):
        return line.scope
    line.draft.note("so_far", start=start, today=today)
    return line.scope.narrowed((Period(None, today + DAY, line.scope.axis()),))


def _period_is_whole(measures: Measures, line: Timeline, offset: Offset) -> Expr | None:
    now = Period(line.asked.start, line.asked.end and min(line.asked.end, line.draft.today + DAY))
    if not (now.start and now.end) or now.start >= now.end or line.scope.offsets:
        return None
    before = offset.earlier(now)
    assert before.start
    assert before.end
    coverage = line.coverage(measures.frames, before.start)
    line.draft.note("whole_change")
    begun = coverage.begun_by(line.day(before.start), line.day(before.end))
    return all_of([begun, coverage.lasts_until(line.day(now.start), line.day(now.end))])


def _groups_are_whole(measures: Measures, line: Timeline, offset: Offset) -> Expr:
    """Where the period asked for cuts a group, it cuts the earlier group alike."""
    assert line.group
    asked, now, before = line.asked, line.scope, line.scope.earlier(offset)
    key = measures.frames.key(line.group)
    start, end = key, line.end_of(key)
    if asked.start:
        start = exp.Greatest(this=start, expressions=[line.day(asked.start)], ignore_nulls=True)
    if asked.end:
        end = exp.Least(this=end, expressions=[line.day(asked.end)], ignore_nulls=True)
    coverage = line.coverage(measures.frames, asked.start and before.back(asked.start))
    line.draft.note("whole_change")
    tests = [
        coverage.begun_by(*(_moved_back(line, each, before) for each in (start, end))),
        coverage.lasts_until(*(_moved_back(line, each, now) for each in (start, end))),
    ]
    over = [compare(end.copy(), "<=", line.day(line.draft.today))] if line.is_open else []
    return all_of([*tests, *over])


def _moved_back(line: Timeline, day: Expr, scope: MeasureScope) -> Expr:
    day = day.copy()
    for offset in scope.offsets:
        day = as_type(line.sql.dates.moved(day, offset, -1), "date")
    return day
