"""From a statement to its verdict: derive, probe what stays open, explain, and fix."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sqlglot import exp

from t2sql.catalog.types import Catalog, Key
from t2sql.check.allow import with_allow_comments
from t2sql.check.bind.statement import Statement
from t2sql.check.claims import Evidence
from t2sql.check.grain.algebra.budget import TooComplex, budget
from t2sql.check.grain.models.analysis import Analysis
from t2sql.check.grain.models.models import Models
from t2sql.check.grain.operators.derivation import calls_of, cases_of
from t2sql.check.grain.ownership.aggregates import Case
from t2sql.check.grain.ownership.functions import MAY_RETURN_ROWS, Call, is_windowed, returns_rows
from t2sql.check.grain.probing.results import repeated_rows
from t2sql.check.grain.reporting.remarks import has_remarks
from t2sql.check.report import Finding, Report
from t2sql.check.summaries import Summaries
from t2sql.check.syntax.conditions import tables_in

if TYPE_CHECKING:
    from t2sql.check.grain.probing.confirmation import Confirmation
    from t2sql.check.grain.probing.tables import Tables

_RESHAPING_CLAUSES = ("joins", "laterals", "pivots", "match", "connect")
_TOO_LARGE = Finding(
    "too-large",
    "error",
    "The query is too intricate to prove: its analysis passed the limit on work.",
    help="Split it, or move part of it into a model.",
)


class GrainProver:
    def __init__(self, catalog: Catalog, summaries: Summaries | None = None) -> None:
        self.models = Models(catalog, summaries)

    def prove(
        self,
        statement: Statement,
        evidence: Evidence | None,
        allowed: Callable[[Finding], bool],
        admit: Callable[[str], Statement],
        *,
        confirm: bool = False,
    ) -> Report:
        """`allowed` tells which findings an inline comment excuses. `admit` resolves a fix, or rejects it.

        `evidence` settles what the declarations leave open. With `confirm` it tests them too. The verdict
        is `safe` also where some of the report's claims are only assumed.
        """
        calls = calls_of(statement)
        if not calls:
            return Report("safe")
        try:
            with budget():
                is_trivial = self._are_trivial(calls, statement)
                cases = None if is_trivial else cases_of(statement, calls, self.models)
                return self._concluded(statement, calls, cases, evidence, allowed, admit, confirm=confirm)
        except TooComplex:
            return Report("unproven", (_TOO_LARGE,))

    @budget()
    def prove_model(
        self,
        analysis: Analysis,
        evidence: Evidence | None,
        allowed: Callable[[Finding], bool],
        admit: Callable[[str], Statement] | None,
    ) -> Report:
        """Its aggregates, as in a query, and its keys."""
        from t2sql.check.grain.reporting.key_findings import finding_for, probed

        statement, name = analysis.statement, analysis.model.name
        report = self._concluded(statement, *analysis.aggregates(), evidence, allowed, admit)
        found = (finding_for(key, name, analysis.place_of(key)) for key in analysis.keys)
        findings = tuple(each for each in found if each and not allowed(each))
        if evidence:
            findings = tuple(probed(each, statement, evidence) for each in findings)
        errors = {each.code for each in findings if each.severity == "error"}
        verdict = "unsafe" if "broken-key" in errors else report.verdict
        verdict = "unproven" if errors and verdict == "safe" else verdict
        return replace(report, verdict=verdict, findings=(*findings, *report.findings))

    def _concluded(
        self,
        statement: Statement,
        calls: list[Call],
        cases: list[Case] | None,
        evidence: Evidence | None,
        allowed: Callable[[Finding], bool],
        admit: Callable[[str], Statement] | None,
        *,
        confirm: bool = False,
    ) -> Report:
        report, is_fixable = self._report(statement, calls, cases, evidence, allowed, confirm=confirm)
        if not (is_fixable and cases and admit):
            return report
        with suppress(TooComplex), budget():  # A fix that would take too long is left out.
            return self._with_fix(report, statement, calls, cases, evidence, admit)
        return report

    def _with_fix(
        self,
        report: Report,
        statement: Statement,
        calls: list[Call],
        cases: list[Case],
        evidence: Evidence | None,
        admit: Callable[[str], Statement],
    ) -> Report:
        from t2sql.check.grain.fixes.readings import has_two_readings  # Most queries never need these.
        from t2sql.check.grain.fixes.rewrite import Judged, fix

        fixed = fix(Judged(statement, calls, cases), self.models, admit)
        if fixed is None:
            return report
        after, _ = self._report(fixed.statement, fixed.calls, fixed.cases, evidence, allowed=lambda _: False)
        if after.verdict != "safe":
            return report
        is_doubtful = any(
            has_two_readings(each, statement.catalog) for each in cases if each.verdict == "unsafe"
        )
        as_written = with_allow_comments(statement.text, report.findings) if is_doubtful else None
        return replace(report, fix=fixed.statement.text, other_reading=as_written)

    def check_result(self, statement: Statement, rows: Sequence[Sequence[Any]]) -> Finding | None:
        """A finding if the tests say that the result has a key, and these rows of it repeat that key."""
        return repeated_rows(statement, rows, self.models)

    def keys(self, model: str) -> tuple[Key, ...]:
        """Those that prove something: declared, then derived from the model's SQL."""
        return self.models.keys(model)

    def _report(
        self,
        statement: Statement,
        calls: list[Call],
        cases: list[Case] | None,
        evidence: Evidence | None,
        allowed: Callable[[Finding], bool],
        *,
        confirm: bool = False,
    ) -> tuple[Report, bool]:
        """Also tells whether to look for a fix. One would lose the comments, and undo what they allow.

        `cases` is None where there was nothing to derive.
        """
        # Nothing is safe by default: an aggregate may stand where the derivation does not reach.
        unjudged, cases = [] if cases is None else _unjudged(calls, cases), cases or []
        proof = [reason.text for case in cases for reason in case.proof]
        is_proved = not (confirm or unjudged) and all(case.verdict == "safe" for case in cases)
        if is_proved and not any(has_remarks(case, statement) for case in cases):
            return Report("safe", proof=tuple(dict.fromkeys(proof))), False
        from t2sql.check.grain.reporting.probed import in_proof  # Nor these.
        from t2sql.check.grain.reporting.review import Review

        data = self._data(statement, calls, evidence) if evidence else None
        review = Review(statement, self.models, allowed, data)
        review.read(cases, unjudged)
        is_fixable = any(case.verdict == "unsafe" for case in cases) and not review.excused
        if confirm and review.verdict == "safe":
            review.confirm(calls, cases)
        proof += [in_proof(claim) for claim in review.claims if claim.is_confirmed]
        found, claims = tuple(review.findings.values()), tuple(review.claims)
        return Report(review.verdict, found, proof=tuple(dict.fromkeys(proof)), claims=claims), is_fixable

    def _data(self, statement: Statement, calls: list[Call], evidence: Evidence) -> Confirmation:
        from t2sql.check.grain.probing.confirmation import Confirmation
        from t2sql.check.grain.probing.prober import Prober

        return Confirmation(Prober(statement, evidence), self._tables, calls)

    @cached_property
    def _tables(self) -> Tables:
        from t2sql.check.grain.probing.tables import Tables

        return Tables(self.models)

    def _are_trivial(self, calls: list[Call], statement: Statement) -> bool:
        """Each reads one table that repeats no value, so there is nothing to derive."""
        if not all(self._reads_one_plain_table(call) for call in calls):
            return False
        functions = statement.find_instances(*MAY_RETURN_ROWS)
        return not any(returns_rows(node, statement.dialect) for node in functions)

    def _reads_one_plain_table(self, call: Call) -> bool:
        select = call.node.parent_select
        if select is None or not select.args.get("from_") or is_windowed(call) or call.node.find(exp.Query):
            return False
        table = select.args["from_"].this
        if any(node.args.get(clause) for node in (select, table) for clause in _RESHAPING_CLAUSES):
            return False
        if select.parent and not tables_in(call.node) <= {table.alias}:
            return False
        model = table.meta_get("model")
        return model is not None and self.models.is_plain(model)


def _unjudged(calls: list[Call], cases: list[Case]) -> list[Call]:
    """Equal calls in equal SELECTs are judged once. Comparing trees is slow, so identity comes first."""
    seen = {id(case.call.node) for case in cases}
    others = [call for call in calls if id(call.node) not in seen]
    judged = {(case.call.node.parent_select, case.call.node) for case in cases} if others else ()
    return [call for call in others if (call.node.parent_select, call.node) not in judged]
