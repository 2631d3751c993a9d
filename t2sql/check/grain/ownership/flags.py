"""A column such as `n = 1 as is_first` stands for its condition, so a filter on it is that filter."""

from sqlglot import exp

from t2sql.check.grain.algebra.facts import all_of
from t2sql.check.grain.algebra.ranges import bare, constant
from t2sql.check.grain.algebra.relation import Value, Watch
from t2sql.check.grain.algebra.scope import Scope
from t2sql.check.grain.ownership.conditionals import CASES, branches
from t2sql.check.grain.ownership.predicates import unless, when


def flagged(item: exp.Expr, value: Value, scope: Scope) -> Value:
    node = bare(item)
    if isinstance(node, exp.Predicate | exp.And | exp.Not):
        meanings: list[tuple[exp.Expr, int]] = [(exp.true(), when(node, scope))]
    elif isinstance(node, CASES):
        meanings = _meanings(branches(node), scope)
    else:
        return value
    watches = []
    for result, follows in meanings:
        met = scope.facts.bit()
        scope.facts.add(met, follows)
        watches.append(Watch(exp.column("flag").eq(result), "flag", met))
    return value._replace(watches=tuple(watches))


def _meanings(options: list[tuple[exp.Expr | None, exp.Expr]], scope: Scope) -> list[tuple[exp.Expr, int]]:
    """For a choice between two constants: each, and what follows from it."""
    results = [constant(result) for _, result in options if not isinstance(result, exp.Null)]
    if (
        len(options) > 2
        or None in results
        or len({*results}) < len(results)
        or len({*map(type, results)}) > 1
    ):
        return []
    conditions = [condition for condition, _ in options if condition]
    return [
        (result, when(condition, scope) if condition else all_of(unless(each, scope) for each in conditions))
        for condition, result in options
        if not isinstance(result, exp.Null)
    ]
