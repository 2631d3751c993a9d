"""The query's own filters and groups on a model. A probe need compare no rows that they keep apart."""

from collections.abc import Iterator

from sqlglot import exp

from t2sql.check.bind.statement import Statement
from t2sql.check.bind.trees import column_of
from t2sql.check.grain.ownership.functions import is_volatile
from t2sql.check.syntax.conditions import conjuncts, tables_in

# With nothing else, a SELECT passes rows on one by one, so a filter on its result is one on its table.
_ROW_BY_ROW = {"expressions", "from_", "where", "with_"}


def filter_on(name: str, statement: Statement) -> str | None:
    """SQL over the model's columns that each of its rows in the query meets."""
    uses = [each for each in statement.find(exp.Table) if each.meta_get("model") == name]
    filters = [list(_filters(use, name, statement)) for use in uses]
    if not filters or not all(filters):
        return None
    return statement.to_sql(exp.or_(*dict.fromkeys(exp.and_(*each) for each in filters)))


def groups_on(name: str, alias: str, keys: list[exp.Expr], statement: Statement) -> tuple[str, ...]:
    """Those of the group keys that read only that use of the model, as SQL over its columns."""
    own = (_on_model(key, name, statement) for key in keys if tables_in(key) == {alias})
    return tuple(map(statement.to_sql, filter(None, own)))


def _filters(source: exp.Expr, name: str, statement: Statement) -> Iterator[exp.Expr]:
    select, join = source.parent_select, source.parent
    if select is None or source.args.get("pivots") or source.alias_column_names:
        return
    own = join.args.get("on") if isinstance(join, exp.Join) and _filters_its_table(join) else None
    is_asof = isinstance(join, exp.Join) and join.method == "ASOF"
    for condition in () if is_asof else (*conjuncts(own), *conjuncts(select.args.get("where"))):
        if tables_in(condition) == {source.alias} and (plain := _on_model(condition, name, statement)):
            yield plain
    if reader := _only_reader(select, statement):
        yield from _filters(reader, name, statement)


def _filters_its_table(join: exp.Join) -> bool:
    return join.side in ("", "LEFT")


def _on_model(condition: exp.Expr, name: str, statement: Statement) -> exp.Expr | None:
    if condition.find(exp.Query) or any(map(is_volatile, condition.walk())):
        return None
    copy = exp.Paren(this=condition.copy())
    for column, copied in zip(condition.find_all(exp.Column), list(copy.find_all(exp.Column)), strict=True):
        origin = statement.origin(column)
        if origin is None or origin[0] != name:
            return None
        copied.replace(column_of(statement.catalog.models[name], origin[1]))
    plain: exp.Expr = copy.this
    return plain


def _only_reader(select: exp.Select, statement: Statement) -> exp.Expr | None:
    """The one item of a FROM clause that stands for this SELECT's rows."""
    clauses = {clause for clause, value in select.args.items() if value}
    if not clauses <= _ROW_BY_ROW or select.find(exp.Window, exp.AggFunc, exp.Anonymous):
        return None
    holder = select.parent
    if isinstance(holder, exp.CTE):
        readers = [each for each in statement.find(exp.Table) if each.meta_get("cte") == holder.meta["cte"]]
        return readers[0] if len(readers) == 1 and not holder.alias_column_names else None
    is_table = isinstance(holder, exp.Subquery) and isinstance(holder.parent, exp.From | exp.Join)
    return holder if is_table else None
