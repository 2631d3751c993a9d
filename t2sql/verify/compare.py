"""Grading one result against another. Columns are paired by their values, not by name or place."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice, pairwise
from typing import Any, Literal

from t2sql.text import counted
from t2sql.verify.cells import Cell, Same, but_for_rounding, comparable, sort_key, within
from t2sql.verify.difference import ResultColumn, describe_difference
from t2sql.warehouse.results import Result

Grade = Literal["correct", "partial", "incorrect"]

_MAX_PAIRINGS = 200
_NEW_YEARS_DAY = re.compile(r"\d{4}-01-01")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class Grading:
    grade: Grade
    difference: str = ""


@dataclass(frozen=True)
class _Pair:
    """Two columns with the same values. Equal values have the same rank in both."""

    want: int  # the place of the expected column
    got: int
    want_ranks: list[int]
    got_ranks: list[int]
    same: Same
    rounded: bool


def compare(
    expected: Result, actual: Result, sorted_by: Sequence[int] = (), tolerance: float | None = None
) -> Grading:
    """`sorted_by` are the expected columns whose order counts. Rows that tie on them may swap."""
    if expected.truncated or actual.truncated:
        which = "expected result" if expected.truncated else "result"
        cut = len((expected if expected.truncated else actual).rows)
        return Grading("incorrect", f"cut result: the {which} was cut at {counted(cut, 'row')}")
    if _is_empty(expected) or _is_empty(actual):
        return _compare_empty(expected, actual)
    want, got = _columns(expected), _columns(actual)
    want, got = _years_as_numbers(want, got), _years_as_numbers(got, want)
    same = within(tolerance)
    pairings = _pairings(want, got, same) if len(expected.rows) == len(actual.rows) else iter(())
    found = [_shortfalls(pairs, want, got, sorted_by) for pairs in pairings]
    if not found:
        return Grading("incorrect", describe_difference(want, got, same))
    shortfalls = min(found, key=len)
    return Grading("partial" if shortfalls else "correct", "; ".join(shortfalls))


def _is_empty(result: Result) -> bool:
    return not result.rows or (len(result.rows) == 1 and all(cell is None for cell in result.rows[0]))


def _compare_empty(expected: Result, actual: Result) -> Grading:
    if not _is_empty(expected):
        return Grading("incorrect", f"empty: expected {counted(len(expected.rows), 'row')}")
    if not _is_empty(actual):
        return Grading("incorrect", f"{counted(len(actual.rows), 'extra row')}: expected an empty result")
    return Grading("correct")


def _columns(result: Result) -> list[ResultColumn]:
    values: Iterator[tuple[Any, ...]] = zip(*result.rows, strict=True)
    return [
        ResultColumn(name, list(map(comparable, cells)))
        for name, cells in zip(result.columns, values, strict=True)
    ]


def _years_as_numbers(columns: list[ResultColumn], others: list[ResultColumn]) -> list[ResultColumn]:
    """A year is 2012 in one query, and its first day in another."""

    def holds(column: ResultColumn, form: re.Pattern[str]) -> bool:
        filled = [cell for cell in column.cells if cell is not None]
        return bool(filled) and all(isinstance(cell, str) and form.fullmatch(cell) for cell in filled)

    def years(column: ResultColumn) -> ResultColumn:
        return ResultColumn(column.name, [cell and comparable(int(str(cell)[:4])) for cell in column.cells])

    if any(holds(column, _DATE) for column in others):
        return columns
    return [years(column) if holds(column, _NEW_YEARS_DAY) else column for column in columns]


def _pairings(want: list[ResultColumn], got: list[ResultColumn], same: Same) -> Iterator[list[_Pair]]:
    """Each way to give every column of the narrower result a partner, so that the rows agree."""
    pairs = [
        pair for w in range(len(want)) for g in range(len(got)) if (pair := _pair(want, w, got, g, same))
    ]
    by_want = len(want) <= len(got)
    options = [
        sorted((p for p in pairs if (p.want if by_want else p.got) == at), key=lambda p: p.rounded)
        for at in range(min(len(want), len(got)))
    ]

    def extended(chosen: list[_Pair]) -> Iterator[list[_Pair] | None]:
        """None marks a dead end, so that those count against the limit too."""
        if len(chosen) == len(options):
            yield chosen if _rows_agree(chosen, want, got) else None
            return
        tried: list[_Pair] = []
        for pair in options[len(chosen)]:
            taken = any(pair.want == other.want or pair.got == other.got for other in chosen)
            if not taken and not any(_interchangeable(pair, other, want, got) for other in tried):
                tried.append(pair)
                if _ranks_agree([*chosen, pair]):
                    yield from extended([*chosen, pair])
        yield None

    attempts = islice(extended([]), _MAX_PAIRINGS + len(options)) if all(options) else ()
    return (chosen for chosen in attempts if chosen is not None)


def _pair(want: list[ResultColumn], w: int, got: list[ResultColumn], g: int, same: Same) -> _Pair | None:
    ours, theirs = want[w].sorted_cells, got[g].sorted_cells
    accepts: Same | None = same
    if not all(map(same, ours, theirs)):
        accepts = but_for_rounding(ours, theirs)
    if accepts is None or (accepts is not same and not all(map(accepts, ours, theirs))):
        return None
    steps = (not (same(*a) or same(*b)) for a, b in zip(pairwise(ours), pairwise(theirs), strict=True))
    ranks = list(accumulate(steps, initial=0))

    def by_row(column: ResultColumn) -> list[int]:
        rank_of = dict(zip(column.sorted_cells, ranks, strict=True))
        return [rank_of[cell] for cell in column.cells]

    return _Pair(w, g, by_row(want[w]), by_row(got[g]), accepts, rounded=accepts is not same)


def _interchangeable(a: _Pair, b: _Pair, want: list[ResultColumn], got: list[ResultColumn]) -> bool:
    return want[a.want].cells == want[b.want].cells and got[a.got].cells == got[b.got].cells


def _ranks_agree(pairs: list[_Pair]) -> bool:
    wanted = Counter(zip(*(pair.want_ranks for pair in pairs), strict=True))
    return wanted == Counter(zip(*(pair.got_ranks for pair in pairs), strict=True))


def _rows_agree(pairs: list[_Pair], want: list[ResultColumn], got: list[ResultColumn]) -> bool:
    """Under a wide tolerance one rank can span values that are far apart, so each cell is checked."""

    def rows(ranks: list[list[int]], columns: list[ResultColumn]) -> list[tuple[Cell, ...]]:
        ranked = zip(zip(*ranks, strict=True), zip(*(c.cells for c in columns), strict=True), strict=True)
        return [row for _, row in sorted(ranked, key=lambda item: (item[0], list(map(sort_key, item[1]))))]

    ours = rows([pair.want_ranks for pair in pairs], [want[pair.want] for pair in pairs])
    theirs = rows([pair.got_ranks for pair in pairs], [got[pair.got] for pair in pairs])
    return all(
        pair.same(a, b)
        for one, other in zip(ours, theirs, strict=True)
        for pair, a, b in zip(pairs, one, other, strict=True)
    )


def _shortfalls(
    pairs: list[_Pair], want: list[ResultColumn], got: list[ResultColumn], sorted_by: Sequence[int]
) -> list[str]:
    paired = {pair.want: pair for pair in pairs}
    found = []
    if missing := [column.name for at, column in enumerate(want) if at not in paired]:
        found.append(f"{counted(len(missing), 'missing column')}: {', '.join(missing)}")
    if rounded := [want[pair.want].name for pair in pairs if pair.rounded]:
        found.append(f"another rounding of {', '.join(rounded)}")
    ordered = (paired[at] for at in sorted_by if at in paired)
    if not all(all(map(pair.same, want[pair.want].cells, got[pair.got].cells)) for pair in ordered):
        found.append(f"another order: expected rows sorted by {', '.join(want[at].name for at in sorted_by)}")
    return found
