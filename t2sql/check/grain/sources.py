"""The items of a FROM clause: models, CTEs, subqueries, VALUES and table functions."""

from sqlglot import exp

from t2sql.check.grain.expressions import value_of
from t2sql.check.grain.facts import Facts, Reason, all_of
from t2sql.check.grain.pivots import pivoted
from t2sql.check.grain.ranges import constant
from t2sql.check.grain.relation import Owner, Relation, Template, Value, column_of, table, with_guessed_key
from t2sql.check.grain.scope import Link, Scope, Source

_SERIES = (exp.GenerateSeries, exp.GenerateDateArray, exp.GenerateTimestampArray)


def source_of(node: exp.Expr, scope: Scope) -> Source:
    source = _plain(node, scope)
    if node.args.get("sample"):
        source.relation = source.relation._replace(whole=None)
    for pivot in node.args.get("pivots") or ():
        source = pivoted(pivot, source, scope)
    if (
        isinstance(node, exp.Table | exp.Subquery | exp.Lateral)
        and source.relation.columns
        and node.alias_column_names
    ):
        _rename(source, node.alias_column_names)
    return source


def _plain(node: exp.Expr, scope: Scope) -> Source:
    facts, derivation, alias = scope.facts, scope.derivation, node.alias
    if name := node.meta_get("model"):
        source = instance(derivation.models.template(name), node, name, facts)
        source.model = derivation.catalog.models[name]
        if source.relation.unkeyed:
            facts.guess(
                source.relation.unkeyed, source.row, Reason(f"No key of {name} is known.", name, node)
            )
        return source
    if number := node.meta_get("cte"):
        found = derivation.ctes[number]
        if isinstance(found, Template):
            return instance(found, node, node.name, facts)
        return _local(derivation.query(found, scope), node, node.name, facts)
    inner = node.this if isinstance(node, exp.Lateral | exp.Table) else node
    if isinstance(inner, exp.Subquery):
        return _local(derivation.query(inner.this, scope), node, alias, facts)
    if isinstance(node, exp.Table) and isinstance(
        inner, exp.Identifier | exp.Dot
    ):  # It is outside the project.
        relation = with_guessed_key(
            facts, table(facts, node.name), Reason(f"No key of {node.name} is known.")
        )
        return _local(relation, node, node.name, facts)
    return _local(generated(node, inner or node, scope), node, alias, facts)


def instance(template: Template, node: exp.Expr, name: str, facts: Facts) -> Source:
    by = facts.include(template.facts)
    relation = template.relation.moved(lambda bits: bits << by, node.alias)
    return Source(node.alias, node, name, facts, relation, by)


def _local(relation: Relation, node: exp.Expr, name: str, facts: Facts) -> Source:
    return Source(node.alias, node, name, facts, relation.moved(int, node.alias))


def _rename(source: Source, names: list[str]) -> None:
    """`t(a, b)`, where the names could not be moved into a select list."""
    columns = list(source.relation.columns.items())
    if not source.model and list(source.relation.columns)[: len(names)] != names and not source.relation.rest:
        renamed = [(new, value) for new, (_, value) in zip(names, columns, strict=False)]
        source.relation = source.relation._replace(columns=dict(renamed + columns[len(names) :]))


def generated(node: exp.Expr, function: exp.Expr, outer: Scope) -> Relation:
    """Rows that are made from values: each is a position within the rows that own those values."""
    facts, name = outer.facts, node.alias or function.key
    scope = Scope(outer.derivation, Link(facts, outer), node)
    arguments = [
        each for each in function.iter_expressions() if each.arg_key not in ("alias", "offset", "joins")
    ]
    position = facts.bit()
    owner = element_owner([value_of(each, scope) for each in arguments], position | scope.link.fixed, name)
    names = _column_names(node, function)
    columns = {each: column_of(facts, owner, name, each) for each in names}
    rest = column_of(facts, owner, name)
    facts.add(position | scope.link.fixed, all_of(value.same for value in (*columns.values(), rest)))
    keys = _keys(node, function, names)
    for key in keys:
        facts.add(all_of(columns[each].same for each in key) | scope.link.fixed, position)
    if isinstance(function, exp.Values):
        _type_values(function, columns)
    elif [names[0]] not in keys:
        reason = Reason(f"No test says that the elements of {name} all differ.")
        for each in {names[0], "value"} & set(names):
            facts.guess(columns[each].same | scope.link.fixed, position, reason)
        if not any(argument.find(exp.Column) for argument in arguments):
            facts.guess(0, position, reason)
    reads = scope.link.close()
    return Relation(
        columns, position | scope.link.fixed, (owner,), rest, present=scope.link.present, reads=reads
    )


def element_owner(inputs: list[Value], position: int, name: str) -> Owner:
    holders = [(term, owner) for value in inputs for term in value.terms for owner in term.owners]
    given = all_of(owner.given for _, owner in holders) if len(holders) == 1 else 0
    return Owner(
        position | all_of(owner.row for _, owner in holders),
        name,
        given=given | (holders[0][0].given if len(holders) == 1 else 0),
    )


def _column_names(node: exp.Expr, function: exp.Expr) -> list[str]:
    names = [name.lower() for name in node.alias_column_names]
    if not names and isinstance(function, exp.Values):
        names = [f"col{at}" for at in range(len(function.expressions[0].expressions))]
    elif not names:
        names = [node.alias, *(["generate_series", "range"] if isinstance(function, _SERIES) else [])]
    offset = function.args.get("offset")
    return [*names, offset.name.lower()] if isinstance(offset, exp.Identifier) else names


def _keys(node: exp.Expr, function: exp.Expr, names: list[str]) -> list[list[str]]:
    if isinstance(function, exp.Values):
        rows = [[constant(cell) for cell in row.expressions] for row in function.expressions]
        columns = dict(zip(names, zip(*rows, strict=False), strict=False))
        keys = [[name] for name, cells in columns.items() if _all_differ(list(cells))]
        whole = all(None not in row for row in rows) and _all_differ([tuple(row) for row in rows])
        return [[]] if len(rows) == 1 else [*keys, names] if whole and len(names) == len(rows[0]) else keys
    arguments = function.expressions if isinstance(function, exp.Unnest) else [function.this]
    elements = (
        arguments[0] if isinstance(function, exp.Unnest | exp.Explode) and len(arguments) == 1 else function
    )
    keys = []
    if isinstance(elements, _SERIES):
        keys += [[name] for name in names]
    elif isinstance(elements, exp.Array) and _all_differ([constant(each) for each in elements.expressions]):
        keys.append(names[:1])
    if isinstance(function.args.get("offset"), exp.Identifier) or (
        node.args.get("ordinality") and len(names) > 1
    ):
        keys.append(names[-1:])
    if isinstance(function, exp.Posexplode):
        keys.append(names[:1])
    return keys


def _all_differ(values: list[object]) -> bool:
    return None not in values and len(set(values)) == len(values) and len(set(map(type, values))) == 1


def _type_values(values: exp.Values, columns: dict[str, Value]) -> None:
    """A list of constants maps or weighs the rows that it is joined to, so it is like a table of rates."""
    if not values.find(exp.Column):
        for name, value in columns.items():
            columns[name] = value._replace(terms=tuple(term._replace(rate=True) for term in value.terms))
