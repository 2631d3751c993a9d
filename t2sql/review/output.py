"""Reviews as JSON, and as the Markdown summary of a pull request."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from t2sql.check.assumptions import Assumption
from t2sql.check.render import finding_data
from t2sql.present.cells import json_value
from t2sql.present.tables import markdown_code, markdown_table, markdown_text
from t2sql.review.examples.example import Example, Table
from t2sql.review.problems import ModelReview, Problem
from t2sql.text import counted, printable

MAX_MARKDOWN = 30_000  # GitHub takes 65,536 characters in a comment, which `t2sql verify` shares.
_MAX_LISTED = 30


def review_data(review: ModelReview, file: str) -> dict[str, Any]:
    grain = review.grain
    return {
        "verdict": review.verdict,
        "findings": [_problem_data(problem, review.text) for problem in review.problems],
        "fix": review.fix,
        "proof": list(review.proof),
        "models": list(review.reads),
        "file": file,
        "model": review.model,
        "keys": [
            {"columns": key.columns, "where": key.where, "status": key.status, "assumes": _needs(key.assumes)}
            for key in review.keys
        ],
        "grain": {
            "text": review.grain_line,
            "rows_of": grain.rows_of,
            "keys": grain.keys,
            "assumes": _needs(grain.assumes),
        },
        "reported_at": review.reported_at,
        "changed": review.is_changed,
    }


def outcome(reviews: Sequence[ModelReview]) -> str:
    """Of a change, in a sentence."""
    changed = sum(bool(review.is_changed) for review in reviews)
    if not reviews:
        return "No model has changed."
    errors = sum(problem.is_error for review in reviews for problem in review.problems)
    checked = f"Checked {counted(changed, 'changed model')}"
    checked += f" and {counted(len(reviews) - changed, 'other')}" * (changed < len(reviews))
    return f"{checked}: the change adds {counted(errors, 'error') if errors else 'no error'}."


def tally(verdicts: Sequence[str]) -> str:
    counts = ", ".join(f"{count} {verdict}" for verdict, count in Counter(verdicts).most_common())
    return f"Checked {len(verdicts)}: {counts or 'nothing was selected'}."


def summary_markdown(
    reviews: Sequence[ModelReview], name_of: Callable[[Path], str], *, is_change: bool
) -> str:
    """Errors first. What does not fit in a comment is counted, and never cut in the middle."""
    said = outcome(reviews) if is_change else tally([review.verdict for review in reviews])
    found = [(review, problem) for review in reviews for problem in review.problems]
    found.sort(key=lambda pair: (not pair[1].is_error, not pair[1].finding.causes))
    parts = [f"### t2sql check: {'failed' if any(it.fails for it in reviews) else 'passed'}", said]
    grains = _grains([review for review in reviews if review.is_changed is not False])
    room = MAX_MARKDOWN - len(grains) - 500
    for number, (review, problem) in enumerate(found):
        section = _problem_markdown(review, problem, name_of(review.path))
        if (room := room - len(section) - 2) < 0:
            parts.append(f"The log of the job has {counted(len(found) - number, 'more finding')}.")
            break
        parts.append(section)
    return "\n\n".join(filter(None, (*parts, grains))) + "\n"


def _problem_data(problem: Problem, text: str) -> dict[str, Any]:
    example = problem.example
    return finding_data(problem.finding, text) | {
        "assumes": _needs(problem.finding.assumes),
        "affects": problem.shared_with,
        "reaches": asdict(problem.reach),
        "example": example
        and {
            "rows_in": list(map(_table_data, example.rows_in)),
            "rows_out": _table_data(example.rows_out),
            "summary": example.summary,
            "unit_test": example.unit_test,
        },
    }


def _table_data(table: Table) -> dict[str, Any]:
    return {"name": table.name, "columns": table.columns, "rows": json_value(table.rows)}


def _needs(assumes: Sequence[Assumption]) -> list[dict[str, Any]]:
    return [
        {"model": it.model, "kind": it.kind, "columns": it.columns, "where": it.where(), "text": str(it)}
        for it in assumes
    ]


def _problem_markdown(review: ModelReview, problem: Problem, file: str) -> str:
    finding = problem.finding
    place = f"{file}:{problem.line}" if problem.line else file
    parts = [f"#### {finding.severity.title()} in {_text(place)} ({finding.code})", _text(finding.message)]
    if finding.span:
        start = review.text.rfind("\n", 0, finding.span.start) + 1
        lines = review.text[start:].split("\n")[: review.text.count("\n", start, finding.span.end - 1) + 1]
        parts.append(markdown_code("\n".join(line[:200] for line in lines[:6])))
    if problem.example:
        parts += _example_markdown(problem.example)
    advice = [f"**Next:** {_text(finding.help)}"] if finding.help else []
    parts.append("\n".join(f"- {each}" for each in (*map(_text, finding.notes), *advice)))
    return "\n\n".join(filter(None, parts))


def _example_markdown(example: Example) -> list[str]:
    parts = ["These rows pass their tests:"]
    for table in example.rows_in:
        parts += [f"**{_text(table.name)}**", markdown_table(table.columns, table.rows)]
    out = example.rows_out
    return [*parts, f"**{_text(out.name)}**: {_text(example.summary)}", markdown_table(out.columns, out.rows)]


def _grains(reviews: list[ModelReview]) -> str:
    if not reviews:
        return ""
    listed = sorted(reviews, key=lambda review: not review.fails)[:_MAX_LISTED]
    rows = [(it.model[:100], it.verdict, it.grain_line[:200]) for it in listed]
    title = f"The grain of {counted(len(listed), 'model')}" + f" of {len(reviews)}" * (
        len(listed) < len(reviews)
    )
    table = markdown_table(("Model", "Verdict", "Grain"), rows)
    return f"<details><summary>{title}</summary>\n\n{table}\n\n</details>"


def _text(text: str) -> str:
    """What stands between backticks stays code."""
    parts = " ".join(text.split()).split("`")
    if len(parts) % 2 == 0:
        return markdown_text("`".join(parts))
    return "".join(
        f"`{printable(it)}`" if at % 2 and it else markdown_text(it) for at, it in enumerate(parts)
    )
