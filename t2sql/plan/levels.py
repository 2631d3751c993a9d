"""Levels, such as a stock or a balance: they add up across things, and never across dates."""

import re

from t2sql.catalog.roles import naming
from t2sql.catalog.types import Column, Model
from t2sql.language.forms import has_word, is_participle, name_words
from t2sql.language.tokens import words_of
from t2sql.plan.parts import Reading
from t2sql.query.types import Aggregate, Field, Group, Query, Rollup

_UNIT = "(day|date|week|month|quarter|year|period)"
_MOMENT = re.compile(rf"\b(as of|as at|(end|close|start) of (the |each |every )?{_UNIT}|{_UNIT}.end)")
_EACH_DATE = re.compile(rf"\b(per|each|every|and) {_UNIT}\b|^(dai|week|month)ly ")
_DURING = re.compile(rf"\b(during|(in|over|on|for) (the|that) {_UNIT})\b")


def is_level(reading: Reading, model: str, column: Column) -> bool:
    """Where a table is known to repeat each thing on each date, all but the flows are levels."""
    words, owner = name_words(column.name), reading.schema.model(model)
    if column.non_additive_over:
        return True
    if not dates_of(owner) or column.additive or naming.version_columns(owner):
        return False
    if has_word(words, "running") and not reading.schema.is_entity(model):
        return True
    named = _speaks_of_level(column.name, column.description)
    if has_word(words, "flows") or (not named and _DURING.search(column.description.lower())):
        return False
    if named:
        return is_snapshot(reading, model) or _is_periodic(reading, owner)
    events = has_word(words, "events") or (is_participle(words[-1]) and words[-1].endswith("ed"))
    return is_snapshot(reading, model) or (_is_declared_periodic(reading, owner) and not events)


def is_snapshot(reading: Reading, model: str) -> bool:
    """It has a row for each thing as it stood on each date."""
    owner = reading.schema.model(model)
    dates = [name_words(name) for name in dates_of(owner)]
    if not dates or naming.version_columns(owner):
        return False
    if any(
        has_word(words, "snapshots") or words[:2] == ("as", "of") for words in (name_words(model), *dates)
    ):
        return True
    moves = has_word(name_words(model), "flows")  # `stock_movements`
    return _speaks_of_level(model, owner.description) and not moves and _is_periodic(reading, owner)


def dates_of(model: Model) -> list[str]:
    return [n for n, column in model.columns.items() if naming.is_time(column) and not naming.is_technical(n)]


def _speaks_of_level(name: str, description: str) -> bool:
    opening = words_of(description.partition(".")[0])[:6]
    return has_word((*name_words(name), *opening), "levels") or bool(_MOMENT.search(description.lower()))


def _is_declared_periodic(reading: Reading, model: Model) -> bool:
    """Its key, its name or its description says that it repeats each thing on each date."""
    keys = reading.schema.graph.links.keys(model.name)
    keyed = any(not key.isdisjoint(dates_of(model)) for key in keys) and not reading.schema.is_entity(
        model.name
    )
    return (
        keyed
        or has_word(name_words(model.name), "periodic")
        or bool(_EACH_DATE.search(model.description.lower()))
    )


def _is_periodic(reading: Reading, model: Model) -> bool:
    """As declared; or most things have a row on most dates, which is seldom so of transactions."""
    keys = reading.schema.graph.links.keys(model.name)
    if not keys or _is_declared_periodic(reading, model):
        return True
    if reading.schema.is_entity(model.name):
        return False
    names = [n for n, c in model.columns.items() if frozenset([n]) not in keys and naming.is_identifier(c)]
    if not names:
        return True
    thing, date = (Group(Field(model.name, name)) for name in (names[0], dates_of(model)[0]))

    def count(*groups: Group) -> int:
        return reading.probes.count(Query((Rollup("count", Aggregate("count", model.name), groups),))) or 0

    return 2 * count(thing, date) >= count(thing) * count(date)
