"""A glossary measure, which MetricFlow does not know, as plain aggregates."""

from decimal import Decimal
from typing import cast

from t2sql.catalog import types as declared
from t2sql.query.types import (
    Aggregate,
    Calculation,
    Compare,
    Conditions,
    Field,
    Function,
    Measure,
    MetricRef,
    Number,
    Operator,
)
from t2sql.query.walk import rewritten


def spelled_out(measure: Measure, catalog: declared.Catalog) -> Measure:
    """With each glossary measure in it replaced by its formula."""

    def change(part: object) -> object:
        if isinstance(part, MetricRef) and (metric := catalog.metrics.get(part.name)) and metric.formula:
            return _measure(metric.formula, part.where)
        return part

    return rewritten(measure, change)


def is_part_of_whole(metric: declared.Metric) -> bool:
    """It divides an aggregate of some rows by the same aggregate of more of them."""
    if not isinstance(metric.formula, declared.MeasureFormula) or metric.formula.operator != "/":
        return False
    part, whole = metric.formula.left, metric.formula.right
    if not (isinstance(part, declared.Measure) and isinstance(whole, declared.Measure)):
        return False
    return (part.agg, part.expression) == (whole.agg, whole.expression) and metric.filtered


def _measure(
    formula: declared.MeasureFormula | declared.Measure | Decimal, where: Conditions
) -> Measure | Number:
    if isinstance(formula, Decimal):
        return formula
    if isinstance(formula, declared.MeasureFormula):
        operator = cast(Operator, formula.operator)
        return Calculation(_measure(formula.left, where), operator, _measure(formula.right, where))
    own = (Compare(Field(formula.model, formula.where), "=", (True,)),) if formula.where else ()
    function = cast(Function, "avg" if formula.agg == "average" else formula.agg)
    column = None if formula.expression == "1" else formula.expression
    return Aggregate(function, formula.model, column, (*own, *where), time=formula.time_column)
