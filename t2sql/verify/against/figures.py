"""The figures that differ between two results of one query."""

from collections import Counter
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from t2sql.answer import Answer
from t2sql.explain.contributions import ZERO, Figure, Side, difference, split_change
from t2sql.present.comparison import relative_change
from t2sql.present.shape import Shape, is_figure
from t2sql.query.compiled import Output
from t2sql.text import shortened
from t2sql.verify.cells import Cell, Same, coarse, comparable

Key = tuple[Cell, ...]
_Table = dict[Key, tuple[Any, ...]]


@dataclass(frozen=True)
class Movement:
    """One figure on both sides. None: that side has no such row, or NULL."""

    measure: str
    group: str  # empty for the whole
    before: Any
    after: Any
    difference: Decimal | None
    relative: Decimal | None
    fraction: bool = False
    share: Decimal | None = None  # of the difference in the whole


@dataclass(frozen=True)
class Movements:
    total: Movement | None  # where the rows add up to one
    figures: tuple[Movement, ...]  # the largest first
    by: str = ""  # what the rows are grouped by


def movement(output: Output, group: str, before: Any, after: Any, whole: Decimal | None = None) -> Movement:
    """A missing figure counts as 0 only where figures add up."""
    known = [value for value in (before, after) if value is not None or not output.additive]
    if not all(map(is_figure, known)):
        return Movement(output.label, group, before, after, None, None, output.fraction)
    change = difference(before, after)
    relative = None if output.fraction else relative_change(before, after)
    share = round(change / whole, 6) if whole else None
    return Movement(
        output.label, group, before, after, change, relative and round(relative, 6), output.fraction, share
    )


def movements(before: Answer, after: Answer, same: Same) -> Movements:
    """Columns are paired by name, and rows by their groups. The order of rows does not count."""
    if not (pairs := _paired_columns(before, after)):
        names = ", ".join(before.columns), ", ".join(after.columns)
        return Movements(None, (movement(Output("", "columns", "group"), "", *names),))
    old = [tuple(row[at] for at, _ in pairs) for row in before.rows]
    new = [tuple(row[at] for _, at in pairs) for row in after.rows]
    # What the columns of free SQL are is guessed from the rows of both sides.
    outputs = tuple(after.outputs[at] for _, at in pairs) if after.outputs else ()
    columns = tuple(after.columns[at] for _, at in pairs)
    shape = Shape.of(replace(after, columns=columns, outputs=outputs, rows=old + new))
    is_one_row = len(old) == len(new) == 1
    measures = shape.columns("measure") or list(range(len(pairs))) * is_one_row
    keys = [at for at in range(len(pairs)) if at not in measures]
    tables = _by_key(old, keys), _by_key(new, keys)
    if measures and (len(tables[0]), len(tables[1])) == (len(old), len(new)):
        return _of_groups(shape, tables, measures, keys, same)
    return _of_whole_rows(shape, old, new)


def _of_groups(
    shape: Shape, tables: tuple[_Table, _Table], measures: list[int], keys: list[int], same: Same
) -> Movements:
    rows = tables[0] | tables[1]
    names = (shape.naming(list(rows.values())) or keys) if keys else []
    found: list[Movement] = []
    totals: list[Movement | None] = []
    for at in measures:
        output = shape.outputs[at]
        old, new = ({key: row[at] for key, row in table.items()} for table in tables)
        if moved := [key for key in rows if not same(comparable(old.get(key)), comparable(new.get(key)))]:
            totals.append(total := _total(output, [old, new]) if keys else None)
            whole = total.difference if total else None
            figures = (
                movement(output, _name(shape, rows[it], names), old.get(it), new.get(it), whole)
                for it in moved
            )
            found += sorted(figures, key=lambda each: -abs(each.difference or ZERO))
    if not keys:  # Figures in different units are ranked by how far they moved.
        found.sort(key=lambda each: -abs(each.relative or ZERO))
    by = shape.words.listed(shape.outputs[at].label for at in names)
    return Movements(totals[0] if totals else None, tuple(found), by)


def _paired_columns(before: Answer, after: Answer) -> list[tuple[int, int]]:
    """A column that only one side has, as after `select *`, holds no figure that moved."""
    if len(before.columns) == len(after.columns) and (
        before.columns == after.columns or set(before.columns) != set(after.columns)
    ):
        return [(at, at) for at in range(len(after.columns))]
    return [
        (before.columns.index(name), at) for at, name in enumerate(after.columns) if name in before.columns
    ]


def _by_key(rows: list[tuple[Any, ...]], keys: list[int]) -> _Table:
    return {tuple(comparable(row[at]) for at in keys): row for row in rows}


def _name(shape: Shape, row: tuple[Any, ...], keys: list[int]) -> str:
    return shortened(shape.name(row, keys))


def _total(output: Output, cells: list[dict[Key, Any]]) -> Movement | None:
    values = [[value for value in side.values() if value is not None] for side in cells]
    if not output.additive or not all(is_figure(value) for side in values for value in side):
        return None
    sides = (
        Side(Figure(sum(each)), {key: Figure(value) for key, value in side.items()})
        for each, side in zip(values, cells, strict=True)
    )
    split = split_change(*sides)
    return movement(output, "", split.before, split.after) if split else None


def _of_whole_rows(shape: Shape, old: list[tuple[Any, ...]], new: list[tuple[Any, ...]]) -> Movements:
    """For a list, or rows that nothing tells apart: how many times each side has each row."""
    every = list(range(len(shape.outputs)))

    def key(row: tuple[Any, ...]) -> Key:
        return tuple(coarse(comparable(cell)) for cell in row)

    rows, counts = {key(row): row for row in (*old, *new)}, [Counter(map(key, side)) for side in (old, new)]
    output = Output("", "rows", "measure", additive=True)
    figures = [
        movement(output, _name(shape, row, every), counts[0][it], counts[1][it])
        for it, row in rows.items()
        if counts[0][it] != counts[1][it]
    ]
    return Movements(movement(output, "", len(old), len(new)) if figures else None, tuple(figures), "row")
