"""Rows as a terminal table, as CSV and as Markdown. A cell stays text in each."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

from t2sql.present.cells import cell_text, is_number
from t2sql.text import one_line, printable

Rows = Sequence[Sequence[Any]]

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<!\w)_|_(?!\w)|^#|^[-+](?= )")


def terminal_table(columns: Sequence[str], rows: Rows, numeric: Sequence[bool] | None = None) -> str:
    """Never cuts or wraps a cell: half a number reads as another number."""
    from rich.cells import cell_len

    lines = [[one_line(name) for name in columns], *([one_line(_shown(v)) for v in row] for row in rows)]
    widths = [max(map(cell_len, cells)) for cells in zip(*lines, strict=True)]
    lines.insert(1, ["─" * width for width in widths])
    right = numeric or numeric_columns(columns, rows)

    def padded(text: str, at: int) -> str:
        space = " " * (widths[at] - cell_len(text))
        return space + text if right[at] else text + space

    return "\n".join("  ".join(padded(text, at) for at, text in enumerate(line)).rstrip() for line in lines)


def csv_text(rows: Iterable[Sequence[Any]], *, bom: bool = False) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    output = io.StringIO()
    csv.writer(output).writerows([_csv_cell(value) for value in row] for row in rows)
    return "\ufeff" * bom + output.getvalue()


def markdown_table(columns: Sequence[str], rows: Rows, numeric: Sequence[bool] | None = None) -> str:
    rule = ["---:" if right else "---" for right in numeric or numeric_columns(columns, rows)]
    head, *body = ([markdown_text(_shown(value)) for value in row] for row in (columns, *rows))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (head, rule, *body))


def markdown_text(text: str) -> str:
    escaped = _MARKUP.sub(r"\\\g<0>", one_line(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def markdown_code(code: str, language: str = "sql") -> str:
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", code)))
    return f"{fence}{language}\n{printable(code)}\n{fence}"


def numeric_columns(columns: Sequence[str], rows: Rows) -> list[bool]:
    return [any(is_number(row[at]) for row in rows) for at in range(len(columns))]


def _shown(value: Any) -> str:
    return "NULL" if value is None else cell_text(value)


def _csv_cell(value: Any) -> str:
    text = cell_text(value)
    if is_number(value):
        return text
    return "'" * bool(_FORMULA.match(text)) + "\r\n".join(map(printable, text.split("\r\n")))
