"""Each language's rules, in its own word order, over the constructors that all share."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, cast

from t2sql.language import Language
from t2sql.language.tokens import Phrases
from t2sql.plan.chart import Rule, Rules

if TYPE_CHECKING:
    from t2sql.plan.schema import Schema
    from t2sql.plan.tagger.lattice import Lattice
    from t2sql.plan.tagger.terms import Found

WordClasses = dict[tuple[str, str], list[str]]  # phrases, by category and `arg`


@dataclass
class Grammar:
    """Its rules build a `Question`, or an `Edit`, over the whole text.

    An `Ellipsis` is an edit that comes before a question of the same words, where there is one to edit.
    """

    language: Language
    rules: list[Rule]
    word_classes: WordClasses
    # Other ways to say the project's terms, given those found already.
    more_senses: Callable[[Lattice, Schema, list[Found]], Iterable[Found]] = lambda *_: ()
    # Adds or drops words by where they stand, before values are tagged.
    adjust: Callable[[Lattice, Schema], None] = lambda *_: None
    max_steps: int = 12_000  # of the chart, past which a question is too complex

    @cached_property
    def compiled(self) -> Rules:
        return Rules(self.rules)

    @cached_property
    def phrases(self) -> Phrases[tuple[str, str]]:
        literals = {(literal, ""): literal[1:-1].split("|") for literal in sorted(self.compiled.literals)}
        classes = (self.word_classes | literals).items()
        # A hyphen in the question is passed over, so "one-off" is looked up as "one off".
        return Phrases.of(
            {key: [re.sub(r"(?<=\w)-(?=\w)", " ", it) for it in found] for key, found in classes}
        )


@cache
def grammar_for(language: Language) -> Grammar:
    return cast(Grammar, import_module(f"{__name__}.{language}").GRAMMAR)


def read_word_classes(path: Path) -> WordClasses:
    """Each key is a category. Its value is phrases parted by `|`, or a table of those by `arg`."""

    def entries() -> Iterator[tuple[str, str, str]]:
        for category, value in tomllib.loads(path.read_text("utf-8")).items():
            table = value if isinstance(value, dict) else {"": value}
            yield from ((category, arg, text) for arg, text in table.items())

    return {(category, arg): [it.strip() for it in text.split("|")] for category, arg, text in entries()}
