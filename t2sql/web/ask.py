"""The Ask page. A conversation is a list of entries of the log, so the browser's address can hold it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Response
from fastapi import Query as Parameter
from pydantic import StringConstraints

from t2sql import conversation
from t2sql.answer import Answer
from t2sql.errors import SetupError, Stop
from t2sql.history.entry import LogEntry, storable
from t2sql.history.filters import Filter
from t2sql.language import Language
from t2sql.query.types import Query
from t2sql.settings.section import Section
from t2sql.web.answers import answer_view
from t2sql.web.replies import Current, Emit, Json, TheMemory, ThePipeline, streamed
from t2sql.workspace import Workspace

SAMPLES = 6
COMPLETIONS = 8
FOLLOW_UPS = {"en": ("by month", "last year", "top 5"), "ko": ("월별로", "작년", "상위 5개")}

router = APIRouter()


@dataclass(frozen=True)
class QuestionRequest(Section):
    question: str
    follows: int | None = None


@router.post("/ask")
async def ask(pipeline: ThePipeline, memory: TheMemory, asked: QuestionRequest) -> Response:
    def work(emit: Emit) -> None:
        question = storable(asked.question)
        answer = conversation.ask(pipeline, question, asked.follows, lambda stage: emit({"stage": stage}))
        emit({"answer": memory.keep(_key(pipeline.workspace, answer), _card(answer))})

    return streamed(work)


@router.get("/conversation")
def cards(workspace: Current, memory: TheMemory, turn: Annotated[list[int], Parameter()]) -> Json:
    """Nothing is run. Where the rows are gone, a card has what the log keeps."""
    found: list[object] = []
    for entry_id in turn[-conversation.MAX_TURNS :]:
        with suppress(SetupError):  # The role or the log may have changed since.
            entry = conversation.own_entry(workspace, entry_id)
            found.append(memory.recall(_key(workspace, entry)) or _logged_card(entry))
    return Json(found)


@router.get("/project")
def project(workspace: Current) -> Json:
    return Json(
        {
            "name": workspace.catalog.project,
            "adapter": workspace.catalog.adapter,
            "role": workspace.settings.role,
        }
    )


@router.get("/samples")
def samples(workspace: Current, language: Language = "en") -> Json:
    with workspace.warehouse.session():
        return Json(list(workspace.planner.samples(SAMPLES, language)))


@router.get("/last-conversation")
def last_conversation(pipeline: ThePipeline, workspace: Current) -> Json:
    last = workspace.history.last(conversation.own_entries(workspace, Filter(interface=pipeline.interface)))
    return Json(last and {"question": last.question, "turns": conversation.leading_to(workspace, last)})


@router.get("/completions")
def completions(pipeline: ThePipeline, text: Annotated[str, StringConstraints(max_length=200)]) -> Json:
    typed, terms = conversation.complete(text, pipeline.current().planner.terms())
    return Json({"typed": typed, "terms": sorted(terms, key=len)[:COMPLETIONS]})


@router.get("/history/{entry_id}/follow-ups")
def follow_ups(workspace: Current, entry_id: int) -> Json:
    with workspace.warehouse.session():
        return Json(list(_follow_ups(workspace, conversation.own_entry(workspace, entry_id))))


def _key(workspace: Workspace, asked: Answer | LogEntry) -> tuple[object, ...]:
    """Rows are not shown again once the role may see less."""
    return "answer", asked.id, asked.question, workspace.access.visible.fingerprint


def _card(answer: Answer) -> dict[str, Any]:
    return answer_view(answer) | {
        "follows": answer.follows,
        "can_be_followed": conversation.can_be_followed(answer),
        "choices_follow": answer.id if conversation.asks_back(answer) else answer.follows,
    }


def _logged_card(entry: LogEntry) -> dict[str, Any]:
    answer = conversation.answer_of(entry)
    return _card(answer) | {"lacks_result": answer.ok}


def _follow_ups(workspace: Workspace, entry: LogEntry) -> Iterator[str]:
    """Only those that the planner can read, and that would show something new."""
    previous, today = entry.query, workspace.settings.current_date()
    if previous is None:
        return
    for text in FOLLOW_UPS[entry.trace["language"]]:
        with suppress(Stop):
            query = workspace.planner.plan(text, today, previous).query
            if query and _adds_to(query, previous):
                workspace.compiler.compile(query, today)
                yield text


def _adds_to(query: Query, previous: Query) -> bool:
    only_drops_groups = set(query.groups) < set(previous.groups)
    ranks_one_number = query.limit is not None and not query.groups
    return query != previous and not only_drops_groups and not ranks_one_number
