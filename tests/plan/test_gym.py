"""What other projects lack: an end date, a copied parent name, a running total, a quoted column."""

# ruff: noqa: E501

import json

import pytest

import t2sql
from tests.conftest import TODAY

MODELS = {
    "dim_coaches": """
        select * from (values
            (1, 'Ann Lee', 'Director', null, null, date '2020-01-01', null),
            (2, 'Bob Shah', 'Trainer', 1, 'Ann Lee', date '2021-01-01', date '2024-01-01'),
            (3, 'Eva Novak', 'Trainer', 2, 'Bob Shah', date '2022-01-01', null)
        ) as t (coach_id, coach_name, job_title, mentor_id, mentor_name, hire_dt, term_dt)""",
    "fct_passes": """
        select i as pass_id, i % 2 + 1 as coach_id, date '2023-10-01' + (i * 30)::int as start_date,
            case when i % 2 = 0 then date '2024-06-01' + (i * 30)::int end as cancelled_date,
            i as visits, i * 10 as "Net Sales", ['Delta', 'Omega'][i % 2 + 1] as tier
        from range(1, 13) as t (i)""",
    "dim_members": """
        select * from (values (1, 'Kim Ray', 'Leeds', 1), (2, 'Joe Fox', 'York', 2))
            as t (member_id, member_name, city, buddy_id)""",
    "dim_staff": """
        select * from (values (1, 'Warden', null), (2, 'Warden', 1), (3, 'Guard', 1))
            as t (staff_id, grade, warden_id)""",
    "dim_mats": "select 1 as mat_id, 'Blue' as mat_name, 2024 as model_year",
    "fct_lessons": """
        select i as lesson_id, date '2024-05-25' + i::int as booked_on, date '2024-06-01' + i::int as lesson_day,
            case when i = 1 then date '2024-06-01' end as cancelled_on, ['open', 'cancelled'][(i = 1)::int + 1] as status,
            ['yoga', 'boxing'][(i = 1)::int + 1] as lesson_type, [1, 9][(i = 1)::int + 1] as attendees
        from range(1, 4) as t (i)""",
    "reservations": "select 1 as reservation_id, date '2024-05-01' as check_in_date, true as is_confirmed",
    "penalties": """
        select i as penalty_id, date '2024-05-01' as issued_date, i * 10 as amount,
            case when i = 1 then date '2024-06-01' end as paid_date
        from range(1, 4) as t (i)""",
    "spine": "select range::date date_day from range(date '2023-01-01', date '2026-01-01', interval 1 day)",
}
TO_COACH = {"relationships": {"arguments": {"to": "ref('dim_coaches')", "field": "coach_id"}}}
TO_STAFF = {"relationships": {"arguments": {"to": "ref('dim_staff')", "field": "staff_id"}}}
PROPERTIES = {
    "models": [
        {
            "name": "dim_coaches",
            "columns": [
                {"name": "coach_id", "data_tests": ["unique", "not_null"]},
                {"name": "mentor_id", "data_tests": [TO_COACH]},
            ],
        },
        {
            "name": "fct_passes",
            "config": {"meta": {"t2sql": {"synonyms": ["이용권"]}}},
            "columns": [
                {"name": "pass_id", "data_tests": ["unique", "not_null"]},
                {"name": "coach_id", "data_tests": [TO_COACH]},
                {"name": "visits", "config": {"meta": {"t2sql": {"synonyms": ["방문 횟수"]}}}},
            ],
        },
        {
            "name": "dim_members",
            "columns": [
                {"name": "member_id", "data_tests": ["unique", "not_null"]},
                {"name": "buddy_id", "data_tests": [TO_COACH]},
            ],
        },
        {
            "name": "dim_staff",
            "columns": [
                {"name": "staff_id", "data_tests": ["unique", "not_null"]},
                {"name": "warden_id", "data_tests": [TO_STAFF]},
            ],
        },
        {
            "name": "spine",
            "time_spine": {"standard_granularity_column": "date_day"},
            "columns": [{"name": "date_day", "granularity": "day"}],
        },
    ],
    "semantic_models": [
        {
            "name": "passes",
            "model": "ref('fct_passes')",
            "defaults": {"agg_time_dimension": "start_date"},
            "entities": [{"name": "pass", "expr": "pass_id", "type": "primary"}],
            "dimensions": [
                {"name": "start_date", "type": "time", "type_params": {"time_granularity": "day"}}
            ],
            "measures": [
                {"name": "lost", "agg": "count", "expr": "cancelled_date"},
                {"name": "sauna", "agg": "sum", "expr": "visits"},
                {"name": "billed", "agg": "sum", "expr": "pass_id * 10"},
                {"name": "issued", "agg": "count", "expr": "pass_id"},
            ],
        },
        {
            "name": "lessons",
            "model": "ref('fct_lessons')",
            "defaults": {"agg_time_dimension": "booked_on"},
            "entities": [{"name": "lesson", "expr": "lesson_id", "type": "primary"}],
            "dimensions": [
                {"name": "booked_on", "type": "time", "type_params": {"time_granularity": "day"}},
                {"name": "status", "type": "categorical"},
            ],
            "measures": [{"name": "slots", "agg": "count", "expr": "lesson_id"}],
        },
    ],
    "metrics": [
        *(
            {
                "name": f"{status}_demand",
                "label": label,
                "type": "simple",
                "type_params": {"measure": "slots"},
                "filter": f"{{{{ Dimension('lesson__status') }}}} = '{status}'",
            }
            for status, label in (("open", "Demand"), ("cancelled", "Dropouts"))
        ),
        {
            "name": "gross_amount",
            "label": "Gross amount",
            "type": "simple",
            "type_params": {"measure": "billed"},
        },
        {
            "name": "revenue",
            "label": "Revenue",
            "type": "simple",
            "type_params": {"measure": "billed"},
            "filter": "{{ Entity('pass') }} <= 2",
        },
        {"name": "churn", "label": "Churn", "type": "simple", "type_params": {"measure": "lost"}},
        {
            "name": "sauna_takings",
            "label": "Sauna takings",
            "type": "simple",
            "type_params": {"measure": "sauna"},
        },
        {
            "name": "intake_ytd",
            "label": "Intake YTD",
            "type": "cumulative",
            "type_params": {"measure": "issued", "cumulative_type_params": {"grain_to_date": "year"}},
        },
    ],
}


@pytest.fixture(scope="module")
def gym(build_project):
    files = {f"models/{name}.sql": "{{ config(materialized='table') }}" + sql for name, sql in MODELS.items()}
    files["models/schema.yml"] = json.dumps(PROPERTIES)
    return t2sql.load(build_project(files, "run"), settings={"today": TODAY})


@pytest.mark.parametrize(
    ("doubtful", "clear", "first_values"),
    [
        ("churn in 2024", "churn with cancelled date in 2024", [3]),
        ("intake ytd last year", "intake ytd in March 2024", [3]),
        ("how many buddies in Leeds", "how many buddies", [2]),
        ("churn delta by year", "churn for delta", [6]),
        ("delta churn by year", "how many delta passes", [6]),
        ("how many wardens", "how many staff with grade Warden", [2]),
        ("how many wardens with staff id over 1", "how many warden id", [1]),
        ("how many mentors are mentored", "how many mentors are trainers", [1]),
        ("demand created in May 2024", "open demand created in May 2024", [2]),
        ("demand in May 2024", "demand", [2]),
        ("dropouts in May 2024", "dropouts", [1]),
        ("how many lessons for May 2024", "how many lessons were booked in May 2024", [3]),
        ("how many lessons next week", "how many lessons last week", [0]),
        ("most popular lesson type", "most common lesson type", ["yoga"]),
        ("how many mats did we add in 2024", "how many mats with model year 2024", [1]),
        ("total penalties collected in 2024", "total penalties paid in 2024", [10]),
        ("how much did we bring in from penalties", "total penalties", [60]),
        ("how many reservations came in in May 2024", "how many reservations in May 2024", [1]),
        (
            "how many reservations did we confirm in May 2024",
            "how many confirmed reservations in May 2024",
            [1],
        ),
        ("how much did we bring in last year", "revenue", [30]),
        ("takings", "sauna takings", [78]),
        ("current coaches", "how many coaches", [3]),
        ("이용권당 방문 횟수", "방문 횟수 합계", [78]),
    ],
)
def test_only_the_clear_wording_is_answered(gym, doubtful, clear, first_values):
    assert gym.ask(doubtful).status in ("refused", "clarify")
    assert [row[0] for row in gym.ask(clear).rows] == first_values


@pytest.mark.parametrize(
    ("question", "keys"), [("coaches with mentor Ann Lee", [2]), ("list trainers with no passes", [3])]
)
def test_the_rows_are_those_asked_for(gym, question, keys):
    assert [row[0] for row in gym.ask(question).rows] == keys


def test_a_quoted_column_gives_a_plain_name(gym):
    answer = gym.ask("total net sales")
    assert "AS total_net_sales" in answer.sql
    assert list(answer.rows) == [(780,)]
