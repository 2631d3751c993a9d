"""Metrics and saved queries, as the catalog describes them."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

from sqlglot import exp

from t2sql.catalog import meta
from t2sql.catalog.definitions import Definition, Definitions, Input, Window, filters_of, window_of
from t2sql.catalog.draft import Draft
from t2sql.catalog.meta import Json
from t2sql.catalog.semantic import Elements, read_measure
from t2sql.catalog.types import Measure, MeasureFormula, Metric, SavedQuery

_REFERENCE = re.compile(r"""\{\{\s*(\w+)\(\s*['"](\w+)['"].*?\}\}""", re.DOTALL)
_PLAIN_AGGREGATES = ("sum", "count", "count_distinct", "average", "min", "max")


def read_metrics(draft: Draft, manifest: Json, semantic: Json, elements: Elements) -> None:
    definitions = Definitions(semantic)
    nodes = {node["name"]: node for node in (manifest.get("metrics") or {}).values()}
    reader = _Reader(draft, elements, definitions, nodes, {})
    for name in definitions.specs:
        if not definitions[name].params.get("is_private"):
            draft.catalog.metrics[name] = reader.metric(name)
    queries = {node["name"]: node for node in (manifest.get("saved_queries") or {}).values()}
    for spec in definitions.saved_queries.values():
        draft.catalog.saved_queries[spec["name"]] = _saved_query(spec, queries.get(spec["name"], {}))


@dataclass
class _Reader:
    draft: Draft
    elements: Elements
    definitions: Definitions
    nodes: dict[str, Json]
    done: dict[str, Metric]

    def metric(self, name: str) -> Metric:
        if name not in self.done:
            self.done[name] = Metric(name, "derived")  # ends a cycle, which MetricFlow then reports
            if name in self.definitions.specs:
                self.done[name] = self._read(self.definitions[name], self.nodes.get(name, {}))
        return self.done[name]

    def _read(self, definition: Definition, node: Json) -> Metric:
        spec, own = definition.spec, self._own_measures(definition)
        inputs = [self.metric(use.metric.name) for use in definition.inputs]
        filters = [*definition.filters, *(text for use in definition.inputs for text in use.filters)]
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
            definition=_in_short(definition, own),
            measures=tuple(dict.fromkeys((*own, *(m for metric in inputs for m in metric.measures)))),
            inputs=tuple(dict.fromkeys(metric.name for metric in inputs)),
            filtered=bool(filters) or any(metric.filtered for metric in inputs),
            reads=frozenset(reads),
            sensitivity=meta.sensitivity(node).union(*(metric.sensitivity for metric in inputs)),
            path=node.get("original_file_path") or "",
        )
        formula = None if filters else _undated_formula(definition, own, inputs)
        return replace(metric, additive=self._is_additive(definition, own, inputs), formula=formula)

    def _own_measures(self, definition: Definition) -> list[Measure]:
        """In the spec without measures, a metric holds its own aggregation."""
        return [
            self.elements.measures.get(each.get("name", ""))
            or read_measure(
                each["semantic_model"], {**each, "name": definition.name}, self.draft, self.elements
            )
            for each in definition.aggregations
            if each["semantic_model"] in self.draft.catalog.semantic_models
        ]

    def _places(self, reference: str) -> set[tuple[str, str]]:
        """The columns behind `entity__dimension`."""
        parts, places = reference.split("__"), self.elements.places
        pairs = pairwise(parts)
        keys = [
            (source, name) for entity, name in pairs for source in self.elements.by_entity.get(entity, [])
        ]
        return {places[key] for key in keys if key in places}

    def _is_additive(self, definition: Definition, own: list[Measure], inputs: list[Metric]) -> bool:
        if definition.type == "simple":
            return all(m.agg in ("sum", "count", "sum_boolean") and not m.non_additive_over for m in own)
        moved = any(use.offset for use in definition.inputs)
        if definition.type != "derived" or moved or not all(metric.additive for metric in inputs):
            return False
        tree = self.draft.parse(str(definition.params.get("expr")))
        linear = (exp.Add, exp.Sub, exp.Neg, exp.Paren, exp.Column, exp.Identifier)
        return tree is not None and all(isinstance(node, linear) for node in tree.walk())


def _undated_formula(
    definition: Definition, own: list[Measure], inputs: list[Metric]
) -> MeasureFormula | Measure | None:
    """A metric from an OSI file has no time dimension, and MetricFlow compiles none without one."""
    if definition.type == "ratio" and len(inputs) == 2 and inputs[0].formula and inputs[1].formula:
        return MeasureFormula(inputs[0].formula, "/", inputs[1].formula)
    if definition.type != "simple" or len(own) != 1 or definition.params.get("fill_nulls_with") is not None:
        return None
    [measure] = own
    is_plain = measure.agg in _PLAIN_AGGREGATES and re.fullmatch(r"[^\W\d]\w*|1", measure.expression)
    is_undated = not (measure.time_column or measure.non_additive_over or definition.params.get("measure"))
    return measure if is_plain and is_undated else None


def _in_short(definition: Definition, own: list[Measure]) -> str:
    parts = [f"{m.agg}({m.expression}) of {m.model}" for m in own] or list(map(_describe, definition.inputs))
    if definition.type == "derived":
        renamed = [
            f"{use.alias} = {_describe(use)}" for use in definition.inputs if use.alias != _describe(use)
        ]
        text = str(definition.params.get("expr")) + (f", with {', '.join(renamed)}" if renamed else "")
    elif definition.type == "cumulative":
        window, to_date = map(definition.cumulative.get, ("window", "grain_to_date"))
        reach = f"over the last {_length(window_of(window))}" if window else "over all time"
        text = f"running {' '.join(parts)} " + (f"from the start of each {to_date}" if to_date else reach)
    elif definition.type == "conversion":
        window = definition.conversion.get("window")
        within = f" within {_length(window_of(window))}" if window else ""
        text = f"{' followed by '.join(parts)} for the same {definition.conversion['entity']}{within}"
    else:
        text = " / ".join(parts) + "".join(
            f" at one {m.non_additive_over}" for m in own if m.non_additive_over
        )
    return text + _where(definition.filters)


def _describe(use: Input) -> str:
    when = ""
    if use.offset:
        when = (
            f" {_length(use.offset)} earlier"
            if use.offset.length
            else f" at the start of the {use.offset.grain}"
        )
    return use.metric.name + when + _where(use.filters)


def _where(filters: tuple[str, ...]) -> str:
    plain = [_REFERENCE.sub(lambda match: match[2].rpartition("__")[2], text) for text in filters]
    return " where " + " and ".join(" ".join(text.split()) for text in plain) if plain else ""


def _length(window: Window) -> str:
    return f"{window.length} {window.grain}{'s' * (window.length != 1)}"


def _saved_query(spec: Json, node: Json) -> SavedQuery:
    params = spec["query_params"]
    return SavedQuery(
        name=spec["name"],
        metrics=tuple(params["metrics"]),
        label=spec.get("label") or "",
        description=spec.get("description") or "",
        synonyms=meta.synonyms(node),
        group_by=tuple(params.get("group_by") or ()),
        where=filters_of(params, "where"),
        order_by=tuple(params.get("order_by") or ()),
        limit=params.get("limit"),
    )
