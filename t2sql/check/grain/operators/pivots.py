"""PIVOT and UNPIVOT."""

from sqlglot import exp

from t2sql.check.grain.algebra.relation import Owner, Relation, Value, unmodelled
from t2sql.check.grain.algebra.scope import Link, Scope, Source, computed
from t2sql.check.grain.operators.grouping import distinct
from t2sql.check.grain.ownership import terms
from t2sql.check.grain.ownership.aggregates import input_of, judged
from t2sql.check.grain.ownership.functions import call_of, own_nodes
from t2sql.check.grain.ownership.totals import owned_by


def pivoted(pivot: exp.Expr, source: Source, outer: Scope) -> Source:
    relation = source.relation
    scope = Scope(outer.derivation, Link(outer.facts, outer), pivot, {source.alias: source}, source.row)
    scope.units, scope.unkeyed = relation.units, relation.unkeyed
    result = _unpivoted(pivot, source, scope) if pivot.args.get("unpivot") else None
    if result is None:
        result = _grouped(pivot, source, scope)
    alias = pivot.alias or source.alias
    result = result._replace(reads=relation.reads | scope.link.close())
    return Source(
        alias,
        source.node,
        f"the {'un' * bool(pivot.args.get('unpivot'))}pivot",
        outer.facts,
        result.moved(int, alias),
    )


def _grouped(pivot: exp.Expr, source: Source, scope: Scope) -> Relation:
    """It groups by its GROUP BY, or else by all that it does not name."""
    facts, group = scope.facts, pivot.args.get("group")
    clauses = [clause for clause in pivot.iter_expressions() if clause.arg_key not in ("this", "with_")]
    calls = [call for call in map(call_of, own_nodes(*clauses)) if call]
    aggregated = {column.name for call in calls for column in call.node.find_all(exp.Column)}
    named = [column.name for clause in clauses for column in clause.find_all(exp.Column)]
    names = named if group else source.names()
    keys: list[exp.Expr] = [exp.column(name, source.alias) for name in names if name not in aggregated]
    inputs = [input_of(call, scope) for call in calls]
    cases = [
        judged(call, read, keys, scope)
        for call, read in zip(calls, inputs, strict=True)
        if call.minds_repeats
    ]
    result = unmodelled(facts, "the pivot")
    are_keys_known = (
        all(type(key) is exp.Column for key in group.expressions) if group else not source.relation.rest
    )
    if pivot.args.get("unpivot") or not are_keys_known:
        return result
    kept = [key.name for key in group.expressions] if group else [n for n in names if n not in named]
    columns = distinct({name: source.value(name) for name in kept}, scope)
    facts.equate(result.row, scope.row)
    if len(calls) == len(cases) == 1:
        total = Owner(result.row, "the pivot's groups", "group", parts=tuple(cases[0].entering))
        for name in _headings(pivot):
            value = Value(facts.bit(), facts.bit(), owned_by(total, calls[0], inputs[0], cases, scope))
            facts.add(result.row, value.same)
            columns.setdefault(name, value)
    return result._replace(columns=columns, unkeyed=0)


def _headings(pivot: exp.Expr) -> list[str]:
    """The columns that `in ('a', 'b')` makes."""
    tests = [each for each in pivot.iter_expressions() if isinstance(each, exp.In)]
    values = tests[0].expressions if len(tests) == 1 else []
    return [each.alias_or_name.lower() for each in values if each.is_string or each.alias]


def _unpivoted(pivot: exp.Expr, source: Source, scope: Scope) -> Relation | None:
    """`unpivot (value for name in (a, b))` repeats each row, once for a and once for b."""
    fields, into = pivot.args.get("fields") or [], pivot.args.get("into")
    if into:  # unpivot t on a, b into name n value v
        label, results, listed = into.this, into.expressions, pivot.expressions
    elif len(fields) == 1:
        label, results, listed = fields[0].this, pivot.expressions, fields[0].expressions
    else:
        return None
    if len(results) != 1 or isinstance(results[0], exp.Tuple):
        return None
    stacked = [each.unalias() if isinstance(each, exp.Alias) else each for each in listed]
    if not stacked or not all(isinstance(each, exp.Column) for each in stacked):
        return None
    position, names = scope.facts.bit(), {each.name.lower() for each in stacked}
    inputs = [source.value(each) for each in sorted(names)]
    owned = [
        term._replace(owners=tuple(_at(owner, position) for owner in term.owners))
        for term in terms.added(*(value.terms for value in inputs))
    ]
    columns = {name: source.value(name) for name in source.names() if name not in names}
    columns[label.name.lower()] = Value(position, 0, terms.bound(terms.CONSTANT, _units(source, position)))
    columns[results[0].name.lower()] = computed(scope, [*inputs, Value(position, 0)], tuple(owned))
    return Relation(columns, source.row | position, _units(source, position), unkeyed=source.relation.unkeyed)


def _units(source: Source, position: int) -> tuple[Owner, ...]:
    return tuple(_at(unit, position) for unit in source.relation.units)


def _at(owner: Owner, position: int) -> Owner:
    return owner._replace(
        row=owner.row | position, parts=tuple(_at(part, position) for part in owner.parts), path=(), key=None
    )
