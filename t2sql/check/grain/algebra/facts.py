"""What is known about any two rows of a relation, as Horn rules over bits.

A bit is one statement about the pair: "they agree on this value", "this value is NULL in neither",
"both found a match in that outer join". An integer is the conjunction of its bits, so 0 is always true.
Keys, dependencies, constants and non-null columns are all rules, and a proof is a closure.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from t2sql.check.assumptions import Assumption
from t2sql.check.claims import Claim
from t2sql.check.grain.algebra.budget import MAX_BITS, TooComplex, spend
from t2sql.check.grain.algebra.chase import Chase, all_of, holds

__all__ = ["Facts", "Reason", "Rule", "TooComplex", "all_of", "holds", "reasons_of"]

_FEW = 100  # With no more rules, plain passes over them are faster than an index.


class Reason(NamedTuple):
    """The declaration behind a rule, or what a guess supposes."""

    text: str
    model: str | None = None  # for a guess at a model's key: that model
    columns: frozenset[str] = frozenset()  # and the key, if a declaration suggests one
    claim: Claim | None = None  # for a declaration: what it says of the data
    assumes: tuple[Assumption, ...] = ()  # for a guess that a model hands down: all that it rests on
    bounds: tuple[str, ...] = ()  # for a guess that the ranges of `model` never overlap: their columns
    closed: bool = False  # and whether a range includes both


Rule = tuple[int, int, tuple[Reason, ...]]  # if all of these bits hold, then all of those do


class Facts:
    """`rules` are certain. `guesses` might hold in the data: they tell `unproven` from `unsafe`."""

    def __init__(self) -> None:
        self.size = 0
        self.rules: list[Rule] = []
        self.guesses: list[Rule] = []
        self.periods: dict[tuple[int, str], int] = {}  # so that two truncations of one moment are related
        self._chased = 0, Chase()  # and the number of rules that it has
        self._ready: Facts | None = None  # see `included_first`

    def bit(self) -> int:
        self.size += 1
        return 1 << (self.size - 1)

    def add(self, need: int, gives: int, *reasons: Reason) -> None:
        if gives & ~need:
            self.rules.append((need, gives, reasons))

    def one_bit(self, bits: int) -> int:
        """Stands for `bits`. Otherwise `a + b` of such sums would have twice as many at each level."""
        if bits.bit_count() <= 4:
            return bits
        self.equate(bit := self.bit(), bits)
        return bit

    def equate(self, one: int, other: int, given: int = 0) -> None:
        self.add(given | one, other)
        self.add(given | other, one)

    def guess(self, need: int, gives: int, reason: Reason) -> None:
        self.guesses.append((need, gives, (reason,)))

    def include(self, other: "Facts") -> int:
        """Adds a fresh instance of `other`, and gives the number of places that its bits moved."""
        if other is self._ready:
            self._ready = None
            return 0
        by = self.size
        self.size += other.size
        if self.size > MAX_BITS:
            raise TooComplex
        spend(8 * len(other.rules), self.size)
        self.rules += [(need << by, gives << by, why) for need, gives, why in other.rules]
        self.guesses += [(need << by, gives << by, why) for need, gives, why in other.guesses]
        self.periods |= {(same << by, unit): bit << by for (same, unit), bit in other.periods.items()}
        return by

    def included_first(self) -> "Facts":
        """New facts that hold an instance of these, for the first `include` of them to take.

        Its bits stay in place, so a chain of CTEs neither moves nor indexes the same rules at each link.
        """
        facts = self.copy()
        facts._ready = self
        spend(len(self.rules))
        return facts

    def copy(self) -> "Facts":
        copy = Facts()
        copy.size, copy.rules, copy.guesses = self.size, self.rules[:], self.guesses[:]
        copy.periods, copy._chased = dict(self.periods), self._chased
        return copy

    def __getstate__(self) -> dict[str, object]:
        return self.__dict__ | {"_chased": (0, Chase())}

    def chase(self) -> Chase:
        """Over the rules that there are now."""
        count, chase = self._chased
        if count < len(self.rules):
            chase = chase.hoping(self.rules[count:])
            self._chased = len(self.rules), chase
        return chase

    def closure(self, known: int, guesses: Sequence[Rule] = (), goal: int = -1) -> int:
        """All that follows from `known`; or enough of it, once `goal` is reached."""
        if len(self.rules) > _FEW:
            spend(len(guesses), self.size)
            # Many questions share their lowest bit, most often the row that they start from.
            chase = self.chase()
            news = known & ~chase.known
            chase = chase.given(news & -news).given(known)
            while not holds(goal, chase.known) and (hoped := _hoped(guesses, chase.known)):
                chase = chase.given(hoped)
            return chase.known
        rules = [*self.rules, *guesses]
        spend(3 * len(rules), self.size)
        while True:
            before = known
            for need, gives, _why in rules:
                if need & known == need:
                    known |= gives
            if known == before or goal & known == goal:
                return known
            rules.reverse()  # Turning round lets a chain run either way in one pass.

    def implies(self, known: int, goal: int, guesses: Sequence[Rule] = ()) -> bool:
        return holds(goal, self.closure(known, guesses, goal))

    def reasons(self, known: int, goal: int) -> list[Reason]:
        """The declarations that a derivation of `goal` uses."""
        if len(self.rules) > _FEW:
            return list(reasons_of(self.chase().given(known).trace(goal, known)[0]))
        return list(reasons_of(self.derivation(known, goal)))

    def derivation(self, known: int, goal: int, guesses: Sequence[Rule] = ()) -> list[Rule]:
        """The rules that lead to `goal`, in order. The SQL is preferred to a test, and a test to a guess."""
        spend(20 * len(self.rules), self.size)
        tiers: list[list[Rule]] = [[], [], [], list(guesses)]
        from_sql, from_keys, from_not_null, _ = tiers
        for rule in self.rules:
            need, _gives, why = rule
            (from_sql if not why else from_keys if need else from_not_null).append(rule)
        fired: list[tuple[Rule, int]] = []
        tier = 0
        while tier < len(tiers) and not holds(goal, known):
            before, waiting = known, []
            for rule in tiers[tier]:
                need, gives, _why = rule
                if need & known != need:
                    waiting.append(rule)
                elif news := gives & ~known:
                    fired.append((rule, news))
                    known |= news
            tiers[tier] = waiting[::-1]
            tier = tier + 1 if known == before else 0
        used = []
        for rule, news in reversed(fired):
            if news & goal:
                need, _gives, _why = rule
                goal |= need
                used.append(rule)
        return used[::-1]


def _hoped(guesses: Sequence[Rule], known: int) -> int:
    return all_of([gives for need, gives, _why in guesses if need & known == need]) & ~known


def reasons_of(rules: Iterable[Rule]) -> tuple[Reason, ...]:
    return tuple(dict.fromkeys(reason for _, _, why in rules for reason in why))
