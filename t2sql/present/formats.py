"""An answer as JSON, CSV or Markdown."""

from typing import Any

from t2sql.answer import Answer
from t2sql.present.cells import json_value
from t2sql.present.explanation import explanation_data
from t2sql.present.proof import proof_line
from t2sql.present.tables import csv_text, markdown_code, markdown_table, markdown_text
from t2sql.query.wording import Wording

_AS_THEY_ARE = (
    *("question", "status", "route", "summary", "reading", "sql", "columns", "truncated", "notes", "failure"),
    *("choices", "missing", "confidence", "source", "parameters", "verdict", "fix", "proof", "models"),
    *("estimate", "dry_run", "query", "outputs", "attempts", "usage", "language", "id", "tied", "meanings"),
    *("reason_code", "is_follow_up", "whole_question"),
)


def answer_data(answer: Answer) -> dict[str, Any]:
    """The contract's fields and ours, for `to_json`."""
    from t2sql.check.render import claim_data, finding_data

    data = {name: getattr(answer, name) for name in _AS_THEY_ARE}
    findings = [finding_data(finding, answer.checked_sql or "") for finding in answer.findings]
    explanation = answer.explanation and explanation_data(answer.explanation)
    data |= {
        "proved": answer.proved,
        "assumed": [str(claim) for claim in answer.assumed],
        "claims": [claim_data(claim) for claim in answer.claims],
        "assurance": proof_line(answer) if answer.ok and answer.verdict else None,
    }
    return data | {"findings": findings, "rows": json_value(answer.rows), "explanation": explanation}


def answer_csv(answer: Answer, *, bom: bool = False) -> str:
    """A cut result ends in a row that says so: a file outlives any warning beside it."""
    ending = [[f"# {truncation_notice(answer)}"]] if answer.truncated else []
    return csv_text([answer.columns, *answer.rows, *ending], bom=bom)


def answer_markdown(answer: Answer, *, show_sql: bool = False) -> str:
    lead = "" if answer.ok else f"**{answer.status.capitalize()}.** "
    blocks = [f"### {markdown_text(answer.question)}"] if answer.route else []
    paragraphs = answer.summary.splitlines() if answer.is_overview else [answer.summary]
    blocks += [lead + markdown_text(paragraph) for paragraph in paragraphs]
    if answer.reading:
        blocks.append(f"Read as: {markdown_text(answer.reading)}")
    if answer.rows:
        blocks.append(markdown_table(answer.columns, answer.rows))
    if answer.truncated:
        blocks.append(f"**{truncation_notice(answer)}**")
    remarks = [*answer.choices, *answer.notes, *(f"{f.severity}: {f.message}" for f in answer.findings)]
    blocks.append("\n".join(f"- {markdown_text(remark)}" for remark in remarks))
    if answer.ok and answer.verdict:
        blocks.append(markdown_text(proof_line(answer)))
    if show_sql and answer.sql:
        blocks.append(markdown_code(answer.sql))
    if answer.fix:
        blocks += ["Fix:", markdown_code(answer.fix)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def truncation_notice(answer: Answer) -> str:
    key = "footer.truncated_one" if len(answer.rows) == 1 else "footer.truncated"
    return Wording(answer.language).say(key, count=f"{len(answer.rows):,}")
