"""Conditions that name a value or a flag: whose it is, and whether the rows may be called by it."""

from collections.abc import Sequence
from functools import partial

from t2sql.catalog.roles import naming
from t2sql.catalog.roles.currencies import currency_of_rows, is_currency
from t2sql.language.forms import has_verb, has_word, name_words, verb_stem
from t2sql.language.tokens import words_of
from t2sql.plan.meaning import Phrase, Referent, Several, Word
from t2sql.plan.resolve.reading import Reading
from t2sql.plan.resolve.referents import MANY, agent_role, nearest, reach_of, route
from t2sql.plan.resolve.selection import Selection, all_of, any_of
from t2sql.plan.schema import is_to_one
from t2sql.plan.values import FULL_NAME
from t2sql.query.types import Aggregate, Compare, Condition, Field, Group

_NAMING = ("named", "be", "adjective")
_ACTING = ("with", "object", "subject", "by", "own")


def value_words(phrase: Phrase) -> tuple[Word, ...]:
    """Empty unless it is only a value or a flag, or a list of them."""
    if phrase.modifiers:
        return ()
    if isinstance(phrase.head, Several):
        found = [value_words(item) for item in phrase.head.items]
        return tuple(word for words in found for word in words) if all(found) else ()
    is_value = isinstance(phrase.head, Word) and phrase.head.category in ("Value", "Flag")
    return (phrase.head,) if is_value else ()  # type: ignore[return-value]


def shared_referents(words: Sequence[Word]) -> list[Referent]:
    """Those of the first word in the columns that hold all of the words."""
    columns = [{(it.model, it.column) for it in word.referents} for word in words[1:]]
    return [it for it in words[0].referents if all((it.model, it.column) in held for held in columns)]


def select_values(reading: Reading, rows: Selection, phrase: Phrase, tie: str) -> Selection:
    """The related rows that hold the values. The caller carries them out."""
    words, schema = value_words(phrase), reading.schema
    word, found = words[0], shared_referents(words)
    is_titled = rows.is_named and tie in ("named", "adjective")
    found = [
        it for it in found if not it.needs_noun or (is_titled and it.model == rows.model and it.is_label)
    ]
    allowed = [it for it in found if _may_describe(reading, rows, phrase, it, tie)]
    if found and not allowed:
        raise reading.unfit(
            word, "foreign", model=reading.name(found[0].model), subject=reading.name(rows.model)
        )
    referent = nearest(reading, rows, word, allowed, partial(_penalty, rows, tie))
    role = agent_role(reading, rows, referent.model, tie) if referent.is_label else ""
    path = route(reading, rows.model, word, referent.model, role, tie)
    holder = rows.inner(referent.model, word, path)
    restrict_to(reading, holder, phrase, referent, is_named=tie == "named")
    if isinstance(phrase.head, Several) and phrase.head.conjunction == "and":
        if not all(is_to_one(it.path) for it in holder.chain()):
            reading.doubt("unclear", words[-1])  # those with both, or with either
        elif tie == "by" and rows.measure and not rows.verb and not referent.is_label:
            holder.groups.append(Group(Field(referent.model, referent.column)))  # "by north and south"
    if schema.metric(rows.measure):
        _check_metric_filter(reading, rows, word, referent)
    return holder


def restrict_to(
    reading: Reading, rows: Selection, phrase: Phrase, first: Referent, *, is_named: bool
) -> None:
    """`first` is the referent of the phrase's first value, in the rows' own model."""
    words = value_words(phrase)
    referents = [first]
    for word in words[1:]:
        held = [it for it in word.referents if (it.model, it.column) == (first.model, first.column)]
        referents.append(reading.choose(word, "referent", held, lambda it: "".join(it.values[:1])))
    for word, referent in zip(words, referents, strict=True):
        reading.referents[word] = referent
        _check_name(reading, word, referent, is_named)
    is_compared = isinstance(phrase.head, Several) and phrase.head.conjunction == "versus"
    if first.values or len(words) == 1:
        rows.where.append(condition_of(reading, referents))
    elif not (is_compared and {it.is_opposite for it in referents} == {True, False}):
        raise reading.unfit(words[-1])  # a flag is listed only beside its opposite: "paid vs unpaid"
    if is_compared:
        names = reading.schema.labels(first.model) if first.column == FULL_NAME else (first.column,)
        rows.groups += [Group(Field(first.model, name)) for name in names]


def condition_of(reading: Reading, referents: Sequence[Referent]) -> Condition:
    first = referents[0]
    values = tuple(dict.fromkeys(value for referent in referents for value in referent.values))
    if first.column == FULL_NAME:
        names = naming.name_parts(reading.schema.model(first.model))
        pairs = (zip(names, value.split("\t"), strict=False) for value in values)
        return any_of(
            all_of([Compare(Field(first.model, it), "=", (v,)) for it, v in pair]) for pair in pairs
        )
    field = Field(first.model, first.column)
    if not values:
        return Compare(field, "=", (not first.is_opposite,))
    return Compare(field, "=" if len(values) == 1 else "in", values)


def is_state(referent: Referent) -> bool:
    return referent.kind == "flag" or has_word(name_words(referent.column), "states")


def _may_describe(reading: Reading, rows: Selection, phrase: Phrase, value: Referent, tie: str) -> bool:
    """A word is not taken for a value of another model just because that model holds it."""
    schema, word = reading.schema, value_words(phrase)[0]
    reach = reach_of(schema, rows.model, value)
    if reach is None:
        return True  # `nearest` says that no join leads there
    if is_currency(value.column) and isinstance(rows.measure, Aggregate) and rows.measure.field:
        amount = reading.column(rows.measure.field)
        return bool(currency_of_rows(schema.catalog, schema.model(rows.measure.model), amount))
    if tie == "named":
        return reach == 0 and (value.model == rows.model or not rows.is_named)
    if rows.role and value.model == rows.role.rpartition(".")[0] != rows.model:
        return False  # "agents in Peru" are not those of the clients there
    if value.kind == "flag" and tie == "object" and rows.verb and not rows.verb.is_light:
        column, said = reading.column(value), words_of(rows.verb.text)  # "shipped late" is not `is_late`
        described = set(map(verb_stem, (*name_words(column.name), *words_of(column.description))))
        return has_verb(said, "arrivals") or verb_stem(said[0]) in described
    if value.is_label and agent_role(reading, rows, value.model, tie):
        return True
    if phrase.quantifier == "a" and tie in ("with", "object") and "Entity" in word.rivals:
        return False  # those who "have a manager" are not the managers
    if reach == 0:  # "works by Emma" are not the works called Emma
        is_own_name = value.is_label and value.model == rows.model and rows.is_named
        return not is_own_name or tie in _NAMING or (rows.is_negated and not rows.verb)
    if "Entity" in word.rivals and tie == "adjective" and not value.is_label:
        return False  # it is likelier to name those rows
    is_amount = bool(rows.measure) and not rows.is_named
    if reach < MANY:
        if is_state(value) and (tie in _NAMING or value.kind == "flag"):  # "late bills" of late shipments
            return is_amount and schema.lends_state(value.model, rows.model)
        return word.text not in reading.vocabulary.phrases("common_adjectives")
    return _may_describe_many(reading, rows, phrase, value, tie)


def _may_describe_many(reading: Reading, rows: Selection, phrase: Phrase, value: Referent, tie: str) -> bool:
    """The value is one of many that each of the rows has."""
    schema = reading.schema
    bottom = schema.bottom(schema.graph.paths(rows.model, value.model)[0])
    if value.is_label:
        return tie not in ("be", "named")
    if tie in _ACTING:  # those who "have a card" are not those who paid by card
        return value.kind != "flag" and not (
            phrase.quantifier == "a" and (not rows.verb or rows.verb.is_light) and not is_state(value)
        )
    is_part = schema.is_part_of(bottom, rows.model) and not is_state(value)
    return is_part or not (schema.times(bottom) or schema.is_entity(bottom) or is_state(value))


def _penalty(rows: Selection, tie: str, value: Referent) -> int:
    opposite = {"from": "destinations", "to": "origins"}.get(tie)
    is_own_name = (
        value.is_label and value.model == rows.model and rows.is_named and tie not in ("named", "be")
    )
    is_backwards = bool(opposite and has_word(name_words(value.column), opposite))
    return 2 * (is_backwards + (is_own_name and rows.outer is None) + (tie == "named" and not value.is_label))


def _check_name(reading: Reading, word: Word, value: Referent, is_named: bool) -> None:
    if value.namesakes and not is_named:
        everyone = reading.ask("named", model=reading.name(value.model), value=word.text)
        reading.doubt("unclear", word, [*(it for it in value.namesakes if it != word.text), everyone])
    elif value.is_loose and value.is_label:
        reading.note("corrected", typed=word.text, meant=value.values[0])


def _check_metric_filter(reading: Reading, rows: Selection, word: Word, value: Referent) -> None:
    """A metric's own filter cannot be overruled."""
    metric = reading.schema.metric(rows.measure)
    if not (
        metric and metric.filtered and value.kind == "value" and (value.model, value.column) in metric.reads
    ):
        return
    if f"{value.column} = '{value.values[0]}'" not in metric.definition or rows.is_negated:
        raise reading.unfit(
            word, "metric_filter", metric=reading.schema.names.metric(reading.vocabulary, metric)
        )
