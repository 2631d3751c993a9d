"""DuckDB: read-only, kept from files that no view reads, and open only while a question needs it."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from t2sql.errors import Stop
from t2sql.warehouse.engines.base import Engine, Table
from t2sql.warehouse.engines.duckdb.database import sets_itself
from t2sql.warehouse.engines.duckdb.files import data_version
from t2sql.warehouse.engines.duckdb.plan import estimate_query
from t2sql.warehouse.engines.duckdb.pool import connect
from t2sql.warehouse.engines.duckdb.relations import constraints_of, in_schema, is_view, volatile_views
from t2sql.warehouse.failures import NOT_A_QUERY, Fault, fault_by_text
from t2sql.warehouse.profile import Target
from t2sql.warehouse.results import Constraints, Estimate
from t2sql.warehouse.statement import text_literal, with_limit
from t2sql.warehouse.versions import Name

_FAULTS: dict[Fault, str] = {
    "not_built": r'^(Catalog Error: (Table|Schema) with name|Binder Error: Catalog ".*" does not exist)',
    "unknown_name": r"^Binder Error: (Referenced (column|table)|.* does not have a column)",
    "write": r"^[\w ]+ Error: Cannot (execute statement|write to) .*read-only",
    "access": r"^Permission Error",
    "cost": r"^Out of Memory Error",
    "unreachable": r"^(IO|HTTP|Connection|FATAL|INTERNAL) Error",
}
_PIVOTS = re.compile(r"(?=[\s(]*(select|from|with|pivot))[^;]*\bpivot", re.IGNORECASE)
_OPEN_PIVOT = (
    "DuckDB would create a type to find this PIVOT's columns, and only a query may run. "
    "List the values: ON column IN ('a', 'b')."
)


class DuckDB(Engine):
    ESTIMATED = ("max_scan_bytes", "max_scan_rows", "max_join_rows")
    ENFORCED = ("read-only", "no files but the models' own", "memory cap", "cancellation")
    _cursor: Any = None
    _cleanup: ExitStack | None = None

    @classmethod
    def version(cls, target: Target) -> str | None:
        return data_version(target)

    def open(self) -> None:
        self._cleanup = ExitStack()
        self._cursor, self._unapplied = self._cleanup.enter_context(connect(self.target, self.limits))
        # DuckDB's default is the zone of this machine.
        if self.target.timezone or not sets_itself(self.target, "timezone"):
            self._cursor.execute(f"set timezone = {text_literal(self.target.timezone or 'UTC')}")

    def close(self) -> None:
        if self._cleanup:
            self._cleanup.close()

    def estimate(self, sql: str) -> Estimate:
        # A read-only database would still run `copy ... to` or `set`.
        if any(statement.type.name != "SELECT" for statement in self._cursor.extract_statements(sql)):
            if _PIVOTS.match(sql):
                raise Stop("error", "syntax", _OPEN_PIVOT)
            raise Stop("blocked", "write", NOT_A_QUERY)
        return estimate_query(self._cursor, sql, self._unapplied)

    def fetch(self, sql: str, rows: int) -> Table:
        # Rows are streamed, so the LIMIT only spares a full sort. A subquery would rename columns.
        return self._read(self._cursor.execute(with_limit(sql, rows, self.dialect) or sql), rows)

    def columns(self, database: str | None, schema: str) -> Sequence[Sequence[str]]:
        rows: list[tuple[str, ...]] = self._cursor.execute(
            "select table_name, column_name, data_type from duckdb_columns() "
            f"where {in_schema(database, schema)} order by column_index"
        ).fetchall()
        return rows

    def table_version(self, name: Name) -> str | None:
        """That of the whole database: DuckDB keeps no time or counter for a table."""
        if (version := data_version(self.target)) is None or not is_view(self._cursor, name):
            return version
        volatile = self.target.project.cache.get(
            "volatile_views", version, lambda: volatile_views(self._cursor)
        )
        return None if name[-1].lower() in volatile else version

    def constraints(self, name: Name) -> Constraints:
        return constraints_of(self._cursor, name)

    def cancel(self) -> None:
        self._cursor.interrupt()

    def diagnose(self, error: Exception) -> tuple[Fault, str]:
        # The type is the message's prefix, which outlasts the wrapping of an error in mid-stream.
        message = str(error).rpartition("pending query result\nError: ")[2]
        fault = fault_by_text(message, _FAULTS)
        return fault, f"{message.splitlines()[0]} (limits.max_memory_bytes)" if fault == "cost" else message

    def _session_zone(self) -> str:
        return str(self._cursor.execute("select current_setting('timezone')").fetchall()[0][0])
