import csv
import io

import pytest

from t2sql.answer import Answer, Attempt, Usage
from t2sql.check.report import Finding
from t2sql.warehouse.results import Estimate

HOSTILE = "=1+1 \x1b[31m[bold]\n매출"


@pytest.fixture
def run(log, cli, tmp_path):
    repaired = Answer(
        HOSTILE,
        route="llm",
        confidence=0.5,
        sql="select 2",
        verdict="safe",
        findings=(Finding("some-code", "warning", "Mind this."),),
        domains=("sales",),
        estimate=Estimate(scan_bytes=2000, scan_rows=10),
        rows=[(2,)],
        attempts=(Attempt("select 1", "grain", "Counted twice."), Attempt("select 2", None)),
        usage=Usage(2, 100, 20, None, {"llm": 1.5, "run": 0.5}),
    )
    log.record(repaired, interface="web", role="removed")
    for _ in range(24):
        log.record(
            Answer("big", status="blocked", failure="cost", summary="Too big."), interface="cli", role=None
        )
    return lambda *arguments: cli(*arguments, "--project-dir", tmp_path)


def test_a_terminal_lists_the_latest_and_an_export_has_all(run):
    assert run("history").out.count("blocked (cost)") == 20
    assert [entry["id"] for entry in run("history", "--format", "json").json] == list(range(25, 0, -1))
    assert len(run("history", "--format", "json", "--limit", 2).json) == 2
    assert "\x1b" not in run("history", "--role", "removed").out


def test_csv_keeps_a_question_as_text(run):
    out = run("history", "--format", "csv", "--bom", "--until", "today").out
    *others, first = csv.DictReader(io.StringIO(out.removeprefix("\ufeff"), newline=""))
    assert (out[0], len(others), others[0]["reason"]) == ("\ufeff", 24, "Too big.")
    assert (first["question"][:5], first["scan_bytes"], first["sql"]) == ("'=1+1", "2000", "select 2")


def test_a_trace_has_every_attempt_and_stage(run):
    out = run("history", 1).out
    parts = (
        "Attempt 2",
        "Counted twice.",
        "Mind this.",
        "2 kB, 10 rows",
        "llm 1.500",
        "price unknown",
        "removed",
    )
    assert [part for part in parts if part not in out] == []
    assert "\x1b" not in out
    assert "Too big." in run("history", "last").out


@pytest.mark.parametrize(
    "arguments", [("history", 99), ("history", "x"), ("history", "--format", "csv", "--since", "x")]
)
def test_bad_usage_prints_nothing_and_exits_2(run, arguments):
    outcome = run(*arguments)
    assert (outcome.code, outcome.out) == (2, "")


def test_stats_in_each_format(run):
    [found] = run("stats", "--format", "json").json
    assert (found["questions"], found["share_answered"], found["tokens"]) == (25, 0.04, 120)
    assert (found["domains"]["sales"]["p95_seconds"], found["unanswered"][0]["questions"]) == (2, 24)
    assert all(part in run("stats").out for part in ("4.0%", "sales", "price is unknown", "(cost)"))
    assert run("stats", "--format", "csv").out.splitlines()[1].startswith("(all),25,1,0.04")
    assert "No questions" in run("stats", "--user", "nobody at all").out


def test_last_is_my_own_last_question(run, log, monkeypatch):
    mine = log.record(Answer("mine"), interface="prompt", role=None)
    of_verify = log.record(Answer("canned"), interface="verify", role=None)
    with monkeypatch.context() as patch:
        patch.setenv("LOGNAME", "colleague")
        theirs = log.record(Answer("theirs"), interface="cli", role=None)
    filters = (), ("--interface", "verify"), ("--user", "colleague")
    found = [run("history", "last", "--format", "json", *each).json[0]["id"] for each in filters]
    assert found == [mine, of_verify, theirs]


def test_a_role_reads_only_the_entries_of_roles_that_see_no_more(log, cli, tmp_path):
    (tmp_path / "dbt_project.yml").write_text("name: sample")
    (tmp_path / "t2sql.yml").write_text("{role: sales, roles: {sales: {}, support: {sensitivity: [pii]}}}")
    reason = "Nearest: ann@example.com"
    secret = Answer(
        "orders of anne", status="refused", failure="unknown_value", summary=reason, missing=("anne",)
    )
    theirs = log.record(secret, interface="cli", role="support")
    log.record(Answer("revenue"), interface="cli", role="sales")

    def shown(*arguments):
        outcome = cli(*arguments, "--project-dir", tmp_path)
        return outcome.out + outcome.err

    for arguments in (["history"], ["history", "--format", "json"], ["history", "--format", "csv"]):
        assert "revenue" in shown(*arguments)
        assert "ann" not in shown(*arguments)
    for arguments in (["history", theirs], ["history", theirs, "--role", "sales"], ["save", theirs]):
        assert "has no entry" in shown(*arguments)
    assert shown("stats", "--format", "csv").splitlines()[1].split(",")[1] == "1"
    assert "under support are left out" in shown("history")
    assert reason in shown("history", theirs, "--role", "support")
    unknown = log.record(secret, interface="cli", role="removed")
    assert "has no entry" in shown("history", unknown)
    assert reason in shown("history", unknown, "--role", "removed")
