"""How a measure splits among groups: as a sum, or as a ratio with a denominator."""

from dataclasses import replace

import sqlglot
from sqlglot import exp

from t2sql.catalog.definitions import Definition, definitions_of
from t2sql.catalog.types import Catalog
from t2sql.query.glossary import spelled_out
from t2sql.query.traits import is_additive, metric_named
from t2sql.query.types import Aggregate, Calculation, Measure, MetricRef, Share

_NEVER_ADD_UP = ("min", "max", "median", "percentile", "average", "avg")


def denominator_of(measure: Measure, catalog: Catalog) -> Measure | None:
    """What weighs each group's ratio. The groups' figures must bear it out: see `split_change`."""
    measure = spelled_out(measure, catalog)
    if isinstance(measure, Aggregate) and measure.function == "avg":
        return replace(measure, function="count")
    if isinstance(measure, Share) and measure.where:
        return measure.of or measure.measure
    if isinstance(measure, Calculation) and measure.op in "*/":
        if isinstance(measure.right, Measure):
            return measure.right if measure.op == "/" else None
        return denominator_of(measure.left, catalog) if isinstance(measure.left, Measure) else None
    if not isinstance(measure, MetricRef):
        return None
    metric = metric_named(measure.name, catalog)
    if metric.type == "simple" and [each.agg for each in metric.measures] == ["average"]:
        [averaged] = metric.measures
        column = averaged.expression if catalog.models[averaged.model].field(averaged.expression) else None
        return Aggregate("count", averaged.model, column, measure.where, time=averaged.time_column)
    divisor = _divisor(definitions_of(catalog)[metric.name], catalog.dialect)
    return replace(measure, name=divisor) if divisor else None


def may_add_up(measure: Measure, catalog: Catalog) -> bool:
    """A distinct count or a balance adds up over some dimensions, which only the figures can tell."""
    measure = spelled_out(measure, catalog)
    if is_additive(measure, catalog):
        return True
    if isinstance(measure, MetricRef):
        metric = catalog.metrics[measure.name]
        return metric.type in ("simple", "cumulative") and not any(
            each.agg in _NEVER_ADD_UP for each in metric.measures
        )
    if isinstance(measure, Calculation):
        parts = [side for side in (measure.left, measure.right) if isinstance(side, Measure)]
        return (measure.op in "+-" or len(parts) == 1) and all(may_add_up(it, catalog) for it in parts)
    return isinstance(measure, Aggregate) and measure.function not in _NEVER_ADD_UP


def _divisor(metric: Definition, dialect: str) -> str | None:
    """The input metric under the one division of a ratio, or of a formula such as `a / nullif(b, 0)`."""
    if metric.type == "ratio":
        return metric.inputs[1].metric.name
    if metric.type != "derived" or metric.offsets:
        return None
    try:
        divisions = list(sqlglot.parse_one(metric.params["expr"], dialect).find_all(exp.Div, exp.SafeDivide))
    except sqlglot.errors.SqlglotError:
        return None
    names = [column.name.lower() for each in divisions for column in each.expression.find_all(exp.Column)]
    return next((use.metric.name for use in metric.inputs if [use.alias.lower()] == names), None)
