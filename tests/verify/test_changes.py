"""Real edits to the example, parsed by dbt."""

import json
import shutil

import pytest

import t2sql
from t2sql.project.manifest import read_manifest
from t2sql.review.changes import changes_since
from t2sql.verify.cases import load_cases
from t2sql.verify.state import reached
from tests.verify.conftest import edit


@pytest.fixture
def after_edit(cli, shop_copy, tmp_path):
    def run(file, old, new):
        arguments = "verify", "--project-dir", shop_copy, "--format", "json"
        assert cli(*arguments, "--update-baseline").code == 0
        state = shutil.copytree(shop_copy / "target", tmp_path / "state-before")
        assert cli(*arguments, "--state", state).json == []
        edit(shop_copy.parent / file, old, new)
        done = cli(*arguments, "--state", state, "--report", tmp_path / "r.md")
        assert done.code == 1
        return {line["id"]: line for line in done.json}, (tmp_path / "r.md").read_text("utf-8")

    return run


def test_changing_a_metric_fails_the_job_and_names_the_question_and_the_stage(after_edit):
    ran, markdown = after_edit("metrics/payments.yml", "agg: sum", "agg: max")
    broken = {name: line for name, line in ran.items() if line["change"] == "broken"}
    assert broken.keys() == {"paid_by_method_ko", "revenue_units_and_payments"}
    line = broken["paid_by_method_ko"]
    assert (line["grade"], line["stage"], line["mend_kind"]) == ("incorrect", "generation", "metric")
    assert "amount_paid" in line["mend"]
    assert "max(" in line["sql_difference"].lower()
    assert "paid_by_method_ko: incorrect, newly broken" in markdown
    assert "customers_in_germany" not in ran


def test_removing_a_synonym_fails_the_job_and_names_the_question_and_the_stage(after_edit):
    ran, markdown = after_edit("metrics/orders.yml", "turnover, ", "")
    broken = [line for line in ran.values() if line["change"] == "broken"]
    assert [(line["id"], line["stage"]) for line in broken] == [("turnover_by_channel", "retrieval")]
    assert "turnover" in broken[0]["mend"]
    assert "synonyms" in broken[0]["mend"]
    assert "**Stage:** retrieval" in markdown


def _synonyms(thing):
    return thing["config"]["meta"]["t2sql"]["synonyms"]


@pytest.mark.parametrize(
    ("key", "change", "runs", "skips"),
    [
        ("model.shop.stg_visits", lambda n: n.update(checksum={}), "visits_last_30_days", "revenue"),
        ("seed.shop.raw_payments", lambda n: n.update(checksum={}), "paid_by_method_ko", "revenue"),
        ("macro.shop.cents_to_dollars", lambda n: n.update(macro_sql="x"), "revenue", "visits_last_30_days"),
        (
            "test.shop.unique_warehouses",
            lambda n: n["config"].update(severity="warn"),
            "moved_by_destination",
            "revenue",
        ),
        # A word that belonged to an unrelated model may have changed the reading.
        ("model.shop.suppliers", lambda n: _synonyms(n).append("AOV"), "basket_size", "revenue"),
        ("model.shop.orders", lambda n: n.update(schema="prod", created_at=1), None, "revenue"),
    ],
)
def test_what_a_change_reaches(shop, tmp_path, key, change, runs, skips):
    manifest = read_manifest(shop / "target")
    change(
        next(
            thing for name, thing in (manifest["nodes"] | manifest["macros"]).items() if name.startswith(key)
        )
    )
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    workspace = t2sql.load(shop).current()
    chosen = {
        case.id
        for case in reached(workspace, load_cases(workspace), changes_since(workspace, tmp_path), None)
    }
    assert runs in chosen if runs else not chosen
    assert skips not in chosen
