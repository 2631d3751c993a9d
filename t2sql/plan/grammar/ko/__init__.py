"""Korean. Each file has the rules for one kind of phrase, and words.toml the words that they name."""

from pathlib import Path

from t2sql.language.conjugation import forms_of
from t2sql.plan.grammar import Grammar, read_word_classes
from t2sql.plan.grammar.ko import (
    clauses,
    edits,
    main_clauses,
    measures,
    modifiers,
    nouns,
    placement,
    predicates,
    questions,
    rankings,
    terms,
    topics,
)

_PARTS = (nouns, rankings, measures, modifiers, predicates, clauses, topics, questions, main_clauses, edits)
_CLASSES = read_word_classes(Path(__file__).with_name("words.toml"))

GRAMMAR = Grammar(
    "ko",
    [it for part in _PARTS for it in part.RULES],
    {name: [form for it in phrases for form in forms_of(it)] for name, phrases in _CLASSES.items()},
    terms.more_senses,
    placement.adjust,
    max_steps=6_000,  # its steps cost more than English ones; a question of thirty words takes about 2,700
)
