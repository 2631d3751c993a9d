"""Korean ways to say a project's term other than by one of its synonyms."""

from collections.abc import Iterator, Mapping

from t2sql.language.forms import name_words, term_key
from t2sql.plan.lattice import Lattice
from t2sql.plan.lexicon import Lexicon, Sense
from t2sql.plan.short_names import PARTIAL

TRANSLATED = 0.3
INFLECTED = 2.9  # more than the words that it stands for, where those can be read one by one
MAX_WORD_TOKENS = 8
_PLACES = ("city", "region", "country")

Found = tuple[int, int, Sense]


def other_senses(
    lattice: Lattice, lexicon: Lexicon, named: Mapping[tuple[int, int], list[Sense]]
) -> Iterator[Found]:
    """For the stretches that are not `named` already."""
    models = {
        sense.model for senses in named.values() for sense in senses if sense.kind in ("model", "metric")
    }
    for start in range(len(lattice.tokens)) if lattice.words.head_final else ():
        found = [
            *_translated(lattice, lexicon, start, models),
            *_inflected(lattice, lexicon, start),
            *_counted(lattice, lexicon, start),
        ]
        yield from (each for each in found if each[:2] not in named)


def _translated(lattice: Lattice, lexicon: Lexicon, start: int, models: set[str]) -> Iterator[Found]:
    """이름 is a column called `name`, in any project. Only a place may be that of a model not named."""
    for end, noun in lattice.words.nouns.at(lattice.tokens, start):
        for sense in lexicon.terms.get(term_key(name_words(noun)), ()):
            if sense.kind == "column" and (sense.model in models or not models or noun in _PLACES):
                yield start, end, sense._replace(cost=sense.cost + TRANSLATED)


def _counted(lattice: Lattice, lexicon: Lexicon, start: int) -> Iterator[Found]:
    """In "객실이 가장 많은" and "객실 100개", 객실 is 객실 수."""
    tokens, words = lattice.tokens, lattice.words
    for end in (
        range(start + 2, min(start + MAX_WORD_TOKENS, len(tokens))) if not tokens[start].joined else ()
    ):
        following = tokens[end].key if tokens[end].joined else ""
        verb = following in words.phrases("doing")
        if not (verb or tokens[end].kind == "number" or following in words.phrases("case_particles")):
            continue
        keys = [token.key for token in tokens[start:end]]
        for word in words.phrases("count_words") + words.phrases("lasting_words") * verb:
            for sense in lexicon.terms.get(term_key([*keys, *word]), ()):
                if sense.kind == "column" or not verb:
                    yield start, end, sense._replace(cost=sense.cost + PARTIAL)


def _inflected(lattice: Lattice, lexicon: Lexicon, start: int) -> Iterator[Found]:
    """ "판매된 수량" is 판매 수량, and "소식지를 구독" is 소식지 구독."""
    keys = [token.key for token in lattice.tokens]
    spaces = (at for at in range(start + 1, len(keys)) if not lattice.tokens[at].joined)
    space = next(spaces, start)
    if space < start + 3 or keys[space - 1] not in lattice.words.phrases("inside_terms"):
        return
    for end in range(space + 1, min(space + MAX_WORD_TOKENS, len(keys)) + 1):
        for sense in lexicon.terms.get(term_key([*keys[start : space - 1], *keys[space:end]]), ()):
            if sense.kind in ("column", "metric", "verb"):
                yield start, end, sense._replace(cost=sense.cost + INFLECTED)
