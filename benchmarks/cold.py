"""Whole commands, from process start to exit, beside the dbt and MetricFlow commands that do the same."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from benchmarks.timing import Command, Row, medians
from t2sql.files import cache_dir

# `mf` asks a package index for updates on every start, and has no switch for it.
MF = (
    sys.executable,
    "-c",
    "import update_checker; update_checker.UpdateChecker.check = lambda *_: None\n"
    "from dbt_metricflow.cli.main import cli; cli()",
)
# In a folder of its own, dbt keeps its partial parse and leaves the artifacts that t2sql and mf read.
DBT_OPTIONS = ("--quiet", "--target-path", "target_peer")


@dataclass(frozen=True)
class Subject:
    name: str
    root: Path
    metric: str
    dimension: str  # as MetricFlow names it
    sql: str  # `{n}` makes each round's query a new one
    run_goal: float

    def since(self, turn: int) -> date:
        return date(2024, 1, 1) + timedelta(days=turn)

    def question(self, turn: int) -> str:
        words = f"{self.metric} by {self.dimension.rpartition('__')[2]} since {self.since(turn)}"
        return words.replace("_", " ")

    def first_of_its_kind(self, turn: int) -> str:
        """t2sql keeps the SQL that MetricFlow wrote for a metric. Without it, a question costs the most."""
        for path in cache_dir().glob("projects/**/metricflow-*"):
            path.unlink()
        return self.question(turn)

    def query(self, turn: int) -> str:
        return self.sql.replace("{n}", str(turn))

    def query_file(self, turn: int) -> Path:
        path = self.root / "query.sql"
        path.write_text(self.query(turn), "utf-8")
        return path

    def mf_query(self) -> Command:
        options = ("--metrics", self.metric, "--group-by", self.dimension, "--quiet")
        return Command(self.root, lambda turn: (*MF, "query", *options, "--start-time", self.since(turn)))


def cold_commands(subject: Subject, rounds: int) -> Iterator[Row]:
    def ours(verb: str) -> Command:
        given = subject.first_of_its_kind if verb == "ask" else subject.query_file
        return Command(subject.root, lambda turn: ("t2sql", verb, given(turn)))

    def dbt(verb: str) -> Command:
        return Command(
            subject.root, lambda turn: ("dbt", verb, "--inline", subject.query(turn), *DBT_OPTIONS)
        )

    for verb, peer_name, peer, goal in (
        ("ask", "mf query", subject.mf_query(), 3),
        ("run", "dbt show --inline", dbt("show"), subject.run_goal),
        ("check", "dbt compile --inline", dbt("compile"), 8),
    ):
        command = ours(verb)
        own, theirs = medians(rounds, command, peer)
        yield Row(f"cold `{verb}`, {subject.name}", own, f"`{peer_name}`", theirs, goal, command.megabytes())
