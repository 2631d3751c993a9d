"""Entries as CSV."""

from collections.abc import Iterable, Iterator
from typing import Any

from t2sql.history.entry import FIELDS, LogEntry
from t2sql.present.tables import csv_text

_COLUMNS = (*(name for name in FIELDS if name != "trace"), "reason", "models", "verdict", "scan_bytes", "sql")


def csv_lines(entries: Iterable[LogEntry], *, bom: bool = False) -> Iterator[str]:
    yield csv_text([_COLUMNS], bom=bom)
    for entry in entries:
        yield csv_text([_row(entry)])


def _row(entry: LogEntry) -> list[Any]:
    values = entry.as_dict() | {"scan_bytes": (entry.trace["estimate"] or {}).get("scan_bytes")}
    values |= {name: "; ".join(values[name]) for name in ("domains", "missing", "models")}
    return [values[name] for name in _COLUMNS]
