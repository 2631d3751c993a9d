"""Reads one text: tags it, parses it, resolves each parse, and keeps the readings that stand."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from t2sql.language.tokens import tokenize
from t2sql.language.vocabulary import detect_language
from t2sql.plan.audit import audit
from t2sql.plan.chart import Chart, Edge, TooManyParses
from t2sql.plan.grammar import grammar_for
from t2sql.plan.meaning import By, Dated, Edit, Phrase, Question, Several, Top, Total, When, Word
from t2sql.plan.probes import Probes
from t2sql.plan.resolve import choice, edits, questions
from t2sql.plan.resolve.reading import Objection, Reading, readings_of
from t2sql.plan.resolve.referents import MANY
from t2sql.plan.schema import Schema
from t2sql.plan.tagger import unknown
from t2sql.plan.tagger.lattice import Lattice
from t2sql.plan.tagger.tagging import plainest, tag
from t2sql.plan.values import Values
from t2sql.query.types import Query

MAX_READINGS = 600
MAX_PLAIN_TOKENS = 15
# What other work costs, in steps.
STEPS_PER_READING = 60
STEPS_PER_TOKEN = 100


@dataclass
class Interpretation:
    """With one reading and no doubt, it is an answer."""

    lattice: Lattice
    values: Values
    chart: Chart | None = None
    readings: list[Reading] = field(default_factory=list)  # those that stand, one for each different answer
    unfit: list[tuple[Reading, Objection]] = field(default_factory=list)
    effort: int = 0  # in the parser's steps, so that a limit on it gives one result on any machine
    is_too_complex: bool = False
    is_edit: bool = False
    is_plain: bool = False  # no word of it could have been a value

    @property
    def answer(self) -> Reading | None:
        return self.readings[0] if len(self.readings) == 1 and not self.readings[0].doubts else None


def interpret(text: str, schema: Schema, probes: Probes, previous: Query | None) -> Interpretation:
    """Reads the warehouse's values only if the words leave room for one."""
    values, context = probes.values, schema.models_of(previous) if previous else ()
    tagged = partial(tag, text, grammar_for(detect_language(text)), schema, probes.today, context=context)
    if len(tokenize(text)) <= MAX_PLAIN_TOKENS:
        lattice, known = tagged(values.declared)
        if not unknown.gaps_of(lattice):
            found = _read(Interpretation(lattice, known), schema, probes, previous)
            if found.is_plain and found.answer:
                return found
    lattice, known = tagged(values.among)
    if gaps := unknown.gaps_of(lattice):
        before, known = known, values.searched(lattice.near, unknown.phrases_around(lattice, gaps))
        if any(table is not before.tables[name] for name, table in known.tables.items()):
            lattice, known = tagged(lambda _: known)
    return _read(Interpretation(lattice, known), schema, probes, previous)


def _read(found: Interpretation, schema: Schema, probes: Probes, previous: Query | None) -> Interpretation:
    """A longer term hides its words, unless the question can't be read with it."""
    lattice, grammar = found.lattice, grammar_for(found.lattice.vocabulary.language)
    first, readings = plainest(lattice), []
    found.effort += STEPS_PER_TOKEN * len(lattice.tokens)
    for words in [first] + [lattice.words] * (first != lattice.words and not unknown.gaps_of(lattice)):
        try:
            edges = [[Edge(it.stop, it.category, it) for it in row] for row in words]
            found.chart = Chart(grammar.compiled, edges, grammar.max_steps)
            found.effort += found.chart.steps
            for category in ("Ellipsis", "Question", "Edit") if previous else ("Question",):
                meanings = found.chart.spanning(category)
                if fitting := list(_fitting(found, meanings, schema, probes, previous)):
                    readings += fitting
                    found.is_edit, found.is_plain = category != "Question", all(map(_is_plain, meanings))
                    break
        except TooManyParses:
            found.effort += grammar.max_steps
            found.is_too_complex = words is first or bool(readings)
            return found
        if not all(map(_is_strained, readings)):
            break
    found.readings = _standing(readings)
    if found.answer:
        audit(found.answer, lattice, found.unfit)
    return found


def _is_strained(reading: Reading) -> bool:
    """A column's name of several words is about one of many related rows, so its words may fit better."""
    long = (it for it in reading.referents if it.category == "Column" and it.stop - it.first > 1)
    return any(reading.leaps.get(it.first, 0) >= MANY for it in long)


def _splits_a_name(reading: Reading) -> bool:
    """Each half of "visit type" may stand for that column, but not both at once."""
    columns = [(word, it[1:3]) for word, it in reading.referents.items() if word.category == "Column"]
    ends = {(word.stop, column) for word, column in columns}
    return any((word.first, column) in ends for word, column in columns)


def _fitting(
    found: Interpretation,
    meanings: list[Question | Edit],
    schema: Schema,
    probes: Probes,
    previous: Query | None,
) -> Iterator[Reading]:
    lattice = found.lattice
    start = partial(Reading, lattice.text, lattice.vocabulary, schema, probes, lattice.near)

    def resolve(meaning: Question | Edit, reading: Reading) -> Query:
        if isinstance(meaning, Question):
            return questions.query_of(reading, meaning)
        assert previous
        return edits.edited(reading, meaning, previous)

    tried = (it for meaning in meanings for it in readings_of(start, partial(resolve, meaning)))
    for reading, objection in islice(tried, MAX_READINGS):
        found.effort += STEPS_PER_READING
        if objection:
            found.unfit.append((reading, objection))
        elif not _splits_a_name(reading):
            yield reading
    if next(tried, None):
        raise TooManyParses


def _standing(readings: list[Reading]) -> list[Reading]:
    """A doubt about any of them holds for all that give the same query."""
    kept = choice.standing(readings)
    doubted = [it for it in kept if it.doubts]
    queries = {choice.normalised(it.query) for it in doubted}
    sure = choice.different(
        [it for it in kept if not it.doubts and choice.normalised(it.query) not in queries]
    )
    if len(sure) == 1 and not doubted:
        for check in sure[0].checks:
            check()
    return doubted[:1] + sure


def _is_plain(meaning: object) -> bool:
    """It has only nouns, aggregates, groups and periods."""
    if isinstance(meaning, Word):
        return not any(it.role for it in meaning.referents) and meaning.category in (
            "Entity",
            "Column",
            "Metric",
            "Unit",
            "Period",
            "Number",
            "Rank",
        )
    if isinstance(meaning, tuple):
        is_simple = (
            isinstance(meaning, Question | Phrase | Total | By | Dated | When | Top | Several)
            or type(meaning) is tuple
        )
        return is_simple and all(map(_is_plain, meaning))
    return True
