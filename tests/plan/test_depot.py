"""Tables that invite a wrong number: daily levels, two currencies, statuses beside dates, copied counts."""

# ruff: noqa: E501

import json

import pytest

import t2sql
from tests.conftest import TODAY
from tests.plan.test_answers import assert_holds

MODELS = {
    "dim_vans": """
        select i as van_id, 'Van ' || chr(64 + i::int) as van_name, date '2018-01-01' + (i * 300)::int as purchase_date,
            i * 1000 as purchase_price, 2016 + i as model_year, ['F', 'M'][i % 2 + 1] as driver_gender, 7 as total_parcels
        from range(1, 6) as t (i)""",
    "parcels": """
        select i as parcel_id, i % 4 + 1 as van_id, date '2024-01-01' + (i * 12)::int as parcel_date,
            case when i % 4 > 0 then date '2024-01-01' + (i * 12 + i % 7)::int end as shipped_date,
            ['booked', 'shipped', 'delivered', 'returned'][i % 4 + 1] as status, i % 3 = 0 as is_late,
            i as weight_kg, i * 2 as fee_usd, ['EUR', 'USD'][i % 2 + 1] as currency, i * 3 as amount,
            ['card', 'cash'][i % 2 + 1] as payment_method, i % 9 as routeid
        from range(1, 41) as t (i)""",
    "refunds": """
        select i as refund_id, i * 3 as parcel_id, i as refund_amount, date '2024-06-01' + i::int as paid_date,
            ['approved', 'rejected'][i % 2 + 1] as status
        from range(1, 11) as t (i)""",
    "fuel_purchases": """
        select i as fuel_purchase_id, i % 5 + 1 as van_id, 50 + i as total_cost,
            timestamp '2024-03-01 08:00' + to_hours(i * 100) as purchased_at
        from range(1, 21) as t (i)""",
    # A row for each van and day, which neither its name nor its key shows.
    "loads": """
        select i as load_id, i % 5 + 1 as van_id, date '2025-01-01' + (i // 5)::int as load_date,
            i % 7 as boxes_on_hand, i % 3 as boxes_sold
        from range(50) as t (i)""",
    # Its name says that it repeats each van, so a column that is no known flow is a level.
    "monthly_reports": """
        select i as monthly_report_id, i % 5 + 1 as van_id, (date '2025-01-01' + to_months((i // 5)::int))::date as month,
            i % 4 as dents, i as toll_cost
        from range(15) as t (i)""",
    # Each is created on one day and ends on another.
    "washes": """
        select i as wash_id, i % 5 + 1 as van_id, date '2024-01-01' + (i * 9)::int as created_on,
            date '2024-01-20' + (i * 9)::int as completed_on, i as litres_used, i * 10 as sponge_amount, i as sponge_quantity
        from range(1, 9) as t (i)""",
    "audits": """
        select i as audit_id, date '2024-01-01' + (i * 9)::int as created_on, date '2024-01-20' + (i * 9)::int as closed_on
        from range(1, 9) as t (i)""",
}
KEYS = {name: f"{name.removeprefix('dim_')[:-1]}_id" for name in MODELS} | {"washes": "wash_id"}
PARENTS = {"parcels": "dim_vans", "refunds": "parcels", "fuel_purchases": "dim_vans", "loads": "dim_vans"}
DESCRIPTIONS = {
    "audits": {"": "One row per audit. They are reported by their closing date."},
    "parcels": {"payment_method": "Card, or cash.", "fee_usd": "What we charge; the freight revenue."},
    "refunds": {"status": "Approved, waiting or rejected."},
}
KOREAN = {
    "refunds": {"": ["환불"]},
    "parcels": {
        "": ["소포"],
        "shipped_date": ["발송일", "발송"],
        "parcel_date": ["접수일"],
        "status": ["상태"],
    },
}


def _properties(name):
    def meta(column):
        return {"meta": {"t2sql": {"synonyms": KOREAN.get(name, {}).get(column, [])}}}

    columns = [{"name": KEYS[name], "data_tests": ["unique", "not_null"]}]
    if parent := PARENTS.get(name):
        link = {"relationships": {"arguments": {"to": f"ref('{parent}')", "field": KEYS[parent]}}}
        columns.append({"name": KEYS[parent], "data_tests": [link, "not_null"]})
    described = DESCRIPTIONS.get(name, {})
    columns += [{"name": column, "description": text} for column, text in described.items() if column]
    columns += [{"name": column, "config": meta(column)} for column in KOREAN.get(name, ()) if column]
    return {"name": name, "description": described.get("", ""), "columns": columns, "config": meta("")}


@pytest.fixture(scope="module")
def depot(build_project):
    files = {f"models/{name}.sql": "{{ config(materialized='table') }}" + sql for name, sql in MODELS.items()}
    files["models/schema.yml"] = json.dumps({"models": [_properties(name) for name in MODELS]})
    return t2sql.load(build_project(files, "run"), settings={"today": TODAY})


COUNT, DAYS = "select count(*) from parcels where", "shipped_date - parcel_date"
ANSWERS = {
    # levels
    "total boxes on hand on 2025-01-02": "select sum(boxes_on_hand) from loads where load_date = '2025-01-02'",
    "total boxes sold in January 2025": "select sum(boxes_sold) from loads",
    "average boxes on hand by van": "select avg(boxes_on_hand) from loads group by van_id",
    "total dents in February 2025": "select sum(dents) from monthly_reports where month(month) = 2",
    "total toll cost": "select sum(toll_cost) from monthly_reports",
    # states, events and their dates
    "how many parcels are shipped": f"{COUNT} status = 'shipped'",
    "how many returned parcels in May 2024": f"{COUNT} status = 'returned' and parcel_date between '2024-05-01' and '2024-05-31'",
    "how many parcels were shipped in 2024": f"{COUNT} year(shipped_date) = 2024",
    "how many 2025 parcels have a shipped date": f"{COUNT} year(parcel_date) = 2025 and shipped_date is not null",
    "how many parcels were paid by card": f"{COUNT} payment_method = 'card'",
    "how many vans were purchased before 2020": "select count(*) from dim_vans where purchase_date < '2020-01-01'",
    "2024년에 발송된 소포 수": f"{COUNT} year(shipped_date) = 2024",
    "발송일 기준 2025년 소포 수": f"{COUNT} year(shipped_date) = 2025",
    "발송 건수": f"{COUNT} shipped_date is not null",
    "상태별 건수": "select status, count(*) from parcels group by 1",
    "how many washes in January 2024": "select 3",
    "total litres used of washes completed in January 2024": "select 1",
    "how many audits were created in January 2024": "select 3",
    "total fee of parcels shipped in 2025, going by shipped date": "select sum(fee_usd) from parcels where year(shipped_date) = 2025",
    "average weight for female vans, excluding returned parcels": "select avg(weight_kg) from parcels where van_id % 2 = 0 and status <> 'returned'",
    # currencies, copies and names
    "total fee in USD": "select sum(fee_usd) from parcels",
    "total amount in USD": "select sum(amount) from parcels where currency = 'USD'",
    "total parcels": "select count(*) from parcels",
    "how many routeid": "select count(distinct routeid) from parcels",
    "how many female vans": "select count(*) from dim_vans where driver_gender = 'F'",
    # elapsed time
    "average days between the parcel date and the shipped date": f"select avg({DAYS}) from parcels",
    "how long does it take to ship a parcel on average": f"select avg({DAYS}) from parcels",
    "how many parcels were shipped within 2 days": f"{COUNT} {DAYS} <= 2",
    "how many parcels took more than 3 days to ship": f"{COUNT} {DAYS} > 3",
    "접수일부터 발송일까지 평균 며칠 걸려?": f"select avg({DAYS}) from parcels",
    # other wordings
    "newest van": "select 'Van E'",  # by its purchase date and by its model year alike
    "sum of fuel purchases": "select sum(total_cost) from fuel_purchases",
    "freight revenue by status": "select status, sum(fee_usd) from parcels group by 1",
    "how many parcels with card": f"{COUNT} payment_method = 'card'",
    "number and total fee of parcels": "select count(*), sum(fee_usd) from parcels",
    "how many approved refunds took place in June 2024": "select count(*) from refunds where status = 'approved'",
    "월별 환불 건수": "select count(*) from refunds",
    "how many vans never returned a parcel": "select 4",
    "the most recently shipped parcel": "select arg_max(parcel_id, shipped_date) from parcels",
    "count and total fee of parcels by status": "select status, count(*), sum(fee_usd) from parcels group by 1",
    "how many vans had a parcel in February 2025 but haven't in April 2025": "select count(*) from (select van_id from parcels where parcel_date between '2025-02-01' and '2025-02-28' except select van_id from parcels where parcel_date between '2025-04-01' and '2025-04-30')",
    # averages and first events
    "how many parcels have a weight above average": f"{COUNT} weight_kg > 20.5",
    "how many late parcels are heavier than the overall average": f"{COUNT} is_late and weight_kg > 20.5",
    "how many vans had their first parcel in January 2024": "select 2",
    "how many vans had their last parcel in March 2025": "select count(*) from (select 1 from parcels group by van_id having max(parcel_date) < '2025-04-01')",
}


@pytest.mark.parametrize("question", ANSWERS)
def test_answer(depot, question):
    assert_holds(depot, depot.ask(question), ANSWERS[question])


@pytest.mark.parametrize(
    "question",
    [
        "total boxes on hand",
        "total boxes on hand in January 2025",
        "total boxes on hand by van",
        "average boxes on hand",
        "total dents",
        "how many parcels were returned by year",
        "sum of vans by model year",
        "total fee without amount",
        "total dents by quarter",
        "how many vans are rejected",
        "parcels heavier than the average for their van",
        "how many washes had 7 or more sponges",
        "total litres used in January 2024",
        "how many audits in January 2024",
        "vans whose average weight is above the overall average weight",
        "how many parcels were returned in May 2024",
        "how many parcels were shipped",
        "how many parcels have not shipped",
        "how many parcels were booked",
        "how many parcels were collected in May 2024",
        "how many parcels were paid",
        "how many refunds did we collect",
        "how many refunds took place in June 2024",
        "환불이 가장 많은 van",
        "월별 환불",
        "how many parcels were refunded",
        "how many late refunds",
        "how many parcels were shipped late",
        "total amount",
        "total refund amount",
        "total fee in EUR",
        "how many parcels have a fee over 10 EUR",
        "average cost of a van",
        "how many 2019 vans",
        "parcels per van by status",
        "bottom 2 vans by total fee",
        "heaviest van in 2024",
        "average days to ship in 2024",
        "how many late parcels are heavier than average",
        "vans with more parcels than average",
        "상태 소포 수",
    ],
)
def test_a_guess_is_not_answered(depot, question):
    answer = depot.ask(question)
    assert answer.status in ("refused", "clarify", "blocked"), answer.reading
    assert not answer.missing


def test_a_level_has_no_total_over_its_dates(depot):
    answer = depot.ask("total boxes on hand by day")
    assert answer.ok
    assert str(sum(row[1] for row in answer.rows)) not in answer.summary
