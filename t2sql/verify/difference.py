"""Naming how two unequal results differ."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from t2sql.text import counted, shortened
from t2sql.verify.cells import Cell, Same, coarse, sort_key

Row = tuple[Cell, ...]


@dataclass(frozen=True)
class ResultColumn:
    name: str
    cells: list[Cell]

    @cached_property
    def sorted_cells(self) -> list[Cell]:
        return sorted(self.cells, key=sort_key)

    @cached_property
    def tally(self) -> Counter[Cell]:
        return Counter(map(coarse, self.cells))

    @cached_property
    def is_numeric(self) -> bool:
        return any(isinstance(cell, Decimal) for cell in self.cells)


def describe_difference(want: list[ResultColumn], got: list[ResultColumn], same: Same) -> str:
    pairs = _likeliest_pairs(want, got)
    names = [ours.name for ours, _ in pairs]
    wanted, given = (list(zip(*(pair[side].cells for pair in pairs), strict=True)) for side in (0, 1))
    keys = _key_places(pairs)
    unmatched: dict[Row, list[Row]] = defaultdict(list)
    for row in _without(given, wanted):
        unmatched[tuple(coarse(row[at]) for at in keys)].append(row)
    missing, cells = [], []
    for row in _without(wanted, given):
        if partners := unmatched[tuple(coarse(row[at]) for at in keys)]:
            partner = partners.pop(0)
            cells += [(row, partner, at) for at in range(len(row)) if not same(row[at], partner[at])]
        else:
            missing.append(row)
    extra = [row for rows in unmatched.values() for row in rows]

    parts = []
    if cells:
        row, partner, at = cells[0]
        where = " and ".join(f"{names[key]} is {_shown(row[key])}" for key in keys)
        example = f"{names[at]} is {_shown(partner[at])}, expected {_shown(row[at])}"
        parts.append(f"{counted(len(cells), 'differing cell')}: {example}" + f", where {where}" * bool(where))
    for label, rows in (("missing row", missing), ("extra row", extra)):
        if rows:
            parts.append(f"{counted(len(rows), label)}, such as ({', '.join(map(_shown, rows[0]))})")
    return "; ".join(parts) or "differing cells: the rows do not agree"


def _likeliest_pairs(
    want: list[ResultColumn], got: list[ResultColumn]
) -> list[tuple[ResultColumn, ResultColumn]]:
    def likeness(places: tuple[int, int]) -> tuple[object, ...]:
        ours, theirs = want[places[0]], got[places[1]]
        shared = (ours.tally & theirs.tally).total()
        named_alike = ours.name.lower() == theirs.name.lower()
        return ours.is_numeric == theirs.is_numeric, named_alike, shared, places  # Measures stand last.

    chosen: dict[int, int] = {}
    for w, g in sorted(((w, g) for w in range(len(want)) for g in range(len(got))), key=likeness)[::-1]:
        if w not in chosen and g not in chosen.values():
            chosen[w] = g
    return [(want[w], got[chosen[w]]) for w in sorted(chosen)]


def _key_places(pairs: Sequence[tuple[ResultColumn, ResultColumn]]) -> list[int]:
    """The columns that say which row is which: the text ones, or else the first."""
    if len(pairs[0][0].cells) == len(pairs[0][1].cells) == 1:
        return []
    return [at for at, (ours, _) in enumerate(pairs) if not ours.is_numeric] or [0]


def _without(rows: list[Row], others: list[Row]) -> list[Row]:
    spare = Counter(tuple(map(coarse, row)) for row in others)
    kept = []
    for row in rows:
        key = tuple(map(coarse, row))
        spare[key] -= 1
        if spare[key] < 0:
            kept.append(row)
    return kept


def _shown(cell: Cell) -> str:
    if isinstance(cell, str):
        return repr(shortened(cell))
    digits = "NULL" if cell is None else format(coarse(cell), "f")
    return digits.rstrip("0").rstrip(".") if "." in digits else digits
