"""The names that a SELECT can see, and how values cross outer joins and correlations.

The facts of an outer join's optional side are kept as they are, and read as "if both rows have that
side". Only the values that cross the boundary get rules, so no operator ever rewrites another's facts.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sqlglot import exp

from t2sql.catalog.types import Model
from t2sql.check.grain.algebra.declared import with_declarations
from t2sql.check.grain.algebra.facts import Facts, all_of
from t2sql.check.grain.algebra.relation import Filter, Owner, Relation, Term, Value, unknown_value, unlisted
from t2sql.check.syntax.conditions import tables_in

if TYPE_CHECKING:
    from t2sql.check.grain.operators.derivation import Derivation

_MAX_SIDES = 4


class Side:
    """Rows that may be missing: the optional side of an outer join, or a subquery's result."""

    def __init__(self, facts: Facts, row: int) -> None:
        self.facts = facts
        self.same = facts.bit()  # both rows have it, or neither has
        self.present = facts.bit()
        self.absent = facts.bit()
        facts.add(self.present, self.same)
        facts.add(self.absent, self.same | row)

    def value(self, inner: Value) -> Value:
        """`inner` as it is seen from outside: NULL where this side is missing."""
        facts = self.facts
        same, filled, empty = facts.bit(), facts.bit(), facts.bit()
        facts.add(same, inner.same)
        facts.add(inner.same | self.same, same)
        facts.add(same | inner.filled, self.same)
        facts.equate(filled, inner.filled | self.present)
        facts.add(empty, inner.empty)
        facts.add(empty | inner.filled, self.absent)
        outer = inner._replace(same=same, filled=filled, empty=empty, terms=inner.given(self.present))
        return outer._replace(range=None) if inner.range and inner.range.among else outer

    def unit(self, inner: Owner) -> Owner:
        return inner._replace(given=inner.given | self.present, absent=(*inner.absent, self.absent))


@dataclass(eq=False)
class Source:
    """One item of a FROM clause."""

    alias: str
    node: exp.Expr
    name: str
    facts: Facts
    relation: Relation  # its columns are yet to be moved by `offset`
    offset: int = 0
    model: Model | None = None
    sides: list[Side] = field(default_factory=list)  # that it is on, innermost first
    layers: dict[str, list[Value]] = field(default_factory=dict)  # each column, inside and outside each side
    _rest: Value | None = None  # `relation.rest`, once it has been moved

    @property
    def row(self) -> int:
        return self.relation.row

    def value(self, name: str) -> Value:
        if name not in self.layers:
            self.layers[name] = [self._column(name)]
        layers = self.layers[name]
        if not self.sides:
            return layers[0]
        for side in self.sides[len(layers) - 1 :]:
            layers.append(side.value(layers[-1]))
        return layers[len(self.sides)]

    def names(self) -> list[str]:
        declared = self.model.columns if self.model else ()
        return list(dict.fromkeys([*self.relation.columns, *declared, *filter(None, self.layers)]))

    def read(self) -> list[tuple[str, Value]]:
        """The columns that the query has used so far."""
        return [(name, layers[-1]) for name, layers in self.layers.items() if name]

    def move(self, bits: int) -> int:
        return bits << self.offset

    def _column(self, name: str) -> Value:
        """The empty name gives `rest`."""
        if listed := self.relation.columns.get(name):
            value = listed.moved(self.move, self.alias)
        elif self.relation.rest:
            self._rest = self._rest or self.relation.rest.moved(self.move, self.alias)
            value = unlisted(self.facts, self._rest, name)
        else:
            value = unknown_value(self.facts, f"{self.alias}.{name}")
        if self.model and name:
            value = with_declarations(self.facts, value, self.model, name, self.relation.units[0])
        return value


class Link:
    """How a subquery, or an outer join's ON, reads the query around it.

    It gets copies: what it asserts of them reaches the originals only where its rows are `present`.
    """

    def __init__(self, facts: Facts, outer: Scope | None) -> None:
        self.facts = facts
        self.outer = outer
        self.fixed = facts.bit()  # the two rows come from one evaluation
        self.present = facts.bit()
        self.reads: dict[str, int] = {}  # by alias
        self.guards: dict[str, int] = {}  # for the aliases that need something other than `present`
        self._copies: dict[Hashable, Value] = {}

    def value(self, outer: Value, alias: str) -> Value:
        self.reads[alias] = self.reads.get(alias, 0) | outer.same
        guard = self.guards.get(alias, self.present)
        if not guard:
            return outer
        key = (outer.same, outer.filled, guard)
        if key not in self._copies:
            facts = self.facts
            copy = self._copies[key] = Value(facts.bit(), facts.bit(), empty=facts.bit())
            facts.add(self.fixed, copy.same)
            facts.add(outer.same, copy.same)
            facts.add(outer.filled, copy.filled)
            for ours, theirs in (
                (copy.same, outer.same),
                (copy.filled, outer.filled),
                (copy.empty, outer.empty),
            ):
                facts.add(guard | ours, theirs)
        copy = self._copies[key]
        watches = tuple(watch._replace(given=watch.given | guard) for watch in outer.watches)
        return outer._replace(same=copy.same, filled=copy.filled, empty=copy.empty, watches=watches)

    @property
    def copied(self) -> int:
        """The two rows agree on all the copies."""
        return all_of(copy.same for copy in self._copies.values())

    def close(self) -> int:
        """Gives what two rows outside agree on if the subquery is evaluated alike for them."""
        reads = all_of(self.reads.values())
        self.facts.add(reads, self.fixed)
        self.facts.add(self.fixed | self.present, reads)
        return reads

    def detach(self) -> int:
        """From here on, a row may exist although those before did not. Gives the bit for those before."""
        before, self.present = self.present, self.facts.bit()
        self.facts.add(before, self.present)
        return before


@dataclass(eq=False)
class Scope:
    derivation: Derivation
    link: Link
    node: exp.Expr
    sources: dict[str, Source] = field(default_factory=dict)
    row: int = 0
    units: tuple[Owner, ...] = ()
    unkeyed: int = 0
    filters: list[Filter] = field(default_factory=list)
    values: dict[exp.Expr, Value] = field(default_factory=dict)  # of the expressions met so far
    conditions: dict[exp.Expr, int] = field(default_factory=dict)  # the bit for the rows that meet each
    merged: dict[frozenset[exp.Expr], Value] = field(default_factory=dict)  # COALESCE of FULL JOIN keys
    subqueries: dict[int, tuple[exp.Expr, Relation]] = field(default_factory=dict)
    is_join_condition: bool = False
    is_grouped: bool = False

    @property
    def facts(self) -> Facts:
        return self.link.facts

    @property
    def identity(self) -> int:
        return self.row | self.link.fixed

    def column(self, alias: str, name: str) -> Value:
        if alias in self.sources:
            return self.sources[alias].value(name)
        if self.link.outer is None:
            raise OuterReference
        return self.link.value(self.link.outer.column(alias, name), alias)

    def source(self, alias: str) -> Source | None:
        """In this FROM clause."""
        outer = self.link.outer
        return (outer if outer and self.is_join_condition else self).sources.get(alias)

    def subquery(self, node: exp.Expr) -> Relation:
        if id(node) not in self.subqueries:
            self.subqueries[id(node)] = (node, self.derivation.query(node, self))
        return self.subqueries[id(node)][1]

    def columns(self) -> Iterator[tuple[Source, str, Value]]:
        """Those that were read or may be in a key. None from deep in a chain of FULL JOINs: too costly."""
        for source in self.sources.values():
            names = dict.fromkeys([*source.relation.columns, *filter(None, source.layers)])
            for name in names if len(source.sides) <= _MAX_SIDES else ():
                yield source, name, source.value(name)

    def forget(self, aliases: set[str]) -> None:
        """These sources can now be NULL, so what was computed from them no longer stands."""
        for known in (self.values, self.conditions):
            for node in list(known):
                if tables_in(node) & aliases:
                    del known[node]


def computed(scope: Scope, inputs: list[Value], owned: tuple[Term, ...], type_: str | None = None) -> Value:
    """A function of `inputs` about which nothing more is known."""
    need = all_of(each.same for each in inputs)
    value = Value(scope.facts.bit() if need else 0, scope.facts.bit(), owned, type_)
    scope.facts.add(need, value.same)
    return value


class OuterReference(Exception):
    """A CTE reads the query around it, so it can't be derived on its own."""
