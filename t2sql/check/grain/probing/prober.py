"""Asks the data about one claim, or about a query's own joins."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from sqlglot import exp

from t2sql.catalog.types import Catalog
from t2sql.check.assumptions import Assumption
from t2sql.check.bind.statement import Statement
from t2sql.check.claims import Claim, Evidence
from t2sql.check.grain.algebra.relation import Owner
from t2sql.check.grain.ownership.aggregates import Case
from t2sql.check.grain.probing.filters import filter_on
from t2sql.check.grain.probing.premises import claim_of
from t2sql.check.grain.probing.queries import join_probe, table_probe
from t2sql.check.rejection import Rejected
from t2sql.errors import Stop


class Probed(NamedTuple):
    claim: Claim  # with its status
    values: int = 0  # that break it
    rows: int = 0  # that hold them
    stopped: str = ""  # why the probe did not run

    @property
    def is_refuted(self) -> bool:
        return self.claim.status == "refuted"


class Prober:
    def __init__(self, statement: Statement, evidence: Evidence) -> None:
        self.statement = statement
        self.evidence = evidence

    def table(self, claim: Claim, *, as_read: bool) -> Probed:
        """`as_read`: only the rows that the query itself reads from the model matter."""
        models = [claim.model, *filter(None, [claim.parent])]
        if (whole := self._sql(table_probe(claim, self.statement))) is None:
            return Probed(replace(claim, status="no_probe"))
        known = None
        with suppress(Stop):  # The warehouse is out of reach, as the probe will find too.
            known = self.evidence.remembered(whole, models)
            if known is None and self.evidence.enforces(claim):
                return Probed(replace(claim, status="enforced"))
        narrowing = filter_on(claim.model, self.statement) if as_read and (known is None or known) else None
        if narrowing is None or narrowing == claim.where:
            return self._ask(claim, whole, models)
        claim = replace(claim, where=f"({claim.where}\n) and ({narrowing})" if claim.where else narrowing)
        return self._ask(claim, self._sql(table_probe(claim, self.statement)) or whole, models)

    def assumption(self, assumption: Assumption, within: tuple[str, ...] = ()) -> Probed:
        claim = replace(claim_of(assumption, self.statement.catalog), within=within)
        return self.table(claim, as_read=self.reads_directly(claim))

    def joins(self, case: Case, owner: Owner) -> Probed | None:
        """Whether the query's own joins and filters repeat the owner. None if that can't be written."""
        probe = join_probe(case, owner, self.statement)
        if probe is None or (sql := self._sql(probe.query)) is None:
            return None
        found = self._ask(Claim(owner.name, kind="once"), sql, self.statement.models)
        needed = (self.table(claim, as_read=self.reads_directly(claim)) for claim in probe.rests_on)
        return next((it for it in needed if not it.claim.is_confirmed), found) if not found.rows else found

    def reads_directly(self, claim: Claim) -> bool:
        """The query reads the claim's model, and no other model that is made from it."""
        models = self.statement.models
        return claim.model in models and claim.model not in _ancestors(models, self.statement.catalog)

    def _sql(self, query: exp.Expr | None) -> str | None:
        try:
            return self.statement.to_sql(query) if query else None
        except Rejected:  # An ephemeral model whose SQL is not known.
            return None

    def _ask(self, claim: Claim, sql: str, models: Collection[str]) -> Probed:
        try:
            rows = self.evidence.rows(sql, models)
        except Stop as stop:
            if stop.failure in ("cost", "timeout"):
                return Probed(replace(claim, status="too_costly"), stopped=stop.reason)
            return Probed(replace(claim, status="failed"), stopped="The warehouse would not run it.")
        if not rows:
            return Probed(replace(claim, status="probed"))
        return Probed(replace(claim, status="refuted"), int(rows[0][0]), int(rows[0][1]))


def _ancestors(names: Collection[str], catalog: Catalog) -> set[str]:
    found: set[str] = set()
    waiting = list(names)
    while waiting:
        parents = {each for each in catalog.models[waiting.pop()].parents if each in catalog.models} - found
        found |= parents
        waiting += parents
    return found
