"""What a release stored must open in every later one.

Each folder here holds the files whose format was new or grew in one release. Never edit them. The glossary,
the pins and the accepted changes are opened by the tests in tests/glossary and tests/verify.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import asdict
from datetime import date
from pathlib import Path

import pytest
import yaml

import t2sql
from t2sql.answer import Answer
from t2sql.catalog.draft import Draft
from t2sql.catalog.generated import own_words
from t2sql.catalog.singular_tests import uniqueness_in
from t2sql.docs import blocks, columns
from t2sql.history.log import History
from t2sql.project import Project
from t2sql.settings import load_settings
from tests.check.sample import catalog_of, model
from tests.conftest import PROJECT_FILES, TODAY, write_files

RELEASES = sorted(Path(__file__).parent.glob("v*"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def stored(request, tmp_path, monkeypatch):
    folder = write_files(tmp_path / "stored", PROJECT_FILES)
    for release in RELEASES[: RELEASES.index(request.param) + 1]:
        shutil.copytree(release, folder, dirs_exist_ok=True)
    monkeypatch.setenv("T2SQL_STATE_DIR", str(folder))
    return folder


def test_the_log(stored, cli):
    then = [json.loads(line) for line in (stored / "history.jsonl").read_text("utf-8").splitlines()]
    now = cli("history", "--project-dir", stored, "--format", "json").json
    assert all(old.items() <= new.items() for old, new in zip(then, now, strict=True))
    for arguments in (*(("history", each["id"]) for each in then), ("history", "--format", "csv")):
        assert cli(*arguments, "--project-dir", stored).code == 0

    log = History(Project(stored, stored))
    assert [entry.query is None for entry in log.entries()] == [each["query"] is None for each in then]
    assert log.statistics().total.questions == len(then)
    assert log.record(Answer("next"), interface="cli", role=None) == len(then) + 1


def test_questions_and_their_baseline(stored, cli, shop):
    files = stored / "questions.yml", "--baseline", stored / "t2sql-baseline.json"
    done = cli("verify", "--project-dir", shop, *files, "--format", "json")
    assert (done.code, [line["change"] for line in done.json]) == (0, [*["same"] * 4, "known"])


def test_verified_questions(stored, shop):
    pipeline = t2sql.load(shop, settings={"today": TODAY, "verified": [str(stored / "verified.yml")]})
    answer = pipeline.ask("Top 2 tickets over 10 in Japan in 2024 that are older than 7 days")
    assert (answer.source, len(answer.parameters), len(answer.rows)) == ("big_tickets", 5, 2)
    assert pipeline.ask("Japan 10 넘는 큰 건").source == "big_tickets"


def test_settings(stored):
    written, read = yaml.safe_load((stored / "t2sql.yml").read_bytes()), load_settings(stored, {})
    sizes = {"max_scan_bytes": 2 * 10**9, "max_memory_bytes": 10**9, "max_result_bytes": 10**7}
    assert (written["limits"] | sizes).items() <= asdict(read.limits).items()
    assert written["llm"].items() <= asdict(read.llm).items()
    assert (read.model, read.today, read.timezone) == ("openai/example", date(2025, 6, 15), "Asia/Seoul")
    calendar = written.keys() & {"week_start", "fiscal_year_start", "fiscal_year_named_for"}
    assert all(getattr(read, name) == written[name] for name in calendar)
    assert (read.questions, read.verified) == (("questions.yml",), ("verified.yml",))
    assert (read.access.sources, read.access.seeds, read.access.functions) == (True, True, ("my_udf",))
    role = read.active_role
    assert (role.models, role.sensitivity, role.target) == (("orders", "customer*"), ("pii",), "dev")


def test_docs_blocks(stored):
    """They are known for ours, so that they are not read as a person's words, and an LLM's are kept."""
    text = (stored / "_t2sql_docs.md").read_text("utf-8")
    found = blocks.read_blocks(text)
    assert blocks.HEADER.partition(",")[0] in text
    assert [own_words(f"Mine. {each}") for each in found.values()] == ["Mine.", "Mine."]
    assert found["t2sql__ships__draught"].endswith(f"{columns.BY_LLM})")


def test_a_written_test_is_still_a_key():
    code = (Path(__file__).parent / "v0.2/unique_things__a_b.sql").read_text("utf-8")
    found = uniqueness_in(
        {"raw_code": code, "package_name": "sample"}, Draft(catalog_of(model("things", "a b")), {})
    )
    assert found == ("things", ["a", "b"], None, True)


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("history.sqlite", "ask --project-dir {shop} revenue"),
        ("questions.yml", "verify --project-dir {shop} {file}"),
        ("questions.yml", "save --project-dir {shop} 1 --file {file}"),
        ("t2sql-baseline.json", "verify --project-dir {shop} --baseline {file} --update-baseline"),
        ("t2sql.yml", "history --project-dir {stored}"),
    ],
)
def test_a_newer_file_is_refused_and_left_as_it_is(stored, cli, shop, name, command):
    file = stored / name
    if file.suffix == ".sqlite":
        with closing(sqlite3.connect(file)) as log:
            log.executescript("pragma journal_mode = delete; pragma user_version = 999")
    else:
        file.write_text(file.read_text("utf-8").replace(": 1", ": 999", 1), "utf-8")
    before = file.read_bytes()
    done = cli(*(word.format(shop=shop, file=file, stored=stored) for word in command.split()))
    assert (done.code, done.out) == (2, "")
    assert f"{name} is for a newer t2sql" in done.err
    assert file.read_bytes() == before
