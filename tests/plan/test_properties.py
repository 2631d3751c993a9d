"""Each test looks for a whole kind of misreading."""

import random
import re
from contextlib import suppress
from datetime import date

import pytest

from t2sql.errors import Stop
from t2sql.language.vocabulary import vocabulary
from t2sql.plan.chart import Rules
from t2sql.plan.grammar import grammar_for
from t2sql.plan.resolve.choice import normalised
from t2sql.plan.wording import wordings
from t2sql.query.types import Aggregate, Compare, Field, Group, Order, Period, Query
from tests.conftest import TODAY
from tests.plan.cases import CLINIC, SHOP


@pytest.fixture
def planner(clinic):
    with clinic.current().warehouse.session():
        yield clinic.workspace.planner


def query_of(planner, question, previous=None):
    with suppress(Stop):
        return normalised(planner.plan(question, TODAY, previous).query)
    return None


@pytest.mark.parametrize("language", ["en", "ko"])
def test_the_order_of_the_rules_makes_no_difference(shop_pipeline, monkeypatch, language):
    chance, grammar, planner = random.Random(3), grammar_for(language), shop_pipeline.current().planner
    questions = [it for it in SHOP if it.isascii() == (language == "en")][:25]
    with shop_pipeline.workspace.warehouse.session():
        before = [query_of(planner, it) for it in questions]
        monkeypatch.setattr(grammar, "compiled", Rules(chance.sample(grammar.rules, len(grammar.rules))))
        assert [query_of(planner, it) for it in questions] == before


def random_query(chance):
    def field(column):
        return Field("fct_appointments", column)

    measure = chance.choice(
        [Aggregate("count", "fct_appointments")]
        + [Aggregate(it, "fct_appointments", "fee") for it in ("sum", "avg", "max")]
    )
    groups = [
        Group(field("status")),
        Group(Field("dim_patients", "gender")),
        Group(field("booked_on"), "month"),
    ]
    conditions = [
        Compare(field("visit_type"), chance.choice(["=", "!="]), ("video",)),
        Compare(field("rating"), chance.choice([">", ">=", "<", "<="]), (chance.randint(2, 4),)),
        Compare(Field("dim_patients", "city"), "in", ("Leeds", "York")),
        Period(
            date(2024, 1, 1), date(2024, chance.randint(2, 12), chance.choice([1, 15])), field("booked_on")
        ),
    ]
    chosen = tuple(chance.sample(groups, chance.randint(0, 2)))
    is_ranked = len(chosen) == 1 and chance.random() < 0.4
    return Query(
        (measure,),
        groups=chosen,
        where=tuple(chance.sample(conditions, chance.randint(0, 2))),
        order=(Order(measure, descending=True),) * is_ranked,
        limit=2 if is_ranked else None,
    )


@pytest.mark.parametrize("language", ["en", "ko"])
def test_a_query_in_words_gives_its_own_rows_or_is_declined(clinic, planner, language):
    def rows(query):
        found = clinic.workspace.warehouse.run(planner.compiler.compile(query, TODAY).sql).rows
        return sorted(sorted(map(repr, row)) for row in found)

    chance, answered = random.Random(4), 0
    for query in (random_query(chance) for _ in range(20)):
        for text in wordings(query, planner.schema, vocabulary(language)):
            if again := query_of(planner, text):
                assert again == normalised(query) or rows(again) == rows(query), text
                answered += 1
    assert answered > 10 or language == "ko"  # the clinic has no Korean names


@pytest.mark.parametrize(
    "wordings",
    [
        "how many video appointments|number of appointments where visit type is video"
        "|Could you please count the video appointments?|how many appointments were video",
        "total fee by status|for each status, what is the total fee?|sum of fees per status"
        "|break down total fee by status",
        "how many patients have no appointments|how many patients never had an appointment"
        "|count patients without appointments|number of patients who don't have any appointments",
        "how many doctors have a salary over 100000|how many doctors have a salary above 100k"
        "|count doctors whose salary is greater than 100,000|number of doctors with salary > 100000",
        "how many referrals were closed in 2024|number of referrals closed during 2024"
        "|In 2024, how many referrals were closed?|count referrals closed from January to December 2024",
    ],
)
def test_paraphrases_give_one_query(planner, wordings):
    queries = {it: query_of(planner, it) for it in wordings.split("|")}
    assert None not in queries.values()
    assert len(set(queries.values())) == 1, queries


@pytest.mark.parametrize(
    "wordings",
    [
        "2024년 채널별 매출|채널별 2024년 매출 알려줘|2024년의 채널별 매출은 얼마야?"
        "|revenue by channel in 2024",
        "독일 고객 수|독일 고객은 몇 명이야?|독일 고객이 몇 명인가요|how many German customers",
        "매출 상위 3개 국가|매출이 가장 높은 국가 3개|매출 기준 상위 3개 국가 보여줘"
        "|top 3 countries by revenue",
    ],
)
def test_korean_paraphrases_give_the_rows_of_the_english_question(shop_pipeline, wordings):
    *korean, english = (shop_pipeline.ask(it) for it in wordings.split("|"))
    assert english.rows
    assert [it.rows for it in korean] == [english.rows] * len(korean)


def test_no_korean_word_with_a_number_or_a_group_is_idle(shop_pipeline):
    planner, removed = shop_pipeline.current().planner, 0
    with shop_pipeline.workspace.warehouse.session():
        for question in (it for it in SHOP if not it.isascii()):
            words, whole = question.split(), query_of(planner, question)
            for at in (at for at, word in enumerate(words) if re.search(r"\d|별$|작년|올해|않|없", word)):
                assert query_of(planner, " ".join(words[:at] + words[at + 1 :])) != whole, (question, at)
                removed += 1
    assert removed > 5


def test_a_value_a_number_or_a_negation_is_never_idle(planner):
    telling = {"not", "no", "never", "without", "video", "phone", "cancelled", "urgent", "leeds", "york"}
    for question in filter(str.isascii, CLINIC):
        words, whole = question.split(), query_of(planner, question)
        for at, word in enumerate(words):
            if word.lower() in telling or word.isdigit():
                assert query_of(planner, " ".join(words[:at] + words[at + 1 :])) != whole, (question, word)


@pytest.mark.parametrize(
    ("turns", "whole"),
    [
        ("revenue by month|only orders over $100", "revenue by month from orders over $100"),
        ("revenue by month|for German customers", "revenue by month from German customers"),
        ("revenue by month|excluding cancelled orders", "revenue by month excluding cancelled orders"),
        ("revenue by month|also by country", "revenue by month and country"),
        ("revenue|since March 2024|until June 2024", "revenue from March to June 2024"),
        ("web revenue in 2024|what about store|by country", "store revenue by country in 2024"),
        ("revenue by channel in 2024|drop the date filter", "revenue by channel"),
    ],
)
def test_a_conversation_gives_what_its_whole_question_gives(shop_pipeline, turns, whole):
    planner, plan = shop_pipeline.current().planner, None
    for turn in turns.split("|"):
        planner.screen(turn, plan and plan.query)
        plan = planner.plan(turn, TODAY, plan and plan.query)
    assert plan.is_follow_up
    assert normalised(plan.query) == query_of(planner, whole) == query_of(planner, plan.whole_question)
