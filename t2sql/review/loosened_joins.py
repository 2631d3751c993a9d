"""Finds joins that match more rows than they did, by comparing two versions of a model's SQL."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlglot import exp

from t2sql.check.report import Span
from t2sql.check.syntax.conditions import conjuncts, tables_in
from t2sql.review.steps import Steps, sources_of

_MIRRORED: dict[type, type] = {exp.GT: exp.LT, exp.GTE: exp.LTE}
_MAX_QUOTE = 90


class Loosened(NamedTuple):
    span: Span | None  # of the join
    source: str  # the table that it brings in
    condition: str  # that it no longer demands


def loosened_joins(then: Steps, now: Steps) -> Iterator[Loosened]:
    """Those that still match at most one row are left out."""
    earlier = dict(_selects(then))
    for name, select in _selects(now):
        if name in earlier and len(sources_of(select)) > 1:
            yield from _in_select(earlier[name], then, select, now)


def _selects(steps: Steps) -> Iterator[tuple[tuple[object, ...], exp.Expr]]:
    """Each by its CTE's name and its tables' aliases, which an edit to a condition leaves as they were."""
    for step in steps.steps_read(steps.reference(steps.result)):
        seen: list[frozenset[str]] = []
        for select in steps.query(step).find_all(exp.Select):
            seen.append(aliases := frozenset(sources_of(select)))
            yield (steps.titles[step], aliases, seen.count(aliases)), select


def _in_select(old: exp.Expr, then: Steps, new: exp.Expr, now: Steps) -> Iterator[Loosened]:
    had, has = _conditions(old), _conditions(new)
    for join in new.args.get("joins") or ():
        alias = join.this.alias_or_name
        ours = [it for it in has if alias in tables_in(it) and len(tables_in(it)) > 1]
        theirs = [it for it in had if alias in tables_in(it)]
        lost = [it for it in theirs if _links(it, alias) and not _imply(has, it)]
        if not lost or not all(_imply(had, it) for it in ours):
            continue  # It is as strict, or was rewritten.
        bodies = (
            steps.body(sources_of(select).get(alias, exp.null()))
            for steps, select in ((then, old), (now, new))
        )
        is_same_table = len({body and _form(body.args.get("where")) for body in bodies}) == 1
        if alias in sources_of(new) and is_same_table and not _matches_one_row(join, ours, now):
            span = then.statement.span(lost[0])
            text = " ".join(then.statement.text[span.start : span.end].split()) if span else lost[0].sql()
            quoted = text if len(text) <= _MAX_QUOTE else f"...{text[-_MAX_QUOTE:]}"
            yield Loosened(now.statement.span(join), join.this.meta_get("model") or alias, quoted)


def _conditions(select: exp.Expr) -> list[exp.Expr]:
    clauses = (*(join.args.get("on") for join in select.args.get("joins") or ()), select.args.get("where"))
    return [condition for clause in clauses for condition in conjuncts(clause)]


def _links(condition: exp.Expr, alias: str) -> bool:
    """It is in the ON that brings `alias` in, or in WHERE it ties `alias` to an earlier table."""
    holder, tables = condition.find_ancestor(exp.Join, exp.Select), tables_in(condition)
    if isinstance(holder, exp.Join):
        return bool(holder.this.alias_or_name == alias)
    named = [each for each in sources_of(holder) if each in tables] if holder else []
    return len(named) > 1 and named[-1] == alias


def _imply(conditions: list[exp.Expr], other: exp.Expr) -> bool:
    if _form(other) in map(_form, conditions):
        return True
    if isinstance(other, exp.Or):
        branches = {*map(_form, other.flatten())}
        is_widened = any(
            isinstance(it, exp.Or) and {*map(_form, it.flatten())} <= branches for it in conditions
        )
        return is_widened or any(
            all(_imply(conditions, it) for it in conjuncts(each)) for each in other.flatten()
        )
    known = {each for condition in conditions for each in _comparisons(condition)}
    needed = _comparisons(other)
    return bool(needed) and all((kind, sides) in known or (exp.LT, sides) in known for kind, sides in needed)


def _comparisons(condition: exp.Expr) -> list[tuple[type, tuple[str, str]]]:
    """As `<` and `<=` alone. Empty for any other condition."""
    low, high = _form(condition.args.get("this")), _form(condition.args.get("expression"))
    if isinstance(condition, exp.Between):
        return [
            (exp.LTE, (_form(condition.args["low"]), low)),
            (exp.LTE, (low, _form(condition.args["high"]))),
        ]
    if isinstance(condition, exp.EQ):
        return [(exp.LTE, (low, high)), (exp.LTE, (high, low))]
    if type(condition) in _MIRRORED:
        return [(_MIRRORED[type(condition)], (high, low))]
    return [(type(condition), (low, high))] if isinstance(condition, exp.LT | exp.LTE) else []


def _matches_one_row(join: exp.Expr, conditions: list[exp.Expr], steps: Steps) -> bool:
    alias = join.this.alias_or_name
    equal = (it for it in conditions if isinstance(it, exp.EQ))
    sides = (side.unnest() for it in equal for side in it.iter_expressions())
    pinned = {side.name for side in sides if isinstance(side, exp.Column) and side.table == alias}
    return any({*key} <= pinned for key in steps.keys_of(join.this))


def _form(node: exp.Expr | None) -> str:
    return node.unnest().sql(comments=False) if isinstance(node, exp.Expr) else ""
