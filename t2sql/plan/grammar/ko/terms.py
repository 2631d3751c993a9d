"""Korean ways to say a project's term other than by one of its synonyms."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

from t2sql.language.forms import name_words, term_key, verb_stem
from t2sql.language.vocabulary import vocabulary
from t2sql.plan.lexicon import DESCRIBED, Sense
from t2sql.plan.short_names import PARTIAL
from t2sql.plan.tagger.terms import verb_senses

if TYPE_CHECKING:
    from t2sql.plan.schema import Schema
    from t2sql.plan.tagger.lattice import Lattice
    from t2sql.plan.tagger.terms import Found

TRANSLATED = 0.3
MAX_WORD_TOKENS = 8
_PLACES = ("city", "region", "country")


def more_senses(lattice: Lattice, schema: Schema, found: list[Found]) -> Iterator[Found]:
    """For the stretches that are not named already."""
    starts = range(len(lattice.tokens))
    named = {(first, stop) for first, stop, sense in found if sense.kind != "echo"}
    verbs = {(first, stop) for first, stop, sense in found if sense.kind in ("verb", "model")}
    translated = [it for at in starts for it in _translated(lattice, schema, at) if it[:2] not in named]
    models = {sense.model for _, _, sense in (*found, *translated) if sense.kind in ("model", "metric")}
    for first, stop, sense in translated:  # only a place may be that of a model that is not named
        if sense.model in models or not models or sense.column.endswith(_PLACES):
            yield first, stop, sense
    for first in starts:
        yield from (it for it in _verbs(lattice, schema, first) if it[:2] not in verbs)
        others = (each(lattice, schema, first) for each in (_inflected, _shortened, _dates))
        yield from (it for it in chain(*others) if it[:2] not in named)


def _verbs(lattice: Lattice, schema: Schema, first: int) -> Iterator[Found]:
    """구매 is whatever "buy" is in this project."""
    for stop, verb in lattice.vocabulary.verbs.at(lattice.tokens, first):
        senses = [it for it in verb_senses(schema, verb) if it.kind == "verb"]
        nouns = () if senses else vocabulary("en").nouns_of_verb(verb_stem(verb))
        senses += [
            Sense("verb", it.model, name="*", cost=it.cost + DESCRIBED)
            for noun in nouns
            for it in schema.lexicon.terms.get(noun, ())
            if it.kind == "model" and it.cost < DESCRIBED
        ]
        yield from ((first, stop, it) for it in senses)


def _translated(lattice: Lattice, schema: Schema, first: int) -> Iterator[Found]:
    """이름 is a column called `name`, and 고객 a model called `customers`, in any project."""
    for stop, noun in lattice.vocabulary.nouns.at(lattice.tokens, first):
        senses = [it for it in _senses(schema, *name_words(noun)) if it.kind != "verb"]
        is_named = any(it.kind in ("model", "metric") and it.cost < PARTIAL for it in senses)
        for sense in senses:
            if sense.cost < PARTIAL if is_named else sense.kind == "column" and sense.cost < DESCRIBED:
                yield first, stop, sense._replace(cost=sense.cost + TRANSLATED * (not is_named))


def _shortened(lattice: Lattice, schema: Schema, first: int) -> Iterator[Found]:
    """In "객실이 가장 많은" and "객실 100개", 객실 is 객실 수."""
    tokens, phrases = lattice.tokens, lattice.vocabulary.phrases
    for stop in range(first + 2, min(first + MAX_WORD_TOKENS, len(tokens))):
        is_said_of = tokens[stop].joined and tokens[stop].key in phrases("case_particles")
        if not tokens[first].joined and (is_said_of or tokens[stop].kind == "number"):
            for word in phrases("count_words"):
                senses = _senses(schema, *(it.key for it in tokens[first:stop]), *word)
                yield from ((first, stop, it._replace(cost=it.cost + PARTIAL)) for it in senses)


def _dates(lattice: Lattice, schema: Schema, first: int) -> Iterator[Found]:
    """주문 날짜 and 주문 일자 are the 주문일."""
    keys = [it.key for it in lattice.tokens[first : first + MAX_WORD_TOKENS]]
    for at in range(2, len(keys) - 1):
        if keys[at] + keys[at + 1] in ("날짜", "일자"):
            yield from ((first, first + at + 2, it) for it in _senses(schema, *keys[:at], "일"))


def _inflected(lattice: Lattice, schema: Schema, first: int) -> Iterator[Found]:
    """ "판매된 수량" is 판매 수량, and "소식지를 구독" is 소식지 구독."""
    keys = [token.key for token in lattice.tokens]
    space = next((at for at in range(first + 1, len(keys)) if not lattice.tokens[at].joined), first)
    if space < first + 3 or keys[space - 1] not in lattice.vocabulary.phrases("inside_terms"):
        return
    for stop in range(space + 1, min(space + MAX_WORD_TOKENS, len(keys)) + 1):
        for sense in _senses(schema, *keys[first : space - 1], *keys[space:stop]):
            if sense.kind != "model":  # as far-fetched, it does not hide the words that it is made of
                yield first, stop, sense._replace(cost=sense.cost + DESCRIBED)


def _senses(schema: Schema, *keys: str) -> list[Sense]:
    return [it for it in schema.lexicon.terms.get(term_key(keys), ()) if it.kind != "echo"]
