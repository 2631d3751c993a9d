# ruff: noqa: E501
"""Levels and currencies, which the gate guards with the help of the data."""

from dataclasses import replace
from functools import cache

import duckdb
import pytest

from t2sql.catalog import meta
from t2sql.catalog.roles.currencies import currency_of_rows
from t2sql.catalog.types import Join
from t2sql.errors import Stop
from tests.check.grain.depot import catalog_of, checker_of, key, table

TABLES = {
    "bills": (
        "bill_id int, shop text, ccy text, amount int, amount_usd int, quantity int, fx_rate double, day date",
        "bill_id",
        "(1, 'a', 'EUR', 10, 11, 1, 1.1, '2024-01-01'), (2, 'a', 'EUR', 20, 22, 2, 1.1, '2024-01-02'),"
        "(3, 'b', 'JPY', 900, 6, 1, 0.01, '2024-01-02'), (4, 'a', 'JPY', 0, 0, 1, 0.01, '2024-01-02')",
    ),
    "refunds": ("refund_id int, bill_id int, amount int", "refund_id", "(1, 1, 5), (2, 2, 5), (3, 3, 70)"),
    "stock_snapshots": (
        "item_id int, snapshot_date date, created_at date, quantity int, units_sold int",
        "item_id snapshot_date",
        "select i, d, '2020-01-01'::date + i::int, 10, 1 from range(2) a(i),"
        "unnest(['2024-01-31'::date, '2024-02-29'::date]) b(d)",
    ),
    "wallets": (
        "id int, owner_id int, day date, balance int",
        "",
        "select i * 9 + d, i, '2024-01-01'::date + d::int, 7 from range(3) a(i), range(4) b(d)",
    ),
    "debts": (
        "debt_id int, owner_id int, due_date date, amount_remaining int",
        "",
        "select i, i % 4, '2024-01-01'::date + (i // 4)::int, 7 from range(12) a(i)",
    ),
    "seats": (
        "account_id int, change text, month date, mrr int",
        "",
        "select i, if(m = 0, 'new', 'same'), '2024-01-01'::date + to_months((i + m)::int), 9 from range(12) a(i), range(4) b(m)",
    ),
}
BY_SHOP = "select shop, sum(amount) as total from bills group by shop"
MIXED = [
    "select sum(amount) from bills",
    "select avg(amount) / 100.0 from bills where day = '2024-01-02'",
    "select day, sum(quantity * amount) from bills group by all",
    "select ccy, sum(amount) from bills group by rollup (ccy)",
    "select sum(amount) over (order by bill_id) from bills",
    "select ccy, sum(sum(amount)) over () from bills group by ccy",
    f"with totals as ({BY_SHOP}) select sum(total) from totals",
    "select sum(x) from (select amount as x from bills where ccy = 'EUR' "
    "union all select amount from bills where ccy = 'JPY')",
    "select sum(amount) from refunds",
    "select sum(b.amount) from bills b where b.ccy in ('EUR', 'JPY')",
]
UNMIXED = [
    BY_SHOP,
    "select ccy, sum(amount) from bills group by 1",
    "select sum(amount) from bills where ccy = 'EUR'",
    "select sum(amount) from bills where bill_id < 3",
    "select sum(amount) filter (where shop = 'b'), sum(case when ccy = 'EUR' then amount else 0 end) from bills",
    "select sum(amount_usd), sum(quantity), count(amount) from bills",
    "select sum(amount * fx_rate) from bills",
    "select sum(case when ccy = 'JPY' then amount / 150 else amount end) from bills",
    "select sum(amount * r.rate) from bills join (values ('EUR', 1.1), ('JPY', 0.01)) r(ccy, rate) using (ccy)",
    f"with totals as ({BY_SHOP}) select sum(total) from totals where shop = 'a'",
    "select sum(amount) from refunds where bill_id < 3",
    "select day, sum(amount) from bills group by day having count(distinct ccy) = 1",
]
ACROSS_DATES = [
    "select sum(quantity) from stock_snapshots",
    "select item_id, sum(q) from (select item_id, quantity as q from stock_snapshots) group by 1",
    "select owner_id, sum(balance) from wallets group by 1",
    "select sum(mrr) / 100 from seats where month >= '2024-06-01'",
]
ONE_DATE = [
    "select date_trunc('month', snapshot_date), sum(quantity) from stock_snapshots group by 1",
    "select sum(quantity) from stock_snapshots where snapshot_date > '2024-02-01'",
    "select sum(units_sold), avg(quantity) from stock_snapshots",
    "select day, sum(balance) from wallets group by day",
    "select sum(amount_remaining) from debts",
]


@cache
def database():
    connection = duckdb.connect(config={"threads": 1})
    for name, (columns, _, rows) in TABLES.items():
        connection.execute(f"create table {name} ({columns})")
        connection.execute(f"insert into {name} {'' if rows.startswith('select') else 'values'} {rows}")
    return connection


def rows(sql):
    return database().execute(sql).fetchall()


def checker(**declared):
    """`declared` maps `model__column` to the fields of that column."""
    models = [table(name, columns, [key(k)] if k else []) for name, (columns, k, _) in TABLES.items()]
    for path, fields in declared.items():
        name, column = path.split("__")
        columns = next(each.columns for each in models if each.name == name)
        columns[column] = replace(columns[column], **fields)
    return checker_of(catalog_of(models, [Join("refunds", ("bill_id",), "bills", ("bill_id",), "a test")]))


def found(report):
    return [(each.code, each.severity) for each in report.findings]


@pytest.mark.parametrize("sql", MIXED + ACROSS_DATES)
def test_the_data_shows_a_mix_and_the_query_is_blocked(sql):
    report = checker().check(sql, probe=rows)
    assert report.verdict == "unsafe"
    assert found(report) == [("mixed-currencies" if sql in MIXED else "summed-balance", "error")]


@pytest.mark.parametrize("sql", UNMIXED + ONE_DATE)
def test_a_correct_query_passes_without_a_word(sql):
    assert found(checker().check(sql, probe=rows)) == []


def test_without_the_data_a_name_only_warns():
    def too_costly(sql):
        raise Stop("blocked", "cost", "Too costly.")

    for probe in (None, too_costly):
        assert ("mixed-currencies", "warning") in found(checker().check(MIXED[0], probe=probe))
        assert ("summed-balance", "warning") in found(checker().check(ACROSS_DATES[0], probe=probe))


def test_a_count_of_a_snapshots_rows_over_several_dates_is_noted():
    count = "select count(*) from stock_snapshots"
    assert found(checker().check(count)) == [("counted-snapshots", "warning")]
    for rest in ("group by snapshot_date", "group by item_id", "where snapshot_date = '2024-01-31'"):
        assert found(checker().check(f"{count} {rest}")) == []


def test_meta_overrules_the_names():
    declared = checker(
        bills__amount={"currency": "usd"},
        bills__quantity={"currency": "shop"},
        stock_snapshots__quantity={"level": False},
        stock_snapshots__units_sold={"level": True},
    )
    for sql, verdict in {
        MIXED[0]: "safe",
        "select sum(quantity) from bills": "unsafe",
        ACROSS_DATES[0]: "safe",
        "select sum(units_sold) from stock_snapshots": "unsafe",
    }.items():
        assert declared.check(sql, probe=rows).verdict == verdict, sql


def test_meta_is_read():
    assert meta.level({"meta": {"t2sql": {"level": "As_Of"}}}) == (True, "as_of")
    assert meta.level({"config": {"meta": {"t2sql.level": False}}}) == (False, None)
    assert meta.word({"meta": {"t2sql": {"currency": False}}}, "currency") == "false"


@pytest.mark.parametrize(
    ("columns", "currency"),
    [
        ("currency text", "currency"),
        ("currency_iso_code text", "currency_iso_code"),
        ("CurrencyIsoCode text", "CurrencyIsoCode"),
        ("currencycode text", "currencycode"),
        ("currency_id int", "currency_id"),
        ("txn_ccy text", "txn_ccy"),
        ("currency text, net_currency text", "net_currency"),
        ("original_currency text", None),
        ("currency_rate double", None),
        ("concurrency int", None),
    ],
)
def test_the_currency_column_is_found_by_its_name(columns, currency):
    model = table("sales", f"net_amount int, {columns}", [])
    model.columns.update({name.lower(): model.columns.pop(name) for name in list(model.columns)})
    found = currency_of_rows(catalog_of([model]), model, model.columns["net_amount"])
    assert (found and found.column) == (currency and currency.lower())


def test_a_column_whose_name_has_no_word_is_not_money():
    model = table("fees", "fee_id int, ccy text, _ int", [key("fee_id")])
    assert currency_of_rows(catalog_of([model]), model, model.columns["_"]) is None
