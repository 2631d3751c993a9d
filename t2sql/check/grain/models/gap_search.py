"""What a proof lacks: the assumptions that would complete it, and the places where none would.

A proof must show that two rows are one. Starting from what they agree on, it takes the tables in the order
in which the joins reach them. A table with no known key is assumed to be unique on the columns that are
fixed by then. One whose key is known and not covered is a cause of repeats.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from sqlglot import exp

from t2sql.check.assumptions import Assumption
from t2sql.check.grain.algebra.chase import Chase
from t2sql.check.grain.algebra.facts import Facts, Rule, all_of, holds
from t2sql.check.grain.models.assuming import Assuming, Purpose, Step
from t2sql.check.grain.models.causes import Blame
from t2sql.check.grain.models.names import is_own_id
from t2sql.check.grain.models.parts import Part
from t2sql.check.grain.operators.grouping_sets import grouping_sets
from t2sql.check.report import Cause

if TYPE_CHECKING:
    from t2sql.check.grain.operators.derivation import Derivation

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


class Gaps:
    """Finds the gaps of proofs over one tree of rows."""

    def __init__(self, derivation: Derivation, facts: Facts, root: Part) -> None:
        self.derivation, self.facts, self.root = derivation, facts, root
        self.always = facts.chase()
        self.tables = {part.row: part for part in root.walk() if part.model}
        self._assuming = Assuming(derivation, facts, root, self.tables)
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
                if (step := self._assuming.step(table, known, "grain")) and step.rule[0]:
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

    def _next(self, chase: Chase, goal: int, anchor: int, purpose: Purpose) -> Step:
        known = chase.known
        guesses = [rule for rule in self._assuming.others if holds(rule[0], known) and rule[1] & ~known]
        if purpose == "key":  # A declared key gets no benefit of the doubt that a label goes with its id.
            guesses = [rule for rule in guesses if not rule[2][0].columns]
        if handed_down := [rule for rule in guesses if rule[2][0].assumes]:
            guess = min(handed_down, key=lambda rule: not rule[0] & anchor)
            return Step(guess, guess[2][0].assumes)
        if guesses:
            return Step(guesses[0], (Assumption(self.own_name, kind="other", text=guesses[0][2][0].text),))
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
                    if step := self._assuming.step(table, known, purpose):
                        return step
            if repeating:
                finest = max(
                    repeating[:_MAX_TRIED], key=lambda p: sum(_gives(chase, p, each) for each in parts)
                )
                return self._blamed(finest, known, anchor, purpose)
        text = "The rows that this reads can repeat."
        return Step((0, goal, ()), causes=(Cause(self.own_name, None, "dedupe", "the SELECT", text),))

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

    def _blamed(self, part: Part, known: int, anchor: int, purpose: Purpose) -> Step:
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
            return Step(rule, (Assumption(self.own_name, kind="other", text=text),))
        if purpose == "key" and self._differs_only_by_nulls(part, known):
            text = f"No test says that the key columns that {self.own_name} groups by are never NULL."
            return Step(rule, (Assumption(self.own_name, kind="other", text=text),))
        if part.is_summarised:
            text = f"The key of {cause.source} is not known, because it is too large to derive whole."
            return Step(rule, (Assumption(self.own_name, cause.agree, kind="other", text=text),))
        if (
            part.model
            and part.model.name != self.own_name
            and cause.kind == "dedupe"
            and not any(key.proves for key in part.model.keys)
        ):
            upstream = self.derivation.models.grain(part.model.name).causes
            return Step(rule, causes=upstream or (cause,))
        return Step(rule, causes=(cause,))

    def _differs_only_by_nulls(self, part: Part, known: int) -> bool:
        """With subtotals a NULL is the fault itself. Elsewhere only a `not_null` may be missing."""
        if not (part.is_group and part.scope) or len(grouping_sets(part.scope.node)) > 1:
            return False
        return holds(
            part.row, self.always.given(known | all_of(map(part.filled, part.determined(known)))).known
        )

    @property
    def own_name(self) -> str:
        return self._assuming.own_name


def _gives(chase: Chase, one: Part, other: Part) -> bool:
    return holds(other.row, chase.given(one.row).known)
