"""The oldest dbt that t2sql reads. T2SQL_TEST_OLDER_DBT names a dbt 1.8 executable."""

import os
from datetime import date
from pathlib import Path

import pytest

import t2sql
from t2sql.project import Project
from t2sql.project.dbt import run_dbt
from tests.conftest import PROJECT_FILES, write_files

OLDER_DBT = os.environ.get("T2SQL_TEST_OLDER_DBT")
pytestmark = pytest.mark.skipif(not OLDER_DBT, reason="set T2SQL_TEST_OLDER_DBT to a dbt 1.8 executable")

FILES = {
    "models/trips.sql": """select * from (values (1, date '2024-01-05', 10), (2, date '2024-02-07', 40))
        t(trip_id, taken_on, fare)""",
    "models/legs.sql": "select * from (values (1, 3), (1, 4), (2, 5)) t(trip_id, km)",
    "models/lengths.sql": "select trip_id, sum(km) * {{ 1000 }} as metres from {{ ref('legs') }} group by 1",
    "models/metricflow_time_spine.sql": """select cast(range as date) as date_day
        from range(date '2023-01-01', date '2025-01-01', interval 1 day)""",
    "models/schema.yml": """
models: [{name: trips, description: Rides}]
semantic_models:
  - name: trips
    model: ref('trips')
    defaults: {agg_time_dimension: taken_on}
    entities: [{name: trip, type: primary, expr: trip_id}]
    dimensions: [{name: taken_on, type: time, type_params: {time_granularity: day}}]
    measures: [{name: fare, agg: sum}, {name: journeys, agg: count, expr: trip_id, create_metric: true}]
metrics:
  - {name: takings, label: Take, type: simple, type_params: {measure: fare}, meta: {t2sql.synonyms: [수입]}}
  - {name: rolling_takings, label: Rolling, type: cumulative, type_params: {measure: fare, window: 7 days}}
  - {name: ticket_yield, label: Yield, type: ratio, type_params: {numerator: takings, denominator: journeys}}
""",
}


def test_its_artifacts_are_read_and_it_parses_an_edit(tmp_path, monkeypatch):
    root = write_files(tmp_path, PROJECT_FILES | FILES)
    monkeypatch.setenv("PATH", str(Path(OLDER_DBT).parent), prepend=os.pathsep)
    run_dbt(Project(root, root), ["build"], root / "target", program=[OLDER_DBT])
    pipeline = t2sql.load(root, settings={"today": date(2024, 2, 29)})
    assert pipeline.ask("수입").rows == [(50,)]
    assert pipeline.ask("rolling takings by day on 2024-02-08").rows == [(date(2024, 2, 8), 40)]
    assert pipeline.workspace.catalog.dbt_version[:2] == (1, 8)

    write_files(root, {"models/schema.yml": FILES["models/schema.yml"].replace("Rides", "Paid rides")})
    assert pipeline.ask("ticket yield").rows == [(25,)]
    assert pipeline.workspace.catalog.models["trips"].description == "Paid rides"
    assert pipeline.check("select sum(fare) from trips join lengths using (trip_id)").verdict == "safe"
    assert pipeline.run("select sum(fare) from trips join legs using (trip_id)").status == "blocked"
