"""dbt 1.12's files, and dbt v2 as its source describes it: a script stands in for that."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

import t2sql
from t2sql.catalog.load import load_catalog, project_state
from t2sql.errors import SetupError
from t2sql.project import Project, find_project
from t2sql.project.dbt import run_dbt
from tests.conftest import PROJECT_FILES, write_files

NEWER_DBT = os.environ.get("T2SQL_TEST_NEWER_DBT")
FILES = {
    "models/trips.sql": "select 1 as trip_id, date '2024-01-05' as taken_on, 10 as fare",
    "models/days.sql": "select date '2024-01-05' as date_day",
    "models/days.yml": """models:
  - {name: days, time_spine: {standard_granularity_column: date_day}, columns: [{name: date_day, granularity: day}]}""",  # noqa: E501
}
OLDER_SPEC = """semantic_models:
  - name: trips
    model: ref('trips')
    defaults: {agg_time_dimension: taken_on}
    entities: [{name: trip, type: primary, expr: trip_id}]
    dimensions: [{name: taken_on, type: time, type_params: {time_granularity: day}}]
    measures: [{name: fare, agg: sum, create_metric: true}]
"""
# It has no log level `none`, and leaves out the older form of metrics.
V2 = """
import json, sys
from pathlib import Path
option = dict(zip(sys.argv, sys.argv[1:])).get
if option("--log-level-file") not in ("off", "error", "warn", "info", "debug", "trace"):
    sys.exit(2)
manifest = json.loads(Path("target/manifest.json").read_text())
manifest["metadata"]["dbt_version"] = "2.0.0"
manifest |= {"semantic_models": {}, "metrics": {}}
manifest["nodes"]["model.sample.trips"]["description"] = "parsed by v2"
Path(option("--target-path"), "manifest.json").write_text(json.dumps(manifest))
"""


@pytest.fixture
def root(build_project, tmp_path):
    return shutil.copytree(build_project(FILES | {"models/metrics.yml": OLDER_SPEC}), tmp_path / "project")


@pytest.fixture
def dbt_on_path(tmp_path, monkeypatch):
    def install(program):
        write_files(tmp_path, {"bin/dbt": f"#!{sys.executable}\n{program}"})
        (tmp_path / "bin/dbt").chmod(0o700)
        monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)

    return install


def test_v2_accepts_our_flags(root, dbt_on_path):
    dbt_on_path(V2)
    (root / "models/metrics.yml").unlink()
    assert load_catalog(find_project(root)).models["trips"].description == "parsed by v2"


def test_the_metrics_that_v2_skips_are_parsed_by_our_own_dbt(root, dbt_on_path, tmp_path, monkeypatch):
    dbt_on_path(V2)
    run_dbt(Project(root, root), ["parse"], root / "target", program=[str(tmp_path / "bin/dbt")])
    catalog = load_catalog(find_project(root))
    assert (list(catalog.metrics), catalog.warnings) == (["fare"], ())

    monkeypatch.setattr("t2sql.project.dbt.OWN_DBT", ["false"])
    monkeypatch.setenv("T2SQL_CACHE_DIR", str(tmp_path / "cache"))
    catalog = load_catalog(find_project(root))
    assert (catalog.metrics, "v2 skipped the metrics" in catalog.warnings[0]) == ({}, True)


def test_our_own_dbt_parses_where_the_one_on_the_path_writes_nothing(root, dbt_on_path):
    dbt_on_path("")
    write_files(root, {"models/new.sql": "select 1 as id"})
    assert "new" in load_catalog(find_project(root)).models


def test_a_manifest_of_a_later_format_gives_a_warning_each_time(root, caplog):
    path = root / "target/manifest.json"
    path.write_text(path.read_text("utf-8").replace("/manifest/v12.json", "/manifest/v13.json"), "utf-8")
    for _ in range(2):
        assert "trips" in load_catalog(find_project(root)).models
    assert caplog.text.count("format v13") == 2


@pytest.fixture
def environment(monkeypatch):
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr("t2sql.project.environment._loaded", {})
    return os.environ


@pytest.mark.parametrize("folder", ["project", "."])
def test_the_env_file_is_loaded_below_the_shells_variables(root, environment, folder):
    text = "\ufeffexport FROM_FILE='a b'\r\n\r\nIN_BOTH=file # note\r\nDBT_TARGET=ci\r\nT2SQL_ROLE=admin\r\n"
    write_files(root.parent / folder, {".env": text})
    environment["IN_BOTH"] = "shell"
    assert find_project(root).target == "ci"
    assert [environment.get(name) for name in ("FROM_FILE", "IN_BOTH", "T2SQL_ROLE")] == [
        "a b",
        "shell",
        None,
    ]


def test_one_projects_env_file_never_serves_another(tmp_path, environment):
    first, second = (write_files(tmp_path / name, PROJECT_FILES | {".env": f"DB={name}"}) for name in "ab")
    find_project(first)
    with pytest.raises(SetupError, match="give DB different values"):
        find_project(second)


def osi(expression):
    def ansi(sql):
        return {"dialects": [{"dialect": "ANSI_SQL", "expression": sql}]}

    fields = [{"name": name, "expression": ansi(name)} for name in ("trip_id", "fare")]
    fields.append({"name": "taken_on", "expression": ansi("taken_on"), "dimension": {"is_time": True}})
    trips = {"name": "trips", "source": "sample.main.trips", "primary_key": ["trip_id"], "fields": fields}
    model = {
        "name": "travel",
        "datasets": [trips],
        "metrics": [{"name": "takings", "expression": ansi(expression)}],
    }
    return json.dumps({"version": "0.1.1", "semantic_model": [model]})


@pytest.mark.parametrize(("setting", "folder"), [("", "osi"), ("osi-paths: [layer]", "layer")])
def test_an_edit_to_an_osi_file_is_noticed(tmp_path, setting, folder):
    write_files(
        tmp_path, PROJECT_FILES | {"dbt_project.yml": f"name: sample\n{setting}", f"{folder}/a.json": ""}
    )
    before = project_state(find_project(tmp_path))
    write_files(tmp_path, {f"{folder}/a.json": osi("sum(trips.fare)")})
    assert project_state(find_project(tmp_path)).key != before.key


def test_osi_metrics_that_dbt_skipped_are_named(root):
    write_files(root, {"osi/a.json": osi("sum(trips.fare)")})
    os.utime(root / "target/manifest.json")
    assert "OSI files" in load_catalog(find_project(root)).warnings[0]


@pytest.mark.skipif(not NEWER_DBT, reason="set T2SQL_TEST_NEWER_DBT to a dbt 1.12 executable")
def test_osi_metrics_answer_and_follow_an_edit_with_the_profile_read_from_env(tmp_path, environment):
    profile = PROJECT_FILES["profiles.yml"].replace("sample.duckdb", "\"{{ env_var('SAMPLE_PATH') }}\"")
    files = {
        "osi/a.json": osi("sum(trips.fare)"),
        "profiles.yml": profile,
        ".env": "SAMPLE_PATH=sample.duckdb",
    }
    root = write_files(tmp_path, PROJECT_FILES | FILES | files)
    environment["PATH"] = f"{Path(NEWER_DBT).parent}{os.pathsep}{environment['PATH']}"
    run_dbt(Project(root, root), ["build"], root / "target", program=[NEWER_DBT])
    assert t2sql.load(root).ask("takings").rows == [(10,)]
    write_files(root, {"osi/a.json": osi("max(trips.trip_id) / sum(trips.fare)")})
    assert t2sql.load(root).ask("takings").rows == [(0.1,)]
