import pytest

import t2sql
from t2sql.catalog.types import Catalog, Column, Model
from t2sql.check.access import Access
from t2sql.check.checker import Checker
from t2sql.settings import Settings
from tests.conftest import write_files
from tests.warehouse.servers import as_admin, free_port, project_for, stop_of, warehouse_for

pytestmark = pytest.mark.usefixtures("postgres_site")


@pytest.mark.parametrize("autocommit", [False, True])
def test_a_write_inside_a_select_is_refused(postgres, tmp_path, autocommit):
    as_admin(
        postgres,
        "create or replace function main.wipe() returns int language sql "
        "as 'delete from main.items; select 1'",
    )
    warehouse = warehouse_for(tmp_path, postgres | {"autocommit": autocommit})
    assert stop_of(warehouse.run, "select main.wipe()").failure == "write"
    assert as_admin(postgres, "select count(*) from main.items") == [(5,)]


def test_the_profiles_role_holds_for_every_query(postgres, tmp_path):
    as_admin(postgres, "create role reader; grant usage on schema main to reader")
    warehouse = warehouse_for(tmp_path, postgres | {"role": "reader"})
    with warehouse.session():
        warehouse.run("select set_config('role', 'admin', false)")
        assert warehouse.run("select current_user").rows == [("reader",)]
        assert stop_of(warehouse.run, "select * from main.items").failure == "access"


def test_the_server_has_the_time_out_too(postgres_site):
    result = postgres_site.warehouse(timeout_seconds=1.5).run("select current_setting('statement_timeout')")
    assert result.rows == [("1500ms",)]


def test_plan_cost_has_a_limit(postgres_site):
    stop = stop_of(postgres_site.warehouse(max_plan_cost=100).run, "select * from main.events limit 1")
    assert "limits.max_plan_cost" in stop.reason


def test_a_session_outlives_a_lost_connection(postgres, postgres_site):
    warehouse = postgres_site.warehouse()
    with warehouse.session():
        [(pid,)] = warehouse.run("select pg_backend_pid()").rows
        as_admin(postgres, f"select pg_terminate_backend({pid}, 2000)")
        assert stop_of(warehouse.run, "select 1").failure == "warehouse"
        assert warehouse.run("select 1").rows == [(1,)]


def test_an_unreachable_server_is_reported_without_the_password(postgres, tmp_path):
    wrong = postgres | {"dbname": postgres["password"]}
    for output in (postgres | {"port": free_port()}, wrong):
        stop = stop_of(warehouse_for(tmp_path, output).run, "select 1")
        assert (stop.failure, "dbt debug" in stop.reason) == ("warehouse", True)
        assert postgres["password"] not in stop.reason


def test_what_one_login_saw_is_not_served_to_another(postgres, tmp_path, monkeypatch):
    as_admin(postgres, "create role guest login")
    write_files(tmp_path, {"models/items.sql": "select 1 as id"})
    root = project_for(tmp_path, postgres | {"user": "{{ env_var('LOGIN') }}"}).root
    monkeypatch.setenv("LOGIN", "admin")
    assert t2sql.load(root).current().values.count("select count(*) from main.items") == 5
    monkeypatch.setenv("LOGIN", "guest")
    assert t2sql.load(root).current().values.count("select count(*) from main.items") is None


def test_real_values_are_added_up_in_double_precision(postgres, tmp_path):
    as_admin(
        postgres, "create table main.tenths as select 0.1::real as x, 1 as n from generate_series(1, 100000)"
    )
    columns = {"x": Column("x", "real"), "n": Column("n", "integer")}
    model = Model("tenths", relation="main.tenths", columns=columns, columns_complete=True)
    checker = Checker(Access(Catalog(adapter="postgres", models={"tenths": model}), Settings()))
    report = checker.check(
        "with t as (select x, -x as y, n from tenths) select sum(x), -sum(y) filter (where n = 1), "
        "sum(case when n = 1 then coalesce(x, 0) end), sum(distinct x), "
        "sum(case when x > 0 then n end) from t"
    )
    [(*totals, once, count)] = warehouse_for(tmp_path, postgres).run(report.sql).rows
    assert (totals, once) == (pytest.approx([10_000] * 3), pytest.approx(0.1))
    assert (count, type(count)) == (100_000, int)
