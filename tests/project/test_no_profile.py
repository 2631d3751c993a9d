"""Artifacts and no profile, as on dbt's hosted platform, or in CI without credentials."""

import json
import os
import shutil

import pytest

from t2sql.catalog.load import load_catalog
from t2sql.project import find_project
from t2sql.project.stand_in import with_stand_in_profile
from t2sql.warehouse.plugin import load_credentials, load_plugin
from t2sql.warehouse.profile import load_target
from tests.conftest import write_files

TESTED = "models: [{name: owners, columns: [{name: id, data_tests: [unique, not_null]}]}]"
FILES = {
    "models/owners.sql": "select n % 5 as id from range(3) as t (n)",
    "models/pets.sql": "select unnest([1, 1]) as owner_id, 5 as weight",
    "models/schema.yml": TESTED,
}
JOIN = "select sum(weight) from pets join owners on id = owner_id"


@pytest.fixture
def root(build_project, tmp_path, monkeypatch):
    root = shutil.copytree(build_project(FILES), tmp_path / "project")
    for name in ("profiles.yml", "sample.duckdb"):
        (root / name).unlink()
    monkeypatch.setenv("DBT_PROFILES_DIR", str(root))
    monkeypatch.chdir(write_files(root, {"query.sql": JOIN}))
    return root


def test_check_search_and_docs_follow_an_edit(root, cli):
    assert cli("check", "query.sql").code == 0
    write_files(root, {"models/schema.yml": "models: [{name: owners, description: Keepers}]"})
    assert cli("check", "query.sql", "--format", "json").json[0]["verdict"] != "safe"
    assert cli("search", "keepers", "--format", "json").json[0]["models"][0] == "owners"
    assert "pets" in cli("docs", "--check").out
    assert load_catalog(find_project()).models["pets"].relation == '"sample"."main"."pets"'
    assert not (root / "profiles.yml").exists()


def test_with_no_dbt_that_can_parse_a_model_is_still_read_from_its_file(root, monkeypatch, caplog):
    monkeypatch.setattr("t2sql.project.artifacts.dbt_programs", lambda: [["false"]])
    os.utime(root / "models/schema.yml")
    write_files(root, {"models/pets.sql": "select id as owner_id from {{ ref('owners') }}"})
    catalog = load_catalog(find_project())
    pets = catalog.models["pets"]
    assert (pets.sql, pets.parents) == ('select id as owner_id from "sample"."main"."owners"', ("owners",))
    assert catalog.models["owners"].keys
    assert "edits to YAML are not" in caplog.text


@pytest.mark.parametrize(
    "adapter", ["bigquery", "databricks", "postgres", "redshift", "snowflake", "spark", "trino"]
)
def test_the_stand_in_profile_is_valid_for_the_adapter(root, tmp_path, adapter):
    pytest.importorskip(f"dbt.adapters.{adapter}")
    manifest = json.loads((root / "target/manifest.json").read_bytes())
    manifest["metadata"]["adapter_type"] = adapter
    for node in manifest["nodes"].values():
        node |= {"database": None if adapter == "spark" else "db", "schema": "prod_marts"}
        node["config"]["schema"] = "marts"
    target = load_target(with_stand_in_profile(find_project(), manifest, tmp_path))
    assert load_credentials(target, load_plugin(target).credentials, target.options).schema == "prod"
