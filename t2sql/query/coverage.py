"""Which periods are whole: over by today, and within the dates that the data runs between.

Few tables have a row for every day. So the data still covers a period if it starts late or ends early by no
more than three times the usual gap between its dates.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from t2sql.query.dialect import Expr, Sql, all_of, arithmetic, as_type, compare
from t2sql.query.periods import DAY
from t2sql.query.types import Aggregate, Field, Measure, Period, Query, Since, Today
from t2sql.query.values import number

USUAL_GAPS = 3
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
    """The days that the data covers, from the row of a `coverage_query`. Open-ended if it can't tell."""
    if row[2] < 2:
        return Period()
    first, last = (date(each.year, each.month, each.day) for each in row[:2])
    slack = USUAL_GAPS * (last - first).days // (row[2] - 1) * DAY
    return Period(max(first, date.min + slack) - slack, min(last, date.max - slack - DAY) + slack + DAY)


@dataclass(frozen=True)
class Coverage:
    """The same test in SQL."""

    sql: Sql
    first: Expr
    last: Expr
    days: Expr

    @classmethod
    def of(cls, sql: Sql, query: Query, value: Callable[[Measure], Expr]) -> "Coverage":
        first, last, days = map(value, query.measures)
        return cls(sql, as_type(first, "date"), as_type(last, "date"), days)

    def begun_by(self, start: Expr, end: Expr) -> Expr:
        """The data reaches back to the start of the period from `start` up to `end`."""
        return all_of([self.begun_before(end), self._is_usual_gap(start, self.first)])

    def begun_before(self, end: Expr) -> Expr:
        return compare(self.first.copy(), "<", end.copy())

    def lasts_until(self, start: Expr, end: Expr) -> Expr:
        """The data reaches to the end of the period from `start` up to `end`."""
        last_day = self.sql.added(end.copy(), number(-1), "day")
        return all_of(
            [compare(self.last.copy(), ">=", start.copy()), self._is_usual_gap(self.last, last_day)]
        )

    def _is_usual_gap(self, start: Expr, end: Expr) -> Expr:
        span, gap = (
            self.sql.elapsed(a.copy(), b.copy(), "day") for a, b in ((self.first, self.last), (start, end))
        )
        gaps = arithmetic(self.days.copy(), "-", number(1))
        return compare(arithmetic(gap, "*", gaps), "<=", arithmetic(span, "*", number(USUAL_GAPS)))
