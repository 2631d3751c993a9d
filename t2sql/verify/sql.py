"""What `verify` and `save` need to know about a query's text."""

from collections.abc import Iterable

import sqlglot
from sqlglot import exp

from t2sql.catalog.types import Catalog, Model


def sorted_by(sql: str, columns: tuple[str, ...], dialect: str) -> list[int]:
    """The result columns in the outermost ORDER BY. All of them, if it starts with one that is not shown."""
    if "order" not in sql.lower():
        return []
    query = sqlglot.parse_one(sql, dialect)
    while isinstance(query, exp.Subquery) and not query.args.get("order"):
        query = query.this
    order = query.args.get("order")
    places: list[int] = []
    for key in order.expressions if order else ():
        place = _place(key.this, query, columns)
        if place is None:
            return places or list(range(len(columns)))
        places.append(place)
    return places


def with_refs(sql: str, models: Iterable[str], catalog: Catalog) -> str:
    """With `ref()` in place of relation names, so that it holds for every target."""
    named = [catalog.models[name] for name in models if name in catalog.models]
    for model in sorted(named, key=lambda model: -len(model.relation or "")):
        if model.relation:
            sql = sql.replace(model.relation, f"{{{{ {_call_of(model)} }}}}")
    return sql


def _call_of(model: Model) -> str:
    if model.kind == "source":
        return "source('{}', '{}')".format(*model.name.split(".", 1))
    parts = model.name.split(".")
    package = [parts.pop(0)] if len(parts) > 1 and parts[0] == model.package else []
    version = [f"v='{'.'.join(parts[1:]).removeprefix('v')}'"] if parts[1:] else []
    return f"ref({', '.join([*map(repr, [*package, parts[0]]), *version])})"


def _place(key: exp.Expr, query: exp.Expr, columns: tuple[str, ...]) -> int | None:
    if key.is_int:
        return int(key.name) - 1
    names = [name.lower() for name in columns]
    if isinstance(key, exp.Column) and not key.table and key.name.lower() in names:
        return names.index(key.name.lower())
    shown = [each.unalias() for each in query.selects] if isinstance(query, exp.Query) else []
    if len(shown) == len(columns) and key in shown:
        return shown.index(key)
    is_shown = isinstance(key, exp.Column) and names.count(key.name.lower()) == 1
    return names.index(key.name.lower()) if is_shown else None
