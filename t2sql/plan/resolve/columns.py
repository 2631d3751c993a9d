"""Phrases that name a column: whose it is, and the tests on it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import cast

from t2sql.catalog.roles import naming
from t2sql.language.forms import has_verb, has_word, name_words
from t2sql.language.tokens import words_of
from t2sql.plan.meaning import (
    Did,
    Elapsed,
    Joined,
    Limit,
    Matching,
    Modifier,
    Phrase,
    Referent,
    Related,
    Remark,
    Several,
    Top,
    Total,
    When,
    Without,
    Word,
    category_of,
    is_measure,
    parted,
    word_of,
    words_in,
)
from t2sql.plan.resolve import conditions, measures, moments, rankings
from t2sql.plan.resolve.dates import restrict_time
from t2sql.plan.resolve.named_values import restrict_to, shared_referents, value_words
from t2sql.plan.resolve.reading import Reading
from t2sql.plan.resolve.referents import is_near, nearest, route
from t2sql.plan.resolve.selection import Selection, Test, all_of, any_of, negated, seen_by
from t2sql.plan.resolve.units import factor, is_currency, is_duration, number_in
from t2sql.plan.schema import is_to_one, is_year
from t2sql.query.types import (
    Aggregate,
    Arithmetic,
    Compare,
    CompareFields,
    CompareTo,
    Condition,
    Field,
    Group,
    Ordering,
    Query,
)

Use = Callable[
    [Selection, Field, tuple[Modifier, ...]], None
]  # the rows that hold it, and the rest of the phrase

OWNING = ("of", "adjective", "own", "for")


def is_of_column(modifier: Modifier) -> bool:
    """It can only be a test of the column that it follows: "that start with A"."""
    if isinstance(modifier, Without):
        return is_of_column(modifier.modifier)
    if isinstance(modifier, Did):
        return modifier.verb.arg == "be" and len(modifier.parts) == 1 and is_of_column(modifier.parts[0])
    return isinstance(modifier, Matching)


def is_owner(modifier: Modifier) -> bool:
    return (
        isinstance(modifier, Related) and modifier.tie in OWNING and category_of(modifier.other) == "Entity"
    )


def with_column(reading: Reading, rows: Selection, phrase: Phrase, use: Use, tie: str = "") -> None:
    """Finds the rows that hold the column, for `use` to add its conditions or groups to."""
    head = phrase.head
    owners, rest = parted(phrase.modifiers, is_owner)
    if owners:
        owner = cast(Related, owners[-1])
        holder = conditions.enter(reading, rows.inner(rows.model, rows.word), owner.other, "of")
        holder.outer = rows
        conditions.restrict(reading, holder, owner.other.modifiers)
        inner = phrase._replace(modifiers=(*owners[:-1], *rest))
        if (
            isinstance(head, Word)
            and not owners[:-1]
            and not is_near(reading.schema, holder.model, head.referents)
        ):
            raise reading.unfit(head)
        with_column(reading, holder, inner, use, tie)
        holder.is_named = holder.is_named and bool(holder.path.steps or owner.other.modifiers)
        conditions.finish(reading, holder, must_exist=False)
    elif isinstance(head, Elapsed):
        use(rows, moments.elapsed(reading, rows, head), rest)
    elif not isinstance(head, Word):
        raise reading.unfit(word_of(head))
    else:
        referent = nearest(reading, rows, head, _fitting(reading, head, rest))
        path = route(reading, rows.model, head, referent.model, tie=tie)
        holder = rows.inner(referent.model, head, path)
        use(holder, Field(referent.model, referent.column), rest)
        conditions.finish(reading, holder, must_exist=False)


def fields_named(reading: Reading, rows: Selection, phrase: Phrase) -> list[Field]:
    """As the rows see them. A whole name is two columns."""
    apart = rows.inner(rows.model, rows.word, is_named=rows.is_named)

    def show(holder: Selection, field: Field, rest: tuple[Modifier, ...]) -> None:
        referent = reading.referents.get(word_of(phrase.head)) if not field.since else None
        is_whole_name = referent and referent.name
        names = reading.schema.labels(field.model) if is_whole_name else ()
        holder.groups += [Group(Field(field.model, it)) for it in names] or [
            Group(in_unit(reading, field, rest))
        ]

    with_column(reading, apart, phrase, show)
    rows.where += apart.where
    return [group.field for group in apart.groups if group.field]


def in_unit(reading: Reading, field: Field, remarks: tuple[Modifier, ...]) -> Field:
    """All that may be said of a column that is only shown is its unit."""
    for remark in remarks:
        word = word_of(remark)
        if isinstance(remark, Remark) and word.arg == "nothing":
            continue
        if isinstance(remark, Remark) and word.category == "Echo":
            if not any((it.model, it.column) == (field.model, field.column) for it in word.referents):
                raise reading.unfit(word)
            reading.echo(word)
        elif not (isinstance(remark, Remark) and word.category == "Measurement"):
            raise reading.unfit(word)
        elif (size := factor(reading, word, word.arg, reading.column(field))) != 1:
            field = Field(field.model, f"{field.column}_converted", formula=Arithmetic(field, "/", size))
    return field


def is_test(reading: Reading, rows: Selection, phrase: Phrase) -> bool:
    """It limits or ranks a measure of each row. A column of many rows stands for their total."""
    if not any(isinstance(it, Limit | Top) for it in phrase.modifiers):
        return False
    return is_measure(phrase) or _function_of(reading, rows, phrase) != ""


def as_measure(reading: Reading, rows: Selection, phrase: Phrase) -> Phrase:
    if is_measure(phrase):
        return phrase
    tests, rest = parted(phrase.modifiers, lambda it: isinstance(it, Limit | Top))
    return Phrase(Total(_function_of(reading, rows, phrase), phrase._replace(modifiers=rest)), tests)


def test_column(reading: Reading, rows: Selection, phrase: Phrase, tie: str) -> None:
    if is_test(reading, rows, phrase):
        rows.tests.append(Test(as_measure(reading, rows, phrase)))
        return

    def test(holder: Selection, field: Field, modifiers: tuple[Modifier, ...]) -> None:
        word, column = word_of(phrase.head), reading.column(field)
        remarks, modifiers = parted(modifiers, lambda it: isinstance(it, Remark))
        in_unit(reading, field, remarks)
        if column.kind == "text" and any(isinstance(it, Top) for it in modifiers):
            rankings.test_kinds(reading, holder, word, field, modifiers)
            return
        if not modifiers:
            is_had = tie == "with" or (tie == "object" and not (rows.verb and rows.verb.referents))
            if not is_had or phrase.quantifier not in ("", "a"):
                raise reading.unfit(word)
            if not holder.path.steps and (field.column,) == reading.schema.key(field.model):
                raise reading.unfit(word)  # "orders with order id" asks to see it
            # "With no refunds" is about a zero. "With no rating" may be about a zero, or a missing value.
            is_count = naming.adds_up(column) or (
                naming.is_quantity(column)
                and (word.is_plural or reading.choose(word, "zero", (False, True), None))
            )
            holder.where.append(_is_set(field, is_flag=naming.is_flag(column), is_count=is_count))
        is_counted = word.is_plural and any(isinstance(it, Limit) and not it.unit for it in modifiers)
        if is_counted and naming.is_money(column) and not has_word(name_words(word.text), "money"):
            raise reading.unfit(word)  # "7 sponges" are no `sponge_amount`
        for modifier in modifiers:
            test_field(reading, holder, word, field, modifier)

    with_column(reading, rows, phrase, test, tie)


def limit_rows(reading: Reading, rows: Selection, limit: Limit) -> None:
    """A limit that names no column: "orders over $100", "shipped within 2 days", "older than average"."""
    schema, word, bound = reading.schema, word_of(limit.bound), limit.bound
    is_date = isinstance(bound, Phrase) and limit.scale == "time"
    if rows.date and (is_date or is_duration(limit.unit)):
        for same in rows.same_rows():
            same.is_dated = True
        field = rows.date if is_date else moments.time_until(reading, rows, word, rows.date, limit.unit)
        _compare(reading, rows, field, limit)
        return
    if not any(it.is_named for it in rows.same_rows()) and not rows.verb and (rows.measure or rows.kind):
        raise reading.unfit(word)
    if isinstance(bound, Phrase) and isinstance(bound.head, Total) and not limit.scale:
        if category_of(bound.head.of) != "Column":
            raise reading.unfit(word)
        _compare(reading, rows, fields_named(reading, rows, Phrase(bound.head.of.head))[0], limit)
        return
    names = unnamed_columns(reading, rows.model, limit)
    is_plain = not rows.verb or rows.verb.arg == "be" or has_verb(words_of(rows.verb.text), "making")
    if not names and is_date and is_plain and len(schema.times(rows.model)) == 1:
        names = [it.column for it in schema.times(rows.model) if it.model == rows.model]
    if not names:
        raise reading.unfit(word, "no_column", model=reading.name(rows.model))
    reading.attach(word, rows.word)
    name = reading.choose(word, "column", names, None)
    _compare(reading, rows, Field(rows.model, name), limit)


def _fitting(reading: Reading, word: Word, modifiers: tuple[Modifier, ...]) -> list[Referent]:
    """The referents that can take the test that follows."""
    found = list(word.referents)
    for modifier in modifiers:
        if isinstance(modifier, Related) and (values := value_words(modifier.other)):
            held = {(it.model, it.column) for it in shared_referents(values)}
            found = [it for it in found if (it.model, it.column) in held or it.name] or found
    return found


def _function_of(reading: Reading, rows: Selection, phrase: Phrase) -> str:
    """What a column stands for where each row has many values of it. Empty if it is any one of those."""
    word, schema = word_of(phrase.head), reading.schema
    if category_of(phrase) != "Column" or (is_near(schema, rows.model, word.referents) and not rows.kind):
        return ""
    column = reading.column(min(word.referents, key=lambda it: it.cost))
    tops = [it for it in phrase.modifiers if isinstance(it, Top)]
    if column.kind == "text":  # "more than 2 colours"
        is_counted = (word.is_plural and not any(it.count or it.is_open for it in tops)) or any(
            isinstance(it, Limit) and isinstance(it.bound, Word) and it.bound.first < word.first
            for it in phrase.modifiers
        )
        return "count" if is_counted else ""
    if naming.adds_up(column) and phrase.quantifier != "a":
        return "sum"
    if not tops or has_word(name_words(column.name), "judgements"):
        return ""
    # "Top 5 by distance" need not mean the longest one.
    if tops[0].word.category != "Rank" or tops[0].is_open:
        return "implied"
    return "max" if tops[0].descending else "min"


def _is_set(field: Field, *, is_flag: bool, is_count: bool) -> Compare:
    if is_flag:
        return Compare(field, "=", (True,))
    return Compare(field, ">", (0,)) if is_count else Compare(field, "not_null")


def test_field(reading: Reading, rows: Selection, word: Word, field: Field, modifier: Modifier) -> None:
    column = reading.column(field)
    match modifier:
        case Limit():
            _compare(reading, rows, field, modifier)
        case Top(scale=scale) if is_to_one(rows.path) and _can_rank(reading, field, scale):
            outer = rows.outer if rows.path.steps and not rows.is_named else None
            by = seen_by(reading, outer.model, field, rows.path) if outer else field
            (outer or rows).rank(reading, rankings.directed(modifier, column), by)
        case When() if (naming.is_time(column) or is_year(column)) and modifier.conjunction != "both":
            reading.attach(modifier.periods[0], word)
            restrict_time(reading, rows, modifier, field)
        case Matching("is_null", _):
            rows.where.append(Compare(field, "is_null"))
        case Matching("true" | "false" as truth, _) if naming.is_flag(column):
            rows.where.append(Compare(field, "=", (truth == "true",)))
        case Matching("contains" | "starts_with" | "ends_with" as op, text) if column.kind == "text":
            rows.where.append(Compare(field, op, (text.text,)))
        case Related(other, tie) if tie in ("be", "named", "adjective", "of", "in", "as"):
            _equal(reading, rows, word, field, other)
        case Without(inner, _):
            rows.where.append(negated(_tests(reading, rows, word, field, inner)))
        case Joined("or", parts):
            rows.where.append(any_of(all_of(_tests(reading, rows, word, field, it)) for it in parts))
        case Joined("and", parts) | Did(Word(arg="be"), parts) if parts:
            for part in parts:
                test_field(reading, rows, word, field, part)
        case _:
            raise reading.unfit(word_of(modifier))


def _tests(
    reading: Reading, rows: Selection, word: Word, field: Field, modifier: Modifier
) -> list[Condition]:
    inner = rows.inner(rows.model, word, is_negated=True)
    test_field(reading, inner, word, field, modifier)
    if not inner.where:
        raise reading.unfit(word)
    return inner.where


def _can_rank(reading: Reading, field: Field, scale: str) -> bool:
    column = reading.column(field)
    is_dated = naming.is_time(column) or is_year(column)
    return is_dated if scale == "time" else scale != "count" and (column.kind == "number" or is_dated)


def _equal(reading: Reading, rows: Selection, word: Word, field: Field, other: Phrase) -> None:
    if values := value_words(other):
        is_whole_name = reading.referents[word].name
        columns = ("*", *reading.schema.labels(field.model)) if is_whole_name else (field.column,)
        held = [it for it in shared_referents(values) if it.model == field.model and it.column in columns]
        if not held:
            raise reading.unfit(values[0])
        if isinstance(other.head, Several) and other.head.conjunction == "both":
            raise conditions.each_of(reading, rows, other)
        restrict_to(reading, rows, other, nearest(reading, rows, values[0], held), is_named=True)
        return
    quoted = list(words_in(other))
    if not all(it.category == "Quoted" and "Value" not in it.rivals for it in quoted):
        raise reading.unfit(quoted[0])
    if reading.column(field).kind == "text":
        raise reading.unfit(
            quoted[0], "unknown_value", field=field, column=reading.name(field.model, field.column)
        )
    rows.where.append(Compare(field, "in", tuple(it.text for it in quoted)))


def _compare(reading: Reading, rows: Selection, field: Field, limit: Limit) -> None:
    column, bound, op = reading.column(field), limit.bound, cast(Ordering, limit.op)
    if isinstance(bound, Word):
        if column.kind not in ("number", "unknown") and not (column.kind == "text" and op == "="):
            raise reading.unfit(bound)
        held = reading.probes.held(field.model, field.column) if column.kind == "text" else []
        if held and not any(map(str.isdigit, held)):
            raise reading.unfit(bound)  # "3 agents" are not those called 3
        reading.attach(bound, rows.word)
        rows.where.append(Compare(field, op, (number_in(reading, bound, limit.unit, column),)))
        if field.since and op in ("<", "<="):
            reading.checks.append(partial(_check_order, reading, bound, field))
    elif category_of(bound) == "Function" or is_measure(bound):
        rows.where.append(CompareTo(field, op, _one_number(reading, rows, field, bound)))
    else:
        other = (
            moments.moment(reading, rows, bound)
            if naming.is_time(column)
            else fields_named(reading, rows, bound)[0]
        )
        if other == field or naming.is_time(column) != naming.is_time(reading.column(other)):
            raise reading.unfit(word_of(bound))
        rows.where.append(CompareFields(field, op, other))


def _check_order(reading: Reading, word: Word, field: Field) -> None:
    """ "Within 3 days" does not say whether what came before the start counts."""
    early = Compare(replace(field, via=()), "<", (0,))
    if reading.probes.count(Query((Aggregate("count", field.model),), where=(early,))):
        reading.doubt("either_side", word)


def _one_number(reading: Reading, rows: Selection, field: Field, bound: Phrase) -> Query:
    """ "Tools priced above average" may be above that of tools, or of everything."""
    word = word_of(bound)
    is_overall = any(it.arg == "overall" for it in words_in(bound.modifiers))
    if category_of(bound) == "Function":
        average = Aggregate(word.arg, field.model, field.column or None, since=field.since)  # type: ignore[arg-type]
        query = Query((average,))
    else:
        _, rest = parted(bound.modifiers, lambda it: isinstance(it, Remark) and it.word.arg == "overall")
        found = measures.measured(reading, bound._replace(modifiers=rest))
        if found.groups:
            raise reading.unfit(word)
        query = Query((found.measure,), where=found.where)
        is_overall = is_overall or any(it.category == "Entity" for it in words_in(bound))
    if not is_overall:
        reading.checks.append(partial(_check_unrestricted, reading, rows, word))
    return query


def _check_unrestricted(reading: Reading, rows: Selection, word: Word) -> None:
    outermost = list(rows.same_rows())[-1]
    model = reading.schema.model(rows.model)
    if len(outermost.where) + len(outermost.groups) > 1 + bool(naming.deletion_column(model)):
        reading.doubt("unclear", word, [reading.ask("overall", term=word.text)])


def unnamed_columns(reading: Reading, model: str, limit: Limit) -> list[str]:
    schema = reading.schema
    owner = schema.model(model)
    if limit.scale == "key":  # "order 42"
        named = [
            it
            for it, column in owner.columns.items()
            if naming.is_identifier(column) or it.endswith("number")
        ]
        own = [it for it in named if len(naming.own_words(owner, owner.columns[it])) == 1]
        return [it for it in own if owner.columns[it].kind == "number"]
    if limit.scale:
        return schema.scale_columns(model, limit.scale)
    if is_currency(limit.unit):
        return schema.money.columns(model)
    if limit.unit == "year" or (not limit.unit and naming.is_person(owner)):
        return schema.scale_columns(model, "age")
    if limit.unit:
        scale = "length" if is_duration(limit.unit) else "weight"
        return schema.scale_columns(model, scale) or schema.scale_columns(model, "length")
    return schema.scale_columns(model, "age") if schema.is_entity(model) else schema.money.columns(model)
