"""Whole questions, with their framing and the sentences that may follow them."""

from dataclasses import replace
from typing import cast

from t2sql.plan.chart import Build, Rule
from t2sql.plan.grammar import constructors as make
from t2sql.plan.grammar.en.clauses import verb_of, with_subject
from t2sql.plan.meaning import (
    By,
    Computed,
    Did,
    Elapsed,
    Modifier,
    Phrase,
    Portion,
    Question,
    Related,
    Remark,
    Several,
    Shown,
    Sorted,
    Top,
    Total,
    When,
    Word,
    category_of,
    having,
    is_measure,
    parted,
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


def _predicated(wh: Question, said: Modifier | None) -> Question | None:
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
    return _predicated(wh, said)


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
        _predicated(wh, make.related(owner, "of"))
        if category_of(wh.phrase) == "Column"
        else _predicated(wh, make.clause(be, make.related(owner, "subject")))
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
        _predicated(wh, Did(replace(word, arg="have"), (Related(having(made, top), "object"),)))
        if made and top
        else None
    )


def _more_than(word: Word, more: Word, of: Phrase, now: When, before: When) -> Question | None:
    """ "How much more revenue did we make in May than in April?"."""
    sides = [make.modified(of, it) for it in ((now, before) if more.arg == ">" else (before, now))]
    return Question(Phrase(Computed(sides[0], "-", sides[1]))) if sides[0] and sides[1] else None


def _why(question: Question) -> Question:
    return question._replace(asks="why")


def _sorted(by: Phrase | None, direction: Word | None) -> Sorted | None:
    if by and (
        isinstance(by.head, Several)
        or category_of(by) in ("Value", "Quoted")
        or any(isinstance(it, Top) for it in by.modifiers)
    ):
        return None
    return Sorted(by, direction.arg if direction else "")  # type: ignore[arg-type]


def _first(by: Phrase) -> Sorted | None:
    """ "Ordered by the highest price first"."""
    tops, rest = parted(by.modifiers, lambda it: isinstance(it, Top))
    return (
        Sorted(by._replace(modifiers=rest), "desc" if cast(Top, tops[0]).descending else "asc")
        if tops
        else None
    )


def _sorted_phrase(phrase: Phrase, order: Sorted) -> Question | None:
    is_split = is_measure(phrase) or any(isinstance(it, By) for it in phrase.modifiers)
    return Question(having(phrase, order), "list") if order.by or not is_split else None


def _ranked(phrase: Phrase) -> Question | None:
    """ "Rank the countries by revenue"."""
    found = [it for it in phrase.modifiers if isinstance(it, By) and it.how == "group"]
    rest = tuple(it for it in phrase.modifiers if it not in found)
    return (
        Question(phrase._replace(modifiers=(*rest, Sorted(found[0].what, "desc"))), "list")
        if len(found) == 1
        else None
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


def _breakdown(phrase: Phrase) -> Question | None:
    is_split = any(isinstance(it, By) for it in phrase.modifiers)
    return Question(phrase._replace(quantifier="")) if is_split else None


def _compare(phrase: Phrase) -> Question | None:
    """ "Compare revenue in 2023 and 2024" shows them side by side."""
    lists = [it for it in words_or_lists(phrase) if it.conjunction in ("and", "versus")]
    if len(lists) != 1:
        return None
    return Question(replaced(phrase, lists[0], lists[0]._replace(conjunction="versus")))


def words_or_lists(meaning: object) -> list[Several | When]:
    own = (
        [meaning]
        if isinstance(meaning, Several) or (isinstance(meaning, When) and len(meaning.periods) > 1)
        else []
    )
    return (
        own or [it for part in meaning for it in words_or_lists(part)] if isinstance(meaning, tuple) else []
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
    # What is asked for.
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
        lambda wh, subject, said: _predicated(wh, with_subject(subject, said)),
    ),
    Rule(
        "Asking",
        "Wh Copula Subject Gap",
        lambda wh, be, subject, said: (
            _predicated(wh, with_subject(subject, said)) if verb_of(said).form in ("ed", "ing") else None
        ),
    ),
    Rule("Asking", "Wh we|'there' Gap", _predicated),
    Rule("Asking", "Wh They Gap", lambda wh, they, said: _predicated(wh, with_subject(Phrase(they), said))),
    Rule("Asking", "Wh 'there are|there were|there is'"),
    Rule("Asking", "Wh Copula NP 'in|from|on|at'", _is_in),
    Rule(
        "Asking",
        "'in|from|for|to|at|on' Wh do Subject Gap",
        lambda wh, subject, said: _predicated(wh, with_subject(subject, said)),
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
        lambda of, said: (it := _how_many(of)) and _predicated(it, said),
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
            and (it if subject is True else _predicated(it, make.related(subject, "from")))
        ),
    ),
    Rule(
        "Asking",
        "Asking comma? 'and|with' AlreadyShown",
        lambda question, word: make.appended(question, Remark(word)),
    ),
    Rule("Sentence", "show AlreadyShown", Remark),
    Rule(
        "Sentence", "'count|treat' 'a|any' Unit 'with no' Nominal AsZero", lambda unit, of, word: Remark(word)
    ),
    Rule("Sentence", "'a|any' Unit 'with no' Nominal 'counts' AsZero", lambda unit, of, word: Remark(word)),
    Rule("Asking", "'rank|ranking of' NP", _ranked),
    Rule("Asking", "sorted NP Order", _sorted_phrase),
    Rule("Asking", "'compare|comparison of' NP", _compare),
    Rule("Asking", "Asking comma? 'how many|count|just the count'", _counted),
    Rule("Asking", "Asking comma? 'on average'", _averaged),
    Rule("Asking", "'on average' comma? Asking", _averaged),
    Rule("Asking", "HowLong 'does it take|did it take' 'on average'? 'to' Verb Core?", _how_long),
    # Change.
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
    # What may stand before or after the question.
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
    Rule("Order", "'by' Direction? NP", lambda direction, by: _sorted(by, direction)),
    Rule("Order", "'by' NP 'first'", _first),
    Rule("Order", "'by' NP comma? Direction", _sorted),
    Rule("Order", "'by' Counting comma? Direction?", _sorted),
    Rule("Order", "Direction 'by|of' NP", lambda direction, by: _sorted(by, direction)),
    Rule("Order", "'in order of' NP", lambda by: _sorted(by, None)),
    Rule("Order", "Direction", lambda direction: _sorted(None, direction)),
    Rule("Sorting", "'and'? sorted results? Order"),
    Rule("Sorting", "Order", lambda order: order if order.direction else None),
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
    Rule("Sentence", "wish|'columns|fields|columns:|fields:' NP", make.shown),
    Rule(
        "Sentence",
        "NP",
        lambda items: make.shown(items) if isinstance(items.head, Several) and not items.modifiers else None,
    ),
    Rule("Asking", "Much More NP do|have we paying? When 'than' When", _more_than),
    Rule(
        "Asking",
        "'how many' More NP do|have|'were there' we? paying? When 'than' When",
        lambda more, of, now, before: _more_than(more, more, of, now, before),
    ),
]
