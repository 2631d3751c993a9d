import duckdb
import pytest
import yaml

from t2sql import load
from tests.llm.endpoint import MODEL, Endpoint
from tests.locales import in_ascii_locale


@pytest.fixture
def t2sql(cli, shop_copy):
    return lambda command, *arguments: cli(command, "--project-dir", shop_copy, *arguments)


def test_a_saved_answer_passes_on_any_later_day_and_the_file_is_kept(t2sql, shop_copy):
    path = shop_copy.parent / "metrics" / "questions.yml"
    before = b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n")
    path.write_bytes(before)
    t2sql("ask", "Revenue by segment last month", "--today", "2025-02-03")
    t2sql("verify", "--only", "revenue")
    done = t2sql("save", "--format", "json")
    assert done.json == [{"id": "revenue_by_segment_last_month", "files": [str(path)]}]
    assert path.read_bytes().startswith(before)
    saved = yaml.safe_load(path.read_bytes())["questions"][-1]
    assert str(saved["today"]) == "2025-02-03"
    assert "{{ ref('orders') }}" in saved["sql"]
    assert t2sql("verify", "--only", saved["id"], "--today", "2030-01-01").code == 0

    again = t2sql("save")
    assert again.code == 2
    assert "already has that question" in again.err


def test_an_earlier_stop_is_saved_as_an_expected_one(t2sql, tmp_path):
    first = t2sql("ask", "기분별 이익", "--format", "json").json[0]["id"]
    t2sql("ask", "revenue")
    assert t2sql("save", first, "--file", tmp_path / "new.yml", "--id", "mood").code == 0
    saved = yaml.safe_load((tmp_path / "new.yml").read_bytes())
    assert saved == {"questions": [{"id": "mood", "question": "기분별 이익", "expect": "refused"}]}
    assert t2sql("verify", tmp_path / "new.yml").code == 0


def test_a_persons_sql_becomes_a_verified_question(t2sql, tmp_path):
    (tmp_path / "q.sql").write_text("select count(*) from suppliers where lead_time_days > 20")
    t2sql("run", tmp_path / "q.sql")
    assert "--question" in t2sql("save").err
    assert t2sql("save", "--question", "How many laggards?", "--verified").code == 0
    (answer,) = t2sql("ask", "number of laggards", "--format", "json").json
    assert (answer["route"], answer["rows"]) == ("verified", [[2]])
    assert t2sql("verify", "--only", "how_many_laggards").code == 2


def test_a_generated_answer_becomes_a_verified_question_and_its_test(t2sql):
    t2sql("ask", "amount paid in 2024")
    assert len(t2sql("save", "--verified", "--format", "json").json[0]["files"]) == 2
    assert t2sql("ask", "cash collected in 2024", "--format", "json").json[0]["route"] == "verified"
    (line,) = t2sql("verify", "--only", "amount_paid_in_2024", "--format", "json").json
    assert (line["grade"], line["route"]) == ("correct", "builtin")


def test_a_saved_question_can_become_verified_later(t2sql):
    t2sql("ask", "amount paid in 2024")
    t2sql("save", "--id", "cash")
    (saved,) = t2sql("save", "--verified", "--format", "json").json
    assert saved["id"] == "cash" and [file.endswith("verified.yml") for file in saved["files"]] == [True]
    assert t2sql("ask", "amount paid in 2024", "--format", "json").json[0]["route"] == "verified"
    assert "already has that question" in t2sql("save", "--verified").err


@pytest.mark.parametrize(
    ("asked", "arguments", "message"),
    [
        ((), (), "no answer yet"),
        (("revenue",), ("99",), "no entry 99"),
        (("revenue",), ("--id", "top_customers"), "already in use"),
        (("revenue by segment", "--max-rows", "1"), (), "cut result"),
        (("sales last month",), ("--verified",), "go stale"),
        (("cumulative revenue by month in 2025",), ("--verified",), "go stale"),
        (("underpaid orders",), ("--verified",), "also a phrasing of underpaid_orders"),
        (("profit",), ("--verified",), "no SQL"),
        (("revenue",), ("--file", "t2sql-glossary.yml"), "can't be a question file"),
        (("revenue",), ("--file", "orders.sql"), "can't be a question file"),
    ],
)
def test_what_cannot_be_saved_changes_no_file(t2sql, shop_copy, asked, arguments, message):
    files = list((shop_copy.parent / "metrics").iterdir())
    before = [path.read_bytes() for path in files]
    if asked:
        t2sql("ask", *asked)
    done = t2sql("save", *arguments)
    assert done.code == 2
    assert message in done.err
    assert [path.read_bytes() for path in files] == before


def test_a_file_that_verify_would_not_find_is_said_so(t2sql, shop_copy):
    t2sql("ask", "amount paid in 2024")
    assert "List it under `questions`" in t2sql("save", "--file", shop_copy / "mine.yml").err
    assert "List it" not in t2sql("save", "--file", shop_copy / "questions_mine.yml").err


def test_a_follow_up_is_saved_whole_and_an_agents_sql_needs_a_wording(t2sql, shop_copy):
    pipeline = load(shop_copy)
    first = pipeline.ask("revenue by segment")
    follow_up = pipeline.ask("only 2024", previous=first)
    agents = pipeline.run("select count(*) from orders", trusted=False)
    assert agents.ok and "--question" in t2sql("save", agents.id).err
    assert follow_up.whole_question in t2sql("save", follow_up.id, "--file", shop_copy / "whole.yml").out
    assert follow_up.whole_question in (shop_copy / "whole.yml").read_text()
    assert t2sql("save", first.id, "--file", shop_copy / "new.yml").code == 0


def test_an_llms_follow_up_needs_a_wording(t2sql, shop_copy):
    with Endpoint("select count(*) from orders") as endpoint:
        pipeline = load(shop_copy, settings={"model": MODEL, "llm.api_base": endpoint.url})
        follow_up = pipeline.ask("zorp those", previous=pipeline.ask("revenue by segment"))
    assert (follow_up.route, follow_up.ok) == ("llm", True)
    assert "--question" in t2sql("save", follow_up.id, "--verified").err


def test_files_are_utf8_under_an_ascii_locale(cli, shop, tmp_path):
    paths = [tmp_path / name for name in ("q.yml", "baseline.json", "r.md", "r.xml")]
    questions, baseline, markdown, junit = paths
    questions.write_text("questions:\n- {question: café 기분, sql: select 1}\n", "utf-8")
    cli("ask", "--project-dir", shop, "지난달\u00a0매출")
    in_ascii_locale("save", "--project-dir", shop, "--file", questions, "--id", "매출")
    reports = "--baseline", baseline, "--update-baseline", "--report", markdown, "--report", junit
    assert "1 of 2 correct" in in_ascii_locale("verify", "--project-dir", shop, questions, *reports)
    assert all("café 기분" in path.read_text("utf-8").replace("_", " ") for path in paths)
    assert 'id: 매출\n  question: "지난달 매출"' in questions.read_text("utf-8")


def test_a_pinned_result_fails_once_it_is_restated(t2sql, shop_copy, tmp_path):
    path = tmp_path / "pinned.yml"
    rows = t2sql("ask", "revenue by channel in 2024", "--format", "json").json[0]["rows"]
    assert t2sql("save", "--pin", "--file", path).code == 0
    [saved] = yaml.safe_load(path.read_bytes())["questions"]
    assert saved["pinned"] == [{"channel": channel, "revenue": revenue} for channel, revenue in rows]
    assert t2sql("verify", path).code == 0

    with duckdb.connect(shop_copy / "shop.duckdb") as database:
        database.execute("update orders set order_total = order_total * 6 where channel = 'web'")
    [line] = t2sql("verify", path, "--format", "json").json
    assert (line["grade"], line["stage"]) == ("incorrect", "data")
    assert f"expected {dict(rows)['web']}, where channel is 'web'" in line["difference"]


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ("revenue", "a period that is over"),
        ("revenue in 2025", "a period that is over"),
        ("revenue by day in 2024", "At most 100 rows"),
        ("revenue in 1999", "nothing to pin"),
        ("revenue by customer email in November 2024", "customers.email, which has a sensitivity label"),
    ],
)
def test_what_cannot_be_pinned(t2sql, shop_copy, tmp_path, question, reason):
    (shop_copy / "t2sql.yml").write_text("role: all\nroles: {all: {sensitivity: [pii]}}")
    assert t2sql("ask", question).code == 0
    done = t2sql("save", "--pin", "--file", tmp_path / "pinned.yml")
    assert (done.code, reason in done.err, (tmp_path / "pinned.yml").exists()) == (2, True, False)


def test_every_digit_of_a_pinned_number_is_kept(t2sql, tmp_path):
    path, sql = tmp_path / "pinned.yml", tmp_path / "q.sql"
    sql.write_text(
        "select 12345678901234567890.12 as \"large: #1\", 1e-9 as small, '007' as code, max(ordered_at) "
        "from orders where ordered_at < '2025-01-01'"
    )
    t2sql("run", sql)
    assert t2sql("save", "--pin", "--file", path, "--question", "the odd ones").code == 0
    [row] = yaml.safe_load(path.read_bytes())["questions"][0]["pinned"]
    assert [row["large: #1"], row["small"], row["code"]] == ["12345678901234567890.12", "0.000000001", "007"]
