"""Small look-ups that tell whether two readings give the same number on this data."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date

from t2sql.errors import Stop
from t2sql.plan.values import ValueIndex
from t2sql.query.compiler import Compiler
from t2sql.query.types import Query


@dataclass
class Probes:
    """They run under the cost limits, and are cached as values are."""

    compiler: Compiler
    values: ValueIndex
    today: date
    _counts: dict[Query, int | None] = field(default_factory=dict)

    def count(self, query: Query) -> int | None:
        """None if it cannot be compiled or run."""
        if query not in self._counts:
            self._counts[query] = None
            with suppress(Stop):
                self._counts[query] = self.values.count(self.compiler.compile(query, self.today).sql)
        return self._counts[query]

    def give_same_rows(self, one: Query, other: Query) -> bool:
        """Then the answer is right whichever was meant. Only the verdict is kept, never the rows."""
        with suppress(Stop):
            return self.values.are_alike(*(self.compiler.compile(it, self.today).sql for it in (one, other)))
        return False

    def held(self, model: str, column: str) -> list[str]:
        return self.values.column(model, column) or []
