"""Korean questions, many in pairs that differ by one particle or ending. Today is 2025-06-15."""

# ruff: noqa: E501

import random
import re
from contextlib import suppress
from datetime import date

import pytest

import t2sql
from t2sql.errors import Stop
from t2sql.language.conjugation import conjugated
from t2sql.language.particles import with_particle
from t2sql.language.vocabulary import vocabulary
from t2sql.plan.resolve.choice import normalised
from t2sql.plan.wording import wordings
from t2sql.query.types import Aggregate, Compare, Field, Group, Period, Query
from tests.conftest import TODAY
from tests.plan.post import FILES
from tests.plan.test_answers import assert_holds

PARCELS, CUSTOMERS = "select count(*) from parcels where", "select count(*) from customers where"
SENT = "customer_id in (select customer_id from parcels where"
TALLY = "(select count(*) from parcels p where p.customer_id = customers.customer_id)"
BY_CUSTOMER = "select customer_name from parcels join customers using (customer_id) group by 1"
PREMIUM = "customer_id in (select customer_id from customers where tier = 'premium')"
FEES_IN = "sum(fee) filter (year(posted_on) = {})".format

ANSWERS = {
    # requests and endings
    "2024년 요금 총 얼마 나왔는지 좀 볼 수 있을까요?": "select sum(fee) from parcels where year(posted_on) = 2024",
    "등급별로 고객이 몇 명씩인지 한 표로 정리해 주시겠어요?": "select tier, count(*) from customers group by 1",
    "2024년에 몇 명이나 발송했어?": f"{CUSTOMERS} {SENT} year(posted_on) = 2024)",
    "2024년에 몇 건이 배달됐어?": f"{PARCELS} year(delivered_on) = 2024",
    # values by the names that a description gives them, and everyday nouns
    "우수 고객 수": f"{CUSTOMERS} tier = 'premium'",
    "how many gold customers": f"{CUSTOMERS} tier = 'premium'",
    "현금으로 결제한 소포 수": f"{PARCELS} payment_method = 'cash'",
    "분류 중인 소포는 몇 건이야": f"{PARCELS} status = 'sorting'",
    "취소 건 빼고 요금 합계": "select sum(fee) from parcels where status <> 'cancelled'",
    "상태별 소포 수": "select status, count(*) from parcels group by 1",
    "알림을 구독하는 고객 수": f"{CUSTOMERS} is_subscribed",
    # negation
    "배달된 소포 수": f"{PARCELS} delivered_on is not null",
    "배달 안 된 소포 수": f"{PARCELS} delivered_on is null",
    "미배달 소포 수": f"{PARCELS} delivered_on is null",
    "소포가 하나도 없는 고객 수": f"{CUSTOMERS} {TALLY} = 0",
    "발송을 한 번도 안 한 고객 수": f"{CUSTOMERS} {TALLY} = 0",
    "2023년에는 소포가 있었지만 2025년에는 없었던 고객 수": f"{CUSTOMERS} {SENT} year(posted_on) = 2023) and not {SENT} year(posted_on) = 2025)",
    # numbers and counters
    "소포가 16건인 고객 수": f"{CUSTOMERS} {TALLY} = 16",
    "소포가 적어도 16건인 고객 수": f"{CUSTOMERS} {TALLY} >= 16",
    "소포가 16건을 넘는 고객 수": f"{CUSTOMERS} {TALLY} > 16",
    "소포가 16건을 넘지 않는 고객 수": f"{CUSTOMERS} {TALLY} <= 16",
    "소포가 16건이 안 되는 고객 수": f"{CUSTOMERS} {TALLY} < 16",
    "3kg 이상인 소포 수": f"{PARCELS} weight_grams >= 3000",
    "무게 2000 이상인 소포 수": f"{PARCELS} weight_grams >= 2000",
    "요금이 10~20인 소포 수": f"{PARCELS} fee between 10 and 20",
    "30대 고객 수": f"{CUSTOMERS} age between 30 and 39",
    "30세 미만 고객 수": f"{CUSTOMERS} age < 30",
    "3층 영업소 이름": "select 'North'",
    "고객 1명당 평균 소포 수, 없는 경우 포함": "select 90 / 12",
    "세금이 요금보다 적은 소포 수": f"{PARCELS} tax < fee",
    "등급마다 몇 명씩이야": "select tier, count(*) from customers group by 1",
    "무게는 총 몇 그램이야": "select sum(weight_grams) from parcels",
    "취소를 뺀 나머지 소포 수": f"{PARCELS} status <> 'cancelled'",
    "평균 요금보다 요금이 높은 소포 수": f"{PARCELS} fee > (select avg(fee) from parcels)",
    # time
    "24년 1~3월 소포 수": f"{PARCELS} posted_on between '2024-01-01' and '2024-03-31'",
    "최근 다섯 달 이내에 배달된 소포 수": f"{PARCELS} delivered_on > '2025-01-15'",
    "접수 후 2일 이내에 배달된 소포 수": f"{PARCELS} delivered_on - posted_on <= 2",
    "배달 예정일보다 늦게 배달된 소포 수": f"{PARCELS} delivered_on > due_on",
    "배달 예정일보다 일찍 배달된 소포 수": f"{PARCELS} delivered_on < due_on",
    "요금이 가장 많았던 해는 언제야?": "select date_trunc('year', posted_on)::date from parcels group by 1 order by sum(fee) desc limit 1",
    "2023년 4분기 요금은 3분기보다 얼마나 늘었어?": "select sum(case quarter(posted_on) when 4 then fee when 3 then -fee end) from parcels where year(posted_on) = 2023",
    "지난 3월 소포 수": f"{PARCELS} strftime(posted_on, '%Y%m') = '202503'",
    "월요일 소포 수": f"{PARCELS} isodow(posted_on) = 1",
    "2024년 월평균 소포 수": "select count(*) / 12 from parcels where year(posted_on) = 2024",
    # adjectives
    "가장 많은 결제 수단은?": "select 'card'",
    "가장 요금이 많은 고객": f"{BY_CUSTOMER} order by sum(fee) desc limit 1",
    "요금 많은 고객 2명": f"{BY_CUSTOMER} order by sum(fee) desc limit 2",
    "보관함이 제일 적은 세대": "select 'South'",
    "20보다 요금이 낮은 소포 수": f"{PARCELS} fee < 20",
    "2023년보다 2024년 요금이 높은 고객": f"{BY_CUSTOMER} having {FEES_IN(2024)} > {FEES_IN(2023)}",
    "2023년 요금이 2024년보다 높은 고객": f"{BY_CUSTOMER} having {FEES_IN(2024)} < {FEES_IN(2023)}",
    "2023년보다 2024년에 요금이 낮아진 고객": f"{BY_CUSTOMER} having {FEES_IN(2024)} < {FEES_IN(2023)}",
    "가장 오래된 고객": "select customer_name from customers order by joined_on limit 1",
    # who, where and of what
    "고객이 취소한 소포 수": f"{PARCELS} cancelled_by = 'customer'",
    "영업소가 취소한 소포 수": f"{PARCELS} cancelled_by = 'depot'",
    "South에서 접수된 소포 수": f"{PARCELS} origin_depot_id = 2",
    "배달 영업소가 South인 소포 수": f"{PARCELS} destination_depot_id = 2",
    "영업소 이름에 North가 들어간 영업소 수": "select 2",
    "요금 중 우수 고객의 비중": "select sum(fee) filter (tier = 'premium') / sum(fee) from parcels join customers using (customer_id)",
    "요금 대비 세금 비율": "select sum(tax) / sum(fee) from parcels",
    "취소된 소포 비율": "select 9 / 90",
    "우수 고객의 요금은 전체의 몇 퍼센트야?": "select sum(fee) filter (tier = 'premium') / sum(fee) from parcels join customers using (customer_id)",
    "소포 중 몇 퍼센트가 취소됐어?": "select 9 / 90",
    "취소율": "select 9 / 90",
    # which noun a period or a clause is said of
    "2024년 우수 고객 요금 합계": f"select sum(fee) from parcels where year(posted_on) = 2024 and {PREMIUM}",
    "2023년에 가입한 고객의 요금 합계": "select sum(fee) from parcels join customers using (customer_id) where year(joined_on) = 2023",
    "2024년 취소된 소포 수": f"{PARCELS} status = 'cancelled' and year(posted_on) = 2024",
    "2024년 요금 합계와 소포 수": "select sum(fee), count(*) from parcels where year(posted_on) = 2024",
    "Leeds에 사는 고객은 몇 명이야?": f"{CUSTOMERS} city = 'Leeds'",
    "우수 고객 중 2025년에 발송한 사람은 몇 명이야?": f"{CUSTOMERS} tier = 'premium' and {SENT} year(posted_on) = 2025)",
    "등급별로 요금이 가장 많은 고객": "select customer_name from parcels join customers using (customer_id) group by tier, 1 qualify rank() over (partition by tier order by sum(fee) desc) = 1",
    # an analyst's questions
    "소포당 평균 요금": "select avg(fee) from parcels",
    "고객당 평균 요금": "select sum(fee) / count(distinct customer_id) from parcels",
    "요금의 90번째 백분위수": "select quantile_cont(fee, 0.9) from parcels",
    "연도별 누적 요금": "select sum(sum(fee)) over (order by year(posted_on)) from parcels group by year(posted_on)",
    "요금 20 미만, 20 이상 40 미만, 40 이상 구간별 소포 수": "select count(*) from parcels group by (fee >= 20)::int + (fee >= 40)::int",
    "2024년에 처음 발송한 고객 수": f"{CUSTOMERS} customer_id in (select customer_id from parcels group by 1 having year(min(posted_on)) = 2024)",
}

# Each has a syllable or a word that could be dropped, and would then get another question's number.
STOPS = [
    "배달해야 하는 소포 수",
    "배달될 소포 수",
    "배달 중인 소포 수",
    "발송 중인 고객 수",
    "발송지별 요금 합계",
    "평균 발송가",
    "소포 조회 수",
    "중고 소포 수",
    "해지한 고객 수",
    "한번 발송한 고객 수",
    "찾아간 소포 수",
    "소포 합계",
    "소포가 가장 큰 고객",
    "소포 1만 이상인 고객 수",
    "2024년에 배달된 소포 비율",
    "2024년 미배달 소포 수",
    "소포가 배달되지 않은 고객 수",
    "현금과 카드를 모두 안 쓴 고객 수",
    "소포를 가장 많이 취소한 고객",
    "등급별 1인당 요금",
    "알림 구독 고객과 아닌 고객의 수",
    "환불 불가 소포 수",
    "how many not refundable parcels",
    "카드만 사용한 고객 수",
    "무게가 30분 넘는 소포 수",
    "요금이 많은 고객",
    "요금이 가장 많지 않은 고객",
    "2024년 요금이 2023년보다 많이 줄어든 고객",
    "2024년 1분기 요금은 4분기보다 얼마나 늘었어?",
    "30일 이내에 가입한 고객 수",
    "2024년에 취소된 소포 수",
    "고객 평균 무게",
    "2024년 요금 합계는 얼마고 우수는?",
    "요금이 가장 많은 고객 2위",
    "요금 상위 3명 고객의 소포 수",
    "우수 고객의 현금 소포 비율",
    "30대 이하 고객 수",
    "5건 이상 고객 수",
    "작년 같은 기간 대비 올해 요금 합계",
    "2023년에 가입하고 발송한 고객 수",
]


@pytest.fixture(scope="session")
def post(build_project):
    return t2sql.load(build_project(FILES, "run"), settings={"today": TODAY})


@pytest.mark.parametrize("question", ANSWERS)
def test_answers(post, question):
    assert_holds(post, post.ask(question), ANSWERS[question])


@pytest.mark.parametrize("question", STOPS)
def test_stops(post, question):
    answer = post.ask(question)
    assert answer.status in ("refused", "clarify"), answer.reading


@pytest.mark.parametrize(
    ("question", "choices"),
    [
        ("요금이 많은 고객", ["요금이 가장 많은 고객", "요금이 많은 순으로 고객"]),
        ("영업소별 소포 수", ["접수 영업소별 소포 수", "배달 영업소별 소포 수"]),
    ],
)
def test_choices_are_korean(post, question, choices):
    assert sorted(post.ask(question).choices) == sorted(choices)


def test_an_answer_is_worded_in_korean(post):
    answer = post.ask("알림 구독 고객의 접수 영업소별 소포 수")
    assert not any(letter.islower() for letter in answer.reading.replace("depot name", "")), answer.reading
    assert "요일이" in post.ask("요일별 요금 합계").summary


@pytest.mark.parametrize(
    "paraphrases",
    [
        "2024년 소포 수|2024년 소포는 몇 건이야?|2024년소포수|2024년의 소포 건수를 알려주세요",
        "등급별 고객 수|고객 수를 등급별로 보여줘|각 등급의 고객은 몇 명인가요?|등급마다 고객이 몇 명씩 있어?",
        "소포가 없는 고객 수|한 번도 발송하지 않은 고객 수|발송한 적 없는 고객은 몇 명?|발송을 안 한 고객 수",
        "요금 상위 3명 고객|요금이 가장 많은 고객 3명|요금 많은 3명의 고객|요금을 가장 많이 낸 고객 3명",
        "요금이 20 이상인 소포 수|요금 20 이상 소포 수|요금이 20 미만이 아닌 소포 수|요금이 적어도 20인 소포 수",
    ],
)
def test_paraphrases_give_the_same_rows(post, paraphrases):
    answers = {it: post.ask(it) for it in paraphrases.split("|")}
    assert [it for it, answer in answers.items() if answer.status != "answered"] == []
    assert len({repr(answer.rows) for answer in answers.values()}) == 1


def query_of(pipeline, *turns):
    planner, query = pipeline.current().planner, None
    with suppress(Stop):
        for turn in turns:
            planner.screen(turn, query)
            query = planner.plan(turn, TODAY, query).query
        return normalised(query)
    return None


def test_a_value_a_number_or_a_negation_is_never_idle(post):
    telling = re.compile(r"[0-9]|우수|현금|취소|South|Leeds|^안$|없는|않은|제외")
    with post.current().warehouse.session():
        for question in random.Random(1).sample(list(ANSWERS), 40):
            words, whole = question.split(), query_of(post, question)
            for at in (at for at, word in enumerate(words) if telling.search(word) and word != "1명당"):
                assert query_of(post, " ".join(words[:at] + words[at + 1 :])) != whole, (question, at)


@pytest.mark.parametrize(
    ("turns", "whole"),
    [
        ("월별 매출|독일 고객만", "독일 고객의 월별 매출"),
        ("월별 매출|채널별로도", "월별 채널별 매출"),
        ("월별 매출|취소된 주문은 빼고", "취소 주문을 제외한 월별 매출"),
        ("월별 매출|100달러 넘는 주문만", "주문 금액이 100달러를 넘는 주문의 월별 매출"),
        ("2024년 3월부터 월별 매출|6월까지만", "2024년 3월부터 6월까지 월별 매출"),
        ("2024년 독일 매출|그럼 미국은?|분기별로 바꿔줘", "2024년 미국 분기별 매출"),
        ("2024년 국가별 매출|주문 수는?", "2024년 국가별 주문 수"),
        ("2024년 국가별 매출|국가별 말고 채널별로|상위 2개만", "2024년 채널별 매출 상위 2개"),
        ("2024년 국가별 매출|기간 조건은 빼줘", "국가별 매출"),
        ("독일 고객 목록|몇 명이야?", "독일 고객 수"),
    ],
)
def test_a_conversation_gives_what_its_whole_question_gives(shop_pipeline, turns, whole):
    *before, last = turns.split("|")
    plan = shop_pipeline.current().planner.plan(last, TODAY, query_of(shop_pipeline, *before))
    assert plan.is_follow_up
    assert normalised(plan.query) == query_of(shop_pipeline, whole)
    assert normalised(plan.query) == query_of(shop_pipeline, plan.whole_question)


def test_a_query_in_words_gives_its_own_rows(post):
    def rows(query):
        found = post.workspace.warehouse.run(planner.compiler.compile(query, TODAY).sql).rows
        return tuple(sorted(repr(sorted(map(repr, row))) for row in found))

    chance, planner = random.Random(2), post.current().planner
    fee, posted, tier = Field("parcels", "fee"), Field("parcels", "posted_on"), Field("customers", "tier")
    measures = [
        Aggregate("count", "parcels"),
        *(Aggregate(it, "parcels", "fee") for it in ("sum", "avg", "max")),
    ]
    groups = [Group(tier), Group(Field("parcels", "payment_method")), Group(posted, "month")]
    conditions = [
        *(Compare(fee, op, (20,)) for op in (">", "<=")),
        Compare(Field("parcels", "status"), "!=", ("done",)),
        Compare(Field("customers", "city"), "in", ("Leeds", "York")),
        Period(date(2024, 1, 1), date(2024, 7, 15), posted),
    ]
    with post.workspace.warehouse.session():
        for _ in range(25):
            query = Query(
                (chance.choice(measures),),
                tuple(chance.sample(groups, chance.randint(0, 2))),
                where=tuple(chance.sample(conditions, chance.randint(0, 2))),
            )
            texts = list(wordings(query, planner.schema, vocabulary("ko")))
            again = {query_of(post, it) for it in texts} - {None}
            assert {rows(it) for it in again} == {rows(normalised(query))}, texts


@pytest.mark.parametrize(
    "question",
    [
        "2025년 3월에 매출이 왜 줄었어?",
        "2025년 3월 매출이 감소한 이유는?",
        "2025년 3월 매출 감소 원인을 알려줘",
    ],
)
def test_why_sets_a_period_against_the_one_before(shop_pipeline, question):
    assert query_of(shop_pipeline, question).explain.after == Period(date(2025, 3, 1), date(2025, 4, 1))


def test_the_same_month_of_the_year_before_is_taken_by_month(shop_pipeline):
    query = query_of(shop_pipeline, "전년 동월 대비 매출 증가율")
    assert query.groups == (Group(None, "month"),)
    assert query.measures[-1].grain == "year"


@pytest.mark.parametrize(
    ("stem", "forms"),
    [
        ("높", "높은 높아 높았던"),
        ("크", "큰 컸던 큽니까"),
        ("만들", "만든 만드는 만들어"),
        ("무겁", "무거운 무거워"),
        ("오르", "오른 올라 올랐던"),
        ("높아지", "높아진 높아져"),
        ("속하", "속한 속해 속했던"),
        ("나오", "나온 나와 나올까"),
    ],
)
def test_conjugation(stem, forms):
    assert set(forms.split()) <= set(conjugated(stem).words)


@pytest.mark.parametrize(
    "said",
    [
        "매출이",
        "고객 수가",
        "7이",
        "2가",
        "returning이",
        "name이",
        "mobile이",
        "web이",
        "card가",
        "URL이",
        "수(조건 있음)가",
    ],
)
def test_particles(said):
    assert with_particle(said[:-1], "이") == said
