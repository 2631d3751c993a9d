import duckdb
import pytest
from sqlglot import exp

from t2sql.catalog.types import Column
from t2sql.check.bind.resolve import relation_of, resolve
from t2sql.check.syntax.script import MAX_CHARACTERS, MAX_DEPTH, MAX_NESTING
from tests.check.sample import SAMPLE, catalog_of, checker_of, codes, marked, model, sample_in

NAMED = catalog_of(
    model("orders", "id", relation="db.main.fct_orders"),
    model("orders.v1", "id", relation="db.main.orders_v1"),
    model("shared.orders", "id", relation="db.shared.orders"),
    model("erp.invoices", "id", kind="source", relation="db.erp.invoices"),
    model("recent", "id", relation=None, sql="select id from db.main.fct_orders -- new", parents=("orders",)),
    model("unknown", "id", relation=None),
    refs={
        (None, "orders", None): "orders",
        (None, "orders", "1"): "orders.v1",
        ("shared", "orders", None): "shared.orders",
        (None, "recent", None): "recent",
        (None, "unknown", None): "unknown",
    },
    disabled=frozenset({"retired"}),
)


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        ("{{ ref('orders') }}", "db.main.fct_orders as orders"),
        ('{{-ref( "orders" ,)-}} o', "db.main.fct_orders o"),
        ("{{ ref('orders', v=1) }} o", "db.main.orders_v1 o"),
        ("{{ ref('orders', version='1') }} o", "db.main.orders_v1 o"),
        ("{{ ref('shared', 'orders') }}", "db.shared.orders"),
        ("{{ source('erp', 'invoices') }}", "db.erp.invoices"),
        ("ORDERS", "db.main.fct_orders as ORDERS"),
        ("fct_orders", "db.main.fct_orders"),
        ('"main"."fct_orders"', "db.main.fct_orders"),
        ("recent", "(select id from db.main.fct_orders) as recent"),
        ("orders o /* {{ ref('a') }} */ where 'x' <> '{{ ref(\"a\") }}'; -- {% end", None),
    ],
)
def test_models_are_sent_by_their_full_names(given, sent):
    sent = sent or "db.main.fct_orders o where 'x' <> '{{ ref(\"a\") }}'"
    assert resolve(f"select id from {given}", NAMED).sql == f"select id from {sent}"


@pytest.mark.parametrize("name", ["`my-app.sales.orders`", "my-app.sales.orders", "`my-app`.`sales`.orders"])
def test_bigquery_paths_are_replaced_whole(name):
    catalog = catalog_of(model("orders", "id", relation="`my-app`.`sales`.`orders`"), adapter="bigquery")
    assert resolve(f"select id from {name} o", catalog).sql == "select id from `my-app`.`sales`.`orders` o"


def test_a_ref_may_qualify_a_column():
    statement = resolve("select {{ ref('orders') }}.id from {{ ref('orders') }}", NAMED)
    assert statement.sql == "select orders.id from db.main.fct_orders as orders"


@pytest.mark.parametrize(
    ("sql", "models"),
    [
        ("with orders as (select 1 as n) select n from orders", ()),
        ("with orders as (select * from orders) select * from orders", ("orders",)),
        ("with orders as (select 1) select * from {{ ref('orders') }}", ("orders",)),
        ("select orders.country from customers as orders", ("customers",)),
        ("select 1 from (with orders as (select 1) from orders) a, orders", ("orders",)),
    ],
)
def test_ctes_and_aliases_shadow_models(sql, models):
    assert resolve(sql, SAMPLE).models == models


@pytest.mark.parametrize(
    ("sql", "code", "place", "advice"),
    [
        ("select 1 from {{ ref('order') }}", "unknown-model", "{{ ref('order') }}", "orders"),
        ("select order_totl from {{ ref('orders') }}", "unknown-column", "order_totl", "order_total"),
        ("select o.nothing from orders o", "unknown-column", "o.nothing", "order_id, customer_id"),
        ("select x.status from orders o", "unknown-alias", "x.status", "o"),
        ("select x.status from notes n", "unknown-alias", "x.status", "n"),
        (
            "select customer_id from orders, customers",
            "ambiguous-column",
            "customer_id",
            "orders.customer_id",
        ),
        ("select 1 from orders o, customers o", "ambiguous-alias", "customers o", "alias"),
        ("select 1 from orders join customers using (status)", "unknown-column", "status", "country"),
        ("select {{ 7 * 7 }}", "jinja", "{{", "--select"),
        ("select 1 from {{ ref('a' ~ 'b') }}", "jinja", "{{", "--select"),
        ("{% if true %} select 1 {% endif %}", "jinja", "{%", "--select"),
        ("select status from orders group by 2", "unknown-column", "2", ""),
        ("select e''\n'\\'', email from customers --'", "syntax", "'\\'', email from customers --'", ""),
        ("select from from", "syntax", "from", ""),
        ("select 1 as a\u200bfrom\u200bsecrets", "syntax", "a\u200bfrom\u200bsecrets", ""),
    ],
)
def test_invalid_sql_is_pointed_at(sql, code, place, advice):
    report = checker_of(SAMPLE).check(sql)
    assert (report.verdict, codes(report), marked(sql, report.findings[0])) == ("invalid", [code], place)
    assert advice in (report.findings[0].help or "")


@pytest.mark.parametrize(("name", "reason"), [("retired", "disabled"), ("unknown", "can't be inlined")])
def test_models_that_cannot_run_say_why(name, reason):
    report = checker_of(NAMED).check(f"select 1 from {name}")
    assert report.verdict == "invalid" and reason in report.findings[0].message


@pytest.mark.parametrize(
    "sql", ["select emial from customers", "select zzz from customers", "from raw_order"]
)
def test_hints_name_nothing_hidden(sql):
    finding = checker_of(SAMPLE).check(sql).findings[0]
    assert "email" not in repr(finding) and "raw_orders" not in repr(finding)


@pytest.mark.parametrize(
    ("dialect", "name", "valid"),
    [
        ("duckdb", '"ORDER_ID"', True),
        ("postgres", "ORDER_ID", True),
        ("postgres", '"ORDER_ID"', False),
        ("postgres", '"Net Sales"', True),
        ("postgres", '"net sales"', False),
        ("snowflake", '"ORDER_ID"', True),
        ("snowflake", '"order_id"', False),
        ("bigquery", "`net sales`", True),
    ],
)
def test_names_fold_as_in_the_engine(dialect, name, valid):
    sales = model("sales", [Column("order_id"), Column("Net Sales", quoted=True)])
    report = checker_of(catalog_of(sales, adapter=dialect)).check(f"select {name} from sales")
    assert report.verdict == ("safe" if valid else "invalid")
    assert not valid or name in report.sql


@pytest.mark.parametrize("comment", ["sqlglot.anonymous", "sqlglot.meta model=notes, start=0", "+ hint(a)"])
def test_comments_do_not_steer_the_parser(comment):
    sql = "select _ sum(order_total) _ from orders _ join customers _ on true".replace(" _ ", " /*{0} */ ")
    report, plain = (checker_of(sample_in("spark")).check(sql.format(each)) for each in (comment, ""))
    assert (report.verdict, report.sql) == ("unsafe", plain.sql)


def test_only_ascii_letters_fold():
    sql = "with duc\u212adb_tables as (select 1) select * from duckdb_tables"
    assert checker_of(SAMPLE).check(sql).verdict == "forbidden"


def test_columns_are_completed_from_the_models_sql():
    chain = [model("m0", columns_complete=False, sql="select 1 as a, 2 as b")]
    for n in range(1, 1200):
        sql = f"select * from db.main.m{n - 1}"
        chain.append(model(f"m{n}", columns_complete=False, sql=sql, parents=(f"m{n - 1}",)))
    relation = relation_of(chain[-1], catalog_of(*chain))
    assert (list(relation.fields), relation.unlisted) == (["a", "b"], None)


@pytest.mark.parametrize(
    ("sql", "verdict"),
    [
        ("select sum(words) from notes", "safe"),
        ("with n as (select * from notes) select sum(words) from n", "safe"),
        ("select source from leads", "safe"),
        ("select * exclude (phone) from leads", "safe"),
        ("with l as (select * from leads) select phone from l", "forbidden"),
        ("select sum(words) from notes, leads", "unproven"),
        ("select sum(columns('total')) from orders join notes on note_id > order_id", "unproven"),
    ],
)
def test_unlisted_columns_pass_but_prove_nothing(sql, verdict):
    assert checker_of(SAMPLE).check(sql).verdict == verdict


@pytest.mark.parametrize(
    "sql",
    [
        "select 1" + " " * MAX_CHARACTERS,
        "select " + "1," * 50_000 + "1",
        "select " + "(" * (MAX_NESTING + 1) + "1" + ")" * (MAX_NESTING + 1),
        "select " + "1 + " * (MAX_DEPTH + 1) + "1",
        "select " + "not " * 10_000 + "true",
        "select f(" + "x -> " * 14_000 + "1)",
        "select 1 from orders " + "join orders " * 40,
        "select 1 as a0, " + ", ".join(f"a{n} + a{n} as a{n + 1}" for n in range(60)),
        "with c0 as (from orders), "
        + ", ".join(f"c{n + 1} as (from c{n} a, c{n} b)" for n in range(60))
        + " select 1",
    ],
    ids=lambda sql: sql[:24],
)
def test_sql_past_the_limits_is_refused(sql):
    assert codes(checker_of(SAMPLE).check(sql)) == ["too-large"]


@pytest.fixture(scope="module")
def connection():
    connection = duckdb.connect()
    connection.execute("""
        attach ':memory:' as db;
        create table db.customers as from (values (1, 'Ann', 'a', 'SE'), (2, 'Bo', 'b', 'se'),
            (4, 'Cy', 'c', null))
            t(customer_id, customer_name, email, country);
        create table db.orders as from (values (1, 1, 5, 'a', 9), (2, 1, 6, 'b', 4), (3, 3, 7, 'a', 2))
            t(order_id, customer_id, ordered_at, status, order_total);
        create table db.notes as select 1 as note_id, 7 as words""")
    return connection


@pytest.mark.parametrize(
    "sql",
    [
        "select * from orders full join customers using (customer_id)",
        "select customer_id, o.* from orders o right join customers using (customer_id)",
        "select * from orders natural join customers",
        "select * from orders a asof join orders b using (customer_id, ordered_at)",
        "select * from orders semi join customers using (customer_id)",
        "from orders o join customers c on o.customer_id = c.customer_id select country, status",
        "select q.country from (orders join customers using (customer_id)) q",
        "select country from (orders o join customers c on o.customer_id = c.customer_id)",
        "select order_total + 1 as a, a * 2 as b from orders where a > 4 order by b",
        "select lower(country) as country, count(*) from customers group by country",
        "select status, sum(order_total) as order_total from orders group by 1 having order_total > 5",
        "select -order_id as order_id from orders order by order_id limit 1",
        "select 7 as seven, status from orders group by 1, 2",
        "select status, count(*) from orders group by rollup (1)",
        "select distinct on (1) status, order_id from orders order by 1, 2 desc",
        "select b from orders t(a, b)",
        "with t(a) as (select 1, 2 as b union all select 3, 4) select a, b from t",
        "with recursive t(n) as (select 1 union all select n + 1 from t where n < 4) select n from t",
        "select status from orders union select country from customers order by status limit 2",
        "(select order_id from orders) order by order_id desc limit 1",
        "select (select max(o.order_id) from orders o where o.status <> orders.status) from orders",
        "select o.order_id from orders o where exists (from orders o where o.order_id = 3)",
        "select s.a, t.s.a from (select {'a': 1} as s) t",
        "select s.* from (select {'a': 1} as s)",
        "select order_total.sum(), max(status).upper() from orders",
        "select (o.order_total + 1).sum().round(1), o.status.max().upper() from orders o",
        "select order_total.sum() filter (where order_id > 1), status.min() from orders",
        "select status.left(1).concat('x') from orders",
        "select status.string_agg('-' order by order_id), status.first(order by order_id) from orders",
        "select list_transform([status], lambda x: x.concat(status).upper())[1].lower() from orders",
        "select (select max(c.country) from customers c).lower(), s.a.abs() from (select {'a': 1} as s)",
        "select order_total > 10, count(*) from orders group by rollup (order_total > 10, status is null)",
        "select count(*) from orders group by grouping sets (status = 'a', (order_id, status), ())",
        "pivot orders on status in ('a') using sum(order_total) group by order_id order by order_id limit 1",
        "select n, m from orders, unnest([order_id, 9]) u(n), lateral (select n + 1 as m)",
        "select d from generate_series(1, 2) t(d)",
        "select * exclude (status) replace (1 as order_total) rename (order_id as id) from orders",
        'select "Big One" from (select order_id as "Big One" from orders)',
        "select main.orders.order_id from db.main.orders",
        "select words from (select * from (select * from notes))",
        "select * from (select * from notes)",
        "select a from (select status, order_total from orders) pivot (sum(order_total) for status in ('a'))",
        "select [x + order_id for x in [1, 2]] from orders",
        "select sum(order_total) over w from orders window w as (partition by status)",
    ],
)
def test_the_qualified_tree_means_what_the_text_does(connection, sql):
    statement = resolve(sql, sample_in("duckdb"))
    given, qualified = (
        connection.sql(each).fetchall() for each in (statement.sql, statement.to_sql(statement.tree))
    )
    assert given and sorted(given, key=repr) == sorted(qualified, key=repr)


@pytest.mark.parametrize("call", ["sum(id)", "max(id)", "string_agg(id, ',')", "count(*)"])
def test_the_span_of_an_aggregate_is_the_whole_call(call):
    statement = resolve(f"select 1 + {call} as n from orders", NAMED)
    span = statement.span(statement.tree.find(exp.AggFunc))
    assert statement.text[span.start : span.end] == call
