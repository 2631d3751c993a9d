"""Columns as the warehouse has them, from catalog.json or from asking it."""

from collections.abc import Sequence
from dataclasses import replace

from t2sql.catalog.types import Column, Model, needs_quotes

ObservedColumns = Sequence[tuple[str, str]]  # name, type

# These keep a quoted name's case and fold an unquoted one. The others ignore case.
_FOLDS = {"postgres": str.lower, "snowflake": str.upper, "oracle": str.upper}


def with_columns(model: Model, observed: ObservedColumns, dialect: str, *, current: bool = True) -> Model:
    """A list that may be out of date only adds what the model's declarations lack."""
    fold = _FOLDS.get(dialect, str)
    columns = {}
    lost = _lost_labels(model, observed) if current else ()
    for name, data_type in observed:
        known = model.columns.get(name.lower())
        if known is not None or current:
            quoted = needs_quotes(name) or fold(name) != name
            column = known or Column(name, may_replace=lost)
            column = replace(column, may_replace=lost) if column.may_replace and current else column
            kept = column.quoted and column.name == name
            columns[name.lower()] = replace(column, name=name, data_type=data_type, quoted=quoted or kept)
    if not current:
        return replace(model, columns=model.columns | columns)
    # A hidden column that is declared but not built yet must stay known as hidden.
    hidden = {
        key: column for key, column in model.columns.items() if column.sensitivity and key not in columns
    }
    return replace(model, columns=columns | hidden, columns_complete=True)


def _lost_labels(model: Model, observed: ObservedColumns) -> tuple[str, ...]:
    """Labelled columns that the table lacks. Such a column may be there under a new name."""
    labelled = [key for key, column in model.columns.items() if column.sensitivity]
    built = {name.lower().partition(".")[0] for name, _ in observed} if labelled else ()
    return tuple(key for key in labelled if key.partition(".")[0] not in built)
