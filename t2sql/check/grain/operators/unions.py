"""Set operations. The facts of a UNION ALL branch are read as "if both rows come from that branch"."""

from __future__ import annotations

from collections.abc import Iterator
from decimal import Decimal
from itertools import combinations, islice, product
from typing import TYPE_CHECKING, NamedTuple

from sqlglot import exp

from t2sql.check.grain.algebra.facts import Facts, Reason, all_of
from t2sql.check.grain.algebra.judge import Judge
from t2sql.check.grain.algebra.ranges import Range
from t2sql.check.grain.algebra.relation import Owner, Relation, Term, Union, Value, Watch, unmodelled
from t2sql.check.grain.algebra.scope import Scope
from t2sql.check.grain.operators.grouping import distinct
from t2sql.check.grain.operators.overlaps import Branch, are_disjoint, overlap
from t2sql.check.grain.operators.separation import range_in, separators
from t2sql.check.grain.ownership.dates import shared_start

if TYPE_CHECKING:
    from t2sql.check.grain.operators.derivation import Derivation

UNION_ROWS = "the rows of the UNION ALL"
_MAX_OVERLAPS = 8


def set_operation(node: exp.SetOperation, scope: Scope) -> Relation:
    facts = scope.facts
    relations = [scope.derivation.query(each, scope) for each in _operands(node)]
    first = relations[0]
    facts.add(scope.link.fixed, all_of(each.reads for each in relations))
    if not isinstance(node, exp.Union):  # INTERSECT and EXCEPT keep some rows of the first.
        if isinstance(node, exp.Intersect) and not any(each.rest for each in relations):
            for ours, theirs in zip(first.columns.values(), relations[1].columns.values(), strict=False):
                if ours.kind == theirs.kind:
                    facts.equate(ours.same, theirs.same)
        facts.add(0, first.present)
        result = first._replace(whole=None, scope=None, union=Union(node, (first,), 0))
    elif any(each.rest for each in relations) and not _line_up(relations):
        result = unmodelled(facts, "a UNION of tables whose columns are not all known")
    else:
        result = _union_all(node, relations, scope)
    if node.args.get("distinct"):
        scope.row, scope.units, scope.unkeyed = result.row, result.units, result.unkeyed
        columns = distinct(result.columns, scope, result.rest)
        sealed = {name: value._replace(terms=value.given(result.unkeyed)) for name, value in columns.items()}
        result = result._replace(columns=sealed, row=scope.row, units=scope.units, unkeyed=0)
    return result._replace(present=scope.link.present, reads=scope.link.close())


def _union_all(node: exp.Union, relations: list[Relation], scope: Scope) -> Relation:
    facts, by_name = scope.facts, node.args.get("by_name")
    names = list(
        dict.fromkeys(name for each in (relations if by_name else relations[:1]) for name in each.columns)
    )
    branches = [
        Branch(each, _lined_up(each, names if by_name else None, facts), facts.bit()) for each in relations
    ]
    same_branch, row = facts.bit(), facts.bit()
    facts.equate(row, same_branch | all_of(each.row for each in relations))
    columns = [
        _column([b.values[at] for b in branches], same_branch, facts)
        for at in range(min(len(b.values) for b in branches))
    ]
    for branch in branches:
        facts.add(branch.chosen, same_branch | branch.relation.present)
        facts.add(branch.chosen | branch.relation.row, row)
        for column, value in zip(columns, branch.values, strict=False):
            facts.add(branch.chosen | value.same, column.same)
            facts.add(branch.chosen | value.filled, column.filled)
    for need in separators(branches, columns, by_position=not by_name):
        facts.add(need, same_branch)
    union = _Union(scope.derivation, facts, branches, columns, same_branch, row)
    result = {name: union.finished(at) for at, name in enumerate(names[: len(columns)])}
    unit = Owner(row, UNION_ROWS)
    rest = unmodelled(facts, "a UNION").rest if any(each.rest for each in relations) else None
    unkeyed = all_of(each.unkeyed for each in relations)
    units = (unit._replace(parts=(unit, *union.recounted())),)
    return Relation(
        result,
        row,
        units,
        rest,
        unkeyed,
        union=Union(node, tuple(relations), same_branch, all_of(each.chosen for each in branches)),
    )


class _Union(NamedTuple):
    derivation: Derivation
    facts: Facts
    branches: list[Branch]
    columns: list[Value]
    same_branch: int
    row: int

    def finished(self, at: int) -> Value:
        column = self.columns[at]
        owned = [term for branch in self.branches for term in branch.values[at].given(branch.chosen)]
        sources = frozenset().union(*(term.columns for term in owned))
        overlaps = [Term((owner,), columns=sources) for owner in self._few(self._overlaps(at))]
        ranges = [range_in(branch, at) for branch in self.branches]
        watches: list[Watch] = []
        is_tag = all(one and other and one.excludes(other) for one, other in combinations(ranges, 2))
        if is_tag:
            watches = [
                Watch(
                    exp.column("tag").eq(exp.convert(float(only) if isinstance(only, Decimal) else only)),
                    "tag",
                    branch.chosen,
                )
                for branch, values in zip(self.branches, ranges, strict=True)
                for only in (values.among if values and values.among and len(values.among) == 1 else ())
                if only is not None
            ]
        elif (why := self._kept_key(at)) is not None:
            self.facts.add(column.same | column.filled, self.same_branch, *why)
        constants = _united([branch.values[at].range for branch in self.branches])
        return column._replace(terms=(*owned, *overlaps), watches=tuple(watches), range=constants)

    def recounted(self) -> list[Owner]:
        """What `count(*)` would count twice: rows that two branches select alike, or a branch's pairs."""
        counted = [self._counted(branch) for branch in self.branches]
        found = self._few(self._selected_alike(counted))
        for branch, units in zip(self.branches, counted, strict=True):
            if list(branch.relation.units) != units:
                found += [each._replace(given=each.given | branch.chosen) for each in units]
        return (
            found
            if len(found) <= 4 * _MAX_OVERLAPS
            else [Owner(self.facts.bit(), "the UNION ALL", "unknown")]
        )

    def _selected_alike(self, counted: list[list[Owner]]) -> Iterator[Owner]:
        for (one, ours), (other, theirs) in combinations(zip(self.branches, counted, strict=True), 2):
            if _select_alike(one, other):
                alike = [(a, b) for a, b in product(ours, theirs) if a.name == b.name and a.trait == "row"]
                yield from filter(None, (self._overlap(one, a, other, b) for a, b in alike))

    def _few(self, overlaps: Iterator[Owner]) -> list[Owner]:
        """Past a handful, one about which nothing is known stands for the rest."""
        found = list(islice(overlaps, _MAX_OVERLAPS + 1))
        if len(found) > _MAX_OVERLAPS:
            return [Owner(self.facts.bit(), found[0].name, "overlap", unless=self.same_branch)]
        return found

    def _counted(self, branch: Branch) -> list[Owner]:
        relation = branch.relation
        if len(relation.units) < 2 and not any(unit.parts for unit in relation.units):
            return list(relation.units)
        judge = Judge(self.facts, relation.reads, relation.row, relation.units)
        hopeful = Judge(
            self.facts,
            relation.reads | relation.unkeyed,
            relation.row,
            relation.units,
            guesses=self.facts.guesses,
        )
        return (
            judge.owners(Term())
            or hopeful.owners(Term())
            or list(relation.units[0].parts or relation.units[:1])
        )

    def _overlaps(self, at: int) -> Iterator[Owner]:
        for one, other in combinations(self.branches, 2):
            for ours, theirs in product(one.values[at].terms, other.values[at].terms):
                are_counts = _is_one_count(ours, theirs) and _select_alike(one, other)
                if not (are_counts or _is_one_amount(ours, theirs)):
                    continue
                shared = self._overlap(one, _inside(ours), other, _inside(theirs))
                if shared and (are_counts or all(map(self._is_grand_total, (ours, theirs)))):
                    # These are two figures, so an average may take both. Only a sum opens them.
                    yield Owner(self.row, "the totals", "group", parts=(shared,))
                elif shared:
                    yield shared

    def _is_grand_total(self, term: Term) -> bool:
        return all(owner.parts and self.facts.implies(0, owner.row) for owner in term.owners)

    def _overlap(self, one: Branch, ours: Owner, other: Branch, theirs: Owner) -> Owner | None:
        return overlap(self.facts, (one, ours), (other, theirs), self.columns, self.same_branch)

    def _kept_key(self, at: int) -> tuple[Reason, ...] | None:
        """What makes this column a key of one model, if the branches have disjoint parts of that model."""
        rows = [{origin[:2]: origin.row for origin in each.values[at].origins} for each in self.branches]
        for name, column in (place for place in rows[0] if all(place in each for each in rows)):
            parts = [(each, found[name, column]) for each, found in zip(self.branches, rows, strict=True)]
            if all(are_disjoint(one, other) for one, other in combinations(parts, 2)):
                facts, relation = self.derivation.template(name)
                value = relation.columns.get(column)
                if value and facts.implies(value.same | value.filled, relation.row):
                    return tuple(facts.reasons(value.same | value.filled, relation.row))
        return None


def _column(values: list[Value], same_branch: int, facts: Facts) -> Value:
    kinds = {value.type for value in values if value.same}
    column = Value(facts.bit(), facts.bit(), type=kinds.pop() if len(kinds) == 1 else None, empty=facts.bit())
    inner = all_of(value.same for value in values)
    facts.add(column.same, inner)
    facts.add(inner | same_branch, column.same)
    facts.equate(column.filled, all_of(value.filled for value in values))
    facts.add(column.empty, all_of(value.empty for value in values))
    return column._replace(starts=shared_start(values))


def _operands(node: exp.SetOperation) -> list[exp.Expr]:
    """A long UNION is one operation. Inside a UNION, it is all one whether a part drops its own repeats."""
    found, left = [node.expression], node.this
    while isinstance(node, exp.Union) and isinstance(left, exp.Union) and _is_alike(left, node):
        found.append(left.expression)
        left = left.this
    return [left, *reversed(found)]


def _is_alike(inner: exp.Union, outer: exp.Union) -> bool:
    has_own_clauses = any(inner.args.get(name) for name in ("with_", "limit", "offset", "order"))
    same_mode = bool(inner.args.get("by_name")) == bool(outer.args.get("by_name"))
    return (
        same_mode
        and not has_own_clauses
        and bool(outer.args.get("distinct") or not inner.args.get("distinct"))
    )


def _line_up(relations: list[Relation]) -> bool:
    """Stars over one model give the same columns in the same order, even if not all are known."""
    shapes = {
        (tuple(each.columns), tuple(map(_sources, (*each.columns.values(), each.rest)))) for each in relations
    }
    return len(shapes) == 1


def _lined_up(relation: Relation, names: list[str] | None, facts: Facts) -> list[Value]:
    if names is None:
        return list(relation.columns.values())
    return [relation.columns.get(name) or Value(0, facts.bit()) for name in names]


def _united(ranges: list[Range | None]) -> Range | None:
    """The constants of all branches, so that a UNION of UNIONs keeps its tags."""
    listed = [each.among for each in ranges if each and each.among]
    if len(listed) < len(ranges) or len({type(value) for values in listed for value in values}) > 1:
        return None
    return Range(frozenset().union(*listed))


def _is_one_amount(ours: Term, theirs: Term) -> bool:
    """An amount that one branch adds and another takes away is a transfer, not a repeat."""
    are_amounts = all(
        term.owners and term.columns and not (term.rate or term.zero) for term in (ours, theirs)
    )
    return are_amounts and ours.negated == theirs.negated and not ours.columns.isdisjoint(theirs.columns)


def _is_one_count(ours: Term, theirs: Term) -> bool:
    """Both are a `count(*)` of the same table's rows."""
    if not all(term.owners and term.owners[0].parts and not term.columns for term in (ours, theirs)):
        return False
    one, other = _inside(ours), _inside(theirs)
    return one.trait == other.trait == "row" and one.name == other.name and ours.negated == theirs.negated


def _select_alike(one: Branch, other: Branch) -> bool:
    """Otherwise a row may stand for two events, such as its start in one branch and its end in the other."""
    pairs = [(a, b) for a, b in zip(one.values, other.values, strict=False) if a.same or b.same]
    return all(_sources(a) == _sources(b) for a, b in pairs)


def _inside(term: Term) -> Owner:
    owner = term.owners[0]
    part = owner.parts[0] if owner.parts else owner
    return part._replace(given=part.given | owner.given | term.given)


def _sources(value: Value | None) -> frozenset[tuple[str, str]]:
    return frozenset().union(*(term.columns for term in value.terms)) if value else frozenset()
