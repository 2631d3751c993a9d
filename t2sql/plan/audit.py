"""Doubts about the one reading that stands, whatever rules built it.

It may stand only because the reading that was meant could not be built.
"""

import re
from collections.abc import Iterator, Sequence

from t2sql.catalog.roles import naming
from t2sql.language.forms import has_word, is_plural, name_words, singular, term_key, verb_stem
from t2sql.plan.far_fetched import far_fetched
from t2sql.plan.meaning import Referent, Word
from t2sql.plan.outcomes import check_outcomes
from t2sql.plan.resolve.reading import Objection, Reading
from t2sql.plan.resolve.referents import MANY, plainness, unmistakable
from t2sql.plan.tagger.lattice import Lattice
from t2sql.query.types import Aggregate, Field, Query
from t2sql.query.walk import nodes_of

# These fail a reading that makes sense, because the project does not say enough.
_GAPS = ("undated", "no_key", "no_start", "no_column", "no_route", "no_time")


def audit(reading: Reading, lattice: Lattice, unfit: Sequence[tuple[Reading, Objection]]) -> None:
    reading.doubts += _plainer_failures(reading, unfit)
    for word in far_fetched(reading):
        reading.doubt("far_fetched", word, [unmistakable(reading, word, reading.referents[word])])
    for word, referent in reading.referents.items():
        if referent.kind == "column" and _holds_lists(reading, referent):
            reading.doubt("several_values", word, column=referent.column)
    for word, compound in _cut_compounds(reading):
        reading.doubt("unclear", word, [compound])
    check_outcomes(reading)
    _check_finds_rows(reading)
    for model, column in _passed_over(reading, lattice):
        reading.doubts.append(Objection("passed_over", column=column, model=reading.name(model)))


def _plainer_failures(reading: Reading, unfit: Sequence[tuple[Reading, Objection]]) -> Iterator[Objection]:
    """That a word's plain meaning has no join or date is no reason to take it for something else."""
    own = {(word.first, word.stop): (word, it) for word, it in reading.referents.items()}
    for other, objection in unfit:
        if objection.code not in _GAPS:
            continue
        gains = [
            plainness(*own[span]) - plainness(word, it)
            for word, it in other.referents.items()
            if (span := (word.first, word.stop)) in own and own[span][1].model != it.model
        ]
        if gains and min(gains) >= 0 and max(gains) > 0:
            yield objection


def _check_finds_rows(reading: Reading) -> None:
    """A join that only names suggest is likelier to be the wrong one than to have no rows."""
    query, models = reading.query, reading.schema.models_of(reading.query)
    if reading.guessed_joins and models:
        word, link = reading.guessed_joins[0]
        if reading.probes.count(Query((Aggregate("count", models[0]),), where=query.where)) == 0:
            reading.doubt("no_route", word, source=reading.name(link.child), target=reading.name(link.parent))


def _cut_compounds(reading: Reading) -> Iterator[tuple[Word, str]]:
    """In "visit count and revenue" the second may be the project's "visit revenue"."""
    said = reading.referents.items()
    nouns = [word for word, it in said if word.category == "Entity" and not word.is_plural]
    for word, own in said if len(reading.query.measures) > 1 else ():
        for noun in (it for it in nouns if it.stop < word.first and own.kind in ("metric", "column")):
            senses = reading.schema.lexicon.terms.get(term_key(name_words(f"{noun.text} {word.text}")), ())
            if senses and all((it.model, it.column, it.name) != own[1:4] for it in senses):
                yield word, f"{noun.text} {word.text}"


def _holds_lists(reading: Reading, column: Referent) -> bool:
    """`tags` of "new, vip" can't be counted or grouped by."""
    is_many = any(map(is_plural, name_words(column.column)[-1:])) and reading.column(column).kind == "text"
    is_shown = column[1:3] in _columns_in((reading.query.measures, reading.query.groups))
    if not (is_many and is_shown) or reading.schema.is_defined(column.model, column.column):
        return False
    held = reading.probes.held(column.model, column.column)
    return not held or any(re.search("[,;|]", it) for it in held)


def _columns_in(part: object) -> set[tuple[str, str | None]]:
    return {(it.model, it.column) for it in nodes_of(part) if isinstance(it, Field | Aggregate)}


def _passed_over(reading: Reading, lattice: Lattice) -> Iterator[tuple[str, str]]:
    """The columns that the question seems to name, in the models of an answer that does not read them."""
    used = _columns_in(reading.query) | {(it.model, it.column) for it in reading.referents.values()}
    names = {column for _, column in used}
    dated = {at for it in lattice.all() if it.period for at in range(it.first, it.stop)}
    said = [
        (at, _key(it.key)) for at, it in enumerate(lattice.tokens) if _is_content(it.key) and at not in dated
    ]
    idle = set(map(_key, _idle_verbs(reading, lattice)))
    agents = {_key(it.text.lower()) for it in reading.light_verbs if it.arg in ("relate", "make")}
    for model in sorted({model for model, _ in used}):
        verbs = idle - set(map(_key, reading.schema.noun(model)))
        for name, column in (owner := reading.schema.model(model)).columns.items():
            words = [_key(it) for it in naming.own_words(owner, column) if _is_content(it)]
            is_state = (not verbs.isdisjoint(words) and naming.is_flag(column)) or _names_agent(agents, name)
            is_derived = has_word(name_words(name), "ordinals")  # a `last_visit_at` is worked out afresh
            if (
                name not in names
                and f"{model}.{name}" not in reading.keys
                and (is_state or (not is_derived and _is_spelled(reading, said, words)))
            ):
                yield model, name


def _names_agent(verbs: set[str], column: str) -> bool:
    """As `owner_id` does for "own", and `created_by` for "create"."""
    first, *rest = name_words(column)
    doer = re.sub("(?<=...)[eo]r$", "ed", first)
    return _key(doer) in verbs and (doer != first or rest[:1] == ["by"])


def _idle_verbs(reading: Reading, lattice: Lattice) -> Iterator[str]:
    """Participles that test no column: they were taken to say only that rows exist, or are related."""
    own = (
        word
        for word, it in reading.referents.items()
        if it.column and reading.leaps.get(word.first, 0) < MANY
    )
    taken = {at for word in own for at in range(word.first, word.stop)}
    for word in lattice.all():
        if word.category in ("Light", "Verb") and word.form == "ed" and word.first not in taken:
            yield lattice.tokens[word.first].key


def _is_spelled(reading: Reading, said: list[tuple[int, str]], name: list[str]) -> bool:
    """The question has the name's words in a row, and not inside one longer term."""
    rows = (said[at : at + len(name)] for at in range(len(said)) if len(name) > 1)
    return any(
        not any(it.first <= row[0][0] and row[-1][0] < it.stop for it in reading.referents)
        for row in rows
        if [key for _, key in row] == name
    )


def _is_content(word: str) -> bool:
    return word.isalnum() and not any(has_word([word], it) for it in ("boundaries", "fillers", "flags"))


def _key(word: str) -> str:
    return verb_stem(singular(word))
