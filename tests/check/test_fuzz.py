"""Queries made by splicing the known ones. T2SQL_TEST_FUZZ sets how many."""

import os
import random
import re

import duckdb

from t2sql.check.render import annotation, render_finding
from tests.check.sample import checker_of, codes, sample_in
from tests.check.test_forbidden import PAIRS

ROUNDS = int(os.environ.get("T2SQL_TEST_FUZZ", "4000"))
ODD = (
    "\0",
    "\ud800",
    "{{",
    "}}",
    "'",
    '"',
    "/*",
    "--",
    "\x1b[2J",
    "가",
    "9" * 30,
    "?",
    "::",
    "(",
    ")",
    ".",
    "*",
)


def mutants(dialect, count):
    chance = random.Random(f"{dialect}{count}")
    texts = [sql for dialects, *pair in PAIRS if dialect in dialects for sql in pair]
    queries = [re.findall(r"\{\{.*?\}\}|'[^']*'|\w+|\S", text) for text in texts]
    for _ in range(count):
        words = list(chance.choice(queries))
        for _ in range(chance.choice((1, 1, 2))):
            other = chance.choice(queries)
            at, start = chance.randrange(len(words) + 1), chance.randrange(len(other))
            new = (
                [chance.choice(ODD)]
                if chance.random() < 0.1
                else other[start : start + chance.choice((0, 1, 1, 2, 5))]
            )
            words[at : at + chance.choice((0, 1, 1, 2))] = new
        yield " ".join(words)


def test_no_input_raises():
    verdicts = set()
    for dialect in ("duckdb", "postgres", "bigquery", "snowflake", "spark"):
        checker = checker_of(sample_in(dialect))
        for sql in mutants(dialect, ROUNDS // 2):
            report = checker.check(sql)
            verdicts.add(report.verdict)
            assert "not-understood" not in codes(report), sql
            for finding in report.findings:
                assert "\x1b" not in render_finding(finding, sql) + annotation(finding, sql, "a.sql")
    assert verdicts >= {"safe", "invalid", "forbidden"}


def test_no_passing_query_depends_on_a_hidden_column():
    """Two databases differ only in the hidden column, so each query must give the same on both."""
    databases = [database(emails) for emails in (("a@x", "a@x", "placed"), ("z@y", "b@y", "SE"))]
    checker, compared = checker_of(sample_in("duckdb")), 0
    for sql in mutants("duckdb", 2 * ROUNDS):
        runnable = checker.check(sql, grain=False).sql
        if runnable and "customers" in runnable and "now" not in runnable:
            first, second = (outcome(each, runnable) for each in databases)
            assert first == second, sql
            compared += first is not None
    assert compared > 50


def database(emails):
    connection = duckdb.connect(config={"enable_external_access": False, "threads": 1})
    connection.execute("attach ':memory:' as db")
    connection.execute(
        """create table db.customers as from (values (1, 'A', ?, 'SE'), (2, 'B', ?, 'SE'), (3, 'C', ?, 'NO'))
        t(customer_id, customer_name, email, country)""",
        emails,
    )
    connection.execute("""create table db.orders as select 1 as order_id, 1 as customer_id,
        date '2024-01-01' as ordered_at, 'placed' as status, 9.5 as order_total""")
    return connection


def outcome(connection, sql):
    try:
        return sorted(map(repr, connection.sql(sql).limit(100).fetchall()))
    except duckdb.Error:
        return None
