"""Text to tokens, and the keys under which phrases are looked up."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Generic, Literal, TypeVar

from t2sql.text import fold

T = TypeVar("T")

TokenKind = Literal["word", "syllable", "number", "date", "quoted", "symbol"]


@dataclass(frozen=True, slots=True)
class Token:
    """Korean joins words and particles with no space, so each of its syllables is a token."""

    kind: TokenKind
    text: str  # as typed; without its quotes
    key: str  # in lower case, without accents
    start: int
    end: int
    joined: bool = False  # no space parts it from the token before


def normalize(text: str) -> str:
    """The form that token offsets point into: composed, with plain quotes and single spaces."""
    composed = unicodedata.normalize("NFKC", text.translate(_PLAIN))
    return " ".join("".join(c if c.isprintable() else " " for c in composed).split())


def tokenize(text: str) -> list[Token]:
    """`text` has been through `normalize`."""
    tokens: list[Token] = []
    for match in _TOKEN.finditer(text):
        kind = _KINDS[match.lastgroup or ""]
        typed = match[0][1:-1].strip() if kind == "quoted" else match[0]
        joined = bool(tokens) and tokens[-1].end == match.start()
        tokens.append(Token(kind, typed, fold(typed), match.start(), match.end(), joined))
    return tokens


def keys_of(phrase: str) -> tuple[str, ...]:
    return tuple(fold(word) for word in _PIECE.findall(phrase))


@lru_cache(maxsize=2**12)
def words_of(text: str) -> tuple[str, ...]:
    """The keys of a name or value without its punctuation: `In/Out` and `in_out` are alike."""
    return tuple(_WORD.findall(fold(text).replace("&", " and ").replace("'", "")))


def is_korean(text: str) -> bool:
    return bool(_HANGUL.search(text))


@dataclass
class Phrases(Generic[T]):
    """What each sequence of keys means."""

    meanings: dict[tuple[str, ...], list[T]] = field(default_factory=dict)
    longest: int = 0

    @classmethod
    def of(cls, phrases_by_meaning: Mapping[T, Iterable[str]]) -> "Phrases[T]":
        table = cls()
        for meaning, phrases in phrases_by_meaning.items():
            for phrase in phrases:
                table.add(keys_of(phrase), meaning)
        return table

    def add(self, keys: tuple[str, ...], meaning: T) -> None:
        if meaning not in (known := self.meanings.setdefault(keys, [])):
            known.append(meaning)
        self.longest = max(self.longest, len(keys))

    def at(self, tokens: list[Token], start: int) -> Iterator[tuple[int, T]]:
        """Each phrase that begins at `start`, as (end, meaning), shortest first."""
        keys: tuple[str, ...] = ()
        for end in range(start, len(tokens)):
            token = tokens[end]
            if token.kind == "quoted" or len(keys) >= self.longest:
                return
            if keys and token.key == "-" and token.joined:  # year-to-date
                continue
            keys += (token.key,)
            if len(keys) == 2 and _straddles(tokens, start):
                continue
            for meaning in self.meanings.get(keys, ()):
                yield end + 1, meaning


def _straddles(tokens: list[Token], start: int) -> bool:
    """The end of one Korean word and the start of the next are no word: "이 하" in "상품이 하나"."""
    first, second, *rest = tokens[start : start + 3]
    return bool(rest) and not second.joined and all(t.joined and t.kind == "syllable" for t in (first, *rest))


_PLAIN = str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"', "`": "'", "\ufeff": None, "\u200b": None})
_HANGUL = re.compile("[가-힣]")
_LETTER = r"[^\W\d_가-힣]"
_WORD = re.compile(rf"[가-힣]|{_LETTER}+|\d+")
_LETTERS = rf"n't\b|(?<=\w)'(?:s|re|ve|d)\b|{_LETTER}+?(?=n't\b)|{_LETTER}+"
_SYMBOL = r"[<>!]=|<>|[^\s_]"
_PIECE = re.compile(rf"[가-힣]|{_LETTERS}|'(?:s|re|ve)\b|\d+|{_SYMBOL}")
_TOKEN = re.compile(
    rf"""(?P<quoted>"[^"]+"|(?<![^\s(=:,])'[^']+'(?!{_LETTER}))
    |(?P<date>[0-9]{{4}}[-/.][0-9]{{1,2}}[-/.][0-9]{{1,2}}(?![0-9])|[0-9]{{4}}[-/][01][0-9](?![0-9])
        |[0-9]{{1,2}}[-/.][0-9]{{1,2}}[-/.][0-9]{{4}}(?![0-9]))
    |(?P<number>[0-9]{{1,3}}(?:,[0-9]{{3}})+(?![0-9])(?:\.[0-9]+)?|[0-9]+(?:\.[0-9]+)?|(?<![\w.])\.[0-9]+)
    |(?P<syllable>[가-힣])|(?P<word>{_LETTERS})|(?P<symbol>{_SYMBOL})""",
    re.VERBOSE | re.IGNORECASE,
)
_KINDS: dict[str, TokenKind] = {
    "quoted": "quoted",
    "date": "date",
    "number": "number",
    "syllable": "syllable",
    "word": "word",
    "symbol": "symbol",
}
