"""The `limits` section of t2sql.yml."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Any

from t2sql.settings.section import Section

_SIZE_UNITS = {"": 1, "b": 1} | {
    f"{prefix}{suffix}": base**power
    for power, prefix in enumerate("kmgtpe", start=1)
    for suffix, base in (("b", 1000), ("ib", 1024))
}
_TIME_UNITS = {"": 1, "s": 1, "min": 60, "h": 3600}
_NUMBER = r"(?:\d{1,3}(?:[,_]\d{3}){1,9}|\d{1,30})(?:\.\d{1,20})?(?:e[+-]?\d{1,2})?"
_LARGEST = 2**63 - 1
_LONGEST_SECONDS = 86_400


def parse_size(value: object) -> int:
    """`10 GB`, `1.5GiB` or a number of bytes."""
    size = _quantity(value, _SIZE_UNITS)
    if size is None or size < 0:
        raise ValueError("should be a size, such as 10 GB or 512 MiB")
    return int(size)


def format_size(size: float) -> str:
    for unit in ("B", "kB", "MB", "GB", "TB", "PB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:.3g} EB"


def _count(value: object) -> int:
    count = _quantity(value, {"": 1})
    if count is None or count != count.to_integral_value():
        raise ValueError("should be a whole number above 0, such as 10000")
    return int(count)


def _seconds(value: object) -> float:
    seconds = _quantity(value, _TIME_UNITS)
    if seconds is None:
        raise ValueError("should be a time above 0, such as 30, 30s or 5 min")
    return float(seconds)


def _quantity(value: object, units: dict[str, int]) -> Decimal | None:
    match = re.fullmatch(rf"({_NUMBER})\s*([a-z]*)", str(value).strip().lower())
    if not match or match[2] not in units:
        return None
    return Decimal(match[1].replace(",", "")) * units[match[2]]


@dataclass(frozen=True)
class _ReadBy:
    """pydantic's PlainValidator, without the import."""

    parse: Callable[[object], object]

    def __get_pydantic_core_schema__(self, _source: object, _handler: object) -> Any:
        from pydantic_core import core_schema

        return core_schema.no_info_plain_validator_function(self.parse)


Count = Annotated[int, _ReadBy(_count)]
Size = Annotated[int, _ReadBy(parse_size)]


@dataclass(frozen=True)
class Limits(Section):
    max_rows: Count = 10_000
    timeout_seconds: Annotated[float, _ReadBy(_seconds)] = 60
    max_scan_bytes: Size = 10 * 10**9
    max_scan_rows: Count = 10**9
    max_join_rows: Count = 10**9
    max_plan_cost: Count = 10**8
    max_memory_bytes: Size = 4 * 10**9
    max_result_bytes: Size = 100 * 10**6
    allow_unknown_estimate: bool = False
    usd_per_tib: float = 6.25  # BigQuery's on-demand list price in the US

    def __post_init__(self) -> None:
        # 0 is never accepted: several engines read it as "no limit".
        for name, value in vars(self).items():
            if name.startswith("max_") and not 1 <= value < _LARGEST:
                raise ValueError(f"{name} should be at least 1 and below 2^63")
        if not 0.001 <= self.timeout_seconds <= _LONGEST_SECONDS:
            raise ValueError(f"timeout_seconds should be between 0.001 and {_LONGEST_SECONDS} (a day)")
        if not 0 <= self.usd_per_tib < _LARGEST:
            raise ValueError("usd_per_tib should be a price of 0 or more")
