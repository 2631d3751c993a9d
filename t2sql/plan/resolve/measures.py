"""Phrases that ask for a number: metrics, counts, aggregates of columns, and what is computed from those."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, cast

from t2sql.catalog.roles import naming
from t2sql.catalog.roles.currencies import currency_of_rows
from t2sql.catalog.roles.entities import entities_of
from t2sql.catalog.roles.units import unit_of
from t2sql.catalog.types import Model
from t2sql.language.forms import has_word, name_words, singular
from t2sql.plan.lexicon import copied_from
from t2sql.plan.meaning import (
    By,
    Computed,
    Did,
    Elapsed,
    Modifier,
    Movement,
    Phrase,
    Portion,
    Referent,
    Related,
    Remark,
    Several,
    Total,
    Window,
    Word,
    category_of,
    is_measure,
    parted,
    word_of,
    words_in,
)
from t2sql.plan.resolve import columns, conditions, derived, moments, money, rankings, totals
from t2sql.plan.resolve.dates import metric_dates
from t2sql.plan.resolve.reading import Reading
from t2sql.plan.resolve.referents import first_named, unmistakable
from t2sql.plan.resolve.selection import Selection, pins
from t2sql.plan.resolve.units import column_of, factor, is_currency
from t2sql.query.types import (
    Aggregate,
    AnyOf,
    Calculation,
    Compare,
    Condition,
    Conditions,
    Field,
    Function,
    Group,
    Measure,
    MetricRef,
    Not,
    Period,
    Query,
)

_DECLARED = {"sum": "sum", "count_distinct": "count_distinct", "average": "avg", "min": "min", "max": "max"}


class Measured(NamedTuple):
    measure: Measure
    word: Word
    model: str
    where: Conditions
    groups: tuple[Group, ...]
    shown: tuple[Measure, ...] = ()  # before it, as the two totals are before their difference
    shown_after: tuple[Measure, ...] = ()
    is_falling: bool = False  # it is a change that was asked for as a drop


class Combined(NamedTuple):
    measures: tuple[Measure, ...]
    where: Conditions
    groups: tuple[Group, ...]


def measured(reading: Reading, phrase: Phrase) -> Measured:
    if phrase.quantifier == "their":
        raise reading.unfit(word_of(phrase))
    units, rest = parted(
        phrase.modifiers, lambda it: isinstance(it, Remark) and it.word.category == "Measurement"
    )
    head = phrase.head
    if isinstance(head, Movement) and units and is_currency(word_of(units).arg):
        reading.remarks.add("absolute")
    match head:
        case Total():
            found = _total(reading, head, rest)
        case Portion():
            found = derived.portion(reading, head, rest)
        case Computed():
            found = derived.computed(reading, head, rest)
        case Movement():
            found = derived.movement(reading, head, rest)
        case Window():
            found = derived.window(reading, head, rest)
        case Word(category="Metric"):
            found = _metric(reading, head, rest)
        case Word(category="Money"):
            found = money.amount(reading, "sum", head, rest)
        case Several() if is_measure(phrase):  # a list inside a list
            raise reading.unfit(word_of(phrase))
        case _:
            found = _total(reading, Total("implied", Phrase(head, quantifier=phrase.quantifier)), rest)
    return _in_unit(reading, found, word_of(units)) if units else found


def combined(reading: Reading, found: Sequence[Measured]) -> Combined:
    """Several measures of one query. Each keeps the conditions that the others lack."""
    first = found[0]
    for other in found:
        if set(other.groups) != set(first.groups):
            raise reading.unfit(other.word, "apart", first=f'"{first.word.text}"')
    shared = tuple(it for it in first.where if all(it in other.where for other in found))
    measures = [
        narrowed(measure, tuple(it for it in each.where if it not in shared))
        for each in found
        for measure in (*each.shown, each.measure, *each.shown_after)
    ]
    return Combined(tuple(measures), shared, first.groups)


def taken_apart(phrase: Phrase) -> tuple[Phrase, tuple[Modifier, ...]]:
    """The bare measure, and all that is said of its rows."""
    if isinstance(phrase.head, Total):
        bare, inner = taken_apart(phrase.head.of)
        return Phrase(phrase.head._replace(of=bare)), (*inner, *phrase.modifiers)
    return phrase._replace(modifiers=()), phrase.modifiers


def narrowed(measure: Measure, where: Conditions) -> Measure:
    if not where or not hasattr(measure, "kind"):
        return measure
    if isinstance(measure, MetricRef | Aggregate):
        return replace(measure, where=measure.where + where)
    if isinstance(measure, Calculation):
        left, right = (narrowed(cast(Measure, side), where) for side in (measure.left, measure.right))
        return replace(measure, left=left, right=right)
    return replace(measure, measure=narrowed(measure.measure, where))


def over(
    reading: Reading, rows: Selection, modifiers: Sequence[Modifier], beside: Query | None = None
) -> Measured:
    """The measure of `rows`, once they are restricted and grouped. `beside` is the query that this edits."""
    conditions.restrict(reading, rows, modifiers)
    (rankings.as_conditions if beside else conditions.close)(reading, rows)
    assert rows.measure
    own = own_time(reading, rows.model, rows.measure)
    where = tuple(dict.fromkeys(_on_own_time(it, own) for it in rows.where))
    groups = (
        replace(it, field=None) if it.field == own and (it.grain or it.part) else it for it in rows.groups
    )
    found = Measured(rows.measure, rows.word, rows.model, where, tuple(dict.fromkeys(groups)))
    reading.checks.append(partial(_check_edited if beside else totals.check, reading, found))
    return found


def _check_edited(reading: Reading, found: Measured) -> None:
    check_beside(reading, found, reading.query)


def check_beside(reading: Reading, found: Measured, query: Query) -> None:
    totals.check(reading, found._replace(where=query.where, groups=query.groups))


def model_of(reading: Reading, measure: MetricRef | Aggregate) -> str:
    """What restricts a metric of several models must hold for the coarsest of them."""
    models, reaches = reading.schema.bases(measure), reading.schema.reaches
    return next((it for it in models if all(reaches(other, it) for other in models)), models[0])


def own_time(reading: Reading, model: str, measure: Measure) -> Field | None:
    """The date that a period with no field is on. Measures of several models can share such a period."""
    metric = reading.schema.metric(measure)
    times = metric_dates(metric) if metric else []
    times = times or [replace(it, via=()) for it in reading.schema.graph.time_fields(model)]
    return times[0] if len(times) == 1 else None


def _on_own_time(condition: Condition, own: Field | None) -> Condition:
    if isinstance(condition, AnyOf | Not):
        return replace(condition, conditions=tuple(_on_own_time(it, own) for it in condition.conditions))
    return (
        replace(condition, field=None)
        if isinstance(condition, Period) and condition.field == own
        else condition
    )


def _metric(reading: Reading, word: Word, modifiers: Sequence[Modifier]) -> Measured:
    schema, referent = reading.schema, first_named(reading, word)
    if referent.kind == "measure":
        model = schema.model(referent.model)
        declared = next(it for it in model.measures if it.name == referent.name)
        if (
            declared.agg not in _DECLARED
            or not model.field(declared.expression)
            or declared.non_additive_over
        ):
            raise reading.unfit(word)
        function = cast(Function, _DECLARED[declared.agg])
        measure: Measure = Aggregate(function, model.name, declared.expression.lower())
        return over(reading, Selection(model.name, word, measure=measure), modifiers)
    return of_metric(reading, word, referent.name, modifiers)


def of_metric(reading: Reading, word: Word, name: str, modifiers: Sequence[Modifier]) -> Measured:
    schema = reading.schema
    models = schema.catalog.metrics[name].models
    rows = Selection(model_of(reading, MetricRef(name)), word, measure=MetricRef(name))
    rows.is_named = schema.counts(rows.measure) and "Entity" in word.rivals
    found = over(reading, rows, modifiers)
    fields = [
        it.field for it in (*found.groups, *found.where) if isinstance(it, Group | Compare) and it.field
    ]
    for field in fields if len(models) > 1 else ():
        if not all(schema.reaches(it, field.model) for it in models):
            raise reading.unfit(word, "no_route", source=word.text, target=reading.name(field.model))
    return found


def _total(reading: Reading, total: Total, outer: tuple[Modifier, ...]) -> Measured:
    function, of = total.function, total.of
    modifiers, word, category = (*of.modifiers, *outer), word_of(of.head), category_of(of)
    if of.quantifier == "their" and not any(isinstance(it, By | Did) for it in outer):
        raise reading.unfit(word)
    is_tally = function in ("count", "total", "sum", "implied", "either", "money")
    if not is_tally and derived.ranges_over_groups(reading, total, modifiers):
        return derived.rollup(reading, total, modifiers)
    if function == "money" or category == "Money":
        if function in ("count", "either"):
            raise reading.unfit(word)
        return money.amount(
            reading,
            function if function in ("avg", "min", "max", "median") else "sum",
            word,
            modifiers,
            total,
        )
    if is_measure(of):
        return _of_measure(reading, total, measured(reading, Phrase(of.head, modifiers)))
    if category == "Column" or isinstance(of.head, Elapsed):
        return of_column(reading, total, modifiers)
    if category in ("Entity", "Value", "Flag", "Verb", "Rows"):
        return _of_rows(reading, total, modifiers)
    raise reading.unfit(word)


def _of_measure(reading: Reading, total: Total, found: Measured) -> Measured:
    """ "Total revenue" and "how many units" are the metric itself."""
    schema, metric = reading.schema, reading.schema.metric(found.measure)
    is_count = schema.counts(found.measure) or bool(
        metric and metric.type == "simple" and not schema.money.is_metric(metric)
    )
    is_average = bool(metric and (metric.type == "ratio" or metric.measures[0].agg == "average"))
    fits = {
        "count": is_count or schema.is_count_formula(metric),
        "total": True,
        "sum": schema.tallies(found.measure),
        "implied": True,
        "avg": is_average and not schema.is_fraction(found.measure),
    }
    if not fits.get(total.function):
        raise reading.unfit(found.word)
    return found


def _of_rows(reading: Reading, total: Total, modifiers: tuple[Modifier, ...]) -> Measured:
    schema, word, function = reading.schema, word_of(total.of.head), total.function
    if word.category == "Rows":
        word = implied_rows(reading, word, modifiers)
    referent = first_named(reading, word, conditions.as_nouns(reading, word))
    model = schema.model(referent.model)
    if referent.is_label or (word.category == "Value" and not (word.is_plural or not word.text.isascii())):
        raise reading.unfit(word)
    if referent.kind == "value" and not _sorts_rows(reading, referent):
        reading.doubt("far_fetched", word, [unmistakable(reading, word, referent)])
    if referent.kind == "verb" and has_word(name_words(referent.column), "ordinals"):
        raise reading.unfit(word)  # a `first_call_at` does not say how many calls there were
    # "Payments" are rows, and an amount too.
    is_money = has_word(name_words(word.text)[-1:], "money_models") or (
        naming.is_money_model(model) and not word.text.isascii()
    )
    if function != "count" and (amounts := schema.money.amounts(model.name)):
        either = function in ("either", "implied") and is_money
        if either:
            forms = (reading.ask("count", term=word.text), reading.ask("total", term=word.text))
            function = reading.choose(word, "function", ("count", "sum"), lambda it: forms[it == "sum"])
        if function not in ("count", "either", "implied") and (is_money or function == "sum"):
            name = reading.choose(
                word, "column", amounts, partial(schema.names.full, reading.vocabulary, model.name)
            )
            totals.check_no_metric(reading, word, model.name, name)
            measure = Aggregate(
                cast(Function, "sum" if function == "total" else function),
                model.name,
                name,
                percentile=total.fraction,
            )
            rows = Selection(model.name, word, measure=measure, is_named=True)
            return over(reading, rows, modifiers)
    if function not in ("count", "total", "either", "implied"):
        raise reading.unfit(word)
    if total.function != "count" and not _is_countable(word, model):
        options = (
            reading.ask("total", term=schema.names.full(reading.vocabulary, model.name, it))
            for it in schema.numbers(model.name)
        )
        reading.doubt("count_or_total", word, [reading.ask("count", term=word.text), *options])
    rows = Selection(
        model.name, word, measure=count_of_rows(reading, model.name), is_named=word.category != "Verb"
    )
    rows.where += conditions.own_conditions(reading, referent)
    if referent.kind == "model":
        reading.checks.append(partial(totals.check_one_row_each, reading, word, model.name))
        rows.role = referent.role
        rows.where += [conditions.in_role(rows.role)] if rows.role else []
    if total.of.quantifier == "distinct":
        reading.remarks.add("distinct")
    return over(reading, rows, modifiers)


def _sorts_rows(reading: Reading, value: Referent) -> bool:
    """Its column says what each row is, so that the rows may be called by it."""
    model = reading.schema.model(value.model)
    words = naming.own_words(model, reading.column(value))
    return (
        reading.schema.is_entity(value.model) or has_word(words[-1:], "kinds") or has_word(words, "callings")
    )


def _is_countable(word: Word, model: Model) -> bool:
    """ "Visits" may stand for their number. "Downtime" is an amount, and so are the rows of a daily table."""
    is_mass = word.category == "Entity" and word.text.isascii() and not word.is_plural
    return not (is_mass or naming.is_summary(model) or has_word(naming.model_words(model), "cadences"))


def count_of_rows(reading: Reading, model: str) -> Aggregate:
    """A key that only its name suggests may be repeated or missing."""
    rows, entity = Aggregate("count", model), entities_of(reading.schema.catalog).of(model)
    if not (entity and entity.key_basis == "name"):
        return rows
    things = Aggregate("count_distinct", model, entity.key)
    return rows if reading.probes.count(Query((Calculation(rows, "-", things),))) == 0 else things


def implied_rows(reading: Reading, word: Word, modifiers: Sequence[Modifier]) -> Word:
    """ "How many records by status": those of the one model that the other words are about."""
    found = [{it.model for it in each.referents} for each in words_in(tuple(modifiers)) if each.referents]
    models = set.intersection(*found) if found else set()
    if len(models) != 1:
        raise reading.unfit(word, "no_subject")
    return reading.stand_in(word, "Entity", models.pop())


def column_referent(reading: Reading, word: Word, modifiers: Sequence[Modifier]) -> Referent:
    """The price "of products" is their own, if they have one."""
    owners = [word_of(it) for it in modifiers if columns.is_owner(it)]
    models = {it.model for owner in owners for it in owner.referents}
    catalog = reading.schema.catalog
    originals = [it for it in word.referents if not copied_from(catalog, catalog.models[it.model], it.column)]
    return first_named(
        reading, word, [it for it in word.referents if it.model in models] or originals or None
    )


def of_column(reading: Reading, total: Total, modifiers: tuple[Modifier, ...]) -> Measured:
    head, function = total.of.head, total.function
    if isinstance(head, Elapsed):
        word = head.word
        last = word_of(head.end or head.start)
        models = [it for it in last.referents if it.column or it.kind in ("model", "flag")]
        rows = Selection(first_named(reading, last, models).model, word)
        field = moments.elapsed(reading, rows, head)
        if field.model != rows.model or function in ("count", "implied", "either"):
            raise reading.unfit(word)
    else:
        word = word_of(head)
        if function not in ("total", "sum", "implied"):
            modifiers = tuple(
                Related(it.what, "of") if isinstance(it, By) and derived.is_own_row(word, it) else it
                for it in modifiers
            )
        tests, modifiers = parted(modifiers, columns.is_of_column)
        modifiers += (Related(Phrase(word, tests), "with"),) * bool(tests)
        referent = column_referent(reading, word, modifiers)
        rows, field = Selection(referent.model, word), Field(referent.model, referent.column)
    column = reading.column(field)
    is_amount = naming.adds_up(column) or reading.schema.money.is_takings(word.text, column)
    is_number = naming.is_quantity(column) or column.kind == "unknown"
    if function == "count":
        is_sum = is_number and total.of.quantifier != "distinct"
        unit = unit_of(column)  # "how many waits" are no `wait_minutes`
        is_other = unit and singular(unit.name) not in map(singular, name_words(word.text))
        if (is_sum and (naming.is_money(column) or is_other)) or naming.is_flag(column):
            raise reading.unfit(word)
        if not is_sum:  # "how many Gold tiers" does not ask whether that is one
            reading.must(lambda: not any(pins(it, field) for it in reading.query.where), word)
        function = "sum" if is_sum else "count_distinct"
        rows.kind = None if is_sum else field
    elif function == "implied" and is_number and not is_amount:
        forms = {"sum": reading.ask("total", term=word.text), "avg": reading.ask("average", term=word.text)}
        reading.doubt("which_total", word, forms.values())
        function = "sum"
    elif not (
        is_number or (function in ("min", "max") and (column.kind == "number" or naming.is_time(column)))
    ):
        raise reading.unfit(word)
    function = "sum" if function in ("total", "implied", "either") else function
    if (
        function == "sum"
        and not field.since
        and not set(name_words(column.name)) <= set(name_words(word.text))
    ):
        totals.check_no_metric(reading, word, field.model, field.column)
    rows.measure = Aggregate(
        cast(Function, function),
        field.model,
        field.column or None,
        since=field.since,
        formula=field.formula,
        percentile=total.fraction,
        level=function == "sum" and totals.is_level(reading, field),
    )
    return over(reading, rows, modifiers)


def _in_unit(reading: Reading, found: Measured, unit: Word) -> Measured:
    """ "In hours" converts. "In dollars" picks rows, where each has a currency of its own."""
    schema, measure = reading.schema, found.measure
    if isinstance(measure, Aggregate) and measure.since and not is_currency(unit.arg):
        since = replace(measure.since, unit=unit.arg)  # type: ignore[arg-type]
        if unit.arg not in ("minute", "hour", "day"):
            raise reading.unfit(unit)
        return found._replace(measure=replace(measure, since=since))
    field = measure.field if isinstance(measure, Aggregate) and is_currency(unit.arg) else None
    if currency := field and currency_of_rows(
        schema.catalog, schema.model(field.model), reading.column(field)
    ):
        held = [
            it
            for it in reading.probes.held(currency.model, currency.column)
            if it.lower() in unit.arg.split()
        ]
        if not held:
            raise reading.unfit(unit)
        reading.leap(unit, bool(currency.via) + ("Value" in unit.rivals))
        found = found._replace(
            where=(*found.where, Compare(Field(currency.model, currency.column), "=", (held[0],)))
        )
    if (
        field
        and is_currency(unit.arg)
        and schema.money.may_be_in_cents(field.model)
        and not unit_of(reading.column(field))
    ):
        reading.doubt("cents", unit)
    size = factor(reading, unit, unit.arg, column_of(reading, found.shown[0] if found.shown else measure))
    if size == 1:
        return found
    if found.shown or found.shown_after:
        raise reading.unfit(unit)
    return found._replace(
        measure=Calculation(measure, "/", size) if size > 1 else Calculation(measure, "*", round(1 / size))
    )
