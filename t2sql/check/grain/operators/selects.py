"""One SELECT, clause by clause, in the order in which SQL evaluates them."""

from sqlglot import exp

from t2sql.check.grain.algebra.facts import all_of
from t2sql.check.grain.algebra.ranges import constant
from t2sql.check.grain.algebra.relation import Owner, Relation, Term, Value
from t2sql.check.grain.algebra.scope import Scope, computed
from t2sql.check.grain.operators.generated import element_owner, element_type, note_element_key
from t2sql.check.grain.operators.grouping import distinct, group
from t2sql.check.grain.operators.joins import read_from
from t2sql.check.grain.operators.overlaps import MAX_FILTERS, filters_of
from t2sql.check.grain.ownership import terms
from t2sql.check.grain.ownership.expressions import value_of
from t2sql.check.grain.ownership.flags import flagged
from t2sql.check.grain.ownership.functions import output_clauses, own_nodes, returns_rows
from t2sql.check.grain.ownership.predicates import assume

_FILTERING = ("where", "prewhere", "having", "qualify", "limit", "offset", "sample", "distinct", "group")


def select(node: exp.Select, scope: Scope) -> Relation:
    args = node.args
    read_from(node, scope)
    for clause in filter(None, (args.get("prewhere"), args.get("where"))):
        scope.filters += filters_of(clause.this, scope) if scope.derivation.has_unions else []
        assume(clause.this, scope)
    expanded = _expand(own_nodes(args.get("group")), scope, set())
    unread = scope.derivation.pruned.items
    outputs = own_nodes(*[each for each in output_clauses(node) if id(each) not in unread])
    group(node, outputs, scope)
    if having := args.get("having"):
        assume(having.this, scope)
    for each in outputs:
        if isinstance(each, exp.Window) and each.arg_key != "windows":
            value_of(each, scope)
    if qualify := args.get("qualify"):
        assume(qualify.this, scope)
    _expand(outputs, scope, expanded)
    columns, rest = _projected(node, scope)
    for ordered in args["order"].expressions if args.get("order") else ():
        if ordered.find(exp.Query):
            value_of(ordered.this, scope)
    if clause := args.get("distinct"):
        if on := clause.args.get("on"):
            keys = on.expressions if isinstance(on, exp.Tuple) else [on]
            scope.facts.add(all_of(value_of(key, scope).same for key in keys) | scope.link.fixed, scope.row)
        else:
            columns = distinct(columns, scope, rest)
    columns = {name: _owned(value, scope) for name, value in columns.items()}
    only = next(iter(scope.sources.values())) if len(scope.sources) == 1 and not args.get("joins") else None
    keeps_all = only and not scope.is_grouped and not any(args.get(clause) for clause in _FILTERING)
    relation = Relation(
        columns,
        scope.identity,
        scope.units,
        rest,
        scope.unkeyed,
        scope.link.present,
        scope.link.close(),
        only.relation.whole if only and keeps_all else None,
        tuple(scope.filters[-MAX_FILTERS:]),
        scope,
    )
    return _with_known_key(limited(node, relation, scope), scope)


def limited(query: exp.Expr, relation: Relation, scope: Scope) -> Relation:
    limit = query.args.get("limit")
    if limit is None:
        return relation._replace(whole=None) if query.args.get("offset") else relation
    count, options = limit.args.get("expression") or limit.args.get("count"), limit.args.get("limit_options")
    loose = limit.expressions or (options and (options.args.get("percent") or options.args.get("with_ties")))
    if not loose and (constant(count) in (0, 1) if count else isinstance(limit, exp.Fetch)):
        scope.facts.add(relation.reads, relation.row)
    return relation._replace(whole=None)


def _projected(node: exp.Select, scope: Scope) -> tuple[dict[str, Value], Value | None]:
    items = [item for item in node.expressions if id(item) not in scope.derivation.pruned.items]
    stars = [item for item in items if item.is_star]
    items = [item for item in items if not item.is_star] if stars else items
    columns = {item.alias: flagged(item, value_of(item, scope), scope) for item in items}
    sources = [
        source
        for source in scope.sources.values()
        if any(s.text("table") in ("", source.alias) for s in stars)
    ]
    for source in sources:  # VALUES has columns that the binder does not know.
        unnamed = source.relation.columns if isinstance(source.node, exp.Values) and len(stars) == 1 else ()
        columns = {name: source.value(name) for name in unnamed} | columns
    rests = [source.value("") for source in sources if source.relation.rest]
    if not rests:
        return columns, None
    owned = tuple(term for rest in rests for term in rest.terms)
    if len(rests) > 1 or any(each.find(exp.Alias) for each in stars):
        owned = terms.unsure(owned)
    return columns, computed(scope, rests, owned)


def _owned(value: Value, scope: Scope) -> Value:
    """With no FROM clause a constant is the data itself, not a count of rows."""
    if scope.units:
        return value._replace(terms=terms.bound(value.terms, scope.units))
    owner = Owner(scope.link.fixed, "the constants", "statistic")
    return value._replace(
        terms=tuple(t if t.owners or t.zero else t._replace(owners=(owner,)) for t in value.terms)
    )


def _expand(nodes: list[exp.Expr], scope: Scope, done: set[exp.Expr]) -> set[exp.Expr]:
    """`select unnest(tags)` repeats rows as a join would."""
    for node in reversed(nodes):
        if returns_rows(node, scope.derivation.dialect) and node not in done:
            inputs = [value_of(each, scope) for each in node.iter_expressions()]
            position = scope.facts.bit()
            owner = element_owner(inputs, position, node.key)
            scope.values = {
                known: value for known, value in scope.values.items() if node not in own_nodes(known)
            }
            scope.values[node] = computed(
                scope, [*inputs, Value(position, 0)], (Term((owner,)),), element_type(node)
            )
            note_element_key(node, scope.values[node], position, scope)
            scope.row, scope.units = scope.row | position, (*scope.units, owner)
            done.add(node)
    return done


def _may_make_a_key(scope: Scope) -> bool:
    """Joins and plain filters alone give none to the rows of a table that has none."""
    args = scope.node.args
    if scope.is_grouped or any(map(args.get, ("distinct", "qualify", "limit"))):
        return True
    read = (value for source in scope.sources.values() for _, value in source.read())
    return (
        any(value.watches or (value.range and value.range.low) for value in read)
        or any(join.method for join in args.get("joins") or ())
        or bool(scope.subqueries or scope.link.reads)
    )


def _with_known_key(relation: Relation, scope: Scope) -> Relation:
    """Once a query has a key of its own, a join that misses it is unsafe, whatever the query reads.

    The guesses about its tables still matter for the values that come from them.
    """
    if not relation.unkeyed or not _may_make_a_key(scope):
        return relation
    values = [value for value in relation.columns.values() if not (value.range and value.range.low)]
    if not scope.facts.implies(
        all_of(value.same | value.filled for value in values) | relation.reads, relation.row
    ):
        return relation
    return relation._replace(
        columns={
            name: value._replace(terms=value.given(relation.unkeyed))
            for name, value in relation.columns.items()
        },
        unkeyed=0,
    )
