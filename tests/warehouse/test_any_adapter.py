"""An adapter that has no class of its own here: a minimal one, over a real DuckDB."""

import json
import subprocess
import sys
from datetime import timedelta
from functools import partial

import duckdb
import pytest

from t2sql.catalog.types import Model
from tests.conftest import ROOT
from tests.warehouse import servers
from tests.warehouse.conftest import ITEMS
from tests.warehouse.plugins import install_adapter
from tests.warehouse.servers import stop_of

OUTPUT = {"type": "athena", "database": "memory", "schema": "main"}
warehouse_for = partial(servers.warehouse_for, allow_unknown_estimate=True)


class Driver:
    def __init__(self):
        self.database = duckdb.connect().execute(ITEMS)
        self.interrupt, self.close = self.database.interrupt, self.database.close

    def cursor(self):
        return self.database


@pytest.fixture(autouse=True)
def connections(monkeypatch):
    return install_adapter(monkeypatch, "athena", Driver)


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


def test_nothing_is_sent_until_unknown_estimates_are_allowed(tmp_path, monkeypatch):
    install_adapter(monkeypatch, "athena", lambda: pytest.fail("it connected"))
    warehouse = servers.warehouse_for(tmp_path, OUTPUT)
    for stop in (
        stop_of(warehouse.run, "select 1"),
        stop_of(warehouse.columns, [Model("a", relation="main.a")]),
    ):
        assert (stop.status, stop.failure) == ("blocked", "cost")
        assert "nothing was run" in stop.reason and "allow_unknown_estimate" in stop.reason


class Cursor:
    """DuckDB's, with no `fetchmany`."""

    def __init__(self, database):
        self.database, self.fetchall = database, database.fetchall

    def execute(self, sql, _bindings):
        self.description = self.database.execute(sql).description


class DropsTheRest(Cursor):
    def fetchmany(self, count):
        return self.fetchall()[:count] or None


class GivesFewer(Cursor):
    def fetchmany(self, count):
        return self.database.fetchmany(min(count, 7))


@pytest.mark.parametrize("adapter", ["athena", "novel"])
@pytest.mark.parametrize("cursor", [Cursor, DropsTheRest, GivesFewer])
def test_every_row_comes_back_or_the_result_is_marked(tmp_path, monkeypatch, adapter, cursor):
    monkeypatch.setattr(Driver, "cursor", lambda self: cursor(self.database))
    install_adapter(monkeypatch, adapter, Driver)
    for cap, truncated in ((100, False), (99, True)):
        result = warehouse_for(tmp_path, OUTPUT | {"type": adapter}, max_rows=cap).run(
            "select * from range(100)"
        )
        assert (result.rows, result.truncated) == ([(n,) for n in range(cap)], truncated)


def test_with_no_information_schema_the_adapter_describes_each_model(tmp_path, monkeypatch, connections):
    def execute(self, sql, _bindings):
        self.description = self.database.execute(
            sql.replace("information_schema", "syntax error")
        ).description

    monkeypatch.setattr(Cursor, "execute", execute)
    monkeypatch.setattr(Driver, "cursor", lambda self: Cursor(self.database))
    connections.data_type_code_to_name = staticmethod(str)
    models = [Model(name, relation=f"main.{name}") for name in ("items", "absent")]
    found = warehouse_for(tmp_path, OUTPUT).columns(models)
    assert (list(found), found["items"][0]) == (["items"], ("id", "INTEGER"))


def test_what_an_adapter_logs_or_prints_goes_to_stderr(tmp_path):
    servers.project_for(tmp_path, OUTPUT)
    program = f"""
import os, duckdb, pytest
from dbt.adapters.events.logging import AdapterLogger
from t2sql.project import find_project
from t2sql.settings import Limits
from t2sql.warehouse.chatter import children_print_to_stderr
from t2sql.warehouse.client import Warehouse
from tests.warehouse.plugins import install_adapter

def connect():
    AdapterLogger("Athena").warning("logged")
    print("printed")
    with children_print_to_stderr():
        os.system("echo started")
    return duckdb.connect()

install_adapter(pytest.MonkeyPatch(), "athena", connect)
warehouse = Warehouse(find_project({str(tmp_path)!r}), Limits(allow_unknown_estimate=True))
print(warehouse.run("select 7").rows[0][0])
"""
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, cwd=ROOT, check=True
    )
    assert json.loads(done.stdout) == 7
    assert all(word in done.stderr for word in ("logged", "printed", "started"))


def test_a_thread_may_leave_an_adapter_while_another_is_printing():
    program = """
from t2sql.warehouse.chatter import prints_to_stderr

class LeavesHalfway:
    def __str__(self):
        inside.__exit__(None, None, None)
        return "first"

inside = prints_to_stderr()
inside.__enter__()
print(LeavesHalfway(), "second", flush=True)
"""
    # Development mode overwrites freed memory, so that using it always crashes.
    printed = subprocess.check_output([sys.executable, "-X", "dev", "-c", program], text=True, cwd=ROOT)
    assert printed.endswith(" second\n")
