"""Declared metrics give the numbers of `mf query`: its engine, on the whole manifest, is the judge."""

import json
from dataclasses import replace
from datetime import datetime
from functools import cache
from types import SimpleNamespace

import pytest
import yaml
from metricflow.engine.metricflow_engine import MetricFlowEngine, MetricFlowQueryRequest
from metricflow.protocols.sql_client import SqlEngine
from metricflow.sql.render.duckdb_renderer import DuckDbSqlPlanRenderer
from metricflow_semantics.model.dbt_manifest_parser import parse_manifest_from_dbt_generated_manifest
from metricflow_semantics.model.semantic_manifest_lookup import SemanticManifestLookup

from t2sql.catalog.definitions import definitions_of
from t2sql.query.types import Earlier, Group, Moving, Query, Running
from tests.conftest import ROOT, TODAY
from tests.query import transit as transit_project
from tests.query.cases import FARES
from tests.query.shorthand import ask, by, during, each, has, metric, plain
from tests.query.test_compiler import compiler_for

DECLARED = [yaml.safe_load(path.read_text("utf-8")) for path in sorted((ROOT / "metrics").glob("*.yml"))]
METRICS = [spec["name"] for file in DECLARED for spec in file.get("metrics", [])]
SAVED = [spec["name"] for file in DECLARED for spec in file.get("saved_queries", [])]
COUNTRY = ("customers.country", "customer__country", "Germany")
CATEGORY = ("products.category", "product__category", "tools")
DIMENSIONS = {
    **dict.fromkeys(("orders", "customers", "visits"), COUNTRY),
    **dict.fromkeys(("order_items", "stock_snapshots", "transfers"), CATEGORY),
    "payments": ("customers.country", "order_id__customer__country", "Germany"),
}
# mf runs on to the end of the time spine, and t2sql stops at today.
UNTIL = datetime(2025, 5, 31)
PAST = during(None, "2025-06-01")


@cache
def engine(manifest):
    client = SimpleNamespace(sql_engine_type=SqlEngine.DUCKDB, sql_plan_renderer=DuckDbSqlPlanRenderer())
    return MetricFlowEngine(
        SemanticManifestLookup(parse_manifest_from_dbt_generated_manifest(manifest)), client
    )


def assert_agree(pipeline, query, **request):
    parts = pipeline.current()
    explained = engine(parts.catalog.semantic_manifest).explain(MetricFlowQueryRequest.create(**request))
    theirs = plain(parts.warehouse.run(explained.sql_statement.sql, max_rows=10_000).rows)
    answer = pipeline.run(query)
    assert (answer.status, answer.verdict) == ("answered", "safe"), answer.summary
    ours = [row[: len(theirs[0])] for row in plain(answer.rows)]
    # mf also lists periods in which the metric has no value at all.
    # Where it has no rate for want of a numerator, t2sql has 0.
    valued = {row for row in theirs if row[-1] is not None}
    assert {row for row in ours if row[-1] is not None and (row[-1] or row in valued)} == valued
    assert any(row[-1] for row in ours)


@pytest.mark.parametrize("name", METRICS)
def test_example_metric(shop_pipeline, name):
    catalog = shop_pipeline.current().catalog
    column, dimension, value = DIMENSIONS[catalog.metrics[name].models[0]]
    definition = definitions_of(catalog)[name]
    monthly = {"metric_names": [name], "time_constraint_end": UNTIL}
    month = ["metric_time__month"]
    assert_agree(shop_pipeline, ask(metric(name), each("month"), PAST), group_by_names=month, **monthly)
    if definition.type == "cumulative" or definition.offsets:  # mf gives these only by time.
        query = ask(metric(name), each("month"), by(column), PAST)
        assert_agree(shop_pipeline, query, group_by_names=[*month, dimension], **monthly)
        return
    assert_agree(shop_pipeline, ask(metric(name)), metric_names=[name])
    assert_agree(
        shop_pipeline, ask(metric(name), by(column)), metric_names=[name], group_by_names=[dimension]
    )
    *path, entity, element = dimension.split("__")
    assert_agree(
        shop_pipeline,
        ask(metric(name), has(column, "=", value), during("2024-02-10", "2025-06-01")),
        where_constraints=[f"{{{{ Dimension('{entity}__{element}', {path}) }}}} = '{value}'"],
        time_constraint_start=datetime(2024, 2, 10),
        **monthly,
    )


@pytest.mark.parametrize(
    ("query", "theirs", "groups"),
    [
        (ask(Running(FARES, "year"), each("month")), "fares_ytd", ["metric_time__month"]),
        (ask(Running(FARES), each("day")), "running_fares", ["metric_time__day"]),
        (ask(Earlier(FARES, "year"), each("month")), "last_years_fares", ["metric_time__month"]),
        (ask(Moving(FARES, 7, "sum"), each("day")), "weekly_fares", ["metric_time__day"]),
        (ask(FARES, Group(part="year", fiscal=True)), "fares", ["metric_time__fiscal_year"]),
        (ask(FARES, each("day"), by("passes.tier")), "fares", ["metric_time__day", "rider__tier"]),
    ],
    ids=["to date", "running", "earlier", "moving", "fiscal", "versions"],
)
def test_parts_agree_with_the_declared_forms(transit, query, theirs, groups):
    """Wherever both give a value. MetricFlow also fills the periods with no rows."""
    parts = transit.current()
    request = MetricFlowQueryRequest.create(metric_names=[theirs], group_by_names=groups)
    sql = engine(parts.catalog.semantic_manifest).explain(request).sql_statement.sql
    expected = {row[:-1]: row[-1] for row in plain(parts.warehouse.run(sql, max_rows=10_000).rows)}
    compiled = parts.compiler.compile(query, TODAY).sql
    ours = {
        row[:-1]: row[-1] for row in plain(parts.warehouse.run(compiled, max_rows=10_000).rows) if row[-1]
    }
    assert len(ours) > 2
    assert ours == {group: expected.get(group) for group in ours}


def test_the_spec_without_measures(transit):
    """As dbt 1.12 writes it: a metric holds its own aggregation, and a time may have no grain."""
    catalog = transit.current().catalog
    manifest = json.loads(catalog.semantic_manifest)
    trips = next(model for model in manifest["semantic_models"] if model["name"] == "trips")
    trips |= {"measures": [], "dimensions": [each | {"type_params": None} for each in trips["dimensions"]]}
    aggregation = {"semantic_model": "trips", "agg": "sum", "agg_time_dimension": "started"}
    running = {"metric": {"name": "fares"}, "grain_to_date": "year", "period_agg": "last"}
    manifest["metrics"] = [
        {
            "name": "fares",
            "type": "simple",
            "type_params": {"expr": "fare", "metric_aggregation_params": aggregation},
        },
        {"name": "fares_ytd", "type": "cumulative", "type_params": {"cumulative_type_params": running}},
    ]
    compiler = compiler_for(replace(catalog, semantic_manifest=json.dumps(manifest)), "duckdb")
    query = ask(metric("fares"), metric("fares_ytd"), each("year"), during("2024-03-01", "2024-09-01"))
    rows = transit.current().warehouse.run(compiler.compile(query, TODAY).sql).rows
    assert plain(rows) == [("2024-01-01", 65, 75)]


@pytest.mark.parametrize("name", SAVED)
def test_example_saved_query(shop_pipeline, name):
    assert_agree(shop_pipeline, Query(saved_query=name), saved_query_name=name)


@pytest.mark.parametrize(
    "name", [each["name"] for each in yaml.safe_load(transit_project.SEMANTICS)["metrics"]]
)
def test_rarer_kinds_of_metric(transit, name):
    grain = {"over_first_day": "day", "northern_fares_per_joiner": "year"}.get(name, "month")
    assert_agree(
        transit,
        ask(metric(name), each(grain), PAST),
        metric_names=[name],
        group_by_names=[f"metric_time__{grain}"],
        time_constraint_end=UNTIL,
    )
