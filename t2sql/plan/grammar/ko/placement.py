"""Where a Korean word can stand, and what the rules need to know of a project's nouns.

Most small words are a syllable long, so other words are full of them: 미국산 holds no verb "bought".
"""

from __future__ import annotations

from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING

from t2sql.catalog.roles import naming
from t2sql.plan.meaning import Referent, Word
from t2sql.plan.periods import periods_at
from t2sql.plan.schema import is_year
from t2sql.plan.tagger.lattice import TERMS

if TYPE_CHECKING:
    from t2sql.plan.schema import Schema
    from t2sql.plan.tagger.lattice import Lattice

_PARTICLES = ("Case", "Link", "Copula", "subject", "topic", "object", "of", "also", "only", "and", "or", "as")
_ENDINGS = ("plural", "verb_ending", "is", "was", "Rate")
_OPENERS = (
    "Native",
    "Light",
    "More",
    "Moved",
    "Much",
    "Number",
    "Ordinal",
    "New",
    "Degree",
    "Unit",
    "all",
    "show",
)
_SOLD = ("팔리", "팔린", "팔렸", "팔려")
_PEOPLE = ("Someone", "Who", "PerPerson")


def adjust(lattice: Lattice, schema: Schema) -> None:
    lattice.drop(lambda word: word.category == "Verb" and word.text in ("사", "사는"))  # these are "live"
    for word in list(lattice.all()):
        _annotate(lattice, schema, word)
    for word in [it for it in lattice.all() if it.category in ("Verb", "Native")]:
        word.referents = tuple(_with_role(schema, word, it) for it in word.referents)
        _add_units(lattice, schema, word)
    for word in [it for it in lattice.all() if it.category in ("Text", "Inside")]:
        for first in range(max(word.first - 3, 0), word.first):
            if lattice.tokens[first].kind == "word":
                lattice.add("Bare", first, first + 1)  # text to match, typed with no quotes
    lattice.drop(lambda word: _is_misplaced(lattice, word) or _hides_term(lattice, word))


def _annotate(lattice: Lattice, schema: Schema, word: Word) -> None:
    if word.category == "Number":
        _part_from_counter(lattice, word)
    elif word.category == "Entity":
        word.arg = _kind_of_rows(schema, word)
        word.form = "" if word.arg == "thing" else word.form  # "products" is only a model's name here
        _add_verb(lattice, schema, word)
    elif word.category == "Column":
        word.arg = _kind_of_column(schema, word)
    elif word.category == "Verb" and word.text in lattice.vocabulary.native_verbs:
        word.category, word.arg = "Native", "passive" * word.text.startswith(_SOLD)
    elif word.category in _PEOPLE or (word.category, word.arg) == ("HowMany", "people"):
        word.referents = _people(lattice, schema)
    elif word.period and word.period.yearless:
        _inherit_year(lattice, word)


def _kind_of_rows(schema: Schema, word: Word) -> str:
    """A `thing` lasts, as a customer does. An `event` has a date, and `money` has an amount too."""
    model = min(word.referents, key=lambda it: it.cost).model
    if schema.is_entity(model):
        return "thing"
    return "money" if naming.is_money_model(schema.model(model)) else "event"


def _kind_of_column(schema: Schema, word: Word) -> str:
    referent = min(word.referents, key=lambda it: it.cost)
    column = schema.column(referent.model, referent.column)
    return "date" if naming.is_time(column) or is_year(column) else column.kind


def _add_verb(lattice: Lattice, schema: Schema, noun: Word) -> None:
    """The noun for events is their verb too: 주문한."""
    events = {it.model: it.cost for it in noun.referents if not (it.role or schema.is_entity(it.model))}
    if not events:
        return
    verb = next((it for it in lattice.covering(noun.first, noun.stop) if it.category == "Verb"), None)
    verb = verb or lattice.add("Verb", noun.first, noun.stop)
    dated = {it.model for it in verb.referents}
    verb.referents = (
        *(it._replace(is_event=it.is_event or it.model in events) for it in verb.referents),
        *(Referent("verb", it, cost=cost, is_event=True) for it, cost in events.items() if it not in dated),
    )


def _with_role(schema: Schema, verb: Word, sense: Referent) -> Referent:
    """The 접수 영업소 is where a parcel was 접수된."""
    roles = [
        link.name
        for link in schema.graph.links.to_parents(sense.model)
        for name in schema.column(sense.model, link.child_columns[0]).synonyms
        if name.startswith(f"{verb.text} ")
    ]
    return sense._replace(role=roles[0]) if len(roles) == 1 and not sense.role else sense


def _add_units(lattice: Lattice, schema: Schema, sold: Word) -> None:
    """What is 많이 팔린 is so by its quantity, where there is one such column."""
    events = {it.model for it in sold.referents if it.is_event}
    lines = events | {it for event in events for it in schema.children(event) if schema.is_part_of(it, event)}
    units = [Referent("column", model, name) for model in sorted(lines) for name in schema.quantities(model)]
    if len(units) == 1:
        lattice.add("Sold", sold.first, sold.stop, referents=tuple(units))


def _inherit_year(lattice: Lattice, word: Word) -> None:
    """In "2023년 4분기 매출은 3분기보다", the third quarter is of that year, if that makes it the earlier."""
    stated = [
        it.period for it in lattice.all() if it.period and not it.period.yearless and it.stop <= word.first
    ]
    starts = [start for it in stated for reading in it.readings if (start := reading.start)]
    if len({it.year for it in starts}) != 1 or not any(
        it.category == "than" for it in lattice.starting(word.stop)
    ):
        return
    for again in periods_at(lattice.tokens, word.first, date(starts[0].year, 12, 31), "ko"):
        if again.end == word.stop and again.readings and (again.readings[0].end or date.max) <= max(starts):
            word.period = replace(again, yearless=False)


def _people(lattice: Lattice, schema: Schema) -> tuple[Referent, ...]:
    models = [it for it in lattice.near if not naming.is_staging(schema.model(it))]
    found = [it for it in models if schema.is_entity(it) and naming.may_be_person(schema.model(it))]
    return tuple(Referent("model", it) for it in [it for it in found if it in lattice.mentioned] or found)


def _part_from_counter(lattice: Lattice, word: Word) -> None:
    """ "상위 5 회원" are five members, not five times, and 3개월 is no 3개."""
    last = word.stop - 1
    is_unit = any(
        it.category in ("Measurement", "percentile") and it.stop > word.stop for it in lattice.words[last]
    )
    is_term = not lattice.tokens[last].joined and _begins_term(lattice, last)
    if word.number and word.number.counted and (is_unit or is_term):
        lattice.words[word.first].remove(word)
        lattice.add("Number", word.first, last, number=replace(word.number, end=last, counted=False))


def _is_misplaced(lattice: Lattice, word: Word) -> bool:
    tokens = lattice.tokens
    first, last = tokens[word.first], tokens[word.stop - 1]
    if first.kind != "syllable":
        return False
    is_attached = first.joined and tokens[word.first - 1].kind == "syllable"
    goes_on = word.stop < len(tokens) and tokens[word.stop].joined and tokens[word.stop].kind == "syllable"
    if first is not last and not last.joined and goes_on and _begins_term(lattice, word.stop - 1):
        return True  # "수리 비율" does not hold 수리비
    if word.category in _PARTICLES + _ENDINGS:
        return not first.joined and goes_on and first is last and word.category not in ("Rate", "Copula")
    if word.category == "Number":  # 세대 is a noun before it is "three of them"
        return is_attached or any(it.category in TERMS for it in lattice.covering(word.first, word.stop))
    if word.category == "Unit" and is_attached:  # 가입월, but not 감소한 달
        return word.text[0] == "한" or not any(it.category in TERMS for it in lattice.ending(word.first))
    return word.category in _OPENERS and is_attached and first is last


def _begins_term(lattice: Lattice, first: int) -> bool:
    return any(
        it.stop > first + 1 and it.category in (*TERMS, "Share", "list") for it in lattice.words[first]
    )


def _hides_term(lattice: Lattice, word: Word) -> bool:
    """Where the project has a 접수일 or a model called 기록, 접수된 and 기록 mean those."""
    is_verb = word.category == "Light"
    if not (is_verb or word.category in ("list", "figures", "ever")):
        return False
    return any(
        it.category in (("Verb", "Native") if is_verb else TERMS)
        and word.first + 1 < it.stop <= word.stop
        and min(each.cost for each in it.referents) < 0.4
        for it in lattice.words[word.first]
    )
