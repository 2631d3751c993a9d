"""The forms of English words, in which projects name and describe their models."""

import re
import threading
from collections.abc import Container, Sequence
from functools import cache, lru_cache

import Stemmer

from t2sql.language.tokens import words_of
from t2sql.language.vocabulary import vocabulary

_STEMMER = Stemmer.Stemmer("english")
_STEMMER_LOCK = threading.Lock()


def term_key(words: Sequence[str]) -> str:
    """What a term is looked up by. Only its last word may be plural: "orders total" is no `order_total`."""
    return " ".join([*map(spelled_out, words[:-1]), singular(words[-1])]) if words else ""


@lru_cache(maxsize=2**16)
def name_words(name: str) -> tuple[str, ...]:
    words = words_of(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).replace("%", " percent "))
    words = tuple(map(spelled_out, _run_together(words[0]) if len(words) == 1 else words))
    return (*words[:-1], "number") if len(words) > 1 and words[-1] == "no" else words


def _run_together(word: str) -> tuple[str, ...]:
    """`productid` is two words, and `prepaid` is one."""
    if not word.endswith(_phrases("whole_words")):
        for tail in filter(word.endswith, _phrases("last_words")):
            if len(word) > len(tail) + 2:
                return word.removesuffix(tail), tail
    return (word,)


@cache
def _phrases(kind: str) -> tuple[str, ...]:
    return tuple(vocabulary("en").phrases("forms", kind))


def spelled_out(word: str) -> str:
    return _table("abbreviations", -1).get(word, word)


@lru_cache(maxsize=2**16)
def singular(word: str) -> str:
    """A key that a noun shares with its plural. It need not be a word."""
    word = spelled_out(word)
    word = _table("plurals", 0).get(word, word)
    if (len(word) > 3 or word == "ids") and word.endswith("s") and not word.endswith(("ss", "sis")):
        word = word[:-1] if not word.endswith("us") or word in ("skus", "menus") else word
    word = spelled_out(word)
    return re.sub(r"(?<=..)(ie|y)$", "i", re.sub(r"(?<=..)(s|x|z|ch|sh|o)e$", r"\1", word))


def is_plural(word: str) -> bool:
    return _table("plurals", 0).get(word, word) != word or bool(re.search(r"[^sui]s$", word))


@lru_cache(maxsize=2**16)
def verb_stem(word: str) -> str:
    """The same for `paid`, `pays` and `payment`."""
    bases = _table("verbs", 0)
    return stem(bases.get(word) or bases.get(word.removesuffix("s"), word))


def stem(word: str) -> str:
    with _STEMMER_LOCK:  # A stemmer holds state.
        return str(_STEMMER.stemWord(word))


@lru_cache(maxsize=2**16)
def is_participle(word: str) -> bool:
    irregular = _table("verbs", 0).get(word, word) != word and not re.search(
        "(ment|ion|al|y|ure|ase|ale)$", word
    )
    regular = word.endswith("ed") and not word.endswith("eed") and (len(word) > 4 or word in ("used", "owed"))
    return irregular or regular


def has_verb_family(word: str) -> bool:
    return word.removesuffix("s") in _table("verbs", 0) or word in _table("verbs", 0)


def is_word(word: str) -> bool:
    """Whether it is ordinary English. The word list takes 0.2 s to load, so ask only of unknown words."""
    return word.isascii() and (word in _word_list() or word.removesuffix("s") in _word_list())


@cache
def _word_list() -> Container[str]:
    from spellchecker import SpellChecker

    return SpellChecker().word_frequency.dictionary


def converses(verb: str) -> list[str]:
    groups = [list(map(verb_stem, group.split())) for group in vocabulary("en").phrases("forms", "converses")]
    return [other for group in groups if verb in group for other in group if other != verb]


@cache
def _word_class(kind: str) -> frozenset[str]:
    """The words of one kind that names hold, such as `units` or `keys`, in the singular."""
    return frozenset(map(singular, vocabulary("en").phrases("naming", kind)))


def has_word(words: Sequence[str], kind: str) -> bool:
    return not _word_class(kind).isdisjoint(map(singular, words))


def has_verb(words: Sequence[str], kind: str) -> bool:
    return not _stems(kind).isdisjoint(map(verb_stem, words))


@cache
def _stems(kind: str) -> frozenset[str]:
    return frozenset(map(verb_stem, vocabulary("en").phrases("naming", kind)))


@cache
def _table(kind: str, base: int) -> dict[str, str]:
    groups = [group.split() for group in vocabulary("en").phrases("forms", kind)]
    return {word: group[base] for group in groups for word in group}
