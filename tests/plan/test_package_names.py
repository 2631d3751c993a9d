"""Names as packages have them: wide marts, things that only staging holds, tallies and lists in a column."""

import json

import pytest

import t2sql
from tests.conftest import TODAY

MODELS = {
    "garage__work_orders": """
        select i as work_order_id, timestamp '2025-01-10' + to_days(i * 20) as created_at,
            case when i < 3 then timestamp '2025-05-01' end as first_fixed_at,
            case when i < 3 then timestamp '2025-06-01' end as last_fixed_at,
            ['fixed', 'open', 'open', 'open'][i] as status, ['rush', 'rush, fleet', 'fleet', null][i] as tags,
            i * 2 as hours_check_in_to_pickup, i * 1000 as labor_amount, i * 100 as amount_remaining,
            i + 50 as mechanic_id, ['Kim', 'Kim', 'Lee', 'Ray'][i] as inspector_name
        from range(1, 5) as t (i)""",
    "garage__work_order_part_lines": """
        select i as work_order_part_line_id, 1 as work_order_id, 3 as total_part_lines, i * 10 as total_price,
            i = 1 as supplier_is_deleted
        from range(1, 4) as t (i)""",
    "stg_garage__mechanic": """
        select i as mechanic_id, 'Ann' as first_name, ['Fox', 'Ng'][i] as last_name, '555' as phone,
            ['senior', 'junior'][i] as status, timestamp '2025-01-01' as created_at
        from range(1, 3) as t (i)""",
    "stg_garage__tow": """
        select i as tow_id, 1 as work_order_id,
            ['done', 'booked', 'booked'][i] as status, i * 5 as total_amount
        from range(1, 4) as t (i)""",
    "garage__lot_inventory": """
        select date '2025-03-01' + d::int as date_day, i as work_order_id
        from range(1, 3) as t (i), range(0, 2) as days (d)""",
    "income": """
        select i as id, date '2025-05-01' as booked_on, i * 7 as income, i = 2 as is_last_month
        from range(1, 3) as t (i)""",
}
FEE = {"name": "amount_remaining", "description": "What is left to pay, in cents."}
PROPERTIES = {"models": [{"name": "garage__work_orders", "columns": [FEE]}]}
TERMS = [
    {"term": "fixed date", "model": "garage__work_orders", "column": "last_fixed_at"},
    {"term": "lot stock", "model": "garage__lot_inventory", "measure": "count(*)", "date": "date_day"},
]
FILES = {
    **{f"models/{name}.sql": "{{ config(materialized='table') }}" + sql for name, sql in MODELS.items()},
    "models/schema.yml": json.dumps(PROPERTIES),
    "t2sql-glossary.yml": json.dumps({"terms": TERMS}),
}


@pytest.fixture(scope="module")
def garage(build_project):
    return t2sql.load(build_project(FILES, "run"), settings={"today": TODAY})


@pytest.mark.parametrize(
    ("question", "rows"),
    [
        ("how many WOs are there", [(4,)]),
        ("open work orders, count", [(3,)]),
        ("tows by status", [("booked", 2), ("done", 1)]),
        ("total amount of all tows", [(30,)]),
        ("how many part lines", [(3,)]),
        ("total price of all part lines", [(60,)]),
        ("average hours from check in to pickup", [(5,)]),
        ("total outstanding amount", [(1000,)]),
        ("total income", [(21,)]),
        ("our income last month", [(21,)]),
        ("how many mechanic sign-ups in 2025", [(2,)]),
        ("how many work orders were fixed in June 2025", [(2,)]),
        ("how many work orders were ever fixed", [(2,)]),
        ("lot stock on 2 March 2025", [(2,)]),
    ],
)
def test_words_name_what_a_reader_of_the_project_would_expect(garage, question, rows):
    answer = garage.ask(question)
    assert answer.ok, answer.summary
    assert sorted(map(tuple, answer.rows)) == rows


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ("how many work orders have the tag rush", "rush"),
        ("lot stock in March 2025", "a row for each date"),
        ("bucket work orders by labor amount: under $20, $20 or more", "cents"),
        ("how many work orders have senior mechanics", "relationship"),
        ("how many mechanics last worked in 2025", "fit"),
    ],
)
def test_a_name_that_only_seems_to_fit_gives_no_number(garage, question, cause):
    answer = garage.ask(question)
    assert not answer.ok, answer.reading
    assert cause in answer.summary


def test_the_overview_shows_each_home_with_its_date_and_units(garage):
    answer = garage.ask("what can I ask?")
    assert "- work orders: garage__work_orders; " in answer.summary
    assert "amount_remaining in cents" in answer.summary
    assert "- income: income; dated by booked_on" in answer.summary
    assert answer.choices
    assert all(garage.ask(question).ok for question in answer.choices)
