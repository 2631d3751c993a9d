"""`start <= x and x < end` finds one span for each x, if the spans never overlap."""

from typing import NamedTuple

from sqlglot import exp

from t2sql.check.grain.algebra.facts import Reason
from t2sql.check.grain.algebra.ranges import bare
from t2sql.check.grain.algebra.scope import Scope
from t2sql.check.grain.ownership import dates
from t2sql.check.grain.ownership.expressions import value_of
from t2sql.check.syntax.conditions import tables_in

ORDERINGS = (exp.LT, exp.LTE, exp.GT, exp.GTE)


class _Ordering(NamedTuple):
    low: exp.Expr
    high: exp.Expr
    inclusive: bool
    certain: bool  # not under OR


def assume_spans(conditions: list[exp.Expr], scope: Scope, given: int) -> None:
    orderings = [
        _ordering(each, certain=each is node)
        for node in conditions
        for each in (node.flatten() if isinstance(node, exp.Or) else [node])
        if isinstance(each, ORDERINGS)
    ]
    for after in orderings:
        for before in (each for each in orderings if each.low == after.high):
            unit = dates.period_until(after.low, before.high, inclusive=before.inclusive)
            if unit and after.certain and before.certain:
                _assume_period(after.low, after.high, unit, scope, given)
            else:
                _guess_disjoint(after, before, scope, given)


def _ordering(node: exp.Expr, *, certain: bool) -> _Ordering:
    low, high = bare(node.this), bare(node.expression)
    if isinstance(node, exp.GT | exp.GTE):
        low, high = high, low
    return _Ordering(low, high, isinstance(node, exp.LTE | exp.GTE), certain)


def _assume_period(start: exp.Expr, point: exp.Expr, unit: str, scope: Scope, given: int) -> None:
    """Months from the first of a month don't overlap. Months from any day do."""
    first, moment = value_of(start, scope), value_of(point, scope)
    if dates.is_start(first, unit):
        scope.facts.add(given | moment.same, first.same)
    elif unit in start.name.upper() or (unit == "DAY" and first.kind == "unknown"):
        text = f"No test says that {start.sql()} is always the start of a {unit.lower()}."
        scope.facts.guess(given | moment.same, first.same, Reason(text))


def _guess_disjoint(after: _Ordering, before: _Ordering, scope: Scope, given: int) -> None:
    """Validity periods, or bands."""
    first, last, point = after.low.find(exp.Column), before.high.find(exp.Column), after.high
    if not (first and last and first.table == last.table and first.name != last.name):
        return
    source = scope.source(first.table)
    if source is None or first.table in tables_in(point):
        return
    text = f"No test says that the {first.name} to {last.name} ranges of {source.name} never overlap."
    start, end = value_of(first, scope), value_of(last, scope)
    reason, gives = Reason(text), source.row
    if start.origins and end.origins and start.origins[-1].row == end.origins[-1].row:
        model, bounds = start.origins[-1].model, (start.origins[-1].column, end.origins[-1].column)
        reason = Reason(text, model, bounds=bounds, closed=after.inclusive and before.inclusive)
        keys = scope.derivation.catalog.models[model].keys
        if any(key.proves and not key.where and bounds[0] in key.columns for key in keys):
            gives = start.same  # The rest of that key says whose ranges they are, and must be fixed too.
    scope.facts.guess(given | value_of(point, scope).same, gives, reason)
