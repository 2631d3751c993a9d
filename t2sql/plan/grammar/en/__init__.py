"""English. Each file has the rules for one kind of phrase, and words.toml the words that they name."""

from pathlib import Path

from t2sql.plan.grammar import Grammar, read_word_classes
from t2sql.plan.grammar.en import (
    analysis,
    changes,
    clauses,
    edits,
    framing,
    funnels,
    measures,
    modifiers,
    nouns,
    placement,
    questions,
    shorthand,
    sorting,
)

_PHRASES = (nouns, measures, modifiers, clauses, sorting)
_QUESTIONS = (questions, changes, analysis, funnels, shorthand, framing, edits)

GRAMMAR = Grammar(
    "en",
    [rule for part in (*_PHRASES, *_QUESTIONS) for rule in part.RULES],
    read_word_classes(Path(__file__).with_name("words.toml")),
    placement.more_senses,
    placement.adjust,
)
