"""One entry of a question file. Canned and verified questions share the format."""

import re
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal

from t2sql.settings.section import Section

ParameterType = Literal["period", "n", "threshold", "days", "value"]
Expectation = Literal["stop", "clarify", "refused", "blocked", "access", "write", "grain", "cost", "empty"]

SLOT = re.compile(r"\{\s*(\w+)\s*\}")
MAX_PHRASING_LENGTH = 1000


@dataclass(frozen=True)
class Parameter(Section):
    type: ParameterType
    column: str | None = None  # of a `value`, as `model.column`
    default: str | None = None  # as a question would say it

    def __post_init__(self) -> None:
        if (self.type == "value") != ("." in (self.column or "")):
            raise ValueError("a parameter of type `value`, and no other, takes `column: model.column`")


@dataclass(frozen=True)
class Entry(Section):
    id: str
    question: str = ""
    sql: str = ""
    description: str = ""
    today: date | None = None

    # For answering.
    phrasings: tuple[str, ...] = ()
    parameters: dict[str, Parameter] = field(default_factory=dict)
    min_confidence: float = 0.8

    # For `t2sql verify`.
    expect: Expectation | None = None
    level: str | None = None
    language: str | None = None
    ordered: bool | None = None
    tolerance: float | None = None
    limits: dict[str, str | int | float] = field(default_factory=dict)
    pinned: tuple[dict[str, Any], ...] = ()  # the rows of its result

    def __post_init__(self) -> None:
        if not self.id:
            raise ValueError("it needs an `id`")
        if self.pinned and (
            self.expect or len({frozenset(row) for row in self.pinned}) > 1 or not self.pinned[0]
        ):
            raise ValueError("`pinned` is a list of rows with the same columns, and goes with no `expect`")
        if not self.question and not (self.sql and self.expects_stop):
            raise ValueError("it needs a `question`")
        if self.question and self.sql and self.expects_stop:
            raise ValueError(f"it has both `sql` and `expect: {self.expect}`; remove one")
        if not 0 < self.min_confidence <= 1 or not 0 <= (self.tolerance or 0) < 1:
            raise ValueError("`min_confidence` and `tolerance` are fractions, such as 0.8 and 0.001")
        for name in self.parameters:
            if name == "today" or not re.fullmatch(r"[^\W\d]\w*", name):
                raise ValueError(f"{name!r} cannot be the name of a parameter")
        for phrasing in self.wordings:
            self._check_slots(phrasing)

    @property
    def wordings(self) -> tuple[str, ...]:
        return (self.question, *self.phrasings)

    @property
    def expects_stop(self) -> bool:
        return self.expect not in (None, "empty")

    def _check_slots(self, phrasing: str) -> None:
        if len(phrasing) > MAX_PHRASING_LENGTH:
            raise ValueError(f"a question has at most {MAX_PHRASING_LENGTH:,} characters")
        slots = SLOT.findall(phrasing) if not self.expect else []
        for name in slots:
            if name not in self.parameters:
                raise ValueError(f"{{{name}}} is not under `parameters`")
            if slots.count(name) > 1:
                raise ValueError(f"{{{name}}} stands twice in {phrasing!r}")
        for name, parameter in self.parameters.items():
            if name not in slots and parameter.default is None:
                raise ValueError(f"{phrasing!r} has no {{{name}}}; add it, or give the parameter a `default`")


@dataclass(frozen=True)
class BadEntry:
    id: str
    question: str
    fault: str  # a whole message, which names the file
