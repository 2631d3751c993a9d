"""What the parts of the binder share, and what they gather."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from sqlglot import exp

from t2sql.check.bind.scope import Binding, Field, Name, Origins, Relation, Scope, Source, folder
from t2sql.check.bind.tables import Tables
from t2sql.check.rejection import Rejected, did_you_mean, invalid
from t2sql.check.syntax.script import Script, too_large

MAX_ADDED_NODES = 40_000

# "maybe": an engine could take the name for this column too, though we don't.
Way = Literal["name", "whole", "maybe"]


@dataclass(slots=True)
class Read:
    origins: Origins
    node: exp.Expr
    way: Way


class Context(ABC):
    def __init__(self, script: Script, tables: Tables) -> None:
        self.script = script
        self.tables = tables
        self.dialect = script.dialect
        self.fold = folder(script.dialect)
        self.reads: list[Read] = []
        self.sources: list[Source] = []
        self.bound: dict[int, tuple[exp.Column, Field]] = {}  # by the id of the node
        self.unexpanded: list[exp.Expr] = []  # column patterns and the like, left as they were parsed
        self.flow: list[Origins] = []  # into the expression being bound
        self._added_nodes = 0

    @abstractmethod
    def bind_query(self, query: exp.Expr, outer: Scope | None) -> Relation: ...

    def read(self, origins: Origins, node: exp.Expr, way: Way = "name") -> None:
        if origins:
            self.reads.append(Read(origins, node, way))
            if way != "maybe":
                self.flow.append(origins)

    def read_whole(self, relation: Relation, node: exp.Expr) -> None:
        """A star reads nothing by itself. Its columns count as read where all of them get used."""
        for each in relation.fields.values():
            self.read(each.origins, each.star or node, "whole")
        self.read(relation.unlisted_origins, node, "whole")

    def column(self, source: Source, field: Field) -> exp.Column:
        column = exp.Column(this=field.name.identifier(), table=source.alias.identifier())
        if field.unresolved:
            column.meta["unresolved"] = True
        self.bound[id(column)] = (column, field)
        return column

    def expression_of(self, binding: Binding) -> exp.Expr:
        first, *others = (self.column(source, field) for source, field in binding)
        return exp.Coalesce(this=first, expressions=others) if others else first

    def note_twins(self, column: exp.Expr, binding: Binding, scope: Scope) -> None:
        """A column that USING merged is no more the left table's than the right one's."""
        twins = scope.twins.get(binding[0][1].name.lower, ())
        if twins and twins[0] == binding[0] and not any(field.unresolved for _, field in twins):
            column.meta["twins"] = [(source.alias.lower, field.name.lower) for source, field in twins]

    def copy_of(self, expression: exp.Expr) -> exp.Expr:
        """Counted, since `a + a as b, b + b as c, ...` doubles with each alias."""
        nodes = list(expression.walk())
        self.grow(len(nodes))
        copy = expression.copy()
        for node, twin in zip(nodes, copy.walk(), strict=True):
            if isinstance(twin, exp.Column) and id(node) in self.bound:
                self.bound[id(twin)] = (twin, self.bound[id(node)][1])
        return copy

    def grow(self, nodes: int) -> None:
        self._added_nodes += nodes
        if self._added_nodes > MAX_ADDED_NODES:
            raise too_large(f"grows past {MAX_ADDED_NODES:,} terms once its stars and aliases are expanded")

    def unknown_column(self, name: Name, node: exp.Expr, sources: Iterable[Source]) -> Rejected:
        sources = list(sources)
        known = [
            f'"{each.name.text}"' if each.name.quoted else each.name.text
            for source in sources
            for each in source.fields.values()
            if self.tables.may_name(each.origins)
        ]
        place = ", ".join(source.alias.text for source in sources[:5] if source.key)
        message = f"There is no column {name.text}" + (f" in {place}." if place else ".")
        listing = f"The columns are: {', '.join(dict.fromkeys(known))}." if 0 < len(known) <= 30 else None
        return invalid(
            "unknown-column", message, self.script.span(node), did_you_mean(name.text, known) or listing
        )
