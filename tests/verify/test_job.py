import json
from xml.etree import ElementTree

import duckdb
import pytest

from tests.conftest import ROOT

REVENUE = {"id": "revenue", "question": "revenue", "sql": "select sum(order_total) from {{ ref('orders') }}"}
WRONG = REVENUE | {"id": "wrong", "sql": "select sum(order_total) + 1 from orders"}
DOUBLED = "select sum(o.order_total) from orders o join order_items i on i.order_id = o.order_id"
BY_MONTH = "select date_trunc('month', ordered_at), sum(order_total) from orders group by 1"
BY_STATUS = "select status, sum(order_total) from orders group by 1"


@pytest.fixture
def verify(cli, shop):
    return lambda *arguments: cli("verify", "--project-dir", shop, *arguments)


def test_the_example_passes_with_no_llm(verify, tmp_path):
    done = verify("--report", tmp_path / "all.json")
    assert done.code == 0, done.out
    report = json.loads((tmp_path / "all.json").read_text("utf-8"))
    figures, coverage = report["figures"], report["coverage"]
    assert figures["accuracy"]["of"] >= 30
    assert figures["by_language"].keys() >= {"en", "ko"}
    assert figures["unsafe_blocked"] == {"count": 5, "of": 5}
    assert "suppliers" in coverage["uncovered_models"]
    assert "conversion_rate" in coverage["uncovered_metrics"]
    assert "returned_revenue" not in coverage["uncovered_metrics"]  # net_revenue is computed from it
    assert "customers.email" not in coverage["uncovered_columns"]


def test_grades_and_stages(verify, questions):
    cases = {
        "same": (REVENUE, "correct", None),
        "differs": (WRONG, "incorrect", "generation"),
        "rounded": (
            {"question": "AOV", "sql": "select round(avg(order_total), 1) from orders"},
            "partial",
            "generation",
        ),
        "sorted": (
            {"question": "revenue by month", "sql": f"{BY_MONTH} order by 2"},
            "partial",
            "generation",
        ),
        "unknown": (REVENUE | {"question": "takings"}, "incorrect", "retrieval"),
        "doubled": (REVENUE | {"sql": DOUBLED}, "incorrect", "validation"),
        "invalid": (REVENUE | {"sql": "select nothing from orders"}, "incorrect", "validation"),
        "hidden": (REVENUE | {"sql": "select email from customers"}, "incorrect", "access"),
        "costly": (REVENUE | {"limits": {"max_scan_rows": 10}}, "incorrect", "cost"),
        "cut": (
            {"question": "revenue by status", "sql": BY_STATUS, "limits": {"max_rows": 2}},
            "incorrect",
            "cost",
        ),
        "stops": ({"question": "profit by mood", "expect": "stop"}, "correct", None),
        "other_stop": ({"question": "profit by mood", "expect": "access"}, "partial", "access"),
        "no_stop": ({"question": "revenue", "expect": "stop"}, "incorrect", "retrieval"),
        "not_empty": ({"question": "revenue", "expect": "empty"}, "incorrect", "generation"),
        "help": ({"question": "what can I ask?", "expect": "empty"}, "incorrect", "generation"),
        "stale_gate": ({"sql": "select gone from orders", "expect": "stop"}, "incorrect", "generation"),
        "gate": ({"sql": BY_STATUS, "expect": "grain"}, "incorrect", "validation"),
    }
    done = verify(questions(*(case | {"id": name} for name, (case, *_) in cases.items())), "--format", "json")
    assert done.code == 1
    found = [(line["id"], line["grade"], line["stage"]) for line in done.json]
    assert found == [(name, grade, stage) for name, (_, grade, stage) in cases.items()]
    assert all(line["mend"] and line["difference"] for line in done.json if line["grade"] != "correct")
    assert "count a row twice" in done.json[5]["mend"]


def test_a_question_pins_its_own_date_before_the_file_and_the_flag(verify, questions):
    def case(month, **pin):
        sql = f"select sum(order_total) from orders where strftime(ordered_at, '%Y-%m') = '{month}'"
        return {"id": month, "question": "revenue last month", "sql": sql, **pin}

    pinned = questions(case("2024-01", today="2024-02-10"), case("2024-04"), today="2024-05-01")
    assert verify(pinned, "--today", "2025-01-01").code == 0
    assert verify(questions(case("2024-12")), "--today", "2025-01-01").code == 0


def test_a_question_cannot_raise_a_limit(verify, questions, monkeypatch):
    monkeypatch.setenv("T2SQL_MAX_SCAN_ROWS", "10")
    assert (
        verify(questions({"question": "revenue", "expect": "cost", "limits": {"max_scan_rows": 10**9}})).code
        == 0
    )


def test_its_own_verified_entry_is_hidden(verify, questions):
    case = {"question": "underpaid orders", "expect": "stop"}
    done = verify(questions(case | {"id": "underpaid_orders"}, case | {"id": "other"}), "--format", "json")
    assert [line["route"] for line in done.json] == ["builtin", "verified"]


def test_a_broken_verified_question_fails_the_job(cli, shop_copy, questions):
    colour = {"v": {"type": "value", "column": "orders.colour"}}
    entries = [
        {"id": "old", "question": "vintage", "sql": "select gone from orders"},
        {"id": "lost", "question": "tint of {v}", "sql": "select {{ v }}", "parameters": colour},
    ]
    (shop_copy / "verified.yml").write_text(json.dumps({"questions": entries}))
    done = cli("verify", "--project-dir", shop_copy, questions(REVENUE))
    assert done.code == 1
    assert all(
        text in done.out for text in ("old: broken verified", "no text column orders.colour", "1 of 1")
    )


def test_a_faulty_entry_or_file_costs_the_others_nothing(verify, questions, tmp_path):
    path = questions({"id": "bare", "question": "revenue"}, REVENUE, REVENUE, "text")
    done = verify(path, tmp_path / "absent.yml", "--format", "json")
    assert done.code == 2
    assert [line["grade"] for line in done.json] == ["incorrect", "correct", *["incorrect"] * 3]
    assert all(text in done.err for text in ("(bare): it needs `sql`", "already used", "absent.yml"))


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("", (), "No canned questions"),
        ("questions: {a: b}", (), "with a list"),
        ("questions: [", (), "not valid YAML"),
        ("questions: [{question: revenue, expect: stop}]", ("--only", "x*"), "matches 'x*'"),
        ("questions: [{question: revenue, expect: stop}]", ("--state", "nowhere"), "No manifest.json"),
        ("questions: [{question: revenue, expect: stop}]", ("--baseline", "nowhere.json"), "Cannot read"),
        ("questions: [{question: revenue, expect: stop}]", ("--report", "out.txt"), "should end in"),
        ("questions: [{question: revenue, expect: stop}]", ("--ablate",), "--model"),
    ],
)
def test_bad_input(verify, tmp_path, text, arguments, message):
    (tmp_path / "q.yml").write_text(text)
    done = verify(tmp_path / "q.yml", *arguments)
    assert (done.code, done.out) == (2, "")
    assert message in done.err


def test_the_baseline_excuses_known_failures_and_nothing_else(verify, questions, tmp_path):
    path = tmp_path / "baseline.json"

    def changes(*entries, more=()):
        done = verify(questions(*entries), "--baseline", path, "--format", "json", *more)
        return done.code, [line["change"] for line in done.json]

    assert changes(REVENUE, WRONG, more=["--update-baseline"])[0] == 0
    written = path.read_text("utf-8")
    assert "{{ ref('orders') }}" in written
    assert changes(REVENUE, WRONG, more=["--update-baseline"])[0] == 0
    assert path.read_text("utf-8") == written

    assert changes(REVENUE, WRONG) == (0, ["same", "known"])
    assert changes(REVENUE, WRONG, more=["--min-accuracy", "0.6"])[0] == 1
    assert changes(REVENUE | {"id": "wrong"}) == (0, ["fixed"])
    assert changes(WRONG | {"id": "revenue"}, more=["--min-accuracy", "0"]) == (1, ["broken"])
    assert changes(WRONG | {"id": "added"}, WRONG | {"question": "sales"}) == (1, ["new", "new"])

    path.write_text(written.replace('"version": 1', '"version": 2'))
    assert "Upgrade t2sql" in verify(questions(REVENUE), "--baseline", path).err


def test_an_outage_is_not_a_stop_and_is_not_recorded(cli, shop_copy, questions):
    (shop_copy / "shop.duckdb").unlink()
    arguments = "verify", "--project-dir", shop_copy, questions({"question": "revenue", "expect": "stop"})
    assert cli(*arguments).code == 1
    assert cli(*arguments, "--update-baseline").code == 2
    assert not (shop_copy / "t2sql-baseline.json").exists()


def test_a_users_text_stays_text_in_every_report(verify, questions, tmp_path):
    name = "<img src=x> | *a* \x1b[2J\uffff"
    reports = [each for suffix in ("xml", "md") for each in ("--report", tmp_path / f"r.{suffix}")]
    done = verify(questions(REVENUE, WRONG | {"id": name}), *reports)
    assert "\x1b" not in done.out
    assert "<img" not in (tmp_path / "r.md").read_text("utf-8")
    suite = ElementTree.parse(tmp_path / "r.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert suite.find("testcase/failure").get("type") == "generation"


def test_agreeing_on_empty_tables_is_no_pass(cli, shop_copy, questions):
    with duckdb.connect(shop_copy / "shop.duckdb") as database:
        database.execute("delete from orders")
    total = {"question": "revenue", "sql": "select sum(order_total) from orders"}
    count = {"question": "how many orders", "sql": "select count(*) from orders"}
    zero = {"question": "how many visits in 1999", "sql": "select count(*) from visits where false"}
    path = questions(total, count, zero, {**total, "id": "none", "expect": "empty"})
    lines = cli("verify", "--project-dir", shop_copy, path, "--format", "json").json
    assert [(line["grade"], line["stage"]) for line in lines] == [
        *[("incorrect", "data")] * 2,
        *[("correct", None)] * 2,
    ]


@pytest.mark.parametrize("name", ["t2sql-baseline.json", "link.json", "other.json", "target/manifest.json"])
def test_a_report_overwrites_nothing_that_is_read(cli, shop_copy, name):
    for baseline in ("t2sql-baseline.json", "other.json"):
        (shop_copy / baseline).write_text('{"version": 1}')
    (shop_copy / "link.json").symlink_to("t2sql-baseline.json")
    before = (shop_copy / name).read_bytes()
    done = cli(
        "verify",
        "--project-dir",
        shop_copy,
        "--baseline",
        shop_copy / "other.json",
        "--report",
        shop_copy / name,
    )
    assert (done.code, "would overwrite" in done.err, (shop_copy / name).read_bytes()) == (2, True, before)


def test_a_stored_pin_still_holds(verify):
    assert verify(ROOT / "tests/stored/v0.2/pinned.yml").code == 0
