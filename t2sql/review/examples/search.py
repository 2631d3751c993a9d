"""From rows that only meet, to the fewest that show a symptom."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice, permutations
from random import Random

from t2sql.check.report import Cause
from t2sql.review.examples.parents import FEW_COLUMNS, Data, Parents
from t2sql.review.examples.values import PERIOD, Row, shifted

MAX_SINGLE_CHANGES = 300
MAX_COMBINED_CHANGES = 200

Shows = Callable[[Data], bool]


def search(first: Data, parents: Parents, causes: Sequence[Cause], shows: Shows) -> Data | None:
    """It adds a row or changes a cell, beginning where the causes point; then it combines such changes."""
    changes = _Changes(parents, causes)
    candidates = chain(
        [first] if parents.pass_tests(first) else [],
        islice(changes.single(first), MAX_SINGLE_CHANGES),
        changes.combined(first),
    )
    found = next(filter(shows, candidates), None)
    return found and _smallest(found, parents, shows)


class _Changes:
    def __init__(self, parents: Parents, causes: Sequence[Cause]) -> None:
        self._parents = parents
        suspects = {name for cause in causes for name in cause.parents}
        self._names = sorted(parents.names, key=lambda name: name not in suspects)
        self._missing = {column for cause in causes for column in cause.missing}

    def single(self, data: Data) -> Iterator[Data]:
        for change in (self._likely_rows, self._other_cells, self._other_rows, self._rows_of_other_kinds):
            for name in self._names:
                yield from change(data, name)

    def combined(self, first: Data) -> Iterator[Data]:
        random = Random(0)
        for number in range(MAX_COMBINED_CHANGES):
            data = first
            for _ in range(2 + number % 3):
                change = random.choice([self._likely_rows] * 3 + [self._other_rows, self._other_cells])
                data = random.choice(list(islice(change(data, random.choice(self._names)), 40)) or [data])
            yield data

    def _likely_rows(self, data: Data, name: str) -> Iterator[Data]:
        """The period before, a row that differs where the key is not pinned, and a plain copy."""
        parents = self._parents
        for row in data[name]:
            variants: list[Row] = []
            if name in parents.ranges:
                start, end = parents.ranges[name]
                variants.append({start: shifted(row.get(start), -PERIOD), end: row.get(start)})
            unpinned = sorted(self._missing & row.keys())
            variants += [{it: parents.other_values((name, it), row[it])[0]} for it in unpinned]
            unlike = {it: shifted(row[it], 1) for it in parents.labels(name) if it in row}
            for variant in (*variants, {}):
                yield from parents.with_row(data, name, row | unlike | variant)

    def _other_rows(self, data: Data, name: str) -> Iterator[Data]:
        for column, value in self._other_values(data, name):
            yield from self._parents.with_row(data, name, data[name][0] | {column: value})

    def _other_cells(self, data: Data, name: str) -> Iterator[Data]:
        parents = self._parents
        for column, value in self._other_values(data, name):
            cells = [{(name, column)}, parents.equal_to((name, column))]
            changed = (parents.changed(data, each, value) for each in cells[: 1 + (len(cells[1]) > 1)])
            yield from filter(parents.pass_tests, changed)

    def _rows_of_other_kinds(self, data: Data, name: str) -> Iterator[Data]:
        """Two rows that differ as two constants of the SQL do, for a condition with an OR in it."""
        parents = self._parents
        for column in parents.kinds[name]:
            for one, other in permutations(parents.constants((name, column))[:3], 2):
                changed = parents.changed(data, parents.equal_to((name, column)), one)
                yield from parents.with_row(changed, name, changed[name][0] | {column: other})

    def _other_values(self, data: Data, name: str) -> Iterator[tuple[str, object]]:
        for column in self._parents.kinds[name]:
            for value in self._parents.other_values((name, column), data[name][0].get(column)):
                yield column, value


def _smallest(data: Data, parents: Parents, shows: Shows) -> Data:
    """No row can be left out of it. Nor can a column of a wide table, unless a join reads it."""

    def kept(smaller: Data) -> Data:
        return smaller if smaller != data and parents.pass_tests(smaller) and shows(smaller) else data

    larger = None
    while larger != data:
        larger = data
        for name in parents.names:
            for at in reversed(range(len(data[name]))):
                data = kept(data | {name: data[name][:at] + data[name][at + 1 :]})
    for name in (name for name in parents.names if len(parents.kinds[name]) > FEW_COLUMNS):
        spare = [it for it in parents.kinds[name] if len(parents.equal_to((name, it))) == 1]
        for column in (it for it in spare if it not in parents.ranges.get(name, ())):
            rows = tuple({key: value for key, value in row.items() if key != column} for row in data[name])
            data = kept(data | {name: rows})
    return data
