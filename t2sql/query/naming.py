"""Names for result columns."""

import re

from t2sql.query.periods import DAY
from t2sql.query.reading import role_name, without_layer
from t2sql.query.rows import short_name
from t2sql.query.types import (
    Aggregate,
    Calculation,
    Change,
    Compare,
    Condition,
    Field,
    Group,
    Measure,
    MetricRef,
    Period,
    Share,
)

_PREFIXES = {"sum": "total", "avg": "average", "count_distinct": "distinct"}
_OPERATORS = {"+": "plus", "-": "minus", "*": "times", "/": "per"}
_PARTS = {
    "quarter": "quarter_of_year",
    "month": "month_of_year",
    "day": "day_of_month",
    "hour": "hour_of_day",
}


def group_names(group: Group, groups: tuple[Group, ...]) -> list[str]:
    """Best first."""
    unit = _PARTS.get(group.part, group.part) if group.part else group.grain
    field = group.field
    if not field:
        return [unit or "time"]
    if field.since:
        return [_column_name(field)]
    if unit:
        return [unit, f"{field.column}_{unit}"]
    owner = role_name(field.via[-1]) if field.via else without_layer(short_name(field.model))
    longer = field.column if field.column.startswith(owner) else f"{owner}_{field.column}"
    namesakes = [other for other in groups if other.field and _column_name(other.field) == field.column]
    return [longer] if len(namesakes) > 1 else [field.column]


def measure_name(measure: Measure) -> str:
    if isinstance(measure, MetricRef):
        return measure.name + _suffix(measure.where)
    if isinstance(measure, Aggregate):
        subject = _snake(
            _column_name(measure.field) if measure.field else without_layer(short_name(measure.model))
        )
        return _aggregated(measure.function, subject) + _suffix(measure.where)
    if isinstance(measure, Calculation):
        return f"{measure_name(measure.left)}_{_OPERATORS[measure.op]}_{measure_name(measure.right)}"
    inner = measure_name(measure.measure)
    if isinstance(measure, Share):
        return f"{inner}_share{_suffix(measure.where)}"
    if isinstance(measure, Change):
        return f"{inner}_{'growth' if measure.relative else 'change'}"
    per = "_".join(group_names(group, ())[0] for group in measure.per)
    return f"{_aggregated(measure.function, inner)}_per_{per}"


def _column_name(field: Field) -> str:
    since = field.since
    return f"{since.unit}s_from_{since.field.column}_to_{field.column}" if since else field.column


def _aggregated(function: str, subject: str) -> str:
    prefix = _PREFIXES.get(function, function)
    if function == "count":
        return f"{subject}_count"
    return subject if prefix in subject.split("_") else f"{prefix}_{subject}"


def _snake(name: str) -> str:
    """A quoted column may hold spaces and punctuation."""
    return "_".join(re.findall(r"\w+", name.lower())) or name


def _suffix(where: tuple[Condition, ...]) -> str:
    return "".join(f"_{word}" for word in map(_word_for, where[:2]) if word)


def _word_for(condition: Condition) -> str:
    if isinstance(condition, Period) and condition.start and condition.end:
        first, last = condition.start, condition.end - DAY
        if first.day == 1 == condition.end.day and first.year == last.year:
            span = last.month - first.month + 1
            if span in (1, 12):
                return f"{first:%Y}" if span == 12 else f"{first:%Y_%m}"
        return f"from_{first:%Y_%m_%d}"
    if isinstance(condition, Compare) and condition.op in ("=", "in") and len(condition.values) == 1:
        value = condition.values[0]
        word = condition.field.column if value is True else f"{value}"
        if re.fullmatch(r"[A-Za-z0-9_ ]+", word) and value is not False:
            return word.lower().replace(" ", "_")
    return "filtered"
