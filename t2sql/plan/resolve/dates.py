"""Which date a period or a time group is on, and when that would be a guess."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from functools import partial
from typing import cast

from t2sql.catalog.roles import naming
from t2sql.catalog.roles.descriptions import dates_in
from t2sql.catalog.types import Metric
from t2sql.language.calendar_words import UNITS
from t2sql.language.forms import has_verb, has_word, is_participle, name_words, verb_stem
from t2sql.language.tokens import words_of
from t2sql.plan.meaning import TIME_UNITS, When, Word
from t2sql.plan.periods import shifted, written
from t2sql.plan.resolve.reading import Objection, Reading
from t2sql.plan.resolve.selection import Selection, any_of
from t2sql.plan.schema import is_to_one, is_year
from t2sql.query.periods import start_of
from t2sql.query.types import Aggregate, Compare, Condition, DatePart, Field, Grain, Group, Period, Query
from t2sql.query.walk import nodes_of


def restrict_time(reading: Reading, rows: Selection, when: When, on: Field | None = None) -> None:
    """`on` is a date that the question names."""
    word = when.periods[0]
    on = on or date_of(reading, rows, word, when.tie)
    metric = reading.schema.metric(rows.measure)
    if when.tie == "as_of" and not (
        metric and not metric.additive and metric.type in ("simple", "cumulative")
    ):
        raise reading.unfit(word)
    if word.category == "Weekdays":
        days = tuple(int(day) for each in when.periods for day in each.arg.split())
        on = on or _only(reading, word, reading.schema.times(rows.model))
        rows.where.append(Compare(on, "in", days, part="weekday"))
        return
    periods = [period_of(reading, each) for each in when.periods]
    _check_period(reading, rows, when, periods, on)
    if on and is_year(reading.column(on)):
        rows.where += _years(reading, word, _merged(periods), on)
    else:
        rows.where.append(any_of(replace(period, field=on) for period in _merged(periods)))
    if when.conjunction == "versus":
        rows.groups.append(_group_for(reading, when, on))
        # In "Q1 visits, 2024 vs 2025" the quarter is that of each year, and no further period.
        reading.must(lambda: sum(isinstance(it, Period) for it in rows.where) < 2, word)
    elif when.conjunction == "and" and not all(is_to_one(it.path) for it in rows.chain()):
        reading.checks.append(partial(_check_both_or_either, reading, when))
    elif len(periods) > 1 and when.conjunction == "and" and rows.measure and not rows.is_negated:
        reading.checks.append(partial(_check_combined, reading, word))


def time_group(reading: Reading, rows: Selection, unit: Word, on: Field | None = None) -> Group:
    """`unit` is a `Unit`, an `Every` or a `Cycle`."""
    on = on or date_of(reading, rows, unit, "in")
    name, _, fiscal = unit.arg.partition(" ")
    if not name:  # "over time" names no unit
        units = [it.grain for it in rows.groups if it.grain] or ["month", "year", "day"]
        name = reading.choose(unit, "unit", units, lambda it: reading.vocabulary.phrases("every", it)[0])
    reading.leap(unit, int("Column" in unit.rivals))
    if on and is_year(reading.column(on)):
        if name != "year":
            raise reading.unfit(unit, "too_fine", column=on.column)
        return Group(on)
    if (
        on
        and (grain := grain_of(on))
        and (unit.category == "Cycle" or name not in UNITS[: UNITS.index(grain) + 1])
    ):
        raise reading.unfit(unit, "too_fine", column=on.column)
    if unit.category == "Cycle" or (fiscal and name == "year"):
        return Group(on, part=cast(DatePart, name), fiscal=bool(fiscal))
    return Group(on, cast(Grain, name), fiscal=bool(fiscal))


def period_of(reading: Reading, word: Word) -> Period:
    assert word.period
    if not word.period.readings:
        raise reading.unfit(word, "bad_date")
    return reading.choose(word, "period", word.period.readings, written)


def period_before(reading: Reading, word: Word, earlier: Word) -> Word:
    """The period that `earlier`, such as "the year before", names beside `word`."""
    assert word.period
    period = period_of(reading, word)
    if not (period.start and period.end):
        raise reading.unfit(earlier)
    unit = earlier.arg or word.period.unit
    if unit not in UNITS:
        raise reading.unfit(earlier)
    moved = Period(shifted(period.start, unit, -1), shifted(period.end, unit, -1))
    return replace(earlier, category="Period", period=replace(word.period, readings=(moved,), yearless=False))


def date_of(reading: Reading, rows: Selection, word: Word, tie: str) -> Field | None:
    """None where each of a metric's measures has a date of its own."""
    # In "payments for open orders in May", to be nearer does not make it the orders' period.
    # A verb does, but not for a group: in "payments for orders placed in May, by week" either may be meant.
    is_group = word.category in TIME_UNITS
    near = list(rows.same_rows())[-1] if is_group else rows
    child = near.outer if near.path.steps and is_to_one(near.path) else None
    is_its_own = (rows.verb or rows.date) and not (is_group and near.is_named)
    if not child or is_its_own or reading.schema.is_part_of(child.model, rows.model):
        reading.attach(word, rows.word)
    for same in rows.same_rows():
        same.is_dated = True
    metric = reading.schema.metric(rows.measure)
    if rows.date:
        time = rows.date
    elif metric and (own := metric_dates(metric)):
        time = own[0]
    else:
        time = _own_date(reading, rows, word)
    if not rows.date and (rivals := next(filter(None, _rivals(reading, rows, time, word, tie)), None)):
        reading.doubt("unclear", word, [dated_as(reading, word, it) for it in dict.fromkeys([*rivals, time])])
    if metric:
        _check_present_state(reading, rows, metric, time)
    return None if metric and not rows.date and len(metric_dates(metric)) > 1 else time


def check_no_later_event(reading: Reading, rows: Selection, word: Word, time: Field) -> None:
    """The "first case that we won" need not be the first to begin."""
    ends = [it for it in _dates_with(reading, rows.model, "finishing") if it != time]
    states = (name_words(" ".join(it.values)) for it in reading.referents.values() if it.model == rows.model)
    is_own = any((it.model, it.column) == (time.model, time.column) for it in reading.referents.values())
    if ends and not is_own and any(has_verb(it, "outcomes") or has_verb(it, "finishing") for it in states):
        reading.doubt("undated", word)


def metric_dates(metric: Metric) -> list[Field]:
    return list(dict.fromkeys(Field(it.model, it.time_column) for it in metric.measures if it.time_column))


def dated_as(reading: Reading, word: Word, time: Field) -> str:
    name = reading.name(time.model, time.column)
    return reading.ask("dated" if word.period else "dated_unit", column=name, period=word.text)


def _own_date(reading: Reading, rows: Selection, word: Word) -> Field:
    """ "Customers in 2024" need not be those who signed up then."""
    schema, light = reading.schema, rows.verb.arg if rows.verb and rows.verb.is_light else ""
    times = schema.times(rows.model)
    if not times:
        raise reading.unfit(word, "no_time", model=reading.name(rows.model))
    if light in ("make", "begin") and (made := _dates_with(reading, rows.model, "creation")):
        return _only(reading, word, [it for it in times if it in made] or made)
    if schema.is_entity(rows.model):
        is_plain = schema.is_named_for_rows(times[0]) or naming.label_is_title(schema.model(rows.model))
        is_plain = (
            is_plain
            or (light == "occur" and rows.is_named and not is_year(reading.column(times[0])))
            or name_words(times[0].column) == ("year",)
        )
        if not is_plain or has_verb(name_words(times[0].column), "later"):
            raise reading.unfit(word, "undated", [dated_as(reading, word, it) for it in times])
    elif light == "begin":
        raise reading.unfit(word, "undated", [dated_as(reading, word, it) for it in times])
    return _only(reading, word, times)


def _only(reading: Reading, word: Word, times: Sequence[Field]) -> Field:
    if not times:
        raise reading.unfit(word)
    time = reading.choose(word, "date", times, partial(dated_as, reading, word))
    return replace(time, via=())


def _rivals(reading: Reading, rows: Selection, time: Field, word: Word, tie: str) -> Iterator[list[Field]]:
    """The other dates that may be meant, by each kind of doubt. Only `time` itself where none would do."""
    schema, metric, named = reading.schema, reading.schema.metric(rows.measure), name_words(time.column)
    others = [Field(rows.model, name) for name in schema.dates(rows.model) if name != time.column]
    ends = [it for it in _dates_with(reading, rows.model, "finishing") if it != time]
    verb = rows.verb.text.lower() if rows.verb else ""
    # Nothing has been made next week, and what is booked "for May" need not have been booked then.
    starts = [it.start for it in (word.period.readings if word.period else ()) if it.start]
    is_ahead = any(day > reading.probes.today for day in starts) and has_verb(named, "creation")
    if (is_ahead or (tie == "for" and has_verb(named, "reserving"))) and not naming.is_planned(
        reading.column(time)
    ):
        yield others
    # A reservation "came in" before the day that it is for.
    is_reserved = has_verb(naming.model_words(schema.model(rows.model)), "reserving")
    is_own = schema.is_named_for_rows(time) or has_verb(named, "creation")
    if is_reserved and not is_own and verb.startswith(tuple(reading.vocabulary.phrases("incoming"))):
        yield [time]
    for said, state in reading.referents.items():
        if state.kind in ("value", "flag") and state.model == rows.model and not rows.verb:
            words = words_of(said.text)
            yield [
                Field(rows.model, it)
                for it in schema.dates_of_verb(rows.model, said.text)
                if it != time.column
            ]
            if has_word(words, "ongoing"):  # "active in May" is not about when they began
                yield ends or [time]
            if not metric and (
                has_verb(words, "outcomes") or (said.is_plural and has_verb(words, "finishing"))
            ):
                yield ends
    yield from (
        _metric_rivals(reading, rows, metric, time, ends)
        if metric
        else _column_rivals(reading, rows, time, tie, ends)
    )


def _metric_rivals(
    reading: Reading, rows: Selection, metric: Metric, time: Field, ends: list[Field]
) -> Iterator[list[Field]]:
    schema, named = reading.schema, name_words(time.column)
    began = has_verb(named, "beginning")
    words = name_words(f"{metric.name} {metric.label}")
    if has_verb(name_words(metric.name), "finishing"):  # "cancellations in May" may be timed by their start
        stems = set(map(verb_stem, words))
        alike = [it for it in ends if began or not stems.isdisjoint(map(verb_stem, name_words(it.column)))]
        yield alike if metric.type == "simple" else [time] * bool(began and ends)
    if metric.filtered:
        states = words_of(metric.definition.partition(" where ")[2])
        found = {
            it for state in states if is_participle(state) for it in schema.dates_of_verb(rows.model, state)
        }
        yield [it for it in ends if it.column in found]
    if has_word(named, "ordinals") and not (schema.counts(rows.measure) and has_word(words, "novelty")):
        yield [time]  # it is timed by a `first_` date, so it is of a cohort


def _column_rivals(
    reading: Reading, rows: Selection, time: Field, tie: str, ends: list[Field]
) -> Iterator[list[Field]]:
    schema, named = reading.schema, name_words(time.column)
    described = dates_in(schema.model(time.model).description)  # "They are reported by their closing date."
    names = [name for event in described for name in schema.dates_of_verb(time.model, event)]
    if time.column not in names and not rows.verb:
        yield [Field(time.model, name) for name in names]
    if isinstance(rows.measure, Aggregate) and not rows.is_named and not rows.verb:
        if rows.measure.since:  # the "days to close in May" may be of what began or of what ended then
            yield [Field(rows.model, rows.measure.column or time.column)]
        words = name_words(rows.measure.column or "")
        is_outcome = any(map(is_participle, words[1:])) or has_word(words, "results")
        is_declared = schema.model(time.model).time_column or schema.is_named_for_rows(time)
        if (
            is_outcome
            and not is_declared
            and has_verb(named, "creation" if has_word(words, "results") else "making")
        ):
            yield ends  # a job's `pages_printed` came about when it ended
    if tie == "adjective" and rows.is_named and not schema.is_named_for_rows(time):
        yield [Field(time.model, it) for it in schema.years(time.model) if it != time.column]  # "2020 trucks"


def _dates_with(reading: Reading, model: str, kind: str) -> list[Field]:
    return [Field(model, it) for it in reading.schema.own_dates(model) if has_verb(name_words(it), kind)]


def _check_present_state(reading: Reading, rows: Selection, metric: Metric, time: Field) -> None:
    """A metric of the rows that are open today misses others that were created in May."""
    states = [
        it for it in words_of(metric.definition.partition(" where ")[2]) if has_word([it], "unfinished")
    ]
    is_meant = rows.verb and set(states) <= set(words_of(reading.text))  # "open cases created in May"
    if states and not is_meant and has_verb(name_words(time.column), "creation"):
        name = reading.schema.names.metric(reading.vocabulary, metric)
        reading.doubt("present_state", rows.root.word, metric=name, state=states[0])


def _check_period(
    reading: Reading, rows: Selection, when: When, periods: list[Period], on: Field | None
) -> None:
    word, today, metric = when.periods[0], reading.probes.today, reading.schema.metric(rows.measure)
    assert word.period
    is_yearless = any(it.period and it.period.yearless for it in when.periods)
    is_excepted = rows.is_negated and not any(it.path.steps for it in rows.chain()) and not rows.verb
    if is_yearless and (is_excepted or not all(it.period and it.period.yearless for it in when.periods)):
        raise reading.unfit(word)  # "except December" may be every December
    if is_yearless:
        reading.checks.append(partial(_check_is_one_year, reading, word))
    edges = [day for period in periods for day in (period.start, period.end) if day and day <= today]
    if on and (grain := grain_of(on)) and grain != "week" and any(start_of(it, grain) != it for it in edges):
        reading.doubt("too_fine", word, column=on.column)
    if on and naming.is_planned(reading.column(on)):
        if is_yearless and any(day.year < today.year for day in edges):  # "due in July" may be the coming one
            years = (today.year, today.year - 1)
            reading.doubt(
                "unclear", word, [reading.ask("in_year", period=word.text, year=it) for it in years]
            )
        if rows.verb and rows.verb.form == "ed" and not has_verb(name_words(on.column), "ahead"):
            reading.checks.append(partial(_check_has_happened, reading, word, periods[-1], on))
    if metric and metric.type == "cumulative" and word.period.unit:
        reading.checks.append(partial(_check_running, reading, metric, when, periods[0]))


def _check_is_one_year(reading: Reading, word: Word) -> None:
    """ "December by year" is about every December."""
    if any(isinstance(it, Group) and "year" in (it.grain, it.part) for it in nodes_of(reading.query)):
        reading.doubt("unclear", word)


def _check_has_happened(reading: Reading, word: Word, period: Period, on: Field) -> None:
    """What "ended this year" is not what will end later in it."""
    tomorrow = reading.probes.today + timedelta(days=1)
    if period.start and period.end and period.start < tomorrow < period.end:
        later = Period(tomorrow, period.end, replace(on, via=()))
        if reading.probes.count(Query((Aggregate("count", on.model),), where=(later,))) != 0:
            reading.doubt("unclear", word, [written(Period(period.start, tomorrow))])


def _check_running(reading: Reading, metric: Metric, when: When, period: Period) -> None:
    """A year-to-date metric "last year" may end with that year, or on this day of it."""
    word, name = when.periods[0], " ".join(name_words(f"{metric.name} {metric.label}"))
    assert word.period
    unit, is_over = word.period.unit, bool(period.end and period.end <= reading.probes.today)
    is_to_date = is_over and (f"{unit[0]}td" in name.split() or f"{unit} to date" in name)
    is_all_time = "all time" in metric.definition and unit == "year" and when.tie != "as_of"
    if (is_to_date or is_all_time) and not any(group.grain for group in reading.query.groups):
        reading.doubt("unclear", word)


def _check_combined(reading: Reading, word: Word) -> None:
    """ "In 2023 and 2024" may ask for one number or for two."""
    assert word.period
    if not _is_split(reading) and "combined" not in reading.remarks:
        every = reading.vocabulary.phrases("every", word.period.unit)[:1]
        reading.doubt_whole(word, "combined", *["split"] * len(every), unit="".join(every))


def _check_both_or_either(reading: Reading, when: When) -> None:
    """Those who "came in 2023 and 2024" may have come in both years, or in either."""
    if not _is_split(reading):
        text, first, last = reading.text, when.periods[0], when.periods[-1]
        forms = (reading.ask(it, one=first.text, other=last.text) for it in ("both", "either"))
        questions = [text[: first.start] + it + text[last.end :] for it in forms]
        reading.doubts.append(Objection("unclear", last, questions * (len(when.periods) == 2)))


def _is_split(reading: Reading) -> bool:
    return any(it.grain or it.part or (it.field and "year" in it.field.column) for it in reading.query.groups)


def _group_for(reading: Reading, when: When, on: Field | None) -> Group:
    units = {word.period.unit for word in when.periods if word.period}
    if len(units) != 1 or not units <= set(UNITS):
        raise reading.unfit(when.periods[0])
    return Group(on) if on and is_year(reading.column(on)) else Group(on, cast(Grain, units.pop()))


def grain_of(time: Field) -> str | None:
    """A column called `month` holds first days, so nothing finer can be asked of it."""
    words = [word for word in name_words(time.column) if not has_word([word], "edges")]
    return next((unit for unit in UNITS[:-1] if words[-1:] == [unit] and not time.formula), None)


def _merged(periods: list[Period]) -> list[Period]:
    spans: list[Period] = []
    for period in sorted(periods, key=lambda it: it.start or date.min):
        if spans and period.start and spans[-1].end == period.start:
            spans[-1] = Period(spans[-1].start, period.end)
        else:
            spans.append(period)
    return spans


def _years(reading: Reading, word: Word, spans: list[Period], on: Field) -> list[Condition]:
    edges = [edge for span in spans for edge in (span.start, span.end) if edge]
    is_text = reading.column(on).kind == "text"
    if is_text and not all(it.isdigit() and len(it) == 4 for it in reading.probes.held(on.model, on.column)):
        raise reading.unfit(word)
    if not edges or any((edge.month, edge.day) != (1, 1) for edge in edges):
        raise reading.unfit(word, "too_fine", column=on.column)
    if len(edges) == 2 * len(spans):
        years = tuple(
            year for a, b in zip(edges[::2], edges[1::2], strict=True) for year in range(a.year, b.year)
        )
        return [Compare(on, "=" if len(years) == 1 else "in", years)]
    if len(spans) > 1:
        raise reading.unfit(word)
    return [Compare(on, ">=" if spans[0].start else "<", (edges[0].year,))]
