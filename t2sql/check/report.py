"""What a check finds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

Verdict = Literal["safe", "unsafe", "unproven", "invalid", "forbidden"]
# Runs a query of the checker's own under the cost limits, and gives its rows. May raise Stop.
Probe = Callable[[str], Sequence[Sequence[Any]]]


@dataclass(frozen=True)
class Span:
    """Character offsets into the SQL as it was given; `end` is exclusive."""

    start: int
    end: int


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Literal["error", "warning"]
    message: str
    span: Span | None = None
    notes: tuple[str, ...] = ()  # the key missed, the test relied on, an example
    help: str | None = None


@dataclass(frozen=True)
class Report:
    verdict: Verdict
    findings: tuple[Finding, ...] = ()
    fix: str | None = None
    proof: tuple[str, ...] = ()  # the tests and probes that `safe` rests on, in words
    sql: str | None = None  # what to send to the warehouse; None if invalid or forbidden
    models: tuple[str, ...] = ()
    columns: tuple[tuple[str, str], ...] = ()  # (model, column) read in any clause
