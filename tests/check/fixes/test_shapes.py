"""How a fix is written. `tests/check/grain` checks the rows that fixes give."""

import pytest
import sqlglot

from tests.check.grain import depot

ORDERS, LINES = "{{ ref('orders') }} o", "{{ ref('lines') }} l on l.order_id = o.order_id"


def fix_of(sql, adapter="duckdb"):
    return " ".join(depot.checker(adapter).check(sql).fix.split())


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        (f"select sum(o.total) as x from {ORDERS} left join {LINES}", "AS x FROM {{ ref('orders') }} AS o"),
        (f"select sum(o.total) from {ORDERS} join {LINES}", "WHERE EXISTS( SELECT 1 FROM {{ ref('lines') }}"),
        (f"select count(o.order_id), sum(l.qty) from {ORDERS} join {LINES}", "COUNT(DISTINCT o.order_id)"),
        (f"select sum(o.total), sum(l.qty) from {ORDERS} join {LINES}", "GROUP BY l.order_id ) AS l"),
        (
            f"select l.part_id, sum(o.total) from {ORDERS} join {LINES} group by 1",
            "GROUP BY l.part_id, l.order_id",
        ),
        (
            f"select sum(o.total), avg(l.qty) from {ORDERS} join {LINES}",
            "ROW_NUMBER() OVER (PARTITION BY o.order_id",
        ),
        ("select sum(credit) from {{ ref('wider_lines') }}", "LEFT JOIN {{ ref('clients') }}"),
    ],
    ids=["drop", "exists", "count distinct", "aggregate first", "group first", "de-duplicate", "inline"],
)
def test_the_plainest_rewrite_is_chosen_and_models_keep_their_ref(sql, words):
    assert words in fix_of(sql)


def test_output_columns_keep_their_names_and_order():
    sql = 'select status, sum(total), avg(qty) as "Mean Qty", count(*), max(qty) '
    sql += ", string_agg(code, '') from orders join lines using (order_id) group by 1"
    before, after = (
        [column[0] for column in depot.database().execute(each).description]
        for each in (sql, depot.checker().check(sql).fix)
    )
    assert after == before


@pytest.mark.parametrize("adapter", ["postgres", "bigquery", "snowflake", "spark", "redshift", "trino"])
def test_a_fix_for_another_engine_gives_the_same_rows_once_translated(adapter):
    sql = "select sum(o.total) as a, avg(l.qty) as b from orders o join lines l on l.order_id = o.order_id"
    fix = fix_of(sql, adapter)
    assert ("FILTER" in fix) == (adapter in ("postgres", "spark", "trino"))
    assert depot.rows(sqlglot.transpile(fix, read=adapter, write="duckdb")[0]) == [(250, 11 / 8)]
