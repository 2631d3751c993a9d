"""The items of a FROM clause: models, CTEs, subqueries, VALUES and table functions."""

import re

from sqlglot import exp

from t2sql.check.grain.algebra.facts import Facts, Reason
from t2sql.check.grain.algebra.relation import (
    Relation,
    Template,
    renamed,
    table,
    unmodelled,
    with_guessed_key,
)
from t2sql.check.grain.algebra.scope import Scope, Source
from t2sql.check.grain.operators.generated import generated
from t2sql.check.grain.operators.pivots import pivoted

_MADE_UP_ALIAS = re.compile(r"_q(_\d+)?")


def source_of(node: exp.Expr, scope: Scope) -> Source:
    source = _plain(node, scope)
    if node.args.get("sample"):
        source.relation = source.relation._replace(whole=None)
    for pivot in node.args.get("pivots") or ():
        source = pivoted(pivot, source, scope)
    return source


def _plain(node: exp.Expr, scope: Scope) -> Source:
    facts, derivation, alias = scope.facts, scope.derivation, node.alias
    if name := node.meta_get("model"):
        source = instance(derivation.template_at(node, name), node, name, facts)
        source.model = derivation.catalog.models[name]
        if source.relation.unkeyed:
            facts.guess(source.relation.unkeyed, source.row, Reason(f"No key of {name} is known.", name))
        return source
    if number := node.meta_get("cte"):
        found = derivation.ctes[number]
        if isinstance(found, Template):
            return _with_names(instance(found, node, node.name, facts))
        return _local(derivation.query(found, scope), node, node.name, facts)
    inner = node.this if isinstance(node, exp.Lateral | exp.Table) else node
    if isinstance(inner, exp.Subquery):
        name = "the subquery" if _MADE_UP_ALIAS.fullmatch(alias) else alias
        return _with_names(_local(derivation.query(inner.this, scope), node, name, facts))
    if isinstance(node, exp.Table) and isinstance(inner, exp.Identifier | exp.Dot):  # outside the project
        reason = Reason(f"No key of {node.name} is known.")
        relation = with_guessed_key(facts, table(facts, node.name), reason)
        return _local(relation, node, node.name, facts)
    return _local(generated(node, inner or node, scope), node, alias, facts)


def instance(template: Template, node: exp.Expr, name: str, facts: Facts) -> Source:
    by = facts.include(template.facts)
    relation = template.relation.moved(lambda bits: bits << by, node.alias)
    return Source(node.alias, node, name, facts, relation, by)


def _local(relation: Relation, node: exp.Expr, name: str, facts: Facts) -> Source:
    return Source(node.alias, node, name, facts, relation.moved(int, node.alias))


def _with_names(source: Source) -> Source:
    """`t(a, b)`, where the binder could not move the names into a select list."""
    names = source.node.alias_column_names
    if names and source.relation.rest:
        return _local(unmodelled(source.facts, source.name), source.node, source.name, source.facts)
    source.relation = renamed(source.relation, names)
    return source
