"""Findings as a compiler would print them, as JSON, and as GitHub annotations."""

from typing import Any
from unicodedata import combining, east_asian_width

from t2sql.check.claims import Claim
from t2sql.check.report import Finding, Report, Span
from t2sql.text import one_line

WIDTH = 110  # of a quoted line of SQL
MAX_LINES = 4


def render_finding(finding: Finding, sql: str, file: str = "query") -> str:
    """Safe for a terminal."""
    lines = [f"{finding.severity}[{finding.code}]: {one_line(finding.message)}"]
    margin = " " * len(str(_place(sql, finding.span.end)[0] if finding.span else 0))
    if finding.span:
        line, column = _place(sql, finding.span.start)
        lines += [f"{margin}--> {one_line(file)}:{line}:{column}", f"{margin} |"]
        lines += _quoted(sql, finding.span, line, margin)
    labelled = [
        *(("note", note) for note in finding.notes),
        *([("help", finding.help)] if finding.help else ()),
    ]
    for label, text in labelled:
        lines.append(f"{margin} = {label}: " + f"\n{margin}         ".join(map(one_line, text.split("\n"))))
    return "\n".join(lines)


def report_data(report: Report, sql: str) -> dict[str, Any]:
    return {
        "verdict": report.verdict,
        "findings": [finding_data(finding, sql) for finding in report.findings],
        "fix": report.fix,
        "other_reading": report.other_reading,
        "proof": list(report.proof),
        "assumed": [str(claim) for claim in report.assumed],
        "claims": [claim_data(claim) for claim in report.claims],
        "models": list(report.models),
    }


def claim_data(claim: Claim) -> dict[str, Any]:
    return {
        "model": claim.model or None,
        "columns": list(claim.columns),
        "kind": claim.kind,
        "status": claim.status,
        "text": str(claim),
    }


def finding_data(finding: Finding, sql: str) -> dict[str, Any]:
    """Lines and columns count from 1. `start` and `end` are character offsets."""
    span = finding.span
    line, column = _place(sql, span.start) if span else (None, None)
    return {
        "code": finding.code,
        "severity": finding.severity,
        "message": finding.message,
        "line": line,
        "column": column,
        "start": span and span.start,
        "end": span and span.end,
        "notes": list(finding.notes),
        "help": finding.help,
    }


def annotation(finding: Finding, sql: str, file: str) -> str:
    """A workflow command, which GitHub shows beside the line."""
    properties: dict[str, object] = {"file": file, "title": f"t2sql {finding.code}"}
    if finding.span:
        (line, column), (last, end) = _place(sql, finding.span.start), _place(sql, finding.span.end - 1)
        properties |= {"line": line, "endLine": last} | (
            {"col": column, "endColumn": end} if line == last else {}
        )
    listed = ",".join(
        f"{key}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in properties.items()
    )
    text = "\n".join(filter(None, (finding.message, *finding.notes, finding.help)))
    return f"::{finding.severity} {listed}::{_escaped(text)}"


def _place(sql: str, offset: int) -> tuple[int, int]:
    return sql.count("\n", 0, offset) + 1, offset - sql.rfind("\n", 0, offset)


def _quoted(sql: str, span: Span, first_line: int, margin: str) -> list[str]:
    quoted, at = [], sql.rfind("\n", 0, span.start) + 1
    lines = sql[at:].split("\n")[: sql.count("\n", span.start, span.end - 1) + 1]
    for number, line in enumerate(lines[:MAX_LINES], first_line):
        start = max(span.start - at, len(line) - len(line.lstrip()))
        end = min(span.end - at, len(line.rstrip()))
        at += len(line) + 1
        left = max(0, start - WIDTH // 3) if len(line) > WIDTH and end > WIDTH else 0
        before = "..." * (left > 0) + _shown(line[left:start])
        marked = _shown(line[start : min(end, left + WIDTH)])
        after = _shown(line[min(end, left + WIDTH) : left + WIDTH].rstrip()) + "..." * (
            len(line) > left + WIDTH
        )
        quoted.append(f"{number:>{len(margin)}} | {before}{marked}{after}")
        quoted.append(f"{margin} | {' ' * _width(before)}{'^' * _width(marked)}".rstrip())
    return quoted + [f"{margin} | ..."] * (len(lines) > MAX_LINES)


def _shown(text: str) -> str:
    return one_line(text.replace("\t", "    "))


def _width(text: str) -> int:
    return sum(0 if combining(each) else 2 if east_asian_width(each) in "WF" else 1 for each in text)


def _escaped(text: str) -> str:
    return "%0A".join(one_line(line).replace("%", "%25") for line in text.split("\n"))
