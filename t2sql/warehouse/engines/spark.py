"""Spark: the sizes in EXPLAIN COST after partition pruning, and cancellation by job group."""

import re
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from itertools import dropwhile, takewhile
from typing import Any
from uuid import uuid4

from t2sql.files import digest
from t2sql.settings.limits import parse_size
from t2sql.warehouse.chatter import children_print_to_stderr
from t2sql.warehouse.engines.adapter import AdapterEngine
from t2sql.warehouse.engines.base import Rows, Table
from t2sql.warehouse.failures import Fault, fault_by_text, message_of
from t2sql.warehouse.results import Estimate
from t2sql.warehouse.statement import capped
from t2sql.warehouse.versions import Name, View

_UNKNOWN_SIZE = 2**62  # Spark reports 8.0 EiB for a table that has no statistics.
_LEAF = re.compile(r"^[\s:+|-]*(?!CTE|Local|OneRow|Empty)(?:\w*Relation\w*|Range)\b.*", re.M)
_SIZE = re.compile(r"Statistics\(sizeInBytes=([\d.E+]+ \w+)")
_TIME_ZONE = "spark.sql.session.timeZone"
_METASTORE_URL = "spark.hadoop.javax.jdo.option.ConnectionURL"
_FAULTS: dict[Fault, str] = {
    "timeout": "QUERY_EXECUTION_TIMEOUT_EXCEEDED|Query has been timed out",
    "not_built": "(TABLE_OR_VIEW|SCHEMA|CATALOG)_NOT_FOUND|NO_SUCH_CATALOG"
    "|(Table or view|Database '.*') not found",
    "unknown_name": "UNRESOLVED_COLUMN|cannot resolve '",
    "access": "UNSUPPORTED_DATASOURCE_FOR_DIRECT_QUERY|Permission denied"
    "|INSUFFICIENT_PERMISSIONS|PERMISSION_DENIED",
    "cost": "spark.driver.maxResultSize|OutOfMemoryError",
    "unreachable": "SessionHiveMetaStoreClient|Connection refused|SparkContext.*(shut ?down|stopped)"
    "|Error during request to server|Invalid SessionHandle",
}


class Spark(AdapterEngine):
    ESTIMATED = ("max_scan_bytes",)
    ENFORCED: tuple[str, ...] = ("cancellation",)
    ZONE_QUERY = "select current_timezone()"
    _context: Any = None  # the SparkContext, when the driver runs inside this process

    def open(self) -> None:
        super().open()
        self._start()

    def estimate(self, sql: str) -> Estimate:
        plan = "\n".join(row[0] for row in self._all(f"explain cost {sql}"))
        if not _SIZE.search(plan):  # EXPLAIN raises nothing for a query that does not resolve.
            self._all(f"describe query {sql}")
            if plan.startswith("Error occurred during query planning"):  # It resolves, but cannot run.
                raise RuntimeError(plan)
            return Estimate(unknown="Spark's plan gave no size.")
        leaves = _LEAF.findall(plan.partition("== Physical Plan ==")[0])
        sizes = [parse_size(size[1]) if (size := _SIZE.search(leaf)) else _UNKNOWN_SIZE for leaf in leaves]
        if sum(sizes) >= _UNKNOWN_SIZE:
            return Estimate(
                unknown="A table has no statistics; `ANALYZE TABLE ... COMPUTE STATISTICS` adds them."
            )
        return Estimate(scan_bytes=sum(sizes))

    def fetch(self, sql: str, rows: int) -> Table:
        cursor = self._execute(capped(sql, rows, self.dialect))  # Spark's cursors have no `fetchmany`.
        found = self._take(cursor.fetchall(), rows)
        description = cursor.description  # The next query replaces it.
        if self._context:
            found = self._from_local_time(found, description)
        return tuple(column[0] for column in description), found

    def columns(self, database: str | None, schema: str) -> Sequence[Sequence[str]]:
        """Iceberg and other catalogs refuse this, or leave out the columns. `describe` follows then."""
        namespace = self._quoted((database, schema) if database else (schema,))
        return [
            (table, column, kind)
            for _, table, _, details in self._all(f"show table extended in {namespace} like '*'")
            for column, kind in re.findall(r"^ \|-- (.*): (.*) \(nullable", details, re.M) or [("", "")]
        ]

    def describe(self, relation: str) -> Sequence[Sequence[str]]:
        rows = self._all(f"describe table {relation}")  # A blank row or a heading precedes the partitions.
        return [row[:2] for row in takewhile(lambda row: row[0] and not row[0].startswith("#"), rows)]

    def cancel(self) -> None:
        if self._context:  # The adapter's own cancellation does nothing for a session.
            self._context.cancelJobGroup(self._job_group)
        else:
            self._handle.cancel()

    def diagnose(self, error: Exception) -> tuple[Fault, str]:
        message = re.sub(r"(?s)^\s*An error occurred while calling \S+\s*: ", "", message_of(error))
        # The plan that follows a message lists every column, hidden ones too.
        return fault_by_text(message, _FAULTS), re.split(r"; line \d+ pos|;\n", message)[0]

    def _start(self) -> None:
        """Starts the session and the metastore, which is not the query's time."""
        in_process = self.target.options.get("method") == "session"
        with children_print_to_stderr() if in_process else nullcontext():
            self._all("show databases")
        if in_process:
            from pyspark.sql import SparkSession

            self._context = SparkSession.builder.getOrCreate().sparkContext
            # It prints each error, with the names of columns that the role may not see.
            with suppress(ImportError):  # New in pyspark 4.
                from pyspark.logger import PySparkLogger

                PySparkLogger.getLogger("SQLQueryContextLogger").disabled = True
            self._job_group = f"t2sql-{uuid4()}"
            self._context.setJobGroup(self._job_group, "t2sql", interruptOnCancel=True)

    def _from_local_time(self, rows: Rows, description: Sequence[Sequence[Any]]) -> Rows:
        """pyspark gives each timestamp as the time on this machine's clock."""
        instants = {index for index, column in enumerate(description) if column[1] == "timestamp"}
        if not instants:
            return rows
        zone = self._tzinfo()
        return [
            tuple(
                cell.astimezone(zone).replace(tzinfo=None) if cell and index in instants else cell
                for index, cell in enumerate(row)
            )
            for row in rows
        ]

    def _look_up(self, name: Name) -> View | str | None:
        table = self._quoted(name)
        rows = [(row[0].strip(), row[1]) for row in self._all(f"describe table extended {table}")]
        details = dict(dropwhile(lambda row: not row[0].startswith("# Detailed"), rows))
        if details.get("Type") == "VIEW":
            return View(details["View Text"])
        match details.get("Provider", "").lower():
            case "delta":
                return repr(tuple(self._all(f"describe history {table} limit 1")[0])[:2])
            case "iceberg":
                snapshot = re.search(r"current-snapshot-id=(\d+)", details.get("Table Properties", ""))
                return snapshot and snapshot[1]
            case "parquet" | "orc" if self._context and details.get("Type") == "MANAGED":
                from pyspark.sql import SparkSession

                # Each write gives its files new names.
                return digest(sorted(SparkSession.builder.getOrCreate().table(table).inputFiles()))
        return None

    def _apply_limits(self, credentials: Any) -> None:
        defaults = {
            "spark.sql.runSQLOnFiles": "false",
            "spark.sql.variable.substitute": "false",
            # Generated loops do not notice a cancellation, and would keep the cluster's cores.
            "spark.sql.codegen.wholeStage": "false",
        }
        if self.target.options.get("method") == "session":
            defaults["spark.ui.showConsoleProgress"] = "false"
            defaults[_TIME_ZONE] = "UTC"  # Spark's default is the zone of this machine.
            # Spark looks for its default metastore in the current folder; dbt ran in the project's.
            if (metastore := self.target.project.root / "metastore_db").is_dir():
                defaults[_METASTORE_URL] = f"jdbc:derby:;databaseName={metastore}"
        zone = {_TIME_ZONE: self.target.timezone} if self.target.timezone else {}
        credentials.server_side_parameters = defaults | credentials.server_side_parameters | zone
