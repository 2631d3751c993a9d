import os
import shutil

import pytest

import t2sql
from t2sql.catalog.load import load_catalog
from t2sql.project import find_project
from t2sql.project.dbt import OWN_DBT, run_dbt
from tests.conftest import write_files

TABLE = "{{ config(materialized='table') }} "
FILES = {
    "models/loans.sql": TABLE + "select * from (values (1, 100), (2, 50)) t(id, amount)",
    "models/raw_fees.sql": TABLE + "select * from (values (1, 5), (1, 6), (2, 7)) t(loan_id, fee)",
    "models/fees.sql": "select loan_id, fee from {{ ref('raw_fees') }}",
    "models/fee_copy.sql": TABLE + "select * from {{ ref('fees') }}",
    "models/fee_view.sql": "select * from {{ ref('fees') }}",
    "models/loans.yml": "models: [{name: loans, columns: [{name: id, data_tests: [unique]}]}]",
}
REGROUPED = {"models/fees.sql": "select loan_id, sum(fee) as fee from {{ ref('raw_fees') }} group by 1"}
NEW_TESTS = {
    f"models/{name}.yml": f"models: [{{name: {name}, columns: [{{name: loan_id, data_tests: [unique]}}]}}]"
    for name in ("fees", "raw_fees")
}
JOINED = "select sum(amount) from loans join {} f on f.loan_id = loans.id"


@pytest.fixture
def root(build_project, tmp_path):
    return shutil.copytree(build_project(FILES), tmp_path / "project")


def test_an_edit_proves_nothing_until_it_is_built(root):
    write_files(root, REGROUPED | NEW_TESTS)
    for name in ("loans.sql", "loans.yml"):
        os.utime(root / "models" / name)  # as a checkout does
    project = find_project(root)
    catalog = load_catalog(project)
    assert catalog.outdated == {"fees", "fee_copy", "fee_view"}
    pipeline = t2sql.load(root)
    for model in ("fees", "fee_copy", "fee_view"):
        answer = pipeline.run(JOINED.format(model))
        assert (answer.status, answer.failure) == ("blocked", "grain")
        assert f"older build of {model} " in answer.notes[0]
    assert pipeline.run("select sum(amount) from loans").notes == ()
    untested = pipeline.run(JOINED.format("raw_fees"))
    assert [finding.code for finding in untested.findings] == ["broken-data"]

    run_dbt(project, ["run", "--select", "fees"], root / "target", program=OWN_DBT)
    assert pipeline.run(JOINED.format("fee_copy")).status == "blocked"
    for model in ("fees", "fee_view"):
        answer = pipeline.run(JOINED.format(model))
        assert (answer.rows, any("older build" in note for note in answer.notes)) == ([(150,)], False)


def test_an_unknown_word_points_to_the_missing_build(root):
    write_files(root, {"models/fees.sql": "select *, 1 as penalty from {{ ref('raw_fees') }}"})
    write_files(root, {"models/rebates.sql": "select 1 as bonus"})
    answer = t2sql.load(root).ask("total penalty of fees")
    assert answer.status == "refused"
    assert "lacks rebates," in answer.notes[0]
    assert "older build of fee" in answer.notes[1]


def test_an_incremental_model_keeps_its_compiled_sql_until_it_is_edited(build_project, tmp_path):
    code = "{{ config(materialized='incremental') }} select {{ var('n', 7) }} as n"
    root = shutil.copytree(build_project({"models/log.sql": code}), tmp_path / "project")
    write_files(root, {"models/other.sql": "select 1 as id"})
    assert load_catalog(find_project(root)).models["log"].sql.strip() == "select 7 as n"
    write_files(root, {"models/log.sql": code + ", 2 as m"})
    assert load_catalog(find_project(root)).models["log"].sql is None


def rewrite_statement(root, model, old, new, age):
    """As if the last build had run other SQL, `age` seconds before the model's file was written."""
    path = root / f"target/run/sample/models/{model}.sql"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, (0, (root / f"models/{model}.sql").stat().st_mtime - age))


@pytest.mark.parametrize(
    ("old", "new", "age", "outdated"),
    [
        ("select", "select", 60, False),
        (");", ") with no schema binding;", 60, False),
        ('"raw_fees"', '"raw_fees" cross join range(2)', 60, True),  # Today's SQL is a part of the old.
        ("select", "select 1, 1 union all select", 60, True),
        ("loan_id, fee", "loan_id, fee * 2 as fee", -60, True),  # edited during the run, or run with --vars
        ('"main"', '"prod"', -60, False),
    ],
)
def test_the_statement_that_ran_is_compared_with_todays_sql(root, old, new, age, outdated):
    rewrite_statement(root, "fees", old, new, age)
    assert ("fees" in load_catalog(find_project(root)).outdated) == outdated


def test_a_failed_build_outlasts_other_dbt_commands(root):
    path = root / "target/run_results.json"
    results = path.read_text()
    path.write_text(results.replace('"status": "success"', '"status": "error"'))
    assert "fees" in load_catalog(find_project(root)).outdated
    path.write_text(results)
    assert "fees" in load_catalog(find_project(root)).outdated


def test_the_fingerprint_follows_the_contents_and_not_the_run(root):
    path = root / "target/manifest.json"
    before = load_catalog(find_project(root)).fingerprint
    path.touch()
    assert load_catalog(find_project(root)).fingerprint == before
    path.write_text(path.read_text().replace('"severity": "ERROR"', '"severity": "WARN"'))
    assert load_catalog(find_project(root)).fingerprint != before


EVENTS = {
    "models/visits.sql": "{{ config(materialized='table', event_time='seen') }} "
    "select now()::timestamp - interval (n) day as seen, 1 as n from range(10) t(n)",
    "models/visit_copy.sql": TABLE + "select * from {{ ref('visits') }}",
    "models/visit_view.sql": "select * from {{ ref('visit_copy') }}",
}


@pytest.mark.parametrize("flag", ["--empty", "--sample=3 days"])
def test_a_build_of_some_rows_is_not_called_proved(build_project, tmp_path, flag):
    root = shutil.copytree(build_project(EVENTS), tmp_path / "project")
    run_dbt(find_project(root), ["run", "--select", "visit_copy", flag], root / "target", program=OWN_DBT)
    (root / "target/run_results.json").write_text("{}")  # as the next dbt command would
    pipeline = t2sql.load(root)
    for model in ("visit_copy", "visit_view"):
        answer = pipeline.run(f"select count(*) from {model}")
        assert answer.rows[0][0] < 10
        assert (answer.proved, answer.notes[0].startswith(f"Rows are missing from {model}")) == (False, True)
    assert pipeline.run("select count(*) from visits").proved


def test_a_failed_batch_counts_until_the_model_runs_again(root):
    path = root / "target/run_results.json"
    results = path.read_text()
    for text in (results.replace('"status": "success"', '"status": "partial success"'), results):
        path.write_text(text)
        assert "loans" in load_catalog(find_project(root)).partial
    write_files(root, {"target/run/sample/models/loans/loans_2024-01-01.sql": "select 1"})
    path.write_text(results)
    assert "loans" not in load_catalog(find_project(root)).partial
