"""Users' text: made safe to print, and compared with known names."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

# Control characters can move a terminal's cursor, and direction marks can reorder what it shows.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Safe for a terminal. Tabs and line ends stay."""
    return _UNPRINTABLE.sub(_escaped, text)


def one_line(text: str) -> str:
    return re.sub("[\t\n]", _escaped, printable(text))


def first_few(names: Sequence[str], most: int) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def shortened(text: str, length: int = 60) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def fold(text: str) -> str:
    """In lower case, without accents."""
    if text.isascii():
        return text.lower()
    bare = (c for c in unicodedata.normalize("NFD", text.casefold()) if not unicodedata.combining(c))
    return unicodedata.normalize("NFC", "".join(bare))


def nearest(
    word: str, known: Iterable[str], likeness: float, *, limit: int = 3, in_part: bool = False
) -> list[str]:
    """The known names that are spelled most like `word`, best first. Case and accents don't count.

    `likeness` is the least similarity, from 0 to 1. With `in_part`, a match of a part counts too.
    """
    from rapidfuzz import fuzz, process

    scorer = fuzz.WRatio if in_part else fuzz.ratio
    names, cutoff = list(dict.fromkeys(known)), round(100 * likeness)
    found = process.extract(word, names, scorer=scorer, processor=_letters, score_cutoff=cutoff, limit=limit)
    return [name for name, _, _ in found]


def _letters(text: str) -> str:
    """Splits each Korean syllable into its two or three letters, so that one slip is a small one."""
    return unicodedata.normalize("NFD", fold(text))


def _escaped(match: re.Match[str]) -> str:
    return match[0].encode("unicode_escape").decode()
