"""Walks over a `Query`'s conditions and measures."""

from collections.abc import Iterable, Iterator

from t2sql.query.types import (
    Aggregate,
    AnyOf,
    Calculation,
    CompareFields,
    Condition,
    Exists,
    Field,
    Measure,
    MetricRef,
    Not,
    Query,
)


def leaves(conditions: Iterable[Condition]) -> Iterator[Condition]:
    """Through `AnyOf` and `Not`, but not into `Exists`, whose conditions are about other rows."""
    for condition in conditions:
        if isinstance(condition, AnyOf | Not):
            yield from leaves(condition.conditions)
        else:
            yield condition


def fields_of(condition: Condition) -> tuple[Field | None, ...]:
    """None stands for the rows' own time."""
    if isinstance(condition, AnyOf | Not):
        return tuple(field for leaf in leaves([condition]) for field in fields_of(leaf))
    if isinstance(condition, CompareFields):
        return condition.left, condition.right
    return () if isinstance(condition, Exists) else (condition.field,)


def parts_of(measure: Measure) -> Iterator[Measure]:
    """The measure, and all that it is made of."""
    yield measure
    if isinstance(measure, Calculation):
        yield from parts_of(measure.left)
        yield from parts_of(measure.right)
    elif not isinstance(measure, MetricRef | Aggregate):
        yield from parts_of(measure.measure)


def measures_of(query: Query) -> list[Measure]:
    """Those that are shown, then those that only filter or sort."""
    sorting = [order.by for order in query.order if isinstance(order.by, Measure)]
    return list(dict.fromkeys([*query.measures, *(test.measure for test in query.having), *sorting]))
