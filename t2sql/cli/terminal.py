"""An answer, for a person at a terminal."""

from shutil import get_terminal_size

from typer import style

from t2sql.answer import Answer
from t2sql.check.render import render_finding
from t2sql.present.chart import chart_of
from t2sql.present.drawing import draw
from t2sql.present.formats import truncation_notice
from t2sql.present.proof import proof_line
from t2sql.present.tables import numeric_columns, terminal_table
from t2sql.settings.limits import format_size
from t2sql.text import counted, one_line, printable

SHOWN_ROWS = 100
_COLOURS = {"clarify": "yellow", "refused": "yellow", "blocked": "red", "error": "red"}
_KOREAN = {
    "Read as": "해석",
    "For example": "예시",
    "To keep a choice as a term": "선택을 용어로 저장하려면",
    "Clarify": "확인 필요",
    "Refused": "답변 불가",
    "Blocked": "차단됨",
    "Error": "오류",
}


def answer_text(answer: Answer, *, show_sql: bool, titled: bool) -> str:
    title = [style(one_line(answer.question)[:200], bold=True, underline=True)] if titled else []
    blocks = [
        [*title, *_reading(answer)],
        _headline(answer),
        _table(answer),
        draw(chart, get_terminal_size().columns) if (chart := chart_of(answer)) else [],
        [printable(render_finding(finding, answer.checked_sql or "")) for finding in answer.findings],
        [style("This rewrite counts each row once:", bold=True), printable(answer.fix)] if answer.fix else [],
        [printable(answer.sql)] if show_sql and answer.sql else [],
        [style(printable(line), dim=True) for line in _footnotes(answer)],
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _reading(answer: Answer) -> list[str]:
    lines = [f"{_label('Read as', answer)}: {answer.reading}"] if answer.reading else []
    if answer.source:
        values = "".join(f", {name} = {value}" for name, value in answer.parameters.items())
        lines.append(f"Verified question: {answer.source} (confidence {answer.confidence:.0%}){values}")
    return [style(printable(line), dim=True) for line in lines]


def _headline(answer: Answer) -> list[str]:
    choices = [f"  {number}. {one_line(choice)}" for number, choice in enumerate(answer.choices, 1)]
    if answer.is_overview:
        examples = ["", f"{_label('For example', answer)}:", *choices] if choices else []
        return [printable(answer.summary), *examples]
    if answer.ok:
        return [style(printable(answer.summary), bold=True)] if answer.summary else []
    label = style(_label(answer.status.capitalize(), answer), fg=_COLOURS[answer.status], bold=True)
    told_below = any(finding.message == answer.summary for finding in answer.findings)
    lead = f"{label}: " + ("the query was not run." if told_below else printable(answer.summary))
    keep = f"{_label('To keep a choice as a term', answer)}: t2sql define --choice N"
    return [lead, *choices, *[style(keep, dim=True)] * any(answer.meanings)]


def _label(english: str, answer: Answer) -> str:
    return _KOREAN[english] if answer.language == "ko" else english


def _table(answer: Answer) -> list[str]:
    if answer.status != "answered" or not answer.columns:
        return []
    rows = [tuple(map(_without_noise, row)) for row in answer.rows[:SHOWN_ROWS]]
    lines = [terminal_table(answer.columns, rows, numeric_columns(answer.columns, rows))]
    if len(answer.rows) > len(rows):
        lines.append(f"... and {len(answer.rows) - len(rows):,} more rows. --format csv gives them all.")
    if answer.truncated:
        lines.append(style(truncation_notice(answer), fg="yellow", bold=True))
    return lines


def _without_noise(cell: object) -> object:
    """A sum of floats ends in digits that mean nothing, as 0.30000000000000004 does."""
    return float(f"{cell:.15g}") if isinstance(cell, float) and not cell.is_integer() else cell


def _footnotes(answer: Answer) -> list[str]:
    lines = list(answer.notes)
    if answer.ok and answer.verdict:
        lines.append(proof_line(answer))
    estimate = answer.estimate
    if answer.ok and estimate and estimate.scan_bytes is not None and (answer.dry_run or estimate.price_usd):
        price = f", about ${estimate.price_usd:,.4f}" if estimate.price_usd is not None else ""
        lines.append(f"Estimated scan: {format_size(estimate.scan_bytes)}{price}.")
    usage = answer.usage
    if usage.llm_calls:
        cost = "price unknown" if usage.cost_usd is None else f"${usage.cost_usd:.4f}"
        calls = counted(usage.llm_calls, "call")
        lines.append(f"LLM: {calls}, {usage.input_tokens + usage.output_tokens:,} tokens, {cost}.")
    return lines
