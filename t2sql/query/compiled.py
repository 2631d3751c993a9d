"""What the compiler makes of a `Query`: its SQL, and what a reader of the rows must know."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from t2sql.query.types import Grain, Query


@dataclass(frozen=True)
class Output:
    """What one result column is, so that a summary or chart treats it rightly."""

    name: str
    label: str
    role: Literal["time", "group", "measure", "detail", "as_of"]  # as_of: the date that a balance stands on
    grain: Grain | None = None
    additive: bool = False  # its rows add up to a true total
    fraction: bool = False  # shown as a percentage
    fiscal: bool = False  # its years or quarters are fiscal ones
    year_number: bool = False  # its values are years, as numbers
    bucket: bool = False  # bands of a number, in their order: text, or else each band's lower end
    bucket_width: float | None = None  # where the values are lower ends
    elapsed: str | None = None  # it counts these units since a start, such as months since a first order


@dataclass(frozen=True)
class Lookahead:
    """A top-N query with one row more, and with the values that it ranks by after its own columns."""

    sql: str
    limit: int  # N
    width: int  # the number of its own columns

    def ends_in_tie(self, rows: Sequence[tuple[Any, ...]]) -> bool:
        if len(rows) <= self.limit:
            return False
        last, following = rows[self.limit - 1], rows[self.limit]
        return all(map(_same_rank, last[self.width :], following[self.width :]))


@dataclass(frozen=True)
class Compiled:
    sql: str
    reading: str  # the query in plain words
    outputs: tuple[Output, ...]
    notes: tuple[str, ...] = ()  # what a reader must know, such as how a cumulative metric is sampled
    lookahead: Lookahead | None = None
    inner_limits: tuple[Query, ...] = ()  # the top-N queries inside its conditions
    query: Query | None = None  # as it was compiled: its fiscal periods have their dates
    coverage: Query | None = None  # for a series over time: see `coverage.covered`
    # By versioned model, a count over its join. Unless the gate passes it, a row may be in several groups.
    version_counts: tuple[tuple[str, Query], ...] = ()


def _same_rank(left: object, right: object) -> bool:
    """Sums of floats differ in their last digits with the order of adding."""
    if isinstance(left, float) and isinstance(right, float):
        return math.isclose(left, right, rel_tol=1e-12) or (math.isnan(left) and math.isnan(right))
    return left == right
