"""The one call into MetricFlow."""

from importlib import import_module
from types import SimpleNamespace
from typing import Any, cast

from sqlglot import exp

from t2sql.catalog.definitions import definitions_of
from t2sql.catalog.types import Catalog
from t2sql.errors import Stop
from t2sql.files import digest
from t2sql.query.metrics.manifest import AS_OF, MetricRequest, trimmed_manifest
from t2sql.query.sql.dialect import Sql
from t2sql.query.sql.expressions import parsed

# By sqlglot's dialect: the dialect that MetricFlow writes, its engine, its renderer's module and class.
_DUCKDB = ("duckdb", "DUCKDB", "duckdb_renderer", "DuckDb")
_DATABRICKS = ("databricks", "DATABRICKS", "databricks", "Databricks")
_RENDERERS = {
    "athena": ("athena", "ATHENA", "athena", "Athena"),
    "bigquery": ("bigquery", "BIGQUERY", "big_query", "BigQuery"),
    "databricks": _DATABRICKS,
    "postgres": ("postgres", "POSTGRES", "postgres", "PostgresSQL"),
    "redshift": ("redshift", "REDSHIFT", "redshift", "Redshift"),
    "snowflake": ("snowflake", "SNOWFLAKE", "snowflake", "Snowflake"),
    "spark": _DATABRICKS,
    "trino": ("trino", "TRINO", "trino", "Trino"),
}


def metricflow_select(catalog: Catalog, request: MetricRequest, sql: Sql) -> exp.Select:
    """A request holds no value or date, so most questions find theirs cached, and import no MetricFlow."""
    dialect = _RENDERERS.get(catalog.dialect, _DUCKDB)[0]
    text = catalog.derived(f"metricflow-{digest(request)}", lambda: _compiled(catalog, request))
    select = cast(exp.Select, parsed(text, dialect))
    if dialect == "bigquery":
        for each in select.find_all(exp.Select):
            _group_by_expressions(each)
    for average in list(select.find_all(exp.Avg)):
        average.replace(sql.average(average.this))
    return select


def _compiled(catalog: Catalog, request: MetricRequest) -> str:
    from metricflow.engine.metricflow_engine import MetricFlowEngine, MetricFlowQueryRequest
    from metricflow.protocols.sql_client import SqlEngine
    from metricflow.sql.optimizer.optimization_levels import SqlOptimizationLevel
    from metricflow_semantics.model.dbt_manifest_parser import parse_manifest_from_dbt_generated_manifest
    from metricflow_semantics.model.semantic_manifest_lookup import SemanticManifestLookup

    _, engine, module, prefix = _RENDERERS.get(catalog.dialect, _DUCKDB)
    renderer = getattr(import_module(f"metricflow.sql.render.{module}"), f"{prefix}SqlPlanRenderer")()
    client: Any = SimpleNamespace(sql_engine_type=SqlEngine[engine], sql_plan_renderer=renderer)
    groups = [*request.entities, *(f"metric_time__{grain}" for grain in request.time_grains)]
    query = MetricFlowQueryRequest.create(
        saved_query_name=request.saved_query,
        metric_names=[*request.metrics, *[AS_OF] * request.as_of] or None,
        group_by_names=groups or None,
        where_constraints=list(request.filters) or None,
        # The next level shares one CTE between a model's measured rows and its use in a filter.
        sql_optimization_level=SqlOptimizationLevel.O4,
    )
    manifest = trimmed_manifest(definitions_of(catalog), request)
    try:
        lookup = SemanticManifestLookup(parse_manifest_from_dbt_generated_manifest(manifest))
        return MetricFlowEngine(lookup, client).explain(query).sql_statement.without_descriptions.sql
    except Exception as error:  # It reports a faulty definition with any type, even a bare assertion.
        subject = request.saved_query or ", ".join(request.metrics)
        detail = " ".join(str(error).split())[:500]
        raise Stop("refused", "unsupported", f"MetricFlow can't compile {subject}: {detail}") from error


def _group_by_expressions(select: exp.Select) -> None:
    """For BigQuery it groups by the output's names, which are about to change."""
    values = {column.alias_or_name: column.unalias() for column in select.expressions}
    for key in list(select.args["group"].expressions) if select.args.get("group") else []:
        key.replace(values.get(key.name, key).copy())
