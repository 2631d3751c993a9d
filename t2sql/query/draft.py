"""What the parts of one statement share while it is being built."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from sqlglot import exp

from t2sql.errors import Stop
from t2sql.query.compiled import Output
from t2sql.query.graph import JoinGraph
from t2sql.query.reading import Reader
from t2sql.query.sql.dialect import Sql
from t2sql.query.sql.expressions import Expr
from t2sql.query.types import Group, Measure, Query, Stage

_MAX_MEASURES = 100
_MAX_NAME = 56  # PostgreSQL cuts names at 63 bytes


class Names:
    """Hands out each name once."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)

    def take(self, *wishes: str) -> str:
        """The first wish that is free, or else the last one with a number."""
        wishes = tuple(wish.encode()[:_MAX_NAME].decode(errors="ignore").lower() for wish in wishes)
        numbered = (f"{wishes[-1]}_{number}" for number in range(2, len(self._taken) + 3))
        name = next(name for names in (wishes, numbered) for name in names if name not in self._taken)
        self._taken.add(name)
        return name


@dataclass(frozen=True)
class Built:
    select: exp.Select
    outputs: list[Output]
    ranked_by: Sequence[Expr] = ()  # the values that decide which rows its LIMIT keeps
    parts: Sequence[Group | Measure] = ()  # what its first outputs show


@dataclass(frozen=True)
class Cte:
    """A query that is a CTE of the statement."""

    name: str
    outputs: Sequence[Output]
    parts: Sequence[Group | Measure]
    overlapping: bool


@dataclass
class SqlDraft:
    graph: JoinGraph
    sql: Sql
    reader: Reader
    today: date
    build: Callable[["SqlDraft", Query], Built]  # for a query inside a query
    ctes: list[exp.CTE] = field(default_factory=list)
    notes: dict[str, None] = field(default_factory=dict)
    inner_limits: dict[Query, None] = field(default_factory=dict)
    version_counts: dict[tuple[str, Query], None] = field(default_factory=dict)
    overlapping: bool = False  # some row is in more than one group
    measures: int = 0
    cte_names: Names = field(default_factory=Names)
    stages: dict[str, Stage] = field(default_factory=dict)
    tables: dict[tuple[Query, tuple[str, ...]], Cte] = field(default_factory=dict)

    def spend(self) -> None:
        """Each nested share or change doubles the work."""
        self.measures += 1
        if self.measures > _MAX_MEASURES:
            raise Stop(
                "refused", "unsupported", f"The query computes more than {_MAX_MEASURES} figures. Split it."
            )

    def note(self, key: str, /, **parts: object) -> None:
        self.notes[self.reader.say(f"note.{key}", **parts)] = None

    def table(self, query: Query, wish: str, columns: tuple[str, ...] = ()) -> Cte:
        """`columns` rename its output. A `wish` that ends in `_` is followed by the last column's name."""
        if (query, columns) not in self.tables:
            outer, self.overlapping = self.overlapping, False
            built = self.build(self, query)
            if built.ranked_by:
                self.inner_limits[replace(query, stages=(*self.stages.values(), *query.stages))] = None
            elif not built.select.args.get("limit"):
                built.select.set("order", None)
            name = self.define(self.reserve(wish + built.outputs[-1].name * wish.endswith("_")), built.select)
            table = Cte(name, built.outputs, built.parts, self.overlapping)
            self.tables[query, columns] = self._renamed(table, columns) if columns else table
            self.overlapping = outer
        return self.tables[query, columns]

    def first_column(self, query: Query) -> Expr:
        """A subquery of the query's first column."""
        return self._subquery(self.table(query, "chosen_"))

    def one_number(self, query: Query) -> Expr:
        table = self.table(query, "overall_")
        if len(query.measures) != 1 or query.groups or query.rows_of or table.outputs[0].role != "measure":
            reason = "A query to compare with must give one number: one measure, and no groups."
            raise Stop("refused", "unsupported", reason)
        return self._subquery(table)

    def reserve(self, wish: str) -> str:
        """A name for a CTE, which must not hide a model."""
        return self.cte_names.take(f"{wish}_result" if wish in self.graph.catalog.models else wish)

    def define(self, name: str, select: exp.Query) -> str:
        self.ctes.append(exp.CTE(this=select, alias=self.sql.table_alias(name)))
        return name

    def _subquery(self, table: Cte) -> Expr:
        return exp.Subquery(this=self.sql.select_from(table.name, [table.outputs[0].name]))

    def _renamed(self, table: Cte, columns: tuple[str, ...]) -> Cte:
        names = list(map(Names().take, columns))
        if names != [name.lower() for name in columns] or len(names) != len(table.parts) or "" in names:
            own = ", ".join(output.name for output in table.outputs[: len(table.parts)])
            reason = f"A stage's `columns` need one short name of its own for each of: {own}."
            raise Stop("refused", "unsupported", reason)
        pairs = list(zip(table.outputs, names, strict=False))
        values = [self.sql.alias(self.sql.ref(output.name, table.name), name) for output, name in pairs]
        name = self.define(
            self.reserve(f"{table.name}_named"), self.sql.select_from(table.name).select(*values)
        )
        return replace(table, name=name, outputs=[replace(output, name=name) for output, name in pairs])
