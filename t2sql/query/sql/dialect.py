"""Names, tables and functions that engines spell differently, and that sqlglot does not settle alone."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from sqlglot import Dialect, exp

from t2sql.catalog.types import Column, Model
from t2sql.query.calendar import Calendar
from t2sql.query.sql.dates import Dates
from t2sql.query.sql.expressions import (
    Expr,
    as_type,
    grouped,
    is_null,
    parsed,
)
from t2sql.query.zones import is_zoned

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
_EXACT_PERCENTILES = {"duckdb", "postgres", "redshift", "snowflake", "spark", "databricks", "oracle"}
# These give an average no more decimal places than its input has.
_ROUNDED_AVERAGES = {"redshift", "tsql", "fabric", "trino", "athena"}


@dataclass(frozen=True)
class Sql:
    dialect: str
    calendar: Calendar

    @property
    def dates(self) -> Dates:
        return Dates(self.dialect, self.calendar)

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
        return self.dates.in_reporting_zone(value) if is_zoned(column, self.dialect) else value

    def same(self, left: Expr, right: Expr, *, same_type: bool) -> Expr:
        """Equal, or both NULL."""
        if self.dialect == "postgres" and same_type:
            # It can hash this, where IS NOT DISTINCT FROM needs a nested loop.
            return exp.EQ(this=exp.Array(expressions=[left]), expression=exp.Array(expressions=[right]))
        if self.dialect in ("duckdb", "snowflake", "spark", "databricks", "trino", "athena", "bigquery"):
            return exp.NullSafeEQ(this=left, expression=right)
        return exp.paren(exp.or_(left.eq(right), exp.and_(is_null(left.copy()), is_null(right.copy()))))

    def average(self, value: Expr) -> Expr:
        if self.dialect not in _ROUNDED_AVERAGES:
            return exp.Avg(this=value)
        if isinstance(value, exp.Distinct):
            return exp.Avg(this=exp.Distinct(expressions=[as_type(it, "double") for it in value.expressions]))
        return exp.Avg(this=as_type(value, "double"))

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
