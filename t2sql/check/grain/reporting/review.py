"""Turns the aggregates that are not proved into findings, and with a probe, confirms those that are."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from sqlglot import exp

from t2sql.check.bind.statement import Statement
from t2sql.check.claims import Claim
from t2sql.check.grain.models.models import Models
from t2sql.check.grain.ownership.aggregates import Case
from t2sql.check.grain.ownership.functions import Call, is_windowed
from t2sql.check.grain.probing.carried import if_not_carried
from t2sql.check.grain.probing.confirmation import Confirmation
from t2sql.check.grain.probing.prober import Probed
from t2sql.check.grain.probing.queries import ungrouped
from t2sql.check.grain.probing.shared_rows import if_not_shared
from t2sql.check.grain.reporting import findings, probed, remarks
from t2sql.check.grain.reporting.culprits import repeated_owner
from t2sql.check.grain.reporting.suggestions import suggested_tests
from t2sql.check.report import Finding, Span, Verdict


@dataclass
class Review:
    statement: Statement
    models: Models
    allowed: Callable[[Finding], bool]
    data: Confirmation | None = None
    findings: dict[object, Finding] = field(default_factory=dict)  # one for each place in the SQL
    excused: set[Span | None] = field(default_factory=set)
    claims: dict[Claim, None] = field(default_factory=dict)
    verdict: Verdict = "safe"  # of the findings that stop the query

    def read(self, cases: list[Case], unjudged: list[Call]) -> None:
        for case in sorted(cases, key=lambda each: each.verdict != "unsafe"):
            if case.verdict != "safe":
                self._add(case)
        for case in cases if self.verdict == "safe" else ():
            self._remark_on(case)
        for call in unjudged:
            self._report(findings.unmodelled(call, self.statement), "unproven")

    def confirm(self, calls: list[Call], cases: list[Case]) -> None:
        """Stops at the first claim that the data refutes, which saves the other probes."""
        for call in calls:
            span = self.statement.span(call.node)
            own = [case for case in cases if case.call.node is call.node]
            for each in self.data.of(call, own) if self.data and span not in self.excused else ():
                if each.is_refuted and each.claim not in self.claims:
                    self._report(probed.refuted(each, span), "unsafe")
                self._note([each], span)
                if self.verdict != "safe":
                    return

    def _add(self, case: Case) -> None:
        finding = findings.explain(case, self.statement, self.models)
        if self.data is None or self._excuses(finding):
            self._report(finding, case.verdict)
        elif case.verdict == "unproven":
            self._settle(case, finding, self.data)
        elif finding.code == "carried-value":
            owners = [repeated_owner(case, term) for term in case.repeated]
            keyed = [each for each in owners if each.key is not None]
            asked = ungrouped(case) if _may_be_summed_again(case, self.data.calls) else case
            self._settle_again(case, finding, self.data, *if_not_carried(asked, keyed, self.data.prober))
        elif finding.code == "resummed-total":
            again, found = if_not_shared(ungrouped(case), self.data.prober)
            if again.verdict == "unsafe" and case.keys and not _may_be_summed_again(case, self.data.calls):
                again, found = if_not_shared(case, self.data.prober)
            self._settle_again(case, finding, self.data, again, found)
            if again.verdict != "unsafe" and again.keys:
                self._remark_on(again)
        else:
            self._report(finding, case.verdict)

    def _settle_again(
        self, case: Case, finding: Finding, data: Confirmation, again: Case, found: list[Probed]
    ) -> None:
        """`again` is the case as judged after the probes of a repeat that a model's SQL allows."""
        if again.verdict == "unsafe":
            notes = probed.notes_on(found) if any(each.is_refuted for each in found) else ()
            self._report(replace(finding, notes=(*finding.notes, *notes)), "unsafe")
            return
        self._note(found, finding.span)
        case.verdict = "unproven"  # It rests on today's data, and needs no fix.
        if again.verdict == "unproven":
            self._settle(again, findings.explain(again, self.statement, self.models), data)

    def _settle(self, case: Case, finding: Finding, data: Confirmation) -> None:
        settled = data.settle(case)
        if settled.verdict in ("safe", "assumed"):
            self._note(settled.probed, finding.span)
            tests = suggested_tests(settled.untested, self.models.catalog)
            self.findings |= {each.help: each for each in findings.untested(tests, finding)}
            return
        refuted = [each for each in settled.probed if each.is_refuted]
        self._note(refuted, finding.span)
        read = self.statement.models
        if refuted and all(each.claim.kind != "once" and each.claim.model not in read for each in refuted):
            finding = probed.refuted(refuted[0], finding.span)
        else:
            case.verdict = "unsafe" if refuted else "unproven"
            finding = findings.explain(case, self.statement, self.models, probed.notes_on(settled.probed))
        self._report(finding, "unsafe" if refuted else "unproven")

    def _remark_on(self, case: Case) -> None:
        if self.statement.span(case.call.node) in self.excused:
            return
        whole = remarks.across_groups(case)
        shared = (
            remarks.several_groups(whole, self.statement)
            if whole and not self._is_in_one_group(whole)
            else None
        )
        named = remarks.miscounted(case, self.statement), remarks.read_as_unit_value(case, self.statement)
        for finding in filter(None, (*named, shared)):
            if finding.severity == "error":
                self._report(finding, "unsafe")
            elif not self.allowed(finding):
                self.findings.setdefault(finding.message, finding)

    def _is_in_one_group(self, whole: Case) -> bool:
        """By the data. It is asked only where no key speaks against that."""
        if self.data is None or any(whole.hopeful().owners(term) is None for term in whole.repeated):
            return False
        settled = self.data.settle(whole)
        if settled.verdict == "safe":
            self._note(settled.probed, None)
            return True
        return settled.verdict == "assumed" and any(claim.is_assumed for claim in self.claims)

    def _note(self, found: Iterable[Probed], span: Span | None) -> None:
        for each in found:
            self.claims.setdefault(each.claim)
            if each.claim.is_assumed:
                self.findings.setdefault(each.claim, probed.assumed(each, span))

    def _report(self, finding: Finding, verdict: Verdict) -> None:
        if not self._excuses(finding):
            self.findings.setdefault(finding.span or finding, finding)
            self.verdict = "unsafe" if self.verdict == "unsafe" else verdict

    def _excuses(self, finding: Finding) -> bool:
        if finding.span not in self.excused and self.allowed(finding):
            self.excused.add(finding.span)
        return finding.span in self.excused


def _may_be_summed_again(case: Case, calls: list[Call]) -> bool:
    """Then once in each group is not enough: the outer sum knows nothing of the rows in an unsafe total."""
    select = case.scope.node
    return any(
        is_windowed(each)
        if each.node.parent_select is select
        else select.parent is not None and not _reads_only_models(each)
        for each in calls
        if each.kind == "sum" and each.node is not case.call.node
    )


def _reads_only_models(call: Call) -> bool:
    select = call.node.parent_select
    parts = list(select.walk(prune=lambda it: isinstance(it, exp.With))) if select else []
    tables = [each for each in parts if isinstance(each, exp.Table)]
    return (
        not any(isinstance(each, exp.Query) for each in parts[1:])
        and all(each.meta_get("model") for each in tables)
        and {each.table for each in parts if isinstance(each, exp.Column)} <= {each.alias for each in tables}
    )
