"""A result that is kept in a question file, so that a restatement fails with no second target."""

from decimal import Decimal
from typing import Any

from t2sql.answer import Answer
from t2sql.check.access.sensitivity import labels_in
from t2sql.errors import SetupError
from t2sql.history.entry import LogEntry
from t2sql.pipeline import Pipeline
from t2sql.present.cells import cell_text
from t2sql.present.shape import is_figure
from t2sql.query.types import Aggregate, MetricRef, Period
from t2sql.query.walk import measures_of, parts_of
from t2sql.verified.template import holds_dates
from t2sql.verify.runner import metrics_of

MAX_ROWS = 100


def rows_to_pin(pipeline: Pipeline, logged: LogEntry) -> list[dict[str, object]]:
    """The history keeps no rows, so the query runs again, under the role of whoever saves it."""
    if logged.status != "answered" or logged.sql is None:
        raise SetupError(f"That question gave no rows ({logged.status}), so there is nothing to pin.")
    answer = pipeline.run(
        logged.query or logged.trace["checked_sql"], today=logged.asked_on, trusted=logged.route != "llm"
    )
    if answer.status != "answered":
        raise SetupError(f"It cannot be pinned, because it no longer gives rows. {answer.summary}")
    _refuse_hidden_data(answer, pipeline)
    if not _is_closed(answer, pipeline):
        raise SetupError(
            "Only the result of a period that is over can be pinned: any other changes with new data. "
            'Ask for one, such as "in 2024".'
        )
    if answer.truncated or len(answer.rows) > MAX_ROWS:
        raise SetupError(f"At most {MAX_ROWS} rows can be pinned. Ask for a total, or for fewer groups.")
    if len(set(answer.columns)) < len(answer.columns):
        raise SetupError("Two of its columns have the same name, so it cannot be pinned. Rename one.")
    return [dict(zip(answer.columns, map(_stored, row), strict=True)) for row in answer.rows]


def _refuse_hidden_data(answer: Answer, pipeline: Pipeline) -> None:
    """Whatever the role may see, anyone can read the file."""
    access = pipeline.workspace.access
    catalog = access.catalog
    labelled = [
        *(
            f"{model}.{name}"
            for model, name in answer.columns_read
            if labels_in(access.sensitivity, model, name)
        ),
        *(name for name in answer.models if catalog.models[name].sensitivity),
        *(name for name in metrics_of(answer, catalog) if catalog.metrics[name].sensitivity),
    ]
    if labelled:
        raise SetupError(f"It reads {labelled[0]}, which has a sensitivity label, so it cannot be pinned.")


def _is_closed(answer: Answer, pipeline: Pipeline) -> bool:
    """Of SQL it is known only that it names a date, and not the clock."""
    query, sql = answer.query, (answer.sql or "").lower()
    if query is None or query.saved_query:
        return holds_dates(sql) and not any(word in sql for word in ("current_", "now(", "today("))
    today = pipeline.workspace.settings.current_date()
    query = pipeline.workspace.compiler.compile(query, answer.today or today).query or query
    parts = [
        it for each in measures_of(query) for it in parts_of(each) if isinstance(it, MetricRef | Aggregate)
    ]
    scopes = [(*query.where, *part.where) for part in parts] or [query.where]
    return all(any(isinstance(it, Period) and it.end and it.end <= today for it in each) for each in scopes)


def _stored(value: Any) -> object:
    """A number that YAML would read back with fewer digits, or as text, is stored as text."""
    if value is None or isinstance(value, bool | int):
        return value
    text = cell_text(value)
    if isinstance(value, float):
        text = cell_text(Decimal(f"{value:.15g}")) if is_figure(value) else text
    if is_figure(value) and "e" not in repr(float(text)) and Decimal(repr(float(text))) == Decimal(text):
        return float(text)
    return text
