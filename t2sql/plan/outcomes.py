"""Rows of a query that did not come about, such as a failed payment or a missed visit."""

import re

from t2sql.catalog.roles import naming
from t2sql.language.forms import has_verb, has_word, name_words, term_key
from t2sql.language.tokens import words_of
from t2sql.language.vocabulary import vocabulary
from t2sql.plan.meaning import Word
from t2sql.plan.resolve.reading import Reading
from t2sql.query.types import Aggregate, Exists, Field
from t2sql.query.walk import nodes_of


def check_outcomes(reading: Reading) -> None:
    """They may not count, unless the question speaks of their status. A metric has settled that itself."""
    nodes, schema = list(nodes_of(reading.query)), reading.schema
    if "any_status" in reading.remarks:
        return
    read = {(it.model, it.column) for it in nodes if isinstance(it, Field)}
    for model in sorted(reading.acted | {it.model for it in nodes if isinstance(it, Aggregate | Exists)}):
        states = schema.states(model)
        word = next((word for word, it in reading.referents.items() if it.model == model), None)
        if schema.is_entity(model) or not word or any((model, it) in read for it in states):
            continue
        for column in states:
            held = reading.probes.held(model, column)
            if void := _void_states(reading, model, column, held):
                _doubt(reading, word, model, void, [it for it in held if it not in void])


def _void_states(reading: Reading, model: str, column: str, held: list[str]) -> list[str]:
    owner = reading.schema.model(model)
    if counted := _said_to_count(f"{owner.description}. {owner.columns[column].description}", held):
        return [it for it in held if it not in counted]
    is_money = naming.is_money_model(owner) or has_word(naming.model_words(owner)[-1:], "bills")
    if is_money and not _is_plain_count(reading, model):
        return [it for it in held if has_verb(name_words(it), "failures")]
    absences = {term_key(words_of(it)) for it in vocabulary("en").phrases("naming", "absences")}
    return [it for it in held if term_key(name_words(it)) in absences and model in reading.acted]


def _said_to_count(description: str, held: list[str]) -> list[str]:
    """The states in a sentence such as "only settled ones count as sales"."""
    sentences = (" ".join(name_words(it)) for it in re.split(r"[.;]", description))
    said = " ".join(it for it in sentences if re.search(r"\bonly\b.*\bcount(s|ed)?\b", it))
    return [it for it in held if f" {' '.join(name_words(it))} " in f" {said} "]


def _is_plain_count(reading: Reading, model: str) -> bool:
    measures = reading.query.measures
    return (
        bool(measures)
        and model not in reading.acted
        and all(isinstance(it, Aggregate) and (it.function, it.model) == ("count", model) for it in measures)
    )


def _doubt(reading: Reading, word: Word, model: str, void: list[str], others: list[str]) -> None:
    question = reading.text.rstrip("?.! ")
    choices = [reading.ask("only_value", question=question, value=it) for it in others[:3]]
    objection = reading.unfit(word, "outcome", model=reading.name(model), states=", ".join(void))
    objection.questions = (*choices, reading.ask("any_status", question=question))
    reading.doubts.append(objection)
