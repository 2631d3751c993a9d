"""dbt 1.12 and its metric spec without measures. T2SQL_TEST_NEWER_DBT names its executable."""

import os
from datetime import date
from pathlib import Path

import pytest

import t2sql
from t2sql.project import Project
from t2sql.project.dbt import run_dbt
from tests.conftest import PROJECT_FILES, write_files

NEWER_DBT = os.environ.get("T2SQL_TEST_NEWER_DBT")
pytestmark = pytest.mark.skipif(not NEWER_DBT, reason="set T2SQL_TEST_NEWER_DBT to a dbt 1.12 executable")

FILES = {
    "models/trips.sql": """select * from (values (1, 1, date '2024-01-05', 10, 'bus'),
        (2, 1, date '2024-02-07', 10, 'tram'), (3, 2, date '2024-02-09', 40, 'bus')
    ) t(trip_id, rider_id, taken_on, fare, mode)""",
    "models/riders.sql": "select * from (values (1, 'north'), (2, 'south')) t(rider_id, district)",
    "models/days.sql": "select cast(range as date) as date_day from range(date '2023-01-01', date '2025-01-01', interval 1 day)",  # noqa: E501
    "models/schema.yml": """
models:
  - name: days
    time_spine: {standard_granularity_column: date_day}
    columns: [{name: date_day, granularity: day}]
  - name: riders
    semantic_model: true
    columns:
      - {name: rider_id, entity: {type: primary, name: rider}}
      - {name: district, dimension: categorical}
  - name: trips
    semantic_model: true
    agg_time_dimension: taken_on
    columns:
      - {name: trip_id, entity: {type: primary, name: trip}}
      - {name: rider_id, entity: {type: foreign, name: rider}}
      - {name: taken_on, granularity: day, dimension: time}
      - {name: mode, dimension: categorical}
    metrics:
      - {name: takings, type: simple, agg: sum, expr: fare, config: {meta: {t2sql: {synonyms: [수입]}}}}
      - {name: journeys, type: simple, agg: count, expr: trip_id}
      - name: bus_takings
        type: simple
        agg: sum
        expr: fare
        filter: "{{ Dimension('trip__mode') }} = 'bus'"
metrics:
  - {name: ticket_yield, type: ratio, numerator: takings, denominator: journeys}
  - {name: running_takings, type: cumulative, input_metric: takings, period_agg: last}
  - name: other_takings
    type: derived
    expr: takings - bus_takings
    input_metrics: [{name: takings}, {name: bus_takings}]
""",
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = write_files(tmp_path_factory.mktemp("newer"), PROJECT_FILES | FILES)
    run_dbt(Project(root, root), ["build"], root / "target", program=[NEWER_DBT])
    return root


@pytest.mark.parametrize(
    ("question", "rows"),
    [
        ("takings by district", [("south", 40), ("north", 20)]),
        ("수입", [(60,)]),
        ("bus takings", [(50,)]),
        ("ticket yield", [(20,)]),
        ("other takings", [(10,)]),
        ("running takings by month in 2024", [(date(2024, 1, 1), 10), (date(2024, 2, 1), 60)]),
    ],
)
def test_its_artifacts_are_enough(root, question, rows):
    answer = t2sql.load(root).ask(question, today=date(2024, 2, 29))
    assert answer.rows == rows, answer.summary


def test_an_edit_is_parsed_by_the_dbt_on_the_path(root, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(NEWER_DBT).parent), prepend=os.pathsep)
    schema = root / "models/schema.yml"
    schema.write_text(schema.read_text("utf-8").replace("[수입]", "[수입, farebox]"), "utf-8")
    assert t2sql.load(root).ask("farebox").rows == [(60,)]
