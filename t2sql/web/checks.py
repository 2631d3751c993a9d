"""The Checks page: `t2sql verify`, with both sides of each comparison, and saving a question for it."""

from dataclasses import dataclass, replace
from datetime import datetime

from fastapi import APIRouter, Response

from t2sql.conversation import own_entry
from t2sql.errors import SetupError
from t2sql.history.entry import storable
from t2sql.history.filters import VERIFY
from t2sql.project import file_stamp
from t2sql.settings.section import Section
from t2sql.verified.entry import Entry
from t2sql.verified.files import find_files
from t2sql.verify.cases import Case, load_cases
from t2sql.verify.report.data import result_data
from t2sql.verify.result import CaseResult
from t2sql.verify.runner import run_cases
from t2sql.verify.save import save_question, trial_case
from t2sql.web.answers import answer_view
from t2sql.web.memory import Memory
from t2sql.web.replies import Current, Emit, Json, TheMemory, ThePipeline, hidden_names, streamed
from t2sql.workspace import Workspace

router = APIRouter()


@dataclass(frozen=True)
class Chosen(Section):
    ids: tuple[str, ...] = ()  # none: all


@dataclass(frozen=True)
class SaveRequest(Section):
    question: str


@router.get("/checks")
def cases(workspace: Current, memory: TheMemory) -> Json:
    found = load_cases(workspace)
    permitted = [case for case in found if is_permitted(case, workspace)]
    return Json({"cases": _listed(permitted, workspace, memory), "withheld": len(found) - len(permitted)})


@router.post("/checks")
def run(pipeline: ThePipeline, workspace: Current, memory: TheMemory, chosen: Chosen) -> Response:
    """The first line has the cases as their files are now. Each later one has a grade, by its place there."""
    permitted = [case for case in load_cases(workspace) if is_permitted(case, workspace)]
    places = [at for at, case in enumerate(permitted) if not chosen.ids or case.id in chosen.ids]
    version = project_version(workspace)

    def work(emit: Emit) -> None:
        emit({"cases": _listed(permitted, workspace, memory), "running": places})
        results = run_cases(replace(pipeline, interface=VERIFY), [permitted[at] for at in places])
        for at, result in zip(places, results, strict=True):
            view = _result_view(result)
            emit({"at": at, "result": view})  # A run that was cancelled ends here, and leaves no grade.
            memory.keep(_key(result.case, version), view)

    return streamed(work)


@router.post("/history/{entry_id}/save")
def save(pipeline: ThePipeline, workspace: Current, entry_id: int, wording: SaveRequest) -> Json:
    """Only a check that passes: a follow-up's words, asked alone, may mean something else."""
    logged, question = own_entry(workspace, entry_id), storable(wording.question)
    [trial] = run_cases(replace(pipeline, interface=VERIFY), [trial_case(workspace, logged, question)])
    if not trial.passed:
        alone = trial.answer if trial.answer and trial.answer.ok else None
        read_as = f" It is read as: {alone.reading}" if alone and alone.reading else ""
        raise SetupError(
            "Not saved: asked by itself, that wording does not give this answer. Say the whole question.\n"
            f"{trial.difference[:1].upper()}{trial.difference[1:].rstrip('.')}.{read_as}"
        )
    saved = save_question(workspace, logged, question=question)
    return Json({"id": saved.id, "paths": [path.name for path in saved.paths]})


def is_permitted(case: Case, workspace: Workspace) -> bool:
    """Expected SQL that names what the role may not see is not for it to read. Other faults are graded."""
    if not case.question or not (sql := case.sql(workspace.settings.current_date())):
        return True
    report = workspace.checker.check(sql, grain=False)
    if report.reads_hidden:
        return False
    return report.sql is not None or not hidden_names(workspace).named_in(sql)


def project_version(workspace: Workspace) -> tuple[object, ...]:
    """All that an answer depends on, but for the data."""
    project, settings = workspace.project, workspace.settings
    verified = tuple(map(file_stamp, find_files(project, settings, "verified")))
    catalog = workspace.access.visible.fingerprint
    return catalog, verified, project.last_run, repr(settings), settings.current_date()


def graded_now() -> str:
    return datetime.now().astimezone().isoformat()


def _key(case: Case, version: object) -> tuple[object, ...]:
    """A grade belongs to the text that was graded."""
    return "grade", repr(case.entry), version


def _listed(cases: list[Case], workspace: Workspace, memory: Memory) -> list[dict[str, object]]:
    version = project_version(workspace)
    return [
        {"id": case.id, "question": case.question, "result": memory.recall(_key(case, version))}
        for case in cases
    ]


def _result_view(result: CaseResult) -> dict[str, object]:
    sides = {"expected": result.expected, "answer": result.answer}
    # With no `outputs` cells are shown as they are, so that equal values look equal.
    views = {
        side: answer and answer_view(replace(answer, outputs=(), query=None, explanation=None))
        for side, answer in sides.items()
    }
    entry = result.case.entry
    expect = entry.expect if isinstance(entry, Entry) else None
    return result_data(result) | views | {"expect": expect, "graded_at": graded_now()}
