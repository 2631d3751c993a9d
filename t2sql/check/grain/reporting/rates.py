"""Guesses that an undeclared value is the price of one unit. It never changes a verdict.

`sum(product.price)` over order lines is meant once for each line, so taking each product once is no fix.
"""

from t2sql.catalog.roles.levels import is_cost_of_a_thing, is_dated, is_price, is_whole_amount
from t2sql.check.grain.algebra.relation import Term
from t2sql.check.grain.ownership.aggregates import Case
from t2sql.check.grain.reporting.culprits import Culprit


def may_be_a_rate(case: Case, term: Term, repeating: list[Culprit]) -> bool:
    names = [name for _, name in term.columns]
    if term.rate or case.call.kind == "count" or not names or any(map(is_whole_amount, names)):
        return False
    if all(map(is_price, names)):
        return True
    models = case.scope.derivation.catalog.models
    is_unit_cost = all(is_cost_of_a_thing(models.get(table), name) for table, name in term.columns)
    return is_unit_cost and any(each.holds_owner or is_dated(each.source.model) for each in repeating)
