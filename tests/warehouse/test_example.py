"""The example gives the same data and the same answers on every real engine as on DuckDB."""

from datetime import date, datetime, time
from decimal import Decimal

import pytest
import yaml

import t2sql
from tests.conftest import ROOT, TODAY
from tests.warehouse.servers import SERVERS

CASES = yaml.safe_load((ROOT / "metrics" / "questions.yml").read_bytes())["questions"]
CANNED = [case["question"] for case in CASES if "question" in case]
# Where dialects differ most: dates, division, text matching, medians and the order of NULL.
MORE = [
    "revenue by week last month",
    "number of orders by day of week",
    "number of orders by quarter in 2024",
    "revenue year to date",
    "revenue growth by month in 2024",
    "share of orders by status",
    "median order total by channel",
    "average units sold per order by channel",
    "revenue by customer country",
    "top 2 products by units sold in each category",
    'how many products have a name containing "seed"',
    "how many customers have no orders",
    "repurchase rate in 2024",
]


@pytest.fixture(scope="module", params=SERVERS)
def elsewhere(request):
    return t2sql.load(request.getfixturevalue(f"{request.param}_shop"), settings={"today": TODAY})


def comparable(rows):
    """Engines differ in the type of a quotient, and in whether a truncated date has a time."""

    def plain(value):
        if isinstance(value, int | float | Decimal):
            return round(float(value), 5)
        if isinstance(value, datetime):
            return value.replace(tzinfo=None)
        return datetime.combine(value, time()) if isinstance(value, date) else value

    return [tuple(map(plain, row)) for row in rows]


def test_every_mart_has_the_same_columns_and_rows(shop_pipeline, elsewhere):
    ours, theirs = shop_pipeline.current(), elsewhere.current()
    marts = [model for model in ours.catalog.models.values() if model.materialized == "table"]
    assert len(marts) > 10
    for model in marts:
        other = theirs.catalog.models[model.name]
        kinds = [{name: column.kind for name, column in it.columns.items()} for it in (model, other)]
        assert kinds[0] == kinds[1], model.name
        expected, found = (
            sorted(comparable(parts.warehouse.run(f"select * from {it.relation}").rows), key=repr)
            for parts, it in ((ours, model), (theirs, other))
        )
        assert found == expected, model.name


@pytest.mark.parametrize("question", CANNED + MORE)
def test_a_question_gets_the_same_answer(shop_pipeline, elsewhere, question):
    expected, found = shop_pipeline.ask(question), elsewhere.ask(question)
    assert expected.ok or question in CANNED, expected.summary
    assert (found.status, found.failure) == (expected.status, expected.failure), found.summary
    arrange = list if expected.query and expected.query.order else lambda rows: sorted(rows, key=repr)
    assert arrange(comparable(found.rows)) == arrange(comparable(expected.rows))
