"""The semantic manifest's metrics, read alike from the spec with measures and the one without.

MetricFlow has typed models for these, but importing them would add a third of a second to every question.
"""

from __future__ import annotations

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from t2sql.catalog.meta import Json
from t2sql.catalog.types import Catalog
from t2sql.errors import Stop


class Window(NamedTuple):
    """So many grains. As an offset, a length of 0 goes back to the start of the grain."""

    length: int
    grain: str


@dataclass(frozen=True)
class Source:
    """The rows that a metric aggregates."""

    semantic_model: str
    time_dimension: str | None


@dataclass(frozen=True)
class Input:
    metric: Definition
    alias: str
    filters: tuple[str, ...]
    offset: Window | None


def definitions_of(catalog: Catalog) -> Definitions:
    return _parsed(catalog.semantic_manifest or "{}")


class Definitions:
    def __init__(self, manifest: Json) -> None:
        self.configuration: Json = manifest.get("project_configuration") or {}
        self.specs, self.models, self.saved_queries = (
            {each["name"]: each for each in manifest.get(kind) or []}
            for kind in ("metrics", "semantic_models", "saved_queries")
        )
        self.measures: dict[str, Json] = {}
        self.by_entity: dict[str, list[str]] = defaultdict(list)  # the semantic models that it identifies
        for name, model in self.models.items():
            self.measures |= {m["name"]: {**m, "semantic_model": name} for m in model.get("measures") or []}
            for entity in model.get("entities") or []:
                if entity["type"] != "foreign":
                    self.by_entity[entity["name"]].append(name)
        self._read: dict[str, Definition] = {}

    def __getitem__(self, name: str) -> Definition:
        if name not in self.specs:
            raise Stop("refused", "unknown_name", f"There is no metric named {name}.", missing=[name])
        if name not in self._read:
            self._read[name] = Definition(self, self.specs[name])
        return self._read[name]

    def dimension(self, semantic_model: str, name: str | None) -> Json:
        dimensions = self.models[semantic_model].get("dimensions") or []
        return next((each for each in dimensions if each["name"].lower() == (name or "").lower()), {})


class Definition:
    def __init__(self, others: Definitions, spec: Json) -> None:
        self._others, self.spec = others, spec
        self.name: str = spec["name"]
        self.type: str = spec["type"]
        self.params: Json = spec["type_params"]
        self.conversion: Json = self.params.get("conversion_type_params") or {}
        cumulative = self.params.get("cumulative_type_params") or {}
        self.cumulative: Json = self.params | {key: value for key, value in cumulative.items() if value}
        uses = [self.params.get("measure"), *map(self.conversion.get, ("base_measure", "conversion_measure"))]
        self.measure_uses: list[Json] = [use for use in uses if use]

    @cached_property
    def inputs(self) -> list[Input]:
        uses = [
            *map(self.params.get, ("numerator", "denominator")),
            *(self.params.get("metrics") or []),
            self.cumulative.get("metric"),
            *map(self.conversion.get, ("base_metric", "conversion_metric")),
        ]
        return [
            Input(self._others[use["name"]], use.get("alias") or use["name"], filters_of(use), _offset(use))
            for use in uses
            if use and use["name"] in self._others.specs
        ]

    @cached_property
    def aggregations(self) -> list[Json]:
        """Its own: each with `semantic_model`, `agg`, `agg_time_dimension`, `non_additive_dimension`."""
        found = [self._others.measures.get(use["name"]) for use in self.measure_uses]
        inline = self.params.get("metric_aggregation_params")
        own = (
            [{**inline, "expr": self.params.get("expr") or inline.get("expr") or self.name}] if inline else []
        )
        return [each for each in found if each] or own

    @cached_property
    def tree(self) -> list[Definition]:
        """Itself, and every metric that it is computed from."""
        found = [self]
        for each in found:
            found += dict.fromkeys(use.metric for use in each.inputs if use.metric not in found)
        if any(use.metric is self for each in found for use in each.inputs):
            raise Stop("error", "syntax", f"The metric {self.name} is defined in terms of itself.")
        return found

    @cached_property
    def sources(self) -> list[Source]:
        """A conversion's base events come first."""
        found = []
        for aggregation in (each for metric in self.tree for each in metric.aggregations):
            model = self._others.models[aggregation["semantic_model"]]
            default = (model.get("defaults") or {}).get("agg_time_dimension")
            found.append(Source(model["name"], aggregation.get("agg_time_dimension") or default))
        if not found:
            raise Stop("error", "syntax", f"The metric {self.name} aggregates nothing that dbt knows.")
        return list(dict.fromkeys(found))

    @property
    def is_formula(self) -> bool:
        return self.type in ("ratio", "derived")

    @cached_property
    def is_plain(self) -> bool:
        """It aggregates one set of rows, and time is a column like any other to it."""
        return len(self.sources) == 1 and not any(
            each.type in ("cumulative", "conversion")
            or each.balance
            or each.setting("join_to_timespine")
            or any(use.offset for use in each.inputs)
            for each in self.tree
        )

    @property
    def offsets(self) -> list[Window]:
        return [use.offset for each in self.tree for use in each.inputs if use.offset]

    @property
    def balance(self) -> Json | None:
        """The `non_additive_dimension` of a semi-additive metric."""
        simple = self.type == "simple" and self.aggregations
        return self.aggregations[0].get("non_additive_dimension") if simple else None

    @property
    def filters(self) -> tuple[str, ...]:
        return tuple(text for use in (self.spec, *self.measure_uses) for text in filters_of(use))

    def setting(self, name: str) -> Any:
        """`fill_nulls_with` or `join_to_timespine`."""
        holders = (*self.measure_uses[:1], self.params) if self.type == "simple" else ()
        return next((holder[name] for holder in holders if holder.get(name) is not None), None)

    @property
    def counts(self) -> bool:
        """It is a number of rows or things, so 0 where there are none."""
        if self.type == "conversion":
            return not self.fraction
        return self.type == "simple" and self._aggregates_a_count

    @property
    def converts_to_itself(self) -> bool:
        uses = [use["name"] for use in self.measure_uses] or [use.metric.name for use in self.inputs]
        return self.type == "conversion" and len(set(uses)) == 1

    @property
    def is_running_count(self) -> bool:
        return self.type == "cumulative" and any(each._aggregates_a_count for each in self.tree)

    @property
    def sums_or_counts(self) -> bool:
        simple = self.type == "simple" and not self.balance
        return simple and (self.counts or any(each["agg"] == "sum" for each in self.aggregations))

    @property
    def _aggregates_a_count(self) -> bool:
        if not self.aggregations:
            return False
        aggregation = self.aggregations[0]
        ones = aggregation["agg"] == "sum" and str(aggregation.get("expr")) == "1"
        return ones or aggregation["agg"] in ("count", "count_distinct", "sum_boolean")

    @property
    def fraction(self) -> bool:
        """A part of a whole or a relative change, as far as the definition shows."""
        if self.type == "conversion":
            return bool(self.conversion.get("calculation", "conversion_rate") == "conversion_rate")
        if self.type not in ("ratio", "derived") or len(self.inputs) != 2:
            return False
        first, second = ([_what(each) for each in use.metric.aggregations] for use in self.inputs)
        alike = self.inputs[0].metric is self.inputs[1].metric or (bool(first) and first == second)
        return alike and (self.type == "ratio" or bool(_QUOTIENT.fullmatch(_bare(self.params["expr"]))))


def filters_of(holder: Json, key: str = "filter") -> tuple[str, ...]:
    return tuple(each["where_sql_template"] for each in (holder.get(key) or {}).get("where_filters") or [])


def window_of(window: Json) -> Window:
    return Window(window["count"], window["granularity"].lower().removesuffix("s"))


# a/b, (a-b)/b and a/b-1, once `_bare` has taken guards and parentheses away
_QUOTIENT = re.compile(r"[a-z_]\w*(-[a-z_]\w*)?/[a-z_]\w*(-1)?")


def _bare(expression: str) -> str:
    return re.sub(r"nullif\s*\(|,\s*0\s*\)|\*\s*1\.0\b|[\s()]", "", expression.lower())


def _what(aggregation: Json) -> tuple[Any, ...]:
    return tuple(map(aggregation.get, ("semantic_model", "agg", "expr", "name")))


def _offset(use: Json) -> Window | None:
    if use.get("offset_window"):
        return window_of(use["offset_window"]) if use["offset_window"]["count"] else None
    return Window(0, use["offset_to_grain"].lower()) if use.get("offset_to_grain") else None


@lru_cache(maxsize=4)
def _parsed(manifest: str) -> Definitions:
    return Definitions(json.loads(manifest))
