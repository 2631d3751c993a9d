"""Metrics and saved queries, in the spec with measures and in the one without (dbt 1.12)."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

from sqlglot import exp

from t2sql.catalog import meta
from t2sql.catalog.draft import Draft
from t2sql.catalog.meta import Json
from t2sql.catalog.semantic import Elements, read_measure
from t2sql.catalog.types import Measure, Metric, SavedQuery

_REFERENCE = re.compile(r"""\{\{\s*(\w+)\(\s*['"](\w+)['"].*?\}\}""", re.DOTALL)


def read_metrics(draft: Draft, manifest: Json, semantic: Json, elements: Elements) -> None:
    specs = {spec["name"]: spec for spec in semantic.get("metrics") or []}
    nodes = {node["name"]: node for node in (manifest.get("metrics") or {}).values()}
    reader = _Reader(draft, elements, specs, nodes, {})
    for name, spec in specs.items():
        if not spec["type_params"].get("is_private"):
            draft.catalog.metrics[name] = reader.metric(name)
    queries = {node["name"]: node for node in (manifest.get("saved_queries") or {}).values()}
    for spec in semantic.get("saved_queries") or []:
        draft.catalog.saved_queries[spec["name"]] = _saved_query(spec, queries.get(spec["name"], {}))


@dataclass
class _Reader:
    draft: Draft
    elements: Elements
    specs: dict[str, Json]
    nodes: dict[str, Json]
    done: dict[str, Metric]

    def metric(self, name: str) -> Metric:
        if name not in self.done:
            self.done[name] = Metric(name, "derived")  # ends a cycle, which MetricFlow then reports
            if name in self.specs:
                self.done[name] = self._read(self.specs[name], self.nodes.get(name, {}))
        return self.done[name]

    def _read(self, spec: Json, node: Json) -> Metric:
        measure_uses, metric_uses = _uses(spec["type_params"])
        own = self._own_measures(spec, measure_uses)
        inputs = [self.metric(use["name"]) for use in metric_uses]
        filters = [
            text for use in (spec, *measure_uses, *metric_uses) for text in _filters(use.get("filter"))
        ]
        reads = {place for metric in inputs for place in metric.reads}
        for measure in own:
            reads |= {(measure.model, c) for c in self.draft.columns_in(measure.model, measure.expression)}
        for kind, name in _REFERENCE.findall(" ".join(filters)):
            reads |= self.metric(name).reads if kind == "Metric" else self._places(name)
        metric = Metric(
            name=spec["name"],
            type=spec["type"],
            label=spec.get("label") or "",
            description=spec.get("description") or "",
            synonyms=meta.synonyms(node),
            definition=_definition(spec, own, metric_uses, measure_uses),
            measures=tuple(dict.fromkeys((*own, *(m for metric in inputs for m in metric.measures)))),
            inputs=tuple(dict.fromkeys(metric.name for metric in inputs)),
            filtered=bool(filters) or any(metric.filtered for metric in inputs),
            reads=frozenset(reads),
            sensitivity=meta.sensitivity(node).union(*(metric.sensitivity for metric in inputs)),
            path=node.get("original_file_path") or "",
        )
        return replace(metric, additive=self._is_additive(spec, own, inputs))

    def _own_measures(self, spec: Json, uses: list[Json]) -> list[Measure]:
        found = [self.elements.measures[use["name"]] for use in uses if use["name"] in self.elements.measures]
        aggregation = spec["type_params"].get("metric_aggregation_params")
        if (
            found
            or not aggregation
            or aggregation["semantic_model"] not in self.draft.catalog.semantic_models
        ):
            return found
        expression = spec["type_params"].get("expr") or aggregation.get("expr")
        measure = {**aggregation, "name": spec["name"], "expr": expression}
        return [read_measure(aggregation["semantic_model"], measure, self.draft, self.elements)]

    def _places(self, reference: str) -> set[tuple[str, str]]:
        """The columns behind `entity__dimension`."""
        parts, places = reference.split("__"), self.elements.places
        pairs = pairwise(parts)
        keys = [
            (source, name) for entity, name in pairs for source in self.elements.by_entity.get(entity, [])
        ]
        return {places[key] for key in keys if key in places}

    def _is_additive(self, spec: Json, own: list[Measure], inputs: list[Metric]) -> bool:
        if spec["type"] == "simple":
            return all(m.agg in ("sum", "count", "sum_boolean") and not m.non_additive_over for m in own)
        if spec["type"] != "derived" or not all(metric.additive for metric in inputs):
            return False
        if any(
            use.get("offset_window") or use.get("offset_to_grain") for use in spec["type_params"]["metrics"]
        ):
            return False
        tree = self.draft.parse(str(spec["type_params"].get("expr")))
        linear = (exp.Add, exp.Sub, exp.Neg, exp.Paren, exp.Column, exp.Identifier)
        return tree is not None and all(isinstance(node, linear) for node in tree.walk())


def _uses(params: Json) -> tuple[list[Json], list[Json]]:
    """The measures and the metrics that a definition names."""
    conversion = params.get("conversion_type_params") or {}
    measures = [params.get("measure"), conversion.get("base_measure"), conversion.get("conversion_measure")]
    metrics = [
        *(params.get("numerator"), params.get("denominator"), *(params.get("metrics") or [])),
        (params.get("cumulative_type_params") or {}).get("metric"),
        *(conversion.get("base_metric"), conversion.get("conversion_metric")),
    ]
    return [use for use in measures if use], [use for use in metrics if use]


def _definition(spec: Json, own: list[Measure], metric_uses: list[Json], measure_uses: list[Json]) -> str:
    params = spec["type_params"]
    parts = [f"{m.agg}({m.expression}) of {m.model}" for m in own] or list(map(_describe_use, metric_uses))
    if spec["type"] == "derived":
        meanings = {use.get("alias") or use["name"]: _describe_use(use) for use in metric_uses}
        renamed = [f"{name} = {meaning}" for name, meaning in meanings.items() if name != meaning]
        text = str(params.get("expr")) + (f", with {', '.join(renamed)}" if renamed else "")
    elif spec["type"] == "cumulative":
        details = {**params, **{k: v for k, v in (params.get("cumulative_type_params") or {}).items() if v}}
        reach = f"over the last {_window(details['window'])}" if details.get("window") else "over all time"
        to_date = details.get("grain_to_date")
        text = f"running {' '.join(parts)} " + (f"from the start of each {to_date}" if to_date else reach)
    elif spec["type"] == "conversion":
        conversion = params["conversion_type_params"]
        within = f" within {_window(conversion['window'])}" if conversion.get("window") else ""
        text = f"{' followed by '.join(parts)} for the same {conversion['entity']}{within}"
    else:
        text = " / ".join(parts) + "".join(
            f" at one {m.non_additive_over}" for m in own if m.non_additive_over
        )
    return text + _where([text for use in (spec, *measure_uses) for text in _filters(use.get("filter"))])


def _describe_use(use: Json) -> str:
    earlier = f" {_window(use['offset_window'])} earlier" if use.get("offset_window") else ""
    start = f" at the start of the {use['offset_to_grain']}" if use.get("offset_to_grain") else ""
    return str(use["name"]) + earlier + start + _where(_filters(use.get("filter")))


def _where(filters: list[str]) -> str:
    plain = [_REFERENCE.sub(lambda match: match[2].rpartition("__")[2], text) for text in filters]
    return " where " + " and ".join(" ".join(text.split()) for text in plain) if plain else ""


def _window(window: Json) -> str:
    return f"{window['count']} {window['granularity']}{'s' * (window['count'] != 1)}"


def _filters(intersection: Json | None) -> list[str]:
    return [each["where_sql_template"] for each in (intersection or {}).get("where_filters") or []]


def _saved_query(spec: Json, node: Json) -> SavedQuery:
    params = spec["query_params"]
    return SavedQuery(
        name=spec["name"],
        metrics=tuple(params["metrics"]),
        label=spec.get("label") or "",
        description=spec.get("description") or "",
        synonyms=meta.synonyms(node),
        group_by=tuple(params.get("group_by") or ()),
        where=tuple(_filters(params.get("where"))),
        order_by=tuple(params.get("order_by") or ()),
        limit=params.get("limit"),
    )
