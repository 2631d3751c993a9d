"""The rule: each row that owns a value enters each group of an aggregate at most once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from t2sql.check.grain.algebra.budget import spend
from t2sql.check.grain.algebra.facts import Facts, Rule, holds
from t2sql.check.grain.algebra.relation import Owner, Term

_MANY_RULES = 500


@dataclass
class Judge:
    """Takes two rows of one group that carry the same owner, and shows that they are the same row."""

    facts: Facts
    group: int
    row: int
    units: tuple[Owner, ...]
    opens_totals: bool = False  # a sum of totals adds up the rows inside them
    minds_flaws: bool = False
    guesses: Sequence[Rule] = ()
    last_resort: Callable[[Owner], bool] | None = None  # for an owner that the facts don't settle
    _proved: dict[tuple[int, int], bool] = field(default_factory=dict, init=False)

    def owners(self, term: Term) -> list[Owner] | None:
        """The rows that enter once each, with the conditions under which they do. None if some may repeat."""
        if term.tally or not term.owners:
            return self._finest(term.owners or self.units, term.given)
        for owner in term.owners:
            if (found := self._once(owner, term.given, self.opens_totals)) is not None:
                return found
        return self._finest(self.units, term.given) if term.rate else None

    def proves(self, owner: Owner) -> bool:
        known = self.start(owner)
        for goal in self.goals(owner):
            if (known, goal) not in self._proved:
                self._proved[known, goal] = self.facts.implies(known, goal, self.guesses)
            if self._proved[known, goal]:
                return True
        return self.last_resort is not None and self.last_resort(owner)

    def start(self, owner: Owner) -> int:
        """What two rows with this owner agree on. Many sums share a proof that needs no condition."""
        known = self.group | owner.row
        is_large = len(self.facts.rules) > _MANY_RULES and owner.given and owner.trait != "inner"
        return known if is_large and self.facts.implies(known, self.row) else known | owner.given

    def minds(self, owner: Owner) -> bool:
        """Rows that are pairs can't even be counted. Other flaws are in a value's amount."""
        return owner.flaw is not None and (self.minds_flaws or owner.flaw.code == "chasm")

    def goals(self, owner: Owner) -> list[int]:
        """Any one of these is enough."""
        if owner.trait == "inner":
            return [owner.unless]
        return [owner.unless, self.row] if owner.unless else [self.row]

    def _once(self, owner: Owner, given: int, opened: bool) -> list[Owner] | None:
        if self.minds(owner):
            return None
        given |= owner.given
        entering = [each._replace(given=each.given | given) for each in (opened and owner.parts) or (owner,)]
        return entering if all(map(self.proves, entering)) else None

    def _finest(self, units: Sequence[Owner], given: int) -> list[Owner] | None:
        """Rows can be counted if one table determines the rest, and another where that one is missing."""
        # A chain of optional children ends in its finest, so the last is tried first.
        optional = [unit for unit in reversed(units) if unit.absent]
        for unit in (*(each for each in units if not each.absent), *optional):
            spend(30 * len(units) * (1 + len(unit.absent)) if unit.absent else 30, self.facts.size)
            found = self._once(unit, given, opened=True)
            if found is None:
                continue
            for absent in unit.absent if len(units) > 1 else ():
                known = self.facts.closure(given | absent)
                others = [each for each in units if not any(holds(bit, known) for bit in each.absent)]
                if others and not holds(unit.given, known):
                    more = self._finest(others, given | absent)
                    if more is None:
                        return None
                    found += more
            return found
        return None if units else []
