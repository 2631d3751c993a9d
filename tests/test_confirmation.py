"""An answer is called proved only once the data has confirmed its keys, whatever dbt's files say."""

import json
import shutil

import duckdb
import pytest

import t2sql
from t2sql.history.trace import describe_trace
from t2sql.mcp.results import answer_result
from t2sql.present.formats import answer_data, answer_markdown
from t2sql.present.proof import proof_line
from t2sql.warehouse.client import Warehouse

ID = "columns: [{name: customer_id, data_tests: [unique, not_null]}]"
CUSTOMERS = "select * from {{ ref('customers') }}"
CUSTOMER_IDS = "select customer_id from {{ ref('customers') }}"
VIEW = "{{ config(materialized='view') }} "
HANDLED = (
    "{{ ref('tickets') }} left join {{ ref('cases') }} using (ticket_id) left join "
    "(select case_id, sum(minutes) as minutes from {{ ref('replies') }} group by 1) r using (case_id)"
)
FILES = {
    "profiles.yml": "sample: {target: dev, outputs: {dev: {type: duckdb, path: sample.duckdb}, "
    "prod: {type: duckdb, path: prod/sample.duckdb}}}",
    "models/shops.sql": "select unnest([1, 2]) as shop_id",
    "models/sales.sql": VIEW + "select amount % 7 as rest from {{ ref('orders') }} "
    "left join {{ ref('shops') }} on shop_id = customer_id",
    "models/numbered.sql": "select row_number() over () as n, * from {{ ref('orders') }}",
    "dbt_project.yml": "name: sample\nprofile: sample\nmodels: {sample: {+materialized: table}}",
    "models/customers.sql": "select * from (values (1, 'DE', 'a@x'), (2, 'FR', 'b@x'), (3, 'FR', 'c@x')) "
    "t(customer_id, country, email)",
    "models/orders.sql": "select * from (values (1, 1, 100), (2, 2, 50)) t(order_id, customer_id, amount)",
    "models/contracted.sql": VIEW + CUSTOMER_IDS,
    "models/constrained.sql": CUSTOMER_IDS,
    "models/appended.sql": "{{ config(materialized='append') }}" + CUSTOMER_IDS + " group by 1",
    "models/grouped.sql": CUSTOMER_IDS + " group by 1",
    "models/warned.sql": "select * from {{ ref('orders') }}",
    "models/spend.sql": "{{ config(materialized='view') }} select country, sum(amount) as spend "
    "from {{ ref('orders') }} join {{ ref('customers') }} using (customer_id) group by 1",
    "models/notes.sql": "select * from (values (1, 'a'), (2, 'b')) t(customer_id, note)",
    "models/noted.sql": "{{ config(materialized='view') }} select note, sum(amount) as spend "
    "from {{ ref('orders') }} join {{ ref('notes') }} using (customer_id) group by 1",
    "models/folded.sql": "select sum(amount) as spend from {{ ref('orders') }} o "
    "join {{ ref('customers') }} c on upper(c.customer_id::text) = o.customer_id::text",
    "models/calendar.sql": "select unnest([1, 2]) as day, unnest(['a', 'a']) as shop",
    "models/daily.sql": VIEW + "select day, shop, sum(amount) as spend from {{ ref('calendar') }} "
    "left join {{ ref('orders') }} on order_id % 2 + 1 = day group by 1, 2",
    "models/carried.sql": VIEW + "select day, shop, amount as spend, order_id from {{ ref('calendar') }} "
    "join {{ ref('orders') }} on order_id = day",
    "seeds/tickets.csv": "ticket_id,queue_id\n1,1\n2,1\n",
    "seeds/cases.csv": "case_id,ticket_id\n10,1\n20,2\n",
    "seeds/replies.csv": "case_id,minutes\n10,5\n20,5\n",
    "seeds/budgets.csv": "queue_id,budget\n1,8\n",
    "models/gifts.sql": "select * from (values (1, 1), (2, 2)) t(customer_id, order_id)",
    "models/gifted.sql": VIEW + "select customer_id, amount from {{ ref('customers') }} "
    "left join {{ ref('gifts') }} using (customer_id) "
    "left join (select order_id, sum(amount) as amount from {{ ref('orders') }} group by 1) o "
    "using (order_id)",
    "models/handled.sql": VIEW + f"select ticket_id, queue_id, minutes from {HANDLED}",
    "models/handled_again.sql": VIEW + "select * from {{ ref('handled') }} where queue_id = 1",
    "models/unnamed.sql": VIEW + f"select queue_id, minutes from {HANDLED}",
    "models/allotted.sql": VIEW + "select case_id, budget * minutes as cost from {{ ref('budgets') }} "
    "join {{ ref('tickets') }} using (queue_id) join {{ ref('cases') }} using (ticket_id) join "
    "(select case_id, sum(minutes) as minutes from {{ ref('replies') }} "
    "join {{ ref('cases') }} using (case_id) group by 1) r using (case_id)",
    "snapshots/versions.sql": "{% snapshot versions %}{{ config(unique_key='customer_id', strategy='check', "
    f"check_cols='all') }}}}{CUSTOMERS}{{% endsnapshot %}}",
    "macros/append.sql": "{% materialization append, default %}{% call statement('main') %}"
    "create table if not exists {{ this }} as {{ sql }}{% endcall %}{% do adapter.commit() %}"
    "{{ return({'relations': [this.incorporate(type='table')]}) }}{% endmaterialization %}",
    "models/schema.yml": f"""
models:
  - {{name: customers, {ID}}}
  - {{name: orders, columns: [{{name: order_id, data_tests: [unique, not_null]}}]}}
  - {{name: warned, columns: [{{name: order_id, data_tests: [{{unique: {{config: {{severity: warn}}}}}}]}}]}}
  - {{name: numbered, columns: [{{name: n, data_tests: [unique]}}]}}
  - {{name: calendar, config: {{meta: {{t2sql: {{grain: [day, shop]}}}}}}}}
  - name: contracted
    config: {{contract: {{enforced: true}}}}
    columns: &contract [{{name: customer_id, data_type: integer, constraints: [{{type: primary_key}}]}}]
  - {{name: constrained, config: {{contract: {{enforced: true}}}}, columns: *contract}}
""",
}
JOIN = "select sum(amount) from orders join customers using (customer_id)"


@pytest.fixture
def root(build_project, tmp_path):
    return shutil.copytree(build_project(FILES), tmp_path / "project")


@pytest.fixture
def sent(monkeypatch):
    """Each query that reaches the warehouse."""
    queries, run = [], Warehouse.run
    monkeypatch.setattr(
        Warehouse, "run", lambda self, sql, *a, **k: queries.append(sql) or run(self, sql, *a, **k)
    )
    return queries


def change(root, sql):
    with duckdb.connect(root / "sample.duckdb") as connection:
        connection.execute(sql)


def duplicate(root, table, where="customer_id = 1"):
    change(root, f"insert into {table} select * from {table} where {where}")


def codes(answer):
    return [finding.code for finding in answer.findings]


@pytest.mark.parametrize(
    ("changed", "sql"),
    [
        ("customers", JOIN),
        ("customers", JOIN.replace("customers", "contracted")),
        ("versions", JOIN.replace("customers", "versions") + " where dbt_valid_to is null"),
        ("appended", JOIN.replace("customers", "appended")),
        ("grouped", JOIN.replace("customers", "grouped")),
        ("orders", "select sum(amount) from orders"),
        (
            "orders",
            "select sum(amount) from (select * from orders) o left join customers using (customer_id)",
        ),
        ("warned", "select sum(amount) from warned"),
        ("customers", "select sum(spend) from spend"),
        ("orders", "select sum(spend) from spend"),
        ("notes", "select sum(spend) from noted"),
        ("notes", JOIN.replace("customers", "notes")),
    ],
)
def test_a_duplicate_blocks_although_every_test_has_passed(root, changed, sql):
    pipeline = t2sql.load(root)
    before = pipeline.run(sql)
    assert (before.rows, before.proved) == ([(150,)], True), before.summary
    duplicate(root, changed)
    after = pipeline.run(sql)
    assert (after.status, after.verdict, after.proved, after.rows) == ("blocked", "unsafe", False, [])
    assert "has 1 duplicated value of" in str(after.findings)


def test_a_row_number_as_key_does_not_hide_a_repeat(root):
    change(root, "insert into numbered values (3, 1, 1, 100)")
    assert codes(t2sql.load(root).run("select sum(amount) from numbered")) == ["broken-data"]


@pytest.mark.parametrize("changed", ["shops", "orders"])
def test_a_count_of_a_model_with_no_key_rests_on_its_parents(root, changed):
    pipeline = t2sql.load(root)
    assert pipeline.run("select count(*) from sales").rows == [(2,)]
    duplicate(root, changed, "true")
    assert f"{changed} has 2 duplicated values" in pipeline.run("select count(*) from sales").summary


def test_a_count_rests_on_the_key_of_what_it_counts(root):
    duplicate(root, "orders", "true")
    answer = t2sql.load(root).ask("how many orders")
    assert "orders has 2 duplicated values of (order_id), in 4 rows" in answer.summary


@pytest.mark.parametrize("status", ["pass", "fail", None])
def test_dbts_record_of_the_test_changes_nothing(root, status):
    path = root / "target/run_results.json"
    path.write_text(path.read_text().replace('"status": "pass"', f'"status": "{status}"'))
    if status is None:
        path.unlink()
    assert t2sql.load(root).run(JOIN).proved
    duplicate(root, "customers")
    assert codes(t2sql.load(root).run(JOIN)) == ["broken-data"]


def test_each_target_is_confirmed_by_itself(root):
    (root / "prod").mkdir()
    shutil.copy(root / "sample.duckdb", root / "prod")
    duplicate(root / "prod", "customers")
    assert t2sql.load(root).run(JOIN).proved
    assert codes(t2sql.load(root, target="prod").run(JOIN)) == ["broken-data"]


def test_a_repeated_question_sends_only_its_own_query(root, sent):
    first = t2sql.load(root).run(JOIN)
    assert len(sent) == 3
    for sql in (JOIN, JOIN + " where country = 'DE'"):
        sent.clear()
        again = t2sql.load(root).run(sql)
        assert (sent, again.claims) == ([again.sql], first.claims)


def test_a_confirmation_is_brief_where_the_engine_has_no_versions(root, sent, monkeypatch):
    monkeypatch.setattr(Warehouse, "table_version", lambda *_: None)
    pipeline, counts = t2sql.load(root), []
    for now in (6000, 6030, 6061):
        monkeypatch.setattr("t2sql.evidence.time.time", lambda now=now: now)
        sent.clear()
        assert pipeline.run(JOIN).proved
        counts.append(len(sent))
    assert counts == [3, 1, 3]


def test_a_key_that_the_engine_enforces_is_not_probed(root, sent):
    answer = t2sql.load(root).run("select count(*) from constrained")
    assert (answer.proved, [claim.status for claim in answer.claims], sent) == (
        True,
        ["enforced"],
        [answer.sql],
    )


@pytest.mark.parametrize(
    ("sql", "total"),
    [
        ("select count(*) from customers where country = 'DE'", 1),
        ("with c as (select country as land from customers) select count(*) from c where land = 'DE'", 1),
        (JOIN, 150),  # The customer has no orders.
        ("select count(*) from customers where country = 'DE' or customer_id > 2", None),
        ("select count(*) from (select * from customers limit 9) c where country = 'DE'", None),
        (
            "with c as (select * from customers) select count(*) from c where country = 'DE' "
            "union all select count(*) from c",
            None,
        ),
    ],
)
def test_duplicates_that_the_query_leaves_out_do_not_block_it(root, sql, total):
    duplicate(root, "customers", "customer_id = 3")
    answer = t2sql.load(root).run(sql)
    assert (answer.rows, answer.proved) == (([(total,)], True) if total else ([], False))


def test_a_duplicate_that_moves_a_row_into_a_second_group_blocks(root):
    change(root, "insert into customers values (1, 'US', 'd@x')")
    sql = "select country, sum(amount) from orders join customers using (customer_id) group by 1"
    assert codes(t2sql.load(root).run(sql)) == ["broken-data"]


def test_a_probe_over_the_limits_leaves_the_key_assumed_in_every_format(root):
    change(root, "insert into customers select n + 9, 'US', 'e@x' from range(5000) t(n)")
    change(root, "create table built as from spend; drop view spend; alter table built rename to spend")
    pipeline = t2sql.load(root, settings={"limits.max_scan_rows": 100})
    answer, assumed = pipeline.run("select sum(spend) from spend"), "customers is unique on (customer_id)"
    assert (answer.rows, answer.verdict, answer.proved) == ([(150,)], "unproven", False)
    assert (
        proof_line(answer) == f"Not proved. It assumes that {assumed} (a probe would pass the cost limits)."
    )
    for data in (answer_data(answer), json.loads(answer_result(answer, 9).content[0].text)):
        assert (data["proved"], data["assumed"]) == (False, [assumed])
    assert "Not proved" in answer_markdown(answer)
    trace = dict(describe_trace(pipeline.workspace.history.get(answer.id)))
    assert (trace["Proved"], trace["Assumed"]) == ("no", assumed)
    answer.language = "ko"
    assert proof_line(answer).startswith("증명되지 않음. 가정한 내용: customers (customer_id)")


def test_a_doubt_inside_a_model_that_no_probe_can_settle_names_the_model(root):
    answer = t2sql.load(root).run("select sum(spend) from folded")
    assert (answer.rows, answer.proved, codes(answer)) == ([(150,)], False, ["assumed-key"])
    assert "folded" in proof_line(answer)


@pytest.mark.parametrize("source", ["daily", "(select spend from daily) d"])
def test_totals_that_could_share_a_row_are_settled_by_the_data(root, source):
    pipeline, sql = t2sql.load(root), f"select sum(spend) from {source}"
    one_shop = pipeline.run(sql)
    assert (one_shop.rows, one_shop.proved) == ([(150,)], True), one_shop.summary
    assert "daily is unique on (day)" in map(str, one_shop.claims)
    change(root, "insert into calendar values (1, 'b')")
    two_shops = pipeline.run(sql)
    assert (two_shops.status, codes(two_shops)) == ("blocked", ["resummed-total"])
    assert "daily has 1 duplicated value of (day)" in str(two_shops.findings)


def test_totals_may_share_a_row_across_groups_that_are_not_added_up(root):
    change(root, "insert into calendar values (1, 'bb')")
    pipeline, sql = t2sql.load(root), "select length(shop) as n, sum(spend) as spend from daily group by 1"
    apart = pipeline.run(sql)
    assert (sorted(apart.rows), apart.proved) == ([(1, 150), (2, 50)], True), apart.findings
    assert "daily is unique on (day, LENGTH(shop))" in map(str, apart.claims)
    assert codes(apart) == ["several-groups"]
    assert pipeline.run(f"with a as ({sql}), b as ({sql}) select * from a join b using (n)").proved
    for added in (
        f"select sum(spend) from ({sql}) d",
        f"with d as ({sql}) select sum(spend) from d",
        f"with d as ({sql}) select sum(spend) over () from d",
        f"with d as ({sql}) select (select sum(d.spend) from customers) from d",
        "select sum(sum(spend)) over () from daily group by length(shop)",
        "select sum(spend) from daily group by rollup (length(shop))",
    ):
        assert pipeline.run(added).status == "blocked", added
    change(root, "insert into calendar values (1, 'c')")
    assert "1 duplicated value of (day, LENGTH(shop))" in str(pipeline.run(sql).findings)


@pytest.mark.parametrize("model", ["daily", "carried"])
def test_a_models_key_does_not_excuse_the_querys_own_repeat(root, model):
    sql = f"select email, sum(spend) as spend from {model} cross join customers group by 1"
    assert t2sql.load(root).run(f"select sum(spend) from ({sql}) d").status == "blocked"


@pytest.mark.parametrize("model", ["handled", "handled_again", "unnamed"])
def test_owners_with_equal_values_are_no_repeat(root, model):
    pipeline, sql = t2sql.load(root), f"select sum(minutes) from {model}"
    answer = pipeline.run(sql)
    assert (answer.rows, answer.proved) == ([(10,)], True), answer.findings
    change(root, "insert into tickets values (3, 1); insert into cases values (10, 3)")
    assert pipeline.run(sql).status == "blocked"


def test_a_product_enters_once_if_any_factor_does(root):
    answer = t2sql.load(root).run("select sum(cost) from allotted")
    assert (answer.rows, answer.proved) == ([(80,)], True), answer.findings


def test_a_models_key_does_not_hide_one_value_under_two_keys(root):
    pipeline, sql = t2sql.load(root), "select sum(amount) from gifted"
    assert pipeline.run(sql).rows == [(150,)]
    change(root, "insert into gifts values (3, 1)")
    assert codes(pipeline.run(sql)) == ["broken-data"]


def test_a_dry_run_scans_nothing_and_proves_nothing(root, sent):
    answer = t2sql.load(root).run(JOIN, dry_run=True)
    assert (answer.ok, answer.proved, sent) == (True, False, [])


def test_an_allowed_finding_is_not_called_proved(root):
    duplicate(root, "customers")
    answer = t2sql.load(root).run(f"{JOIN} -- t2sql: allow broken-data: known, and being mended")
    assert (answer.rows, answer.proved) == ([(250,)], False)
    assert "a comment allows it" in proof_line(answer)


def test_a_hidden_key_is_confirmed_without_its_name_or_values(root):
    path = root / "target/manifest.json"
    manifest = json.loads(path.read_text())
    node = manifest["nodes"]["model.sample.customers"]
    node["columns"]["email"] = {"name": "email", "meta": {"contains_pii": True}}
    node["meta"] = {"t2sql": {"grain": ["email"]}}
    path.write_text(json.dumps(manifest))
    pipeline = t2sql.load(root)
    proved = pipeline.run("select count(*) from customers")
    change(root, "insert into customers values (4, 'US', 'a@x')")
    blocked = pipeline.run("select count(*) from customers")
    assert (proved.proved, codes(blocked)) == (True, ["broken-data"])
    shown = str([answer_data(proved), answer_data(blocked)])
    assert "email" not in shown and "a@x" not in shown
