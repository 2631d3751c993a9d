"""What a warehouse gives back."""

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
class Result:
    columns: tuple[str, ...]
    rows: list[tuple[Any, ...]]  # the driver's own values: int, Decimal, date, list
    truncated: bool = False
    estimate: Estimate = Estimate()
