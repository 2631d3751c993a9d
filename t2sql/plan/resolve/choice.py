"""Which readings stand. One gives way only to another that takes no word in a less plain way."""

from collections.abc import Iterator, Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any

from t2sql.language.forms import name_words
from t2sql.plan.resolve.reading import Reading
from t2sql.plan.resolve.selection import all_of
from t2sql.query.types import Aggregate, AnyOf, Condition, Field, Not, Query

MAX_RIVALS = 6  # more are not worth a look at the data


def standing(readings: Sequence[Reading]) -> list[Reading]:
    """The plainest first."""
    kept: list[Reading] = []
    for reading in sorted(readings, key=_order):
        if not any(_beats(other, reading) for other in kept):
            kept.append(reading)
    return [it for it in kept if not any(_beats(other, it) for other in kept)]


def different(readings: Sequence[Reading]) -> list[Reading]:
    """One for each answer. Two queries are one, where the data shows that they can't differ."""
    found = list({normalised(it.query): it for it in reversed(readings)}.values())
    found.sort(key=_order)
    if len(found) > MAX_RIVALS:
        return found
    kept: list[Reading] = []
    for reading in found:
        if not any(_agree(other, reading.query) for other in kept):
            kept.append(reading)
    return kept


def normalised(query: Query) -> Query:
    """The order of its conditions and groups makes no difference."""
    return replace(
        query, where=tuple(sorted(query.where, key=repr)), groups=tuple(sorted(query.groups, key=repr))
    )


def _order(reading: Reading) -> tuple[int, int, float, str]:
    costs = sum(it.cost for it in reading.referents.values())
    return sum(reading.leaps.values()), sum(reading.distances.values()), round(costs, 2), repr(reading.query)


def _beats(one: Reading, other: Reading) -> bool:
    gains = [other.leaps.get(at, 0) - one.leaps.get(at, 0) for at in one.leaps.keys() | other.leaps.keys()]
    gains += [other.distances[at] - one.distances[at] for at in one.distances.keys() & other.distances.keys()]
    return any(gain > 0 for gain in gains) and all(gain >= 0 for gain in gains)


def _agree(reading: Reading, other: Query) -> bool:
    """They differ only in columns that hold the same values, or in conditions that keep the same rows."""
    query, schema = reading.query, reading.schema
    models = schema.models_of(query) or tuple(it.field.model for it in query.groups[:1] if it.field)
    if not models:
        return False
    pairs = set(_differences(replace(query, where=()), replace(other, where=())))
    for one, two in pairs:
        is_alike = (
            isinstance(one, Field)
            and isinstance(two, Field)
            and name_words(one.column)[-1:] == name_words(two.column)[-1:]
        )
        model = next(
            (it for it in models if is_alike and all(schema.reaches(it, f.model, f.via) for f in (one, two))),
            None,
        )
        if not (model and reading.probes.agree(model, one, two)):
            return False
    shared = tuple(it for it in query.where if it in other.where)
    sides = [[it for it in each.where if it not in shared] for each in (query, other)]
    if not any(sides):
        return True
    return all(
        reading.probes.count(Query((Aggregate("count", it),), where=(*shared, *_either(*sides)))) == 0
        for it in models
    )


def _either(one: list[Condition], other: list[Condition]) -> tuple[Condition, ...]:
    """The rows that only one side keeps."""
    if not (one and other):
        return (Not((*one, *other)),)
    return AnyOf((all_of(one), all_of(other))), Not((*one, *other))


def _differences(one: Any, other: Any) -> Iterator[tuple[Any, Any]]:
    if one == other:
        return
    if isinstance(one, tuple) and isinstance(other, tuple) and len(one) == len(other):
        for pair in zip(one, other, strict=True):
            yield from _differences(*pair)
    elif is_dataclass(one) and type(one) is type(other) and not isinstance(one, Field):
        for field in fields(one):
            yield from _differences(getattr(one, field.name), getattr(other, field.name))
    else:
        yield one, other
