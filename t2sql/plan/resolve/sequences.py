"""Events in the order of their owner's others: the first order, the time between orders, cohorts."""

from dataclasses import replace
from functools import partial
from typing import cast

from t2sql.catalog.roles import naming
from t2sql.language.forms import name_words, singular, verb_stem
from t2sql.plan.meaning import By, Did, Elapsed, Nth, Phrase, Related, Word, category_of, parted, word_of
from t2sql.plan.resolve import conditions
from t2sql.plan.resolve.dates import date_of
from t2sql.plan.resolve.reading import Reading
from t2sql.plan.resolve.referents import first_named, is_near, nearest, route
from t2sql.plan.resolve.selection import Selection
from t2sql.query import patterns
from t2sql.query.types import Aggregate, Compare, Conditions, Field, Grain, Group, Per, Period, Query, Since


def keep_nth(reading: Reading, rows: Selection, nth: Nth) -> None:
    """Among those that meet the rows' other conditions: the "first web order" may follow a store order."""
    was_dated, who = rows.is_dated, _owner_key(reading, rows, nth.word)
    time = date_of(reading, rows, nth.word, "in")
    if not time or time.model != rows.model:
        raise reading.unfit(nth.word)
    rows.is_dated = was_dated or bool(rows.date)
    if not nth.from_last and not _kind_of(rows):
        reading.checks.append(partial(_check_stored_first, reading, nth.word, who, time))
    rows.where.append(patterns.nth_event(who, time, nth.place, latest=nth.from_last, where=_kind_of(rows)))


def is_sequence(span: Elapsed) -> bool:
    return bool(span.start and span.end and span.start.head is span.end.head)


def time_between(reading: Reading, rows: Selection, span: Elapsed) -> Field:
    """For each event: the time since its owner's first, or since the one before."""
    assert span.start and span.end
    firsts, said = parted(span.start.modifiers, lambda it: isinstance(it, Nth))
    if not firsts:
        if not (event := reading.referents.get(word_of(span.end.head))):
            raise reading.unfit(span.word)
        rows.where += conditions.own_conditions(reading, event)
        conditions.restrict(reading, rows, said)
    who, time, kind = (
        _owner_key(reading, rows, span.word),
        _own_time(reading, rows.model, span.word),
        _kind_of(rows),
    )
    places, _ = parted(span.end.modifiers, lambda it: isinstance(it, Nth))
    unit = cast(Grain, span.unit or "day")
    if kind and not places:
        raise reading.unfit(span.word)
    if not (firsts or places):
        return patterns.time_between(who, time, unit)
    conditions.restrict(reading, rows, places)
    field = patterns.time_since_first(who, time, unit)
    assert field.since
    return replace(field, since=replace(field.since, field=patterns.first_time(who, time, kind)))


def first_time(reading: Reading, rows: Selection, clause: Did) -> None:
    """ "First-time buyers in May" had their first event then."""
    model = _event_of(reading, rows.model, clause.verb)
    event = rows.inner(model, clause.verb, route(reading, rows.model, clause.verb, model))
    if not (clause.parts and event.path.steps):
        raise reading.unfit(clause.verb)
    conditions.restrict(reading, event, (Nth(clause.verb, 1), *clause.parts))
    conditions.finish(reading, event)


def cohort_of(reading: Reading, rows: Selection, first: Phrase, unit: Word) -> Group:
    """ "By the month of their first order"."""
    word, schema = word_of(first.head), reading.schema
    if [(it.place, it.from_last) for it in first.modifiers if isinstance(it, Nth)] != [(1, False)] or len(
        first.modifiers
    ) > 1:
        raise reading.unfit(word)
    if word.category != "Cohort":
        model = nearest(
            reading, rows, word, [it for it in word.referents if it.kind in ("model", "verb")]
        ).model
    else:
        model = _event_of(reading, rows.model, word)
    time = _own_time(reading, model, word)
    if unit.category == "Cycle" or schema.is_entity(model):
        raise reading.unfit(word)
    if schema.reaches(rows.model, model):
        who = _owner_key(reading, Selection(model, word), word)
        reading.checks.append(partial(_check_stored_first, reading, word, who, time))
        return patterns.cohort(who, time, cast(Grain, unit.arg))
    for link in schema.graph.links.between(model, rows.model)[:1]:
        reading.checks.append(
            partial(_check_stored_first, reading, word, Field(model, link.child_columns[0]), time)
        )
    earliest = Per(Aggregate("min", model, time.column))
    return Group(Field(rows.model, "cohort", formula=earliest), cast(Grain, unit.arg))


def new_or_returning(reading: Reading, rows: Selection, what: Phrase) -> None:
    """An owner is new in the period, or the time group, of their first event."""
    word, who = word_of(what.head), word_of(what.modifiers)
    owner = nearest(reading, rows, who).model
    model = _event_of(reading, owner, word)
    if not reading.schema.reaches(rows.model, model):
        raise reading.unfit(word)
    key = reading.schema.graph.links.between(model, owner)[0].child_columns[0]
    periods = [replace(it, field=None) for it in rows.where if isinstance(it, Period)]
    grain = next((it.grain for it in rows.groups if it.grain), None)
    within = grain or (periods[0] if periods else None)
    rows.groups.append(
        Group(patterns.new_or_returning(Field(model, key), _own_time(reading, model, word), within))
    )


def retention(reading: Reading, phrase: Phrase) -> Query:
    """ "Customer retention by monthly cohort"."""
    word = word_of(phrase.head)
    groups, owners = parted(phrase.modifiers, lambda it: isinstance(it, By))
    if (
        len(groups) != 1
        or len(owners) > 1
        or not all(isinstance(it, Related) and category_of(it.other) == "Entity" for it in owners)
    ):
        raise reading.unfit(word, "no_time_group")
    what = cast(By, groups[0]).what
    sources = [
        it.other
        for it in what.modifiers
        if isinstance(it, Related) and any(isinstance(m, Nth) for m in it.other.modifiers)
    ]
    if category_of(what) != "Unit" or len(sources) != 1 or len(what.modifiers) != 1:
        raise reading.unfit(word, "no_time_group")
    if category_of(sources[0]) == "Entity":
        model = first_named(reading, word_of(sources[0].head)).model
    elif owners:
        model = _event_of(reading, first_named(reading, word_of(owners[0])).model, word)
    else:
        raise reading.unfit(word)
    who = _owner_key(reading, Selection(model, word), word)
    if owners and not is_near(reading.schema, model, word_of(owners[0]).referents):
        raise reading.unfit(word)
    return patterns.retention(who, _own_time(reading, model, word), cast(Grain, word_of(what.head).arg))


def _check_stored_first(reading: Reading, word: Word, who: Field, time: Field) -> None:
    """An owner's `first_visit_date` may leave out some visits. Then "first" has two meanings."""
    schema, noun = reading.schema, verb_stem(singular(reading.schema.noun(time.model)[-1]))
    owners = (
        it.parent for it in schema.graph.links.to_parents(who.model) if it.child_columns == (who.column,)
    )
    for owner, name in ((it, name) for it in owners for name in schema.dates(it)):
        if name_words(name)[0] == "first" and noun in map(verb_stem, name_words(name)):
            earliest = Field(owner, formula=Per(Aggregate("min", time.model, time.column)))
            differs = Compare(replace(earliest, since=Since(Field(owner, name))), "!=", (0,))
            where = (Compare(earliest, "not_null"), differs)
            if reading.probes.count(Query((Aggregate("count", owner),), where=where)) != 0:
                reading.doubt("passed_over", word, column=name, model=reading.name(owner))


def _owner_key(reading: Reading, rows: Selection, word: Word) -> Field:
    """The key to the rows that these were reached from, or else to their one person."""
    schema, entered = reading.schema, list(rows.same_rows())[-1]
    if entered.outer and len(entered.path.steps) == 1 and not entered.path.steps[0].up:
        keys = [entered.path.steps[0].link.child_columns]
    else:
        links = [it for it in schema.graph.links.to_parents(rows.model) if it.parent != rows.model]
        said = {it.model for it in reading.referents.values() if it.kind == "model"}
        people = [it for it in links if naming.may_be_person(schema.model(it.parent))]
        keys = [it.child_columns for it in [it for it in people if it.parent in said] or people]
    if len(keys) != 1 or len(keys[0]) != 1 or schema.is_entity(rows.model):
        raise reading.unfit(word)
    return Field(rows.model, keys[0][0])


def _event_of(reading: Reading, model: str, word: Word) -> str:
    """The model itself, or the whole that it is a part of, or what its rows do."""
    schema = reading.schema
    found = [
        it
        for it in (schema.children(model) if schema.is_entity(model) else schema.near([model]))
        if not schema.is_entity(it) and schema.times(it)
    ]
    found = [it for it in found if schema.is_entity(model) or it == model or schema.is_part_of(model, it)]
    found = [it for it in found if not any(other != it and schema.is_part_of(it, other) for other in found)]
    found = [it for it in found if schema.money.columns(it)] or found  # a buyer is known by purchases
    if len(found) != 1:
        raise reading.unfit(word)
    return found[0]


def _own_time(reading: Reading, model: str, word: Word) -> Field:
    times = [it for it in reading.schema.times(model) if it.model == model]
    if len(times) != 1:
        raise reading.unfit(word, "no_time", model=reading.name(model))
    return times[0]


def _kind_of(rows: Selection) -> Conditions:
    """Its conditions on what kind of event it is, and not on when or whose."""
    own = (it for it in rows.where if not isinstance(it, Period))
    return tuple(
        it
        for it in own
        if (field := getattr(it, "field", None))
        and not (field.since or field.formula or getattr(it, "op", "") == "not_null")
    )
