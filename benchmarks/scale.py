"""How time grows with the data, the project, the questions and the log."""

import os
import shlex
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path

import duckdb
import yaml

import t2sql
from benchmarks import caches, projects
from benchmarks.tables import Alone, Compared
from benchmarks.timing import Command, medians

ASK = ("t2sql", "ask", "amber anchor takings by region")


def many_rows(folder: Path, rounds: int) -> Iterator[Compared]:
    root = projects.many_rows(folder)
    pipeline, question = t2sql.load(root), "total amount by zone"
    sql = pipeline.ask(question, dry_run=True).sql

    def bare(_: int) -> None:
        with duckdb.connect(root / "many.duckdb", read_only=True) as connection:
            connection.execute(sql).fetchall()

    def ask(_: int) -> None:
        assert pipeline.ask(question).proved

    def after_a_build(turn: int) -> None:
        (root / "many.duckdb").touch()
        ask(turn)

    first, theirs = medians(rounds, after_a_build, bare, warm_up=False)
    yield Compared("the first answer on 100 million rows, with its probe", first, "the bare query", theirs)
    warm, theirs = medians(3 * rounds, ask, bare)
    yield Compared("a further answer on them", warm, "the bare query", theirs, 0.9)


def huge_project(folder: Path, _rounds: int) -> Iterator[Alone]:
    """One round each. dbt takes about ten minutes to parse it, once."""
    root = projects.large(folder, 20_000)
    ask, docs = _with_empty_cache(root, *ASK), _with_empty_cache(root, "t2sql", "docs", "--check")
    yield Alone("`ask` with an empty cache, 20,000 models", ask.cost(), 1024)
    yield Alone("`ask` again, 20,000 models", Command(root, lambda _: ASK).cost(), 1024)
    yield Alone("`docs --check` with an empty cache, 20,000 models", docs.cost(), 1536)


def project_size(folder: Path, rounds: int) -> Iterator[Alone]:
    for models in (200, 2000):
        root = projects.large(folder, models)
        manifest = root / "target" / "manifest.json"
        commands = {
            "`ask` with an empty cache": _with_empty_cache(root, *ASK),
            "first `ask` after a dbt run": Command(root, lambda _, path=manifest: path.touch() or ASK),
        }
        for what, cost in zip(commands, medians(rounds, *commands.values(), warm_up=False), strict=True):
            yield Alone(f"{what}, {models:,} models", cost)
        for words in (("check", "--select", "*"), ("docs", "--check")):
            cost = _with_empty_cache(root, "t2sql", *words).cost()
            yield Alone(f"`{shlex.join(words)}` with an empty cache, {models:,} models", cost)


def question_count(folder: Path, _rounds: int) -> Iterator[Alone]:
    root = projects.example(folder)
    file = yaml.safe_load((root.parent / "metrics" / "questions.yml").read_text("utf-8"))
    for count in (50, 500):
        cases = [case | {"id": f"q{n}"} for n, case in enumerate(islice(cycle(file["questions"]), count))]
        path = folder / f"questions_{count}.yml"
        path.write_text(yaml.safe_dump(file | {"questions": cases}, allow_unicode=True), "utf-8")
        verify = Command(root, lambda _, path=path: ("t2sql", "verify", path), exit_codes=(0, 1))
        yield Alone(f"`verify`, {count} questions", *medians(1, verify, warm_up=count == 50))


def log_size(folder: Path, rounds: int) -> Iterator[Alone]:
    root, state = projects.example(folder), folder / "state"
    shutil.rmtree(state, ignore_errors=True)
    os.environ["T2SQL_STATE_DIR"] = str(state)
    pipeline = t2sql.load(root)
    for question in ("revenue by month", "stock by warehouse", "revenue by zodiac", "units sold", "profit"):
        pipeline.ask(question)
    for count in (100_000, 1_000_000):
        _grow_log(pipeline.workspace.history.path, count)
        stats = Command(root, lambda _: ("t2sql", "stats"))
        yield Alone(f"`stats`, {count:,} entries", *medians(rounds, stats))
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


def _with_empty_cache(root: Path, *command: str) -> Command:
    return Command(root, lambda _: caches.empty() or command, (0, 1) if "--check" in command else (0,))
