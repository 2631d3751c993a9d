"""Walks over a `Query`'s conditions and measures."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import is_dataclass
from typing import Any, TypeVar, cast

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
    Order,
    Query,
    Rank,
    Rollup,
    Running,
    Share,
)

T = TypeVar("T")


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


def parts_of(measure: Measure, *, into_rollups: bool = True) -> Iterator[Measure]:
    """The measure, and all that it is made of."""
    yield measure
    if isinstance(measure, MetricRef | Aggregate) or (isinstance(measure, Rollup) and not into_rollups):
        return
    sides = (measure.left, measure.right) if isinstance(measure, Calculation) else (measure.measure,)
    for side in (*sides, measure.of if isinstance(measure, Share) else None):
        if isinstance(side, Measure):
            yield from parts_of(side, into_rollups=into_rollups)


def own_conditions(measure: Measure) -> list[Condition]:
    return [
        each for part in parts_of(measure) if isinstance(part, MetricRef | Aggregate) for each in part.where
    ]


def measures_of(query: Query) -> list[Measure]:
    """Those that are shown, then those that only filter or sort."""
    tested = [side for test in query.having for side in (test.measure, test.value)]
    others = [each for each in (*tested, *(order.by for order in query.order)) if isinstance(each, Measure)]
    return list(dict.fromkeys([*query.measures, *others]))


def default_order(measure: Measure, query: Query) -> Order:
    """The largest groups come first, and they have the lowest rank and running total."""
    by_size = isinstance(measure, Running) and not any(group.is_ordered for group in query.groups)
    return Order(measure, descending=not (by_size or isinstance(measure, Rank)))


def nodes_of(node: Any) -> Iterator[Any]:
    if is_dataclass(node):
        yield node
        node = tuple(vars(node).values())
    if isinstance(node, tuple):
        for each in node:
            yield from nodes_of(each)


def rewritten(node: T, change: Callable[[Any], Any]) -> T:
    """With `change` applied to each of its parts, the innermost first."""
    if isinstance(node, tuple):
        return cast(T, tuple(rewritten(each, change) for each in node))
    if not is_dataclass(node) or isinstance(node, type):
        return node
    parts = {name: rewritten(value, change) for name, value in vars(node).items()}
    return cast(T, change(type(node)(**parts)))
