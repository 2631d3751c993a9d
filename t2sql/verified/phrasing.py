"""One phrasing of a verified question, and how closely a question agrees with it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import dropwhile, takewhile

from t2sql.language import Language
from t2sql.language.forms import has_word, is_participle, is_plural, name_words
from t2sql.language.tokens import normalize
from t2sql.verified.entry import SLOT, Parameter
from t2sql.verified.paraphrase import meaningful
from t2sql.verified.slots import Filling, Sentence
from t2sql.verified.units import Unit, UnitReader

# What the confidence is multiplied by. Any other difference is no match at all.
SMALL_WORDS = 0.98  # for all of them together
OTHER_WORD = 0.95  # for each synonym, or other form of a word or operator
MOVED = 0.95
DEFAULTED = 0.95

_PROBE = 7  # stands in a slot while the phrasing is read
# With any other unit there is a clause, and where a period or value stands says what it applies to.
_PLAIN = {"term", "word", "rank", "by", "function", "count", "unit", "every", "in", "number"}
_PLAIN |= {"n", "period", "value"}
_JUDGING = ({"rank:best"}, {"rank:worst"})


@dataclass(frozen=True)
class Pattern:
    """A sentence with its parameters' spans taken for slots."""

    written: tuple[str, ...]
    units: tuple[Unit, ...]
    has_clause: bool
    says_all: bool

    @classmethod
    def of(cls, parts: Iterable[Unit], language: Language, directed: bool) -> Pattern:
        parts = list(parts)
        units = meaningful(parts, language, directed=directed)
        has_clause = any(unit.tag not in _PLAIN or is_participle(unit.text) for unit in units)
        has_clause |= any(unit.tag in ("that", "who") for unit in parts[1:-2])
        written = tuple(_as_written(unit) for unit in parts if unit.tag != "stop")
        return cls(written, tuple(units), has_clause, any(unit.tag == "all" for unit in parts))


@dataclass(frozen=True)
class Phrasing:
    source: str  # the id of its entry, or the name of its saved query
    text: str
    language: Language
    wording: Pattern
    directed: bool
    scales: dict[str, Decimal]  # "{x} million" takes 5 from "5 million"

    @classmethod
    def of(
        cls, source: str, text: str, parameters: Mapping[str, Parameter], reader: UnitReader, directed: bool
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
        wording = Pattern.of(with_slots(sentence, fillings, parameters, reader), reader.language, directed)
        if all(unit.parameter for unit in wording.units):
            raise ValueError(f"{text!r} has no word that says what is asked")
        return cls(source, text, reader.language, wording, directed, scales)

    def filled(self, texts: Mapping[str, str]) -> str:
        return SLOT.sub(lambda slot: texts.get(slot[1], slot[0]), self.text)

    def confidence(self, asked: Pattern, parameters: Mapping[str, Parameter]) -> float:
        """0 unless each unit of one has its like in the other, in the same order."""
        if asked.written == self.wording.written:
            return 1.0
        free = self._movable(asked, parameters)
        ours, theirs = (_fixed(wording.units, free) for wording in (self.wording, asked))
        if len(ours) != len(theirs) or not all(map(Unit.agrees_with, ours, theirs)):
            return 0.0
        if not self._slots_agree(asked, parameters) or _ranks_differently(ours, theirs, asked):
            return 0.0
        reworded = sum(
            a.text != b.text and not a.parameter and a.tag != "currency"
            for a, b in zip(ours, theirs, strict=True)
        )
        given, offered = _slots(asked.units).keys(), _slots(self.wording.units).keys()
        moved = _places(self.wording.units, given & offered) != _places(asked.units, given & offered)
        return SMALL_WORDS * OTHER_WORD**reworded * MOVED**moved * DEFAULTED ** len(offered - given)

    def _slots_agree(self, asked: Pattern, parameters: Mapping[str, Parameter]) -> bool:
        given, offered = _slots(asked.units), _slots(self.wording.units)
        for name, parameter in parameters.items():
            if name in given:
                # The keys hold what follows a number, such as a percent sign.
                if given[name].keys != (offered[name].keys if name in offered else {f"slot:{name}"}):
                    return False
                is_placed = parameter.type == "value" and name in offered
                if is_placed and _noun_phrase(asked.units, name) != _noun_phrase(self.wording.units, name):
                    return False
            elif parameter.type == "n" and asked.says_all and not self.wording.says_all:
                return False  # The default would cut the list.
        return True

    def _movable(self, asked: Pattern, parameters: Mapping[str, Parameter]) -> set[str]:
        """The parameters that may stand elsewhere, or be left out. Two of one kind could be confused."""
        kinds = Counter((parameter.type, parameter.column) for parameter in parameters.values())
        alone = {name: p.type for name, p in parameters.items() if kinds[p.type, p.column] == 1}
        unranked = _unranked(self.wording.units) | _unranked(asked.units)
        if not self.wording.has_clause:
            unranked &= _slots(asked.units).keys()
        free = {name for name, kind in alone.items() if kind == "n" and name not in unranked}
        if not self.wording.has_clause and not asked.has_clause:
            both = (*self.wording.units, *asked.units)
            has_period = any(unit.tag == "period" and not unit.parameter for unit in both)
            movable = {"period": not has_period, "value": not self.directed}
            free |= {name for name, kind in alone.items() if movable.get(kind)}
        return free


def with_slots(
    sentence: Sentence,
    fillings: Mapping[str, Filling],
    parameters: Mapping[str, Parameter],
    reader: UnitReader,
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


def _noun_phrase(units: Iterable[Unit], name: str) -> int:
    """Which one the slot is in. "Shops in X of brands" is not "shops of brands in X"."""
    return sum(unit.tag == "in" for unit in takewhile(lambda unit: unit.parameter != name, units))


def _ranks_differently(ours: list[Unit], theirs: list[Unit], asked: Pattern) -> bool:
    """`ours` and `theirs` agree unit by unit."""
    has_count = any(unit.tag in ("n", "number") for unit in asked.units)
    for at, rank in enumerate(ours):
        if rank.tag not in ("rank", "scale"):
            continue
        pairs = list(zip(ours[at + 1 :], theirs[at + 1 :], strict=True))
        # "The best shop" is not "the best shops".
        ranked = takewhile(lambda pair: pair[0].is_content, pairs)
        if not has_count and any(is_plural(a.text) != is_plural(b.text) for a, b in ranked):
            return True
        # "Best by sales" is "top by sales", but "best by delay" is not "top by delay".
        measure = [unit.text for pair in dropwhile(lambda pair: pair[0].tag != "by", pairs) for unit in pair]
        one_judges = (rank.keys in _JUDGING) != (theirs[at].keys in _JUDGING)
        if one_judges and measure and not has_word(name_words(" ".join(measure)), "merits"):
            return True
    return False
