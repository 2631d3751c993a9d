"""Numbers that do not simply add up: levels, such as a stock or a balance, and the price of one unit.

A level adds up across things, and never across dates. `t2sql.level` and `t2sql.additive` in a column's meta
declare these roles. Otherwise names, descriptions and keys suggest them.
"""

import re
from typing import Literal, NamedTuple

from t2sql.catalog.roles import naming
from t2sql.catalog.types import Column, Model
from t2sql.language.forms import has_word, is_participle, is_plural, name_words, singular
from t2sql.language.tokens import words_of

Basis = Literal[
    "declared",
    "named",  # it is named like a level, or in a snapshot table, and the table repeats things by date
    "possible",  # so named, but only the data can tell whether the table repeats things by date
    "guessed",  # the table repeats things by date, and nothing says that the column is a flow
]

_UNIT = "(day|date|week|month|quarter|year|period)"
_MOMENT = re.compile(rf"\b(as of|as at|(end|close|start) of (the |each |every )?{_UNIT}|{_UNIT}.end)")
_EACH_DATE = re.compile(rf"\b(per|each|every|and) {_UNIT}\b|^(dai|week|month)ly ")
_DURING = re.compile(rf"\b(during|(in|over|on|for) (the|that) {_UNIT})\b")
_FINEST_FIRST = ("day", "date", "week", "month", "period", "quarter", "year")
_PRICE = re.compile(r"price(_|$)|(^|_)(rate|unit|per)(_|$)")
_COST = re.compile(r"cost(_|$)")
_TIME_NAME = re.compile(r"(date|time|day|_at|_on)$")
_WHOLE = re.compile(r"total|extended|lifetime")


class Level(NamedTuple):
    over: str  # the date column that it must not be summed across
    basis: Basis


def level_of(model: Model, column: Column) -> Level | None:
    if column.non_additive_over:
        return Level(column.non_additive_over, "declared")
    if column.level is False or not (dates := dates_of(model)):
        return None
    if column.level:
        return Level(dates[0], "declared")
    if column.additive or naming.version_columns(model):
        return None
    basis = _basis(model, column, dates)
    return Level(dates[0], basis) if basis else None


def snapshot_of(model: Model) -> Level | None:
    """If it has a row for each thing as it stood on each date, then a count of its rows is a level."""
    dates = dates_of(model)
    if not dates or naming.version_columns(model):
        return None
    if _says_snapshot(model.name) or _says_snapshot(dates[0]):
        return Level(dates[0], "named")
    words = name_words(model.name)
    moves = has_word(words, "flows") or has_word(words[-1:], "events")  # `stock_movements`
    if moves or not _speaks_of_level(model.name, model.description) or _lists_things(model):
        return None
    return Level(dates[0], "named" if _is_keyed_by(model, dates[0]) else "possible")


def dates_of(model: Model) -> list[str]:
    """The one that is likeliest to say when a row stood so comes first."""

    def rank(name: str) -> tuple[bool, bool, bool, int]:
        words = name_words(name)
        unit = next((at for at, each in enumerate(_FINEST_FIRST) if each == words[-1]), len(_FINEST_FIRST))
        is_event = any(map(is_participle, words))
        return not _says_snapshot(name), not _is_keyed_by(model, name), is_event, unit

    times = (n for n, column in model.columns.items() if naming.is_time(column) and name_words(n))
    return sorted((name for name in times if not naming.is_technical(name)), key=rank)


def thing_columns(model: Model) -> list[str]:
    """Those that would tell which thing a row is about, if the model repeats things by date."""
    return [
        name
        for name, column in model.columns.items()
        if (column.kind == "text" or naming.is_identifier(column)) and not naming.is_technical(name)
        if not _is_a_row_id(model, name)
    ]


def is_price(name: str) -> bool:
    """By its name, it is for one unit, and so may be meant once for each row that uses it."""
    return bool(_PRICE.search(name)) and not is_whole_amount(name)


def is_cost_of_a_thing(model: Model | None, name: str) -> bool:
    """An event's cost is an amount. That of a thing, whose table has no dates, is for one unit."""
    return bool(_COST.search(name)) and not is_whole_amount(name) and not is_dated(model)


def is_dated(model: Model | None) -> bool:
    columns = model.columns if model else {}
    return any(naming.is_time(each) or _TIME_NAME.search(name) for name, each in columns.items())


def is_own_amount(model: Model, name: str) -> bool:
    """The row holds it once, as an order does its total. A product's weight goes with each use of it."""
    column, words = model.columns.get(name), name_words(name)
    if (column and column.additive) or is_whole_amount(name):
        return True
    if is_price(name) or naming.label_columns(model) or has_word(name_words(model.name)[:1], "dimensions"):
        return False
    return has_word(words, "sums") if is_dated(model) else not {"amount", "revenue"}.isdisjoint(words)


def is_whole_amount(name: str) -> bool:
    return bool(_WHOLE.search(name))


def _basis(model: Model, column: Column, dates: list[str]) -> Basis | None:
    words = name_words(column.name)
    if not words or (column.kind != "unknown" and not naming.is_quantity(column)):
        return None
    if has_word(words, "running") and not _lists_things(model):
        return "named" if has_word(words, "levels") or _is_keyed_by(model, dates[0]) else "guessed"
    is_named = _speaks_of_level(column.name, column.description)
    if has_word(words, "flows") or (not is_named and _DURING.search(column.description.lower())):
        return None
    if snapshot := snapshot_of(model):
        return snapshot.basis if is_named or not _counts_events(words) else "guessed"
    if _lists_things(model):
        return None
    if is_named:
        return "named" if _is_keyed_by(model, dates[0]) else "possible"
    return "guessed" if _is_periodic(model, dates[0]) and not _counts_events(words) else None


def _speaks_of_level(name: str, description: str) -> bool:
    opening = words_of(description.partition(".")[0])[:6]
    # `open` is a state, but `opens` are events.
    words = [w for w in (*name_words(name), *opening) if not (is_plural(w) and has_word([w], "unfinished"))]
    return has_word(words, "levels") or bool(_MOMENT.search(description.lower()))


def _counts_events(words: tuple[str, ...]) -> bool:
    return has_word(words, "events") or (is_participle(words[-1]) and words[-1].endswith("ed"))


def _is_a_row_id(model: Model, name: str) -> bool:
    """A surrogate, as `balance_id` is. A `bill_id` says that the rows are bills, each there once."""
    words = name_words(name)
    if words[-1:] and has_word(words[-1:], "keys") and (len(words) == 1 or has_word(words, "periodic")):
        return True
    is_of_the_model = {*map(singular, words[:-1])} <= {*map(singular, name_words(model.name))}
    is_unique = any(key.columns == {name} for key in model.keys)
    return is_unique and (not is_of_the_model or has_word(name_words(model.name), "periodic"))


def _says_snapshot(name: str) -> bool:
    words = name_words(name)
    return has_word(words, "snapshots") or words[:2] == ("as", "of")


def _is_keyed_by(model: Model, date: str) -> bool:
    return any(date in key.columns for key in model.keys)


def _is_periodic(model: Model, date: str) -> bool:
    """Its key, its name or its description says that it repeats each thing on each date."""
    is_said, words = _EACH_DATE.search(model.description.lower()), name_words(model.name)
    is_named = has_word(words[-1:], "periodic") or not {"daily", "weekly", "monthly"}.isdisjoint(words)
    return _is_keyed_by(model, date) or is_named or bool(is_said)


def _lists_things(model: Model) -> bool:
    """Each thing has one row, so its dates are the thing's own."""
    words = name_words(model.name)
    if has_word(words[:1], "facts") or has_word(words[:1], "dimensions"):
        return has_word(words[:1], "dimensions")
    is_dated = has_word(words, "periodic") or any(_is_keyed_by(model, date) for date in dates_of(model))
    return not is_dated and bool(model.keys) and bool(naming.label_columns(model))
