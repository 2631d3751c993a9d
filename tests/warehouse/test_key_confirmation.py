"""A declared key is confirmed on the data, and again as soon as the data changes, on every real engine."""

import json
import shutil

import pytest

import t2sql

FILES = {
    "models/owners.sql": "select n % 5 as id from main.not_a_model",
    "models/pets.sql": "select owner_id, weight from main.not_a_model",
    "models/schema.yml": "models: [{name: owners, columns: [{name: id, data_tests: [unique, not_null]}]}]",
}
JOIN = "select sum(weight) as weight from pets join owners on id = owner_id"


@pytest.fixture
def pipeline_over(site, build_project, tmp_path):
    """One parse serves every engine: only the adapter and the relations differ."""

    def load(owners, pets):
        root = shutil.copytree(build_project(FILES, "parse"), tmp_path / "project")
        shutil.copy(site.project.profiles_file, root)
        if site.name == "duckdb":
            (root / "sample.duckdb").unlink(missing_ok=True)
            (root / "sample.duckdb").symlink_to(site.project.root / "sample.duckdb")
        manifest = json.loads((root / "target/manifest.json").read_bytes())
        manifest["metadata"]["adapter_type"] = site.name
        for name, relation in (("owners", owners), ("pets", pets)):
            manifest["nodes"][f"model.sample.{name}"]["relation_name"] = relation
        (root / "target/manifest.json").write_text(json.dumps(manifest))
        return t2sql.load(root)

    return load


def test_a_key_that_breaks_after_it_was_confirmed_blocks_the_next_answer(site, pipeline_over, monkeypatch):
    if site.name == "redshift":  # It has no versions, so a confirmation is kept for a fixed time.
        monkeypatch.setattr("t2sql.evidence.UNVERSIONED_SECONDS", 0.001)
    owners, pets = f"main.{site.name}_owners", f"main.{site.name}_pets"
    site.write(
        f"create table {owners}_rows as select id from main.items",
        f"create view {owners} as select id from {owners}_rows",
        f"create table {pets} as select id as owner_id, id * 10 as weight from main.items",
    )
    pipeline = pipeline_over(owners, pets)
    answer = pipeline.run(JOIN)
    assert (answer.rows, answer.proved) == ([(150,)], True), answer.summary
    assert [claim.status for claim in answer.claims] == ["probed"]

    site.write(f"insert into {owners}_rows values (5)")
    answer = pipeline.run(JOIN)
    assert (answer.status, answer.rows) == ("blocked", [])
    assert [finding.code for finding in answer.findings] == ["broken-data"]
