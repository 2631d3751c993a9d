"""Numbers that take each row once in each group, and may still mislead."""
# ruff: noqa: E501

import duckdb
import pytest

from t2sql.catalog.types import Column, Model
from tests.check.grain import depot

LINES = "from orders o join lines l using (order_id)"
BY_VERSION = (
    "select v.tier, sum(s.amount) from sales s join versions v "
    "on v.id = s.id and s.day between v.valid_from and v.valid_to group by v.tier"
)


def remarks(sql, checker=None, probe=None):
    report = (checker or depot.checker()).check(sql, probe=probe)
    codes = ("several-groups", "counts-joined-rows")
    return report.verdict, [(each.code, each.severity) for each in report.findings if each.code in codes]


def test_a_row_that_can_enter_several_groups_is_named():
    makers = "select maker_id, sum(stock) from parts join part_makers using (part_id) group by 1"
    assert remarks(makers) == ("safe", [("several-groups", "warning")])
    assert remarks(f"select o.status, sum(l.amount) {LINES} group by 1") == ("safe", [])


@pytest.mark.parametrize(("day", "found"), [(5, [("several-groups", "warning")]), (6, [])])
def test_the_data_tells_whether_a_sale_falls_in_two_versions(day, found):
    tables = [
        depot.table("sales", "sale_id int!, id int, day int, amount int", [depot.key("sale_id")]),
        depot.table(
            "versions", "id int!, valid_from int!, valid_to int, tier text", [depot.key("id valid_from")]
        ),
    ]
    database = duckdb.connect()
    database.execute(
        f"create table sales as from (values (1, 1, {day}, 100)) t(sale_id, id, day, amount);"
        "create table versions as from (values (1, 0, 5, 'a'), (1, 5, 9, 'b')) t(id, valid_from, valid_to, tier)"
    )
    checker = depot.checker_of(depot.catalog_of(tables))
    assert remarks(BY_VERSION, checker, lambda sql: database.execute(sql).fetchall()) == ("safe", found)


@pytest.mark.parametrize(
    ("item", "severity"),
    [
        ("count(*) filter (where o.status = 'paid') as paid_orders", "error"),
        ("sum(case when o.status = 'paid' then 1 else 0 end) as n_orders_shipped", "error"),
        ("count(*) as order_count", "warning"),
        ("count(*) filter (where o.status = 'paid')", "warning"),
        ("count(*) filter (where o.status = 'paid') as paid_order_lines", None),
        ("count(*) filter (where l.qty > 1) as bulk", None),
        ("count(*) as lines_per_order", None),
        ("count(distinct o.order_id) filter (where o.status = 'paid') as paid_orders", None),
    ],
)
def test_a_count_of_lines_that_speaks_of_orders(item, severity):
    verdict, found = remarks(f"select {item} {LINES}")
    assert found == ([("counts-joined-rows", severity)] if severity else [])
    assert verdict == ("unsafe" if severity == "error" else "safe")


@pytest.mark.parametrize(("where", "verdict"), [("", "unsafe"), ("where qty = 3", "safe")])
def test_the_data_tells_whether_a_model_carries_a_value_onto_the_rows_that_are_read(where, verdict):
    sql = f"select sum(total) from wide_lines {where}"
    assert depot.checker().check(sql).verdict == "unsafe"
    assert depot.checker().check(sql, probe=depot.rows).verdict == verdict


@pytest.mark.parametrize(
    ("sql", "has_two"),
    [
        ("select sum(p.stock) from lines l join parts p using (part_id)", True),
        (f"select count(o.order_id) as n {LINES}", True),
        (f"select count(o.order_id) as order_count {LINES}", False),
        (f"select sum(o.total) {LINES}", False),
        ("select sum(r.paid) from lines l join order_receipts r using (order_id)", False),
    ],
)
def test_a_repeat_that_may_be_meant_comes_with_both_readings(sql, has_two):
    report = depot.checker().check(sql)
    assert report.fix and bool(report.other_reading) == has_two
    if has_two:
        other = depot.checker().check(report.other_reading)
        assert other.may_run and depot.rows(other.sql) == depot.rows(sql) != depot.rows(report.fix)


@pytest.mark.parametrize(
    ("select", "verdict", "found"),
    [
        (
            "select order_id, sum(cost) as cost from lines join items using (part_id) group by 1",
            "safe",
            "unit-value",
        ),
        (
            "select kind, sum(cost) as cost from lines join items using (part_id) group by 1",
            "unsafe",
            "fan-out",
        ),
        (
            "select order_id, sum(budget) as cost from lines join items using (part_id) group by 1",
            "unsafe",
            "fan-out",
        ),
        (
            "select order_id, sum(cost) as cost from lines join items using (part_id) join receipts using (order_id) group by 1",
            "unsafe",
            "fan-out",
        ),
    ],
)
def test_a_model_may_add_up_a_things_cost_for_each_line(select, verdict, found):
    tables = [depot.table(name, *depot.TABLES[name][:2]) for name in ("lines", "receipts")]
    tables.append(
        depot.table("items", "part_id int!, kind text, cost int, budget int", [depot.key("part_id")])
    )
    model = Model("costs", relation="costs", sql=select)
    checker = depot.checker_of(depot.catalog_of([*tables, model]))
    report = checker.check_model(model)
    assert (report.verdict, [each.code for each in report.findings]) == (verdict, [found])
    assert checker.check(select).verdict == "unsafe"


@pytest.mark.parametrize(
    ("column", "factor", "verdict"),
    [
        (Column("is_gift", "int"), "l.is_gift", "unsafe"),
        (Column("gift", "int", accepted_values=("0", "1")), "l.gift", "unsafe"),
        (Column("gift"), "l.gift::int", "unproven"),
        (Column("qty"), "l.qty::int", "safe"),
        (Column("packs", "int"), "l.packs", "safe"),
    ],
)
def test_a_flag_is_told_from_a_quantity(column, factor, verdict):
    orders, lines = (depot.table(name, *depot.TABLES[name][:2]) for name in ("orders", "lines"))
    lines.columns[column.name] = column
    checker = depot.checker_of(depot.catalog_of([orders, lines]))
    assert checker.check(f"select sum(o.total * {factor}) {LINES}").verdict == verdict
