"""Questions whose answer has measures for each of some things or periods."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, cast

from t2sql.plan.meaning import (
    By,
    Dated,
    Given,
    Modifier,
    Nth,
    Phrase,
    Remark,
    Top,
    Total,
    When,
    category_of,
    having,
    is_measure,
    parted,
    word_of,
)
from t2sql.plan.resolve import (
    columns,
    conditions,
    listing,
    measures,
    questions,
    rankings,
)
from t2sql.plan.resolve.reading import Reading
from t2sql.plan.resolve.selection import Ranking, Selection, Test
from t2sql.query.types import Compare, Field, Group, Measure, Order, Query

if TYPE_CHECKING:
    from t2sql.plan.resolve.questions import Request
    from t2sql.plan.resolve.subjects import Subject


def with_measures(
    reading: Reading,
    request: Request,
    subject: Subject,
    listed: list[Phrase],
    tests: list[Test],
    loose: tuple[Modifier, ...],
) -> Query:
    rows, schema = subject.rows, reading.schema
    shown = listing.shown_groups(reading, subject)
    if rows.ranking and isinstance(rows.ranking.by, Field) and not listed:
        rows.tests = tests
        ranking, rows.ranking = rows.ranking, None
        conditions.restrict(reading, rows, loose)
        rankings.as_conditions(reading, rows)
        rows.ranking = ranking
        return listing.as_list(reading, request, subject)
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
        return listing.as_list(reading, request, subject)
    given = Given(rows.word, rows.model, keys, tuple(rows.where), rows.role)
    return _table(reading, request, given, rows.ranking, kept, listed, loose)


def about_periods(reading: Reading, request: Request) -> Query:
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
        other, thresholds = rankings.tested(reading, each, Test(phrase._replace(quantifier="")), loose)
        if thresholds:
            raise reading.unfit(other.word)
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
