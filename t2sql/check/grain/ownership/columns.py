"""The value that a column reference stands for."""

from functools import reduce

from sqlglot import exp

from t2sql.check.grain.algebra.facts import all_of, holds
from t2sql.check.grain.algebra.relation import Term, Value, unknown_value
from t2sql.check.grain.algebra.scope import Scope, computed
from t2sql.check.grain.ownership import terms


def column_value(node: exp.Column, scope: Scope) -> Value:
    alias, name = node.table, node.name
    source = scope.sources.get(alias)
    if source and (twins := node.meta_get("twins")):
        return source.value(name)._replace(terms=_owned_by_twins(twins, scope))
    if source and name in source.layers and not node.meta_get("unresolved"):
        return source.value(name)
    is_derived = source and not source.model and name in source.relation.columns
    if alias and not node.is_star and (is_derived or not node.meta_get("unresolved")):
        return scope.column(alias, name)
    if source and node.is_star:  # count(t.*)
        units = tuple(
            reduce(lambda unit, side: side.unit(unit), source.sides, each) for each in source.relation.units
        )
        return computed(scope, [Value(scope.identity, 0)], (Term(units),))
    value = unknown_value(scope.facts, name)
    holders = [source for source in scope.sources.values() if source.relation.rest]
    if alias or not holders:
        scope.link.reads[""] = scope.facts.bit()  # It may be anything in the query around this one.
        return value
    scope.facts.add(scope.identity, value.same)
    return value._replace(terms=terms.unsure(term for each in holders for term in each.value("").terms))


def _owned_by_twins(twins: list[tuple[str, str]], scope: Scope) -> terms.Terms:
    """Whatever the order of the tables. A query may mean the coarsest, and a model's key is its finest."""
    owned = [scope.column(alias, name).terms for alias, name in twins]
    if scope.derivation.model:
        return reduce(terms.multiplied, owned)
    rows = [all_of(owner.row for term in each for owner in term.owners) for each in owned]
    reach = [scope.facts.closure(row) for row in rows]
    coarsest = (
        each for each, row in zip(owned, rows, strict=True) if all(holds(row, bits) for bits in reach)
    )
    return next(coarsest, None) or terms.added(*owned)
