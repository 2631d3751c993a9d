"""What to call a project's things in a question."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from t2sql.catalog.types import Metric
from t2sql.language.forms import has_word, name_words, singular, term_key
from t2sql.language.tokens import is_korean, words_of
from t2sql.language.vocabulary import Vocabulary

if TYPE_CHECKING:
    from t2sql.plan.schema import Schema


class Names:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema

    def plain(self, words: Vocabulary, model: str, column: str = "") -> str:
        """What to call a model or column in a question."""
        owner = self._schema.model(model)
        thing = self._schema.column(model, column) if column else owner
        own = " ".join(name_words(thing.name) if column else self._schema.noun(model))
        return _in_language(words, re.sub(" (at|on)$", " date", own), thing.synonyms)

    def full(self, words: Vocabulary, model: str, column: str) -> str:
        """With its model's name, unless the column's has it."""
        owner, name = self.plain(words, model), self.plain(words, model, column)
        return name if singular(words_of(owner)[-1]) in map(singular, words_of(name)) else f"{owner} {name}"

    def unique(self, words: Vocabulary, model: str) -> str:
        """Its whole name, where another model goes by its plain one."""
        name = self.plain(words, model)
        rivals = self._schema.lexicon.terms.get(term_key(name_words(name)), ())
        is_shared = any(it.kind == "model" and it.model != model and it.cost < 0.4 for it in rivals)
        return " ".join(name_words(model)) if is_shared else name

    def role(self, words: Vocabulary, key: str) -> str:
        """`transfers.origin_warehouse_id` is the "origin warehouse"."""
        model, _, column = key.rpartition(".")
        said = self.plain(words, model, column).split()
        return " ".join(said[:-1] if len(said) > 1 and has_word(said[-1:], "references") else said)

    def metric(self, words: Vocabulary, metric: Metric) -> str:
        return _in_language(words, " ".join(name_words(metric.name)), metric.synonyms)


def _in_language(words: Vocabulary, name: str, synonyms: tuple[str, ...]) -> str:
    return next((s for s in synonyms if is_korean(s)), name) if words.language == "ko" else name
