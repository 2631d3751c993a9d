"""The base of data that users write."""

from functools import cache
from pathlib import Path
from typing import Any, ClassVar, TypeVar, cast

from t2sql.errors import SetupError

T = TypeVar("T")


class Section:
    """A frozen dataclass that `validated` fills. pydantic is imported only when there is input."""

    __pydantic_config__: ClassVar[Any] = {"extra": "forbid"}


def validated(kind: type[T], data: object) -> T:
    """Raises ValueError with one clause for each fault. Values are left out: they may be secrets."""
    from pydantic import ValidationError

    try:
        return cast(T, _adapter(cast(type, kind)).validate_python(data))
    except ValidationError as error:
        faults = [
            f"{'.'.join(map(str, fault['loc'])) or 'the top level'}: "
            + _WORDING.get(fault["type"], fault["msg"].removeprefix("Value error, "))
            for fault in error.errors()[:5]
        ]
        raise ValueError("; ".join(faults)) from None


def refuse_newer(path: Path, version: object, known: int) -> None:
    """Call it before reading anything else: a newer format may give the same keys another meaning."""
    if type(version) is not int or version < 1:
        raise SetupError(f"The format version in {path} should be a whole number, such as {known}.")
    if version > known:
        formats = f"it has format {version}, and this one reads {known}"
        raise SetupError(f"{path} is for a newer t2sql: {formats}. Upgrade t2sql.")


@cache
def _adapter(kind: type) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(kind)


_WORDING = {
    "unexpected_keyword_argument": "unknown key",
    "dataclass_type": "should be a mapping of keys to values",
    "tuple_type": "should be a list",
    **dict.fromkeys(
        ("date_type", "date_from_datetime_parsing", "date_from_datetime_inexact"),
        "should be a date such as 2025-03-15",
    ),
}
