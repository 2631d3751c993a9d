"""A query's rows as a tree: each SELECT is made of its sources, and each UNION of its branches."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from sqlglot import exp

from t2sql.catalog.types import Model
from t2sql.check.assumptions import Condition
from t2sql.check.grain.algebra.facts import all_of, holds
from t2sql.check.grain.algebra.ranges import simple_conditions
from t2sql.check.grain.algebra.relation import Relation, Value
from t2sql.check.grain.algebra.scope import Scope, Source
from t2sql.check.syntax.conditions import tables_in


@dataclass(eq=False)
class Part:
    """`row` and the other bits that it gives are those of the whole tree's facts."""

    relation: Relation
    row: int
    offset: int = 0  # by which the bits inside it have moved
    source: Source | None = None  # None for the root, and for a branch
    outer: Part | None = None
    inner: list[Part] = field(init=False, default_factory=list)
    # What `conditions.py` has found for it.
    conditions: tuple[tuple[Condition, ...], bool] | None = None
    bounds: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        if union := self.relation.union:
            self.inner = [
                Part(each, each.row << self.offset, self.offset, None, self) for each in union.branches
            ]
        elif scope := self.relation.scope:
            self.inner = [
                Part(each.relation, each.row << self.offset, self.offset + each.offset, each, self)
                for each in scope.sources.values()
            ]

    @property
    def model(self) -> Model | None:
        return self.source.model if self.source else None

    @property
    def scope(self) -> Scope | None:
        return self.relation.scope

    @cached_property
    def is_group(self) -> bool:
        """Its rows are groups or distinct rows, so they have a key of their own."""
        if self.relation.union:
            return bool(self.relation.union.node.args.get("distinct"))
        units = self.scope.units if self.scope else ()
        is_own = len(units) == 1 and units[0].trait == "group" and not units[0].path
        # An aggregate reads the rows of its own SELECT before they are grouped.
        return is_own and (self.outer is not None or holds(units[0].row, self.row))

    @property
    def is_summarised(self) -> bool:
        """A CTE that was too large to keep whole."""
        is_cte = (
            self.source is not None
            and self.source.node.meta_get("cte")
            and not self.source.node.args.get("pivots")
        )
        return bool(is_cte) and not (self.scope or self.relation.union)

    @cached_property
    def bits(self) -> int:
        """The rows in it, those that a model carries inside included."""
        if self.model and self.outer and self.outer.scope:
            size = self.outer.scope.derivation.template(self.model.name).facts.size
            return ((1 << size) - 1) << self.offset
        return self.row | all_of(each.bits for each in self.inner)

    @cached_property
    def switches(self) -> int:
        """The bits that say that an optional side is there, a branch is chosen, or a key may be guessed."""
        found = all_of(each.switches for each in self.inner)
        if self.source and self.outer:
            sides = all_of(side.present for side in self.source.sides)
            found |= (sides | self.relation.unkeyed) << self.outer.offset
        return found | (self.relation.union.chosen << self.offset if self.relation.union else 0)

    @cached_property
    def around(self) -> tuple[Part, ...]:
        """Itself and the parts around it, innermost first."""
        return (self, *self.outer.around) if self.outer else (self,)

    @cached_property
    def models(self) -> tuple[str, ...]:
        names = {name for each in self.inner for name in each.models}
        return (self.model.name,) if self.model else tuple(sorted(names))

    @cached_property
    def columns(self) -> dict[str, tuple[Value, int]]:
        """Each as it is inside any outer join, and the offset of its bits."""
        found = {name: (value, self.offset) for name, value in self.relation.columns.items()}
        if self.source and self.outer:
            found |= {name: (each[0], self.outer.offset) for name, each in self.source.layers.items() if name}
        return found

    def same(self, name: str) -> int:
        value, by = self.columns[name]
        return value.same << by

    def filled(self, name: str) -> int:
        value, by = self.columns[name]
        return value.filled << by

    def determined(self, known: int) -> list[str]:
        return [name for name, (value, by) in self.columns.items() if holds(value.same << by, known)]

    def undetermined(self, known: int) -> Iterator[Part]:
        """Inner parts first, in the order of the FROM clause."""
        if not holds(self.row, known):
            for each in self.inner:
                yield from each.undetermined(known)
            yield self

    def walk(self) -> Iterator[Part]:
        yield self
        for each in self.inner:
            yield from each.walk()

    @cached_property
    def joins(self) -> list[tuple[exp.Expr, list[exp.Expr]]]:
        """The joins that relate it to the sources beside it, its own first, each with its conditions.

        For an inner join, a WHERE that relates two sources is as good as its ON.
        """
        scope = self.outer.scope if self.outer else None
        if self.source is None or scope is None or len(scope.sources) < 2:
            return []
        alias = self.source.alias
        found: list[tuple[exp.Expr, list[exp.Expr]]] = []
        relating = [(each, tables) for each in where_of(scope) if len(tables := tables_in(each)) > 1]
        for join in joins_in(scope):
            conditions = simple_conditions(join.args.get("on"))
            if not join.side:
                conditions += [each for each, tables in relating if join.this.alias in tables]
            conditions = [each for each in conditions if alias in tables_in(each)]
            if join.this is self.source.node:
                found.insert(0, (join, conditions))
            elif conditions:
                found.append((join, conditions))
        return found

    @property
    def is_brought_in(self) -> bool:
        """By a join of its own, as opposed to standing first in FROM."""
        return bool(self.joins and self.source and self.joins[0][0].this is self.source.node)

    @property
    def is_optional(self) -> bool:
        return bool(self.joins and self.source and self.source.sides)

    def is_reached(self, known: int) -> bool:
        """One of its joins has all its values from the other side, so only one row should match."""
        return not self.joins or any(holds(bits, known) for bits in self._met)

    def met_with(self, conditions: list[exp.Expr]) -> int:
        """The two rows agree on the other tables' columns in these conditions."""
        if self.source is None or self.outer is None or self.outer.scope is None:
            return 0
        sources, columns = (
            self.outer.scope.sources,
            (c for each in conditions for c in each.find_all(exp.Column)),
        )
        others = (c for c in columns if c.table != self.source.alias and c.table in sources)
        layers = filter(None, (sources[c.table].layers.get(c.name) for c in others))
        return all_of(each[0].same for each in layers) << self.outer.offset

    @cached_property
    def _met(self) -> list[int]:
        return [self.met_with(conditions) for _, conditions in self.joins]


def joins_in(scope: Scope) -> list[exp.Join]:
    return [join for join in scope.node.args.get("joins") or () if join.kind not in ("SEMI", "ANTI")]


def where_of(scope: Scope) -> list[exp.Expr]:
    where = scope.node.args.get("where")
    return simple_conditions(where.this if where else None)


def root_of(scope: Scope, row: int) -> Part:
    """The rows of a SELECT, at the step of it whose rows `row` identifies."""
    return Part(Relation({}, row, (), scope=scope), row)
