"""What may stand before or after a question, and the sentences that may follow it."""

from typing import cast

from t2sql.plan.chart import Rule
from t2sql.plan.grammar import constructors as make
from t2sql.plan.meaning import (
    By,
    Modifier,
    Phrase,
    Portion,
    Question,
    Remark,
    Several,
    Shown,
    Total,
    When,
    category_of,
    is_measure,
)


def _with_shown(phrase: Phrase) -> Shown | None:
    first = phrase.head.items[0] if isinstance(phrase.head, Several) else phrase
    return make.shown(phrase) if first.quantifier in ("the", "their") or first is not phrase else None


def _only(phrase: Phrase) -> Modifier | None:
    return (
        make.related(
            phrase._replace(quantifier=""), "adjective" if category_of(phrase) in ("Value", "Flag") else "for"
        )
        if not is_measure(phrase)
        else None
    )


def _opened(part: Modifier, question: Question) -> Question | None:
    """With no comma, "for German customers" is no question about customers."""
    is_clear = question.asks or is_measure(question.phrase)
    return (
        make.appended(question, part)
        if is_clear
        and (
            isinstance(part, By)
            or (isinstance(part, When) and question.asks)
            or isinstance(question.phrase.head, Total | Portion)
        )
        else None
    )


def _closed(question: Question, closing: Modifier) -> Question | None:
    made: Question | None = question
    for part in closing if type(closing) is tuple else (closing,):
        made = made and make.appended(made, cast(Modifier, part))
    return made


RULES = [
    Rule("Asking", "Opening comma Asking", lambda part, question: make.appended(question, part)),
    Rule("Asking", "Opening Asking", _opened),
    Rule("Opening", "When|Exception|Basis"),
    Rule("Opening", "'for|in|within|at|from' NP", lambda other: make.related(other, "for")),
    Rule("Opening", "'by|per' Core", make.grouped),
    Rule("Opening", "'among|of|out of|among all|out of all' NP", lambda other: make.related(other, "of")),
    Rule("Opening", "Remark", lambda word: Remark(word)),
    Rule("Asking", "Asking comma Closing", _closed),
    Rule("Asking", "Asking comma? Sorting", make.appended),
    Rule("Asking", "Asking comma? Showing", make.appended),
    Rule("Closing", "Adjunct|Whose"),
    Rule("Closing", "only? 'the'? Superlative Group", lambda top, by: (top, by) if top.count else None),
    Rule("Closing", "only 'show'? When|Prepositional"),
    Rule("Closing", "only NP", _only),
    Rule("Closing", "NP 'only'", _only),
    Rule(
        "Closing",
        "NP",
        lambda other: _only(other) if category_of(other) == "Entity" and other.modifiers else None,
    ),
    Rule("Closing", "only? 'the'? Superlative", lambda top: top if top.count else None),
    Rule(
        "Showing", "'and' what Copula NP", lambda be, it: make.shown(it) if it.quantifier == "their" else None
    ),
    Rule("Showing", "'with|showing|including|along with|together with' NP", _with_shown),
    Rule("Sentence", "Sorting"),
    Rule("Sentence", "'and'? 'also'? only? show|list|'include' 'only|just'? NP 'as well|too'?", make.shown),
    Rule("Sentence", "only the|their NP", make.shown),
    Rule("Sentence", "Exception"),
    Rule("Sentence", "'break|split|group|count' results 'down'? Group"),
    Rule("Sentences", "Asking"),
    Rule("Sentences", "Sentences stop|comma please? Sentence", make.appended),
    Rule("Sentences", "Sentences stop|comma please? Showing", make.appended),
    Rule(
        "Sentences",
        "Sentences stop please? Sentence comma? Sorting",
        lambda q, a, b: (it := make.appended(q, a)) and make.appended(it, b),
    ),
    Rule("opening", "greeting comma|stop?"),
    Rule("opening", "opening? please comma?"),
    Rule("opening", "opening? request please?"),
    Rule("closing", "stop"),
    Rule("closing", "closing? comma? please|'thanks|thank you'"),
    Rule("closing", "closing stop"),
    Rule("Question", "opening? Sentences closing?"),
    Rule("Sentence", "wish|'columns|fields|columns:|fields:' NP", make.shown),
    Rule(
        "Sentence",
        "NP",
        lambda items: make.shown(items) if isinstance(items.head, Several) and not items.modifiers else None,
    ),
    Rule("Sentence", "show AlreadyShown", Remark),
    Rule(
        "Sentence", "'count|treat' 'a|any' Unit 'with no' Nominal AsZero", lambda unit, of, word: Remark(word)
    ),
    Rule("Sentence", "'a|any' Unit 'with no' Nominal 'counts' AsZero", lambda unit, of, word: Remark(word)),
]
