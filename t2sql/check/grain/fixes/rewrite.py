"""Mends one SELECT at a time, with the plainest rewrite that the prover then accepts."""

from collections.abc import Callable
from typing import NamedTuple

from sqlglot import exp

from t2sql.check.bind.statement import Statement
from t2sql.check.grain.fixes.calls import count_distinct, drop_distinct, split_sums
from t2sql.check.grain.fixes.deduplicate import deduplicate
from t2sql.check.grain.fixes.filtering import filter_instead_of_join
from t2sql.check.grain.fixes.inline import inline_model
from t2sql.check.grain.fixes.preaggregate import preaggregate
from t2sql.check.grain.fixes.task import Task, task_for
from t2sql.check.grain.models.models import Models
from t2sql.check.grain.operators.derivation import calls_of, cases_of
from t2sql.check.grain.ownership.aggregates import Case
from t2sql.check.grain.ownership.functions import Call
from t2sql.check.grain.probing.drafts import Draft
from t2sql.check.rejection import Rejected

Admit = Callable[[str], Statement]  # raises Rejected
Rewrite = Callable[[Task], bool]  # edits the task's draft, and tells whether it applied

# In the order of trying. A cure must leave its SELECT safe; the others only prepare for one.
_CURES: tuple[Rewrite, ...] = (filter_instead_of_join, count_distinct, preaggregate, deduplicate)
_REWRITES: tuple[Rewrite, ...] = (drop_distinct, split_sums, *_CURES, inline_model)
_MAX_STEPS = 12
_MAX_AGGREGATES = 100


class Judged(NamedTuple):
    statement: Statement
    calls: list[Call]
    cases: list[Case]

    def having(self, verdict: str) -> list[Case]:
        return [case for case in self.cases if case.verdict == verdict]


def fix(query: Judged, models: Models, admit: Admit) -> Judged | None:
    """The whole query with no unsafe aggregate left, or None if some repeat has no mechanical cure."""
    if len(query.cases) > _MAX_AGGREGATES:
        return None
    try:
        for _ in range(_MAX_STEPS):
            step = _step(query, models, admit)
            if step is None or not step.having("unsafe"):
                return step
            query = step
    except Rejected:
        pass
    return None


def _step(query: Judged, models: Models, admit: Admit) -> Judged | None:
    unsafe = query.having("unsafe")
    scope = unsafe[0].scope
    task = task_for([case for case in query.cases if case.scope is scope], Draft(query.statement), models)
    if task is None:
        return None
    for rewrite in _REWRITES:
        if rewrite(task):
            statement = admit(_text(task.draft))
            calls = calls_of(statement)
            after = Judged(statement, calls, cases_of(statement, calls, models))
            if rewrite not in _CURES:
                return _as_probed(after, query)
            is_cured = len(after.having("unsafe")) <= len(unsafe) - len(task.owners)
            if is_cured and len(after.having("unproven")) <= len(query.having("unproven")):
                return after
            task = task._replace(draft=Draft(query.statement))
    return None


def _as_probed(after: Judged, before: Judged) -> Judged:
    """What a probe found still holds after a rewrite that left the joins alone."""
    if not after.having("unsafe") and not before.having("unproven"):
        for case in after.having("unproven"):
            case.verdict = "unsafe"
    return after


def _text(draft: Draft) -> str:
    statement = draft.statement
    if statement.dialect == "duckdb" and isinstance(statement.tree, exp.Select):
        for old, new in zip(statement.tree.expressions, list(draft.tree.expressions), strict=False):
            if old.meta_get("unnamed") and old.alias.startswith("_col_") and old.find(exp.Column):
                name = exp.to_identifier(_duckdb_name(old.this, statement), quoted=True)
                new.replace(exp.Alias(this=new.this, alias=name))
    for item in list(draft.tree.find_all(exp.Alias)):
        if _says_nothing(item):
            item.replace(item.this)
    return statement.to_sql(draft.tree, as_written=True, pretty=True)


def _duckdb_name(item: exp.Expr, statement: Statement) -> str:
    """DuckDB names a select item after its text. Only a named call's span is sure to be all of it."""
    span = statement.span(item)
    text = statement.text[span.start : span.end] if span else ""
    is_renamed = isinstance(item, exp.GroupConcat) and text.partition("(")[0].isidentifier()  # string_agg
    if is_renamed or (span and isinstance(item, exp.Func) and span.start == item.meta_get("start")):
        return text
    _, written = statement.written()
    return written.get(id(item), item).sql("duckdb", normalize_functions="lower")


def _says_nothing(item: exp.Alias) -> bool:
    """`t.x as x`"""
    column, name = item.this, item.args["alias"]
    if not isinstance(column, exp.Column) or item.meta_get("starred") or item.meta_get("given"):
        return False
    return len({(each.name, each.meta_get("spelling")) for each in (column.this, name)}) == 1
