"""The real dbt-redshift adapter and driver on PostgreSQL, and plans in the shape that Redshift documents.

The conformance suite runs on the same stand-in. Nothing here has met the service.
"""

import pytest

from t2sql.catalog.types import Model
from t2sql.warehouse.engines.redshift import Redshift
from tests.warehouse.servers import stop_of

PLAN = """XN Merge  (cost=1000000004500.50..1000000004501.00 rows=200 width=30)
  ->  XN Hash Join DS_BCAST_INNER  (cost=110.00..350000500.25 rows=7000 width=30)
        Hash Cond: ("outer".id = "inner".id)
        ->  XN Seq Scan on visits v  (cost=0.00..2000.00 rows=7000 width=20)
              Filter: (day = 3)
        ->  XN Hash  (cost=90.00..90.00 rows=9000 width=10)
              ->  XN Seq Scan on pages p  (cost=0.00..90.00 rows=9000 width=10)"""


@pytest.fixture
def explained(redshift_site, monkeypatch):
    def estimate(plan, **limits):
        monkeypatch.setattr(Redshift, "_all", lambda *_: [[line] for line in plan.splitlines()])
        return redshift_site.warehouse(**limits).estimate("select 1")

    return estimate


def test_a_scan_counts_the_rows_that_it_reads_and_the_cost_of_a_sort_blocks_nothing(explained):
    estimate = explained(PLAN)
    assert (estimate.scan_bytes, estimate.scan_rows, estimate.join_rows) == (
        200_000 * 20 + 90_000,
        16_000,
        7000,
    )


def test_a_table_with_no_statistics_has_no_size(explained):
    plan = f"{PLAN}\n----- Tables missing statistics: visits -----"
    assert "ANALYZE" in stop_of(explained, plan).reason
    assert "did not apply" in explained(plan, allow_unknown_estimate=True).unapplied[0]


def test_the_server_has_the_time_out_too(redshift_site):
    rows = redshift_site.warehouse(timeout_seconds=7).run("select current_setting('statement_timeout')").rows
    assert rows == [("7s",)]


def test_late_binding_views_external_tables_and_other_databases_have_columns(redshift_site):
    relations = {"late": "postgres.main.late", "outside": "postgres.main.outside", "far": "shared.main.far"}
    found = redshift_site.warehouse().columns(Model(name, relation=it) for name, it in relations.items())
    assert found == {"late": [("a", "integer")], "outside": [("b", "bigint")], "far": [("c", "date")]}
