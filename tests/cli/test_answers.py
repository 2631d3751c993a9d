import csv
import io
import json
import os
import subprocess
import sys
from decimal import Decimal

import pytest

from t2sql.check.checker import Checker
from t2sql.plan.planner import Planner
from tests.conftest import TODAY, write_files

DOUBLE_COUNT = """select sum(o.order_total) from {{ ref('orders') }} o
join {{ ref('order_items') }} i on i.order_id = o.order_id where o.order_id in (1, 2)"""
AWKWARD = """select 12345678901234567890.12::decimal(30, 2) as big, 7 as n, '007' as n,
date '2024-03-31' as d, null as nothing, 'nan'::double as nan, [1, 2] as list, -5 as negative"""
ASCII = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
HOSTILE = "select '=1+1' as a, '<script>|[bold]' as b, chr(27) || '[2J' as \"@c\""


@pytest.fixture
def run(cli, shop, tmp_path):
    def run(sql, *options):
        (tmp_path / "q.sql").write_text(sql, "utf-8")
        return cli("run", tmp_path / "q.sql", "--project-dir", shop, *options)

    return run


@pytest.fixture
def ask(cli, shop):
    return lambda *arguments: cli("ask", *arguments, "--project-dir", shop, "--today", TODAY)


def process(*arguments, **details):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-c",
        "from t2sql.cli import main; main()",
        *map(str, arguments),
    ]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **details)
    imported = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    return done, imported


def test_a_double_count_is_stopped_and_its_fix_runs(run):
    stopped = run(DOUBLE_COUNT, "--format", "json")
    assert (stopped.code, stopped.json[0]["status"], stopped.json[0]["rows"]) == (1, "blocked", [])
    assert run(stopped.json[0]["fix"], "--format", "json").json[0]["rows"] == [[150]]


def test_values_keep_their_digits_and_types(run):
    answer = json.loads(run(AWKWARD, "--format", "json").out, parse_float=Decimal)
    assert answer["columns"][1:3] == ["n", "n"]
    assert answer["rows"] == [
        [Decimal("12345678901234567890.12"), 7, "007", "2024-03-31", None, "NaN", [1, 2], -5]
    ]
    text = run(AWKWARD, "--format", "csv", "--bom").out
    assert text.startswith("\ufeffbig,n,n,")
    assert list(csv.reader(io.StringIO(text)))[1] == [
        *("12345678901234567890.12", "7", "007", "2024-03-31", "", "NaN", "[1,2]", "-5")
    ]


def test_only_the_terminal_drops_a_floats_noise(run):
    sql = "select 0.1::double + 0.2::double as x"
    assert "\n0.3\n" in run(sql).out
    assert "0.30000000000000004" in run(sql, "--format", "csv").out


def test_cells_stay_text(run):
    assert run(HOSTILE, "--format", "csv").out == "a,b,'@c\r\n'=1+1,<script>|[bold],\\x1b[2J\r\n"
    assert r"| =1+1 | &lt;script&gt;\|\[bold\] | \\x1b\[2J |" in run(HOSTILE, "--format", "markdown").out
    assert r"=1+1  <script>|[bold]  \x1b[2J" in run(HOSTILE).out


@pytest.mark.parametrize("form", ["terminal", "csv", "markdown", "json"])
def test_a_cell_stays_text_in_the_summary_the_chart_and_the_sql(run, form):
    sql = "select '<script>\x1b[2J' || channel as label, sum(order_total) as total from orders group by 1"
    outcome = run(sql, "--sql", "--format", form)
    assert (outcome.code, "\x1b" in outcome.out + outcome.err) == (0, False)
    assert form != "markdown" or "<script>" not in outcome.out.partition("```sql")[0]


@pytest.mark.parametrize("form", ["terminal", "csv", "markdown", "json"])
def test_a_cut_result_is_marked_in_every_format(run, form):
    out = run("select order_id, order_total from orders", "--max-rows", "200", "--format", form).out
    assert '"truncated":true' in out if form == "json" else "only the first 200 rows" in out


def test_a_dry_run_returns_no_rows(run):
    answer = run("select sum(order_total) from orders", "--dry-run", "--format", "json").json[0]
    assert (answer["dry_run"], answer["rows"], answer["verdict"]) == (True, [], "safe")
    assert answer["estimate"]["scan_rows"] > 800


def test_one_bad_file_does_not_cost_the_others(cli, shop, tmp_path):
    (tmp_path / "good.sql").write_text("select 1")
    (tmp_path / "bad.sql").write_text("selec")
    files = [tmp_path / name for name in ("absent.sql", "bad.sql", "good.sql")]
    outcome = cli("run", *files, "--project-dir", shop, "--format", "json")
    assert (outcome.code, [each["status"] for each in outcome.json]) == (1, ["error", "error", "answered"])


def test_the_terminal_shows_the_reading_the_table_and_the_proof(ask):
    outcome = ask("revenue by country in 2024", "--sql")
    assert outcome.code == 0
    for part in ("Read as:", "2024-01-01", "NULL", "SELECT", "customers (customer_id)"):
        assert part in outcome.out


def test_a_korean_question_gets_korean_labels(ask):
    assert ask("채널별 매출").out.startswith("해석: ")


def test_a_batch_answers_in_order(ask, tmp_path):
    (tmp_path / "q.txt").write_bytes("\ufeffrevenue\r\n\r\nrevenue by zodiac\r\n매출\r\n".encode())
    outcome = ask("--batch", tmp_path / "q.txt", "--format", "json")
    first, second, third = outcome.json
    assert (outcome.code, first["route"], second["status"]) == (1, "builtin", "refused")
    assert "zodiac" in second["summary"]
    assert first["rows"] == third["rows"] != []


def test_the_prompt_takes_follow_ups(ask, monkeypatch):
    monkeypatch.setattr(
        sys, "stdin", io.StringIO("1\nrevenue in 2024\nnonsense words\nby channel\n/sql\nexit\n")
    )
    outcome = ask("--format", "json")
    sample, whole, refused, split = outcome.json
    assert (outcome.code, sample["status"], refused["status"]) == (1, "answered", "refused")
    assert split["sql"] in outcome.err
    assert sum(row[1] for row in split["rows"]) == pytest.approx(whole["rows"][0][0])


@pytest.mark.parametrize(("words", "piped"), [(["국가별 매출"], ""), ([], "\ufeff국가별 매출\r\n")])
def test_korean_under_an_ascii_locale(shop, words, piped):
    done, imported = process("ask", *words, "--project-dir", shop, "--format", "json", env=ASCII, input=piped)
    answer = json.loads(done.stdout)
    assert (answer["question"], answer["status"]) == ("국가별 매출", "answered")
    assert not imported & {"litellm", "fastapi", "mcp"}


def test_a_korean_file_name_under_an_ascii_locale(shop, tmp_path):
    (tmp_path / "매출.sql").write_text("select 1")
    done, _ = process("check", "매출.sql", "--project-dir", shop, env=ASCII, cwd=tmp_path)
    assert done.stdout.startswith("매출.sql: safe")


def test_help_imports_nothing_heavy():
    done, imported = process("--help")
    assert "ask" in done.stdout
    assert not imported & {"dbt", "duckdb", "litellm", "metricflow", "pydantic", "sqlglot", "fastapi", "mcp"}


def test_bad_set_up_exits_2(cli, tmp_path):
    outcome = cli("ask", "revenue", "--project-dir", tmp_path)
    assert (outcome.code, outcome.out) == (2, "")
    assert "No dbt_project.yml" in outcome.err


def test_a_fault_on_one_file_does_not_cost_the_others(cli, shop, tmp_path, monkeypatch):
    check = Checker.check
    monkeypatch.setattr(Checker, "check", lambda it, sql, **more: check(it, {"select 1": sql}[sql], **more))
    write_files(tmp_path, {"a.sql": "select 2", "b.sql": "select 1"})
    both = cli("check", tmp_path / "a.sql", tmp_path / "b.sql", "--project-dir", shop, "--format", "json")
    assert (both.code, [each["verdict"] for each in both.json]) == (1, ["invalid", "safe"])
    alone = cli("check", tmp_path / "a.sql", "--project-dir", shop)
    assert (alone.code, "T2SQL_DEBUG" in alone.err) == (1, True)


def test_a_fault_on_one_question_does_not_cost_the_others(ask, tmp_path, monkeypatch):
    plan = Planner.plan
    monkeypatch.setattr(Planner, "plan", lambda it, text, *rest: plan(it, {"revenue": text}[text], *rest))
    (tmp_path / "q.txt").write_text("units sold by channel\nrevenue\n")
    broken, answered = ask("--batch", tmp_path / "q.txt", "--format", "json").json
    assert (broken["status"], broken["failure"], answered["status"]) == ("error", "internal", "answered")


def test_csv_says_on_stderr_that_it_is_not_proved(run):
    sql = (
        "select sum(order_total) -- t2sql: allow fan-out: once for each payment\n"
        "from orders join payments using (order_id)"
    )
    assert "Not proved" in run(sql, "--format", "csv").err


def test_a_change_between_two_periods_is_read_as_one(shop_pipeline):
    answer = shop_pipeline.ask("how did revenue change from 2023 to 2024")
    assert answer.reading.endswith("2024-12-31), change and change (%)")
