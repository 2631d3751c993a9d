"""Rows that fail or are missed, and words that fit the project in more than one way."""

from datetime import date

import pytest


@pytest.mark.parametrize(
    "question",
    [
        "total payment amount",
        "how many singers have paid",
        "total price of bookings",
        "how many bookings",
        "how many singers took a lesson",
        "how many lessons took place in 2025",
        "payment amount 합계",
    ],
)
def test_rows_that_did_not_come_about_are_asked_about_and_each_choice_works(choir, question):
    answer = choir.ask(question)
    assert answer.reason_code == "outcome"
    assert answer.choices
    assert all(choir.ask(it).rows for it in answer.choices)


@pytest.mark.parametrize(
    ("question", "rows"),
    [
        ("total payment amount, of any status", [(210,)]),
        ("상태와 관계없이 payment amount 합계", [(210,)]),
        ("total payment amount, only settled", [(140,)]),
        ("how many payments", [(6,)]),
        ("how many lessons", [(12,)]),
        ("number of lessons from 1 to 15 December 2024", [(3,)]),
        ("number of singers in each region", [("coast", 3), ("hills", 2)]),
        ("number of singers by region", [("coast", 3), ("hills", 2), (None, 1)]),
        ("total allowance by month in 2024", [(date(2024, 1, 1), 6), (date(2024, 2, 1), 4)]),
        ("number of singers by voice type other than alto", [("bass", 3)]),
        ("total budget by region coast or hills", [("coast", 4000), ("hills", 2000)]),
        ("total budget by coast and hills", [("coast", 4000), ("hills", 2000)]),
        ("total budget by region starting with c", [("coast", 4000)]),
        ("highest monthly number of lessons in 2025", [(4,)]),
        ("number of lessons by duration over 110 minutes", [(120, 1)]),
        ("number of lessons by month over 5", [(date(2024, 12, 1), 6)]),
        ("number of lessons last December", [(6,)]),
        ("number of lessons since last December", [(10,)]),
        ("number of choirs with a budget between 500 and 2 thousand", [(2,)]),
        ("how many singers have lessons in both 2024 and 2025", [(4,)]),
        ("which 2 regions have the most singers", [("coast", 3), ("hills", 2)]),
        ("how many singers are missing a choir", [(1,)]),
        ("year over year growth in number of lessons, 2025 vs 2024", [(8, 4, -4, -0.5)]),
        (
            "running total of payment amount by month, of any status",
            [(date(2024, 12, 1), 60), (date(2025, 1, 1), 150)],
        ),
    ],
)
def test_answer(choir, question, rows):
    assert list(choir.ask(question).rows) == rows


@pytest.mark.parametrize(
    ("question", "code"),
    [
        ("total duration of lessons for all three choirs", "no_criterion"),
        ("number of lessons through 2025", "ambiguous"),
        ("how many singers had their first lesson in 2024", "passed_over"),
        ("which singers own a choir", "passed_over"),
        ("total money", "no_amount"),
        ("number of choirs by budget under 2000", "no_column"),
        ("second highest budget of a choir", "no_parse"),
        ("the singer with the second most lessons", "no_parse"),
        ("number of lessons in December by year", "unclear"),
        ("how many singers joined again in 2024", "unknown"),
        ("number of lessons of singers who joined in 2024 by month", "ambiguous"),
        ("how many existing singers joined in 2024", "undated"),
        ("how many singers still have lessons", "ongoing"),
        ("share of total budget by name by region", "unclear"),
        ("how many singers joined but did not pay in 2025", "no_parse"),
        ("number of lessons last March", "ambiguous"),
        ("number of choirs with a budget between 3000 and 1000", "no_parse"),
        ("how many singers have a held and no show lesson", "unclear"),
        ("how many lessons did the top singer have", "no_criterion"),
        ("how many singers had lessons in every month", "unclear"),
        ("how many singers spent over 40 in one payment", "no_criterion"),
        ("number of choirs with a budget between 1 and 2 thousand", "no_parse"),
        ("how many singers have lessons in 2024 and 2025", "ambiguous"),
        ("list 2 regions", "no_criterion"),
        ("list the voices", "far_fetched"),
        ("how many current singers", "ongoing"),
        ("which choir is missing the most singers", "no_parse"),
        ("regions with more than 1 choir and their average budget", "unplaced"),
        ("singers with payments who have no payments", "contradiction"),
    ],
)
def test_stop(choir, question, code):
    assert choir.ask(question).reason_code == code


@pytest.mark.parametrize(
    ("groups", "shares"),
    [
        ("by name and region", [1 / 6, 2 / 6, 3 / 6]),
        ("by name in each region", [1 / 4, 3 / 4, 1]),
        ("per region by name", [1 / 4, 3 / 4, 1]),
    ],
)
def test_shares_add_up_within_each_group_that_is_said_so(choir, groups, shares):
    rows = choir.ask(f"share of total budget {groups}").rows
    assert sorted(row[-1] for row in rows) == pytest.approx(shares)


@pytest.mark.parametrize(
    ("question", "fragment", "code"),
    [
        ("total budget by region", "over 1500", "no_previous"),
        ("number of choirs in coast", "not coast", "contradiction"),
        ("singers with more than 3 lessons", "less than 2", "contradiction"),
        ("singers with more than 1 lesson", "by voice type", "no_previous"),
        ("top 2 singers by number of lessons", "by month", "no_previous"),
        ("top 1 region by total budget", "by choirs", "no_previous"),
        ("number of singers in each region", "by voice type", "no_previous"),
    ],
)
def test_a_fragment_with_no_one_place_stops(choir, question, fragment, code):
    first = choir.ask(question)
    assert first.ok
    assert choir.ask(fragment, previous=first).reason_code == code
