"""The filters and comparisons that a query puts on one of its tables."""

from collections.abc import Iterator

from sqlglot import exp

from t2sql.check.assumptions import COLUMN, Condition
from t2sql.check.grain.algebra.facts import holds
from t2sql.check.grain.algebra.ranges import Range, bare, constant, range_of, simple_conditions
from t2sql.check.grain.algebra.relation import Value
from t2sql.check.grain.models.parts import Part, joins_in, where_of
from t2sql.check.grain.ownership.functions import is_volatile
from t2sql.check.syntax.conditions import tables_in

_SIGNS: dict[type, str] = {exp.EQ: "=", exp.NEQ: "<>", exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">="}
_FLIPPED = str.maketrans("<>", "><")
_NARROWING = ("having", "qualify", "limit", "offset", "sample", "distinct", "group")


def conditions_on(table: Part) -> tuple[tuple[Condition, ...], bool]:
    """The filters on one column of a model that its rows here meet, and whether there are no others."""
    if table.conditions is None:
        table.conditions = _conditions_on(table)
    return table.conditions


def _conditions_on(table: Part) -> tuple[tuple[Condition, ...], bool]:
    found, are_all = set(), True
    for part in table.around:
        outer = part.outer
        if outer is None or outer.scope is None or part.source is None:
            continue
        scope = outer.scope
        are_all = are_all and not any(scope.node.args.get(clause) for clause in _NARROWING)
        own = [join for join in joins_in(scope) if _filters(join, part.source.node)]
        written = [each for join in own for each in simple_conditions(join.args.get("on"))]
        for condition in (*where_of(scope), *(each for each in written if len(tables_in(each)) == 1)):
            name = _tested_column(condition, part, table)
            if name is None:
                are_all = False
            else:
                found.add(Condition(name, _test(condition, scope.derivation.dialect)))
    return tuple(sorted(found)), are_all


def bounds_on(part: Part) -> tuple[str, ...]:
    """How the joins to it compare its columns with those of other tables: "valid_from <="."""
    if part.bounds is None:
        part.bounds = tuple(sorted(set(_bounds(part))))
    return part.bounds


def joined_on(part: Part, known: int) -> tuple[str, ...]:
    """Those of its columns that its joins name, and that are fixed."""
    alias = part.source.alias if part.source else ""
    conditions = (each for _, conditions in part.joins for each in conditions if len(tables_in(each)) > 1)
    named = {c.name for each in conditions for c in each.find_all(exp.Column) if c.table == alias}
    fixed = (name for name in named & part.columns.keys() if holds(part.same(name), known))
    return tuple(sorted({stable_name(name, part.columns[name][0]) for name in fixed}))


def stable_name(name: str, value: Value) -> str:
    """A model's name for a column outlasts the aliases that a query gives it."""
    return value.origins[-1].column if value.origins else name


def _filters(join: exp.Join, table: exp.Expr) -> bool:
    """An outer join keeps the rows of one side whatever its ON says."""
    if join.side == "RIGHT":
        return table.arg_key == "this" and isinstance(table.parent, exp.From) and join.index == 0
    return not join.side or (join.side == "LEFT" and join.this is table)


def _bounds(part: Part) -> Iterator[str]:
    alias = part.source.alias if part.source else ""
    for _, conditions in part.joins[:1]:
        for found in (each for condition in conditions for each in condition.find_all(exp.Predicate)):
            sign = _SIGNS.get(type(found), "=")
            if sign in ("=", "<>") or len(tables_in(found)) < 2:
                continue
            for side, written in ((found.this, sign), (found.expression, sign.translate(_FLIPPED))):
                for column in side.find_all(exp.Column):
                    if column.table == alias and column.name in part.columns:
                        yield f"{stable_name(column.name, part.columns[column.name][0])} {written}"


def _tested_column(condition: exp.Expr, part: Part, table: Part) -> str | None:
    """The column of `table`, if the condition reads nothing but one copy of it in `part`."""
    columns = {(each.table, each.name) for each in condition.find_all(exp.Column)}
    if len(columns) != 1 or part.source is None or table.model is None:
        return None
    ((alias, name),) = columns
    if alias != part.source.alias or name not in part.columns:
        return None
    if condition.find(exp.Query, exp.Window) or any(map(is_volatile, condition.walk())):
        return None
    value, by = part.columns[name]
    origin = value.origins[-1] if value.origins else None
    return origin.column if origin and origin.row << by == table.row else None


def _test(condition: exp.Expr, dialect: str) -> str:
    tested = range_of(condition)
    if tested and isinstance(tested.subject, exp.Column):
        if tested.values.is_null or tested.values == Range():
            return "is null" if tested.values.is_null else "is not null"
        only, *others = tested.values.among or (None,)
        if isinstance(only, bool) and not others:
            return f"= {str(only).lower()}"
        if sign := _SIGNS.get(type(condition)):
            is_flipped = constant(condition.expression) is None
            literal = bare(condition.this if is_flipped else condition.expression).sql(
                dialect, comments=False
            )
            return f"{sign.translate(_FLIPPED) if is_flipped and sign != '<>' else sign} {literal}"
    marked = condition.transform(lambda node: exp.Var(this=COLUMN) if isinstance(node, exp.Column) else node)
    written = marked.sql(dialect, comments=False)
    return f"({written})" if isinstance(condition, exp.Or) else written
