"""Running cases: the expected SQL, then the question, both through the one pipeline."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from t2sql.answer import Answer
from t2sql.catalog.types import Catalog
from t2sql.pipeline import Pipeline
from t2sql.query.types import MetricRef
from t2sql.settings import Limits
from t2sql.settings.section import validated
from t2sql.verified.entry import BadEntry, Entry
from t2sql.verify import diagnose
from t2sql.verify.cases import Case
from t2sql.verify.compare import Comparison, compare
from t2sql.verify.order import sorted_by
from t2sql.verify.refs import with_refs
from t2sql.verify.result import Result
from t2sql.warehouse import results

_STOPPED = ("clarify", "refused", "blocked")


def run_cases(
    pipeline: Pipeline, cases: Sequence[Case], tested: Pipeline | None = None, *, own_limits: bool = True
) -> Iterator[Result]:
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


@dataclass(frozen=True)
class _Run:
    reference: Pipeline
    tested: Pipeline
    today: date
    own_limits: bool

    @property
    def catalog(self) -> Catalog:
        return self.reference.workspace.access.visible

    def result(self, case: Case) -> Result:
        entry = case.entry
        if isinstance(entry, BadEntry):
            return Result(case, "incorrect", entry.fault, diagnosis=diagnose.of_bad_entry(case))
        today = entry.today or self.today
        sql = case.sql(today)
        expected = self.reference.run(sql, today=today) if sql and entry.question else None
        if expected and (expected.truncated or not expected.ok):
            return _without_reference(case, expected)
        tested = self._under(entry.limits) if entry.limits and self.own_limits else self.tested
        if entry.question:
            answer = tested.ask(entry.question, today=today, without_verified=(entry.id,))
        else:
            answer = tested.run(sql, today=today)
        graded = self._grade(entry, expected, answer)
        metrics = _metrics_of(answer, self.catalog)
        diagnosis = None
        if graded.grade == "partial" and answer.ok:
            diagnosis = diagnose.ONLY_THE_FORM
        elif graded.grade != "correct":
            diagnosis = diagnose.of_answer(entry, expected, answer, metrics, self.catalog)
        shown = with_refs(answer.sql or "", answer.models, self.catalog)
        return Result(case, graded.grade, graded.difference, expected, answer, diagnosis, shown, metrics)

    def _under(self, limits: Mapping[str, object]) -> Pipeline:
        """A question file can lower a limit, and never raise one."""
        workspace = self.tested.workspace
        both = validated(Limits, limits), workspace.settings.limits
        lowest = {f"limits.{name}": min(getattr(each, name) for each in both) for name in limits}
        limited = with_settings(self.tested, lowest)
        if workspace.settings.model:
            limited.workspace.llm = workspace.llm  # One budget for the whole run.
        return limited

    def _grade(self, entry: Entry, expected: Answer | None, answer: Answer) -> Comparison:
        if entry.expects_stop:
            return _grade_stop(entry, answer)
        if not answer.ok:
            return Comparison("incorrect", f"{answer.status}: {answer.summary}")
        if answer.is_overview:
            return Comparison("incorrect", "it was taken for a request for help, and no query ran")
        if entry.expect == "empty" and answer.status != "empty":
            return compare(results.Result((), []), _table(answer))
        if expected is None:
            return Comparison("correct")
        order = sorted_by(entry, expected, self.catalog.dialect)
        return compare(_table(expected), _table(answer), order, entry.tolerance)


def _without_reference(case: Case, expected: Answer) -> Result:
    why = f"was cut at {len(expected.rows):,} rows" if expected.ok else f"did not run: {expected.summary}"
    cause = diagnose.of_expected_sql(expected, case)
    return Result(case, "incorrect", f"the expected SQL {why}", expected, diagnosis=cause)


def _grade_stop(entry: Entry, answer: Answer) -> Comparison:
    """A broken warehouse or LLM is not the stop that anyone expected."""
    wanted = "a stop" if entry.expect == "stop" else f"a stop ({entry.expect})"
    if answer.ok:
        return Comparison("incorrect", f"expected {wanted}, but it was answered")
    # An LLM may invent a name. In a case's own SQL, an unknown one means that the gate was never tested.
    names_nothing = answer.failure == "unknown_name" and answer.route == "llm"
    if answer.status not in _STOPPED and not names_nothing:
        return Comparison("incorrect", f"expected {wanted}, but it failed: {answer.summary}")
    if entry.expect in ("stop", answer.status, "cost" if answer.failure == "timeout" else answer.failure):
        return Comparison("correct")
    return Comparison("partial", f"expected {wanted}, but it was {answer.status}: {answer.summary}")


def _table(answer: Answer) -> results.Result:
    return results.Result(answer.columns, answer.rows, answer.truncated)


def _metrics_of(answer: Answer, catalog: Catalog) -> tuple[str, ...]:
    """Those that it names, then those that they are computed from."""
    from t2sql.llm.query_json import nodes_of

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
