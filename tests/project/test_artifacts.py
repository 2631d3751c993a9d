import json
import os
import shutil

import pytest

import t2sql
from t2sql.catalog.load import load_catalog
from t2sql.errors import SetupError
from t2sql.project import find_project
from tests.conftest import PROJECT_FILES, write_files

FILES = {"models/things.sql": "select 1 as id", "models/spare.sql": "select 2 as id"}


@pytest.fixture
def root(build_project, tmp_path):
    return shutil.copytree(build_project(FILES), tmp_path / "project")


def files_in(root):
    return {path: path.stat().st_mtime_ns for path in root.rglob("*") if ".t2sql" not in path.parts}


def test_edits_are_followed_and_the_project_is_left_alone(root):
    pipeline = t2sql.load(root)
    assert pipeline.check("select id from spare").verdict == "safe"
    (root / "models/spare.sql").unlink()
    before = files_in(root)
    assert pipeline.check("select id from spare").verdict == "invalid"
    assert files_in(root).keys() - before.keys() <= {root / ".user.yml"}
    assert before.items() <= files_in(root).items()


def test_current_artifacts_need_no_dbt_and_no_profile(root, tmp_path):
    (root / "profiles.yml").unlink()
    stages = []
    assert "things" in load_catalog(find_project(root, tmp_path), progress=stages.append).models
    assert stages == []


def test_variables_place_the_models_and_credentials_are_neither_needed_nor_kept(root, tmp_path, monkeypatch):
    profile = """
sample:
  target: dev
  outputs:
    dev:
      type: postgres
      host: 127.0.0.1
      port: "{{ env_var('SAMPLE_PORT') | as_number }}"
      user: reader
      password: "{{ env_var('SAMPLE_PASSWORD') }}"
      dbname: db
      schema: "{{ env_var('SAMPLE_SCHEMA') }}"
"""
    write_files(root, {"profiles.yml": profile})
    monkeypatch.setenv("T2SQL_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("SAMPLE_PASSWORD", "open-sesame")
    for schema in ("first", "second"):
        monkeypatch.setenv("SAMPLE_SCHEMA", schema)
        assert load_catalog(find_project(root)).models["things"].relation == f'"db"."{schema}"."things"'
    kept = [path.read_bytes() for path in (tmp_path / "cache").rglob("*") if path.is_file()]
    assert kept
    assert not any(b"open-sesame" in data for data in kept)


def test_artifacts_of_another_target_are_not_used(build_project):
    profile = """sample: {target: dev, outputs: {
        dev: {type: duckdb, path: sample.duckdb, schema: dev}, prod: {type: duckdb, path: sample.duckdb, schema: prod}}}"""  # noqa: E501
    root = build_project(FILES | {"profiles.yml": profile}, "parse --target prod")
    assert load_catalog(find_project(root)).models["things"].relation == '"sample"."dev"."things"'


def change_artifact(root, name, part, **values):
    path = root / "target" / name
    data = json.loads(path.read_text("utf-8"))
    data[part] |= values
    path.write_text(json.dumps(data), "utf-8")


def replace_with_an_older_file(root, _):
    write_files(root, {"models/things.sql": "select 3 as id"})
    os.utime(root / "models/things.sql", (0, 0))


CHANGES = {
    "an older file": replace_with_an_older_file,
    "an edit during the run": lambda root, _: change_artifact(
        root, "manifest.json", "metadata", generated_at="2020-01-01T00:00:00Z"
    ),
    "a run on another target": lambda root, _: change_artifact(root, "run_results.json", "args", target="ci"),
    "a run on another profile": lambda root, _: change_artifact(
        root, "run_results.json", "args", profile="ci"
    ),
    "a run with other profiles": lambda root, _: change_artifact(
        root, "run_results.json", "args", profiles_dir="/elsewhere"
    ),
    "DBT_PROFILE": lambda _, monkeypatch: monkeypatch.setenv("DBT_PROFILE", "ci"),
    "an analysis": lambda root, _: write_files(root, {"analyses/sources.yml": "sources: []"}),
    "a folder named as in a package": lambda root, _: write_files(
        root, {"tests/integration_tests/a.sql": ""}
    ),
}


def needs_a_parse(project):
    def progress(stage):
        raise InterruptedError(stage)

    try:
        load_catalog(project, progress=progress)
    except InterruptedError:
        return True
    return False


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("target_path", [None, "target"])
def test_a_manifest_that_may_be_stale_is_not_used(root, monkeypatch, change, target_path):
    assert not needs_a_parse(find_project(root, target_path=target_path))
    CHANGES[change](root, monkeypatch)
    assert needs_a_parse(find_project(root, target_path=target_path))


def test_a_manifest_is_used_while_the_variables_that_models_read_stay_the_same(build_project, monkeypatch):
    root = build_project({"models/things.sql": "select {{ env_var('SAMPLE_ID', '1') }} as id"}, "compile")
    assert not needs_a_parse(find_project(root))
    monkeypatch.setenv("SAMPLE_ID", "2")
    assert needs_a_parse(find_project(root))


@pytest.fixture
def failing_dbt(tmp_path, monkeypatch):
    """Gives the file that gets the arguments of each call."""
    write_files(tmp_path, {"dbt": f'#!/bin/sh\necho "$@" >> {tmp_path}/calls\nexit 2'})
    (tmp_path / "dbt").chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr("t2sql.project.dbt.OWN_DBT", ["false"])
    return tmp_path / "calls"


def test_a_failed_partial_parse_is_followed_by_a_whole_one(root, failing_dbt):
    write_files(root, {"models/new.sql": "select 1"})
    with pytest.raises(SetupError, match="`dbt parse` failed"):
        load_catalog(find_project(root))
    assert ["--no-partial-parse" in call for call in failing_dbt.read_text().splitlines()] == [False, True]


def test_another_targets_manifest_is_no_fallback_for_a_failed_parse(root, failing_dbt, monkeypatch):
    CHANGES["an edit during the run"](root, monkeypatch)
    assert "things" in load_catalog(find_project(root)).models
    CHANGES["a run on another target"](root, monkeypatch)
    with pytest.raises(SetupError, match="`dbt parse` failed"):
        load_catalog(find_project(root))


def test_metrics_that_dbt_skipped_are_not_passed_over(root):
    write_files(root, {"models/things.yml": "models:\n  - name: things\n    semantic_model: true\n"})
    assert "needs dbt 1.12" in t2sql.load(root).workspace.build_notes[0]
    change_artifact(root, "manifest.json", "metadata", dbt_version="1.12.0")
    os.utime(root / "target/manifest.json", (0, 0))
    with pytest.raises(SetupError, match="put that dbt on your PATH"):
        load_catalog(find_project(root))


def test_a_broken_profile_is_reported_without_its_lines(root):
    write_files(
        root, {"profiles.yml": "sample:\n  password: open-sesame\n bad: [\n", "models/new.sql": "select 1"}
    )
    with pytest.raises(SetupError, match="dbt parse") as caught:
        load_catalog(find_project(root))
    assert "open-sesame" not in str(caught.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"nodes": {', "is broken"),
        ("[]", "not a JSON object"),
        ("{}", "not a dbt manifest"),
        ('{"metadata": {"dbt_schema_version": "/manifest/v11.json"}, "nodes": {}}', "older than 1.8"),
        ('{"metadata": {"dbt_schema_version": "/manifest/v12.json"}, "nodes": {"a": {}}}', "unknown form"),
    ],
)
def test_a_broken_manifest(root, text, message):
    (root / "target/manifest.json").write_text(text)
    with pytest.raises(SetupError, match=message):
        load_catalog(find_project(root))


def test_the_project_is_found_as_dbt_finds_it(tmp_path, monkeypatch):
    root = write_files(tmp_path / "dbt_project", PROJECT_FILES | FILES)
    for folder in (tmp_path, root, root / "models"):
        monkeypatch.chdir(folder)
        assert find_project().root == root
    monkeypatch.chdir(os.sep)
    with pytest.raises(SetupError, match="No dbt project found"):
        find_project()
    for name, value in {
        "PROJECT_DIR": root,
        "PROFILES_DIR": tmp_path,
        "TARGET": "ci",
        "TARGET_PATH": "out",
    }.items():
        monkeypatch.setenv(f"DBT_{name}", str(value))
    project = find_project(target="prod")
    assert (project.profiles_dir, project.target, project.target_path) == (tmp_path, "prod", root / "out")


def test_no_profile(tmp_path):
    write_files(tmp_path, {"dbt_project.yml": PROJECT_FILES["dbt_project.yml"]})
    with pytest.raises(SetupError, match=r"No profiles\.yml .* --profiles-dir"):
        load_catalog(find_project(tmp_path, tmp_path))


def test_a_target_path_may_read_a_variable(tmp_path, monkeypatch):
    write_files(tmp_path, {"dbt_project.yml": "name: a\ntarget-path: \"out/{{ env_var('STAGE', 'dev') }}\""})
    assert find_project(tmp_path).target_path == tmp_path / "out/dev"
    monkeypatch.setenv("STAGE", "ci")
    assert find_project(tmp_path).target_path == tmp_path / "out/ci"
