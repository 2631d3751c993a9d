"""Where the one reading that fits rests on a guess, the question stops. A plainer wording is answered."""

import pytest

STOPS = [
    # A word is taken for a part of some name.
    ("list the emails of owners", "unclear", "list the email address of Bo Ng", [("o2@example.com",)]),
    ("how many hulls are there", "far_fetched", "how many boats have a sail hull", [(2,)]),
    ("total rent", "far_fetched", "total monthly rent", [(1500,)]),
    ("total bills", "far_fetched", "total bill amount", [(27,)]),
    ("boats by fittings", "several_values", "boats by hull type", [("motor", 3), ("sail", 2)]),
    ("mooring count and revenue", "unclear", "mooring count and mooring revenue", [(12, 156)]),
    (
        "north moorings as a share of total distance",
        "no_parse",
        "share of water charge by pier",
        [("north", 7 / 13), ("south", 6 / 13)],
    ),
    # The project has a column for what a verb says.
    ("how many owners have moored", "passed_over", "how many owners are currently moored", [(2,)]),
    (
        "how many moorings were sent to an owner",
        "passed_over",
        "how many moorings were sent to owner",
        [(3,)],
    ),
    # The question does not say whether to count, add up or list.
    ("downtime by cause", "count_or_total", "total lost minutes by cause", [("storm", 90), ("ice", 15)]),
    ("which cause has the most downtime", "count_or_total", "number of downtime", [(3,)]),
    ("cancelled moorings", "count_or_list", "number of cancelled moorings", [(4,)]),
    ("fines over $10", "count_or_list", "number of fines over $10", [(2,)]),
    ("north moorings", "count_or_list", "number of north moorings", [(6,)]),
    ("distance in March 2025", "not_one", "total distance in March 2025", [(21,)]),
    ("top 2 boats by distance", "which_total", "highest distance", [(12,)]),
    ("water charge per distance", "divisor", "total water charge divided by total distance", [(2,)]),
    (
        "number of moorings per boat for each pier",
        "divisor",
        "moorings by pier",
        [("north", 6), ("south", 6)],
    ),
    ("number of appeals per repair", "divisor", "number of appeals", [(3,)]),
    ("number of appeals by repair", "unclear", "appeals by repair name", [("paint", 1), ("rig", 2)]),
    ("how many repairs have no spare part", "unclear", "how many repairs have no spare parts", [(70,)]),
    # A word would change nothing.
    ("Q1 number of fines 2025 vs 2024", "unplaced", "number of fines in Q1 2025", [(1,)]),
    ("total water charge, in percent", "unplaced", "total water charge", [(156,)]),
    ("total water charge based on the inspected date", "unplaced", "total power charge", [(234,)]),
    ("north pier", "unplaced", "which piers are there", [("north",), ("south",)]),
    ("how many north piers", "unplaced", "how many piers", [(2,)]),
]


@pytest.mark.parametrize(("question", "code", "plainer", "rows"), STOPS)
def test_a_guess_stops_and_a_plainer_question_is_answered(marina, question, code, plainer, rows):
    assert marina.ask(question).reason_code == code
    assert sorted(marina.ask(plainer).rows) == sorted(rows)


@pytest.mark.parametrize(
    ("question", "rows"),
    [
        ("number of boats", [(5,)]),  # and no total of the owners' `number_of_boats`
        ("which repair names are there", [("paint",), ("rig",)]),  # and not one for each repair
        ("the oldest build year", [(1985,)]),
        ("number of insured vs uninsured owners", [(False, 2), (True, 2)]),
        ("cancellation rate of moorings by pier", [("north", 1 / 3), ("south", 1 / 3)]),
    ],
)
def test_a_near_miss_does_not_take_the_place_of_the_plain_reading(marina, question, rows):
    assert sorted(marina.ask(question).rows) == rows


def test_a_verb_that_dates_the_groups_leaves_out_the_rows_without_it(marina):
    assert [count for _, count in marina.ask("how many moorings were inspected each month").rows] == [6]


def test_by_a_date_beside_a_unit_says_which_date(marina):
    assert [count for _, count in marina.ask("monthly number of fines by fine date").rows] == [1, 2, 1]
