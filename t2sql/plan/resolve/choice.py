"""Which readings stand. One gives way only to another that takes no word in a less plain way."""

from collections.abc import Sequence
from dataclasses import replace

from t2sql.plan.resolve.reading import Reading
from t2sql.query.types import Query

MAX_RIVALS = 4  # more are not worth a look at the data


def standing(readings: Sequence[Reading]) -> list[Reading]:
    """The plainest first."""
    kept: list[Reading] = []
    for reading in sorted(readings, key=_order):
        if not any(_beats(other, reading) for other in kept):
            kept.append(reading)
    return [it for it in kept if not any(_beats(other, it) for other in kept)]


def different(readings: Sequence[Reading]) -> list[Reading]:
    """One for each answer. Two queries are one where they give the same rows."""
    found = list({normalised(it.query): it for it in reversed(readings)}.values())
    found.sort(key=_order)
    if len(found) > MAX_RIVALS:
        return found
    kept: list[Reading] = []
    for reading in found:
        if not any(_is_same_answer(other, reading) for other in kept):
            kept.append(reading)
    return kept


def normalised(query: Query) -> Query:
    """The order of its conditions and groups makes no difference."""
    return replace(
        query, where=tuple(sorted(query.where, key=repr)), groups=tuple(sorted(query.groups, key=repr))
    )


def _is_same_answer(one: Reading, other: Reading) -> bool:
    """Two periods are asked about even so, since the answer would name one of them."""
    periods = [
        {word: text for word, text in it.rewordings.items() if word.period and len(word.period.readings) > 1}
        for it in (one, other)
    ]
    return periods[0] == periods[1] and one.probes.give_same_rows(one.query, other.query)


def _order(reading: Reading) -> tuple[int, int, float, str]:
    costs = sum(it.cost for it in reading.referents.values())
    return sum(reading.leaps.values()), sum(reading.distances.values()), round(costs, 2), repr(reading.query)


def _beats(one: Reading, other: Reading) -> bool:
    gains = [other.leaps.get(at, 0) - one.leaps.get(at, 0) for at in one.leaps.keys() | other.leaps.keys()]
    gains += [other.distances[at] - one.distances[at] for at in one.distances.keys() & other.distances.keys()]
    return any(gain > 0 for gain in gains) and all(gain >= 0 for gain in gains)
