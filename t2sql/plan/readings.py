"""Tries the taggings of a question from the likeliest on, and keeps the one that fits best."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import inf

from t2sql.language.forms import name_words
from t2sql.language.particles import joined
from t2sql.language.tokens import words_of
from t2sql.plan.lattice import Lattice
from t2sql.plan.parts import NOUNS, Decline, Part, Reading
from t2sql.plan.probes import Probes
from t2sql.plan.rules.compose import compose
from t2sql.plan.schema import Schema
from t2sql.query.types import Query

MAX_READINGS = 400
WINDOW = 1.9  # how much less likely than the likeliest a tagging may be
UNDERSTOOD = 0.75  # and than one that was understood, but has no answer
TIE = 0.004
CLOSE = 0.25  # a column of a nearer model is a rival, if it is no less likely than this
_NEVER_VALUES = {*NOUNS, "count", "function", "by", "unit", "period", "rank", "number", "mark", "ask"}


@dataclass
class Outcome:
    parts: list[Part]
    reading: Reading
    result: Query | Decline

    @property
    def cost(self) -> float:
        return self.reading.cost

    @property
    def is_plain(self) -> bool:
        """It is a query, and nothing was skipped or guessed that could have been a value."""
        parts, text = self.parts, self.reading.text
        sure = all(part.tag in _NEVER_VALUES and part.cost < 0.4 and not part.via for part in parts)
        nouns = sum(part.tag == "model" for part in parts)
        groups = sum(part.tag in ("count", "by", "rank") for part in parts)
        between = zip([0, *(p.end for p in parts)], [*(p.start for p in parts), len(text)], strict=True)
        skips = any(len(word) > 3 for start, end in between for word in words_of(text[start:end]))
        return isinstance(self.result, Query) and sure and nouns <= groups and not skips


def best_reading(lattice: Lattice, schema: Schema, probes: Probes, previous: Query | None) -> Outcome:
    """The lattice has no gap."""
    best = _likeliest(lattice, schema, probes, previous)
    for part in best.parts:
        alone = not any(other.tag in (*NOUNS, "verb") for other in best.parts if other is not part)
        unclear = "doubtful" in part.traits or ("shared" in part.traits and alone)
        if "homonym" in part.traits and isinstance(best.result, Query):
            spans = [
                [(end, p) for end, p in found if (p.start, p.tag) != (part.start, part.tag)]
                for found in lattice.spans
            ]
            other = _likeliest(replace(lattice, spans=spans), schema, probes, previous).result
            unclear = isinstance(other, Query) or other.failure == "ambiguous"
        if unclear:
            return replace(best, result=best.reading.ambiguous(part, part.options))
    return best


def _likeliest(lattice: Lattice, schema: Schema, probes: Probes, previous: Query | None) -> Outcome:
    """Each stretch costs 1, so a longer term is likelier than its words."""
    fitting: list[Outcome] = []
    failures: list[Outcome] = []
    least, ceiling = inf, inf
    for count, (cost, parts) in enumerate(_taggings(lattice)):
        ceiling = min(ceiling, cost + WINDOW)
        if cost > min(ceiling, least + CLOSE):
            break
        reading = Reading(
            lattice.text,
            lattice.words,
            schema,
            probes,
            parts,
            cost,
            [part.note for part in parts if part.note],
        )
        if count == MAX_READINGS:
            if cost <= least + TIE and fitting:
                return Outcome(parts, reading, reading.ambiguous(Part("", 0, len(lattice.text))))
            break
        outcome = _composed(reading, parts, previous)
        if isinstance(outcome.result, Decline) and not outcome.result.competes:
            failures.append(outcome)
            if outcome.result.failure == "unsupported" and outcome.result.blamed:
                ceiling = min(ceiling, cost + UNDERSTOOD)
        elif not any(_evades(outcome, failure) for failure in failures):
            fitting.append(outcome)
            least = min(least, outcome.cost)
    return _chosen(fitting) if fitting else min(failures, key=_telling)


def _composed(reading: Reading, parts: list[Part], previous: Query | None) -> Outcome:
    try:
        return Outcome(parts, reading, compose(reading, previous))
    except Decline as decline:
        return Outcome(parts, reading, decline)


def _evades(outcome: Outcome, failure: Outcome) -> bool:
    """A less likely column is no way round a fault that lay elsewhere in the question."""
    assert isinstance(failure.result, Decline)
    pairs, blamed = _differences(outcome, failure), failure.result.blamed
    if not pairs or not blamed or sum(a.cost - b.cost for a, b in pairs) < 0.1:
        return False
    return not any(blamed.start <= part.start and part.end <= blamed.end for part, _ in pairs)


def _telling(failure: Outcome) -> float:
    """Of the likelier failures, one that names a cause is worth more than "does not fit"."""
    assert isinstance(failure.result, Decline)
    return sum(map(_cost, failure.parts)) + 0.3 * (failure.result.failure == "not_understood")


def _cheapest(lattice: Lattice) -> list[float]:
    """For each token, the least cost of tagging all from there on; infinite where there is no way."""
    rest = [inf] * len(lattice.tokens) + [0.0]
    for start in reversed(range(len(lattice.tokens))):
        rest[start] = min((_cost(part) + rest[end] for end, part in lattice.spans[start]), default=inf)
    return rest


def _cost(part: Part) -> float:
    return 1 + part.cost


def _taggings(lattice: Lattice) -> Iterator[tuple[float, list[Part]]]:
    rest, pushed = _cheapest(lattice), 0
    queue: list[tuple[float, int, int, float, tuple[Part, ...]]] = [(0.0, 0, 0, 0.0, ())]
    seen: set[tuple[Part, ...]] = set()
    while queue and pushed < 100 * MAX_READINGS:
        _, _, start, cost, parts = heapq.heappop(queue)
        if start == len(lattice.tokens):
            if parts not in seen:
                seen.add(parts)
                yield cost, list(parts)
            continue
        for end, part in lattice.spans[start]:
            if rest[end] < inf:
                pushed += 1
                kept = parts if part.tag in ("filler", "ending") else (*parts, part)
                heapq.heappush(
                    queue, (round(cost + _cost(part) + rest[end], 4), -pushed, end, cost + _cost(part), kept)
                )


def _chosen(outcomes: list[Outcome]) -> Outcome:
    best = min(outcomes, key=lambda outcome: outcome.cost)
    rivals = [
        o
        for o in outcomes
        if o.cost <= best.cost + TIE or (o.cost <= best.cost + CLOSE and _is_nearer(o, best))
    ]
    # Rivals can shadow one another in a ring, and then all of them stand.
    rivals = [one for one in rivals if not any(_shadows(other, one) for other in rivals)] or rivals
    rivals.sort(key=lambda outcome: (round(outcome.cost, 2), isinstance(outcome.result, Query)))
    different: list[Outcome] = []
    for rival in rivals:
        if not any(_same(rival, known) for known in different):
            different.append(rival)
    if len(different) == 1 or isinstance(different[0].result, Decline):
        return different[0]
    return Outcome(best.parts, best.reading, _ambiguity(different))


def _differences(one: Outcome, other: Outcome) -> list[tuple[Part, Part]] | None:
    """The columns that they read differently; None if they differ in more than that."""
    if len(one.parts) != len(other.parts):
        return None
    pairs = [(a, b) for a, b in zip(one.parts, other.parts, strict=True) if a != b]
    alike = all(
        a.tag == b.tag and a.tag in ("column", "value") and (a.start, a.end) == (b.start, b.end)
        for a, b in pairs
    )
    return pairs if alike and pairs else None


def _on_the_way(reading: Reading, near: Part, far: Part) -> bool:
    reaches = reading.schema.reaches
    return (
        bool(reading.base)
        and near.model != far.model
        and reaches(reading.base, near.model)
        and reaches(near.model, far.model)
    )


def _is_nearer(one: Outcome, best: Outcome) -> bool:
    pairs = _differences(one, best)
    same = one.reading.base == best.reading.base and isinstance(one.result, Query)
    return bool(
        same
        and pairs
        and all(a.tag == "column" and a.cost > b.cost and _on_the_way(best.reading, a, b) for a, b in pairs)
    )


def _shadows(one: Outcome, other: Outcome) -> bool:
    """Of a customer's city and the city of that customer's agent, "city" is the customer's."""
    pairs = _differences(one, other)
    return (
        bool(pairs)
        and one.reading.base == other.reading.base
        and all(
            name_words(a.column) == name_words(b.column) and _on_the_way(one.reading, a, b)
            for a, b in pairs or ()
        )
    )


def _same(one: Outcome, other: Outcome) -> bool:
    if not isinstance(one.result, Query) or not isinstance(other.result, Query):
        return False
    if one.result == other.result:
        return True
    pairs, base = _differences(one, other), one.reading.base
    if not pairs or base != other.reading.base:
        return False
    reaches = one.reading.schema.reaches
    related = all(
        name_words(a.column)[-1:] == name_words(b.column)[-1:]
        and reaches(base, a.model)
        and reaches(base, b.model)
        for a, b in pairs
    )
    return related and all(one.reading.probes.agree(base, a.field, b.field) for a, b in pairs)


def _ambiguity(rivals: list[Outcome]) -> Decline:
    reading = rivals[0].reading
    disputed = [
        [part for part in rival.parts if not all(part in other.parts for other in rivals)] for rival in rivals
    ]
    questions = []
    for parts in disputed:
        text = reading.text
        for part in reversed(parts):
            text = joined(text[: part.start], _unmistakable(reading, part), text[part.end :])
        questions.append(text)
    return reading.ambiguous(
        next((part for parts in disputed for part in parts), rivals[0].parts[0]), questions=questions
    )


def _unmistakable(reading: Reading, part: Part) -> str:
    schema, words = reading.schema, reading.words
    if metric := schema.metric(part.measure):
        return schema.metric_name(words, metric)
    if part.tag == "model" and not part.via:
        return schema.name(words, part.model)
    if not part.column:
        return reading.said(part)
    whole_name = "label" in part.traits and len(schema.labels(part.model)) > 1
    name = schema.name(words, part.model) if whole_name else schema.full_name(words, part.model, part.column)
    return " ".join([name, *(str(value).replace("\t", " ") for value in part.values[:1])])
