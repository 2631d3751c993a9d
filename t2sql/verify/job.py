"""The job: choose the cases, run them, and hold the grades against the baseline."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from t2sql.errors import INTERRUPTIONS, SetupError
from t2sql.pipeline import Pipeline
from t2sql.review.changes import changes_since
from t2sql.text import counted
from t2sql.verified.entry import BadEntry
from t2sql.verify.baseline import FILE_NAME, Baseline, BaselineChange, read_baseline, write_versioned
from t2sql.verify.cases import Case, load_cases, only
from t2sql.verify.figures import ProjectCoverage, RunFigures, Tally, coverage_of, figures_of
from t2sql.verify.result import CaseResult
from t2sql.verify.runner import run_cases
from t2sql.verify.state import reached, setup_digest

T = TypeVar("T")
# Passes results through as they come, to show progress. It is told how many there will be.
Watch = Callable[[Iterable[T], int], Iterator[T]]


@dataclass(frozen=True)
class Job:
    files: Sequence[Path] = ()
    only: Sequence[str] = ()
    state: Path | None = None
    baseline: Path | None = None
    update_baseline: bool = False
    min_accuracy: float | None = None


@dataclass(frozen=True)
class JobOutcome:
    results: list[CaseResult]
    skipped: list[Case]  # no change reaches them
    figures: RunFigures
    coverage: ProjectCoverage | None  # None if only some of the cases ran
    baseline: Baseline | None
    broken_verified: dict[str, str]  # by id: why its SQL no longer runs
    reasons: tuple[str, ...] = ()  # why the job fails
    written: Path | None = None  # the new baseline

    @property
    def faults(self) -> list[str]:
        return [r.case.entry.fault for r in self.results if isinstance(r.case.entry, BadEntry)]

    def change(self, result: CaseResult) -> BaselineChange | None:
        return self.baseline.change(result) if self.baseline else None


def run_job(pipeline: Pipeline, job: Job, watch: Watch[CaseResult]) -> JobOutcome:
    workspace = pipeline.current()
    path = job.baseline or workspace.project.root / FILE_NAME
    must_exist = job.baseline and not job.update_baseline
    baseline = read_baseline(path) if must_exist or path.exists() else None
    chosen = chosen_cases(pipeline, job)
    cases = reached(workspace, chosen, changes_since(workspace, job.state), baseline) if job.state else chosen
    results = list(watch(run_cases(pipeline, cases), len(cases)))
    ran = {case.id for case in cases}
    skipped = [case for case in chosen if case.id not in ran]
    coverage = None if skipped or job.only else coverage_of(results, workspace.access.visible)
    broken = {} if job.only else _broken_verified(pipeline)
    outcome = JobOutcome(results, skipped, figures_of(results, workspace.checker), coverage, baseline, broken)
    outcome = replace(outcome, reasons=tuple(_reasons(outcome, job)))
    if job.update_baseline:
        _refuse_to_record_an_outage(outcome)
        before = baseline or Baseline()
        kept = before.questions.keys() - ran if job.files or job.only else {case.id for case in skipped}
        write_versioned(path, before.updated(results, setup_digest(workspace), kept))
        outcome = replace(outcome, written=path)
    return outcome


def chosen_cases(pipeline: Pipeline, job: Job) -> list[Case]:
    cases = load_cases(pipeline.workspace, job.files)
    if not cases:
        place = ", ".join(map(str, job.files)) or f"questions*.yml in {pipeline.workspace.project.root}"
        raise SetupError(f"No canned questions in {place}. Ask a question, then run `t2sql save`.")
    return only(cases, job.only)


def _broken_verified(pipeline: Pipeline) -> dict[str, str]:
    """Each one is checked and estimated with stand-ins for its parameters, so its cost says nothing."""
    verified = pipeline.workspace.verified
    lost = {
        name: f"The project has no text column {column}." for name, column in verified.lost_columns().items()
    }
    drafts = verified.drafts()
    answers = pipeline.each(lambda sql: pipeline.run(sql, dry_run=True), drafts.values())
    stopped = ((name, answer) for name, answer in zip(drafts, answers, strict=True) if not answer.ok)
    return lost | {name: answer.summary for name, answer in stopped if answer.failure != "cost"}


def _reasons(outcome: JobOutcome, job: Job) -> Iterator[str]:
    if outcome.faults:
        yield f"{counted(len(outcome.faults), 'question')} could not be read"
    if outcome.broken_verified:
        yield f"the SQL of {counted(len(outcome.broken_verified), 'verified question')} no longer runs"
    failed = [r for r in outcome.results if not r.passed and not isinstance(r.case.entry, BadEntry)]
    changes = list(map(outcome.change, failed))
    if "broken" in changes and not job.update_baseline:
        yield f"{counted(changes.count('broken'), 'question')} newly broken"
    if job.min_accuracy is not None:
        records = outcome.baseline.questions if outcome.baseline else {}
        carried = [records[case.id].grade == "correct" for case in outcome.skipped if case.id in records]
        accuracy = Tally.among([*carried, *(result.passed for result in outcome.results)]).fraction
        if accuracy is not None and accuracy < job.min_accuracy:
            yield f"accuracy is {accuracy:.1%}, under the minimum of {job.min_accuracy:.1%}"
    elif not job.update_baseline and (unexcused := changes.count(None) + changes.count("new")):
        why = "not correct, and not in the baseline" if outcome.baseline else "not correct"
        yield f"{counted(unexcused, 'question')} {why}"


def _refuse_to_record_an_outage(outcome: JobOutcome) -> None:
    """Such a baseline would excuse every later failure."""
    answers = [answer for result in outcome.results for answer in (result.expected, result.answer) if answer]
    causes = outcome.faults + [answer.summary for answer in answers if answer.failure in INTERRUPTIONS]
    if causes:
        raise SetupError(f"The baseline was not written, because not every question could run. {causes[0]}")
