"""Questions whose answer is measures by groups."""

from dataclasses import replace
from typing import Literal, cast

from t2sql.plan import levels
from t2sql.plan.parts import EDGE, Part, Reading
from t2sql.plan.rules.binding import bind_measures
from t2sql.plan.rules.changes import take_comparison
from t2sql.plan.rules.currencies import currency_of, in_cents
from t2sql.plan.rules.frame import Frame
from t2sql.plan.rules.groups import groups_of, present
from t2sql.plan.rules.limits import thresholds
from t2sql.plan.rules.shares import shared, take_share
from t2sql.plan.rules.splits import Splits, take_splits
from t2sql.plan.rules.totals import check_total
from t2sql.plan.rules.zeros import check_least, rolled_up
from t2sql.query.types import Aggregate, Calculation, Group, Measure, Order, Query

GroupsByPart = dict[Part, tuple[Group, ...]]


def aggregated(reading: Reading, frame: Frame) -> Query:
    comparison = take_comparison(reading, frame)
    share = take_share(reading, frame)
    limits, arithmetic = frame.take("limit"), frame.take("ratio", "arithmetic")
    _take_currency(reading, frame)
    splits = take_splits(reading, frame)
    timed = next((p for p in splits.all if p.tag in ("unit", "cycle") and not p.model), None)
    bound = bind_measures(reading, frame, splits.all, timed or (comparison.part if comparison else None))
    reading.base, time = bound[0].part.model, bound[0].time
    by_part = {part: groups_of(reading, reading.base, part.but("measured"), time) for part in splits.all}
    groups = tuple(dict.fromkeys(group for part in splits.shown for group in by_part[part]))
    where = tuple(c for c in bound[0].where if all(c in other.where for other in bound))
    measures: dict[Part, Measure] = {}
    for item in bound:
        check_total(reading, item.part, item.where, (*groups, *by_part.get(splits.per or EDGE, ())))
        own = replace(item.measure, where=tuple(c for c in item.where if c not in where))
        if isinstance(own, Aggregate) and own.function == "sum" and item.part.column:
            own = replace(own, level=levels.is_level(reading, own.model, reading.column(item.part)))
        rolls = splits.per and "rollup" in item.part.traits
        measures[item.part] = (
            rolled_up(reading, frame, item, own, splits.per, by_part[splits.per], groups)
            if splits.per and rolls
            else own
        )
    asked = [measure for part, measure in measures.items() if "criterion" not in part.traits]
    if len(set(asked)) < len(asked):
        raise reading.unfit(bound[-1].part)  # it was said twice, so the two were meant to differ
    main = next(
        (part for part in measures if any(by.start == part.start for by, _ in frame.order)), bound[0].part
    )
    query, key = Query(tuple(dict.fromkeys(measures.values())), groups, where=where), measures[main]
    if share:
        query, key = shared(reading, query, share, main, {part: by_part[part] for part in splits.shown})
    elif comparison:
        query, key = comparison.applied(reading, frame, query, time)
    elif arithmetic:
        query, key = _calculated(reading, query, arithmetic)
    if limits and (len(bound) > 1 or not groups):
        raise reading.unfit(limits[0])
    query = replace(
        query, having=query.having + tuple(t for part in limits for t in thresholds(reading, part, key))
    )
    if (frame.ranked or limits or any("asked" in part.traits for part in splits.heads)) and not share:
        named = [
            by_part[part][0] for part in splits.heads if part.tag in ("model", "column") and by_part[part]
        ]
        query = replace(query, where=query.where + present(reading, reading.base, tuple(named[:1])))
    if frame.ranked and not frame.order[0].descending and len(bound) == 1 and frame.head:
        check_least(reading, frame, bound[0], key, by_part[frame.head[0]])
    falling = bool(comparison and comparison.falling and frame.ranked)
    return _ordered(reading, frame, query, key, splits, by_part, falling) if frame.order else query


def _take_currency(reading: Reading, frame: Frame) -> None:
    """Accepts "in dollars" only where the project says that this is the unit."""
    for part in frame.take("currency"):
        measure = frame.find("measure")[0]
        if currency_of(reading, measure) != part.arg or in_cents(reading, measure):
            raise reading.unfit(part)


def _calculated(reading: Reading, query: Query, operators: list[Part]) -> tuple[Query, Measure]:
    if len(operators) > 1 or len(query.measures) != 2:
        raise reading.unfit(operators[0])
    left, right = query.measures[:: -1 if "inverse" in operators[0].traits else 1]
    result = Calculation(left, cast(Literal["+", "-", "/"], operators[0].arg or "/"), right)
    return replace(query, measures=(*query.measures, result)), result


def _ordered(
    reading: Reading,
    frame: Frame,
    query: Query,
    key: Measure,
    splits: Splits,
    by_part: GroupsByPart,
    falling: bool,
) -> Query:
    part, descending = frame.order[0]
    if not query.groups or (frame.ranked and not splits.heads):
        raise reading.unfit(part)
    sorted_groups = [groups[-1] for other, groups in by_part.items() if part.tag and other.names(part)]
    by = query.groups[-1] if part.arg == "alphabet" else sorted_groups[0] if sorted_groups else key
    descending ^= falling
    per = tuple(group for split in splits.others for group in by_part[split]) if frame.limit else ()
    return replace(query, order=(Order(by, descending),), limit=frame.limit, limit_per=per)
