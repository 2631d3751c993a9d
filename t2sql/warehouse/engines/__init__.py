"""A small class for each engine: how it estimates, limits, cancels and reports."""

from importlib import import_module

from t2sql.warehouse.engines.base import Engine

_CLASSES = {
    "bigquery": "BigQuery",
    "duckdb": "DuckDB",
    "postgres": "Postgres",
    "snowflake": "Snowflake",
    "spark": "Spark",
}


def engine_for(adapter: str) -> type[Engine]:
    module, name = (adapter, _CLASSES[adapter]) if adapter in _CLASSES else ("adapter", "AnyAdapter")
    engine: type[Engine] = getattr(import_module(f"{__name__}.{module}"), name)
    return engine
