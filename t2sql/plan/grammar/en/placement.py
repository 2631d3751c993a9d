"""What English words can't mean where they stand, and the verbs that go with a project's nouns."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from t2sql.catalog.roles import naming
from t2sql.language.forms import verb_stem
from t2sql.plan.lexicon import DESCRIBED, Sense
from t2sql.plan.meaning import Referent
from t2sql.plan.periods import open_ended
from t2sql.plan.tagger.lattice import TERMS

if TYPE_CHECKING:
    from t2sql.plan.meaning import Word
    from t2sql.plan.schema import Schema
    from t2sql.plan.tagger.lattice import Lattice
    from t2sql.plan.tagger.terms import Found

_CAPITALS = ("I", "A", "AND", "OR", "OK")


def more_senses(lattice: Lattice, schema: Schema, found: list[Found]) -> Iterator[Found]:
    """ "Teach" is a verb of a project that has courses, and "stay" of one that has bookings."""
    known = {first for first, _, sense in found if sense.kind == "verb"}
    for first, token in enumerate(lattice.tokens):
        nouns = lattice.vocabulary.nouns_of_verb(verb_stem(token.key)) if first not in known else ()
        for sense in (it for noun in nouns for it in schema.lexicon.terms.get(noun, ())):
            if sense.kind == "model" and sense.cost < DESCRIBED:
                yield first, first + 1, Sense("verb", sense.model, name="*", cost=sense.cost + DESCRIBED)


def adjust(lattice: Lattice, schema: Schema) -> None:
    for word in [it for it in lattice.all() if it.category == "Text" or it.text in ("letter", "word")]:
        if word.stop < len(lattice.tokens) and lattice.tokens[word.stop].kind in ("word", "number"):
            lattice.add("Bare", word.stop, word.stop + 1)  # text to match, typed with no quotes
    for unit in [it for it in lattice.all() if it.arg.endswith(" fiscal")]:
        # A fiscal calendar hides a column of that name. With none, the column is all there is.
        hidden = (
            TERMS
            if schema.calendar.has_fiscal_years
            else ("Unit",) * any(it.referents for it in lattice.covering(unit.first, unit.stop))
        )
        lattice.drop(
            lambda it, unit=unit, hidden=hidden: (  # type: ignore[misc]
                it.category in hidden and unit.first <= it.first and it.stop <= unit.stop
            )
        )
    _add_that_period(lattice)
    _add_own_dates(lattice, schema)
    for word in (it for it in lattice.all() if it.category == "Column"):
        word.arg = "date" * all(naming.is_time(schema.column(*it[1:3])) for it in word.referents)
    lattice.drop(
        lambda word: (
            _is_capitalised(lattice, word) or _hides_term(lattice, word) or _is_other_word(lattice, word)
        )
    )


def _add_own_dates(lattice: Lattice, schema: Schema) -> None:
    """The "date" of a thing is its own, whatever that column is called."""
    times = (schema.times(model) for model in sorted(lattice.mentioned))
    own = tuple(Referent("column", it[0].model, it[0].column, cost=0.3) for it in times if len(it) == 1)
    for at, token in enumerate(lattice.tokens):
        if own and token.key in ("date", "dates"):
            known = [it for it in lattice.covering(at, at + 1) if it.category == "Column"]
            word = known[0] if known else lattice.add("Column", at, at + 1)
            word.referents = tuple(dict.fromkeys((*word.referents, *own)))


def _add_that_period(lattice: Lattice) -> None:
    """ "That year" is the one year that the question has named."""
    keys = [token.key for token in lattice.tokens]
    for at in (at for at, key in enumerate(keys[:-1]) if key == "that"):
        earlier = [
            it
            for it in lattice.all()
            if it.period and it.stop <= at and it.period.unit == keys[at + 1] and not it.period.yearless
        ]
        if len({it.period.readings for it in earlier if it.period}) == 1 and (phrase := earlier[0].period):
            lattice.add("Period", at, at + 2, period=phrase, form="")
            side = keys[at - 1]
            if side in ("before", "after", "since"):
                lattice.add("Period", at - 1, at + 2, period=open_ended(phrase, side, at + 2), form="")


def _is_capitalised(lattice: Lattice, word: Word) -> bool:
    """ "IT" and "US" are no small words."""
    tokens = lattice.tokens[word.first : word.stop]
    is_small = not word.category[0].isupper() or word.category in ("Remark", "They")
    return (
        is_small
        and not lattice.text.isupper()
        and any(
            it.text.isupper() and it.text not in _CAPITALS and len(it.text) == 2 and it.key != "fy"
            for it in tokens
        )
    )


def _is_other_word(lattice: Lattice, word: Word) -> bool:
    """ "Number of" names no `part_number`, "order amount" sorts nothing, and "over 10" is not "in 10"."""
    following = lattice.starting(word.stop)
    if word.category == "in" and word.text.lower() in ("over", "around"):
        return any(it.number for it in following) and not any(it.period for it in following)
    if word.text.lower() == "again":
        return _has_no_earlier_period(lattice, word)
    if word.category == "Column" and word.text.lower() in ("number", "count"):
        return (
            any(it.text.lower() == "of" for it in following) and min(it.cost for it in word.referents) > 0.4
        )
    is_noun = any(it.category == "Entity" for it in lattice.covering(word.first, word.stop))
    return (
        word.category == "sorted" and is_noun and any(it.category in ("Column", "Metric") for it in following)
    )


def _has_no_earlier_period(lattice: Lattice, again: Word) -> bool:
    """ "Came in 2023, and again in 2024" needs no "again". Alone, "came again in 2024" says more."""
    said = [(it.first, it.period.readings[0]) for it in lattice.all() if it.period and it.period.readings]
    ends = [period.end for at, period in said if at < again.first and period.end]
    starts = [period.start for at, period in said if at > again.first]
    return bool(starts) and not any(start and end <= start for end in ends for start in starts)


def _hides_term(lattice: Lattice, word: Word) -> bool:
    """A project may have a term such as "catalog" or "record", which elsewhere means nothing."""
    if not (word.arg == "nothing" or word.category == "Rows"):
        return False
    inside = (it for at in range(word.first, word.stop) for it in lattice.words[at] if it.stop <= word.stop)
    return any(
        it.category in ("Entity", "Column") and min(r.cost for r in it.referents) < 0.1 for it in inside
    )
