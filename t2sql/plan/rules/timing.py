"""Which rows, and which of their dates, a period or a time group is about."""

from datetime import timedelta

from t2sql.catalog.roles import naming
from t2sql.language.calendar_words import UNITS
from t2sql.language.forms import has_verb, has_word, name_words
from t2sql.language.tokens import words_of
from t2sql.plan.lexicon import VERB
from t2sql.plan.parts import Part, Reading, with_inner
from t2sql.plan.periods import written
from t2sql.plan.rules import rival_dates
from t2sql.plan.rules.routes import dated_as, default_time, period_conditions, time_options
from t2sql.plan.rules.scopes import Scope, Tree
from t2sql.query.periods import start_of
from t2sql.query.types import Aggregate, Compare, Field, MetricRef, Period, Query


def check_place(tree: Tree, period: Part) -> None:
    """Declines a period whose year, end or date the rest of the question puts in doubt."""
    others = [part for part in tree.reading.tagged if not period.start <= part.start < period.end]
    stated = any(part.period and not part.period.yearless for part in others)
    yearly = any(part.arg == "year" and part.tag in ("unit", "every") for part in others)
    yearless = period.period and period.period.yearless and (tree.negation or yearly or stated)
    opens = period.has("from") and period.period and period.period.unit and stated
    if yearless or (opens and tree.previous.tag not in ("model", "measure")) or period.has("to", "via"):
        raise tree.reading.unfit(period)
    # "Cases in May that were closed" may have been opened or closed in May.
    verbs = [
        p
        for p in tree.parts
        if p.tag == "verb" and p.column and p.model == tree.root.model and p.start > period.start
    ]
    times = [time.column for time in tree.schema.times(tree.root.model)]
    early = tree.previous.tag in ("model", "measure") and tree.current is tree.root and not period.column
    if (
        verbs
        and early
        and not stated
        and [verbs[0].column] != times
        and not tree.reading.head_final
        and not tree.root.verb
    ):
        names = [
            tree.reading.name(tree.root.model, c)
            for c in (*times, verbs[0].column)
            if c in tree.schema.model(tree.root.model).columns
        ]
        raise tree.reading.ambiguous(period, [dated_as(tree.reading, name, period) for name in names])


def check_to_date(tree: Tree, period: Part) -> None:
    """A year-to-date metric "last year" may end with that year, or on this day of it."""
    metric, phrase, today = tree.schema.metric(tree.head.measure), period.period, tree.reading.probes.today
    if not (metric and metric.type == "cumulative" and phrase and phrase.unit):
        return
    name = " ".join(name_words(f"{metric.name} {metric.label}"))
    named = f"{phrase.unit[0]}td" in name.split() or f"{phrase.unit} to date" in name
    split = any(part.tag in ("unit", "every") for part in tree.reading.tagged)
    if named and not split and any(p.end and p.end <= today for p in phrase.readings):
        raise tree.reading.unfit(period)
    if "all time" in metric.definition and phrase.unit == "year" and not (split or "as_of" in period.traits):
        raise tree.reading.ambiguous(period)  # it may run from the first row, or from that year's start


def open_owner(tree: Tree, period: Part) -> Scope | None:
    """The open scope that a period plainly speaks of. None leaves it until the whole question is read."""
    schema, timed = tree.schema, _root_is_timed(tree)
    if timed and "modifier" in period.traits and tree.current is tree.root:
        return tree.root  # "May bills" are of that month, whenever they were paid
    for scope in tree.current.chain():
        if scope.verb and scope.verb.column and ("used" not in scope.verb.traits or scope is tree.current):
            if timed and scope is not tree.root and "modifier" in scope.verb.traits and not scope.tested:
                raise tree.reading.ambiguous(period, time_options(tree.reading, tree.root.model, period))
            return scope
        times = schema.times(scope.model)
        if scope is tree.root or not times or (schema.is_entity(scope.model) and not scope.dated):
            continue
        nested = any(outer.many and outer.parent is not tree.root for outer in scope.chain())
        if not timed or scope.verb or scope.negated or nested:
            if scope.opener.tag == "threshold" and timed and tree.head.tag == "measure":
                raise tree.reading.ambiguous(period)
            return scope
        if [time.column for time in times] != [time.column for time in schema.times(tree.root.model)]:
            if scope.dated and scope.opener.tag == "model":
                return scope
            options = (time_options(tree.reading, model, period) for model in (tree.root.model, scope.model))
            raise tree.reading.ambiguous(period, [option for found in options for option in found])
    return None


def final_owner(tree: Tree, part: Part) -> Scope:
    """A verb that has no period yet; else the head, if it is an event; else the one related event."""
    schema, root, timed = tree.schema, tree.root, _root_is_timed(tree)
    verbs = [
        scope
        for scope in root.tree()
        if scope.verb and scope.verb.column and "used" not in scope.verb.traits
        if not timed or scope is root or not (scope.verb.has("that") or "modifier" in scope.verb.traits)
    ]
    if timed and part.tag == "period" and not tree.reading.head_final:
        verbs = [s for s in verbs if s is root or (s.verb and s.verb.start < part.start)]
    events = [s for s in root.tree() if s.many and schema.times(s.model) and not schema.is_entity(s.model)]
    nested = len({scope.parent for scope in events}) == len(events)
    found = verbs or ([root] if timed else events[:1] if nested else events)
    if len(found) == 1:
        return found[0]
    if not found and not schema.times(root.model):
        raise tree.reading.unfit(part, "no_time", model=tree.reading.name(root.model))
    raise tree.reading.ambiguous(part, time_options(tree.reading, root.model, part))


def _root_is_timed(tree: Tree) -> bool:
    """ "Customers in 2024" need not be those who signed up then."""
    schema, root = tree.schema, tree.root
    times = schema.times(root.model)
    if not times or isinstance(tree.head.measure, MetricRef) or not schema.is_entity(root.model):
        return bool(times)
    said = bool(root.dated) and not any(scope.many for scope in root.tree())
    plain = schema.is_named_for_rows(times[0]) or naming.label_is_title(schema.model(root.model))
    return (said or plain) and not has_verb(name_words(times[0].column), "later")


def time_of(tree: Tree, scope: Scope, part: Part) -> Field | None:
    """None is the measure's own time."""
    reading, metric = tree.reading, tree.metric_of(scope)
    own = [Field(time.model, time.column) for time in tree.schema.graph.time_fields(scope.model)]
    if metric:
        own = [
            Field(measure.model, measure.time_column) for measure in metric.measures if measure.time_column
        ]
    if scope.verb and scope.verb.column:
        scope.verb = scope.verb.but("used")
        time = Field(scope.model, scope.verb.column)
        _check_has_happened(reading, scope.verb, part)
    else:
        if metric and len(set(own)) > 1 and scope is not tree.root:
            raise reading.unfit(part)  # each of its measures has a date of its own
        own = own[:1] if metric else own
        time = own[0] if metric and own else default_time(reading, scope.model, part)
        if others := rival_dates.of(tree, scope, time, part):
            names = (reading.name(field.model, field.column) for field in dict.fromkeys([*others, time]))
            raise reading.ambiguous(part, [dated_as(reading, name, part) for name in names])
        stated = any(p.tag == "condition" and "participle" in p.traits for p in tree.parts)
        if stated or (metric and metric.filtered and rival_dates.named(tree, scope, "finishing")):
            column = reading.name(time.model, time.column)
            reading.notes.append(reading.words.say("dated_by", period=reading.said(part), column=column))
    _check_grain(reading, time, part)
    _check_present_state(tree, scope, time)
    implicit = set(own) == {time} and scope is tree.root and tree.head.tag == "measure"
    return None if implicit and part.tag != "weekdays" else time


def _check_has_happened(reading: Reading, verb: Part, period: Part) -> None:
    """What "ended this year" is not what will end later in it."""
    if not (period.period and "participle" in verb.traits and naming.is_planned(reading.column(verb))):
        return
    tomorrow = reading.probes.today + timedelta(days=1)
    past = reading.head_final or reading.said(verb).endswith("ed")
    for span in period.period.readings if past and not has_verb(name_words(verb.column), "ahead") else ():
        if span.start and span.end and span.start < tomorrow < span.end:
            later = Query(
                (Aggregate("count", verb.model),), where=(Period(tomorrow, span.end, verb.own_field),)
            )
            if reading.probes.count(later) != 0:
                raise reading.ambiguous(period, [written(Period(span.start, tomorrow))])


def _check_present_state(tree: Tree, scope: Scope, time: Field) -> None:
    """A metric of the rows that are open today says neither what was created in May nor what was open then.

    Only a question with both the state and a verb asks for it: "open cases created in May".
    """
    metric, reading = tree.metric_of(scope), tree.reading
    if not metric or not has_verb(name_words(time.column), "creation"):
        return
    states = [
        word for word in words_of(metric.definition.partition(" where ")[2]) if has_word([word], "unfinished")
    ]
    if states and not (scope.dated and set(states) <= set(words_of(reading.text))):
        name = tree.schema.metric_name(reading.words, metric)
        raise reading.misleading(scope.opener, "present_state", metric=name, state=states[0])


def _check_grain(reading: Reading, time: Field, part: Part) -> None:
    """A column called `month` holds first days, so nothing finer can be asked of it."""
    words = [word for word in name_words(time.column) if not has_word([word], "edges")]
    grain = next((unit for unit in UNITS[:-1] if words[-1:] == [unit]), None)
    if not grain or not naming.is_time(reading.schema.graph.column(time)):
        return
    periods = [p for member in part.inner or [part] if member.period for p in member.period.readings]
    edges = [
        day for period in periods for day in (period.start, period.end) if day and day <= reading.probes.today
    ]
    finer = part.tag in ("unit", "cycle", "weekdays") and part.arg not in UNITS[: UNITS.index(grain) + 1]
    if finer or (grain != "week" and any(start_of(day, grain) != day for day in edges)):
        raise reading.unfit(part, "too_fine", column=time.column)


def check_own_period(tree: Tree, timed: list[Scope]) -> None:
    """In "new customers who ordered in May", May may be when they were new as well."""
    entity_metric = isinstance(tree.head.measure, MetricRef) and tree.schema.is_entity(tree.root.model)
    if (
        entity_metric
        and timed
        and tree.root not in timed
        and has_word(words_of(tree.reading.said(tree.head)), "novelty")
    ):
        raise tree.reading.unfit(tree.head)


def as_condition(reading: Reading, period: Part, on: Field | None) -> Part:
    conditions = period_conditions(reading, period, on)
    if on and period.period and period.period.yearless and naming.is_planned(reading.column(on)):
        _check_year(reading, period)
    members = tuple(member.but(conditions=period_conditions(reading, member, on)) for member in period.inner)
    return period.but(tag="condition", conditions=conditions, inner=members)


def close_verb(tree: Tree, scope: Scope) -> None:
    """A verb with no period says that the event took place: its date, or who did it, is there."""
    verb, scope.verb = scope.verb, None
    if not verb or "used" in verb.traits:
        return
    name = verb.column or verb.arg.rpartition(".")[2]
    column = tree.schema.column(scope.model, name) if name else None
    followed = bool(scope.path and verb.arg in scope.path.via)
    own = bool(verb.column) and tree.schema.is_named_for_rows(Field(scope.model, name))
    always = not column or column.not_null or "whole" in verb.traits or followed or own
    links = tree.schema.graph.links.to_parents(scope.model)
    loop = not verb.column and any(link.name == verb.arg and link.parent == link.child for link in links)
    ahead = column and naming.is_planned(column) and "grouped" not in verb.traits
    if loop or ahead or _is_idle(tree, verb, always) or (always and "false" in verb.traits):
        raise tree.reading.unfit(verb)
    if not always:
        scope.conditions.append(
            Compare(Field(scope.model, name), "is_null" if "false" in verb.traits else "not_null")
        )


def _is_idle(tree: Tree, verb: Part, always: bool) -> bool:
    """A key described as "who pays" does not make its rows "paid"."""
    if verb.column or "whole" in verb.traits:
        return False
    described = verb.cost > VERB
    return (always or described) and not any(tree.roles(verb, part.model) for part in with_inner(tree.parts))


def _check_year(reading: Reading, period: Part) -> None:
    """What is "due in July" is not of last July, unless July has begun."""
    assert period.period
    this_year = reading.probes.today.year
    if any(p.start and p.start.year < this_year for p in period.period.readings):
        years = (this_year, this_year - 1)
        said = reading.said(period)
        raise reading.ambiguous(period, [reading.words.ask("in_year", period=said, year=y) for y in years])
