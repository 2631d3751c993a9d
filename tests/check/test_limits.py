"""Input that would take long gets a quick answer or a quick refusal."""
# ruff: noqa: E501

import pytest

from t2sql.check.bind import resolve
from t2sql.check.grain.algebra import budget
from tests.check.grain import depot
from tests.check.sample import catalog_of, codes, model


def test_an_overlong_question_is_refused_before_it_is_read(shop_pipeline):
    answer = shop_pipeline.ask("revenue by country " * 500_000)
    assert (answer.status, "longer than 10,000" in answer.summary) == ("refused", True)
    assert len(answer.question) < 300


def doubling(body):
    steps = (f"c{at} as ({body.format(f'c{at - 1}')})" for at in range(1, 21))
    return f"with c0 as (select order_id as k, total as v from orders), {', '.join(steps)} select sum(v) from c20"


@pytest.mark.parametrize(
    "body",
    [
        "select a.k, a.v + b.v as v from {0} a join {0} b on a.k = b.k",
        "select a.k, a.v * b.v as v from {0} a left join {0} b on a.k = b.k",
    ],
)
def test_ctes_that_double_at_each_step_are_proved(body):
    assert depot.checker().check(doubling(body)).verdict == "safe"


def sums(count):
    items = (f"sum(case when l.qty = {at} then l.amount end) as s{at}" for at in range(count))
    return f"select o.status, {', '.join(items)} from orders o join lines l using (order_id) group by 1"


def test_the_work_grows_in_step_with_the_sums_and_stops_at_the_limit(monkeypatch):
    monkeypatch.setattr(budget, "MAX_STEPS", 4_000_000)
    assert depot.checker().check(sums(600)).verdict == "safe"
    monkeypatch.setattr(budget, "MAX_STEPS", 10_000)
    report = depot.checker().check(sums(600))
    assert (report.verdict, codes(report), report.may_run) == ("unproven", ["too-large"], False)


def test_a_long_line_of_models_is_read_without_keeping_every_tree():
    first = model("m0", "id")
    steps = [
        model(
            f"m{at}",
            sql=f"select *, {at} as c{at % 3}_ from (select id from db.main.m{at - 1})",
            parents=(f"m{at - 1}",),
            columns_complete=False,
        )
        for at in range(1, 400)
    ]
    catalog = catalog_of(first, *steps)
    assert list(resolve.relation_of(steps[-1], catalog).fields) == ["id", "c0_"]
    assert len(resolve._memo(catalog).statements) <= resolve._MAX_STATEMENTS
    assert list(resolve.resolve_model(steps[0], catalog).outputs.fields) == ["id", "c1_"]
