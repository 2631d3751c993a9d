"""A `Query` to and from JSON."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from datetime import date
from decimal import Decimal
from typing import Any, get_args

from t2sql.query.types import Condition, Measure, Query
from t2sql.settings.section import validated

MAX_DEPTH = 30

_KINDS = {node.kind: node for node in (*get_args(Condition), *get_args(Measure))}


def query_from_json(data: object) -> Query:
    """Raises ValueError, naming the part at fault."""
    return validated(Query, _built(data, "query", 0))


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


def nodes_of(node: Any) -> Iterator[Any]:
    if is_dataclass(node):
        yield node
        node = tuple(vars(node).values())
    if isinstance(node, tuple):
        for each in node:
            yield from nodes_of(each)


def _built(data: object, key: str, depth: int) -> object:
    """Builds inner nodes first, each by its `kind`. Left to itself, pydantic tries every kind at every
    level, reports the faults of all of them, and takes a `not` without its kind for an `any_of`."""
    if depth > MAX_DEPTH:
        raise ValueError(f"it nests more than {MAX_DEPTH} levels deep")
    if isinstance(data, list):
        return [_built(each, key, depth + 1) for each in data]
    if not isinstance(data, dict):
        return data
    parts = {name: _built(value, name, depth + 1) for name, value in data.items() if value is not None}
    if "kind" not in parts and key not in ("measure", "measures", "where", "conditions"):
        return parts
    kind = str(parts.get("kind"))
    if kind not in _KINDS:
        raise ValueError(f"under {key}, `kind` should be one of {', '.join(_KINDS)}")
    try:
        return validated(_KINDS[kind], parts)
    except ValueError as error:
        raise ValueError(f"in a {kind} under {key}, {error}") from None
