"""What probes have found in the warehouse, kept for as long as the tables stay as they were."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import date
from functools import cached_property
from typing import NamedTuple

from t2sql.catalog.types import Catalog
from t2sql.check.claims import Claim, Evidence, Rows
from t2sql.check.report import Report
from t2sql.errors import Stop
from t2sql.files import Cache, digest
from t2sql.warehouse.budget import OverLimit
from t2sql.warehouse.client import Warehouse
from t2sql.warehouse.results import Constraints

PROBE_ROWS = 1000
UNVERSIONED_SECONDS = 60  # how long a result is kept from a table whose version is not known
_KEPT = 200  # results for each set of tables
_SLOT_DIGITS = 2  # so at most 256 reports are kept
_READS_CLOCK = re.compile(r"\b(current_time\w*|localtime\w*|now|getdate|sysdate)\b", re.IGNORECASE)


class _ProbeResult(NamedTuple):
    rows: Rows | None  # None: the probe timed out
    expires: float | None


class WarehouseEvidence(Evidence):
    """All the probes for one query together keep to the limits on time and on bytes scanned."""

    def __init__(self, warehouse: Warehouse, catalog: Catalog, cache: Cache) -> None:
        super().__init__(lambda sql: warehouse.run(sql, max_rows=PROBE_ROWS).rows)
        self._warehouse = warehouse
        self._catalog = catalog
        self._project_cache = cache
        self._versions: dict[str, str | None] = {}
        self._is_lasting = True  # no probe so far has failed or read the clock
        self._seconds = 0.0
        self._bytes = 0

    def for_query(self, catalog: Catalog) -> Evidence:
        return WarehouseEvidence(self._warehouse, catalog, self._project_cache)

    def report(self, asked: object, check: Callable[[], Report]) -> Report:
        """A query that passed is not proved again while the tables that were probed stay as they are."""
        cache, slot = self._catalog.cache.within("reports"), digest(asked)[:_SLOT_DIGITS]
        key = asked, self._catalog.fingerprint, self._warehouse.identity, self._warehouse.limits, date.today()
        kept: tuple[Report, dict[str, str | None]] | None = cache.load(slot, key)
        with suppress(Stop):  # The warehouse is out of reach, as the check will say.
            if kept and all(self._version(name) == version for name, version in kept[1].items()):
                return kept[0]
        report = check()
        if report.may_run and self._is_lasting and all(self._versions.values()):
            cache.save(slot, key, (report, self._versions))
        return report

    def rows(self, sql: str, models: Collection[str]) -> Rows:
        self._is_lasting &= not _READS_CLOCK.search(sql)
        if (known := self.remembered(sql, models)) is not None:
            return known
        if self._kept(sql, models):
            raise Stop("blocked", "timeout", "It passed limits.timeout_seconds when it last ran.")
        try:
            self._answers[sql] = rows = self._run(sql)
        except Stop as stop:
            self._is_lasting &= isinstance(stop, OverLimit)
            if stop.failure == "timeout":
                self._keep(sql, models, None)
            raise
        if all(isinstance(cell, int) or str(cell).isdigit() for row in rows for cell in row):
            self._keep(sql, models, rows)  # Counts are kept, and values from the tables never.
        return rows

    def remembered(self, sql: str, models: Collection[str]) -> Rows | None:
        if sql not in self._answers and (found := self._kept(sql, models)) and found.rows is not None:
            self._answers[sql] = found.rows
        return self._answers.get(sql)

    def enforces(self, claim: Claim) -> bool:
        held, columns = self._constraints(claim.model), frozenset(claim.columns)
        if claim.kind == "not_null":
            return columns <= held.not_null
        keys = (key for key in held.unique if claim.nulls_distinct or key <= held.not_null)
        return claim.kind == "unique" and any(key <= columns for key in keys)

    @cached_property
    def _cache(self) -> Cache:
        return self._project_cache.within(f"warehouse-{self._warehouse.identity}").within("probes")

    def _run(self, sql: str) -> Rows:
        limits = self._warehouse.limits
        if self._seconds >= limits.timeout_seconds or self._bytes >= limits.max_scan_bytes:
            raise Stop("blocked", "cost", "Earlier probes for this query used up the cost limits.")
        started = time.monotonic()
        try:
            result = self._warehouse.run(sql, max_rows=PROBE_ROWS)
        finally:
            self._seconds += time.monotonic() - started
        self._bytes += result.estimate.scan_bytes or 0
        return result.rows

    def _constraints(self, name: str) -> Constraints:
        model = self._catalog.models[name]
        if model.relation is None or model.materialized == "view":
            return Constraints()
        relation, version = model.relation, self._version(name)
        key = version or time.time() // UNVERSIONED_SECONDS, self._warehouse.project.last_run
        return self._cache.get(
            digest("constraints", name), key, lambda: self._warehouse.constraints(relation)
        )

    def _kept(self, sql: str, models: Collection[str]) -> _ProbeResult | None:
        found: _ProbeResult | None = (self._cache.load(*self._slot(models)) or {}).get(self._name(sql))
        return found if found and (found.expires is None or time.time() < found.expires) else None

    def _keep(self, sql: str, models: Collection[str], rows: Rows | None) -> None:
        is_lasting = all(map(self._version, models)) and not _READS_CLOCK.search(sql)
        if rows and not is_lasting:
            return  # Whoever mends the duplicates should see the answer at once.
        slot, key = self._slot(models)
        kept = list((self._cache.load(slot, key) or {}).items())[1 - _KEPT :]
        expires = None if is_lasting else time.time() + UNVERSIONED_SECONDS
        self._cache.save(slot, key, {**dict(kept), self._name(sql): _ProbeResult(rows, expires)})

    def _name(self, sql: str) -> str:
        reads_date = re.search(r"\b(current_date|today)\b", sql, re.IGNORECASE)
        return digest(sql, self._warehouse.limits.timeout_seconds, reads_date and date.today())

    def _slot(self, models: Collection[str]) -> tuple[str, object]:
        names = sorted(set(models))
        versions = [self._version(name) for name in names]
        return digest(names), (versions, None if all(versions) else self._warehouse.project.last_run)

    def _version(self, name: str) -> str | None:
        """Read before the first probe, so that a change during one makes its result out of date."""
        if name not in self._versions:
            model = self._catalog.models[name]
            if model.relation:
                try:
                    self._versions[name] = self._warehouse.table_version(model.relation)
                except Stop:
                    self._is_lasting = False
                    raise
            else:
                parents = [self._version(each) for each in model.parents]
                self._versions[name] = digest(parents) if parents and all(parents) else None
        return self._versions[name]
