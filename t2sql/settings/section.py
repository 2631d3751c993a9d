"""The base of data that users write."""

from functools import cache
from typing import Any, ClassVar, TypeVar, cast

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


@cache
def _adapter(kind: type) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(kind)


_WORDING = {
    "unexpected_keyword_argument": "unknown key",
    "dataclass_type": "should be a mapping of keys to values",
    "tuple_type": "should be a list",
}
