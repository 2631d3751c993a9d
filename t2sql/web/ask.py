"""The Ask page."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import StringConstraints

from t2sql import conversation
from t2sql.errors import Stop
from t2sql.history.entry import Entry, storable
from t2sql.language import Language
from t2sql.query.types import Query
from t2sql.settings.section import Section
from t2sql.verify.save import save_question
from t2sql.web.answers import answer_view
from t2sql.web.replies import Current, Emit, Json, ThePipeline, streamed
from t2sql.workspace import Workspace

SAMPLES = 6
COMPLETIONS = 8
FOLLOW_UPS = {"en": ("by month", "last year", "top 5"), "ko": ("월별로", "작년", "상위 5개")}

router = APIRouter()


@dataclass(frozen=True)
class Wording(Section):
    question: str


@dataclass(frozen=True)
class Question(Wording):
    follows: int | None = None


@router.post("/ask")
async def ask(pipeline: ThePipeline, asked: Question) -> Response:
    def work(emit: Emit) -> None:
        question = storable(asked.question)
        answer = conversation.ask(pipeline, question, asked.follows, lambda stage: emit({"stage": stage}))
        emit({"answer": answer_view(answer) | {"can_be_followed": conversation.can_be_followed(answer)}})

    return streamed(work)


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


@router.get("/completions")
def completions(pipeline: ThePipeline, text: Annotated[str, StringConstraints(max_length=200)]) -> Json:
    typed, terms = conversation.complete(text, pipeline.current().planner.terms())
    return Json({"typed": typed, "terms": sorted(terms, key=len)[:COMPLETIONS]})


@router.get("/history/{entry_id}/follow-ups")
def follow_ups(workspace: Current, entry_id: int) -> Json:
    with workspace.warehouse.session():
        return Json(list(_follow_ups(workspace, conversation.own_entry(workspace, entry_id))))


@router.post("/history/{entry_id}/save")
def save(workspace: Current, entry_id: int, wording: Wording) -> Json:
    saved = save_question(
        workspace, conversation.own_entry(workspace, entry_id), question=storable(wording.question)
    )
    return Json({"id": saved.id, "paths": [path.name for path in saved.paths]})


def _follow_ups(workspace: Workspace, entry: Entry) -> Iterator[str]:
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
