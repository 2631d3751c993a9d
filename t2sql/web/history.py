"""The History and Statistics pages: the entries of the console's own role."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response

from t2sql.conversation import own_entries, own_entry
from t2sql.history.export import entries_csv
from t2sql.history.filters import OUTCOMES, Filter
from t2sql.history.mend import suggest_mend
from t2sql.history.trace import describe_trace
from t2sql.web.replies import Current, Json

PAGE_SIZE = 50
INTERFACES = ("web", "cli", "prompt", "mcp", "api", "verify")

router = APIRouter()


def _filter(given: Annotated[Filter, Depends()], workspace: Current) -> Filter:
    return own_entries(workspace, given)


Matching = Annotated[Filter, Depends(_filter)]


@router.get("/history")
def entries(
    workspace: Current, matching: Matching, before: Annotated[int | None, Query(ge=1)] = None
) -> Json:
    found = [entry.as_dict() for entry in workspace.history.entries(matching, PAGE_SIZE + 1, before)]
    return Json({"entries": found[:PAGE_SIZE], "more": len(found) > PAGE_SIZE})


@router.get("/history.csv")
def export(workspace: Current, matching: Matching) -> Response:
    return Response(entries_csv(workspace.history.entries(matching), bom=True), media_type="text/csv")


@router.get("/history/choices")
def filter_choices(workspace: Current) -> Json:
    domains = {model.domain for model in workspace.access.visible.models.values()}
    return Json(
        {"domain": sorted(domains), "outcome": list(dict.fromkeys(OUTCOMES)), "interface": INTERFACES}
    )


@router.get("/history/{entry_id}")
def trace(workspace: Current, entry_id: int) -> Json:
    entry = own_entry(workspace, entry_id)
    return Json(entry.as_dict() | {"trace": describe_trace(entry)})


@router.get("/statistics")
def statistics(workspace: Current, matching: Matching) -> Json:
    found = workspace.history.statistics(matching)
    gaps = [vars(gap) | {"mend": suggest_mend(gap, workspace.access.visible)} for gap in found.gaps]
    return Json({"total": found.total, "domains": list(found.domains.items()), "gaps": gaps})
