"""Trino: the sizes in EXPLAIN, and the server's own limits on time and on the bytes that it reads."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from t2sql.files import digest
from t2sql.warehouse.engines.adapter import AdapterEngine
from t2sql.warehouse.engines.base import Table
from t2sql.warehouse.failures import Fault, causes, message_of
from t2sql.warehouse.results import Estimate
from t2sql.warehouse.statement import with_limit
from t2sql.warehouse.versions import Name, is_volatile

Node = dict[str, Any]

_TIME_LIMIT, _SCAN_LIMIT = "query_max_run_time", "query_max_scan_physical_bytes"
_UNITS = {"ns": 1e-6, "us": 1e-3, "ms": 1, "s": 1e3, "m": 6e4, "h": 3.6e6, "d": 8.64e7}
_UNITS |= {unit: 1024**power for power, unit in enumerate(("B", "kB", "MB", "GB", "TB", "PB"))}
_ICEBERG_SNAPSHOT = re.compile(r"\$data@-?\d+")
_NO_STATISTICS = "A table has no statistics; `ANALYZE` adds them."
_FAULTS: dict[str, Fault] = {
    "TABLE_NOT_FOUND": "not_built",
    "SCHEMA_NOT_FOUND": "not_built",
    "CATALOG_NOT_FOUND": "not_built",
    "COLUMN_NOT_FOUND": "unknown_name",
    "PERMISSION_DENIED": "access",
    "EXCEEDED_TIME_LIMIT": "timeout",
    "USER_ERROR": "syntax",
    "INSUFFICIENT_RESOURCES": "cost",
}


class Trino(AdapterEngine):
    ESTIMATED = ("max_scan_bytes", "max_scan_rows", "max_join_rows")
    ENFORCED = (_TIME_LIMIT, _SCAN_LIMIT, "cancellation")
    ZONE_QUERY = "select current_timezone()"
    _cursor: Any = None

    def open(self) -> None:
        super().open()
        limits = {
            _TIME_LIMIT: (math.ceil(self.limits.timeout_seconds * 1000), "ms"),
            _SCAN_LIMIT: (self.limits.max_scan_bytes, "B"),
        }
        self._denied = [name for name, limit in limits.items() if not self._lower(name, *limit)]

    def estimate(self, sql: str) -> Estimate:
        nodes = self._plan(sql)
        scans = [node for node in nodes if "table" in node["descriptor"]]
        joins = [_figures(node, "outputRowCount")[-1] for node in nodes if node["name"].endswith("Join")]
        join_rows = max((rows for rows in joins if rows is not None), default=None)
        denied = tuple(f"Trino does not let this login set {name}." for name in self._denied)
        # A scan has figures for the table after pruning, and then for each step that is fused with it.
        sizes = [_figures(scan, "outputSizeInBytes")[0] for scan in scans]
        if None not in sizes:
            rows = (min(filter(None, _figures(scan, "outputRowCount")), default=0) for scan in scans)
            return Estimate(sum(filter(None, sizes)), sum(rows), join_rows, unapplied=denied)
        if _SCAN_LIMIT in self._denied:
            return Estimate(join_rows=join_rows, unapplied=denied, unknown=_NO_STATISTICS)
        note = f"The scan was not estimated, so only Trino's {_SCAN_LIMIT} caps it. {_NO_STATISTICS}"
        return Estimate(join_rows=join_rows, unapplied=(*denied, note))

    def fetch(self, sql: str, rows: int) -> Table:
        # Not in a subquery, whose ORDER BY Trino drops. Rows are streamed, so the LIMIT is only a saving.
        cursor = self._execute(with_limit(sql, rows, self.dialect) or sql)
        try:
            return self._read(cursor, rows)
        finally:
            cursor.close()

    def table_version(self, name: Name) -> str | None:
        """The plan sees through views, and names the snapshot of each Iceberg table that it reads."""
        nodes = self._plan(f"select * from {self._quoted(name)}")
        tables = [node["descriptor"]["table"] for node in nodes if "table" in node["descriptor"]]
        steps = repr([(node["name"], node["descriptor"], node["details"]) for node in nodes])
        is_pinned = all(map(_ICEBERG_SNAPSHOT.search, tables)) and not re.search(
            "Sample|TableFunction", steps
        )
        return digest(steps) if is_pinned and not is_volatile(steps) else None

    def cancel(self) -> None:
        self._cursor.cancel()

    def diagnose(self, error: Exception) -> tuple[Fault, str]:
        failed: Any = next((cause for cause in causes(error) if hasattr(cause, "error_name")), None)
        if failed is None:
            return "unreachable", message_of(error)
        fault = _FAULTS.get(failed.error_name) or _FAULTS.get(failed.error_type, "unreachable")
        return fault, re.sub(r"^line \d+:\d+: ", "", failed.message)

    def _apply_limits(self, credentials: Any) -> None:
        # The driver's default is the zone of this machine.
        credentials.timezone = self.target.timezone or credentials.timezone or "UTC"
        credentials.session_properties = dict(credentials.session_properties)  # The driver writes to it.

    def _execute(self, sql: str) -> Any:
        """The driver's own cursor. The adapter's loads every row, and drops them after one `fetchmany`."""
        self._cursor = self._handle.handle.cursor()
        return self._cursor.execute(sql)

    def _lower(self, name: str, limit: int, unit: str) -> bool:
        """Sets a limit of the session, unless the profile has a lower one. False if that is denied."""
        own = str(self._connection.credentials.session_properties.get(name))
        if (found := re.fullmatch(r"\s*([\d.]+)\s*(\w+)\s*", own)) and found[2] in _UNITS:
            limit = min(limit, math.ceil(float(found[1]) * _UNITS[found[2]]))
        try:
            self._all(f"set session {name} = '{limit}{unit}'")
        except Exception as error:
            if self.diagnose(error)[0] != "access":
                raise
            return False
        return True

    def _plan(self, sql: str) -> list[Node]:
        [[plan]] = self._all(f"explain (format json) {sql}")
        return [node for fragment in json.loads(plan).values() for node in _walk(fragment)]


def _walk(node: Node) -> Iterator[Node]:
    yield node
    for child in node["children"]:
        yield from _walk(child)


def _figures(node: Node, name: str) -> list[int | None]:
    """None where Trino says NaN. Never empty."""
    figures = [float(estimate[name]) for estimate in node["estimates"]] or [math.nan]
    return [round(figure) if math.isfinite(figure) else None for figure in figures]
