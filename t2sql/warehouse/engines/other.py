"""An adapter that has no engine of its own here: rows are capped, and nothing is estimated."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from t2sql.warehouse.engines.adapter import AdapterEngine
from t2sql.warehouse.engines.base import Table
from t2sql.warehouse.results import Estimate
from t2sql.warehouse.statement import with_limit

# These have neither LIMIT nor a plain EXPLAIN. "" is a dialect that we do not know.
_UNUSUAL_DIALECTS = {"", "fabric", "oracle", "tsql"}


class OtherAdapter(AdapterEngine):
    @cached_property
    def timezone(self) -> str | None:
        return None

    def estimate(self, sql: str) -> Estimate:
        gaps = ["gives no estimate, so the scan, join and cost limits did not apply"]
        if not self._validate(sql):
            gaps.append("could not validate the query before the run")
        gaps.append("sets no time-out on the server, so a query that is told to stop may keep running")
        if self.target.timezone:
            gaps.append("keeps its own time zone, whatever the `timezone` setting")
        gaps.append("has no read-only mode here, so give it a read-only login")
        return Estimate(unapplied=(f"The {self.target.type} adapter {'; it '.join(gaps)}.",))

    def fetch(self, sql: str, rows: int) -> Table:
        """Adapters wrap their driver's cursor, and `fetchmany` is the part that they get wrong or omit."""
        from dbt.adapters.sql import SQLConnectionManager

        limited = None if self.dialect in _UNUSUAL_DIALECTS else with_limit(sql, rows, self.dialect)
        if type(self._adapter.connections).execute is not SQLConnectionManager.execute:
            # An adapter with an `execute` of its own need not have a cursor, only agate's table.
            _, table = self._adapter.execute(limited or sql, fetch=True, limit=None if limited else rows)
            return tuple(table.column_names), self._take(map(tuple, table.rows), rows)
        cursor = self._execute(limited or sql)
        names = tuple(column[0] for column in cursor.description)
        at_once = limited or not hasattr(cursor, "fetchmany")
        return names, self._take(cursor.fetchall() or () if at_once else _in_batches(cursor, rows), rows)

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


def _in_batches(cursor: Any, rows: int) -> Iterator[Any]:
    """Asks for all at once, since some cursors drop the rest, and again, since others give fewer."""
    while batch := cursor.fetchmany(rows):
        yield from batch
