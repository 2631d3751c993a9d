"""An answer for the browser. Cells go as text: JavaScript would read a 20-digit decimal as a float."""

from dataclasses import replace
from datetime import date
from typing import Any

from t2sql.answer import Answer
from t2sql.present.cells import cell_text
from t2sql.present.chart import chart_of
from t2sql.present.formats import answer_csv, answer_data
from t2sql.present.shape import Shape, is_figure
from t2sql.present.tables import numeric_columns


def answer_view(answer: Answer) -> dict[str, Any]:
    """It holds its CSV, so that a download is of the rows that were shown and runs nothing again."""
    data = answer_data(answer)
    del data["rows"], data["query"]
    headings = tuple(it.name if it.role == "detail" else it.label for it in answer.outputs) or answer.columns
    return data | {
        "table": _table(answer, headings),
        "chart": chart_of(answer) if answer.rows else None,
        "csv": answer_csv(replace(answer, columns=headings), bom=True),
    }


def _table(answer: Answer, headings: tuple[str, ...]) -> dict[str, Any]:
    """A cell is null, its text, or its text for reading and its exact text."""
    shape = Shape.of(answer)

    def cell(value: Any, at: int) -> str | tuple[str, str] | None:
        if value is None:
            return None
        exact = cell_text(value)
        # What a column of free SQL means is only a guess, so it is shown as it is.
        shown = _for_reading(shape, value, at) if answer.outputs else exact
        return exact if shown == exact else (shown, exact)

    numeric = numeric_columns(answer.columns, answer.rows)
    names_rows = shape.columns("group", "time") if answer.outputs else []
    return {
        "columns": [
            {"name": headings[at], "numeric": is_so and at not in names_rows}
            for at, is_so in enumerate(numeric)
        ],
        "rows": [[cell(value, at) for at, value in enumerate(row)] for row in answer.rows],
        "missing": shape.words.say("summary.missing"),
    }


def _for_reading(shape: Shape, value: Any, at: int) -> str:
    """A group has the name that the chart and the summary give it."""
    output = shape.outputs[at]
    if output.role == "measure" and is_figure(value):
        rounded = output.fraction or isinstance(value, float)
        return shape.text(value, at) if rounded else f"{value:,}" if isinstance(value, int) else f"{value:,f}"
    is_named = output.role == "group" or (isinstance(value, date) and output.grain)
    return shape.text(value, at) if is_named else cell_text(value)
