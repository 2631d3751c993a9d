"""From a plan to its rows: compile, check, estimate, run. No SQL reaches the warehouse another way."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import date
from typing import TYPE_CHECKING, Any

from t2sql.answer import Answer, Plan
from t2sql.catalog.builds import lag_notes
from t2sql.errors import Failure, Stop, StopStatus
from t2sql.language import Language
from t2sql.workspace import Progress, Workspace

if TYPE_CHECKING:
    from t2sql.check.claims import Claim, Status
    from t2sql.check.report import Report
    from t2sql.query.compiled import Compiled
    from t2sql.query.types import Query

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
        answer.is_follow_up, answer.whole_question = plan.is_follow_up, plan.whole_question
        try:
            with self.workspace.warehouse.session():
                if plan.query and plan.query.explain:
                    self._explain(plan.query, answer)
                    return answer
                compiled = self._compile(plan.query, answer) if plan.query else None
                sql = compiled.sql if compiled else plan.sql or ""
                # Only a person's own comment may allow a finding.
                runnable = self._check(sql, answer, allow_comments=plan.route != "llm" and not plan.query)
                if self.dry_run:
                    self._estimate(runnable, answer)
                    return answer
                self._run(runnable, compiled, answer)
                self._check_result(sql, answer)
                if compiled:
                    self._note_ties(compiled, answer)
                self._note_zone(answer)
                self._summarize(answer, compiled)
                if compiled:
                    self._mark_incomplete_years(answer, compiled)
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

    def _explain(self, query: Query, answer: Answer) -> None:
        """Each of its queries passes the gate and the limits by itself."""
        from t2sql.explain.periods import PeriodChange, coverage_of
        from t2sql.present.explanation import tell_explanation

        compiler = self.workspace.compiler
        change = PeriodChange(query, compiler, self.today, self.language)
        if self.dry_run:
            sql = self._compile(change.sides(change.query)[1], answer).sql
            return self._estimate(self._check(sql, answer, allow_comments=False), answer)
        steps: dict[Query, Answer] = {}

        def fetch(each: Query) -> list[tuple[Any, ...]] | None:
            step = steps[each] = self._step(each)
            return None if step.truncated else step.rows

        explanation = change.explain(fetch)
        answer.rest_on([steps[each] for each in change.evidence(explanation)], steps.values())
        self._note_zone(answer)
        self._cover(
            answer, lambda: coverage_of(query.measures[0], change.periods, compiler.graph, self.today)
        )
        return tell_explanation(answer, explanation)

    def _step(self, query: Query) -> Answer:
        """A further query of our own, with no summary. May raise Stop."""
        step = Answer(self.question)
        sql = self._compile(query, step).sql
        self._run(self._check(sql, step, allow_comments=False), None, step)
        self._check_result(sql, step)
        return step

    def _cover(self, answer: Answer, coverage: Callable[[], Query]) -> None:
        """If the data's first and last days can't be learned, no growth is stated."""
        from t2sql.query.coverage import covered

        with suppress(Stop):
            [row] = self._step(coverage()).rows
            answer.covered, answer.dated = covered(row), row[:2]

    def _compile(self, query: Query, answer: Answer) -> Compiled:
        with self.stage("compile"):
            compiled = self.workspace.compiler.compile(query, self.today, self.language)
        answer.reading, answer.outputs = compiled.reading, compiled.outputs
        answer.notes += compiled.notes
        self._confirm_versions(compiled)
        return compiled

    def _check(self, sql: str, answer: Answer, *, allow_comments: bool) -> str:
        with self.stage("check"):
            report = self.workspace.checker.check(
                sql,
                probe=self.workspace.probe,
                confirm=not self.dry_run,
                allow_comments=allow_comments,
                grain=self.prove_grain,
            )
        answer.sql, answer.checked_sql, answer.verdict = report.sql or sql, sql, report.verdict
        answer.findings, answer.fix, answer.proof = report.findings, report.fix, report.proof
        answer.models, answer.columns_read = report.models, report.columns
        models = self.workspace.catalog.models
        answer.domains = tuple(sorted({models[name].domain for name in report.models}))
        answer.notes += lag_notes(self.workspace.catalog, report.models)
        answer.claims = (*report.claims, *self._unconfirmed(report))
        if not report.may_run or report.sql is None:
            raise _stop_for(report)
        return report.sql

    def _unconfirmed(self, report: Report) -> Iterator[Claim]:
        """What keeps an answer from being called proved, apart from the checker's own doubts."""
        from t2sql.check.claims import Claim

        for name in report.models:
            if name in self.workspace.catalog.partial:
                yield Claim(name, kind="complete", status="no_probe")
        if self.dry_run or not self.prove_grain:
            status: Status = "dry_run" if self.dry_run else "no_probe"
            yield Claim("", kind="other", text="the declared keys hold", status=status)

    def _admitted(self, sql: str) -> str:
        """Checks a further query of our own, whose findings are no part of the answer."""
        return self._check(sql, Answer(sql), allow_comments=False)

    def _confirm_versions(self, compiled: Compiled) -> None:
        """Blocks a join in which a row could match two versions of a record. The gate alone allows that."""
        for model, query in compiled.version_counts:
            try:
                self._admitted(self.workspace.compiler.compile(query, self.today).sql)
            except Stop as stop:
                if stop.failure != "grain":
                    raise
                reason = f"Versions in {model} overlap, or may, so a row could count under two of them."
                raise Stop("blocked", "grain", f"{reason} Each must end by the start of the next.") from stop

    def _estimate(self, sql: str, answer: Answer) -> None:
        with self.stage("run"):
            answer.estimate = self.workspace.warehouse.estimate(sql, self._cheaper_filter(answer.models))
        answer.notes += answer.estimate.unapplied
        answer.summary = "Checked and estimated, not run."

    def _run(self, sql: str, compiled: Compiled | None, answer: Answer) -> None:
        """A top N runs as its lookahead, so that one scan also shows a tie at the cut."""
        warehouse, top = self.workspace.warehouse, compiled.lookahead if compiled else None
        if top and top.limit > warehouse.limits.max_rows:
            top = None  # The row cap cuts first.
        sql, max_rows = (self._admitted(top.sql), top.limit + 1) if top else (sql, None)
        with self.stage("run"):
            result = warehouse.run(sql, max_rows, self._cheaper_filter(answer.models))
        answer.columns, answer.rows, answer.truncated = result.columns, result.rows, result.truncated
        if top:
            answer.columns, answer.tied = result.columns[: top.width], top.ends_in_tie(result.rows)
            answer.rows = [row[: top.width] for row in result.rows[: top.limit]]
        answer.estimate = result.estimate
        answer.notes += result.estimate.unapplied

    def _note_ties(self, compiled: Compiled, answer: Answer) -> None:
        from t2sql.query.wording import Wording

        say = Wording(self.language).say
        if answer.tied:
            answer.notes += (say("note.tie"),)
        for query in compiled.inner_limits:
            if (inner := self.attempt(Plan(None, query))).tied:
                answer.notes += (say("note.inner_tie", query=inner.reading),)

    def _note_zone(self, answer: Answer) -> None:
        from t2sql.query.wording import Wording
        from t2sql.query.zones import keeps_own_zone, zoned_among

        catalog = self.workspace.catalog
        zoned = zoned_among(catalog, answer.columns_read)
        if zoned and (zone := self.workspace.warehouse.timezone):
            unconverted = answer.query is None and any(keeps_own_zone(it, catalog.dialect) for it in zoned)
            note = "note.own_zone" if unconverted else "note.zone"
            answer.notes += (Wording(self.language).say(note, zone=zone),)

    def _check_result(self, sql: str, answer: Answer) -> None:
        """A list of rows has no aggregate to prove, but a broken key would repeat its rows too."""
        with self.stage("check"):
            finding = self.workspace.checker.check_result(sql, answer.rows) if self.prove_grain else None
        if finding:
            answer.verdict, answer.findings, answer.proof = "unsafe", (finding, *answer.findings), ()
            raise Stop("blocked", "grain", finding.message)

    def _summarize(self, answer: Answer, compiled: Compiled | None) -> None:
        from t2sql.present.comparison import find_comparison
        from t2sql.present.summary import is_trend, summarize

        query = compiled.query if compiled else None  # with the dates of fiscal periods
        if compiled and (coverage := compiled.coverage) and is_trend(answer):
            self._cover(answer, lambda: coverage)
        elif found := find_comparison(replace(answer, query=query)):
            from t2sql.explain.periods import coverage_of

            graph = self.workspace.compiler.graph
            self._cover(answer, lambda: coverage_of(found.measure, found.periods, graph, self.today))
            named = found.with_changes_named(replace(answer, query=query))
            answer.reading, answer.outputs = named.reading, named.outputs
        with self.stage("summary"):
            if _holds_nothing(answer):
                answer.status = "empty"
            answer.summary = self._why_empty(answer) or summarize(replace(answer, query=query))

    def _mark_incomplete_years(self, answer: Answer, compiled: Compiled) -> None:
        """A year's number does not tell the summary its dates."""
        from t2sql.query.periods import cuts_asked, cuts_of
        from t2sql.query.wording import Wording, sentence_case

        years = [(at, output) for at, output in enumerate(answer.outputs) if output.year_number]
        if len(years) != 1 or not (compiled.query and compiled.query.measures and answer.rows):
            return
        if coverage := compiled.coverage:
            self._cover(answer, lambda: coverage)
        [(at, output)], calendar = years, self.workspace.compiler.calendar
        cuts = [*cuts_asked(compiled.query), *cuts_of(filter(None, [answer.covered]))]
        for number in sorted({int(row[at]) for row in answer.rows if row[at] is not None}):
            with suppress(Stop, ValueError):  # The calendar does not reach that year.
                start, end = calendar.year(number, fiscal=output.fiscal)
                if start <= self.today < end or any(start < day < end for day in cuts):
                    said = Wording(self.language).say("summary.partial_year", label=output.label, year=number)
                    answer.summary += f" {sentence_case(said)}"

    def _why_empty(self, answer: Answer) -> str | None:
        if answer.status != "empty" or answer.query is None:
            return None
        from t2sql.query.empty import explain_empty

        def run(sql: str) -> list[tuple[Any, ...]]:
            return list(map(tuple, self.workspace.probe(self._admitted(sql))))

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


def _holds_nothing(answer: Answer) -> bool:
    """A sum over no rows comes back as one row of NULL. A listed row or a group is there, NULL or not."""
    if len(answer.rows) != 1 or any(output.role in ("detail", "group") for output in answer.outputs):
        return not answer.rows
    return all(cell is None for cell in answer.rows[0])
