"""Steps in order of time, and the count of those who reach each."""

import pytest

from tests.plan.test_answers import assert_holds

VISITED = (
    "select customer_id, min(visited_at) as reached from visits where customer_id is not null group by 1"
)
ORDERED = f"""
    select customer_id, min(ordered_at) as reached from ({VISITED}) v join orders o using (customer_id)
    where o.ordered_at >= v.reached group by 1"""
PAID = f"""
    select distinct customer_id from ({ORDERED}) d join orders using (customer_id)
    join payments p using (order_id) where p.paid_at >= d.reached"""


def counts(*steps):
    return "select " + ", ".join(f"(select count(*) from ({it}))" for it in steps)


@pytest.mark.parametrize(
    ("question", "sql"),
    [
        ("how many customers visited and then ordered", counts(VISITED, ORDERED)),
        (
            "How many customers visited, how many of those then ordered, and how many of them then paid?",
            counts(VISITED, ORDERED, PAID),
        ),
        ("customer funnel from visit to order to payment", counts(VISITED, ORDERED, PAID)),
        ("고객 퍼널: 방문 → 주문 → 결제", counts(VISITED, ORDERED, PAID)),
        ("방문한 뒤 주문한 고객 수", counts(ORDERED)),
        ("list customers who visited and then ordered", f"select customer_id from ({ORDERED})"),
        (
            "how many customers visited, and how many of those ordered",
            counts(VISITED, f"from ({VISITED}) where customer_id in (select customer_id from orders)"),
        ),
    ],
)
def test_each_step_counts_from_the_one_before(shop_pipeline, question, sql):
    assert_holds(shop_pipeline, shop_pipeline.ask(question), sql)


def test_the_order_of_the_steps_matters(shop_pipeline):
    later, any_time = (
        shop_pipeline.ask(f"how many customers {it}").rows[0][-1]
        for it in ("ordered and then visited", "ordered and visited")
    )
    assert later < any_time


def test_one_row_does_not_count_as_two_steps(shop_pipeline):
    assert shop_pipeline.ask("how many customers ordered, then ordered").reason_code == "no_order"
