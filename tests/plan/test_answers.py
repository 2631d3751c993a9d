"""Questions are answered with the rows that independent SQL gives."""

from datetime import date, datetime
from decimal import Decimal
from itertools import permutations

import pytest

from tests.plan.cases import CLINIC, SHOP


def plain(value):
    if isinstance(value, int | float | Decimal):
        return repr(round(float(value), 5))
    return repr(
        value.date() if isinstance(value, datetime) else value if isinstance(value, date) else str(value)
    )


def assert_holds(pipeline, answer, sql):
    """Some choice of the answer's columns gives the expected rows, in any order."""
    assert answer.status == "answered", answer.summary
    expected = sorted(tuple(map(plain, row)) for row in pipeline.workspace.warehouse.run(sql).rows)
    choices = permutations(range(len(answer.columns)), len(expected[0]))
    found = (sorted(tuple(plain(row[at]) for at in choice) for row in answer.rows) for choice in choices)
    assert expected in found, (answer.reading, answer.rows[:5], expected[:5])


@pytest.mark.parametrize("question", CLINIC)
def test_with_no_semantic_layer(clinic, question):
    assert_holds(clinic, clinic.ask(question), CLINIC[question])


@pytest.mark.parametrize("question", SHOP)
def test_with_metrics_and_synonyms(shop_pipeline, question):
    assert_holds(shop_pipeline, shop_pipeline.ask(question), SHOP[question])


@pytest.mark.parametrize(
    ("questions", "sql"),
    [
        (["revenue", "by channel"], "select channel, sum(order_total) from orders group by 1"),
        (
            ["revenue in 2024", "only 2025"],
            "select sum(order_total) from orders where year(ordered_at) = 2025",
        ),
        (["web revenue", "what about store"], "select sum(order_total) from orders where channel = 'store'"),
        (
            ["web revenue", "store too"],
            "select sum(order_total) from orders where channel in ('web', 'store')",
        ),
        (["revenue by status", "what about order count"], "select status, count(*) from orders group by 1"),
        (["order count by status", "top 1"], "select mode(status) from orders"),
        (["list retail customers", "how many"], "select count(*) from customers where segment = 'retail'"),
        (["매출", "채널별로"], "select channel, sum(order_total) from orders group by 1"),
        (["web revenue", "how many products"], "select count(*) from products"),
    ],
)
def test_follow_up(shop_pipeline, questions, sql):
    answer = None
    for question in questions:
        answer = shop_pipeline.ask(question, previous=answer)
    assert_holds(shop_pipeline, answer, sql)


def test_a_corrected_typo_is_shown(shop_pipeline):
    assert 'Read "revnue" as "revenue".' in shop_pipeline.ask("revnue by channel").notes


def test_snapshots_have_no_overall_total(clinic):
    answer = clinic.ask("total free beds by snapshot date")
    assert answer.ok
    assert str(sum(row[1] for row in answer.rows)) not in answer.summary


def test_doctors_of_one_first_name_stay_apart(clinic):
    answer = clinic.ask("number of appointments by doctor")
    assert [row[1] for row in answer.rows].count("Ann") == 2


@pytest.mark.parametrize("language", ["en", "ko"])
def test_samples_are_answered(shop_pipeline, clinic, language):
    for pipeline in (shop_pipeline, clinic):
        samples = pipeline.current().planner.samples(4, language)
        assert [pipeline.ask(question).status for question in samples] == ["answered"] * 4


def test_terms_hold_synonyms_but_nothing_hidden(shop_pipeline):
    terms = shop_pipeline.current().planner.terms()
    assert {"revenue", "turnover", "매출", "traffic source"} <= set(terms)
    assert not {"email", "email address", "이메일"} & set(terms)
