"""Running cases: the expected SQL, then the question, both through the one pipeline."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from t2sql.answer import Answer
from t2sql.catalog.types import Catalog
from t2sql.pipeline import Pipeline
from t2sql.present.tables import numeric_columns
from t2sql.query.types import MetricRef
from t2sql.settings import Limits
from t2sql.settings.section import validated
from t2sql.verified.entry import BadEntry, Entry
from t2sql.verify import diagnose
from t2sql.verify.cases import Case
from t2sql.verify.compare import Grading, compare
from t2sql.verify.emptiness import shows_nothing
from t2sql.verify.order import sorted_by
from t2sql.verify.refs import with_refs
from t2sql.verify.result import CaseResult, Diagnosis
from t2sql.warehouse.results import Result

_STOPPED = ("clarify", "refused", "blocked")


def run_cases(
    pipeline: Pipeline, cases: Sequence[Case], tested: Pipeline | None = None, *, own_limits: bool = True
) -> Iterator[CaseResult]:
    """In order. For ablations: `tested` answers the questions, and may ignore the cases' `own_limits`."""
    # One date for the whole run, even across midnight.
    run = _Run(pipeline, tested or pipeline, pipeline.current().settings.current_date(), own_limits)
    return run.tested.each(run.result, cases)


def with_settings(pipeline: Pipeline, flags: Mapping[str, object]) -> Pipeline:
    """Another pipeline on the same project. The index of values is shared: it is costly to build."""
    workspace = pipeline.workspace
    other = replace(workspace, flags={**workspace.flags, **flags})
    other.values = workspace.values
    return replace(pipeline, workspace=other)


def under_limits(pipeline: Pipeline, limits: Mapping[str, object]) -> Pipeline:
    """A question file can lower a limit, and never raise one."""
    workspace = pipeline.workspace
    both = validated(Limits, limits), workspace.settings.limits
    lowest = {f"limits.{name}": min(getattr(each, name) for each in both) for name in limits}
    limited = with_settings(pipeline, lowest)
    if workspace.settings.model:
        limited.workspace.llm = workspace.llm  # One budget for the whole run.
    return limited


@dataclass(frozen=True)
class _Run:
    reference: Pipeline
    tested: Pipeline
    today: date
    own_limits: bool

    @property
    def catalog(self) -> Catalog:
        return self.reference.workspace.access.visible

    def result(self, case: Case) -> CaseResult:
        entry = case.entry
        if isinstance(entry, BadEntry):
            return CaseResult(case, "incorrect", entry.fault, diagnosis=diagnose.of_bad_entry(case))
        today = entry.today or self.today
        sql = case.sql(today)
        expected = self.reference.run(sql, today=today) if sql and entry.question else None
        if expected and (expected.truncated or not expected.ok):
            return _without_reference(case, expected)
        tested = under_limits(self.tested, entry.limits) if entry.limits and self.own_limits else self.tested
        if entry.question:
            answer = tested.ask(entry.question, today=today, without_verified=(entry.id,))
        else:
            answer = tested.run(sql, today=today)
        graded = self._grade(entry, expected, answer)
        metrics = metrics_of(answer, self.catalog)
        diagnosis = None
        if graded.grade == "correct":
            graded, diagnosis = self._grade_data(entry, answer)
        elif graded.grade == "partial" and answer.ok:
            diagnosis = diagnose.ONLY_THE_FORM
        else:
            diagnosis = diagnose.of_answer(entry, expected, answer, metrics, self.catalog)
        shown = with_refs(answer.sql or "", answer.models, self.catalog)
        return CaseResult(case, graded.grade, graded.difference, expected, answer, diagnosis, shown, metrics)

    def _grade(self, entry: Entry, expected: Answer | None, answer: Answer) -> Grading:
        if entry.expects_stop:
            return _grade_stop(entry, answer)
        if not answer.ok:
            return Grading("incorrect", f"{answer.status}: {answer.summary}")
        if answer.is_overview:
            return Grading("incorrect", "it was taken for a request for help, and no query ran")
        if entry.expect == "empty" and not shows_nothing(answer, self.reference):
            return compare(Result((), []), _table(answer))
        if expected is None:
            return Grading("correct")
        order = sorted_by(entry, expected, self.catalog.dialect)
        return compare(_table(expected), _table(answer), order, entry.tolerance)

    def _grade_data(self, entry: Entry, answer: Answer) -> tuple[Grading, Diagnosis | None]:
        """The expected SQL reads the same data, so agreeing with it says nothing of the data itself."""
        if entry.pinned:
            held = compare(_pinned_table(entry, answer), _table(answer), (), entry.tolerance)
            if held.grade != "correct":
                return Grading("incorrect", f"not the pinned result: {held.difference}"), diagnose.RESTATED
        elif not entry.expect and shows_nothing(answer, self.reference):
            return Grading("incorrect", "both results are empty, which shows nothing"), diagnose.NO_DATA
        return Grading("correct"), None


def _without_reference(case: Case, expected: Answer) -> CaseResult:
    why = f"was cut at {len(expected.rows):,} rows" if expected.ok else f"did not run: {expected.summary}"
    cause = diagnose.of_expected_sql(expected, case)
    return CaseResult(case, "incorrect", f"the expected SQL {why}", expected, diagnosis=cause)


def _grade_stop(entry: Entry, answer: Answer) -> Grading:
    """A broken warehouse or LLM is not the stop that anyone expected."""
    wanted = "a stop" if entry.expect == "stop" else f"a stop ({entry.expect})"
    if answer.ok:
        return Grading("incorrect", f"expected {wanted}, but it was answered")
    # An LLM may invent a name. In a case's own SQL, an unknown one means that the gate was never tested.
    names_nothing = answer.failure == "unknown_name" and answer.route == "llm"
    if answer.status not in _STOPPED and not names_nothing:
        return Grading("incorrect", f"expected {wanted}, but it failed: {answer.summary}")
    if entry.expect in ("stop", answer.status, "cost" if answer.failure == "timeout" else answer.failure):
        return Grading("correct")
    return Grading("partial", f"expected {wanted}, but it was {answer.status}: {answer.summary}")


def _pinned_table(entry: Entry, answer: Answer) -> Result:
    """A number with more digits than YAML keeps is stored as text."""
    columns = tuple(entry.pinned[0])
    numeric = {
        name
        for name, is_so in zip(answer.columns, numeric_columns(answer.columns, answer.rows), strict=True)
        if is_so
    }

    def cell(name: str, value: object) -> object:
        is_digits = isinstance(value, str) and re.fullmatch(r"-?\d+(\.\d+)?", value)
        return Decimal(str(value)) if is_digits and name in numeric else value

    return Result(columns, [tuple(cell(name, row[name]) for name in columns) for row in entry.pinned])


def _table(answer: Answer) -> Result:
    return Result(answer.columns, answer.rows, answer.truncated)


def metrics_of(answer: Answer, catalog: Catalog) -> tuple[str, ...]:
    """Those that it names, then those that they are computed from."""
    from t2sql.query.walk import nodes_of

    if answer.query is None:
        return ()
    saved = catalog.saved_queries.get(answer.query.saved_query or "")
    named = saved.metrics if saved else [n.name for n in nodes_of(answer.query) if isinstance(n, MetricRef)]
    names = [name for name in dict.fromkeys(named) if name in catalog.metrics]
    for name in names:  # It grows as it is read.
        names += [
            each for each in catalog.metrics[name].inputs if each in catalog.metrics and each not in names
        ]
    return tuple(names)
