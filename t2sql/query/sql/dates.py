"""Date arithmetic, as each engine spells it and by the business's calendar."""

from dataclasses import dataclass
from datetime import date, datetime
from itertools import pairwise

from sqlglot import exp

from t2sql.errors import Stop
from t2sql.query.calendar import Calendar
from t2sql.query.fiscal import ByDates, Quarter
from t2sql.query.periods import Offset
from t2sql.query.sql.expressions import (
    Expr,
    arithmetic,
    as_type,
    compare,
    divide,
    grouped,
    one_if,
    parsed,
)

_WEEKDAY = {
    "bigquery": "CAST(FORMAT_DATE('%u', CAST(x AS DATE)) AS INT64)",
    "redshift": "MOD(CAST(EXTRACT(DOW FROM x) AS INT) + 6, 7) + 1",
    "snowflake": "DAYOFWEEKISO(x)",
    "clickhouse": "toDayOfWeek(x)",
    **dict.fromkeys(("duckdb", "postgres", "materialize"), "EXTRACT(ISODOW FROM x)"),
    **dict.fromkeys(("spark", "databricks", "mysql"), "WEEKDAY(x) + 1"),
    **dict.fromkeys(("trino", "athena"), "DAY_OF_WEEK(x)"),
    **dict.fromkeys(("tsql", "fabric"), "DATEDIFF(DAY, '1900-01-01', x) % 7 + 1"),
}
_SECONDS = {"hour": 3600, "minute": 60}
_HOURS = {"day": 24, "week": 168}


@dataclass(frozen=True)
class Dates:
    dialect: str
    calendar: Calendar

    def in_reporting_zone(self, value: Expr) -> Expr:
        """Most engines read an instant in the session's zone. In these, each value keeps its own."""
        if self.dialect == "snowflake":
            return as_type(value, "timestampltz")
        if self.dialect not in ("trino", "athena"):
            return value
        local = exp.AtTimeZone(this=value, zone=exp.Literal.string(self.calendar.timezone))
        return as_type(local, "timestamp") if self.dialect == "athena" else exp.Paren(this=local)

    def moment(self, value: date, *, is_date: bool) -> Expr:
        """A date or time. `is_date`: the column that it is compared with is known to be a DATE."""
        text = exp.Literal.string(str(value))
        if self.dialect == "bigquery" and not is_date:
            return text  # It compares no TIMESTAMP with a DATE, but gives a literal the column's type.
        if isinstance(value, datetime):
            return as_type(text, "timestamptz" if value.tzinfo else "timestamp")
        return as_type(text, "date")

    def truncate(self, value: Expr, grain: str, *, fiscal: bool = False) -> Expr:
        """The first day of the grain, as a date; or the hour."""
        shift, unit = self.calendar.week_start if grain == "week" else 0, "day"
        if fiscal:
            if isinstance(years := self.calendar.fiscal, ByDates):
                starts = {q: years.start(Quarter(q.year, 1) if grain == "year" else q) for q in years.starts}
                return self._by_quarter(value, {q: self.moment(d, is_date=True) for q, d in starts.items()})
            shift, unit = (years.first_month - 1) % (12 if grain == "year" else 3), "month"
        if not shift:
            return self._truncate(value, grain)
        moved = self.added(as_type(value, "date"), exp.Literal.number(-shift), unit)
        return self.added(self._truncate(moved, grain), exp.Literal.number(shift), unit)

    def fiscal_part(self, value: Expr, part: str) -> Expr:
        years = self.calendar.fiscal
        if isinstance(years, ByDates):
            numbers = {q: exp.Literal.number(q.year if part == "year" else q.number) for q in years.starts}
            return self._by_quarter(value, dict(numbers))
        months = exp.Literal.number(12 * years.ahead - years.first_month + 1)
        return self.part(self.added(as_type(value, "date"), months, "month"), part)

    def _by_quarter(self, value: Expr, results: dict[Quarter, Expr]) -> Expr:
        """NULL outside the calendar."""
        start = self.calendar.fiscal.start
        ends = [(next(iter(results)), exp.Null()), *((later, results[q]) for q, later in pairwise(results))]
        day = as_type(value, "date")
        return exp.Case(
            ifs=[
                exp.If(this=compare(day.copy(), "<", self.moment(start(end), is_date=True)), true=result)
                for end, result in ends
            ]
        )

    def next_period(self, start: Expr, grain: str, *, fiscal: bool) -> Expr:
        if fiscal and isinstance(self.calendar.fiscal, ByDates):  # Its periods differ in length by weeks.
            inside = self.added(start, exp.Literal.number(18 if grain == "year" else 4), "month")
            last = self.moment(max(self.calendar.fiscal.starts.values()), is_date=True)
            return exp.Coalesce(this=self.truncate(inside, grain, fiscal=True), expressions=[last])
        return self.added(start, exp.Literal.number(1), grain)

    def added(self, day: Expr, count: Expr, grain: str) -> Expr:
        """A date, so many grains later."""
        step = Offset(1, grain)
        size, unit = (step.months, "MONTH") if step.months else (step.days, "DAY")
        if count.is_number:
            count = exp.Literal.number(int(count.to_py()) * size)
        else:
            count = grouped(arithmetic(count, "*", exp.Literal.number(size)) if size > 1 else count)
        return as_type(exp.DateAdd(this=day, expression=count, unit=exp.var(unit)), "date")

    def _truncate(self, value: Expr, grain: str) -> Expr:
        if grain == "day":
            return as_type(value, "date")
        if grain == "hour" and self.dialect == "bigquery":  # A TIMESTAMP would come back in UTC.
            return exp.DatetimeTrunc(this=as_type(value, "datetime"), unit=exp.var("HOUR"))
        if grain == "hour":
            return exp.TimestampTrunc(this=value, unit=exp.var("HOUR"))
        if self.dialect == "bigquery":
            unit = "ISOWEEK" if grain == "week" else grain.upper()
            return self._fill(f"DATE_TRUNC(x, {unit})", as_type(value, "date"))
        if self.dialect == "mysql" and grain == "week":
            return self._fill("DATE_SUB(x, INTERVAL (WEEKDAY(x)) DAY)", as_type(value, "date"))
        if self.dialect in ("tsql", "fabric") and grain == "week":
            grain = "iso_week"
        kind = exp.DateTrunc if self.dialect == "mysql" else exp.TimestampTrunc
        return as_type(kind(this=value, unit=exp.var(grain.upper())), "date")

    def part(self, value: Expr, part: str) -> Expr:
        if part != "weekday":
            found: Expr = exp.Extract(this=exp.var(part.upper()), expression=value)
        elif self.dialect in _WEEKDAY:
            found = self._fill(_WEEKDAY[self.dialect], value)
        else:
            raise self._lacks("Grouping or filtering by weekday")
        return as_type(found, "int") if self.dialect == "postgres" else grouped(found)

    def moved(self, value: Expr, offset: Offset, direction: int) -> Expr:
        """Later (1) or earlier (-1) by the offset."""
        if not offset.count:
            return self.truncate(value, offset.grain)
        amount, unit = (offset.months, "MONTH") if offset.months else (offset.days, "DAY")
        if self.dialect == "bigquery":  # Months can't be added to its TIMESTAMP.
            value = as_type(value, "datetime")
        if self.dialect in ("spark", "databricks"):
            return self._fill(f"x + INTERVAL '{direction * amount}' {unit}", value)
        return exp.DateAdd(this=value, expression=exp.Literal.number(direction * amount), unit=exp.var(unit))

    def elapsed(self, start: Expr, end: Expr, unit: str, *, completed: bool = False) -> Expr:
        """Calendar days, weeks, months and so on, or else hours or minutes with their fractions."""
        if unit == "week":
            first, last = (each if completed else self.truncate(each, unit) for each in (start, end))
            return _whole_times(self.elapsed(first, last, "day"), 7)
        if unit in ("month", "quarter", "year"):
            return self._elapsed_months(start, end, unit, completed=completed)
        if completed and unit != "day":
            return as_type(exp.Floor(this=self.elapsed(start, end, unit)), "bigint")
        if unit == "day":
            start, end = as_type(start, "date"), as_type(end, "date")
            if self.dialect == "postgres":
                return exp.Paren(this=exp.Sub(this=end, expression=start))
            return exp.DateDiff(this=end, expression=start, unit=exp.var("DAY"))
        if self.dialect == "postgres":  # sqlglot would subtract the clock times, which summer time moves.
            seconds: Expr = exp.Sub(this=exp.TimeToUnix(this=end), expression=exp.TimeToUnix(this=start))
        else:
            kind = exp.TimestampDiff if self.dialect in ("bigquery", "mysql") else exp.DateDiff
            seconds = kind(this=end, expression=start, unit=exp.var("SECOND"))
        return grouped(divide(seconds, exp.Literal.number(_SECONDS[unit])))

    def completed_on_the_clock(self, start: Expr, end: Expr, unit: str) -> Expr:
        """For two times of day: from 23:30 to 00:30 a date passes, but no whole day."""
        if unit in _HOURS:
            return _whole_times(self.elapsed(start, end, "hour"), _HOURS[unit])
        return self.elapsed(start, end, unit, completed=True)

    def _elapsed_months(self, start: Expr, end: Expr, unit: str, *, completed: bool) -> Expr:
        def difference(part: str) -> Expr:
            return grouped(arithmetic(self.part(end.copy(), part), "-", self.part(start.copy(), part)))

        part, in_a_year = ("quarter", 4) if unit == "quarter" and not completed else ("month", 12)
        if unit == "year" and not completed:
            return difference("year")
        count = arithmetic(
            arithmetic(difference("year"), "*", exp.Literal.number(in_a_year)), "+", difference(part)
        )
        if not completed:
            return grouped(count)
        short = one_if(compare(difference("day"), "<", exp.Literal.number(0)))
        return _whole_times(arithmetic(count, "-", short), Offset(1, unit).months)

    def _fill(self, template: str, value: Expr) -> Expr:
        return parsed(template, self.dialect).transform(
            lambda node: grouped(value.copy()) if isinstance(node, exp.Column) and node.name == "x" else node
        )

    def _lacks(self, what: str) -> Stop:
        return Stop("refused", "unsupported", f"{what} is not available on this warehouse.")


def _whole_times(value: Expr, size: int) -> Expr:
    return (
        grouped(value)
        if size == 1
        else as_type(exp.Floor(this=divide(value, exp.Literal.number(size))), "bigint")
    )
