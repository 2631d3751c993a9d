"""The Changes page: `t2sql verify --against`, or what a change did to the numbers."""

import glob
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from t2sql.errors import SetupError
from t2sql.history.filters import VERIFY
from t2sql.settings.section import Section
from t2sql.verify.against.compared import Compared, Impact
from t2sql.verify.against.job import Against, compare_targets
from t2sql.verify.cases import load_cases
from t2sql.verify.report import impact as told
from t2sql.verify.report.wording import Table
from t2sql.warehouse.profile import load_target, target_names
from t2sql.web.checks import graded_now, is_permitted, project_version
from t2sql.web.replies import Current, Emit, Json, TheMemory, ThePipeline, hidden_names, streamed
from t2sql.workspace import Workspace

router = APIRouter(prefix="/changes")


@dataclass(frozen=True)
class ComparisonRequest(Section):
    against: str


async def _state(request: Request) -> Path | None:
    """From `t2sql serve --state`: a request never names a path."""
    state: Path | None = request.app.state.dbt_state
    return state


@router.get("")
def targets(workspace: Current, memory: TheMemory, against: str = "") -> Json:
    """With the last comparison, if the project is still as it was then."""
    own = load_target(workspace.project).name
    # A role that is tied to one target may not compare.
    others = [] if workspace.settings.active_role.target else target_names(workspace.project)
    others = [name for name in others if name != own]
    chosen = against if against in others else next(iter(others), "")
    impact = memory.recall(_key(workspace, chosen))
    return Json({"target": own, "others": others, "against": chosen, "impact": impact})


@router.post("")
def compare(
    pipeline: ThePipeline,
    workspace: Current,
    memory: TheMemory,
    state: Annotated[Path | None, Depends(_state)],
    wanted: ComparisonRequest,
) -> Response:
    job = Against(wanted.against, only=_permitted_ids(workspace), state=state)
    key = _key(workspace, wanted.against)

    def work(emit: Emit) -> None:
        def watch(results: Iterable[Compared], total: int) -> Iterator[Compared]:
            for done, result in enumerate(results, 1):
                emit({"done": done, "total": total})
                yield result

        view = _impact_view(compare_targets(replace(pipeline, interface=VERIFY), job, watch), workspace)
        emit({"impact": view})
        memory.keep(key, view)

    return streamed(work)


def _key(workspace: Workspace, against: str) -> tuple[object, ...]:
    cases = tuple(repr(case.entry) for case in load_cases(workspace, needs_expectation=False))
    return "impact", against, cases, project_version(workspace)


def _permitted_ids(workspace: Workspace) -> list[str]:
    """As patterns for `only`, where none means all."""
    cases = load_cases(workspace, needs_expectation=False)
    permitted = [glob.escape(case.id) for case in cases if is_permitted(case, workspace)]
    if cases and not permitted:
        raise SetupError("Every canned question reads what this role may not, so none can be compared.")
    return permitted if len(permitted) < len(cases) else []


def _impact_view(impact: Impact, workspace: Workspace) -> dict[str, object]:
    scrub = hidden_names(workspace).scrub
    return {
        "passed": not impact.reasons,
        "verdict": scrub(told.verdict(impact)),
        "compared_at": graded_now(),
        "moved": _table(told.moved_table(impact)),
        "groups": [
            {"question": result.check.question, "by": result.by, "table": _table(told.groups_table(result))}
            for result in told.moved(impact)
            if result.groups
        ],
        "causes": [
            {"text": scrub(text), "findings": list(map(scrub, findings))}
            for text, findings in told.cause_lines(impact)
        ],
        "notes": list(map(scrub, (*told.remark_lines(impact), *impact.notes))),
    }


def _table(table: Table) -> dict[str, object]:
    names, rows = table
    return {"columns": [{"name": it, "numeric": it in told.FIGURE_COLUMNS} for it in names], "rows": rows}
