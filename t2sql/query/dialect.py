"""The expressions that engines spell differently, and that sqlglot does not settle alone."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from itertools import pairwise
from typing import cast

from sqlglot import Dialect, exp, parse_one
from sqlglot.errors import SqlglotError

from t2sql.catalog.types import Column, Model
from t2sql.errors import Stop
from t2sql.query.calendar import Calendar
from t2sql.query.fiscal import ByDates, Quarter
from t2sql.query.periods import Offset
from t2sql.query.zones import is_zoned

Expr = exp.Expr
COMPARISONS: dict[str, type[exp.Expression]] = {
    "=": exp.EQ,
    "!=": exp.NEQ,
    "<": exp.LT,
    "<=": exp.LTE,
    ">": exp.GT,
    ">=": exp.GTE,
}

_ARITHMETIC: dict[str, type[exp.Expression]] = {"+": exp.Add, "-": exp.Sub, "*": exp.Mul}
_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
# Words that some engine reserves, and that a table or column may well be called.
_RESERVED = frozenset(
    """
    account all and any array as asc at between both by case cast check column comment connection constraint
    create cross cube current current_date current_time current_user database default desc distinct do else
    end except exists false fetch filter for foreign from full function grant group grouping groups having
    in increment index inner interval into is issue join key lateral leading left like limit minus natural
    not null of offset on only or order organization outer over partition pivot primary qualify range rank
    references returning right row rows sample schema select session set show some start table then to
    trailing trigger true union unique user using values view when where window with
    """.split()  # noqa: SIM905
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
_EXACT_PERCENTILES = {"duckdb", "postgres", "redshift", "snowflake", "spark", "databricks", "oracle"}


@dataclass(frozen=True)
class Sql:
    dialect: str
    calendar: Calendar

    def text(self, tree: Expr) -> str:
        return tree.sql(self.dialect, pretty=True, copy=False)

    def parse(self, text: str) -> Expr:
        return parsed(text, self.dialect)

    def name(self, name: str) -> exp.Identifier:
        """For a name of our own making."""
        return exp.Identifier(this=name, quoted=name.lower() in _RESERVED or not _PLAIN_NAME.fullmatch(name))

    def ref(self, name: str, table: str | None = None) -> exp.Column:
        return exp.Column(this=self.name(name), table=self.name(table) if table else None)

    def alias(self, value: Expr, name: str) -> Expr:
        if isinstance(value, exp.Column) and value.this == self.name(name):
            return value
        return exp.Alias(this=value, alias=self.name(name))

    def named_table(self, name: str) -> exp.Table:
        return exp.Table(this=self.name(name))

    def select_from(self, table: str, columns: Iterable[str] = ()) -> exp.Select:
        select = exp.Select(expressions=[self.ref(name, table) for name in columns])
        return select.from_(self.named_table(table), copy=False)

    def table_alias(self, name: str) -> exp.TableAlias:
        return exp.TableAlias(this=self.name(name))

    def table(self, model: Model, alias: str) -> exp.Table:
        table = exp.to_table(model.relation or model.name, dialect=self.dialect)
        table.set("alias", self.table_alias(alias))
        return table

    def column(self, column: Column, table: str) -> Expr:
        if column.expression:
            value = self.parse(column.expression)
            for part in value.find_all(exp.Column):
                if not part.table and not part.parent_select:
                    part.set("table", self.name(table))
            return grouped(value)
        name = self.name(column.name)
        if name.quoted and not column.quoted:  # Quotes must not change which column is meant.
            name = Dialect.get_or_raise(self.dialect).normalize_identifier(exp.Identifier(this=column.name))
        name.set("quoted", column.quoted or self.name(column.name).quoted)
        value = exp.Column(this=name, table=self.name(table))
        return self._in_reporting_zone(value) if is_zoned(column, self.dialect) else value

    def _in_reporting_zone(self, value: Expr) -> Expr:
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

    def same(self, left: Expr, right: Expr, *, same_type: bool) -> Expr:
        """Equal, or both NULL."""
        if self.dialect == "postgres" and same_type:
            # It can hash this, where IS NOT DISTINCT FROM needs a nested loop.
            return exp.EQ(this=exp.Array(expressions=[left]), expression=exp.Array(expressions=[right]))
        if self.dialect in ("duckdb", "snowflake", "spark", "databricks", "trino", "athena", "bigquery"):
            return exp.NullSafeEQ(this=left, expression=right)
        return exp.paren(exp.or_(left.eq(right), exp.and_(is_null(left.copy()), is_null(right.copy()))))

    def average(self, value: Expr) -> Expr:
        rounds_integers = self.dialect in ("redshift", "tsql", "fabric")
        return exp.Avg(this=as_type(value, "double") if rounds_integers else value)

    @property
    def has_exact_percentiles(self) -> bool:
        return self.dialect in _EXACT_PERCENTILES

    def percentile(self, value: Expr, fraction: Decimal) -> Expr:
        # DuckDB and Snowflake round a percentile of decimals to a fixed scale.
        value = as_type(value, "double") if self.dialect in ("duckdb", "snowflake") else value
        if fraction == Decimal("0.5"):
            return exp.Median(this=value)
        share = exp.Literal.number(format(Decimal(str(fraction)), "f"))
        if self.dialect == "duckdb":
            return exp.PercentileCont(this=value, expression=share)
        order = exp.Order(
            expressions=[exp.Ordered(this=value, nulls_first=self.dialect in ("spark", "databricks"))]
        )
        return exp.WithinGroup(this=exp.PercentileCont(this=share), expression=order)

    def _fill(self, template: str, value: Expr) -> Expr:
        return self.parse(template).transform(
            lambda node: grouped(value.copy()) if isinstance(node, exp.Column) and node.name == "x" else node
        )

    def _lacks(self, what: str) -> Stop:
        return Stop("refused", "unsupported", f"{what} is not available on this warehouse.")


def parsed(text: str, dialect: str) -> Expr:
    try:
        return parse_one(text, dialect=dialect)
    except SqlglotError as error:
        raise Stop("error", "syntax", f"The project's SQL `{text[:200]}` does not parse.") from error


def as_type(value: Expr, name: str) -> Expr:
    if isinstance(value, exp.Cast) and value.to.is_type(name):
        return value
    return exp.Cast(this=value, to=exp.DataType.build(name))


def day_key(select: exp.Select, key: Expr) -> Expr:
    """A truncated time as a date. BigQuery wants the very same expression in GROUP BY."""
    day = as_type(key.copy(), "date")
    for each in select.args["group"].expressions if select.args.get("group") else ():
        if each == key:
            each.replace(day.copy())
    return day


def divide(left: Expr, right: Expr) -> Expr:
    """True division, and NULL for a zero divisor."""
    divisor = right if right.is_number else exp.Nullif(this=right, expression=exp.Literal.number(0))
    return exp.Div(this=as_type(left, "double"), expression=divisor, typed=True)


def arithmetic(left: Expr, op: str, right: Expr) -> Expr:
    return (
        divide(left, right) if op == "/" else _ARITHMETIC[op](this=grouped(left), expression=grouped(right))
    )


def _whole_times(value: Expr, size: int) -> Expr:
    return (
        grouped(value)
        if size == 1
        else as_type(exp.Floor(this=divide(value, exp.Literal.number(size))), "bigint")
    )


def with_zeros(terms: list[tuple[str, Expr]]) -> Expr:
    """A sum of signed terms. A missing term counts as 0, but if all are missing there is no data."""
    first, *others = (value for _, value in terms)
    total = or_else(first.copy(), 0)
    for sign, value in terms[1:]:
        total = _ARITHMETIC[sign](this=total, expression=or_else(value.copy(), 0))
    if any(map(never_null, (first, *others))):
        return total
    return only_if(is_known(exp.Coalesce(this=first, expressions=others)), total)


def over(
    function: Expr,
    partition: Sequence[Expr],
    order: Sequence[Expr],
    *,
    descending: bool = False,
    then: Sequence[Expr] = (),
    preceding: str | None = None,
) -> Expr:
    """`then` breaks ties, in ascending order. With `preceding` it reads so many rows up to this one."""
    sorting = [
        exp.Ordered(this=value, desc=down or None, nulls_first=False)
        for values, down in ((order, descending), (then, False))
        for value in values
    ]
    spec = exp.WindowSpec(kind="ROWS", start=preceding, start_side="PRECEDING", end="CURRENT ROW")
    return exp.Window(
        this=function,
        partition_by=list(partition),
        order=exp.Order(expressions=sorting) if sorting else None,
        spec=spec if preceding else None,
    )


def compare(left: Expr, op: str, right: Expr) -> Expr:
    return COMPARISONS[op](this=grouped(left), expression=grouped(right))


def or_else(value: Expr, fallback: object) -> Expr:
    return (
        value if never_null(value) else exp.Coalesce(this=value, expressions=[exp.Literal.number(fallback)])
    )


def never_null(value: Expr) -> bool:
    return isinstance(value, exp.Count) or (
        isinstance(value, exp.Coalesce) and value.expressions[-1].is_number
    )


def one_if(condition: Expr) -> Expr:
    return exp.Case(ifs=[exp.If(this=condition, true=exp.Literal.number(1))], default=exp.Literal.number(0))


def only_if(condition: Expr, value: Expr) -> Expr:
    return exp.Case(ifs=[exp.If(this=condition, true=value)])


def is_known(value: Expr) -> Expr:
    return exp.Not(this=is_null(value))


def is_null(value: Expr) -> Expr:
    return exp.Is(this=grouped(value), expression=exp.Null())


def grouped(value: Expr) -> Expr:
    """In parentheses if an operator beside it could bind more tightly."""
    loose = isinstance(value, exp.Binary | exp.Not | exp.Between | exp.In)
    return exp.Paren(this=value) if loose else value


def all_of(conditions: list[Expr]) -> Expr:
    return cast(Expr, exp.and_(*conditions, copy=False)) if conditions else exp.true()
