"""What "by", "per" and "each" group by."""

from dataclasses import replace
from functools import partial

from t2sql.catalog.roles import naming
from t2sql.catalog.roles.units import unit_of
from t2sql.plan.meaning import (
    TIME_UNITS,
    Bands,
    By,
    Elapsed,
    Given,
    Modifier,
    Nth,
    Phrase,
    Related,
    Remark,
    Several,
    Word,
    category_of,
    having,
    is_measure,
    parted,
    word_of,
)
from t2sql.plan.resolve import columns, conditions, moments, rankings, sequences
from t2sql.plan.resolve.dates import grain_of, time_group
from t2sql.plan.resolve.named_values import value_words
from t2sql.plan.resolve.reading import Reading
from t2sql.plan.resolve.referents import MANY, agent_role, nearest, route
from t2sql.plan.resolve.selection import Ranking, Selection, presence
from t2sql.plan.resolve.units import number_in
from t2sql.plan.schema import is_to_one
from t2sql.plan.tagger.named_values import MAX_NAMESAKES
from t2sql.query.types import Aggregate, Buckets, Calculation, Field, Group, Query

MANY_GROUPS = 200  # more than anyone reads down


def group_by(reading: Reading, rows: Selection, by: By) -> None:
    what, head, category = by.what, by.what.head, category_of(by.what)
    if rows.ranking and rows.ranking.by is None and by.how == "group":
        rows.ranking = Ranking(rows.ranking.top, rankings.criterion(reading, rows, what, rows.ranking.top))
    elif isinstance(head, Given):
        _by_given(reading, rows, head)
    elif isinstance(head, Several) and head.conjunction == "and" and not value_words(what):
        for item in head.items:
            group_by(reading, rows, By(having(item, *what.modifiers), by.how))
    elif isinstance(head, Bands):
        _by_bands(reading, rows, head)
    elif category == "Returning":
        sequences.new_or_returning(reading, rows, what)
    elif is_measure(what) and rows.is_named and reading.schema.counts(rows.measure):  # a histogram
        value = rankings.value_of_each(reading, rows, what, None)
        rows.groups.append(Group(value))
    elif category in TIME_UNITS:
        if by.how == "every" and rows.is_named and any(it.path.steps for it in rows.chain()):
            raise reading.unfit(word_of(what))  # in "vans with daily checks" nothing is split by day
        _by_time(reading, rows, what)
    elif category == "Column" or isinstance(head, Elapsed):
        columns.with_column(reading, rows, what, partial(_by_column, reading, rows, by))
    elif category == "Entity" or (category in ("Value", "Flag") and by.how in ("each", "per")):
        _by_rows(reading, rows, by)
    else:
        raise reading.unfit(word_of(what))


def _by_given(reading: Reading, rows: Selection, given: Given) -> None:
    if given.word.category == "Column":  # the column must be the plainest one for these rows too
        nearest(reading, rows, given.word)
    role = given.role or agent_role(reading, rows, given.model, "each")
    path = route(reading, rows.model, given.word, given.model, role, "subject" if rows.verb else "")
    if not path.steps and rows.is_named and given.word.category != "Column":
        raise reading.unfit(rows.word)  # "the customer with the most customers"
    root = rows.root
    is_one = root.model != given.model and reading.schema.reaches(given.model, root.model)
    if is_one and given.word.category != "Column" and reading.schema.counts(root.measure):
        raise reading.unfit(rows.word)  # none has more than one
    if given.word.category == "Entity" and len(given.keys) > 1:
        reading.checks.append(partial(check_names_differ, reading, given.word, given.model))
    reading.leap(
        given.word, MANY * (not path.to_one and given.word.category == "Entity" and not rows.is_named)
    )
    owner = rows.inner(given.model, given.word, path, where=list(given.where), groups=list(given.keys))
    if given.word.category != "Column" and path.steps and is_to_one(path) and not given.where:
        rows.where += presence(reading, owner)
    conditions.finish(reading, owner)


def _by_rows(reading: Reading, rows: Selection, by: By) -> None:
    word = word_of(by.what.head)
    is_restricted = any(getattr(it, "tie", "") != "adjective" for it in by.what.modifiers)
    owner = conditions.enter(
        reading, rows.inner(rows.model, rows.word), by.what._replace(quantifier=""), "each"
    )
    owner.outer = rows
    if not owner.path.steps and rows.is_named and rows.measure:
        raise reading.unfit(word)
    if (
        reading.referents[word].is_label
        or by.what.quantifier == "distinct"
        or (by.how == "group" and by.what.quantifier == "a")
    ):
        raise reading.unfit(word)
    reading.leap(
        word, int(by.how == "group" and word.is_plural and is_restricted)
    )  # "orders by users who ..."
    identity = reading.schema.identity(owner.model)
    if not identity:
        raise reading.unfit(word, "no_key", model=reading.name(owner.model))
    owner.groups += identity
    if by.how == "per":
        reading.checks.append(partial(_check_is_no_divisor, reading, word, owner.model, len(identity)))
    reading.checks.append(partial(check_names_differ, reading, word, owner.model))
    conditions.restrict(reading, owner, by.what.modifiers)
    # Rows with no shop are in no shop. Where a shop is only a key, they show as for any other column.
    if by.how == "each" and owner.path.steps and is_to_one(owner.path) and len(identity) > 1:
        rows.where += presence(reading, owner)
    conditions.finish(reading, owner)


def _check_is_no_divisor(reading: Reading, word: Word, model: str, own_groups: int) -> None:
    """ "Parcels per van for each depot" may ask for a ratio. So may "parcels per sender", of very many."""
    query = reading.query
    is_split = sum(not (it.grain or it.part) for it in query.groups) > own_groups
    is_shown = len(query.groups) >= own_groups and not (query.limit or query.having)
    if is_split or (
        is_shown and (reading.probes.count(Query((Aggregate("count", model),))) or 0) > MANY_GROUPS
    ):
        reading.doubt("divisor", word, [reading.ask("each", term=word.text)])


def check_names_differ(reading: Reading, word: Word, model: str) -> None:
    """ "By treatment" may be by row or by name."""
    if are_names_shared(reading, model):
        name = reading.schema.names.full(reading.vocabulary, model, reading.schema.labels(model)[0])
        reading.doubt("unclear", word, [name])


def are_names_shared(reading: Reading, model: str) -> bool:
    """Most of its rows have the name of several others, so a name does not stand for one row."""
    labels, owner = reading.schema.labels(model), reading.schema.model(model)
    if len(labels) != 1 or naming.is_person(owner) or any(it.columns == set(labels) for it in owner.keys):
        return False
    names, rows = Aggregate("count_distinct", model, labels[0]), Aggregate("count", model, labels[0])
    surplus = Calculation(rows, "-", Calculation(names, "*", MAX_NAMESAKES))
    return (reading.probes.count(Query((surplus,))) or 0) > 0


def _by_column(
    reading: Reading, rows: Selection, by: By, holder: Selection, field: Field, rest: tuple[Modifier, ...]
) -> None:
    word = word_of(by.what.head)
    column, referent = reading.column(field), reading.referents.get(word)
    if by.how == "per" and naming.is_quantity(column) and (naming.adds_up(column) or unit_of(column)):
        reading.doubt("divisor", word)
    units, rest = parted(rest, lambda it: isinstance(it, Related) and category_of(it.other) in TIME_UNITS)
    if units:
        holder.groups.append(time_group(reading, holder, word_of(units[0]), field))
    elif naming.is_time(column):
        holder.groups.append(Group(field, grain_of(field) or "day"))  # type: ignore[arg-type]
        rows.is_dated = rows.is_dated or rows.date == field
    elif referent and referent.name:
        holder.groups += reading.schema.identity(field.model)
    else:
        remarks, rest = parted(rest, lambda it: isinstance(it, Remark))
        holder.groups.append(Group(columns.in_unit(reading, field, remarks)))
        if by.how == "each" and holder.outer and holder.path.steps and is_to_one(holder.path):
            holder.outer.where += presence(reading, holder)  # rows with no shop are in no shop's region
        tests, rest = parted(rest, _picks_groups)
        for test in tests:
            columns.test_field(reading, holder, word, field, test)
        if rest:
            rankings.test_kinds(reading, holder, word, field, rest)
        return
    columns.in_unit(reading, field, rest)


def _picks_groups(said: Modifier) -> bool:
    """It tests the column itself: "by size small or large", "by town starting with A"."""
    return columns.is_of_column(said) or (isinstance(said, Related) and said.tie == "named")


def _by_time(reading: Reading, rows: Selection, what: Phrase) -> None:
    """ "By month", "by signup month", "for each month of 2024"."""
    unit = word_of(what.head)
    is_every = what.quantifier == "all" or reading.text[: unit.start].lower().endswith("every ")
    if is_every and not all(is_to_one(it.path) for it in rows.chain()):
        reading.doubt("unclear", unit)  # those who "ordered every month" may have missed none
    named, rest = parted(what.modifiers, lambda it: isinstance(it, Related) and it.tie in columns.OWNING)
    if len(named) > 1 or any(isinstance(it, Related | By) for it in rest):
        raise reading.unfit(unit)
    source = named[0].other if named and isinstance(named[0], Related) else None
    if source and any(isinstance(it, Nth) for it in source.modifiers):
        rows.groups.append(sequences.cohort_of(reading, rows, source, unit))
    else:
        rows.groups.append(time_group(reading, rows, unit, source and moments.moment(reading, rows, source)))
    conditions.restrict(reading, rows, rest)


def _by_bands(reading: Reading, rows: Selection, bands: Bands) -> None:
    value = rankings.value_of_each(reading, rows, bands.of, bands.edges[0] if bands.edges else None)
    column = rankings.column_for(reading, value)
    edges = tuple(number_in(reading, word_of(it.bound), it.unit, column) for it in bands.edges)
    if not edges or list(edges) != sorted(set(edges)):
        raise reading.unfit(word_of(bands), "no_bands")
    reading.remarks.add("bands")
    buckets = Buckets(value, width=edges[0]) if bands.width else Buckets(value, edges)
    rows.groups.append(
        Group(Field(value.model, via=value.via, formula=replace(buckets, value=replace(value, via=()))))
    )
