"""From a plan to its rows: compile, check, estimate, run. No SQL reaches the warehouse another way."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING, Any

from t2sql.answer import Answer, Language, Plan
from t2sql.catalog.builds import lag_notes
from t2sql.errors import Failure, Stop, StopStatus
from t2sql.workspace import Progress, Workspace

if TYPE_CHECKING:
    from t2sql.check.report import Report

_STOPS: dict[str, tuple[StopStatus, Failure]] = {
    "unsafe": ("blocked", "grain"),
    "unproven": ("blocked", "grain"),
    "forbidden": ("blocked", "access"),
    "invalid": ("error", "syntax"),
}


@dataclass
class Execution:
    """The work on one question."""

    workspace: Workspace
    question: str
    language: Language
    today: date
    dry_run: bool = False
    prove_grain: bool = True
    on_stage: Progress = lambda _: None
    seconds: dict[str, float] = field(default_factory=dict)

    def attempt(self, plan: Plan) -> Answer:
        answer = Answer(
            self.question, self.language, route=plan.route, query=plan.query, dry_run=self.dry_run
        )
        answer.confidence, answer.source, answer.today = plan.confidence, plan.source, self.today
        answer.parameters, answer.notes = plan.parameters, plan.notes
        try:
            with self.workspace.warehouse.session():
                sql = self._compile(plan, answer)
                # Only a person's own comment may allow a finding.
                runnable = self._check(sql, answer, allow_comments=plan.route != "llm" and not plan.query)
                self._run(runnable, answer)
                self._check_result(sql, answer)
                self._summarize(answer)
        except Stop as stop:
            answer.stop(stop)
            answer.estimate = getattr(stop, "estimate", answer.estimate)
        return answer

    def stopped(self, stop: Stop) -> Answer:
        answer = Answer(self.question, self.language, route="builtin")
        answer.stop(stop)
        return answer

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        self.on_stage(name)
        started = time.perf_counter()
        try:
            yield
        finally:
            self.seconds[name] = self.seconds.get(name, 0.0) + time.perf_counter() - started

    def _compile(self, plan: Plan, answer: Answer) -> str:
        if plan.query is None:
            return plan.sql or ""
        from t2sql.query.reading import describe

        with self.stage("compile"):
            compiled = self.workspace.compiler.compile(plan.query, self.today, self.language)
            answer.reading = describe(plan.query, self.workspace.access.visible, self.language)
        answer.outputs, answer.notes = compiled.outputs, answer.notes + compiled.notes
        return compiled.sql

    def _check(self, sql: str, answer: Answer, *, allow_comments: bool) -> str:
        with self.stage("check"):
            report = self.workspace.checker.check(
                sql, probe=self.workspace.probe, allow_comments=allow_comments, grain=self.prove_grain
            )
        answer.sql, answer.checked_sql, answer.verdict = report.sql or sql, sql, report.verdict
        answer.findings, answer.fix, answer.proof = report.findings, report.fix, report.proof
        answer.models, answer.columns_read = report.models, report.columns
        models = self.workspace.catalog.models
        answer.domains = tuple(sorted({models[name].domain for name in report.models}))
        answer.notes += lag_notes(self.workspace.catalog, report.models)
        if report.verdict != "safe" or report.sql is None:
            raise _stop_for(report)
        return report.sql

    def _run(self, sql: str, answer: Answer) -> None:
        warehouse, advice = self.workspace.warehouse, self._cheaper_filter(answer.models)
        with self.stage("run"):
            if self.dry_run:
                answer.estimate = warehouse.estimate(sql, advice)
            else:
                result = warehouse.run(sql, advice=advice)
                answer.columns, answer.rows = result.columns, result.rows
                answer.truncated, answer.estimate = result.truncated, result.estimate
        answer.notes += answer.estimate.unapplied

    def _check_result(self, sql: str, answer: Answer) -> None:
        """The proof rests on tests, which the data may have broken since they last ran."""
        with self.stage("check"):
            finding = self.workspace.checker.check_result(sql, answer.rows) if self.prove_grain else None
        if finding:
            answer.verdict, answer.findings, answer.proof = "unsafe", (finding, *answer.findings), ()
            raise Stop("blocked", "grain", finding.message)

    def _summarize(self, answer: Answer) -> None:
        if self.dry_run:
            answer.summary = "Checked and estimated, not run."
            return
        from t2sql.present.summary import summarize

        with self.stage("summary"):
            if _holds_nothing(answer.rows):
                answer.status = "empty"
            answer.summary = self._why_empty(answer) or summarize(answer)

    def _why_empty(self, answer: Answer) -> str | None:
        if answer.status != "empty" or answer.query is None:
            return None
        from t2sql.query.empty import explain_empty

        def run(sql: str) -> list[tuple[Any, ...]]:
            return self.workspace.probe(self._check(sql, Answer(sql), allow_comments=False))

        return explain_empty(answer.query, self.workspace.compiler, self.today, run, self.language)

    def _cheaper_filter(self, names: Sequence[str]) -> str:
        visible = self.workspace.access.visible.models
        fields = []
        for model in (visible[name] for name in names if name in visible):
            times = [key for key, column in model.columns.items() if column.kind in ("date", "timestamp")]
            candidates = [*model.partition_columns, model.time_column, *times]
            fields += [f"{model.name}.{key}" for key in candidates if key in model.columns][:1]
        return f"Narrow it with a period or a filter on {' or '.join(fields[:3])}." if fields else ""


def _stop_for(report: Report) -> Stop:
    status, failure = _STOPS[report.verdict]
    errors = [finding for finding in report.findings if finding.severity == "error"] or report.findings
    code = errors[0].code if errors else ""
    if report.verdict == "invalid" and code.startswith("unknown"):
        failure = "unknown_value" if code == "unknown-value" else "unknown_name"
    if code in ("not-a-select", "several-statements"):
        failure = "write"
    return Stop(status, failure, errors[0].message if errors else f"The query is {report.verdict}.")


def _holds_nothing(rows: list[tuple[Any, ...]]) -> bool:
    """A sum over no rows comes back as one row of NULL."""
    return not rows or (len(rows) == 1 and all(cell is None for cell in rows[0]))
