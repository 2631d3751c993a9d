"""Finds the table that repeats an owner's rows, and tells a forgotten join condition from a real fan-out."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sqlglot import exp

from t2sql.catalog.types import Model
from t2sql.check.grain.algebra.facts import holds
from t2sql.check.grain.algebra.ranges import simple_conditions
from t2sql.check.grain.algebra.relation import Owner, Term
from t2sql.check.grain.algebra.scope import Scope, Source
from t2sql.check.grain.models.models import Models
from t2sql.check.grain.ownership.aggregates import Case
from t2sql.check.grain.ownership.predicates import equality
from t2sql.check.syntax.conditions import tables_in

_VERSIONING = re.compile(r"current|latest|version|valid_|effective_|(start|end)(ed)?_(date|on|at)")


class Culprit(NamedTuple):
    """A source of which several rows can go with one owner in one group."""

    source: Source
    scope: Scope
    holds_owner: bool  # the repeats are inside it, so no join of `scope` is to blame
    loose: list[str]  # the columns of it that the owner and the group leave open


def repeated_owner(case: Case, term: Term) -> Owner:
    """The finest factor of a term; for a rate or a count, the table whose rows it goes with."""
    facts = case.facts
    owners = term.owners or case.judge.units
    if term.rate:
        owners = (
            tuple(u for u in case.judge.units if facts.implies(u.row | u.given, term.owners[0].row)) or owners
        )
    reach = [facts.closure(owner.row | owner.given | term.given) for owner in owners]
    best = max(range(len(owners)), key=lambda at: sum(holds(other.row, reach[at]) for other in owners))
    return owners[best]._replace(given=owners[best].given | term.given)


def culprits(case: Case, owner: Owner) -> list[Culprit]:
    """Those that a join brings in come first."""
    judge = case.hopeful() if case.verdict == "unsafe" else case.judge
    known = case.facts.closure(judge.group | owner.row | owner.given, judge.guesses)
    if holds(judge.row, known):  # Only a probe showed the repeats.
        known = case.facts.closure(case.judge.group | owner.row | owner.given)
    return sorted(_open_sources(case.scope, owner.path, known), key=lambda each: each.holds_owner)


def _open_sources(scope: Scope, path: tuple[str, ...], known: int) -> Iterator[Culprit]:
    for source in scope.sources.values():
        if holds(source.row, known):
            continue
        holds_owner, inner = path[:1] == (source.alias,), source.relation.scope
        inside = list(_open_sources(inner, path[1:], known >> source.offset)) if inner and holds_owner else []
        if any(not each.holds_owner for each in inside):
            yield from inside
        else:
            loose = [name for name, value in source.read() if not holds(value.same, known)]
            yield Culprit(source, scope, holds_owner, loose)


def forgotten_condition(culprit: Culprit, models: Models) -> str | None:
    """Advice, if the join looks like a slip. Removing the repeats would then only hide a wrong number."""
    source, scope = culprit.source, culprit.scope
    if culprit.holds_owner or source.relation.reads:
        return None
    conditions = [each for each in _conditions_of(scope.node) if source.alias in tables_in(each)]
    if not any(len(tables_in(each)) > 1 for each in conditions):
        others = [each for each in scope.sources.values() if each is not source]
        if all(scope.facts.implies(0, each.row) or each.relation.reads for each in others):
            return None
        return f"Nothing joins {source.name} to the other tables. Add the join condition."
    model = models.catalog.models.get(source.relation.whole or "")
    if model is None:
        return None
    pairs = _equated(conditions, source.alias)
    return _missing_version(model, culprit, conditions, pairs) or _missing_column(
        model, culprit, pairs, models
    )


def _conditions_of(select: exp.Expr) -> list[exp.Expr]:
    items = filter(None, (select.args.get("from_"), *(select.args.get("joins") or ())))
    joins = (join for item in items for join in item.find_all(exp.Join) if join.parent_select is select)
    clauses = [join.args.get("on") for join in joins]
    return [part for clause in (*clauses, select.args.get("where")) for part in simple_conditions(clause)]


def _equated(conditions: list[exp.Expr], alias: str) -> list[tuple[str, exp.Column]]:
    pairs = [equal.sides for equal in map(equality, conditions) if equal]
    return [
        (ours.name, theirs)
        for ours, theirs in (*pairs, *(pair[::-1] for pair in pairs))
        if isinstance(ours, exp.Column)
        and isinstance(theirs, exp.Column)
        and ours.table == alias != theirs.table
    ]


def _missing_version(
    model: Model, culprit: Culprit, conditions: list[exp.Expr], pairs: list[tuple[str, exp.Column]]
) -> str | None:
    alias, joined = culprit.source.alias, {name for name, _ in pairs}
    key = next((key for key in model.keys if key.where and key.columns <= joined), None)
    if key is None or key.where is None or not _has_versions(model):
        return None
    read = _columns_of(alias, [culprit.scope.node]) - joined
    if not read:
        return None
    if read <= _columns_of(alias, conditions) and any(name in key.where.lower() for name in read):
        return None  # It picks versions on purpose, and only as a filter.
    return f"{model.name} keeps several versions of a row. Pick one: filter on `{key.where}`, or on a date."


def _columns_of(alias: str, nodes: list[exp.Expr]) -> set[str]:
    return {column.name for node in nodes for column in node.find_all(exp.Column) if column.table == alias}


def _has_versions(model: Model) -> bool:
    """As opposed to, say, several addresses of which one is the primary one."""
    names = [*(key.where or "" for key in model.keys), *model.columns]
    return model.kind == "snapshot" or any(_VERSIONING.search(name.lower()) for name in names)


def _missing_column(
    model: Model, culprit: Culprit, pairs: list[tuple[str, exp.Column]], models: Models
) -> str | None:
    alias, joined = culprit.source.alias, {name for name, _ in pairs}
    if any(key.columns <= joined for key in models.keys(model.name)):
        return None
    partners = dict.fromkeys(column.table for _, column in pairs)
    for partner in filter(None, map(culprit.scope.sources.get, partners)):
        other = partner.relation.whole
        theirs = {column.name for _, column in pairs if column.table == partner.alias}
        if other is None or any(key.columns <= theirs for key in models.keys(other)):
            continue  # One row to many is an ordinary join.
        for key in models.keys(model.name):
            missing = sorted(key.columns - joined)
            if missing and key.columns & joined and set(missing) <= set(partner.names()):
                added = " and ".join(f"{alias}.{name} = {partner.alias}.{name}" for name in missing)
                return f"The join covers part of a key. Add `{added}`."
        for join in models.catalog.joins_of(model.name):
            ours = join.child_columns if join.child == model.name else join.parent_columns
            if {join.child, join.parent} == {model.name, other} and model.name != other and {*ours} - joined:
                child = f"{join.child}.{', '.join(join.child_columns)}"
                parent = f"{join.parent}.{', '.join(join.parent_columns)}"
                return f"The project relates these models by {child} = {parent}. Join on that."
    return None
