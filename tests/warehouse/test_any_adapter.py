"""An adapter that has no class of its own here: a minimal one, over a real DuckDB."""

from datetime import timedelta

import duckdb
import pytest

from t2sql.catalog.types import Model
from tests.warehouse.conftest import ITEMS
from tests.warehouse.plugins import install_adapter
from tests.warehouse.servers import stop_of, warehouse_for

OUTPUT = {"type": "trino", "database": "memory", "schema": "main"}


class Driver:
    def __init__(self):
        self.database = duckdb.connect().execute(ITEMS)
        self.interrupt, self.close = self.database.interrupt, self.database.close

    def cursor(self):
        return self.database


@pytest.fixture(autouse=True)
def connections(monkeypatch):
    return install_adapter(monkeypatch, "trino", Driver)


def test_rows_are_capped_and_the_missing_limits_are_named(tmp_path):
    result = warehouse_for(tmp_path, OUTPUT, max_rows=1).run("select id, interval 1 day as id from items")
    assert (result.columns, result.rows, result.truncated) == (("id", "id"), [(1, timedelta(1))], True)
    assert result.estimate.scan_bytes is None
    assert "scan, join and cost limits did not apply" in result.estimate.unapplied[0]


def test_an_adapter_with_its_own_execute_is_asked_through_it(tmp_path, connections):
    sent, inherited = [], connections.execute
    connections.execute = lambda self, sql, **how: sent.append(sql) or inherited(self, sql, **how)
    assert warehouse_for(tmp_path, OUTPUT, max_rows=1).run("select label from items").rows == [("one",)]
    assert sent == ["explain select label from items", "select label from items\nlimit 2"]


def test_an_unknown_dialect_gets_the_query_as_it_is(tmp_path, monkeypatch):
    install_adapter(monkeypatch, "novel", Driver)
    result = warehouse_for(tmp_path, OUTPUT | {"type": "novel"}, max_rows=2).run("select id from items")
    assert (result.rows, "could not validate" in result.estimate.unapplied[0]) == ([(1,), (2,)], True)


def test_the_query_is_validated_before_the_run(tmp_path):
    assert stop_of(warehouse_for(tmp_path, OUTPUT).estimate, "select * from absent").failure == "warehouse"


def test_a_time_out_uses_the_adapters_cancellation(tmp_path, duckdb_site):
    stop = stop_of(warehouse_for(tmp_path, OUTPUT, timeout_seconds=0.3).run, duckdb_site.runaway)
    assert (stop.failure, "was cancelled" in stop.reason) == ("timeout", True)


def test_columns_come_from_the_information_schema(tmp_path):
    found = warehouse_for(tmp_path, OUTPUT).columns([Model("items", relation="main.items")])
    assert found["items"][:2] == [("id", "INTEGER"), ("label", "VARCHAR")]
