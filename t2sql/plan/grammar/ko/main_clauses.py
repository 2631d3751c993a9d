"""Questions with a verb of their own: "몇 명이 가입했어?", "매출이 왜 줄었어?"."""

from dataclasses import replace

from t2sql.plan.chart import Rule
from t2sql.plan.grammar import constructors as make
from t2sql.plan.grammar.ko.clauses import meaning_of, subject_of
from t2sql.plan.grammar.ko.measures import (
    changed,
)
from t2sql.plan.grammar.ko.phrases import (
    as_entity,
    is_amount,
    is_value,
    kind_of,
    preceded,
    preceded_by_all,
    tops_in,
)
from t2sql.plan.grammar.ko.predicates import NOMINATIVE, Clause
from t2sql.plan.grammar.ko.questions import how_many
from t2sql.plan.meaning import (
    Limit,
    Modifier,
    Movement,
    Phrase,
    Question,
    Related,
    Remark,
    Total,
    When,
    Word,
    having,
    is_measure,
    parted,
)

Before = tuple[Modifier, ...] | None  # the periods and groups that open a sentence


def _asking(word: Word, clause: Clause) -> Clause | None:
    return (
        None
        if clause.asked or (clause.is_adnominal and word.category != "Why")
        else clause._replace(asked=word)
    )


def _final(clause: Clause) -> Clause | None:
    return None if clause.is_adnominal else clause


def _noun_ended(clause: Clause) -> Clause | None:
    """ "높은가요" and "줄어든 거야" end a sentence with the form that goes before a noun."""
    return clause._replace(is_adnominal=False) if clause.is_adnominal else None


def _about(phrase: Phrase | None, clause: Clause) -> Phrase | None:
    """The main clause, as if it stood before its subject."""
    own, outer = parted(clause.adverbials, lambda it: isinstance(it, When | Remark))
    said = meaning_of(clause._replace(adverbials=own, asked=None))
    return preceded_by_all(outer, preceded(said, phrase))


def _subject_and_rest(clause: Clause) -> tuple[Phrase | None, Clause]:
    subject = next((it for it in clause.arguments if it.case in NOMINATIVE), None)
    rest = tuple(it for it in clause.arguments if it is not subject)
    return (subject.phrase if subject else None), clause._replace(arguments=rest)


def _counting(clause: Clause) -> Question | None:
    """ "작년에 고객이 몇 명 가입했어?", "몇 건이 배달됐어?"."""
    word = clause.asked
    if word is None or word.category != "HowMany" or clause.kind not in ("verb", "be"):
        return None
    subject, rest = _subject_and_rest(clause)
    if word.arg == "people" and (subject is None or kind_of(subject) != "thing"):
        subject, rest = as_entity(word), clause
    elif subject is None or (kind_of(subject) == "thing" and word.arg == "rows"):
        if word.arg != "rows" or (clause.word.category != "Verb" and subject is not None):
            return None
        subject, rest = Phrase(replace(word, category="Rows")), clause
    made = _about(subject, rest)
    made = made and how_many(made, word)
    return made and Question(made)


def _counting_first(before: Before, word: Word, noun: Phrase, clause: Clause) -> Question | None:
    """ "몇 명의 고객이 작년에 주문했나요?"."""
    clause = clause._replace(adverbials=(*(before or ()), *clause.adverbials))
    is_there = clause.kind == "exist" and clause.is_bare and not clause.negation
    made = None if clause.asked else noun if is_there else _about(noun, clause)
    made = made and how_many(made, word)
    return made and Question(made)


def _amount_done(clause: Clause) -> Question | None:
    """ "작년에 매출을 얼마나 올렸어?", "얼마 벌었어?"."""
    word = clause.asked
    if word is None or word.category != "HowMuch" or clause.kind != "verb" or clause.negation:
        return None
    amounts, rest = parted(clause.arguments, lambda it: is_amount(it.phrase))
    if len(amounts) > 1 or not (amounts or clause.word.arg in ("spend", "earn")):
        return None
    subject = amounts[0].phrase if amounts else Phrase(replace(word, category="Money"))
    if amounts and not rest and clause.word.arg == "relate":  # "요금이 얼마 나왔어?"
        made = preceded_by_all(clause.adverbials, subject)
    else:
        agents = tuple(it._replace(case="subject") if it.case in NOMINATIVE else it for it in rest)
        made = _about(subject, clause._replace(arguments=agents))
    return made and Question(made)


def _when(clause: Clause) -> Question | None:
    """ "Ann은 언제 입사했어?"."""
    subject, rest = _subject_and_rest(clause._replace(asked=None))
    if not (
        clause.asked and clause.asked.category == "WhatDate" and clause.word.category == "Verb" and subject
    ):
        return None
    date = Phrase(replace(clause.word, category="Date"))
    if rest.is_bare and not rest.negation:
        return Question(having(date, Related(subject, "of")), "list")
    place = rest.much
    if not (place and place.arg in ("1", "-1") and rest._replace(much=None).is_bare and is_value(subject)):
        return None
    return Question(Phrase(Total("min" if place.arg == "1" else "max", date), (Related(subject, "subject"),)))


def _which(before: Before, noun: Phrase | None, clause: Clause) -> Question | None:
    """ "작년에 어느 국가가 매출이 가장 높았어?"."""
    if noun is None or clause.asked or is_measure(noun):
        return None
    made = _about(noun, clause._replace(adverbials=(*(before or ()), *clause.adverbials)))
    return made and Question(made, "list")


def _whose(before: Before, noun: Phrase, clause: Clause) -> Question | None:
    return _which(before, noun, clause) if clause.arguments and clause.kind in ("more", "moved") else None


def _what_share(whole: Phrase, word: Word, clause: Clause) -> Question | None:
    """ "주문 중 몇 퍼센트가 취소됐어?"."""
    said = None if any(tops_in(whole)) else meaning_of(clause)
    made = said and make.portion(word, whole, said)
    return made and Question(made)


def _change(clause: Clause) -> Question | None:
    """ "매출은 전년 대비 얼마나 늘었어?", "8월에 매출이 왜 줄었어?"."""
    word, than, subject = clause.asked, clause.than, subject_of(clause)
    asked = word.category if word else ""
    is_plain = not (clause.negation or clause.quantity or clause.much or clause.is_most)
    if clause.kind != "moved" or not is_plain or subject is None or isinstance(than, Phrase | Limit):
        return None
    verb = replace(clause.word, arg="rate") if asked == "Percent" else clause.word
    if asked == "Why":
        made = changed(verb, subject)
        made = make.modified(made, When((than,))) if made and than else made
    else:
        made = None if asked in ("HowMany", "WhatDate") else changed(verb, subject, than)
    if made and word and asked == "Measurement":
        made = having(made, Remark(word))
    return made and Question(made, "why" if asked == "Why" else "")


def _reason(clause: Clause) -> Question | None:
    """ "8월에 매출이 줄어든 이유"."""
    is_plain = clause.is_adnominal and not clause.asked
    return _change(clause._replace(asked=replace(clause.word, category="Why"))) if is_plain else None


RULES = [
    Rule("Clause", "in_all? HowMany|HowMuch '이나|나|이|가|씩|을|를'? Clause", _asking),
    Rule("Clause", "Why|Percent|WhatDate '나|이나'? Clause", _asking),
    Rule("Clause", "'몇' Measurement '나|이나'? Clause", _asking),
    Rule("Final", "Clause verb_ending|said?", _final),
    Rule("Final", "Clause '가요|가|지|거야|건가요|거죠|걸까|걸까요|거예요'", _noun_ended),
    Rule("Asking", "Final", _counting),
    Rule("Asking", "Final", _amount_done),
    Rule("Asking", "Final", _when),
    Rule("Asking", "Final", _change),
    Rule("Before", "Adverbial comma?", lambda said: (said,)),
    Rule("Before", "Adverbial Before", lambda said, rest: (said, *rest)),
    Rule("Asking", "Before? in_all? HowMany of NP subject Final", _counting_first),
    Rule("Asking", "Before? '어느|어떤|무슨' Noun subject|'에|에서' Final", _which),
    Rule("Asking", "Before? '어느|어떤|무슨' Noun of? Final", _whose),
    Rule("Asking", "Before? Who Final", lambda before, word, clause: _which(before, as_entity(word), clause)),
    Rule("Asking", "NP among|of Percent subject Final", _what_share),
    Rule("Explained", "Clause reason", _reason),
    Rule(
        "Explained",
        "NP of? reason",
        lambda of: Question(of, "why") if isinstance(of.head, Movement) else None,
    ),
    Rule("Asking", "Explained particle? asks?"),
    Rule("Asking", "Explained particle? What said?"),
]
