"""Confirms on the data the declarations that a proof rests on."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from t2sql.check.claims import Claim
from t2sql.check.grain.algebra.facts import TooComplex
from t2sql.check.grain.operators.derivation import cases_of
from t2sql.check.grain.ownership.aggregates import Case
from t2sql.check.grain.ownership.functions import Call
from t2sql.check.grain.probing.doubts import Settled, settle
from t2sql.check.grain.probing.premises import claims_in
from t2sql.check.grain.probing.prober import Probed, Prober
from t2sql.check.grain.probing.queries import ungrouped
from t2sql.check.grain.probing.tables import Tables, join_claims


class Confirmation:
    def __init__(self, prober: Prober, tables: Tables, calls: list[Call]) -> None:
        self.prober = prober
        self.tables = tables
        self.calls = calls
        self._probed: dict[tuple[Claim, bool], Probed] = {}

    def settle(self, case: Case) -> Settled:
        return settle(case, self._on_tables[id(case.call.node)], self.prober)

    def of(self, call: Call, cases: list[Case]) -> Iterator[Probed]:
        """What the data says of all that one aggregate rests on. `cases` know the models' SQL too."""
        on_tables = self._on_tables[id(call.node)]
        for case in on_tables:
            yield from (self._table(claim, as_read=True) for claim in self.tables.summed_keys(case))
            yield from self._joins(case)
        if not on_tables or any(case.repeated for case in on_tables):
            for case in cases:
                yield from self._by_model_sql(case)
        for case in on_tables:
            yield from (self._table(claim, as_read=False) for claim in self.tables.upstream(case))
        if not on_tables:
            keys = (key for name in self.prober.statement.models for key in self.tables.row_keys(name))
            yield from (self._table(claim, as_read=True) for claim in keys)

    def _joins(self, case: Case) -> list[Probed]:
        """A broken key does no harm where the query meets none of its duplicates, in whatever group."""
        probed = [self._table(claim, as_read=True) for claim in join_claims(case)]
        if any(each.is_refuted for each in probed) and case.verdict == "safe":
            return self._each_enters_once(ungrouped(case)) or probed
        return probed

    def _by_model_sql(self, case: Case) -> list[Probed]:
        """The proof used more of a model than its keys, such as a flag that marks one row of each group."""
        if case.verdict != "safe":
            return []  # A probe has settled it.
        exact = [it for owner in case.entering if (it := self.prober.joins(case, owner))]
        if exact and len(exact) == len(case.entering) and all(it.claim.is_confirmed for it in exact):
            return exact
        claims = claims_in(case.proof)
        declared = [self._table(claim, as_read=self.prober.reads_directly(claim)) for claim in claims]
        return [*declared, *exact]

    def _each_enters_once(self, case: Case) -> list[Probed] | None:
        found = []
        for owner in case.entering:
            probed = self.prober.joins(case, owner)
            if probed is None or not probed.claim.is_confirmed:
                return None
            found.append(probed)
        return found

    def _table(self, claim: Claim, *, as_read: bool) -> Probed:
        if (claim, as_read) not in self._probed:
            self._probed[claim, as_read] = self.prober.table(claim, as_read=as_read)
        return self._probed[claim, as_read]

    @cached_property
    def _on_tables(self) -> dict[int, list[Case]]:
        """The cases of each call, by the id of its node."""
        found = defaultdict(list)
        try:
            cases = cases_of(self.prober.statement, self.calls, self.tables)
        except TooComplex:
            cases = []
        for case in cases:
            found[id(case.call.node)].append(case)
        for call in self.calls:  # Equal calls in equal SELECTs are judged once.
            if id(call.node) not in found:
                place = call.node.parent_select, call.node
                found[id(call.node)] = [
                    it for it in cases if (it.call.node.parent_select, it.call.node) == place
                ]
        return found
