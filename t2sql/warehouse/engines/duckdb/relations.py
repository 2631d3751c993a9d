"""What DuckDB's catalog says of one relation."""

import re
from typing import Any

from t2sql.warehouse.results import Constraints
from t2sql.warehouse.statement import text_literal
from t2sql.warehouse.versions import Name, is_volatile


def in_schema(database: str | None, schema: str) -> str:
    """A condition for DuckDB's catalog functions."""
    catalog = text_literal(database) if database else "current_database()"
    return f"lower(database_name) = lower({catalog}) and lower(schema_name) = lower({text_literal(schema)})"


def constraints_of(cursor: Any, name: Name) -> Constraints:
    rows = cursor.execute(
        "select constraint_type, constraint_column_names from duckdb_constraints() "
        f"where {_is_named(name, 'table_name')}"
    ).fetchall()
    return Constraints.of(
        (columns for kind, columns in rows if kind in ("PRIMARY KEY", "UNIQUE")),
        (columns[0] for kind, columns in rows if kind == "NOT NULL"),
    )


def is_view(cursor: Any, name: Name) -> bool:
    return bool(
        cursor.execute(f"select 1 from duckdb_views() where {_is_named(name, 'view_name')}").fetchall()
    )


def volatile_views(cursor: Any) -> frozenset[str]:
    """Views that read the clock or chance, and those that mention such a view or macro."""
    definitions = cursor.execute("select view_name, sql from duckdb_views() where not internal").fetchall()
    macros = "select function_name, macro_definition from duckdb_functions() where not internal"
    definitions += cursor.execute(macros).fetchall()
    words = [(name.lower(), set(re.findall(r"\w+", (sql or "").lower()))) for name, sql in definitions]
    volatile: set[str] = set()
    new = {name.lower() for name, sql in definitions if is_volatile(sql or "")}
    while new:
        volatile |= new
        spelled = [set(re.findall(r"\w+", name)) for name in new]
        new = {name for name, used in words if any(parts <= used for parts in spelled)} - volatile
    return frozenset(volatile)


def _is_named(name: Name, column: str) -> str:
    *database, schema, table = name
    return f"{in_schema(''.join(database), schema)} and lower({column}) = lower({text_literal(table)})"
