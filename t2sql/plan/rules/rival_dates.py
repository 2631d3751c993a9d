"""The other dates that a period may be about, where the question names none."""

from t2sql.catalog.roles import naming
from t2sql.catalog.roles.descriptions import dates_in
from t2sql.language.forms import has_verb, has_word, is_participle, name_words, verb_stem
from t2sql.language.tokens import words_of
from t2sql.plan.parts import Part, with_inner
from t2sql.plan.rules.scopes import Scope, Tree
from t2sql.query.types import Field


def of(tree: Tree, scope: Scope, time: Field, part: Part) -> list[Field]:
    """Empty if `time` is certain. It holds `time` itself if that is in doubt and no other date would do."""
    return (
        _creations(tree, scope, time)
        or _due_dates(tree, scope, time, part)
        or _metric_endings(tree, scope, time)
        or _state_endings(tree, scope, time)
        or _cohorts(tree, time, part)
        or _described(tree, scope, time)
        or _completions(tree, scope, time)
    )


def named(tree: Tree, scope: Scope, kind: str) -> list[Field]:
    """The scope's dates whose names hold a verb of that kind."""
    return [
        Field(scope.model, name)
        for name in tree.schema.dates(scope.model)
        if has_verb(name_words(name), kind)
    ]


def _creations(tree: Tree, scope: Scope, time: Field) -> list[Field]:
    """When a thing was "made" or "opened" need not be the date that it is for."""
    model = tree.schema.model(scope.model)
    reserved = has_verb(naming.model_words(model), "reserving") and not (
        tree.schema.is_named_for_rows(time) or has_verb(name_words(time.column), "creation")
    )
    if reserved and any(part.tag == "link" and tree.reading.is_kind(part, "incoming") for part in tree.parts):
        return [time]  # a reservation "came in" before the day that it is for
    if scope.dated not in ("make", "begin"):
        return []
    if naming.is_year(tree.reading.column(time)):  # a car was not "added" in its model year
        return [time]
    found = named(tree, scope, "creation")
    if scope.dated == "begin" and not found and has_verb(name_words(time.column), "later"):
        return [time]
    return [] if time in found else found


def _due_dates(tree: Tree, scope: Scope, time: Field, part: Part) -> list[Field]:
    """Nothing has been made next week, and what is booked "for May" need not have been booked then."""
    if not part.period or naming.is_planned(tree.reading.column(time)):
        return []
    future = any(period.start and period.start > tree.reading.probes.today for period in part.period.readings)
    words = name_words(time.column)
    if not ((future and has_verb(words, "creation")) or (part.has("for") and has_verb(words, "reserving"))):
        return []
    return [Field(scope.model, name) for name in tree.schema.dates(scope.model) if name != time.column]


def _metric_endings(tree: Tree, scope: Scope, time: Field) -> list[Field]:
    """A metric of rows that ended, such as "cancellations in May", may be timed by when they began."""
    metric = tree.metric_of(scope)
    if not (metric and has_verb(name_words(metric.name), "finishing")):
        return []
    ends, began = _ends(tree, scope, time), has_verb(name_words(time.column), "beginning")
    if metric.type != "simple":  # all that ended, ended: by that date there is no rate
        return [time] if began and ends else []
    verbs = set(map(verb_stem, name_words(metric.name)))
    return [end for end in ends if began or not verbs.isdisjoint(map(verb_stem, name_words(end.column)))]


def _state_endings(tree: Tree, scope: Scope, time: Field) -> list[Field]:
    """Where rows end on a date, "cancelled in May" and "active in May" are not about when they began."""
    values = (part for part in tree.reading.tagged if part.tag == "value" and part.model == scope.model)
    if not tree.metric_of(scope) and any(
        has_verb(words_of(str(value.values)), "outcomes") for value in values
    ):
        return _ends(tree, scope, time)  # a deal is won when it closes
    for state in with_inner(tree.parts) if not scope.dated else ():
        if state.model != scope.model or state.tag not in ("condition", "column"):
            continue
        words = words_of(tree.reading.said(state))
        ongoing = has_word(words, "ongoing")
        happened = "modifier" not in state.traits or "plural" in state.traits
        stood = (
            state.has("be")
            and "participle" not in state.traits
            and has_word(name_words(state.column), "states")
        )
        if stood or ongoing or (happened and has_verb(words, "finishing")):
            doubtful = ongoing or has_verb(name_words(time.column), "beginning")
            return _ends(tree, scope, time) or ([time] if doubtful else [])
    return []


def _described(tree: Tree, scope: Scope, time: Field) -> list[Field]:
    """The model's description reports its rows by another date."""
    if tree.metric_of(scope):
        return []
    verbs = dates_in(tree.schema.model(time.model).description)
    names = [name for verb in verbs for name in tree.schema.dates_of_verb(time.model, verb)]
    return [] if time.column in names else [Field(time.model, name) for name in names]


def _completions(tree: Tree, scope: Scope, time: Field) -> list[Field]:
    """A job's `pages_printed` came about when it ended, though the job is counted when it was created."""
    head, schema = tree.head, tree.schema
    declared = tree.metric_of(scope) or schema.model(time.model).time_column or schema.is_named_for_rows(time)
    outcome = head.model == scope.model and any(map(is_participle, name_words(head.column)[1:]))
    if declared or scope.dated or not (outcome and has_verb(name_words(time.column), "making")):
        return []
    return _ends(tree, scope, time)


def _ends(tree: Tree, scope: Scope, time: Field) -> list[Field]:
    return [end for end in named(tree, scope, "finishing") if end != time]


def _cohorts(tree: Tree, time: Field, part: Part) -> list[Field]:
    """A "2020 truck" may be of that model year. A metric that is timed by a `first_` date is of a cohort.
    The "days to close in May" may be of what began or of what ended then."""
    schema, metric = tree.schema, tree.schema.metric(tree.head.measure)
    if tree.head.since and part.tag == "period" and tree.previous.tag != "model":
        return [Field(tree.head.model, tree.head.column)]
    if metric and has_word(name_words(time.column), "ordinals"):
        said = name_words(f"{metric.name} {metric.label}")
        return [] if schema.counts(tree.head.measure) and has_word(said, "novelty") else [time]
    if "modifier" not in part.traits or (tree.head.tag == "measure" and "counted" not in tree.head.traits):
        return []
    years = [Field(time.model, name) for name in schema.years(time.model)]
    return [] if time in years or schema.is_named_for_rows(time) else years
