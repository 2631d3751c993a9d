"""Databricks: Spark's estimate, with the time-out of a SQL warehouse and the columns of Unity Catalog."""

import math
from collections.abc import Sequence
from typing import Any

from t2sql.warehouse.engines.base import Table
from t2sql.warehouse.engines.spark import Spark
from t2sql.warehouse.statement import capped

_TIME_LIMIT = "STATEMENT_TIMEOUT"


class Databricks(Spark):
    ENFORCED = (f"{_TIME_LIMIT} on a SQL warehouse", "cancellation")

    def fetch(self, sql: str, rows: int) -> Table:
        names, found = self._read(self._execute(capped(sql, rows, self.dialect)), rows)
        return names, self._in_session_zone([tuple(map(_without_numpy, row)) for row in found])

    def columns(self, database: str | None, schema: str) -> Sequence[Sequence[str]]:
        database = database or self._connection.credentials.database
        if database.lower() == "hive_metastore":  # It has no information_schema.
            return super().columns(database, schema)
        return self._all(
            "select table_name, column_name, full_data_type "
            f"from {self._quoted((database,))}.information_schema.columns "
            f"where table_schema = {self._text(schema.lower())} order by ordinal_position"
        )

    def _start(self) -> None:
        self._all("select 1")  # Waits for a warehouse that was stopped, which is not the query's time.
        if self.target.timezone:
            self._all(f"set time zone {self._text(self.target.timezone)}")

    def _apply_limits(self, credentials: Any) -> None:
        credentials.connection_parameters = {"enable_telemetry": False} | credentials.connection_parameters
        if not credentials.cluster_id:  # An all-purpose cluster has no such setting.
            settings = credentials.session_properties
            own = [int(value) for name, value in settings.items() if name.upper() == _TIME_LIMIT]
            others = {name: value for name, value in settings.items() if name.upper() != _TIME_LIMIT}
            seconds = min(filter(None, (math.ceil(self.limits.timeout_seconds), *own)))
            credentials.session_properties = others | {_TIME_LIMIT: str(seconds)}


def _without_numpy(cell: Any) -> Any:
    """The driver gives an array as numpy's."""
    return cell.tolist() if hasattr(cell, "tolist") else cell
