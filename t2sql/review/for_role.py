"""Reviews for a server to hand out: as plain data, with nothing that the active role may not see."""

from collections.abc import Callable, Sequence
from typing import Any

from t2sql.llm.privacy import HiddenNames
from t2sql.review.changes import Changes
from t2sql.review.output import review_data
from t2sql.review.reviewer import Reviewer
from t2sql.review.selection import select_models
from t2sql.workspace import Workspace

_AS_THEY_ARE = ("verdict", "code", "severity", "status", "kind")  # t2sql's own words


def visible_reviews(
    workspace: Workspace, selectors: Sequence[str], *, changes: Changes | None = None, example: bool = False
) -> list[dict[str, Any]]:
    """As `check --format json` gives them, less each `fix`, which is the model's whole file."""
    names = [model.name for model in select_models(workspace.access.visible, selectors, (), changes)]
    return reviews_of(workspace, names, changes=changes, example=example)


def reviews_of(
    workspace: Workspace, names: Sequence[str], *, changes: Changes | None = None, example: bool = False
) -> list[dict[str, Any]]:
    """`names` are of models that the role may see."""
    reviewer, visible = Reviewer(workspace), workspace.access.visible
    reviews = reviewer.review_change(changes, names) if changes else reviewer.review(names)
    if example:
        from t2sql.review.evidence import with_examples

        reviews = with_examples(reviewer, reviews, changes)
    scrub, models = HiddenNames(workspace.catalog, visible).scrub, workspace.catalog.models
    return [_scrubbed(review_data(it, models[it.model].path) | {"fix": None}, scrub) for it in reviews]


def _scrubbed(value: Any, scrub: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: item if key in _AS_THEY_ARE else _scrubbed(item, scrub) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_scrubbed(item, scrub) for item in value]
    return scrub(value) if isinstance(value, str) else value
