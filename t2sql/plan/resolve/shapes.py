"""A question that has no word to ask for a list may be after one number."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from t2sql.catalog.roles import naming
from t2sql.catalog.roles.levels import snapshot_of
from t2sql.plan.meaning import (
    By,
    Did,
    Nth,
    Related,
    Without,
    Word,
    is_time,
    nodes_in,
    word_of,
    words_in,
)
from t2sql.plan.resolve import named_values
from t2sql.plan.resolve.reading import Objection, Reading
from t2sql.plan.resolve.selection import Selection
from t2sql.query.types import Aggregate, Field, Group, Query, Rollup

if TYPE_CHECKING:
    from t2sql.plan.resolve.questions import Request
    from t2sql.plan.resolve.subjects import Subject


def check_list_is_meant(reading: Reading, request: Request, subject: Subject, shown: list[Group]) -> None:
    rows, words = subject.rows, [word_of(it.head) for it in subject.shown]
    are_amounts = bool(shown) and all(_is_amount(reading, rows, it) for it in shown)
    groups = [it for it in nodes_in(request.modifiers) if isinstance(it, By)]
    if subject.is_whole:
        if not shown and _may_name_a_count(reading, request, rows):
            # A question that begins with its noun phrase takes the missing word before all of it.
            words = [rows.word, *words_in(request.modifiers)]
            first = next((it for it in words if it.first == 0 and it.text.isascii()), rows.word)
            _doubt(reading, "count_or_list", rows.word, "count", "list", at=first)
    elif rows.groups:
        is_own = are_amounts and set(rows.groups) == set(reading.schema.identity(rows.model))
        is_picked = any(isinstance(it, Nth) for it in nodes_in((request.things, request.modifiers)))
        if not (is_own or is_picked) and any(it.how != "each" or is_time(it) for it in groups):
            _doubt(reading, "count_or_list", words[0], "count", "list")
    elif words and (are_amounts or is_singular(reading, rows.word, *words)):
        reading.checks.append(partial(check_one_value, reading, rows, words[0]))


def is_singular(reading: Reading, *words: Word) -> bool:
    """A Korean noun does not say whether it is one or many."""
    return reading.vocabulary.language == "en" and not any(it.is_plural for it in words)


def _may_name_a_count(reading: Reading, request: Request, rows: Selection) -> bool:
    """ "Open cases", "new members" and "visits last week" are how people name a count."""
    said, is_event = request.modifiers, not reading.schema.is_entity(rows.model)
    words = list(words_in(said))
    is_timed = any(it.period for it in words)
    if request.asks or (is_event and is_timed):
        return is_event and is_timed
    if rows.word.category != "Entity" or request.things[0].quantifier == "distinct":
        return True
    if is_event:
        return bool(said) and not any(_picks_rows(it, rows.word) for it in nodes_in(said))
    is_described = any(it.category == "Someone" for it in words) or not rows.word.text.isascii()  # "who ..."
    before = [it for it in words if it.first < rows.word.first and it.text.isascii()]
    is_state = any(it in reading.referents and named_values.is_state(reading.referents[it]) for it in before)
    return is_state or (is_timed and not is_described) or any(it.category == "New" for it in words)


def _picks_rows(said: object, noun: Word) -> bool:
    """ "With a discount" and "that are open" are said of rows that one wants to see."""
    if isinstance(said, Related):
        return said.tie == "with" and (word_of(said).first > noun.first or not noun.text.isascii())
    return isinstance(said, Nth | Without) or (isinstance(said, Did) and said.mood == "present")


def _is_amount(reading: Reading, rows: Selection, shown: Group) -> bool:
    if not (shown.field and naming.is_quantity(column := reading.column(shown.field))):
        return False
    return naming.adds_up(column) or not (rows.is_named and reading.schema.is_entity(rows.model))


def check_one_value(reading: Reading, rows: Selection, word: Word) -> None:
    kind = rows.kind
    count = Aggregate("count_distinct", kind.model, kind.column) if kind else Aggregate("count", rows.model)
    if (reading.probes.count(Query((count,), where=reading.query.where)) or 0) > 1:
        _doubt(reading, "not_one", word, "total", "average", "list")


def check_one_each(reading: Reading, rows: Selection, time: Field, word: Word) -> None:
    """The "latest stock of each part" is no one number where a part has several rows on a date."""
    if snapshot_of(reading.schema.model(rows.model)):
        most = Rollup("max", Aggregate("count", rows.model), (*rows.groups, Group(time)))
        if reading.probes.count(Query((most,), where=reading.query.where)) != 1:
            reading.doubt("level", word)


def _doubt(reading: Reading, code: str, word: Word, *forms: str, at: Word | None = None) -> None:
    """Offers each of those forms in the place of the word, or of `at`."""
    at = at or word
    questions = (reading.reworded({at: reading.ask(it, term=at.text)}) for it in forms)
    reading.doubts.append(Objection(code, word, questions))
