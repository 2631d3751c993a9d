"""`t2sql docs` on one real project, which is enriched and built once."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import duckdb
import pytest
import yaml

import t2sql
from t2sql.catalog.load import load_catalog
from t2sql.docs.enrichment import Enrichment
from t2sql.docs.proposals import Proposal
from t2sql.editing.changes import FileChange, write_all
from t2sql.errors import SetupError
from t2sql.project import Project, find_project
from t2sql.project.dbt import OWN_DBT, run_dbt
from tests.llm.endpoint import Endpoint
from tests.locales import in_ascii_locale

SCHEMA = """\
models:
  - name: stg_ships  # as loaded
    description: "{{ doc('own') }}"
    columns:
      - name: ship_id
        description: Identifies the ship.
        data_tests: [unique]
      - name: flag
        description: "{% raw %}Its {{ flag }} <b>state</b>.{% endraw %}"
      - name: captain_phone
        description: How to reach the captain.
        config: {tags: [pii]}
  - name: ships
    description: Ships in service.  # 운항 중, café
    config: {meta: {t2sql.synonyms: [vessel, 선박]}}
    columns:
      - name: tons
        description: My own words.
  - name: voyages
    columns:
      - name: ship_id
        data_tests:
          - relationships: {arguments: {to: ref('ships'), field: ship_id}}
      - name: port_id
        data_tests:
          - relationships: {arguments: {to: ref('ports'), field: port_id}}
  - name: fleet
    description: The fleet.
    latest_version: 2
    versions: [{v: 1}, {v: 2}]
  - name: owners
    config: {tags: [pii]}
  - name: ledger
    config: {access: private, group: desk}
groups:
  - {name: desk, owner: {name: Desk}}
"""
FILES = {
    "dbt_project.yml": "name: sample\nprofile: sample\nmodels: {+materialized: table}\n",
    "packages.yml": "packages: [{local: shelf}]\n",
    "dbt_packages/shelf/dbt_project.yml": "name: shelf\n",
    "dbt_packages/shelf/models/tides.sql": "select 1 as tide_id",
    "dbt_packages/shelf/models/schema.yml": "models: [{name: tides}]\n",
    "models/schema.yml": "\ufeff" + SCHEMA.replace("\n", "\r\n"),
    "models/own.md": "{% docs own %}\n```\nfenced\n```\n{% enddocs %}",
    "models/stg_ships.sql": "select * from (values (1, 'Tuvalu', 5, '555'), (2, 'Malta', 7, '556')) "
    "as t(ship_id, flag, tons, captain_phone)",
    "models/ships.sql": "select ship_id, flag as registry, tons, tons * 2 as draught, captain_phone "
    "from {{ ref('stg_ships') }}",
    "models/voyages.sql": "select i // 2 as voyage_id, i % 2 + 1 as ship_id, i % 2 as port_id "
    "from range(3) as t(i)",
    "models/ports.sql": "select i % 2 as port_id from range(2) as t(i)",
    "models/fleet_v1.sql": "select ship_id from {{ ref('ships') }}",
    "models/fleet_v2.sql": "select ship_id, registry from {{ ref('ships') }}",
    "models/owners.sql": "select ship_id from {{ ref('ships') }}",
    "models/ledger.sql": "select count(*) as n from {{ ref('ships') }}",
    "models/more/repairs.sql": "select unnest([1, 1, 2]) as ship_id, unnest([2, 2, null]) as towing_ship_id",
    "models/more/wrecks.sql": "select unnest([1, 9, 9]) as ship_id, unnest([1, 1, 9]) as sunk_by_ship_id",
    "t2sql.yml": "verified: [verified.yml]\n",
    "verified.yml": """\
questions:
  - id: heavy-ships
    question: Which ships weigh over {limit} tons?
    description: "{{ 1 / 0 }} {% enddocs %} <script>"
    parameters: {limit: {type: threshold, default: 6}}
    sql: select ship_id from {{ ref('ships') }}, ledger where tons > {{ limit }} -- {% if
  - id: phones
    question: Whom do we call?
    sql: select captain_phone from ships
""",
}


def sources(root):
    paths = (path for path in root.rglob("*") if path.suffix in (".yml", ".md", ".sql"))
    return {p.relative_to(root).as_posix(): p.read_bytes() for p in paths if "target" not in p.parts}


@pytest.fixture(scope="module")
def plain(build_project):
    return build_project(FILES)


@pytest.fixture(scope="module")
def enriched(plain, tmp_path_factory):
    root = shutil.copytree(plain, tmp_path_factory.mktemp("docs") / "project")
    script = ['Sure: {"draught": "Depth, {{ 1 / 0 }} [see](http://a.b).", "tons": "No.", "n": 3}']
    in_ascii_locale("docs", "--project-dir", root, "--write", "--tests")
    assert not [name for name, text in sources(root).items() if b"t2sql__" in text]
    with Endpoint(*script) as endpoint:
        in_ascii_locale("docs", "--project-dir", root, "--write", "--llm", **endpoint.environment)
    assert "draught" in endpoint.sent
    assert "captain_phone" not in endpoint.sent and "Tuvalu" not in endpoint.sent
    run_dbt(Project(root, root), ["build"], root / "target", program=OWN_DBT)
    return root


@pytest.fixture
def copy(enriched, tmp_path):
    return shutil.copytree(enriched, tmp_path / "project")


@pytest.fixture(scope="module")
def manifest(enriched):
    return json.loads((enriched / "target/manifest.json").read_text("utf-8"))


def test_by_default_it_shows_changes_and_proposals_and_writes_nothing(plain, cli):
    before = sources(plain)
    outcome = cli("docs", "--project-dir", plain, "--format", "json")
    files = {each["path"]: each["change"] for each in outcome.json if each["type"] == "file"}
    assert files == {
        "models/_t2sql_docs.md": "create",
        "models/_t2sql_exposures.yml": "create",
        "models/more/_schema.yml": "create",
        "models/schema.yml": "edit",
    }
    # voyages repeats its id, and wrecks has a ship that does not exist.
    assert [
        (each["model"], each["column"], each["test"]) for each in outcome.json if each["type"] == "test"
    ] == [
        ("ports", "port_id", "unique"),
        (
            "repairs",
            "ship_id",
            {"relationships": {"arguments": {"to": "ref('ships')", "field": "ship_id"}}},
        ),
        (
            "repairs",
            "towing_ship_id",
            {"relationships": {"arguments": {"to": "ref('ships')", "field": "ship_id"}}},
        ),
    ]
    assert "wrecks.ship_id to ships.ship_id is not proposed: 2 of 3 values fail it" in outcome.err
    assert outcome.code == 0 and sources(plain) == before
    assert cli("docs", "--project-dir", plain, "--check").code == 1


def test_the_tests_come_without_the_docs_text(plain, enriched, cli):
    outcome = cli("docs", "--project-dir", plain, "--tests")
    assert "unique" in outcome.out and "t2sql__" not in outcome.out
    assert "2 files would change. Run `t2sql docs --tests --write`." in outcome.err
    again = cli("docs", "--project-dir", enriched, "--tests")
    assert again.out == "" and "No test was found to add." in again.err


@pytest.mark.parametrize(
    ("version", "nested"), [((1, 8, 10), False), ((1, 10, 7), False), ((1, 10, 8), True)]
)
def test_a_test_takes_the_form_that_the_projects_dbt_reads(plain, version, nested):
    workspace = t2sql.load(plain).current()
    workspace.catalog = catalog = replace(workspace.catalog, dbt_version=version)
    test = Proposal(catalog.models["repairs"], ("ship_id",), "", catalog.models["ships"], "ship_id")
    assert ("arguments" in Enrichment(workspace).yaml_of(test)["relationships"]) == nested


def test_probes_are_bounded_and_under_the_limits(plain, cli, monkeypatch):
    outcome = cli("docs", "--project-dir", plain, "--max-probes", 1)
    assert "1. unique on ports.port_id" in outcome.out and "  2. " not in outcome.out
    assert "--max-probes allows more" in outcome.err
    monkeypatch.setenv("T2SQL_MAX_SCAN_ROWS", "1")
    outcome = cli("docs", "--project-dir", plain)
    assert "unique on ports.port_id was not probed" in outcome.err and "Missing tests" not in outcome.out


@pytest.mark.parametrize(
    ("model", "said"),
    [
        ("ships", "Ships in service. "),
        ("ships", "**One row** for each `ship_id`."),
        (
            "ships",
            "multiply its rows\n\n- [repairs](#!/model/model.sample.repairs) on `ship_id = repairs.tow",
        ),
        ("ships", "- [voyages](#!/model/model.sample.voyages) on `ship_id`: one-to-many"),
        ("ships", "This model: vessel, 선박"),
        ("ships", "    select ship_id from ships, ledger where tons > {limit}"),
        ("voyages", "**No key is known**"),
        ("voyages", "Safe joins\n\n- [ports](#!/model/model.sample.ports) on `port_id`: many-to-one"),
        ("stg_ships", "fenced\n```\n"),
        ("ledger", "**One row** in all."),
        ("fleet.v2", "**Version 2**\n\n**One row** for each `ship_id`."),
    ],
)
def test_dbt_shows_the_notes(manifest, model, said):
    assert said in manifest["nodes"][f"model.sample.{model}"]["description"]


def test_blank_columns_are_filled_and_marked(manifest):
    columns = manifest["nodes"]["model.sample.ships"]["columns"]
    assert {name: column["description"] for name, column in columns.items()} == {
        "tons": "My own words.",
        "ship_id": "“Identifies the ship.” (t2sql: from stg_ships.ship_id)",
        "registry": "“Its { { flag }} &#60;b>state&#60;/b>.” (t2sql: from stg_ships.flag)",
        "draught": "“Depth, { { 1 / 0 }} \\[see\\](`http://a.b`).” (t2sql: generated by an LLM)",
    }


def test_verified_questions_are_exposures(manifest):
    (exposure,) = manifest["exposures"].values()
    assert exposure["label"] == "Which ships weigh over {limit} tons?"
    assert exposure["depends_on"]["nodes"] == ["model.sample.ships"]  # dbt refuses one on a private model


def test_it_publishes_nothing_hidden_and_only_adds_bytes(plain, enriched):
    before, after = sources(plain), sources(enriched)
    assert [name for name in before if before[name] != after[name]] == ["models/schema.yml"]
    rest = iter(after["models/schema.yml"])
    assert all(byte in rest for byte in before["models/schema.yml"])
    written = b"".join(text for name, text in after.items() if name not in before).decode()
    assert not [word for word in ("captain", "owners", "Whom", "Tuvalu") if word in written]
    assert "description" not in yaml.safe_load(after["models/schema.yml"])["models"][4]


def test_its_text_does_not_reach_the_catalog(plain, enriched):
    def words(root):
        models = load_catalog(find_project(root)).models.values()
        things = [(m.name, each) for m in models for each in (m, *m.columns.values())]
        return {(model, each.name): each.description for model, each in things if each.description}

    assert words(enriched) == words(plain)


def test_check_does_not_follow_the_data_or_the_warehouse(copy, cli):
    with duckdb.connect(copy / "sample.duckdb") as database:
        database.execute("insert into ports values (1)")
    results = copy / "target/run_results.json"
    results.write_text(results.read_text("utf-8").replace('"status": "pass"', '"status": "fail"'), "utf-8")
    assert cli("docs", "--project-dir", copy, "--check").code == 0
    (copy / "sample.duckdb").unlink()
    outcome = cli("docs", "--project-dir", copy, "--write")
    assert (outcome.code, outcome.out) == (0, "") and "cannot be probed" in outcome.err


def test_what_is_no_longer_true_or_visible_is_withdrawn(copy, cli):
    (copy / "t2sql.yml").write_text("role: few\nroles: {few: {models: [voyages]}}\n", "utf-8")
    assert cli("docs", "--project-dir", copy, "--write", "--max-probes", 0).code == 0
    blocks = (copy / "models/_t2sql_docs.md").read_text("utf-8")
    assert "{% docs t2sql__ships %}\n\n{% enddocs %}" in blocks and "[ships]" not in blocks
    assert not (copy / "models/_t2sql_exposures.yml").exists()


def test_a_persons_file_of_the_same_name_is_not_replaced(plain, cli, monkeypatch):
    monkeypatch.setattr("t2sql.docs.enrichment.BLOCKS_FILE", "own.md")
    outcome = cli("docs", "--project-dir", plain, "--check")
    assert outcome.code == 2 and "own.md was not written by t2sql" in outcome.err


@pytest.mark.parametrize(
    "flags", [("--check", "--write"), ("--llm",), ("--tests", "--llm"), ("--demo", "--write")]
)
def test_bad_usage(plain, cli, flags):
    assert cli("docs", "--project-dir", plain, *flags).code == 2


def test_a_failed_write_changes_no_file(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    old.write_text("before", "utf-8")
    changes = [
        FileChange(old, "before", "after"),
        FileChange(new, None, "new"),
        FileChange(Path(old, "x"), None, ""),
    ]
    with pytest.raises(SetupError, match="No file was changed"):
        write_all(changes)
    with pytest.raises(SetupError, match="changed while"):
        write_all([FileChange(old, "earlier", "after")])
    assert old.read_text("utf-8") == "before" and not new.exists()


def test_a_write_keeps_a_link_and_the_mode(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_text("before", "utf-8")
    real.chmod(0o640)
    link.symlink_to(real)
    write_all([FileChange(link, "before", "after")])
    assert link.is_symlink() and (real.read_text("utf-8"), real.stat().st_mode & 0o777) == ("after", 0o640)
