"""What a review finds, as plain data."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from t2sql.check.assumptions import Assumption
from t2sql.check.model_proof import Grain, KeyProof, ModelProof
from t2sql.check.report import Finding, Span, Verdict
from t2sql.review.examples.example import Example

_OF_A_KEY = ("broken-key", "unproven-key")


@dataclass(frozen=True)
class Symptom:
    """How a finding would show in one model's data: a key, a row or an amount occurs twice."""

    model: str
    kind: Literal["key", "row", "aggregate", "join"]
    columns: tuple[str, ...] = ()  # of a key
    where: str | None = None  # of a key
    nulls_distinct: bool = True  # of a key
    owner: str | None = None  # whose row or amount repeats. Of a join: the table that has several rows
    span: Span | None = None  # of an aggregate or a join, in the compiled SQL
    counts_pairs: bool = False  # of an aggregate: it is wrong only if the rows of every table repeat
    by_value: tuple[str, ...] = ()  # tables of ranges, of which two equal ones stand for the same amount
    inlined: tuple[str, ...] = ()  # the ancestors whose SQL makes the repeats


@dataclass(frozen=True)
class Reach:
    """What is built on a model."""

    models: tuple[str, ...] = ()
    metrics: tuple[str, ...] = ()
    exposures: tuple[str, ...] = ()
    questions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Problem:
    """One cause, with all that follows from it."""

    finding: Finding
    symptoms: tuple[Symptom, ...] = ()
    place: Span | None = None  # in the compiled SQL: the join, union or grouping that is to blame
    others: tuple[Finding, ...] = ()  # the model's other findings for this cause
    shared_with: tuple[str, ...] = ()  # the other models that have a finding for this cause
    reach: Reach = Reach()
    line: int | None = None  # in the model's file
    example: Example | None = None

    @property
    def is_error(self) -> bool:
        return self.finding.severity == "error"

    def noting(self, *notes: str) -> "Problem":
        return replace(self, finding=replace(self.finding, notes=(*self.finding.notes, *notes)))


@dataclass(frozen=True)
class ModelReview:
    model: str
    path: Path  # of its file
    verdict: Verdict  # of the whole model, with the findings that a change did not add
    grain_line: str
    grain: Grain
    keys: tuple[KeyProof, ...]
    assumes: tuple[Assumption, ...]  # all that its grain, its keys and its aggregates need
    proof: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()
    problems: tuple[Problem, ...] = ()
    reported_at: tuple[str, ...] = ()  # the models that have the findings which it shares
    text: str = ""  # of its file, if there are problems. Their spans point into it
    fix: str | None = None  # the whole file
    is_changed: bool | None = None  # None unless it is compared with a state

    @property
    def fails(self) -> bool:
        if self.is_changed is None:
            return self.verdict != "safe"
        return any(problem.is_error for problem in self.problems)


def problem_of(finding: Finding, proof: ModelProof, symptoms: tuple[Symptom, ...] = ()) -> Problem:
    """`symptoms` are for a finding that is not the proof's own."""
    caused = (cause.span for cause in finding.causes[:1] if cause.model == proof.model)
    needed = () if finding.causes else map(dict(proof.places).get, finding.assumes)
    place = next(filter(None, (*caused, *needed)), finding.span)
    return Problem(finding, symptoms or _symptoms(finding, proof), place)


def _symptoms(finding: Finding, proof: ModelProof) -> tuple[Symptom, ...]:
    model = proof.model
    if finding.code in _OF_A_KEY:
        named = [key for key in proof.keys if f"({', '.join(key.columns)})" in finding.message]
        key = next((key for key in named if any(key.source in note for note in finding.notes)), None)
        return (Symptom(model, "key", key.columns, key.where, key.nulls_distinct),) if key else ()
    if finding.span and (finding.owner or finding.causes or finding.assumes):
        is_of_pairs = finding.code == "chasm"
        is_of_overlaps = finding.owner not in proof.report.models and all(it.bounds for it in finding.causes)
        ranges = tuple(name for cause in finding.causes for name in cause.parents) if is_of_overlaps else ()
        return (
            Symptom(
                model,
                "aggregate",
                owner=finding.owner,
                span=finding.span,
                counts_pairs=is_of_pairs,
                by_value=ranges,
            ),
        )
    return ()
