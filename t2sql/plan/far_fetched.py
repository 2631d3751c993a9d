"""Words that a reading takes for something of which they are only a loose name."""

from collections.abc import Iterator

from t2sql.catalog.roles import naming
from t2sql.language.forms import has_word, name_words, singular, term_key
from t2sql.plan.lexicon import DESCRIBED, STAGING
from t2sql.plan.meaning import Referent, Word
from t2sql.plan.resolve.reading import Reading
from t2sql.plan.resolve.referents import MANY
from t2sql.plan.short_names import PARTIAL, SHORTENED
from t2sql.query.types import Aggregate, Field
from t2sql.query.walk import nodes_of

_OPERATORS = ("Every", "Function", "Rank", "Change", "Running", "Ordinal")


def far_fetched(reading: Reading) -> Iterator[Word]:
    senses = {it: word for word, it in reading.referents.items() if word.text.isascii()}
    loose = [word for it, word in senses.items() if _is_loose(reading, it)]
    yield from loose[not reading.echoes :]  # one guess is not borne out by another
    for referent, word in senses.items():
        test = {"column": _is_strained_column, "value": _is_strained_value}.get(referent.kind)
        is_part_of_staged_name = referent.kind == "model" and referent.cost >= STAGING + PARTIAL
        if is_part_of_staged_name or (test and test(reading, word, referent)):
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
        shown = nodes_of((reading.query.groups, reading.query.columns))
        is_shown = any(isinstance(it, Field) and (it.model, it.column) == column[1:3] for it in shown)
        # A `room_type` picks "Deluxe rooms", but holds no rooms.
        return bool(functions) or not is_tested or (is_shown and word.is_plural)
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
    if column.cost >= PARTIAL and _begins_a_nearer_name(reading, said, column):
        return True
    names = (it.column for it in reading.schema.lexicon.terms.get(said, ()) if it.kind == "column")
    is_of_another_model = column.cost >= PARTIAL and reading.leaps.get(word.first, 0) > 1
    return is_of_another_model and said in (term_key(name_words(it)) for it in names)


def _begins_a_nearer_name(reading: Reading, said: str, column: Referent) -> bool:
    """The measured rows have a `floor_number`, so "floor" is not their parent's `top_floor`."""
    models = (
        reading.schema.model(it) for it in reading.schema.models_of(reading.query) if it != column.model
    )
    return any(said == term_key(name_words(name)[:-1]) for it in models for name in it.columns)


def _is_strained_value(reading: Reading, word: Word, value: Referent) -> bool:
    """The word has a plain meaning, but is taken for a value that only some other model holds."""
    is_own = value.model in reading.schema.models_of(reading.query) or not word.text.islower()
    is_distant = reading.leaps.get(word.first, 0) >= MANY
    return not word.rivals.isdisjoint((*_OPERATORS * (not is_own), *("Entity", "Column") * is_distant))
