"""The one way from a question, or from SQL, to an answer. Every interface goes through it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from t2sql.answer import Answer, Plan, Route
from t2sql.cancellation import cancelled, is_cancelled
from t2sql.errors import SetupError, Stop, internal_error
from t2sql.execution import Execution
from t2sql.language import Language
from t2sql.workspace import Progress, Workspace

if TYPE_CHECKING:
    from t2sql.check.report import Report
    from t2sql.query.types import Query

T = TypeVar("T")
R = TypeVar("R")

MAX_QUESTION = 10_000  # characters, on any route. The built-in planner reads fewer.
_NOT_UNDERSTOOD = ("not_understood", "unknown_name", "unknown_value", "unsupported", "off_topic")


@dataclass
class Pipeline:
    workspace: Workspace
    interface: str = "api"
    # For ablations. Access, read-only and the time-out have no switch.
    llm_only: bool = False
    prove_grain: bool = True

    def ask(
        self,
        question: str,
        *,
        previous: Answer | None = None,
        today: date | None = None,
        dry_run: bool = False,
        without_verified: Collection[str] = (),
        on_stage: Progress = lambda _: None,
    ) -> Answer:
        """`previous` is the answer that a follow-up edits. `without_verified` hides entries by id."""
        from t2sql.language.vocabulary import detect_language

        steps: Callable[[Execution], Answer] = partial(
            self._route, previous=previous, without_verified=without_verified
        )
        if len(question) > MAX_QUESTION:  # Only its start is kept, also in the log.
            question, steps = question[:200] + "...", _too_long
        follows = previous.id if previous else None
        return self._answer(question, detect_language(question), steps, today, dry_run, on_stage, follows)

    def run(
        self, query: str | Query, *, today: date | None = None, dry_run: bool = False, trusted: bool = True
    ) -> Answer:
        """SQL, or a structured query, that someone else wrote. An LLM's is not `trusted`."""
        route: Route | None = None if trusted else "llm"
        plan = Plan(route, sql=query) if isinstance(query, str) else Plan(route, query)
        plan = replace(plan, confidence=None)
        return self._answer(plan.sql or "", "en", lambda work: work.attempt(plan), today, dry_run)

    def check(self, sql: str, *, probe: bool = False, trusted: bool = True) -> Report:
        """Without `probe` it never touches the warehouse."""
        workspace = self.current() if probe else self._refreshed()
        return workspace.checker.check(sql, probe=workspace.probe if probe else None, allow_comments=trusted)

    def each(self, work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """A batch, in order: on one connection, or in threads when it may have to wait for an LLM."""
        if not self.workspace.settings.model:
            with self.workspace.warehouse.session():
                yield from map(work, items)
            return
        from concurrent.futures import ThreadPoolExecutor

        workspace = self.current()
        workspace.llm.start_batch()
        threads = ThreadPoolExecutor(workspace.settings.llm.concurrency)
        try:
            yield from threads.map(work, items)
        except KeyboardInterrupt:
            self.workspace.warehouse.cancel()
            raise
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def current(self) -> Workspace:
        """The project as it is now, with the warehouse's columns if it can be reached."""
        with suppress(Stop, SetupError):
            self.workspace = self._refreshed().with_warehouse_columns()
        return self._refreshed()

    def _route(self, work: Execution, previous: Answer | None, without_verified: Collection[str]) -> Answer:
        """A verified question, else the built-in planner, else the LLM if there is one."""
        if overview := _screen(work, previous):
            return overview
        if not self.llm_only:
            answer = _without_llm(work, previous, without_verified)
            if not work.workspace.settings.model and answer.failure in _NOT_UNDERSTOOD:
                return _with_next_steps(answer, work, without_verified)
            if not (work.workspace.settings.model and _llm_may_do_better(answer)):
                return answer
        llm = work.workspace.llm
        return llm.answer(work.question, work.today, work.attempt, previous, work.on_stage, without_verified)

    def _refreshed(self) -> Workspace:
        self.workspace = workspace = self.workspace.refreshed()
        return workspace

    def _answer(
        self,
        question: str,
        language: Language,
        steps: Callable[[Execution], Answer],
        today: date | None,
        dry_run: bool,
        on_stage: Progress = lambda _: None,
        follows: int | None = None,
    ) -> Answer:
        workspace = self._refreshed()
        today = today or workspace.settings.current_date()
        work = Execution(workspace, question, language, today, dry_run, self.prove_grain, on_stage)
        try:
            with work.stage("catalog"):
                self.workspace = work.workspace = workspace.with_warehouse_columns()
            answer = steps(work)
        except Stop as stop:
            answer = work.stopped(stop)
        except SetupError:
            raise
        except Exception as error:  # A fault on one input must not cost a batch its other answers.
            answer = work.stopped(internal_error(error))
        if not answer.ok and is_cancelled():  # A probe that was cut short looks like another kind of stop.
            answer.stop(cancelled())
        if answer.failure in _NOT_UNDERSTOOD:
            answer.notes = tuple(dict.fromkeys((*work.workspace.build_notes, *answer.notes)))
        answer.question, answer.language, answer.today = question or answer.reading, language, today
        answer.follows = follows
        answer.usage.seconds |= work.seconds
        answer.id = workspace.history.record(answer, interface=self.interface, role=workspace.settings.role)
        return answer


def _too_long(_: Execution) -> Answer:
    raise Stop(
        "refused", "unsupported", f"The question is longer than {MAX_QUESTION:,} characters. Shorten it."
    )


def _screen(work: Execution, previous: Answer | None) -> Answer | None:
    """The answer to "what can I ask?". Raises Stop for what no route may take."""
    try:
        work.workspace.planner.screen(work.question, previous.query if previous else None)
    except Stop as stop:
        if stop.failure != "help" or not any(map(str.isalpha, work.question)):
            raise
        notes = work.workspace.build_notes
        return Answer(work.question, route="builtin", summary=stop.reason, choices=stop.choices, notes=notes)
    return None


def _without_llm(work: Execution, previous: Answer | None, without_verified: Collection[str]) -> Answer:
    workspace, earlier = work.workspace, previous.query if previous else None
    with workspace.warehouse.session():
        try:
            with work.stage("plan"):
                plan = workspace.verified.match(work.question, work.today, without_verified)
                plan = plan or workspace.planner.plan(work.question, work.today, earlier)
        except Stop as stop:
            return work.stopped(stop)
        return work.attempt(plan)


def _llm_may_do_better(answer: Answer) -> bool:
    """Only the team can say which of its own terms a word means, or mend its data."""
    if answer.failure == "ambiguous":
        return answer.route == "builtin" and not any(answer.meanings)
    if answer.failure == "grain":
        return answer.route == "builtin" and all(it.code != "broken-data" for it in answer.findings)
    return answer.failure in _NOT_UNDERSTOOD


def _with_next_steps(declined: Answer, work: Execution, without_verified: Collection[str]) -> Answer:
    from t2sql.llm import HOW_TO_ADD

    declined.choices += tuple(
        work.workspace.verified.suggestions(work.question, work.today, without_verified)
    )
    if declined.failure != "off_topic":
        declined.notes += (HOW_TO_ADD,)
    return declined
