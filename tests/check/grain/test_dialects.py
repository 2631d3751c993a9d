"""The constructs of other engines, and MetricFlow's SQL. These are checked, not run."""

from types import SimpleNamespace

import pytest

from tests.check.grain import depot

JOINED = "from orders o join lines l on l.order_id = o.order_id"
CASES = [
    ("bigquery", "unsafe", "select sum(p.stock) from parts p, unnest(p.tags) as tag"),
    ("bigquery", "safe", "select sum(stock) from parts, unnest(tags) as tag with offset as n where n = 0"),
    ("bigquery", "safe", "select sum((select count(*) from unnest(p.tags))) from parts p"),
    ("bigquery", "safe", f"select countif(o.total > 1), sum(safe_divide(l.amount, o.total)) {JOINED}"),
    ("snowflake", "unsafe", "select sum(p.stock) from parts p, lateral flatten(input => p.tags) f"),
    ("snowflake", "safe", "select sum(stock) from parts, lateral flatten(input => tags) f where f.index = 0"),
    ("snowflake", "safe", f"select sum(iff(l.line_no = 1, o.total, 0)) {JOINED}"),
    ("snowflake", "unsafe", f"select sum(nvl2(l.qty, o.total, 0)), count(*) {JOINED}"),
    ("snowflake", "unsafe", f"select sum(decode(l.qty, 1, o.total, 0)) {JOINED}"),
    ("snowflake", "unsafe", f"select listagg(o.status) within group (order by o.day), count(*) {JOINED}"),
    (
        "snowflake",
        "safe",
        "select sum(total) from orders o asof join days d match_condition (o.day >= d.day)",
    ),
    ("snowflake", "unproven", "select sum(l.qty) from orders o, lines l where o.order_id(+) = l.order_id"),
    (
        "snowflake",
        "unproven",
        "select count(*) from lines l, receipts r where l.order_id(+) = r.order_id "
        "union all select count(*) from clients",
    ),
    ("spark", "unsafe", "select sum(stock) from parts lateral view explode(tags) t as tag"),
    ("spark", "safe", "select sum(total) from orders o left semi join lines l on l.order_id = o.order_id"),
    ("spark", "unsafe", "select line_no, sum(total) from wide_lines group by line_no with rollup"),
    ("databricks", "unsafe", f"select collect_list(o.total) {JOINED}"),
    ("trino", "safe", "select sum(stock) from parts, unnest(tags) with ordinality as t(tag, n) where n = 1"),
    ("trino", "unsafe", f"select approx_percentile(o.total, 0.5) {JOINED}"),
    ("postgres", "unsafe", "select sum(stock) from (select stock, generate_series(1, 3) as n from parts) t"),
    ("postgres", "unsafe", f"select count(o.*) {JOINED}"),
    ("postgres", "unsafe", f"select sum(o.total) {JOINED} where l.line_no = some (array[1, 2])"),
    ("postgres", "safe", f"select count(l.*) {JOINED}"),
    ("redshift", "unsafe", "select sum(p.stock) from parts p, p.tags t"),
    ("redshift", "safe", "select sum(o.total) from orders o, (select top 1 * from lines) l"),
]


@pytest.mark.parametrize(("adapter", "verdict", "sql"), CASES)
def test_dialect(adapter, verdict, sql):
    report = depot.checker(adapter).check(sql)
    assert report.verdict == verdict, report.findings


def test_the_sql_of_every_metric_type_is_proved_without_a_probe(shop_catalog):
    from metricflow.engine.metricflow_engine import MetricFlowEngine, MetricFlowQueryRequest
    from metricflow.protocols.sql_client import SqlEngine
    from metricflow.sql.render.duckdb_renderer import DuckDbSqlPlanRenderer
    from metricflow_semantics.model.dbt_manifest_parser import parse_manifest_from_dbt_generated_manifest
    from metricflow_semantics.model.semantic_manifest_lookup import SemanticManifestLookup

    lookup = SemanticManifestLookup(
        parse_manifest_from_dbt_generated_manifest(shop_catalog.semantic_manifest)
    )
    client = SimpleNamespace(sql_engine_type=SqlEngine.DUCKDB, sql_plan_renderer=DuckDbSqlPlanRenderer())
    engine, checker = MetricFlowEngine(lookup, client), depot.checker_of(shop_catalog)
    for names in [*([name] for name in shop_catalog.metrics), ["revenue", "units_sold", "stock_on_hand"]]:
        request = MetricFlowQueryRequest.create(metric_names=names, group_by_names=["metric_time__month"])
        report = checker.check(engine.explain(request).sql_statement.sql)
        assert report.verdict == "safe", (names, report.findings)
