"""The History and Statistics pages. Both cover the same entries: the questions of the console's own role."""

import sys
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Response

from t2sql.conversation import leading_to, own_entries, own_entry
from t2sql.errors import SetupError, Stop
from t2sql.history.export import csv_lines
from t2sql.history.filters import NO_DOMAIN, OUTCOMES, PREVIEW, VERIFY, Filter
from t2sql.history.mend import ADVICE, suggest_mend
from t2sql.history.statistics import Gap
from t2sql.history.trace import describe_trace
from t2sql.language.forms import name_words, term_key
from t2sql.web.replies import Current, Json
from t2sql.workspace import Workspace

PAGE_SIZE = 50
GAPS_PAGE_SIZE = 20
INTERFACES = ("web", "cli", "prompt", "mcp", "api", VERIFY, PREVIEW)

router = APIRouter()


def _filter(given: Annotated[Filter, Depends()], workspace: Current) -> Filter:
    return own_entries(workspace, given)


Matching = Annotated[Filter, Depends(_filter)]


@router.get("/history")
def entries(
    workspace: Current, matching: Matching, before: Annotated[int | None, Query(ge=1)] = None
) -> Json:
    log = workspace.history
    found = [entry.as_dict() for entry in log.entries(matching, PAGE_SIZE + 1, before, questions_only=True)]
    return Json({"entries": found[:PAGE_SIZE], "more": len(found) > PAGE_SIZE, "total": log.count(matching)})


@router.get("/history.csv")
def export(workspace: Current, matching: Matching) -> Response:
    found = workspace.history.entries(matching, questions_only=True)
    return Response("".join(csv_lines(found, bom=True)), media_type="text/csv")


@router.get("/history/choices")
def filter_choices(workspace: Current) -> Json:
    domains = sorted({model.domain for model in workspace.access.visible.models.values()})
    return Json(
        {"domain": [*domains, NO_DOMAIN], "outcome": list(dict.fromkeys(OUTCOMES)), "interface": INTERFACES}
    )


@router.get("/history/{entry_id}")
def trace(workspace: Current, entry_id: int) -> Json:
    entry = own_entry(workspace, entry_id)
    return Json(entry.as_dict() | {"trace": describe_trace(entry), "turns": leading_to(workspace, entry)})


@router.get("/statistics")
def statistics(workspace: Current, matching: Matching, page: Annotated[int, Query(ge=1)] = 1) -> Json:
    found = workspace.history.statistics(matching, max_gaps=sys.maxsize)
    start, end = (page - 1) * GAPS_PAGE_SIZE, page * GAPS_PAGE_SIZE
    with workspace.warehouse.session():
        gaps = [_gap_view(gap, workspace) for gap in found.gaps[start:end]]
    # Under a domain filter, other domains' rows would count only the questions that they share with it.
    wanted = (matching.domain or "").strip().lower()
    return Json(
        {
            "total": found.total,
            "domains": [each for each in found.domains.items() if wanted in ("", each[0].lower())],
            "gaps": gaps,
            "gaps_left": len(found.gaps[end:]),
        }
    )


def _gap_view(gap: Gap, workspace: Workspace) -> dict[str, Any]:
    """It has no `mend` once its latest question can be read, or its term is defined and is not the cause."""
    visible = workspace.access.visible
    if gap.failure in ADVICE and not gap.term:  # No new word would mend it.
        return vars(gap) | {"mend": suggest_mend(gap, visible)}
    stop = _stop_today(gap, workspace)
    is_defined = gap.term and term_key(name_words(gap.term)) in visible.terms
    if not stop or (is_defined and stop.missing and gap.term not in {it.casefold() for it in stop.missing}):
        return vars(gap) | {"mend": None}
    lacks_term = bool(gap.term) and not is_defined
    mend = suggest_mend(gap if lacks_term else replace(gap, term=None), visible)
    return vars(gap) | {"mend": mend, "lacks_term": lacks_term, "reason": stop.reason}


def _stop_today(gap: Gap, workspace: Workspace) -> Stop | None:
    """Its latest question is read again, and not run."""
    today = workspace.settings.current_date()
    try:
        latest = own_entry(workspace, gap.example_id)
        if latest.question == latest.trace["checked_sql"]:  # SQL, which is not the planner's to read
            return Stop("error", "syntax", latest.trace["reason"], missing=latest.missing)
        previous = own_entry(workspace, latest.follows).query if latest.follows else None
        workspace.planner.screen(gap.example, previous)
        plan = workspace.verified.match(gap.example, today)
        if query := (plan or workspace.planner.plan(gap.example, today, previous)).query:
            workspace.compiler.compile(query, today)
    except Stop as stop:
        return stop
    except SetupError as error:
        return Stop("error", "warehouse", str(error))
    return None
