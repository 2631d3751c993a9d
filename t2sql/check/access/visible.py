"""The catalog as one role sees it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from t2sql.catalog.types import Catalog, Column, Metric, Model
from t2sql.check.access.grants import Grants
from t2sql.files import digest


class Access(Grants):
    """What the active role may see and query."""

    @cached_property
    def visible(self) -> Catalog:
        """All that a planner, a search, a prompt or a page may show."""
        return _visible_catalog(self)

    @cached_property
    def hidden_terms(self) -> frozenset[str]:
        """Names and synonyms that only hidden things have. In lower case, with spaces for underscores."""
        return self.visible.derived("hidden-terms", lambda: _hidden_terms(self.catalog, self.visible))


def _visible_catalog(access: Grants) -> Catalog:
    catalog, grants = access.catalog, access.fingerprint
    models = {
        name: _visible_model(model, access)
        for name, model in catalog.models.items()
        if not access.refusal(model)
    }

    def shows(model: str, columns: Iterable[str]) -> bool:
        return model in models and not any(_hides(access, model, column) for column in columns)

    joins = tuple(
        j for j in catalog.joins if shows(j.child, j.child_columns) and shows(j.parent, j.parent_columns)
    )

    def shows_metric(metric: Metric) -> bool:
        inputs = (catalog.metrics[name] for name in metric.inputs if name in catalog.metrics)
        return (
            not access.withheld(metric.sensitivity)
            and all(model in models for model in metric.models)
            and all(shows(model, [column]) for model, column in metric.reads)
            and all(map(shows_metric, inputs))
        )

    metrics = {name: metric for name, metric in catalog.metrics.items() if shows_metric(metric)}
    hidden = (
        {
            key
            for name in models
            for key in _fields(catalog.models[name])
            if models[name] is not catalog.models[name] and not models[name].field(key)
        }
        if catalog.saved_queries
        else set()
    )
    saved_queries = {
        name: query
        for name, query in catalog.saved_queries.items()
        if all(metric in metrics for metric in query.metrics)
        and not _mentions(
            " ".join((*query.group_by, *query.where, *query.order_by)).replace("__", " "), hidden
        )
    }
    return replace(
        catalog,
        models=models,
        joins=joins,
        metrics=metrics,
        saved_queries=saved_queries,
        terms={
            key: term
            for key, term in catalog.terms.items()
            if (term.metric in metrics if term.metric else shows(term.model, filter(None, [term.column])))
        },
        semantic_models={name: model for name, model in catalog.semantic_models.items() if model in models},
        fingerprint=digest(catalog.fingerprint, grants),
        cache=catalog.cache.within(f"role-{grants}"),
    )


def _hidden_terms(catalog: Catalog, visible: Catalog) -> frozenset[str]:
    hidden: set[str] = set()
    for name, model in catalog.models.items():
        shown = visible.models.get(name)
        # A seed or a source is out of reach, but its name is no secret, and may be an everyday word.
        if shown is None and (model.sensitivity or model.kind not in ("seed", "source")):
            hidden.update((name, *model.synonyms))
        for key, column in _fields(model).items() if shown is not model else ():
            if not shown.field(key) if shown else column.sensitivity:
                hidden.update((key, *column.synonyms))
    for name, metric in catalog.metrics.items():
        if name not in visible.metrics:
            hidden.update((name, metric.label, *metric.synonyms))
    return frozenset(map(_plain, hidden)) - set(map(_plain, _terms(visible))) - {""}


def _visible_model(model: Model, access: Grants) -> Model:
    labels = access.sensitivity.get(model.name, {})
    if not labels and not any(column.sensitivity for column in model.computed.values()):
        return model
    hidden = {key for key in (*_fields(model), *labels) if _hides(access, model.name, key)}
    if not hidden:
        return model
    measures = (
        measure
        for measure in model.measures
        if not _mentions(f"{measure.expression} {measure.time_column} {measure.non_additive_over}", hidden)
    )
    return replace(
        model,
        columns={key: column for key, column in model.columns.items() if key not in hidden},
        computed={key: column for key, column in model.computed.items() if key not in hidden},
        keys=tuple(
            key for key in model.keys if not key.columns & hidden and not _mentions(key.where, hidden)
        ),
        measures=tuple(measures),
        time_column=None if model.time_column in hidden else model.time_column,
        partition_columns=tuple(key for key in model.partition_columns if key not in hidden),
        sql=None,
        hooks=(),
        code="",
    )


def _hides(access: Grants, model: str, key: str) -> bool:
    computed = access.catalog.models[model].computed.get(key)
    if computed is None:
        return bool(access.labels_hiding(model, key))
    hidden = {name for name in access.catalog.models[model].columns if access.labels_hiding(model, name)}
    return (
        bool(access.withheld(computed.sensitivity)) or key in hidden or _mentions(computed.expression, hidden)
    )


def _mentions(sql: str | None, names: set[str]) -> bool:
    """By text: a word too many only hides a little more."""
    text = (sql or "").lower()
    return any(
        name in text and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text)
        for name in names
        if name not in "*?"
    )


def _fields(model: Model) -> dict[str, Column]:
    return model.columns | model.computed


def _terms(catalog: Catalog) -> Iterator[str]:
    for name, model in catalog.models.items():
        yield from (name, *model.synonyms)
        for key, column in _fields(model).items():
            yield from (key, *column.synonyms)
    for name, metric in catalog.metrics.items():
        yield from (name, metric.label, *metric.synonyms)


def _plain(term: str) -> str:
    return term.lower().replace("_", " ")
