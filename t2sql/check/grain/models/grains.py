"""A model's grain, whether or not it declares one: "one row for each row of X, provided that ..."."""

from typing import NamedTuple

from sqlglot import exp

from t2sql.check.assumptions import Assumption, Condition
from t2sql.check.grain.algebra.facts import holds
from t2sql.check.grain.algebra.relation import Owner
from t2sql.check.grain.models.causes import Blame
from t2sql.check.grain.models.conditions import conditions_on
from t2sql.check.grain.models.gap_search import Gap, Gaps, merged
from t2sql.check.grain.models.gaps import gaps_in
from t2sql.check.grain.models.parts import Part
from t2sql.check.grain.operators.summaries import keys_of
from t2sql.check.grain.ownership.aggregates import Case
from t2sql.check.model_proof import Grain
from t2sql.check.report import Cause

_MAX_CANDIDATES = 10


class Followed(NamedTuple):
    """The rows that a query has one row for."""

    unit: Owner
    gap: Gap
    alternatives: tuple[Assumption | Cause, ...]  # those of other tables that are as good a choice


def grain_of(gaps: Gaps) -> tuple[Grain, Followed | None]:
    relation = gaps.root.relation
    followed = followed_by(gaps, relation.units, relation.row, relation.unkeyed)
    if followed is None:  # It has no FROM clause.
        return Grain(("one row",), keys=((),)), None
    unit, gap, _ = followed
    bits = {name: value.same | value.filled for name, value in relation.columns.items()}
    keys = tuple(tuple(key) for key in keys_of(gaps.always, bits, relation.row))
    if all(each.meta_get("cte") for each in gaps.derivation.statement.find(exp.Table)):
        return Grain(("the rows that it generates",), keys=keys), None
    assumed = keys_of(gaps.always.hoping(gap.steps), bits, relation.row) if gap.steps else ()
    repeating = (each.source for each in gap.causes if each.kind == "join")
    rows_of = tuple(dict.fromkeys((unit.name, *repeating)))
    assumed_keys = tuple(key for key in map(tuple, assumed) if key not in keys)
    table = None if gap.causes else gaps.tables.get(unit.row)
    copies, conditions = _passed_on(table, gaps.root) if table else ((), None)
    return Grain(rows_of, gap.assumes, gap.causes, keys, assumed_keys, copies, conditions), followed


def followed_by(gaps: Gaps, units: tuple[Owner, ...], row: int, given: int) -> Followed | None:
    """Of the tables that are joined, the one that needs the least to tell all rows apart."""
    candidates = [unit for unit in units if not unit.absent] or list(units)
    for unit in candidates:
        if holds(row, gaps.always.given(unit.row | unit.given).known):
            return _through_unions(gaps, Followed(unit, Gap(), ()), given)
    found = [
        Followed(unit, gaps.between(given | unit.row | unit.given, row, unit.row, "grain"), ())
        for unit in candidates[:_MAX_CANDIDATES]
    ]
    if not found:
        return None
    costs = [gaps.cost(each.gap, each.unit.given) for each in found]
    best = found[costs.index(min(costs))]
    alternatives: list[Assumption | Cause] = []
    for each, cost in zip(found, costs, strict=True):
        # Where rows multiply whichever table is followed, the order of the tables has no meaning.
        if cost == min(costs) or (best.gap.causes and each.gap.causes):
            alternatives += [*each.gap.assumes, *each.gap.causes]
    return _through_unions(gaps, best._replace(alternatives=tuple(alternatives)), given)


def spread_of(case: Case) -> Followed | None:
    """What it takes for a row to enter the aggregate once in all, not once in each of several groups."""
    gaps, judge = gaps_in(case), case.judge
    start = case.scope.link.fixed | case.unkeyed
    choices: dict[tuple[Owner, ...], None] = {}
    for term in case.input.terms:
        traits = {each.trait for each in term.owners}
        if term.rate or "unknown" in traits or not term.owners:  # Then any join that multiplies rows matters.
            owners = judge.units
        else:  # A value may well be on the optional side of a join.
            owners = term.owners if term.tally else tuple(each._replace(absent=()) for each in term.owners)
        if traits != {"statistic"}:
            # The conditions of a CASE would only make more assumptions, each weaker than this one.
            given = gaps.always.given(term.given).known & gaps.root.switches
            choices[tuple(each._replace(given=each.given | given) for each in owners)] = None
    found = [each for owners in choices if (each := followed_by(gaps, owners, judge.row, start))]
    if not found:
        return None
    alternatives = tuple(each for followed in found for each in followed.alternatives)
    return Followed(found[0].unit, merged(each.gap for each in found), alternatives)


def _through_unions(gaps: Gaps, followed: Followed, given: int) -> Followed:
    """A UNION ALL has one row for each row of a branch, so the branches' grains are part of its own."""
    unit = followed.unit
    part = next((p for p in gaps.unions if holds(unit.row, p.row) and not p.is_group), None)
    if part is None:
        return followed
    found, alternatives = [followed.gap], followed.alternatives
    for branch in part.inner:
        relation = branch.relation.moved(lambda bits, by=branch.offset: bits << by)  # type: ignore[misc]
        if inner := followed_by(gaps, relation.units, relation.row, given | relation.unkeyed):
            found.append(inner.gap)
            alternatives += inner.alternatives
    blame = Blame(gaps.derivation.statement, gaps.always, 0)
    if shared := [each.name for each in unit.parts if each.trait == "overlap" and each.name in part.models]:
        found.append(Gap(causes=(blame.overlap(part, shared[0]),)))
    return Followed(unit, merged(found), alternatives)


def _passed_on(table: Part, root: Part) -> tuple[tuple[tuple[str, str], ...], tuple[Condition, ...] | None]:
    copies = tuple(
        (name, value.origins[-1].column)
        for name, value in root.relation.columns.items()
        if value.origins and value.origins[-1].row == table.row
    )
    conditions, are_all = conditions_on(table)
    return copies, conditions if are_all else None
