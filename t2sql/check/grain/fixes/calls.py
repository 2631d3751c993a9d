"""Rewrites of the aggregate calls alone."""

from sqlglot import exp

from t2sql.check.grain.algebra.ranges import bare
from t2sql.check.grain.fixes.task import Task
from t2sql.check.grain.ownership.conditionals import is_not_null, peeled
from t2sql.check.grain.ownership.functions import is_windowed, unwrapped


def drop_distinct(task: Task) -> bool:
    """SUM(DISTINCT) was meant to undo the repeats, which a later step removes."""
    places = [place for case in task.owners if case.call.distinct for place in task.places(case)]
    for marker in filter(None, (unwrapped(place).find(exp.Distinct) for place in places)):
        marker.replace(marker.expressions[0])
    return bool(places)


def split_sums(task: Task) -> bool:
    """`sum(a - b)` with two owners becomes `sum(a) - sum(b)`, over the rows where neither is NULL."""
    changed = False
    for case, owners in task.owners.items():
        if not isinstance(case.call.function, exp.Sum) or is_windowed(case.call):
            continue
        whole = bare(case.call.arguments[0])
        value, owner = case.values.get(whole), owners[0]
        if not isinstance(whole, exp.Add | exp.Sub) or value is None:
            continue
        if case.facts.implies(case.judge.group | owner.row | owner.given, value.same):
            continue
        for place in task.places(case):
            sums = [_summing(part, whole, place) for part in (whole.this, whole.expression)]
            place.replace(exp.paren(type(whole)(this=sums[0], expression=sums[1]), copy=False))
            changed = True
    return changed


def count_distinct(task: Task) -> bool:
    """`count(parent.id)` counts parents once it is DISTINCT."""
    for case, owners in task.owners.items():
        if not isinstance(case.call.function, exp.Count) or len(owners) > 1 or is_windowed(case.call):
            return False
        value, owner = case.values.get(peeled(case.call.arguments[0])[0]), owners[0]
        if value is None or len(case.input.terms) > 1 or case.repeated[0].rate:
            return False
        is_key = case.facts.implies(value.same | value.filled | owner.given, owner.row)
        if not is_key or not case.facts.implies(owner.row | owner.given, value.same):
            return False
    for place in [place for case in task.owners for place in task.places(case)]:
        count = unwrapped(place)
        count.set("this", exp.Distinct(expressions=[count.this]))
    return True


def _summing(part: exp.Expr, whole: exp.Expr, call: exp.Expr) -> exp.Expr:
    result = call.copy()
    unwrapped(result).set("this", exp.case().when(is_not_null(exp.paren(whole)), part.copy()))
    return result
