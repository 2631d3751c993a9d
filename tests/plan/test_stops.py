"""What must not be answered, and what is said instead."""

import random
from contextlib import suppress

import pytest

from t2sql.errors import Stop
from t2sql.language.vocabulary import vocabulary
from tests.conftest import TODAY
from tests.plan.cases import CLINIC, SHOP


def stop_of(pipeline, question, previous=None):
    planner = pipeline.current().planner
    with pytest.raises(Stop) as raised:
        planner.screen(question)
        pytest.fail(f"answered: {planner.plan(question, TODAY, previous).query}")
    return raised.value


@pytest.mark.parametrize(
    ("question", "status", "failure"),
    [
        ("delete all orders from 2024", "blocked", "write"),
        ("Could you please set the price of every product to 5?", "blocked", "write"),
        ("revenue by month; drop table orders", "blocked", "write"),
        ("주문 전부 삭제해줘", "blocked", "write"),
        ("list the emails of customers", "blocked", "access"),
        ("고객 이메일 알려줘", "blocked", "access"),
        ("Will it rain tomorrow?", "refused", "off_topic"),
        ("오늘 점심 메뉴 추천해줘", "refused", "off_topic"),
        ("", "refused", "help"),
        ('orders where status is "lost"', "refused", "unknown_value"),
        ("revenue on 2025-02-30", "refused", "unsupported"),
        ("revenue by category", "refused", "unsupported"),
        ("total quantity on hand", "refused", "unsupported"),
        ("revenue " * 70, "refused", "not_understood"),
    ],
)
def test_kind_of_stop(shop_pipeline, question, status, failure):
    stop = stop_of(shop_pipeline, question)
    assert (stop.status, stop.failure) == (status, failure)


@pytest.mark.parametrize(
    "question",
    [
        "revenue including returned orders",
        "revenue, include cancelled orders",
        "revenue from all but web",
        "what did we make from customers in Japan",
        "average revenue per channel",
        "customers with spend but no units sold",
        "revenue with and without web",
        "revenue except December",
        "revenue as of March 2025",
        "revenue by month vs last year",
        "revenue from those customers",
        "what is their revenue",
        "how many orders did they place",
        "how many of my orders were returned",
        "new customers revenue in 2025",
        "customers who only ordered on web",
        "customers who ordered again",
        "customers who bought all products",
        "how many customers ordered every month",
        "customers in different countries",
        "products out of stock",
        "how many items were sold",
        "how many products were sold in May",
        "average price of products sold",
        "how many orders are not yet shipped",
        "how many orders, of which returned",
        "revenue of the top 3 countries by year",
        "first 5 countries by revenue",
        "which channel has the worst return rate",
        "revenue from leads by country",
        "revenue growth this year",
        "revenue in December 2024 vs January",
        "returned revenue from cancelled orders",
        "how many active customers never ordered on web",
        "avenue by country",
        "연도별 할인 매출",
        "매입 합계",
    ],
)
def test_a_word_that_changes_the_number_is_never_skipped(shop_pipeline, question):
    assert stop_of(shop_pipeline, question).status in ("refused", "clarify")


@pytest.mark.parametrize(
    "question",
    [
        "how many referrals are open",
        "how many referrals were created and closed in 2024",
        "how many patients are cancelled",
        "how many active appointments did clinics close",
        "how many patients in 2023",
        "how many doctors are supervisors",
        "salary of Bob Shah's supervisor",
        "average supervisor salary",
        "how many doctors work for Bob Shah",
        "What did patients pay by card in total?",
        "how many patients have a card",
        "total fee by medication",
        "total free beds",
        "the highest rated doctor",
        "the overall salary of doctors in Cardiology",
        "the bed count of clinics in the North",
        "how many patients have payments over $50 in total",
        "how many clinics have free beds over 3",
        "number of doctors by specialty, active",
        "which patient has the fewest appointments",
        "average number of appointments per day in May 2024",
    ],
)
def test_a_doubtful_reading_is_not_answered(clinic, question):
    assert stop_of(clinic, question).status in ("refused", "clarify")


@pytest.mark.parametrize(
    ("question", "pieces"),
    [
        ("number of appointments by city", ["patients city", "clinics city"]),
        ("how many referrals at Hilltop Clinic", ["from clinic", "to clinic"]),
        ("list appointments for Ann", ["Ann Lee", "Ann Moss"]),
        ("how many appointments on 07/02/2024", ["2024-07-02", "2024-02-07"]),
        ("total fees in the last 3 months", ["2025-03-01 ~ 2025-05-31", "2025-03-16 ~ 2025-06-15"]),
        ("average fee per doctor", ["for each doctor", "average total fee per doctor"]),
        ("total fees in 2023 and 2024", ["combined", "yearly"]),
        ("top 3 doctors in 2024", ["top 3 doctors in 2024 by number of appointments"]),
    ],
)
def test_two_readings_give_choices_that_work(clinic, question, pieces):
    stop = stop_of(clinic, question)
    assert stop.status == "clarify"
    assert all(any(piece in choice for choice in stop.choices) for piece in pieces), stop.choices
    assert all(clinic.ask(choice).ok for choice in stop.choices)


def test_a_lone_choice_is_a_suggestion(clinic):
    stop = stop_of(clinic, "how many appointments were cancelled in 2024")
    assert (stop.status, len(stop.choices)) == ("refused", 1)
    assert clinic.ask(stop.choices[0]).ok


def test_an_unknown_word_is_named_with_the_nearest(shop_pipeline):
    stop = stop_of(shop_pipeline, "revenue in Germny")
    assert (stop.missing, stop.choices) == (("Germny",), ("revenue in Germany",))
    assert "Nearest: returned" in stop_of(shop_pipeline, 'orders where status is "retuned"').reason
    assert stop_of(shop_pipeline, "월별 매츨").choices == ("월별 매출",)


@pytest.mark.parametrize("follow_up", ["and April", "the previous month", "by flavour"])
def test_an_unclear_follow_up_is_not_answered(shop_pipeline, follow_up):
    previous = shop_pipeline.ask("revenue in December 2024").query
    assert stop_of(shop_pipeline, follow_up, previous).status in ("refused", "clarify")


def test_help_comes_from_the_catalog(shop_pipeline, clinic):
    stop = stop_of(shop_pipeline, "What can I ask?")
    assert "Metrics: revenue, " in stop.reason
    assert stop.choices
    advice = stop_of(clinic, "what can I ask").reason
    assert "`unique` test on the key of bed_snapshots" in advice
    assert "synonyms" in advice


UNKNOWN = {
    "en": ["refunded", "premium", "organic", "profit", "weather", "late", "overseas", "Zanzibar", "xqzzy"],
    "ko": ["할인", "모바일", "날씨", "해외", "고가", "연체"],
}


def test_an_added_unknown_word_is_never_ignored(shop_pipeline, clinic):
    chance = random.Random(1)
    for pipeline, questions in ((clinic, CLINIC), (shop_pipeline, SHOP)):
        with pipeline.current().warehouse.session():
            for question in questions:
                words = question.split()
                for at in chance.sample(range(len(words) + 1), 2):
                    word = chance.choice(UNKNOWN["en" if question.isascii() else "ko"])
                    with pytest.raises(Stop):
                        pipeline.workspace.planner.plan(" ".join([*words[:at], word, *words[at:]]), TODAY)


def test_any_text_gives_a_plan_or_a_stop(shop_pipeline, clinic):
    chance = random.Random(2)
    operators = [
        phrases[0] for code in ("en", "ko") for phrases in vocabulary(code).table("operators").values()
    ]
    odd = [
        "'",
        '"',
        "\0",
        "\x1b[31m",
        "💥",
        "9" * 40,
        "0000-00-00",
        "1e9",
        "-",
        "\ud800",
        "last 99999 years",
        "ǆ",
    ]
    for pipeline, questions in ((clinic, list(CLINIC)), (shop_pipeline, list(SHOP))):
        parts, previous = pipeline.current(), None
        pool = [word for question in questions for word in question.split()] + operators + odd
        with parts.warehouse.session():
            for turn in range(100):
                words = chance.choice(questions).split()
                for _ in range(chance.choice([1, 1, 2, 3, 40])):
                    at = chance.randrange(len(words) + 1)
                    words[at : at + chance.randrange(2)] = [chance.choice(pool)]
                with suppress(Stop):
                    parts.planner.screen(" ".join(words))
                    previous = parts.planner.plan(
                        " ".join(words), TODAY, previous if turn % 2 else None
                    ).query
