"""A balance, summed across the dimension that it is a snapshot of."""

from collections.abc import Iterator
from datetime import date

from sqlglot import exp

from t2sql.check.bind.scope import Origin
from t2sql.check.report import Finding
from t2sql.check.rules.conditions import conjuncts
from t2sql.check.rules.filters import date_of
from t2sql.check.statement import Statement

_BOUNDS = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)


def summed_balances(statement: Statement) -> Iterator[Finding]:
    for total in statement.find(exp.Sum):
        # A balance that only a condition reads is not summed.
        terms = total.walk(prune=lambda node: isinstance(node, exp.Predicate | exp.Query))
        for column in (term for term in terms if isinstance(term, exp.Column)):
            if finding := _summed_balance(statement, total, column):
                yield finding
                break


def _summed_balance(statement: Statement, total: exp.Expr, column: exp.Column) -> Finding | None:
    for model, name in sorted(statement.origins(column)):
        declared = statement.catalog.models[model].columns.get(name) if model else None
        if not declared or not declared.non_additive_over:
            continue
        over = (model, declared.non_additive_over)
        copied = statement.origin(column) is not None
        # An average or a maximum of balances may well be added up.
        if _is_kept_apart(statement, total, over) or (not copied and _has_other_aggregates(statement)):
            continue
        return Finding(
            "summed-balance",
            "error" if copied and not _may_be_narrowed(statement, over) else "warning",
            f"{model}.{name} is a balance, and this adds it up across {over[1]}.",
            statement.span(total),
            ("A balance of 10 that stands for three days would sum to 30.",),
            f"Group by {over[1]}, or keep one value of it: "
            f"where {over[1]} = (select max({over[1]}) from {model}).",
        )
    return None


def _is_kept_apart(statement: Statement, total: exp.Expr, over: Origin) -> bool:
    """Whether each sum holds one value of `over`, or one snapshot of each thing."""
    model = statement.catalog.models[over[0]]
    groups = {statement.origin(_without_day_cast(key)) for key in _group_keys(total)}
    grouped = {origin[1] for origin in groups if origin and origin[0] == model.name}
    if over in groups or any(key.proves and key.columns <= grouped for key in model.keys):
        return True
    uses = [_with_day_cast(column) for column in statement.columns() if over in statement.origins(column)]
    return any(map(_picks_one, uses)) or _spans_one_day(uses)


def _picks_one(use: exp.Expr) -> bool:
    parent = use.parent
    if isinstance(parent, exp.EQ | exp.NullSafeEQ | exp.Tuple):
        return not isinstance(parent, exp.Tuple) or isinstance(parent.parent, exp.In | exp.EQ)
    if isinstance(parent, exp.In):
        return len(parent.expressions) <= 1
    if isinstance(parent, exp.Distinct):  # sum(balance) / count(distinct day)
        return True
    holder = use.find_ancestor(exp.Window, exp.Select)
    if isinstance(holder, exp.Window):
        return not isinstance(holder.this, exp.Sum)
    ranks = isinstance(parent, exp.Ordered) and holder is not None and holder.parent is not None
    return ranks and holder is not None and bool(holder.args.get("distinct") or holder.args.get("limit"))


def _spans_one_day(uses: list[exp.Expr]) -> bool:
    lows, highs = [date.min.toordinal()], [date.max.toordinal()]
    for test in (use.parent for use in uses if isinstance(use.parent, _BOUNDS) and use.arg_key == "this"):
        assert test is not None
        low = date_of(test.args.get("low") or test.expression)
        high = date_of(test.args.get("high") or test.expression)
        if low and isinstance(test, exp.GT | exp.GTE | exp.Between):
            lows.append(low.toordinal() + isinstance(test, exp.GT))
        if high and isinstance(test, exp.LT | exp.LTE | exp.Between):
            highs.append(high.toordinal() - isinstance(test, exp.LT))
    return min(highs) <= max(lows)


def _may_be_narrowed(statement: Statement, over: Origin) -> bool:
    """By something that we can't follow: a flag such as `is_latest`, or a value computed from `over`."""
    for column in statement.columns():
        declared = statement.declared(column)
        if (
            declared
            and declared.kind == "boolean"
            and isinstance(column.find_ancestor(exp.Where, exp.Select), exp.Where)
        ):
            return True
        if over in statement.origins(column) and not declared:
            return True
    filters = (test for where in statement.find(exp.Where) for test in conjuncts(where))
    return any(test.find(exp.Select) and over in statement.origins(test.this) for test in filters)


def _has_other_aggregates(statement: Statement) -> bool:
    return any(isinstance(node, exp.AggFunc) and not isinstance(node, exp.Sum) for node in statement.nodes)


def _group_keys(total: exp.Expr) -> list[exp.Expr]:
    holder = total.parent.parent if isinstance(total.parent, exp.Filter) else total.parent
    if isinstance(holder, exp.Window):
        return list(holder.args.get("partition_by") or ())
    select = total.parent_select
    group = select and select.args.get("group")
    if not select or not group:
        return []
    return [item.unalias() for item in select.expressions] if group.args.get("all") else group.expressions


def _is_day_cast(node: exp.Expr | None) -> bool:
    if isinstance(node, exp.DateTrunc | exp.TimestampTrunc):
        return node.text("unit").upper() == "DAY"
    return isinstance(node, exp.Cast | exp.Date | exp.TsOrDsToDate | exp.Paren)


def _without_day_cast(node: exp.Expr) -> exp.Expr:
    return _without_day_cast(node.this) if _is_day_cast(node) and node.this else node


def _with_day_cast(node: exp.Expr) -> exp.Expr:
    return _with_day_cast(node.parent) if node.parent and _is_day_cast(node.parent) else node
