"""The dates that words stand for, and the time that passes between two of them."""

from dataclasses import replace
from typing import cast

from t2sql.catalog.roles import naming
from t2sql.plan.meaning import (
    Elapsed,
    Phrase,
    Word,
    word_of,
)
from t2sql.plan.resolve import columns, sequences
from t2sql.plan.resolve.reading import Reading
from t2sql.plan.resolve.referents import first_named, is_near, nearest, route
from t2sql.plan.resolve.selection import Selection, seen_by
from t2sql.plan.schema import is_year
from t2sql.query.types import (
    Field,
    Grain,
    Since,
    Today,
)


def as_date(reading: Reading, word: Word) -> Word:
    """The column that says when a verb took place."""
    dated = [it for it in word.referents if it.column or len(reading.schema.times(it.model)) == 1]
    verb = first_named(reading, word, [it for it in dated if not (it.kind == "model" and it.role)])
    time = Field(verb.model, verb.column) if verb.column else reading.schema.times(verb.model)[0]
    return reading.stand_in(word, "Column", time.model, time.column)


def moment(reading: Reading, rows: Selection, phrase: Phrase) -> Field:
    """The date that a column, an event or a kind of row stands for: "due date", "delivery", "order"."""
    schema, word = reading.schema, word_of(phrase.head)
    if word.category == "Column":
        field = columns.fields_named(reading, rows, phrase._replace(quantifier=""))[0]
        if not naming.is_time(reading.column(field)) or not schema.reaches(
            rows.model, field.model, field.via
        ):
            raise reading.unfit(word)
        return field
    if word.category not in ("Verb", "Entity") or not all(map(columns.is_owner, phrase.modifiers)):
        raise reading.unfit(word)
    for owner in phrase.modifiers:  # "case creation"
        named = word_of(owner)
        nearest(
            reading,
            rows,
            named,
            [it for it in named.referents if it.model in {r.model for r in word.referents}],
        )
    usable = [
        it
        for it in word.referents
        if is_near(schema, rows.model, [it]) and (it.column or schema.times(it.model))
    ]
    referent = nearest(reading, rows, word, usable)
    times = [Field(referent.model, referent.column)] if referent.column else schema.times(referent.model)
    time = reading.choose(word, "date", times, lambda it: reading.name(it.model, it.column))
    return seen_by(reading, rows.model, time, route(reading, rows.model, word, time.model))


def elapsed(reading: Reading, rows: Selection, span: Elapsed) -> Field:
    if sequences.is_sequence(span):
        return sequences.time_between(reading, rows, span)
    if span.end is None:
        assert span.start
        today = Field(rows.model, formula=Today())
        return replace(
            today, since=Since(moment(reading, rows, span.start), cast(Grain, span.unit or "day"), True)
        )
    end = moment(reading, rows, span.end)
    if span.start is None:
        return time_until(reading, rows, span.word, end, span.unit)
    return _between(reading, span.word, moment(reading, rows, span.start), end, span.unit)


def time_until(reading: Reading, rows: Selection, word: Word, end: Field, unit: str) -> Field:
    """From the rows' own date. A parent's date that stands in for it says nothing of when they began."""
    starts = [
        it
        for it in reading.schema.times(end.model)
        if it.column != end.column and not is_year(reading.column(it))
    ]
    if not starts and rows.outer and len(rows.path.steps) == 1:
        starts = list(reading.schema.times(rows.outer.model))  # "customers who ordered within 30 days"
        starts = [] if reading.schema.is_entity(rows.outer.model) else starts
    if len(starts) != 1:
        raise reading.unfit(word, "no_start")
    return _between(reading, word, replace(starts[0], via=()), end, unit)


def _between(reading: Reading, word: Word, start: Field, end: Field, unit: str) -> Field:
    if start == end or not reading.schema.reaches(end.model, start.model) or unit == "second":
        raise reading.unfit(word, "no_start")
    since = Since(replace(start, via=()), cast(Grain, "day" if unit in ("", "week") else unit))
    return replace(end, since=since)
