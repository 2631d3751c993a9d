"""One question in the log, and what is kept of its answer."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field, fields
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from t2sql.answer import Answer
from t2sql.settings.section import validated

if TYPE_CHECKING:
    from t2sql.query.types import Query

_TRACED = (
    *("language", "reading", "source", "parameters", "notes", "choices", "sql", "checked_sql", "verdict"),
    *("fix", "proof", "models", "columns_read", "columns", "truncated", "dry_run", "today", "meanings"),
    *("reason_code", "is_follow_up", "whole_question", "follows"),
)


@dataclass(frozen=True)
class LogEntry:
    id: int
    at: datetime  # local time, with its offset
    user: str
    role: str | None
    interface: str
    status: str
    failure: str | None
    route: str | None
    confidence: float | None
    domains: tuple[str, ...]
    missing: tuple[str, ...]
    row_count: int | None  # None if nothing ran
    seconds: float
    tokens: int
    cost_usd: float | None  # None if the model's price is unknown
    question: str
    trace: dict[str, Any] = field(default_factory=dict)  # see `trace_of`

    @classmethod
    def from_row(cls, row: tuple[Any, ...]) -> LogEntry:
        values = dict(zip(FIELDS, row, strict=True))
        values["at"] = datetime.fromtimestamp(int(values["at"]), UTC).astimezone()
        values |= {name: tuple(json.loads(values[name])) for name in ("domains", "missing")}
        return cls(**values | {"trace": json.loads(values["trace"])})

    @property
    def sql(self) -> str | None:
        return self.trace.get("sql")

    @property
    def follows(self) -> int | None:
        return self.trace.get("follows")

    @property
    def asked_on(self) -> date:
        """The date that its periods counted from."""
        return date.fromisoformat(self.trace["today"])

    @property
    def outcome(self) -> str:
        return self.status if self.failure in (None, self.status) else f"{self.status} ({self.failure})"

    @property
    def query(self) -> Query | None:
        from t2sql.query.types import Query

        stored = self.trace.get("query")
        return validated(Query, json.loads(json.dumps(stored), object_hook=_decode)) if stored else None

    def as_dict(self) -> dict[str, Any]:
        """Flat, and ready for JSON."""
        own = {name: getattr(self, name) for name in FIELDS if name != "trace"}
        return own | {"at": self.at.isoformat()} | self.trace


FIELDS = tuple(item.name for item in fields(LogEntry))


def trace_of(answer: Answer) -> dict[str, Any]:
    """Nothing that comes from result rows: no summary of a result, and no example from a probe."""
    return {name: getattr(answer, name) for name in _TRACED} | {
        "reason": None if answer.ok else answer.summary,
        "proved": answer.proved,
        "assumed": [str(claim) for claim in answer.assumed],
        "findings": [
            {"code": finding.code, "severity": finding.severity, "message": finding.message}
            for finding in answer.findings
        ],
        "query": answer.query and asdict(answer.query),
        "estimate": answer.estimate and asdict(answer.estimate),
        "attempts": [asdict(attempt) for attempt in answer.attempts],
        "usage": asdict(answer.usage),
    }


def stored_json(value: object) -> str:
    return storable(json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=_encode))


def storable(text: str) -> str:
    """Arguments that are not valid UTF-8 reach Python as lone surrogates, which SQLite refuses."""
    return text.encode("utf-8", "replace").decode()


def _encode(value: object) -> object:
    if isinstance(value, Decimal):
        return {"decimal": str(value)}  # As bare text it would come back as text.
    return value.isoformat() if isinstance(value, date) else str(value)


def _decode(value: dict[str, Any]) -> object:
    return Decimal(value["decimal"]) if value.keys() == {"decimal"} else value
