"""The Checks page: `t2sql verify`, with both sides of each comparison."""

from dataclasses import dataclass, replace

from fastapi import APIRouter, Response

from t2sql.settings.section import Section
from t2sql.verified.entry import Entry
from t2sql.verify.cases import Case, load_cases
from t2sql.verify.report.data import result_data
from t2sql.verify.result import Result
from t2sql.verify.runner import run_cases
from t2sql.web.answers import answer_view
from t2sql.web.replies import Current, Emit, Json, ThePipeline, streamed
from t2sql.workspace import Workspace

router = APIRouter(prefix="/checks")


@dataclass(frozen=True)
class Chosen(Section):
    ids: tuple[str, ...] = ()  # none: all


@router.get("")
def cases(workspace: Current) -> Json:
    found = load_cases(workspace)
    listed = [{"id": case.id, "question": case.question} for case in found if _permitted(case, workspace)]
    return Json({"cases": listed, "withheld": len(found) - len(listed)})


@router.post("")
def run(pipeline: ThePipeline, workspace: Current, chosen: Chosen) -> Response:
    wanted = [case for case in load_cases(workspace) if not chosen.ids or case.id in chosen.ids]
    permitted = [case for case in wanted if _permitted(case, workspace)]

    def work(emit: Emit) -> None:
        for result in run_cases(replace(pipeline, interface="verify"), permitted):
            emit({"result": _result_view(result)})

    return streamed(work, stop_if_left=True)


def _permitted(case: Case, workspace: Workspace) -> bool:
    """Expected SQL that the role may not run is not for it to read, either."""
    if not case.question or not (sql := case.sql(workspace.settings.current_date())):
        return True
    return workspace.checker.check(sql, grain=False).verdict != "forbidden"


def _result_view(result: Result) -> dict[str, object]:
    sides = {"expected": result.expected, "answer": result.answer}
    # With no `outputs` cells are shown as they are, so that equal values look equal.
    views = {side: answer and answer_view(replace(answer, outputs=())) for side, answer in sides.items()}
    entry = result.case.entry
    return result_data(result) | views | {"expect": entry.expect if isinstance(entry, Entry) else None}
