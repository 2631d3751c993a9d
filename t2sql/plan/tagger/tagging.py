"""The passes that fill a lattice."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date
from functools import partial

from t2sql.language.forms import term_key
from t2sql.language.numbers import number_at
from t2sql.language.tokens import tokenize, words_of
from t2sql.language.vocabulary import vocabulary
from t2sql.plan.grammar import Grammar
from t2sql.plan.lexicon import OF_VALUE, STAGING
from t2sql.plan.meaning import Word
from t2sql.plan.periods import periods_at
from t2sql.plan.schema import Schema
from t2sql.plan.short_names import PARTIAL, SHORTENED
from t2sql.plan.tagger.defined_values import add_defined_values
from t2sql.plan.tagger.lattice import TERMS, Lattice
from t2sql.plan.tagger.named_values import add_values
from t2sql.plan.tagger.terms import add_opposites, add_terms, senses_in
from t2sql.plan.values import Values
from t2sql.query.types import Period

# The categories whose phrases are never read word by word at first: "at least", "day of week".
_IDIOMS = (
    "Compare",
    "Bound",
    "Direction",
    "Offset",
    "Cycle",
    "Rank",
    "Often",
    "Running",
    "Remark",
    "Trend",
    "a",
)
_EVERYDAY = ("Number_of", "Function", "Unit", "Share", "Rank", "Rate", "Change", "Rows", "Span")


def tag(
    text: str,
    grammar: Grammar,
    schema: Schema,
    today: date,
    values_of: Callable[[tuple[str, ...]], Values],
    context: tuple[str, ...] = (),
) -> tuple[Lattice, Values]:
    """`values_of` gives the values of the models that the question is near."""
    tokens = tokenize(text)
    lattice = Lattice(text, tokens, vocabulary(grammar.language), [[] for _ in tokens])
    senses = list(senses_in(lattice, schema))
    add_terms(lattice, schema, [*senses, *grammar.more_senses(lattice, schema, senses)], context)
    for first in range(len(tokens)):
        for stop, (category, arg) in grammar.phrases.at(tokens, first):
            lattice.add(category, first, stop, arg=arg)
        _add_literals(lattice, first, today, schema.calendar.week_start)
    _inherit_year(lattice)
    lattice.drop(lambda word: _is_period(lattice, word))
    grammar.adjust(lattice, schema)
    values = values_of(lattice.near)
    add_values(lattice, schema, values)
    add_opposites(lattice, schema)
    _keep_to_glossary(lattice, schema)
    add_defined_values(lattice, schema)
    _drop_idle_echoes(lattice)
    for word in lattice.all():
        rivals = lattice.covering(word.first, word.stop)
        word.rivals = frozenset(
            it.category
            for it in rivals
            if it is not word and (is_firm(it) or _cost(it) <= _cost(word) or _is_staged(it))
        )
    return lattice, values


def is_firm(word: Word) -> bool:
    """It is more than a far-fetched name, or a value that is an everyday word."""
    limit = PARTIAL + 0.1 * (word.category in ("Verb", "Value"))
    return not word.referents or any(it.cost < limit and not it.needs_noun for it in word.referents)


def _cost(word: Word) -> float:
    return min((it.cost + it.needs_noun for it in word.referents), default=0.0)


def _is_staged(word: Word) -> bool:
    """It is the very name of a staging model."""
    return word.category == "Entity" and any(0 <= it.cost - STAGING < SHORTENED for it in word.referents)


def plainest(lattice: Lattice) -> list[list[Word]]:
    """Without the words that lie inside a longer one, and the far-fetched names of everyday words."""
    long = [word for word in lattice.all() if word.stop - word.first > 1]
    terms = [word for word in long if word.period or (word.category in TERMS and is_firm(word))]
    idioms = [word for word in long if word.category in _IDIOMS]

    def is_hidden(word: Word) -> bool:
        if any(
            _is_inside(word, it)
            for it in (terms if word.category in ("Entity", "Value") and is_firm(word) else terms + idioms)
        ):
            return True
        is_everyday = any(
            not it.referents and it.category in _EVERYDAY for it in lattice.covering(word.first, word.stop)
        )
        is_meant = is_firm(word) and (
            not lattice.mentioned or any(it.model in lattice.mentioned for it in word.referents)
        )
        return word.category in ("Column", "Entity", "Value") and is_everyday and not is_meant

    return [[word for word in words if not is_hidden(word)] for words in lattice.words]


def _is_inside(word: Word, other: Word) -> bool:
    return other.first <= word.first and word.stop <= other.stop and word.text != other.text


def _add_literals(lattice: Lattice, first: int, today: date, week_start: int) -> None:
    tokens, language = lattice.tokens, lattice.vocabulary.language
    for period in periods_at(tokens, first, today, language, week_start):
        lattice.add("Period", first, period.end, period=period, form="")
    if number := number_at(tokens, first, language):
        lattice.add("Number", first, number.end, number=number, form="")
    if tokens[first].kind == "quoted":
        lattice.add("Quoted", first, first + 1)


def _is_period(lattice: Lattice, word: Word) -> bool:
    """ "Last month" is no short name of `is_last_month`."""
    is_short = word.category in ("Column", "Flag") and _cost(word) > SHORTENED
    return is_short and any(it.period for it in lattice.covering(word.first, word.stop))


def _inherit_year(lattice: Lattice) -> None:
    """In "March or April 2021", March is of that year too. A year from another clause is not taken."""
    found = [(word, word.period) for word in lattice.all() if word.period]
    whole = [(word, it) for word, it in found if not any(_is_inside(word, other) for other, _ in found)]
    terms = {word.first for word in lattice.all() if word.category in TERMS}
    for word, _ in (pair for pair in found if pair[1].yearless):
        stated = [
            (other, period)
            for other, phrase in whole
            if not phrase.yearless and (other.stop <= word.first or other.first >= word.stop)
            if terms.isdisjoint(range(min(other.stop, word.stop), max(other.first, word.first)))
            or (phrase.unit == "year" and other.stop in terms and other.stop < word.first)
            for period in phrase.readings[:1]
        ]
        if len(stated) != 1 or not (day := stated[0][1].start):
            continue
        is_in_year = stated[0][1] == Period(date(day.year, 1, 1), date(day.year + 1, 1, 1))
        again = periods_at(lattice.tokens, word.first, date(day.year, 12, 31), lattice.vocabulary.language)
        for inherited in (it for it in again if it.end == word.stop and it.readings):
            begins = inherited.readings[0].start or day
            is_base = inherited.readings[0].end == day and lattice.tokens[word.first - 1].key in (
                "versus",
                "vs",
            )
            if (
                is_in_year
                or is_base
                or (begins != day and (begins > day) == (word.first > stated[0][0].first))
            ):
                word.period = replace(inherited, yearless=False)


def _keep_to_glossary(lattice: Lattice, schema: Schema) -> None:
    """A term of the glossary has that meaning only, and its words have none of their own."""
    names = ("Entity", "Column", "Flag", "Metric")
    defined = [
        it
        for it in lattice.all()
        if it.category in names and term_key(words_of(it.text)) in schema.catalog.terms
    ]
    longer = [it for it in lattice.all() if it.category in TERMS and is_firm(it)]
    for term in (it for it in defined if not any(_is_inside(it, other) for other in longer)):
        kept = (*names, "Verb") if term.category == "Entity" else names  # rows that are events have a verb
        lattice.drop(partial(_gives_way, term, kept))


def _gives_way(term: Word, kept: tuple[str, ...], word: Word) -> bool:
    is_rival = word.text == term.text and word.first == term.first and word.category not in kept
    return bool(word.referents) and (is_rival or _is_inside(word, term))


def _drop_idle_echoes(lattice: Lattice) -> None:
    """A word from a description is the last resort for a word that has no meaning of its own."""
    spoken_for = {
        at
        for word in lattice.all()
        if word.category not in ("Echo", "Light", "Verb", "ColumnVerb") and is_firm(word)
        for at in range(word.first, word.stop)
    }
    lattice.drop(
        lambda word: (
            word.category == "Echo"
            and word.first in spoken_for
            and all(it.name != OF_VALUE for it in word.referents)
        )
    )
