"""An example as a dbt unit test, which fails until the model gives each row or amount once."""

import re
from collections.abc import Callable, Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import yaml
from sqlglot import exp

from t2sql.catalog.calls import call_of
from t2sql.catalog.types import Catalog, Model
from t2sql.files import digest
from t2sql.review.examples.example import Table
from t2sql.review.examples.values import Types

MAX_ROWS = 20

TypesOf = Callable[[str], Types]


def unit_test(
    catalog: Catalog, given: Sequence[Table], expected: Table, summary: str, types_of: TypesOf
) -> str | None:
    """The text of a YAML file. None if the rows are too many, or hold what a fixture can't."""
    model, tables = catalog.models[expected.name], {table.name: table for table in given}
    inputs = [tables.get(name, Table(name, (), ())) for name in dict.fromkeys(model.parents)]
    if model.installed or model.kind != "model" or not all(map(_fits_a_fixture, (*inputs, expected))):
        return None
    _, _, name, *version = model.unique_id.split(".")
    fixtures = [_fixture(catalog.models[table.name], table, catalog.dialect, types_of) for table in inputs]
    test = {
        "name": f"{name}_has_no_repeats_{digest(fixtures, expected)[:6]}",
        "description": re.sub("[{}]", "", f"Written by t2sql check, when {summary[0].lower()}{summary[1:]}"),
        "model": name,
        "versions": version and {"include": [".".join(version).removeprefix("v")]},
        "overrides": model.materialized == "incremental" and {"macros": {"is_incremental": False}},
        "given": fixtures,
        "expect": {"rows": _rows(expected)},
    }
    data = {"unit_tests": [{key: value for key, value in test.items() if value}]}
    return yaml.safe_dump(data, sort_keys=False, default_flow_style=None, allow_unicode=True, width=110)


def _fixture(model: Model, table: Table, dialect: str, types_of: TypesOf) -> dict[str, Any]:
    if model.relation:
        return {"input": call_of(model), "rows": _rows(table)}
    # dbt can't look up the columns of an ephemeral model, so its fixture must be SQL that has them all.
    selects = (
        exp.select(
            *(
                exp.alias_(
                    exp.cast(exp.convert(row.get(column)), kind, dialect="duckdb") if kind else exp.null(),
                    column,
                )
                for column, kind in types_of(model.name).items()
            )
        ).where(None if row else exp.Literal.number(1).eq(0))
        for row in table.records or [{}]
    )
    sql = " union all ".join(select.sql(dialect) for select in selects)
    return {"input": call_of(model), "format": "sql", "rows": sql}


def _rows(table: Table) -> list[dict[str, Any]]:
    return [{column: _plain(value) for column, value in row.items()} for row in table.records]


def _plain(value: Any) -> Any:
    if isinstance(value, Decimal):
        return float(value)
    return (
        value.isoformat(" ")
        if isinstance(value, datetime)
        else str(value)
        if isinstance(value, date)
        else value
    )


def _fits_a_fixture(table: Table) -> bool:
    values = [value for row in table.rows for value in row if value is not None]
    is_plain = all(isinstance(value, str | int | float | Decimal | date) for value in values)
    return len(table.rows) <= MAX_ROWS and is_plain and not any("{" in str(value) for value in values)
