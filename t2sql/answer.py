"""An answer, with the trace of how it came about."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING, Any, Literal

from t2sql.errors import Failure, Stop, StopStatus
from t2sql.language import Language

if TYPE_CHECKING:
    from t2sql.check.claims import Claim
    from t2sql.check.report import Finding, Verdict
    from t2sql.explain.periods import Explanation
    from t2sql.query.compiled import Output
    from t2sql.query.types import Period, Query
    from t2sql.warehouse.results import Estimate

Status = Literal["answered", "empty"] | StopStatus
Route = Literal["verified", "builtin", "llm"]


@dataclass(frozen=True)
class Plan:
    """A route's reading of a question: a `Query`, or SQL."""

    route: Route | None
    query: Query | None = None
    sql: str | None = None
    confidence: float | None = 1.0  # None: no question was read
    source: str | None = None  # the id of the verified question
    parameters: dict[str, str] = field(default_factory=dict)  # as shown: "period" -> "2024-01-01 to ..."
    notes: tuple[str, ...] = ()  # corrected typos, assumptions
    is_follow_up: bool = False  # it edits the previous question
    whole_question: str | None = None  # what a follow-up stands for, if that can be put in words


@dataclass
class Usage:
    llm_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0.0  # None: the model's price is unknown
    seconds: dict[str, float] = field(default_factory=dict)  # by stage


@dataclass(frozen=True)
class Attempt:
    """One reply of the LLM, and what became of it."""

    sql: str | None
    failure: Failure | Literal["empty"] | None
    message: str = ""
    difference: str = ""  # from the previous attempt's syntax tree
    linked: tuple[str, ...] = ()  # the models in its prompt
    seconds: float = 0.0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0.0


@dataclass
class Answer:
    question: str  # or the SQL that was given
    language: Language = "en"
    today: date | None = None  # the date that its periods count from
    status: Status = "answered"
    route: Route | None = None  # None for SQL that a person wrote, and before any route took it
    summary: str = ""  # the result in a sentence, or the reason for stopping
    is_follow_up: bool = False
    whole_question: str | None = None  # as in `Plan`
    reading: str = ""  # how the question was read, in plain words
    query: Query | None = None
    confidence: float | None = None
    source: str | None = None
    parameters: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    failure: Failure | None = None
    choices: tuple[str, ...] = ()
    reason_code: str | None = None  # `Stop.code`
    meanings: tuple[Mapping[str, str] | None, ...] = ()  # as in `Stop`
    missing: tuple[str, ...] = ()
    sql: str | None = None
    checked_sql: str | None = None  # the text that the findings' spans point into
    verdict: Verdict | None = None
    findings: tuple[Finding, ...] = ()
    fix: str | None = None
    proof: tuple[str, ...] = ()
    claims: tuple[Claim, ...] = ()  # what the proof rests on, and what the data says of each
    models: tuple[str, ...] = ()
    columns_read: tuple[tuple[str, str], ...] = ()
    domains: tuple[str, ...] = ()
    estimate: Estimate | None = None
    dry_run: bool = False
    columns: tuple[str, ...] = ()
    outputs: tuple[Output, ...] = ()  # empty for free SQL
    rows: list[tuple[Any, ...]] = field(default_factory=list)
    truncated: bool = False
    tied: bool = False  # the query's own limit left out a row that ties with the last one
    covered: Period | None = None  # the days that the data covers, where periods are compared
    dated: tuple[date, ...] = ()  # the first and last dates that `covered` was worked out from
    explanation: Explanation | None = None  # of a query with `explain`
    attempts: tuple[Attempt, ...] = ()
    usage: Usage = field(default_factory=Usage)
    id: int | None = None  # in the history
    follows: int | None = None  # the id of the answer that it was asked after, whether or not it edits that

    @property
    def ok(self) -> bool:
        return self.status in ("answered", "empty")

    @property
    def assumed(self) -> tuple[Claim, ...]:
        return tuple(claim for claim in self.claims if claim.is_assumed)

    @property
    def proved(self) -> bool:
        """No row is counted twice, and the data has confirmed all that this rests on."""
        return self.ok and self.verdict == "safe" and not self.assumed

    @property
    def is_overview(self) -> bool:
        """It tells what can be asked, and has no query."""
        return self.ok and self.sql is None

    def rest_on(self, shown: Sequence[Answer], every: Collection[Answer]) -> None:
        """For an answer made from several queries, of which `shown` gave its rows."""
        last = shown[-1]
        self.sql = ";\n\n".join(each.sql or "" for each in shown)
        self.checked_sql, self.verdict, self.findings = last.checked_sql, last.verdict, last.findings
        self.outputs, self.estimate, self.notes = last.outputs, last.estimate, self.notes + last.notes
        for name in ("proof", "claims", "models", "columns_read", "domains"):
            setattr(self, name, tuple(dict.fromkeys(it for each in every for it in getattr(each, name))))

    def stop(self, stop: Stop) -> None:
        self.status, self.failure, self.summary = stop.status, stop.failure, stop.reason
        self.choices, self.meanings, self.missing = stop.choices, stop.meanings, stop.missing
        self.reason_code, self.rows = stop.code, []
