"""What a query leaves unsaid, and needs in order to be right."""

import operator
from dataclasses import replace
from typing import NamedTuple, cast

from t2sql.catalog.definitions import definitions_of
from t2sql.errors import Stop
from t2sql.query.draft import SqlDraft
from t2sql.query.fiscal import ByDates
from t2sql.query.glossary import spelled_out
from t2sql.query.listed import Listed
from t2sql.query.periods import DAY, Offset, overlap
from t2sql.query.traits import grows_with_rows, is_count, metric_named
from t2sql.query.types import (
    Aggregate,
    Change,
    Condition,
    Earlier,
    Grain,
    Group,
    Measure,
    MetricRef,
    Period,
    Query,
    Threshold,
)
from t2sql.query.walk import fields_of, measures_of, own_conditions, parts_of

HOLDS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def completed(draft: SqlDraft, query: Query) -> Query:
    """Adds a time group to a change over time, unless it compares one closed period with an earlier one."""
    if query.columns:
        raise Stop("refused", "unsupported", "`columns` go with `rows_of`. Use `groups` beside measures.")
    if any(
        not (group.field or group.grain or group.part) or (group.grain and group.part)
        for group in query.groups
    ):
        raise Stop("refused", "unsupported", "A group needs a field, or one of a grain and a date part.")
    if any(group.fiscal and (group.grain or group.part) not in ("quarter", "year") for group in query.groups):
        raise Stop("refused", "unsupported", "Only years and quarters can be `fiscal`.")
    catalog = draft.graph.catalog
    parts = [part for measure in measures_of(query) for part in parts_of(spelled_out(measure, catalog))]
    offsets = [Offset(1, part.grain) for part in parts if isinstance(part, Change)]
    offsets += [Offset(part.count, part.grain) for part in parts if isinstance(part, Earlier)]
    declared = [
        Offset(*offset)
        for part in parts
        if isinstance(part, MetricRef)
        for offset in definitions_of(catalog)[metric_named(part.name, catalog).name].offsets
    ]
    offsets += declared
    _note_borrowed_time(draft, query, parts)
    if not offsets:
        return query
    own = [each for measure in measures_of(query) for each in own_conditions(measure)]
    periods = [each for each in (*query.where, *own) if isinstance(each, Period)]
    fiscal = any(each.fiscal for each in periods) or any(group.fiscal for group in query.groups)
    if fiscal and isinstance(draft.sql.calendar.fiscal, ByDates):
        reason = "These fiscal periods differ in length, so they can't be moved. Ask for each by its number."
        raise Stop("refused", "unsupported", reason)
    axis = next((each.field for each in periods if all(period.field for period in periods)), None)
    period = overlap([each for each in periods if each.field == axis])
    grain = next((group.grain for group in query.groups if group.grain), None)
    if not grain and not all(_moves_whole(period, offset) for offset in offsets):
        grain = cast(Grain, offsets[0].grain if offsets[0].count else "day")
        query = replace(
            query, groups=(Group(axis, grain, fiscal=fiscal and grain in ("quarter", "year")), *query.groups)
        )
        draft.note("grouped", grain=draft.reader.say(f"grain.{grain}"))
    time = next((group for group in query.groups if group.grain), None)
    unfinished = (
        draft.sql.calendar.start_of(draft.today, grain, fiscal=time.fiscal)
        if time and grain
        else period.start
    )
    # A change in a sum or a count is like for like already.
    unlike = declared or any(
        isinstance(p, Earlier) or (isinstance(p, Change) and not grows_with_rows(p.measure, catalog))
        for p in parts
    )
    if unlike and (period.end is None or period.end > draft.today + DAY) and unfinished and grain != "day":
        draft.note("unfinished", start=unfinished)
    return query


def groups_model(draft: SqlDraft, groups: tuple[Group, ...]) -> str:
    """The model whose rows give the distinct values of groups that have no measure."""
    fields = [group.field for group in groups if group.field]
    if not fields:
        raise Stop("refused", "unsupported", "The query shows nothing: give it a measure, a group or rows.")
    models = [field.model for field in fields] + [name.rpartition(".")[0] for f in fields for name in f.via]
    return next(
        (model for model in models if all(draft.graph.has_one(model, f.model, f.via) for f in fields)),
        models[0],
    )


class GroupSource(NamedTuple):
    """A model that has every group, with the groups and the conditions as seen from there."""

    model: str
    groups: tuple[Group, ...]
    where: tuple[Condition, ...]


def source_of_empty_groups(draft: SqlDraft, query: Query) -> GroupSource | None:
    """A count "below 3" is true of groups with no rows too. None: the thresholds leave those out."""
    catalog = draft.graph.catalog
    if not query.having or not all(is_count(t.measure, catalog) and _zero_may_meet(t) for t in query.having):
        return None
    source = source_of_groups(draft, query.groups, query.where, [test.measure for test in query.having])
    if query.groups and not source:
        draft.note("no_empty_groups")
    return source


def source_of_groups(
    draft: SqlDraft, groups: tuple[Group, ...], conditions: tuple[Condition, ...], measures: list[Measure]
) -> GroupSource | None:
    fields = [group.field for group in groups if group.field and not (group.grain or group.part)]
    vias = {field.via for field in fields}
    models = [f.model for f in fields if all(draft.graph.has_one(f.model, g.model) for g in fields)]
    if len(fields) < len(groups) or len(vias) != 1 or not models:
        return None
    listed = Listed(draft.graph, models[0], vias.pop(), tuple(fields), tuple(measures))
    groups = tuple(dict.fromkeys(Group(replace(field, via=())) for field in fields))
    return GroupSource(models[0], groups, listed.conditions(conditions))


def _zero_may_meet(test: Threshold) -> bool:
    if isinstance(test.value, Query | Measure):
        # Its number is not known yet. The SQL applies the test anyway.
        return test.op != ">"
    return bool(HOLDS[test.op](0, test.value))


def _note_borrowed_time(draft: SqlDraft, query: Query, parts: list[Measure]) -> None:
    for part in parts:
        if isinstance(part, Aggregate) and not part.time:
            conditions = [field for each in query.where + part.where for field in fields_of(each)]
            if None in (*conditions, *(group.field for group in query.groups)):
                time = draft.graph.time_field(part.model)
                if time.via:
                    draft.note("borrowed_time", model=part.model, time=f"{time.model}.{time.column}")


def _moves_whole(period: Period, offset: Offset) -> bool:
    if not (period.start and period.end and offset.count):
        return False
    return (offset.earlier(period).end or period.end) <= period.start
