"""The base of data that users write."""

from dataclasses import is_dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar, Union, cast, get_args

from t2sql.errors import SetupError

T = TypeVar("T")
_NO_KIND = "(no kind)"


class Section:
    """A frozen dataclass that `validated` fills. pydantic is imported only when there is input."""

    __pydantic_config__: ClassVar[Any] = {"extra": "forbid"}


class ByKind:
    """Marks a union whose member is chosen by its `kind`, so that only that member's faults are reported.

    One section in it may have no kind. Whatever is no section is a number.
    """

    @staticmethod
    def __get_pydantic_core_schema__(union: Any, handler: Any) -> Any:
        from pydantic import Discriminator, Tag

        members = get_args(union)
        tagged = {getattr(each, "kind", _NO_KIND): each for each in members if is_dataclass(each)}
        kinds = ", ".join(tag for tag in tagged if tag != _NO_KIND)
        if numbers := tuple(each for each in members if not is_dataclass(each)):
            tagged["number"] = Union[numbers]  # type: ignore[assignment]  # noqa: UP007
        choice = Discriminator(
            _kind_of, custom_error_type="kind", custom_error_message=f"`kind` should be one of {kinds}"
        )
        options = tuple(Annotated[each, Tag(tag)] for tag, each in tagged.items())
        return handler.generate_schema(Annotated[Union[options], choice])  # noqa: UP007


def _kind_of(value: object) -> str:
    if isinstance(value, dict):
        return str(value.get("kind", _NO_KIND))
    return getattr(value, "kind", _NO_KIND) if is_dataclass(value) else "number"


def validated(kind: type[T], data: object) -> T:
    """Raises ValueError with one clause for each fault. Values are left out: they may be secrets."""
    from pydantic import ValidationError

    try:
        return cast(T, _adapter(cast(type, kind)).validate_python(data))
    except ValidationError as error:
        raise ValueError("; ".join(map(_clause, error.errors()[:5]))) from None


def _clause(fault: Any) -> str:
    place = ".".join(str(part) for part in fault["loc"] if part != _NO_KIND)
    message: str = _WORDING.get(fault["type"], fault["msg"].removeprefix("Value error, "))
    if not place and fault["type"] == "value_error":  # A section's own check names the keys itself.
        return message
    return f"{place or 'the top level'}: {message}"


def as_text(value: Any) -> Any:
    """YAML reads `id: 7` as a number. Fields that are numbers take their text as well."""
    if isinstance(value, list):
        return list(map(as_text, value))
    return str(value).strip() if type(value) in (str, int) else value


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
