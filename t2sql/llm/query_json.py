"""A `Query` to and from JSON."""

from dataclasses import fields, is_dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from t2sql.query.types import Query
from t2sql.settings.section import validated

MAX_DEPTH = 45


def query_from_json(data: object) -> Query:
    """Raises ValueError, naming the part at fault."""
    return validated(Query, _without_nulls(data, 0))


def query_to_json(node: Any) -> Any:
    """Leaves out what has its default value."""
    if is_dataclass(node):
        given = [f.name for f in fields(node) if f.name == "kind" or getattr(node, f.name) != f.default]
        return {name: query_to_json(getattr(node, name)) for name in given}
    if isinstance(node, tuple):
        return [query_to_json(each) for each in node]
    if isinstance(node, Decimal):
        return float(node)
    return node.isoformat() if isinstance(node, date) else node


def _without_nulls(data: object, depth: int) -> object:
    """Models write null for a key that they mean to leave out."""
    if depth > MAX_DEPTH:
        raise ValueError(f"it nests more than {MAX_DEPTH} levels deep")
    if isinstance(data, list):
        return [_without_nulls(each, depth + 1) for each in data]
    if isinstance(data, dict):
        return {key: _without_nulls(value, depth + 1) for key, value in data.items() if value is not None}
    return data
