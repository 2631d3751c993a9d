from dataclasses import replace

import pytest

from t2sql.catalog.types import Column, Join
from t2sql.check.render import annotation, render_finding
from t2sql.check.report import Finding, Span
from tests.check.sample import catalog_of, checker_of, codes, marked, model

ID = Column("id", "int", not_null=True)
CATALOG = catalog_of(
    model("people", [ID, Column("city"), Column("invited_by")], key="id"),
    model(
        "orders",
        [
            ID,
            Column("buyer", "int"),
            Column("placed_at", "timestamp"),
            Column("due_on", "date"),
            Column("status", accepted_values=("open", "paid")),
            Column("stars", accepted_values=("1", "2")),
            Column("total"),
        ],
        key="id",
    ),
    model("lines", [ID, Column("order_id", not_null=True)], key="id"),
    model("calendar", "date_day month_start days_ago", key="date_day"),
    replace(
        model("buyers", "person", key="person"),
        sql="select id as person from db.main.people",
        parents=("people",),
    ),
    model(
        "stock",
        [
            ID,
            Column("day", "date"),
            Column("site"),
            Column("latest", "boolean"),
            Column("units", non_additive_over="day"),
        ],
        key="id",
    ),
    joins=(
        Join("orders", ("buyer",), "people", ("id",), "test", enforced=True),
        Join("lines", ("order_id",), "orders", ("id",), "test", enforced=True),
    ),
)
CHECKER = checker_of(CATALOG)
MONTH_ENDS = "select max(day) as last from stock group by year(day), month(day)"
MONTH_LASTS = "select site, date_trunc('month', day) as m, arg_max(units, day) as n from stock group by all"
NEWEST = "row_number() over (partition by site order by day desc)"
MONTH_RANK = "rank() over (partition by date_trunc('month', day) order by day desc)"
CASES = {
    "join-mismatch": [
        ("error", "from orders o join people p on p.id = o.id"),
        ("error", "from orders o, people p where p.id = o.id"),
        ("error", "from orders join people using (id)"),
        ("error", "from lines l left join people p on p.id = l.order_id"),
        ("error", "with o as (select id as k from orders) from o join people p on p.id = o.k"),
        ("warning", "from orders o join people p on p.invited_by = o.buyer"),
        (None, "from orders o left join people p on p.id = o.buyer"),
        (None, "from orders o join buyers b on b.person = o.buyer"),
        (None, "from orders a join orders b on a.buyer = b.buyer"),
        (None, "from people a join people b on a.invited_by = b.id"),
    ],
    "inner-join-drops-rows": [
        ("warning", "from orders o join people p on p.id = o.buyer"),
        ("warning", "from people p, orders o where o.buyer = p.id"),
        (None, "from orders o left join people p on p.id = o.buyer"),
        (None, "from orders o join people p on p.id = o.buyer where o.buyer is not null"),
        (None, "from orders o join people p on p.id = o.buyer where p.city = 'Oslo'"),
        (None, "from lines l join orders o on o.id = l.order_id"),
    ],
    "summed-balance": [
        ("error", "select sum(units) from stock"),
        ("error", "select site, sum(units * 2) from stock where day >= '2024-01-01' group by site"),
        ("error", "select date_trunc('month', day), sum(units) from stock group by 1"),
        ("error", "select sum(units) from stock where day in ('2024-01-01', '2024-01-02')"),
        ("error", "with s as (from stock) select sum(units) over (partition by site order by day) from s"),
        ("error", "select units.sum() from stock"),
        ("error", "select sum(n) from (select day, sum(units) as n from stock group by day)"),
        ("error", "select sum(n), count(*) from (from (select coalesce(units, 0) as n from stock))"),
        ("error", "select m, sum(units) from (select month(day) as m, units from stock) group by m"),
        ("error", f"select sum(units) from stock where day in ({MONTH_ENDS})"),
        ("error", f"select sum(units) from stock join ({MONTH_ENDS}) on day = last"),
        ("error", f"select sum(units) from (from stock qualify {MONTH_RANK} = 1)"),
        ("error", f"select sum(units) from (select units, {MONTH_RANK} as n from stock) where n = 1"),
        ("error", f"select sum(n) from ({MONTH_LASTS})"),
        (None, f"select m, sum(n) from ({MONTH_LASTS}) group by all"),
        (None, f"select sum(n) from ({MONTH_LASTS}) where m = '2024-01-01'"),
        (None, "select sum(n) from (select site, last(units order by day) as n from stock group by site)"),
        ("error", "select sum(units), count(distinct day), arg_max(units, day) from stock"),
        ("error", "select sum(units) from stock where day = last_day(day)"),
        (None, "select month(day), sum(units) from stock where day(day) = 1 group by 1"),
        ("error", "select month_start, sum(units) from stock join calendar on day = date_day group by 1"),
        (None, "select date_day, sum(units) from stock join calendar on day = date_day group by 1"),
        (None, "select sum(units) from stock join calendar on day = date_day where days_ago = 0"),
        ("warning", f"select sum(units) from stock where day in ({MONTH_ENDS}) and day > '2024-03-01'"),
        (
            "warning",
            "select sum(n) from (select a.units - b.units as n from stock a join stock b using (id))",
        ),
        (None, f"select month(day), sum(units) from stock where day in ({MONTH_ENDS}) group by 1"),
        (None, f"select month(day), sum(units) from (from stock qualify {MONTH_RANK} = 1) group by 1"),
        (None, "select sum(units) from stock where day in (select max(day) from stock)"),
        (None, "select d, sum(n) from (select day::date as d, units + 1 as n from stock) group by d"),
        (None, "select sum(n) / count(*) from (select day, sum(units) as n from stock group by day)"),
        ("error", f"select sum(units) from (select units, {NEWEST} as n from stock) where n <= 3"),
        ("error", f"select sum(units) from (select units, {NEWEST} as n from stock)"),
        ("error", f"select sum(units) from (from stock qualify {NEWEST} between 1 and 2)"),
        (None, f"select sum(units) from (select units, {NEWEST} as n from stock) where n < 2"),
        (None, f"select sum(units) from (select units, {NEWEST} as n from stock qualify n <= 1)"),
        (None, f"select sum(units) from (select units, {NEWEST} = 1 as kept from stock) where kept"),
        ("error", "select sum(units) from (select units, lag(units) over (order by day) as n from stock)"),
        (None, "select sum(units) from (from stock qualify lead(day) over (order by day) is null)"),
        ("warning", "select sum(units) from stock where day in (select day from stock where units = 0)"),
        (None, "select sum(units) from stock where day in (select day from stock order by 1 desc limit 1)"),
        ("error", "select sum(a.units) from stock a join stock b on a.id = b.id and a.day = b.day"),
        ("error", "select sum(n) from (select site, day, max(units) as n from stock group by all)"),
        (
            None,
            "select day, sum(n) from (select site, day, max(units) as n from stock group by all) group by 1",
        ),
        ("warning", "select sum(units) from stock where latest"),
        (None, "select day, sum(units) from stock group by all"),
        (None, "select id, sum(units) from stock group by id"),
        (None, "select sum(units) from stock where day = (select max(day) from stock)"),
        (None, "select sum(units) from stock where day >= '2024-01-01' and day < '2024-01-02'"),
        (None, "select sum(units) / count(distinct day) from stock"),
        (None, "select sum(units) over (partition by day) from stock"),
        (None, "select sum(units) from (from stock qualify rank() over (order by day desc) = 1)"),
        (None, "select sum(n) from (select site, avg(units) as n from stock group by site)"),
        (None, "select sum(case when units = 0 then 1 end) from stock"),
    ],
    "unknown-value": [
        ("error", "from orders where status = 'Paid'"),
        ("error", "from orders where status <> 'PAID'"),
        ("error", "from (select status as s from orders) where 'void' = s"),
        ("error", "from orders where status in ('open', 'paid ')"),
        ("error", "from orders where stars = 3"),
        ("warning", "from orders where status in ('open', 'void')"),
        ("warning", "from orders where status not in ('void')"),
        ("warning", "select case status when 'void' then 1 end from orders"),
        (None, "from orders where status = 'paid' and stars = 2.0"),
        (None, "from orders where upper(status) = 'PAID'"),
        (None, "from (select status from orders union select 'all') where status = 'all'"),
    ],
    "inclusive-date-bound": [
        ("warning", "from orders where placed_at <= '2024-03-31'"),
        ("warning", "from orders where placed_at between date '2024-03-01' and date '2024-03-31'"),
        ("warning", "from orders where '2024-03-31' >= placed_at"),
        ("warning", "from orders where placed_at = '2024-03-31'"),
        (None, "from orders where placed_at >= '2024-03-01' and placed_at < '2024-04-01'"),
        (None, "from orders where placed_at::date <= '2024-03-31' and due_on <= '2024-03-31'"),
        (None, "from orders where placed_at <= '2024-02-31'"),
    ],
    "not-in-null": [
        ("error", "from people where id not in (1, null)"),
        ("warning", "from people where id not in (select buyer from orders)"),
        (
            "warning",
            "from lines where id not in (select o.id from people p left join orders o on buyer = p.id)",
        ),
        (None, "from people where id not in (select buyer from orders where buyer is not null)"),
        (None, "from orders where id not in (select order_id from lines)"),
        (None, "from people where id in (select buyer from orders)"),
    ],
}


@pytest.mark.parametrize(
    ("code", "severity", "sql"), [(code, *case) for code, cases in CASES.items() for case in cases]
)
def test_errors_block_and_warnings_do_not(code, severity, sql):
    report = CHECKER.check(sql)
    assert [each.severity for each in report.findings if each.code == code] == [severity] * bool(severity)
    assert (report.verdict == "safe") == (severity != "error")


JOINED = "from orders o join lines l on l.order_id = o.id"


@pytest.mark.parametrize(
    ("sql", "verdict"),
    [
        (f"select total.sum() {JOINED}", "unsafe"),
        (f"select (o.total + 1).sum().round(2) {JOINED}", "unsafe"),
        (f"select total.sum() filter (where l.id > 1) {JOINED}", "unsafe"),
        (f"select total.max() {JOINED}", "safe"),
        ("select count(columns(*)) from orders", "safe"),
        (f"select sum(columns('total')) {JOINED}", "unproven"),
        ("select sum(columns('units')) from stock", "unproven"),
    ],
)
def test_dot_calls_and_column_patterns_hide_no_aggregate(sql, verdict):
    assert CHECKER.check(sql).verdict == verdict


TWO_SUMS = "select sum(o.total), {}\n  avg(o.total) {}\nfrom orders o join lines l on l.order_id = o.id"
ALLOW = "-- t2sql: allow fan-out: weighted by lines"


@pytest.mark.parametrize(
    ("sql", "errors", "unused"),
    [
        (TWO_SUMS.format(ALLOW, ALLOW), [], 0),
        (TWO_SUMS.format(ALLOW, ""), ["avg(o.total)"], 0),
        (TWO_SUMS.format(f"\n{ALLOW}", ""), ["sum(o.total)"], 0),
        (TWO_SUMS.format("", "/* t2sql: allow fan-out meant */"), ["sum(o.total)"], 0),
        (TWO_SUMS.format("-- t2sql: allow fan-out", ""), ["sum(o.total)", "avg(o.total)"], 1),
        (TWO_SUMS.format("-- t2sql: allow chasm: no", ""), ["sum(o.total)", "avg(o.total)"], 1),
        (TWO_SUMS.format(f"'{ALLOW}',", ""), ["sum(o.total)", "avg(o.total)"], 0),
    ],
)
def test_a_comment_with_a_reason_allows_one_finding(sql, errors, unused):
    report = CHECKER.check(sql)
    assert [marked(sql, each) for each in report.findings if each.severity == "error"] == errors
    assert (codes(report).count("unused-allow"), report.verdict) == (unused, "unsafe" if errors else "safe")


def test_comments_can_be_denied_any_effect():
    report = CHECKER.check(TWO_SUMS.format(ALLOW, ALLOW), allow_comments=False)
    assert report.verdict == "unsafe" and "t2sql: allow" not in repr(report.findings)


def test_no_comment_allows_what_is_forbidden():
    assert (
        CHECKER.check("select getenv('A') -- t2sql: allow function-not-allowed: mine").verdict == "forbidden"
    )


def test_a_finding_is_underlined_in_columns_of_the_terminal():
    sql = "select 1,\n\t'가\x1b[2J', wrong, 2"
    finding = Finding("code", "error", "No\x1b.", Span(20, 25), ("Why.",), "Do\nthis.")
    assert render_finding(finding, sql, "a.sql").split("\n") == [
        "error[code]: No\\x1b.",
        " --> a.sql:2:11",
        "  |",
        "2 |     '가\\x1b[2J', wrong, 2",
        "  |                  ^^^^^",
        "  = note: Why.",
        "  = help: Do",
        "          this.",
    ]


def test_a_long_line_is_cut_around_the_finding():
    sql = "select " + "1, " * 500 + "wrong" + ", 1" * 500
    *_, line, marks = render_finding(Finding("code", "error", "No.", Span(1507, 1512)), sql).split("\n")
    assert len(line) < 130 and line[marks.index("^") :].startswith("wrong,")


def test_an_annotation_is_one_line():
    finding = Finding("code", "warning", "100%\n::error::no", Span(0, 6))
    assert annotation(finding, "select", "a,b.sql") == (
        "::warning file=a%2Cb.sql,title=t2sql code,line=1,endLine=1,col=1,endColumn=6::100%25%0A::error::no"
    )
