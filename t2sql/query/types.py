"""`Query`: what was asked, in the project's terms. The planner, an LLM or an MCP client fills it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal

from t2sql.settings.section import ByKind, Section

Grain = Literal["hour", "day", "week", "month", "quarter", "year"]
DatePart = Literal["year", "quarter", "month", "day", "weekday", "hour"]  # weekday: Monday is 1
Ordering = Literal["=", "!=", "<", "<=", ">", ">="]
Function = Literal["count", "count_distinct", "sum", "avg", "min", "max", "median", "percentile"]
Operator = Literal["+", "-", "*", "/"]
Number = int | Decimal
# A date or time is ISO 8601 text.
Value = str | bool | int | Decimal


@dataclass(frozen=True)
class Field(Section):
    """A column. Where several join paths lead to it, `via` lists foreign keys, as `model.column`.

    With a `formula` it is computed for each row of `model`, and `column` may give it a name, by which
    the rest of the query can use it.
    With `since` it is a number: the time that passed from there to this value.
    """

    model: str
    column: str = ""
    via: tuple[str, ...] = ()
    since: Since | None = None
    formula: Annotated[Formula, ByKind] | None = None


@dataclass(frozen=True)
class Since(Section):
    """Where an elapsed time starts: a date or time of the same row, or of a parent of it.

    Days and longer units are counted on the calendar: from 31 January to 1 February is one month, unless
    only `completed` units count, as for an age. Hours and minutes have fractions.
    """

    field: Field
    unit: Grain | Literal["minute"] = "day"
    completed: bool = False


@dataclass(frozen=True)
class Arithmetic(Section):
    """NULL if either side is. Division keeps fractions, and is NULL for a zero divisor."""

    left: Operand
    op: Operator
    right: Operand
    kind: Literal["arithmetic"] = "arithmetic"


@dataclass(frozen=True)
class Buckets(Section):
    """The band that a number is in. A band includes its lower end.

    With `edges` it is text, such as `5 to <10`. With a `width` it is the band's lower end.
    """

    value: Operand
    edges: tuple[Number, ...] = ()
    width: Number | None = None
    kind: Literal["buckets"] = "buckets"


@dataclass(frozen=True)
class Case(Section):
    label: str
    where: Conditions


@dataclass(frozen=True)
class Labels(Section):
    """The label of the first case that the row meets."""

    cases: tuple[Case, ...]
    otherwise: str | None = None
    kind: Literal["labels"] = "labels"


@dataclass(frozen=True)
class Today(Section):
    kind: Literal["today"] = "today"


@dataclass(frozen=True)
class Per(Section):
    """A measure of the group that the row is in, such as the date of its customer's first order.

    With no `per` the row is its own group. The measure has only its own conditions, not the query's.
    """

    measure: AnyMeasure
    per: tuple[Group, ...] = ()
    kind: Literal["per"] = "per"


@dataclass(frozen=True)
class Position(Section):
    """1 for the first row of each `per`, 2 for the next. With `descending`, 1 is the latest.

    Rows are in the order of `by`, or else of their own time, and then of their key. All the model's rows
    that meet `where` take part, whatever the query's conditions. The others get NULL.
    """

    per: tuple[Field, ...] = ()
    by: Field | None = None
    descending: bool = False
    where: Conditions = ()
    kind: Literal["position"] = "position"


@dataclass(frozen=True)
class Previous(Section):
    """`value` in the row before this one, in the order of `Position`. With `descending`: in the next row."""

    value: Field
    per: tuple[Field, ...] = ()
    by: Field | None = None
    descending: bool = False
    where: Conditions = ()
    kind: Literal["previous"] = "previous"


Formula = Arithmetic | Buckets | Labels | Today | Per | Position | Previous
Operand = Annotated[Field | Formula | Number, ByKind]


@dataclass(frozen=True)
class Group(Section):
    """Group by a field. With a `grain` or `part` and no field: by each measure's own time.

    A `hidden` group is left out of the output, such as a key that keeps namesakes apart.
    `fiscal` goes with a year or a quarter: as a `grain` it is the first day, and as a `part` the number.
    """

    field: Field | None = None
    grain: Grain | None = None
    part: DatePart | None = None
    hidden: bool = False
    fiscal: bool = False

    @property
    def shown(self) -> Group:
        return replace(self, hidden=False)

    @property
    def is_plain(self) -> bool:
        """Its values are those of a column."""
        return bool(self.field and not (self.grain or self.part or self.field.since or self.field.formula))

    @property
    def is_ordered(self) -> bool:
        """Its values have an order of their own, as periods and bands do."""
        measured = self.field and (self.field.since or isinstance(self.field.formula, Buckets))
        return bool(self.grain or self.part or measured)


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
class Fiscal(Section):
    """A fiscal year by its number, or some `quarters` of it that follow each other.

    With no `year` it is the current one. `years_ago` or `quarters_ago` count back from today's.
    """

    year: int | None = None
    quarters: tuple[int, ...] = ()
    years_ago: int = 0
    quarters_ago: int | None = None  # one quarter; 0 is the current one


@dataclass(frozen=True)
class Period(Section):
    """From `start` up to but not including `end`. With no field: on each measure's own time.

    With `fiscal` the calendar gives the dates, which `start` and `end` may narrow.
    """

    start: date | None = None
    end: date | None = None
    field: Field | None = None
    fiscal: Fiscal | None = None
    kind: Literal["period"] = "period"


@dataclass(frozen=True)
class Exists(Section):
    """The row has a related row of `model` that meets all of `where`."""

    model: str
    where: Conditions = ()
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
    conditions: Conditions
    kind: Literal["any_of"] = "any_of"


@dataclass(frozen=True)
class Not(Section):
    """Keeps exactly the rows that all of `conditions` together would not keep."""

    conditions: Conditions
    kind: Literal["not"] = "not"


Condition = Compare | CompareFields | CompareTo | Period | Exists | Among | AnyOf | Not
Conditions = tuple[Annotated[Condition, ByKind], ...]


@dataclass(frozen=True)
class MetricRef(Section):
    """A declared metric. `where` applies to this measure alone."""

    name: str
    where: Conditions = ()
    kind: Literal["metric"] = "metric"


@dataclass(frozen=True)
class Aggregate(Section):
    """Over the rows of `model`, each once in a group. `count` with no column counts rows."""

    function: Function
    model: str
    column: str | None = None
    where: Conditions = ()
    since: Since | None = None  # as in `Field`
    level: bool = False  # a stock or a balance, so its dates have no total
    formula: Annotated[Formula, ByKind] | None = None  # as in `Field`
    percentile: Decimal | None = None  # from 0 to 1, interpolated between rows
    time: str | None = None  # the column that is its own time, where that is not the model's
    kind: Literal["aggregate"] = "aggregate"

    @property
    def field(self) -> Field | None:
        if not (self.column or self.formula):
            return None
        return Field(self.model, self.column or "", since=self.since, formula=self.formula)


@dataclass(frozen=True)
class Calculation(Section):
    left: Annotated[Measure | Number, ByKind]
    op: Operator
    right: Annotated[Measure | Number, ByKind]
    kind: Literal["calculation"] = "calculation"


@dataclass(frozen=True)
class Share(Section):
    """A fraction. With `where`: the part that meets it, in each group. Without: each group's part of
    the total, or of its `within` groups. The whole is the same measure, unless it is `of` another."""

    measure: AnyMeasure
    where: Conditions = ()
    within: tuple[Group, ...] = ()
    of: AnyMeasure | None = None
    kind: Literal["share"] = "share"


@dataclass(frozen=True)
class Change(Section):
    """Against one `grain` earlier: for each time group, or else for the query's period as a whole."""

    measure: AnyMeasure
    grain: Grain
    relative: bool = True
    kind: Literal["change"] = "change"


@dataclass(frozen=True)
class Rollup(Section):
    """An aggregate of a measure's values, one for each `per` group, such as its monthly average."""

    function: Function
    measure: AnyMeasure
    per: tuple[Group, ...]
    percentile: Decimal | None = None
    keep_empty: bool = False  # as in `Query`
    kind: Literal["rollup"] = "rollup"


@dataclass(frozen=True)
class Earlier(Section):
    """The measure `count` grains earlier: for each time group, or else for the query's period as a whole."""

    measure: AnyMeasure
    grain: Grain
    count: int = 1
    kind: Literal["earlier"] = "earlier"


@dataclass(frozen=True)
class Running(Section):
    """A running total over the time groups, from the start of the query's period, or anew in each `restart`.

    With no time group it runs along bands, or else from the largest group to the smallest.
    """

    measure: AnyMeasure
    restart: Grain | None = None
    fiscal: bool = False  # it restarts with the fiscal year or quarter
    kind: Literal["running"] = "running"


@dataclass(frozen=True)
class Moving(Section):
    """Over each time group and those before it, `periods` in all. It reaches before the query's period."""

    measure: AnyMeasure
    periods: int
    function: Literal["avg", "sum", "min", "max"] = "avg"
    kind: Literal["moving"] = "moving"


@dataclass(frozen=True)
class Rank(Section):
    """1 for the group with the largest value, overall or `within` some groups. Ties share a rank.

    With `tiles` the groups are dealt into so many equal parts: 1 of 10 is the top tenth.
    """

    measure: AnyMeasure
    within: tuple[Group, ...] = ()
    descending: bool = True
    tiles: int | None = None
    kind: Literal["rank"] = "rank"


Measure = MetricRef | Aggregate | Calculation | Share | Change | Rollup | Earlier | Running | Moving | Rank
AnyMeasure = Annotated[Measure, ByKind]


@dataclass(frozen=True)
class Threshold(Section):
    measure: AnyMeasure
    op: Ordering
    # Another measure of the same group, or a query of one number as in `CompareTo`.
    value: Annotated[Number | Measure | Query, ByKind]


@dataclass(frozen=True)
class Order(Section):
    """NULL sorts last in both directions."""

    by: Annotated[Measure | Group, ByKind]
    descending: bool = False


@dataclass(frozen=True)
class Stage(Section):
    """A query whose result is read as a model of this `name`. `columns` name its output, in order."""

    name: str
    query: Query
    columns: tuple[str, ...] = ()


@dataclass(frozen=True)
class Explain(Section):
    """Accounts for the change in the query's one measure from `before` to `after`.

    The query's `groups` are the dimensions to try, one at a time. With none they come from the catalog.
    """

    after: Period
    before: Period | None = None  # None: the period just before


@dataclass(frozen=True)
class Query(Section):
    """Measures by groups; or, with `rows_of`, a list of that model's rows showing `columns`.

    The output is `groups` then `measures`. Groups with no measure give their distinct values.
    `limit_per` makes `limit` apply within each of those groups.
    `keep_empty` also lists the periods, bands and parent rows that have nothing to measure.
    """

    measures: tuple[AnyMeasure, ...] = ()
    groups: tuple[Group, ...] = ()
    rows_of: str | None = None
    columns: tuple[Field, ...] = ()
    where: Conditions = ()
    having: tuple[Threshold, ...] = ()
    order: tuple[Order, ...] = ()
    limit: int | None = None
    limit_per: tuple[Group, ...] = ()
    saved_query: str | None = None  # a dbt saved query, run as declared; excludes all else
    keep_empty: bool = False
    stages: tuple[Stage, ...] = ()  # each may read those before it
    explain: Explain | None = None
