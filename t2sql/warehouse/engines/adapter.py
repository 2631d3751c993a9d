"""Any dbt adapter. The engines that run on a server build on it."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from sqlglot import exp

from t2sql.warehouse.budget import take_rows
from t2sql.warehouse.engines.base import Engine, Table
from t2sql.warehouse.failures import Fault, fault_by_text, message_of
from t2sql.warehouse.plugin import build_adapter, load_credentials, load_plugin
from t2sql.warehouse.results import Estimate
from t2sql.warehouse.statement import with_limit
from t2sql.warehouse.versions import Name

# These have neither LIMIT nor a plain EXPLAIN. "" is a dialect that we do not know.
_UNUSUAL_DIALECTS = {"", "fabric", "oracle", "tsql"}
_FAULTS: dict[Fault, str] = {
    "access": r"(?i)permission denied|access denied|not authorized|insufficient priv",
    "unknown_name": r"(?i)no such column|unknown column|invalid column|column \S+ (does not exist|cannot be)",
    "not_built": r"(?i)no such table|invalid object name|(table|relation|view).*(not exist|not found)",
    "unreachable": r"(?i)connection (was |is |has been )?(closed|lost|refused|reset)",
}


class AnyAdapter(Engine):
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

    def estimate(self, sql: str) -> Estimate:
        gaps = ["gives no estimate, so the scan, join and cost limits did not apply"]
        if not self._validate(sql):
            gaps.append("could not validate the query before the run")
        if not self._adapter.is_cancelable():
            gaps.append("cannot cancel, so a query that times out may keep running")
        if self.target.timezone:
            gaps.append("keeps its own time zone, whatever the `timezone` setting")
        gaps.append("has no read-only mode here, so give it a read-only login")
        return Estimate(unapplied=(f"The {self.target.type} adapter {'; it '.join(gaps)}.",))

    def fetch(self, sql: str, rows: int) -> Table:
        from dbt.adapters.sql import SQLConnectionManager

        if self.dialect not in _UNUSUAL_DIALECTS:
            sql = with_limit(sql, rows, self.dialect) or sql
        if type(self._adapter.connections).execute is SQLConnectionManager.execute:
            return self._read(self._execute(sql), rows)
        # An adapter with an `execute` of its own need not have a cursor, only agate's table.
        _, table = self._adapter.execute(sql, fetch=True, limit=rows)
        return tuple(table.column_names), self._take(map(tuple, table.rows), rows)

    def columns(self, database: str | None, schema: str) -> Sequence[Sequence[str]]:
        catalog = f"{self._adapter.quote(database)}." if database else ""
        return self._all(
            f"select table_name, column_name, data_type from {catalog}information_schema.columns "
            f"where lower(table_schema) = lower({self._text(schema)}) order by ordinal_position"
        )

    def cancel(self) -> None:
        # Some adapters cancel with a query, from a connection that belongs to the calling thread.
        with self._adapter.connection_named("t2sql-cancel"):
            self._adapter.connections.cancel(self._connection)

    def diagnose(self, error: Exception) -> tuple[Fault, str]:
        message = message_of(error)
        return fault_by_text(message, _FAULTS), message

    def _apply_limits(self, credentials: Any) -> None:
        """For limits that are options of the connection."""

    def _validate(self, sql: str) -> bool:
        from dbt.adapters.base import BaseAdapter
        from dbt.adapters.sql import SQLAdapter

        if type(self._adapter).validate_sql not in (BaseAdapter.validate_sql, SQLAdapter.validate_sql):
            self._adapter.validate_sql(sql)
        elif self.dialect not in _UNUSUAL_DIALECTS:
            self._adapter.execute(f"explain {sql}")  # What dbt's default macro for validation sends.
        else:
            return False
        return True

    def _execute(self, sql: str) -> Any:
        """The driver's cursor. `adapter.execute` would change values and rename repeated columns."""
        return self._adapter.connections.add_query(sql, auto_begin=False)[1]

    def _all(self, sql: str) -> Sequence[Sequence[Any]]:
        rows: Sequence[Sequence[Any]] = self._execute(sql).fetchall()
        return rows

    def _quoted(self, name: Name) -> str:
        return ".".join(exp.to_identifier(part, quoted=True).sql(self.dialect) for part in name)

    def _text(self, text: str) -> str:
        return exp.Literal.string(text).sql(self.dialect)

    def _take(self, source: Any, rows: int) -> list[tuple[Any, ...]]:
        remaining = iter(source)
        return take_rows(lambda count: list(islice(remaining, count)), rows, self.limits)
