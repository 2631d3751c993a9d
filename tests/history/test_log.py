import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date
from decimal import Decimal

import pytest

from t2sql.answer import Answer
from t2sql.check.report import Finding
from t2sql.errors import SetupError
from t2sql.history import store
from t2sql.history.log import History
from t2sql.project import Project
from t2sql.query.types import Aggregate, Compare, Field, Period, Query

WRITER = """
import sys
from pathlib import Path
from t2sql.answer import Answer
from t2sql.history.log import History
from t2sql.project import Project

log = History(Project(Path(sys.argv[1]), Path()))
print(flush=True)
input()
for number in range(int(sys.argv[2])):
    print(log.record(Answer("q", sql="x" * int(sys.argv[3])), interface="cli", role=None), flush=True)
"""


def record(log, answer):
    return log.record(answer, interface="cli", role=None)


def start_writers(log, processes, entries, size=10):
    """They all begin at the same moment."""
    command = [sys.executable, "-c", WRITER, log.path.parents[1], str(entries), str(size)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    writers = [subprocess.Popen(command, **pipes) for _ in range(processes)]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.write(b"\n")
    return writers


def test_an_entry_comes_back_with_its_query(log):
    where = (Compare(Field("m", "c"), "in", (Decimal("1.10"), "1.10", 1, True)), Period(date(2024, 1, 1)))
    query = Query(measures=(Aggregate("count", "m"),), where=where)
    answer = Answer("지난달 매출 \udcff", route="builtin", query=query, sql="select 1", rows=[(1,)])
    entry = log.get(log.record(answer, interface="web", role="analyst"))
    assert (entry.question, entry.interface, entry.role) == ("지난달 매출 ?", "web", "analyst")
    assert (repr(entry.query), entry.sql, entry.row_count) == (repr(query), "select 1", 1)
    assert (log.last(), log.get(2), log.get(10**30)) == (entry, None, None)


def test_nothing_from_the_rows_is_kept(log):
    finding = Finding("code", "warning", "message", notes=("for example PRIVATE",))
    record(log, Answer("q", rows=[("PRIVATE",)], summary="The top one is PRIVATE.", findings=(finding,)))
    assert not any(b"PRIVATE" in path.read_bytes() for path in log.path.parent.iterdir())


def test_the_log_is_private_and_ignored_by_git(log, tmp_path):
    record(log, Answer("q"))
    private = [log.path.parent, *log.path.parent.glob("history*")]
    assert [path.stat().st_mode & 0o077 for path in private] == [0] * 4
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    assert b".t2sql" not in subprocess.check_output(["git", "status", "--porcelain", "-uall"], cwd=tmp_path)


def test_looking_creates_no_log(log):
    assert (log.last(), log.statistics().total.questions, log.path.parent.exists()) == (None, 0, False)


def test_twenty_processes_lose_nothing(log):
    writers = start_writers(log, 20, 25)
    ids = sorted(int(line) for writer in writers for line in writer.communicate()[0].split())
    assert ids == sorted(entry.id for entry in log.entries()) == list(range(1, 501))


def test_threads_lose_nothing(log):
    with ThreadPoolExecutor(20) as threads:
        ids = list(threads.map(lambda number: record(log, Answer(str(number))), range(200)))
    assert {entry.id: int(entry.question) for entry in log.entries()} == dict(
        zip(ids, range(200), strict=True)
    )


def test_a_kill_in_mid_write_loses_no_finished_entry(log):
    finished = set()
    for _ in range(4):
        [writer] = start_writers(log, 1, 10**6, size=500_000)
        finished |= {int(writer.stdout.readline()) for _ in range(3)}
        writer.kill()
        finished |= set(map(int, writer.communicate()[0].split()))
    assert finished <= {entry.id for entry in log.entries() if len(entry.sql) == 500_000}
    assert log.statistics().total.questions == record(log, Answer("next")) - 1
    with closing(sqlite3.connect(log.path)) as connection:
        assert connection.execute("pragma integrity_check").fetchall() == [("ok",)]


def test_a_log_that_was_removed_starts_again(log):
    record(log, Answer("old"))
    shutil.rmtree(log.path.parent)
    record(log, Answer("new"))
    assert [entry.question for entry in log.entries()] == ["new"]


def test_a_new_migration_runs_once_and_an_older_t2sql_says_so(log, monkeypatch):
    record(log, Answer("kept"))
    with monkeypatch.context() as newer:
        newer.setattr(store, "MIGRATIONS", (*store.MIGRATIONS, ("alter table entries add column extra",)))
        assert log.last().question == log.last().question == "kept"
    with pytest.raises(SetupError, match="newer t2sql"):
        log.last()


def test_a_damaged_log_is_explained_and_left_alone(log):
    log.path.parent.mkdir()
    log.path.write_text("not a database" * 100)
    with pytest.raises(SetupError, match="Move it aside"):
        record(log, Answer("q"))
    assert log.path.read_text() == "not a database" * 100


def test_a_folder_that_cannot_be_written_is_explained(tmp_path):
    (tmp_path / ".t2sql").write_text("a file in the way")
    with pytest.raises(SetupError, match="Cannot use the audit log"):
        record(History(Project(tmp_path, tmp_path)), Answer("q"))
