"""Every meaning that each stretch of a question may have, before any is chosen."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from t2sql.language.tokens import Token
from t2sql.language.vocabulary import Vocabulary
from t2sql.plan.parts import Part

SMALL_WORDS = ("filler", "mark", "ending")
TERMS = ("model", "column", "measure", "verb", "value")  # the tags of a project's own words
UNMENTIONED = 0.2  # the cost of a column or value of a model that the question does not name


@dataclass
class Lattice:
    """`spans[i]` holds (the index after it, its meaning) for each stretch that begins at token `i`."""

    text: str
    tokens: list[Token]
    words: Vocabulary
    spans: list[list[tuple[int, Part]]]
    near: tuple[str, ...] = ()  # the models that are considered at all
    mentioned: set[str] = field(default_factory=set)  # those that the question names

    def part(self, tag: str, start: int, end: int, arg: str = "", cost: float = 0.0) -> Part:
        return Part(tag, self.tokens[start].start, self.tokens[end - 1].end, arg, cost)

    def add(self, start: int, end: int, part: Part) -> None:
        self.spans[start].append((end, part))

    def drop(self, start: int, unwanted: Callable[[int, Part], object]) -> None:
        """Removes the stretches from `start` for which `unwanted(end, part)` is true."""
        self.spans[start] = [(end, part) for end, part in self.spans[start] if not unwanted(end, part)]

    def all(self) -> Iterator[tuple[int, int, Part]]:
        return ((start, end, part) for start, spans in enumerate(self.spans) for end, part in spans)

    def starting(self, start: int) -> list[Part]:
        return [part for spans in self.spans[start : start + 1] for _, part in spans]

    def ending(self, end: int) -> list[Part]:
        return [part for _, reach, part in self.all() if reach == end]

    def covering(self, start: int, end: int) -> list[Part]:
        """The meanings of exactly that stretch."""
        return [part for reach, part in self.spans[start] if reach == end]

    def phrase(self, start: int, end: int) -> str:
        if end - start == 1:
            return self.tokens[start].text
        return self.text[self.tokens[start].start : self.tokens[end - 1].end]
