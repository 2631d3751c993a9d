"""From a statement to its verdict: derive, probe what stays open, explain, and fix."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlglot import exp

from t2sql.catalog.types import Catalog, Key
from t2sql.check.grain import findings
from t2sql.check.grain.aggregates import Case
from t2sql.check.grain.derivation import Derivation, TooComplex
from t2sql.check.grain.functions import Call, call_of, returns_rows
from t2sql.check.grain.models import Models, is_own
from t2sql.check.grain.probes import Prober
from t2sql.check.grain.results import repeated_rows
from t2sql.check.report import Finding, Probe, Report, Span, Verdict
from t2sql.check.statement import Statement

Allowed = Callable[[Finding], bool]

_RESHAPING = (
    exp.Join,
    exp.Lateral,
    exp.Pivot,
    exp.Window,
    exp.MatchRecognize,
    exp.Connect,
    exp.Subquery,
    exp.CTE,
)


class GrainProver:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.models = Models(catalog)

    def prove(
        self, statement: Statement, probe: Probe | None = None, allowed: Allowed | None = None
    ) -> Report:
        """`allowed` tells which findings an inline comment excuses."""
        calls = [call for call in map(call_of, statement.nodes) if call and call.minds_repeats]
        if not calls or self._reads_one_plain_table(statement):
            return Report("safe")
        try:
            cases = self.cases(statement)
        except TooComplex:
            return Report("unproven", (findings.too_complex(),))
        review = _Review(statement, self.models, Prober(statement, probe) if probe else None, allowed)
        for case in sorted(cases, key=lambda each: each.verdict != "unsafe"):
            review.add(case)
        for call in _unjudged(calls, cases):
            review.report(findings.unmodelled(call, statement))
        found = tuple(review.findings.values())
        has_errors = any(finding.severity == "error" for finding in found)
        verdict: Verdict = "unsafe" if review.is_unsafe else "unproven" if has_errors else "safe"
        # A fix would lose the comments, and undo what they allow.
        fix = self._fix(statement, cases) if review.is_unsafe and not review.excused else None
        return Report(verdict, found, fix, tuple(dict.fromkeys(review.proof)))

    def cases(self, statement: Statement) -> list[Case]:
        """Every aggregate that repeats could change, judged from the declarations alone."""
        derivation = Derivation(self.models)
        derivation.query(statement.tree, None)
        return derivation.cases

    def check_result(self, statement: Statement, rows: Sequence[Sequence[Any]]) -> Finding | None:
        """A finding if the tests say that the result has a key, and these rows of it repeat that key."""
        return repeated_rows(statement, rows, self.models)

    def keys(self, model: str) -> tuple[Key, ...]:
        """Those that prove something: declared, then derived from the model's SQL."""
        return self.models.keys(model)

    def owner(self, model: str, column: str) -> str | None:
        """What a column is carried down from, or None if it has one value for each of the model's rows."""
        return self.models.owner(model, column.lower())

    def _reads_one_plain_table(self, statement: Statement) -> bool:
        if len(statement.tables) != 1 or not isinstance(statement.tree, exp.Select):
            return False
        if any(
            isinstance(node, _RESHAPING) or returns_rows(node, statement.dialect) for node in statement.nodes
        ):
            return False
        relation = self.models.template(statement.models[0]).relation
        values = [*relation.columns.values(), relation.rest]
        return sum(isinstance(node, exp.Query) for node in statement.nodes) == 1 and all(
            value and is_own(value, relation) for value in values
        )

    def _fix(self, statement: Statement, cases: list[Case]) -> str | None:
        from t2sql.check.fixes import fix  # It builds on this package, and most queries never need it.

        return fix(statement, cases, self)


@dataclass
class _Review:
    """Turns cases into findings: one for each place in the SQL."""

    statement: Statement
    models: Models
    prober: Prober | None
    allowed: Allowed | None
    findings: dict[object, Finding] = field(default_factory=dict)
    excused: set[Span | None] = field(default_factory=set)
    proof: list[str] = field(default_factory=list)
    is_unsafe: bool = False

    def add(self, case: Case) -> None:
        self.proof += [reason.text for reason in case.proof]
        if case.verdict == "safe":
            return
        finding = findings.explain(case, self.statement, self.models)
        if case.verdict == "unproven" and self.prober and not self._excuses(finding):
            outcome = self.prober.settle(case)
            self.proof += outcome.proof
            if outcome.verdict == "safe":
                self.findings |= {each.help: each for each in findings.untested(outcome.tests, finding)}
                return
            case.verdict = outcome.verdict
            finding = findings.explain(case, self.statement, self.models, outcome.notes)
        self.is_unsafe |= self.report(finding) and case.verdict == "unsafe"

    def report(self, finding: Finding) -> bool:
        if self._excuses(finding):
            return False
        self.findings.setdefault(finding.span or finding, finding)
        return True

    def _excuses(self, finding: Finding) -> bool:
        if finding.span not in self.excused and self.allowed and self.allowed(finding):
            self.excused.add(finding.span)
        return finding.span in self.excused


def _unjudged(calls: list[Call], cases: list[Case]) -> list[Call]:
    """Nothing is safe by default: these stand in a place that the derivation does not reach."""
    judged = {case.call.node for case in cases}
    return [call for call in calls if call.node not in judged]
