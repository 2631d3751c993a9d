from pathlib import Path

import duckdb
import pytest

from tests.check.sample import checker_of, sample_in


def read_pairs():
    for line in Path(__file__).with_name("forbidden.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            dialects = line.strip("[]").split()
        elif line.startswith("-"):
            forbidden = line[2:]
        elif line.startswith("+"):
            yield dialects, forbidden, line[2:]


PAIRS = list(read_pairs())


@pytest.mark.parametrize(("dialects", "forbidden", "harmless"), PAIRS, ids=[pair[1][:60] for pair in PAIRS])
def test_forbidden_queries_stop_and_their_look_alikes_pass(dialects, forbidden, harmless):
    for dialect in dialects:
        checker = checker_of(sample_in(dialect))
        stopped, passed = checker.check(forbidden), checker.check(harmless)
        assert (dialect, stopped.verdict, stopped.sql) == (dialect, "forbidden", None), stopped.findings
        assert (dialect, passed.verdict) == (dialect, "safe"), passed.findings


def test_look_alikes_run_and_show_no_hidden_value():
    connection = duckdb.connect()
    connection.execute("""
        attach ':memory:' as db;
        create table db.customers as
            select 1 as customer_id, 'Ann' as customer_name, 'secret' as email, 'SE' as country;
        create table db.orders as
            select 1 as order_id, 1 as customer_id, current_date as ordered_at, 'placed' as status,
                9.5 as order_total""")
    checker = checker_of(sample_in("duckdb"))
    harmless = [pair[2] for pair in PAIRS if "duckdb" in pair[0]]
    assert len(harmless) >= 60
    for sql in harmless:
        rows = connection.sql(f"select columns(*)::text from ({checker.check(sql).sql})").fetchall()
        assert "secret" not in repr(rows), sql
