"""Questions whose answer is measures by groups."""

from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Literal, cast

from t2sql.plan import naming
from t2sql.plan.parts import EDGE, Part, Reading
from t2sql.plan.rules.changes import Comparison, take_comparison
from t2sql.plan.rules.frame import Frame, is_quantity
from t2sql.plan.rules.groups import groups_of
from t2sql.plan.rules.guards import many_side
from t2sql.plan.rules.limits import thresholds
from t2sql.plan.rules.rebasing import rebased
from t2sql.plan.rules.restrictions import restrict
from t2sql.plan.rules.routes import may_be_missing
from t2sql.plan.rules.scopes import Conditions
from t2sql.plan.rules.shares import shared, take_share
from t2sql.query.types import (
    Aggregate,
    Calculation,
    Compare,
    Field,
    Function,
    Group,
    Measure,
    MetricRef,
    Order,
    Period,
    Query,
    Rollup,
)
from t2sql.query.walk import fields_of

Simple = MetricRef | Aggregate


@dataclass
class _Bound:
    part: Part
    measure: Measure
    where: Conditions
    time: Field | None


def aggregated(reading: Reading, frame: Frame) -> Query:
    comparison = take_comparison(reading, frame)
    share = take_share(reading, frame)
    limits, arithmetic = frame.take("limit"), frame.take("ratio", "arithmetic")
    _take_currency(reading, frame)
    heads, splits, per = _take_groups(reading, frame)
    if (
        (frame.listed or frame.ask == "which")
        and not heads + splits
        and all(isinstance(m.measure, MetricRef) for m in frame.find("measure"))
    ):
        raise reading.unfit(frame.find("measure")[0])
    _check_lists(reading, frame, heads + splits)
    timed = next(
        (p for p in heads + splits + per if p.tag in ("unit", "cycle") and not p.model),
        comparison and comparison.part,
    )
    bound = [_bind(reading, frame, part, heads + splits + per, timed) for part in _measures(reading, frame)]
    reading.base = base = bound[0].part.model
    if len({b.time for b in bound}) > 1:
        raise reading.unfit(timed or EDGE)
    by_part = {
        part: groups_of(reading, base, part.but("measured"), bound[0].time) for part in heads + splits + per
    }
    in_order = sorted(heads + splits, key=lambda part: (part in heads, part.start))
    groups = tuple(dict.fromkeys(group for part in in_order for group in by_part[part]))
    where = tuple(c for c in bound[0].where if all(c in other.where for other in bound))
    for item in bound:
        _check_level(reading, item, groups)
        item.measure = replace(
            cast(Simple, item.measure), where=tuple(c for c in item.where if c not in where)
        )
        if "rollup" in item.part.traits:
            item.measure = _rolled_up(reading, frame, item, per, tuple(g for p in per for g in by_part[p]))
    main = next((b for b in bound if any(part.start == b.part.start for part, _ in frame.order)), bound[0])
    query = Query(tuple(dict.fromkeys(item.measure for item in bound)), groups, where=where)
    key = main.measure
    if share:
        query, key = shared(reading, query, share, main.part, {p: by_part[p] for p in heads + splits})
    elif comparison:
        query, key = comparison.applied(reading, frame, query, bound[0].time)
    elif arithmetic:
        query, key = _calculated(reading, query, arithmetic)
    if limits and (len(bound) > 1 or not groups):
        raise reading.unfit(limits[0])
    query = replace(
        query, having=query.having + tuple(t for part in limits for t in thresholds(reading, part, key))
    )
    if (frame.ranked or limits or any("asked" in part.traits for part in heads)) and not share:
        named = [by_part[part][0] for part in heads if part.tag in ("model", "column") and by_part[part]]
        query = replace(query, where=query.where + present(reading, base, tuple(named[:1])))
    return _ordered(reading, frame, query, key, by_part, splits, comparison)


def _measures(reading: Reading, frame: Frame) -> list[Part]:
    measures = sorted(frame.find("measure"), key=lambda part: part.start)
    if not measures:
        raise reading.unfit(EDGE, "no_subject")
    for part in frame.find("measure")[1:]:
        joined = part.has("and", "comma", "with", "their", "to", "stop") or part.traits & {
            "criterion",
            "operand",
        }
        if not joined:
            raise reading.unfit(part)
    for part in measures:
        earlier = frame.parts[: frame.parts.index(part)]
        stated = part.has("in", "from", "for", "a", "via") and any(p.tag == "model" for p in earlier)
        # "Customers with refunds" are some of the customers; "with their refunds" are all.
        bare = "implied" in part.traits or (
            isinstance(part.measure, MetricRef) and "total" not in part.traits
        )
        stated |= (
            bare and part.has("with", "have", "that") and bool(earlier or frame.shown) and not frame.ranked
        )
        stated |= part.has("that", "have") and "counted" in part.traits and bool(earlier)
        if "every" in part.traits or (stated and not part.has("their") and "criterion" not in part.traits):
            raise reading.unfit(part)
    return measures


def _take_groups(reading: Reading, frame: Frame) -> tuple[list[Part], list[Part], list[Part]]:
    """The head, the other groups, and those that a rollup is over."""
    heads, splits = frame.head + frame.shown, [part for part in frame.groups if "head" not in part.traits]
    measures = frame.find("measure")
    for part in splits:
        if part.tag != "model":
            frame.swap(part, *part.inner)
    for part in [p for p in frame.parts if "criterion" in p.traits and p.tag in ("column", "unit")]:
        frame.parts.remove(part)
        if (
            not any(
                (part.tag, part.field, part.arg) == (g.tag, g.field, g.arg)
                or (g.tag == "model" and g.model == part.model)
                for g in heads + splits
            )
            or frame.ranked
        ):
            raise reading.unfit(part)
        heads += [part] * (part.tag == "column")
    for part in frame.shown:
        entity = any(
            g.tag == "model" and reading.schema.reaches(g.model, part.model)
            for g in heads + splits
            if part.model
        )
        first = all(part.start < measure.start for measure in measures) or reading.words.head_final
        if not (
            entity or "asked" in part.traits or (first and not is_quantity(reading, part)) or frame.ranked
        ) or (
            part.tag == "unit"
            and not frame.ranked
            and "asked" not in part.traits
            and not frame.find("threshold")
            and not any("criterion" in m.traits for m in measures)
        ):
            raise reading.unfit(part)
        entities = [g for g in heads + splits if g.tag == "model"]
        if entities and part.model and not entity and "asked" not in part.traits:
            raise reading.unfit(part)
    for trend in frame.take("trend"):
        if not any(part.tag == "unit" for part in splits):
            raise reading.ambiguous(
                trend,
                [reading.words.phrases("operators", f"every:{unit}")[0] for unit in ("month", "year", "day")],
            )
    per = _per_groups(reading, measures, splits)
    return heads, [part for part in splits if part not in per and not _is_own_row(part, measures)], per


def _is_own_row(group: Part, measures: list[Part]) -> bool:
    """ "The average fee per loan" is the average fee."""
    averages = all(
        getattr(m.measure, "function", "") in ("avg", "median") and m.model == group.model for m in measures
    )
    return group.tag == "model" and "per" in group.traits and averages


def _per_groups(reading: Reading, measures: list[Part], splits: list[Part]) -> list[Part]:
    rollups = [part for part in measures if "rollup" in part.traits]
    per = [part for part in splits if "per" in part.traits]
    if rollups and rollups[0].options:
        return [Part("unit", rollups[0].start, rollups[0].end, rollups[0].options[0])]
    if rollups:
        per = per or [part for part in splits if "each" in part.traits and part.tag == "unit"]
        if not per:
            raise reading.unfit(rollups[0])
        return per[:1]
    for group in per:
        event = (
            group.tag == "model"
            and not reading.schema.is_entity(group.model)
            and not _is_own_row(group, measures)
        )
        sums = any(
            getattr(m.measure, "function", "") == "avg"
            and naming.adds_up(reading.schema.column(m.model, m.column))
            for m in measures
            if m.column
        )
        if (event and not all("counted" in m.traits for m in measures)) or (sums and group.tag == "unit"):
            term = reading.said(measures[0])
            questions = [reading.words.ask("by", measure=term, group=reading.said(group))]
            raise reading.ambiguous(group, questions=questions)
    return []


def _bind(reading: Reading, frame: Frame, part: Part, groups: list[Part], timed: Part | None) -> _Bound:
    schema = reading.schema
    verb = next((p for p in frame.parts if p.tag == "verb" and p.model != part.model), None)
    targets = [group for group in groups if group.model]
    if timed and verb and not schema.reaches(part.model, verb.model):
        targets.append(verb)
    measure, noun = rebased(reading, part, targets, verb)
    if "attribute" in measure.traits:
        measure = measure.but(groups=(Group(Field(measure.model, measure.column)),))
    parts = [
        p for own in _restrictions(reading, frame, part) for p in ([measure, *noun] if own is part else [own])
    ]
    if noun:
        parts = [
            p._replace(marks=p.marks - {"that", "with"}) if p.model == measure.model else p for p in parts
        ]
    restriction = restrict(reading, measure, parts, timed)
    assert measure.measure
    _check_counts_something(reading, measure, groups)
    if (metric := schema.metric(measure.measure)) and metric.filtered:
        # A condition on what the metric itself filters by more likely speaks of the model of that name.
        tested = {(f.model, f.column) for c in restriction.conditions for f in fields_of(c) if f}
        reading.cost += 0.3 * any(
            (model, column) in metric.reads
            for model, column in tested | {(g.model, g.column) for g in groups}
        )
    for group in targets:
        if not all(schema.reaches(base, group.model, group.via) for base in schema.bases(measure.measure)):
            existence = any(c.kind in ("exists", "not", "among") for c in restriction.conditions)
            counts = (
                metric.type == "simple" and metric.measures[0].agg.startswith("count")
                if metric
                else getattr(measure.measure, "function", "") != "sum"
            )
            if existence or not counts:
                raise many_side(reading, part, group)
    return _Bound(measure, measure.measure, restriction.conditions, restriction.time)


def _check_counts_something(reading: Reading, measure: Part, groups: list[Part]) -> None:
    """A count of rows by the rows themselves is always 1."""
    key = reading.schema.key(measure.model)
    own = [
        g
        for g in groups
        if g.model == measure.model and not g.via and (g.tag == "model" or (g.column,) == key)
    ]
    if own and getattr(measure.measure, "function", "") == "count":
        raise reading.unfit(own[0])


def _restrictions(reading: Reading, frame: Frame, measure: Part) -> list[Part]:
    """What stands before or after all the measures holds for each. An adjective holds for its own."""
    measures = frame.find("measure")
    if len(measures) == 1:
        return frame.parts
    places = [frame.parts.index(part) for part in measures if "criterion" not in part.traits] or [0]
    between = [
        p
        for p in frame.parts[min(places) : max(places)]
        if p.tag not in ("measure", "link") and "grouped" not in p.traits
    ]
    between = [
        p
        for p in between
        if not (p.tag in ("model", "verb") and not p.inner and any(p.model == m.model for m in measures))
    ]
    if between:
        raise reading.unfit(between[0])
    first = min(measures, key=lambda part: part.start)
    lone = first.inner and not any(
        m.inner or "total" in m.traits or m.measure == first.measure for m in measures if m is not first
    )
    if lone and "counted" in first.traits and not any("operand" in m.traits for m in measures):
        raise reading.ambiguous(first)
    shared_adjectives = first.inner if lone and measure is not first and "counted" not in first.traits else ()
    others = {m.model for m in measures if m is not measure} - {measure.model}
    kept = [
        p
        for p in frame.parts
        if (p.tag != "measure" or p is measure)
        and not (
            p.tag in ("model", "verb")
            and p.model in others
            and not p.inner
            and "grouped" not in p.traits
            and frame.parts.index(p) < max(places)
        )
    ]
    return [*shared_adjectives, *kept]


def _check_lists(reading: Reading, frame: Frame, groups: list[Part]) -> None:
    """ "In 2023 and 2024" and "open and closed tickets" may ask for one total or for two."""
    for measure in frame.find("measure") if not groups and "combined" not in frame.marks else ():
        for part in measure.inner:
            if (
                part.tag == "condition"
                and "and" in part.traits
                and reading.schema.reaches(measure.model, part.model)
            ):
                values = [reading.said(member) for member in part.inner]
                joints = [
                    reading.words.phrases(*kind)[0] for kind in (("marks", "or"), ("operators", "versus"))
                ]
                raise reading.ambiguous(part, [f" {joint} ".join(values) for joint in joints])
    for part in frame.find("period"):
        single = (
            not groups
            and not frame.find("both")
            and not any(reading.schema.is_entity(m.model) for m in frame.find("measure"))
        )
        if "and" in part.traits and single and "combined" not in frame.marks | part.traits:
            unit = part.period.unit if part.period else ""
            split = [
                reading.replaced(part, f"{reading.said(part)} {word}")
                for word in reading.words.phrases("operators", f"every:{unit}")[:1]
            ]
            raise reading.ambiguous(part, questions=[reading.extended("combined"), *split])


def _take_currency(reading: Reading, frame: Frame) -> None:
    """ "In dollars" is accepted only where the project says that this is the unit."""
    for part in frame.take("currency"):
        measure = frame.find("measure")[0]
        described = reading.schema.metric(measure.measure) or (
            measure.column and reading.schema.column(measure.model, measure.column)
        )
        text = f"{described.name} {described.description}".lower() if described else ""
        units = {reading.said(part).lower().removesuffix("s")}
        units |= {"dollar", "usd"} if units & {"$", "dollar", "usd", "us dollar", "달러"} else set()
        if "cents" in text or not any(unit in text for unit in units):
            raise reading.unfit(part)


def _check_level(reading: Reading, item: _Bound, groups: tuple[Group, ...]) -> None:
    """A balance in a table with a row for each date adds up within a date only."""
    model = item.part.model
    if "level" not in item.part.traits or getattr(item.measure, "function", "") != "sum":
        return
    times = [name for name, column in reading.schema.model(model).columns.items() if naming.is_time(column)]
    keys = reading.schema.graph.links.keys(model)
    periodic = times and (
        any(not key.isdisjoint(times) for key in keys) or naming.is_periodic(reading.schema.model(model))
    )
    day = any(isinstance(c, Period) and c.start and c.end == c.start + timedelta(days=1) for c in item.where)
    if (
        periodic
        and not day
        and not any(g.grain == "day" or (g.field and g.field.column in times and not g.grain) for g in groups)
    ):
        raise reading.unfit(item.part, "level")


def _rolled_up(
    reading: Reading, frame: Frame, item: _Bound, per: list[Part], groups: tuple[Group, ...]
) -> Measure:
    base, entity = item.part.model, per[0].tag == "model"
    measure = cast(Simple, item.measure)
    metric = reading.schema.metric(measure)
    counts = metric.measures[0].agg.startswith("count") if metric else "counted" in item.part.traits
    if entity and counts and item.part.arg != "max" and "without" not in frame.marks:
        if "with_zero" not in frame.marks:
            raise reading.ambiguous(
                per[0], questions=[reading.extended("with_zero"), reading.extended("without_zero")]
            )
        if item.part.arg != "avg" or item.where or per[0].inner:
            raise reading.unfit(per[0])
        owned = replace(measure, where=present(reading, base, groups[:1]))
        return Calculation(owned, "/", Aggregate("count", per[0].model))
    reading.notes.append(
        reading.words.say("with_rows", model=reading.said(per[0]) if per[0].model else per[0].arg)
    )
    measure = replace(
        measure, where=measure.where + (present(reading, base, groups[:1]) if per[0].model else ())
    )
    return Rollup(
        cast(Function, item.part.arg),
        measure,
        groups[:1] if entity and len(reading.schema.key(per[0].model)) == 1 else groups,
    )


def _calculated(reading: Reading, query: Query, operators: list[Part]) -> tuple[Query, Measure]:
    if len(operators) > 1 or len(query.measures) != 2:
        raise reading.unfit(operators[0])
    result = Calculation(
        query.measures[0], cast(Literal["+", "-", "/"], operators[0].arg or "/"), query.measures[1]
    )
    return replace(query, measures=(*query.measures, result)), result


def present(reading: Reading, base: str, groups: tuple[Group, ...]) -> Conditions:
    """Leaves out the group of rows that have no such thing: "no customer" is not the top customer."""
    fields = [group.field for group in groups if group.field]
    return tuple(
        Compare(field, "not_null")
        for field in fields
        for path in reading.schema.graph.paths(base, field.model, field.via)[:1]
        if not reading.schema.column(field.model, field.column).not_null or may_be_missing(reading, path)
        if reading.schema.reaches(base, field.model, field.via)
    )


def _ordered(
    reading: Reading,
    frame: Frame,
    query: Query,
    key: Measure,
    by_part: dict[Part, tuple[Group, ...]],
    splits: list[Part],
    comparison: Comparison | None,
) -> Query:
    if not frame.order:
        return query
    part, descending = frame.order[0]
    if not query.groups or (frame.ranked and not (frame.head or frame.shown)):
        raise reading.unfit(part)
    groups = next(
        (
            found
            for p, found in by_part.items()
            if part.tag and (p.tag, p.field, p.arg) == (part.tag, part.field, part.arg)
        ),
        None,
    )
    by = query.groups[-1] if part.arg == "alphabet" else groups[-1] if groups else key
    descending ^= bool(comparison and comparison.falling and frame.ranked)
    if frame.ranked and not descending and frame.head:
        reading.notes.append(reading.words.say("with_rows", model=reading.said(frame.head[0])))
    per = tuple(group for split in splits for group in by_part[split]) if frame.limit else ()
    return replace(query, order=(Order(by, descending),), limit=frame.limit, limit_per=per)
