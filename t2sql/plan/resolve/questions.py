"""The shape of the answer: measures by groups, things with their measures, or a list."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple, cast

from t2sql.catalog.roles import naming
from t2sql.language.forms import name_words
from t2sql.plan.meaning import (
    TIME_UNITS,
    By,
    Did,
    Limit,
    Modifier,
    Movement,
    Nth,
    Phrase,
    Question,
    Related,
    Several,
    Shown,
    Sorted,
    Top,
    Total,
    When,
    Word,
    category_of,
    having,
    is_measure,
    is_time,
    nodes_in,
    parted,
    replaced,
    word_of,
    words_in,
)
from t2sql.plan.resolve import columns, derived, measures, moments, rankings, sequences, subjects
from t2sql.plan.resolve.measures import Measured
from t2sql.plan.resolve.named_values import value_words
from t2sql.plan.resolve.reading import Reading
from t2sql.plan.schema import is_year
from t2sql.query.types import Compare, Exists, Explain, Field, Group, Measure, Not, Order, Period, Query


class Request(NamedTuple):
    """A question, taken apart."""

    asks: str
    things: tuple[Phrase, ...]  # rows, columns and units of time
    measures: tuple[Phrase, ...]
    modifiers: tuple[Modifier, ...]  # of all the above
    shown: tuple[Phrase, ...]  # what a later sentence, or "with their ...", asks to see
    sorting: tuple[Sorted, ...]


def query_of(reading: Reading, question: Question) -> Query:
    if category_of(question.phrase) == "Retention":
        return sequences.retention(reading, question.phrase)
    for word in [it for it in words_in(question) if it.category == "Date"]:
        question = replaced(question, word, moments.as_date(reading, word))
    request = _request(reading, question)
    if question.asks == "why":
        query = _explanation(reading, request)
    elif request.things:
        query = subjects.about_things(reading, request)
    else:
        query = _measures_only(reading, request)
    check_possible(reading, query, word_of(question))
    return (
        replace(query, keep_empty=True)
        if not reading.remarks.isdisjoint(("with_zero", "bands")) and query.groups
        else query
    )


def sorted_by(
    reading: Reading,
    sorting: Sequence[Sorted],
    groups: Sequence[Group],
    found: Sequence[tuple[Measured, Measure]],
) -> tuple[Order, ...]:
    """By one of the query's own groups or measures. With only a direction, by its first measure."""
    orders = []
    for by, direction in sorting:
        if by is None:
            key: Group | Measure = found[0][1] if found and direction != "alphabet" else groups[-1]
        else:
            key = _shown_as(reading, by, groups, found)
            if isinstance(key, Group) and key.field and _is_spelled_time(reading, key.field):
                raise reading.unfit(word_of(by))
        orders.append(Order(key, direction == "desc" or (not direction and not isinstance(key, Group))))
    return tuple(orders)


def _is_spelled_time(reading: Reading, field: Field) -> bool:
    """Sorting it would put April before January."""
    column = reading.column(field)
    if column.kind != "text" or name_words(column.name)[-1] not in ("month", "day", "weekday"):
        return False
    return any(value.isalpha() for value in reading.probes.held(field.model, field.column))


def with_conditions_of(main: Measured, other: Measured) -> Measured:
    """A measure that is only named again, as in "Return the number of orders", is of the same rows."""
    return (
        other._replace(where=main.where)
        if other.model == main.model and set(other.where) <= set(main.where)
        else other
    )


def _request(reading: Reading, question: Question) -> Request:
    phrase = _as_peak(question.phrase)
    shown, modifiers = parted(phrase.modifiers, lambda it: isinstance(it, Shown))
    sorting, modifiers = parted(modifiers, lambda it: isinstance(it, Sorted))
    if (
        isinstance(phrase.head, Several)
        and phrase.head.conjunction != "or"
        and not value_words(Phrase(phrase.head))
    ):
        items = phrase.head.items
        if phrase.head.conjunction == "versus" and _may_compare_values(items):
            raise reading.unfit(word_of(items[1]))
    else:
        extreme = category_of(phrase) == "Column" and not any(
            isinstance(it, By) and it.how == "group" and is_measure(it.what) for it in modifiers
        )
        own, modifiers = parted(modifiers, lambda it: extreme and isinstance(it, Top | Nth))
        items = (phrase._replace(modifiers=own),)
    if (
        question.asks in ("list", "which")
        and category_of(items[0]) == "Metric"
        and "Entity" in word_of(items[0].head).rivals
    ):
        raise reading.unfit(word_of(items[0].head))
    items = tuple(_as_extreme(reading, item) for item in items)
    numbers, things = parted(items, is_measure)
    is_listed = question.asks == "list" or (question.asks == "which" and category_of(items[0]) != "Column")
    if things and not is_listed and all(_is_amount(reading, it, items, modifiers) for it in things):
        numbers, things = items, ()
    elif (
        numbers and things
    ):  # "revenue and orders" counts the orders, but "customers and their revenue" lists them
        numbers, things = parted(items, lambda it: is_measure(it) or _is_counted(reading, it, items))
    if len(items) == 1 and things:
        modifiers, things = (*things[0].modifiers, *modifiers), (things[0]._replace(modifiers=()),)
    extra = tuple(item for it in cast(tuple[Shown, ...], shown) for item in it.items)
    return Request(question.asks, things, numbers, modifiers, extra, cast(tuple[Sorted, ...], sorting))


def _may_compare_values(items: Sequence[Phrase]) -> bool:
    """In "pay for new vs senior staff" the values are compared, though `senior_staff` is a metric."""
    last = max(words_in(items[0]), key=lambda it: it.first)
    is_same = word_of(items[0]).referents == word_of(items[1]).referents
    return last.category in ("Value", "Flag") and not items[1].modifiers and not is_same


def _as_peak(phrase: Phrase) -> Phrase:
    """ "The highest monthly revenue" is its maximum over the months."""
    tops, rest = parted(phrase.modifiers, lambda it: isinstance(it, Top))
    is_tally = category_of(phrase) == "Metric" or (
        isinstance(phrase.head, Total) and phrase.head.function in ("count", "sum", "total")
    )
    match tops, [it.how for it in rest if isinstance(it, By)]:
        case [Top(count=None, scale="", is_open=False) as top], ["every"] if is_tally:
            return Phrase(Total("max" if top.descending else "min", Phrase(phrase.head)), rest)
    return phrase


def _as_extreme(reading: Reading, item: Phrase) -> Phrase:
    """ "The highest price" and "the latest order date" are single values."""
    tops, rest = parted(item.modifiers, lambda it: isinstance(it, Top | Nth))
    if category_of(item) != "Column" or len(tops) != 1:
        return item
    top, column = tops[0], reading.column(word_of(item).referents[0])
    is_dated = naming.is_time(column) or is_year(column)
    if isinstance(top, Nth) and top.place == 1 and is_dated:
        return Phrase(Total("max" if top.from_last else "min", item._replace(modifiers=rest)))
    if isinstance(top, Top) and column.kind == "number" and top.scale not in ("count", "time"):
        is_one = not (top.count or top.is_open or word_of(item).is_plural)
        return (
            Phrase(
                Total(
                    "max" if rankings.directed(top, column).descending else "min",
                    item._replace(modifiers=rest),
                )
            )
            if is_one
            else item
        )
    return item


def _is_amount(
    reading: Reading, item: Phrase, items: Sequence[Phrase], modifiers: tuple[Modifier, ...]
) -> bool:
    """Rows stand for their count, and a column for its sum, where they are split into groups."""
    word, category, schema = word_of(item.head), category_of(item), reading.schema
    said = (*item.modifiers, *modifiers)
    if any(isinstance(it, Top | Nth) for it in said):
        return False
    groups = [it for it in said if isinstance(it, By)]
    groups += [part for it in said if isinstance(it, Did) for part in it.parts if isinstance(part, By)]
    models = {it.model for it in word.referents}
    if any(is_measure(it.what) for it in groups):
        return False
    is_split = any(
        not (
            category_of(it.what) == "Entity"
            and models & {each.model for each in word_of(it.what.head).referents if not each.role}
        )
        for it in groups
    )
    heads = (it.other.head for it in said if isinstance(it, Related))
    is_compared = any(isinstance(it, Several) and it.conjunction == "versus" for it in heads)
    is_split = (
        is_split or is_compared or any(isinstance(it, When) and it.conjunction == "versus" for it in said)
    )
    if category in ("Entity", "Value", "Flag"):
        if is_split and any(
            (it.how == "each" or item.quantifier == "all") and not is_time(it) for it in groups
        ):
            forms = [reading.ask(form, term=word.text) for form in ("count", "list")]
            reading.doubt("count_or_list", word, forms)
        return is_split
    if category != "Column":
        return False
    column = reading.column(measures.column_referent(reading, word, said))
    if not naming.is_quantity(column):
        if is_split and len(items) == 1 and naming.is_identifier(column) and "id" not in word.text.lower():
            reading.doubt("count_or_list", word, [reading.ask("count", term=word.text)])
        return False
    if is_split or len(items) > sum(not is_measure(it) for it in items):
        return is_split or naming.adds_up(column)
    owners = [
        word_of(it)
        for it in said
        if columns.is_owner(it) and isinstance(it, Related) and it.tie != "adjective"
    ]
    is_sum = naming.adds_up(column) or schema.money.is_takings(word.text, column)
    is_tested = any(isinstance(it, Limit) for it in said)
    if is_sum and owners and owners[0].is_plural and not word.is_plural and len(items) == 1 and not groups:
        if name_words(word.text)[0] == "total" and not is_tested:  # the word asks for the sum as well
            return True
        reading.doubt(
            "total_or_list", word, [reading.ask(form, term=word.text) for form in ("total", "list")]
        )
    return is_sum and not (owners or groups or is_tested)


def _is_counted(reading: Reading, item: Phrase, items: Sequence[Phrase]) -> bool:
    word, schema = word_of(item.head), reading.schema
    if category_of(item) == "Column":
        return all(naming.adds_up(reading.column(it)) for it in word.referents) and item is not items[0]
    if category_of(item) not in ("Entity", "Value", "Flag") or not word.is_plural:
        return False
    is_event = not any(schema.is_entity(it.model) for it in word.referents)
    return is_event or (is_measure(items[0]) and not any(isinstance(it, Top) for it in item.modifiers))


def _measures_only(reading: Reading, request: Request) -> Query:
    limits, modifiers = parted(request.modifiers, lambda it: isinstance(it, Limit | Top))
    if (
        limits
        and not is_measure(request.measures[0])
        and isinstance(limits[0], Limit)
        and not any(isinstance(it, By) for it in modifiers)
    ):
        limits, modifiers = (), request.modifiers
    found = [measures.measured(reading, having(item, *modifiers)) for item in request.measures]
    for item in request.shown:
        if is_measure(item) and not (isinstance(item.head, Total) and category_of(item.head.of) == "Rows"):
            other = with_conditions_of(found[0], measures.measured(reading, item._replace(quantifier="")))
            if other.model != found[0].model:
                raise reading.unfit(other.word)
            found += [other._replace(groups=found[0].groups)] * all(
                other.measure != it.measure for it in found
            )
    both = measures.combined(reading, found)
    own = [
        (it, measures.narrowed(it.measure, tuple(c for c in it.where if c not in both.where))) for it in found
    ]
    for item in request.shown:
        if not is_measure(item):
            _shown_as(reading, item, both.groups, own)
    query = Query(tuple(dict.fromkeys(both.measures)), both.groups, where=both.where)
    query = replace(query, order=sorted_by(reading, request.sorting, both.groups, own) if both.groups else ())
    if (limits or request.sorting) and not both.groups:
        raise reading.unfit(word_of(limits or request.measures))
    last_group = max(
        (word_of(it).first for it in nodes_in(request.modifiers) if isinstance(it, By)), default=0
    )
    for limit in limits:
        if any(it.field and naming.is_quantity(reading.column(it.field)) for it in both.groups[-1:]):
            raise reading.unfit(word_of(limit))  # "by fee over 20" and "top 5 by fee" are about the fee
        if isinstance(limit, Limit):
            # The rows' own limit comes first, unless it is a bare number that follows the groups.
            bound = word_of(limit.bound)
            is_bare = not (limit.unit or limit.scale) and bound.first > last_group
            reading.attach(bound, found[0].word, 0 if is_bare else 100)
            test = rankings.threshold(reading, found[0], limit, None)
            query = replace(query, having=(*query.having, replace(test, measure=own[0][1])))
        elif isinstance(limit, Top) and limit.count and not query.limit and limit.scale in ("", "size"):
            known = tuple(
                Compare(it.field, "not_null") for it in both.groups[:1] if it.field and not it.grain
            )
            order = query.order or (Order(own[0][1], limit.descending),)
            query = replace(
                query,
                where=query.where + known,
                order=order,
                limit=rankings.count_of(reading, limit, limit.word),
            )
        else:
            raise reading.unfit(word_of(limit))
    return query


def _shown_as(
    reading: Reading, phrase: Phrase, groups: Sequence[Group], found: Sequence[tuple[Measured, Measure]]
) -> Group | Measure:
    """The group or measure of the query that the phrase names."""
    word, category = word_of(phrase.head), category_of(phrase)
    if isinstance(phrase.head, Total) and category_of(phrase.head.of) == "Rows":  # "the count"
        return _first(reading, word, (measure for it, measure in found if reading.schema.counts(it.measure)))
    if category in TIME_UNITS:
        return _first(reading, word, (it for it in groups if it.grain or it.part))
    if not is_measure(phrase):
        owners = {
            it.model for each in phrase.modifiers if columns.is_owner(each) for it in word_of(each).referents
        }
        if len(owners) == 0 and phrase.modifiers:
            raise reading.unfit(word)
        for group in reversed(groups):
            field = group.field
            if field and any(
                it.model == field.model
                and it.column in ("", field.column)
                and (not owners or it.model in owners)
                for it in word.referents
            ):
                return group
    named = measures.measured(reading, phrase._replace(quantifier=""))
    same = (
        measure
        for it, measure in found
        if named.measure in (it.measure, *it.shown) and set(named.where) <= set(it.where)
    )
    if not is_measure(phrase):  # "sorted by price", where the average price is shown
        reading.doubts = [it for it in reading.doubts if it.word is not word]
        column = getattr(named.measure, "field", None)
        same = (
            measure
            for it, measure in found
            if it.measure == named.measure or (column and getattr(it.measure, "field", None) == column)
        )
    return _first(reading, word, same)


def _first(reading: Reading, word: Word, fitting: Iterable[Group | Measure]) -> Group | Measure:
    for each in fitting:
        return each
    raise reading.unfit(word)


def _explanation(reading: Reading, request: Request) -> Query:
    """ "Why did revenue drop in March?" sets March against February."""
    if (
        request.things
        or len(request.measures) != 1
        or not isinstance(head := request.measures[0].head, Movement)
    ):
        raise reading.unfit(word_of(request.things or request.measures))
    bare, said = measures.taken_apart(having(head.of, *request.modifiers))
    whens, rest = parted(said, lambda it: isinstance(it, When))
    periods = derived.two_periods(reading, cast(tuple[When, ...], whens)) or [
        it for when in whens for it in cast(When, when).periods
    ]
    if not 1 <= len(periods) <= 2 or head.grain:
        raise reading.unfit(head.word, "no_base_period")
    sides = [measures.measured(reading, bare._replace(modifiers=(*rest, When((it,))))) for it in periods]
    spans = [[it for it in side.where if isinstance(it, Period) and it.start and it.end] for side in sides]
    if (
        any(len(it) != 1 for it in spans)
        or any(it.grain or it.part for it in sides[0].groups)
        or sides[0].shown
    ):
        raise reading.unfit(periods[0])
    where = tuple(it for it in sides[0].where if it not in spans[0])
    explain = Explain(spans[-1][0], spans[0][0] if len(spans) == 2 else None)
    return Query((sides[0].measure,), sides[0].groups, where=where, explain=explain)


def check_possible(reading: Reading, query: Query, word: Word) -> None:
    """No one asks for the rows that are in two periods at once, or have two values of one column."""
    grains = [(it.field, it.grain) for it in query.groups if it.grain]
    if any(grain != "day" and (field, "day") in grains for field, grain in grains):
        raise reading.unfit(word)  # in "monthly, by ship date" the date is no further group
    for own in {(), *(getattr(it, "where", ()) for it in query.measures)}:
        where = (*query.where, *own)
        # "In 2024 but not in 2025" is about things with rows in both, since no one row could be.
        negated = (it.conditions[0] for it in where if isinstance(it, Not) and len(it.conditions) == 1)
        periods = [it for it in (*where, *negated) if isinstance(it, Period)]
        is_apart = any(
            a.field == b.field and a.end and b.start and a.end <= b.start and (a in where or b in where)
            for a in periods
            for b in periods
        )
        closed = [it for it in periods if it in where and (it.fiscal or (it.start and it.end))]
        is_apart = is_apart or (len(closed) > 1 and any(it.fiscal for it in closed))
        denied = [it.conditions[0] for it in where if isinstance(it, Not) and len(it.conditions) == 1]
        absent = {it.model for it in denied if isinstance(it, Exists) and not it.where}
        is_apart = is_apart or any(isinstance(it, Exists) and it.model in absent for it in where)
        tests = [it for it in where if isinstance(it, Compare) and not it.part]
        if is_apart or any(a.field == b.field and _exclude(a, b) for a in tests for b in tests):
            raise reading.unfit(word, "contradiction")
    if any(
        a.measure == b.measure and _is_above(a.op, a.value, b.op, b.value)
        for a in query.having
        for b in query.having
    ):
        raise reading.unfit(word, "contradiction")


def _exclude(one: Compare, other: Compare) -> bool:
    if one.op in ("=", "in") and other.op in ("=", "in"):
        return set(one.values).isdisjoint(other.values)
    if one.op in ("=", "in") and other.op in ("!=", "not_in"):
        return set(one.values) <= set(other.values)
    return bool(one.values and other.values) and _is_above(one.op, one.values[0], other.op, other.values[0])


def _is_above(op: str, low: object, other_op: str, high: object) -> bool:
    """A lower bound lies above an upper one."""
    are_bounds = op in (">", ">=") and other_op in ("<", "<=")
    return are_bounds and isinstance(low, int | Decimal) and isinstance(high, int | Decimal) and low > high
