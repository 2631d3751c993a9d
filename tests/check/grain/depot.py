# ruff: noqa: E501
"""A small catalog and its data, with a table for each way in which a key can be declared or missing."""

import re
from functools import cache

import duckdb

from t2sql.catalog.types import Catalog, Column, Join, Key, Model
from t2sql.check.access import Access
from t2sql.check.checker import Checker
from t2sql.settings import Settings


def key(columns, **options):
    return Key(frozenset(columns.split()), f"the test on {columns}", **options)


# A column that ends in ! is never NULL, one that ends in ~ is a rate, and one that ends in + is a measure.
TABLES = {
    "regions": (
        "region_id int!, name text, parent_id int, target int",
        [key("region_id")],
        "(1, 'north', null, 900), (2, 'east', 1, 400), (3, 'west', 1, 400)",
    ),
    "clients": (
        "client_id int!, name text, region_id int, code text, email text, credit int",
        [key("client_id"), key("code"), key("email", weakness="its severity is warn")],
        "(1, 'Ann', 1, 'a1', 'a@x', 50), (2, 'Bo', 2, 'A1', 'b@x', 50), (3, 'Ann', 2, null, 'b@x', 20),"
        "(4, 'Di', null, null, null, 5)",
    ),
    "orders": (
        "order_id int!, client_id int, code text, email text, day date, placed timestamp, status text, total int",
        [key("order_id")],
        "(1, 1, 'a1', 'a@x', '2024-01-05', '2024-01-05 10:00', 'paid', 100),"
        "(2, 1, 'a1', 'a@x', '2024-01-05', '2024-01-05 12:00', 'open', 100),"
        "(3, 2, null, 'b@x', '2024-02-01', '2024-02-01 09:00', 'paid', 50),"
        "(4, null, null, null, '2024-02-03', '2024-02-03 09:00', 'open', 7),"
        "(5, 3, null, 'c@x', '2024-02-04', '2024-02-04 09:00', 'paid', null)",
    ),
    "lines": (
        "order_id int!, line_no int!, part_id int!, qty int, amount int",
        [key("order_id line_no")],
        "(1, 1, 1, 2, 60), (1, 2, 2, 1, 30), (1, 3, 2, 1, 10), (2, 1, 1, 3, 100), (3, 1, 3, 1, 20),"
        "(3, 2, 1, 1, 30), (5, 1, 2, 1, 1), (5, 2, 2, 1, 2)",
    ),
    "receipts": (
        "receipt_id int!, order_id int, method text, day date, amount int",
        [key("receipt_id")],
        "(1, 1, 'card', '2024-01-06', 40), (2, 1, 'card', '2024-01-07', 40), (3, 1, 'cash', '2024-01-07', 20),"
        "(4, 3, 'card', '2024-02-02', 50), (5, null, 'cash', '2024-02-02', 3), (6, 5, 'cash', '2024-02-09', 9)",
    ),
    "parts": (
        "part_id int!, name text, kind text, price int~, stock int, tags text[]",
        [key("part_id")],
        "(1, 'bolt', 'metal', 30, 8, ['a', 'b']), (2, 'nut', 'metal', 10, 8, ['a']), (3, 'peg', 'wood', 20, 1, [])",
    ),
    "makers": (
        "maker_id int!, country text, capital int",
        [key("maker_id")],
        "(1, 'se', 70), (2, 'se', 70), (3, 'no', 9)",
    ),
    "part_makers": (
        "part_id int!, maker_id int!",
        [key("part_id maker_id")],
        "(1, 1), (1, 2), (2, 1), (3, 3), (1, 3)",
    ),
    "plans": (
        "client_id int!, valid_from date!, valid_to date, is_current boolean, state text, plan text",
        [
            key("client_id valid_from"),
            key("client_id", where="is_current"),
            key("client_id", where="state in ('new', 'live')"),
        ],
        "(1, '2023-01-01', '2024-01-01', false, 'old', 'basic'), (1, '2024-01-01', null, true, 'live', 'gold'),"
        "(2, '2023-06-01', null, true, 'new', 'basic')",
    ),
    "days": (
        "day date!, month date",
        [key("day")],
        "select d::date, date_trunc('month', d)::date from range(date '2024-01-01', date '2024-03-01', interval 1 day) t(d)",
    ),
    "labels": (
        "status text, label text",
        [],
        "('paid', 'done'), ('open', 'to do'), ('void', 'x'), ('void', 'y')",
    ),
    "notes": (
        "order_id int, topic text, minutes int",
        [],
        "(1, 'call', 5), (1, 'call', 5), (1, 'gift', 1), (3, 'gift', 2), (null, 'gift', 2), (null, 'gift', 2)",
    ),
    "bands": ("band text!, low int, high int", [key("band")], "('small', 0, 60), ('big', 60, 999)"),
}
VIEWS = {
    "order_receipts": "select order_id, sum(amount) as paid, count(*) as n from receipts group by 1",
    "last_orders": "select * from orders qualify row_number() over (partition by client_id order by placed desc) = 1",
    "paid_orders": "with o as (select * from orders) select * from o where status = 'paid'",
    "open_orders": "select * from orders where status = 'open'",
    "current_plans": "select client_id, plan from plans where is_current",
    "wide_lines": "select l.*, o.client_id, o.status, o.total, p.price, l.qty * p.price as worth from lines l "
    "join orders o using (order_id) join parts p using (part_id)",
    "wider_lines": "select w.order_id as id, w.line_no, w.total as order_total, w.worth, c.credit from wide_lines w "
    "left join clients c using (client_id)",
    "windowed_lines": "select *, sum(amount) over (partition by order_id) as order_amount from lines",
    "maker_stock": "select maker_id, sum(stock) as stock from parts join part_makers using (part_id) group by 1",
    "inflated": "select client_id, sum(total) as spent from orders join lines using (order_id) group by 1",
    "measured_lines": "select l.order_id, l.line_no, p.stock from lines l join parts p using (part_id)",
    "line_receipts": "select l.order_id, l.amount, r.amount as paid from lines l join receipts r using (order_id)",
    "labelled_totals": "select client_id, sum(total) as total from orders join labels using (status) group by 1",
    "noted_totals": "select order_id, sum(total) as total from orders join notes using (order_id) group by 1",
    "note_counts": "select order_id, topic, count(*) as n from notes group by all",
    "noted_orders": "select n.topic, o.order_id, o.total from notes n join orders o using (order_id)",
    "movements": "select 'line' as kind, order_id, amount from lines union all select 'receipt', order_id, -amount from receipts",
}
INCREMENTAL = {
    "batch_totals": "select order_id, sum(amount) as paid from receipts group by 1",
    "batch_lines": "select l.order_id, l.line_no, l.amount, o.total from lines l join orders o using (order_id)",
}
LINKS = [
    ("orders", "client_id", "clients"),
    ("lines", "order_id", "orders"),
    ("lines", "part_id", "parts"),
    ("receipts", "order_id", "orders"),
    ("part_makers", "part_id", "parts"),
    ("part_makers", "maker_id", "makers"),
    ("clients", "region_id", "regions"),
]


def column(text):
    name, type_ = text.split()
    additive = {"~": False, "+": True}.get(type_[-1])
    return Column(name, type_.rstrip("!~+"), not_null=type_.endswith("!"), additive=additive)


def table(name, columns, keys, **options):
    listed = {each.name: each for each in map(column, columns.split(","))}
    return Model(name, relation=name, columns=listed, columns_complete=True, keys=tuple(keys), **options)


def catalog_of(models, joins=(), adapter="duckdb"):
    by_name = {model.name: model for model in models}
    refs = {(None, name, None): name for name in by_name}
    return Catalog(adapter=adapter, models=by_name, joins=tuple(joins), refs=refs)


def checker_of(catalog):
    return Checker(Access(catalog, Settings()))


@cache
def checker(adapter="duckdb"):
    models = [table(name, columns, keys) for name, (columns, keys, _) in TABLES.items()]
    for name, sql in (VIEWS | INCREMENTAL).items():
        columns = {"stock": column("stock int+")} if name == "measured_lines" else {}
        materialized = "incremental" if name in INCREMENTAL else "view"
        models.append(Model(name, relation=name, sql=sql, columns=columns, materialized=materialized))
    history = [key("client_id", where="dbt_valid_to is null"), key("client_id dbt_valid_from")]
    models.append(
        table(
            "history",
            "client_id int, credit int, dbt_valid_from date, dbt_valid_to date",
            history,
            kind="snapshot",
        )
    )
    joins = [Join(child, (name,), parent, (name,), f"the {name} link", True) for child, name, parent in LINKS]
    return checker_of(catalog_of(models, joins, adapter))


@cache
def database():
    connection = duckdb.connect(config={"threads": 1})
    for name, (columns, _, rows) in TABLES.items():
        connection.execute(f"create table {name} ({re.sub('[!~+]', '', columns)})")
        connection.execute(f"insert into {name} {'' if rows.startswith('select') else 'values'} {rows}")
    for name, sql in (VIEWS | INCREMENTAL).items():
        connection.execute(f"create view {name} as {sql}")
    connection.execute(
        "create view history as select client_id, credit, valid_from as dbt_valid_from, valid_to as dbt_valid_to "
        "from clients join plans using (client_id)"
    )
    return connection


def rows(sql):
    return database().execute(sql).fetchall()
