"""Well-known ways to a wrong number, each from the question or the SQL to the answer."""

from datetime import date
from itertools import permutations

import pytest


@pytest.mark.parametrize("tables", list(permutations(["trips", "charges", "legs"])))
def test_a_fare_of_30_with_two_charges_and_three_legs_is_never_180(transit, tables):
    joins = "{} join {} using (trip_id) join {} using (trip_id)".format(*tables)
    answer = transit.run(f"select sum(fare) from {joins} where trip_id = 2")
    assert (answer.status, answer.rows) == ("blocked", [])
    assert answer.fix is None or transit.run(answer.fix).rows == [(30,)]


@pytest.mark.parametrize(
    ("question", "today", "days", "fares"),
    [
        ("fares last quarter", date(2024, 12, 31), "2024-07-01 to 2024-09-30", 12),
        ("fares last quarter", date(2025, 1, 1), "2024-10-01 to 2024-12-31", None),
        ("fares last quarter", date(2025, 4, 1), "2025-01-01 to 2025-03-31", 80),
        ("fares in March 2024", date(2025, 4, 1), "2024-03-01 to 2024-03-31", 30),
        ("fares year to date", date(2025, 3, 15), "2025-01-01 to 2025-03-15", 80),
    ],
)
def test_a_period_follows_the_date_and_is_shown(transit, question, today, days, fares):
    answer = transit.ask(question, today=today)
    assert (answer.reading, answer.rows) == (f"Fares, from {days}", [(fares,)])


def test_a_value_is_matched_in_any_case_or_else_named_with_the_nearest(transit):
    assert transit.ask("fares where mode is 'Rail'").rows == [(110,)]
    unknown = transit.ask("fares where mode is raill")
    assert not unknown.rows
    assert "raill" in unknown.summary
    assert "rail" in " ".join((unknown.summary, *unknown.choices)).replace("raill", "")
