"""The columns of built models: one look-up for a schema, else one for each relation."""

from collections import defaultdict
from collections.abc import Sequence

from t2sql.catalog.types import Model, relation_parts
from t2sql.errors import Stop
from t2sql.warehouse.connection import Connection
from t2sql.warehouse.versions import Name

Columns = list[tuple[str, str]]  # name, type


def columns_in(connection: Connection, schema: Name, models: Sequence[Model]) -> dict[str, Columns]:
    """By model. One that is not built is left out."""
    try:
        listed = _listed(connection, schema)
    except Stop as stop:
        if _is_missing(connection, stop):
            return {}
        described = {model.name: _described(connection, model) for model in models}
        if not any(described.values()):
            raise
        return {name: columns for name, columns in described.items() if columns}
    in_any_case = {table.lower(): columns for table, columns in listed.items()}
    found = {}
    for model in models:
        table = relation_parts(model.relation or "")[-1]
        columns = listed.get(table, in_any_case.get(table.lower()))
        if columns is not None and (columns := columns or _described(connection, model)):
            found[model.name] = columns
    return found


def _listed(connection: Connection, schema: Name) -> dict[str, Columns]:
    database = schema[0] if len(schema) == 2 else None
    tables: dict[str, Columns] = defaultdict(list)
    for table, column, kind in connection.call(lambda engine: engine.columns(database, schema[-1])):
        tables[table] += [(column, kind)] if column else []
    return tables


def _described(connection: Connection, model: Model) -> Columns:
    try:
        rows = connection.call(lambda engine: engine.describe(model.relation or ""))
    except Stop as stop:
        _is_missing(connection, stop)
        return []
    return [(name, kind) for name, kind in rows]


def _is_missing(connection: Connection, stop: Stop) -> bool:
    """Raises it again if the connection is lost or the request is cancelled."""
    if not connection.usable or stop.failure == "cancelled":
        raise stop
    return stop.failure == "warehouse"
