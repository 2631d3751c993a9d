"""Conditions on a value or a flag: whose it is, and whether a state or an event is meant."""

from t2sql.catalog.roles import naming
from t2sql.language.forms import has_verb, has_word, name_words, verb_stem
from t2sql.language.tokens import words_of
from t2sql.plan.parts import Part
from t2sql.plan.rules.routes import no_event_date
from t2sql.plan.rules.scopes import Tree
from t2sql.plan.schema import is_to_one
from t2sql.query.types import Aggregate, AnyOf, Compare, Field, Not, Query


def check(tree: Tree, condition: Part) -> None:
    for rule in (
        _check_owner,
        _check_value,
        _check_event_date,
        _check_event,
        _check_adverb,
        _check_deduction,
    ):
        rule(tree, condition)


def _check_owner(tree: Tree, part: Part) -> None:
    """ "Accounts that are closed" are not those that have a closed ticket."""
    subject = tree.current.model
    status = has_word(name_words(part.column), "states") and "named" not in part.traits
    participle = "participle" in part.traits and not part.marks and tree.previous.tag in ("model", "measure")
    predicate = participle or part.has("be") or bool(tree.negation and tree.negation.has("be"))
    inherited = tree.schema.lends_state(part.model, subject)
    mentioned = any(scope.model == part.model for scope in tree.current.chain())
    above = tree.schema.reaches(subject, part.model) and not part.via
    if (status or "flag" in part.traits) and (predicate or above) and not (inherited or mentioned):
        raise tree.reading.foreign(part, subject)


def _check_event_date(tree: Tree, state: Part) -> None:
    """A status does not say when it came about: "were returned in May", "went dormant, by year"."""
    reading = tree.reading
    status = "value" in state.traits and has_word(name_words(state.column), "states")
    verb = "participle" in state.traits or ("flag" in state.traits and state.has("do"))
    if not (status or verb) or state.traits & {"modifier", "named"} or reading.head_final:
        return
    following = [part for part in reading.tagged if part.start >= state.end and part.tag != "mark"]
    time = tree.following(state)
    if [part.tag for part in following[:2]] == ["by", "unit"] and "participle" in state.traits:
        time = following[1]
    elif (
        time.tag != "period"
        or time.column
        or time.has("comma")
        or (_is_present(tree, state) and "participle" not in state.traits)
    ):
        return
    raise no_event_date(reading, state, time)


def _check_event(tree: Tree, state: Part) -> None:
    """The rows that "were shipped" need not be those that have the status `shipped` now."""
    reading, said = tree.reading, tree.reading.said(state)
    passing = has_verb(words_of(said), "passing")
    verb = "participle" in state.traits or ("loose" in state.traits and passing)
    if not verb or "value" not in state.traits or state.traits & {"modifier", "named"} or state.inner:
        return
    if reading.head_final or _is_present(tree, state):
        return
    dates = tree.schema.dates_of_verb(state.model, said)
    if _agree(tree, state, Field(state.model, dates[0])) if dates else not passing:
        return
    options = [f"with {reading.name(state.model, state.column)} {state.values[0]}"]
    raise reading.ambiguous(state, options + [f"with a {reading.name(state.model, date)}" for date in dates])


def _is_present(tree: Tree, state: Part) -> bool:
    """As in "are shipped" and "excluding shipped"."""
    before = words_of(tree.reading.text[: state.start])[-2:]
    excepted = bool(tree.negation and tree.negation.arg == "except")
    present = not set(before).isdisjoint(tree.reading.words.phrases("present"))
    return (present or excepted) and "but" not in state.after  # "not shipped yet"


def _agree(tree: Tree, state: Part, date: Field) -> bool:
    """The rows that have the status are exactly those that have the date."""
    dated = Compare(date, "not_null")
    differing = (AnyOf((*state.conditions, dated)), Not((*state.conditions, dated)))
    return tree.reading.probes.count(Query((Aggregate("count", state.model),), where=differing)) == 0


def _check_adverb(tree: Tree, flag: Part) -> None:
    """In "picked up late" and "days late", `is_late` must be described as being about that."""
    reading, previous = tree.reading, tree.previous
    if "flag" not in flag.traits or flag.marks or "modifier" in flag.traits or reading.head_final:
        return
    column = reading.column(flag)
    described = set(map(verb_stem, (*name_words(column.name), *words_of(column.description))))
    verb = (previous.tag == "verb" and "whole" not in previous.traits) or "participle" in previous.traits
    arrived = has_verb(words_of(reading.said(previous)), "arrivals")
    if verb and not arrived and described.isdisjoint(map(verb_stem, words_of(reading.said(previous))[:1])):
        raise reading.unfit(flag)
    if previous.column and has_word(words_of(reading.said(previous))[-1:], "time_units"):
        raise reading.unfit(flag)


def _check_value(tree: Tree, value: Part) -> None:
    """An ordinary word is not taken for a value of some other table just because that table holds it."""
    reading, schema, subject = tree.reading, tree.schema, tree.current.model
    if "value" not in value.traits or value.traits & {"named", "flag"} or reading.head_final:
        return
    said, bare = reading.said(value), value.only("be", "that", "do") and "modifier" not in value.traits
    if "participle" in value.traits and bare and not has_word(name_words(value.column), "kinds"):
        raise reading.unfit(value)  # "paid", where it is a kind of advertising
    if bare and not value.marks and tree.previous.arg == "begin":
        raise reading.unfit(value)  # "joined Gold in May" is not about when they joined
    acted = tree.previous.tag in ("verb", "not", "both") or (
        tree.previous.tag == "link" and "plural" in value.traits
    )
    own = schema.lends_state(value.model, subject) and not schema.is_entity(value.model)
    mentioned = any(scope.model == value.model for scope in tree.current.chain())
    paths = schema.graph.paths(subject, value.model, value.via)
    far = bool(paths) and not is_to_one(paths[0]) and len(paths[0].steps) > 2
    common = said in reading.words.phrases("common_adjectives")
    if (
        said.islower()
        and "label" not in value.traits
        and not (own or mentioned)
        and (common or ((bare or far) and not acted))
    ):
        raise reading.foreign(value, subject)


def _check_deduction(tree: Tree, condition: Part) -> None:
    """ "Revenue without fees" may take the fees off, and leave the rows in."""
    if (
        "absent" in condition.traits
        and tree.previous.tag == "measure"
        and not tree.schema.counts(tree.head.measure)
        and naming.is_money(tree.reading.column(condition))
    ):
        raise tree.reading.unfit(condition)
