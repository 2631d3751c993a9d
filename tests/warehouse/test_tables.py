"""Versions, enforced keys and time zones, on every real engine."""

import os
import subprocess
import sys
from datetime import date

import duckdb
import pytest

from t2sql.settings import Limits
from t2sql.warehouse.client import Warehouse
from t2sql.warehouse.results import Constraints
from t2sql.warehouse.versions import View, version_through_views
from tests.warehouse.servers import warehouse_for


def test_a_version_changes_with_the_rows_and_a_views_with_what_it_reads(site):
    if site.name == "redshift":
        assert site.warehouse().table_version("main.items") is None
        return
    site.write(
        "create table main.changing as select 1 as id",
        "create view main.inner_view as select id from main.changing",
        "create view main.outer_view as select id from main.inner_view",
    )

    def versions():
        return [site.warehouse().table_version(name) for name in ("main.changing", "main.outer_view")]

    seen = [versions()]
    assert versions() == seen[0]
    for change in (
        ["insert into main.changing values (1)"],
        ["create or replace view main.inner_view as select id + 1 as id from main.changing"],
    ):
        site.write(*change)
        seen.append(versions())
    assert all(version for versions in seen for version in versions)
    assert seen[0][0] != seen[1][0]
    assert len({view for _, view in seen}) == 3


def test_a_view_that_reads_the_clock_keeps_no_version(site):
    site.write(
        "create or replace view main.dated as select id, current_timestamp as moment from main.items",
        "create or replace view main.over_dated as select * from main.dated",
    )
    first, second = (site.warehouse().table_version("main.over_dated") for _ in range(2))
    assert first is None or first != second


def test_only_what_the_engine_enforces_is_a_constraint(site):
    warehouse = site.warehouse()
    assert warehouse.constraints("main.items") == warehouse.constraints("main.absent") == Constraints()
    if site.name in ("duckdb", "postgres"):
        site.write(
            "create table main.keyed (id int primary key, a int not null, b int, unique (a, b))",
            "create view main.over_keyed as select * from main.keyed",
        )
        assert warehouse.constraints("main.keyed") == Constraints.of([["id"], ["a", "b"]], ["id", "a"])
        assert warehouse.constraints("main.over_keyed") == Constraints()


def test_postgres_indexes_that_prove_no_key_and_functions_that_hide_the_clock(postgres_site):
    postgres_site.write(
        "create table main.partly (a int, b int, c int)",
        "create unique index on main.partly (a) where b > 0",
        "create unique index on main.partly (a, (b + 1))",
        "create unique index on main.partly (c) include (a)",
        "create table main.parent (id int primary key)",
        "create table main.child () inherits (main.parent)",
        "create function main.moment() returns timestamptz stable "
        "language plpgsql as 'begin return now(); end'",
        "create view main.hidden_clock as select main.moment()",
    )
    warehouse = postgres_site.warehouse()
    assert warehouse.constraints("main.partly") == Constraints.of([["c"]], [])
    assert warehouse.constraints("main.parent") == Constraints()
    assert warehouse.table_version("main.hidden_clock") is None


@pytest.mark.parametrize(
    ("sql", "read"),
    [
        ("with a as (select * from b) select * from a join other.c using (id)", ["db.s.b", "db.other.c"]),
        ("create view v as select (select max(x) from far.s.b) as x", ["far.s.b"]),
        ("select * from b where day < current_date", None),
        ("select * from b tablesample (5 percent)", None),
        ("select my_function(x) from b", None),
        ("select * from table(my_rows(1))", None),
        ("select * from unknown", None),
        ("select from from", None),
    ],
)
def test_a_view_has_a_version_only_if_all_that_it_reads_has_one(sql, read):
    asked = []

    def look_up(name):
        asked.append(".".join(name))
        return {"v": View(sql), "unknown": None}.get(name[-1], "1")

    version = version_through_views(("db", "s", "v"), look_up, "snowflake")
    assert (sorted(asked[1:]) if version else None) == (read and sorted(read))


@pytest.mark.parametrize(("zone", "day"), [("Asia/Seoul", 10), ("America/Los_Angeles", 9)])
def test_the_session_is_in_the_time_zone_of_the_setting(site, zone, day):
    warehouse = Warehouse(site.project, Limits(), timezone=zone)
    [(found, midnight)] = warehouse.run(
        f"select cast({site.evening} as date), date_trunc('day', {site.evening})"
    ).rows
    assert (found, midnight.day, midnight.hour) == (date(2024, 4, day), day, 0)
    assert warehouse.timezone == zone


def test_with_no_setting_the_machines_zone_does_not_count(site):
    if site.name == "spark":
        pytest.skip("the metastore admits one process")
    program = f"""
from t2sql.project import find_project
from t2sql.settings import Limits
from t2sql.warehouse.client import Warehouse
warehouse = Warehouse(find_project({str(site.project.root)!r}), Limits())
print(warehouse.run("select cast({site.evening} as date)").rows[0][0], warehouse.timezone)
"""
    assert (
        subprocess.check_output([sys.executable, "-c", program], env=os.environ | {"TZ": "Asia/Seoul"})
        == b"2024-04-09 UTC\n"
    )


def test_a_zone_in_duckdbs_profile_stands_unless_the_setting_is_given(tmp_path):
    duckdb.connect(tmp_path / "empty.duckdb").close()
    output = {"type": "duckdb", "path": "empty.duckdb", "settings": {"TimeZone": "Asia/Seoul"}}
    warehouse, sql = warehouse_for(tmp_path, output), "select current_setting('timezone')"
    assert warehouse.run(sql).rows == [("Asia/Seoul",)]
    assert Warehouse(warehouse.project, Limits(), timezone="UTC").run(sql).rows == [("UTC",)]
