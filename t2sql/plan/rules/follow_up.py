"""Fragments that edit the previous question: "by country", "only 2012", "top 3", "what about units"."""

from dataclasses import replace

from t2sql.language.forms import has_word
from t2sql.language.tokens import words_of
from t2sql.plan.parts import EDGE, Part, Reading
from t2sql.plan.rules.frame import Frame
from t2sql.plan.rules.groups import groups_of, present
from t2sql.plan.rules.guards import many_side
from t2sql.plan.rules.measures import implied
from t2sql.plan.rules.restrictions import restrict
from t2sql.plan.rules.totals import check_total
from t2sql.query.types import (
    Aggregate,
    Compare,
    Condition,
    Group,
    Measure,
    MetricRef,
    Not,
    Order,
    Period,
    Query,
)
from t2sql.query.walk import fields_of, parts_of


def is_fragment(reading: Reading, frame: Frame) -> bool:
    """It names nothing to measure or list, or says that it goes on from before."""
    subjects = frame.find("measure") + [part for part in frame.nouns if not reading.is_flag(part)]
    first = min(frame.parts, key=lambda part: part.start, default=EDGE)
    opening = (first.after if reading.head_final else first.marks) & {"instead", "and", "only", "also"}
    return not subjects or (
        bool(opening or "instead" in frame.marks) and len(subjects) == 1 and not frame.ask
    )


def followed_up(reading: Reading, frame: Frame, previous: Query) -> Query:
    if previous.saved_query:
        raise reading.unfit(EDGE, "no_subject")
    reading.notes.append(reading.words.say("follow_up"))
    query = _with_measure(reading, frame, previous)
    heads = _heads(reading, query)
    reading.base = heads[0].model
    query = _with_rank(reading, frame, query)
    groups = frame.groups
    for group in groups:
        frame.swap(group, *group.inner)
    timed = next((group for group in groups if group.tag in ("unit", "cycle") and not group.model), None)
    found = [restrict(reading, head, frame.parts, timed) for head in heads]
    if any(other != found[0] for other in found):
        raise reading.unfit(EDGE, "no_subject")
    _check_year(reading, frame, query)
    added = tuple(_joined(reading, frame, new, query.where) for new in found[0].conditions)
    kept = tuple(old for old in query.where if not any(_replaces(new, old) for new in added))
    query = replace(query, where=tuple(dict.fromkeys(kept + added)))
    for group in groups:
        if not all(
            reading.schema.reaches(head.model, group.model, group.via) for head in heads if group.model
        ):
            raise many_side(reading, heads[0], group)
    new = tuple(
        g for group in groups for g in groups_of(reading, reading.base, group.but("measured"), found[0].time)
    )
    query = _with_groups(frame, query, new) if new else query
    for head in heads:
        check_total(reading, head, query.where, query.groups)
    return query


def _with_measure(reading: Reading, frame: Frame, query: Query) -> Query:
    if query.rows_of and frame.take("count"):
        return Query((Aggregate("count", query.rows_of),), where=query.where)
    nouns = [part for part in frame.nouns if not reading.is_flag(part)]
    for part in frame.find("measure") + nouns:
        if part.inner and "only" in frame.marks:
            return query
        measure = implied(reading, part)
        if query.rows_of or query.having or "rollup" in measure.traits or not measure.measure:
            raise reading.unfit(part)
        fields = [f for c in query.where for f in fields_of(c)] + [group.field for group in query.groups]
        if not all(reading.schema.reaches(measure.model, f.model, f.via) for f in fields if f) or any(
            c.kind == "exists" for c in query.where
        ):
            raise reading.unfit(part)
        frame.swap(part, *part.inner)
        measures = (*query.measures, measure.measure) if "also" in frame.marks else (measure.measure,)
        order = tuple(
            o if isinstance(o.by, Group) or o.by in measures else replace(o, by=measures[0])
            for o in query.order
        )
        return replace(query, measures=measures, order=order)
    return query


def _heads(reading: Reading, query: Query) -> list[Part]:
    """A part for each thing that the previous question measures, or for the rows that it lists."""
    heads = [
        Part("measure", 0, 0, model=base, column=getattr(simple, "column", None) or "", measure=simple)
        for measure in query.measures
        for simple in parts_of(measure)
        for base in reading.schema.bases(simple)[:1]
    ]
    model = query.rows_of or next((group.field.model for group in query.groups if group.field), "")
    return [head.flagged(counted=head.function == "count") for head in heads] or [
        Part("model", 0, 0, model=model)
    ]


def _with_rank(reading: Reading, frame: Frame, query: Query) -> Query:
    ranks = frame.take("rank", "direction")
    frame.take("sort")
    if not ranks:
        return query
    counts = [n.values[0] for n in frame.take("number") if isinstance(n.values[0], int) and n.values[0] > 0]
    by = query.order[0].by if query.order else _main_measure(query)
    if by is None or len(ranks) > 1 or len(counts) != (ranks[0].tag == "rank") or frame.groups:
        raise reading.unfit(ranks[0])
    descending = ranks[0].arg in ("top", "most", "best", "desc")
    limit = int(counts[0]) if counts else query.limit
    where = query.where + (present(reading, reading.base, query.groups[:1]) if counts else ())
    return replace(query, order=(Order(by, descending),), limit=limit, where=tuple(dict.fromkeys(where)))


def _main_measure(query: Query) -> Measure | None:
    derived = [measure for measure in query.measures if not isinstance(measure, MetricRef | Aggregate)]
    return next(iter(derived[::-1] or query.measures), None) if query.groups else None


def _with_groups(frame: Frame, query: Query, groups: tuple[Group, ...]) -> Query:
    """New groups take the place of the old, unless "also" or "and" says that they are further ones."""
    if query.rows_of:
        return Query((Aggregate("count", query.rows_of),), groups, where=query.where)
    if frame.marks & {"also", "and"} and "instead" not in frame.marks:
        return replace(query, groups=tuple(dict.fromkeys(query.groups + groups)))
    dropped = {group.field for group in query.groups}
    where = tuple(
        c for c in query.where if not (c.kind == "compare" and c.op == "not_null" and c.field in dropped)
    )
    order = tuple(order for order in query.order if not isinstance(order.by, Group))
    return replace(
        query, groups=groups, where=where, order=order, limit=query.limit if order else None, limit_per=()
    )


def _check_year(reading: Reading, frame: Frame, query: Query) -> None:
    """After a question on 2012, "and April" or "the previous month" is not counted from today."""
    years = {c.start.year for c in query.where if isinstance(c, Period) and c.start} - {
        reading.probes.today.year
    }
    for part in frame.find("period"):
        if years and part.period and part.period.yearless:
            raise reading.ambiguous(
                part, [reading.words.ask("in_year", period=reading.said(part), year=year) for year in years]
            )
        if any(isinstance(c, Period) for c in query.where) and has_word(
            words_of(reading.said(part)), "previous"
        ):
            raise reading.unfit(part)


def _joined(reading: Reading, frame: Frame, new: Condition, where: tuple[Condition, ...]) -> Condition:
    """ "France too" adds to the values. "And France" after "excluding Spain" may go either way."""
    old = next(
        (c for c in where if isinstance(c, Compare) and isinstance(new, Compare) and c.field == new.field),
        None,
    )
    if not (isinstance(old, Compare) and isinstance(new, Compare) and new.op in ("=", "in")):
        return new
    if old.op in ("!=", "not_in") and frame.marks & {"and", "also"}:
        raise reading.unfit(frame.parts[0])
    return (
        replace(new, op="in", values=old.values + new.values)
        if "also" in frame.marks and old.op in ("=", "in")
        else new
    )


def _replaces(new: Condition, old: Condition) -> bool:
    """Another period or value takes the old one's place. "Except ..." narrows it."""
    narrows = isinstance(new, Not) or (new.kind == "compare" and new.op in ("!=", "not_in"))
    narrows &= not (old.kind == "compare" and old.op == "=")
    return bool(fields_of(new)) and set(fields_of(new)) == set(fields_of(old)) and not narrows
