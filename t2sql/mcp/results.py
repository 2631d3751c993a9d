"""Answers and reports for an agent: JSON with every digit, and nothing that is empty or that it sent."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from mcp.types import CallToolResult, TextContent

from t2sql.answer import Answer
from t2sql.check.render import report_data
from t2sql.check.report import Report
from t2sql.llm import HOW_TO_ADD
from t2sql.present.cells import to_json
from t2sql.present.formats import answer_data

MAX_ROW_CHARACTERS = 40_000

_KEPT = (
    *("id", "status", "failure", "summary", "reading", "source", "parameters", "choices", "missing"),
    *("columns", "verdict", "findings", "fix", "proved", "assumed", "assurance", "explanation"),
)
_INSTEAD = "Use `search` and `describe`, then write it with `query` or `run`."


def answer_result(answer: Answer, max_rows: int) -> CallToolResult:
    """Text alone: clients read structured content through floats, which drops digits."""
    whole = answer_data(answer)
    data = {name: whole[name] for name in _KEPT}
    # The agent is an LLM itself, so it needs no advice on adding one.
    data["notes"] = [_INSTEAD if note == HOW_TO_ADD else note for note in answer.notes]
    if answer.checked_sql != answer.question:
        data["sql"] = answer.sql
    if answer.dry_run and answer.estimate:
        data["estimate"] = _without_blanks(vars(answer.estimate))
    data = _compact(data)
    if answer.ok and not answer.dry_run:
        data |= _rows(whole["rows"], max_rows, cut=answer.truncated)
    return CallToolResult(content=[TextContent(text=to_json(data))], is_error=not answer.ok)


def report_text(report: Report, sql: str) -> str:
    return to_json(_compact(report_data(report, sql) | {"claims": None}))


def _rows(rows: Sequence[Any], max_rows: int, *, cut: bool) -> dict[str, object]:
    sizes = list(accumulate(len(to_json(row)) for row in rows[:max_rows]))
    shown = rows[: bisect_right(sizes, MAX_ROW_CHARACTERS)]
    if not cut and len(shown) == len(rows):
        return {"rows": shown, "truncated": False}
    warning = (
        f"These are the first {len(shown):,} of {'more than ' * cut}{len(rows):,} rows. Do not total them: "
        "aggregate or filter in the query" + (", or raise max_rows." if len(shown) == max_rows else ".")
    )
    return {"rows": shown, "truncated": True, "warning": warning}


def _compact(data: dict[str, Any]) -> dict[str, Any]:
    """Drops each finding's offsets, which repeat its line and column."""
    findings = [_without_blanks(each | {"start": None, "end": None}) for each in data["findings"]]
    return _without_blanks(data | {"findings": findings})


def _without_blanks(data: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in data.items() if value or value == 0}
