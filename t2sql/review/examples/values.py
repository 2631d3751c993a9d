"""The few values that an example's cells are drawn from."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from sqlglot import exp

from t2sql.catalog.types import Column, ColumnKind

Row = dict[str, Any]  # by lower-case column name. A column that is left out is NULL
Types = dict[str, str | None]  # DuckDB's, by lower-case column name. None where it is unknown

PERIOD = 5  # the length of a range, in days or in its own unit
_FIRST_DAY = date(2024, 1, 15)
_END_OF_A_PERIOD = re.compile(r"(^|_)(end|ends|ended|ending|until|to|invalidated|expire[sd]|closed)(_|$)")
_CALENDAR_PART = re.compile(r"(?:^|_)year(_month)?(?:_|$)")  # often made into a date, or compared with one
_TYPES_BY_NAME = {
    r".*(_at|time|timestamp)": "TIMESTAMP",
    r"(.*_)?(on|date|day)|date_.*": "DATE",
    r"(is|has)_.*": "BOOLEAN",
    r"(.*_)?(id|key|no|number)": "BIGINT",  # A number also fits a column that turns out to be text.
}
_ARITHMETIC = (exp.Sum, exp.Avg, exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Neg, exp.Round, exp.Abs)
_ANY_TYPE = ("VARCHAR", "DOUBLE", "TIMESTAMP", "BOOLEAN")


def guessed_types(column: str, uses: Iterable[exp.Expr]) -> list[str]:
    """For a column whose type nothing states, the likeliest first. `uses` are the places that read it."""
    by_name = _type_by_name(column)
    by_use = [_type_by_use(use.parent) for use in uses if use.parent]
    likely = (*by_use, by_name) if by_name == "BIGINT" else (by_name, *by_use)
    return list(dict.fromkeys(filter(None, (*likely, *_ANY_TYPE))))


def is_id(column: str) -> bool:
    return _type_by_name(column) == "BIGINT"


def _type_by_name(column: str) -> str | None:
    return next((kind for name, kind in _TYPES_BY_NAME.items() if re.fullmatch(name, column)), None)


def _type_by_use(user: exp.Expr) -> str | None:
    constant = next((it for it in user.iter_expressions() if isinstance(it, exp.Literal)), None)
    if isinstance(user, exp.Predicate | exp.Coalesce) and constant:
        return "VARCHAR" if constant.is_string else "DOUBLE"
    return "DOUBLE" if isinstance(user, _ARITHMETIC) else None


def kind_of(data_type: str | None) -> ColumnKind:
    return Column("", data_type).kind


def first_value(column: str, kind: ColumnKind, *, is_amount: bool) -> Any:
    """Columns of one kind start out equal, so that the rows meet in joins."""
    if kind in ("text", "number") and not is_amount and (calendar := _CALENDAR_PART.search(column)):
        return converted(int(_FIRST_DAY.strftime("%Y%m" if calendar[1] else "%Y")), kind)
    if kind == "text":
        return "1" if is_amount or is_id(column) else "a"
    day = _FIRST_DAY + timedelta(days=PERIOD if _END_OF_A_PERIOD.search(column) else 0)
    return {
        "number": 100 if is_amount else 1,
        "boolean": True,
        "date": day,
        "timestamp": datetime.combine(day, time()),
    }.get(kind)


def shifted(value: Any, steps: int) -> Any:
    """A neighbour of the value."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, date):
        return value + timedelta(days=steps)
    if isinstance(value, int | float | Decimal):
        return value + steps
    if isinstance(value, str):
        if value.isascii() and value.isdigit():
            return str(int(value) + abs(steps))
        return chr(ord(value) + abs(steps)) if len(value) == 1 and value.isalpha() else f"other {abs(steps)}"
    return None


def converted(value: Any, kind: ColumnKind) -> Any:
    """None if it is no value of that kind."""
    if isinstance(value, str) and kind in ("date", "timestamp", "number"):
        with suppress(ValueError):
            value = int(value) if kind == "number" else datetime.fromisoformat(value)
    if isinstance(value, bool):
        return value if kind == "boolean" else None
    if isinstance(value, date):
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
        moment = moment.replace(tzinfo=None, microsecond=0)
        return {"date": moment.date(), "timestamp": moment}.get(kind) if 1 < moment.year < 9999 else None
    if isinstance(value, int | float | Decimal) and abs(float(value)) < 10**9:
        number = int(value) if value == int(value) else float(value)
        return {"number": number, "text": str(number)}.get(kind)
    return value.replace("%", "") if isinstance(value, str) and kind == "text" else None
