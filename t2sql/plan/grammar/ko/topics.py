"""What a question is about, with what follows it: "매출을 월별로", "낮은 순으로 5개"."""

from t2sql.plan.chart import Rule
from t2sql.plan.grammar import constructors as make
from t2sql.plan.grammar.ko.measures import (
    added,
    against,
    aggregate,
    running,
)
from t2sql.plan.grammar.ko.phrases import (
    doubt,
    has_tie,
    in_order,
    is_amount,
    is_named_value,
    is_split,
    is_value,
    preceded,
    said_about,
    start_of,
    tops_in,
)
from t2sql.plan.meaning import (
    By,
    Did,
    Limit,
    Modifier,
    Phrase,
    Portion,
    Related,
    Several,
    Sorted,
    Top,
    Total,
    Word,
    category_of,
    having,
    is_measure,
    is_time,
    word_of,
    words_in,
)


def _topic(phrase: Phrase) -> Phrase | None:
    """ "독일" and "Gold 등급" are no questions."""
    return None if is_value(phrase) or is_named_value(phrase) else phrase


def followed(phrase: Phrase, said: Modifier) -> Phrase | None:
    """What follows the phrase is said of all of it."""
    if isinstance(said, Sorted | Top):
        return having(phrase, said)
    if is_time(said) and not any(has_tie(it, "of") for it in said_about(phrase)):
        return preceded(said, phrase)
    is_unclear = isinstance(phrase.head, Portion) and not phrase.head.part and isinstance(said, Related | Did)
    return None if is_unclear else in_order(make.modified(phrase, said))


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


def _in_place(place: Phrase, phrase: Phrase) -> Phrase | None:
    """ "독일에서 가장 매출이 높은 고객", "독일에는 고객이 몇 명이야"."""
    if is_measure(place) or is_split(place) or not (place.modifiers or is_value(place)):
        return None
    first = min(said_about(phrase), key=start_of, default=None)
    if isinstance(first, Did) or isinstance(phrase.head, Portion):
        return None  # it goes with the verb
    return in_order(make.modified(phrase, make.related(place, "in")))


def _of_each(ranked: Phrase, measure: Phrase) -> Phrase | None:
    """ "상위 5개 상품의 각각의 주문 수"."""
    is_few = any(it.count for it in tops_in(ranked)) and not is_measure(ranked)
    if not (is_few and is_measure(measure)) or is_split(measure) or isinstance(measure.head, Portion):
        return None
    shown = make.shown(measure)
    return shown and having(ranked, shown)


def _of_few(ranked: Phrase, measure: Phrase) -> Phrase | None:
    """ "매출 상위 5개 상품의 주문 수" may be of each, or of all five together."""
    made, word = _of_each(ranked, measure), word_of(measure.head)
    if made is None or (isinstance(measure.head, Total) and measure.head.function != "count"):
        return None
    is_criterion = any(it.text == word.text for it in words_in(ranked))
    return made if is_criterion else having(made, doubt(word, "of_each", "total"))


def _limited(phrase: Phrase, limit: Modifier) -> Phrase | None:
    return having(phrase, limit) if is_split(phrase) and isinstance(limit, Limit) else None


def _beside(of: Phrase, base: Word) -> Phrase | None:
    return None if base.category == "Period" else against(base, of)


def _taken(phrase: Phrase, word: Word) -> Phrase | None:
    """ "요금과 세금을 더하면" asks for one number."""
    return (
        added(phrase)
        if word.arg == "sum" and isinstance(phrase.head, Several)
        else aggregate(word.arg, phrase)
    )


RULES = [
    Rule("particle", "topic|subject|object"),
    Rule("Topic", "NP|Among", _topic),
    Rule("Topic", "NP of NP", _of_few),
    Rule("Topic", "NP of? '각각의' NP", _of_each),
    Rule("Topic", "NP and '그|각각의' NP", _of_each),
    Rule("Topic", "NP|Values '에서|에는|에서는|에|내|내에서' Topic", _in_place),
    Rule("Topic", "Only comma? Topic", lambda said, phrase: followed(phrase, said)),
    Rule("Topic", "Topic particle? comma? Adverbial", followed),
    Rule("Topic", "Topic topic|object? comma? Only", followed),
    Rule("Topic", "Topic '(' Adverbial|Only ')'", followed),
    Rule("Topic", "Topic object? Base", _beside),
    Rule("Topic", "Topic comma Limit '인 경우만|인 것만|만'", _limited),
    Rule("Topic", "Topic particle|among? comma? Top only?", _first_few),
    Rule("Topic", "Topic object? '상위'? Number only?", _first_in_order),
    Rule("Topic", "Topic particle? in_all? Taken", _taken),
    Rule("Topic", "Topic particle? '누적해서|누적으로|누적하여|누계로'", running),
]
