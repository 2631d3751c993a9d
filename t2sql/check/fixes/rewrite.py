"""Mends one SELECT at a time, with the plainest rewrite that the prover then accepts."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from sqlglot import exp

from t2sql.check.fixes.calls import count_distinct, drop_distinct, split_sums
from t2sql.check.fixes.deduplicate import deduplicate
from t2sql.check.fixes.filtering import filter_instead_of_join
from t2sql.check.fixes.preaggregate import preaggregate
from t2sql.check.fixes.task import Task, task_for
from t2sql.check.grain.aggregates import Case
from t2sql.check.grain.derivation import TooComplex
from t2sql.check.grain.drafts import Draft
from t2sql.check.rejection import Rejected
from t2sql.check.resolve import resolve
from t2sql.check.statement import Statement

if TYPE_CHECKING:
    from t2sql.check.grain.prover import GrainProver

Rewrite = Callable[[Task], bool]  # edits the task's draft, and tells whether it applied

_PREPARATIONS: tuple[Rewrite, ...] = (drop_distinct, split_sums)
_REWRITES: tuple[Rewrite, ...] = (filter_instead_of_join, count_distinct, preaggregate, deduplicate)
_MAX_STEPS = 12


def fix(statement: Statement, cases: list[Case], prover: GrainProver) -> str | None:
    """The whole query, or None if some repeat has no mechanical cure."""
    for _ in range(_MAX_STEPS):
        step = _step(statement, cases, prover)
        if step is None:
            return None
        statement, cases = step
        if not any(case.verdict == "unsafe" for case in cases):
            return statement.text
    return None


def _step(
    statement: Statement, cases: list[Case], prover: GrainProver
) -> tuple[Statement, list[Case]] | None:
    scope = next(case.scope for case in cases if case.verdict == "unsafe")
    ours = [case for case in cases if case.scope is scope]
    task = task_for(ours, Draft(statement), prover.models)
    if task is None:
        return None
    unsafe_elsewhere = sum(case.verdict == "unsafe" and case.scope is not scope for case in cases)
    unproven = sum(case.verdict == "unproven" for case in cases)
    for rewrite in (*_PREPARATIONS, *_REWRITES):
        if not rewrite(task):
            continue
        try:
            rewritten = resolve(_text(task.draft), statement.catalog)
            after = prover.cases(rewritten)
        except (Rejected, TooComplex):
            return None
        verdicts = [case.verdict for case in after]
        if rewrite in _PREPARATIONS:
            return rewritten, _as_probed(after, ours)
        if verdicts.count("unsafe") <= unsafe_elsewhere and verdicts.count("unproven") <= unproven:
            return rewritten, after
        task = task._replace(draft=Draft(statement))
    return None


def _as_probed(cases: list[Case], before: list[Case]) -> list[Case]:
    """What a probe found still holds after a rewrite that left the joins alone."""
    for case in cases:
        if case.verdict == "unproven" and case.scope.node.args.get("joins") == before[0].scope.node.args.get(
            "joins"
        ):
            case.verdict = "unsafe"
    return cases


def _text(draft: Draft) -> str:
    statement = draft.statement
    for select in draft.tree.find_all(exp.Select):
        for item in list(select.expressions):
            column = item.this if isinstance(item, exp.Alias) else None
            if isinstance(column, exp.Column) and column.name == item.alias and not item.meta_get("starred"):
                if column.this.meta_get("spelling") == item.args["alias"].meta_get(
                    "spelling"
                ) and not item.meta_get("given"):
                    item.replace(column)
    if statement.dialect == "duckdb" and isinstance(
        statement.tree, exp.Select
    ):  # It names a column after its text.
        for old, new in zip(statement.tree.expressions, draft.tree.expressions, strict=False):
            span = statement.span(old.this) if old.meta_get("unnamed") and old.find(exp.Column) else None
            if span and old.alias.startswith("_col_"):
                new.replace(
                    exp.Alias(
                        this=new.this,
                        alias=exp.to_identifier(statement.text[span.start : span.end], quoted=True),
                    )
                )
    return statement.to_sql(draft.tree, as_written=True, pretty=True)
