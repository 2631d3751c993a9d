"""PIVOT and UNPIVOT."""

from sqlglot import exp

from t2sql.check.grain.aggregates import input_of, judged
from t2sql.check.grain.facts import all_of
from t2sql.check.grain.functions import call_of, own_nodes
from t2sql.check.grain.relation import unmodelled
from t2sql.check.grain.scope import Link, Scope, Source


def pivoted(pivot: exp.Expr, source: Source, outer: Scope) -> Source:
    """Its own aggregates are judged. What it gives is not modelled."""
    facts, relation = outer.facts, source.relation
    scope = Scope(
        outer.derivation, Link(facts, outer), pivot, {source.alias: source}, source.row, relation.units
    )
    scope.unkeyed = relation.unkeyed
    clauses = [clause for clause in pivot.iter_expressions() if clause.arg_key not in ("this", "with_")]
    calls = list(filter(None, map(call_of, own_nodes(*clauses))))
    aggregated = {column.name for call in calls for column in call.node.find_all(exp.Column)}
    if pivot.args.get("group"):
        keys = [column.name for clause in clauses for column in clause.find_all(exp.Column)]
    else:
        keys = source.names()
    columns: list[exp.Expr] = [exp.column(name, source.alias) for name in keys if name not in aggregated]
    for call in calls:
        if call.minds_repeats:
            judged(call, input_of(call, scope), columns, scope)
    result = unmodelled(facts, "the pivot")._replace(reads=all_of([relation.reads, scope.link.close()]))
    alias = pivot.alias or source.alias
    return Source(alias, source.node, "the pivot", facts, result.moved(int, alias))
