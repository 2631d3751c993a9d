"""A model that adds up a product's price or cost by order means it once for each line."""

from t2sql.catalog.roles.levels import is_cost_of_a_thing, is_dated, is_price
from t2sql.catalog.types import Catalog
from t2sql.check.grain.algebra.judge import Judge
from t2sql.check.grain.algebra.relation import Term


def is_meant_for_each_row(term: Term, judge: Judge, fixed: int, catalog: Catalog) -> bool:
    """It is named as a unit's, its table lists things, and the groups are not those things or their kinds.

    `fixed` is what the group would be with no keys.
    """
    if len(term.owners) != 1 or not term.columns or term.tally or term.rate:
        return False
    (owner,) = term.owners
    model = catalog.models.get(owner.parts[0].name if owner.parts else owner.name)
    if model is None or not model.columns or is_dated(model):
        return False
    if not all(is_price(name) or is_cost_of_a_thing(model, name) for _, name in term.columns):
        return False
    given = owner.given | term.given
    return not judge.facts.implies(owner.row | given | fixed, judge.group)
