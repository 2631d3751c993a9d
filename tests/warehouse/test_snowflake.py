"""Scripted replies in the shapes that Snowflake documents. Nothing here has met the service.

Where dbt-snowflake is installed they reach the real adapter, and elsewhere a minimal one.
"""

import json
import threading
from importlib.util import find_spec

import pytest

from t2sql.catalog.types import Model
from t2sql.settings import Limits
from t2sql.warehouse.client import Warehouse
from tests.warehouse.plugins import install_adapter
from tests.warehouse.servers import project_for, stop_of, warehouse_for

LOGIN = {"account": "none", "user": "reader", "password": "unused"}
OUTPUT = {"type": "snowflake", "database": "db", "schema": "main", **LOGIN}
SQL = "select id from db.main.items"


def plan(size):
    totals = {"partitionsTotal": 900, "partitionsAssigned": 90, "bytesAssigned": size}
    scan = {"id": 1, "parentOperators": [0], "operation": "TableScan", "objects": ["DB.MAIN.ITEMS"]}
    return {"GlobalStats": totals, "Operations": [[{"id": 0, "operation": "Result"}, scan | totals]]}


class Driver:
    """The connection and its cursor."""

    session_id = 42
    description = (("ID",),)
    sqlstate = sfqid = rowcount = None

    def __init__(self):
        self.sent, self.plan, self.rows, self.error = [], plan(1024), [(1,), (2,)], None
        self.hangs, self.cancelled, self.closed = False, threading.Event(), False

    def cursor(self):
        return self

    def execute(self, sql, bindings=None):
        self.sent.append(sql)
        self.pending = [(json.dumps(self.plan),)] if sql.startswith("explain") else list(self.rows)
        if "cancel_all_queries(42)" in sql:
            self.cancelled.set()
        elif sql.startswith("select"):
            if self.hangs:
                self.cancelled.wait(5)
            if self.error:
                raise RuntimeError(self.error)

    def fetchmany(self, count):
        batch, self.pending = self.pending[:count], self.pending[count:]
        return batch

    def fetchall(self):
        return self.pending

    def close(self):
        self.closed = True


@pytest.fixture
def driver(monkeypatch):
    scripted = Driver()
    if find_spec("dbt.adapters.snowflake"):
        monkeypatch.setattr("snowflake.connector.connect", lambda **_: scripted)
    else:
        install_adapter(monkeypatch, "snowflake", lambda: scripted)
    return scripted


def test_a_query_is_explained_and_run_under_a_time_out(driver, tmp_path):
    result = warehouse_for(tmp_path, OUTPUT, max_rows=1, timeout_seconds=0.5).run(f"{SQL};")
    timeout = "alter session set statement_timeout_in_seconds = 1"
    assert driver.sent == [timeout, f"explain using json {SQL}", f"{SQL}\nlimit 2"]
    assert (result.rows, result.truncated, result.estimate.scan_bytes) == ([(1,)], True, 1024)
    assert driver.closed


@pytest.mark.parametrize(("reply", "said"), [(plan(2 * 10**11), "200 GB"), ({"Operations": []}, "unknown")])
def test_a_large_or_unknown_scan_is_never_sent(driver, tmp_path, reply, said):
    driver.plan = reply
    stop = stop_of(warehouse_for(tmp_path, OUTPUT).run, f"{SQL} limit 100")
    assert (stop.failure, said in stop.reason, len(driver.sent)) == ("cost", True, 2)


@pytest.mark.parametrize(
    ("error", "failure"),
    [
        ("Statement reached its statement or warehouse timeout of 60 second(s) and was canceled.", "timeout"),
        ("SQL compilation error:\nObject 'DB.MAIN.ITEMS' does not exist or not authorized.", "warehouse"),
        ("SQL compilation error: error line 1 at position 7\ninvalid identifier 'ID'", "unknown_name"),
        ("SQL compilation error:\nsyntax error line 1 at position 7 unexpected 'from'.", "syntax"),
    ],
)
def test_errors_have_a_kind(driver, tmp_path, error, failure):
    driver.error = error
    assert stop_of(warehouse_for(tmp_path, OUTPUT).run, SQL).failure == failure


def test_a_time_out_cancels_the_sessions_queries(driver, tmp_path):
    driver.hangs = True
    assert stop_of(warehouse_for(tmp_path, OUTPUT, timeout_seconds=0.3).run, SQL).failure == "timeout"
    assert driver.cancelled.is_set()


def test_unquoted_names_match_in_upper_case(driver, tmp_path):
    driver.rows = [("ITEMS", "ID", "NUMBER")]
    found = warehouse_for(tmp_path, OUTPUT).columns([Model("items", relation="db.main.items")])
    assert (found, '"DB".information_schema' in driver.sent[-1]) == ({"items": [("ID", "NUMBER")]}, True)


def test_the_session_gets_the_zone_and_only_a_plain_table_has_a_version(driver, tmp_path):
    warehouse, versions = Warehouse(project_for(tmp_path, OUTPUT), Limits(), timezone="Asia/Seoul"), []
    for kind, altered in (("BASE TABLE", 1), ("BASE TABLE", 1), ("BASE TABLE", 2), ("EXTERNAL TABLE", 2)):
        driver.rows = [(kind, None, 0, altered, 5, "NO", "NO")]
        versions.append(warehouse.table_version("db.main.items"))
    assert None is not versions[0] == versions[1] != versions[2] is not versions[3] is None
    assert "alter session set timezone = 'Asia/Seoul'" in driver.sent
