"""The columns of a UNION that tell which branch a row came from."""

from collections.abc import Hashable, Iterator
from itertools import combinations

from sqlglot import exp

from t2sql.check.grain.algebra.facts import all_of
from t2sql.check.grain.algebra.ranges import Range, bare, range_of, simple_conditions
from t2sql.check.grain.algebra.relation import Relation, Value
from t2sql.check.grain.algebra.scope import Scope, Source
from t2sql.check.grain.operators.overlaps import Branch

_MAX_WAYS = 8
_MAX_TOGETHER = 3
_OTHER_CLAUSES = ("joins", "laterals", "group", "having", "qualify", "limit", "offset", "sample")

Absence = tuple[Hashable, dict[str, int]]  # a table, and for each of its columns, the position of ours


def separators(branches: list[Branch], columns: list[Value], *, by_position: bool) -> Iterator[int]:
    """Sets of bits under which two rows can't be from two branches."""
    pairs = list(combinations(range(len(branches)), 2))
    ways: dict[int, set[tuple[int, int]]] = {}  # and the pairs of branches that each keeps apart
    for at, column in enumerate(columns):
        values, ranges = [each.values[at] for each in branches], [range_in(each, at) for each in branches]
        if any(ranges) or any(value.made_of or _is_null(value) for value in values):
            differ = {(a, b) for a, b in pairs if _exclude(ranges[a], ranges[b])}
            ways[column.same] = differ
            ways[column.same | column.filled] = differ | {
                (a, b) for a, b in pairs if _differ_unless_null(values[a], values[b])
            }
    for ours, branch in enumerate(branches if by_position else ()):
        for table, positions in _absences(branch.relation, len(columns)):
            need = all_of(columns[at].same | columns[at].filled for at in positions.values())
            holders = (n for n, other in enumerate(branches) if _reads(other.relation, table, positions))
            ways.setdefault(need, set()).update((min(ours, n), max(ours, n)) for n in holders if n != ours)
    whole = [need for need, apart in ways.items() if len(apart) == len(pairs)]
    yield from whole
    partial = sorted((need for need in ways if 0 < len(ways[need]) < len(pairs)), key=lambda n: -len(ways[n]))
    for size in range(2, _MAX_TOGETHER + 1):
        for needs in combinations(partial[:_MAX_WAYS], size):
            is_new = not any(found & ~all_of(needs) == 0 for found in whole)
            if is_new and len(set().union(*(ways[need] for need in needs))) == len(pairs):
                whole.append(all_of(needs))
                yield whole[-1]


def range_in(branch: Branch, at: int) -> Range | None:
    value = branch.values[at]
    subjects = {origin[:2] for origin in value.origins}
    filters = (
        each.range for each in branch.relation.filters if each.same == value.same and each.subject in subjects
    )
    return value.range or next(filters, None)


def _exclude(one: Range | None, other: Range | None) -> bool:
    return bool(one and other and one.excludes(other))


def _is_null(value: Value) -> bool:
    return not (value.same or value.terms or value.range) and bool(value.filled)


def _differ_unless_null(one: Value, other: Value) -> bool:
    """Two surrogate keys differ if one has a constant that the other can't have in its place."""
    if _is_null(one) or _is_null(other):
        return True
    is_alike = len(one.made_of) == len(other.made_of)
    return is_alike and any(map(_exclude, one.made_of, other.made_of))


def _trail(relation: Relation, at: int) -> Iterator[tuple[Scope, Source, str]]:
    """The columns of which the one at this position is a plain copy, outermost first."""
    name = list(relation.columns)[at]
    while scope := relation.scope:
        item = next((bare(each) for each in scope.node.expressions if each.alias == name), None)
        if not isinstance(item, exp.Column) or item.table not in scope.sources:
            return
        source, name = scope.sources[item.table], item.name
        yield scope, source, name
        relation = source.relation


def _identity(table: exp.Expr) -> Hashable:
    is_plain = isinstance(table, exp.Table) and not any(map(table.args.get, ("sample", "pivots", "joins")))
    is_plain = is_plain and not table.alias_column_names
    return (table.meta_get("model") or table.meta_get("cte")) if is_plain else None


def _reads(relation: Relation, table: Hashable, positions: dict[str, int]) -> bool:
    """It has these columns of one row of the table, at these positions."""
    holders = [
        {
            id(source)
            for _, source, name in _trail(relation, at)
            if (_identity(source.node), name) == (table, wanted)
        }
        for wanted, at in positions.items()
    ]
    return bool(set.intersection(*holders))


def _absences(relation: Relation, width: int) -> Iterator[Absence]:
    """Its anti-joins: no row of a table has the values that it has at these positions."""
    scopes = [relation.scope] if relation.scope else []
    for scope in scopes:
        scopes += [each.relation.scope for each in scope.sources.values() if each.relation.scope]
        for table, pairs in _anti_joins(scope):
            places = {
                (source.alias, name): at
                for at in range(width)
                for inside, source, name in _trail(relation, at)
                if inside is scope
            }
            positions = {theirs: places.get((ours.table, ours.name), -1) for theirs, ours in pairs}
            if _identity(table) and len(positions) == len(pairs) and -1 not in positions.values():
                yield _identity(table), positions
        if len(scopes) > 4 * _MAX_WAYS:
            return


def _anti_joins(scope: Scope) -> Iterator[tuple[exp.Expr, list[tuple[str, exp.Column]]]]:
    where = scope.node.args.get("where")
    conditions = simple_conditions(where.this if where else None)
    for condition in conditions:
        node = bare(condition.this) if isinstance(condition, exp.Not) else condition
        if (node is not condition) == bool(node.args.get("negate")):
            continue
        query = node.args.get("query" if isinstance(node, exp.In) else "this")
        query = query.unnest() if isinstance(node, exp.In | exp.Exists) and query else None
        if (
            not isinstance(query, exp.Select)
            or not query.args.get("from_")
            or any(map(query.args.get, _OTHER_CLAUSES))
        ):
            continue
        table, inner = query.args["from_"].this, query.args.get("where")
        if isinstance(node, exp.Exists) and inner:
            yield from _equalities(table, simple_conditions(inner.this))
        elif isinstance(node, exp.In) and not inner and len(query.expressions) == 1:
            equal = exp.EQ(this=bare(node.this).copy(), expression=bare(query.expressions[0]).copy())
            yield from _equalities(table, [equal])
    tested = filter(None, map(range_of, conditions))
    nulls = {(each.subject.text("table"), each.subject.name) for each in tested if each.values.is_null}
    joins = scope.node.args.get("joins") or ()
    for join in joins if all(each.side in ("", "LEFT") and not each.method for each in joins) else ():
        for table, pairs in _equalities(join.this, simple_conditions(join.args.get("on"))):
            if join.kind == "ANTI" or (join.side and any((table.alias, name) in nulls for name, _ in pairs)):
                yield table, pairs


def _equalities(
    table: exp.Expr, conditions: list[exp.Expr]
) -> Iterator[tuple[exp.Expr, list[tuple[str, exp.Column]]]]:
    """If each condition equates a column of the table with one of ours."""
    pairs = []
    for condition in conditions:
        sides = sorted(map(bare, condition.iter_expressions()), key=lambda n: n.text("table") != table.alias)
        if not isinstance(condition, exp.EQ) or not all(type(each) is exp.Column for each in sides):
            return
        theirs, ours = sides
        if (
            not isinstance(ours, exp.Column)
            or theirs.text("table") != table.alias
            or ours.table == table.alias
        ):
            return
        pairs.append((theirs.name, ours))
    if pairs:
        yield table, pairs
