"""Sums and averages of plain columns that would run, but mean nothing. A dbt metric is not checked."""

from __future__ import annotations

from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING

from t2sql.catalog.glossary import FILE_NAME
from t2sql.catalog.roles import naming
from t2sql.catalog.roles.levels import Level, level_of, snapshot_of
from t2sql.catalog.types import Metric
from t2sql.language.forms import has_word, name_words, term_key
from t2sql.plan.meaning import Word
from t2sql.plan.resolve.reading import Reading
from t2sql.query.types import Aggregate, Calculation, Change, Field, Group, Measure, Period, Query, Rollup
from t2sql.query.walk import nodes_of

if TYPE_CHECKING:
    from t2sql.plan.resolve.measures import Measured


def check(reading: Reading, found: Measured) -> None:
    found = _by_step(reading, found)
    measure, word, metric = found.measure, found.word, reading.schema.metric(found.measure)
    if metric and metric.path == FILE_NAME and metric.type == "simple":
        _check_defined(reading, found, metric)
    if not isinstance(measure, Aggregate) or measure.since or measure.formula:
        return
    model = reading.schema.model(measure.model)
    if measure.function == "count" or not measure.column:
        if (
            (snapshot := snapshot_of(model))
            and (snapshot.basis != "possible" or _is_calendar(snapshot))
            and not _is_one_date(reading, found, snapshot)
        ):
            reading.doubt("level", word)
        return
    column = reading.schema.column(measure.model, measure.column)
    if measure.function == "count_distinct" or not naming.is_quantity(column):
        return
    level, is_rate = level_of(model, column), has_word(name_words(column.name), "never_summed")
    if measure.function == "sum":
        if is_rate or (naming.is_per_unit(column) and reading.schema.quantities(model.name)):
            reading.doubt("rate", word, [reading.ask("average", term=word.text)])
        elif (
            level and not _is_one_date(reading, found, level) and _repeats_things(reading, model.name, level)
        ):
            reading.doubt("level", word)
    elif naming.is_summary(model):
        reading.doubt("summary", word, model=model.name)
    elif level and not is_rate and not _is_one_date(reading, found, level):
        # Over many things and many dates, "the average stock" may be that of one thing or of all together.
        per_date = (*found.groups, Group(Field(model.name, level.over)))
        most = _most(reading, Aggregate("count", model.name), per_date, found)
        if most != 1 and _repeats_things(reading, model.name, level):
            reading.doubt("level_average", word)


def _by_step(reading: Reading, found: Measured) -> Measured:
    """A change is taken between the totals of single periods, whether or not the question groups by them."""
    if any(it.grain for it in found.groups):
        return found
    steps = (Group(None, it.grain) for it in nodes_of(reading.query) if isinstance(it, Change))
    return found._replace(groups=(*found.groups, *dict.fromkeys(steps)))


def _check_defined(reading: Reading, found: Measured, metric: Metric) -> None:
    """A glossary has no way to say that a measure holds for one date only, as a semantic layer has."""
    first = metric.measures[0]
    model = reading.schema.model(first.model)
    column = model.columns.get(first.expression)
    if first.agg == "count" and has_word(name_words(metric.name), "levels"):
        level = snapshot_of(model)
    else:
        level = level_of(model, column) if first.agg == "sum" and column else None
    if not level or (level.basis == "possible" and not snapshot_of(model)):
        return
    date = Field(model.name, first.time_column or level.over)
    where = (replace(it, field=it.field or date) if isinstance(it, Period) else it for it in found.where)
    groups = (replace(it, field=it.field or date) for it in found.groups)
    dated = found._replace(where=tuple(where), groups=tuple(groups))
    if not _is_one_date(reading, dated, level) and _repeats_things(reading, model.name, level):
        reading.doubt("level", found.word)


def check_one_row_each(reading: Reading, word: Word, model: str) -> None:
    """Where a `form_reply_id` repeats, the rows of `replies` may be the parts of replies."""
    schema, noun = reading.schema, term_key(name_words(word.text)[-1:])
    linked = {it.child_columns[0] for it in schema.graph.links.to_parents(model) if it.parent == model}
    for name, column in schema.model(model).columns.items():
        is_own = naming.is_identifier(column) and term_key(name_words(name)[-2:-1]) == noun
        if is_own and name not in linked and (name,) != schema.key(model):
            rows, filled = Aggregate("count", model), Aggregate("count", model, name)
            gaps, repeats = (
                reading.probes.count(Query((Calculation(rows, "-", it),)))
                for it in (filled, replace(filled, function="count_distinct"))
            )
            if repeats and not gaps:
                reading.doubt("unclear", word, [reading.ask("distinct", term=reading.name(model, name))])


def is_level(reading: Reading, field: Field) -> bool:
    return not (field.since or field.formula) and bool(reading.schema.level(field.model, field.column))


def check_no_metric(reading: Reading, word: Word, model: str, column: str) -> None:
    """Where the project adds up only some rows of a column, words that do not name it may mean that."""
    schema = reading.schema
    metrics = [it for it in schema.sums_of(model) if it.measures[0].expression.lower() == column]
    if metrics and all(it.filtered for it in metrics):
        names = [schema.names.metric(reading.vocabulary, it) for it in metrics]
        reading.doubt("unclear", word, [*names, schema.names.full(reading.vocabulary, model, column)])


def check_no_plainer_metric(reading: Reading, word: Word, chosen: Metric) -> None:
    """Beside a `gross_amount` of all rows, a `revenue` of only some may be the money that is meant."""
    plainer = [
        it
        for it in reading.schema.sums_of(chosen.models[0])
        if it.filtered and len(name_words(it.name)) == 1 and has_word(name_words(it.name), "money")
    ]
    if plainer and len(name_words(chosen.name)) > 1:
        reading.doubt(
            "unclear",
            word,
            [reading.schema.names.metric(reading.vocabulary, it) for it in (*plainer, chosen)],
        )


def _is_one_date(reading: Reading, found: Measured, level: Level) -> bool:
    """In each group: by the question's own words, or on the data, as a month has in a monthly table."""
    date, periods = Field(found.model, level.over), [it for it in found.where if isinstance(it, Period)]
    if any(it.grain == "day" and it.field in (None, date) for it in found.groups):
        return True
    if any(it.start and it.end == it.start + timedelta(days=1) for it in periods):
        return True
    dates = Aggregate("count_distinct", date.model, date.column)
    return bool(periods or found.groups) and _most(reading, dates, found.groups, found) in (0, 1)


def _repeats_things(reading: Reading, model: str, level: Level) -> bool:
    """Most things have a row on most dates, which is seldom so of transactions."""
    keys = [link.child_columns[0] for link in reading.schema.graph.links.to_parents(model)]
    if (
        not keys
        or level.basis != "possible"
        or (_is_calendar(level) and snapshot_of(reading.schema.model(model)))
    ):
        return True
    thing, date = Group(Field(model, keys[0])), Group(Field(model, level.over))

    def count(*groups: Group) -> int:
        return reading.probes.count(Query((Rollup("count", Aggregate("count", model), groups),))) or 0

    return 2 * count(thing, date) >= count(thing) * count(date)


def _is_calendar(level: Level) -> bool:
    """Its date is a day or a month of the calendar, and no time of an event."""
    return name_words(level.over)[-1] in ("day", "week", "month")


def _most(reading: Reading, count: Measure, groups: tuple[Group, ...], found: Measured) -> int | None:
    return reading.probes.count(
        Query((Rollup("max", count, groups) if groups else count,), where=found.where)
    )
