"""Whether a query that repeats a value may mean to, so that a fix would make a right number wrong.

`sum(product.weight)` over order lines looks exactly like `sum(order.total)` over them.
"""

from t2sql.catalog.roles.levels import is_own_amount
from t2sql.catalog.types import Catalog
from t2sql.check.grain.algebra.relation import Term
from t2sql.check.grain.ownership.aggregates import Case
from t2sql.check.grain.reporting.remarks import counted_noun, is_named


def has_two_readings(case: Case, catalog: Catalog) -> bool:
    """One, if all that it repeats is declared or plainly named as something that its row holds once."""
    if case.call.distinct:
        return False  # Its author has tried to remove the repeats.
    if case.call.kind == "count":
        noun = counted_noun(case)
        return not all(is_named(owner.name, noun) for term in case.repeated for owner in term.owners)
    return not all(_is_held_once(term, catalog) for term in case.repeated)


def _is_held_once(term: Term, catalog: Catalog) -> bool:
    if term.rate or len(term.owners) > 1 or any(owner.parts for owner in term.owners):
        return True  # a declared price, a product of two rows' values, or a total
    owners = {owner.name for owner in term.owners}
    models = [catalog.models[name] for name in owners if name in catalog.models]
    models += [catalog.models[name] for name, _ in sorted(term.columns) if name in catalog.models]
    return bool(models) and any(is_own_amount(models[0], name) for _, name in term.columns)
