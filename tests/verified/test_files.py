import pytest

import t2sql
from t2sql.errors import SetupError
from t2sql.project import find_project
from t2sql.settings import Settings
from t2sql.verified.files import find_files, load_file
from tests.conftest import PROJECT_FILES, TODAY, write_files

PLAIN = {"id": "one", "question": "the magic figure", "sql": "select count(*) from {{ ref('warehouses') }}"}


def test_an_answer_shows_its_source_and_passes_the_gate(with_entries):
    doubled = "select sum(o.order_total) from orders o join order_items i on i.order_id = o.order_id"
    pipeline, _ = with_entries(
        PLAIN,
        {"id": "doubled", "question": "padded takings", "sql": doubled},
        {"id": "jinja", "question": "secret sauce", "sql": "select {{ env_var('HOME') }}"},
    )
    answer = pipeline.ask("The magic figure?")
    assert (answer.route, answer.source, answer.rows) == ("verified", "one", [(3,)])
    assert pipeline.ask("padded takings").failure == "grain"
    assert pipeline.ask("secret sauce").status == "error"


def test_a_saved_query_counts_as_verified(shop_pipeline):
    answer = shop_pipeline.ask("web category report")
    assert (answer.status, answer.route, answer.source) == ("answered", "verified", "web_category_report")


def test_each_phrasing_of_the_example_answers(shop_pipeline):
    values = {"days": 30, "amount": 5, "period": "2024", "n": 3, "country": "Japan"}
    for listing in shop_pipeline.current().verified.entries:
        for phrasing in (listing.question, *listing.phrasings):
            answer = shop_pipeline.ask(phrasing.format(**values))
            assert (answer.status, answer.source, answer.confidence) == ("answered", listing.id, 1), phrasing


def test_an_edit_is_noticed_without_a_restart(with_entries):
    pipeline, path = with_entries(PLAIN)
    assert pipeline.ask("the magic figure").rows == [(3,)]
    path.write_text(path.read_text("utf-8").replace("warehouses", "suppliers"), "utf-8")
    assert pipeline.ask("the magic figure").rows == [(6,)]


def test_what_is_hidden_from_the_role_stays_hidden(with_entries):
    entries = [
        {"id": "reach", "question": "reachable customers", "sql": "select count(email) from customers"},
        {"id": "note", "question": "noted customers", "sql": "select count(*) from customers -- by email"},
    ]
    pipeline, _ = with_entries(*entries)
    answer, verified = pipeline.ask("reachable customers"), pipeline.current().verified
    assert (answer.failure, answer.sql) == ("access", None)
    assert (
        verified.examples("reachable customers") == verified.suggestions("reachable customers x", TODAY) == []
    )
    assert not {"reach", "note"} & {listing.id for listing in verified.entries}

    granted, _ = with_entries(*entries, role="support", roles={"support": {"sensitivity": ["pii"]}})
    assert granted.ask("reachable customers").status == "answered"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sql": None}, "needs `sql`"),
        ({"phrasing": ["x"]}, "phrasing: unknown key"),
        ({"question": "top {n}"}, "not under `parameters`"),
        ({"parameters": {"n": "n"}}, "give the parameter a `default`"),
        ({"parameters": {"n": {"type": "n", "default": 1.5}}}, "whole number"),
        ({"parameters": {"p": {"type": "period", "default": "soon"}}}, "not a period"),
        ({"parameters": {"v": {"type": "value", "default": "x"}}}, "model.column"),
        ({"id": "one"}, "already used"),
        ({"question": "The Magic Figure?"}, "also a phrasing of one"),
    ],
)
def test_a_faulty_entry_is_named(with_entries, change, message):
    pipeline, path = with_entries(PLAIN, {"id": "two", "question": "other", "sql": "select 1"} | change)
    with pytest.raises(SetupError, match=message) as raised:
        pipeline.ask("revenue")
    assert str(path) in str(raised.value)


def test_files_are_found_where_a_team_keeps_them(tmp_path):
    config = {"dbt_project.yml": "name: sample\nmodel-paths: [models, ../metrics]\n"}
    names = ["verified.yml", "metrics/verified_sales.yaml", "../metrics/verified.yml", "models/verified.yml"]
    project = find_project(write_files(tmp_path / "p", config | dict.fromkeys(names, "models: [{name: a}]")))
    found = find_files(project, Settings(), "verified")
    assert found == [(project.root / name).resolve() for name in names[:3]]
    assert load_file(found[0], project) == ()  # dbt's own file, for a model of that name
    assert find_files(project, Settings(verified=("models/*.yml",)), "verified") == [project.root / names[3]]
    with pytest.raises(SetupError, match="no such file"):
        find_files(project, Settings(verified=("gone.yml",)), "verified")


def test_a_metrics_folder_that_dbt_does_not_read_is_not_ours(tmp_path):
    root = write_files(tmp_path / "p", PROJECT_FILES | {"../metrics/verified.yml": "questions: []"})
    assert find_files(t2sql.load(root).workspace.project, Settings(), "verified") == []
