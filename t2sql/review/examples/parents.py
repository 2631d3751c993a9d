"""The tables that a model reads: which of their columns matter, and what their tests demand of any rows."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, product
from typing import Any

from sqlglot import exp

from t2sql.catalog.types import ColumnKind, Key
from t2sql.check.bind.scope import Origin, Origins
from t2sql.review.examples.sandbox import Sandbox
from t2sql.review.examples.values import (
    PERIOD,
    Row,
    converted,
    first_value,
    guessed_types,
    is_id,
    kind_of,
    shifted,
)
from t2sql.review.row_ids import amounts_in
from t2sql.review.steps import Steps

Data = dict[str, tuple[Row, ...]]  # by model
KeysOf = Callable[[str], Sequence[Key]]

FEW_COLUMNS = 5  # A table of which no more are read has them all filled, to be easier to follow.
_DECIDING = (exp.Where, exp.Group, exp.Having, exp.Qualify, exp.Window, exp.Unnest, exp.Lateral)


class Parents:
    """`shown` are more columns to fill, and `call` an aggregate whose amounts should stand out.

    `unjoined` names columns that a join lacks. The corrected model will read them, so all tables get them.
    """

    def __init__(
        self,
        steps: Steps,
        sandbox: Sandbox,
        keys_of: KeysOf,
        shown: Origins,
        call: exp.Expr | None,
        unjoined: set[str],
    ) -> None:
        self._steps, self._models = steps, steps.catalog.models
        result = steps.reference(steps.result)
        self.names = steps.models_read(result)
        self.keys = {name: [key for key in keys_of(name) if key.proves] for name in self.names}
        self._links = [
            join
            for join in steps.catalog.joins
            if join.enforced and {join.child, join.parent} <= {*self.names} and join.child != join.parent
        ]
        self._equal: dict[Origin, set[Origin]] = {}
        self._constants: dict[Origin, list[Any]] = defaultdict(list)
        self.ranges: dict[str, tuple[str, str]] = {}  # a table's columns for the start and end of a period
        self._read_comparisons(result)
        self._amounts = {it for column in (amounts_in(call) if call else ()) for it in steps.origins(column)}
        self._decisive = {*shown, *self._deciding(result)}
        self._needed = {*self._decisive, *self._demanded()}
        for column in sorted(unjoined):
            cells = frozenset((name, column) for name in self.names if column in sandbox.types(name))
            self._needed |= cells
            self._equate(cells, None)
        self.kinds = self._kinds(result, sandbox)

    def first_rows(self, *, sparse: bool = False) -> Data:
        """One for each table, as alike as they can be. `sparse` fills only the columns that matter."""
        rows = {
            name: {
                it: self._first_value(name, it) for it in columns if not sparse or (name, it) in self._needed
            }
            for name, columns in self.kinds.items()
        }
        for name, (start, end) in self.ranges.items():
            rows[name][end] = converted(shifted(rows[name][start], PERIOD), self.kinds[name][end])
        return {name: (_without_nulls(row),) for name, row in rows.items()}

    def shown(self, name: str, rows: Sequence[Row]) -> list[str]:
        """The columns that have a value. In a narrow table a NULL may be the point, so there it is all."""
        columns = self.kinds[name]
        return [it for it in columns if len(columns) <= FEW_COLUMNS or any(it in row for row in rows)]

    def labels(self, name: str) -> list[str]:
        """Text that decides nothing. Two rows are easier to tell apart if it differs."""
        spare = (
            it for it in self.kinds[name] if (name, it) not in self._needed and not self._accepted((name, it))
        )
        return [
            column
            for column in spare
            if self.kinds[name][column] == "text" and not self.constants((name, column))
        ]

    def constants(self, cell: Origin) -> list[Any]:
        """Those that the SQL compares it with, or a column that is equal to it."""
        found = (it for each in sorted(self.equal_to(cell)) for it in self._constants.get(each, ()))
        fitting = (converted(each, self.kinds[cell[0]][cell[1]]) for each in found)
        return list(dict.fromkeys(filter(_is_given, fitting)))

    def equal_to(self, cell: Origin) -> set[Origin]:
        """The columns that joins equate with it, itself included."""
        return self._equal.get(cell, {cell})

    def other_values(self, cell: Origin, value: Any) -> list[Any]:
        """Worth trying in place of `value`: a neighbour, each constant that it is compared with, and NULL."""
        candidates = (shifted(value, 1), *self.constants(cell), *self._accepted(cell)[:3])
        fitting = (converted(each, self.kinds[cell[0]][cell[1]]) for each in candidates)
        return [each for each in dict.fromkeys((*filter(_is_given, fitting), None)) if each != value][:8]

    def changed(self, data: Data, cells: set[Origin], value: Any, at: int = 0) -> Data:
        """With the value in those cells of each table's row number `at`."""
        changed = dict(data)
        for name, column in cells:
            rows = list(changed.get(name, ()))
            if column in self.kinds.get(name, ()) and at < len(rows):
                rows[at] = _without_nulls(rows[at] | {column: converted(value, self.kinds[name][column])})
                changed[name] = tuple(rows)
        return changed

    def with_row(self, data: Data, name: str, row: Row) -> Iterator[Data]:
        """Each way to add the row that keeps the keys: it may need other values in some of their columns."""
        rows, row = data[name], _without_nulls(row)
        clashes = [key for key in self.keys[name] if not key.where and _repeats(key, (*rows, row))]
        choices = [sorted(key.columns, key=lambda it: self._weight((name, it))) for key in clashes]
        for columns in list(dict.fromkeys(map(frozenset, product(*choices))))[:3]:
            fresh = {column: shifted(row.get(column), len(rows)) for column in columns}
            added = self._with_referred_rows(data | {name: (*rows, _without_nulls(row | fresh))})
            if self.pass_tests(added):
                yield added

    def pass_tests(self, data: Data) -> bool:
        """All but the keys that hold under a condition, which take SQL to judge."""
        return not any(self._dangling(data)) and all(
            all(self._is_valid(name, row) for row in rows)
            and not any(_repeats(key, rows) for key in self.keys[name] if not key.where)
            for name, rows in data.items()
        )

    def _kinds(self, result: exp.Expr, sandbox: Sandbox) -> dict[str, dict[str, ColumnKind]]:
        """Of the columns that get values, by table."""
        uses: dict[Origin, list[exp.Expr]] = {cell: [] for cell in self._needed}
        for use in self._steps.find_all(result, exp.Column):
            for cell in self._steps.origins(use):
                uses.setdefault(cell, []).append(use)
        types, filled = {}, set()
        for name in self.names:
            read = sorted(cell for cell in uses if cell[0] == name)
            types[name] = sandbox.types(name, [column for _, column in read])
            filled |= {cell for cell in read if len(read) <= FEW_COLUMNS or cell in self._needed}
        guesses = {}
        # A date function can't choose among its forms for a column of no type.
        dates = {
            cell
            for cell in uses
            if cell[0] in types and guessed_types(cell[1], ())[0] in ("DATE", "TIMESTAMP")
        }
        for name, column in sorted(cell for cell in filled | dates if not types[cell[0]][cell[1]]):
            equal = sorted(self.equal_to((name, column)) & (filled | dates))
            known = [kind for other, its in equal if (kind := types[other][its])]
            guesses[name, column] = [
                *known,
                *guessed_types(equal[0][1], (it for cell in equal for it in uses[cell])),
            ]
        sandbox.settle(guesses, sandbox.translated(self._steps.rows_of(self._steps.result)))
        return {
            name: {column: kind_of(kind) for column, kind in types[name].items() if (name, column) in filled}
            for name in self.names
        }

    def _weight(self, cell: Origin) -> tuple[bool, bool, Origin]:
        """A new value in a lighter column changes less of what the model does with the row."""
        return len(self.equal_to(cell)) > 1, cell in self._decisive, cell

    def _is_valid(self, name: str, row: Row) -> bool:
        if any(column not in row for column in self._required(name)):
            return False
        start, end = map(row.get, self.ranges.get(name, ("", "")))
        if start is not None and type(start) is type(end) and start >= end:
            return False
        accepted = ((self._accepted((name, column)), value) for column, value in row.items())
        return all(not values or str(value).lower() in map(str.lower, values) for values, value in accepted)

    def _required(self, name: str) -> set[str]:
        """A key's columns too: rows that pass `unique` only by being NULL convince nobody."""
        not_null = (key for key, column in self._models[name].columns.items() if column.not_null)
        return {*not_null}.union(*(key.columns for key in self.keys[name]))

    def _accepted(self, cell: Origin) -> tuple[str, ...]:
        column = self._models[cell[0]].columns.get(cell[1])
        return column.accepted_values if column else ()

    def _first_value(self, name: str, column: str) -> Any:
        equal, kind = sorted(self.equal_to((name, column))), self.kinds[name][column]
        accepted = (converted(value, kind) for cell in equal for value in self._accepted(cell))
        is_amount = len(equal) == 1 and equal[0] in self._amounts and name not in self.ranges
        is_amount |= kind == "number" and (name, column) not in self._needed and not is_id(column)
        return next(filter(_is_given, accepted), first_value(equal[0][1], kind, is_amount=is_amount))

    def _dangling(self, data: Data) -> Iterator[tuple[str, Row]]:
        """Each table that lacks a row which another refers to, with that row's values."""
        for link in self._links:
            known = [[row.get(it) for it in link.parent_columns] for row in data[link.parent]]
            for row in data[link.child]:
                values = [row.get(column) for column in link.child_columns]
                if None not in values and str(values).replace("'", "") not in str(known).replace("'", ""):
                    yield link.parent, dict(zip(link.parent_columns, values, strict=True))

    def _with_referred_rows(self, data: Data) -> Data:
        for _ in self._links:
            for name, values in list(self._dangling(data))[:1]:
                data = data | {name: (*data[name], next(iter(data[name]), {}) | values)}
        return data

    def _demanded(self) -> Iterator[Origin]:
        for name in self.names:
            yield from ((name, column) for column in self._required(name))
        for link in self._links:
            yield from ((link.child, column) for column in link.child_columns)
            yield from ((link.parent, column) for column in link.parent_columns)

    def _deciding(self, result: exp.Expr) -> Iterator[Origin]:
        """The columns that decide which rows there are."""
        steps = self._steps
        for node in steps.find_all(result, *_DECIDING, exp.Join, exp.Distinct, exp.Union):
            if isinstance(node, exp.Join):
                parts = [node.args["on"]] if node.args.get("on") else []
            elif isinstance(node, exp.Union):
                branches = node.find_all(exp.Select) if node.args.get("distinct") else ()
                parts = [item for branch in branches for item in branch.expressions]
            else:
                parts = node.parent.expressions if node.arg_key == "distinct" and node.parent else [node]
            yield from (origin for part in parts for origin in steps.origins(part))

    def _read_comparisons(self, result: exp.Expr) -> None:
        origins = self._steps.origins
        lows: dict[tuple[int, str], str] = {}
        highs: dict[tuple[int, str], str] = {}
        for test in self._steps.find_all(result, exp.Predicate):
            sides = [origins(side) for side in test.iter_expressions()]
            constants = [it.to_py() for it in test.find_all(exp.Literal) if it.is_string or it.is_number]
            for cell in origins(test):
                self._constants[cell] += constants
            if isinstance(test, exp.EQ | exp.NullSafeEQ) and all(sides):
                self._equate(sides[0] | sides[1], test)
            for low, high in _ordered_sides(test):
                for side, found in ((origins(low), lows), (origins(high), highs)):
                    if len(side) == 1 and origins(low) and origins(high):
                        found[id(test.find_ancestor(exp.Join, exp.Where)), min(side)[0]] = min(side)[1]
        for link in self._links:
            for pair in zip(link.child_columns, link.parent_columns, strict=True):
                self._equate(frozenset({(link.child, pair[0]), (link.parent, pair[1])}), None)
        for place in lows.keys() & highs.keys():
            if lows[place] != highs[place] and place[1] in self.names:
                self.ranges[place[1]] = lows[place], highs[place]

    def _equate(self, cells: Origins, test: exp.Expr | None) -> None:
        """Not through a CASE or a window, whose columns have different meanings."""
        if test is None or not test.find(exp.Case, exp.If):
            merged = set().union(*map(self.equal_to, cells))
            self._equal |= dict.fromkeys(merged, merged)


def _ordered_sides(test: exp.Expr) -> list[tuple[exp.Expr, exp.Expr]]:
    if isinstance(test, exp.Between):
        return [(test.args["low"], test.this), (test.this, test.args["high"])]
    if isinstance(test, exp.LT | exp.LTE):
        return [(test.this, test.expression)]
    return [(test.expression, test.this)] if isinstance(test, exp.GT | exp.GTE) else []


def _repeats(key: Key, rows: Sequence[Row]) -> bool:
    return any(all(a.get(it) == b.get(it) for it in key.columns) for a, b in combinations(rows, 2))


def _without_nulls(row: Row) -> Row:
    return {column: value for column, value in row.items() if value is not None}


def _is_given(value: Any) -> bool:
    return value is not None
