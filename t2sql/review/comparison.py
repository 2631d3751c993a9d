"""Works out what a change adds, and which of the changed models is to blame for each addition."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from t2sql.catalog.types import Catalog
from t2sql.check.model_proof import ModelProof
from t2sql.check.model_prover import ModelProver, parents_first
from t2sql.files import digest
from t2sql.review.additions import additions, loosened, lost_in_a_step
from t2sql.review.causes import Causes
from t2sql.review.changes import Changes
from t2sql.review.graph import ModelGraph
from t2sql.review.problems import Problem, problem_of
from t2sql.text import first_few

if TYPE_CHECKING:
    from t2sql.check.checker import Checker


class Comparison:
    def __init__(
        self, changes: Changes, prover: ModelProver, checker: Callable[[], Checker], graph: ModelGraph
    ) -> None:
        self._changes, self._prover, self._checker, self._graph = changes, prover, checker, graph

    def added(self, proofs: dict[str, ModelProof]) -> Causes:
        changes, causes = self._changes, Causes(self._prover.upstream, each_join=True)
        order = [name for name in parents_first(changes.now, proofs) if name in proofs]
        self._old.prove_all(name for name in order if name in changes.reached - changes.new)
        for name in order:
            problems = self._additions(proofs[name]) if name in changes.reached else []
            above = self._graph.ancestors([name]) - {name} if problems else set()
            own = self._own(name, problems, above & changes.models)
            inherited = [it for it in problems if it not in own and it.finding.code != "lost-key"]
            own += [] if any(problem.is_error for problem in own) else self._weakened(proofs[name])
            # The nearest ancestor that has an error is the likeliest cause.
            blamed = (
                causes.first_error(each for each in reversed(order) if each in above) if inherited else None
            )
            if not blamed:
                follows = f"It follows from the change to {first_few(sorted(above & changes.models), 3)}."
                own += [problem.noting(follows) for problem in inherited]
            causes.add(name, self._without_allowed(name, own))
            for problem in inherited:
                if blamed and problem.is_error:
                    causes.share(blamed, name, problem)
        return causes

    @cached_property
    def _old(self) -> ModelProver:
        return ModelProver(self._changes.undone)

    def _additions(self, proof: ModelProof) -> list[Problem]:
        if proof.model in self._changes.new:
            return [problem_of(finding, proof) for finding in proof.report.findings]
        old = self._old.prove(proof.model)
        return [] if proof == old else additions(proof, old, self._prover.columns(proof.model))

    def _weakened(self, proof: ModelProof) -> list[Problem]:
        """A proof that is open before and after a change can't show that it got worse. The two texts can."""
        changes, name = self._changes, proof.model
        if name not in changes.edited - changes.new or not (proof.assumes or proof.causes or proof.opaque):
            return []
        from t2sql.review.loosened_joins import loosened_joins
        from t2sql.review.lost_step_keys import lost_step_keys
        from t2sql.review.steps import Steps

        is_vague = proof.opaque or proof.causes or any(each.kind == "other" for each in proof.assumes)
        with suppress(Exception):  # The prover has already said so of SQL that can't be followed.
            then, now = (Steps(it.models[name], self._checker()) for it in (changes.undone, changes.now))
            findings = [loosened(*join) for join in loosened_joins(then, now)]
            if is_vague and not findings:
                findings = [lost_in_a_step(*key) for key in lost_step_keys(then, now)]
            return [problem_of(finding, proof) for finding in findings]
        return []

    def _own(self, name: str, problems: list[Problem], changed_above: set[str]) -> list[Problem]:
        """Those that the model's own change would add, were its ancestors as they used to be."""
        changes = self._changes
        if name not in changes.models:
            return []
        if not changed_above or name in changes.new:
            return list(problems)
        alone = ModelProver(self._with_only(name)).prove(name)
        if alone.opaque or alone.report.verdict == "invalid":  # It reads a column or a model that is new.
            return list(problems)
        places = {problem.place for problem in self._additions(alone)}
        return [problem for problem in problems if problem.place in places]

    def _with_only(self, name: str) -> Catalog:
        undone, now = self._changes.undone, self._changes.now
        taken = {each: now.models[each] for each in (name, *self._changes.new)}
        return replace(undone, models=undone.models | taken, fingerprint=digest(undone.fingerprint, name))

    def _without_allowed(self, name: str, problems: list[Problem]) -> list[Problem]:
        """A comment accepts the change that adds it, and no later one."""
        now, old = (catalog.models.get(name) for catalog in (self._changes.now, self._changes.undone))
        if not problems or not now or not old or "t2sql:" not in (now.sql or "").lower():
            return problems
        from t2sql.check.allow import allowed_changes, as_allowed

        reasons = dict(allowed_changes(now.sql or "") - allowed_changes(old.sql or ""))
        return [
            replace(it, finding=as_allowed(it.finding, reason))
            if (reason := reasons.get(it.finding.code))
            else it
            for it in problems
        ]
