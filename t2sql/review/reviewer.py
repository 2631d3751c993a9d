"""Reviews a project's models, or a change to them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from t2sql.catalog.types import Model
from t2sql.check.model_proof import ModelProof
from t2sql.check.model_prover import ModelProver, parents_first
from t2sql.check.report import Span, Verdict
from t2sql.errors import SetupError
from t2sql.files import read_text
from t2sql.project import file_stamp
from t2sql.review.causes import Causes
from t2sql.review.changes import Changes
from t2sql.review.comparison import Comparison
from t2sql.review.graph import ModelGraph
from t2sql.review.placing import placed
from t2sql.review.problems import ModelReview, Problem, problem_of
from t2sql.review.reach import Reaches
from t2sql.review.selection import has_sql, in_listing_order
from t2sql.review.source_map import SourceMap, first_difference
from t2sql.review.wording import grain_line
from t2sql.workspace import Workspace

if TYPE_CHECKING:
    from t2sql.check.checker import Checker


class Reviewer:
    """`evidence.py` adds examples and today's damage to its reviews."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.catalog = workspace, workspace.catalog
        self.graph = ModelGraph(self.catalog)
        self._reaches = Reaches(workspace, self.graph)

    @cached_property
    def prover(self) -> ModelProver:
        return ModelProver(self.catalog)

    @cached_property
    def checker(self) -> Checker:
        """It shares the prover's summaries. A review from the cache never needs it, nor its parser."""
        from t2sql.check.checker import Checker

        return Checker(self.workspace.access, self.prover.summaries)

    def review(self, names: Iterable[str]) -> list[ModelReview]:
        """All findings of these models, in the order given. A cause that they share is reported once."""
        listed = list(names)
        return self._cached("review", listed, lambda: self._reviews(self.prover.prove_all(listed)))

    def review_with_probes(self, names: Iterable[str]) -> list[ModelReview]:
        """Today's data settles what the tests leave open."""
        proofs, workspace = self.prover.prove_all(names), self.workspace
        for name in [name for name, proof in proofs.items() if proof.report.verdict == "unproven"]:
            probed = self.checker.prove_model(self.catalog.models[name], probe=workspace.probe)
            proofs[name] = probed.proof or proofs[name]
        return self._reviews(proofs)

    def review_change(self, changes: Changes, names: Collection[str] | None = None) -> list[ModelReview]:
        """The changed models and their descendants, or those in `names`, with only what the change adds."""
        models = self.catalog.models
        chosen = [models[name] for name in (changes.reached if names is None else names)]
        listed = [model.name for model in in_listing_order(filter(has_sql, chosen))]
        key = listed, changes.before.fingerprint
        return self._cached("review_of_change", key, lambda: self._reviews_of_change(changes, listed))

    def path_of(self, model: Model) -> Path:
        project = self.workspace.project
        if not model.installed:
            return project.root / model.path
        return self._package_folders.get(model.package, project.packages_path / model.package) / model.path

    def _cached(self, slot: str, key: object, review: Callable[[], list[ModelReview]]) -> list[ModelReview]:
        questions = [(path, file_stamp(path)) for path in self._reaches.question_files]
        return self.catalog.cache.get(
            slot, (self.catalog.fingerprint, self.workspace.state.key, questions, key), review
        )

    def _reviews_of_change(self, changes: Changes, names: list[str]) -> list[ModelReview]:
        models, proofs = self.catalog.models, self.prover.prove_all(names)
        causes = Comparison(changes, self.prover, lambda: self.checker, self.graph).added(proofs)
        reviews = []
        for name, proof in proofs.items():
            old = changes.undone.models.get(name)
            is_edited = bool(old and causes.problems[name] and name in changes.edited)
            edit = first_difference(old.sql or "", models[name].sql or "") if old and is_edited else None
            review = self._review(proof, causes, edit)
            reviews.append(
                replace(review, is_changed=name in changes.models, verdict=_with_additions(review))
            )
        return reviews

    def _reviews(self, proofs: dict[str, ModelProof]) -> list[ModelReview]:
        causes = Causes(self.prover.upstream)
        for name in filter(proofs.__contains__, parents_first(self.catalog, proofs)):
            causes.add(name, [problem_of(finding, proofs[name]) for finding in proofs[name].report.findings])
        return [self._review(proof, causes) for proof in proofs.values()]

    def _review(self, proof: ModelProof, causes: Causes, edit: Span | None = None) -> ModelReview:
        model, report = self.catalog.models[proof.model], proof.report
        review = ModelReview(
            model=model.name,
            path=self.path_of(model),
            verdict=report.verdict,
            grain_line=grain_line(proof),
            grain=proof.grain,
            keys=proof.keys,
            assumes=proof.assumes,
            proof=report.proof,
            reads=report.models,
            reported_at=tuple(causes.reported_at.get(model.name, ())),
        )
        if not (problems := causes.problems[model.name]):
            return review
        source = SourceMap(model.sql or "", self._text_of(model))
        reach = self._reaches.of(model.name)
        located = (placed(replace(it, reach=reach) if it.is_error else it, source, edit) for it in problems)
        fix = None if model.installed else self._fix(model, problems, source)
        return replace(review, problems=tuple(located), text=source.text, fix=fix)

    def _fix(self, model: Model, problems: list[Problem], source: SourceMap) -> str | None:
        causes = [it for each in problems if each.is_error for it in each.finding.causes]
        incomplete = [cause for cause in causes if cause.add and cause.model == model.name]
        may_rewrite = (
            any(each.is_error and each.finding.owner for each in problems) and "{%" not in source.text
        )
        if not (incomplete or (causes and may_rewrite)) or not model.path.endswith(".sql"):
            return None
        from t2sql.review.model_fixes import completed_joins, rewritten_query

        if incomplete:
            return completed_joins(model, incomplete, source, self.checker)
        return rewritten_query(model, source.text, self.checker)

    def _text_of(self, model: Model) -> str:
        """Its compiled SQL stands in for a file that can't be read."""
        with suppress(SetupError):
            return read_text(self.path_of(model))
        return model.sql or ""

    @cached_property
    def _package_folders(self) -> dict[str, Path]:
        """A package's folder need not have its name."""
        from t2sql.project import Project

        project = self.workspace.project
        folders = [file.parent for file in sorted(project.packages_path.glob("*/dbt_project.yml"))]
        return {Project(folder, project.profiles_dir).config["name"]: folder for folder in folders}


def _with_additions(review: ModelReview) -> Verdict:
    """A model that is sound by itself is not `safe` if the change repeats its rows."""
    errors = [problem.finding for problem in review.problems if problem.is_error]
    if review.verdict not in ("safe", "unproven") or not errors:
        return review.verdict
    return "unsafe" if any(error.causes and not error.assumes for error in errors) else "unproven"
