"""What a question asks for: a count, an amount, a list or a share."""

from dataclasses import replace

from t2sql.plan.chart import Build, Rule
from t2sql.plan.grammar import constructors as make
from t2sql.plan.grammar.en.clauses import verb_of, with_subject
from t2sql.plan.meaning import (
    By,
    Elapsed,
    Modifier,
    Phrase,
    Question,
    Related,
    Remark,
    Several,
    Top,
    Total,
    When,
    Word,
    category_of,
    having,
    is_measure,
    replaced,
    word_of,
    words_in,
)


def _asked(asks: str) -> Build:
    def ask(phrase: Phrase | None) -> Question | None:
        if phrase is None or phrase.quantifier == "no" or category_of(phrase) in ("Quoted", "Something"):
            return None
        listing = "list" if phrase.quantifier == "all" and asks == "show" and not is_measure(phrase) else asks
        return Question(phrase, listing)  # type: ignore[arg-type]

    return ask


def predicated(wh: Question, said: Modifier | None) -> Question | None:
    """With no auxiliary, the verb agrees with its subject: "customer orders" is no clause."""
    phrase = said and make.said_of(wh.phrase, said)
    return phrase and wh._replace(phrase=phrase)


def _agreeing(wh: Question, said: Modifier) -> Question | None:
    verb, head = verb_of(said), wh.phrase.head
    noun = word_of(head.of.head if isinstance(head, Total) else head)
    is_next = verb.first == max(it.stop for it in words_in(wh.phrase))
    if is_next and verb.category == "Verb" and not verb.rivals.isdisjoint(("Entity", "Column", "Metric")):
        is_count = isinstance(head, Total)
        if (verb.form == "s" and (is_count or noun.is_plural)) or (not verb.form and not noun.is_plural):
            return None
    return predicated(wh, said)


def _how_many(of: Phrase) -> Question | None:
    counted = None if of.quantifier in ("a", "no", "each") else make.total("count", of)
    return counted and Question(counted)


def _how_much(of: Phrase) -> Question | None:
    is_amount = is_measure(of) or category_of(of) == "Column"
    summed = make.total("total", of) if is_amount else None
    return summed and Question(of if is_measure(of) else summed)


def _money(word: Word) -> Question:
    return Question(Phrase(replace(word, category="Money")))


def _which(phrase: Phrase) -> Question | None:
    is_thing = category_of(phrase) in ("Entity", "Column", "Value", "Flag", "Unit", "Cycle") or isinstance(
        phrase.head, Several
    )
    return (
        Question(phrase, "which")
        if is_thing and phrase.quantifier in ("", "the", "distinct") and not is_measure(phrase)
        else None
    )


def _is_in(wh: Question, be: Word, owner: Phrase) -> Question | None:
    """ "Which country is Ann from?"."""
    return (
        predicated(wh, make.related(owner, "of"))
        if category_of(wh.phrase) == "Column"
        else predicated(wh, make.clause(be, make.related(owner, "subject")))
    )


def _averaged(question: Question) -> Question | None:
    phrase = question.phrase
    inner = (
        phrase.head.of
        if isinstance(phrase.head, Total) and phrase.head.function == "total"
        else phrase._replace(modifiers=())
    )
    made = make.total("avg", having(inner, *phrase.modifiers))
    return made and question._replace(phrase=made, asks="")


def _how_long(word: Word, verb: Word, owner: Phrase | None) -> Question:
    made = Phrase(Elapsed(word, word.arg, None, Phrase(verb)))
    return Question(having(made, Related(owner._replace(quantifier=""), "of")) if owner else made)


def _breakdown(phrase: Phrase) -> Question | None:
    is_split = any(isinstance(it, By) for it in phrase.modifiers)
    return Question(phrase._replace(quantifier="")) if is_split else None


def _compare(phrase: Phrase) -> Question | None:
    """ "Compare revenue in 2023 and 2024" shows them side by side."""
    lists = [it for it in _lists_in(phrase) if it.conjunction in ("and", "versus")]
    if len(lists) != 1:
        return None
    return Question(replaced(phrase, lists[0], lists[0]._replace(conjunction="versus")))


def _lists_in(meaning: object) -> list[Several | When]:
    own = (
        [meaning]
        if isinstance(meaning, Several) or (isinstance(meaning, When) and len(meaning.periods) > 1)
        else []
    )
    return own or [it for part in meaning for it in _lists_in(part)] if isinstance(meaning, tuple) else []


def _and_question(first: Question, other: Question) -> Question | None:
    """ "How many orders and how much revenue"."""
    made = (
        make.several(first.phrase, other.phrase)
        if is_measure(first.phrase) and is_measure(other.phrase)
        else None
    )
    return made and Question(made)


def _counted(question: Question) -> Question | None:
    phrase = question.phrase
    is_rows = category_of(phrase) == "Entity" and not any(isinstance(it, Top) for it in phrase.modifiers)
    return _how_many(phrase._replace(quantifier="")) if is_rows else None


RULES = [
    Rule("Wh", "'how many' NP", _how_many),
    Rule("Wh", "'how many of' the NP", _how_many),
    Rule("Wh", "Much 'of'? NP", lambda _, of: _how_much(of)),
    Rule("Wh", "Much", _money),
    Rule("Wh", "'which|what|which of' NP", _which),
    Rule(
        "Wh", "'what' Share 'of' NP", lambda word, whole: (it := make.portion(word, whole)) and Question(it)
    ),
    Rule("Wh", "Someone", lambda word: Question(Phrase(word), "list")),
    Rule("Wh", "Wh and Wh", _and_question),
    Rule(
        "Wh",
        "Wh Group|When",
        lambda wh, part: make.appended(wh, part) if isinstance(wh.phrase.head, Several) else None,
    ),
    Rule("Asking", "Wh", lambda wh: None if category_of(wh.phrase) in ("Someone", "Money") else wh),
    Rule("Asking", "Wh Predicate", _agreeing),
    Rule(
        "Asking",
        "Wh do|have Subject Gap",
        lambda wh, subject, said: predicated(wh, with_subject(subject, said)),
    ),
    Rule(
        "Asking",
        "Wh Copula Subject Gap",
        lambda wh, be, subject, said: (
            predicated(wh, with_subject(subject, said)) if verb_of(said).form in ("ed", "ing") else None
        ),
    ),
    Rule("Asking", "Wh we|'there' Gap", predicated),
    Rule("Asking", "Wh They Gap", lambda wh, they, said: predicated(wh, with_subject(Phrase(they), said))),
    Rule("Asking", "Wh 'there are|there were|there is'"),
    Rule("Asking", "Wh Copula NP 'in|from|on|at'", _is_in),
    Rule(
        "Asking",
        "'in|from|for|to|at|on' Wh do Subject Gap",
        lambda wh, subject, said: predicated(wh, with_subject(subject, said)),
    ),
    Rule("Asking", "Much Copula NP", lambda _, be, of: _how_much(of)),
    Rule("Asking", "what Copula NP", lambda be, phrase: _asked("")(phrase)),
    Rule("Asking", "'whats' NP", _asked("")),
    Rule("Asking", "'who|which' Copula NP", lambda be, phrase: _which(phrase)),
    Rule("Asking", "status NP", _asked("")),
    Rule("Asking", "NP", _asked("")),
    Rule("Asking", "show NP", _asked("show")),
    Rule("Asking", "wish NP", _asked("show")),
    Rule("Asking", "show|wish? list NP", _asked("list")),
    Rule("Asking", "what Copula list NP", lambda be, phrase: _asked("list")(phrase)),
    Rule(
        "Asking",
        "show|tell Asking",
        lambda it: it._replace(asks=it.asks or "show") if word_of(it).first and it.asks != "show" else None,
    ),
    Rule(
        "Asking",
        "'count|count up|tally' NP",
        lambda of: _how_many(of) if not is_measure(of) else Question(of),
    ),
    Rule(
        "Asking", "'add up|sum up|sum|total up' NP", lambda of: (it := make.total("sum", of)) and Question(it)
    ),
    Rule("Asking", "show? breakdown NP", _breakdown),
    Rule(
        "Asking",
        "Big Copula NP",
        lambda word, be, of: (
            Question(Phrase(replace(word, category="Money"), (Related(of._replace(quantifier=""), "of"),)))
            if category_of(of) == "Entity"
            else None
        ),
    ),
    Rule(
        "Asking",
        "'among|of|out of' NP comma 'how many' Predicate",
        lambda of, said: (it := _how_many(of)) and predicated(it, said),
    ),
    Rule(
        "Asking",
        "'among|of|out of' NP comma 'what' Share Predicate",
        lambda whole, word, said: (it := make.portion(word, whole, said)) and Question(it),
    ),
    Rule(
        "Asking",
        "much do|have Subject paying 'in|on' NP",
        lambda subject, of: (
            (it := _how_much(of))
            and (it if subject is True else predicated(it, make.related(subject, "from")))
        ),
    ),
    Rule(
        "Asking",
        "Asking comma? 'and|with' AlreadyShown",
        lambda question, word: make.appended(question, Remark(word)),
    ),
    Rule("Asking", "'compare|comparison of' NP", _compare),
    Rule("Asking", "Asking comma? 'how many|count|just the count'", _counted),
    Rule("Asking", "Asking comma? 'on average'", _averaged),
    Rule("Asking", "'on average' comma? Asking", _averaged),
    Rule("Asking", "HowLong 'does it take|did it take' 'on average'? 'to' Verb Core?", _how_long),
    Rule(
        "Asking", "'do we have|did we have|are there|is there|were there|was there' 'any|a|an' NP", _how_many
    ),
    Rule(
        "Asking",
        "what Copula NP 'like' When?",
        lambda be, of, when: _asked("")(make.modified(of, when) if when else of) if is_measure(of) else None,
    ),
    Rule("much", "Much|what"),
    Rule(
        "Asking",
        "'total' NP",
        lambda of: ((it := of.quantifier and make.total("total", of)) and Question(it)) or None,
    ),
]
