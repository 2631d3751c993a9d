"""What may be assumed of one table, so that the columns that are fixed tell its row."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Literal, NamedTuple

from sqlglot import exp

from t2sql.catalog.types import Model
from t2sql.check.assumptions import Assumption, Condition
from t2sql.check.grain.algebra.facts import Facts, Reason, Rule, all_of, holds
from t2sql.check.grain.models.conditions import bounds_on, conditions_on, joined_on
from t2sql.check.grain.models.names import is_natural_key
from t2sql.check.grain.models.parts import Part
from t2sql.check.grain.operators.unions import UNION_ROWS
from t2sql.check.report import Cause
from t2sql.check.syntax.conditions import tables_in

if TYPE_CHECKING:
    from t2sql.check.grain.operators.derivation import Derivation

Purpose = Literal["aggregate", "key", "grain"]


class Step(NamedTuple):
    rule: Rule
    assumes: tuple[Assumption, ...] = ()
    causes: tuple[Cause, ...] = ()
    place: exp.Expr | None = None


class Assuming:
    def __init__(self, derivation: Derivation, facts: Facts, root: Part, tables: dict[int, Part]) -> None:
        self.derivation, self.tables = derivation, tables
        owner = derivation.statement.owner
        self.own_name = owner.name if owner else ""
        self._of_parts: dict[int, list[Rule]] = {}  # guesses at the key of a source, by the id of its part
        self.others: list[Rule] = []  # the guesses about anything else
        sources = {part.row: part for part in root.walk() if part.source} | self.tables
        for rule in facts.guesses:
            _, gives, (reason, *_) = rule
            table = self._ranged_table(gives, reason) if reason.bounds else sources.get(gives)
            if table and not reason.assumes:
                self._of_parts.setdefault(id(table), []).append(rule)
            else:
                self.others.append(rule)

    def step(self, table: Part, known: int, purpose: Purpose) -> Step | None:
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
                doubt = Assumption(self.own_name, kind="other", text=text, joined=model.name)
                return Step((0, gives, ()), (doubt,), place=_place_of(table))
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
        return Step((need, gives, ()), (assumption,), place=_place_of(table))

    def _may_have_another_key(self, table: Part, model: Model, fixed: list[str]) -> bool:
        """A lookup by a natural key where only the surrogate is tested, or a UNION with no known key."""
        if not model.keys and model.name != self.own_name:
            models = self.derivation.models
            if models.grain(model.name).rows_of == (UNION_ROWS,) and not models.keys(model.name):
                return bool(fixed)
        in_keys = {name for key in model.keys for name in key.columns}
        is_looked_up = any(each.is_brought_in for each in table.around) and in_keys.isdisjoint(fixed)
        return is_looked_up and any(is_natural_key(model, name) for name in fixed)

    def _guessed(self, part: Part, guess: Rule, known: int, purpose: Purpose) -> Step | None:
        """For a CTE, a subquery or a function, on which no test can stand."""
        columns = joined_on(part, known)
        if purpose == "grain" and not columns and bounds_on(part):
            return None
        assumption = Assumption(self.own_name, columns, kind="other", text=guess[2][0].text)
        return Step(guess, (assumption,), place=_place_of(part))

    def _assumed_filled(self, table: Part, fixed: list[str], known: int) -> Step | None:
        """A `unique` test ignores NULLs, and often has no `not_null` beside it."""
        for key in table.model.keys if table.model else ():
            if table.model and key.proves and not key.where and key.columns <= {*fixed}:
                filled = {name: table.filled(name) for name in key.columns}
                names = tuple(sorted(name for name, bit in filled.items() if not holds(bit, known)))
                if names:
                    assumption = Assumption(table.model.name, names, kind="not_null")
                    return Step((0, all_of(filled.values()), ()), (assumption,), place=_place_of(table))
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


def _is_joined_loosely(table: Part, known: int) -> bool:
    """Its join has conditions, but they fix none of its columns, as a range or an OR does not."""
    joined = next((each for each in table.around if each.joins), None)
    if joined is None or joined_on(joined, known) or not joined.is_reached(known):
        return False
    return any(len(tables_in(each)) > 1 for _, conditions in joined.joins for each in conditions)


def _place_of(table: Part) -> exp.Expr | None:
    join = next((each.joins[0][0] for each in table.around if each.joins and each.is_brought_in), None)
    return join or (table.source.node if table.source else None)


def _column_bits(part: Part, name: str) -> int:
    return part.same(name) if name in part.columns else 0
