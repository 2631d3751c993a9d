"""Doubts about the one reading that stands, whatever rules built it.

It may stand only because the reading that was meant could not be built.
"""

import re
from collections.abc import Iterator, Sequence

from t2sql.catalog.roles import naming
from t2sql.language.forms import has_word, is_plural, name_words, singular, term_key, verb_stem
from t2sql.plan.lexicon import DESCRIBED, STAGING
from t2sql.plan.meaning import Referent, Word
from t2sql.plan.resolve.reading import Objection, Reading
from t2sql.plan.resolve.referents import MANY, plainness, unmistakable
from t2sql.plan.short_names import PARTIAL, SHORTENED
from t2sql.plan.tagger.lattice import Lattice
from t2sql.query.types import Aggregate, Field
from t2sql.query.walk import nodes_of

# These fail a reading that makes sense, because the project does not say enough.
_GAPS = ("undated", "no_key", "no_start", "no_column", "no_route", "no_time")
_OPERATORS = ("Every", "Function", "Rank", "Change", "Running", "Ordinal")


def audit(reading: Reading, lattice: Lattice, unfit: Sequence[tuple[Reading, Objection]]) -> None:
    reading.doubts += _plainer_failures(reading, unfit)
    for word in _far_fetched(reading):
        reading.doubt("far_fetched", word, [unmistakable(reading, word, reading.referents[word])])
    for word, referent in reading.referents.items():
        if referent.kind == "column" and _holds_lists(reading, referent):
            reading.doubt("several_values", word, column=referent.column)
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


def _far_fetched(reading: Reading) -> Iterator[Word]:
    senses = {it: word for word, it in reading.referents.items() if word.text.isascii()}
    loose = [word for it, word in senses.items() if _is_loose(reading, it)]
    yield from loose[not reading.echoes :]  # one guess is not borne out by another
    for referent, word in senses.items():
        test = {"column": _is_strained_column, "value": _is_strained_value}.get(referent.kind)
        is_far = (
            referent.kind == "model" and referent.cost >= STAGING + PARTIAL
        )  # a part of a staging model's name
        if is_far or (test and test(reading, word, referent)):
            yield word


def _is_loose(reading: Reading, referent: Referent) -> bool:
    """It is called by the last words of its name, or by its description."""
    is_staged = referent.model in reading.schema.lexicon.staged
    return referent.kind in ("column", "flag", "metric") and referent.cost >= PARTIAL and not is_staged


def _is_strained_column(reading: Reading, word: Word, column: Referent) -> bool:
    """The word leaves out a part of the column's name that matters."""
    name = name_words(column.column)
    left_out = [it for it in name if singular(it) not in map(singular, name_words(word.text))]
    if not left_out or column.cost < SHORTENED:
        return False
    aggregates = (it for it in nodes_of(reading.query) if isinstance(it, Aggregate))
    functions = {it.function for it in aggregates if (it.model, it.column) == column[1:3]}
    is_tested = any(it.kind == "value" and it[1:3] == column[1:3] for it in reading.referents.values())
    if name[-1] in left_out and has_word(name[-1:], "sorts"):
        return bool(functions) or not is_tested  # a `room_type` picks "Deluxe rooms", but holds no rooms
    is_amount = any(has_word(name_words(word.text)[-1:], it) for it in ("money", "money_models", "portions"))
    if word.is_plural and "amount" in left_out and not is_amount:
        return True  # "fees" are a `fee_amount`, but "bills" are things
    if "count_distinct" in functions and not all(_names_a_thing(reading, column, it) for it in left_out):
        return True
    if not word.rivals.isdisjoint(("Entity", "Metric", "Rate")):
        names_it = all(has_word([it], "labels") or has_word([it], "references") for it in left_out)
        return column.cost >= PARTIAL or not (names_it or is_tested)
    if "sum" in functions and has_word(left_out, "cadences"):  # a `monthly_rent` is a rate
        return not has_word(name_words(column.model), "cadences")
    return _is_unsupported(reading, word, column)


def _names_a_thing(reading: Reading, column: Referent, last_word: str) -> bool:
    """Things are told apart by their key, and by their name only where there is no key."""
    stem, model = name_words(column.column)[:-1], reading.schema.model(column.model)
    has_key = any(
        naming.is_identifier(it) and name_words(it.name)[:-1] == stem for it in model.columns.values()
    )
    is_own = singular(last_word) in map(singular, naming.model_words(model))
    return is_own or has_word([last_word], "references") or (has_word([last_word], "labels") and not has_key)


def _is_unsupported(reading: Reading, word: Word, column: Referent) -> bool:
    """A short name needs the rest of the question to point to its model."""
    if "Function" in word.rivals and any(it.stop == word.first for it in reading.echoes):
        return True  # "bill total" is no `total_amount` that is described as a part of a bill
    if column.model in reading.schema.lexicon.staged and column.cost >= STAGING + SHORTENED:
        return True
    said = term_key(name_words(word.text))
    others = (it for it in reading.schema.model(column.model).columns if it != column.column)
    if column.cost >= DESCRIBED and any(said == term_key(name_words(it)[:1]) for it in others):
        return not naming.is_identifier(reading.column(column))  # it begins the name of another column
    names = (it.column for it in reading.schema.lexicon.terms.get(said, ()) if it.kind == "column")
    is_of_another_model = column.cost >= PARTIAL and reading.leaps.get(word.first, 0) > 1
    return is_of_another_model and said in (term_key(name_words(it)) for it in names)


def _is_strained_value(reading: Reading, word: Word, value: Referent) -> bool:
    """The word has a plain meaning, but is taken for a value that only some other model holds."""
    is_own = value.model in reading.schema.models_of(reading.query) or not word.text.islower()
    is_distant = reading.leaps.get(word.first, 0) >= MANY
    return not word.rivals.isdisjoint((*_OPERATORS * (not is_own), *("Entity", "Column") * is_distant))


def _holds_lists(reading: Reading, column: Referent) -> bool:
    """`tags` of "new, vip" can't be counted or grouped by."""
    is_many = is_plural(name_words(column.column)[-1]) and reading.column(column).kind == "text"
    parts = nodes_of((reading.query.measures, reading.query.groups))
    if not is_many or column[1:3] not in {
        (it.model, it.column) for it in parts if isinstance(it, Field | Aggregate)
    }:
        return False
    held = reading.probes.held(column.model, column.column)
    return not reading.schema.is_defined(*column[1:3]) and (
        not held or any(re.search("[,;|]", it) for it in held)
    )


def _passed_over(reading: Reading, lattice: Lattice) -> Iterator[tuple[str, str]]:
    """The columns that the question seems to name, in the models of an answer that does not read them."""
    used = {(it.model, it.column) for it in nodes_of(reading.query) if isinstance(it, Field | Aggregate)}
    used |= {(it.model, it.column) for it in reading.referents.values()}
    names = {column for _, column in used}
    dated = {at for it in lattice.all() if it.period for at in range(it.first, it.stop)}
    said = [
        (at, _key(it.key)) for at, it in enumerate(lattice.tokens) if _is_content(it.key) and at not in dated
    ]
    idle = set(map(_key, _idle_verbs(reading, lattice)))
    for model in sorted({model for model, _ in used}):
        verbs = idle - set(map(_key, reading.schema.noun(model)))
        for name, column in (owner := reading.schema.model(model)).columns.items():
            words = [_key(it) for it in naming.own_words(owner, column) if _is_content(it)]
            is_state = not verbs.isdisjoint(words) and naming.is_flag(column)
            is_derived = has_word(name_words(name), "ordinals")  # a `last_visit_at` is worked out afresh
            if name not in names and (is_state or (not is_derived and _is_spelled(reading, said, words))):
                yield model, name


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
