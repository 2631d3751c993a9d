"""Noun phrases. A `Nominal` is a compound of nouns; an `NP` has its clauses, periods and groups too."""

from dataclasses import replace

from t2sql.plan.chart import Rule
from t2sql.plan.grammar import constructors as make
from t2sql.plan.grammar.ko.phrases import (
    as_entity,
    core_of,
    has_tie,
    in_order,
    is_amount,
    is_named_value,
    is_parallel,
    is_split,
    is_value,
    kind_of,
    preceded,
    said_about,
    tops_in,
)
from t2sql.plan.meaning import (
    TIME_UNITS,
    By,
    Did,
    Modifier,
    Phrase,
    Related,
    Remark,
    Several,
    Tie,
    Top,
    When,
    Without,
    Word,
    category_of,
    having,
    is_measure,
    nodes_in,
    replaced,
    word_of,
    words_in,
)


def _listed(first: Phrase, other: Phrase, conjunction: make.Conjunction = "and") -> Phrase | None:
    rest: tuple[Phrase, ...] = (other,)
    if isinstance(other.head, Several):
        if other.modifiers or other.head.conjunction != conjunction:
            return None
        rest = other.head.items
    return None if isinstance(first.head, Several) else Phrase(Several((first, *rest), conjunction))


def _continued(first: Phrase, rest: Phrase) -> Phrase | None:
    """A comma has the meaning of the conjunction that ends the list."""
    return _listed(first, rest, rest.head.conjunction if isinstance(rest.head, Several) else "and")


def _nouns(first: Phrase, other: Phrase, conjunction: make.Conjunction = "and") -> Phrase | None:
    if is_value(first) or is_value(other) or not is_parallel(first, other):
        return None
    # After a measure, a bare thing is no group of it. It may own the next noun: "주문 수, 고객 도시가 ...".
    if is_measure(first) and category_of(other) == "Entity" and not other.modifiers:
        return None
    return _listed(first, other, conjunction)


def _valued(value: Phrase, noun: Phrase) -> Phrase | None:
    """A value of the noun's own column names it: "Gold 등급"."""
    if category_of(noun) == "Column" and (named := make.with_value(noun, value)):
        return named
    return None if category_of(noun) in TIME_UNITS else preceded(Related(value, "adjective"), noun)


def _named_rows(value: Phrase, noun: Word) -> Phrase | None:
    is_label = any(it.is_label for it in word_of(value).referents)
    return make.with_value(Phrase(noun), value) if is_label else None


def _owned(owner: Phrase, noun: Phrase, tie: Tie) -> Phrase | None:
    """ "고객 이름", "독일 고객의 매출", "Gold 등급의 회원"."""
    if is_split(owner) or is_value(noun) or (category_of(noun) == "Rows" and tie == "of"):
        return None
    if category_of(owner) == "Column":
        if is_named_value(owner):
            return preceded(Related(owner, "with"), noun)
        return preceded(Related(owner, "in"), noun) if tie == "of" and any(tops_in(owner)) else None
    if is_value(owner):
        return preceded(Related(owner, "adjective"), noun) if tie == "of" else None
    items = owner.head.items if isinstance(owner.head, Several) else (owner,)
    if any(category_of(it) not in ("Entity", "Rows", "Value") for it in items):
        return None
    if kind_of(owner) == "thing" and any(isinstance(it, When) for it in owner.modifiers):
        return None  # "작년 고객 매출" is last year's revenue
    if tie == "adjective" and (
        any(isinstance(it, By | When) for it in said_about(noun)) and not owner.modifiers
    ):
        tie = "of"
    made = Related(owner, "of" if owner.modifiers else tie)
    if any(has_tie(it, "of", "adjective") for it in said_about(noun)):
        if not owner.modifiers:
            return None
        return in_order(make.modified(noun, made))
    return preceded(made, noun)


def _participle(verb: Word, noun: Phrase) -> Phrase | None:
    """ "가입 고객". Where the word is a noun or a status too, it is that."""
    is_noun = "Entity" in verb.rivals and kind_of(core_of(noun)) != "thing"
    if is_noun or not verb.rivals.isdisjoint(("Value", "Flag")) or category_of(noun) in TIME_UNITS:
        return None
    if category_of(noun) == "Money" or "Money" in word_of(noun.head).rivals:
        return None  # measures.py reads "구매 금액"
    return preceded(Did(verb, mood="adjective"), noun)


def _not_done(word: Word) -> Modifier:
    return Without(Did(word) if word.category == "Verb" else Related(Phrase(word), "adjective"), "not")


def _relative(said: Modifier, noun: Phrase) -> Phrase | None:
    inner = said.modifier if isinstance(said, Without) else None
    if isinstance(inner, Did) and inner.verb.category == "Verb":
        models = {it.model for it in word_of(core_of(noun).head).referents}
        is_own = kind_of(core_of(noun)) != "thing" and models & {it.model for it in inner.verb.referents}
        if is_own and any(isinstance(it, When) for it in inner.parts):
            return None  # "9월에 출고되지 않은 주문" may be September's, or any that left in another month
    nearest = min(words_in(noun), key=lambda word: word.first)
    if nearest.category == "Entity" and nearest is not word_of(core_of(noun).head):
        models = {it.model for word in words_in(said) if word.category != "Verb" for it in word.referents}
        if models and models <= {it.model for it in nearest.referents}:
            return None  # "요금이 비싼 소포가 있는 고객" speaks of the parcels' fees
    return preceded(said, noun)


def _manner(values: Phrase, word: Word) -> Phrase | None:
    """ "현금 결제", where 현금 is a 결제 수단."""
    held = {(it.model, it.column) for it in word_of(values).referents}
    return values if any((it.model, it.column) in held for it in word.referents) else None


def merged(whole: Phrase, some: Phrase) -> Phrase | None:
    """ "독일 고객 중 작년에 주문한 사람": the same rows, with what is said of both."""
    core = core_of(some)
    if not is_same_rows(whole, core) or any(tops_in(whole)) or not core.modifiers:
        return None
    groups = tuple(it for it in whole.modifiers if isinstance(it, By) and core is not some)
    own = tuple(it for it in whole.modifiers if it not in groups)
    return having(replaced(some, core, Phrase(whole.head, (*own, *core.modifiers))), *groups)


def is_same_rows(whole: Phrase, some: Phrase) -> bool:
    if not (isinstance(whole.head, Word) and isinstance(some.head, Word)):
        return False
    if category_of(some) == "Rows":
        return category_of(whole) in ("Entity", "Column", "Unit")
    senses = [{it[:5] for it in each.head.referents} for each in (whole, some) if isinstance(each.head, Word)]
    return category_of(whole) == category_of(some) and bool(senses[0] & senses[1])


def _each(noun: Phrase) -> Modifier | None:
    return (
        None
        if is_split(noun) or category_of(noun) not in ("Entity", "Column", *TIME_UNITS)
        else make.grouped(noun)
    )


def _valued_from_afar(value: Phrase, noun: Phrase) -> Phrase | None:
    """Across a group, a period or a ranking, or before a list: "독일 월별 매출"."""
    is_long = any(isinstance(it, By | When | Top | Several) for it in nodes_in(noun))
    return _valued(value, noun) if is_long else None


def _other_than(values: Phrase, column: Word, noun: Phrase) -> Phrase | None:
    """ "미국 외 국가의 매출"."""
    named = make.with_value(Phrase(column), values)
    return named and preceded(Without(Related(named, "with"), "except"), noun)


RULES = [
    # Values, alone or in a list.
    Rule("OneValue", "Value|Flag|Quoted", Phrase),
    Rule("Values", "OneValue|ValueList"),
    Rule("ValueList", "OneValue and|as_well_as Values", _listed),
    Rule("ValueList", "OneValue or|otherwise Values", lambda a, b: _listed(a, b, "or")),
    Rule("ValueList", "OneValue versus OneValue", lambda a, b: _listed(a, b, "versus")),
    Rule("ValueList", "OneValue ',|·' Values", _continued),
    # Nouns.
    Rule("Noun", "Entity|Column|Metric|Money|Unit|Cycle", Phrase),
    Rule("Noun", "Entity|Column plural", lambda word: Phrase(replace(word, form="s"))),
    Rule("Noun", "Someone plural?", as_entity),
    Rule("Noun", "Column '이름|명|정보'", lambda word: Phrase(word) if word.arg == "text" else None),
    Rule("Noun", "Column '여부'", lambda word: Phrase(word) if "Flag" in word.rivals else None),
    Rule("Noun", "Values named? Column", lambda value, noun: make.with_value(Phrase(noun), value)),
    Rule("Noun", "Column Values", lambda noun, value: make.with_value(Phrase(noun), value)),
    Rule("Noun", "Values named Entity", lambda value, noun: make.with_value(Phrase(noun), value)),
    Rule("Noun", "Values Entity plural?", _named_rows),
    Rule("Noun", "Entity Values", lambda noun, value: _named_rows(value, noun)),
    Rule(
        "Noun",
        "Column|Verb Unit",
        lambda date, unit: (
            having(Phrase(unit), Related(Phrase(date), "adjective"))
            if date.category == "Verb" or date.arg == "date"
            else None
        ),
    ),
    Rule("Placeholder", "Rows plural?", Phrase),
    Rule("Nominal", "Noun"),
    Rule("Manner", "Values Echo", _manner),
    Rule("Nominal", "Values|Manner Nominal|Placeholder", _valued),
    Rule("Nominal", "Verb Nominal|Placeholder", _participle),
    Rule("Nominal", "Verb '완료' Nominal|Placeholder", _participle),
    Rule("Nominal", "New Nominal", lambda word, noun: preceded(Did(word, mood="adjective"), noun)),
    Rule("Nominal", "Echo Nominal", lambda word, noun: preceded(Remark(word), noun)),
    Rule("Nominal", "Ordinal Nominal", lambda word, noun: preceded(make.nth(word), noun)),
    Rule("Nominal", "distinct Nominal", lambda noun: make.quantified(noun, "distinct")),
    Rule("Nominal", "all Nominal", lambda noun: make.quantified(noun, "all")),
    Rule(
        "Nominal",
        "'미|비' Verb|Value|Flag Nominal|Placeholder",
        lambda word, noun: preceded(_not_done(word), noun),
    ),
    Rule(
        "Nominal",
        "Values '출신|소속|소재|거주|상태' of? Nominal",
        lambda it, noun: preceded(Related(it, "adjective"), noun),
    ),
    Rule("Nominal", "Nominal figures", lambda noun: noun if is_amount(noun) else None),
    Rule(
        "Nominal",
        "Entity Rows",
        lambda noun, word: Phrase(noun) if word.text == "건" and noun.arg != "thing" else None,
    ),
    # What stands before a compound.
    Rule("NP", "Nominal"),
    Rule("NP", "our of? NP"),
    Rule("NP", "NP NP", lambda owner, noun: _owned(owner, noun, "adjective")),
    Rule("NP", "NP|Values|Among of NP", lambda owner, noun: _owned(owner, noun, "of")),
    Rule("NP", "NP|Values '에 대한|에 관한' NP", lambda owner, noun: _owned(owner, noun, "of")),
    Rule("NP", "Values NP", _valued_from_afar),
    Rule("NP", "Relative NP|Placeholder", _relative),
    Rule("NP", "Adnominal NP", preceded),
    Rule("NP", "'각' NP of? NP", lambda each, noun: preceded(_each(each), noun)),
    Rule("NP", "NounList"),
    Rule("NounList", "NP and|as_well_as|',' NP", _nouns),
    Rule("NounList", "NP ',' as_well_as NP", _nouns),
    Rule("NounList", "NP or|otherwise NP", lambda a, b: _nouns(a, b, "or")),
    Rule(
        "NounList",
        "NP versus NP",
        lambda a, b: _nouns(a, b, "versus") if is_measure(a) and is_measure(b) else None,
    ),
    Rule("Among", "NP among comma? NP", merged),
    Rule(
        "Group",
        "Group belonging",
        lambda group: group if category_of(group.what) in ("Entity", "Column") else None,
    ),
    Rule(
        "NP",
        "NP|Values of? belonging Nominal",
        lambda owner, noun: _owned(owner, noun, "of") if owner.modifiers or is_value(owner) else None,
    ),
    Rule("NP", "Values topic|object? except Column of NP", _other_than),
]
