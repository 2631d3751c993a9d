"""The job: choose the checks, compare each, and trace what moved."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from t2sql.catalog.builds import lag_notes
from t2sql.errors import INTERRUPTIONS, SetupError
from t2sql.pipeline import Pipeline
from t2sql.review.graph import ModelGraph
from t2sql.text import counted, first_few
from t2sql.verified.entry import BadEntry
from t2sql.verify.against.accepted import FILE_NAME, Acceptance, read_accepted
from t2sql.verify.against.causes import CauseFinder
from t2sql.verify.against.checks import Check, default_checks
from t2sql.verify.against.compared import FAILING, Compared, Impact
from t2sql.verify.against.comparing import Comparer
from t2sql.verify.against.groups import is_one_figure, with_groups_found, with_own_groups
from t2sql.verify.against.targets import Targets, open_targets
from t2sql.verify.baseline import write_versioned
from t2sql.verify.cases import load_cases, only
from t2sql.verify.job import Watch
from t2sql.verify.runner import metrics_of
from t2sql.verify.state import reached

MAX_SEARCHED = 5  # figures for which groups are looked for
_NAMED = 6


@dataclass(frozen=True)
class Against:
    target: str
    files: Sequence[Path] = ()
    only: Sequence[str] = ()
    state: Path | None = None
    cutoff: date | None = None
    tolerance: float | None = None
    accept: bool = False


def compare_targets(pipeline: Pipeline, job: Against, watch: Watch[Compared]) -> Impact:
    path = pipeline.workspace.project.root / FILE_NAME
    accepted = read_accepted(path)
    targets = open_targets(pipeline, job.target, job.state)
    today = pipeline.workspace.settings.current_date()
    comparer = Comparer(targets, job.target, today, job.cutoff, job.tolerance)
    with targets.before.workspace.warehouse.session(), targets.after.workspace.warehouse.session():
        targets.before.current()
        checks, unreached, faults = _chosen(pipeline, comparer, job)
        results = list(watch(targets.after.each(comparer.compare, checks), len(checks)))
        causes = CauseFinder(comparer)
        results = list(_traced(results, comparer, causes))
    failing = (result for result in results if result.conclusion in FAILING)
    differences = {result.check.id: Acceptance.of(result, causes.fingerprint(result)) for result in failing}
    # An edit would pass unseen in a model that is read from the other target, or was built before it.
    unbuilt = sorted(filter(targets.edits, targets.deferred | targets.project.catalog.outdated))
    if job.accept:
        _refuse_to_accept_an_outage(results, [*faults, *_reasons([], [], unbuilt)])
        accepted = accepted.updated((check.id for check in checks), differences)
        write_versioned(path, accepted)
    covered = {
        name
        for name, it in differences.items()
        if name in accepted.checks and accepted.checks[name].covers(it)
    }
    results = [replace(result, accepted=result.check.id in covered) for result in results]
    reasons, notes = tuple(_reasons(results, faults, unbuilt)), tuple(_notes(targets, results, job))
    written = path if job.accept else None
    return Impact(
        job.target, results, unreached, faults, unbuilt, reasons, notes, job.cutoff, job.tolerance, written
    )


def _chosen(
    pipeline: Pipeline, comparer: Comparer, job: Against
) -> tuple[list[Check], list[Check], list[str]]:
    """Those to run, those that the change does not reach, and the faults of entries that can't be read."""
    targets = comparer.targets
    cases = load_cases(targets.after.current(), job.files, needs_expectation=False)
    if job.files and not cases:
        raise SetupError(f"No canned questions in {', '.join(map(str, job.files))}.")
    faults = [case.entry.fault for case in cases if isinstance(case.entry, BadEntry)]
    if cases:
        by_files = reached(pipeline.workspace, cases, targets.changes, None) if targets.changes else cases
        ids = {case.id for case in by_files}
        checks = [(Check.of(case), case.id in ids) for case in cases if not isinstance(case.entry, BadEntry)]
    else:
        checks = list(default_checks(targets))
    wanted = only([check for check, _ in checks], job.only)
    sure = {check.id for check, is_reached in checks if is_reached}
    chosen = {it.id: it for it in wanted if it.id in sure or (it.case and _reads_a_change(it, comparer))}
    return list(chosen.values()), [check for check in wanted if check.id not in chosen], faults


def _reads_a_change(check: Check, comparer: Comparer) -> bool:
    """Its answer may read other models than its expected SQL does. An LLM is not asked just to learn that."""
    changes, after = comparer.targets.changes, comparer.targets.after
    if changes is None or not (changes.reached or changes.metrics):
        return False
    if after.workspace.settings.model or not check.question:
        return True
    answer = after.ask(check.question, today=comparer.askers(check)[1].today, dry_run=True)
    metrics = metrics_of(answer, after.workspace.access.visible)
    return not changes.reached.isdisjoint(answer.models) or not changes.metrics.isdisjoint(metrics)


def _traced(results: list[Compared], comparer: Comparer, causes: CauseFinder) -> Iterator[Compared]:
    searched = 0
    for result in results:
        if result.conclusion == "moved" and is_one_figure(result) and searched < MAX_SEARCHED:
            searched += 1
            result = with_groups_found(result, *comparer.askers(result.check))
        elif result.conclusion == "moved":
            result = with_own_groups(result)
        yield (
            replace(result, causes=causes.of(result)) if result.conclusion in ("moved", "stopped") else result
        )


def _reasons(results: list[Compared], faults: list[str], unbuilt: list[str]) -> Iterator[str]:
    if unbuilt:
        yield f"the change to {first_few(unbuilt, _NAMED)} is not built on this target"
    if faults:
        yield f"{counted(len(faults), 'question')} could not be read"
    if results and all(result.conclusion == "skipped" for result in results):
        yield "nothing could be compared"
    failing: Counter[str] = Counter(result.conclusion for result in results if result.fails)
    for conclusion, told in (("moved", "moved"), ("stopped", "stopped"), ("empty", "empty on both targets")):
        if count := failing[conclusion]:
            yield f"{counted(count, 'result')} {told}"


def _notes(targets: Targets, results: list[Compared], job: Against) -> Iterator[str]:
    changes, visible = targets.changes, targets.after.workspace.access.visible
    read = {name for result in results if result.after for name in result.after.models}
    if deferred := sorted(targets.deferred & read):
        yield f"Not built on this target, so read from {job.target}: {first_few(deferred, _NAMED)}."
    yield from lag_notes(targets.project.catalog, read - targets.deferred)
    if left_out := [column for result in results for column in result.check.left_out]:
        yield f"Not totalled: {first_few(left_out, _NAMED)}."
    if changes is None:
        if visible.metrics:
            yield "With no --state, both sides use today's metrics, so a changed definition is not seen."
        return
    graph = ModelGraph(changes.now)
    if behind := sorted(graph.descendants(changes.edited - targets.deferred) & targets.deferred & read):
        yield f"Not rebuilt after the change, so it is not seen in {first_few(behind, _NAMED)}."
    edited = set(filter(targets.edits, visible.models)) if not job.only else set()
    if unread := sorted(edited - graph.ancestors(read)):
        yield f"Changed, but read by nothing that was compared: {first_few(unread, _NAMED)}."
    if removed := sorted(targets.before.workspace.access.visible.metrics.keys() - visible.metrics.keys()):
        yield f"Metrics that are gone: {first_few(removed, _NAMED)}."


def _refuse_to_accept_an_outage(results: list[Compared], faults: list[str]) -> None:
    answers = [side for result in results for side in (result.before, result.after) if side and result.fails]
    causes = faults + [answer.summary for answer in answers if answer.failure in INTERRUPTIONS]
    if causes:
        raise SetupError(f"Nothing was accepted, because not everything could be compared: {causes[0]}")
