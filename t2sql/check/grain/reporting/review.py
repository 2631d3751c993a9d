"""Turns the aggregates that are not proved into findings, after a probe if there may be one."""

from collections.abc import Callable
from dataclasses import dataclass, field

from t2sql.check.bind.statement import Statement
from t2sql.check.grain.models.models import Models
from t2sql.check.grain.ownership.aggregates import Case
from t2sql.check.grain.ownership.functions import Call
from t2sql.check.grain.probing.probes import Prober
from t2sql.check.grain.reporting import findings
from t2sql.check.report import Finding, Probe, Span, Verdict


@dataclass
class Review:
    statement: Statement
    models: Models
    allowed: Callable[[Finding], bool]
    findings: dict[object, Finding] = field(default_factory=dict)  # one for each place in the SQL
    excused: set[Span | None] = field(default_factory=set)
    proof: list[str] = field(default_factory=list)
    verdict: Verdict = "safe"

    def read(self, cases: list[Case], unjudged: list[Call], probe: Probe | None) -> None:
        prober = Prober(self.statement, probe) if probe else None
        for case in sorted(cases, key=lambda each: each.verdict != "unsafe"):
            if case.verdict != "safe":
                self._add(case, prober)
        for call in unjudged:
            self._report(findings.unmodelled(call, self.statement), "unproven")

    def _add(self, case: Case, prober: Prober | None) -> None:
        finding = findings.explain(case, self.statement, self.models)
        if case.verdict == "unproven" and prober and not self._excuses(finding):
            outcome = prober.settle(case)
            self.proof += outcome.proof
            if outcome.verdict == "safe":
                self.findings |= {each.help: each for each in findings.untested(outcome.tests, finding)}
                return
            case.verdict = outcome.verdict
            finding = findings.explain(case, self.statement, self.models, outcome.notes)
        self._report(finding, case.verdict)

    def _report(self, finding: Finding, verdict: Verdict) -> None:
        if not self._excuses(finding):
            self.findings.setdefault(finding.span or finding, finding)
            self.verdict = "unsafe" if self.verdict == "unsafe" else verdict

    def _excuses(self, finding: Finding) -> bool:
        if finding.span not in self.excused and self.allowed(finding):
            self.excused.add(finding.span)
        return finding.span in self.excused
