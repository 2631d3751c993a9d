"""Snowflake: the bytes that EXPLAIN assigns after pruning, and a statement time-out."""

import json
import math
from collections.abc import Sequence

from t2sql.warehouse.engines.adapter import AdapterEngine
from t2sql.warehouse.engines.base import Table
from t2sql.warehouse.failures import Fault, fault_by_text, message_of
from t2sql.warehouse.results import Estimate
from t2sql.warehouse.statement import with_limit
from t2sql.warehouse.versions import Name, View

_FAULTS: dict[Fault, str] = {
    "timeout": "reached its statement or warehouse timeout",
    "not_built": "does not exist or not authorized",
    "unknown_name": "invalid identifier",
    "access": "Insufficient privileges",
    "unreachable": r"No active warehouse|token has expired|Connection is closed|\(08\w{3}\)",
}


class Snowflake(AdapterEngine):
    ESTIMATED = ("max_scan_bytes",)
    ENFORCED = ("statement time-out", "cancellation")

    def open(self) -> None:
        super().open()
        seconds = math.ceil(self.limits.timeout_seconds)
        self._execute(f"alter session set statement_timeout_in_seconds = {seconds}")
        if self.target.timezone:
            self._execute(f"alter session set timezone = {self._text(self.target.timezone)}")

    def estimate(self, sql: str) -> Estimate:
        [[plan]] = self._all(f"explain using json {sql}")
        size = (json.loads(plan).get("GlobalStats") or {}).get("bytesAssigned")
        if size is None:
            return Estimate(unknown="Snowflake's plan gave no size.")
        return Estimate(scan_bytes=int(size))

    def fetch(self, sql: str, rows: int) -> Table:
        return self._read(self._execute(with_limit(sql, rows, self.dialect) or sql), rows)

    def columns(self, database: str | None, schema: str) -> Sequence[Sequence[str]]:
        # dbt does not quote names here by default, and then Snowflake holds them in upper case.
        for spelling in dict.fromkeys((database.upper(), database)) if database else (None,):
            try:
                return super().columns(spelling, schema)
            except Exception as error:
                if self.diagnose(error)[0] != "not_built":
                    raise
        return []

    def cancel(self) -> None:
        self._handle.cursor().execute(f"select system$cancel_all_queries({self._handle.session_id})")

    def diagnose(self, error: Exception) -> tuple[Fault, str]:
        message = message_of(error)
        return fault_by_text(message, _FAULTS), message

    def _session_zone(self) -> str:
        return str(self._all("show parameters like 'TIMEZONE' in session")[0][1])

    def _look_up(self, name: Name) -> View | str | None:
        *database, schema, table = name
        catalog = "".join(f"{self._quoted((part.upper(),))}." for part in database)
        found = self._all(
            "select table_type, view_definition, created, t.last_altered, row_count, is_hybrid, is_iceberg "
            f"from {catalog}information_schema.tables as t "
            "left join (select table_schema, table_name, view_definition "
            f"from {catalog}information_schema.views) as v "
            f"using (table_schema, table_name) where table_schema in ({self._spellings(schema)}) "
            f"and table_name in ({self._spellings(table)})"
        )
        if len(found) != 1:
            return None
        [[kind, sql, *changes, hybrid, iceberg]] = found
        if kind == "VIEW":
            return View(sql) if sql else None
        return repr(changes) if kind == "BASE TABLE" and "YES" not in (hybrid, iceberg) else None

    def _spellings(self, name: str) -> str:
        return ", ".join(map(self._text, dict.fromkeys((name.upper(), name))))
