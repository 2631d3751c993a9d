"""One model in the catalog: what its rows are, its joins and columns, its grain, and a preview."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from fastapi import APIRouter

from t2sql.catalog.roles.dates import own_dates
from t2sql.catalog.roles.entities import entities_of
from t2sql.catalog.roles.units import unit_of
from t2sql.catalog.types import Column
from t2sql.history.filters import PREVIEW
from t2sql.query.graph import JoinGraph
from t2sql.query.types import Field, Query
from t2sql.review.for_role import reviews_of
from t2sql.review.selection import has_sql
from t2sql.settings.section import Section
from t2sql.web.answers import answer_view
from t2sql.web.catalog import CatalogSearch, models_of, public_columns
from t2sql.web.replies import Current, Json, ThePipeline, hidden_names

PREVIEW_ROWS = 20

router = APIRouter(prefix="/catalog")


@dataclass(frozen=True)
class Preview(Section):
    name: str


@router.get("/model")
def model(workspace: Current, name: str, search: str = "") -> Json:
    """The columns that `search` finds come first."""
    graph, wanted = workspace.compiler.graph, CatalogSearch(search, workspace)
    found, catalog = graph.model(name), workspace.access.visible
    entity = entities_of(catalog).of(found.name)
    columns = [_column_view(column, wanted) for column in public_columns(found)]
    return Json(
        {
            "name": found.name,
            "materialized": found.materialized,
            "description": wanted.scrub(found.description),
            "synonyms": found.synonyms,
            "entity": entity and entity._asdict(),
            "dates": own_dates(catalog, found),
            "joins": list(_joins(graph, found.name)),
            "metrics": [
                {"name": metric.name, "label": metric.label}
                for metric in catalog.metrics.values()
                if found.name in models_of(metric)
            ],
            "columns": sorted(columns, key=lambda column: not column["is_found"]),
        }
    )


@router.get("/grain")
def grain(workspace: Current, name: str) -> Json:
    """What `t2sql check --select` says of it. It is apart from the card, because a first proof takes time."""
    found = workspace.compiler.graph.model(name)
    if has_sql(found):
        [review] = reviews_of(workspace, [found.name])
        # A test and a semantic entity may declare the same key.
        declared = {(tuple(key["columns"]), key["where"], key["status"]): key for key in review["keys"]}
        return Json(
            {"keys": list(declared.values()), "grain": review["grain"], "findings": review["findings"]}
        )
    scrub = hidden_names(workspace).scrub
    keys = [
        {"columns": sorted(key.columns), "where": scrub(key.where or ""), "status": "assumed", "assumes": []}
        for key in found.keys
        if key.proves and all(map(found.field, key.columns))
    ]
    return Json({"keys": keys, "grain": None, "findings": []})


@router.post("/preview")
def preview(pipeline: ThePipeline, workspace: Current, wanted: Preview) -> Json:
    found = workspace.compiler.graph.model(wanted.name)
    columns = tuple(Field(found.name, column) for column in found.columns)
    query = Query(rows_of=found.name, columns=columns, limit=PREVIEW_ROWS)
    return Json(answer_view(replace(pipeline, interface=PREVIEW).run(query)))


def _column_view(column: Column, wanted: CatalogSearch) -> dict[str, Any]:
    unit = unit_of(column)
    return {
        "name": column.name,
        "type": (column.data_type or "").lower(),
        "kind": column.kind,
        "unit": unit and unit._asdict(),
        "description": wanted.scrub(column.description),
        "synonyms": column.synonyms,
        "values": column.accepted_values,
        "is_found": wanted.finds_column(column),
    }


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
