"""Sums and averages of plain columns that would run, but mean nothing."""

from datetime import timedelta

from t2sql.plan import naming
from t2sql.plan.forms import has_word, name_words
from t2sql.plan.parts import Part, Reading
from t2sql.plan.rules.scopes import Conditions
from t2sql.plan.tokens import words_of
from t2sql.query.types import Group, Period
from t2sql.query.walk import fields_of


def check_total(reading: Reading, measure: Part, where: Conditions, groups: tuple[Group, ...] = ()) -> None:
    """A declared metric is the project's own word, and is not checked."""
    if not measure.function:
        return
    model = reading.schema.model(measure.model)
    if measure.function == "count" and naming.is_snapshot(model):
        _check_one_date(reading, measure, where, groups)
    if not measure.column or measure.function.startswith("count"):
        return
    column = reading.column(measure)
    words = name_words(column.name)
    if column.non_additive_over:
        _check_one_date(reading, measure, where, groups)
    if measure.function == "sum":
        if has_word(words, "never_summed"):
            raise reading.unfit(measure, "rate")
        level = has_word((*words, *words_of(column.description)), "levels")
        if naming.is_snapshot(model) or (level and _is_periodic(reading, measure.model)):
            _check_one_date(reading, measure, where, groups)
    elif naming.is_summary(model) and naming.is_quantity(column):
        raise reading.unfit(measure, "summary", model=model.name)
    if naming.is_money(column) and not has_word([word for word in words if word != "cents"], "money_units"):
        _check_one_currency(reading, measure, where, groups)


def _is_periodic(reading: Reading, model: str) -> bool:
    owner = reading.schema.model(model)
    times = {name for name, column in owner.columns.items() if naming.is_time(column)}
    keyed = any(not key.isdisjoint(times) for key in reading.schema.graph.links.keys(model))
    return bool(times) and (keyed or has_word(name_words(model), "periodic"))


def _check_one_date(reading: Reading, measure: Part, where: Conditions, groups: tuple[Group, ...]) -> None:
    """A table with a row for each thing on each date adds up within a date only."""
    dates = [group for group in groups if group.field and not (group.grain or group.part)]
    daily = any(g.grain == "day" for g in groups) or any(
        g.field and naming.is_time(reading.schema.graph.column(g.field)) for g in dates
    )
    if not daily and not any(map(is_one_day, where)):
        raise reading.unfit(measure, "level")


def _is_mixed(values: list[str] | None) -> bool:
    return values is None or len(values) > 1


def is_one_day(condition: object) -> bool:
    return isinstance(condition, Period) and bool(
        condition.start and condition.end == condition.start + timedelta(days=1)
    )


def _check_one_currency(
    reading: Reading, measure: Part, where: Conditions, groups: tuple[Group, ...]
) -> None:
    fields = [
        *(group.field for group in groups),
        *(f for c in where if c.kind == "compare" and c.op == "=" for f in fields_of(c)),
    ]
    for name in reading.schema.model(measure.model).columns:
        unit = name_words(name) in (("currency",), ("currency", "code"))
        if (
            unit
            and not any(field and field.column == name for field in fields)
            and _is_mixed(reading.probes.values.column(measure.model, name))
        ):
            decline = reading.unfit(measure, "currencies")
            by = reading.words.ask(
                "by",
                measure=reading.text.rstrip("?. "),
                group=reading.name(measure.model, name),
            )
            decline.questions = (by,)
            raise decline
