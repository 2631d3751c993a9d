"""How time grows with the data, the project, the questions and the log."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path

import duckdb
import yaml

import t2sql
from benchmarks import projects
from benchmarks.timing import Command, Row, medians
from t2sql.files import cache_dir

ASK = ("t2sql", "ask", "amber anchor takings by region")


def many_rows(folder: Path, rounds: int) -> Iterator[Row]:
    root = projects.many_rows(folder)
    pipeline, question = t2sql.load(root), "total amount by zone"
    sql = pipeline.ask(question).sql

    def bare(_: int) -> None:
        with duckdb.connect(root / "many.duckdb", read_only=True) as connection:
            connection.execute(sql).fetchall()

    def ask(_: int) -> None:
        assert pipeline.ask(question).status == "answered"

    own, theirs = medians(3 * rounds, ask, bare)
    yield Row("a warm answer on 100 million rows", own, "the bare query", theirs, 1 / 1.1)

    def after_a_build(_: int) -> None:
        (root / "many.duckdb").touch()
        ask(_)

    own, theirs = medians(rounds, after_a_build, bare)
    yield Row("the first answer on them after a build, which confirms the key", own, "the bare query", theirs)


def huge_project(folder: Path) -> Iterator[Row]:
    """dbt takes about ten minutes to parse it, once."""
    root = projects.large(folder, 20_000)

    def with_no_index(*command: str) -> Command:
        def arguments(_: int) -> tuple[str, ...]:
            shutil.rmtree(cache_dir() / "projects", ignore_errors=True)
            return command

        return Command(root, arguments, exit_codes=(0, 1) if "--check" in command else (0,))

    yield _alone("`ask` with an empty cache, 20,000 models", with_no_index(*ASK), 1)
    yield _alone("`ask` again, 20,000 models", Command(root, lambda _: ASK), 1)
    yield _alone(
        "`docs --check` with an empty cache, 20,000 models", with_no_index("t2sql", "docs", "--check"), 1
    )


def project_size(folder: Path, rounds: int) -> Iterator[Row]:
    for models in (200, 2000):
        root = projects.large(folder, models)

        def with_no_index(_: int) -> tuple[str, ...]:
            shutil.rmtree(cache_dir() / "projects", ignore_errors=True)
            return ASK

        def after_dbt_ran(_: int, root: Path = root) -> tuple[str, ...]:
            (root / "target" / "manifest.json").touch()
            return ASK

        yield _alone(f"`ask` with an empty cache, {models:,} models", Command(root, with_no_index), rounds)
        yield _alone(f"first `ask` after a dbt run, {models:,} models", Command(root, after_dbt_ran), rounds)
        search = Command(root, lambda _: ("t2sql", "search", "amount by region of amber anchor sites"))
        yield _alone(f"`search`, {models:,} models", search, rounds)
        yield _alone(f"`docs`, {models:,} models", Command(root, lambda _: ("t2sql", "docs")), 1)


def question_count(folder: Path, rounds: int) -> Iterator[Row]:
    root = projects.example(folder)
    file = yaml.safe_load((root.parent / "metrics" / "questions.yml").read_text("utf-8"))
    for count in (50, 500):
        cases = [case | {"id": f"q{n}"} for n, case in enumerate(islice(cycle(file["questions"]), count))]
        path = folder / f"questions_{count}.yml"
        path.write_text(yaml.safe_dump(file | {"questions": cases}, allow_unicode=True), "utf-8")
        verify = Command(root, lambda _, path=path: ("t2sql", "verify", path), exit_codes=(0, 1))
        yield _alone(f"`verify`, {count} questions", verify, min(rounds, 2))


def log_size(folder: Path, rounds: int) -> Iterator[Row]:
    root, state = projects.example(folder), folder / "state"
    shutil.rmtree(state, ignore_errors=True)
    os.environ["T2SQL_STATE_DIR"] = str(state)
    pipeline = t2sql.load(root)
    for question in ("revenue by month", "stock by warehouse", "revenue by zodiac", "units sold", "profit"):
        pipeline.ask(question)
    for count in (100_000, 1_000_000):
        _grow_log(pipeline.workspace.history.path, count)
        yield _alone(f"`stats`, {count:,} entries", Command(root, lambda _: ("t2sql", "stats")), rounds)
    del os.environ["T2SQL_STATE_DIR"]


def _grow_log(path: Path, count: int) -> None:
    """Repeats the real entries, each with a time of its own."""
    with closing(sqlite3.connect(path)) as log, log:
        names = [row[1] for row in log.execute("pragma table_info(entries)")][1:]
        values = ", ".join("abs(random() % 9999) / 1e3" if name == "seconds" else name for name in names)
        while (lacking := count - log.execute("select count(*) from entries").fetchone()[0]) > 0:
            log.execute(
                f"insert into entries ({', '.join(names)}) select {values} from entries limit {lacking}"
            )


def _alone(what: str, command: Command, rounds: int) -> Row:
    return Row(what, medians(rounds, command)[0], megabytes=command.megabytes())
