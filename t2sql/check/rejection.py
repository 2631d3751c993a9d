"""How a query that is invalid or forbidden ends its check."""

from collections.abc import Iterable
from typing import Literal

from t2sql.check.report import Finding, Report, Span


class Rejected(Exception):
    def __init__(self, verdict: Literal["invalid", "forbidden"], *findings: Finding) -> None:
        super().__init__(findings[0].message)
        self.report = Report(verdict, findings)


def invalid(code: str, message: str, span: Span | None = None, help: str | None = None) -> Rejected:
    return Rejected("invalid", Finding(code, "error", message, span, help=help))


def forbidden(code: str, message: str, span: Span | None = None, help: str | None = None) -> Rejected:
    return Rejected("forbidden", Finding(code, "error", message, span, help=help))


def did_you_mean(name: str, known: Iterable[str], cutoff: int = 65) -> str | None:
    from rapidfuzz import fuzz, process

    choices = sorted(set(known))
    nearest = process.extract(
        name[:100], choices, scorer=fuzz.WRatio, processor=str.lower, limit=3, score_cutoff=cutoff
    )
    return f"Did you mean {' or '.join(choice for choice, _, _ in nearest)}?" if nearest else None
