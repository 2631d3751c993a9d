"""Timestamps that are instants, so that a time zone decides their day and hour."""

import re
from collections.abc import Iterable

from t2sql.catalog.types import Catalog, Column

_ZONED = re.compile(r"timestamp_?l?tz|with (local )?time zone|datetimeoffset")
_ALWAYS_ZONED = ("bigquery", "spark", "databricks")  # their plain TIMESTAMP is an instant


def is_zoned(column: Column, dialect: str) -> bool:
    name = (column.data_type or "").lower()
    return bool(_ZONED.search(name)) or (name == "timestamp" and dialect in _ALWAYS_ZONED)


def keeps_own_zone(column: Column, dialect: str) -> bool:
    """The session's zone then decides nothing, and the SQL must convert each value."""
    if dialect == "snowflake":
        return bool(re.match(r"timestamp_?tz|timestamp.* with time zone", (column.data_type or "").lower()))
    return dialect in ("trino", "athena") and is_zoned(column, dialect)


def zoned_among(catalog: Catalog, columns: Iterable[tuple[str, str]]) -> list[Column]:
    found = (catalog.models[model].field(name) for model, name in columns if model in catalog.models)
    return [column for column in found if column and is_zoned(column, catalog.dialect)]
