"""Measures that are taken for each of some rows, to rank those rows or to hold them to a limit."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple, cast

from t2sql.catalog.roles import naming
from t2sql.catalog.roles.levels import level_of
from t2sql.catalog.types import Column
from t2sql.language.forms import has_word, name_words
from t2sql.plan.meaning import (
    By,
    Did,
    Given,
    Limit,
    Modifier,
    Movement,
    Phrase,
    Related,
    Remark,
    Top,
    Total,
    When,
    Window,
    Word,
    category_of,
    having,
    is_measure,
    nodes_in,
    parted,
    replaced,
    word_of,
)
from t2sql.plan.resolve import columns, conditions, measures
from t2sql.plan.resolve.dates import period_before
from t2sql.plan.resolve.reading import Reading
from t2sql.plan.resolve.selection import Ranking, Selection, Test
from t2sql.plan.resolve.units import column_of, number_in
from t2sql.plan.schema import is_year
from t2sql.query.completion import HOLDS
from t2sql.query.patterns import among_top
from t2sql.query.types import (
    Aggregate,
    Among,
    Calculation,
    Compare,
    Condition,
    Field,
    Group,
    Not,
    Order,
    Ordering,
    Per,
    Period,
    Query,
    Rollup,
    Threshold,
)

_NEGATIONS = {"=": "!=", "!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}


class Tested(NamedTuple):
    found: "measures.Measured"
    thresholds: tuple[Threshold, ...]

    def holds_for_none(self, reading: Reading) -> bool:
        """It is true of a thing that has no rows to count or add up."""
        numbers = [(it.op, it.value) for it in self.thresholds if not isinstance(it.value, Query)]
        is_tally = reading.schema.tallies(self.found.measure) and len(numbers) == len(self.thresholds)
        return bool(numbers) and is_tally and all(HOLDS[op](0, cast(int, value)) for op, value in numbers)


def by_scale(reading: Reading, rows: Selection, top: Top) -> Field | Test | None:
    """What "cheapest", "latest" or "most common" ranks by. None where the word does not say."""
    schema, word = reading.schema, top.word
    if top.scale in ("count", "popular"):
        return Test(Phrase(Total("count", Phrase(_rows_word(reading, rows, top)))))
    if top.scale == "time" and rows.date:
        return rows.date
    if top.scale == "time":
        names = [it.column for it in schema.times(rows.model) if it.model == rows.model]
        names += schema.years(rows.model) if schema.is_entity(rows.model) else []
    else:
        names = schema.scale_columns(rows.model, top.scale) if top.scale else []
        if top.scale and not names and top.scale != "size":
            raise reading.unfit(word, "no_column", model=reading.name(rows.model))
    if not names:
        return None
    name = reading.choose(word, "column", list(dict.fromkeys(names)), None)
    return Field(rows.model, name)


def directed(top: Top, by: Column) -> Top:
    """The oldest has the highest age, and the lowest year."""
    is_reversed = top.scale == "age" and (naming.is_time(by) or is_year(by))
    return top._replace(descending=not top.descending, scale="time") if is_reversed else top


def criterion(reading: Reading, rows: Selection, phrase: Phrase, top: Top | None) -> Field | Test:
    """What follows "by" or "sorted by"."""
    word = word_of(phrase)
    if is_measure(phrase):
        return Test(phrase)
    if category_of(phrase) == "Entity":
        return Test(Phrase(Total("either", phrase)))
    ranked = having(phrase, top or Top(word, True))
    is_own = rows.kind and any(
        (it.model, it.column) == (rows.kind.model, rows.kind.column) for it in word.referents
    )
    if not is_own and columns.is_test(reading, rows, ranked):
        return Test(Phrase(columns.as_measure(reading, rows, ranked).head))
    if category_of(phrase) != "Column" and isinstance(phrase.head, Word):
        raise reading.unfit(word)
    field = columns.fields_named(reading, rows, phrase)[-1]
    if not reading.schema.reaches(rows.model, field.model, field.via):
        raise reading.unfit(word)
    if top and reading.column(field).kind == "text":
        raise reading.unfit(word)
    return field


def keys_of(reading: Reading, rows: Selection) -> tuple[Field, ...]:
    if rows.kind:
        return (rows.kind,)
    key = reading.schema.key(rows.model)
    if len(key) != 1:
        raise reading.unfit(rows.word, "no_key", model=reading.name(rows.model))
    return (Field(rows.model, key[0]),)


def test_in(modifier: Modifier) -> Test | None:
    """Where all that it says is a limit on a measure, or a superlative of one."""
    parts = modifier.parts if isinstance(modifier, Did) else (modifier,)
    found, rest = parted(
        parts,
        lambda it: isinstance(it, Related) and any(isinstance(m, Limit | Top) for m in it.other.modifiers),
    )
    if len(found) != 1:
        return None
    phrase = cast(Related, found[0]).other
    if not is_measure(phrase):
        tests, own = parted(phrase.modifiers, lambda it: isinstance(it, Limit | Top))
        phrase = Phrase(Total("implied", phrase._replace(modifiers=own)), tests)
    return Test(phrase, modifier._replace(parts=rest) if isinstance(modifier, Did) else None)


def tested(reading: Reading, given: Given | By, test: Test, more: tuple[Modifier, ...] = ()) -> Tested:
    """The measure for each of the given rows. `more` are said of the measure's own rows."""
    limits, rest = parted(test.phrase.modifiers, lambda it: isinstance(it, Limit))
    each: tuple[Modifier, ...] = (By(Phrase(given), "each") if isinstance(given, Given) else given, *more)
    if test.clause and isinstance(test.phrase.head, Movement | Window):
        each += test.clause.parts
    elif test.clause:
        remarks, parts = parted(test.clause.parts, lambda it: isinstance(it, Remark))
        each = (Did(test.clause.verb, (*each, *parts)), *remarks)
    phrase = test.phrase._replace(modifiers=(*each, *rest))
    bounds = list(cast(tuple[Limit, ...], limits))
    if (
        bounds
        and isinstance(bounds[0].bound, Phrase)
        and category_of(bounds[0].bound) in ("Period", "Earlier")
    ):
        return _against_period(reading, phrase, bounds)
    found = measures.measured(reading, phrase)
    for word in (word_of(it.bound) for it in bounds):
        reading.attach(word, word_of(test.phrase))
    thresholds = tuple(
        threshold(reading, found, it, given if isinstance(given, Given) else None) for it in bounds
    )
    return Tested(found, thresholds)


def threshold(reading: Reading, found: "measures.Measured", limit: Limit, given: Given | None) -> Threshold:
    bound, op = limit.bound, cast(Ordering, limit.op)
    if isinstance(bound, Word):
        unit, column = "" if limit.unit == "times" else limit.unit, column_of(reading, found.measure)
        is_counted = not unit and bound.first < found.word.first and found.word.category == "Column"
        if is_counted and naming.is_money(column) and not has_word(name_words(found.word.text), "money"):
            raise reading.unfit(bound)  # "5 unpaid" are no `amount_unpaid` of 5
        number = number_in(reading, bound, unit, column)
        return Threshold(found.measure, op, number)
    word = word_of(bound)
    is_average = category_of(bound) == "Function" and word.arg == "avg"
    is_same = isinstance(bound.head, Total) and bound.head.function == "avg" and not found.where
    if not (given and (is_average or is_same)) or not reading.schema.tallies(found.measure):
        raise reading.unfit(word)  # the average of the groups' averages is not that of all rows
    if is_same and isinstance(bound.head, Total):
        inner = measures.measured(reading, bound.head.of)
        if inner.measure != found.measure or inner.where or bound.modifiers:
            raise reading.unfit(word)
    reading.checks.append(partial(check_none_is_empty, reading, given, found, "empty_average"))
    known = Compare(cast(Field, found.groups[0].field), "not_null")
    average = Rollup("avg", found.measure, found.groups[:1])
    return Threshold(found.measure, op, Query((average,), where=(*found.where, known)))


def take_tests(reading: Reading, rows: Selection) -> list[Test]:
    """Those that set a limit. One with a superlative becomes the rows' ranking."""
    tests, rows.tests = rows.tests, []
    for test in tests:
        tops, rest = parted(test.phrase.modifiers, lambda it: isinstance(it, Top))
        for top in cast(tuple[Top, ...], tops):
            if top.scale in ("time", "count"):
                raise reading.unfit(top.word)
            rows.rank(reading, top, test._replace(phrase=test.phrase._replace(modifiers=rest)))
    return [it for it in tests if not any(isinstance(each, Top) for each in it.phrase.modifiers)]


def as_conditions(reading: Reading, rows: Selection) -> None:
    for test in take_tests(reading, rows):
        key = keys_of(reading, rows)[0]
        rows.where += among(reading, key, tested(reading, Given(rows.word, rows.model, (Group(key),)), test))
    if rows.ranking:
        rows.where.append(_among_top(reading, rows, rows.ranking))
        rows.ranking = None


def test_kinds(
    reading: Reading, holder: Selection, word: Word, field: Field, said: tuple[Modifier, ...]
) -> None:
    """ "Countries with more than 5 orders" and "the top 3 countries by revenue", as values of a column."""
    kind = holder.inner(field.model, word, kind=field, measure=None, date=None, verb=None)
    conditions.restrict(reading, kind, said)
    if not (kind.tests or kind.ranking) or kind.where or kind.groups:
        raise reading.unfit(word_of(said))
    as_conditions(reading, kind)
    holder.where += kind.where


def among(reading: Reading, key: Field, test: Tested) -> list[Condition]:
    found = test.found
    if len(found.groups) != 1:
        raise reading.unfit(found.word)
    known = (*found.where, Compare(cast(Field, found.groups[0].field), "not_null"))
    if not test.holds_for_none(reading):
        return [Among(key, Query(groups=found.groups, where=known, having=test.thresholds))]
    failing = (replace(it, op=cast(Ordering, _NEGATIONS[it.op])) for it in test.thresholds)
    return [Not((Among(key, Query(groups=found.groups, where=known, having=(it,))),)) for it in failing]


def count_of(reading: Reading, top: Top, noun: Word) -> int | None:
    """How many rows a superlative keeps. None: all of them, in order."""
    if top.count:
        number = top.count.number
        if not (number and isinstance(number.value, int) and number.value > 0) or number.percent:
            raise reading.unfit(top.count)
        return number.value
    if noun.is_plural and not top.is_open:
        reading.doubt("how_many", noun, [reading.ask("top_n", count=it, term=noun.text) for it in (1, 5, 10)])
    return None if noun.is_plural else 1


def check_none_is_empty(reading: Reading, given: Given, found: "measures.Measured", code: str) -> None:
    """An average or a "least" may depend on whether the things that have no rows count."""
    if not reading.remarks.isdisjoint(("with_zero", "without_zero")):
        return
    own, key = given.keys[0].field, found.groups[0]
    if not own or not key.field:
        return
    counted = Query(
        groups=(key,), measures=(found.measure,), where=(*found.where, Compare(key.field, "not_null"))
    )
    empty = (*given.where, Compare(own, "not_null"), Not((Among(own, counted),)))
    if reading.probes.count(Query((Aggregate("count", given.model),), where=empty)) != 0:
        forms = ("with_zero", "without_zero") if code == "empty_groups" else ()
        reading.doubt_whole(given.word, *forms, code=code, model=reading.name(given.model))


def check_level(reading: Reading, rows: Selection, word: Word, by: Field) -> None:
    """The row with the highest stock is of whichever day that was."""
    is_dated = any(isinstance(it, Period) for it in rows.where)
    if not (by.since or by.formula or is_dated) and naming.is_quantity(reading.column(by)):
        level = level_of(reading.schema.model(by.model), reading.column(by))
        if level and level.basis != "possible":
            reading.doubt("level", word)


def value_of_each(reading: Reading, rows: Selection, phrase: Phrase, limit: Limit | None) -> Field:
    """A number for each of the rows: one of their columns, or a measure of their related rows."""
    if category_of(phrase) == "Money" and word_of(phrase).arg == "of" and limit:  # a "size band"
        names = columns.unnamed_columns(reading, rows.model, limit)
        if len(names) != 1:
            raise reading.unfit(word_of(phrase))
        return Field(rows.model, names[0])
    by = criterion(reading, rows, phrase, None)
    if isinstance(by, Field):
        return by
    found = tested(reading, Given(rows.word, rows.model, tuple(map(Group, keys_of(reading, rows)))), by).found
    if len(found.groups) != 1 or rows.kind:
        raise reading.unfit(found.word)
    return Field(rows.model, formula=Per(measures.narrowed(found.measure, found.where)))


def column_for(reading: Reading, value: Field) -> Column:
    return (
        column_of(reading, value.formula.measure) if isinstance(value.formula, Per) else reading.column(value)
    )


def _among_top(reading: Reading, rows: Selection, ranking: Ranking) -> Condition:
    (top, by), key = ranking, keys_of(reading, rows)[0]
    by = by or _same_measure(reading, rows)
    if by is None or rows.groups or (not top.count and rows.word.is_plural):
        raise reading.unfit(top.word, "no_criterion" if by is None else "unplaced")
    is_percent = bool(top.count and top.count.number and top.count.number.percent)
    if isinstance(by, Field):
        check_level(reading, rows, top.word, by)
        where, order = (*rows.where, Compare(by, "not_null")), (Order(Group(by), top.descending),)
        limit = count_of(reading, top, rows.word)
        return Among(key, Query(rows_of=rows.model, columns=(key,), where=where, order=order, limit=limit))
    given = Given(rows.word, rows.model, (Group(key),), tuple(rows.where))
    test = tested(reading, given, by)
    found = test.found
    top = top._replace(descending=top.descending != found.is_falling)
    if len(found.groups) != 1 or test.thresholds:
        raise reading.unfit(found.word)
    thing = cast(Field, found.groups[0].field)
    if is_percent and top.descending and top.count and top.count.number:
        return replace(
            among_top(thing, found.measure, int(top.count.number.value), found.where, percent=True), field=key
        )
    if not top.descending and reading.schema.tallies(found.measure):
        reading.checks.append(partial(check_none_is_empty, reading, given, found, "empty_groups"))
    where, order = (*found.where, Compare(thing, "not_null")), (Order(found.measure, top.descending),)
    return Among(
        key, Query(groups=found.groups, where=where, order=order, limit=count_of(reading, top, rows.word))
    )


def _same_measure(reading: Reading, rows: Selection) -> Test | None:
    """The "revenue of the top 5 customers" ranks by revenue. With a period, that may be of any time."""
    root = rows.root
    if rows is root or not root.measure or not reading.schema.tallies(root.measure) or not rows.ranking:
        return None
    word, of_rows = rows.ranking.top.word, root.word.category != "Metric"
    if word.category == "Number":  # "all four funds" are not the top four
        return None

    def check() -> None:
        is_count = reading.query.measures == (root.measure,) and root.is_named  # "visits of the top patient"
        if is_count or len(root.where) + len(root.groups) > 1:
            reading.doubt("no_criterion", word)

    reading.checks.append(check)
    return Test(
        Phrase(
            Total("count" if reading.schema.counts(root.measure) else "sum", Phrase(root.word))
            if of_rows
            else root.word
        )
    )


def _against_period(reading: Reading, phrase: Phrase, limits: list[Limit]) -> Tested:
    """ "More orders in 2024 than in 2023". A period with no rows counts as zero."""
    other = word_of(limits[0].bound)
    own = [it for it in nodes_in(phrase) if isinstance(it, When) and len(it.periods) == 1]
    if len(own) != 1 or len(limits) != 1:
        raise reading.unfit(other)
    other = other if other.period else period_before(reading, own[0].periods[0], other)
    sides = [
        measures.measured(reading, replaced(phrase, own[0], When((it,)))) for it in (own[0].periods[0], other)
    ]
    if any(it.grain for it in sides[0].groups):  # each group would lie in only one of the two
        raise reading.unfit(other)
    now, before = (both := measures.combined(reading, sides)).measures
    found = sides[0]._replace(measure=Calculation(now, "-", before), where=both.where, shown=(before, now))
    return Tested(found, (Threshold(found.measure, cast(Ordering, limits[0].op), 0),))


def _rows_word(reading: Reading, rows: Selection, top: Top) -> Word:
    """What is counted for "the most common status", or "the most popular product"."""
    schema = reading.schema
    models = (
        [rows.model] if rows.kind else [it for it in schema.children(rows.model) if not schema.is_entity(it)]
    )
    if top.scale == "popular":  # by the rows themselves, or by what they hold
        columns_of = (name for model in models for name in schema.model(model).columns)
        if (
            any(map(schema.is_audience, columns_of))
            or schema.is_entity(models[0] if models else rows.model)
            or not all(map(schema.times, models))
        ):
            models = []
    if len(models) != 1:
        raise reading.unfit(top.word, "no_criterion")
    return reading.stand_in(top.word, "Entity", models[0])
