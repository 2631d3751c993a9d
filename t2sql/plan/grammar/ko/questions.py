"""Whole questions: what is asked about, how it is asked, and the polite words around it."""

from dataclasses import replace

from t2sql.plan.chart import Build, Rule
from t2sql.plan.grammar import constructors as make
from t2sql.plan.grammar.ko.clauses import NOMINATIVE, meaning_of
from t2sql.plan.grammar.ko.measures import (
    against,
    aggregate,
    cases,
    changed,
    counted,
    elapsed,
    running,
    share_in,
)
from t2sql.plan.grammar.ko.phrases import (
    as_entity,
    core_of,
    in_order,
    is_amount,
    is_dated,
    is_parallel,
    is_split,
    is_value,
    kind_of,
    preceded,
    said_about,
    tops_in,
)
from t2sql.plan.grammar.ko.predicates import Clause
from t2sql.plan.meaning import (
    By,
    Did,
    Limit,
    Modifier,
    Movement,
    Phrase,
    Portion,
    Question,
    Related,
    Remark,
    Several,
    Sorted,
    Top,
    Total,
    When,
    Window,
    Word,
    category_of,
    having,
    is_measure,
    is_time,
    parted,
    replaced,
    word_of,
)


def _topic(phrase: Phrase) -> Phrase | None:
    is_named = category_of(phrase) == "Column" and any(
        getattr(it, "tie", "") == "named" for it in phrase.modifiers
    )
    return None if is_value(phrase) or is_named else phrase


def _asked(asks: str) -> Build:
    def ask(phrase: Phrase) -> Question:
        is_list = asks == "list" or any(tops_in(phrase))
        return Question(phrase, "list" if is_list and not is_amount(phrase) else "")

    return ask


def _later(phrase: Phrase, said: Modifier) -> Phrase | None:
    """What follows the phrase is said of all of it."""
    if isinstance(said, Sorted | Top):
        return having(phrase, said)
    if (
        isinstance(said, When)
        and make.is_open_ended(said.periods[0])
        and any(isinstance(it, When) for it in said_about(phrase))
    ):
        return in_order(make.modified(phrase, said))
    if is_time(said) and not any(isinstance(it, Related) and it.tie == "of" for it in said_about(phrase)):
        return preceded(said, phrase)
    return (
        None
        if isinstance(phrase.head, Portion) and isinstance(said, Related | Did) and not phrase.head.part
        else in_order(make.modified(phrase, said))
    )


def _first_few(phrase: Phrase, top: Top) -> Phrase | None:
    """ "국가별 매출 상위 5개". With two groups, it may be the top of each."""
    groups = [it for it in phrase.modifiers if isinstance(it, By)]
    if not top.count or len(groups) != 1 or not (is_amount(phrase) or category_of(phrase) == "Entity"):
        return None
    if top.count.text.endswith("명") and category_of(groups[0].what) != "Entity":
        return None
    measure = (
        phrase
        if is_measure(phrase)
        else make.total("either" if category_of(phrase) == "Entity" else "implied", phrase)
    )
    return measure and having(measure, top)


def _first_in_order(phrase: Phrase, count: Word) -> Phrase | None:
    """ "낮은 순으로 5개"."""
    orders = [it for it in phrase.modifiers if isinstance(it, Sorted)]
    if len(orders) != 1 or orders[0].direction not in ("asc", "desc") or any(tops_in(phrase.modifiers)):
        return None
    top = Top(count, orders[0].direction == "desc", count)
    if is_split(phrase._replace(modifiers=tuple(it for it in phrase.modifiers if it is not orders[0]))):
        return _first_few(phrase, top)
    return having(phrase, top) if orders[0].by and count.number and count.number.counted else None


def _vague(phrase: Phrase) -> Question | None:
    """ "매출 상위 국가" asks for them all, in order. "매출이 높은 국가" may ask for the highest only."""
    top, *others = tops_in(phrase)
    if others:
        return None
    if top.is_open:
        return Question(replaced(phrase, top, top._replace(scale="all")), "list")
    return Question(having(phrase, Remark(replace(top.word, category="Remark", arg="vague"))), "list")


def _ranks(phrase: Phrase) -> Question | None:
    """ "국가별 매출 순위"."""
    return Question(having(phrase, Sorted(None, "desc"))) if is_split(phrase) and is_amount(phrase) else None


def _how_many(phrase: Phrase, word: Word) -> Phrase | None:
    if is_measure(phrase):
        return phrase if category_of(phrase) != "Money" else None
    if word.arg == "people" and kind_of(phrase) in ("event", "money"):
        return None  # "주문은 몇 명이야" asks for those who ordered
    if word.arg == "people" and category_of(phrase) in ("Rows", "Column") and kind_of(phrase) != "number":
        return None
    if word.arg == "rows" and kind_of(phrase) == "thing" and word.text.endswith(("번", "회")):
        return None
    return counted(phrase._replace(quantifier="" if phrase.quantifier == "all" else phrase.quantifier))


def _how_much(phrase: Phrase, word: Word) -> Question | None:
    """ "주문은 얼마야" may ask for their number or for their amount."""
    if category_of(phrase) != "Entity":
        return Question(phrase)
    if word.text == "얼마나" and kind_of(phrase) != "money":
        return (it := counted(phrase)) and Question(it)
    return (it := make.total("sum", phrase)) and Question(it) if kind_of(phrase) == "money" else None


def _in_unit(phrase: Phrase, total: Word | None, unit: Word) -> Question | None:
    made = aggregate(total.arg, phrase) if total else phrase
    return Question(having(made, Remark(unit))) if made and is_amount(made) else None


def _taken(phrase: Phrase, word: Word) -> Phrase | None:
    return aggregate(word.arg, phrase)


def _compared(phrase: Phrase) -> Question | None:
    """ "2023년과 2024년 매출 비교" shows them side by side."""
    if isinstance(phrase.head, Several) or (is_split(phrase) and not _lists(phrase)):
        return Question(phrase) if is_measure(phrase) else None
    lists = _lists(phrase)
    return (
        Question(replaced(phrase, lists[0], lists[0]._replace(conjunction="versus")))
        if len(lists) == 1
        else None
    )


def _lists(meaning: object) -> list[Several | When]:
    if isinstance(meaning, Several) or (isinstance(meaning, When) and len(meaning.periods) > 1):
        return [meaning] * (meaning.conjunction != "or")
    return [it for part in meaning for it in _lists(part)] if isinstance(meaning, tuple) else []


def _asking(word: Word, clause: Clause) -> Clause | None:
    return (
        None
        if clause.asked or (clause.is_adnominal and word.category != "Why")
        else clause._replace(asked=word)
    )


def _about(phrase: Phrase | None, clause: Clause) -> Phrase | None:
    """The main clause, as if it stood before its subject."""
    outer, own = parted(clause.adverbials, lambda it: not isinstance(it, When | Remark))
    made = preceded(meaning_of(clause._replace(adverbials=own, asked=None)), phrase)
    for said in outer:
        made = preceded(said, made)
    return made


def _subject_and_rest(clause: Clause) -> tuple[Phrase | None, Clause]:
    at = next((at for at, it in enumerate(clause.arguments) if it.case in NOMINATIVE), None)
    if at is None:
        return None, clause
    return clause.arguments[at].phrase, clause._replace(
        arguments=clause.arguments[:at] + clause.arguments[at + 1 :]
    )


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
    made = made and _how_many(made, word)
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
        for said in clause.adverbials:
            subject = _later(subject, said) or Phrase(word)
        return Question(subject)
    agents = tuple(it._replace(case="subject") if it.case in NOMINATIVE else it for it in rest)
    made = _about(subject, clause._replace(arguments=agents))
    return made and Question(made)


def _change(clause: Clause) -> Question | None:
    """ "매출은 전년 대비 얼마나 늘었어?", "8월에 매출이 왜 줄었어?"."""
    word, than = clause.asked, clause.than
    if (
        clause.kind != "moved"
        or clause.negation
        or clause.quantity
        or clause.much
        or isinstance(than, Phrase | Limit)
    ):
        return None
    if (word and word.category == "HowMany") or (clause.degree and clause.degree.arg == "most"):
        return None
    if len(clause.arguments) != 1 or clause.arguments[0].case not in NOMINATIVE:
        return None
    subject: Phrase | None = clause.arguments[0].phrase
    for said in reversed(clause.adverbials):
        subject = preceded(said, subject)
    if subject is None:
        return None
    is_why = bool(word and word.category == "Why")
    verb = replace(clause.word, arg="rate") if word and word.category == "Percent" else clause.word
    if is_why and than and than.category == "Earlier":
        made = changed(verb, subject)
        made = made and make.modified(made, When((than,)))
    else:
        made = changed(verb, subject, than)
    if made and word and word.category == "Measurement":
        made = having(made, Remark(word))
    return made and Question(made, "why" if is_why else "")


def _reason(clause: Clause) -> Question | None:
    """ "8월에 매출이 줄어든 이유"."""
    is_plain = clause.is_adnominal and not clause.asked
    return _change(clause._replace(asked=replace(clause.word, category="Why"))) if is_plain else None


def _which(before: tuple[Modifier, ...], noun: Phrase | None, clause: Clause) -> Question | None:
    """ "작년에 어느 국가가 매출이 가장 높았어?"."""
    if noun is None or clause.asked or is_measure(noun):
        return None
    made = _about(noun, clause._replace(adverbials=(*before, *clause.adverbials)))
    return made and Question(made, "list")


def _whose(before: tuple[Modifier, ...], noun: Phrase, clause: Clause) -> Question | None:
    return _which(before, noun, clause) if clause.arguments and clause.kind in ("more", "moved") else None


def _what_share(whole: Phrase, word: Word, clause: Clause) -> Question | None:
    """ "주문 중 몇 퍼센트가 취소됐어?"."""
    said = None if any(tops_in(whole)) else meaning_of(clause)
    made = said and make.portion(word, whole, said)
    return made and Question(made)


def _how_long(events: tuple[Phrase | None, Phrase], function: Word | None, word: Word) -> Phrase | None:
    span = elapsed(events, replace(word, arg="") if word.category == "HowMuch" else word)
    return make.total(function.arg, span) if function else span


def _final(clause: Clause) -> Clause | None:
    return None if clause.is_adnominal else clause


def _opened(said: Modifier, question: Question) -> Question | None:
    made = preceded(said, question.phrase)
    return made and question._replace(phrase=made)


def _added(question: Question, said: Modifier) -> Question | None:
    made = _later(question.phrase, said)
    return made and question._replace(phrase=made)


def _in_place(place: Phrase, phrase: Phrase) -> Phrase | None:
    """ "독일에서 가장 매출이 높은 고객", "독일에는 고객이 몇 명이야"."""
    if is_measure(place) or is_split(place) or not (place.modifiers or is_value(place)):
        return None
    first = min(said_about(phrase), key=lambda it: word_of(it).first, default=None)
    if isinstance(first, Did) or isinstance(phrase.head, Portion):
        return None  # it goes with the verb
    return in_order(make.modified(phrase, make.related(place, "in")))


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


def _counting_first(
    before: tuple[Modifier, ...] | None, word: Word, noun: Phrase, clause: Clause
) -> Question | None:
    """ "몇 명의 고객이 작년에 주문했나요?"."""
    clause = clause._replace(adverbials=(*(before or ()), *clause.adverbials))
    is_there = clause.kind == "exist" and clause.is_bare and not clause.negation
    made = None if clause.asked else noun if is_there else _about(noun, clause)
    made = made and _how_many(made, word)
    return made and Question(made)


def _share_of_all(some: Phrase, whole: Phrase | None, word: Word) -> Question | None:
    """ "독일 매출은 전체의 몇 퍼센트야?". Its period is that of the whole too."""
    whens, own = parted(said_about(some), lambda it: isinstance(it, When))
    core = core_of(some)
    bare = (
        replaced(some._replace(modifiers=()), core, Phrase(core.head))
        if core is not some
        else Phrase(core.head)
    )
    if len(own) != 1 or is_dated(own) or (whole and said_about(whole) and whens):
        return None
    made = share_in(having(whole or bare, *whens), having(bare, *own), word)
    return made and Question(made)


def _both_asked(first: Phrase, other: Question) -> Question | None:
    """ "매출은 얼마이고 주문은 몇 건이야?"."""
    items = (first, other.phrase)
    if not all(is_measure(it) and not isinstance(it.head, Several) for it in items):
        return None
    return Question(Phrase(Several(items, "and"))) if is_parallel(*items) else None


def _of_each(ranked: Phrase, measure: Phrase) -> Phrase | None:
    """ "상위 5개 상품의 매출" may be of each. Then it has two readings, unless a total is asked for."""
    is_total = isinstance(measure.head, Total) and measure.head.function != "count"
    if not (is_measure(measure) and any(it.count for it in tops_in(ranked))) or is_total or is_split(measure):
        return None
    shown = None if isinstance(measure.head, Portion) or is_measure(ranked) else make.shown(measure)
    return shown and having(ranked, shown)


RULES = [
    # What is asked about, with what follows it.
    Rule("Topic", "NP|Among", _topic),
    Rule("Topic", "NP|Values '에서|에는|에서는|에|내|내에서' Topic", _in_place),
    Rule("Topic", "Only comma? Topic", lambda said, phrase: _later(phrase, said)),
    Rule("Topic", "Topic particle? comma? Adverbial", _later),
    Rule("Topic", "Topic topic|object? comma? Only", _later),
    Rule(
        "Topic",
        "Topic object Base",
        lambda of, base: None if base.category == "Period" else against(base, of),
    ),
    Rule(
        "Topic",
        "Topic comma Limit '인 경우만|인 것만|만'",
        lambda phrase, limit: (
            having(phrase, limit) if is_split(phrase) and isinstance(limit, Limit) else None
        ),
    ),
    Rule("Topic", "Topic particle|among? comma? Top only?", _first_few),
    Rule("Topic", "Topic object? '상위'? Number only?", _first_in_order),
    Rule("Topic", "Topic particle? in_all? Taken", _taken),
    Rule("Topic", "Topic particle? '누적해서|누적으로|누적하여|누계로'", running),
    Rule("Topic", "Topic '(' Adverbial|Only ')'", _later),
    Rule("particle", "topic|subject|object"),
    # How it is asked.
    Rule("said", "is"),
    Rule("said", "was verb_ending"),
    Rule("exists", "'있|되|됐|되었|있었|나오|나왔|등록돼 있|등록되어 있|존재하' verb_ending"),
    Rule("exists", "'돼|돼요|됩니까|될까|될까요|나와|나와요'"),
    Rule("asks", "'어때|어때요|어땠어|어땠어요|어땠나요|어떤가요|어떤지|어떻습니까|뭔가요|뭔지|뭘까|뭘까요'"),
    Rule("asks", "'어떻게' exists"),
    Rule("Asking", "Topic", _asked("")),
    Rule("Asking", "Topic topic '요'?", _asked("")),
    Rule("Asking", "Topic particle? asks", _asked("")),
    Rule(
        "Asking",
        "Topic particle? '각각'? What said?",
        lambda phrase, _: (
            _asked("list")(phrase) if not is_split(phrase) or any(tops_in(phrase)) else Question(phrase)
        ),
    ),
    Rule("Asking", "Topic particle? '각각'? in_all? HowMuch '씩'? said|exists?", _how_much),
    Rule(
        "Asking",
        "Topic particle? Percent said|exists?",
        lambda phrase, _: (
            Question(phrase)
            if isinstance(phrase.head, Portion | Movement)
            or category_of(phrase) in ("Metric", "Column")
            or hasattr(phrase.head, "operator")
            else None
        ),
    ),
    Rule("Counted", "Topic particle? '각각'? in_all? HowMany '이나|나|씩|정도'?", _how_many),
    Rule(
        "Counted",
        "Group HowMany '씩'?",
        lambda group, word: preceded(
            group, (it := as_entity(word)) and counted(it) if word.arg == "people" else cases(word)
        ),
    ),
    Rule("Counted", "Topic object '세어|세 봐|세|카운트'", counted),
    Rule("Asking", "Counted said|exists?", Question),
    Rule("Asking", "Topic particle? Function? '몇' Measurement said|exists?", _in_unit),
    Rule("Listed", "Topic of? list", lambda phrase: None if is_measure(phrase) else phrase),
    Rule("Listed", "Topic object? '나열'", lambda phrase: phrase),
    Rule("Listed", "Listed particle? Sorting", having),
    Rule("Asking", "Listed topic?", lambda phrase: Question(phrase, "list")),
    Rule("Asking", "Topic of? '분포|현황'", lambda phrase: Question(phrase) if is_split(phrase) else None),
    Rule("Asking", "Topic of? '순위|랭킹' topic?", _ranks),
    Rule("Asking", "Topic particle? '비교|비교해|비교하면'", _compared),
    Rule("Asking", "Vague topic|list?", _vague),
    Rule("Asking", "Vague topic What said?", lambda phrase, _: _vague(phrase)),
    Rule("Lasting", "Events topic? Taken? HowLong|HowMuch", _how_long),
    Rule("Lasting", "Adverbial Lasting", preceded),
    Rule("Asking", "Lasting '이나|정도'? Takes verb_ending?", lambda phrase, _: Question(phrase)),
    Rule("Asking", "Lasting said?", Question),
    # Questions with a verb of their own.
    Rule("Clause", "in_all? HowMany|HowMuch '이나|나|이|가|씩|을|를'? Clause", _asking),
    Rule("Clause", "Why|Percent '나|이나'? Clause", _asking),
    Rule("Clause", "'몇' Measurement '나|이나'? Clause", _asking),
    Rule("Final", "Clause verb_ending|said?", _final),
    Rule(
        "Final",
        "Clause '가요|가|지|거야|건가요|거죠|걸까|걸까요|거예요'",
        lambda clause: clause._replace(is_adnominal=False) if clause.is_adnominal else None,
    ),
    Rule("Asking", "Final", _counting),
    Rule("Asking", "Final", _amount_done),
    Rule("Asking", "Final", _change),
    Rule("Explained", "Clause reason", _reason),
    Rule(
        "Explained",
        "NP of? reason",
        lambda of: Question(of, "why") if isinstance(of.head, Movement) else None,
    ),
    Rule("Asking", "Explained particle? asks?"),
    Rule("Asking", "Explained particle? What said?"),
    Rule("Before", "Adverbial comma?", lambda said: (said,)),
    Rule("Before", "Adverbial Before", lambda said, rest: (said, *rest)),
    Rule(
        "Asking",
        "Before? '어느|어떤|무슨' Noun subject|'에|에서' Final",
        lambda before, noun, clause: _which(before or (), noun, clause),
    ),
    Rule(
        "Asking",
        "Before? '어느|어떤|무슨' Noun of? Final",
        lambda before, noun, clause: _whose(before or (), noun, clause),
    ),
    Rule(
        "Asking",
        "Before? Who Final",
        lambda before, word, clause: _which(before or (), as_entity(word), clause),
    ),
    Rule("Asking", "NP among|of Percent subject Final", _what_share),
    # Politeness.
    Rule("request", "show"),
    Rule("request", "request polite|verb_ending"),
    Rule("request", "manner request"),
    Rule(
        "Requested",
        "Asking object|subject|'에 대해|에 대해서'? request",
        lambda question: question._replace(asks=question.asks or "show"),
    ),
    Rule(
        "Requested",
        "Asking polite verb_ending|polite?",
        lambda question: (
            question
            if any(isinstance(it, Sorted) for it in question.phrase.modifiers)
            or question.asks == "list"
            or isinstance(question.phrase.head, Window)
            or _lists(question)
            else None
        ),
    ),
    Rule("Sentences", "Asking|Requested"),
    Rule("Sentences", "Sentences stop Adverbial|Only request?", _added),
    Rule("Question", "greeting? comma|stop? Sentences stop? stop?"),
    Rule("Clause", "WhatDate Clause", _asking),
    Rule("Asking", "Final", _when),
    Rule("Asking", "Before? in_all? HowMany of NP subject Final", _counting_first),
    Rule(
        "Asking",
        "NP topic|subject '전체|전체의|전체에서|전체 중' NP? of|among|'에서'? Percent said|exists?",
        _share_of_all,
    ),
    Rule("First", "Topic particle? in_all? HowMuch '이고|고|이며|였고'", lambda phrase, _: phrase),
    Rule("First", "Counted '이고|고|이며|이었고|였고'"),
    Rule("Both", "First comma? Asking", _both_asked),
    Rule("Both", "When|Group Both", _opened),
    Rule("Asking", "Both"),
    Rule(
        "Asking",
        "'어떤|무슨' Noun subject exists",
        lambda noun: None if is_amount(noun) else Question(noun, "list"),
    ),
    Rule("Asking", "Topic topic|'에는' '어떤 것|어떤 것들|어떤 게|뭐|무엇' subject? exists", _asked("list")),
    Rule("Topic", "NP of NP", _of_each),
    Rule("Topic", "NP and '그|각각의' NP", _of_each),
]
