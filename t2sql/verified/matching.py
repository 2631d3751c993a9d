"""Holding one question against every phrasing."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from itertools import pairwise, product
from math import prod
from typing import TYPE_CHECKING, NamedTuple

from t2sql.language import Language
from t2sql.plan.lexicon import lexicon_of
from t2sql.query.types import Period
from t2sql.verified.entry import Parameter
from t2sql.verified.library import Library, Verified
from t2sql.verified.phrasing import Pattern, Phrasing, with_slots
from t2sql.verified.slots import Filling, Sentence, fits, shown
from t2sql.verified.units import UnitReader

if TYPE_CHECKING:
    from t2sql.plan.values import ValueIndex

_MAX_ASSIGNMENTS = 500


@dataclass(frozen=True)
class PhrasingMatch:
    phrasing: Phrasing
    confidence: float
    given: dict[str, Filling]  # without the defaults


class _ReadQuestion(NamedTuple):
    """The question, read in one language."""

    sentence: Sentence
    reader: UnitReader
    content_keys: set[str]


@dataclass
class PhrasingMatcher:
    """For one question. A phrasing is compared in its own language."""

    library: Library
    values: ValueIndex
    question: str
    today: date
    _readings: dict[Language, _ReadQuestion] = field(default_factory=dict)
    _fillings: dict[object, list[Filling]] = field(default_factory=dict)

    def candidates(self, phrasings: list[Phrasing]) -> list[PhrasingMatch]:
        """The best first."""
        found = [each for p in phrasings if self.overlap(p) == 1 for each in self._candidates(p)]
        return sorted(found, key=lambda candidate: -candidate.confidence)

    def overlap(self, phrasing: Phrasing) -> float:
        """The share of the phrasing's terms and other content words that the question has."""
        keys = self._read(phrasing.language).content_keys
        words = [unit for unit in phrasing.wording.units if unit.is_content]
        return sum(not unit.keys.isdisjoint(keys) for unit in words) / len(words) if words else 1

    def fillings(self, phrasing: Phrasing, name: str) -> list[Filling]:
        verified = self.library.verified[phrasing.source]
        parameter = verified.entry.parameters[name]
        key = phrasing.language, parameter.type, parameter.column
        if key not in self._fillings:
            self._fillings[key] = list(self._spans(self._read(phrasing.language).sentence, verified, name))
        scaled = (
            _scaled(each, phrasing.scales.get(name, Decimal(1)), parameter) for each in self._fillings[key]
        )
        return [
            each
            for each in scaled
            if fits(parameter, each.value)
            if not isinstance(each.value, Period) or verified.template.takes(name, each.value)
        ]

    def _candidates(self, phrasing: Phrasing) -> Iterator[PhrasingMatch]:
        sentence, reader, _ = self._read(phrasing.language)
        parameters = self.library.parameters(phrasing)
        options: list[list[Filling | None]] = [
            [*self.fillings(phrasing, name), *[None] * (parameter.default is not None)]
            for name, parameter in parameters.items()
        ]
        for chosen in product(*options) if prod(map(len, options)) <= _MAX_ASSIGNMENTS else ():
            given = {name: filling for name, filling in zip(parameters, chosen, strict=True) if filling}
            spans = sorted((filling.start, filling.end) for filling in given.values())
            if all(first[1] <= second[0] for first, second in pairwise(spans)):
                units = with_slots(sentence, given, parameters, reader)
                asked = Pattern.of(units, phrasing.language, phrasing.directed)
                if confidence := phrasing.confidence(asked, parameters):
                    yield PhrasingMatch(phrasing, confidence, given)

    def _spans(self, sentence: Sentence, verified: Verified, name: str) -> Iterator[Filling]:
        kind = verified.entry.parameters[name].type
        if kind == "period":
            return sentence.periods()
        if kind != "value":
            return sentence.numbers(kind)
        model, column = verified.columns.get(name, ("", ""))
        visible = self.values.catalog.models.get(model)
        return sentence.values(self.values, model, column) if visible and visible.field(column) else iter(())

    def _read(self, language: Language) -> _ReadQuestion:
        if language not in self._readings:
            sentence = Sentence.of(self.question, self.today, language)
            reader = UnitReader(lexicon_of(self.values.catalog), self.today, language)
            self._readings[language] = _ReadQuestion(sentence, reader, reader.content_keys(sentence.tokens))
        return self._readings[language]


def _scaled(filling: Filling, scale: Decimal, parameter: Parameter) -> Filling:
    if not isinstance(filling.value, int | Decimal) or parameter.type in ("period", "value"):
        return filling
    value = filling.value / scale
    exact = int(value) if value == int(value) else value
    return replace(filling, value=exact, text=shown(exact))
