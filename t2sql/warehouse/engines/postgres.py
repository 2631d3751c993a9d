"""PostgreSQL: the planner's cost, a read-only transaction for each statement, and a server time-out."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from t2sql.warehouse.engines.adapter import AdapterEngine
from t2sql.warehouse.engines.base import Table
from t2sql.warehouse.failures import Fault, causes, message_of
from t2sql.warehouse.results import Constraints, Estimate
from t2sql.warehouse.statement import capped, text_literal
from t2sql.warehouse.versions import Name, is_volatile

Node = dict[str, Any]

# By SQLSTATE, or by its first two characters.
_FAULTS: dict[str, Fault] = {
    "42P01": "not_built",
    "3F000": "not_built",
    "42703": "unknown_name",
    "42501": "access",
    "25006": "write",
    "57014": "timeout",
    "53": "cost",
    "08": "unreachable",
    "57": "unreachable",
}


class Postgres(AdapterEngine):
    ESTIMATED = ("max_scan_bytes", "max_scan_rows", "max_join_rows", "max_plan_cost")
    ENFORCED = ("read-only transaction", "statement_timeout", "cancellation")
    ZONE_QUERY = "show timezone"

    def open(self) -> None:
        super().open()
        self._handle.commit()  # The profile's `set role` is in a transaction that a rollback would undo.
        self._handle.autocommit = True

    def estimate(self, sql: str) -> Estimate:
        with self._read_only():  # Planning runs immutable functions.
            [[plans]] = self._all(f"explain (format json, verbose) {sql}")
            nodes = list(_walk(plans[0]["Plan"]))
            scans = [node for node in nodes if "Relation Name" in node]
            scan_bytes = self._scan_bytes(scans)
        return Estimate(
            scan_bytes=scan_bytes,
            scan_rows=sum(scan["Plan Rows"] for scan in scans),
            join_rows=max((node["Plan Rows"] for node in nodes if "Join Type" in node), default=None),
            # Not the root's cost, which a LIMIT scales down by a guess.
            plan_cost=max(node["Total Cost"] for node in nodes),
        )

    def fetch(self, sql: str, rows: int) -> Table:
        # The driver loads every row that the server sends. A cursor would rule out parallel plans.
        with self._read_only():
            return self._read(self._execute(capped(sql, rows, self.dialect)), rows)

    def columns(self, database: str | None, schema: str) -> Sequence[Sequence[str]]:
        # Not information_schema, which leaves out materialized views.
        with self._read_only():
            return self._all(
                "select relname, attname, format_type(atttypid, atttypmod) from pg_catalog.pg_attribute "
                "join pg_catalog.pg_class c on c.oid = attrelid "
                "join pg_catalog.pg_namespace n on n.oid = relnamespace "
                "where attnum > 0 and not attisdropped and relkind in ('r', 'v', 'm', 'p', 'f') "
                f"and lower(nspname) = lower({text_literal(schema)}) order by attnum"
            )

    def table_version(self, name: Name) -> str | None:
        """That of the whole server, which every commit changes. A table's own counters lag by seconds."""
        with self._read_only():
            [[plans]] = self._all(f"explain (format json, verbose) select * from {self._quoted(name[-2:])}")
            plan = json.dumps(plans)
            called = ", ".join(map(text_literal, {"", *re.findall(r"(\w+)[\\\"]*\(", plan)}))
            [[snapshot, started, calls_unknown]] = self._all(
                "select txid_current_snapshot()::text, pg_postmaster_start_time()::text, exists ("
                f"select from pg_catalog.pg_proc where proname in ({called}) and provolatile <> 'i' "
                "and (provolatile = 'v' or pronamespace <> 'pg_catalog'::regnamespace))"
            )
        from_outside = re.search(r'"Node Type": "(Foreign|Custom|Sample) Scan"', plan)
        return None if calls_unknown or from_outside or is_volatile(plan) else f"{started} {snapshot}"

    def constraints(self, name: Name) -> Constraints:
        # A parent's constraints do not cover the rows of the tables that inherit from it.
        relation = text_literal(self._quoted(name[-2:]))
        table = (
            f"(select oid from pg_catalog.pg_class where oid = to_regclass({relation}) "
            "and (relkind = 'p' or relkind in ('r', 'm') and not relhassubclass))"
        )
        with self._read_only():
            unique = self._all(
                "select array_agg(attname::text) from pg_catalog.pg_index join pg_catalog.pg_attribute "
                "on attrelid = indrelid and attnum = any (indkey[0:indnkeyatts - 1]) "
                f"where indrelid = {table} and indisunique and indisvalid and indpred is null "
                "and indexprs is null group by indexrelid"
            )
            not_null = self._all(
                "select attname from pg_catalog.pg_attribute "
                f"where attrelid = {table} and attnum > 0 and attnotnull"
            )
        return Constraints.of((row[0] for row in unique), (row[0] for row in not_null))

    def cancel(self) -> None:
        self._handle.cancel()

    def diagnose(self, error: Exception) -> tuple[Fault, str]:
        failed = next((cause for cause in causes(error) if getattr(cause, "pgcode", None)), None)
        if failed is None:
            return "unreachable" if self._handle.closed else "syntax", message_of(error)
        code, message = failed.pgcode, failed.diag.message_primary  # type: ignore[attr-defined]
        return fault_by_sqlstate(code, message), message

    @contextmanager
    def _read_only(self) -> Iterator[None]:
        """Rolled back, so that no setting made by one statement reaches the next."""
        zone = f"set local time zone {text_literal(self.target.timezone)}; " if self.target.timezone else ""
        self._execute(
            f"begin read only; set local standard_conforming_strings = on; {zone}"
            f"set local statement_timeout = {math.ceil(self.limits.timeout_seconds * 1000)}"
        )
        try:
            yield
        finally:
            with suppress(Exception):  # If the server has gone, the first error is the one to report.
                self._execute("rollback")

    def _scan_bytes(self, scans: list[Node]) -> int:
        """A sequential scan reads its whole table, whatever the filter and the columns."""
        whole = [scan for scan in scans if scan["Node Type"] == "Seq Scan"]
        names = ", ".join(
            f"({text_literal(it['Schema'])}, {text_literal(it['Relation Name'])})" for it in whole
        )
        query = (
            f"select coalesce(sum(pg_relation_size(c.oid)), 0) from (values {names}) as scan (nsp, rel) "
            "join pg_catalog.pg_namespace n on nspname = nsp "
            "join pg_catalog.pg_class c on relname = rel and relnamespace = n.oid"
        )
        indexed = sum(it["Plan Rows"] * it["Plan Width"] for it in scans if it["Node Type"] != "Seq Scan")
        return int(indexed + (self._all(query)[0][0] if whole else 0))


def fault_by_sqlstate(code: str, message: str) -> Fault:
    if code == "42P01" and "FROM-clause" in message:  # A bad alias shares the code of a missing table.
        return "unknown_name"
    return _FAULTS.get(code) or _FAULTS.get(code[:2], "syntax")


def _walk(node: Node) -> Iterator[Node]:
    yield node
    for child in node.get("Plans", ()):
        yield from _walk(child)
