"""Names and sentences as search terms."""

import re
import unicodedata
from collections.abc import Container
from functools import lru_cache

from t2sql.language.forms import stem

SHORTEST_PART = 3

_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_HANGUL = "가-힣"
_WORD = re.compile(rf"[{_HANGUL}]+|\d+|[^\W\d_{_HANGUL}]+")
_FUNCTION_WORDS = frozenset(
    """a about all also an and any are as at be been being between both but by can could did do does
    each for from give had has have he her his how i if in into is it its list many me more most much my
    no not of on only or our please provide s she should show so some such tell than that the their them
    then there these they this those to was we were what when where which while who whose will with
    would you your""".split()  # noqa: SIM905
)


def words(text: str) -> list[str]:
    """`netSales_2024` gives `net`, `sales`, `2024`."""
    return _WORD.findall(_CAMEL_HUMP.sub(" ", unicodedata.normalize("NFKC", text)).casefold())


def terms(text: str) -> list[str]:
    return [term for word in words(text) for term in terms_of_word(word)]


@lru_cache(maxsize=100_000)
def terms_of_word(word: str) -> tuple[str, ...]:
    if word in _FUNCTION_WORDS:
        return ()
    if "가" <= word[0] <= "힣":
        # Korean glues nouns and particles together, so pairs of syllables stand in for words. The first
        # syllable alone lets a noun of one syllable match through its particle.
        return (word[0], *(word[at : at + 2] for at in range(len(word) - 1)))
    return (stem(word),)


def unglued(word: str, vocabulary: Container[str]) -> tuple[str, ...]:
    """The terms of the known words that `word` is made of: `startdate` gives `start`, `date`."""
    if not word.isascii() or not 2 * SHORTEST_PART <= len(word) <= 30:
        return ()
    for cut in range(len(word) - 2, SHORTEST_PART - 1, -1):
        head, tail = word[:cut], word[cut:]
        if head in vocabulary and (len(tail) >= SHORTEST_PART or tail == "id"):
            rest = terms_of_word(tail) if tail in vocabulary else unglued(tail, vocabulary)
            if rest:
                return terms_of_word(head) + rest
    return ()
