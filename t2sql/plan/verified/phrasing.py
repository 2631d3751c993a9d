"""One phrasing of a verified question, and how closely a question agrees with it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from t2sql.answer import Language
from t2sql.plan.forms import is_participle, is_plural
from t2sql.plan.tokens import normalize
from t2sql.plan.verified.entry import SLOT, Parameter
from t2sql.plan.verified.slots import Filling, Sentence
from t2sql.plan.verified.wording import Reader, Unit, meaningful

# What the confidence is multiplied by. Any other difference is no match at all.
SMALL_WORDS = 0.98  # for all of them together
OTHER_WORD = 0.95  # for each synonym, or other form of a word or operator
MOVED = 0.95
DEFAULTED = 0.95

_PROBE = 7  # stands in a slot while the phrasing is read
# With any other unit there is a clause, and where a period or value stands says what it applies to.
_PLAIN = {"term", "word", "rank", "by", "function", "count", "unit", "every", "in", "number"}
_PLAIN |= {"n", "period", "value"}


@dataclass(frozen=True)
class Wording:
    """A sentence with its parameters' spans taken for slots."""

    written: tuple[str, ...]
    units: tuple[Unit, ...]
    has_clause: bool

    @classmethod
    def of(cls, parts: Iterable[Unit], language: Language, directed: bool) -> Wording:
        parts = list(parts)
        units = meaningful(parts, language, directed=directed)
        has_clause = any(unit.tag not in _PLAIN or is_participle(unit.text) for unit in units)
        has_clause |= any(unit.tag in ("that", "who") for unit in parts[1:-2])
        written = tuple(_as_written(unit) for unit in parts if unit.tag != "stop")
        return cls(written, tuple(units), has_clause)


@dataclass(frozen=True)
class Phrasing:
    source: str  # the id of its entry, or the name of its saved query
    text: str
    language: Language
    wording: Wording
    directed: bool
    scales: dict[str, Decimal]  # "{x} million" takes 5 from "5 million"

    @classmethod
    def of(
        cls, source: str, text: str, parameters: Mapping[str, Parameter], reader: Reader, directed: bool
    ) -> Phrasing:
        """A number is put in each slot, so that what follows it is read as it would be in a question."""
        pieces = SLOT.split(normalize(text)) if parameters else [normalize(text)]
        filled, offsets = pieces[0], {}
        for name, piece in zip(pieces[1::2], pieces[2::2], strict=True):
            offsets[name] = len(filled)
            filled += (str(_PROBE) if parameters[name].type not in ("period", "value") else "§") + piece
        sentence = Sentence.of(filled, reader.today, reader.language)
        starts = {token.start: at for at, token in enumerate(sentence.tokens)}
        fillings = {}
        for name, offset in offsets.items():
            if offset not in starts:
                raise ValueError(f"{{{name}}} must stand apart from digits and outside quotes in {text!r}")
            at = starts[offset]
            numbers = (each for each in sentence.numbers(parameters[name].type) if each.start == at)
            fillings[name] = next(numbers, Filling(at, at + 1, _PROBE, ""))
        scales = {name: Decimal(str(each.value)) / _PROBE for name, each in fillings.items()}
        wording = Wording.of(with_slots(sentence, fillings, parameters, reader), reader.language, directed)
        if all(unit.parameter for unit in wording.units):
            raise ValueError(f"{text!r} has no word that says what is asked")
        return cls(source, text, reader.language, wording, directed, scales)

    def filled(self, texts: Mapping[str, str]) -> str:
        return SLOT.sub(lambda slot: texts.get(slot[1], slot[0]), self.text)

    def confidence(self, asked: Wording, parameters: Mapping[str, Parameter]) -> float:
        """0 unless each unit of one has its like in the other, in the same order."""
        if asked.written == self.wording.written:
            return 1.0
        free = self._movable(asked, parameters)
        ours, theirs = (_fixed(wording.units, free) for wording in (self.wording, asked))
        if len(ours) != len(theirs) or not all(a.keys & b.keys for a, b in zip(ours, theirs, strict=True)):
            return 0.0
        given, offered = _slots(asked.units), _slots(self.wording.units)
        if any(given[name].keys != offered[name].keys for name in given.keys() & offered.keys()):
            return 0.0
        if any(unit.keys != {f"slot:{name}"} for name, unit in given.items() if name not in offered):
            return 0.0
        if _one_for_many(ours, theirs) and not any(unit.tag in ("n", "number") for unit in asked.units):
            return 0.0
        reworded = sum(
            a.text != b.text and not a.parameter and a.tag != "currency"
            for a, b in zip(ours, theirs, strict=True)
        )
        shared = given.keys() & offered.keys()
        places = [_places(wording.units, shared) for wording in (self.wording, asked)]
        defaulted = len(offered.keys() - shared)
        return SMALL_WORDS * OTHER_WORD**reworded * MOVED ** (places[0] != places[1]) * DEFAULTED**defaulted

    def _movable(self, asked: Wording, parameters: Mapping[str, Parameter]) -> set[str]:
        """The parameters that may stand elsewhere, or be left out."""
        kinds = Counter((parameter.type, parameter.column) for parameter in parameters.values())
        alone = {name: p.type for name, p in parameters.items() if kinds[p.type, p.column] == 1}
        both = (*self.wording.units, *asked.units)
        unranked = _unranked(self.wording.units) | _unranked(asked.units)
        if not self.wording.has_clause:
            unranked &= _slots(asked.units).keys()
        free = {name for name, kind in alone.items() if kind == "n" and name not in unranked}
        if not self.wording.has_clause and not asked.has_clause:
            has_period = any(unit.tag == "period" and not unit.parameter for unit in both)
            movable = ["period"] * (not has_period) + ["value"] * (not self.directed)
            free |= {name for name, kind in alone.items() if kind in movable}
        return free


def with_slots(
    sentence: Sentence, fillings: Mapping[str, Filling], parameters: Mapping[str, Parameter], reader: Reader
) -> list[Unit]:
    units, done = [], 0
    for name, filling in sorted(fillings.items(), key=lambda item: item[1].start):
        units += reader.units(sentence.tokens[done : filling.start])
        keys, text = frozenset({f"slot:{name}{filling.measure}"}), filling.text
        units.append(Unit(parameters[name].type, keys, text, sentence.tokens[filling.start].joined, name))
        done = filling.end
    return units + reader.units(sentence.tokens[done:])


def _as_written(unit: Unit) -> str:
    """The same words for a period are other days on another date."""
    if unit.parameter:
        return min(unit.keys)
    return f"{unit.text} {min(unit.keys)}" if unit.tag == "period" else unit.text


def _unranked(units: Sequence[Unit]) -> set[str]:
    """The slots that do not follow a word such as "top"."""
    return {unit.parameter for at, unit in enumerate(units) if not at or units[at - 1].tag != "rank"}


def _fixed(units: Iterable[Unit], free: set[str]) -> list[Unit]:
    """A currency sign may stand before its number or after it, so it is put last."""
    kept = [unit for unit in units if unit.parameter not in free]
    return sorted(kept, key=lambda unit: unit.tag == "currency")


def _slots(units: Iterable[Unit]) -> dict[str, Unit]:
    return {unit.parameter: unit for unit in units if unit.parameter}


def _places(units: Iterable[Unit], names: set[str]) -> list[str]:
    return [unit.parameter for unit in units if unit.tag != "currency" and unit.parameter in ("", *names)]


def _one_for_many(ours: list[Unit], theirs: list[Unit]) -> bool:
    """ "The best shop" is not "the best shops"."""
    ranked = [at + 1 for at, unit in enumerate(ours[:-1]) if unit.tag in ("rank", "scale")]
    return any(is_plural(ours[at].text) != is_plural(theirs[at].text) for at in ranked)
