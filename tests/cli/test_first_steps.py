"""What a newcomer types."""

import io
import sys

import pytest

from t2sql.catalog.nodes import read_nodes
from t2sql.errors import SetupError
from t2sql.project.manifest import read_manifest


def test_what_can_be_asked_is_an_answer(cli, shop, tmp_path, monkeypatch):
    monkeypatch.setenv("T2SQL_STATE_DIR", str(tmp_path))
    outcome = cli("ask", "what can I ask?", "--project-dir", shop)
    assert (outcome.code, outcome.out.startswith("You can ask"), "  1. " in outcome.out) == (0, True, True)
    assert "You can ask" in cli("ask", "help", "--project-dir", shop, "--format", "csv").err
    assert "\\n" not in cli("ask", "help", "--project-dir", shop, "--format", "markdown").out
    assert "ran no query" in cli("save", "--project-dir", shop).err
    assert cli("stats", "--project-dir", shop, "--format", "json").json[0]["unanswered"] == []
    assert cli("ask", " ? ", "--project-dir", shop).code == 1


def test_help_at_the_prompt_keeps_the_question_to_follow(cli, shop, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("revenue\nhelp\nby channel\n/quit\nrevenue\n"))
    whole, _, split = cli("ask", "--project-dir", shop, "--format", "json").json
    assert sum(row[1] for row in split["rows"]) == pytest.approx(whole["rows"][0][0])


@pytest.mark.parametrize("command", ["ask", "search"])
def test_a_question_needs_no_quotes(cli, shop, command):
    outcome = cli(command, "revenue", "by", "channel", "--project-dir", shop, "--format", "json")
    assert (outcome.code, outcome.json[0]["question"]) == (0, "revenue by channel")


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["revenue by month"], "t2sql ask 'revenue by month'"),
        (["--demo", "ask", "revenue"], "t2sql ask --demo revenue"),
        (["ask", "revenue", "--demo", "--project-dir", "."], "Leave it out"),
        (["run", "-", "-"], "only once"),
        (["run", "select 1"], "| t2sql run -"),
        (["check", "WITH a as (select 1) " + "x" * 300], "| t2sql check -"),
        (["check", "."], "--select"),
    ],
)
def test_a_slip_names_the_right_command(cli, arguments, advice):
    outcome = cli(*arguments)
    assert (outcome.code, advice in outcome.err) == (2, True)


def test_a_csv_batch_names_the_question_that_has_no_rows(cli, shop, tmp_path):
    (tmp_path / "q.txt").write_text("revenue\nrevenue by zodiac\n")
    outcome = cli("ask", "--batch", tmp_path / "q.txt", "--format", "csv", "--project-dir", shop)
    assert "revenue by zodiac: " in outcome.err


def test_search_says_when_it_saw_no_warehouse(cli, shop_copy):
    for database in shop_copy.rglob("*.duckdb"):
        database.unlink()
    assert "only declared columns" in cli("search", "revenue", "--project-dir", shop_copy).err


@pytest.mark.parametrize("meta", [{"t2sql": {"sensitive": "pii"}}, {"t2sql.Sensitivity": "pii"}])
def test_a_misspelt_label_is_refused(shop, meta):
    manifest = read_manifest(shop / "target")
    node = next(each for each in manifest["nodes"].values() if each["name"] == "customers")
    node["columns"]["customer_id"]["meta"] = meta
    with pytest.raises(SetupError, match=r"customers\.customer_id .* Write t2sql\.sensitivity"):
        read_nodes(manifest, shop)
