"""Every meaning that each stretch of a question may have, before any is chosen."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from t2sql.language.forms import is_participle, is_plural
from t2sql.language.tokens import Token
from t2sql.language.vocabulary import Vocabulary
from t2sql.plan.meaning import Word

TERMS = (
    "Entity",
    "Column",
    "Metric",
    "Flag",
    "Value",
    "Verb",
    "ColumnVerb",
)  # the categories of a project's own words


@dataclass
class Lattice:
    text: str
    tokens: list[Token]
    vocabulary: Vocabulary
    words: list[list[Word]]  # by the token at which they start
    near: tuple[str, ...] = ()  # the models that are considered at all
    mentioned: set[str] = field(default_factory=set)  # those that the question names

    def add(self, category: str, first: int, stop: int, **fields: Any) -> Word:
        start, last = self.tokens[first], self.tokens[stop - 1]
        inflected = start if category == "Light" and start.key.endswith("ing") else last  # "sitting on"
        fields.setdefault("form", _form(inflected.key) if inflected.kind == "word" else "")
        word = Word(category, first, stop, start.start, last.end, self.phrase(first, stop), **fields)
        self.words[first].append(word)
        return word

    def drop(self, unwanted: Callable[[Word], object]) -> None:
        self.words = [[word for word in words if not unwanted(word)] for words in self.words]

    def all(self) -> Iterator[Word]:
        return (word for words in self.words for word in words)

    def ending(self, stop: int) -> list[Word]:
        return [word for word in self.all() if word.stop == stop]

    def starting(self, first: int) -> list[Word]:
        return self.words[first] if first < len(self.words) else []

    def covering(self, first: int, stop: int) -> list[Word]:
        """The meanings of exactly that stretch."""
        return [word for word in self.words[first] if word.stop == stop]

    def phrase(self, first: int, stop: int) -> str:
        if stop - first == 1:
            return self.tokens[first].text
        return self.text[self.tokens[first].start : self.tokens[stop - 1].end]


def _form(key: str) -> str:
    if is_plural(key):
        return "s"
    return "ed" if is_participle(key) else "ing" if key.endswith("ing") and len(key) > 5 else ""
