"""What the parts of one statement share while it is being built."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date

from sqlglot import exp

from t2sql.errors import Stop
from t2sql.query.dialect import Expr, Sql
from t2sql.query.graph import JoinGraph
from t2sql.query.reading import Reader
from t2sql.query.types import Output, Query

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


@dataclass
class Draft:
    graph: JoinGraph
    sql: Sql
    reader: Reader
    today: date
    build: Callable[["Draft", Query], Built]  # for a query inside a query
    ctes: list[exp.CTE] = field(default_factory=list)
    notes: dict[str, None] = field(default_factory=dict)
    inner_limits: dict[Query, None] = field(default_factory=dict)
    overlapping: bool = False  # some row is in more than one group
    measures: int = 0
    cte_names: Names = field(default_factory=Names)

    def spend(self) -> None:
        """Each nested share or change doubles the work."""
        self.measures += 1
        if self.measures > _MAX_MEASURES:
            raise Stop(
                "refused", "unsupported", f"The query computes more than {_MAX_MEASURES} figures. Split it."
            )

    def note(self, key: str, /, **parts: object) -> None:
        self.notes[self.reader.say(f"note.{key}", **parts)] = None

    def first_column(self, query: Query) -> Expr:
        """A subquery of the query's first column."""
        built = self.build(self, query)
        if built.ranked_by:
            self.inner_limits[query] = None
        return self._subquery(built, "chosen")

    def one_number(self, query: Query) -> Expr:
        built = self.build(self, query)
        if len(query.measures) != 1 or query.groups or query.rows_of or built.outputs[0].role != "measure":
            reason = "A query to compare with must give one number: one measure, and no groups."
            raise Stop("refused", "unsupported", reason)
        return self._subquery(built, "overall")

    def reserve(self, wish: str) -> str:
        """A name for a CTE, which must not hide a model."""
        return self.cte_names.take(f"{wish}_result" if wish in self.graph.catalog.models else wish)

    def define(self, name: str, select: exp.Query) -> str:
        self.ctes.append(exp.CTE(this=select, alias=self.sql.table_alias(name)))
        return name

    def _subquery(self, built: Built, prefix: str) -> Expr:
        column = built.outputs[0].name
        source = self.define(self.reserve(f"{prefix}_{column}"), built.select)
        select = exp.Select(expressions=[self.sql.ref(column, source)])
        return exp.Subquery(this=select.from_(self.sql.named_table(source), copy=False))
