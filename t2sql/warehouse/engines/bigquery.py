"""BigQuery: a free dry run first, then a job that the service itself caps in bytes and time."""

import math
from collections.abc import Sequence
from typing import Any

from t2sql.errors import Stop
from t2sql.warehouse.engines.adapter import AdapterEngine
from t2sql.warehouse.engines.base import Table
from t2sql.warehouse.failures import NOT_A_QUERY, Fault, causes, message_of
from t2sql.warehouse.results import Estimate
from t2sql.warehouse.versions import Name, View

_TIB = 2**40
_CANCEL_SECONDS = 5
_FAULTS: dict[str, Fault] = {
    "notFound": "not_built",
    "accessDenied": "access",
    "bytesBilledLimitExceeded": "cost",
    "billingTierLimitExceeded": "cost",
    "resourcesExceeded": "cost",
    "responseTooLarge": "cost",
    "timeout": "timeout",
    "invalid": "syntax",
    "invalidQuery": "syntax",
}


class BigQuery(AdapterEngine):
    ESTIMATED = ("max_scan_bytes",)
    ENFORCED = ("maximum_bytes_billed", "job time-out", "cancellation")
    ZONE_QUERY = "select @@time_zone"

    def open(self) -> None:
        super().open()
        if self.target.timezone:
            from google.cloud.bigquery import ConnectionProperty, QueryJobConfig

            zone = ConnectionProperty("time_zone", self.target.timezone)
            self._handle.default_query_job_config = QueryJobConfig(connection_properties=[zone])

    def estimate(self, sql: str) -> Estimate:
        job, _ = self._adapter.connections.raw_execute(sql, dry_run=True)
        if job.statement_type != "SELECT":  # BigQuery has no read-only mode.
            raise Stop("blocked", "write", NOT_A_QUERY)
        size = job.total_bytes_processed
        if size is None or (not size and job.referenced_tables):
            # As for external tables, and tables with row-level security.
            return Estimate(unapplied=("BigQuery gave no estimate; maximum_bytes_billed caps the run.",))
        return Estimate(scan_bytes=size, price_usd=size / _TIB * self.limits.usd_per_tib)

    def fetch(self, sql: str, rows: int) -> Table:
        _, result = self._adapter.connections.raw_execute(sql, limit=rows)
        found = self._take(result, rows)
        return tuple(field.name for field in result.schema), self._in_session_zone(found)

    def columns(self, database: str | None, schema: str) -> Sequence[Sequence[str]]:
        dataset = ".".join(f"`{part}`" for part in (database, schema) if part)
        query = f"select table_name, column_name, data_type from {dataset}.INFORMATION_SCHEMA.COLUMNS"
        return self._all(f"{query} order by ordinal_position")

    def cancel(self) -> None:
        for job_ids in self._adapter.connections.jobs_by_thread.values():
            self._handle.cancel_job(job_ids[-1], retry=None, timeout=_CANCEL_SECONDS)

    def diagnose(self, error: Exception) -> tuple[Fault, str]:
        faults = (fault for cause in causes(error) for fault in getattr(cause, "errors", None) or ())
        reported: dict[str, str] = next(faults, {})
        message = reported.get("message") or message_of(error)
        if "Unrecognized name" in message or "not found inside" in message:
            return "unknown_name", message
        if "Job timed out" in message:
            return "timeout", message
        return _FAULTS.get(reported.get("reason", ""), "unreachable"), message

    def _all(self, sql: str) -> Sequence[Sequence[Any]]:
        return [tuple(row) for row in self._adapter.connections.raw_execute(sql)[1]]

    def _look_up(self, name: Name) -> View | str | None:
        table = self._handle.get_table(".".join(name), timeout=self.limits.timeout_seconds)
        if table.table_type == "VIEW":
            return View(table.view_query)
        # Streamed rows do not move the time of the last change.
        if table.table_type != "TABLE" or table.streaming_buffer or not table.modified:
            return None
        return f"{table.modified} {table.num_rows}"

    def _apply_limits(self, credentials: Any) -> None:
        for option, limit in (
            ("maximum_bytes_billed", self.limits.max_scan_bytes),
            ("job_execution_timeout_seconds", math.ceil(self.limits.timeout_seconds)),
        ):
            setattr(credentials, option, min(limit, getattr(credentials, option) or limit))
        credentials.job_retries = 0  # A second try would be billed again.
