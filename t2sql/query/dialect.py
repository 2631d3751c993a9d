"""The expressions that engines spell differently, and that sqlglot does not settle alone."""

import re
from dataclasses import dataclass
from datetime import date, datetime
from typing import cast

from sqlglot import Dialect, exp, parse_one
from sqlglot.errors import SqlglotError

from t2sql.catalog.types import Column, Model
from t2sql.errors import Stop
from t2sql.query.periods import Offset

Expr = exp.Expr
COMPARISONS: dict[str, type[exp.Expression]] = {
    "=": exp.EQ,
    "!=": exp.NEQ,
    "<": exp.LT,
    "<=": exp.LTE,
    ">": exp.GT,
    ">=": exp.GTE,
}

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
_EXACT_MEDIAN = {"duckdb", "postgres", "redshift", "snowflake", "spark", "databricks", "oracle"}


@dataclass(frozen=True)
class Sql:
    dialect: str

    def text(self, tree: Expr) -> str:
        return tree.sql(self.dialect, pretty=True, copy=False)

    def parse(self, text: str) -> Expr:
        try:
            return parse_one(text, dialect=self.dialect)
        except SqlglotError as error:
            reason = f"The project's SQL `{text[:200]}` does not parse."
            raise Stop("error", "syntax", reason) from error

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
        return exp.Column(this=name, table=self.name(table))

    def moment(self, value: date, *, is_date: bool) -> Expr:
        """A date or time. `is_date`: the column that it is compared with is known to be a DATE."""
        text = exp.Literal.string(str(value))
        if self.dialect == "bigquery" and not is_date:
            return text  # It compares no TIMESTAMP with a DATE, but gives a literal the column's type.
        if isinstance(value, datetime):
            return as_type(text, "timestamptz" if value.tzinfo else "timestamp")
        return as_type(text, "date")

    def truncate(self, value: Expr, grain: str) -> Expr:
        """The first day of the grain, as a date; or the hour. Weeks start on Monday."""
        if grain == "day":
            return as_type(value, "date")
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

    def elapsed(self, start: Expr, end: Expr, unit: str) -> Expr:
        """Calendar days, or else hours or minutes with their fractions."""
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

    def median(self, value: Expr) -> Expr:
        if self.dialect not in _EXACT_MEDIAN:
            raise self._lacks("An exact median")
        # DuckDB rounds the median of decimals to their scale.
        return exp.Median(this=as_type(value, "double") if self.dialect == "duckdb" else value)

    def _fill(self, template: str, value: Expr) -> Expr:
        return self.parse(template).transform(
            lambda node: grouped(value.copy()) if isinstance(node, exp.Column) and node.name == "x" else node
        )

    def _lacks(self, what: str) -> Stop:
        return Stop("refused", "unsupported", f"{what} is not available on this warehouse.")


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


def is_null(value: Expr) -> Expr:
    return exp.Is(this=value, expression=exp.Null())


def grouped(value: Expr) -> Expr:
    """In parentheses if an operator beside it could bind more tightly."""
    loose = isinstance(value, exp.Binary | exp.Not | exp.Between | exp.In)
    return exp.Paren(this=value) if loose else value


def all_of(conditions: list[Expr]) -> Expr:
    return cast(Expr, exp.and_(*conditions, copy=False)) if conditions else exp.true()
