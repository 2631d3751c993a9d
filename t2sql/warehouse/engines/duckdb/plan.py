"""Rows and bytes scanned, and the largest join, from DuckDB's EXPLAIN."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from t2sql.warehouse.results import Estimate

Node = dict[str, Any]

# Uncompressed bytes of a value. Text, lists and all else count as _WIDE.
_WIDTHS = {
    1: "boolean tinyint utinyint enum",
    2: "smallint usmallint",
    4: "integer uinteger float date",
    8: "bigint ubigint double decimal time timestamp timestamptz",
}
_WIDTH_OF = {kind: width for width, kinds in _WIDTHS.items() for kind in kinds.split()}
_WIDE = 16
# Leaves that hand on rows which the query has already read or holds as constants.
_NOT_SCANS = {"EMPTY_RESULT", "DUMMY_SCAN", "COLUMN_DATA_SCAN", "CTE_SCAN", "DELIM_SCAN", "REC_CTE_SCAN"}
_PASS_ON = {"CTE", "CTE_SCAN", "FILTER", "ORDER_BY", "PROJECTION", "STREAMING_WINDOW", "WINDOW"}
_EQUALITY_JOINS = {"HASH_JOIN", "LEFT_DELIM_JOIN", "RIGHT_DELIM_JOIN"}


class _Table(NamedTuple):
    rows: int  # before any filter
    widths: dict[str, int]  # by column


_UNKNOWN = _Table(0, {})


def estimate_query(cursor: Any, sql: str, unapplied: tuple[str, ...]) -> Estimate:
    nodes = [node for root in _explain(cursor, sql) for node in _walk(root)]
    _count_rows(nodes)
    joins = [node["rows"] for node in nodes if re.search("JOIN|CROSS_PRODUCT", node["name"])]
    scans = [node for node in nodes if not node["children"] and node["name"] not in _NOT_SCANS]
    join_rows = max(joins, default=None)
    if any(_stated_rows(scan) is None for scan in scans):
        note = "The scan limits did not apply, because DuckDB gave no size for a table."
        return Estimate(join_rows=join_rows, unapplied=(*unapplied, note))
    names = {scan["extra_info"].get("Table") for scan in scans} - {None}
    tables = {name: _describe(cursor, name) for name in names}
    scan_bytes = sum(_bytes(scan, tables.get(scan["extra_info"].get("Table"), _UNKNOWN)) for scan in scans)
    return Estimate(scan_bytes, sum(scan["rows"] for scan in scans), join_rows, unapplied=unapplied)


def _explain(cursor: Any, sql: str) -> list[Node]:
    plan: list[Node] = json.loads(cursor.execute(f"explain (format json) {sql}").fetchall()[-1][1])
    return plan


def _walk(node: Node) -> Iterator[Node]:
    """Children first."""
    node["name"] = node["name"].strip()
    for child in node["children"]:
        yield from _walk(child)
    yield node


def _stated_rows(node: Node) -> int | None:
    stated = node["extra_info"].get("Estimated Cardinality")
    return None if stated is None else int(stated)


def _count_rows(nodes: list[Node]) -> None:
    """Gives each node its `rows`, and says if they are `grouped`: one for each value of some keys."""
    ctes = {it["extra_info"].get("Table Index"): it["children"][0] for it in nodes if it["name"] == "CTE"}
    for node in nodes:
        name, children = node["name"], node["children"]
        source = children[-1] if name == "CTE" or len(children) == 1 else {}
        if name == "CTE_SCAN":
            source = ctes.get(node["extra_info"].get("CTE Index"), {})
        node["grouped"] = name.endswith("GROUP_BY") or name == "DELIM_SCAN" or source.get("grouped", False)
        node["rows"] = source["rows"] if name in _PASS_ON and "rows" in source else _rows(node)


def _rows(node: Node) -> int:
    """DuckDB's own figure, mended where it would refuse joins of small aggregates over a large table."""
    name, inputs = node["name"], [int(child["rows"]) for child in node["children"]]
    stated = _stated_rows(node) or sum(inputs)
    if name == "CROSS_PRODUCT":
        return math.prod(inputs)
    if name in ("UNGROUPED_AGGREGATE", "DUMMY_SCAN"):
        return 1
    if str(limit := node["extra_info"].get("Limit") or node["extra_info"].get("Top")).isdigit():
        return min(int(limit), sum(inputs))
    if name.endswith("GROUP_BY") and stated >= sum(inputs) // 2:
        return math.isqrt(sum(inputs))  # Half of the input, or all, is what it says when it has no idea.
    if name in _EQUALITY_JOINS and any(child["grouped"] for child in node["children"]):
        return min(stated, sum(inputs))
    if "JOIN" in name:
        return min(stated, max(math.prod(inputs), sum(inputs)))
    return stated


def _describe(cursor: Any, table: str) -> _Table:
    try:
        [root] = _explain(cursor, f"select * from {table}")
        columns = cursor.execute(f"select * from {table} limit 0").description
    except Exception:  # The plan may spell the name without its schema or its quotes.
        return _UNKNOWN
    widths = {
        name: _WIDTH_OF.get(re.split(r"[ (]", str(kind).lower())[0], _WIDE) for name, kind, *_ in columns
    }
    return _Table(_stated_rows(root) or 0, widths)


def _bytes(scan: Node, table: _Table) -> int:
    """A filter reads its columns for every row; the other columns are read for the rows that pass."""
    info, widths = scan["extra_info"], table.widths
    words = set(re.findall(r"\w+", str(info.get("Filters", ""))))
    filtered = {name for name in widths if words.issuperset(re.findall(r"\w+", name))}
    projections = info.get("Projections") or []
    projected = {projections} if isinstance(projections, str) else set(projections)
    rows: int = scan["rows"]
    width = sum(widths.get(name, _WIDE) for name in projected - filtered)
    size = max(table.rows, rows) * sum(widths[name] for name in filtered) + rows * width
    return size or rows  # `count(*)` reads no column.
