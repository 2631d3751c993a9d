"""The review of edited models, for an agent: what is wrong first, and nothing that is empty."""

from typing import Any

from t2sql.present.cells import to_json
from t2sql.review.changes import Changes, changes_between, changes_since
from t2sql.review.for_role import visible_reviews
from t2sql.workspace import Workspace

MAX_MODELS = 20

_NOTHING_EDITED = "No model has been edited. Name the models to check in `select`."
# The messages and notes say the same in words.
_LEFT_OUT = ("start", "end", "reaches", "affects", "assumes", "proof", "models", "rows_of")


def reviewed(workspace: Workspace, at_start: Workspace, select: str, example: bool) -> str:
    changes = None if select.strip() else _edits(workspace, at_start)
    reviews = visible_reviews(
        workspace, [select.strip() or "state:modified+"], changes=changes, example=example
    )
    wanted = sorted(
        (each for each in reviews if each["findings"] or each["changed"] is not False),
        key=lambda each: not each["findings"],
    )
    shown = [_compact(each | {"grain": each["grain"]["text"]}) for each in wanted[:MAX_MODELS]]
    left_out = len(wanted) - len(shown)
    note = f"{left_out} more are left out." * bool(left_out) if reviews else _NOTHING_EDITED
    return to_json({"checked": len(reviews), "results": shown} | ({"note": note} if note else {}))


def _edits(workspace: Workspace, at_start: Workspace) -> Changes:
    """Since dbt's last run, which t2sql never replaces. If that run has them, since the server began."""
    target = workspace.project.target_path
    if (target / "manifest.json").is_file() and (changes := changes_since(workspace, target)).models:
        return changes
    return changes_between(at_start.catalog, workspace.catalog)


def _compact(value: Any) -> Any:
    if isinstance(value, list):
        return [_compact(item) for item in value]
    if isinstance(value, dict):
        return {key: _compact(item) for key, item in value.items() if item and key not in _LEFT_OUT}
    return value
