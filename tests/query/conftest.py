import pytest
import yaml

import t2sql
from t2sql.project import Project
from t2sql.project.dbt import OWN_DBT, run_dbt
from tests.conftest import PROJECT_FILES, TODAY, write_files
from tests.query import transit as project
from tests.warehouse.servers import postgres_server, spark_output, trino_server


@pytest.fixture(scope="session")
def transit(build_project):
    return t2sql.load(build_project(project.files(), "run"), settings={"today": TODAY})


@pytest.fixture(scope="session", params=["duckdb", "postgres", "spark", "trino"])
def on_engine(request, tmp_path_factory):
    """The transit project on each engine that can run here."""
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "duckdb":
        yield request.getfixturevalue("transit")
    elif request.param == "spark":
        yield _built(folder, spark_output(folder))
    elif request.param == "trino":
        with trino_server(folder / "server") as output:
            yield _built(folder, output | {"database": "memory"})
    else:
        with postgres_server() as output:
            yield _built(folder, output)


def _built(folder, output):
    profile = yaml.safe_dump({"sample": {"target": "dev", "outputs": {"dev": output}}})
    write_files(folder, PROJECT_FILES | project.files() | {"profiles.yml": profile})
    run_dbt(Project(folder, folder), ["run"], folder / "target", program=OWN_DBT)
    return t2sql.load(folder, settings={"today": TODAY})
