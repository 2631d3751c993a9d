"""The spans of a question that could fill a parameter."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import Decimal
from typing import TYPE_CHECKING

from t2sql.language import Language
from t2sql.language.numbers import number_at
from t2sql.language.tokens import Token, normalize, tokenize
from t2sql.language.vocabulary import detect_language, vocabulary
from t2sql.plan.aliases import countries_in
from t2sql.plan.periods import YEARS, written
from t2sql.query.types import Period
from t2sql.verified.entry import Parameter
from t2sql.verified.template import Bound
from t2sql.verified.units import periods_in

if TYPE_CHECKING:
    from t2sql.plan.values import ValueIndex

WHOLE_NUMBERS = {"n": range(1, 10**9), "days": range(10**5)}

_LONGEST_VALUE = 24  # tokens
_SMALL_WORDS = ("filler", "ending", "mark", "show", "list", "ask", "not")
_SIGNS = "+-#"
_DAYS_IN = {("unit", "day"): 1, ("unit", "week"): 7}
_STAND_INS = {"n": "10", "threshold": "100", "days": "30", "value": "X"}


@dataclass(frozen=True)
class Filling:
    start: int
    end: int
    value: Bound
    text: str  # how a question can say it, with one reading
    measure: str = ""  # what follows a number and must agree: a percent sign, a Korean counter


@dataclass(frozen=True)
class Sentence:
    text: str  # normalised
    tokens: list[Token]
    today: date
    language: Language

    @classmethod
    def of(cls, text: str, today: date, language: Language) -> Sentence:
        plain = normalize(text)
        return cls(plain, tokenize(plain), today, language)

    def typed(self, start: int, end: int) -> str:
        return self.text[self.tokens[start].start : self.tokens[end - 1].end]

    def periods(self) -> Iterator[Filling]:
        for start, phrase in periods_in(self.tokens, self.today, self.language):
            for period in phrase.readings:
                text = self.typed(start, phrase.end) if len(phrase.readings) == 1 else shown(period)
                yield Filling(start, phrase.end, period, text)

    def numbers(self, kind: str) -> Iterator[Filling]:
        """For `days`, only those with a unit. A year is never a number of rows."""
        at = 0
        while at < len(self.tokens):
            number = number_at(self.tokens, at, self.language)
            start, at = at, number.end if number else at + 1
            if number is None or (kind == "n" and number.value in YEARS and not number.counted):
                continue
            counter = self.tokens[at - 1].key if number.counted and kind == "threshold" else ""
            measure = "%" if number.percent else counter
            if kind != "days":
                yield Filling(start, at, number.value, str(number.value), measure)
            elif unit := self._days_at(at):
                days = number.value * unit[1]
                yield Filling(start, unit[0], days, str(days), measure)

    def values(self, index: ValueIndex, model: str, column: str) -> Iterator[Filling]:
        count = len(self.tokens)
        spans = [(a, b) for a in range(count) for b in range(a + 1, min(a + _LONGEST_VALUE, count) + 1)]
        phrases = {span: self.typed(*span).strip("\"'") for span in spans if self._could_be_value(*span)}
        known = index.among([model])
        if column in known.tables[model].unlisted:
            known.search(list(dict.fromkeys(phrases.values())))
        for (start, end), phrase in phrases.items():
            may_be_country = (
                len(phrase) > 2 or phrase.isupper() or (end - start == 2 and not phrase.isascii())
            )
            named = known.find(phrase) or (countries_in(phrase, known) if may_be_country else [])
            matches = dict.fromkeys(each for each in named if each.column == column and not each.loose)
            found = [each.value for each in matches if _sign(each.value) == _sign(phrase)]
            for value in [phrase] if phrase in found else found:
                yield Filling(start, end, value, value)

    def _could_be_value(self, start: int, end: int) -> bool:
        """A lookup ignores punctuation, so a span must not swallow an operator, or cut `A-` down to `A`."""
        first, last = self.tokens[start], self.tokens[end - 1]
        closes = last.joined and last.key in ")].!'" + _SIGNS and end - start > 1
        is_cut = any(after.joined and after.key in _SIGNS for after in self.tokens[end : end + 1])
        is_whole = first.kind != "symbol" and (last.kind != "symbol" or closes) and not is_cut
        return is_whole and not self._is_small_word(start, end)

    def _is_small_word(self, start: int, end: int) -> bool:
        """A value such as `A` or `No` must be written with a capital, or in quotes."""
        typed, first = self.typed(start, end), self.tokens[start]
        marked = typed[1:] != typed[1:].lower() or (start > 0 and typed != typed.lower())
        if marked or (first.kind == "syllable" and not first.joined):
            return False
        phrases = vocabulary(self.language).grammar.at(self.tokens, start)
        return any(at == end and tag in _SMALL_WORDS for at, (tag, _) in phrases)

    def _days_at(self, at: int) -> tuple[int, int] | None:
        at += at < len(self.tokens) and self.tokens[at].key == "-"
        meanings = vocabulary(self.language).grammar.at(self.tokens, at)
        return max(
            ((end, _DAYS_IN[meaning]) for end, meaning in meanings if meaning in _DAYS_IN), default=None
        )


def stand_in(parameter: Parameter, today: date) -> Filling:
    """Its default; or else some value of its type. Raises ValueError for a default that is not one."""
    text = parameter.default or _STAND_INS.get(parameter.type, str(today.year - 1))
    if parameter.type == "value":
        return Filling(0, 0, text, text)
    sentence = Sentence.of(text, today, detect_language(text))
    found = list(sentence.periods() if parameter.type == "period" else sentence.numbers("threshold"))
    found = [each for each in found if (each.start, each.end, each.measure) == (0, len(sentence.tokens), "")]
    if not found:
        raise ValueError(
            f"the default {text!r} is not a {'period' if parameter.type == 'period' else 'number'}"
        )
    if len(found) > 1:
        raise ValueError(f"the default {text!r} has two readings: {found[0].text} and {found[1].text}")
    if not fits(parameter, found[0].value):
        raise ValueError(f"the default {text!r} is not a whole number in range")
    return replace(found[0], text=text)


def fits(parameter: Parameter, value: Bound) -> bool:
    allowed = WHOLE_NUMBERS.get(parameter.type)
    return allowed is None or (
        isinstance(value, int | Decimal) and value == int(value) and int(value) in allowed
    )


def shown(value: Bound) -> str:
    if not isinstance(value, Period):
        return format(value, "f") if isinstance(value, Decimal) else str(value)
    if value.start is None and value.end:
        return f"until {value.end - timedelta(days=1)}"
    return written(value) or f"since {value.start}"


def _sign(text: str) -> str:
    return text[len(text.rstrip(_SIGNS)) :]
