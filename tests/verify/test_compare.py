import random
from datetime import date, datetime
from decimal import Decimal

import pytest

from t2sql.answer import Answer
from t2sql.verified.entry import Entry
from t2sql.verify.compare import compare
from t2sql.verify.order import sorted_by
from t2sql.warehouse.results import Result

AB = [("a", 1), ("b", 2)]


def table(rows, truncated=False):
    return Result(tuple(f"c{at}" for at in range(len(rows[0]) if rows else 1)), rows, truncated)


@pytest.mark.parametrize(
    ("expected", "actual"),
    [
        (AB, [(2, "b"), (1, "a")]),
        (AB, [(9, "a", 1), (8, "b", 2)]),
        ([(Decimal("0.30"),)], [(0.1 + 0.2,)]),
        ([(0,)], [(5e-17,)]),
        ([(1e15 + 0.25,)], [(1e15,)]),
        ([(date(2024, 3, 1), True)], [(datetime(2024, 3, 1), 1)]),
        ([("2024-03",)], [(date(2024, 3, 1),)]),
        ([(2023, 5), (None, 6)], [(date(2023, 1, 1), 5), (None, 6)]),
        ([(float("nan"), [1, 2])], [(float("nan"), [1, 2])]),
        ([(1, 2), (2, 3), (3, 1)], [(2, 1), (3, 2), (1, 3)]),
        ([(0.3, 1), (0.1 + 0.2, 2)], [(0.1 + 0.2, 1), (0.3, 2)]),
        ([], [(None,)]),
    ],
)
def test_correct(expected, actual):
    assert compare(table(expected), table(actual)).grade == "correct"


@pytest.mark.parametrize(
    ("expected", "actual", "grade", "difference"),
    [
        (AB, [(1,), (2,)], "partial", "1 missing column: c0"),
        ([(Decimal("5.65"),)], [(5.651941,)], "partial", "another rounding of c0"),
        ([("a", 1.26), ("b", 1.31)], [("b", 1.3), ("a", 1.3)], "partial", "another rounding of c1"),
        (AB, [("a", 1), ("b", 3)], "incorrect", "1 differing cell: c1 is 3, expected 2, where c0 is 'b'"),
        (AB, [("a", 2), ("b", 1)], "incorrect", "2 differing cells"),
        (AB, [("a", 1)], "incorrect", "1 missing row, such as ('b', 2)"),
        (AB, [*AB, ("a", 1)], "incorrect", "1 extra row, such as ('a', 1)"),
        (AB, [("a", 1), (None, 2)], "incorrect", "1 missing row, such as ('b', 2); 1 extra row"),
        (AB, [], "incorrect", "empty: expected 2 rows"),
        ([], AB, "incorrect", "2 extra rows"),
        ([(0,)], [(None,)], "incorrect", "empty"),
        ([(0,)], [(0.3,)], "incorrect", "c0 is 0.3, expected 0"),
        ([(Decimal("98765432.10"),)], [(Decimal("98765432.13"),)], "incorrect", "differing cell"),
        ([(10**20,)], [(10**20 + 1,)], "incorrect", "differing cell"),
        ([("007",)], [(7,)], "incorrect", "differing cell"),
        ([(1, 1)], [(1, 2)], "incorrect", "differing cell"),
    ],
)
def test_the_difference_is_named(expected, actual, grade, difference):
    found = compare(table(expected), table(actual))
    assert found.grade == grade
    assert difference in found.difference


def test_a_cut_result_never_passes():
    assert compare(table(AB), table(AB, truncated=True)).grade == "incorrect"
    assert compare(table(AB, truncated=True), table(AB)).grade == "incorrect"


def test_order_counts_only_where_it_was_asked_for_and_ties_may_swap():
    ranked = [("a", 2), ("b", 2), ("c", 1)]
    assert compare(table(ranked), table([ranked[1], ranked[0], ranked[2]]), [1]).grade == "correct"
    assert compare(table(ranked), table(ranked[::-1]), [1]).difference.startswith("another order")


def test_a_wide_tolerance_does_not_let_rows_swap_values_or_places():
    rows = [(f"k{at}", 100 + at) for at in range(50)]
    assert compare(table(rows), table([(k, v + 0.6) for k, v in rows]), tolerance=0.01).grade == "correct"
    assert compare(table(rows), table([(k, 249 - v) for k, v in rows]), tolerance=0.01).grade == "incorrect"
    assert compare(table(rows), table(rows[::-1]), [1], tolerance=0.01).grade == "partial"


def test_shuffling_keeps_a_result_correct_and_one_changed_cell_does_not():
    rng = random.Random(1)
    for _ in range(200):
        width = rng.randint(1, 5)
        rows = [tuple(rng.choice([0, 1, 2, "x"]) for _ in range(width)) for _ in range(rng.randint(1, 6))]
        places = rng.sample(range(width), width)
        shuffled = [tuple(row[at] for at in places) for row in rng.sample(rows, len(rows))]
        assert compare(table(rows), table(shuffled)).grade == "correct"
        shuffled[0] = (99, *shuffled[0][1:])
        assert compare(table(rows), table(shuffled)).grade == "incorrect"


def test_many_like_columns_are_matched():
    """Trying each order of them would never end."""
    rows = [(None,) * 40 + (at,) for at in range(100)]
    assert compare(table(rows), table([(*row[:-1], -1) for row in rows])).grade == "incorrect"
    assert compare(table(rows), table(rows)).grade == "correct"


@pytest.mark.parametrize(
    ("sql", "case", "places"),
    [
        ("select a, sum(x) as b from t group by 1", {}, []),
        ("select a, b from (select * from t order by b) as s", {}, []),
        ("select a, sum(x) as b from t group by 1 order by b, 1", {}, [1, 0]),
        ("select t.a, sum(x) from t group by 1 order by sum(x)", {}, [1]),
        ("select a, b from t union all select a, b from u order by b", {}, [1]),
        ("select a, b from t order by b, hidden", {}, [1]),
        ("select a, b from t order by hidden desc", {}, [0, 1]),
        ("select a, b from t order by a", {}, []),
        ("select a, b from t order by a", {"question": "b by a, alphabetically"}, [0]),
        ("select a, b from t order by a", {"question": "a with at least 2 b"}, []),
        ("select a, b from t order by a", {"ordered": True}, [0]),
        ("select a, b from t order by b desc", {"ordered": False}, []),
    ],
)
def test_the_order_that_counts(sql, case, places):
    entry = Entry(**{"id": "x", "question": "b by a", "sql": sql} | case)
    assert sorted_by(entry, Answer("", sql=sql, columns=("a", "b"), rows=AB), "duckdb") == places
