"""Real engines for the tests, each behind a dbt profile."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from urllib.request import urlopen

import pytest
import yaml

from t2sql.demo import copy_example
from t2sql.errors import Stop
from t2sql.project import Project
from t2sql.project.dbt import OWN_DBT, run_dbt
from t2sql.settings import Limits
from t2sql.warehouse.client import Warehouse
from tests.conftest import TODAY

WITH_SPARK = bool(os.environ.get("T2SQL_TEST_SPARK"))
TRINO_HOME = os.environ.get("T2SQL_TEST_TRINO")
SERVERS = ["postgres", *["trino"] * bool(TRINO_HOME), *["spark"] * WITH_SPARK]


def project_for(folder, output):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "dbt_project.yml").write_text("name: sample\nprofile: sample\n")
    profile = {"sample": {"target": "dev", "outputs": {"dev": output}}}
    (folder / "profiles.yml").write_text(yaml.safe_dump(profile))
    return Project(folder, folder)


def warehouse_for(folder, output, **limits):
    return Warehouse(project_for(folder, output), Limits(**limits))


def build_shop(folder, output):
    """The example, with the same data as the `shop` fixture has on DuckDB."""
    root = copy_example(folder)
    with (root / "dbt_project.yml").open("a", encoding="utf-8") as file:
        file.write(f"\nvars:\n  as_of: '{TODAY}'\n")
    (root / "profiles.yml").write_text(
        yaml.safe_dump({"shop": {"target": "dev", "outputs": {"dev": output}}})
    )
    arguments = ["build", "--exclude-resource-type", "test"]
    run_dbt(Project(root, root), arguments, root / "target", program=OWN_DBT)
    return root


def stop_of(call, *arguments, **options):
    with pytest.raises(Stop) as raised:
        call(*arguments, **options)
    return raised.value


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def postgres_server():
    """Gives the output of a profile that logs in as the superuser."""
    on_path = shutil.which("initdb")
    programs = [Path(on_path).parent] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    if not programs or not (programs[-1] / "initdb").exists() or not find_spec("dbt.adapters.postgres"):
        pytest.skip("needs PostgreSQL's server programs (initdb) and t2sql[postgres]")
    owner = "nobody" if os.getuid() == 0 else None  # initdb refuses to run as root.
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="t2sql-postgres-") as data:
        if owner:
            shutil.chown(data, owner)

        def run(program, *arguments):
            command = [programs[-1] / program, "-D", data, *arguments]
            subprocess.run(command, user=owner, cwd=data, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-A", "trust", "-U", "admin", "-E", "UTF8", "--locale", "C", "--no-sync")
        run(
            "pg_ctl",
            "-l",
            f"{data}/log",
            "-o",
            f"-h 127.0.0.1 -p {port} -k '' -F -c timezone=UTC -c autovacuum=off",
            "--wait",
            "start",
        )
        try:
            login = {"host": "127.0.0.1", "port": port, "user": "admin", "password": "open-sesame"}
            yield {"type": "postgres", **login, "dbname": "postgres", "schema": "main", "retries": 0}
        finally:
            run("pg_ctl", "-m", "immediate", "--wait", "stop")


def as_admin(output, sql):
    """Runs on PostgreSQL with no guard."""
    import psycopg2

    connection = psycopg2.connect(**{key: output[key] for key in ("host", "port", "user", "dbname")})
    connection.autocommit = True
    try:
        cursor = connection.cursor()
        cursor.execute(sql)
        return cursor.fetchall() if cursor.description else None
    finally:
        connection.close()


@contextmanager
def trino_server(folder):
    """One node on loopback, with the catalogs `memory` and `lake`, which is Iceberg on local files."""
    if not TRINO_HOME:
        pytest.skip(
            "Trino is opt-in: set T2SQL_TEST_TRINO to the folder of trino-server, with java on the PATH"
        )
    port, home = free_port(), Path(TRINO_HOME)
    files = {
        "config.properties": f"""
            node.environment=test
            node.bind-ip=127.0.0.1
            node.internal-address=127.0.0.1
            http-server.http.port={port}
            discovery.uri=http://127.0.0.1:{port}
            web-ui.enabled=false
            plugin.dir={folder}/plugin
            catalog.config-dir={folder}/catalog""",
        "catalog/memory.properties": "connector.name=memory",
        "catalog/lake.properties": f"""
            connector.name=iceberg
            iceberg.catalog.type=TESTING_FILE_METASTORE
            hive.metastore.catalog.dir=file://{folder}/lake""",
    }
    for name in ("catalog", "plugin", "lake"):
        (folder / name).mkdir(parents=True)
    for name, text in files.items():
        (folder / name).write_text("\n".join(line.strip() for line in text.splitlines()))
    for plugin in ("memory", "iceberg"):  # Loading all of them takes minutes.
        (folder / "plugin" / plugin).symlink_to(home / "plugin" / plugin)
    options = ["-Xmx3G", "-XX:TieredStopAtLevel=1", "-XX:+UseG1GC", "-Djdk.attach.allowAttachSelf=true"]
    command = [
        "java",
        *options,
        "-Dconfig=config.properties",
        "-cp",
        f"{home}/lib/*",
        "io.trino.server.TrinoServer",
    ]
    environment = os.environ | {"AWS_EC2_METADATA_DISABLED": "true"}
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log) as server,
    ):
        try:
            while not _has_started(port):
                assert server.poll() is None, (folder / "log").read_text()[-3000:]
                time.sleep(1)
            yield {
                "type": "trino",
                "host": "127.0.0.1",
                "port": port,
                "user": "admin",
                "database": "lake",
                "schema": "main",
            }
        finally:
            server.kill()


def _has_started(port):
    with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/v1/info") as reply:
        return b'"starting":false' in reply.read()
    return False


def spark_output(folder):
    """Two executors in processes of their own, with every listener on loopback."""
    if not WITH_SPARK:
        pytest.skip("Spark is opt-in: install t2sql[spark] and Java, and set T2SQL_TEST_SPARK=1")
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {
        "spark.master": "local-cluster[2,1,1024]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraJavaOptions": f"-Dderby.stream.error.file={folder}/derby.log",
        "spark.ui.enabled": "false",
        "spark.log.level": "ERROR",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.sources.default": "parquet",
        "spark.sql.warehouse.dir": f"{folder}/warehouse",
        "spark.hadoop.javax.jdo.option.ConnectionURL": f"jdbc:derby:;databaseName={folder}/db;create=true",
    }
    method = {"method": "session", "host": "NA"}
    return {"type": "spark", **method, "schema": "main", "server_side_parameters": settings}
