"""A top N says so when, and only when, a row that it leaves out ties with its last row."""

import pytest

import t2sql
from t2sql.query.compiled import Lookahead
from t2sql.query.types import Among, Order, Query
from tests.conftest import TODAY
from tests.query.cases import DISTRICT, FARES, RIDER, TRIPS
from tests.query.shorthand import ask, by, each, field, metric, plain

DRIVER, MODE = by("trips.driver_id"), by("trips.mode")


def dearest(limit, *more):
    """The fares are 60, 30, 30, 20, ... and are not shown."""
    order = (Order(by("trips.fare"), descending=True), *more)
    return Query(rows_of="trips", columns=(field("trips.trip_id"),), order=order, limit=limit)


@pytest.mark.parametrize(
    ("query", "rows", "tied"),
    [
        (dearest(1), [(7,)], False),
        (dearest(2), [(7,), (2,)], True),
        (dearest(3), [(7,), (2,), (3,)], False),
        (dearest(2, Order(MODE)), [(7,), (3,)], False),
        (Query(rows_of="trips", columns=(field("trips.mode"),), limit=1), [("bus",)], False),
        (ask(TRIPS, DRIVER, limit=1), [(2, 4)], False),
        (ask(TRIPS, *RIDER, limit=2), [("Kim", 3), ("Kim", 2)], True),
        (ask(TRIPS, *RIDER, limit=4), [("Kim", 3), ("Kim", 2), (None, 2), ("Lee", 1)], False),
        (ask(FARES, each("month"), order=[Order(metric("journeys"))], limit=1), [("2024-02-01", 10)], True),
        (ask(FARES, DISTRICT, order=[Order(FARES)], limit=1), [(None, 32)], False),
        (ask(FARES, limit=1), [(170,)], False),
        (Query(saved_query="best_month"), [("2025-03-01", 60)], False),
        (Query(saved_query="best_months"), [("2025-03-01", 60), ("2024-03-01", 30)], True),
    ],
)
def test_a_tie_at_the_cut(on_engine, query, rows, tied):
    answer = on_engine.run(query)
    assert (plain(answer.rows), answer.tied, answer.truncated) == (rows, tied, False), answer.summary
    assert any("ties with" in note for note in answer.notes) == tied
    shown = on_engine.current().warehouse.run(answer.sql)
    assert (shown.columns, shown.rows) == (answer.columns, answer.rows)


@pytest.mark.parametrize(("limit", "tied"), [(2, True), (3, False)])
def test_a_tie_inside_a_condition(transit, limit, tied):
    answer = transit.run(ask(FARES, Among(field("trips.trip_id"), dearest(limit))))
    assert any("ties with" in note for note in answer.notes) == tied


@pytest.mark.parametrize(("limit", "tied", "truncated"), [(2, True, False), (3, False, True)])
def test_one_scan_under_the_row_cap(transit, monkeypatch, limit, tied, truncated):
    pipeline = t2sql.load(transit.current().project.root, settings={"today": TODAY, "limits.max_rows": 2})
    warehouse, calls = pipeline.current().warehouse, []
    run = warehouse.run
    monkeypatch.setattr(warehouse, "run", lambda *arguments: calls.append(arguments) or run(*arguments))
    answer = pipeline.run(dearest(limit))
    assert (len(answer.rows), answer.tied, answer.truncated, len(calls)) == (2, tied, truncated, 1)


@pytest.mark.parametrize(
    ("last", "following", "tied"),
    [(0.1 + 0.2, 0.3, True), (0.3001, 0.3, False), (None, None, True), (0, None, False)],
)
def test_what_ties(last, following, tied):
    assert Lookahead("", 1, 1).ends_in_tie([("a", last), ("b", following)]) == tied
