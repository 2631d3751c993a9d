"""The Catalog page. Everything comes from `access.visible`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter

from t2sql.catalog import Catalog
from t2sql.llm.privacy import HiddenNames
from t2sql.query.graph import JoinGraph
from t2sql.query.types import Field, Query
from t2sql.settings.section import Section
from t2sql.web.answers import answer_view
from t2sql.web.replies import Current, Json, ThePipeline
from t2sql.workspace import Workspace

PREVIEW_ROWS = 20

router = APIRouter(prefix="/catalog")


@dataclass(frozen=True)
class Preview(Section):
    name: str


@router.get("/models")
def models(workspace: Current) -> Json:
    """Tables come before views, which are mostly staging."""
    visible = workspace.access.visible
    ordered = sorted(visible.models.values(), key=lambda it: (it.materialized == "view", it.domain, it.name))
    return Json([{"name": it.name, "domain": it.domain, "synonyms": it.synonyms} for it in ordered])


@router.get("/model")
def model(workspace: Current, name: str) -> Json:
    graph, scrub = workspace.compiler.graph, _scrubber(workspace)
    found = graph.model(name)
    keys = {(key.columns, key.where): key for key in reversed(workspace.checker.keys(name)) if key.proves}
    columns = [
        {
            "name": column.name,
            "type": (column.data_type or "").lower(),
            "description": scrub(column.description),
            "synonyms": column.synonyms,
            "values": column.accepted_values,
        }
        for column in (found.columns | found.computed).values()
    ]
    return Json(
        {
            "name": name,
            "materialized": found.materialized,
            "description": scrub(found.description),
            "synonyms": found.synonyms,
            "keys": [
                {"columns": sorted(key.columns), "where": scrub(key.where or ""), "source": scrub(key.source)}
                for key in keys.values()
                if all(map(found.field, key.columns))
            ],
            "joins": list(_joins(graph, name)),
            "metrics": [metric.name for metric in graph.catalog.metrics.values() if name in metric.models],
            "columns": columns,
        }
    )


@router.post("/preview")
def preview(pipeline: ThePipeline, workspace: Current, wanted: Preview) -> Json:
    found = workspace.compiler.graph.model(wanted.name)
    columns = tuple(Field(found.name, column) for column in found.columns)
    return Json(answer_view(pipeline.run(Query(rows_of=found.name, columns=columns, limit=PREVIEW_ROWS))))


@router.get("/metrics")
def metrics(workspace: Current) -> Json:
    scrub = _scrubber(workspace)
    return Json(
        [
            {name: getattr(metric, name) for name in ("name", "label", "type", "synonyms", "models")}
            | {"description": scrub(metric.description), "definition": scrub(metric.definition)}
            for _, metric in sorted(workspace.access.visible.metrics.items())
        ]
    )


@router.get("/terms")
def terms(workspace: Current) -> Json:
    return Json([term for term in _terms(workspace.access.visible) if term["synonyms"]])


@router.get("/verified")
def verified(workspace: Current) -> Json:
    shown = ("id", "question", "phrasings", "description", "sql", "models")
    return Json([{name: getattr(entry, name) for name in shown} for entry in workspace.verified.entries])


def _scrubber(workspace: Workspace) -> Callable[[str], str]:
    """A visible thing's description may name a hidden one."""
    return HiddenNames(workspace.catalog, workspace.access.visible).scrub


def _joins(graph: JoinGraph, name: str) -> Iterator[dict[str, Any]]:
    links = graph.links
    upward = [(link, link.parent, link.parent_columns) for link in links.to_parents(name)]
    downward = [
        (link, child, link.child_columns)
        for child in links.children(name)
        for link in links.to_parents(child)
        if link.parent == name
    ]
    for link, other, columns in upward + downward:
        pairs = zip(link.child_columns, link.parent_columns, strict=True)
        yield {
            "model": other,
            "on": " and ".join(f"{link.child}.{own} = {link.parent}.{key}" for own, key in pairs),
            "to_one": links.is_unique(other, columns),
            "inferred": link.inferred,
        }


def _terms(catalog: Catalog) -> Iterator[dict[str, Any]]:
    for metric in catalog.metrics.values():
        yield {"kind": "metric", "name": metric.name, "synonyms": metric.synonyms}
    for name, each in catalog.models.items():
        yield {"kind": "model", "name": name, "model": name, "synonyms": each.synonyms}
        for column in (each.columns | each.computed).values():
            yield {
                "kind": "column",
                "name": f"{name}.{column.name}",
                "model": name,
                "synonyms": column.synonyms,
            }
