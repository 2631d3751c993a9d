"""Which conversions keep different values apart, and so keep a key."""

import re
from functools import lru_cache
from typing import Literal

from t2sql.check.grain.algebra.relation import kind_of_type

Fidelity = Literal["exact", "likely", "lossy"]

_INTEGER = re.compile(r"u?(tiny|small|medium|big|huge)?int(eger|\d+)?|long|short|(big|small)?serial")
_DECIMAL = re.compile(r"(?:(?:big)?(?:numeric|decimal)|number)\s*\(\s*\d+\s*(?:,\s*(\d+)\s*)?\)")
_UNBOUNDED_TEXT = {"text", "varchar", "string", "character varying", "nvarchar"}
_SAME_TYPE = {
    "timestampntz": "timestamp",
    "timestamp without time zone": "timestamp",
    "datetime": "timestamp",
}


@lru_cache(maxsize=1024)
def fidelity(source: str | None, target: str) -> Fidelity:
    source, target = (_SAME_TYPE.get(name.lower(), name.lower()) for name in (source or "", target))
    kinds = (kind_of_type(source), kind_of_type(target))
    if source == target or target in _UNBOUNDED_TEXT or kinds[0] == "boolean":
        return "exact"
    if kinds in (("date", "date"), ("date", "timestamp")):
        return "exact"
    if kinds == ("timestamp", "date") or kinds[1] == "boolean":
        return "lossy"
    if kinds == ("number", "number") and (kept := scale(target)) is not None:
        had = scale(source)
        return "exact" if had is not None and had <= kept else "lossy"
    return "likely"


def scale(name: str | None) -> int | None:
    """The digits after the point of an exact number type."""
    name = (name or "").lower()
    if _INTEGER.fullmatch(name):
        return 0
    decimal = _DECIMAL.fullmatch(name)
    return int(decimal[1] or 0) if decimal else None
