"""What the interfaces that stay open share: follow-ups, completion, and their role's part of the log."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import cast

from t2sql.answer import Answer, Route, Status
from t2sql.errors import Failure, SetupError, Stop
from t2sql.history.entry import LogEntry
from t2sql.history.filters import NO_ROLE, Filter
from t2sql.pipeline import Pipeline
from t2sql.workspace import Progress, Workspace

MAX_TURNS = 100


def ask(
    pipeline: Pipeline,
    question: str,
    follows: Answer | int | None = None,
    on_stage: Progress = lambda _: None,
    *,
    dry_run: bool = False,
) -> Answer:
    """`follows` is an earlier answer, or its id in the log: a server keeps nothing for a client."""
    workspace = pipeline.workspace
    previous = answer_of(own_entry(workspace, follows)) if isinstance(follows, int) else follows
    if workspace.settings.model:
        workspace.llm.start_batch()  # or a long session would use up the budget of one batch
    return pipeline.ask(question, previous=previous, dry_run=dry_run, on_stage=on_stage)


def can_be_followed(answer: Answer) -> bool:
    return asks_back(answer) or (answer.ok and not answer.is_overview)


def asks_back(answer: Answer) -> bool:
    """What is typed after an LLM's question is the reply to it. The planner's choices stand alone."""
    return answer.status == "clarify" and answer.route == "llm"


def leading_to(workspace: Workspace, entry: LogEntry) -> list[int]:
    """The ids of the entries that were asked one after another, up to this one."""
    ids = [entry.id]
    with suppress(SetupError):
        while entry.follows and len(ids) < MAX_TURNS:
            entry = own_entry(workspace, entry.follows)
            ids.append(entry.id)
    return ids[::-1]


def answer_of(entry: LogEntry) -> Answer:
    """What the log keeps of the question and its stop. It has no rows, and no summary of them."""
    trace = entry.trace
    return Answer(
        entry.question,
        trace["language"],
        status=cast(Status, entry.status),
        route=cast(Route | None, entry.route),
        summary=trace["reason"] or "",
        is_follow_up=trace.get("is_follow_up", False),
        whole_question=trace.get("whole_question"),
        reading=trace["reading"],
        query=entry.query,
        failure=cast(Failure | None, entry.failure),
        choices=tuple(trace["choices"]),
        meanings=tuple(trace.get("meanings", ())),
        missing=entry.missing,
        sql=entry.sql,
        checked_sql=trace["checked_sql"],
        models=tuple(trace["models"]),
        id=entry.id,
        follows=entry.follows,
    )


def own_entry(workspace: Workspace, entry_id: int) -> LogEntry:
    """Another role's entry may name what this one must not see, so it is as if it did not exist."""
    entry = workspace.history.get(entry_id)
    if entry is None or entry.role != workspace.settings.role:
        raise SetupError(f"The history has no entry {entry_id} for this role.")
    return entry


def logged_answer(workspace: Workspace, entry_id: int | None) -> LogEntry:
    """By its id; or else this user's last one."""
    found = workspace.history.last() if entry_id is None else workspace.history.get(entry_id)
    if found is None:
        missing = "no answer yet" if entry_id is None else f"no entry {entry_id}"
        raise SetupError(f"The history has {missing}. Run `t2sql ask`, or see `t2sql history`.")
    return found


def own_entries(workspace: Workspace, matching: Filter) -> Filter:
    return replace(matching, role=workspace.settings.role or NO_ROLE)


def complete(text: str, terms: Collection[str]) -> tuple[int, list[str]]:
    """The terms that the last few words begin, and how many characters of `text` they replace."""
    words = text.split(" ")
    for count in (3, 2, 1):
        typed = " ".join(words[-count:])
        start = typed.lower()
        if found := [term for term in terms if start and term.lower().startswith(start)]:
            return len(typed), found
    return 0, []


def warm_up(pipeline: Pipeline) -> None:
    """Loads what a first question would, before threads race to import it. Nothing is run or logged."""
    workspace = pipeline.current()
    today = workspace.settings.current_date()
    for question in workspace.planner.samples(3, "en"):
        with suppress(Stop, SetupError), workspace.warehouse.session():
            workspace.verified.match(question, today, ())
            if query := workspace.planner.plan(question, today).query:
                workspace.checker.check(workspace.compiler.compile(query, today).sql)
    with suppress(Stop, SetupError):
        workspace.warehouse.estimate("select 1")
