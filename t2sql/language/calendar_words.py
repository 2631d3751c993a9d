"""Finds the single words and numbers that period phrases are made of."""

import re
from functools import cache, lru_cache

from t2sql.language import Language
from t2sql.language.numbers import number_at
from t2sql.language.tokens import Phrases, Token, keys_of
from t2sql.language.vocabulary import vocabulary

UNITS = ("year", "quarter", "month", "week", "day")


class CalendarWords:
    """Each method looks at the token index `at`. A pair holds the index after the match, then its value."""

    def __init__(self, tokens: list[Token], language: Language) -> None:
        self.tokens, self.language = tokens, language
        self.words = _words(language)
        self.numbered = vocabulary(language).head_final  # months and days are a number and a unit

    def word(self, at: int, name: str) -> int:
        """The index after the calendar word at `at`, or 0."""
        return max((end for end, meaning in self.words.at(self.tokens, at) if meaning == name), default=0)

    def word_follows(self, at: int) -> bool:
        return at < len(self.tokens) and self.tokens[at].kind != "symbol"

    def indexed(self, at: int, kind: str) -> tuple[int, int] | None:
        found = ((end, name.split()) for end, name in self.words.at(self.tokens, at))
        return next(((end, int(name[1])) for end, name in found if name[0] == kind), None)

    def unit(self, at: int) -> tuple[int, str] | None:
        return max(
            ((end, name) for end, name in self.words.at(self.tokens, at) if name in UNITS), default=None
        )

    def count(self, at: int) -> tuple[int, int] | None:
        if at >= len(self.tokens):
            return None
        if self.tokens[at].key.isascii() and self.tokens[at].key.isdigit():
            return at + 1, int(self.tokens[at].key)
        number = number_at(self.tokens, at, self.language)
        if number and isinstance(number.value, int) and number.value > 0 and not number.percent:
            return number.end, number.value
        return None

    def month(self, at: int) -> tuple[int, int] | None:
        if not self.numbered:
            return self.indexed(at, "named_month")
        count = self.count(at)
        end = count and self.word(count[0], "month_number")
        return (end, count[1]) if count and end else None

    def day_number(self, at: int) -> tuple[int, int] | None:
        if at >= len(self.tokens) or not re.fullmatch("[0-9]{1,2}", self.tokens[at].key):
            return None
        end = self.word(at + 1, "day") if self.numbered else self.word(at + 1, "ordinal_ending") or at + 1
        return (end, int(self.tokens[at].key)) if end else None

    def ordinal_digits(self, at: int) -> tuple[int, int] | None:
        count = self.count(at)
        end = count and (count[0] if self.numbered else self.word(count[0], "ordinal_ending"))
        return (end, count[1]) if count and end else None

    def past_glue(self, at: int) -> int:
        while at and (end := self.word(at, "glue")):
            at = end
        return at


@lru_cache(maxsize=4096)
def may_begin(key: str, language: Language) -> bool:
    numbers = [keys_of(phrase)[0] for phrase in vocabulary(language).phrases("numbers", "words")]
    return key in numbers or any(keys[0] == key for keys in _words(language).meanings)


@cache
def _words(language: Language) -> Phrases[str]:
    words = vocabulary(language)
    entries = words.table("calendar", "words") | words.table("calendar", "named")
    for number, names in enumerate(words.phrases("calendar", "months"), 1):
        entries[f"named_month {number}"] = names.split()
    for number, name in enumerate(words.phrases("calendar", "ordinals"), 1):
        entries[f"ordinal {number}"] = [name]
    return Phrases.of(entries | {"ordinal_ending": words.phrases("calendar", "ordinal_endings")})
