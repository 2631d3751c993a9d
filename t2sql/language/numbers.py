"""Numbers as people write them: `1,200`, `2.5k`, `twenty five`, `15%`, `3만 5천`, `다섯 명`."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cache

from t2sql.language import Language
from t2sql.language.tokens import Phrases, Token
from t2sql.language.vocabulary import vocabulary

MAX_DIGITS = 24


@dataclass(frozen=True)
class Number:
    value: int | Decimal
    end: int  # the index of the first token after it
    percent: bool = False  # `value` is as written: 15 for 15%
    counted: bool = False  # it says how many or how often: "twice", "5개"
    scaled: bool = False  # "10k"


def number_at(tokens: list[Token], start: int, language: Language) -> Number | None:
    words = _words(language)
    if found := _longest(words, "repeats", tokens, start):
        return Number(found[1], found[0], counted=True)
    negative = tokens[start].key == "-" and not tokens[start].joined and start + 1 < len(tokens)
    if negative and not (tokens[start + 1].joined and tokens[start + 1].kind == "number"):
        return None
    amount = _amount(tokens, start + negative, words)
    if amount is None:
        return None
    end, value = amount
    percent = _longest(words, "percent", tokens, end)
    counter = _longest(words, "counters", tokens, end)
    span = _longest(words, "spans", tokens, end)
    if tokens[start].kind == "syllable" and not (span if tokens[start].key == "일" else counter or span):
        return None
    scaled = end - start > 1 + negative
    value = -value if negative else value
    exact = int(value) if value == int(value) else value
    return Number(exact, (percent or counter or (end,))[0], bool(percent), bool(counter), scaled)


_Words = Phrases[tuple[str, int]]


def _amount(tokens: list[Token], start: int, words: _Words) -> tuple[int, Decimal] | None:
    simple = _simple(tokens, start, words)
    if simple is None:
        return None
    end, value = simple
    while (scale := _longest(words, "scales", tokens, end)) and value < 10**MAX_DIGITS:
        end, value = scale[0], value * scale[1]
        rest = _amount(tokens, end, words)
        if rest and rest[1] < scale[1] and tokens[rest[0] - 1].kind != "number":
            return rest[0], value + rest[1]
    return end, value


def _simple(tokens: list[Token], start: int, words: _Words) -> tuple[int, Decimal] | None:
    if start < len(tokens) and tokens[start].kind == "number":
        digits = tokens[start].key.replace(",", "")
        return (start + 1, Decimal(digits)) if len(digits) <= MAX_DIGITS else None
    found = _longest(words, "words", tokens, start)
    if found is None:
        return None
    end, value = found
    hyphen = end < len(tokens) and tokens[end].key == "-"
    ones = _longest(words, "words", tokens, end + hyphen)
    if value >= 20 and ones and 0 < ones[1] < 10:
        return ones[0], Decimal(value + ones[1])
    return end, Decimal(value)


def _longest(words: _Words, kind: str, tokens: list[Token], start: int) -> tuple[int, int] | None:
    return max(((end, value) for end, (of, value) in words.at(tokens, start) if of == kind), default=None)


@cache
def _words(language: Language) -> _Words:
    entries: dict[tuple[str, int], list[str]] = {}
    for kind, phrases in vocabulary(language).table("numbers").items():
        for phrase in phrases:
            word, _, value = phrase.partition(" ")
            entries.setdefault((kind, int(value or 0)), []).append(word)
    return Phrases.of(entries)
