"""The data types of groups, measures and formulas, so that they can be compared and grouped like columns."""

from __future__ import annotations

from typing import TYPE_CHECKING

from t2sql.query.types import (
    Aggregate,
    Buckets,
    Earlier,
    Formula,
    Group,
    Labels,
    Measure,
    MetricRef,
    Per,
    Position,
    Previous,
    Rollup,
    Today,
)

if TYPE_CHECKING:
    from t2sql.query.graph import JoinGraph


def group_type(graph: JoinGraph, group: Group) -> str | None:
    if group.grain:
        return "timestamp" if group.grain == "hour" else "date"
    return "integer" if group.part or not group.field else graph.column(group.field).data_type


def measure_type(graph: JoinGraph, measure: Measure) -> str | None:
    picks = isinstance(measure, Aggregate | Rollup) and measure.function in ("min", "max")
    if isinstance(measure, Earlier) or (picks and isinstance(measure, Rollup)):
        return measure_type(graph, measure.measure)
    if picks and isinstance(measure, Aggregate) and measure.field:
        column = graph.column(measure.field)
        return "integer" if column.kind == "boolean" else column.data_type
    metric = graph.catalog.metrics.get(measure.name) if isinstance(measure, MetricRef) else None
    return None if metric and any(each.agg in ("min", "max") for each in metric.measures) else "double"


def formula_type(graph: JoinGraph, formula: Formula) -> str | None:
    match formula:
        case Labels() | Buckets(width=None):
            return "text"
        case Today():
            return "date"
        case Position():
            return "integer"
        case Per():
            return measure_type(graph, formula.measure)
        case Previous():
            return graph.column(formula.value).data_type
    return "double"
