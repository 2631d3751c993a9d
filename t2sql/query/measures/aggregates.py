"""A SELECT of aggregate functions by groups."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from sqlglot import exp

from t2sql.errors import Stop
from t2sql.query.draft import Names
from t2sql.query.sql.dialect import Sql
from t2sql.query.sql.expressions import Expr, arithmetic, as_type, compare, only_if, over
from t2sql.query.sql.literals import number
from t2sql.query.types import Aggregate, Rollup

_PLAIN = {"sum": exp.Sum, "min": exp.Min, "max": exp.Max}


@dataclass(frozen=True)
class AggregateCall:
    function: str
    value: Expr
    fraction: Decimal | None  # of a median or a percentile

    @classmethod
    def of(cls, measure: Aggregate | Rollup, value: Expr) -> "AggregateCall":
        given = measure.percentile
        if (measure.function == "percentile") != (given is not None) or not 0 <= (given or 0) <= 1:
            reason = "The function `percentile` goes with a `percentile` from 0 to 1, such as 0.9."
            raise Stop("refused", "unsupported", reason)
        return cls(measure.function, value, Decimal("0.5") if measure.function == "median" else given)


def aggregated(
    sql: Sql, rows: exp.Select, keys: list[Expr], calls: list[AggregateCall], names: Sequence[str]
) -> exp.Select:
    """`rows` has no projections yet. `names` are for the keys and then the calls."""
    if not sql.has_exact_percentiles and any(call.fraction is not None for call in calls):
        rows, keys, calls = _with_weights(sql, rows, keys, calls)
    rows.set("expressions", list(map(sql.alias, [*keys, *(_call(sql, call) for call in calls)], names)))
    return rows.group_by(*(key.copy() for key in keys), copy=False)


def _call(sql: Sql, call: AggregateCall) -> Expr:
    if call.fraction is not None:
        return sql.percentile(call.value, call.fraction)
    if call.function == "count_distinct":
        return exp.Count(this=exp.Distinct(expressions=[call.value]), big_int=True)
    if call.function == "count":
        return exp.Count(this=call.value, big_int=True)
    return sql.average(call.value) if call.function == "avg" else _PLAIN[call.function](this=call.value)


def _with_weights(
    sql: Sql, rows: exp.Select, keys: list[Expr], calls: list[AggregateCall]
) -> tuple[exp.Select, list[Expr], list[AggregateCall]]:
    """A percentile as a sum: of the one or two rows nearest to its place, each weighted by how near it is."""
    names, alias = Names(), "placed_rows"

    def passed(value: Expr, wish: str) -> Expr:
        if isinstance(value, exp.Star):
            return value
        name = names.take(wish)
        rows.select(sql.alias(value.copy(), name), copy=False)
        return sql.ref(name, alias)

    def weighted(call: AggregateCall) -> AggregateCall:
        value = passed(call.value, "row_value")
        if call.fraction is None:
            return AggregateCall(call.function, value, None)
        place = passed(over(exp.RowNumber(), [k.copy() for k in keys], [call.value.copy()]), "row_place")
        count = passed(over(exp.Count(this=call.value.copy()), [k.copy() for k in keys], []), "row_count")
        wanted = arithmetic(arithmetic(count, "-", number(1)), "*", number(call.fraction))
        distance = exp.Abs(this=arithmetic(arithmetic(place, "-", number(1)), "-", wanted))
        part = arithmetic(as_type(value, "double"), "*", arithmetic(number(1), "-", distance))
        return AggregateCall("sum", only_if(compare(distance.copy(), "<", number(1)), part), None)

    outer = [passed(key, "group_key") for key in keys], list(map(weighted, calls))
    return exp.Select().from_(exp.Subquery(this=rows, alias=sql.table_alias(alias)), copy=False), *outer
