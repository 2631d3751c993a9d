"""A small class for each engine: how it estimates, limits, cancels and reports."""

from importlib import import_module

from t2sql.warehouse.engines.base import Engine

_CLASSES = {
    "bigquery": "BigQuery",
    "databricks": "Databricks",
    "duckdb": "DuckDB",
    "postgres": "Postgres",
    "redshift": "Redshift",
    "snowflake": "Snowflake",
    "spark": "Spark",
    "trino": "Trino",
}


def engine_for(adapter: str) -> type[Engine]:
    module, name = (adapter, _CLASSES[adapter]) if adapter in _CLASSES else ("other", "OtherAdapter")
    engine: type[Engine] = getattr(import_module(f"{__name__}.{module}"), name)
    return engine
