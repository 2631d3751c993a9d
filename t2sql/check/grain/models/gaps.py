"""What a proof lacks: the assumptions that would complete it, and the places where none would.

A proof must show that two rows are one. Starting from what they agree on, it takes the tables in the order
in which the joins reach them. A table with no known key is assumed to be unique on the columns that are
fixed by then. One whose key is known and not covered is a cause of repeats.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from sqlglot import exp

from t2sql.catalog.roles.naming import model_words
from t2sql.catalog.types import Model
from t2sql.check.assumptions import Assumption, Condition
from t2sql.check.grain.algebra.chase import Chase
from t2sql.check.grain.algebra.facts import Facts, Reason, Rule, all_of, holds
from t2sql.check.grain.algebra.relation import Owner, Term
from t2sql.check.grain.models.causes import Blame
from t2sql.check.grain.models.conditions import bounds_on, conditions_on
from t2sql.check.grain.models.parts import Part, root_of
from t2sql.check.report import Cause
from t2sql.language.forms import name_words, singular

if TYPE_CHECKING:
    from t2sql.check.grain.operators.derivation import Derivation
    from t2sql.check.grain.ownership.aggregates import Case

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
    needed = [a for a in assumes if not any(b != a and b.covers(a) and not a.covers(b) for b in assumes)]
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
        self._of_tables: dict[int, list[Rule]] = {}  # guesses that a table has some key
        self._others: list[Rule] = []
        for rule in facts.guesses:
            _, gives, (reason, *_) = rule
            table = self._ranged_table(gives, reason) if reason.bounds else self.tables.get(gives)
            if table and not reason.assumes:
                self._of_tables.setdefault(table.row, []).append(rule)
            else:
                self._others.append(rule)
        self.unions = [part for part in root.walk() if part.relation.union]
        self.places: list[tuple[Assumption, exp.Expr]] = []
        self._found: dict[tuple[int, int, int, str], Gap] = {}

    def between(self, known: int, goal: int, anchor: int, purpose: str = "aggregate") -> Gap:
        """`anchor` has the rows that the proof starts from.

        For the `purpose` "key", any table without a key may be assumed one, and a declared key may be
        assumed to have no NULL. For "grain", a join on a range or on nothing is taken to multiply rows.
        """
        if (known, goal, anchor, purpose) not in self._found:
            self._found[known, goal, anchor, purpose] = self._search(known, goal, anchor, purpose)
        return self._found[known, goal, anchor, purpose]

    def _search(self, known: int, goal: int, anchor: int, purpose: str) -> Gap:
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

    def _next(self, chase: Chase, goal: int, anchor: int, purpose: str) -> _Step:
        known = chase.known
        guesses = [rule for rule in self._others if holds(rule[0], known) and rule[1] & ~known]
        if guess := next((rule for rule in guesses if rule[2][0].assumes), None):
            return _Step(guess, guess[2][0].assumes)
        if guesses:
            return _Step(guesses[0], (Assumption(self.own_name, kind="other", text=guesses[0][2][0].text),))
        parts = list(self.root.undetermined(known))
        reached = [part for part in parts if all(p.is_reached(known) or p.bits & anchor for p in part.path())]
        for some in (reached, parts):
            # Inside a group, it is the group's key that the proof misses.
            repeating = [
                part
                for part in some
                if (part.is_group or self._is_open_itself(part, known))
                and not any(each.is_group for each in part.path() if each is not part)
            ]
            inside = [each for part in repeating if part.is_group for each in part.undetermined(known)]
            for tables in (some, inside):
                for table in sorted((p for p in tables if p.model), key=lambda p: self._rank(p, known)):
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
        if all(each.is_reached(known) for each in table.path()):
            return False, False, 0
        fixed = [name for name in table.determined(known) if not holds(table.same(name), self.always.known)]
        return True, not (table.model and any(is_own_id(table.model, name) for name in fixed)), -len(fixed)

    def _is_open_itself(self, part: Part, known: int) -> bool:
        """Not only through the parts inside it."""
        if union := part.relation.union:
            return not holds(union.same_branch << part.offset, known)
        return all(holds(each.row, known) for each in part.inner)

    def _blamed(self, part: Part, known: int, anchor: int, purpose: str) -> _Step:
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
        if (
            part.model
            and part.model.name != self.own_name
            and cause.kind == "dedupe"
            and not any(key.proves for key in part.model.keys)
        ):
            upstream = self.derivation.models.grain(part.model.name).causes
            return _Step(rule, causes=upstream or (cause,))
        return _Step(rule, causes=(cause,))

    def _assumed(self, table: Part, known: int, purpose: str) -> _Step | None:
        model = table.model
        if model is None:
            return None
        fixed = table.determined(known)
        guesses = [
            rule for rule in self._of_tables.get(table.row, ()) if holds(rule[0], known) and rule[1] & ~known
        ]
        if not guesses:
            return self._assumed_filled(table, fixed, known) if purpose == "key" else None
        need, gives, (reason, *_) = min(guesses, key=lambda rule: not rule[2][0].bounds)
        if purpose == "key" and reason.closed and gives != table.row and not holds(table.row, gives):
            return None  # Its key lets one range end where the next starts, and a point there is in both.
        conditions, _ = conditions_on(table)
        pinned = {each.column for each in conditions if each.pins}
        names = self._independent(table, [name for name in fixed if name not in pinned], pinned)
        if not reason.bounds:
            is_bounded = any(map(bounds_on, table.path()))
            is_in_group = any(each.is_group for each in table.path())
            if (purpose == "grain" and is_bounded) or (
                not names and not conditions and (is_in_group or purpose == "grain")
            ):
                return None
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
        relation = models.template(table.model.name).relation
        same = {name: relation.columns[name].same for name in (*pinned, *names) if name in relation.columns}
        chase = (
            models.template(table.model.name)
            .facts.chase()
            .given(all_of(same.get(name, 0) for name in pinned))
        )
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


def is_own_id(model: Model, column: str) -> bool:
    """`id`, or `order_id` in `stg_orders`. A name decides between assumptions, and never a verdict."""
    *thing, last = name_words(column) or ("",)
    own = [singular(word) for word in model_words(model)]
    return last in ("id", "key") and [*map(singular, thing)] == own[len(own) - len(thing) :]


def _gives(chase: Chase, one: Part, other: Part) -> bool:
    return holds(other.row, chase.given(one.row).known)


def _place_of(table: Part) -> exp.Expr | None:
    join = next((each.joins[0][0] for each in table.path() if each.joins and each.is_brought_in), None)
    return join or (table.source.node if table.source else None)


def _column_bits(part: Part, name: str) -> int:
    return part.same(name) if name in part.columns else 0


def gap_of(case: Case) -> Gap:
    """What keeps an aggregate from being proved. It has causes only if it is `unsafe`."""
    gaps = gaps_in(case)
    hopeful, found = case.hopeful(), []
    for term in case.repeated:
        entering = hopeful.owners(term)
        for owner in entering if entering is not None else _suspects(case, term, gaps.always):
            if case.judge.minds(owner) and owner.flaw:
                found.append(Gap(causes=owner.flaw.causes))
            elif not case.judge.proves(owner):
                found.append(_gap_of_owner(case, owner, gaps))
    gap = merged(found)
    if case.verdict == "unsafe" or not gap.causes:
        return gap
    doubts = [Assumption(each.model, kind="other", text=each.text) for each in gap.causes]
    return Gap((*gap.assumes, *doubts))


def gaps_in(case: Case) -> Gaps:
    """Over the rows that the aggregate reads."""
    known, key = case.scope.derivation.gaps, (id(case.scope), case.judge.row, len(case.facts.rules))
    if key not in known:
        known[key] = Gaps(case.scope.derivation, case.facts, root_of(case.scope, case.judge.row))
    found: Gaps = known[key]
    return found


def _gap_of_owner(case: Case, owner: Owner, gaps: Gaps) -> Gap:
    if owner.trait == "unknown":
        text = f"It can't be told which rows own the values of {owner.name}."
        return Gap((Assumption(owner.name, kind="other", text=text),))
    known = case.judge.group | case.unkeyed | owner.row | owner.given
    return gaps.between(known, case.judge.goals(owner)[0], owner.row)


def _suspects(case: Case, term: Term, always: Chase) -> Iterator[Owner]:
    """The rows behind a term that is not proved: its finest owner, and what that is a total of."""
    owners = [each._replace(given=each.given | term.given) for each in term.owners or case.judge.units]
    rows = [each.row for each in owners]
    if not owners:
        return
    owner = max(owners, key=lambda o: sum(holds(row, always.given(o.row | o.given).known) for row in rows))
    yield owner
    if case.judge.opens_totals and not case.judge.minds(owner) and case.hopeful().proves(owner):
        yield from (part._replace(given=part.given | owner.given) for part in owner.parts)
