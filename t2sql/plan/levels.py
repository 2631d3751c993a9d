"""Levels, such as a stock or a balance: they add up across things, and never across dates."""

import re

from t2sql.catalog.types import Column, Model
from t2sql.plan import naming
from t2sql.plan.forms import has_word, name_words
from t2sql.plan.parts import Reading
from t2sql.plan.tokens import words_of
from t2sql.query.types import Aggregate, Field, Group, Query, Rollup

_MOMENT = re.compile(
    r"\b(as of|as at|(end|close|start) of (the |each |every )?(day|week|month|quarter|year))"
)
_EACH_DATE = re.compile(r"\b(per|each|every|and) (day|date|week|month|quarter)\b")


def is_level(reading: Reading, model: str, column: Column) -> bool:
    words, owner = name_words(column.name), reading.schema.model(model)
    if column.non_additive_over:
        return True
    if (
        not dates_of(owner)
        or column.additive
        or (has_word(words, "flows") and not has_word(words, "running"))
    ):
        return False
    if has_word(words, "running") and not reading.schema.is_entity(model):
        return True
    named = _speaks_of_level(column.name, column.description)
    return is_snapshot(reading, model) or (named and _is_periodic(reading, owner))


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


def _is_periodic(reading: Reading, model: Model) -> bool:
    """It repeats each thing on each date: by its key, its name or its description, or else on the data."""
    schema, dates = reading.schema, dates_of(model)
    keys = schema.graph.links.keys(model.name)
    if any(not key.isdisjoint(dates) for key in keys) or has_word(name_words(model.name), "periodic"):
        return True
    if schema.is_entity(model.name) and keys:
        return False
    if not keys or _EACH_DATE.search(model.description.lower()):
        return True
    # Most things have a row on most dates, which is seldom so of invoices or transactions.
    date, rows = Group(Field(model.name, dates[0])), Aggregate("count", model.name)

    def count(*groups: Group) -> int:
        return reading.probes.count(Query((Rollup("count", rows, groups),))) or 0

    things = (
        Group(Field(model.name, name))
        for name, column in model.columns.items()
        if frozenset([name]) not in keys and naming.is_identifier(column)
    )
    thing = next(things, None)
    return thing is None or 2 * count(thing, date) >= count(thing) * count(date)
