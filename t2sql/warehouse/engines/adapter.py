"""What the engines on a server share: a connection through dbt's adapter."""

from collections.abc import Sequence
from datetime import datetime, tzinfo
from itertools import islice
from typing import Any

from sqlglot import exp

from t2sql.warehouse.budget import take_rows
from t2sql.warehouse.engines.base import Engine, Rows
from t2sql.warehouse.failures import Fault, fault_by_text, message_of
from t2sql.warehouse.plugin import build_adapter, load_credentials, load_plugin
from t2sql.warehouse.versions import Name

_FAULTS: dict[Fault, str] = {
    "access": r"(?i)permission denied|access denied|not authorized|insufficient priv",
    "unknown_name": r"(?i)no such column|unknown column|invalid column|column \S+ (does not exist|cannot be)",
    "not_built": r"(?i)no such table|invalid object name|(table|relation|view).*(not exist|not found)",
    "unreachable": r"(?i)connection (was |is |has been )?(closed|lost|refused|reset)",
}


class AdapterEngine(Engine):
    ZONE_QUERY = ""
    _adapter: Any = None
    _connection: Any = None
    _handle: Any = None  # the driver's connection

    def open(self) -> None:
        credentials = load_credentials(self.target, load_plugin(self.target).credentials, self.target.options)
        self._apply_limits(credentials)
        self._adapter = build_adapter(self.target, credentials)
        self._connection = self._adapter.acquire_connection("t2sql")
        self._handle = self._connection.handle

    def close(self) -> None:
        if self._handle is not None:
            self._adapter.connections.cleanup_all()

    def columns(self, database: str | None, schema: str) -> Sequence[Sequence[str]]:
        catalog = f"{self._quoted((database,))}." if database else ""
        return self._all(
            f"select table_name, column_name, data_type from {catalog}information_schema.columns "
            f"where lower(table_schema) = lower({self._text(schema)}) order by ordinal_position"
        )

    def describe(self, relation: str) -> Sequence[Sequence[str]]:
        found = self._adapter.get_column_schema_from_query(f"select * from {relation} where 1 = 0")
        return [(column.name, str(column.dtype)) for column in found]

    def cancel(self) -> None:
        # Some adapters cancel with a query, from a connection that belongs to the calling thread.
        with self._adapter.connection_named("t2sql-cancel"):
            self._adapter.connections.cancel(self._connection)

    def diagnose(self, error: Exception) -> tuple[Fault, str]:
        message = message_of(error)
        return fault_by_text(message, _FAULTS), message

    def _apply_limits(self, credentials: Any) -> None:
        """For limits that are options of the connection."""

    def _execute(self, sql: str) -> Any:
        """The driver's cursor. `adapter.execute` would change values and rename repeated columns."""
        return self._adapter.connections.add_query(sql, auto_begin=False)[1]

    def _all(self, sql: str) -> Sequence[Sequence[Any]]:
        rows: Sequence[Sequence[Any]] = self._execute(sql).fetchall()
        return rows

    def _quoted(self, name: Name) -> str:
        return ".".join(map(self._adapter.quote, name))

    def _text(self, text: str) -> str:
        return exp.Literal.string(text).sql(self.dialect)

    def _session_zone(self) -> str | None:
        return self._all(self.ZONE_QUERY)[0][0] if self.ZONE_QUERY else None

    def _in_session_zone(self, rows: Rows) -> Rows:
        """For drivers that give instants in UTC, where the start of a day in Seoul has the date before."""
        if not any(isinstance(cell, datetime) and cell.tzinfo for row in rows for cell in row):
            return rows
        zone = self._tzinfo()
        return [
            tuple(
                cell.astimezone(zone) if isinstance(cell, datetime) and cell.tzinfo else cell for cell in row
            )
            for row in rows
        ]

    def _tzinfo(self) -> tzinfo:
        from dateutil.tz import UTC, gettz

        name = self.timezone or "UTC"
        return gettz(f"UTC{name}" if name[0] in "+-" else name) or UTC

    def _take(self, source: Any, rows: int) -> list[tuple[Any, ...]]:
        remaining = iter(source)
        return take_rows(lambda count: list(islice(remaining, count)), rows, self.limits)
