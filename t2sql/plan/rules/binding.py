"""Gives each measure the restrictions that hold for it."""

from dataclasses import dataclass
from typing import cast

from t2sql.plan.parts import EDGE, Part, Reading
from t2sql.plan.rules.frame import Frame
from t2sql.plan.rules.guards import many_side
from t2sql.plan.rules.rebasing import rebased
from t2sql.plan.rules.restrictions import restrict
from t2sql.plan.rules.scopes import Conditions
from t2sql.query.types import Aggregate, Field, Group, MetricRef
from t2sql.query.walk import fields_of

Simple = MetricRef | Aggregate
REFILTERED = 0.3


@dataclass
class Bound:
    part: Part
    measure: Simple
    where: Conditions
    time: Field | None


def bind_measures(reading: Reading, frame: Frame, groups: list[Part], timed: Part | None) -> list[Bound]:
    """In written order. `timed` is the part that needs the measures' time, if one does."""
    measures = sorted(frame.find("measure"), key=lambda part: part.start)
    if not measures:
        raise reading.unfit(EDGE, "no_subject")
    for measure in measures:
        _check_is_asked_for(reading, frame, measure)
    bound = [_bind(reading, frame, measure, groups, timed) for measure in measures]
    if len({item.time for item in bound}) > 1:
        raise reading.unfit(timed or EDGE)
    return bound


def _check_is_asked_for(reading: Reading, frame: Frame, part: Part) -> None:
    """ "Customers with refunds" are some of the customers; "with their refunds" are all of them."""
    earlier = frame.earlier(part)
    if "every" in part.traits:
        raise reading.unfit(part)
    if "criterion" in part.traits or part.has("their"):
        return
    joined = part.has("and", "comma", "with", "to", "stop") or "operand" in part.traits
    bare = "implied" in part.traits or (isinstance(part.measure, MetricRef) and "total" not in part.traits)
    if (
        (not joined and any(other.tag == "measure" for other in earlier))
        or (
            part.has("in", "from", "for", "a", "via", "of") and any(other.tag == "model" for other in earlier)
        )
        or (bare and part.has("with", "have", "that") and (earlier or frame.shown) and not frame.ranked)
        or ("counted" in part.traits and part.has("that", "have") and earlier)
        or (part.has("with") and earlier and not (frame.groups or frame.shown))
    ):
        raise reading.unfit(part)


def _bind(reading: Reading, frame: Frame, part: Part, groups: list[Part], timed: Part | None) -> Bound:
    schema = reading.schema
    if part.via and part.function:
        raise reading.unfit(part)  # an aggregate reads every row of its model, whatever role was named
    verb = next((other for other in frame.find("verb") if other.model != part.model), None)
    targets = [group for group in groups if group.model]
    if timed and verb and not schema.reaches(part.model, verb.model):
        targets.append(verb)
    measure, noun = rebased(reading, part, targets, verb)
    if "attribute" in measure.traits:
        measure = measure.but(groups=(Group(measure.own_field),))
    parts = [
        p for own in _own_parts(reading, frame, part) for p in ([measure, *noun] if own is part else [own])
    ]
    if noun:  # "who visited" is now the measured visit itself
        parts = [p.but(marks=p.marks - {"that", "with"}) if p.model == measure.model else p for p in parts]
    restriction = restrict(reading, measure, parts, timed)
    bound = Bound(measure, cast(Simple, measure.measure), restriction.conditions, restriction.time)
    _check_groups(reading, bound, targets)
    if (metric := schema.metric(bound.measure)) and metric.filtered:
        # A condition on what the metric itself filters by more likely speaks of the model of that name.
        fields = [*(f for c in bound.where for f in fields_of(c) if f), *(group.field for group in groups)]
        reading.cost += REFILTERED * any((field.model, field.column) in metric.reads for field in fields)
    return bound


def _check_groups(reading: Reading, bound: Bound, groups: list[Part]) -> None:
    """A sum has no one group on its many side, and a count of rows by the rows themselves is always 1."""
    schema, part = reading.schema, bound.part
    adds = (
        not schema.counts(bound.measure) if isinstance(bound.measure, MetricRef) else part.function == "sum"
    )
    tested = any(condition.kind in ("exists", "not", "among") for condition in bound.where)
    for group in groups:
        event = group.tag == "model" and not schema.is_entity(group.model)
        if (adds or tested or event) and not all(
            schema.reaches(b, group.model, group.via) for b in schema.bases(bound.measure)
        ):
            raise many_side(reading, part, group)
        own_rows = group.tag == "model" or (group.column,) == schema.key(part.model)
        if part.function == "count" and group.model == part.model and not group.via and own_rows:
            raise reading.unfit(group)


def _own_parts(reading: Reading, frame: Frame, measure: Part) -> list[Part]:
    """What stands before or after all the measures holds for each. An adjective holds for its own."""
    measures = frame.find("measure")
    if len(measures) == 1:
        return frame.parts
    places = [frame.parts.index(part) for part in measures if "criterion" not in part.traits] or [0]
    between = [p for p in frame.parts[min(places) : max(places)] if p.tag not in ("measure", "link")]
    between = [part for part in between if "grouped" not in part.traits]
    for part in between:
        if part.tag not in ("model", "verb") or part.inner or all(part.model != m.model for m in measures):
            raise reading.unfit(part)
    foreign = [
        part
        for part in (*between, *measures)
        if part is not measure and (part.tag == "measure" or part.model != measure.model)
    ]
    return [*_shared_adjectives(reading, measures, measure), *(p for p in frame.parts if p not in foreign)]


def _shared_adjectives(reading: Reading, measures: list[Part], measure: Part) -> tuple[Part, ...]:
    """ "Web revenue and units" are both of the web. "Web orders and revenue" may not be."""
    first, *others = sorted(measures, key=lambda part: part.start)
    if not first.inner or any(m.inner or "total" in m.traits or m.measure == first.measure for m in others):
        return ()
    if "counted" in first.traits and "operand" not in first.traits:
        raise reading.ambiguous(first)
    return first.inner if measure is not first and "operand" not in first.traits else ()
