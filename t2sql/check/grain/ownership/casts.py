"""Which conversions keep different values apart, and so keep a key."""

import re
from functools import lru_cache
from typing import Literal

from sqlglot import exp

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


def type_name(type_: exp.DataType) -> str:
    is_plain = isinstance(type_.this, exp.DType) and sum(map(bool, type_.args.values())) == 1
    return _plain_type_name(type_.this) if is_plain else type_.sql().lower()


@lru_cache(maxsize=256)
def _plain_type_name(kind: exp.DType) -> str:
    """Generating SQL is slow, and a staging model casts every column."""
    return exp.DataType(this=kind).sql().lower()


@lru_cache(maxsize=1024)
def scale(name: str | None) -> int | None:
    """The digits after the point of an exact number type."""
    name = (name or "").lower()
    if _INTEGER.fullmatch(name):
        return 0
    decimal = _DECIMAL.fullmatch(name)
    return int(decimal[1] or 0) if decimal else None
