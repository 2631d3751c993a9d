"""Questions about a change: how much, where the most, and why."""

from dataclasses import replace

from t2sql.plan.chart import Rule
from t2sql.plan.grammar import constructors as make
from t2sql.plan.grammar.en.questions import predicated
from t2sql.plan.meaning import (
    By,
    Computed,
    Did,
    Phrase,
    Question,
    Related,
    Remark,
    When,
    Word,
    having,
)


def _changed(rate: Word | None, of: Phrase, word: Word) -> Question | None:
    made = make.movement(
        replace(word, arg="rate") if rate and rate.arg == "rate" else word, of._replace(quantifier="")
    )
    if made and rate and rate.category == "Measurement":
        made = having(made, Remark(rate))
    return made and Question(made)


def _moved_most(wh: Question, of: Phrase, word: Word, most: Word | None) -> Question | None:
    """ "Which country's revenue dropped the most"."""
    made = make.movement(word, of._replace(quantifier=""))
    top = most and make.top(most)
    return (
        predicated(wh, Did(replace(word, arg="have"), (Related(having(made, top), "object"),)))
        if made and top
        else None
    )


def _more_than(word: Word, more: Word, of: Phrase, now: When, before: When) -> Question | None:
    """ "How much more revenue did we make in May than in April?"."""
    sides = [make.modified(of, it) for it in ((now, before) if more.arg == ">" else (before, now))]
    return Question(Phrase(Computed(sides[0], "-", sides[1]))) if sides[0] and sides[1] else None


def _why(question: Question) -> Question:
    return question._replace(asks="why")


RULES = [
    Rule("ByHowMuch", "'how|how much|by how much'", lambda: False),
    Rule("ByHowMuch", "ByRate"),
    Rule("ByHowMuch", "'by'? 'how many' Measurement"),
    Rule("Changed", "ByHowMuch do|have NP Moved", lambda rate, of, word: _changed(rate or None, of, word)),
    Rule("Changed", "do NP Moved", lambda of, word: _changed(None, of, word)),
    Rule("Changed", "Changed Adjunct", make.appended),
    Rule("Changed", "Changed versus When", make.appended),
    Rule("Asking", "Changed"),
    Rule(
        "Asking",
        "'how' do|have NP Trend",
        lambda of, word: (it := make.modified(of, By(Phrase(word), "each"))) and Question(it),
    ),
    Rule("Asking", "'why' Changed", _why),
    Rule(
        "Asking",
        "'why' Copula NP Down Adjunct",
        lambda be, of, word, part: (
            (it := _changed(None, of, word)) and (it := make.appended(it, part)) and _why(it)
        ),
    ),
    Rule(
        "Asking",
        "'what drove|what caused|what explains|what is behind|what was behind|explain' NP",
        lambda of: _why(Question(of._replace(quantifier=""))),
    ),
    Rule("MovedMost", "Wh own Changing Moved 'the'? Most", _moved_most),
    Rule("MovedMost", "MovedMost comma? Adjunct", make.appended_to_clause),
    Rule("Asking", "MovedMost"),
    Rule("Asking", "Much More NP do|have we paying? When 'than' When", _more_than),
    Rule(
        "Asking",
        "'how many' More NP do|have|'were there' we? paying? When 'than' When",
        lambda more, of, now, before: _more_than(more, more, of, now, before),
    ),
]
