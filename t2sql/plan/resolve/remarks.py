"""Words about a whole phrase, such as "currently", "combined" and "in percent"."""

from functools import partial

from t2sql.catalog.roles import naming
from t2sql.catalog.types import Column
from t2sql.language.forms import has_word, name_words
from t2sql.plan.meaning import Word
from t2sql.plan.resolve import clauses
from t2sql.plan.resolve.reading import Reading
from t2sql.plan.resolve.selection import Selection
from t2sql.query.types import Calculation, Exists, Measure, Period
from t2sql.query.walk import nodes_of

_OF_WHOLE_QUESTION = ("combined", "overall", "with_zero", "without_zero", "absolute", "relative")


def apply_remark(reading: Reading, rows: Selection, word: Word) -> None:
    schema, is_outermost = reading.schema, not any(it.path.steps for it in rows.chain())
    if word.category == "Echo":
        clauses.check_echo(reading, rows, word, ())
    elif word.category == "Someone":  # "who" is not said of events
        if not (schema.is_entity(rows.model) or naming.may_be_person(schema.model(rows.model)) or rows.kind):
            raise reading.unfit(word)
    elif word.arg == "any_status":
        reading.remarks.add(word.arg)
    elif word.arg in _OF_WHOLE_QUESTION and is_outermost and not rows.is_negated:
        reading.remarks.add("combined" if word.arg == "overall" else word.arg)
        if word.arg == "relative":
            reading.must(lambda: any(_is_ratio(reading, it) for it in reading.query.measures), word)
    elif word.arg == "now" or (word.arg == "existing" and is_outermost):
        _now(reading, rows, word)
    elif word.category == "AlreadyShown":  # "and how many each"
        reading.must(lambda: reading.query.measures or (reading.query.limit and reading.query.order), word)
    elif word.category in ("Earlier", "AsZero", "They"):
        check = _check_year_before if word.category == "Earlier" else _check_said
        reading.checks.append(partial(check, reading, word))
    elif word.category == "Doubt":  # the grammar knows two meanings, and how to ask for each
        reading.doubt("unclear", word, [reading.ask(it, term=word.text) for it in word.arg.split()])
    elif word.arg != "nothing":
        raise reading.unfit(word)


def _now(reading: Reading, rows: Selection, word: Word) -> None:
    """ "Current staff" are not all who are on file, where rows can end."""
    if word.arg == "existing":  # beside a period, they are those that were not new then
        reading.must(lambda: not any(isinstance(it, Period) for it in nodes_of(reading.query)), word)
        return
    schema = reading.schema
    owned = schema.children(rows.model) if word.category == "Aside" and rows.is_named else []
    if any(map(schema.can_end, (rows.model, *owned))) and not schema.metric(rows.measure):
        reading.checks.append(partial(_check_has_state, reading, word))
    if word.text.lower() == "still":
        reading.checks.append(partial(_check_is_no_past_event, reading, word))


def _check_is_no_past_event(reading: Reading, word: Word) -> None:
    """Those who "still visit" are not all who ever did."""
    for related in (it for it in reading.query.where if isinstance(it, Exists)):
        if reading.schema.times(related.model) and not related.where:
            reading.doubt("ongoing", word)


def _is_ratio(reading: Reading, measure: Measure) -> bool:
    return reading.schema.is_fraction(measure) or (isinstance(measure, Calculation) and measure.op == "/")


def _check_year_before(reading: Reading, word: Word) -> None:
    """ "The same quarter of 2011" is a year earlier only in a question about 2012."""
    years = {
        it.start.year
        for it in reading.query.where
        if isinstance(it, Period)
        and it.start
        and it.end
        and it.end <= it.start.replace(year=it.start.year + 1, month=1, day=1)
    }
    if word.period and years != {it.start.year + 1 for it in word.period.readings if it.start}:
        reading.doubt("no_base_period", word)


def _check_said(reading: Reading, word: Word) -> None:
    """ "As zero" and "they" speak of what the query must have anyway."""
    query = reading.query
    found = {
        "AsZero": [it for it in nodes_of(query) if isinstance(it, Calculation) and it.op == "-"],
        "They": query.groups or query.rows_of,
    }
    if not found[word.category]:
        reading.doubt("pronoun" if word.category == "They" else "unplaced", word)


def _check_has_state(reading: Reading, word: Word) -> None:
    said = reading.referents.values()
    states = (reading.column(it) for it in said if it.kind in ("flag", "value"))
    if not (any(it.kind == "verb" for it in said) or any(map(_tells_if_ongoing, states))):
        reading.doubt("ongoing", word)


def _tells_if_ongoing(state: Column) -> bool:
    """A glossary's condition does if a column that it reads does."""
    words = name_words(f"{state.name} {state.expression or ''}")
    return (
        any(has_word(words, it) for it in ("states", "endings", "ongoing", "unfinished"))
        or "currently" in words
    )
