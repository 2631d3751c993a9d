"""A chart parser. It builds all that the rules allow, in no order, and ranks nothing.

A pattern is a row of elements, each optional if `?` follows it:

    Noun          a constituent, whose meaning is passed to the rule's function (None if it is left out)
    Value|Flag    a constituent of either category
    be            a category in lower case, which has no meaning to pass
    'in|out of'   one of these phrases
"""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

_ELEMENT = re.compile(r"((?:'[^']+'|[\w|])+)(\??)")
_ALTERNATIVE = re.compile(r"'[^']+'|\w+")

Build = Callable[..., Hashable | None]  # None: these parts do not go together


class Rule(NamedTuple):
    category: str
    pattern: str
    build: Build = lambda first=True, *_: first


class Edge(NamedTuple):
    """A constituent, without the token at which it starts."""

    stop: int
    category: str
    meaning: Any


class TooManyParses(Exception):
    pass


@dataclass
class _Node:
    """Where the rules that begin alike have got to."""

    following: dict[str, "_Node"] = field(default_factory=dict)
    complete: list[tuple[Rule, tuple[bool, ...]]] = field(default_factory=list)  # with the arguments given


class Rules:
    def __init__(self, rules: Iterable[Rule]) -> None:
        self.root = _Node()
        self.literals: set[str] = set()  # each is a category, spelled as in the pattern
        for rule in rules:
            for categories, given in _expansions(rule.pattern):
                node = self.root
                for category in categories:
                    node = node.following.setdefault(category, _Node())
                node.complete.append((rule, given))
                self.literals.update(category for category in categories if category[0] == "'")


class Chart:
    """`words[i]` are the meanings of the words that start at token `i`."""

    def __init__(self, rules: Rules, words: Sequence[Iterable[Edge]], max_steps: int) -> None:
        self._cells: list[dict[str, dict[tuple[int, Any], None]]] = [{} for _ in range(len(words) + 1)]
        self.steps, self._max_steps = 0, max_steps
        # From the right, so that all that may follow a constituent is known when it is found.
        for start in reversed(range(len(words))):
            cell, agenda = self._cells[start], list(words[start])
            while agenda:
                stop, category, meaning = agenda.pop()
                passed = category[0].isupper()
                known, key = cell.setdefault(category, {}), (stop, meaning if passed else None)
                if key not in known:
                    known[key] = None
                    if node := rules.root.following.get(category):
                        self._extend(node, stop, (meaning,) if passed else (), agenda)

    def spanning(self, category: str) -> list[Any]:
        """The meanings of the whole text."""
        last = len(self._cells) - 1
        return [meaning for stop, meaning in self._cells[0].get(category, ()) if stop == last]

    def all(self, category: str) -> Iterator[tuple[int, int, Any]]:
        for start, cell in enumerate(self._cells):
            yield from ((start, stop, meaning) for stop, meaning in cell.get(category, ()))

    def _extend(self, node: _Node, at: int, meanings: tuple[Any, ...], agenda: list[Edge]) -> None:
        self.steps += 1
        if self.steps > self._max_steps:
            raise TooManyParses
        for rule, given in node.complete:
            found = iter(meanings)
            arguments = meanings if all(given) else [next(found) if it else None for it in given]
            if (meaning := rule.build(*arguments)) is not None:
                agenda.append(Edge(at, rule.category, meaning))
        cell = self._cells[at]
        for category in node.following.keys() & cell.keys():
            following, passed = node.following[category], category[0].isupper()
            for stop, meaning in cell[category]:
                self._extend(following, stop, (*meanings, meaning) if passed else meanings, agenda)


def _expansions(pattern: str) -> Iterator[tuple[list[str], tuple[bool, ...]]]:
    """Each row of categories that fits the pattern, and which of the function's arguments it gives."""
    elements = _ELEMENT.findall(pattern)
    options = [[*_ALTERNATIVE.findall(text), *[""] * bool(optional)] for text, optional in elements]
    for row in product(*options):
        given = tuple(bool(it) for it, (text, _) in zip(row, elements, strict=True) if text[0].isupper())
        if any(row):
            yield list(filter(None, row)), given
