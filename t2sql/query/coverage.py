"""Which periods are whole: over by today, and within the dates that the data runs between.

Few tables have a row for every day. So the data still covers a period if it starts late or ends early by no
more than three times the usual gap between its dates.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from datetime import date
from functools import partial
from typing import Any

from sqlglot import exp

from t2sql.query.draft import SqlDraft
from t2sql.query.measures.frames import Frame, Frames
from t2sql.query.periods import DAY
from t2sql.query.scope import MeasureScope
from t2sql.query.sql.dates import Dates
from t2sql.query.sql.expressions import Expr, all_of, arithmetic, as_type, compare, divide, or_else
from t2sql.query.sql.literals import number
from t2sql.query.types import Aggregate, Field, Period, Query, Since, Today

USUAL_GAPS = 3
_UNKNOWN_GAP = 366  # days, where all the rows have one date
_MARGIN = 92 * DAY  # read on each side of a period, so that a short period does not scan all time


def coverage_query(time: Field, near: Period, today: date) -> Query:
    """One row: the first and the last time, and the number of days that have rows."""
    first = Aggregate("min", time.model, time.column, formula=time.formula)
    age = Since(Field(time.model, formula=Today()))
    days = replace(first, function="count_distinct", since=age)
    end = min(near.end or today, today - _MARGIN + DAY) + _MARGIN if near.end else today + DAY
    own = Field(time.model, time.column, formula=time.formula)
    return Query(
        (first, replace(first, function="max"), days),
        where=(Period(near.start and near.start - _MARGIN, end, own),),
    )


def covered(row: Sequence[Any]) -> Period:
    """The days that the data covers, from the row of a `coverage_query`. Open-ended if it has no rows."""
    if not row[2]:
        return Period()
    first, last = (date(each.year, each.month, each.day) for each in row[:2])
    slack = DAY * (USUAL_GAPS * (last - first).days // (row[2] - 1) if row[2] > 1 else _UNKNOWN_GAP)
    return Period(max(first, date.min + slack) - slack, min(last, date.max - slack - DAY) + slack + DAY)


@dataclass(frozen=True)
class Coverage:
    """In SQL, as columns of a frame."""

    dates: Dates
    first_day: Expr
    last_day: Expr
    covered_from: Expr
    covered_until: Expr
    cuts: tuple[date, ...] = ()  # no period that has one of these inside it is covered

    @classmethod
    def of(cls, frames: Frames, query: Query) -> "Coverage":
        frame = frames.frame(query, MeasureScope((), ()), "dates", partial(_select, frames.draft, query))
        first, last, start, end = (frames.column(frame, it.name, it.name) for it in fields(cls)[1:-1])
        return cls(frames.sql.dates, first, last, start, end)

    def begun_by(self, start: Expr, end: Expr) -> Expr:
        """The data reaches back to the first tenth of the period from `start` up to `end`."""
        late, length = (self.dates.elapsed(start.copy(), day.copy(), "day") for day in (self.first_day, end))
        early = compare(arithmetic(late, "*", number(10)), "<=", length)
        begun = exp.or_(compare(self.covered_from.copy(), "<=", start.copy()), early)
        return all_of([self.begun_before(end), begun, *self._uncut(start, end)])

    def begun_before(self, end: Expr) -> Expr:
        return compare(self.first_day.copy(), "<", end.copy())

    def lasts_until(self, start: Expr, end: Expr) -> Expr:
        """The data reaches to the end of the period from `start` up to `end`."""
        pairs = ((self.last_day, start), (self.covered_until, end))
        reached = [compare(ours.copy(), ">=", theirs.copy()) for ours, theirs in pairs]
        return all_of([*reached, *self._uncut(start, end)])

    def _uncut(self, start: Expr, end: Expr) -> list[Expr]:
        days = (self.dates.moment(day, is_date=True) for day in self.cuts)
        return [
            exp.or_(compare(day, "<=", start.copy()), compare(day.copy(), ">=", end.copy())) for day in days
        ]


def _select(draft: SqlDraft, query: Query, frame: Frame) -> exp.Select:
    sql, table = draft.sql, draft.table(query, "data_range")
    first, last, days = (sql.ref(output.name, table.name) for output in table.outputs)
    start, end = as_type(first, "date"), as_type(last, "date")
    span = arithmetic(sql.dates.elapsed(start.copy(), end.copy(), "day"), "*", number(USUAL_GAPS))
    slack = or_else(
        as_type(exp.Floor(this=divide(span, arithmetic(days, "-", number(1)))), "int"), _UNKNOWN_GAP
    )
    earliest = sql.dates.added(start.copy(), arithmetic(number(0), "-", slack.copy()), "day")
    values = start, end, earliest, sql.dates.added(end.copy(), arithmetic(slack, "+", number(1)), "day")
    return sql.select_from(table.name).select(*map(sql.alias, values, frame.names), copy=False)
