"""Result values as JSON and as text, with every digit kept."""

import math
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any

import msgspec

_ENCODER = msgspec.json.Encoder(decimal_format="number", enc_hook=str)


def to_json(data: object) -> str:
    """One line. Takes dataclasses, dates and decimals too."""
    return _ENCODER.encode(data).decode()


def json_value(value: Any) -> Any:
    """JSON has no NaN or infinity. They become text, so that they are not mistaken for NULL."""
    if isinstance(value, float | Decimal) and not math.isfinite(value):
        return str(Decimal(value))
    if isinstance(value, list | tuple):
        return [json_value(item) for item in value]
    if isinstance(value, dict):
        return {str(key): json_value(item) for key, item in value.items()}
    return value


def cell_text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool | list | tuple | dict | timedelta | bytes | memoryview):
        return to_json(json_value(value)).strip('"')
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal):
        return format(value, "f")
    return str(json_value(value))


def is_number(value: object) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)
