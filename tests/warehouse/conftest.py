"""The same two tables on each real engine: `items` has five rows, and `events` 100,000."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib.util import find_spec

import duckdb
import pytest

from t2sql.project import Project
from t2sql.settings import Limits
from t2sql.warehouse.client import Warehouse
from t2sql.warehouse.engines.spark import Spark
from t2sql.warehouse.engines.trino import Trino
from t2sql.warehouse.profile import load_target
from tests.warehouse.redshift import CATALOG, redshift_front
from tests.warehouse.servers import (
    SERVERS,
    as_admin,
    build_shop,
    postgres_server,
    project_for,
    spark_output,
    trino_server,
)

ITEMS = """create table main.items as
    select cast(id as integer) as id, cast(label as varchar(20)) as label, 'hidden' as labels
    from (values (1, 'one'), (2, 'two'), (3, 'three'), (4, 'four'), (5, 'five')) as t (id, label)"""
EVENTS = "select id, id * 2 as amount, id * 3 as weight, id % 10 as day from {numbers}"


@dataclass
class Site:
    name: str
    project: Project
    numbers: str  # a table of `id`, from 0 up to but not including {n}
    runaway: str  # a query that does not end
    execute: Callable[[str], object]  # with no guard
    evening: str = "to_timestamp(1712692800)"  # 2024-04-09 20:00 UTC, which is the next day in Seoul

    def write(self, *statements):
        for statement in statements:
            self.execute(statement)

    def warehouse(self, **limits):
        return Warehouse(self.project, Limits(**limits))


@pytest.fixture(scope="session")
def duckdb_site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("duckdb")
    numbers = "range({n}) as t (id)"

    def execute(sql):
        with duckdb.connect(folder / "sample.duckdb") as connection:
            connection.execute(sql)

    execute(f"{ITEMS}; create table main.events as {EVENTS.format(numbers=numbers.format(n=100_000))}")
    runaway = "with recursive r (n) as (select 1 union all select n from r) select max(n) from r"
    return Site(
        "duckdb", project_for(folder, {"type": "duckdb", "path": "sample.duckdb"}), numbers, runaway, execute
    )


@pytest.fixture(scope="session")
def postgres():
    with postgres_server() as output:
        yield output


@pytest.fixture(scope="session")
def postgres_site(postgres, tmp_path_factory):
    numbers = "(select generate_series(0, {n} - 1) as id) as t"
    events = EVENTS.format(numbers=numbers.format(n=100_000))
    as_admin(postgres, f"create schema main; {ITEMS}; create table main.events as {events}")
    as_admin(postgres, "create index on main.events (id); analyze")
    project = project_for(tmp_path_factory.mktemp("postgres"), postgres)
    return Site("postgres", project, numbers, "select pg_sleep(600)", lambda sql: as_admin(postgres, sql))


@pytest.fixture(scope="session")
def postgres_shop(postgres, tmp_path_factory):
    return build_shop(tmp_path_factory.mktemp("postgres_shop"), postgres | {"schema": "shop"})


@pytest.fixture(scope="session")
def redshift_site(postgres, postgres_site, tmp_path_factory):
    if not find_spec("dbt.adapters.redshift"):
        pytest.skip("needs t2sql[redshift]")
    as_admin(postgres, CATALOG)
    with redshift_front(postgres) as output:
        project = project_for(tmp_path_factory.mktemp("redshift"), output)
        yield replace(postgres_site, name="redshift", project=project)


@pytest.fixture(scope="session")
def trino(tmp_path_factory):
    with trino_server(tmp_path_factory.mktemp("trino")) as output:
        yield output


@pytest.fixture(scope="session")
def trino_shop(trino, tmp_path_factory):
    return build_shop(tmp_path_factory.mktemp("trino_shop"), trino | {"database": "memory", "schema": "shop"})


@pytest.fixture(scope="session")
def trino_site(trino, tmp_path_factory):
    project = project_for(tmp_path_factory.mktemp("trino_site"), trino)
    numbers = (
        "(select a * 1000 + b as id from unnest(sequence(0, {n} / 1000 - 1)) as x (a), "
        "unnest(sequence(0, 999)) as y (b))"
    )
    engine = Trino(load_target(project), Limits(timeout_seconds=600))
    engine.open()
    runaway = (
        f"select max(a * b * c) from {', '.join(f'unnest(sequence(1, 9999)) as t{n} ({n})' for n in 'abc')}"
    )
    site = Site("trino", project, numbers, runaway, engine._all, "from_unixtime(1712692800)")
    events = EVENTS.format(numbers=numbers.format(n=100_000))
    site.write(
        "create schema main",
        ITEMS,
        f"create table main.events with (partitioning = array['day']) as {events}",
    )
    return site


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    return spark_output(tmp_path_factory.mktemp("spark"))


@pytest.fixture(scope="session")
def spark_shop(spark, tmp_path_factory):
    return build_shop(tmp_path_factory.mktemp("spark_shop"), spark | {"schema": "shop"})


@pytest.fixture(scope="session")
def spark_site(spark, request, tmp_path_factory):
    if any("elsewhere" in test.fixturenames for test in request.session.items):
        request.getfixturevalue("spark_shop")  # The metastore admits one process, so dbt's goes first.
    project = project_for(tmp_path_factory.mktemp("spark_site"), spark)
    numbers = "range({n})"
    events = EVENTS.format(numbers=numbers.format(n=100_000))
    engine = Spark(load_target(project), Limits())
    engine.open()
    for statement in (
        "create schema main",
        ITEMS.replace("items as", "items using parquet as"),
        f"create table main.events using parquet partitioned by (day) as {events}",
        f"create table main.unmeasured using parquet partitioned by (day) as {events}",
        "analyze table main.events compute statistics noscan",
    ):
        engine._all(statement)
    runaway = "select max(a.id * b.id) from range(3000000) as a cross join range(100000) as b"
    return Site("spark", project, numbers, runaway, engine._all)


@pytest.fixture(params=["duckdb", "redshift", *SERVERS])
def site(request):
    return request.getfixturevalue(f"{request.param}_site")
