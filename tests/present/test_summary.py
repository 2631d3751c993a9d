from dataclasses import replace
from datetime import date
from decimal import Decimal

import pytest

from t2sql.answer import Answer
from t2sql.present.formats import answer_markdown
from t2sql.present.summary import summarize
from t2sql.query.compiled import Output
from t2sql.query.types import (
    AnyOf,
    Calculation,
    Change,
    Compare,
    Earlier,
    Field,
    MetricRef,
    Order,
    Period,
    Query,
    Rank,
    Running,
)

KIND, MONTH = Output("kind", "kind", "group"), Output("month", "month", "time", "month")
SUM, RATE = Output("m", "weight", "measure", additive=True), Output("m", "yield", "measure", fraction=True)
PART = replace(SUM, additive=False)
WEIGHT = MetricRef("weight")
KINDS = [("oak", Decimal("1500.5")), ("ash", Decimal("499.5")), (None, 0)]
MONTHS = [(date(2024, 1, 1), 10), (date(2024, 2, 1), 40), (date(2024, 3, 1), 15)]
ALL = Period(date(2020, 1, 1), date(2030, 1, 1))


def answer(outputs, rows, query=None, **more):
    names = tuple(output.name for output in outputs)
    return Answer(
        "", columns=names, outputs=tuple(outputs), rows=rows, query=query or Query((WEIGHT,)), **more
    )


def during(start, end=None):
    return Query((WEIGHT,), where=(Period(start, end),))


def free(columns, rows):
    return Answer("", columns=tuple(columns.split()), rows=rows)


@pytest.mark.parametrize(
    ("given", "summary"),
    [
        (answer([SUM, RATE], [(1234, 0.256)]), "Weight is 1,234 and yield is 25.6%."),
        (answer([SUM], [(Decimal("12345678901234567890.12"),)]), "Weight is 12,345,678,901,234,567,890.12."),
        (answer([RATE], [(0.00004,)]), "Yield is 0.004%."),
        (answer([KIND, SUM], KINDS[:1]), "For oak, weight is 1,500.50."),
        (
            answer([SUM, Output("as_of", "", "as_of")], [(9, date(2024, 5, 31))]),
            "Weight is 9. As of 2024-05-31.",
        ),
        (
            answer([KIND, SUM], KINDS),
            "Overall, weight is 2,000. oak has the highest weight, 1,500.50 (75.0% of the total).",
        ),
        (answer([KIND, PART], [("oak", 1), (None, 2)]), "The group with no kind has the highest weight, 2."),
        (answer([KIND, PART], KINDS), "oak has the highest weight, 1,500.50."),
        (answer([KIND, SUM], [("a", 5), ("b", None)]), "a has the highest weight, 5."),
        (answer([SUM, RATE], [(Decimal("15.125"), 0.1225)]), "Weight is 15.13 and yield is 12.3%."),
        (
            answer([replace(MONTH, grain="day"), PART], MONTHS, today=date(2024, 3, 1)),
            "Weight went from 10 in 2024-01-01 to 40 in 2024-02-01. 2024-03-01 is incomplete, at 15.",
        ),
        (
            answer([MONTH, SUM], MONTHS[:1], Query((WEIGHT,), where=(Period(date(2024, 1, 20)),))),
            "For 2024-01, weight is 10. That covers only part of 2024-01.",
        ),
        (
            answer([MONTH, PART], MONTHS, Query((WEIGHT,), limit=3), today=date(2024, 2, 9)),
            "Of the 3 rows shown: 2024-02 has the highest weight, 40. That covers only part of 2024-02.",
        ),
        (answer([MONTH, PART], MONTHS, today=date(2023, 1, 1)), "3 rows."),
        (free("mass", [(1.5e300,)]), "Mass is 1.5e+300."),
        (free("count_star()", [(3,)]), "Count is 3."),
        (answer([KIND, SUM], [("a", 5), ("b", -4)]), "Overall, weight is 1. a has the highest weight, 5."),
        (
            answer([KIND, RATE], [("a", 0.5), ("b", 0.5), ("c", float("nan"))]),
            "2 groups tie for the highest yield, 50.0%.",
        ),
        (
            answer([KIND, PART], [("a", 1), ("b", 2)], Query((WEIGHT,), order=(Order(WEIGHT),), limit=2)),
            "Of the 2 rows shown: a has the lowest weight, 1.",
        ),
        (
            answer([KIND, SUM], KINDS, truncated=True),
            "The result was cut after row 3, so nothing is totalled or ranked.",
        ),
        (
            answer([MONTH, SUM], MONTHS),
            "Overall, weight is 65. Weight went from 10 in 2024-01 to 15 in 2024-03.",
        ),
        (
            answer([MONTH, PART], MONTHS, during(date(2024, 1, 1)), today=date(2024, 3, 9), covered=ALL),
            "Weight went from 10 in 2024-01 to 40 in 2024-02 (+300.0%). 2024-03 is incomplete, at 15.",
        ),
        (
            answer([MONTH, PART], MONTHS, during(date(2024, 1, 20), date(2024, 4, 1)), covered=ALL),
            "Weight went from 40 in 2024-02 to 15 in 2024-03 (-62.5%). 2024-01 is incomplete, at 10.",
        ),
        (
            answer([KIND, replace(SUM, label="무게")], KINDS, language="ko"),
            "전체 무게는 2,000입니다. 무게는 oak가 1,500.50으로 가장 높습니다(전체의 75.0%).",
        ),
        (answer([SUM], [(None,)], status="empty"), "No data matches."),
        (
            answer([KIND, PART], [("a", 1), ("b", 1)], Query((WEIGHT,), order=(Order(WEIGHT),), limit=2)),
            "Of the 2 rows shown: 2 groups tie for the lowest weight, 1.",
        ),
        (
            answer([MONTH, PART], [(date(2023, 12, 1), 5), *MONTHS], today=date(2024, 2, 9)),
            "Weight went from 5 in 2023-12 to 10 in 2024-01. 2024-02 is incomplete, at 40.",
        ),
        (
            answer([MONTH, SUM], MONTHS, during(date(2024, 1, 1), date(2024, 4, 1)), covered=ALL),
            "Across these rows, weight is 65. Weight went from 10 in 2024-01 to 15 in 2024-03 (+50.0%).",
        ),
        (
            answer([MONTH, PART], MONTHS, during(date(2024, 1, 1))),
            "Weight went from 10 in 2024-01 to 15 in 2024-03.",
        ),
        (
            answer(
                [MONTH, PART],
                MONTHS,
                during(date(2024, 1, 1)),
                covered=Period(date(2024, 1, 25), date(2024, 4, 1)),
            ),
            "Weight went from 40 in 2024-02 to 15 in 2024-03 (-62.5%). 2024-01 is incomplete, at 10.",
        ),
        (
            answer([MONTH, PART], MONTHS[:2], covered=Period(date(2024, 1, 1), date(2024, 2, 3))),
            "2024-02 is incomplete, at 40.",
        ),
        (
            answer([MONTH, SUM], MONTHS[:2], covered=ALL),
            "Weight went from 10 in 2024-01 to 40 in 2024-02: up 30 (+300.0%).",
        ),
        (
            answer([MONTH, RATE], [(date(2024, 1, 1), 0.25), (date(2024, 2, 1), 0.2)], covered=ALL),
            "Yield went from 25.0% in 2024-01 to 20.0% in 2024-02: down 5.0 points.",
        ),
        (
            answer([MONTH, replace(SUM, label="무게")], MONTHS[1:], covered=ALL, language="ko"),
            "무게는 2024년 2월 40에서 2024년 3월 15로 25 줄었습니다(-62.5%).",
        ),
        (free("kind n", KINDS), "Of the 3 rows shown: oak has the highest n, 1,500.50."),
        (
            free("year tree_id n", [(2024, 7, 3), (2025, 8, 1)]),
            "Of the 2 rows shown: 2024 has the highest n, 3.",
        ),
        (free("kind Plot_Identifier TreeID", [("a", 1, 5), ("b", 2, 6)]), "2 rows."),
        (free("plot_no amount_paid", [(1, 5)]), "For 1, amount paid is 5."),
        (free("kind n", [("a", 1), ("a", 2)]), "2 rows."),
        (free("kind tags", [("a", [1]), ("b", None)]), "2 rows."),
        (free("newest", [(date(2024, 1, 2),)]), "Newest is 2024-01-02."),
    ],
)
def test_summary(given, summary):
    assert summarize(given) == summary


def test_a_value_that_opens_the_summary_is_no_markdown_heading():
    given = answer([KIND, PART], [("# oak", 2), ("ash", 1)])
    assert answer_markdown(replace(given, summary=summarize(given))).startswith(r"\# oak has the highest")


def year(number):
    return Period(date(number, 1, 1), date(number + 1, 1, 1))


OLD, NEW = (replace(WEIGHT, where=(year(number),)) for number in (2023, 2024))
GAIN = Calculation(NEW, "-", OLD)


@pytest.mark.parametrize(
    ("query", "row"),
    [
        (Query((OLD, NEW, GAIN, Calculation(GAIN, "/", OLD))), (200, 298, 98, 0.49)),
        (Query((NEW, OLD)), (298, 200)),
        (
            Query((WEIGHT, Change(WEIGHT, "year", False), Change(WEIGHT, "year")), where=(year(2024),)),
            (298, 98, 0.49),
        ),
        (Query((WEIGHT, Earlier(WEIGHT, "year")), where=(year(2024),)), (298, 200)),
    ],
)
def test_two_periods_are_one_sentence(query, row):
    given = answer([SUM] * len(row), [row], query, today=date(2025, 1, 1), covered=ALL)
    assert summarize(given) == "Weight went from 200 in 2023 to 298 in 2024: up 98 (+49.0%)."
    early = summarize(replace(given, today=date(2024, 12, 31)))
    assert early == "2024 is not over yet. Weight went from 200 in 2023 to 298 in 2024: up 98."
    dated = date(2023, 11, 2), date(2025, 1, 1)
    late = summarize(replace(given, covered=Period(*dated), dated=dated))
    assert late.startswith("2023 is incomplete: the data starts on 2023-11-02.") and "%" not in late


def test_different_measures_are_no_comparison():
    query = Query((OLD, replace(NEW, name="height")))
    assert "went" not in summarize(answer([SUM, SUM], [(200, 298)], query))


def test_a_change_so_far_is_not_told_as_the_whole_earlier_period():
    query = Query((WEIGHT, Change(WEIGHT, "year", False)), where=(year(2024),))
    given = answer(
        [SUM, replace(PART, label="gain")], [(120, 20)], query, today=date(2024, 6, 1), covered=ALL
    )
    assert summarize(given) == "Weight is 120 and gain is 20."


@pytest.mark.parametrize("place", [Rank(WEIGHT), Running(WEIGHT)])
def test_a_place_among_the_groups_is_not_told_as_a_size(place):
    placed = replace(PART, label="place")
    assert summarize(answer([KIND, placed], [("oak", 1), ("ash", 2)], Query((place,)))) == "2 rows."
    both = Query((place, WEIGHT), order=(Order(place),))
    given = answer([KIND, placed, PART], [("oak", 1, 9), ("ash", 2, 4)], both)
    assert summarize(given) == "oak has the highest weight, 9."


def test_a_running_total_has_no_growth():
    given = answer([MONTH, PART], MONTHS, Query((Running(WEIGHT),)), covered=ALL)
    assert summarize(given) == "Weight went from 10 in 2024-01 to 15 in 2024-03."


FELLED = Field("trees", "felled_at")


@pytest.mark.parametrize(
    ("condition", "is_cut"),
    [
        (Compare(FELLED, ">=", ("2024-01-20",)), True),
        (Compare(FELLED, ">", ("2024-01-01",)), True),
        (Compare(FELLED, "!=", ("2024-01-31",)), True),
        (Compare(FELLED, ">=", ("2024-01-01 12:00",)), True),
        (AnyOf((Period(date(2024, 1, 20)), Period(None, date(2023, 1, 1)))), True),
        (Compare(FELLED, ">=", ("2024-01-01",)), False),
        (Compare(FELLED, ">", ("2023-12-31",)), False),
        (Compare(Field("trees", "tag"), "in", ("2024-ab", 20240120)), False),
    ],
)
def test_a_trend_leaves_out_a_period_that_any_date_condition_cuts(condition, is_cut):
    for query in (Query((WEIGHT,), where=(condition,)), Query((replace(WEIGHT, where=(condition,)),))):
        summary = summarize(answer([MONTH, PART], MONTHS, query, covered=ALL))
        assert ("went from 40 in 2024-02" in summary, "2024-01 is incomplete" in summary) == (is_cut, is_cut)
