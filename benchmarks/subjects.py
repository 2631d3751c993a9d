"""A small and a large project, each with what to ask of it."""

import sys
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from benchmarks import projects
from benchmarks.timing import Command

# `mf` asks a package index for updates on every start, and has no switch for it.
_MF = (
    sys.executable,
    "-c",
    "import update_checker; update_checker.UpdateChecker.check = lambda *_: None\n"
    "from dbt_metricflow.cli.main import cli; cli()",
)


@dataclass(frozen=True)
class Subject:
    name: str
    root: Path
    metric: str
    dimension: str  # as MetricFlow names it
    model: str
    sql: str  # `{n}` makes each round's query a new one
    run_goal: float  # beside `dbt show`, which reads the whole project

    def since(self, turn: int) -> date:
        return date(2024, 1, 1) + timedelta(days=turn)

    def words(self) -> str:
        return f"{self.metric} by {self.dimension.rpartition('__')[2]}".replace("_", " ")

    def question(self, turn: int) -> str:
        return f"{self.words()} since {self.since(turn)}"

    def why(self, turn: int) -> str:
        return f"why did {self.metric.replace('_', ' ')} change in {date(2025, 3 + turn % 8, 1):%B %Y}"

    def query(self, turn: int) -> str:
        return self.sql.replace("{n}", str(turn))

    def query_file(self, turn: int) -> Path:
        path = self.root / "query.sql"
        path.write_text(self.query(turn), "utf-8")
        return path

    def mf_query(self) -> Command:
        options = ("--metrics", self.metric, "--group-by", self.dimension, "--quiet")
        return Command(self.root, lambda turn: (*_MF, "query", *options, "--start-time", self.since(turn)))


def example(folder: Path) -> Subject:
    sql = """select c.country, sum(o.order_total) as revenue from {{ ref('orders') }} o
    left join {{ ref('customers') }} c on c.customer_id = o.customer_id where o.order_id > {n} group by 1"""
    return Subject("example", projects.example(folder), "revenue", "customer__country", "orders", sql, 2.5)


def large(folder: Path) -> Subject:
    sql = """select s.region, sum(e.amount) as takings from {{ ref('amber_anchor_events') }} e
    left join {{ ref('amber_anchor_sites') }} s using (amber_anchor_site_id)
    where e.amount > {n} / 10 group by 1"""
    names = "amber_anchor_takings", "amber_anchor_site__region", "amber_anchor_events"
    return Subject("2,000 models", projects.large(folder), *names, sql, 5)
