"""The least of the semantic manifest that one request needs. MetricFlow's start-up grows with its input."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass

from t2sql.catalog.definitions import Definition, Definitions, filters_of
from t2sql.catalog.meta import Json

AS_OF = "as_of_date"
_METRIC_CALL = re.compile(r"""Metric\(\s*(?:\w+\s*=\s*)?['"](\w+)['"]""")


@dataclass(frozen=True)
class MetricRequest:
    metrics: tuple[str, ...] = ()
    # Columns that the supplied rows hold. As entities, they need no join and no declaration.
    entities: tuple[str, ...] = ()
    time_grains: tuple[str, ...] = ()
    filters: tuple[str, ...] = ()  # in MetricFlow's syntax
    as_of: bool = False  # also give the date that a semi-additive metric stands on
    saved_query: str | None = None


def trimmed_manifest(definitions: Definitions, request: MetricRequest) -> str:
    saved = [definitions.saved_queries[request.saved_query]] if request.saved_query else []
    names, texts = list(request.metrics), list(request.filters)
    for params in (each["query_params"] for each in saved):
        names += params["metrics"]
        texts += [*filters_of(params, "where"), *(params.get("group_by") or [])]
    metrics = _with_all_inputs(definitions, names, texts)
    aggregations = [each for metric in metrics for each in metric.aggregations]
    sources = [source for metric in metrics for source in metric.sources]
    settings = [metric.conversion for metric in metrics] + [
        a.get("non_additive_dimension") for a in aggregations
    ]
    texts += [json.dumps(settings), *(source.time_dimension or "" for source in sources)]
    words = {part for word in re.findall(r"\w+", " ".join(texts).lower()) for part in word.split("__")}

    own = {source.semantic_model for source in sources}
    related = {
        name
        for word in words
        for name in definitions.by_entity.get(word, ())
        if len(_element_names(definitions.models[name]) & words) > 1
    }
    measures = {each.get("name") for each in aggregations}
    models = {name: _trimmed(definitions.models[name], words, measures) for name in sorted(own | related)}
    models[sources[0].semantic_model]["entities"] += [
        {"name": e, "type": "foreign"} for e in request.entities
    ]
    specs = [_without_prose(metric.spec) for metric in metrics]
    return json.dumps(
        {
            "semantic_models": list(models.values()),
            "metrics": specs + ([_as_of_metric(definitions, metrics[0])] if request.as_of else []),
            "saved_queries": [_without_prose(each) | {"exports": []} for each in saved],
            "project_configuration": definitions.configuration,
        }
    )


def _with_all_inputs(definitions: Definitions, names: list[str], texts: list[str]) -> list[Definition]:
    """Also the metrics that filters call. Adds every filter to `texts`."""
    found: dict[str, Definition] = {}
    pending = names + _METRIC_CALL.findall(" ".join(texts))
    for name in pending:
        if name not in found:
            metric = found[name] = definitions[name]
            filters = [*metric.filters, *(text for use in metric.inputs for text in use.filters)]
            texts += filters
            pending += [use.metric.name for use in metric.inputs] + _METRIC_CALL.findall(" ".join(filters))
    return list(found.values())


def _trimmed(model: Json, words: set[str], measures: set[str | None]) -> Json:
    def kept(kind: str, wanted: Iterable[str | None]) -> list[Json]:
        elements = model.get(kind) or []
        return [_without_prose(e) for e in elements if e["name"].lower() in wanted or _shapes_joins(e)]

    default_time = ((model.get("defaults") or {}).get("agg_time_dimension") or "").lower()
    return _without_prose(model) | {
        "entities": kept("entities", words),
        "dimensions": list(map(_with_grain, kept("dimensions", words | {default_time}))),
        "measures": kept("measures", {name and name.lower() for name in measures}),
    }


def _with_grain(dimension: Json) -> Json:
    """dbt 1.12 lets a time dimension go without one, and MetricFlow does not."""
    if dimension["type"] != "time" or dimension.get("type_params"):
        return dimension
    return dimension | {"type_params": {"time_granularity": "day"}}


def _shapes_joins(element: Json) -> bool:
    validity = (element.get("type_params") or {}).get("validity_params")
    return bool(validity or element.get("is_partition") or element.get("type") in ("primary", "natural"))


def _element_names(model: Json) -> set[str]:
    return {each["name"].lower() for kind in ("entities", "dimensions") for each in model.get(kind) or []}


def _without_prose(spec: Json) -> Json:
    return {key: value for key, value in spec.items() if key not in ("description", "metadata", "config")}


def _as_of_metric(definitions: Definitions, metric: Definition) -> Json:
    """The latest date among the rows that the metric itself picks."""
    source, balance = metric.sources[0], metric.balance or {}
    time = definitions.dimension(source.semantic_model, balance["name"])
    aggregation = {
        "semantic_model": source.semantic_model,
        "agg": "max",
        "agg_time_dimension": source.time_dimension,
        "non_additive_dimension": balance,
    }
    return {
        "name": AS_OF,
        "type": "simple",
        "type_params": {"expr": time.get("expr") or time["name"], "metric_aggregation_params": aggregation},
        "filter": {"where_filters": [{"where_sql_template": text} for text in metric.filters]},
    }
