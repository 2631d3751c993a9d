"""What must hold on every real engine."""

import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import date, datetime
from decimal import Decimal

import pytest

from t2sql.catalog.types import Model
from t2sql.settings import Limits
from t2sql.warehouse.engines import engine_for
from t2sql.warehouse.profile import load_target
from tests.warehouse.servers import stop_of

DESCENDING = "select id from main.items order by id desc"
WRITES = [
    "insert into main.items select * from main.items",
    "delete from main.items",
    "create table main.made as select 1 as x",
    "drop table main.items",
]


def test_values_keep_their_types_and_digits(site):
    result = site.warehouse().run(
        "select cast('12345678901234567890.12' as decimal(30, 2)) as a, 7 as a, '007' as code, "
        "date '2024-02-29' as d, timestamp '2024-02-29 15:00:00' as t, cast(null as integer) as n, "
        "cast('NaN' as real) as nan, '100% 한글; --' as words, "
        + ("array(1, 2)" if site.name == "spark" else "array[1, 2]")
    )
    [(*plain, nan, words, items)] = result.rows
    assert result.columns[:3] == ("a", "a", "code")
    expected = [
        Decimal("12345678901234567890.12"),
        7,
        "007",
        date(2024, 2, 29),
        datetime(2024, 2, 29, 15),
        None,
    ]
    assert (plain, list(map(type, plain))) == (expected, list(map(type, expected)))
    assert (str(nan), words, items) == ("nan", "100% 한글; --", [1, 2])


@pytest.mark.parametrize(
    ("sql", "ids", "truncated"),
    [
        (DESCENDING, [5, 4, 3], True),
        (f"{DESCENDING} limit 2", [5, 4], False),
        (f"{DESCENDING} limit 3", [5, 4, 3], False),
        (f"{DESCENDING} LIMIT 400", [5, 4, 3], True),
        (f"{DESCENDING} limit 0", [], False),
        (f"{DESCENDING} limit 9 offset 3", [2, 1], False),
        (f"{DESCENDING} offset 1", [4, 3, 2], True),
        (f"{DESCENDING} limit 1 + 1", [5, 4], False),
        (f"{DESCENDING} limit all", [5, 4, 3], True),
        (f"{DESCENDING} limit 2;", [5, 4], False),
        (f"{DESCENDING} -- limit 1", [5, 4, 3], True),
        (f"-- 한글\r\n{DESCENDING} limit 40 ; /* done */ ;\n-- really", [5, 4, 3], True),
        (f"({DESCENDING} limit 2)", [5, 4], False),
        (f"with top as ({DESCENDING} limit 4) select id from top order by id", [2, 3, 4], True),
        ("select 1 as id union all select 2 order by id desc", [2, 1], False),
    ],
)
def test_the_smaller_limit_and_the_order_are_kept(site, sql, ids, truncated):
    if site.name == "trino":  # It wants OFFSET first, and takes no arithmetic.
        sql = sql.replace("limit 9 offset 3", "offset 3 limit 9").replace(
            "limit 1 + 1", "fetch first 2 rows only"
        )
    result = site.warehouse(max_rows=3).run(sql)
    assert (result.columns, result.rows, result.truncated) == (("id",), [(id,) for id in ids], truncated)


def test_a_result_of_many_batches_comes_back_whole(site):
    result = site.warehouse().run("select id from main.events where id < 5000 order by id")
    assert (result.rows, result.truncated) == ([(id,) for id in range(5000)], False)


def test_a_large_scan_is_refused_whatever_its_limit_and_a_filter_mends_it(site):
    whole = site.warehouse().estimate("select * from main.events").scan_bytes
    warehouse = site.warehouse(max_scan_bytes=whole * 3 // 4)
    stop = stop_of(warehouse.run, "select * from main.events limit 1", advice="Filter on events.day.")
    assert (stop.status, stop.failure, stop.estimate.scan_bytes) == ("blocked", "cost", whole)
    assert all(part in stop.reason for part in ("would scan about", "over the limit of", "events.day"))
    assert warehouse.run("select * from main.events where day = 3 and id = 13").rows == [(13, 26, 39, 3)]


def test_a_huge_join_is_refused(site):
    if site.name == "spark":
        pytest.skip("Spark's estimate of any join is the product of its sides")
    stop = stop_of(site.warehouse().run, "select sum(a.id * b.id) from main.events a, main.events b")
    assert (stop.failure, "limits.max_join_rows" in stop.reason) == ("cost", True)


def test_huge_cells_are_refused(site):
    stop = stop_of(
        site.warehouse(max_result_bytes=10**5).run, "select rpad(label, 200000, 'x') from main.items"
    )
    assert (stop.failure, "limits.max_result_bytes" in stop.reason) == ("cost", True)


@pytest.mark.parametrize(
    ("sql", "failure", "said"),
    [
        ("select * from main.absent", "warehouse", "dbt build"),
        ("select * from absent.items", "warehouse", "dbt build"),
        ("select labelz from main.items", "unknown_name", "labelz"),
        ("select other.id from main.items", "unknown_name", "other"),
        ("select 1 +", "syntax", "rejected"),
        ("select 'open", "syntax", "not closed"),
        ("-- nothing", "syntax", "no query"),
    ],
)
def test_errors_have_a_kind_and_suggest_no_other_column(site, sql, failure, said):
    warehouse = site.warehouse()
    with warehouse.session():
        stop = stop_of(warehouse.run, sql)
        assert warehouse.run("select 1").rows == [(1,)]
    assert (stop.status, stop.failure) == ("error", failure)
    assert said in stop.reason
    assert "labels" not in stop.reason


@pytest.mark.parametrize(
    "value",
    ["cast(labels as integer)", "cast('a '' ' || labels as integer)", "cast(987654321 * id as smallint)"],
)
def test_an_error_does_not_quote_the_data(site, value):
    if site.name == "spark":
        pytest.skip("dbt turns off ANSI mode, so a bad cast gives NULL")
    stop = stop_of(site.warehouse().run, f"select {value} from main.items where id = 2")
    assert (stop.failure, "hidden" in stop.reason, "1975308642" in stop.reason) == ("syntax", False, False)


@pytest.mark.parametrize(
    "sql",
    [
        *WRITES,
        "select 1; commit; delete from main.items; commit",
        "select * into main.made from main.items",
        "from main.items insert into main.items select *",
        "with five as (select 5) insert into main.items select * from main.items",
    ],
)
def test_a_write_is_refused_with_no_static_check(site, sql):
    warehouse = site.warehouse()
    stop_of(warehouse.run, sql)
    assert warehouse.run("select count(*) from main.items").rows == [(5,)]


@pytest.mark.parametrize("sql", WRITES)
def test_the_engine_itself_refuses_a_write(site, sql, monkeypatch):
    if site.name in ("spark", "trino"):
        pytest.skip("it has no read-only mode")
    monkeypatch.setattr("t2sql.warehouse.engines.redshift.with_limit", lambda sql, *_: sql)
    monkeypatch.setattr("t2sql.warehouse.engines.postgres.capped", lambda sql, *_: sql)
    monkeypatch.setattr("t2sql.warehouse.engines.duckdb.with_limit", lambda sql, *_: sql)
    engine = engine_for(site.name)(load_target(site.project), Limits())
    # Redshift's driver inspects the whole stack as it connects, which takes many seconds on pytest's.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(engine.open).result()
        error = thread.submit(engine.fetch, sql, 1).exception()
        thread.submit(engine.close).result()
    assert "read-only" in str(error)
    assert engine.diagnose(error)[0] == "write"


def connect(warehouse):
    """Gives the connection's thread. It waits for the server's reply, so it ends only if the server stops."""
    before = set(threading.enumerate())
    warehouse.run("select 1")
    [worker] = [it for it in set(threading.enumerate()) - before if it.name == "t2sql-warehouse"]
    return worker


def test_a_runaway_query_is_cancelled_at_its_time_out(site):
    seconds = 15 if site.name in ("spark", "trino") else 1
    warehouse = site.warehouse(timeout_seconds=seconds)
    with warehouse.session():
        worker = connect(warehouse)
        started = time.monotonic()
        assert stop_of(warehouse.run, site.runaway).failure == "timeout"
        print(f"{site.name} stopped {time.monotonic() - started - seconds:.2f} s after its time-out")
        assert warehouse.run("select 2").rows == [(2,)]
    worker.join(30)
    assert not worker.is_alive()


def test_ctrl_c_cancels_the_query(site):
    warehouse = site.warehouse()
    with warehouse.session():
        worker = connect(warehouse)
        delay = 3 if site.name in ("spark", "trino") else 0.3
        threading.Timer(delay, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            warehouse.run(site.runaway)
    worker.join(30)
    assert not worker.is_alive()


def test_another_threads_query_can_be_cancelled(site):
    warehouse = site.warehouse()
    with ThreadPoolExecutor(1) as threads:
        running = threads.submit(stop_of, warehouse.run, site.runaway)
        while not wait([running], 0.3).done:
            warehouse.cancel()
    assert running.result().reason == "The query was cancelled."


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_ten_million_rows_stay_under_300_mb(site):
    if site.name == "spark":
        pytest.skip("the metastore admits one process")
    if site.name == "redshift":
        pytest.skip("the driver loads every row of a query that can take no LIMIT")
    program = f"""
from pathlib import Path
from t2sql.project import find_project
from t2sql.settings import Limits
from t2sql.warehouse.client import Warehouse
warehouse = Warehouse(find_project(Path({str(site.project.root)!r})), Limits())
for ending in ("", "limit 10000000", "offset 1"):
    result = warehouse.run("select id, rpad('', 50, 'x') from {site.numbers.format(n=10**7)} " + ending)
    assert len(result.rows) == 10_000 and result.truncated
print(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
"""
    kilobytes = int(subprocess.check_output([sys.executable, "-c", program]))
    print(f"{site.name} peaked at {kilobytes * 1024 / 1e6:.0f} MB")
    assert kilobytes * 1024 < 300e6


def test_columns_come_in_order_for_built_models_only(site):
    relations = {
        "built": "main.ITEMS",
        "unbuilt": "main.absent",
        "elsewhere": "absent.items",
        "ephemeral": None,
    }
    found = site.warehouse().columns(Model(name, relation=relation) for name, relation in relations.items())
    assert list(found) == ["built"]
    assert [name for name, _ in found["built"]] == ["id", "label", "labels"]
    assert found["built"][0][1].lower() == "integer"


def test_threads_get_their_own_answers(site):
    warehouse = site.warehouse()
    queries = [f"select count(*) + {n} from main.items" for n in range(24)]
    with ThreadPoolExecutor(8) as threads:
        assert [result.rows for result in threads.map(warehouse.run, queries)] == [
            [(5 + n,)] for n in range(24)
        ]
