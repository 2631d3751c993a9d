# ruff: noqa: E501
"""The keys and the grain of models, over the tables of `depot`."""

from dataclasses import replace

import duckdb
import pytest

from t2sql.catalog.incremental import incremental_of
from t2sql.catalog.types import Model
from t2sql.check.assumptions import Assumption
from tests.check.grain import depot

RAW = {"raw_sales": "sale_id shop_id tenant amount", "raw_shops": "shop_id tenant city"}
STAGED = {
    "sales": "select sale_id, shop_id, tenant, amount from raw_sales",
    "shops": "select shop_id as shop_id, tenant, city from raw_shops",
    "live_sales": "select sale_id as id, shop_id, amount from sales where tenant = 'a'",
}
MARK = "coalesce(cast({} as text), '_null_')"
SERIES = """with p as (select 0 as n union all select 1)
    select a.n * power(2, 0) + b.n * power(2, 1) + 1 as n from p as a cross join p as b"""


def prover_of(sql, *keys, **fields):
    parents = [depot.table(name, columns, declared) for name, (columns, declared, _) in depot.TABLES.items()]
    for name, columns in RAW.items():
        parents.append(
            depot.table(name, ", ".join(f"{each} int" for each in columns.split()), [], kind="seed")
        )
    parents += [Model(name, relation=name, sql=text) for name, text in STAGED.items()]
    declared = tuple(depot.key(each) if isinstance(each, str) else each for each in keys)
    model = Model("m", relation="m", sql=sql, keys=declared, **fields)
    return depot.checker_of(depot.catalog_of([*parents, model])).model_prover


def proof_of(sql, *keys, **fields):
    return prover_of(sql, *keys, **fields).prove("m")


@pytest.mark.parametrize(
    ("key", "sql"),
    [
        ("order_id", "select order_id, name from orders left join clients using (client_id)"),
        ("order_id", "select order_id from lines qualify row_number() over (partition by order_id) = 1"),
        ("client_id", "select client_id, plan from plans where is_current"),
        ("k", f"select md5({MARK.format('order_id')} || '-' || {MARK.format('line_no')}) as k from lines"),
        ("k", "select concat(order_id, '|', line_no) as k from lines"),
        (
            "k",
            "select 'o' || '-' || order_id as k from orders union all select 'r' || '-' || receipt_id from receipts",
        ),
        (
            "kind id",
            "select 'o' as kind, order_id as id from orders union all select 'r', receipt_id from receipts",
        ),
        (
            "a b id",
            """select 1 as a, 1 as b, order_id as id from orders union all select 1, 2, order_id from orders
            union all select 2, 1, order_id from orders""",
        ),
        (
            "id",
            """select order_id as id from orders union all
            select receipt_id from receipts where receipt_id not in (select order_id from orders)""",
        ),
        (
            "g status",
            "select grouping(status) as g, status, count(*) as n from orders group by rollup (status)",
        ),
        ("n", SERIES),
        (
            "day",
            f"""select cast('2024-01-01' as date) + cast(row_number() over (order by n) - 1 as bigint) * interval 1 day
            as day from ({SERIES})""",
        ),
    ],
)
def test_a_key_that_follows_is_proved(key, sql):
    proof = proof_of(sql, depot.key(key, nulls_distinct=" " not in key))
    assert ([each.status for each in proof.keys], proof.report.verdict) == (["proved"], "safe")


@pytest.mark.parametrize(
    ("key", "sql", "kind", "marked", "missing"),
    [
        ("order_id", "select o.order_id from orders o join lines l on l.order_id = o.order_id", "join", "join lines", "line_no"),
        ("client_id", "select client_id from orders", "dedupe", "orders", "order_id"),
        ("client_id", "select client_id from orders qualify rank() over (partition by client_id order by day) = 1", "dedupe", "orders", "order_id"),
        ("client_id", "select client_id, status from orders group by client_id, status", "grouping", "client_id", "status"),
        ("k", f"select md5({MARK.format('order_id')}) as k from lines", "dedupe", "lines", "line_no"),
        ("id", "select order_id as id from orders union all select receipt_id from receipts", "union", "receipts", ""),
        ("s", "select coalesce(status, 'all') as s from orders group by rollup (status)", "grouping", "status", ""),
        (
            "order_id",
            """select order_id from orders o join plans p
            on p.client_id = o.client_id and o.day between p.valid_from and p.valid_to""",
            "join",
            "join plans",
            "valid_from",
        ),
    ],
)  # fmt: skip
def test_a_broken_key_names_its_cause(key, sql, kind, marked, missing):
    proof = proof_of(sql, key)
    (finding,), (cause,) = proof.report.findings, proof.keys[0].causes
    assert (proof.keys[0].status, proof.report.verdict, finding.code) == ("broken", "unsafe", "broken-key")
    assert (cause.kind, " ".join(cause.missing)) == (kind, missing)
    assert marked in sql[finding.span.start : finding.span.end]


def test_half_a_join_key_gets_its_other_half():
    sql = """with sold as (select order_id, line_no, part_id, qty as maker_id from lines)
        select order_id, line_no from sold a join part_makers b on b.part_id = a.part_id"""
    assert proof_of(sql, "order_id line_no").keys[0].causes[0].add == "b.maker_id = a.maker_id"


@pytest.mark.parametrize(
    ("sql", "assumes"),
    [
        (
            "select order_id from orders left join shops on shop_id = client_id",
            ["shops is unique on (shop_id)"],
        ),
        (
            "select order_id from orders left join shops on shop_id = client_id and tenant = 1",
            ["shops is unique on (shop_id) where tenant = 1"],
        ),
        (
            """with s as (select * from shops where city + 1 > 0)
            select order_id from s right join orders on shop_id = client_id""",
            ["shops is unique on (shop_id) where city + 1 > 0"],
        ),
        (
            "select sale_id as order_id from shops join sales using (shop_id, tenant)",
            ["sales is unique on (sale_id)", "shops is unique on (shop_id, tenant)"],
        ),
        (
            """select order_id from orders o join plans p
            on p.client_id = o.client_id and o.day >= p.valid_from and o.day < p.valid_to""",
            ["the valid_from to valid_to ranges of plans never overlap for one (client_id)"],
        ),
        (
            "select order_id from orders o join regions r on r.name = o.status",
            ["regions is unique on (name)"],
        ),
    ],
)
def test_an_unproven_key_names_what_it_lacks(sql, assumes):
    proof = proof_of(sql, "order_id")
    assert (proof.keys[0].status, proof.report.verdict) == ("unproven", "unproven")
    assert sorted(map(str, proof.keys[0].assumes)) == assumes
    assert proof.report.findings[0].assumes == proof.keys[0].assumes


def test_a_key_from_a_source_is_assumed_and_so_is_a_second_natural_key():
    assert [key.status for key in proof_of("select id from live_sales", "id").keys] == ["assumed"]
    both = proof_of("select client_id, name from clients", "client_id", "name")
    assert ([key.status for key in both.keys], both.report.verdict) == (["proved", "assumed"], "safe")


def test_a_rank_that_breaks_all_ties_in_one_branch_is_a_key_of_that_branch():
    ranked = """select 'lines' as kind, order_id, line_no, rank() over (partition by order_id order by line_no) as n
        from lines union all select 'receipts', order_id, 0, 1 from receipts"""
    catalog = prover_of("select order_id from ranked where kind = 'lines' and n = 1", "order_id").catalog
    catalog = depot.catalog_of([*catalog.models.values(), Model("ranked", relation="ranked", sql=ranked)])
    assert depot.checker_of(catalog).model_prover.prove("m").keys[0].status == "proved"


@pytest.mark.parametrize(("window", "verdict"), [("partition by order_id", "safe"), ("", "unsafe")])
def test_the_size_of_a_partition_is_of_the_rows_at_hand(window, verdict):
    sql = f"select count(*) over ({window}) as n from lines join receipts using (order_id)"
    assert proof_of(sql).report.verdict == verdict


@pytest.mark.parametrize(("beside", "verdict"), [("part_name", "unproven"), ("maker_name", "unsafe")])
def test_a_label_that_is_grouped_beside_its_id_is_only_in_doubt(beside, verdict):
    named = f"select distinct part_id, amount::text as {beside} from lines"
    assert (
        proof_of(f"select sum(stock) as n from parts join ({named}) using (part_id)").report.verdict
        == verdict
    )
    assert proof_of(named, "part_id").keys[0].status == "broken"


@pytest.mark.parametrize(
    ("shops", "verdict", "code"),
    [("(1), (2)", "safe", "untested-key"), ("(1), (1)", "unproven", "unproven-key")],
)
def test_a_probe_settles_an_unproven_key(shops, verdict, code):
    catalog = prover_of(
        "select order_id from orders left join shops on shop_id = client_id", "order_id"
    ).catalog
    data = duckdb.connect().execute(f"create table shops as from (values {shops}) as t(shop_id)")
    report = depot.checker_of(catalog).check_model(
        catalog.models["m"], probe=lambda sql: data.sql(sql).fetchall()
    )
    assert (report.verdict, [each.code for each in report.findings]) == (verdict, [code])
    assert ("1 duplicated value" in str(report.findings[0].notes)) == (verdict == "unproven")


@pytest.mark.parametrize(("key", "status"), [("order_id", "proved"), ("client_id", "broken")])
def test_disjoint_parts_of_a_table_keep_its_key_and_no_other(key, status):
    sql = " union all ".join(f"select {key} from orders where order_id = {n}" for n in (1, 2))
    assert proof_of(sql, key).keys[0].status == status


def test_a_test_that_only_warns_gets_a_warning():
    report = proof_of(
        "select client_id from orders", depot.key("client_id", weakness="its severity is warn")
    ).report
    assert (report.verdict, [each.severity for each in report.findings]) == ("safe", ["warning"])


def test_a_model_without_keys_gets_a_grain_whose_assumptions_reach_staging():
    prover = prover_of("select id, amount, city from live_sales left join shops using (shop_id)")
    grain = prover.prove("m").grain
    assert (grain.rows_of, grain.assumes) == (("live_sales",), (Assumption("shops", ("shop_id",)),))
    assert sorted(map(str, prover.upstream(Assumption("m", ("id",))))) == [
        "sales is unique on (sale_id) where tenant = 'a'",
        "shops is unique on (shop_id)",
    ]


BASE = """with paid as (select order_id, sum(amount) as paid from receipts group by 1)
    select s.tenant, sum(s.amount) as amount, max(paid) as paid from sales s
    left join shops h on h.shop_id = s.shop_id and h.tenant = s.tenant
    left join paid on paid.order_id = s.sale_id
    left join plans p on p.client_id = s.shop_id and p.valid_from < now() and p.valid_to::int > s.amount
    group by 1"""


@pytest.mark.parametrize(
    ("old", "new", "adds"),
    [
        ("from sales s\n    left join shops h", "from shops h right join sales s", False),
        ("group by 1", "group by order_id", False),
        ("s.amount\n", "s.amount where s.amount > 0\n", False),
        ("h.tenant = s.tenant", "h.tenant = s.tenant and h.city = 3", False),
        (" and h.tenant = s.tenant", "", True),
        ("h.shop_id = s.shop_id", "(h.shop_id = s.shop_id or h.city = s.shop_id)", True),
        ("receipts group by 1", "receipts group by 1, method", True),
        ("::int > s.amount", "::int >= s.amount", True),
    ],
)
def test_only_an_edit_that_may_repeat_rows_adds_anything(old, new, adds):
    assert old in BASE
    assumes, causes = proof_of(BASE.replace(old, new, 1)).added_since(proof_of(BASE))
    assert bool(assumes or causes) == adds


def test_swapping_the_sides_of_a_many_to_many_join_adds_nothing():
    before, after = (
        proof_of(f"select qty, method from {one} join {other} using (order_id)")
        for one, other in (("lines", "receipts"), ("receipts", "lines"))
    )
    assert before.causes and after.added_since(before) == ((), ())


def test_a_condition_that_moves_from_on_to_where_adds_nothing():
    sql = "select sum(total) as n from orders o join plans p on p.valid_from < o.day {} p.client_id = o.client_id"
    before, after = (proof_of(sql.format(word)) for word in ("and", "where"))
    assert before.causes and after.added_since(before) == ((), ())


AFTER = "where day > (select max(day) from {{ this }})"


@pytest.mark.parametrize(
    ("config", "later", "status"),
    [
        ({"unique_key": ["day", "status"]}, AFTER.replace(">", ">="), "broken"),  # A NULL is never replaced.
        ({"unique_key": ["day", "status"]}, AFTER, "proved"),
        ({"unique_key": ["day", "status"], "incremental_predicates": ["x"]}, "", "unproven"),
        ({}, AFTER, "proved"),
        ({}, AFTER.replace(">", ">="), "broken"),
        ({}, "where day > (select max(day) - 3 from {{ this }})", "broken"),
        ({}, "", "broken"),
        ({}, "where {{ only_new_rows() }}", "assumed"),
        ({"unique_key": "day", "incremental_strategy": "append"}, AFTER.replace(">", ">="), "broken"),
        ({"incremental_strategy": "insert_overwrite"}, AFTER.replace(">", ">="), "proved"),
    ],
)
def test_an_incremental_key_must_outlast_later_runs(config, later, status):
    first = "select day, status, sum(total) as total from orders {} group by 1, 2"
    code = first.format("{% if is_incremental() %}" + later + "{% endif %}" if later else "")
    node = {"config": {"materialized": "incremental", **config}, "raw_code": code}
    incremental, key = incremental_of(node, ("day",)), depot.key("day status", nulls_distinct=False)
    proof = proof_of(first.format(""), key, materialized="incremental", incremental=incremental)
    assert proof.keys[0].status == status


@pytest.mark.parametrize(
    ("sql", "status"), [("select * from orders", "proved"), ("select * from lines", "broken")]
)
def test_a_snapshot_needs_one_row_for_each_record(sql, status):
    is_open = replace(depot.key("order_id", where="dbt_valid_to is null"), source="unique_key of m")
    keys = proof_of(sql, is_open, "dbt_scd_id", "order_id", kind="snapshot", materialized="snapshot").keys
    assert [key.status for key in keys] == [status, "assumed", "broken"]


@pytest.mark.parametrize(("materialized", "is_keyed"), [("table", True), ("appending", False)])
def test_only_a_table_or_a_view_is_described_by_its_sql(materialized, is_keyed):
    sql = "select client_id, count(*) as n from orders group by 1"
    checker = depot.checker_of(prover_of(sql, materialized=materialized).catalog)
    verdict = checker.check("select sum(credit) from clients join m using (client_id)").verdict
    assert (verdict, bool(checker.keys("m"))) == ("safe" if is_keyed else "unproven", is_keyed)


@pytest.mark.parametrize(
    ("shop_ids", "verdict"), [("1, 2, 3, 4", "safe"), ("1, 2, null, null", "safe"), ("1, 1, 2, 3", "unsafe")]
)
def test_owners_with_equal_values_and_rows_without_one_are_no_repeats(shop_ids, verdict):
    sql = "select sale_id, sales.shop_id, city from sales left join shops on shops.shop_id = sales.shop_id"
    checker, connection = depot.checker_of(prover_of(sql).catalog), duckdb.connect()
    connection.execute(
        f"create table sales as select unnest(range(4)) as sale_id, unnest([{shop_ids}]) as shop_id;"
        f"create table shops as select unnest([1, 2]) as shop_id, 7 as city; create view m as {sql}"
    )
    report = checker.check("select sum(city) from m", probe=lambda probe: connection.sql(probe).fetchall())
    assert report.verdict == verdict
