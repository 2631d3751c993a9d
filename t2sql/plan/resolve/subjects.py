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
from t2sql.plan.resolve import (
    columns,
    conditions,
    grouping,
    listing,
    rankings,
    tables,
)
from t2sql.plan.resolve.named_values import value_words
from t2sql.plan.resolve.reading import Reading
from t2sql.plan.resolve.referents import first_named, is_near
from t2sql.plan.resolve.selection import Ranking, Selection, Test
from t2sql.query.types import Exists, Field, Query

if TYPE_CHECKING:
    from t2sql.plan.resolve.questions import Request


class Subject(NamedTuple):
    rows: Selection
    shown: tuple[Phrase, ...]  # columns, and related things
    is_whole: bool  # the rows themselves are asked for, and not only some of their columns


def about_things(reading: Reading, request: Request) -> Query:
    if category_of(request.things[0]) in TIME_UNITS:
        return tables.about_periods(reading, request)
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
        return tables.with_measures(reading, request, subject, listed, tests, loose)
    conditions.restrict(reading, rows, loose)
    return listing.as_list(reading, request, subject)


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
        if any(isinstance(it, Limit) and word_of(it.bound).first < word.first for it in tests):
            raise reading.unfit(word)  # in "which 3 towns", the number says how many to show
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
    is_tied = any(it.arg == "relate" for it in reading.light_verbs)  # a team has owners as well as players
    if not is_acting and (is_tied or any(isinstance(it, Exists) for it in reading.query.where)):
        reading.doubt("pronoun", word)


def _take_as_kind(reading: Reading, rows: Selection, phrase: Phrase) -> None:
    """The values of a column such as `country` are things of their own. A name stands for its row."""
    field, schema = columns.fields_named(reading, rows, phrase)[0], reading.schema
    column = reading.column(field)
    is_own = field.model == rows.model and (
        field.column in schema.labels(field.model) or (field.column,) == schema.key(field.model)
    )
    if is_own and field.column in schema.labels(field.model):
        is_own = not grouping.are_names_shared(reading, field.model)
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
        schema.names.metric(reading.vocabulary, it) for model in models for it in schema.metrics_of(model)
    ]
    names += [reading.ask("count", term=reading.name(it)) for it in models]
    amounts = (
        (model, name)
        for model in models
        for name in schema.money.amounts(model)
        if not schema.metrics_of(model)
    )
    names += [reading.ask("total", term=schema.names.full(reading.vocabulary, *it)) for it in amounts]
    objection = reading.unfit(top.word, "no_criterion")
    objection.questions = tuple(
        reading.ask("ranked_by", question=reading.text.rstrip("?.! "), measure=it) for it in names
    )
    raise objection
