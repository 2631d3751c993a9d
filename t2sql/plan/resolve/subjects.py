"""Questions whose answer has a line for each of some things: rows of a model, or the values of a column."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, cast

from t2sql.catalog.roles import naming
from t2sql.plan.meaning import (
    TIME_UNITS,
    By,
    Dated,
    Given,
    Limit,
    Modifier,
    Nth,
    Phrase,
    Referent,
    Related,
    Remark,
    Top,
    Total,
    When,
    Without,
    Word,
    category_of,
    having,
    is_measure,
    is_time,
    parted,
    word_of,
)
from t2sql.plan.resolve import columns, conditions, grouping, measures, questions, rankings, shapes
from t2sql.plan.resolve.named_values import value_words
from t2sql.plan.resolve.reading import Reading
from t2sql.plan.resolve.referents import first_named, is_near, reach_of
from t2sql.plan.resolve.selection import Ranking, Selection, Test, pins
from t2sql.query.types import Compare, Exists, Field, Group, Measure, Order, Query

if TYPE_CHECKING:
    from t2sql.plan.resolve.questions import Request

MAX_COLUMNS = 12


class Subject(NamedTuple):
    rows: Selection
    shown: tuple[Phrase, ...]  # columns, and related things
    is_whole: bool  # the rows themselves are asked for, and not only some of their columns


def about_things(reading: Reading, request: Request) -> Query:
    if category_of(request.things[0]) in TIME_UNITS:
        return _about_periods(reading, request)
    subject, modifiers = _subject(reading, request)
    rows = subject.rows
    numbers, things = parted((*subject.shown, *request.shown), lambda it: _is_number(reading, rows, it))
    has_top = any(isinstance(it, Top) for it in modifiers) or rows.ranking
    criteria, modifiers = parted(
        modifiers,
        lambda it: (
            isinstance(it, By)
            and it.how == "group"
            and (has_top or is_measure(it.what))
            and _may_rank(reading, it.what)
        ),
    )
    loose, modifiers = parted(modifiers, partial(_may_be_of_measure, reading, rows))
    places, modifiers = parted(modifiers, lambda it: isinstance(it, Nth) and it.place == 1)
    conditions.restrict(reading, rows, modifiers)
    for place in cast(tuple[Nth, ...], places):  # "the latest order"
        top = Top(place.word, place.from_last, scale="time")
        rows.rank(reading, top, rankings.by_scale(reading, rows, top))
    tests = rankings.take_tests(reading, rows)
    for by in cast(tuple[By, ...], criteria):
        top = rows.ranking.top if rows.ranking else Top(word_of(by), True, is_open=True, scale="all")
        if rows.ranking and rows.ranking.by and top.scale not in ("size", "popular"):
            raise reading.unfit(word_of(by))
        criterion = rankings.criterion(reading, rows, by.what, top)
        top = rankings.directed(top, reading.column(criterion)) if isinstance(criterion, Field) else top
        rows.ranking = Ranking(top, criterion)
    if rows.ranking and rows.ranking.by is None:
        _find_criterion(reading, request, subject, numbers)
    sorting = [
        rankings.criterion(reading, rows, it.by, None)
        for it in request.sorting
        if it.by and _is_number(reading, rows, it.by)
    ]
    listed = [
        *request.measures,
        *(_as_total(it) for it in numbers),
        *(it.phrase for it in sorting if isinstance(it, Test)),
    ]
    subject = subject._replace(shown=things)
    if listed or tests or (rows.ranking and isinstance(rows.ranking.by, Test)):
        return _with_measures(reading, request, subject, listed, tests, loose)
    conditions.restrict(reading, rows, loose)
    return _list(reading, request, subject)


def _subject(reading: Reading, request: Request) -> tuple[Subject, tuple[Modifier, ...]]:
    """Also gives what is still to be said of it."""
    schema, (first, *others), modifiers = reading.schema, request.things, request.modifiers
    if category_of(first) != "Column" and isinstance(first.head, Word):
        if first.quantifier == "their":
            raise reading.unfit(first.head)
        rows = _rows_named(reading, first.head)
        return Subject(rows, tuple(others), True), (*first.modifiers, *modifiers)
    word, shown = word_of(first.head), list(request.things)
    if len(shown) == 1:  # "names that start with A" tests the column that it shows
        own, modifiers = parted(
            modifiers,
            lambda it: _tests_column(it) or (columns.is_owner(it) and cast(Related, it).tie == "adjective"),
        )
        tests, own = parted(own, _tests_column)
        shown[0] = first = having(first, *own)
        modifiers += (Related(having(first, *tests)._replace(quantifier=""), "with"),) * bool(tests)
    owner = next((it for it in (*modifiers, *first.modifiers) if _is_owner(it)), None)
    wanted = [word_of(it.head) for it in shown if category_of(it) == "Column"]
    if not wanted or any(it.quantifier == "their" for it in shown[:1]):
        raise reading.unfit(word)
    if isinstance(owner, Related):
        noun = word_of(owner.other.head)
        referent = first_named(reading, noun)
        if all(is_near(schema, referent.model, it.referents) for it in wanted[:1]):
            rows = _rows_named(reading, noun)
            reading.attach(noun, word)
            shown = [it._replace(modifiers=tuple(m for m in it.modifiers if m is not owner)) for it in shown]
            modifiers = tuple(it for it in modifiers if it is not owner)
            each, own = parted(owner.other.modifiers, lambda it: isinstance(it, By | Nth) or is_time(it))
            conditions.restrict(reading, rows, own)
            is_open = not (rows.tests or rows.ranking or each) and len(shown) == 1
            is_kind = owner.tie == "adjective" or first.quantifier == "distinct" or request.asks == "which"
            if is_open and (is_kind or request.measures):
                _take_as_kind(reading, rows, shown[0])
            return Subject(rows, tuple(shown), False), (*each, *modifiers)
    referent = first_named(reading, word)
    bases = [referent.model, *(it.model for other in wanted[1:] for it in other.referents)]
    fits = (
        it
        for it in bases
        if schema.reaches(it, referent.model) and all(is_near(schema, it, w.referents) for w in wanted)
    )
    rows = Selection(next(fits, referent.model), word)
    if len(shown) == 1:
        _take_as_kind(reading, rows, shown[0])
    return Subject(rows, tuple(shown), False), modifiers


def _is_owner(modifier: Modifier) -> bool:
    """Also of "the visits by the youngest doctor"."""
    is_maker = (
        isinstance(modifier, Related) and modifier.tie == "by" and category_of(modifier.other) == "Entity"
    )
    return is_maker or columns.is_owner(modifier)


def _rows_named(reading: Reading, word: Word) -> Selection:
    schema = reading.schema
    if word.category == "Someone":
        people = [Referent("model", it) for it in reading.models if naming.is_person(schema.model(it))]
        word = replace(word, category="Entity", referents=tuple(people), form="s" if reading.remarks else "")
        referent = reading.choose(
            word,
            "referent",
            people,
            lambda it: reading.ask("which", term=reading.name(it.model)),
        )
        reading.checks.append(partial(_check_who, reading, word))
    elif word.category in ("Entity", "Value", "Flag"):
        referent = first_named(reading, word, conditions.as_nouns(reading, word))
    else:
        raise reading.unfit(word)
    if referent.kind == "value" and (
        referent.is_label
        or not (word.is_plural or "Someone" in word.rivals or word.text != word.text.lower().split()[0])
    ):
        raise reading.unfit(word)
    rows = Selection(
        referent.model, word, is_named=True, role=referent.role if referent.kind == "model" else ""
    )
    rows.where += conditions.own_conditions(reading, referent)
    return rows


def _check_who(reading: Reading, word: Word) -> None:
    """With no verb, "who is in the team" is not about all who have had to do with it."""
    said = reading.referents
    is_acting = any(it.kind in ("verb", "metric") for it in said.values()) or reading.query.measures
    if not is_acting and any(isinstance(it, Exists) for it in reading.query.where):
        reading.doubt("pronoun", word)


def _take_as_kind(reading: Reading, rows: Selection, phrase: Phrase) -> None:
    """The values of a column such as `country` are things of their own. A name stands for its row."""
    field, schema = columns.fields_named(reading, rows, phrase)[0], reading.schema
    column = reading.column(field)
    is_own = field.model == rows.model and (
        field.column in schema.labels(field.model) or (field.column,) == schema.key(field.model)
    )
    if not (is_own or naming.is_quantity(column) or naming.is_time(column)):
        rows.kind, rows.is_named, rows.word = field, False, word_of(phrase.head)


def _tests_column(modifier: Modifier) -> bool:
    return (
        isinstance(modifier, Limit)
        or columns.is_of_column(modifier)
        or (isinstance(modifier, Related) and modifier.tie == "named")
    )


def _may_rank(reading: Reading, phrase: Phrase) -> bool:
    if category_of(phrase) == "Column":
        column = reading.column(word_of(phrase.head).referents[0])
        return column.kind == "number" or naming.is_time(column)
    return (
        is_measure(phrase)
        or (category_of(phrase) == "Entity" and word_of(phrase.head).is_plural)
        or not isinstance(phrase.head, Word)
    )


def _is_number(reading: Reading, rows: Selection, phrase: Phrase) -> bool:
    """It is a measure of each of the things, and no column of theirs."""
    if is_measure(phrase):
        return True
    word = word_of(phrase.head)
    if category_of(phrase) != "Column" or (
        is_near(reading.schema, rows.model, word.referents) and not rows.kind
    ):
        return False
    return all(naming.adds_up(reading.column(it)) for it in word.referents)


def _as_total(phrase: Phrase) -> Phrase:
    phrase = phrase._replace(quantifier="")
    return phrase if is_measure(phrase) else Phrase(Total("sum", phrase))


def _may_be_of_measure(reading: Reading, rows: Selection, modifier: Modifier) -> bool:
    """In "the top 5 artists in Germany in 2024 by revenue", neither is said of the artists."""
    if isinstance(modifier, By | When | Dated):
        return True
    if isinstance(modifier, Remark):
        return modifier.word.category == "Measurement"
    said = modifier.modifier if isinstance(modifier, Without) else modifier
    if not isinstance(said, Related) or is_measure(said.other) or (said.tie == "with" and said is modifier):
        return False
    is_noun = value_words(said.other) or (category_of(said.other) == "Entity" and said.tie != "with")
    return bool(is_noun) and not is_near(reading.schema, rows.model, word_of(said.other.head).referents)


def _find_criterion(
    reading: Reading, request: Request, subject: Subject, numbers: tuple[Phrase, ...]
) -> None:
    """ "The top 3 prices" are by price, and "the top 3 countries and their revenue" by revenue."""
    rows, schema = subject.rows, reading.schema
    assert rows.ranking
    top = rows.ranking.top
    said = [*request.measures, *numbers, *(it.by for it in request.sorting if it.by)]
    said += [it for it in subject.shown if not subject.is_whole and _may_rank(reading, it)]
    if len({word_of(it).text.lower() for it in said}) == 1:
        rows.ranking = Ranking(top, rankings.criterion(reading, rows, said[0]._replace(quantifier=""), top))
        return
    models = [rows.model] * bool(rows.kind) + schema.children(rows.model)
    names = [
        schema.metric_name(reading.vocabulary, it) for model in models for it in schema.metrics_of(model)
    ]
    names += [reading.ask("count", term=reading.name(it)) for it in models]
    amounts = (
        (model, name) for model in models for name in schema.amounts(model) if not schema.metrics_of(model)
    )
    names += [reading.ask("total", term=schema.full_name(reading.vocabulary, *it)) for it in amounts]
    objection = reading.unfit(top.word, "no_criterion")
    objection.questions = tuple(
        reading.ask("ranked_by", question=reading.text.rstrip("?.! "), measure=it) for it in names
    )
    raise objection


def _shown_groups(reading: Reading, subject: Subject) -> list[Group]:
    rows, groups = subject.rows, []
    for item in subject.shown:
        item = item._replace(quantifier="")
        apart = rows.inner(rows.model, rows.word)
        if category_of(item) == "Entity" and {it.model for it in word_of(item).referents if not it.role} == {
            rows.model
        }:
            found = list(reading.schema.identity(rows.model))
        elif category_of(item) == "Column":
            found = [Group(it) for it in columns.fields_named(reading, rows, item)]
        elif category_of(item) == "Entity" or not isinstance(item.head, Word):
            grouping.group_by(reading, apart, By(item, "each"))
            found, rows.where = apart.groups, rows.where + apart.where
        else:
            raise reading.unfit(item.head)
        for field in (it.field for it in found if it.field):
            reach = reach_of(reading.schema, rows.model, Referent("column", field.model))
            is_event = reading.schema.times(field.model) and not reading.schema.is_entity(field.model)
            if reach is None or (reach > 1 and not field.via and is_event):
                raise reading.unfit(word_of(item))  # "stores and visits" may ask how many visits
        groups += found
    return groups


def _with_measures(
    reading: Reading,
    request: Request,
    subject: Subject,
    listed: list[Phrase],
    tests: list[Test],
    loose: tuple[Modifier, ...],
) -> Query:
    rows, schema = subject.rows, reading.schema
    shown = _shown_groups(reading, subject)
    if rows.ranking and isinstance(rows.ranking.by, Field) and not listed:
        rows.tests = tests
        ranking, rows.ranking = rows.ranking, None
        conditions.restrict(reading, rows, loose)
        rankings.as_conditions(reading, rows)
        rows.ranking = ranking
        return _list(reading, request, subject)
    if rows.ranking and isinstance(rows.ranking.by, Field):
        rankings.as_conditions(reading, rows)
    for word in (word_of(it.head) for it in listed if category_of(it) == "Metric"):
        if not rows.kind and "Column" in word.rivals and word.referents[0].model == rows.model:
            raise reading.unfit(word)  # each row's own column is meant
    named = {it.field.column for it in shown if it.field and it.field.model == rows.model}
    is_rows = subject.is_whole or (
        not rows.kind
        and (rows.is_named or not named.isdisjoint((*schema.labels(rows.model), *schema.key(rows.model))))
    )
    identity = [
        replace(it, hidden=bool(shown) and it not in shown and not subject.is_whole)
        for it in schema.identity(rows.model)
    ] * is_rows
    keys = tuple(
        dict.fromkeys((*identity, *(it for it in shown if replace(it, hidden=True) not in identity)))
    )
    if not keys or (is_rows and not identity):
        raise reading.unfit(rows.word, "no_key", model=reading.name(rows.model))
    if is_rows:
        conditions.keep_current(reading, rows)
    kept = []
    for test in tests:  # A thing with no rows is in no group, so a limit that it meets can't be a `having`.
        key = cast(Field, keys[0].field)
        tried = rankings.tested(reading, Given(rows.word, rows.model, (Group(key),), role=rows.role), test)
        if tried.holds_for_none(reading) and (tried.found.model != rows.model or tried.found.where):
            rows.where += rankings.among(reading, key, tried)
        else:
            kept.append(test)
    if not (listed or kept or rows.ranking):
        conditions.restrict(reading, rows, loose)
        return _list(reading, request, subject)
    given = Given(rows.word, rows.model, keys, tuple(rows.where), rows.role)
    return _table(reading, request, given, rows.ranking, kept, listed, loose)


def _about_periods(reading: Reading, request: Request) -> Query:
    """ "Which month had the most orders"."""
    unit = request.things[0]
    named, modifiers = parted(request.modifiers, columns.is_owner)
    word = word_of(unit)
    rows = Selection(next(iter(reading.models), ""), word, kind=Field("", ""))
    loose, modifiers = parted(
        modifiers,
        lambda it: isinstance(it, When | Dated | Remark) or (isinstance(it, By) and it.how != "group"),
    )
    firsts, modifiers = parted(modifiers, lambda it: isinstance(it, Nth) and it.place == 1)
    for modifier in modifiers:
        if isinstance(modifier, Top) and modifier.scale not in ("time", "count", "popular"):
            rows.rank(reading, modifier, None)
        elif isinstance(modifier, By) and rows.ranking:
            rows.ranking = Ranking(
                rows.ranking.top,
                Test(modifier.what if is_measure(modifier.what) else Phrase(Total("either", modifier.what))),
            )
        elif test := rankings.test_in(modifier):
            rows.tests.append(test)
        else:
            loose += (modifier,)
    tests = rankings.take_tests(reading, rows)
    if (
        len(request.things) > 1
        or (rows.ranking and not rows.ranking.by)
        or not (rows.ranking or tests or request.measures)
    ):
        raise reading.unfit(word)
    period = By(having(unit, *named)._replace(quantifier=""), "each")
    listed = [*request.measures, *filter(is_measure, request.shown)]
    query = _table(reading, request, period, rows.ranking, tests, listed, loose)
    if firsts and (rows.ranking or query.order):
        raise reading.unfit(word_of(firsts))
    return (
        replace(query, order=(Order(query.groups[0], cast(Nth, firsts[0]).from_last),), limit=1)
        if firsts
        else query
    )


def _table(
    reading: Reading,
    request: Request,
    each: Given | By,
    ranking: Ranking | None,
    tests: list[Test],
    listed: list[Phrase],
    loose: tuple[Modifier, ...],
) -> Query:
    """The things as groups, with the measures that rank them, limit them or are to be shown."""
    ranked = [cast(Test, ranking.by)] if ranking else []
    main = [rankings.tested(reading, each, it, loose) for it in (*ranked, *tests)]
    found = [it.found for it in main]
    for phrase in listed:
        other = rankings.tested(reading, each, Test(phrase._replace(quantifier="")), loose).found
        same = next((it for it in found if it.measure == other.measure), found[0] if found else other)
        other = questions.with_conditions_of(same, other)
        found += [
            other._replace(groups=same.groups)
            if set(other.groups) <= set(same.groups) and other.model == same.model
            else other
        ]
    both = measures.combined(reading, found)

    def own(of: measures.Measured, measure: Measure) -> Measure:
        return measures.narrowed(measure, tuple(it for it in of.where if it not in both.where))

    size = len(each.keys) if isinstance(each, Given) else 1
    keys, within = both.groups[:size], both.groups[size:]
    visible = {it for it in both.groups if not it.hidden}
    groups = tuple(it for it in (*within, *keys) if ranking) or both.groups
    groups = tuple(it for it in groups if not (it.hidden and replace(it, hidden=False) in visible))
    limits = tuple(
        replace(it, measure=own(test.found, it.measure)) for test in main for it in test.thresholds
    )
    known = tuple(
        Compare(it.field, "not_null")
        for it in keys[:1]
        if it.field and not it.grain and (ranking or tests) and word_of(each).category == "Column"
    )
    order = questions.sorted_by(reading, request.sorting, groups, [(it, own(it, it.measure)) for it in found])
    query = Query(
        tuple(dict.fromkeys(both.measures)),
        groups,
        where=tuple(dict.fromkeys(both.where + known)),
        having=limits,
        order=order,
    )
    if not ranking:
        return query
    top, by = ranking.top, found[0]
    noun = word_of(each)
    limit = (
        None
        if top.scale == "all" or (request.sorting and not top.count and noun.is_plural)
        else rankings.count_of(reading, top, noun)
    )
    descending = top.descending != by.is_falling
    if order and limit and order[0] != Order(own(by, by.measure), descending):
        raise reading.unfit(top.word)
    is_acted = cast(Test, ranking.by).clause and not reading.schema.counts(
        by.measure
    )  # with no sales, none was "earned"
    if not descending and isinstance(each, Given) and reading.schema.tallies(by.measure) and not is_acted:
        reading.checks.append(partial(rankings.check_none_is_empty, reading, each, by, "empty_groups"))
    per = tuple(
        it for it in within if replace(it, hidden=False) not in [replace(key, hidden=False) for key in keys]
    )
    return replace(
        query,
        order=order or (Order(own(by, by.measure), descending),),
        limit=limit,
        limit_per=per if limit else (),
    )


def _list(reading: Reading, request: Request, subject: Subject) -> Query:
    rows, schema = subject.rows, reading.schema
    shown = _shown_groups(reading, subject)
    rows.where += [conditions.in_role(reading.referents[rows.word])] if rows.role else []
    conditions.keep_current(reading, rows)
    if (
        "combined" in reading.remarks
        and not rows.ranking
        and not any(it.kind == "among" for it in rows.where)
    ):
        raise reading.unfit(rows.word)  # it asks for one number
    orders = [_row_order(reading, subject, shown, *it) for it in request.sorting]
    if not (rows.ranking or orders or request.asks in ("list", "which")):
        shapes.check_list_is_meant(reading, request, subject, shown)
    is_the_one = request.things[0].quantifier == "the" and shapes.is_singular(reading, rows.word)
    if subject.is_whole and is_the_one and not (rows.ranking or rows.groups):
        reading.checks.append(partial(shapes.check_one_value, reading, rows, rows.word))
    is_distinct = rows.kind or (
        any(it.quantifier == "distinct" for it in request.things) and not subject.is_whole
    )
    if rows.kind and any(pins(it, rows.kind) for it in rows.where):
        raise reading.unfit(rows.word)  # the question gives the one value that it would list
    if is_distinct and not rows.ranking:
        groups = tuple(dict.fromkeys((*rows.groups, *shown)))
        if any(it.by not in groups for it in orders):
            raise reading.unfit(rows.word)
        where = (*rows.where, Compare(cast(Field, shown[0].field), "not_null"))
        if shown[0].field and shown[0].field.model != rows.model:
            return (
                Query((), groups, where=where, order=tuple(orders))
                if not rows.where
                else _raise(reading, rows.word)
            )
        return Query(groups=groups, where=tuple(dict.fromkeys(where)), order=tuple(orders))
    fields = [
        it.field for it in (*schema.identity(rows.model) * subject.is_whole, *rows.groups, *shown) if it.field
    ]
    if subject.is_whole and not any(category_of(it) == "Column" for it in subject.shown):
        names = [it for it in schema.model(rows.model).columns if not naming.is_technical(it)]
        fields += [Field(rows.model, it) for it in names[:MAX_COLUMNS]]
    query = Query(
        rows_of=rows.model, columns=tuple(dict.fromkeys(fields)), where=tuple(dict.fromkeys(rows.where))
    )
    if not rows.ranking:
        return replace(query, order=tuple(orders) or tuple(map(Order, rows.groups)))
    top, by = rows.ranking.top, cast(Field, rows.ranking.by)
    rankings.check_level(reading, rows, top.word, by)
    order = Order(Group(by), top.descending)
    is_all = top.scale == "all" or (orders and not top.count and rows.word.is_plural)
    limit = None if is_all else rankings.count_of(reading, top, rows.word)
    if orders and limit and orders[0] != order:
        raise reading.unfit(top.word)
    return replace(
        query,
        columns=tuple(dict.fromkeys((*query.columns, by))),
        where=(*query.where, Compare(by, "not_null")) if limit else query.where,
        order=tuple(orders) or (order,),
        limit=limit,
        limit_per=tuple(rows.groups) if limit else (),
    )


def _raise(reading: Reading, word: Word) -> Query:
    raise reading.unfit(word)


def _row_order(
    reading: Reading, subject: Subject, shown: list[Group], by: Phrase | None, direction: str
) -> Order:
    """With only a direction, it is by the first number that is shown, or else by the first thing."""
    rows = subject.rows
    if by:
        field = rankings.criterion(reading, rows, by._replace(quantifier=""), None)
        if not isinstance(field, Field):
            raise reading.unfit(word_of(by))
        return Order(Group(field), direction == "desc")
    if rows.ranking and isinstance(rows.ranking.by, Field):
        return Order(Group(rows.ranking.by), direction == "desc")
    numbers = [
        it
        for it in shown
        if it.field and naming.is_quantity(reading.column(it.field)) and direction != "alphabet"
    ]
    options = numbers or shown or list(reading.schema.identity(rows.model)[-1:])
    if not options or len(numbers) > 1:
        raise reading.unfit(rows.word)
    return Order(options[0], direction == "desc")
