"""What a check finds."""

from dataclasses import dataclass
from typing import Literal

from t2sql.check.assumptions import Assumption
from t2sql.check.claims import Claim
from t2sql.check.claims import Probe as Probe

Verdict = Literal["safe", "unsafe", "unproven", "invalid", "forbidden"]


@dataclass(frozen=True)
class Span:
    """Character offsets into the SQL as it was given; `end` is exclusive."""

    start: int
    end: int


@dataclass(frozen=True)
class Cause:
    """A place where rows are repeated. Two rows of `source` that agree on `agree` and differ in
    `missing` show it."""

    model: str  # whose SQL has the place: an ancestor, if the repeat is made there. Empty for a query
    span: Span | None
    # "dedupe": nothing joins it, but nothing picks one of its rows either.
    kind: Literal["join", "union", "grouping", "dedupe", "incremental"]
    source: str  # the model, CTE or subquery that has several rows
    text: str  # in a sentence
    parents: tuple[str, ...] = ()  # the models that `source` reads, or that it is
    agree: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()  # the rest of its nearest key
    bounds: tuple[str, ...] = ()  # comparisons that limit its rows, such as "valid_from <="
    add: str | None = None  # the join condition that it lacks, if there is one plain reading

    def covers(self, other: "Cause") -> bool:
        """The other is the same place, and repeats no more than this one. Aliases and lines may differ."""
        bounds = {*other.bounds, *(each + "=" for each in other.bounds)}
        return (
            (self.model, self.kind, self.parents) == (other.model, other.kind, other.parents)
            and {*other.missing} <= {*self.missing}
            and {*self.agree} <= {*other.agree}
            and {*self.bounds} <= bounds
        )


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Literal["error", "warning"]
    message: str
    span: Span | None = None
    notes: tuple[str, ...] = ()  # the key missed, the test relied on, an example
    help: str | None = None
    assumes: tuple[Assumption, ...] = ()  # all that would prove it; empty if nothing would
    causes: tuple[Cause, ...] = ()
    owner: str | None = None  # for a repeated aggregate: the model, or the words, for the rows that repeat


@dataclass(frozen=True)
class Report:
    verdict: Verdict
    findings: tuple[Finding, ...] = ()
    fix: str | None = None
    proof: tuple[str, ...] = ()  # the tests and probes that `safe` rests on, in words
    sql: str | None = None  # what to send to the warehouse; None if invalid or forbidden
    models: tuple[str, ...] = ()
    columns: tuple[tuple[str, str], ...] = ()  # (model, column) read in any clause
    # With a probe: all that the proof rests on, and what the data says of each.
    claims: tuple[Claim, ...] = ()
    # Beside `fix`, if the repeats may be meant: the query as it is written, with comments that allow them.
    other_reading: str | None = None

    @property
    def assumed(self) -> tuple[Claim, ...]:
        return tuple(claim for claim in self.claims if claim.is_assumed)

    @property
    def reads_hidden(self) -> bool:
        """It names what the role may not see, as against being broken or forbidden to everyone."""
        return any(finding.code in ("hidden-column", "model-not-permitted") for finding in self.findings)

    @property
    def may_run(self) -> bool:
        """It is proved, or nothing speaks against it and the answer will say what is assumed."""
        has_error = any(finding.severity == "error" for finding in self.findings)
        return self.verdict == "safe" or (self.verdict == "unproven" and bool(self.assumed) and not has_error)
