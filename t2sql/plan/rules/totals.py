"""Sums and averages of plain columns that would run, but mean nothing."""

from datetime import timedelta

from t2sql.catalog.roles import naming
from t2sql.language.forms import has_word, name_words
from t2sql.plan import levels
from t2sql.plan.parts import Part, Reading
from t2sql.plan.rules.currencies import check_one_currency
from t2sql.plan.rules.money import check_no_metric
from t2sql.plan.rules.scopes import Conditions
from t2sql.query.types import Aggregate, Field, Group, Measure, Period, Query, Rollup


def check_total(reading: Reading, measure: Part, where: Conditions, groups: tuple[Group, ...] = ()) -> None:
    """A declared metric is the project's own word, and is not checked."""
    if measure.function == "count" and levels.is_snapshot(reading, measure.model):
        _check_one_date(reading, measure, where, groups)
    if not (measure.function and measure.column) or measure.function.startswith("count"):
        return
    model, column = reading.schema.model(measure.model), reading.column(measure)
    if not naming.is_quantity(column):
        return
    level = levels.is_level(reading, model.name, column)
    if measure.function == "sum":
        priced = naming.is_per_unit(column) and reading.schema.quantities(model.name)
        if priced or has_word(name_words(column.name), "never_summed"):
            raise reading.unfit(measure, "rate")
        if "owned" in measure.traits or not set(name_words(column.name)) <= set(
            name_words(reading.said(measure))
        ):
            check_no_metric(reading, measure, measure.column)
        if level:
            _check_one_date(reading, measure, where, groups)
    elif naming.is_summary(model):
        raise reading.misleading(measure, "summary", model=model.name)
    elif level and not has_word(name_words(column.name), "never_summed"):
        _check_one_series(reading, measure, where, groups)
    if naming.is_money(column):
        check_one_currency(reading, measure, where, groups)


def _check_one_date(reading: Reading, measure: Part, where: Conditions, groups: tuple[Group, ...]) -> None:
    if not _has_one_date(reading, measure, where, groups):
        raise reading.misleading(measure, "level")


def _check_one_series(reading: Reading, measure: Part, where: Conditions, groups: tuple[Group, ...]) -> None:
    """Over many things and many dates, "the average stock" may be that of one thing or of all together."""
    if _has_one_date(reading, measure, where, groups):
        return
    per_date = (*groups, Group(_date(reading, measure)))
    if _most(reading, Aggregate("count", measure.model), per_date, where) != 1:
        raise reading.misleading(measure, "level_average")


def _has_one_date(reading: Reading, measure: Part, where: Conditions, groups: tuple[Group, ...]) -> bool:
    """In each group: by the question's own words, or on the data, as a month has in a monthly table."""
    date = _date(reading, measure)
    if any(g.grain == "day" or (g.field == date and not (g.grain or g.part)) for g in groups):
        return True
    periods = [condition for condition in where if isinstance(condition, Period)]
    if any(period.start and period.end == period.start + timedelta(days=1) for period in periods):
        return True
    dates = Aggregate("count_distinct", date.model, date.column)
    return bool(periods or groups) and _most(reading, dates, groups, where) == 1


def _date(reading: Reading, measure: Part) -> Field:
    over = reading.column(measure).non_additive_over if measure.column else None
    return Field(measure.model, over or levels.dates_of(reading.schema.model(measure.model))[0])


def _most(reading: Reading, count: Measure, groups: tuple[Group, ...], where: Conditions) -> int | None:
    return reading.probes.count(Query((Rollup("max", count, groups) if groups else count,), where=where))
