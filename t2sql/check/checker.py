"""The gate: whoever wrote the SQL, it passes these steps."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from sqlglot import exp

from t2sql.catalog.types import Key, Model
from t2sql.check.access import Access
from t2sql.check.access.hidden import refuse_hidden_columns, without_hidden_names
from t2sql.check.access.unchecked import refuse_unchecked_parts
from t2sql.check.allow import Allowances
from t2sql.check.bind.resolve import resolve
from t2sql.check.bind.statement import Statement
from t2sql.check.claims import Claim, Evidence
from t2sql.check.model_proof import ModelProof
from t2sql.check.model_prover import ModelProver
from t2sql.check.rejection import Rejected
from t2sql.check.report import Finding, Probe, Report
from t2sql.check.rules import apply_rules, verdict_for
from t2sql.check.rules.levels import may_sum_a_level
from t2sql.check.summaries import Summaries, Summary
from t2sql.check.syntax.parse import too_deep
from t2sql.errors import SetupError, Stop, internal_error

if TYPE_CHECKING:
    from t2sql.check.grain import GrainProver
    from t2sql.check.grain.models.analysis import Analysis

_NOTHING_PROVED = Report("safe")


class Checker:
    def __init__(self, access: Access, summaries: Summaries | None = None) -> None:
        self.access = access
        self._summaries = summaries or Summaries(access.catalog)

    def check(
        self,
        sql: str,
        *,
        probe: Probe | None = None,
        confirm: bool = True,
        allow_comments: bool = True,
        grain: bool = True,
    ) -> Report:
        """Never raises on bad SQL.

        A `probe` settles what the declarations leave open, and unless `confirm` is off, tests those that
        the proof rests on. `grain=False` leaves out the proof, and keeps all other steps.
        """
        evidence = self._evidence(probe)

        def check() -> Report:
            try:
                statement = self._admit(sql)
                allowances = Allowances(statement, allow_comments)
                judgement = self._judge(statement, allowances, evidence, grain=grain, confirm=confirm)
                return without_hidden_names(judgement, statement, self.access)
            except Exception as error:
                return _report_on(error)

        asked = sql, confirm, allow_comments, grain, self.access.fingerprint
        return evidence.report(asked, check) if evidence else check()

    def check_model(self, model: Model, *, probe: Probe | None = None) -> Report:
        proof = self.prove_model(model, probe=probe).proof
        assert proof
        return proof.report

    def prove_model(self, model: Model, *, probe: Probe | None = None, fix: bool = True) -> Summary:
        """With its `proof`, and never from the cache: `model` may be an edit of the catalog's.

        dbt runs a model's SQL, not we, so the access rules do not apply.
        """
        if model.sql is None:
            message = (
                f"The SQL of {model.name} is not known: it is Python, or needs the warehouse to compile."
            )
            report = Report(
                "unproven", (Finding("not-compiled", "error", message, help="Run `dbt compile`."),)
            )
            return Summary(None, proof=ModelProof(model.name, report, opaque=message))
        summary, analysis, rejected = self.prover.models.analyse(model)
        why = summary.opaque
        if analysis:
            try:
                allowances = Allowances(analysis.statement, enabled=True)
                report = self._judge(
                    analysis.statement, allowances, self._evidence(probe), analysis=analysis, fix=fix
                )
                return replace(summary, proof=analysis.proof(report))
            except (SetupError, Stop):
                raise
            except Exception as error:
                internal_error(error)
                why = f"Its check failed ({type(error).__name__})."
        message = f"{model.name} is taken to have the keys that it declares, and no more is known. {why}"
        report = (
            rejected.report
            if rejected
            else Report("unproven", (Finding("opaque-model", "warning", message),))
        )
        return replace(summary, proof=ModelProof(model.name, report, opaque=why))

    def check_result(self, sql: str, rows: Sequence[Sequence[Any]]) -> Finding | None:
        """For SQL that has passed: a finding if the tests promise its result a key, and `rows` repeat it."""
        statement = resolve(sql, self.access.catalog) if len(rows) > 1 else None
        if statement is None or statement.unexpanded or statement.tree.args.get("group"):
            return None  # Most answers end here, without the prover.
        return self.prover.check_result(statement, rows)

    def keys(self, model: str) -> tuple[Key, ...]:
        """Those that prove something, declared or derived from the model's SQL."""
        return self.prover.keys(model)

    def all_keys(self, models: Collection[str]) -> dict[str, tuple[Key, ...]]:
        self.model_prover.summarise_all(models)
        self.prover.models.list_columns(models)
        return {name: self.keys(name) for name in models}

    @cached_property
    def prover(self) -> GrainProver:
        from t2sql.check.grain import GrainProver

        return GrainProver(self.access.catalog, self._summaries)

    @cached_property
    def model_prover(self) -> ModelProver:
        return ModelProver(self.access.catalog, self._summaries, self)

    def _evidence(self, probe: Probe | None) -> Evidence | None:
        if isinstance(probe, Evidence):
            return probe.for_query(self.access.catalog)
        return Evidence(probe) if probe else None

    def _admit(self, sql: str, owner: Model | None = None) -> Statement:
        """Raises Rejected unless it is one read-only query over what the role may see."""
        if owner:
            return resolve(sql, self.access.catalog, owner=owner)
        statement = resolve(sql, self.access.catalog, self.access)
        refuse_unchecked_parts(statement)
        refuse_hidden_columns(statement, self.access)
        return statement

    def _judge(
        self,
        statement: Statement,
        allowances: Allowances,
        evidence: Evidence | None,
        *,
        grain: bool = True,
        confirm: bool = False,
        analysis: Analysis | None = None,
        fix: bool = True,
    ) -> Report:
        probe = partial(evidence.rows, models=statement.models) if evidence else None
        found = [each for each in apply_rules(statement, probe) if not allowances.allows(each)]
        found = [each for each in found if not (analysis and analysis.is_in_a_parent(each))]
        errors = [finding for finding in found if finding.severity == "error"]
        proved, admit = _NOTHING_PROVED, partial(self._admit_fix, owner=statement.owner)
        if analysis:
            proved = self.prover.prove_model(analysis, evidence, allowances.allows, admit if fix else None)
        elif grain:
            confirm = confirm and evidence is not None and not errors
            proved = self.prover.prove(statement, evidence, allowances.allows, admit, confirm=confirm)
        verdict = proved.verdict
        if errors:
            verdict = verdict if verdict == "unsafe" else verdict_for(errors)
        elif grain and verdict == "safe":
            doubt = self._unexpanded(statement)
            if doubt and not allowances.allows(doubt):
                verdict, found = "unproven", [doubt, *found]
        return Report(
            "unproven" if verdict == "safe" and proved.assumed else verdict,
            allowances.applied_to([*proved.findings, *found]),
            proved.fix,
            proved.proof if verdict == "safe" else (),
            None if verdict == "invalid" or statement.owner else statement.sql,
            statement.models,
            statement.columns_read(),
            (*proved.claims, *map(_vouched_for, allowances.allowed_errors())),
            proved.other_reading if allowances.enabled else None,
        )

    def _admit_fix(self, sql: str, owner: Model | None) -> Statement:
        statement = self._admit(sql, owner)
        for finding in (*apply_rules(statement), self._unexpanded(statement)):
            if finding and finding.severity == "error":
                raise Rejected("invalid", finding)
        return statement

    def _unexpanded(self, statement: Statement) -> Finding | None:
        """An aggregate may rest on columns that the tree does not show."""
        if not statement.unexpanded or not statement.tree.find(exp.AggFunc, exp.Anonymous):
            return None
        alone = len(statement.sources) == len(statement.models) == 1 and not statement.find(exp.Pivot)
        if alone and self.prover.models.is_plain(statement.models[0]) and not may_sum_a_level(statement):
            return None  # No value of this table is repeated, whichever columns are meant.
        message = "There is no telling which columns this stands for, so the aggregates can't be proved."
        span = statement.span(statement.unexpanded[0])
        return Finding("unexpanded", "error", message, span, help="Name the columns.")


def _vouched_for(finding: Finding) -> Claim:
    return Claim("", kind="other", text=f"the {finding.code} finding is harmless", status="allowed")


def _report_on(error: Exception) -> Report:
    """sqlglot builds all sorts of trees from SQL that no engine would take, so any error may come of one."""
    if isinstance(error, SetupError | Stop):
        raise error
    if isinstance(error, RecursionError):
        error = too_deep()
    if isinstance(error, Rejected):
        return error.report
    internal_error(error)  # It raises the error again for whoever is debugging.
    message = f"t2sql can't follow this SQL ({type(error).__name__}), so it is not proved."
    return Report("unproven", (Finding("not-understood", "error", message, help="Write it more plainly."),))
