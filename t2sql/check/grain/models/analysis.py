"""Derives a model's SQL once, for its own checks and for the summary that its children read."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from sqlglot import exp

from t2sql.catalog.types import Model
from t2sql.check.assumptions import Assumption
from t2sql.check.bind.statement import Statement
from t2sql.check.grain.algebra.relation import Template
from t2sql.check.grain.models.gap_search import Gap, Gaps, merged
from t2sql.check.grain.models.gaps import gap_of
from t2sql.check.grain.models.grains import grain_of, spread_of
from t2sql.check.grain.models.key_proofs import declared_keys, filter_of, proved_keys
from t2sql.check.grain.models.later_runs import across_runs, batch_key
from t2sql.check.grain.models.parts import Part
from t2sql.check.grain.models.templates import declared_template, derived_template, doubt
from t2sql.check.grain.operators.derivation import Derivation, calls_of
from t2sql.check.grain.operators.pruning import pruned
from t2sql.check.grain.ownership.aggregates import Case
from t2sql.check.grain.ownership.functions import Call, is_windowed
from t2sql.check.model_proof import KeyProof, ModelProof
from t2sql.check.report import Cause, Finding, Report, Span

if TYPE_CHECKING:
    from t2sql.check.grain.models.models import Models


class _OfModel(Derivation):
    def note_doubts(self, case: Case) -> None:
        """Whoever adds up the result inherits the aggregate's assumptions, but not the tables behind them."""
        if not any(owner.trait == "inner" for owner in case.entering):
            return
        facts, reason = case.scope.facts, doubt(gap_of(case).assumes or (_unknown(self.statement),))
        for at, owner in enumerate(case.entering):
            if owner.trait == "inner" and owner.unless == case.judge.row:
                case.entering[at] = owner._replace(unless=(settled := facts.bit()))
                # A window keeps its rows, so a reader can pick one. That one's total may still be inflated.
                if not is_windowed(case.call):
                    facts.add(owner.unless, settled)
                facts.guess(owner.row | owner.given, settled, reason)


@dataclass
class Analysis:
    """Raises TooComplex."""

    model: Model
    statement: Statement
    models: Models

    def __post_init__(self) -> None:
        derivation = _OfModel(self.models, self.model, self.statement)
        parents = (name for name in self.statement.models if name != self.model.name)
        in_keys = {column for name in parents for key in self.models.keys(name) for column in key.columns}
        derivation.pruned = pruned(self.statement, in_keys)
        relation = derivation.query(self.statement.tree, None)
        self.cases, self.skipped = derivation.cases, derivation.skipped
        keys = declared_keys(self.model)
        self._keys = {key: batch_key(key, self.model) for key in keys}
        filters = {key: filter_of(key, relation, derivation) for key in self._keys.values() if key}
        self._gaps = Gaps(derivation, derivation.facts, Part(relation, relation.row))
        self.grain, self._followed = grain_of(self._gaps)
        proofs = dict(zip(filters, proved_keys(self.model, filters, self._gaps, self.grain), strict=True))
        self.keys: tuple[KeyProof, ...] = tuple(
            across_runs(key, proofs.get(batch) if batch else None, self._gaps)
            for key, batch in self._keys.items()
        )

    def template(self) -> Template:
        if self.model.kind != "model":
            return declared_template(self.model, self.models.catalog)
        inflating = merged(gap_of(case) for case in self.cases if case.verdict == "unsafe").causes
        return derived_template(self.model, self._gaps, self._followed, inflating)

    def aggregates(self) -> tuple[list[Call], list[Case]]:
        """Without those of its ephemeral parents, and those that only add up one of its own faults again."""
        calls = [call for call in calls_of(self.statement) if not self.is_inlined(call.node)]
        own = f"the model {self.model.name} "
        echoes = {
            id(case.call.node)
            for case in self.cases
            if case.repeated
            and all(
                any(o.flaw and o.flaw.text.startswith(own) for o in term.owners) for term in case.repeated
            )
        }
        cases = [case for case in self.cases if id(case.call.node) not in echoes]
        return [call for call in calls if id(call.node) not in echoes], cases

    def is_in_a_parent(self, finding: Finding) -> bool:
        spans = filter(None, map(self.statement.span, self.skipped))
        return any(finding.span and span.start <= finding.span.start < span.end for span in spans)

    def is_inlined(self, node: exp.Expr) -> bool:
        while self.skipped and node.parent:
            node = node.parent
            if type(node) is exp.CTE and any(node is each for each in self.skipped):
                return True
        return False

    def place_of(self, key: KeyProof) -> Span | None:
        """Where the key needs its first assumption."""
        node = next((node for each, node in self._gaps.places if each in key.assumes), None)
        return self.statement.span(node) if node else None

    def proof(self, report: Report) -> ModelProof:
        followed = [each for each in (self._followed, *map(spread_of, self.cases)) if each]
        needs = [Gap(each.assumes, each.causes) for each in self.keys]
        needs += [Gap(each.assumes, each.causes) for each in report.findings]
        gap = merged([*(each.gap for each in followed), *needs])
        nodes = dict(reversed([*gap.places, *self._gaps.places]))
        spans = ((each, self.statement.span(nodes[each])) for each in gap.assumes if each in nodes)
        alternatives = dict.fromkeys(each for one in followed for each in one.alternatives)
        return ModelProof(
            self.model.name,
            report,
            self.keys,
            self.grain,
            gap.assumes,
            gap.causes,
            places=tuple((each, span) for each, span in spans if span),
            alternatives=tuple(each for each in alternatives if isinstance(each, Assumption)),
            alternative_causes=tuple(each for each in alternatives if isinstance(each, Cause)),
        )


def _unknown(statement: Statement) -> Assumption:
    name = statement.owner.name if statement.owner else ""
    return Assumption(name, kind="other", text=f"An aggregate in {name} is not proved.")
