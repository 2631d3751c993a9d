"""From a statement to its verdict: derive, probe what stays open, explain, and fix."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from sqlglot import exp

from t2sql.catalog.types import Catalog, Key
from t2sql.check.grain.aggregates import Case
from t2sql.check.grain.derivation import cases_of
from t2sql.check.grain.facts import TooComplex
from t2sql.check.grain.functions import Call, call_of, returns_rows
from t2sql.check.grain.models import Models
from t2sql.check.grain.results import repeated_rows
from t2sql.check.report import Finding, Probe, Report
from t2sql.check.statement import Statement

_RESHAPING = {
    *(exp.Join, exp.Lateral, exp.Pivot, exp.Window, exp.MatchRecognize, exp.Connect, exp.Subquery, exp.CTE),
    *(exp.Union, exp.Intersect, exp.Except, exp.Exists),
}
_TOO_COMPLEX = Finding(
    "unproven",
    "error",
    "The query is too intricate to prove: its derivation passed the size limit.",
    help="Move some of it into dbt models.",
)


class GrainProver:
    def __init__(self, catalog: Catalog) -> None:
        self.models = Models(catalog)

    def prove(
        self,
        statement: Statement,
        probe: Probe | None,
        allowed: Callable[[Finding], bool],
        admit: Callable[[str], Statement],
    ) -> Report:
        """`allowed` tells which findings an inline comment excuses. `admit` resolves a fix, or rejects it."""
        calls = _calls(statement)
        if not calls or self._reads_one_plain_table(statement):
            return Report("safe")
        try:
            cases = cases_of(statement, self.models)
        except TooComplex:
            return Report("unproven", (_TOO_COMPLEX,))
        report, is_fixable = self._report(statement, cases, calls, probe, allowed)
        if not is_fixable:
            return report
        from t2sql.check.fixes.rewrite import Judged, fix  # Most queries never need it.

        fixed = fix(Judged(statement, cases), self.models, admit)
        if (
            fixed
            and self._report(*fixed, _calls(fixed.statement), probe, lambda _: False)[0].verdict == "safe"
        ):
            return replace(report, fix=fixed.statement.text)
        return report

    def check_result(self, statement: Statement, rows: Sequence[Sequence[Any]]) -> Finding | None:
        """A finding if the tests say that the result has a key, and these rows of it repeat that key."""
        return repeated_rows(statement, rows, self.models)

    def keys(self, model: str) -> tuple[Key, ...]:
        """Those that prove something: declared, then derived from the model's SQL."""
        return self.models.keys(model)

    def _report(
        self,
        statement: Statement,
        cases: list[Case],
        calls: list[Call],
        probe: Probe | None,
        allowed: Callable[[Finding], bool],
    ) -> tuple[Report, bool]:
        """Also tells whether to look for a fix. One would lose the comments, and undo what they allow."""
        proof = [reason.text for case in cases for reason in case.proof]
        # Nothing is safe by default: an aggregate may stand where the derivation does not reach.
        judged = {case.call.node for case in cases}
        unjudged = [call for call in calls if call.node not in judged]
        if not unjudged and all(case.verdict == "safe" for case in cases):
            return Report("safe", proof=tuple(dict.fromkeys(proof))), False
        from t2sql.check.grain.review import Review  # Nor this.

        review = Review(statement, self.models, allowed)
        review.read(cases, unjudged, probe)
        found, proof = tuple(review.findings.values()), proof + review.proof
        report = Report(review.verdict, found, proof=tuple(dict.fromkeys(proof)))
        return report, review.verdict == "unsafe" and not review.excused

    def _reads_one_plain_table(self, statement: Statement) -> bool:
        if len(statement.models) != 1 or not _RESHAPING.isdisjoint(statement.kinds):
            return False
        functions = statement.find(*(kind for kind in statement.kinds if issubclass(kind, exp.Func)))
        if len(statement.find(exp.Select)) != 1 or any(returns_rows(f, statement.dialect) for f in functions):
            return False
        return self.models.is_plain(statement.models[0])


def _calls(statement: Statement) -> list[Call]:
    """The aggregates that repeats would change."""
    kinds = [kind for kind in statement.kinds if kind is exp.Anonymous or issubclass(kind, exp.AggFunc)]
    return [call for call in map(call_of, statement.find(*kinds)) if call and call.minds_repeats]
