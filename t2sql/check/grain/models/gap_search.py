"""What a proof lacks: the assumptions that would complete it, and the places where none would.

A proof must show that two rows are one. Starting from what they agree on, it takes the tables in the order
in which the joins reach them. A table with no known key is assumed to be unique on the columns that are
fixed by then. One whose key is known and not covered is a cause of repeats.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, NamedTuple

from sqlglot import exp

from t2sql.catalog.types import Model
from t2sql.check.assumptions import Assumption, Condition
from t2sql.check.grain.algebra.chase import Chase
from t2sql.check.grain.algebra.facts import Facts, Reason, Rule, all_of, holds
from t2sql.check.grain.models.causes import Blame
from t2sql.check.grain.models.conditions import bounds_on, conditions_on, joined_on
from t2sql.check.grain.models.names import is_natural_key, is_own_id
from t2sql.check.grain.models.parts import Part
from t2sql.check.grain.operators.grouping_sets import grouping_sets
from t2sql.check.grain.operators.unions import UNION_ROWS
from t2sql.check.grain.ownership.functions import tables_in
from t2sql.check.report import Cause

if TYPE_CHECKING:
    from t2sql.check.grain.operators.derivation import Derivation

Purpose = Literal["aggregate", "key", "grain"]

_MAX_TRIED = 4


class Gap(NamedTuple):
    """With no causes, the assumptions are enough for the proof."""

    assumes: tuple[Assumption, ...] = ()
    causes: tuple[Cause, ...] = ()
    steps: tuple[Rule, ...] = ()  # the assumptions, as rules
    places: tuple[tuple[Assumption, exp.Expr], ...] = ()  # the join or the table that needs each


def merged(gaps: Iterable[Gap]) -> Gap:
    found = list(gaps)
    assumes = list(dict.fromkeys(each for gap in found for each in gap.assumes))
    needed = [a for a in assumes if not any(b != a and b.implies(a) and not a.implies(b) for b in assumes)]
    causes = dict.fromkeys(each for gap in found for each in gap.causes)
    steps = tuple(each for gap in found for each in gap.steps)
    return Gap(tuple(needed), tuple(causes), steps, tuple(each for gap in found for each in gap.places))


class _Step(NamedTuple):
    rule: Rule
    assumes: tuple[Assumption, ...] = ()
    causes: tuple[Cause, ...] = ()
    place: exp.Expr | None = None


class Gaps:
    """Finds the gaps of proofs over one tree of rows."""

    def __init__(self, derivation: Derivation, facts: Facts, root: Part) -> None:
        self.derivation, self.facts, self.root = derivation, facts, root
        self.always = facts.chase()
        self.tables = {part.row: part for part in root.walk() if part.model}
        self._of_parts: dict[int, list[Rule]] = {}  # guesses at the key of a source, by the id of its part
        self._others: list[Rule] = []
        sources = {part.row: part for part in root.walk() if part.source} | self.tables
        for rule in facts.guesses:
            _, gives, (reason, *_) = rule
            table = self._ranged_table(gives, reason) if reason.bounds else sources.get(gives)
            if table and not reason.assumes:
                self._of_parts.setdefault(id(table), []).append(rule)
            else:
                self._others.append(rule)
        self.unions = [part for part in root.walk() if part.relation.union]
        self.places: list[tuple[Assumption, exp.Expr]] = []
        self._found: dict[tuple[int, int, int, str], Gap] = {}

    def between(self, known: int, goal: int, anchor: int, purpose: Purpose = "aggregate") -> Gap:
        """`anchor` has the rows that the proof starts from.

        For the `purpose` "key", any table without a key may be assumed one, and a declared key may be
        assumed to have no NULL. For "grain", a join on a range or on nothing is taken to multiply rows.
        """
        if (known, goal, anchor, purpose) not in self._found:
            self._found[known, goal, anchor, purpose] = self._search(known, goal, anchor, purpose)
        return self._found[known, goal, anchor, purpose]

    def cost(self, gap: Gap, given: int = 0) -> tuple[int, int, int, int]:
        """How unlikely it is: a table is seldom unique on what a filter fixes, or on another's id."""
        models, fixed = self.derivation.catalog.models, self.always.given(given).known
        doubtful = [
            each
            for each in gap.assumes
            if each.model not in models
            or not any(is_own_id(models[each.model], name) for name in each.columns)
        ]
        return (
            len(gap.causes),
            sum(holds(need, fixed) for need, _, _ in gap.steps),
            len(doubtful),
            len(gap.assumes),
        )

    def lookups(self) -> Iterator[Rule]:
        """For each joined table without a key, the guess that its join finds one row."""
        for table in self.tables.values():
            joined = next((each for each in table.around if each.is_brought_in), None)
            if joined and table.outer and (unkeyed := table.relation.unkeyed << table.outer.offset):
                known = self.always.given(joined.met_with(joined.joins[0][1]) | unkeyed).known
                if (step := self._assumed(table, known, "grain")) and step.rule[0]:
                    yield step.rule

    def _search(self, known: int, goal: int, anchor: int, purpose: Purpose) -> Gap:
        if purpose == "key":
            known |= all_of(
                part.relation.unkeyed << part.outer.offset for part in self.tables.values() if part.outer
            )
        chase, steps = self.always.given(known), {}
        while not holds(goal, chase.known):
            step = self._next(chase, goal, anchor, purpose)
            steps[id(step.rule)] = step
            chase = chase.applying(step.rule)
        if not steps:
            return Gap()
        used = [steps[id(rule)] for rule in chase.trace(goal, self.always.known)[0] if id(rule) in steps]
        return merged(
            Gap(
                assumes, causes, (rule,) if assumes else (), tuple((each, place) for each in assumes if place)
            )
            for rule, assumes, causes, place in used
        )

    def _next(self, chase: Chase, goal: int, anchor: int, purpose: Purpose) -> _Step:
        known = chase.known
        guesses = [rule for rule in self._others if holds(rule[0], known) and rule[1] & ~known]
        if purpose == "key":  # A declared key gets no benefit of the doubt that a label goes with its id.
            guesses = [rule for rule in guesses if not rule[2][0].columns]
        if handed_down := [rule for rule in guesses if rule[2][0].assumes]:
            guess = min(handed_down, key=lambda rule: not rule[0] & anchor)
            return _Step(guess, guess[2][0].assumes)
        if guesses:
            return _Step(guesses[0], (Assumption(self.own_name, kind="other", text=guesses[0][2][0].text),))
        parts = list(self.root.undetermined(known))
        reached = [part for part in parts if all(p.is_reached(known) or p.bits & anchor for p in part.around)]
        for some in (reached, parts):
            # Inside a group, it is the group's key that the proof misses.
            repeating = [
                part
                for part in some
                if (part.is_group or self._is_open_itself(part, known))
                and not any(each.is_group for each in part.around if each is not part)
            ]
            inside = [each for part in repeating if part.is_group for each in part.undetermined(known)]
            for tables in (some, inside):
                for table in sorted((p for p in tables if p.source), key=lambda p: self._rank(p, known)):
                    if step := self._assumed(table, known, purpose):
                        return step
            if repeating:
                finest = max(
                    repeating[:_MAX_TRIED], key=lambda p: sum(_gives(chase, p, each) for each in parts)
                )
                return self._blamed(finest, known, anchor, purpose)
        text = "The rows that this reads can repeat."
        return _Step((0, goal, ()), causes=(Cause(self.own_name, None, "dedupe", "the SELECT", text),))

    def _rank(self, table: Part, known: int) -> tuple[bool, bool, int]:
        """A table whose joins are fully fixed comes first, then one whose own id is, then the most fixed."""
        if all(each.is_reached(known) for each in table.around):
            return False, False, 0
        fixed = [name for name in table.determined(known) if not holds(table.same(name), self.always.known)]
        return True, not (table.model and any(is_own_id(table.model, name) for name in fixed)), -len(fixed)

    def _is_open_itself(self, part: Part, known: int) -> bool:
        """Not only through the parts inside it."""
        if union := part.relation.union:
            return not holds(union.same_branch << part.offset, known)
        return all(holds(each.row, known) for each in part.inner)

    def _blamed(self, part: Part, known: int, anchor: int, purpose: Purpose) -> _Step:
        union = None if part.is_group else part.relation.union
        need = all_of(map(part.same, part.determined(known)))
        rule = (need, union.same_branch << part.offset if union else part.row, ())
        cause = Blame(self.derivation.statement, self.always, anchor).cause(part, known)
        if (
            purpose == "key"
            and part.relation.union
            and any(p.relation.unkeyed for p in part.walk() if p.model)
        ):
            text = f"No two rows of {cause.source} in {self.own_name} agree on ({', '.join(cause.agree)})."
            return _Step(rule, (Assumption(self.own_name, kind="other", text=text),))
        if purpose == "key" and self._differs_only_by_nulls(part, known):
            text = f"No test says that the key columns that {self.own_name} groups by are never NULL."
            return _Step(rule, (Assumption(self.own_name, kind="other", text=text),))
        if part.is_summarised:
            text = f"The key of {cause.source} is not known, because it is too large to derive whole."
            return _Step(rule, (Assumption(self.own_name, cause.agree, kind="other", text=text),))
        if (
            part.model
            and part.model.name != self.own_name
            and cause.kind == "dedupe"
            and not any(key.proves for key in part.model.keys)
        ):
            upstream = self.derivation.models.grain(part.model.name).causes
            return _Step(rule, causes=upstream or (cause,))
        return _Step(rule, causes=(cause,))

    def _differs_only_by_nulls(self, part: Part, known: int) -> bool:
        """With subtotals a NULL is the fault itself. Elsewhere only a `not_null` may be missing."""
        if not (part.is_group and part.scope) or len(grouping_sets(part.scope.node)) > 1:
            return False
        return holds(
            part.row, self.always.given(known | all_of(map(part.filled, part.determined(known)))).known
        )

    def _assumed(self, table: Part, known: int, purpose: Purpose) -> _Step | None:
        model = table.model
        guesses = [
            rule for rule in self._of_parts.get(id(table), ()) if holds(rule[0], known) and rule[1] & ~known
        ]
        if model is None:
            return self._guessed(table, guesses[0], known, purpose) if guesses else None
        fixed = table.determined(known)
        if not guesses:
            if purpose != "key":
                return None
            if not self._may_have_another_key(table, model, fixed):
                return self._assumed_filled(table, fixed, known)
            guesses = [(0, table.row, (Reason(""),))]
        need, gives, (reason, *_) = min(guesses, key=lambda rule: not rule[2][0].bounds)
        if purpose == "key" and reason.closed and gives != table.row and not holds(table.row, gives):
            return None  # Its key lets one range end where the next starts, and a point there is in both.
        conditions, _ = conditions_on(table)
        pinned = {each.column for each in conditions if each.pins}
        names = self._independent(table, [name for name in fixed if name not in pinned], pinned)
        if not reason.bounds:
            is_bounded = any(map(bounds_on, table.around))
            is_in_group = any(each.is_group for each in table.around)
            if (purpose == "grain" and (is_bounded or not names)) or (is_in_group and not (names or pinned)):
                return None
            if purpose != "grain" and not (purpose == "key" and names) and _is_joined_loosely(table, known):
                text = f"No test says that the join to {model.name} finds one row."
                return _Step(
                    (0, gives, ()),
                    (Assumption(self.own_name, kind="other", text=text),),
                    place=_place_of(table),
                )
        filled = [name for name in names if holds(table.filled(name), known)]
        if len(filled) < len(names):
            conditions = tuple(sorted({*conditions, *(Condition(name, "is not null") for name in filled)}))
        else:
            conditions = tuple(
                each for each in conditions if each.test != "is not null" or each.column not in names
            )
        assumption = Assumption(model.name, tuple(sorted(names)), conditions, nulls_distinct=filled == names)
        if reason.bounds:
            assumption = replace(assumption, kind="disjoint", bounds=reason.bounds, closed=reason.closed)
        else:
            need = 0
        need |= all_of(map(table.same, names)) | all_of(map(table.filled, filled))
        return _Step((need, gives, ()), (assumption,), place=_place_of(table))

    def _may_have_another_key(self, table: Part, model: Model, fixed: list[str]) -> bool:
        """A lookup by a natural key where only the surrogate is tested, or a UNION with no known key."""
        if not model.keys and model.name != self.own_name:
            models = self.derivation.models
            if models.grain(model.name).rows_of == (UNION_ROWS,) and not models.keys(model.name):
                return bool(fixed)
        in_keys = {name for key in model.keys for name in key.columns}
        is_looked_up = any(each.is_brought_in for each in table.around) and in_keys.isdisjoint(fixed)
        return is_looked_up and any(is_natural_key(model, name) for name in fixed)

    def _guessed(self, part: Part, guess: Rule, known: int, purpose: Purpose) -> _Step | None:
        """For a CTE, a subquery or a function, on which no test can stand."""
        columns = joined_on(part, known)
        if purpose == "grain" and not columns and bounds_on(part):
            return None
        assumption = Assumption(self.own_name, columns, kind="other", text=guess[2][0].text)
        return _Step(guess, (assumption,), place=_place_of(part))

    def _assumed_filled(self, table: Part, fixed: list[str], known: int) -> _Step | None:
        """A `unique` test ignores NULLs, and often has no `not_null` beside it."""
        for key in table.model.keys if table.model else ():
            if table.model and key.proves and not key.where and key.columns <= {*fixed}:
                filled = {name: table.filled(name) for name in key.columns}
                names = tuple(sorted(name for name, bit in filled.items() if not holds(bit, known)))
                if names:
                    assumption = Assumption(table.model.name, names, kind="not_null")
                    return _Step((0, all_of(filled.values()), ()), (assumption,), place=_place_of(table))
        return None

    def _independent(self, table: Part, names: list[str], pinned: set[str]) -> list[str]:
        """Without the columns that the model's own constants or the other columns determine."""
        assert table.model
        if table.model.name == self.own_name:
            return names
        models = self.derivation.models
        facts, relation = models.template(table.model.name)
        same = {name: relation.columns[name].same for name in (*pinned, *names) if name in relation.columns}
        chase = facts.chase().given(all_of(same.get(name, 0) for name in pinned))
        needed = chase.key({name: same[name] for name in names if name in same}, all_of(same.values())) or []
        return [name for name in names if name in needed or name not in same]

    def _ranged_table(self, gives: int, reason: Reason) -> Part | None:
        tables = (part for part in self.tables.values() if part.model and part.model.name == reason.model)
        return next(
            (part for part in tables if gives & (part.bits | _column_bits(part, reason.bounds[0]))), None
        )

    @property
    def own_name(self) -> str:
        owner = self.derivation.statement.owner
        return owner.name if owner else ""


def _is_joined_loosely(table: Part, known: int) -> bool:
    """Its join has conditions, but they fix none of its columns, as a range or an OR does not."""
    joined = next((each for each in table.around if each.joins), None)
    if joined is None or joined_on(joined, known) or not joined.is_reached(known):
        return False
    return any(len(tables_in(each)) > 1 for _, conditions in joined.joins for each in conditions)


def _gives(chase: Chase, one: Part, other: Part) -> bool:
    return holds(other.row, chase.given(one.row).known)


def _place_of(table: Part) -> exp.Expr | None:
    join = next((each.joins[0][0] for each in table.around if each.joins and each.is_brought_in), None)
    return join or (table.source.node if table.source else None)


def _column_bits(part: Part, name: str) -> int:
    return part.same(name) if name in part.columns else 0
