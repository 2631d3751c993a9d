"""Guesses that an undeclared value is the price of one unit. It never changes a verdict.

`sum(product.price)` over order lines is meant once for each line, so taking each product once is no fix.
"""

import re

from t2sql.catalog.roles.levels import is_price, is_whole_amount
from t2sql.catalog.types import Model
from t2sql.check.grain.algebra.relation import Term
from t2sql.check.grain.ownership.aggregates import Case
from t2sql.check.grain.reporting.culprits import Culprit

_COST = re.compile(r"cost(_|$)")
_MOMENT = re.compile(r"(date|time|day|_at|_on)$")


def may_be_a_rate(case: Case, term: Term, repeating: list[Culprit]) -> bool:
    names = [name for _, name in term.columns]
    if term.rate or case.call.kind == "count" or not names or any(map(is_whole_amount, names)):
        return False
    if all(map(is_price, names)):
        return True
    # An event's cost is an amount. A thing's is for one unit, if events repeat it or a model carries it.
    models = case.scope.derivation.catalog.models
    is_a_things_cost = all(
        _COST.search(name) and not _is_dated(models.get(table)) for table, name in term.columns
    )
    return is_a_things_cost and any(each.holds_owner or _is_dated(each.source.model) for each in repeating)


def _is_dated(model: Model | None) -> bool:
    columns = model.columns if model else {}
    return any(each.kind in ("date", "timestamp") or _MOMENT.search(name) for name, each in columns.items())
