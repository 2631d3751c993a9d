"""What kind of thing a function call is, and the parts of an aggregate call."""

import re
from typing import Literal, NamedTuple

from sqlglot import exp

from t2sql.check.grain.algebra.ranges import bare
from t2sql.check.grain.ownership.lists import is_added_up

Kind = Literal[
    "sum",  # adds up, so a total inside it is opened: SUM
    "count",
    "statistic",  # any other aggregate that repeats change: AVG, MEDIAN, STRING_AGG
    "pick",  # gives one of its inputs, whatever is repeated: MIN, MAX, ANY_VALUE
    "distinct",  # counts different values
    "blind",  # any other aggregate that repeats don't change: BOOL_OR
]

_VOLATILE = (
    *(exp.Rand, exp.Randn, exp.Randstr, exp.Uuid),
    *(exp.NextValueFor, exp.Seq1, exp.Seq2, exp.Seq4, exp.Seq8),
)
RANKS = (exp.RowNumber, exp.Rank, exp.DenseRank, exp.PercentRank, exp.CumeDist, exp.Ntile)
NEIGHBOURS = (exp.Lag, exp.Lead, exp.FirstValue, exp.LastValue, exp.NthValue)
WRAPPERS = (exp.Filter, exp.WithinGroup, exp.IgnoreNulls, exp.RespectNulls)

_LEAVES = (exp.Column, exp.Literal, exp.Identifier, exp.Query)
_ROW_MAKERS = (exp.Unnest, exp.Explode, exp.Inline, exp.Stack, exp.ExplodingGenerateSeries)
MAY_AGGREGATE = (exp.AggFunc, exp.Anonymous)
MAY_RETURN_ROWS = (*_ROW_MAKERS, exp.Anonymous)
_NOT_AGGREGATES = (*RANKS, *NEIGHBOURS, exp.Grouping, exp.GroupingId, exp.RegrValx, exp.RegrValy)
_KINDS: dict[type, Kind] = {
    exp.Sum: "sum",
    exp.Count: "count",
    exp.CountIf: "count",
    exp.ApproxDistinct: "distinct",
    **dict.fromkeys((exp.Min, exp.Max, exp.AnyValue, exp.First, exp.Last, exp.ArgMax, exp.ArgMin), "pick"),
    **dict.fromkeys((exp.LogicalAnd, exp.LogicalOr, exp.BitwiseAndAgg, exp.BitwiseOrAgg), "blind"),
    **dict.fromkeys((exp.Hll, exp.ArrayUniqueAgg, exp.BitmapOrAgg, exp.BitmapConstructAgg), "blind"),
}
# Aggregates that sqlglot leaves as anonymous functions.
_NAMED: dict[Kind, re.Pattern[str]] = {
    "sum": re.compile(r"fsum|kahan_sum|sumkahan|sum_no_overflow|try_sum|total|sum_?if|sum_?kahan"),
    "count": re.compile(r"count_star|count_big"),
    "pick": re.compile(r"arbitrary|arg_?(max|min)\w*"),
    "blind": re.compile(r"every|some|set_agg|set_union|collect_set|bitstring_agg|approx_set|uniq\w*"),
    "statistic": re.compile(
        r"\w+_agg|(f|try_|weighted_|w)avg|avg_?if|(geo|geometric_)?mean|product|entropy|mad|sem|checksum|lttb"
        r"|\w*histogram(_exact|_numeric)?|kurtosis_pop|\w*(quantile|percentile)\w*|std|group_?array|map_union"
        r"|approx_most_frequent|decimal_average|ratio_to_report|collect_list|xmlagg"
    ),
}
_SET_RETURNING = re.compile(
    r"unnest|unlist|generate_subscripts|regexp_split_to_table|string_to_table|\w*explode\w*|inline_outer"
    r"|array_?join|jsonb?_(array_elements|each|object_keys|to_recordset|populate_recordset)\w*|jsonb_path_query"
)


class Call(NamedTuple):
    """An aggregate with all that is written around it."""

    node: exp.Expr  # with FILTER and WITHIN GROUP, without OVER
    function: exp.Expr
    kind: Kind
    arguments: tuple[exp.Expr, ...]  # whose rows it reads; none for `count(*)`
    conditions: tuple[exp.Expr, ...]
    distinct: bool

    @property
    def minds_repeats(self) -> bool:
        return self.kind in ("sum", "count", "statistic")


def kind_of(node: exp.Expr) -> Kind | None:
    """None unless the node is an aggregate function."""
    if isinstance(node, exp.AggFunc):
        if isinstance(node, exp.Min | exp.Max | exp.ArgMin | exp.ArgMax) and node.args.get("count"):
            return "statistic"  # The top few, among which a copy takes a place.
        if isinstance(node, exp.Min | exp.Max) and node.expressions:
            return "blind"
        return None if isinstance(node, _NOT_AGGREGATES) else _KINDS.get(type(node), "statistic")
    if isinstance(node, exp.Anonymous):
        name = node.name.lower()
        known = next((kind for kind, names in _NAMED.items() if names.fullmatch(name)), None)
        return known or ("statistic" if _acts_as_aggregate(node) else None)
    return None


def call_of(function: exp.Expr) -> Call | None:
    kind = kind_of(function) if isinstance(function, MAY_AGGREGATE) else None
    if kind is None:
        return None
    node, conditions = function, []
    arguments = _arguments(function)
    while node.parent and is_inside(node, WRAPPERS):
        node = node.parent
        if isinstance(node, exp.Filter):
            conditions.append(node.expression.this)
        elif isinstance(node, exp.WithinGroup) and not any(a.find(exp.Column, exp.Star) for a in arguments):
            arguments = [ordered.this for ordered in node.expression.expressions]
    arguments = [_without_modifiers(argument) for argument in arguments]
    distinct = bool(arguments) and isinstance(arguments[0], exp.Distinct)
    if distinct:
        arguments[:1] = arguments[0].expressions
        if kind == "count":
            kind = "distinct"
        elif isinstance(function, exp.ArrayAgg | exp.GroupConcat) or function.name.lower().endswith("_agg"):
            kind = "statistic" if is_added_up(node, set()) else "blind"
    if isinstance(function, exp.CountIf):
        arguments, conditions = [], conditions + arguments
    arguments = [a for a in arguments if not isinstance(a, exp.Star)]
    return Call(node, function, kind, tuple(arguments), tuple(conditions), distinct)


def unwrapped(node: exp.Expr) -> exp.Expr:
    while isinstance(node, WRAPPERS):
        node = node.this
    return node


def own_nodes(*roots: exp.Expr | None) -> list[exp.Expr]:
    """The nodes of some clauses, in order, without those of their subqueries."""
    found, stack = [], [root for root in reversed(roots) if root]
    while stack:
        node = stack.pop()
        found.append(node)
        if not isinstance(node, _LEAVES):
            stack.extend(node.iter_expressions(reverse=True))
    return found


def output_clauses(select: exp.Expr) -> list[exp.Expr]:
    """The clauses that are computed after grouping."""
    clauses = [select.args.get(name) for name in ("having", "qualify", "order", "distinct")]
    return [*select.expressions, *filter(None, clauses), *(select.args.get("windows") or ())]


def is_inside(function: exp.Expr, wrappers: tuple[type[exp.Expr], ...]) -> bool:
    """It is the call that an OVER, a FILTER or the like applies to."""
    return function.arg_key == "this" and isinstance(function.parent, wrappers)


def is_windowed(call: Call) -> bool:
    return is_inside(call.node, (exp.Window,))


def is_volatile(node: exp.Expr) -> bool:
    if isinstance(node, exp.Anonymous):
        return any(word in node.name.lower() for word in ("uuid", "rand", "nextval", "monotonically"))
    return isinstance(node, _VOLATILE)


def returns_rows(node: exp.Expr, dialect: str) -> bool:
    """In a select list, it gives several rows for each input row."""
    if isinstance(node, exp.Anonymous):
        return bool(_SET_RETURNING.fullmatch(node.name.lower())) or (
            dialect == "postgres" and node.name.lower() == "regexp_matches"
        )
    if isinstance(node, exp.Unnest):
        return not isinstance(node.parent, exp.In)
    return isinstance(node, _ROW_MAKERS)


def _arguments(function: exp.Expr) -> list[exp.Expr]:
    if isinstance(function, exp.Anonymous):
        return list(function.expressions)
    if isinstance(function, exp.ArgMax | exp.ArgMin | exp.GroupConcat):
        return [function.this]
    return list(function.iter_expressions())


def _without_modifiers(argument: exp.Expr) -> exp.Expr:
    while isinstance(argument, exp.Order | exp.Limit | exp.IgnoreNulls | exp.RespectNulls | exp.HavingMax):
        argument = argument.this
    return argument


def _acts_as_aggregate(node: exp.Anonymous) -> bool:
    """An unknown function is an aggregate if it is written like one, or if it reads ungrouped columns."""
    if is_inside(node, (exp.Window, *WRAPPERS)):
        return True
    if any(isinstance(argument, exp.Distinct | exp.Order) for argument in node.expressions):
        return True
    clause: exp.Expr = node
    enclosing = [clause]
    while clause.parent and not isinstance(clause.parent, exp.Select):
        clause = clause.parent
        enclosing.append(clause)
    group = clause.parent.args.get("group") if clause.parent else None
    if not group or group.args.get("all") or clause.arg_key not in ("expressions", "having", "order"):
        return False
    inside = [n for argument in node.expressions for n in own_nodes(argument)]
    if any(isinstance(n, exp.AggFunc) for n in (*enclosing, *inside)):
        return False
    grouped = {bare(n) for n in own_nodes(group)}
    return node not in grouped and any(isinstance(n, exp.Column) and n not in grouped for n in inside)
