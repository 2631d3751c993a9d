"""`Query`: what was asked, in the project's terms. The planner, an LLM or an MCP client fills it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any, Literal

from t2sql.settings.section import Section

Grain = Literal["hour", "day", "week", "month", "quarter", "year"]
DatePart = Literal["year", "quarter", "month", "day", "weekday", "hour"]  # weekday: Monday is 1
Ordering = Literal["=", "!=", "<", "<=", ">", ">="]
Function = Literal["count", "count_distinct", "sum", "avg", "min", "max", "median"]
# A date or time is ISO 8601 text.
Value = str | bool | int | Decimal


@dataclass(frozen=True)
class Field(Section):
    """A column. Where several join paths lead to it, `via` lists foreign keys, as `model.column`.

    With `since` it is a number: the time that passed from there to this column.
    """

    model: str
    column: str
    via: tuple[str, ...] = ()
    since: Since | None = None


@dataclass(frozen=True)
class Since(Section):
    """Where an elapsed time starts: a date or time of the same row, or of a parent of it.

    Days are the difference of the calendar dates. Hours and minutes have fractions.
    """

    field: Field
    unit: Literal["day", "hour", "minute"] = "day"


@dataclass(frozen=True)
class Group(Section):
    """Group by a field. With a `grain` or `part` and no field: by each measure's own time.

    A `hidden` group is left out of the output, such as a key that keeps namesakes apart.
    """

    field: Field | None = None
    grain: Grain | None = None
    part: DatePart | None = None
    hidden: bool = False


@dataclass(frozen=True)
class Compare(Section):
    """`!=` and `not_in` keep NULL rows. Text matches by `contains` and its kin ignore letter case.

    A field on the many side of the measured rows is an existence test, never a join.
    """

    field: Field
    op: Ordering | Literal["in", "not_in", "is_null", "not_null", "contains", "starts_with", "ends_with"]
    values: tuple[Value, ...] = ()
    part: DatePart | None = None
    kind: Literal["compare"] = "compare"


@dataclass(frozen=True)
class CompareFields(Section):
    left: Field
    op: Ordering
    right: Field
    kind: Literal["compare_fields"] = "compare_fields"


@dataclass(frozen=True)
class CompareTo(Section):
    """Compares with the one number that `query` gives. That query has only its own conditions."""

    field: Field
    op: Ordering
    query: Query
    kind: Literal["compare_to"] = "compare_to"


@dataclass(frozen=True)
class Period(Section):
    """From `start` up to but not including `end`. With no field: on each measure's own time."""

    start: date | None = None
    end: date | None = None
    field: Field | None = None
    kind: Literal["period"] = "period"


@dataclass(frozen=True)
class Exists(Section):
    """The row has a related row of `model` that meets all of `where`."""

    model: str
    where: tuple[Condition, ...] = ()
    via: tuple[str, ...] = ()
    kind: Literal["exists"] = "exists"


@dataclass(frozen=True)
class Among(Section):
    """The field's value is in the first column of `query`, such as keys with a `having` or a top N."""

    field: Field
    query: Query
    kind: Literal["among"] = "among"


@dataclass(frozen=True)
class AnyOf(Section):
    conditions: tuple[Condition, ...]
    kind: Literal["any_of"] = "any_of"


@dataclass(frozen=True)
class Not(Section):
    """Keeps exactly the rows that all of `conditions` together would not keep."""

    conditions: tuple[Condition, ...]
    kind: Literal["not"] = "not"


Condition = Compare | CompareFields | CompareTo | Period | Exists | Among | AnyOf | Not


@dataclass(frozen=True)
class MetricRef(Section):
    """A declared metric. `where` applies to this measure alone."""

    name: str
    where: tuple[Condition, ...] = ()
    kind: Literal["metric"] = "metric"


@dataclass(frozen=True)
class Aggregate(Section):
    """Over the rows of `model`, each once in a group. `count` with no column counts rows."""

    function: Function
    model: str
    column: str | None = None
    where: tuple[Condition, ...] = ()
    since: Since | None = None  # as in `Field`
    level: bool = False  # a stock or a balance, so its dates have no total
    kind: Literal["aggregate"] = "aggregate"

    @property
    def field(self) -> Field | None:
        return Field(self.model, self.column, since=self.since) if self.column else None


@dataclass(frozen=True)
class Calculation(Section):
    left: Measure
    op: Literal["+", "-", "*", "/"]
    right: Measure
    kind: Literal["calculation"] = "calculation"


@dataclass(frozen=True)
class Share(Section):
    """A fraction. With `where`: the part that meets it, in each group. Without: each group's part of
    the total, or of its `within` groups."""

    measure: Measure
    where: tuple[Condition, ...] = ()
    within: tuple[Group, ...] = ()
    kind: Literal["share"] = "share"


@dataclass(frozen=True)
class Change(Section):
    """Against one `grain` earlier: for each time group, or else for the query's period as a whole."""

    measure: Measure
    grain: Grain
    relative: bool = True
    kind: Literal["change"] = "change"


@dataclass(frozen=True)
class Rollup(Section):
    """An aggregate of a measure's values, one for each `per` group, such as its monthly average."""

    function: Function
    measure: Measure
    per: tuple[Group, ...]
    kind: Literal["rollup"] = "rollup"


Measure = MetricRef | Aggregate | Calculation | Share | Change | Rollup


@dataclass(frozen=True)
class Threshold(Section):
    measure: Measure
    op: Ordering
    value: int | Decimal | Query  # a query of one number, as in `CompareTo`


@dataclass(frozen=True)
class Order(Section):
    """NULL sorts last in both directions."""

    by: Measure | Group
    descending: bool = False


@dataclass(frozen=True)
class Query(Section):
    """Measures by groups; or, with `rows_of`, a list of that model's rows showing `columns`.

    The output is `groups` then `measures`. Groups with no measure give their distinct values.
    `limit_per` makes `limit` apply within each of those groups.
    """

    measures: tuple[Measure, ...] = ()
    groups: tuple[Group, ...] = ()
    rows_of: str | None = None
    columns: tuple[Field, ...] = ()
    where: tuple[Condition, ...] = ()
    having: tuple[Threshold, ...] = ()
    order: tuple[Order, ...] = ()
    limit: int | None = None
    limit_per: tuple[Group, ...] = ()
    saved_query: str | None = None  # a dbt saved query, run as declared; excludes all the above


@dataclass(frozen=True)
class Output:
    """What one result column is, so that a summary or chart treats it rightly."""

    name: str
    label: str
    role: Literal["time", "group", "measure", "detail", "as_of"]  # as_of: the date that a balance stands on
    grain: Grain | None = None
    additive: bool = False  # its rows add up to a true total
    fraction: bool = False  # shown as a percentage


@dataclass(frozen=True)
class Lookahead:
    """A top-N query with one row more, and with the values that it ranks by after its own columns."""

    sql: str
    limit: int  # N
    width: int  # the number of its own columns

    def ends_in_tie(self, rows: Sequence[tuple[Any, ...]]) -> bool:
        if len(rows) <= self.limit:
            return False
        last, following = rows[self.limit - 1], rows[self.limit]
        return all(map(_same_rank, last[self.width :], following[self.width :]))


@dataclass(frozen=True)
class Compiled:
    sql: str
    reading: str  # the query in plain words
    outputs: tuple[Output, ...]
    notes: tuple[str, ...] = ()  # what a reader must know, such as how a cumulative metric is sampled
    lookahead: Lookahead | None = None
    inner_limits: tuple[Query, ...] = ()  # the top-N queries inside its conditions


def _same_rank(left: object, right: object) -> bool:
    """Sums of floats differ in their last digits with the order of adding."""
    if isinstance(left, float) and isinstance(right, float):
        return math.isclose(left, right, rel_tol=1e-12) or (math.isnan(left) and math.isnan(right))
    return left == right
