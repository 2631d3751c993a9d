import random
from datetime import date

import pytest

from t2sql.errors import Stop
from tests.conftest import TODAY

IN_PERIOD = "from orders where ordered_at >= {{ p.start }} and ordered_at < {{ p.end }}"
COUNTRY = {"type": "value", "column": "customers.country"}
WAREHOUSE = {"type": "value", "column": "warehouses.warehouse_name"}


def entry(name, question, sql="select 1", phrasings=(), **parameters):
    return {
        "id": name,
        "question": question,
        "phrasings": list(phrasings),
        "sql": sql,
        "parameters": parameters,
    }


ENTRIES = [
    entry(
        "top",
        "Top {n} customers by revenue in {p}",
        f"select 1 {IN_PERIOD} limit {{{{ n }}}}",
        ["{p} 매출 상위 {n}명 고객"],
        n={"type": "n", "default": 10},
        p={"type": "period", "default": "last year"},
    ),
    entry(
        "quiet",
        "Which customers have not ordered in the last {d} days?",
        "select {{ d }}",
        ["최근 {d}일 동안 주문이 없는 고객"],
        d={"type": "days", "default": 90},
    ),
    entry("large", "orders with a total of at least {x}", "select 1-{{ x }}", x="threshold"),
    entry("whales", "customers worth more than {x} million", "select {{ x }}", x="threshold"),
    entry("discounted", "products discounted by more than {x}%", "select {{ x }}", x="threshold"),
    entry("loyal", "loyal customers in {c}", "select {{ c }}", ["{c} 단골 고객"], c=COUNTRY),
    entry(
        "moves",
        "transfers from {a} to {b}",
        "select origin_warehouse_id, {{ a }}, {{ b }} from transfers",
        a=WAREHOUSE,
        b=WAREHOUSE,
    ),
    entry("joiners", "revenue from customers who signed up in {p}", f"select 1 {IN_PERIOD}", p="period"),
    entry("daily", "daily run rate in {p}", "select {{ p.end }} - {{ p.start }}", p="period"),
    entry("owed", "orders underpaid by more than {x} dollars", "select {{ x }}", x="threshold"),
    entry("heroes", "효자 상품 {n}개", "select {{ n }}", n={"type": "n", "default": 5}),
    entry("referrers", "customers who referred"),
    entry("few", "customers with {n} payments", "select {{ n }}", n={"type": "n", "default": 3}),
    entry("per", "orders per customer"),
    entry("returned", "returned goods report"),
    entry("buyers", "customers who ordered"),
    entry("fixed", "refund exposure in May 2025"),
    entry("ko", "우수 고객"),
]
LAST_YEAR = "2024-01-01 ~ 2024-12-31"
MAY = "2025-05-01 ~ 2025-05-31"


@pytest.fixture(scope="module")
def verified(with_entries):
    return with_entries(*ENTRIES)[0].current().verified


MATCHES = [
    ("Top 3 customers by revenue in 2024", "top", {"n": "3", "p": LAST_YEAR}),
    ("who are our three best clients by sales last month?", "top", {"n": "3", "p": MAY}),
    ("Which 5 customers had the highest revenue in May?", "top", {"n": "5", "p": MAY}),
    ("In 2024, top 5 customers by turnover", "top", {"n": "5", "p": LAST_YEAR}),
    ("top customers by revenue", "top", {"n": "10 (default)", "p": f"{LAST_YEAR} (default)"}),
    ("2024 top customers by revenue", "top", {"n": "10 (default)", "p": LAST_YEAR}),
    ("top 2 customers by revenue since March", "top", {"n": "2", "p": "since 2025-03-01"}),
    ("작년 매출 상위 고객 5명 알려줘", "top", {"n": "5", "p": LAST_YEAR}),
    ("2024년의 매출액 기준 상위 3명 거래처는 누구야?", "top", {"n": "3", "p": LAST_YEAR}),
    ("customers who haven't ordered in the past 2 weeks", "quiet", {"d": "14"}),
    ("list customers with no orders over the last 45 days", "quiet", {"d": "45"}),
    ("지난 30일 동안 주문 없는 고객 보여줘", "quiet", {"d": "30"}),
    ("orders with a total of at least 1,200.50", "large", {"x": "1200.50"}),
    ("orders with a total of 2k or more", "large", {"x": "2000"}),
    ("orders with a total of at least -5", "large", {"x": "-5"}),
    ("customers worth over 2.5 million", "whales", {"x": "2.5"}),
    ("customers worth over 500,000", "whales", {"x": "0.5"}),
    ("products discounted by over 15 percent", "discounted", {"x": "15"}),
    ("loyal clients from south korea", "loyal", {"c": "South Korea"}),
    ("loyal customers in the USA", "loyal", {"c": "United States"}),
    ("독일 단골 고객", "loyal", {"c": "Germany"}),
    ("Japan의 단골 고객은?", "loyal", {"c": "Japan"}),
    ("transfers from west depot to North Depot", "moves", {"a": "West Depot", "b": "North Depot"}),
    ("purchases that were underpaid by over $20", "owed", {"x": "20"}),
    ("효자 상품은?", "heroes", {"n": "5 (기본값)"}),
    ("refund exposure last month", "fixed", {}),
    ("Please show me the monthly sales summary", "monthly_sales_summary", {}),
]


@pytest.mark.parametrize(("question", "source", "parameters"), MATCHES)
def test_a_paraphrase_matches(verified, question, source, parameters):
    plan = verified.match(question, TODAY)
    assert (plan.route, plan.source, plan.parameters) == ("verified", source, parameters)
    assert 0.8 <= plan.confidence <= 1


@pytest.mark.parametrize(
    "question",
    [
        # a leftover condition
        "top 5 customers by revenue in Germany in 2024",
        "top 5 retail customers by revenue",
        "top 5 customers by revenue in the US",
        "us top 5 customers by revenue",
        "top 5 customers by revenue in 2023 and 2024",
        "top 5 customers by revenue each month",
        "top customers by revenue of all time",
        "all time top customers by revenue",
        "customers who ordered again",
        "monthly sales summary for 2024",
        "인도 우수 고객",
        "역대 매출 상위 고객",
        # another measure, operator or polarity
        "top 5 customers by net revenue",
        "bottom 5 customers by revenue",
        "top 5% customers by revenue",
        "top 5 customers by revenue excluding 2024",
        "top customer by revenue",
        "customers who have ordered in the last 30 days",
        "customers who have not ordered in the next 30 days",
        "customers who have not ordered in the last 3 months",
        "customers who have never ordered",
        "how many customers have not ordered in the last 30 days",
        "최근 30일 동안 주문이 있는 고객",
        "orders with a total of more than 100",
        "orders with a total of at most 100",
        "orders with a total of at least 100 euros",
        "products discounted by more than 15",
        "loyal customers not in Japan",
        "loyal customers outside Japan",
        "loyal customers in Japan or Germany",
        "loyal customers != Japan",
        "returning goods report",
        # the same words in other roles
        "customers per order",
        "customer orders",
        "customers who were referred",
        "transfers to West Depot from",
        "revenue in 2024 from customers who signed up",
        # no usable value
        "loyal customers",
        "show us loyal customers",
        "customers with payments",
        "loyal customers in Narnia",
        "top 0 customers by revenue",
        "top 2.5 customers by revenue",
        "top 5 customers by revenue on 2024-02-30",
        "daily run rate since March",
        "refund exposure in April 2025",
        "",
    ],
)
def test_anything_else_runs_nothing(verified, question):
    assert verified.match(question, TODAY) is None


def test_an_added_word_is_never_ignored(verified):
    rng = random.Random(7)
    extras = [
        "organic",
        "not",
        "only",
        "without",
        "Canada",
        "average",
        "yesterday",
        "UK",
        "도매",
        "제외",
        "7",
    ]
    for question, _, _ in MATCHES:
        before = verified.match(question, TODAY)
        for extra in extras:
            words = question.split()
            words.insert(rng.randrange(len(words) + 1), extra)
            after = verified.match(" ".join(words), TODAY)
            assert after is None or after.parameters != before.parameters, words


def test_confidence_falls_with_each_change_and_the_threshold_holds(with_entries, verified):
    exact, close, far = "orders per customer", "the orders per customer", "purchases per client"
    assert [verified.match(each, TODAY).confidence for each in (exact, close, far)] == [1, 0.98, 0.884]
    strict = with_entries(entry("per", exact) | {"min_confidence": 0.9})[0].current().verified
    assert strict.match(close, TODAY)
    assert strict.match(far, TODAY) is None
    assert strict.suggestions(far, TODAY) == [exact]


def test_two_near_matches_clarify_with_choices_that_can_be_asked(with_entries):
    both = entry("a", "star customers in {c}", "select {{ c }}", c=COUNTRY)
    verified = with_entries(both, both | {"id": "b", "question": "star clients in {c}"})[0].current().verified
    with pytest.raises(Stop) as stopped:
        verified.match("star accounts in japan", TODAY)
    assert stopped.value.status == "clarify"
    assert stopped.value.choices == ("star customers in Japan", "star clients in Japan")
    assert [verified.match(choice, TODAY).source for choice in stopped.value.choices] == ["a", "b"]


def test_a_date_with_two_readings_clarifies(verified):
    with pytest.raises(Stop) as stopped:
        verified.match("top 5 customers by revenue on 07/02/2024", TODAY)
    days = {verified.match(choice, TODAY).parameters["p"] for choice in stopped.value.choices}
    assert days == {"2024-07-02", "2024-02-07"}


def test_sql_for_a_pinned_day_does_not_go_stale(with_entries):
    pinned = {"today": TODAY, "sql": "select 1 from orders where ordered_at >= date '2025-05-01'"}
    entries = entry("a", "exposure last month") | pinned, entry("b", "recent exposure") | pinned
    verified, later = with_entries(*entries)[0].current().verified, date(2025, 9, 1)
    assert verified.match("exposure last month", TODAY)
    assert verified.match("recent exposure", TODAY)
    assert verified.match("exposure last month", later) is None
    assert verified.match("recent exposure", later) is None
    assert verified.match("exposure in May 2025", later)


def test_a_hidden_entry_is_neither_matched_nor_an_example(verified):
    question = "top 5 customers by revenue in 2024"
    assert verified.examples(question)[0][0] == "Top 10 customers by revenue in last year"
    assert verified.match(question, TODAY, ["top"]) is None
    assert not [text for text, _ in verified.examples(question, ["top"]) if text.startswith("Top")]


@pytest.mark.parametrize(
    ("phrasing", "same", "other"),
    [
        ("hero products in {c}", "hero products from Japan", "hero products made in Japan"),
        ("margin in {c}", "What margin did we make in Japan?", "margin we owe in Japan"),
        ("suppliers who paid", "suppliers that have paid", "suppliers we paid"),
        ("suppliers who never paid", "suppliers that have never paid", "suppliers who were never paid"),
        ("claims of clients in {c}", "claims for clients from Japan", "claims in Japan of clients"),
        ("plan A margin", "the plan A margin", "plan margin"),
        ("margin for tier", "margin for a tier", "margin for tier a"),
        ("A customers", "list A customers", "customers"),
        ("bottom {n} products by claims", "lowest 3 products by claims", "worst 3 products by claims"),
        ("top {n} suppliers by delay", "highest 3 suppliers by delay", "best 3 suppliers by delay"),
        ("top {n} heroes", "all top 3 heroes", "all top heroes"),
        ("best selling heroes", "top selling heroes", "best selling hero"),
        ("(red or blue) and big items", "the (red or blue) and big items", "red or (blue and big) items"),
        ("margins over {x}", "margins above 5", "margins over \u20135"),
        ("margin of 'Basic'", "the margin for 'Basic'", "margin of 'Basics'"),
        ("직원이 평가한 고객", "직원이 평가했던 고객을 보여줘", "직원을 평가한 고객"),
        ("추천한 고객", "추천한 고객은?", "추천된 고객"),
    ],
)
def test_a_small_word_that_changes_the_meaning_is_not_passed_over(with_entries, phrasing, same, other):
    kinds = {"c": COUNTRY, "n": {"type": "n", "default": 5}, "x": "threshold"}
    used = {name: kind for name, kind in kinds.items() if f"{{{name}}}" in phrasing}
    sql = "select 1" + "".join(f", {{{{ {name} }}}}" for name in used)
    verified = with_entries(entry("one", phrasing, sql, **used))[0].current().verified
    assert verified.match(same, TODAY)
    assert verified.match(other, TODAY) is None
