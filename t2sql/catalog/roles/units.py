"""The unit that a project gives for a number: by `t2sql.unit`, in its name, or in its description."""

import re
from typing import NamedTuple

from t2sql.catalog.types import Column
from t2sql.language.forms import has_word, name_words

CENTS = "cents"

_MINOR_UNIT = re.compile(r"\b(?:smallest|lowest|minor) (?:\w+ )?(?:currency )?(?:unit|denomination)s?\b")
_IN_UNIT = re.compile(r"(?:\bin |\()([a-z]+)(?=[.,;)]|$| of\b| \()")
_HEDGE = re.compile(r"\b(?:either|depending|unless|converted from|divided by)\b")


class Unit(NamedTuple):
    name: str  # as the project says it: "cents", "minutes", "usd"
    is_certain: bool = True  # False: the description allows another, as when a variable converts it


def unit_of(column: Column) -> Unit | None:
    if column.unit:
        return Unit(column.unit)
    if column.kind not in ("number", "unknown"):
        return None
    words = name_words(column.name)
    if len(words) > 1 and has_word(words[-1:], "units") and _is_unit(words[-1]) and "per" not in words:
        return Unit(words[-1])
    text = " ".join(column.description.lower().split())
    said = {word for word in _IN_UNIT.findall(text) if has_word([word], "units") and _is_unit(word)}
    said |= {CENTS} if _MINOR_UNIT.search(text) else set()
    if CENTS in said:
        return Unit(CENTS, len(said) == 1 and not _HEDGE.search(text))
    return Unit(said.pop()) if len(said) == 1 and not _HEDGE.search(text) else None


def _is_unit(word: str) -> bool:
    """`age_years` is in years, but `birth_year` is a year."""
    return word not in ("second", "minute", "hour", "day", "month", "year")
