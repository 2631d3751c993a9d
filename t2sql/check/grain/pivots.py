"""PIVOT and UNPIVOT."""

from sqlglot import exp

from t2sql.check.grain import terms
from t2sql.check.grain.aggregates import input_of, judged
from t2sql.check.grain.expressions import computed
from t2sql.check.grain.functions import call_of, own_nodes
from t2sql.check.grain.relation import Owner, Relation, Value, unmodelled
from t2sql.check.grain.scope import Link, Scope, Source


def pivoted(pivot: exp.Expr, source: Source, outer: Scope) -> Source:
    relation = source.relation
    scope = Scope(outer.derivation, Link(outer.facts, outer), pivot, {source.alias: source}, source.row)
    scope.units, scope.unkeyed = relation.units, relation.unkeyed
    result = _unpivoted(pivot, source, scope) if pivot.args.get("unpivot") else None
    if result is None:
        _judge_aggregates(pivot, source, scope)
        result = unmodelled(outer.facts, "the pivot")
    alias = pivot.alias or source.alias
    result = result._replace(reads=relation.reads | scope.link.close())
    return Source(
        alias,
        source.node,
        f"the {'un' * bool(pivot.args.get('unpivot'))}pivot",
        outer.facts,
        result.moved(int, alias),
    )


def _judge_aggregates(pivot: exp.Expr, source: Source, scope: Scope) -> None:
    """It groups by its GROUP BY, or else by all that it does not aggregate."""
    clauses = [clause for clause in pivot.iter_expressions() if clause.arg_key not in ("this", "with_")]
    calls = [call for call in map(call_of, own_nodes(*clauses)) if call]
    aggregated = {column.name for call in calls for column in call.node.find_all(exp.Column)}
    named = [column.name for clause in clauses for column in clause.find_all(exp.Column)]
    names = named if pivot.args.get("group") else source.names()
    keys: list[exp.Expr] = [exp.column(name, source.alias) for name in names if name not in aggregated]
    for call in calls:
        if call.minds_repeats:
            judged(call, input_of(call, scope), keys, scope)


def _unpivoted(pivot: exp.Expr, source: Source, scope: Scope) -> Relation | None:
    """`unpivot (value for name in (a, b))` repeats each row, once for a and once for b."""
    fields = pivot.args.get("fields") or []
    if len(pivot.expressions) != 1 or len(fields) != 1 or isinstance(pivot.expressions[0], exp.Tuple):
        return None
    stacked = [each.unalias() if isinstance(each, exp.Alias) else each for each in fields[0].expressions]
    if not stacked or not all(isinstance(each, exp.Column) for each in stacked):
        return None
    position, names = scope.facts.bit(), {each.name.lower() for each in stacked}
    inputs = [source.value(each) for each in sorted(names)]
    owned = [
        term._replace(owners=tuple(_at(owner, position) for owner in term.owners))
        for term in terms.added(*(value.terms for value in inputs))
    ]
    columns = {name: source.value(name) for name in source.names() if name not in names}
    columns[fields[0].this.name.lower()] = Value(
        position, 0, terms.bound(terms.CONSTANT, _units(source, position))
    )
    columns[pivot.expressions[0].name.lower()] = computed(scope, [*inputs, Value(position, 0)], tuple(owned))
    return Relation(columns, source.row | position, _units(source, position), unkeyed=source.relation.unkeyed)


def _units(source: Source, position: int) -> tuple[Owner, ...]:
    return tuple(_at(unit, position) for unit in source.relation.units)


def _at(owner: Owner, position: int) -> Owner:
    return owner._replace(
        row=owner.row | position, parts=tuple(_at(part, position) for part in owner.parts), path=(), key=None
    )
