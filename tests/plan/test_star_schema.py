"""A fact whose main date is a key of the date dimension, and whose own date is a later event."""

import json

import pytest

import t2sql
from tests.conftest import TODAY

MODELS = {
    "dim_date": """
        select strftime(d, '%Y%m%d')::int as date_key, d::date as full_date
        from range(date '2024-01-01', date '2026-01-01', interval 1 day) as t (d)""",
    "dim_owner": "select i as owner_key, 'n' || i as owner_name from range(1, 4) as t (i)",
    "fct_permits": """
        select i as permit_key, [1, 1, 2, 3][i] as owner_key, date '2025-03-01' as closed_date,
            [20240105, 20250105, 20241230, 20250110][i] as issued_date_key, i * 10 as fee, i as review_hours
        from range(1, 5) as t (i)""",
}


def refers(column, model, key):
    arguments = {"to": f"ref('{model}')", "field": key}
    return {"name": column, "data_tests": [{"relationships": {"arguments": arguments}}]}


def keyed(model, key, *columns):
    return {"name": model, "columns": [{"name": key, "data_tests": ["unique", "not_null"]}, *columns]}


REFERENCES = refers("issued_date_key", "dim_date", "date_key"), refers("owner_key", "dim_owner", "owner_key")
PROPERTIES = [keyed("dim_date", "date_key"), keyed("dim_owner", "owner_key")]
PROPERTIES.append(keyed("fct_permits", "permit_key", *REFERENCES))
FILES = {f"models/{name}.sql": sql for name, sql in MODELS.items()}
FILES["models/schema.yml"] = json.dumps({"models": PROPERTIES})


@pytest.fixture(scope="module")
def office(build_project):
    return t2sql.load(build_project(FILES, "run"), settings={"today": TODAY})


@pytest.mark.parametrize(
    ("question", "number"),
    [
        ("how many permits in 2024", 2),
        ("total fee of permits in 2025", 60),
        ("how many permits closed in 2025", 4),
    ],
)
def test_a_period_applies_to_the_date_key(office, question, number):
    assert office.ask(question).rows == [(number,)]


@pytest.mark.parametrize(
    "question",
    [
        "fee per review hour",
        "how many permits in 2024 but not in 2025",
        "number of permits by month and by day",
    ],
)
def test_a_reading_that_no_one_would_mean_stops(office, question):
    assert office.ask(question).status in ("refused", "clarify")
