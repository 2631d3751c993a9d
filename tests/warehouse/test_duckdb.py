import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, contextmanager

import duckdb
import pytest

from t2sql.catalog.types import Model
from t2sql.settings import Limits
from t2sql.warehouse.client import Warehouse
from tests.warehouse.servers import project_for, stop_of, warehouse_for

OUTPUT = {"type": "duckdb", "path": "sample.duckdb"}
# With settings the adapter opens the file itself; without them the file is attached.
both_ways = pytest.mark.parametrize("output", [OUTPUT, OUTPUT | {"settings": {"threads": 2}}])


def build(folder, sql="create or replace table items as select 1 as id", name="sample.duckdb"):
    folder.mkdir(exist_ok=True)
    with chdir(folder), duckdb.connect(name) as connection:
        connection.execute(sql)


@contextmanager
def writer_in_another_process(path):
    program = f"import duckdb; held = duckdb.connect({str(path)!r}); print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as it:
        assert it.stdout.readline() == b"\n"
        yield
        it.communicate(b"\n")


@both_ways
def test_the_file_is_free_between_questions_and_a_lock_is_explained(tmp_path, output):
    build(tmp_path)
    warehouse = warehouse_for(tmp_path, output)
    assert warehouse.run("from items").rows == [(1,)]
    with writer_in_another_process(tmp_path / "sample.duckdb"):
        stop = stop_of(warehouse.run, "from items")
    assert (stop.failure, "is locked" in stop.reason, "PID" in stop.reason) == ("warehouse", True, True)
    assert warehouse.run("from items").rows == [(1,)]


@both_ways
def test_a_rebuild_changes_the_answer_and_the_version(tmp_path, output):
    build(tmp_path)
    warehouse = warehouse_for(tmp_path, output)
    warehouse.run("from items")
    version = warehouse.version()
    warehouse.run("from items")
    assert version and warehouse.version() == version
    build(tmp_path, "update items set id = 2")
    assert warehouse.version() != version
    assert warehouse.run("from sample.main.items").rows == [(2,)]


def test_a_missing_database_is_not_created(tmp_path):
    stop = stop_of(warehouse_for(tmp_path, OUTPUT).run, "select 1")
    assert (stop.failure, "dbt build" in stop.reason) == ("warehouse", True)
    assert not (tmp_path / "sample.duckdb").exists()


def test_a_damaged_database_is_reported(tmp_path):
    (tmp_path / "sample.duckdb").write_text("not a database" * 1000)
    assert "not a valid DuckDB" in stop_of(warehouse_for(tmp_path, OUTPUT).run, "select 1").reason


@both_ways
@pytest.mark.parametrize(
    "source",
    [
        "'data/a.csv'",
        "'data/with space.csv'",
        "(select 1) as one, 'data/a.csv'",
        "read_csv('data/a.csv', delim = ',')",
        "read_csv(['{root}/data/a.csv'], columns = {{'id': 'integer'}}, header = true)",
        "read_parquet('data/*.parquet')",
        "read_parquet('{root}/data/**/*.parquet', union_by_name = true)",
    ],
)
def test_views_read_their_files_and_nothing_else_does(tmp_path, output, source):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "private.csv").write_text("id\n9\n")
    names = ("a.csv", "with space.csv", "a.parquet")
    copies = "".join(f"copy (select 7 as id) to 'data/{name}';" for name in names)
    build(tmp_path, f"{copies} create view items as select id from {source.format(root=tmp_path)}")
    warehouse = warehouse_for(tmp_path, output)
    assert warehouse.run("from items").rows == [(7,)]
    for other in ("data/private.csv", "profiles.yml"):
        assert stop_of(warehouse.run, f"from read_text('{tmp_path / other}')").failure == "access"


def test_a_pivot_is_asked_for_its_values(tmp_path):
    build(tmp_path)
    warehouse = warehouse_for(tmp_path, OUTPUT)
    assert "List the values" in stop_of(warehouse.run, "pivot items on id using count(*)").reason
    assert warehouse.run("pivot items on id in (1) using count(*)").rows == [(1,)]


def test_a_new_file_behind_a_view_is_read_and_changes_the_version(tmp_path):
    (tmp_path / "1.csv").write_text("id\n1\n")
    build(tmp_path, "create view items as from read_csv('*.csv')")
    warehouse = warehouse_for(tmp_path, OUTPUT)
    assert warehouse.run("select sum(id) from items").rows == [(1,)]
    version = warehouse.version()
    (tmp_path / "2.csv").write_text("id\n2\n")
    assert warehouse.version() != version
    assert warehouse.run("select sum(id) from items").rows == [(3,)]


def test_ephemeral_models_and_sources_read_their_files(tmp_path):
    build(tmp_path, "".join(f"copy (select 1 as id) to '{it}';" for it in ("a.csv", "b.parquet", "c.csv")))
    models = [
        Model("ephemeral", sql="select * from read_parquet ('b.parquet')"),
        Model("raw.a", kind="source", relation="'a.csv'"),
    ]
    warehouse = Warehouse(project_for(tmp_path, OUTPUT), Limits(), lambda: models)
    assert warehouse.run("from 'a.csv', 'b.parquet'").rows == [(1, 1)]
    assert stop_of(warehouse.run, "from 'c.csv'").failure == "access"


def test_a_namesake_in_the_current_folder_is_never_read(tmp_path):
    build(tmp_path / "project", "copy (select 1 as id) to 'a.csv'; create view items as from 'a.csv'")
    (tmp_path / "a.csv").write_text("id\n9\n")
    warehouse = warehouse_for(tmp_path / "project", OUTPUT)
    assert warehouse.run("from items").rows == [(1,)]
    with chdir(tmp_path):
        assert "project's folder" in stop_of(warehouse.run, "from items").reason
    with chdir(tmp_path / "project"):
        assert warehouse.run("from items").rows == [(1,)]


@pytest.mark.parametrize("path", ["sample.duckdb", ":memory:"])
def test_attached_files_are_found_from_the_project_and_read_only(tmp_path, path):
    build(tmp_path)
    build(tmp_path, "create table more as select 2 as id", "other.duckdb")
    warehouse = warehouse_for(tmp_path, OUTPUT | {"path": path, "attach": [{"path": "other.duckdb"}]})
    assert warehouse.run("from other.more").rows == [(2,)]
    assert warehouse.run("select readonly from duckdb_databases() where database_name = 'other'").rows == [
        (True,)
    ]


def test_the_profiles_settings_reach_every_thread(tmp_path):
    build(tmp_path)
    settings = {"TimeZone": "Asia/Seoul", "memory_limit": "512MiB", "temp_directory": str(tmp_path / "spill")}
    warehouse = warehouse_for(tmp_path, OUTPUT | {"settings": settings})
    query = "select current_setting('TimeZone'), current_setting('memory_limit')"
    with warehouse.session(), ThreadPoolExecutor(1) as threads:
        rows = warehouse.run(query).rows + threads.submit(warehouse.run, query).result().rows
    assert rows == [("Asia/Seoul", "512.0 MiB")] * 2


def test_memory_is_capped(duckdb_site):
    warehouse = duckdb_site.warehouse(max_memory_bytes=20 * 10**6)
    stop = stop_of(warehouse.run, "select len(list(range)) from range(50000000)")
    assert (stop.failure, "limits.max_memory_bytes" in stop.reason) == ("cost", True)


def test_an_error_in_mid_stream_is_reported(duckdb_site):
    sql = "select cast(case when range < 900000 then '1' else 'x' || range end as int) from range(1000000)"
    stop = stop_of(duckdb_site.warehouse(max_rows=10**6).run, sql)
    assert (stop.failure, "Conversion Error" in stop.reason, "x9" in stop.reason) == ("syntax", True, False)


@pytest.mark.parametrize("call", ["strptime(labels, '%Y')", "regexp_matches(label, '(' || labels)"])
def test_an_error_does_not_show_an_unquoted_cell(duckdb_site, call):
    assert "hidden" not in stop_of(duckdb_site.warehouse().run, f"select {call} from items").reason


def test_default_limits_allow_a_hundred_million_rows(duckdb_site):
    estimate = duckdb_site.warehouse().estimate(
        "select sum(range) from range(100000000) join items on id = range"
    )
    assert estimate.scan_rows >= 10**8


@pytest.mark.parametrize(
    ("sql", "allowed"),
    [
        ("select sum(a.total) from {monthly} a join {monthly} b on b.month <= a.month", True),
        ("select sum(amount / total) from events join {monthly} on month = day % 12", True),
        (
            "select count(*) from events e where amount > (select avg(amount) from events where day = e.day)",
            True,
        ),
        ("select sum(a.amount) from events a join events b using (day)", False),
        ("select sum(a.amount) from events a join events b on a.id < b.id", False),
    ],
)
def test_a_join_with_an_aggregate_is_not_taken_for_a_huge_one(duckdb_site, sql, allowed):
    monthly = "(select day % 12 as month, sum(amount) as total from events group by 1)"
    estimate = duckdb_site.warehouse(max_join_rows=10**12).estimate(sql.format(monthly=monthly))
    assert (estimate.join_rows < 10**6) == allowed


def test_rows_scanned_have_a_limit_of_their_own(duckdb_site):
    stop = stop_of(duckdb_site.warehouse(max_scan_rows=1000).run, "select sum(id) from events limit 1")
    assert "about 100,000 rows, over the limit of 1,000" in stop.reason


def test_a_query_imports_little_of_dbt_and_leaves_the_rest_usable(duckdb_site):
    program = f"""
import sys
from pathlib import Path
from t2sql.project import find_project
from t2sql.settings import Limits
from t2sql.warehouse.client import Warehouse
Warehouse(find_project(Path({str(duckdb_site.project.root)!r})), Limits()).run("from items")
heavy = {{"agate", "dbt.artifacts", "dbt.config", "mashumaro.jsonschema.builder", "pandas", "pydantic"}}
assert not heavy & set(sys.modules), heavy & set(sys.modules)

from dbt.adapters.factory import load_plugin
from mashumaro.jsonschema import JSONSchemaBuilder
load_plugin("duckdb").validate({{"database": "memory", "schema": "main"}})
"""
    subprocess.run([sys.executable, "-c", program], check=True)
