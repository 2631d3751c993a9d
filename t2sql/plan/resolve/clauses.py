"""Clauses. A verb is the project's own, a state such as "cancelled", or one that only ties two things."""

from dataclasses import replace
from functools import partial
from typing import cast

from t2sql.catalog.roles import naming
from t2sql.language.forms import has_verb, has_word, is_participle, name_words, singular, verb_stem
from t2sql.language.tokens import words_of
from t2sql.plan.lexicon import OF_VALUE, VERB
from t2sql.plan.meaning import (
    By,
    Did,
    Given,
    Limit,
    Modifier,
    Phrase,
    Referent,
    Related,
    Top,
    Total,
    Word,
    category_of,
    having,
    is_time,
    parted,
    word_of,
    words_in,
)
from t2sql.plan.resolve import columns, conditions, sequences
from t2sql.plan.resolve.dates import dated_as
from t2sql.plan.resolve.named_values import is_state
from t2sql.plan.resolve.reading import Reading
from t2sql.plan.resolve.referents import is_near, nearest, route
from t2sql.plan.resolve.selection import SAME, Selection, Test, seen_by
from t2sql.plan.schema import is_to_one
from t2sql.plan.short_names import without
from t2sql.query.graph import Path
from t2sql.query.types import Aggregate, Compare, Field, Query


def apply_clause(reading: Reading, rows: Selection, clause: Did) -> None:
    verb = clause.verb
    reading.attach(verb, rows.word)
    if test := _as_test(reading, rows, clause):
        rows.tests.append(test)
    elif verb.category == "FirstTime":
        sequences.first_time(reading, rows, clause)
    elif verb.is_light:
        _tie(reading, rows, clause)
    elif verb.category == "Verb":
        _event(reading, rows, clause)
    elif verb.category == "ColumnVerb":
        _column_verb(reading, rows, clause)
    elif verb.category == "Echo":
        check_echo(reading, rows, verb, clause.parts)
        conditions.restrict(reading, rows, clause.parts)
    else:
        _state(reading, rows, clause)


def check_echo(reading: Reading, rows: Selection, word: Word, parts: tuple[Modifier, ...]) -> None:
    """A word from a description adds nothing, if it is said of the very thing that is described."""
    metric, measured = reading.schema.metric(rows.measure), getattr(rows.measure, "column", None)
    values = {
        (it.model, it.column) for each in words_in(parts) if each.category == "Value" for it in each.referents
    }

    def fits(echo: Referent) -> bool:
        if echo.name == OF_VALUE:  # "paid by card", with a `payment_method`
            return (echo.model, echo.column) in values
        if echo.name:
            return bool(metric and metric.name == echo.name)
        is_own = echo.model == rows.model or reading.schema.is_part_of(rows.model, echo.model)
        return is_own and echo.column in ("", measured, rows.kind and rows.kind.column)

    if not any(map(fits, word.referents)):
        raise reading.unfit(word)
    reading.echo(word)


def _as_test(reading: Reading, rows: Selection, clause: Did) -> Test | None:
    """ "Placed more than 5 orders in May" and "spent the most" test a measure of each row."""
    verb = clause.verb
    found, rest = parted(
        clause.parts, lambda it: isinstance(it, Related) and columns.is_test(reading, rows, it.other)
    )
    if (
        len(found) == 1
        and isinstance(found[0], Related)
        and verb.category not in ("Value", "Flag", "ColumnVerb")
    ):
        return Test(columns.as_measure(reading, rows, found[0].other), clause._replace(parts=rest))
    if len(found) == 1 and isinstance(found[0], Related) and verb.category == "Flag" and not rest:
        counted = found[0].other  # those who "resolved the most cases" have the most resolved cases
        if isinstance(counted.head, Total) and counted.head.function == "count":
            flagged = having(counted.head.of, Related(Phrase(verb), "adjective"))
            return Test(counted._replace(head=counted.head._replace(of=flagged)))
    limits, rest = parted(clause.parts, lambda it: isinstance(it, Limit | Top))
    is_spending = verb.arg in ("spend", "earn")
    if not limits or not (
        is_spending or (verb.category == "Verb" and not is_near(reading.schema, rows.model, verb.referents))
    ):
        return None
    how = {it.unit if isinstance(it, Limit) else it.scale for it in limits if isinstance(it, Limit | Top)}
    if how <= {"times", "count"} and not is_spending:
        bare = (
            it._replace(unit="") if isinstance(it, Limit) else cast(Top, it)._replace(scale="")
            for it in limits
        )
        return Test(Phrase(Total("count", Phrase(verb)), tuple(bare)), clause._replace(parts=rest))
    is_money = any(" " in unit for unit in how) or has_verb(words_of(verb.text), "paying")
    if verb.arg == "earn" and reading.schema.scale_columns(rows.model, "pay"):
        raise reading.unfit(verb)  # it is about their pay
    if is_spending or is_money:
        return Test(Phrase(Total("money", Phrase(verb)), limits), clause._replace(parts=rest))
    return None


def _tie(reading: Reading, rows: Selection, clause: Did) -> None:
    """The verb says that the rows exist, or are related to others in the one way that they can be."""
    schema, verb, kind = reading.schema, clause.verb, clause.verb.arg
    partners = [it for it in clause.parts if isinstance(it, Related | By) and not is_time(it)]
    is_dated = any(map(is_time, clause.parts))
    reading.leap(verb, 2 * ("Verb" in verb.rivals and kind != "be") + ("ColumnVerb" in verb.rivals))
    event = rows.inner(rows.model, verb, verb=verb, is_named=rows.is_named)
    if kind == "be":
        event.word, event.verb = rows.word, rows.verb
    elif partners and (path := _path_to_event(reading, rows, partners, len(clause.parts) > 1)).steps:
        event = rows.inner(path.steps[-1].target, verb, path, verb=verb)
    is_thing = schema.is_entity(event.model) and not schema.metric(event.measure)
    needs = {
        "relate": partners,
        "place": clause.parts,
        "begin": is_dated
        and not any(
            isinstance(it, Related) and it.tie == "object" and category_of(it.other) == "Column"
            for it in partners
        )
        and (clause.mood != "adjective" or not any(it.path.steps for it in rows.chain())),
        "occur": partners or is_dated or not is_thing,
        "make": partners or is_dated or not is_thing,
        "trade": event.measure and not is_thing and not event.path.steps,
        "spend": event.measure and not schema.counts(event.measure),
        "earn": event.measure and not schema.counts(event.measure),
        "last": any(isinstance(it, Limit | Related) for it in clause.parts),
    }
    is_denied = kind == "occur" and is_thing and event.is_negated and not partners  # of what they did not do
    if not needs.get(kind, True) or is_denied or _is_status(reading, event, clause):
        raise reading.unfit(verb)
    conditions.restrict(reading, event, clause.parts)
    states = [
        it for it in words_in(tuple(partners)) if it in reading.referents and is_state(reading.referents[it])
    ]
    if kind == "be" and is_dated and any(getattr(it, "tie", "") == "be" for it in partners) and states:
        _doubt_date(reading, states[0], word_of(next(filter(is_time, clause.parts))))
    if kind in ("occur", "earn"):
        reading.checks.append(partial(_check_stage, reading, event, verb))
    _note_act(reading, verb, event.model)
    reading.light_verbs += [verb] * bool(partners)
    event.is_named = False
    conditions.finish(reading, event)


def _path_to_event(reading: Reading, rows: Selection, partners: list[Related | By], has_more: bool) -> Path:
    """Where the rows have many of the other thing, the rest of the clause is about what joins the two."""
    first = partners[0]
    other, tie = (first.other, first.tie) if isinstance(first, Related) else (first.what, "each")
    if isinstance(other.head, Given):
        path = route(reading, rows.model, other.head.word, other.head.model, other.head.role)
    elif category_of(other) == "Entity" or (has_more and category_of(other) == "Value"):
        word = word_of(other)
        if is_near(reading.schema, rows.model, word.referents):
            return SAME
        referent = nearest(reading, rows, word, conditions.as_nouns(reading, word))
        path = route(reading, rows.model, word, referent.model, referent.role, tie)
    else:
        return SAME
    last = max((at for at, step in enumerate(path.steps) if not step.to_one and not step.up), default=-1)
    if last < 0 or other.quantifier == "all":
        return SAME
    return Path(path.steps[: last + 1], "child")


def _is_status(reading: Reading, rows: Selection, clause: Did) -> bool:
    """Where `processed` is a status, not all rows were processed. But all were placed."""
    if clause.verb.rivals.isdisjoint(("Value", "Flag")):
        return False
    held = [it for name in reading.schema.states(rows.model) for it in reading.probes.held(rows.model, name)]
    is_held = (
        any(words_of(value) == words_of(clause.verb.text) for value in held) or "Flag" in clause.verb.rivals
    )
    is_first_state = has_verb(words_of(clause.verb.text), "making") and clause.mood == ""
    return is_held and not is_first_state


def _check_stage(reading: Reading, rows: Selection, verb: Word) -> None:
    """A general verb is not passed over where it may name a stage that only some of the rows reach."""
    schema, said = reading.schema, verb.text.lower()

    def is_kind(kind: str) -> bool:
        return said.startswith(tuple(reading.vocabulary.phrases(kind)))

    if schema.is_entity(rows.model) or schema.metric(rows.measure):
        return
    is_amount = bool(rows.measure) and not schema.counts(rows.measure)
    used = {it.column for it in reading.referents.values()}
    for model in [
        it for it in schema.near([rows.model]) if it == rows.model or schema.is_part_of(rows.model, it)
    ]:
        is_money = naming.is_money_model(schema.model(model))
        stages = ["receive", "arrive"] * is_kind("incoming")
        stages += ["paid"] * (
            (is_kind("incoming") and (is_money or is_amount)) or (is_money and is_kind("earning"))
        )
        dates = {date for stage in stages for date in schema.own_dates_of_verb(model, stage)}
        has_stage = dates and dates.isdisjoint(used | {time.column for time in schema.times(model)})
        is_later = rows.is_dated and not is_amount and not is_money and has_verb(words_of(said), "afterwards")
        if has_stage or is_later or (is_kind("fulfilling") and _holds(reading, model, "unfulfilled")):
            reading.doubt("stage", verb, model=reading.name(model))


def _holds(reading: Reading, model: str, kind: str) -> bool:
    """Some of its rows have a status of that kind, and the question does not speak of their status."""
    states = reading.schema.states(model)
    if any(it.model == model and it.column in states for it in reading.referents.values()):
        return False
    return any(
        has_verb(name_words(value), kind) for name in states for value in reading.probes.held(model, name)
    )


def _event(reading: Reading, rows: Selection, clause: Did) -> None:
    verb = clause.verb
    fitting = [it for it in verb.referents if _may_do(reading, rows, clause, it)]
    if not fitting:
        model = verb.referents[0].model
        raise reading.unfit(verb, "foreign", model=reading.name(model), subject=reading.name(rows.model))
    referent = nearest(reading, rows, verb, fitting)
    # "Are shipped" and "shipped orders" name the status, where there is one.
    reading.leap(verb, 2 * bool(clause.mood and not verb.rivals.isdisjoint(("Value", "Flag"))))
    path = _path_of(reading, rows, clause, referent)
    if is_to_one(path) and all(step.up for step in path.steps):
        event = rows.inner(rows.model, verb, verb=verb)
        time = seen_by(reading, rows.model, Field(referent.model, referent.column), path)
    else:
        event = rows.inner(referent.model, verb, path, verb=verb)
        time = Field(referent.model, referent.column)
    event.date = time if referent.column else None
    # "Bookings" are dated by when they were booked.
    if verb.first == rows.word.first and not event.path.steps:
        rows.date = event.date
    parts = clause.parts
    if referent.is_opposite:  # "unpaid in May" is no payment in May
        conditions.restrict(reading, rows, parts)
        parts = ()
    conditions.restrict(reading, event, parts)
    _require_event(reading, event, clause, referent, time)
    _check_units(reading, rows, event, verb)
    _note_act(reading, verb, referent.model)
    conditions.finish(reading, event)


def _may_do(reading: Reading, rows: Selection, clause: Did, verb: Referent) -> bool:
    """A verb of another model must plainly be what its subject does, or what is done to it."""
    schema, model = reading.schema, rows.model
    if verb.model == model:
        return bool(verb.column or verb.role) or not schema.is_entity(model) or bool(clause.parts)
    named = {
        it.model for word in words_in(clause.parts) if word.category == "Entity" for it in word.referents
    }
    if schema.reaches(model, verb.model) and not schema.reaches(verb.model, model):
        # A case is not "created" when its account is.
        return schema.is_part_of(model, verb.model) or (bool(clause.parts) and not verb.column)
    if verb.model in named:
        return True
    own = [
        it for it in schema.dates_of_verb(model, clause.verb.text) if not has_word(name_words(it), "ordinals")
    ]
    if verb.is_event or verb.role:  # trucks with a `purchase_date` were "purchased" then
        is_close = schema.is_entity(model) or schema.graph.links.between(verb.model, model)
        return bool(is_close or schema.is_part_of(verb.model, model)) and not own
    is_main = [time.column for time in schema.times(verb.model)] == [verb.column]
    acts = schema.is_named_for_rows(Field(verb.model, verb.column)) or (
        schema.is_entity(model) and not clause.mood
    )
    return is_main and acts and schema.reaches(verb.model, model) and not own


def _path_of(reading: Reading, rows: Selection, clause: Did, verb: Referent) -> Path:
    """Those who "manage Ann" are reached from the other end of the key than those "managed by Ann"."""
    has_agent = any(
        isinstance(it, By) or (isinstance(it, Related) and it.tie != "object") for it in clause.parts
    )
    has_object = any(isinstance(it, Related) and it.tie == "object" for it in clause.parts)
    if verb.role and (verb.model != rows.model or (has_object and not has_agent)):
        paths = reading.schema.graph.paths(rows.model, verb.model, (verb.role,), children_first=True)
        if paths and not paths[0].steps[0].up:
            return paths[0]
    return route(reading, rows.model, clause.verb, verb.model)


def _require_event(reading: Reading, event: Selection, clause: Did, verb: Referent, time: Field) -> None:
    """With no period, a verb says that the event took place: its date, or who did it, is there."""
    schema = reading.schema
    is_in_period = event.is_dated and (event.where or not event.groups)
    if is_in_period or (verb.is_event and not verb.is_opposite):
        return
    if not verb.column:
        is_loop = any(
            it.name == verb.role and it.parent == it.child for it in schema.graph.links.to_parents(verb.model)
        )
        if event.where or event.groups or event.tests or event.path.steps:
            return
        if is_loop or verb.cost > VERB:  # a key described as "who pays" does not make its rows "paid"
            raise reading.unfit(clause.verb)
        time = Field(verb.model, verb.role.rpartition(".")[2], time.via)
    column = reading.column(time)
    if naming.is_planned(column) and not has_verb(name_words(column.name), "beginning"):
        raise reading.unfit(clause.verb)  # having a due date is not being due
    is_certain = column.not_null or (
        verb.column and (schema.is_named_for_rows(time) or schema.is_line_of_event(time))
    )
    if verb.is_opposite and (is_certain or schema.times(time.model) == (replace(time, via=()),)):
        raise reading.unfit(clause.verb)
    if not is_certain:
        event.where.append(Compare(time, "is_null" if verb.is_opposite else "not_null"))
        reading.checks.append(partial(_check_flag_agrees, reading, clause.verb, time))


def _check_flag_agrees(reading: Reading, verb: Word, time: Field) -> None:
    """Rows may have a `sent_at` though their `is_sent_by_post` is false."""
    model, stems = reading.schema.model(time.model), set(map(verb_stem, name_words(time.column)))
    dated = Compare(Field(time.model, time.column), "not_null")
    for name, column in model.columns.items():
        first = without(name_words(name), "flags", 0)[0]
        if naming.is_flag(column) and is_participle(first) and verb_stem(first) in stems:
            where = (dated, Compare(Field(time.model, name), "!=", (True,)))
            if reading.probes.count(Query((Aggregate("count", time.model),), where=where)):
                reading.doubt("passed_over", verb, column=name, model=reading.name(time.model))


def _check_units(reading: Reading, rows: Selection, event: Selection, verb: Word) -> None:
    """ "How many products were sold" may count products or units. "Their average price" may be of sales."""
    schema, root = reading.schema, rows.root
    if (
        rows.is_negated
        or not isinstance(root.measure, Aggregate)
        or any(it.path.steps for it in rows.chain())
    ):
        return
    is_goods = schema.is_entity(rows.model) and not naming.may_be_person(schema.model(rows.model))
    lines = [
        it
        for it in schema.children(event.model)
        if schema.is_part_of(it, event.model) and schema.reaches(it, rows.model)
    ]
    lines.append(event.model)
    units = [(model, name) for model in lines for name in schema.quantities(model)]
    is_selling = has_verb(words_of(verb.text), "selling")
    is_lines = is_selling and has_word(naming.model_words(schema.model(rows.model))[-1:], "goods")
    if (
        root.measure.function == "count"
        and units
        and (is_goods or is_lines)
        and "distinct" not in reading.remarks
    ):
        options = [reading.ask("distinct", term=root.word.text), *(reading.name(*it) for it in units)]
        reading.doubt("unclear", root.word, options)
    elif root.measure.function in ("sum", "avg", "median") and is_goods and event.path.steps:
        reading.doubt("unclear", verb)


def _note_act(reading: Reading, verb: Word, model: str) -> None:
    """What was booked or submitted was so, whatever became of it."""
    is_first_step = any(has_verb(words_of(verb.text)[:1], it) for it in ("making", "reserving"))
    if not is_first_step and (not verb.is_light or verb.arg in ("occur", "relate")):
        reading.acted.add(model)


def _doubt_date(reading: Reading, state: Word, time: Word) -> None:
    model = reading.referents[state].model
    options = [dated_as(reading, time, it) for it in reading.schema.times(model)]
    reading.doubt("no_event_date", time, options, model=reading.name(model), words=f'"{state.text}"')


def _column_verb(reading: Reading, rows: Selection, clause: Did) -> None:
    """ "Rated above 4", "managed by Ann" for a `manager`, and "fees billed" for a `billed_amount`."""
    verb, measured = clause.verb, (rows.model, getattr(rows.measure, "column", None))
    if any((it.model, it.column) == measured for it in verb.referents):
        reading.leap(verb, 1)
        conditions.restrict(reading, rows, clause.parts)
        return
    tests, rest = parted(
        clause.parts,
        lambda it: isinstance(it, Limit | Top) or getattr(it, "tie", "") in ("by", "as", "object"),
    )
    # A stored figure says neither who brought it about, nor when.
    if not tests or any(is_time(it) or getattr(it, "tie", "") == "subject" for it in rest):
        raise reading.unfit(verb)
    own = (Related(it.other, "be") if isinstance(it, Related) else it for it in tests)
    columns.test_column(reading, rows, Phrase(replace(verb, category="Column", form=""), tuple(own)), "be")
    conditions.restrict(reading, rows, rest)


def _state(reading: Reading, rows: Selection, clause: Did) -> None:
    """A status is not an event. It says neither when it came about, nor that the rows ever had another."""
    schema, verb = reading.schema, clause.verb
    objects, rest = parted(clause.parts, lambda it: isinstance(it, Related) and it.tie == "object")
    if (
        clause.parts
        and "Light" in verb.rivals
        and has_verb(words_of(verb.text), "making")
        and not clause.mood
    ):
        raise reading.unfit(verb)  # "placed an order" is not about the status `placed`
    if objects:  # "returned a parcel"
        assert isinstance(objects[0], Related)
        if category_of(objects[0].other) != "Entity" or any(
            map(is_time, (*rest, *objects[0].other.modifiers))
        ):
            raise reading.unfit(verb)
        conditions.relate(
            reading, rows, having(objects[0].other, Related(Phrase(verb), "adjective"), *rest), "with"
        )
    else:
        conditions.relate(reading, rows, Phrase(verb), "be")
    state = reading.referents[verb]
    if not (is_state(state) or has_word(name_words(state.column), "kinds")):
        raise reading.unfit(verb)  # "paid", where it is a kind of advertising
    times = [] if objects else [word_of(it) for it in rest if is_time(it)]
    is_passing = state.kind == "value" and has_verb(words_of(verb.text), "passing") and not clause.mood
    is_ever = state.kind == "value" and words_of(reading.text[: verb.start])[-1:] == ("ever",)
    is_ever = is_ever and bool(schema.dates_of_verb(state.model, verb.text))  # the date says so, and it stays
    if times or is_ever or (is_passing and "Light" in verb.rivals):
        reading.leap(verb, 3)
    if times:
        for word in words_in(tuple(filter(is_time, rest))):
            reading.leap(word, 3)
        _doubt_date(reading, verb, times[0])
    elif is_passing and not schema.dates_of_verb(state.model, verb.text):
        option = reading.ask(
            "with_value", column=reading.name(state.model, state.column), value=state.values[0]
        )
        reading.doubt("passing", verb, [option])
    if not objects:
        if rest and not schema.reaches(rows.model, state.model):
            raise reading.unfit(verb)  # the rest is said of the rows that have the state
        rest = tuple(it for it in rest if not _names_agent(reading, rows, state, it))
        conditions.restrict(reading, rows, [it for it in rest if not (times and is_time(it))])


def _names_agent(reading: Reading, rows: Selection, state: Referent, said: Modifier) -> bool:
    """Tests a column such as `cancelled_by`, where it holds the name of the model that is said to do it."""
    if not (isinstance(said, Related) and said.tie == "by" and category_of(said.other) == "Entity"):
        return False
    column = f"{''.join(state.values[:1]).lower()}_by"
    if state.model != rows.model or column not in reading.schema.model(rows.model).columns:
        return False
    models = (reading.schema.model(it.model) for it in word_of(said.other.head).referents)
    nouns = {singular(naming.model_words(it)[-1]) for it in models}
    values = tuple(it for it in reading.probes.held(rows.model, column) if singular(it.lower()) in nouns)
    rows.where += [Compare(Field(rows.model, column), "in", values)] * bool(values)
    return bool(values) and not said.other.modifiers
