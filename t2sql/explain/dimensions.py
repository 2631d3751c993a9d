"""The dimensions worth trying for a measure, from the catalog alone."""

from collections.abc import Iterator

from t2sql.catalog.definitions import definitions_of
from t2sql.catalog.roles.naming import is_flag, is_identifier, is_technical, label_columns
from t2sql.catalog.types import Column, Model
from t2sql.explain.measures import denominator_of, models_of
from t2sql.query.graph import JoinGraph
from t2sql.query.types import Aggregate, Compare, Field, Group, Measure, MetricRef, Query, Share
from t2sql.query.walk import fields_of, parts_of

_MAX_JOINS = 2


def candidate_dimensions(query: Query, graph: JoinGraph) -> list[Group]:
    """The likeliest first: those that the project declares as categories, then the nearest."""
    measure = query.measures[0]
    first, *others = models_of(measure, graph.catalog)
    fixed = {
        (each.field.model, each.field.column.lower())
        for each in query.where
        if isinstance(each, Compare) and each.op in ("=", "in") and len(each.values) == 1
    }
    if denominator_of(measure, graph.catalog):  # A share of one kind is 0 or 1 within each kind.
        fixed |= _columns_read(measure, graph)
    ranked = []
    for model, via in _to_one_models(graph, first):
        if all(graph.has_one(other, model.name) for other in others):
            # Rows of several models each take their own way to it.
            path = via if not others and len(graph.paths(first, model.name)) > 1 else ()
            ranked += [
                ((rank, len(via)), Group(Field(model.name, name, path)))
                for name, rank in _categories(model, graph, is_parent=bool(via))
                if (model.name, name) not in fixed
            ]
    return list(dict.fromkeys(group for _, group in sorted(ranked, key=lambda each: each[0])))


def _columns_read(measure: Measure, graph: JoinGraph) -> set[tuple[str, str]]:
    """By its own conditions, and by the definitions of its metrics."""
    parts = [part for part in parts_of(measure) if isinstance(part, MetricRef | Aggregate | Share)]
    fields = (field for part in parts for condition in part.where for field in fields_of(condition))
    declared = (graph.catalog.metrics[part.name].reads for part in parts if isinstance(part, MetricRef))
    return {(field.model, field.column.lower()) for field in fields if field}.union(*declared)


def _to_one_models(graph: JoinGraph, start: str) -> list[tuple[Model, tuple[str, ...]]]:
    found: list[tuple[Model, tuple[str, ...]]] = [(graph.model(start), ())]
    for model, via in found:  # It grows as it is read.
        for link in graph.links.to_parents(model.name) if len(via) < _MAX_JOINS else ():
            if link.parent not in (start, model.name) and graph.has_one(
                start, link.parent, (*via, link.name)
            ):
                found.append((graph.model(link.parent), (*via, link.name)))
    return found


def _categories(model: Model, graph: JoinGraph, *, is_parent: bool) -> Iterator[tuple[str, int]]:
    """Each column that sorts rows into kinds, with how sure that is: 0 is the surest."""
    declared = _declared_dimensions(model, graph)
    keys = {min(key.columns) for key in model.keys if len(key.columns) == 1}
    labels = label_columns(model)
    for name, column in (model.columns | model.computed).items():
        if is_technical(name) or column.kind in ("date", "timestamp", "other"):
            continue
        if name in labels or name in keys:
            if is_parent and labels == (name,):
                yield name, 2
        elif name in declared or column.accepted_values:
            yield name, 0
        elif _may_be_category(column):
            yield name, 1 if column.kind == "text" else 2


def _may_be_category(column: Column) -> bool:
    return is_flag(column) or (column.kind == "text" and not is_identifier(column))


def _declared_dimensions(model: Model, graph: JoinGraph) -> set[str]:
    catalog = graph.catalog
    semantic = definitions_of(catalog).models
    return {
        str(name).lower()
        for source, owner in catalog.semantic_models.items()
        if owner == model.name and source in semantic
        for dimension in semantic[source].get("dimensions") or []
        if dimension["type"] == "categorical"
        for name in (dimension["name"], dimension.get("expr"))
    }
