"""Phrases that ask for a number."""

from dataclasses import replace
from typing import cast

from t2sql.plan.chart import Rule
from t2sql.plan.grammar import constructors as make
from t2sql.plan.grammar.ko.modifiers import restriction
from t2sql.plan.grammar.ko.nouns import is_same_rows
from t2sql.plan.grammar.ko.phrases import (
    bare,
    core_of,
    doubt,
    in_order,
    is_amount,
    is_dated,
    is_exception,
    is_parallel,
    is_split,
    is_value,
    kind_of,
    preceded,
    said_about,
    start_of,
    tops_in,
)
from t2sql.plan.meaning import (
    TIME_UNITS,
    By,
    Computed,
    Did,
    Elapsed,
    Modifier,
    Movement,
    Nth,
    Phrase,
    Portion,
    Related,
    Remark,
    Several,
    Total,
    When,
    Window,
    Without,
    Word,
    category_of,
    having,
    is_measure,
    is_time,
    nodes_in,
    parted,
    word_of,
)

_SAME = {"동월": "month", "같은 달": "month", "동분기": "quarter", "같은 분기": "quarter"}


def aggregate(function: str, of: Phrase) -> Phrase | None:
    """The 총 or 합계 of a total is that total."""
    if isinstance(of.head, Total) and of.head.function == "money" and function in ("total", "sum"):
        return of
    if isinstance(of.head, Total) and of.head.function in ("count", "sum", "total") and function == "sum":
        return of
    if (
        category_of(of) in (*TIME_UNITS, "Rows")
        or is_value(of)
        or isinstance(of.head, Portion | Movement | Window)
    ):
        return None
    if category_of(of) == "Entity" and function != "total" and kind_of(of) != "money":
        return None
    return in_order(make.total(function, of))


def _after(of: Phrase, function: Word) -> Phrase | None:
    """ "주문 합계" may be a count or an amount."""
    if function.arg == "sum" and kind_of(of) == "event":
        return make.total("count", having(of, doubt(word_of(of.head), "count", "amount")))
    is_of_totals = is_measure(of) and is_split(of) and function.arg != "sum"
    return None if function.arg == "total" or is_of_totals else aggregate(function.arg, of)


def _over_groups(of: Phrase, function: Word) -> Phrase | None:
    """ "월별 매출의 평균" is that of the months' totals."""
    groups, rest = parted(of.modifiers, lambda it: isinstance(it, By))
    if not is_measure(of) or len(groups) != 1 or function.arg in ("sum", "total"):
        return None
    return make.total(function.arg, of._replace(modifiers=(By(cast(By, groups[0]).what, "per"), *rest)))


def _functions(first: Word, other: Word, of: Phrase) -> Phrase | None:
    items = [aggregate(it.arg, Phrase(of.head)) for it in (first, other)]
    return Phrase(Several((items[0], items[1]), "and"), of.modifiers) if items[0] and items[1] else None


def counted(of: Phrase) -> Phrase | None:
    if isinstance(of.head, Several):
        return make.total("count", of) if all(map(_is_countable, of.head.items)) else None
    return in_order(make.total("count", of)) if _is_countable(of) else None


def _is_countable(phrase: Phrase) -> bool:
    return category_of(phrase) in ("Entity", "Column", "Rows", "Value", "Flag")


def cases(word: Word, *said: Modifier) -> Phrase:
    """건수 counts the rows that the other words are about."""
    return Phrase(Total("count", Phrase(replace(word, category="Rows"), said)))


def _per(per: By, of: Phrase) -> Phrase | None:
    """당 asks for an average, whether or not 평균 is said. It is of totals, or of their own column."""
    head = of.head
    if not (isinstance(head, Total) and head.function in ("avg", "median", "min", "max", "percentile")):
        made = make.total("avg", of) if is_measure(of) else None
        return made and in_order(having(made, per))
    if category_of(head.of) not in ("Column", "Money") or category_of(per.what) != "Entity":
        return in_order(having(of, per))
    models = [{it.model for it in word_of(each.head).referents} for each in (head.of, per.what)]
    if models[0] & models[1] or (not models[0] and kind_of(per.what) != "thing"):
        return in_order(make.modified(of, Related(per.what, "of")))
    summed = Phrase(Total("implied", Phrase(head.of.head)), head.of.modifiers)
    return in_order(having(of._replace(head=head._replace(of=summed)), per))


def _periodic(unit: Word, function: Word, of: Phrase) -> Phrase | None:
    """월평균."""
    made = make.total("avg", of) if function.arg == "avg" and not is_split(of) else None
    return made and having(made, By(Phrase(unit), "every"))


def _computed(left: Phrase, operator: str, right: Phrase) -> Phrase | None:
    first, second = sorted((left, right), key=start_of)
    if not (is_amount(left) and is_amount(right) and is_parallel(first._replace(quantifier=""), second)):
        return None
    if any(is_split(it) or isinstance(it.head, Several) for it in (left, right)):
        return None
    return Phrase(Computed(left, operator, right))


def added(phrase: Phrase) -> Phrase | None:
    head = phrase.head
    if not (isinstance(head, Several) and head.conjunction == "and" and len(head.items) == 2):
        return None
    made = _computed(head.items[0], "+", head.items[1])
    return made and having(made, *phrase.modifiers)


def _share(of: Phrase, word: Word) -> Phrase | None:
    """With no whole named, its one condition is the part: "web 매출 비중"."""
    if isinstance(of.head, Total) and of.head.function not in ("count", "sum", "total", "money"):
        return None
    core, said = core_of(of), said_about(of)
    part, outer = parted(said, lambda it: not isinstance(it, By | When | Remark) and not is_exception(it))
    groups = [it for it in outer if isinstance(it, By) and not is_time(it)]
    if len(part) > 1 or is_value(of) or (part and groups and start_of(part) < start_of(groups[0])):
        return None
    if part and is_dated(part) and kind_of(core) != "thing" and isinstance(part[0], Did | Without):
        return None  # "작년에 해지된 계약 비율" may be of last year's contracts, or of all
    if part and any(isinstance(it, By) for it in nodes_in(part)):
        return None
    made = make.portion(word, bare(of), *part)
    return made and in_order(having(made, *outer))


def share_in(whole: Phrase, some: Phrase, word: Word) -> Phrase | None:
    """ "매출 중 web 비중", "작년 고객 중 올해도 주문한 고객의 비율"."""
    if is_split(some) or any(tops_in(whole.modifiers)):
        return None
    core = core_of(some)
    if is_value(some) or category_of(some) == "Verb":
        part: tuple[Modifier | None, ...] = (
            Did(word_of(some)) if category_of(some) == "Verb" else restriction(some),
        )
    elif is_same_rows(core_of(whole), core) or category_of(core) == "Rows":
        part = said_about(some)
    elif is_amount(some) and not some.modifiers:
        return Phrase(Computed(some, "/", Phrase(whole.head)), whole.modifiers) if is_amount(whole) else None
    else:
        part = (restriction(some) if some.modifiers and not is_measure(some) else None,)
    if not part or None in part or all(isinstance(it, When) for it in part):
        return None
    return make.portion(word, whole, *(it for it in part if it))


def _share_by(whole: Phrase, group: By, word: Word) -> Phrase | None:
    """ "매출의 채널별 비중"."""
    made = None if is_value(whole) or is_split(whole) else make.portion(word, whole)
    is_plain = all(isinstance(it, When) for it in said_about(whole))
    return made and (having(made, group) if is_plain else None)


def _rate(said: Word, word: Word) -> Phrase | None:
    if said.category == "Verb" and not said.rivals.isdisjoint(("Value", "Flag", "Entity")):
        return None
    if word.text == "비율" and said.category != "Verb":
        return make.portion(word, None, Related(Phrase(said), "be"))
    return make.portion(word, None, Did(said) if said.category == "Verb" else Related(Phrase(said), "be"))


def changed(word: Word, of: Phrase, base: Word | None = None) -> Phrase | None:
    """`base` is what it is set against: a period, or one so much earlier."""
    if isinstance(of.head, Movement | Portion | Window) or not (is_amount(of) or category_of(of) == "Entity"):
        return None
    made = make.movement(word, of._replace(quantifier=""))
    return made and (against(base, made) if base else made)


def against(base: Word, of: Phrase) -> Phrase | None:
    """ "전년 대비 매출" shows both. "전년 대비 매출 증가율" is measured against it."""
    head, is_stated = of.head, base.category == "Period"
    if isinstance(head, Movement) and not head.grain:
        made = (
            make.modified(of, When((base,))) if is_stated else of._replace(head=head._replace(grain=base.arg))
        )
    else:
        made = make.window(of, "earlier", 1, base.arg) if is_amount(of) and not is_stated else None
    # "전년 동월" is said of months, whether or not they are asked for.
    unit = next((unit for ending, unit in _SAME.items() if base.text.endswith(ending)), "")
    if made and unit:
        made = having(made, By(Phrase(replace(base, category="Unit", arg=unit)), "group"))
    return in_order(made)


def running(of: Phrase) -> Phrase | None:
    return None if isinstance(of.head, Window) else make.window(of._replace(quantifier=""), "running")


def _trend(of: Phrase, word: Word) -> Phrase | None:
    if not (is_amount(of) or category_of(of) == "Entity"):
        return None
    is_timed = any(isinstance(it, By) and is_time(it) for it in nodes_in(of))
    return of if is_timed else make.modified(of, By(Phrase(word), "each"))


def elapsed(events: tuple[Phrase | None, Phrase], word: Word) -> Phrase:
    return Phrase(Elapsed(word, word.arg, *events))


def _percentile(of: Phrase, number: Word) -> Phrase | None:
    return in_order(make.percentile(number, of)) if is_amount(of) else None


def _cohorts(unit: Word, word: Word) -> Phrase:
    """A "월별 코호트" is the month of the first event."""
    return Phrase(replace(unit, category="Unit"), (Related(Phrase(word, (Nth(word, 1),)), "of"),))


def _first_in(first: Word, event: Word, unit: Word) -> Phrase | None:
    """ "첫 구매 월"."""
    source = Phrase(event, (make.nth(first),))
    return None if "Entity" in event.rivals else having(Phrase(unit), Related(source, "adjective"))


def _new_or_returning(word: Word, who: Word) -> By:
    return By(Phrase(replace(word, category="Returning", arg=""), (Related(Phrase(who), "of"),)), "each")


RULES = [
    Rule("Nominal", "Function Nominal", lambda word, of: aggregate(word.arg, of)),
    Rule("Nominal", "Nominal count", counted),
    Rule("NP", "NP|Among of? Function", _after),
    Rule("NP", "NP of Function", _over_groups),
    Rule("Nominal", "Function and|',' Function Nominal", _functions),
    Rule("NP", "NP of? Function and|',' Function", lambda of, a, b: _functions(a, b, of)),
    Rule("NP", "NP|Among|Values of? '총'? count", counted),
    Rule(
        "NP",
        "NP|Among of? '총'? times",
        lambda of: counted(of) if kind_of(of) in ("event", "money") or category_of(of) == "Rows" else None,
    ),
    Rule("NP", "NP '종류|가짓' count", lambda of: counted(of._replace(quantifier="distinct"))),
    Rule("Noun", "Cases", cases),
    Rule(
        "Noun",
        "Recent Column",
        lambda _, word: make.total("max", Phrase(word)) if word.arg == "date" else None,
    ),
    Rule(
        "NP",
        "NP of? sum_of_money",
        lambda of: (
            in_order(make.total("sum", of)) if kind_of(of) in ("event", "money") or is_amount(of) else None
        ),
    ),
    Rule(
        "Noun",
        "Verb '금액|액|총액'",
        lambda verb: None if "Entity" in verb.rivals else Phrase(Total("money", Phrase(verb))),
    ),
    Rule("Nominal", "Function Unit|Every '별'? Nominal", lambda word, unit, of: _periodic(unit, word, of)),
    Rule("NP", "Per NP", _per),
    Rule("Nominal", "Unit|Every Function Nominal", _periodic),
    Rule("NP", "NP of? Unit Function", lambda of, unit, word: _periodic(unit, word, of)),
    Rule("NP", "NP of? Number '번째'? percentile", _percentile),
    Rule("NP", "NP of? 'p' Number", _percentile),
    # Arithmetic.
    Rule("NP", "NP '대비' NP of? Share", lambda whole, part, _: _computed(part, "/", whole)),
    Rule("NP", "NP object NP as '나눈' '값|비율'", lambda a, b: _computed(a, "/", b)),
    Rule("NP", "NP '에서' NP object '뺀' '값|금액'", lambda a, b: _computed(a, "-", b)),
    Rule("NP", "NP and NP of? '차이'", lambda a, b: None if is_dated((a, b)) else _computed(a, "-", b)),
    Rule("NP", "NounList of Function", lambda both, word: added(both) if word.arg == "sum" else None),
    # Shares.
    Rule("Noun", "Manner Share", lambda values, word: make.portion(word, None, Related(values, "be"))),
    Rule("NP", "NP of? Share", _share),
    Rule("NP", "NP of? Group Share", _share_by),
    Rule("NP", "NP among Group Share", _share_by),
    Rule("Part", "NP|Values|Moment"),
    Rule("NP", "NP among|'에서' comma? Part of? Share", share_in),
    Rule("NP", "NP among|'에서' Part subject '차지하는|차지한' Share", share_in),
    Rule(
        "NP",
        "Part subject NP among|'에서' '차지하는|차지한' Share",
        lambda some, whole, word: share_in(whole, some, word),
    ),
    Rule(
        "NP",
        "NP among Relative Share",
        lambda whole, said, word: None if any(tops_in(whole)) else make.portion(word, whole, said),
    ),
    Rule("Noun", "Value|Flag|Verb Rate", _rate),
    # Change over time.
    Rule("Base", "Earlier|Period than"),
    Rule("Base", "Offset"),
    Rule("NP", "NP of? Base? Change", lambda of, base, word: changed(word, of, base)),
    Rule("NP", "Base NP", against),
    Rule("Nominal", "Running Nominal", lambda _, of: running(of)),
    Rule("NP", "NP of? Running '합|합계'?", lambda of, _: running(of)),
    Rule(
        "NP",
        "NP of? Number Measurement '이동 평균'",
        lambda of, size, unit: make.moving_average(size, unit, of),
    ),
    Rule("Nominal", "Number Measurement '이동 평균' Nominal", make.moving_average),
    Rule("NP", "NP of? Trend", _trend),
    Rule("NP", "NP of? Group Trend", lambda of, group, _: preceded(group, of) if is_time(group) else None),
    # Elapsed time.
    Rule("Moment", "Verb", Phrase),
    Rule("Moment", "Column", lambda word: Phrase(word) if word.arg == "date" else None),
    Rule("Events", "Moment since|'후|이후' Moment '까지|되기까지|하기까지'", lambda a, b: (a, b)),
    Rule("Events", "Moment and Moment '사이|간'", lambda a, b: (a, b)),
    Rule("Events", "Verb '까지|되기까지|하기까지|하는 데|되는 데|에'", lambda end: (None, Phrase(end))),
    Rule("Nominal", "Events '의|걸린|걸리는|소요된'? Span", elapsed),
    Rule(
        "Nominal",
        "Events '의|걸린|걸리는|소요된'? Function Span",
        lambda events, function, word: make.total(function.arg, elapsed(events, word)),
    ),
    Rule(
        "Nominal",
        "Verb Span",
        lambda end, word: elapsed((None, Phrase(end)), word) if "소요" in word.text else None,
    ),
    # Cohorts.
    Rule("Cohorts", "Unit|Every '별'? Cohort", _cohorts),
    Rule(
        "Cohorts",
        "Noun|NP Cohort",
        lambda unit, _: unit if category_of(unit) == "Unit" and unit.modifiers else None,
    ),
    Rule("Group", "Cohorts each?", lambda unit: By(unit, "group")),
    Rule(
        "Noun",
        "Entity? Retention",
        lambda who, word: Phrase(word, (Related(Phrase(who), "adjective"),) if who else ()),
    ),
    Rule("Noun", "Ordinal Verb Unit", _first_in),
    Rule("Group", "Returning Entity each|as? split?", _new_or_returning),
    Rule(
        "Group",
        "New Entity and|versus|'/|·' '기존|재구매' Entity each|as split?",
        lambda word, who, _: _new_or_returning(word, who),
    ),
]
