"""What a warehouse gives back."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Estimate:
    """None is unknown, never zero."""

    scan_bytes: int | None = None
    scan_rows: int | None = None
    join_rows: int | None = None
    plan_cost: float | None = None
    price_usd: float | None = None
    unapplied: tuple[str, ...] = ()  # in words: limits that this engine could not apply
    unknown: str = ""  # why an engine that sizes scans could not size this one; such a query is refused


@dataclass(frozen=True)
class Constraints:
    """What the engine itself enforces on a relation. Columns are in lower case."""

    unique: frozenset[frozenset[str]] = frozenset()  # rows with a NULL in the key may repeat
    not_null: frozenset[str] = frozenset()

    @classmethod
    def of(cls, unique: Iterable[Iterable[str]], not_null: Iterable[str]) -> "Constraints":
        keys = frozenset(frozenset(map(str.lower, columns)) for columns in unique)
        return cls(keys, frozenset(map(str.lower, not_null)))


@dataclass(frozen=True)
class Result:
    columns: tuple[str, ...]
    rows: list[tuple[Any, ...]]  # the driver's own values: int, Decimal, date, list
    truncated: bool = False
    estimate: Estimate = Estimate()
