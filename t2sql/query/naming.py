"""Names for result columns."""

import re

from t2sql.query.catalog_names import role_name, without_layer
from t2sql.query.periods import DAY
from t2sql.query.types import (
    Aggregate,
    Arithmetic,
    Buckets,
    Calculation,
    Change,
    Compare,
    Condition,
    Earlier,
    Field,
    Group,
    Measure,
    MetricRef,
    Moving,
    Number,
    Operand,
    Per,
    Period,
    Previous,
    Rank,
    Rollup,
    Running,
    Share,
)

_PREFIXES = {"sum": "total", "avg": "average", "count_distinct": "distinct"}
_OPERATORS = {"+": "plus", "-": "minus", "*": "times", "/": "per"}
_KINDS = {"labels": "label", "position": "row_position"}
_PARTS = {
    "quarter": "quarter_of_year",
    "month": "month_of_year",
    "day": "day_of_month",
    "hour": "hour_of_day",
}


def group_names(group: Group, groups: tuple[Group, ...]) -> list[str]:
    """Best first."""
    unit = _PARTS.get(group.part, group.part) if group.part else group.grain
    unit, field = f"fiscal_{unit}" if group.fiscal else unit, group.field
    if not field:
        return [unit or "time"]
    if field.since or field.formula:
        return [f"{field_name(field)}_{unit}" if unit else field_name(field)]
    if unit:
        return [unit, f"{field.column}_{unit}"]
    owner = role_name(field.via[-1]) if field.via else without_layer(short_name(field.model))
    longer = field.column if field.column.startswith(owner) else f"{owner}_{field.column}"
    namesakes = [other for other in groups if other.field and field_name(other.field) == field.column]
    return [longer] if len(namesakes) > 1 else [field.column]


def measure_name(measure: Measure) -> str:
    if isinstance(measure, MetricRef):
        return measure.name + _suffix(measure.where)
    if isinstance(measure, Aggregate):
        subject = _snake(
            field_name(measure.field) if measure.field else without_layer(short_name(measure.model))
        )
        return _aggregated(measure, subject) + _suffix(measure.where)
    if isinstance(measure, Calculation):
        return f"{_side_name(measure.left)}_{_OPERATORS[measure.op]}_{_side_name(measure.right)}"
    inner = measure_name(measure.measure)
    if isinstance(measure, Share):
        return f"{inner}_share{_suffix(measure.where)}"
    if isinstance(measure, Change):
        return f"{inner}_{'growth' if measure.relative else 'change'}"
    if isinstance(measure, Earlier):
        return (
            f"{inner}_previous_{measure.grain}"
            if measure.count == 1
            else f"{inner}_{measure.count}_{measure.grain}s_ago"
        )
    if isinstance(measure, Running):
        return f"{measure.restart}_to_date_{inner}" if measure.restart else f"running_{inner}"
    if isinstance(measure, Moving):
        return f"{inner}_moving_{measure.function}_{measure.periods}"
    if isinstance(measure, Rank):
        return f"{inner}_{'tile' if measure.tiles else 'rank'}"
    per = "_".join(group_names(group, ())[0] for group in measure.per)
    return f"{_aggregated(measure, inner)}_per_{per}"


def short_name(model: str) -> str:
    return model.replace(".", "_")


def field_name(field: Field) -> str:
    own = field.column or (_operand_name(field.formula) if field.formula else "")
    return f"{field.since.unit}s_from_{field_name(field.since.field)}_to_{own}" if field.since else own


def _side_name(side: Measure | Number) -> str:
    return _snake(str(side)) if isinstance(side, Number) else measure_name(side)


def _operand_name(operand: Operand) -> str:
    match operand:
        case Field():
            return field_name(operand)
        case Arithmetic():
            return f"{_operand_name(operand.left)}_{_OPERATORS[operand.op]}_{_operand_name(operand.right)}"
        case Buckets():
            return f"{_operand_name(operand.value)}_band"
        case Per():
            return measure_name(operand.measure)
        case Previous():
            return f"{'next' if operand.descending else 'previous'}_{field_name(operand.value)}"
    return _side_name(operand) if isinstance(operand, Number) else _KINDS.get(operand.kind, operand.kind)


def _aggregated(measure: Aggregate | Rollup, subject: str) -> str:
    function = measure.function
    prefix = _PREFIXES.get(function, function)
    if measure.percentile is not None:
        prefix = _snake(f"p{float(measure.percentile) * 100:g}")
    if function == "count":
        return f"{subject}_count"
    return subject if prefix in subject.split("_") else f"{prefix}_{subject}"


def _snake(name: str) -> str:
    """A quoted column may hold spaces and punctuation."""
    return "_".join(re.findall(r"\w+", name.lower())) or name


def _suffix(where: tuple[Condition, ...]) -> str:
    return "".join(f"_{word}" for word in map(_word_for, where[:2]) if word)


def _word_for(condition: Condition) -> str:
    if isinstance(condition, Period) and condition.fiscal:
        return "_q".join(map(str, (f"fy{condition.fiscal.year}", *condition.fiscal.quarters)))
    if isinstance(condition, Period) and condition.start and condition.end:
        first, last = condition.start, condition.end - DAY
        if first.day == 1 == condition.end.day and first.year == last.year:
            span = last.month - first.month + 1
            if span in (1, 12):
                return f"{first:%Y}" if span == 12 else f"{first:%Y_%m}"
        return f"from_{first:%Y_%m_%d}"
    if isinstance(condition, Compare) and condition.op in ("=", "in") and len(condition.values) == 1:
        value = condition.values[0]
        word = field_name(condition.field) if value is True else f"{value}"
        if re.fullmatch(r"[A-Za-z0-9_ ]+", word) and value is not False:
            return word.lower().replace(" ", "_")
    if isinstance(condition, Compare) and condition.op == "not_null" and condition.field.formula:
        return condition.field.column
    return "filtered"
