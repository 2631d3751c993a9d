"""When two cells hold the same value."""

import math
import re
from collections.abc import Callable, Sequence
from datetime import datetime, time
from decimal import Decimal
from typing import Any

from t2sql.present.cells import cell_text

Cell = Decimal | str | None
Same = Callable[[Cell, Cell], bool]

_RELATIVE = Decimal("1e-6")
_ABSOLUTE = Decimal("0.001")  # so that a large total is still right to the cent
_NEGLIGIBLE = Decimal("1e-12")  # what float sums of any size differ by
_MONTH = re.compile(r"\d{4}-(0[1-9]|1[0-2])")


class _Float(Decimal):
    """A number whose last digits depend on the order of the additions."""


def comparable(value: Any) -> Cell:
    """A date equals its midnight and its ISO text, a month its first day, and true equals 1."""
    if value is None:
        return None
    if isinstance(value, int):
        return Decimal(value)
    if isinstance(value, float | Decimal) and math.isfinite(value):
        return _Float(repr(value)) if isinstance(value, float) else value
    if isinstance(value, datetime) and value.time() == time.min:
        return value.date().isoformat()
    text = cell_text(value)
    return f"{text}-01" if _MONTH.fullmatch(text) else text


def coarse(cell: Cell) -> Cell:
    """Without the noise of floating point, so that it can be looked up."""
    if isinstance(cell, Decimal) and cell != cell.to_integral_value():
        return Decimal(f"{cell:.{max(cell.adjusted() + 4, 10)}g}")
    return cell


def sort_key(cell: Cell) -> tuple[int, Decimal | str]:
    return (0, "") if cell is None else (1 + isinstance(cell, str), cell)


def within(tolerance: float | None) -> Same:
    """`tolerance` is relative. With none, numbers may differ only as floating point makes them."""
    relative = None if tolerance is None else Decimal(repr(tolerance))

    def same(a: Cell, b: Cell) -> bool:
        if a == b:
            return True
        if not isinstance(a, Decimal) or not isinstance(b, Decimal):
            return False
        gap, size = abs(a - b), abs(a).max(abs(b))
        if relative is not None:
            return gap <= relative * size
        is_float = isinstance(a, _Float) or isinstance(b, _Float)
        return gap <= min(_RELATIVE * size, _ABSOLUTE) or (is_float and gap <= _NEGLIGIBLE * size.max(1))

    return same


def but_for_rounding(one: Sequence[Cell], other: Sequence[Cell]) -> Same | None:
    """Accepts one column as the other with fewer decimals. None if that cannot be so."""
    numbers = [[cell for cell in column if isinstance(cell, Decimal)] for column in (one, other)]
    if not all(map(any, numbers)):  # A column of zeros is not a rounding of anything.
        return None
    decimals = min(max(map(_decimals, column)) for column in numbers)
    half = Decimal("0.500001").scaleb(-decimals)
    return lambda a, b: abs(a - b) <= half if isinstance(a, Decimal) and isinstance(b, Decimal) else a == b


def _decimals(number: Decimal) -> int:
    digits = format(number, "f").partition(".")[2]
    return len(digits.rstrip("0") if isinstance(number, _Float) else digits)
