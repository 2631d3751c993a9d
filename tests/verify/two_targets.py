"""A pull request on the example, with three faults and a refactoring."""

import shutil

import yaml

from t2sql.project import Project
from t2sql.project.dbt import OWN_DBT, run_dbt
from tests.verify.conftest import edit

FAN_OUT = """select payment_id, payments.order_id, paid_at, payment_method, amount
from {{ ref('stg_payments') }} as payments
join {{ ref('stg_order_items') }} as items on items.order_id = payments.order_id
"""
REFACTORED = """with staged as (select * from {{ ref('stg_products') }})
select product_id, product_name, category, list_price, 2 * list_price as markup from staged
"""
OWN_FILTER = "    filter: \"{{ Dimension('order_id__status') }} = 'returned'\"\n"
EXPECTED = {
    "metric:amount_paid": (
        "select sum(amount) from payments",
        "select sum(amount) from payments join order_items using (order_id)",
    ),
    "metric:returned_revenue": (
        "select sum(order_total) from orders where status = 'returned'",
        "select sum(order_total) from orders",
    ),
    "metric:visit_count": ("select count(*) from visits", "select count(distinct customer_id) from visits"),
}


def open_pull_request(root, output):
    """`root` is the example, built on `dev`. Only a part of it is built on `ci`. `state` is from before."""
    shutil.copytree(root / "target", root.parent / "state")
    profiles = yaml.safe_load((root / "profiles.yml").read_text("utf-8"))
    profiles["shop"]["outputs"]["ci"] = output
    (root / "profiles.yml").write_text(yaml.safe_dump(profiles), "utf-8")
    (root / "models/marts/sales/payments.sql").write_text(FAN_OUT, "utf-8")
    (root / "models/marts/sales/products.sql").write_text(REFACTORED, "utf-8")
    metrics = root.parent / "metrics"
    edit(metrics / "orders.yml", OWN_FILTER, "")
    edit(
        metrics / "visits.yml",
        "agg: count\n        expr: visit_id",
        "agg: count_distinct\n        expr: customer_id",
    )
    (metrics / "questions.yml").unlink()
    build = ["build", "--select", "+payments", "+products", "--exclude-resource-type", "test"]
    run_dbt(Project(root, root, "ci"), build, root / "target", program=OWN_DBT)
    return root


def assert_each_fault_is_told(lines, value_of):
    """`value_of` runs SQL on the target that has no fault."""
    found = {line["id"]: line for line in lines}
    for name, sides in EXPECTED.items():
        assert found[name]["grade"] == "incorrect"
        assert [found[name]["before"], found[name]["after"]] == [[[float(value_of(sql))]] for sql in sides]
    causes = [found[name]["causes"][0]["name"] for name in (*EXPECTED, "metric:net_revenue")]
    assert causes == ["payments", "returned_revenue", "visit_count", "returned_revenue"]
    assert [found["rows:products"]["grade"], found["rows:payments"]["grade"]] == ["correct", "incorrect"]
    assert [found["totals:products"]["grade"], found["totals:payments"]["grade"]] == ["correct", "incorrect"]
    assert "payment_id" in found["metric:amount_paid"]["causes"][0]["findings"][0]
    assert "metric:revenue" not in found and "rows:orders" not in found
