"""Questions whose answer is a list of rows, or of the values of a column."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, cast

from t2sql.catalog.roles import naming
from t2sql.plan.meaning import (
    By,
    Phrase,
    Referent,
    Word,
    category_of,
    word_of,
)
from t2sql.plan.resolve import columns, conditions, dates, grouping, rankings, shapes
from t2sql.plan.resolve.reading import Reading
from t2sql.plan.resolve.referents import reach_of
from t2sql.plan.resolve.selection import pins
from t2sql.query.types import Compare, Field, Group, Order, Query

if TYPE_CHECKING:
    from t2sql.plan.resolve.questions import Request
    from t2sql.plan.resolve.subjects import Subject


MAX_COLUMNS = 12


def shown_groups(reading: Reading, subject: Subject) -> list[Group]:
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


def as_list(reading: Reading, request: Request, subject: Subject) -> Query:
    rows, schema = subject.rows, reading.schema
    shown = shown_groups(reading, subject)
    rows.where += [conditions.in_role(rows.role)] if rows.role else []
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
            if rows.where:
                raise reading.unfit(rows.word)
            return Query((), groups, where=where, order=tuple(orders))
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
    is_spread = any(it.field and not schema.reaches(rows.model, it.field.model) for it in rows.groups)
    if is_spread and not rows.is_named:
        raise reading.unfit(rows.word)  # each group would list a column of rows that no word names
    if not rows.ranking:
        return replace(query, order=tuple(orders) or tuple(map(Order, rows.groups)))
    return _ranked(reading, subject, query, orders)


def _ranked(reading: Reading, subject: Subject, query: Query, orders: list[Order]) -> Query:
    rows = subject.rows
    assert rows.ranking
    top, by = rows.ranking.top, cast(Field, rows.ranking.by)
    rankings.check_level(reading, rows, top.word, by)
    if top.scale == "time" and not rows.date:
        dates.check_no_later_event(reading, rows, top.word, by)
    if subject.is_whole and not rows.word.is_plural and not reading.schema.is_entity(rows.model):
        reading.checks.append(partial(grouping.check_names_differ, reading, rows.word, rows.model))
    if rows.groups and not subject.is_whole and top.scale == "time":
        reading.checks.append(partial(shapes.check_one_each, reading, rows, by, top.word))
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
