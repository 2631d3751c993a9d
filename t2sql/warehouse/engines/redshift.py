"""Redshift: the rows and widths in EXPLAIN, a read-only transaction for each query, and a server time-out."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from t2sql.warehouse.engines.adapter import AdapterEngine
from t2sql.warehouse.engines.base import Table
from t2sql.warehouse.engines.postgres import fault_by_sqlstate
from t2sql.warehouse.failures import Fault, causes, message_of
from t2sql.warehouse.results import Estimate
from t2sql.warehouse.statement import with_limit

_STEP = re.compile(
    r"^[\s>-]*(?P<name>.*?)\s+\(cost=[\d.]+\.\.(?P<cost>[\d.]+) rows=(?P<rows>\d+) width=(?P<width>\d+)\)",
    re.M,
)
_COST_OF_A_ROW = 0.01


class Redshift(AdapterEngine):
    ESTIMATED = ("max_scan_bytes", "max_scan_rows", "max_join_rows")
    ENFORCED = ("read-only transaction", "statement_timeout", "cancellation")
    ZONE_QUERY = "select current_setting('timezone')"

    def open(self) -> None:
        super().open()
        self._handle.commit()  # The profile's `set role` may be in a transaction that a rollback would undo.
        self._handle.autocommit = True
        self._execute(f"set statement_timeout to {math.ceil(self.limits.timeout_seconds * 1000)}")
        if self.target.timezone:
            self._execute(f"set timezone to {self._text(self.target.timezone)}")

    def estimate(self, sql: str) -> Estimate:
        with self._read_only():
            plan = "\n".join(row[0] for row in self._all(f"explain {sql}"))
        steps = list(_STEP.finditer(plan))
        if not steps:
            return Estimate(unknown="Redshift's plan gave no size.")
        if "Tables missing statistics" in plan:
            return Estimate(unknown="A table has no statistics; `ANALYZE` adds them.")
        scans = [step for step in steps if re.search(r"(Seq|Index|Heap) Scan", step["name"])]
        joins = [step for step in steps if re.search("Join|Nested Loop", step["name"])]
        return Estimate(
            scan_bytes=sum(_rows_read(scan) * max(int(scan["width"]), 1) for scan in scans),
            scan_rows=sum(int(scan["rows"]) for scan in scans),
            join_rows=max((int(join["rows"]) for join in joins), default=None),
        )

    def fetch(self, sql: str, rows: int) -> Table:
        with self._read_only():
            names, found = self._read(self._execute(with_limit(sql, rows, self.dialect) or sql), rows)
        return names, self._in_session_zone(found)

    def columns(self, database: str | None, schema: str) -> Sequence[Sequence[str]]:
        """From the three places that the adapter reads: information_schema has no late-binding views."""
        wanted = self._text(schema.lower())
        if database and database.lower() != self._connection.credentials.database.lower():
            return self._all(
                "select table_name, column_name, data_type from svv_all_columns "
                f"where lower(database_name) = {self._text(database.lower())} "
                f"and lower(schema_name) = {wanted} order by ordinal_position"
            )
        late_bound = self._all(
            "select view_name, col_name, col_type from pg_get_late_binding_view_cols() "
            "cols(view_schema name, view_name name, col_name name, col_type varchar, col_num int) "
            f"where lower(view_schema) = {wanted} order by col_num"
        )
        external = self._all(
            "select tablename, columnname, external_type from pg_catalog.svv_external_columns "
            f"where lower(schemaname) = {wanted} order by columnnum"
        )
        return [*super().columns(None, schema), *late_bound, *external]

    def diagnose(self, error: Exception) -> tuple[Fault, str]:
        reports = (cause.args[0] for cause in causes(error) if cause.args and isinstance(cause.args[0], dict))
        if (report := next(reports, None)) is None:
            return "unreachable", message_of(error)
        message = report.get("M", "")
        if re.search("(?i)query monitoring rule", message):  # It shares the code of a time-out.
            return "cost", message
        return fault_by_sqlstate(report.get("C", ""), message), message

    def _execute(self, sql: str) -> Any:
        """Not through the adapter, which splits the text by its own reading of it, and runs it again."""
        return self._handle.cursor().execute(sql)

    @contextmanager
    def _read_only(self) -> Iterator[None]:
        self._execute("begin read only")
        try:
            yield
        finally:
            with suppress(Exception):  # If the server has gone, the first error is the one to report.
                self._execute("rollback")


def _rows_read(scan: re.Match[str]) -> int:
    """`rows` counts those that pass the filter. Only the cost shows how many were read to find them."""
    return max(int(scan["rows"]), round(float(scan["cost"]) / _COST_OF_A_ROW))
