"""Whole questions: how a topic is asked about, and the polite words around it."""

from dataclasses import replace
from typing import cast

from t2sql.plan.chart import Build, Rule
from t2sql.plan.grammar import constructors as make
from t2sql.plan.grammar.funnels import funnel, named_step
from t2sql.plan.grammar.ko.measures import (
    aggregate,
    cases,
    counted,
    elapsed,
    share_in,
)
from t2sql.plan.grammar.ko.phrases import (
    as_entity,
    bare,
    doubt,
    is_amount,
    is_dated,
    is_parallel,
    is_split,
    kind_of,
    preceded,
    said_about,
    tops_in,
)
from t2sql.plan.grammar.ko.topics import followed
from t2sql.plan.meaning import (
    Computed,
    Modifier,
    Movement,
    Phrase,
    Portion,
    Question,
    Remark,
    Several,
    Sorted,
    When,
    Window,
    Word,
    category_of,
    having,
    is_measure,
    nodes_in,
    parted,
    replaced,
    word_of,
)


def _asked(asks: str) -> Build:
    def ask(phrase: Phrase) -> Question:
        is_list = asks == "list" or any(tops_in(phrase))
        return Question(phrase, "list" if is_list and not is_amount(phrase) else "")

    return ask


def _vague(phrase: Phrase) -> Question | None:
    """ "매출 상위 국가" asks for them all, in order. "매출이 높은 국가" may ask for the highest only."""
    top, *others = tops_in(phrase)
    if others:
        return None
    if top.is_open:
        return Question(replaced(phrase, top, top._replace(scale="all")), "list")
    return Question(having(phrase, doubt(top.word, "most", "in_order")), "list")


def _ranks(phrase: Phrase) -> Question | None:
    """ "국가별 매출 순위"."""
    return Question(having(phrase, Sorted(None, "desc"))) if is_split(phrase) and is_amount(phrase) else None


def how_many(phrase: Phrase, word: Word) -> Phrase | None:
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
    made: Phrase | None = phrase
    if kind_of(phrase) == "money":
        made = make.total("sum", phrase)
    elif category_of(phrase) == "Entity":
        made = counted(phrase) if word.text == "얼마나" else None
    return made and Question(made)


def _what(phrase: Phrase, _: Word) -> Question:
    return cast(Question, _asked("" if is_split(phrase) else "list")(phrase))


def _in_percent(phrase: Phrase, _: Word) -> Question | None:
    is_ratio = isinstance(phrase.head, Portion | Movement | Computed)
    is_named = word_of(phrase.head).text.lower().endswith(("율", "률", "비중", "rate", "ratio", "percent"))
    return Question(phrase) if is_ratio or is_named else None


def _how_many_each(group: Modifier, word: Word) -> Phrase | None:
    """ "등급마다 몇 명씩"."""
    people = as_entity(word)
    return preceded(group, (people and counted(people)) if word.arg == "people" else cases(word))


def _is_command(question: Question) -> bool:
    """It ends in a noun that 하다 makes a verb of: 정렬해, 나열해, 비교해."""
    is_sorted = any(isinstance(it, Sorted) for it in question.phrase.modifiers)
    return (
        is_sorted
        or question.asks == "list"
        or isinstance(question.phrase.head, Window)
        or bool(_lists(question))
    )


def _in_unit(phrase: Phrase, total: Word | None, unit: Word) -> Question | None:
    made = aggregate(total.arg, phrase) if total else phrase
    return Question(having(made, Remark(unit))) if made and is_amount(made) else None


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
    found = (
        it for it in nodes_in(meaning) if isinstance(it, Several) or (isinstance(it, When) and it.periods[1:])
    )
    return [it for it in found if it.conjunction != "or"]


def _how_long(events: tuple[Phrase | None, Phrase], function: Word | None, word: Word) -> Phrase | None:
    span = elapsed(events, replace(word, arg="") if word.category == "HowMuch" else word)
    return make.total(function.arg, span) if function else span


def _share_of_all(some: Phrase, whole: Phrase | None, word: Word) -> Question | None:
    """ "독일 매출은 전체의 몇 퍼센트야?". Its period is that of the whole too."""
    whens, own = parted(said_about(some), lambda it: isinstance(it, When))
    if len(own) != 1 or is_dated(own) or (whole and said_about(whole) and whens):
        return None
    made = share_in(having(whole or bare(some), *whens), having(bare(some), *own), word)
    return made and Question(made)


def _both_asked(first: Phrase, other: Question) -> Question | None:
    """ "매출은 얼마이고 주문은 몇 건이야?"."""
    items = (first, other.phrase)
    if not all(is_amount(it) and not isinstance(it.head, Several) for it in items):
        return None
    return Question(Phrase(Several(items, "and"))) if is_parallel(*items) else None


def _opened(said: Modifier, question: Question) -> Question | None:
    made = preceded(said, question.phrase)
    return made and question._replace(phrase=made)


def _added(question: Question, said: Modifier) -> Question | None:
    made = followed(question.phrase, said)
    return made and question._replace(phrase=made)


RULES = [
    Rule("said", "is"),
    Rule("said", "was verb_ending"),
    Rule("exists", "'있|되|됐|되었|있었|나오|나왔|등록돼 있|등록되어 있|존재하' verb_ending"),
    Rule("exists", "'돼|돼요|됩니까|될까|될까요|나와|나와요'"),
    Rule("asks", "how"),
    Rule("asks", "'어떻게' exists"),
    # What, and which.
    Rule("Asking", "Topic", _asked("")),
    Rule("Asking", "Topic topic '요'?", _asked("")),
    Rule("Asking", "Topic particle? asks", _asked("")),
    Rule("Asking", "Topic particle? '각각'? What said?", _what),
    Rule(
        "Asking",
        "'어떤|무슨' Noun subject exists",
        lambda it: None if is_amount(it) else Question(it, "list"),
    ),
    Rule("Asking", "Topic topic|'에는' '어떤 것|어떤 것들|어떤 게|뭐|무엇' subject? exists", _asked("list")),
    Rule("Listed", "Topic of? list", lambda phrase: None if is_measure(phrase) else phrase),
    Rule("Listed", "Topic object? '나열'"),
    Rule("Listed", "Listed particle? Sorting", having),
    Rule("Asking", "Listed topic?", lambda phrase: Question(phrase, "list")),
    Rule("Asking", "Topic of? '분포|현황'", lambda phrase: Question(phrase) if is_split(phrase) else None),
    Rule("Asking", "Topic of? '순위|랭킹' topic?", _ranks),
    Rule("Asking", "Topic particle? '비교|비교해|비교하면'", _compared),
    Rule("Asking", "Vague topic|list?", _vague),
    Rule("Asking", "Vague topic What said?", lambda phrase, _: _vague(phrase)),
    # How much, how many and how long.
    Rule("Asking", "Topic particle? '각각'? in_all? HowMuch '씩'? said|exists?", _how_much),
    Rule("Asking", "Topic particle? Function? '몇' Measurement said|exists?", _in_unit),
    Rule("Asking", "Topic particle? Percent said|exists?", _in_percent),
    Rule("Asking", "NP topic|subject '전체' NP? of|among|'에서'? Percent said|exists?", _share_of_all),
    Rule("Counted", "Topic particle? '각각'? in_all? HowMany '이나|나|씩|정도'?", how_many),
    Rule("Counted", "Group HowMany '씩'?", _how_many_each),
    Rule("Counted", "Topic object '세어|세 봐|세|카운트'", counted),
    Rule("Asking", "Counted said|exists?", Question),
    Rule("Lasting", "Events topic? Taken? HowLong|HowMuch", _how_long),
    Rule("Lasting", "Adverbial Lasting", preceded),
    Rule("Asking", "Lasting '이나|정도'? Takes verb_ending?", lambda phrase, _: Question(phrase)),
    Rule("Asking", "Lasting said?", Question),
    # Funnels.
    Rule("Path", "Verb|Entity|Value next Verb|Entity|Value", lambda a, b: (named_step(a), named_step(b))),
    Rule("Path", "Verb|Entity|Value next Path", lambda first, rest: (named_step(first), *rest)),
    Rule("Asking", "Entity of? '퍼널' comma Path", lambda who, steps: funnel(Phrase(who), steps)),
    Rule("Asking", "Entity of? Path '퍼널' topic?", lambda who, steps: funnel(Phrase(who), steps)),
    # Two at once.
    Rule("First", "Topic particle? in_all? HowMuch '이고|고|이며|였고'"),
    Rule("First", "Counted '이고|고|이며|이었고|였고'"),
    Rule("Both", "First comma? Asking", _both_asked),
    Rule("Both", "When|Group Both", _opened),
    Rule("Asking", "Both"),
    # Politeness.
    Rule("request", "show"),
    Rule("request", "request polite|verb_ending"),
    Rule("request", "manner request"),
    Rule(
        "Requested",
        "Asking object|subject|'에 대해|에 대해서'? request",
        lambda it: it._replace(asks=it.asks or "show"),
    ),
    Rule("Requested", "Asking polite verb_ending|polite?", lambda it: it if _is_command(it) else None),
    Rule("Sentences", "Asking|Requested"),
    Rule("Sentences", "Sentences stop Adverbial|Only request?", _added),
    Rule("Question", "greeting? comma|stop? Sentences stop? stop?"),
]
