"""The unit of a measure's values."""

from t2sql.catalog.roles.units import Unit, unit_of
from t2sql.catalog.types import Catalog
from t2sql.query.types import Aggregate, Change, Earlier, Measure, MetricRef, Moving, Rollup, Running


def unit_of_measure(measure: Measure, catalog: Catalog) -> Unit | None:
    """None where the project gives none, or arithmetic may have changed it."""
    if isinstance(measure, Aggregate | Rollup) and measure.function.startswith("count"):
        return None
    if isinstance(measure, Rollup | Earlier | Running | Moving | Change):
        is_ratio = isinstance(measure, Change) and measure.relative
        return None if is_ratio else unit_of_measure(measure.measure, catalog)
    if isinstance(measure, Aggregate) and not (measure.since or measure.formula):
        return _unit(catalog, measure.model, measure.column or "")
    metric = catalog.metrics.get(measure.name) if isinstance(measure, MetricRef) else None
    if metric is None or metric.unit:
        return Unit(metric.unit) if metric and metric.unit else None
    [first, *_] = metric.measures
    is_plain = (
        metric.type == "simple" and metric.formula in (None, first) and not first.agg.startswith("count")
    )
    return _unit(catalog, first.model, first.expression) if is_plain else None


def _unit(catalog: Catalog, model: str, name: str) -> Unit | None:
    column = catalog.models[model].field(name) if model in catalog.models else None
    return unit_of(column) if column else None
