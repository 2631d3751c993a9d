"""Closures over many rules. Each costs only the rules that it fires."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from operator import or_
from typing import Any, TypeVar

from t2sql.check.grain.algebra.budget import spend

Name = TypeVar("Name")
Rule = tuple[int, int, tuple[Any, ...]]  # as in `facts.py`
Index = dict[int, list[Rule]]  # by the position of each bit that the rule needs


class Chase:
    """All that follows from some bits, and the rule behind each. It never changes: `given` makes another."""

    __slots__ = ("_before", "_fired", "_given", "_news", "_plain", "_traced", "_waiting", "known", "watched")

    def __init__(self, before: Chase | None = None) -> None:
        self.known: int = before.known if before else 0
        self.watched: int = before.watched if before else 0  # the bits that some rule needs
        self._plain: Index = before._plain if before else {}  # the rules that need one bit and no declaration
        self._waiting: Index = before._waiting if before else {}  # all others
        self._fired: list[Rule] = []
        self._news: list[int] = []  # the bits that each of those was the first to give
        self._before = before
        self._given: dict[int, Chase] = {}
        self._traced: dict[tuple[int, int], tuple[list[Rule], int]] = {}

    def hoping(self, rules: Sequence[Rule]) -> Chase:
        """With more rules."""
        chase = Chase(self._before)
        chase.known, chase._fired, chase._news = self.known, self._fired[:], self._news[:]
        spend(8 * len(rules) + len(self._fired), self.watched.bit_length())
        known, watched, ready = self.known, self.watched, list[Rule]()
        plain: Index = defaultdict(list)
        others: Index = defaultdict(list)
        for rule in rules:
            need = rule[0]
            if met := need & known:
                need ^= met
            if not need:
                ready.append(rule)
                continue
            watched |= need
            if need.bit_count() == 1 and not rule[2]:
                plain[need.bit_length()].append(rule)
                continue
            while need:
                at = need.bit_length()
                others[at].append(rule)
                need ^= 1 << (at - 1)
        chase.watched = watched
        chase._plain, chase._waiting = _with_more(self._plain, plain), _with_more(self._waiting, others)
        chase._run(sorted(ready, key=lambda rule: not rule[2]))
        return chase

    def given(self, bits: int) -> Chase:
        if not (news := bits ^ (bits & self.known)):
            return self
        if news not in self._given:
            self._given[news] = self.applying((0, news, ()))
        return self._given[news]

    def until(self, bits: int, goal: int) -> Chase:
        """Like `given`, but it may lack whatever comes after `goal`. Then it is a dead end."""
        if (news := bits ^ (bits & self.known)) in self._given:
            return self._given[news]
        chase = Chase(self)
        chase._run([(0, news, ())], goal or -1)
        return chase

    def applying(self, rule: Rule) -> Chase:
        """With one more rule, whose needs are met."""
        chase = Chase(self)
        chase._run([rule])
        return chase

    def trace(self, goal: int, stop: int = 0) -> tuple[list[Rule], int]:
        """The rules that led to `goal`, in order, and the bits of `stop` that they start from."""
        if (goal, stop) not in self._traced:
            self._traced[goal, stop] = self._trace(goal, stop)
        return self._traced[goal, stop]

    def _trace(self, goal: int, stop: int) -> tuple[list[Rule], int]:
        used, reached, chase = [], goal & stop, self
        goal &= ~stop
        while goal:
            spend(len(chase._fired), chase.known.bit_length())
            for rule, news in zip(reversed(chase._fired), reversed(chase._news), strict=True):
                if news & goal:
                    used.append(rule)
                    reached |= rule[0] & stop
                    goal = (goal & ~news) | (rule[0] & ~stop)
            if chase._before is None:
                break
            chase = chase._before
        return used[::-1], reached

    def declared(self, inherited: int = 0, since: Chase | None = None) -> int:
        """Those of its new bits that rest on a declaration, or on one of the `inherited` bits."""
        found = inherited
        if self._before and self._before is not since:
            found |= self._before.declared(inherited, since)
        for (need, _, why), news in zip(self._fired, self._news, strict=True):
            if why or need & found:
                found |= news
        return found ^ inherited

    def key(self, columns: Mapping[Name, int], goal: int) -> list[Name] | None:
        """Columns whose bits give `goal`, none of them needless. Earlier columns are preferred."""
        chase, taken, useful = self, [], self.watched | goal
        for name, bits in columns.items():
            if holds(goal, chase.known):
                break
            if not holds(bits & useful, chase.known):
                chase = chase.until(bits, goal)
                taken.append(name)
        if not holds(goal, chase.known):
            return None
        used = all_of(gives for need, gives, _ in chase.trace(goal, self.known)[0] if not need)
        key = [name for name in taken if columns[name] & used]
        for name in reversed(key[:-1]):
            others = [each for each in key if each != name]
            if holds(goal, self.until(all_of(columns[each] for each in others), goal).known):
                key = others
        return key

    def _run(self, deferred: list[Rule], until: int = -1) -> None:
        """What the SQL gives comes before a declaration, so that a proof names few tests."""
        plain, waiting, watched, known = self._plain, self._waiting, self.watched, self.known
        fired, all_news, fired_before = self._fired, self._news, len(self._fired)
        ready: list[Rule] = []
        while ready or deferred:
            rule = ready.pop() if ready else deferred.pop()
            news = rule[1]
            if old := news & known:  # Cheaper than `& ~known`, which negates all of a wide integer.
                if old == news:
                    continue
                news ^= old
            known |= news
            fired.append(rule)
            all_news.append(news)
            if until > 0 and until & known == until:
                break
            news &= watched
            while news:
                at = news.bit_length()
                news ^= 1 << (at - 1)
                if at in waiting:
                    for each in waiting[at]:
                        if each[0] & known == each[0]:
                            (deferred if each[2] else ready).append(each)
                if at in plain:
                    ready += plain[at]
        self.known = known
        spend(16 * (len(fired) - fired_before), known.bit_length())


def _with_more(index: Index, more: Index) -> Index:
    """No list is changed, because earlier chases share them."""
    return index | more | {at: index[at] + more[at] for at in index.keys() & more.keys()} if more else index


def holds(bits: int, known: int) -> bool:
    return bits & known == bits


def all_of(bits: Iterable[int]) -> int:
    return reduce(or_, bits, 0)


def single_bits(bits: int) -> Iterator[int]:
    while bits:
        lowest = bits & -bits
        yield lowest
        bits ^= lowest
