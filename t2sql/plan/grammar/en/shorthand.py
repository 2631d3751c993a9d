"""The clipped ways in which people who know the tables ask: "open cases, count", "cases tagged vip"."""

from dataclasses import replace

from t2sql.plan.chart import Rule
from t2sql.plan.grammar import constructors as make
from t2sql.plan.meaning import Did, Modifier, Phrase, Question, Related, Word, category_of, word_of


def _marked(verb: Word, value: Phrase) -> Modifier | None:
    """ "Tagged vip" is "with the tag vip"."""
    column = replace(verb, category="Column", form="")
    tested = make.with_value(Phrase(column), value) if verb.form == "ed" else None
    return tested and Related(tested, "with")


def _counted(rows: Phrase) -> Question | None:
    """After a bare noun, "count" is a noun itself."""
    is_rows = category_of(rows) == "Entity" and rows.modifiers and word_of(rows.head).is_plural
    counted = make.total("count", rows) if is_rows else None
    return counted and Question(counted)


def _with_columns(question: Question, columns: Phrase) -> Question | None:
    return make.appended(question, make.shown(columns)) if category_of(question.phrase) == "Entity" else None


def _with_own_columns(rows: Word, columns: Phrase) -> Phrase | None:
    """ "Members (id and name) who ..."."""
    return make.modified(Phrase(rows), make.shown(columns))


def _restated(rows: Phrase, values: Phrase) -> Phrase | None:
    """ "Finished cases (solved or closed)"."""
    return make.modified(rows, Related(values, "adjective")) if category_of(rows) == "Entity" else None


def _arrivals(who: Word, word: Word) -> Phrase | None:
    """ "Member sign-ups" are new members, unless the project has sign-ups of its own."""
    return None if word.rivals else Phrase(replace(who, form="s"), (Did(word, mood="adjective"),))


RULES = [
    Rule("Nominal", "Entity Arrivals", _arrivals),
    Rule("Nominal", "Noun '(' Values ')'", _restated),
    Rule("Nominal", "Entity '(' NounList ')'", _with_own_columns),
    Rule("Noun", "Entity 'table|model|records|rows|entries'", lambda word: Phrase(replace(word, form="s"))),
    Rule("Postmodifier", "ColumnVerb 'as|with'? Values", _marked),
    Rule("Asking", "NP comma? 'count'", _counted),
    Rule("Asking", "Asking ':' NounList", _with_columns),
]
