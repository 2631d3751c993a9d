"""A follow-up, applied to the previous query. It takes off only what it names or replaces."""

from collections.abc import Callable
from dataclasses import replace
from typing import cast

from t2sql.plan.meaning import (
    TIME_UNITS,
    Edit,
    Limit,
    Modifier,
    Phrase,
    Related,
    Sorted,
    Top,
    When,
    Word,
    category_of,
    is_measure,
    parted,
    replaced,
    word_of,
    words_in,
)
from t2sql.plan.periods import PeriodPhrase, unit_of
from t2sql.plan.resolve import columns, conditions, measures, questions, rankings
from t2sql.plan.resolve.dates import period_before
from t2sql.plan.resolve.measures import Measured
from t2sql.plan.resolve.reading import Reading
from t2sql.plan.resolve.selection import Selection
from t2sql.query.types import (
    Aggregate,
    Among,
    AnyOf,
    Change,
    Compare,
    Condition,
    Conditions,
    Exists,
    Field,
    Group,
    Measure,
    MetricRef,
    Not,
    Order,
    Period,
    Query,
    Share,
)
from t2sql.query.walk import fields_of, leaves, measures_of, parts_of

_LOWER, _UPPER, _EQUAL, _UNEQUAL = (">", ">="), ("<", "<="), ("=", "in"), ("!=", "not_in")


def edited(reading: Reading, edit: Edit, query: Query) -> Query:
    word = word_of(edit) if any(words_in(edit)) else None
    if query.saved_query or query.explain or query.stages:
        raise reading.unfit(word, "no_previous")
    fields = [*(field for it in query.where for field in fields_of(it)), *(it.field for it in query.groups)]
    reading.in_use = frozenset((it.model, it.column) for it in fields if it)
    if edit.action == "count":
        return _counted(reading, query)
    if not word:  # only a direction
        return _shaped(reading, query, edit.modifiers[0])
    if edit.action == "remove":
        return _without(reading, query, edit)
    if edit.instead_of and not is_measure(edit.instead_of) and not edit.phrase:
        query = _without(reading, query, Edit("remove", phrase=edit.instead_of))
    if edit.phrase:
        query = _with_measure(reading, query, edit)
    shaping, modifiers = parted(
        edit.modifiers, lambda it: isinstance(it, Top | Sorted) or _is_threshold(query, it)
    )
    if modifiers:
        query = _restricted(reading, query, edit, modifiers)
    for modifier in shaping:
        query = _shaped(reading, query, modifier)
    questions.check_possible(reading, query, word)
    return query


def _counted(reading: Reading, query: Query) -> Query:
    if query.limit or query.having or query.measures:
        raise reading.unfit(None, "no_previous")
    if query.rows_of:
        return Query((measures.count_of_rows(reading, query.rows_of),), where=query.where)
    if len(query.groups) != 1 or not (field := query.groups[0].field) or field.via:
        raise reading.unfit(None, "no_previous")
    return Query((Aggregate("count_distinct", field.model, field.column),), where=query.where)


def _base(reading: Reading, query: Query, word: Word) -> list[Selection]:
    """The rows of each of its measures, or those that it lists."""
    leaves_ = [
        it for each in measures_of(query) for it in parts_of(each) if isinstance(it, MetricRef | Aggregate)
    ]
    found = {measures.model_of(reading, it): replace(it, where=()) for it in leaves_}
    if not found:
        field = next((it.field for it in query.groups if it.field), None)
        return [Selection(query.rows_of or cast(Field, field).model, word)]
    return [Selection(model, word, measure=measure) for model, measure in found.items()]


def _restricted(reading: Reading, query: Query, edit: Edit, modifiers: tuple[Modifier, ...]) -> Query:
    word = word_of(modifiers)
    earlier = next((it for it in words_in(modifiers) if it.category == "Earlier"), None)
    periods = [it for it in leaves(query.where) if isinstance(it, Period)]
    if earlier:
        if len(periods) != 1:
            raise reading.unfit(earlier, "no_base_period")
        own = replace(
            earlier, period=PeriodPhrase((replace(periods[0], field=None),), 0, unit_of(periods[0]))
        )
        modifiers = replaced(modifiers, earlier, period_before(reading, own, earlier))
    modifiers = tuple(_in_year_of(reading, it, periods) for it in modifiers)
    dates = {it.field for it in periods} | {it.field for it in query.groups if it.grain}
    results = []
    for rows in _base(reading, query, word):
        rows.date = next(iter(dates)) if len(dates) == 1 else None
        rows.verb = (
            reading.stand_in(word, "Light", "") if any(isinstance(it, Limit) for it in modifiers) else None
        )
        results.append(_said_of(reading, query, rows, modifiers))
    where, groups = results[0]
    if any((set(w), g) != (set(where), groups) for w, g in results) or not (where or groups):
        raise reading.unfit(word)
    is_timed = any(isinstance(it, Period) for it in leaves(where))
    held = [
        it for each in query.measures for part in parts_of(each) for it in leaves(getattr(part, "where", ()))
    ]
    columns_ = {field for it in where for field in fields_of(it)}
    if any(not columns_.isdisjoint(fields_of(it)) for it in held):
        raise reading.unfit(word, "no_previous")  # the measures have conditions of their own on that column
    if is_timed and any(isinstance(it, Exists | Among) and _is_dated(it) for it in leaves(query.where)):
        raise reading.unfit(word, "no_previous")
    for condition in where:
        query = replace(query, where=_merged(query.where, condition, edit.action))
    return _regrouped(reading, query, word, groups, edit) if groups else query


def _said_of(
    reading: Reading, query: Query, rows: Selection, modifiers: tuple[Modifier, ...]
) -> tuple[Conditions, tuple[Group, ...]]:
    limits = [it.field for it in query.where if isinstance(it, Compare) and it.op in _LOWER + _UPPER]
    for bare in (it for it in modifiers if isinstance(it, Limit) and query.groups and not limits):
        if rows.measure and not (reading.schema.counts(rows.measure) and (bare.unit or bare.scale)):
            raise reading.unfit(word_of(bare), "no_previous")  # it may limit the rows, or each group's figure
    if len(set(limits)) == 1:  # "and under 12" is of the column that has a limit already
        column = Phrase(reading.stand_in(rows.word, "Column", limits[0].model, limits[0].column))
        modifiers = tuple(
            Related(column._replace(modifiers=(it,)), "with") if isinstance(it, Limit) else it
            for it in modifiers
        )
    if rows.measure:
        found = measures.over(reading, rows, modifiers, beside=query)
        return found.where, found.groups
    conditions.restrict(reading, rows, modifiers)
    rankings.as_conditions(reading, rows)
    return tuple(rows.where), tuple(rows.groups)


def _is_dated(condition: Exists | Among) -> bool:
    inner = condition.where if isinstance(condition, Exists) else condition.query.where
    return any(
        isinstance(it, Period) or (isinstance(it, Exists | Among) and _is_dated(it)) for it in leaves(inner)
    )


def _in_year_of(reading: Reading, modifier: Modifier, periods: list[Period]) -> Modifier:
    """After a question about 2020, "until June" is of 2020. Otherwise a month with no year is a guess."""
    if not (isinstance(modifier, When) and periods):
        return modifier
    years = {day.year for it in periods for day in (it.start, it.end and it.end - it.end.resolution) if day}
    words = []
    for word in modifier.periods:
        if word.text.lower().removeprefix("the ").startswith(tuple(reading.vocabulary.phrases("relative"))):
            raise reading.unfit(word, "which_year")  # "the previous month" may be the one before today's
        if word.period and word.period.yearless:
            said, old = word.period.readings[0], periods[0]
            edge = said.start or (said.end and said.end - said.end.resolution)
            if (
                not edge
                or len(years) != 1
                or (said.start and said.end and unit_of(old) not in ("year", "") and edge.year not in years)
            ):
                raise reading.unfit(word, "which_year")
            start, end = (
                it and it.replace(year=it.year + min(years) - edge.year) for it in (said.start, said.end)
            )
            word = replace(word, period=replace(word.period, readings=(Period(start, end),), yearless=False))
        words.append(word)
    return modifier._replace(periods=tuple(words))


def _merged(where: Conditions, new: Condition, action: str) -> Conditions:
    """A new value, bound or period takes the place of the old one of its column."""
    kept = []
    for old in where:
        if not fields_of(old) or set(fields_of(old)) != set(fields_of(new)):
            kept.append(old)
        elif (
            isinstance(old, Period)
            and isinstance(new, Period)
            and not ((new.start and new.end) or new.fiscal)
        ):
            is_within = not (new.start and old.end and old.end <= new.start) and not (
                new.end and old.start and new.end <= old.start
            )
            new = replace(old, start=new.start or old.start, end=new.end or old.end) if is_within else new
        elif _is_period(old) and _is_period(new):
            new = AnyOf((*leaves([old]), *leaves([new]))) if action == "add" else new
        elif isinstance(old, Compare) and isinstance(new, Compare):
            if (old.op in _UNEQUAL and new.op in _UNEQUAL) or (
                action == "add" and old.op in _EQUAL and new.op in _EQUAL
            ):
                values = tuple(dict.fromkeys(old.values + new.values))
                new = replace(new, op="in" if new.op in _EQUAL else "not_in", values=values)
            elif not any(old.op in kind and new.op in kind for kind in (_LOWER, _UPPER, _EQUAL)):
                is_undone = old.op in _UNEQUAL and new.op in _EQUAL
                kept += [] if is_undone else [old]
        else:
            kept.append(old)
    return tuple(dict.fromkeys((*kept, new)))


def _is_period(condition: Condition) -> bool:
    return not isinstance(condition, Not) and all(isinstance(it, Period) for it in leaves([condition]))


def _regrouped(reading: Reading, query: Query, word: Word, groups: tuple[Group, ...], edit: Edit) -> Query:
    """A unit of time takes the place of the other only. Any other group takes the place of all."""
    if not query.measures:
        if not query.rows_of or query.limit:
            raise reading.unfit(word, "no_previous")
        return Query((measures.count_of_rows(reading, query.rows_of),), groups, where=query.where)
    is_unit = all(it.grain for it in groups)
    if edit.action == "add" or edit.instead_of:
        kept = tuple(it for it in query.groups if not (it.grain and any(new.grain for new in groups)))
    else:
        kept = (
            tuple(it for it in query.groups if not it.grain)
            if is_unit and any(it.grain for it in query.groups)
            else ()
        )
    if (query.limit and kept and not is_unit) or (
        query.limit and kept and not any(it.grain for it in query.groups)
    ):
        raise reading.unfit(word, "which_ranking")  # the top 5 overall, or within each
    gone = [it for it in query.groups if it not in (*kept, *groups)]
    is_criterion = word.category == "Entity" and word.is_plural  # "by visits" may say what to rank by
    is_ranked_anew = query.limit and (is_criterion or is_unit != any(it.grain for it in gone))
    if gone and (query.having or is_ranked_anew or _leaves_presence(reading, query, gone)):
        raise reading.unfit(word, "no_previous")
    changes = [it for each in query.measures for it in parts_of(each) if isinstance(it, Change)]
    grains = {it.grain for it in (*kept, *groups) if it.grain}
    if any(isinstance(it, Share) and it.within for it in query.measures) or (
        changes and grains != {it.grain for it in query.groups if it.grain}
    ):
        raise reading.unfit(word, "no_previous")
    return _with_groups(query, tuple(dict.fromkeys((*kept, *groups))))


def _leaves_presence(reading: Reading, query: Query, gone: list[Group]) -> bool:
    """ "For each shop" left out the rows with no shop, and other groups would lack them unsaid."""
    schema, models = reading.schema, {it.field.model for it in gone if it.field}
    keys = (it.field for it in query.where if isinstance(it, Compare) and it.op == "not_null")
    return any(
        link.child_columns == (key.column,) and any(schema.reaches(link.parent, it) for it in models)
        for key in keys
        for link in schema.graph.links.to_parents(key.model)
    )


def _with_groups(query: Query, groups: tuple[Group, ...]) -> Query:
    """A ranking leaves out the rows that have none of what it ranks."""
    gone = [Compare(it.field, "not_null") for it in query.groups if it.field and it not in groups]
    known = [Compare(it.field, "not_null") for it in groups[:1] if it.field and not it.grain and query.limit]
    return replace(
        query,
        groups=groups,
        where=tuple(dict.fromkeys((*(it for it in query.where if it not in gone), *known))),
        order=tuple(it for it in query.order if groups and (not isinstance(it.by, Group) or it.by in groups)),
        limit=query.limit if groups else None,
        limit_per=tuple(it for it in query.limit_per if it in groups),
    )


def _is_threshold(query: Query, modifier: Modifier) -> bool:
    return isinstance(modifier, Limit) and bool(query.having)


def _shaped(reading: Reading, query: Query, modifier: Modifier) -> Query:
    word = word_of(modifier) if any(words_in(modifier)) else None
    found = [(Measured(it, cast(Word, word), "", query.where, query.groups), it) for it in query.measures]
    if isinstance(modifier, Limit) and len(query.having) == 1:
        old = query.having[0]
        new = rankings.threshold(reading, found[0][0]._replace(measure=old.measure), modifier, None)
        return replace(query, having=(new,) if (old.op in _LOWER) == (new.op in _LOWER) else (old, new))
    if isinstance(modifier, Sorted) and query.rows_of and modifier.by and not query.limit:
        field = columns.fields_named(reading, Selection(query.rows_of, cast(Word, word)), modifier.by)[-1]
        return replace(query, order=(Order(Group(field), modifier.direction == "desc"),))
    if isinstance(modifier, Sorted) and query.groups and not query.limit:
        return replace(query, order=questions.sorted_by(reading, [modifier], query.groups, found))
    if not (
        isinstance(modifier, Top)
        and modifier.count
        and not modifier.scale
        and (query.order or (found and query.groups))
    ):
        raise reading.unfit(word, "no_previous")
    is_resized = modifier.word is modifier.count  # "make it 8"
    if (is_resized and not query.limit) or (
        len(query.groups) > 1 and not query.limit and any(it.grain for it in query.groups)
    ):
        raise reading.unfit(word, "which_ranking")
    order = query.order[0] if query.limit or query.rows_of else Order(query.measures[0])
    order = order if is_resized else replace(order, descending=modifier.descending)
    query = replace(query, order=(order,), limit=rankings.count_of(reading, modifier, modifier.word))
    return _with_groups(query, query.groups) if query.groups else query


def _with_measure(reading: Reading, query: Query, edit: Edit) -> Query:
    """The groups and conditions must mean for the new measure what they meant for the old."""
    phrase, schema = cast(Phrase, edit.phrase), reading.schema
    word, olds = word_of(phrase), schema.models_of(query)
    if not (
        is_measure(phrase)
        or (category_of(phrase) in ("Entity", "Column") and word.is_plural and not phrase.modifiers)
    ):
        raise reading.unfit(word)
    found = measures.measured(reading, phrase._replace(quantifier=""))
    is_simple = all(isinstance(it, MetricRef | Aggregate) and not it.where for it in query.measures)
    if found.groups or not query.measures or not (is_simple or edit.action == "add"):
        raise reading.unfit(word, "no_previous")
    if found.model not in olds:
        fields = [
            *(it.field for it in query.groups),
            *(field for it in query.where for field in fields_of(it)),
        ]
        is_related = any(isinstance(it, Exists) for it in leaves(query.where))
        is_timeless = None in fields and (
            (schema.is_entity(found.model) and not schema.metric(found.measure))
            or len(schema.times(found.model)) != 1
        )
        if (
            is_related
            or is_timeless
            or not all(schema.reaches(found.model, it.model, it.via) for it in fields if it)
        ):
            raise reading.unfit(word, "apart", first=reading.name(olds[0]))
    new = tuple(
        measures.narrowed(it, found.where) for it in (*found.shown, found.measure, *found.shown_after)
    )
    reading.checks.append(lambda: measures.check_beside(reading, found, query))
    if edit.action == "add":
        return replace(query, measures=tuple(dict.fromkeys((*query.measures, *new))))
    old: Measure = (
        measures.measured(reading, edit.instead_of).measure if edit.instead_of else query.measures[0]
    )
    if old not in query.measures or query.having:
        raise reading.unfit(word, "no_previous")
    kept = tuple(it for it in query.measures if it != old) if edit.instead_of else ()
    order = tuple(
        it if isinstance(it.by, Group) or it.by in kept else replace(it, by=new[0]) for it in query.order
    )
    return replace(query, measures=(*new, *kept), order=order)


def _without(reading: Reading, query: Query, edit: Edit) -> Query:
    """Takes off a value, a limit, the period, or a column's conditions or else its group."""
    phrase, before = edit.phrase, query
    word = word_of(edit)
    category = category_of(phrase) if phrase else ""
    held = {(it.model, it.column) for it in word.referents}
    if not phrase:
        where, _ = _said_of(
            reading,
            query,
            replace(_base(reading, query, word)[0], verb=reading.stand_in(word, "Light", "")),
            edit.modifiers,
        )
        query = replace(query, where=tuple(it for it in query.where if it not in where))
    elif category == "Value":
        values = {value for it in word.referents for value in it.values}
        query = replace(query, where=tuple(new for it in query.where if (new := _restored(it, held, values))))
    elif word.arg in ("period", "limit", "filters"):
        tests: dict[str, Callable[[Condition], bool]] = {
            "period": _is_period,
            "filters": lambda it: not _is_presence(query, it),
            "limit": lambda _: False,
        }
        query = replace(query, where=tuple(it for it in query.where if not tests[word.arg](it)))
        query = _with_groups(replace(query, limit=None), query.groups) if word.arg == "limit" else query
    elif is_measure(phrase) and len(query.measures) > 1:
        gone = measures.measured(reading, phrase).measure
        query = replace(
            query,
            measures=tuple(it for it in query.measures if it != gone),
            order=tuple(it for it in query.order if it.by != gone),
        )
    else:

        def is_named(field: Field | None) -> bool:
            return bool(field and {(field.model, field.column), (field.model, "")} & held)

        tested = [
            it for it in query.where if any(map(is_named, fields_of(it))) and not _is_presence(query, it)
        ]
        if tested and edit.modifiers == ():
            query = replace(query, where=tuple(it for it in query.where if it not in tested))
        else:
            is_unit = category in TIME_UNITS
            query = _with_groups(
                query,
                tuple(
                    it
                    for it in query.groups
                    if not (bool(it.grain or it.part) if is_unit else is_named(it.field))
                ),
            )
    if query == before:
        raise reading.unfit(word, "no_previous")
    return query


def _is_presence(query: Query, condition: Condition) -> bool:
    return any(condition == Compare(it.field, "not_null") for it in query.groups if it.field)


def _restored(condition: Condition, columns_: set[tuple[str, str]], values: set[str]) -> Condition | None:
    """The condition without those values. None if it has no other."""
    if not (isinstance(condition, Compare) and (condition.field.model, condition.field.column) in columns_):
        return condition
    left = tuple(it for it in condition.values if it not in values)
    return replace(condition, values=left) if left else None
