"""English. Each file has the rules for one kind of phrase, and words.toml the words that they name."""

from pathlib import Path

from t2sql.plan.grammar import Grammar, read_word_classes
from t2sql.plan.grammar.en import (
    analysis,
    clauses,
    edits,
    measures,
    modifiers,
    nouns,
    placement,
    questions,
    shorthand,
)

GRAMMAR = Grammar(
    "en",
    [
        *nouns.RULES,
        *measures.RULES,
        *modifiers.RULES,
        *clauses.RULES,
        *questions.RULES,
        *analysis.RULES,
        *edits.RULES,
        *shorthand.RULES,
    ],
    read_word_classes(Path(__file__).with_name("words.toml")),
    placement.more_senses,
    placement.adjust,
)
