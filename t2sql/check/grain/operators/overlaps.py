"""Whether one row can be in two branches of a UNION ALL."""

from typing import NamedTuple

from sqlglot import exp

from t2sql.check.grain.algebra.facts import Facts, all_of, holds
from t2sql.check.grain.algebra.ranges import Range, bare, range_of, simple_conditions
from t2sql.check.grain.algebra.relation import Filter, Owner, Relation, Value
from t2sql.check.grain.algebra.scope import Scope
from t2sql.check.grain.ownership.expressions import value_of
from t2sql.check.grain.ownership.functions import is_volatile, own_nodes

MAX_FILTERS = 32


class Branch(NamedTuple):
    relation: Relation
    values: list[Value]  # in the order of the result's columns
    chosen: int  # both rows come from it


def filters_of(condition: exp.Expr, scope: Scope) -> list[Filter]:
    """To be called before the condition is assumed: after that, any row would determine a pinned column."""
    found = []
    for part in simple_conditions(condition):
        is_negated = isinstance(part, exp.Not)
        truth = bare(part.this) if is_negated else part, Range(frozenset({not is_negated}))
        subject, values = range_of(part) or truth
        if isinstance(subject, exp.Column):
            value = value_of(subject, scope)
            found += [
                Filter((each.model, each.column), values, value.same, each.row) for each in value.origins
            ]
        if _is_branch(scope.node) and not any(map(is_volatile, subject.walk())):
            found += _through_joins(subject, values, scope)
    return found


def overlap(
    facts: Facts,
    ours: tuple[Branch, Owner],
    theirs: tuple[Branch, Owner],
    columns: list[Value],
    same_branch: int,
) -> Owner | None:
    """One row, as it is seen in both branches. None if their filters keep it out of one."""
    (one, our), (other, their) = ours, theirs
    if are_disjoint((one, our.row), (other, their.row)):
        return None
    owner = Owner(facts.bit(), our.name, "overlap", unless=same_branch)
    known = [facts.closure(each.row | each.given) for each in (our, their)]
    shared = [
        (column, a, b)
        for column, a, b in zip(columns, one.values, other.values, strict=False)
        if holds(a.same, known[0])
        and holds(b.same, known[1])
        and _is_one_column(a, b)
        and _is_of(a, our)
        and _is_of(b, their)
    ]
    facts.add(owner.row, all_of(column.same for column, _, _ in shared))
    for column, a, b in shared:
        facts.add(
            owner.row if holds(a.filled, known[0]) and holds(b.filled, known[1]) else column.filled,
            column.filled,
        )
    if all(
        facts.implies(all_of(each[at].same for each in shared) | o.given, o.row)
        for at, o in ((1, our), (2, their))
    ):
        facts.add(all_of(column.same for column, _, _ in shared), owner.row)
    return owner


def are_disjoint(ours: tuple[Branch, int], theirs: tuple[Branch, int]) -> bool:
    """No row of a table meets the filters that each branch puts on its own copy of that table."""
    (one, our), (other, their) = ours, theirs
    on_ours = [each for each in one.relation.filters if each.owner == our]
    on_theirs = [each for each in other.relation.filters if each.owner == their] if on_ours else []
    return any(a.subject == b.subject and a.range.excludes(b.range) for a in on_ours for b in on_theirs)


def _is_one_column(one: Value, other: Value) -> bool:
    if one.origins and other.origins:
        return one.origins[0][:2] == other.origins[0][:2]
    return bool(one.range and one.range.among and one.range == other.range)


def _is_of(value: Value, owner: Owner) -> bool:
    """A column of another table may be reached by different joins in the two branches."""
    return not value.origins or any(origin.row == owner.row for origin in value.origins)


def _is_branch(select: exp.Expr) -> bool:
    parent = select.parent
    return isinstance(parent.parent if isinstance(parent, exp.Subquery) else parent, exp.Union)


def _through_joins(subject: exp.Expr, values: Range, scope: Scope) -> list[Filter]:
    """Any expression can be compared between two branches that have the same FROM clause."""
    joins = (scope.node.args.get("from_"), *(scope.node.args.get("joins") or ()))
    read = [
        each
        for each in subject.find_all(exp.Column)
        if each.table in scope.sources or each in own_nodes(subject)
    ]
    inputs = all_of(value_of(each, scope).same for each in read)
    return [
        Filter((joins, unit.path, subject), values, 0, unit.row)
        for unit in scope.units
        if scope.facts.implies(unit.row | unit.given | scope.link.fixed, inputs)
    ]
