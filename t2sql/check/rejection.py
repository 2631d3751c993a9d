"""How a query that is invalid or forbidden ends its check."""

from collections.abc import Iterable
from typing import Literal

from t2sql.check.report import Finding, Report, Span
from t2sql.text import nearest


class Rejected(Exception):
    def __init__(self, verdict: Literal["invalid", "forbidden"], *findings: Finding) -> None:
        super().__init__(findings[0].message)
        self.report = Report(verdict, findings)


def invalid(code: str, message: str, span: Span | None = None, help: str | None = None) -> Rejected:
    return Rejected("invalid", Finding(code, "error", message, span, help=help))


def forbidden(code: str, message: str, span: Span | None = None, help: str | None = None) -> Rejected:
    return Rejected("forbidden", Finding(code, "error", message, span, help=help))


def did_you_mean(name: str, known: Iterable[str], cutoff: float = 0.65) -> str | None:
    """The names that are spelled most like it, then those that hold it."""
    wanted, spellings = name[:100].lower(), {each.lower(): each for each in sorted(known)}
    holding = sorted((each for each in spellings if len(wanted) > 2 and wanted in each), key=len)
    meant = list(dict.fromkeys(nearest(wanted, spellings, cutoff) + holding))[:3]
    return f"Did you mean {' or '.join(spellings[each] for each in meant)}?" if meant else None
