"""A balance, summed across the dimension that it is a snapshot of."""

from collections.abc import Iterator

from sqlglot import exp

from t2sql.check.bind.scope import Origin
from t2sql.check.bind.statement import Statement
from t2sql.check.report import Finding
from t2sql.check.rules.picks import end_picker
from t2sql.check.rules.snapshots import grouped_by, snapshots_in


def summed_balances(statement: Statement) -> Iterator[Finding]:
    for total in statement.find(exp.Sum):
        for column in _summed_columns(total):
            if finding := _summed_balance(statement, total, column):
                yield finding
                break


def may_sum_a_balance(statement: Statement) -> bool:
    models = (statement.catalog.models[name] for name in statement.models)
    columns = (column for model in models for column in model.columns.values())
    return bool(statement.find(exp.Sum)) and any(column.non_additive_over for column in columns)


def _summed_balance(statement: Statement, total: exp.Expr, column: exp.Column) -> Finding | None:
    for model, name in sorted(statement.origins(column)):
        declared = statement.catalog.models[model].columns.get(name) if model else None
        if not declared or not declared.non_additive_over:
            continue
        over = declared.non_additive_over
        is_balance = _is_balance(statement, column, (model, name), (model, over))
        # An average or a maximum of balances may well be added up, and a sum of them may be averaged.
        if not is_balance and _has_other_aggregates(statement):
            continue
        if statement.origin(column) is None and statement.find(exp.Div) and statement.find(exp.Count):
            continue
        snapshots = snapshots_in(statement, total, (model, over), is_raw=statement.origin(column) is not None)
        if snapshots == "one":
            continue
        return Finding(
            "summed-balance",
            "error" if is_balance and snapshots == "several" else "warning",
            f"{model}.{name} is a balance, and this adds it up across {over}.",
            statement.span(total),
            ("A balance of 10 that stands for three days would sum to 30.",),
            f"Group by {over}, or keep one value of it: where {over} = (select max({over}) from {model}).",
        )
    return None


def _is_balance(statement: Statement, column: exp.Expr, balance: Origin, over: Origin) -> bool:
    """Whether it is the balance still, after the sums and expressions of the subqueries that it came by."""
    waiting, seen = [column], set()
    while waiting:
        if statement.origin(column := waiting.pop()) == balance:
            return True
        made_by = statement.made_by(column)
        if made_by and id(made_by) not in seen and balance in statement.origins(column):
            seen.add(id(made_by))
            picks = [end_picker(c) for c in made_by.find_all(exp.Column) if statement.origin(c) == over]
            # The largest balance of one day is that day's balance still.
            picks += [c for c in made_by.find_all(exp.Max, exp.Min) if over in grouped_by(statement, c)]
            if not any(_ends_a_balance(node) and node not in picks for node in made_by.walk()):
                waiting += _summed_columns(made_by)
    return False


def _ends_a_balance(node: exp.Expr) -> bool:
    """A difference of two balances is a flow, and a quotient may be an average."""
    return isinstance(node, exp.Window | exp.Sub | exp.Div | exp.Anonymous) or _is_other_aggregate(node)


def _summed_columns(total: exp.Expr) -> Iterator[exp.Column]:
    """A balance that only a condition reads is not summed."""
    terms = total.walk(prune=lambda node: isinstance(node, exp.Predicate | exp.Query))
    return (term for term in terms if isinstance(term, exp.Column))


def _has_other_aggregates(statement: Statement) -> bool:
    return any(map(_is_other_aggregate, statement.nodes))


def _is_other_aggregate(node: exp.Expr) -> bool:
    return isinstance(node, exp.AggFunc) and not isinstance(node, exp.Sum)
