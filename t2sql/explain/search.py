"""Querying two sides by one dimension after another, for those that account for their difference."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, Literal

from t2sql.catalog.types import Catalog
from t2sql.errors import INTERRUPTIONS, Stop
from t2sql.explain.contributions import Figure, Part, Side, Split, merged, split_change
from t2sql.explain.measures import denominator_of, may_add_up
from t2sql.explain.standing import Sample, Standing, standings
from t2sql.query.reading import Reader
from t2sql.query.types import Group, Query

MAX_PARTS = 10
_FEW_VALUES = 200

# Runs a query through the gate and the limits. None if the result was cut. May raise Stop.
Fetch = Callable[[Query], list[tuple[Any, ...]] | None]
Unfit = Literal["overlap", "many", "single", "stopped"]


@dataclass(frozen=True)
class Breakdown:
    """A change, by one dimension. The contributions of `parts` and `rest` add up to it exactly."""

    dimension: Group
    label: str
    before: Decimal
    after: Decimal
    change: Decimal
    parts: tuple[Part, ...]  # the largest first
    rest: Part | None  # its `value` is the number of groups in it
    leaders: tuple[Part, ...]  # those that stand out
    mix: Decimal | None = None
    rate: Decimal | None = None


@dataclass(frozen=True)
class Skipped:
    label: str
    why: Unfit
    reason: str = ""  # of a stop


@dataclass(frozen=True)
class DimensionSearch:
    """The one measure of `query`, on two sides."""

    query: Query
    catalog: Catalog
    sides: tuple[Fetch, Fetch]
    language: str = "en"

    @property
    def is_ratio(self) -> bool:
        return denominator_of(self.query.measures[0], self.catalog) is not None

    @property
    def can_split(self) -> bool:
        return self.is_ratio or may_add_up(self.query.measures[0], self.catalog)

    def totals(self) -> tuple[Figure, Figure]:
        before, after = (fetch(self.by(None)) or [(None, None)] for fetch in self.sides)
        return self._figure(before[0]), self._figure(after[0])

    def by(self, dimension: Group | None) -> Query:
        measure = self.query.measures[0]
        denominator = denominator_of(measure, self.catalog)
        measures = (measure, denominator) if denominator else (measure,)
        return replace(self.query, measures=measures, groups=(dimension,) if dimension else ())

    def breakdowns(
        self, totals: tuple[Figure, Figure], dimensions: Sequence[Group], sample: Sample | None = None
    ) -> tuple[list[Breakdown], list[Skipped]]:
        """The most telling first. It takes at most two queries for each dimension."""
        # A column with a value for nearly every row is no dimension.
        most = max(_FEW_VALUES, max(sample.rows_before, sample.rows_after) // 2 if sample else 0)
        found = {dimension: self._split(totals, dimension, most) for dimension in dimensions}
        splits = {dimension: each for dimension, each in found.items() if isinstance(each, Split)}
        judged = zip(splits.items(), standings(list(splits.values()), sample), strict=True)
        ranked = sorted(judged, key=lambda each: (not each[1].leaders, -each[1].strength))
        skipped = [each for each in found.values() if isinstance(each, Skipped)]
        return [_breakdown(it, self.label(it), split, standing) for (it, split), standing in ranked], skipped

    def label(self, dimension: Group) -> str:
        """With its model, since several that are tried may have a column of its name."""
        reader = Reader(self.catalog, self.language)
        return (
            reader.field(dimension.field)
            if dimension.field and not dimension.part
            else reader.group(dimension)
        )

    def _split(self, totals: tuple[Figure, Figure], dimension: Group, most: int) -> Split | Skipped:
        sides = []
        for fetch, total in zip(self.sides, totals, strict=True):
            try:
                rows = fetch(self.by(dimension))
            except Stop as stop:
                if stop.failure in INTERRUPTIONS:
                    raise
                return Skipped(self.label(dimension), "stopped", stop.reason)
            if rows is None or len(rows) > most or not all(isinstance(row[0], Hashable) for row in rows):
                return Skipped(self.label(dimension), "many")
            sides.append(Side(total, {row[0]: self._figure(row[1:]) for row in rows}))
        split = split_change(*sides, ratio=self.is_ratio)
        if split is None:
            return Skipped(self.label(dimension), "overlap")
        return split if len(split.parts) > 1 else Skipped(self.label(dimension), "single")

    def _figure(self, cells: Sequence[Any]) -> Figure:
        return Figure(cells[0], cells[1] if self.is_ratio else None)


def _breakdown(dimension: Group, label: str, split: Split, standing: Standing) -> Breakdown:
    shown = split.parts if len(split.parts) <= MAX_PARTS + 1 else split.parts[:MAX_PARTS]
    others, whole = split.parts[len(shown) :], merged(split.parts, None)
    rest = merged(others, len(others)) if others else None
    figures = split.before, split.after, split.change
    return Breakdown(dimension, label, *figures, shown, rest, standing.leaders, whole.mix, whole.rate)
