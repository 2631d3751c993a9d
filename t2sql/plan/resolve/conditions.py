"""Applies modifiers to the rows that they are said of."""

from collections.abc import Callable, Iterable
from typing import Any

from t2sql.catalog.roles import naming
from t2sql.catalog.roles.levels import snapshot_of
from t2sql.language.forms import is_plural, name_words, singular, term_key
from t2sql.language.tokens import words_of
from t2sql.plan import meaning
from t2sql.plan.meaning import (
    By,
    Dated,
    Did,
    Elapsed,
    Given,
    Joined,
    Limit,
    Modifier,
    Nth,
    Phrase,
    Referent,
    Related,
    Remark,
    Several,
    Steps,
    Top,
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
    clauses,
    columns,
    funnels,
    grouping,
    moments,
    negation,
    rankings,
    remarks,
    sequences,
)
from t2sql.plan.resolve.dates import restrict_time
from t2sql.plan.resolve.named_values import condition_of, select_values, shared_referents, value_words
from t2sql.plan.resolve.reading import Reading
from t2sql.plan.resolve.referents import agent_role, nearest, route
from t2sql.plan.resolve.selection import Selection, Test, all_of, any_of, carry_out
from t2sql.plan.schema import is_to_one
from t2sql.query.types import (
    Aggregate,
    Among,
    Compare,
    Condition,
    Exists,
    Field,
    Group,
    Period,
    Query,
)


class _EachOf(Exception):
    """ "Both A and B" of one column: `rows` need a related row for each."""

    def __init__(self, rows: Selection, whole: object, parts: Iterable[object]) -> None:
        self.rows, self.whole, self.parts = rows, whole, list(parts)


def restrict(reading: Reading, rows: Selection, modifiers: Iterable[Modifier]) -> None:
    modifiers = tuple(modifiers)
    _check_limit_is_whole(reading, modifiers)
    for modifier in _in_order(modifiers):
        try:
            _apply(reading, rows, modifier)
        except _EachOf as each:
            if each.rows is not rows:
                raise
            _apply(
                reading,
                rows,
                Joined("and", tuple(meaning.replaced(modifier, each.whole, it) for it in each.parts)),
            )


def _check_limit_is_whole(reading: Reading, said: tuple[Modifier, ...]) -> None:
    """ "Spent over 50 in one visit" is no limit on the total, beside one on the number of visits."""
    parts = [part for it in said if isinstance(it, Did) for part in it.parts]
    for it in (*said, *parts) if any(isinstance(part, Limit) for part in parts) else ():
        if isinstance(it, Related) and it.tie == "in" and is_measure(it.other):
            raise reading.unfit(word_of(it))


def finish(reading: Reading, rows: Selection, *, must_exist: bool = True) -> None:
    """All has been said of these related rows."""
    outer = rows.outer
    assert outer
    if not (rows.path.steps or rows.is_named or rows.is_negated != outer.is_negated):
        outer.tests += rows.tests
        if rows.ranking:
            outer.rank(reading, *rows.ranking)
    else:
        close(reading, rows)
    if not is_to_one(rows.path):
        _check_many_side(reading, rows)
    carry_out(reading, rows, must_exist=must_exist)


def close(reading: Reading, rows: Selection) -> None:
    """Turns its tests of measures into conditions, and leaves out the rows that are not meant."""
    is_metric = bool(reading.schema.metric(rows.measure))
    if (rows.outer is None and not is_metric) or not is_to_one(rows.path):
        keep_current(reading, rows)
    if rows.tests and rows.measure and not (rows.is_named or rows.kind or rows.path.steps):
        raise reading.unfit(word_of(rows.tests[0]))  # it is of no rows that the question names
    rankings.as_conditions(reading, rows)


def keep_current(reading: Reading, rows: Selection) -> None:
    """A model may keep deleted rows, earlier versions of its rows, or their states on each date."""
    model = reading.schema.model(rows.model)
    said = {it.column for it in reading.referents.values() if it.model == rows.model}
    if (deleted := naming.deletion_column(model)) and deleted not in said:
        field, is_flag = Field(rows.model, deleted), naming.is_flag(model.columns[deleted])
        rows.where.append(Compare(field, "!=", (True,)) if is_flag else Compare(field, "is_null"))
    versions = naming.version_columns(model)
    if versions and said.isdisjoint(versions) and not (rows.outer and rows.is_named):
        flags = [reading.name(rows.model, it) for it in versions if naming.is_flag(model.columns[it])]
        options = [f"{flag} {rows.word.text}" for flag in flags]
        reading.doubt("history", rows.word, options, model=reading.name(rows.model))
    is_dated = any(isinstance(it, Period) for it in rows.where) or rows.groups
    if rows.outer and not is_dated and snapshot_of(model):
        reading.doubt("level", rows.word)


def relate(reading: Reading, rows: Selection, other: Phrase, tie: str) -> None:
    head, category = other.head, category_of(other)
    if value_words(other) and (len(value_words(other)) == 1 or shared_referents(value_words(other))):
        _to_values(reading, rows, other, tie)
    elif isinstance(head, Several):
        _to_several(reading, rows, other, head, tie)
    elif is_measure(other):
        if not any(isinstance(it, Limit | Top) for it in other.modifiers):
            raise reading.unfit(word_of(other))
        rows.tests.append(Test(other))
    elif category == "Column" or isinstance(head, Elapsed):
        columns.test_column(reading, rows, other, tie)
    elif category in ("Entity", "Value", "Flag"):
        related = enter(reading, rows, other, tie)
        restrict(reading, related, [_overall(reading, other, it) for it in other.modifiers])
        _check_not_idle(reading, related, other, tie)
        finish(reading, related)
    elif category in ("Rows", "Something"):
        restrict(reading, rows, other.modifiers)
    else:
        raise reading.unfit(word_of(other))


def enter(reading: Reading, rows: Selection, other: Phrase, tie: str) -> Selection:
    """The rows that a noun stands for, before its modifiers are applied."""
    word = word_of(other.head)
    referent = nearest(reading, rows, word, as_nouns(reading, word))
    role = referent.role or agent_role(reading, rows, referent.model, tie)
    path = route(reading, rows.model, word, referent.model, role, tie)
    if not path.steps and rows.is_named:
        raise reading.unfit(word)  # "orders of orders"
    if other.quantifier == "all" and not all(
        is_to_one(it) for it in (path, *(it.path for it in rows.chain()))
    ):
        raise reading.unfit(word)  # those who "bought all products" did not just buy one
    if other.quantifier in ("their", "distinct") and not any(isinstance(it, Nth) for it in other.modifiers):
        raise reading.unfit(word)
    related = rows.inner(referent.model, word, path, is_named=True, kind=None)
    related.where += own_conditions(reading, referent)
    return related


def _overall(reading: Reading, phrase: Phrase, modifier: Modifier) -> Modifier:
    """ "The latest order" is one of all orders. "Their latest order" is one for each owner."""
    is_owned = any(isinstance(it, Related) and it.tie in ("own", "of", "for") for it in phrase.modifiers)
    if (
        not isinstance(modifier, Nth)
        or phrase.quantifier != "the"
        or is_owned
        or word_of(phrase.head).is_plural
    ):
        return modifier
    if modifier.place > 1:
        raise reading.unfit(modifier.word)
    return Top(modifier.word, modifier.from_last, scale="time")


def each_of(reading: Reading, holder: Selection, both: Phrase) -> Exception:
    assert isinstance(both.head, Several)
    return _EachOf(_needs_each(reading, holder), both, both.head.items)


def as_nouns(reading: Reading, word: Word) -> list[Referent]:
    """A value or a flag may stand for its rows: "trainers", "each head chef", "active members"."""
    if word.category == "Flag":
        last = singular(word.text.split()[-1].lower())
        is_noun = word.is_plural or not word.text.isascii()
        return [
            it for it in word.referents if is_noun or last in map(singular, reading.name(it.model).split())
        ]
    if word.category == "Value" and "Entity" in word.rivals:  # the model is meant, unless it is only a role
        return [it for it in word.referents if not it.needs_noun and reading.schema.has_roles(it.model)]
    said = term_key(words_of(word.text))  # "bills" are not the rows that are `billed`
    forms = (it for it in word.referents if it.is_loose and word.text.isascii())
    others = [it for it in forms if term_key(name_words(it.values[0])) != said and not _names_outcome(said)]
    return [it for it in word.referents if not (it.needs_noun or it in others)]


def _names_outcome(noun: str) -> bool:
    """ "Cancellations" are what was cancelled."""
    return noun.endswith(("ion", "ment", "al", "ure"))


def own_conditions(reading: Reading, referent: Referent) -> list[Condition]:
    return [condition_of(reading, [referent])] if referent.kind in ("value", "flag") else []


def in_role(role: str) -> Condition:
    """The "managers" are those that some row has as its manager."""
    return Exists(role.rpartition(".")[0], via=(role,))


def _in_order(modifiers: tuple[Modifier, ...]) -> list[Modifier]:
    """A date is chosen once all else is known. In "shipped orders in May", the verb has the period."""
    times, rest = parted(modifiers, is_time)
    verbs = [
        it for it in rest if isinstance(it, Did) and it.mood == "adjective" and it.verb.category != "Value"
    ]
    if verbs and times:
        return [
            it._replace(parts=it.parts + times) if isinstance(it, Did) and it is verbs[0] else it
            for it in rest
        ]
    stages = {Dated: 0, Top: 0, By: 3, Nth: 4, When: 5}
    # The given rows come first among the groups, whether or not a clause holds them.
    return sorted(
        modifiers, key=lambda it: 1 if _holds_given(it) else 6 if _needs_time(it) else stages.get(type(it), 2)
    )


def _needs_time(modifier: Modifier) -> bool:
    return isinstance(modifier, By) and category_of(modifier.what) in ("Returning", "Trend")


def _holds_given(modifier: Modifier) -> bool:
    if isinstance(modifier, Did):
        return any(map(_holds_given, modifier.parts))
    return isinstance(modifier, By) and isinstance(modifier.what.head, Given)


def _apply(reading: Reading, rows: Selection, modifier: Modifier) -> None:
    apply = _APPLIERS.get(type(modifier))
    if not apply:
        raise reading.unfit(word_of(modifier))
    apply(reading, rows, modifier)


def _when(reading: Reading, rows: Selection, when: When) -> None:
    if when.conjunction == "both":
        raise _EachOf(_needs_each(reading, rows), when, (When((it,)) for it in when.periods))
    restrict_time(reading, rows, when)


def _joined(reading: Reading, rows: Selection, joined: Joined) -> None:
    if joined.conjunction == "or":
        rows.where.append(any_of(all_of(conditions_of(reading, rows, it)) for it in joined.modifiers))
        return
    for part in joined.modifiers:
        _quantified(reading, rows, part)


def _top(reading: Reading, rows: Selection, top: Top) -> None:
    if not (rows.is_named or rows.kind or rows.date):
        raise reading.unfit(top.word)
    rows.rank(reading, top, rankings.by_scale(reading, rows, top))


def _dated(reading: Reading, rows: Selection, dated: Dated) -> None:
    for same in rows.same_rows():
        same.date = moments.moment(reading, rows, dated.by)
    reading.must(lambda: rows.is_dated, word_of(dated))


def _to_values(reading: Reading, rows: Selection, other: Phrase, tie: str) -> None:
    holder = select_values(reading, rows, other, tie)
    if isinstance(other.head, Several) and other.head.conjunction == "both":
        raise each_of(reading, holder, other)
    finish(reading, holder)


def _to_several(reading: Reading, rows: Selection, other: Phrase, several: Several, tie: str) -> None:
    """Values of different columns are not alternatives: "Gold or Leeds" is no tier or city."""
    items = [having(item, *other.modifiers) for item in several.items]
    is_bare = any(value_words(item) and category_of(item) == "Value" for item in items)
    if several.conjunction == "versus" or (is_bare and (several.conjunction == "or" or tie != "be")):
        raise reading.unfit(word_of(items[-1]))
    related = tuple(Related(item, tie) for item in items)  # type: ignore[arg-type]
    before = len(rows.where)
    _apply(reading, rows, Joined("or" if several.conjunction == "or" else "and", related))
    tested = [it.field for it in rows.where[before:] if isinstance(it, Compare) and it.op in ("=", "in")]
    if len(tested) > len(set(tested)):  # "web orders and store orders" are not the orders that are both
        raise reading.unfit(word_of(items[-1]))


def _needs_each(reading: Reading, rows: Selection) -> Selection:
    """The rows that have many of these. "Bought both" is of any purchases, but "orders with both" of one."""
    found = None
    for each in rows.chain():
        if found and each.is_named:
            break
        if each.outer and not is_to_one(each.path):
            found = each.outer
            if each.is_named:
                break
        if each.kind and not each.outer and not found:
            found = each
    if not found or counts_things(reading, found):
        raise reading.unfit(rows.word)
    return found


def counts_things(reading: Reading, rows: Selection) -> bool:
    """Its metric counts the distinct owners of events, so it has no row for one that did nothing."""
    metric, key = reading.schema.metric(rows.measure), reading.schema.key
    measures = metric.measures if metric else ()
    return any(it.agg == "count_distinct" and (it.expression.lower(),) != key(it.model) for it in measures)


def conditions_of(reading: Reading, rows: Selection, modifier: Modifier, **fields: Any) -> list[Condition]:
    inner = rows.inner(rows.model, rows.word, **{"is_named": rows.is_named, **fields})
    restrict(reading, inner, [modifier])
    rankings.as_conditions(reading, inner)
    if inner.groups or not inner.where:
        raise reading.unfit(word_of(modifier))
    return inner.where


def _quantified(reading: Reading, rows: Selection, modifier: Modifier) -> None:
    """Each of several things that is said of a country may be true through another of its rows."""
    if rows.kind and is_relation(modifier):
        rows.where.append(among_kinds(rows, conditions_of(reading, rows, modifier)))
    else:
        restrict(reading, rows, [modifier])


def is_relation(modifier: Modifier) -> bool:
    if isinstance(modifier, Related):
        return modifier.tie not in ("be", "adjective", "named", "in") and not is_measure(modifier.other)
    is_test = isinstance(modifier, Did) and any(
        is_measure(it.other) for it in modifier.parts if isinstance(it, Related)
    )
    return isinstance(modifier, Did) and modifier.verb.arg != "be" and not is_test


def among_kinds(rows: Selection, conditions: list[Condition]) -> Among:
    assert rows.kind
    return Among(
        rows.kind, Query(groups=(Group(rows.kind),), where=(*conditions, Compare(rows.kind, "not_null")))
    )


def _check_not_idle(reading: Reading, related: Selection, other: Phrase, tie: str) -> None:
    """A noun that tests nothing was there for some other reason."""
    outer, word, schema = related.outer, related.word, reading.schema
    assert outer
    if tie == "be" and related.path.steps:  # those who "are managers" are not those who have one
        raise reading.unfit(word)
    if related.where or related.groups or related.tests or related.ranking or not related.path.steps:
        return
    if is_to_one(related.path):
        is_owner = tie in ("of", "adjective", "own", "for") and isinstance(outer.measure, Aggregate)
        if is_owner and not outer.is_named and not schema.is_part_of(outer.model, related.model):
            assert isinstance(outer.measure, Aggregate)
            # The "cost of a truck" is its own price, or unknown. It is not that of its fuel.
            is_money = outer.measure.field and naming.is_money(reading.column(outer.measure.field))
            is_one = outer.measure.function != "sum" and not is_plural(word.text.lower())
            is_event = tie == "adjective" and not schema.is_entity(related.model)
            if is_one or is_event or (is_money and schema.money.columns(related.model)):
                raise reading.unfit(word)
        is_agent = tie == "by" or (tie == "adjective" and reading.referents[word].role)
        if is_agent and not related.is_negated:  # "cancelled by a store" is not "cancelled, and has a store"
            raise reading.unfit(word)
    elif tie in ("adjective", "own") or any(it.model == related.model for it in outer.chain()):
        raise reading.unfit(word)


def _check_many_side(reading: Reading, rows: Selection) -> None:
    """The total of the orders that hold a kind of item is not the total of that kind of item."""
    schema, outer = reading.schema, rows.outer
    assert outer
    is_direct = not any(it.path.steps and it.is_named for it in outer.chain())
    if rows.groups and (not is_direct or rows.is_negated):
        raise reading.unfit(rows.word)
    root = outer.root
    if not (is_direct and root.measure) or schema.counts(root.measure):
        return
    is_sorted_into = schema.is_entity(root.model) and not schema.dates(schema.bottom(rows.path))
    if not is_sorted_into and (rows.groups or not any(it.is_named for it in outer.chain())):
        finer = [
            m
            for it in schema.children(root.model)
            if schema.reaches(it, rows.model)
            for m in schema.metrics_of(it)
        ]
        names = [schema.names.metric(reading.vocabulary, metric) for metric in finer[:4]]
        objection = reading.unfit(root.word, "many_side", names, measure=f'"{root.word.text}"')
        objection.word = rows.word
        if not schema.is_part_of(schema.bottom(rows.path), outer.model) and not rows.groups:
            raise objection
        reading.doubts.append(objection)


# The lambdas wait for modules that import this one.
_APPLIERS: dict[type, Callable[[Reading, Selection, Any], None]] = {
    Related: lambda reading, rows, it: relate(reading, rows, *it),
    Limit: lambda reading, rows, it: columns.limit_rows(reading, rows, it),
    Did: lambda reading, rows, it: clauses.apply_clause(reading, rows, it),
    By: lambda reading, rows, it: grouping.group_by(reading, rows, it),
    Remark: lambda reading, rows, it: remarks.apply_remark(reading, rows, it.word),
    When: _when,
    Without: lambda reading, rows, it: negation.negate(reading, rows, it),
    Joined: _joined,
    Top: _top,
    Nth: lambda reading, rows, it: sequences.keep_nth(reading, rows, it),
    Dated: _dated,
    Steps: lambda reading, rows, it: funnels.keep_reached(reading, rows, it),
}
