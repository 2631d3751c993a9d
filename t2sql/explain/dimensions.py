"""The dimensions worth trying for a measure, from the catalog alone."""

from collections.abc import Iterator

from t2sql.catalog.definitions import definitions_of
from t2sql.catalog.roles.naming import is_flag, is_identifier, is_technical, label_columns, own_words
from t2sql.catalog.types import Column, Model
from t2sql.explain.measures import denominator_of
from t2sql.language.forms import has_word, name_words
from t2sql.query.graph import JoinGraph
from t2sql.query.traits import models_of
from t2sql.query.types import Aggregate, Compare, Field, Group, Measure, MetricRef, Query, Share
from t2sql.query.walk import fields_of, parts_of

_MAX_JOINS = 2
# The last words of columns' names.
_KINDS = {
    *("type", "kind", "category", "class", "group", "tier", "segment", "status", "stage", "priority"),
    *("channel", "source", "method", "reason", "country", "region"),
}
_FREE_TEXT = {"description", "comment", "note", "notes", "message", "text", "url", "email", "address"}


def candidate_dimensions(query: Query, graph: JoinGraph) -> list[Group]:
    """The likeliest first: those that the project declares as categories, then those named as such."""
    measure = query.measures[0]
    first, *others = models_of(measure, graph.catalog)
    fixed = {
        (each.field.model, each.field.column.lower())
        for each in query.where
        if isinstance(each, Compare) and each.op in ("=", "in") and len(each.values) == 1
    }
    if denominator_of(measure, graph.catalog):  # A share of one kind is 0 or 1 within each kind.
        fixed |= _columns_read(measure, graph)
    ranked: dict[Field, tuple[int, int]] = {}
    for model, via in _to_one_models(graph, first):
        if all(graph.has_one(other, model.name) for other in others):
            # Rows of several models each take their own way to it.
            path = via if not others and len(graph.paths(first, model.name)) > 1 else ()
            found = [
                each
                for each in _categories(model, graph, is_parent=bool(via))
                if (model.name, each[0]) not in fixed
            ]
            # In a wide model, its own `type` comes before the `owner_account_type` that it copied.
            found.sort(key=lambda each: (each[1], len(own_words(model, model.field(each[0]) or Column("")))))
            for place, (name, rank) in enumerate(found):
                ranked.setdefault(Field(model.name, name, path), (rank, (place + 1) * (1 + 2 * len(via))))
    return list(map(Group, _namesakes_last(sorted(ranked, key=ranked.__getitem__))))


def _namesakes_last(fields: list[Field]) -> list[Field]:
    """Puts `billing_country` last if `country` is there too: they mostly split the rows alike."""
    first: dict[str, Field] = {}
    for field in fields:
        if not any(
            f"_{field.column}".endswith(f"_{name}") or name.endswith(f"_{field.column}") for name in first
        ):
            first[field.column] = field
    return list(dict.fromkeys([*first.values(), *fields]))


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
                yield name, 3
        elif name in declared or column.accepted_values:
            yield name, 0
        elif is_flag(column):
            yield name, 3
        elif column.kind == "text" and not is_identifier(column):
            words = name_words(name)
            if not _KINDS.isdisjoint(words[-2:]):  # `country`, or `country_code`
                yield name, 1
            elif _FREE_TEXT.isdisjoint(words[-1:]) and not has_word(words[-1:], "codes"):
                yield name, 2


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
