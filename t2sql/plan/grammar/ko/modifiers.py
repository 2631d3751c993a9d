"""Periods, limits, groups and orders. An `Adnominal` stands before a noun, and an `Adverbial` anywhere."""

from dataclasses import replace
from typing import Literal, cast

from t2sql.plan.chart import Rule
from t2sql.plan.grammar import constructors as make
from t2sql.plan.grammar.fiscal import fiscal_ago, fiscal_period
from t2sql.plan.grammar.ko.phrases import (
    as_entity,
    counter_of,
    has_tie,
    is_amount,
    is_split,
    is_value,
    kind_of,
    said_about,
)
from t2sql.plan.meaning import (
    Bands,
    By,
    Dated,
    Elapsed,
    Joined,
    Limit,
    Modifier,
    Nth,
    Phrase,
    Related,
    Remark,
    Several,
    Sorted,
    Tie,
    Top,
    Total,
    When,
    Word,
    category_of,
    having,
    is_measure,
    word_of,
)

MANY_ROWS = 100  # no one means that many rows of each thing without saying 건 or 개


def _periods(first: Word, conjunction: make.Conjunction, rest: When) -> When | None:
    is_mixed = len(rest.periods) > 1 and rest.conjunction != conjunction
    if is_mixed or first.category != rest.periods[0].category or make.is_open_ended(first):
        return None
    return When((first, *rest.periods), conjunction)


def _amount(number: Word, unit: Word | None = None) -> Limit | None:
    if unit and number.number and (number.number.counted or number.number.percent):
        return None
    return Limit("=", number, unit.arg if unit else "")


def is_decade(limit: Modifier) -> bool:
    """30대 are thirty machines, or people in their thirties."""
    number = word_of(limit).number
    return counter_of(limit) == "대" and bool(number and number.value in range(10, 100, 10))


def _decade(word: Word) -> Modifier | None:
    low = Limit(">=", word, "year", "age")
    if not (word.number and is_decade(low)):
        return None
    return Joined(
        "and", (low, low._replace(op="<=", bound=make.number_word(word, int(word.number.value) + 9)))
    )


def _range(low: Limit, high: Limit) -> Joined | None:
    """In "3~5만 원", the 3 may be of ten thousands too."""
    first, last = (word_of(it).number for it in (low, high))
    if (
        not (first and last)
        or first.value >= last.value
        or (last.scaled and not first.scaled)
        or is_decade(high)
    ):
        return None
    return make.between(low, high) if low.unit in ("", high.unit) or not high.unit else None


def _both_limits(low: Modifier, high: Modifier) -> Modifier | None:
    if not (isinstance(low, Limit) and isinstance(high, Limit) and (low.op[0], high.op[0]) == (">", "<")):
        return None
    return Joined(
        "and", (low._replace(unit=low.unit or high.unit), high._replace(unit=high.unit or low.unit))
    )


def limits_in(said: Modifier) -> tuple[Limit, ...]:
    """One, or the two ends of a range."""
    return tuple(
        it for it in (said.modifiers if isinstance(said, Joined) else (said,)) if isinstance(it, Limit)
    )


def of_rows(limit: Modifier) -> Modifier | None:
    """With no column named, only its unit says what a limit is about."""
    return limit if any(it.unit for it in limits_in(limit)) else None


def limited(noun: Phrase, limit: Modifier) -> Phrase | None:
    """Rows are counted only by a counter or a small number: "보조금 1만 이상" is about money."""
    limits, counter, head = limits_in(limit), counter_of(limit), noun.head
    if category_of(noun) == "Entity":
        number = word_of(limits[-1]).number
        if number and (limits[-1].unit or not (counter or number.value < MANY_ROWS)):
            return None
        counted = make.total("count" if counter else "either", noun)
        return counted and having(counted, *limits)
    if any(isinstance(it, Limit | Top) for it in noun.modifiers):
        return None
    if category_of(noun) == "Column" and counter and isinstance(head, Word):
        noun = noun._replace(head=replace(head, form="s"))
    return (
        having(noun, *limits)
        if is_measure(noun) or category_of(noun) == "Column" or isinstance(head, Elapsed)
        else None
    )


def tested(noun: Phrase, limit: Modifier) -> Modifier | None:
    made = limited(noun, limit)
    return made and Related(made, "with")


def _group(what: Phrase) -> Modifier | None:
    items = what.head.items if isinstance(what.head, Several) else (what,)
    if is_split(what) or any(map(is_measure, items)) or any(category_of(it) == "Rows" for it in items):
        return None
    said = [it for item in (what, *items) for it in item.modifiers]
    if any(isinstance(it, When) or has_tie(it, "named") for it in said):
        return None
    is_bare = all(category_of(it) == "Entity" for it in items)
    if not is_bare and any(not _is_owner(it) for it in said):
        return None  # "독일 월별 매출" is Germany's revenue
    return make.grouped(what)


def _is_owner(modifier: Modifier) -> bool:
    """Of a column or a date, as in "고객 국가별" and "첫 주문 월별"."""
    if not (isinstance(modifier, Related) and category_of(modifier.other) in ("Entity", "Verb", "Column")):
        return False
    said = modifier.other.modifiers
    return all(isinstance(it, Nth) for it in said) and modifier.tie == (
        "of" if said and category_of(modifier.other) == "Entity" else "adjective"
    )


def _side_by_side(values: Phrase) -> Modifier | None:
    """ "독일과 프랑스 각각"."""
    head = values.head
    if not isinstance(head, Several) or head.conjunction == "or":
        return None
    return Related(Phrase(head._replace(conjunction="versus")), "adjective")


def left_out(other: Phrase) -> Modifier | None:
    if is_split(other) or is_measure(other) or any(isinstance(it, When) for it in said_about(other)):
        return None
    if category_of(other) == "Column" and not other.modifiers:
        return None
    return make.negated(restriction(other), "except")


def restriction(other: Phrase) -> Modifier | None:
    """A noun phrase as something said of the rows."""
    if category_of(other) == "Rows" and len(other.modifiers) == 1:
        return other.modifiers[0]
    tie: Tie = "be" if is_value(other) else "with" if category_of(other) == "Column" else "for"
    return make.related(other._replace(quantifier=""), tie)


def _only(other: Phrase) -> Modifier | None:
    is_bare = not (other.modifiers or is_value(other))
    return None if is_bare or is_split(other) or is_measure(other) else restriction(other)


def _sorted(by: Phrase | None, direction: str) -> Sorted | None:
    if by and (by.modifiers or isinstance(by.head, Several)):
        return None
    if by and category_of(by) == "Entity":
        by = Phrase(Total("either", by))
    return Sorted(by, cast(Literal["asc", "desc", "alphabet"], direction))


def _by_adjective(by: Phrase | None, word: Word) -> Sorted | None:
    direction, scale = word.arg.split()
    if by is None and scale not in ("many", "high", "size"):
        return None
    return None if by and scale in ("count", "popular") else _sorted(by, direction)


def _bands(of: Phrase | None, limits: tuple[Modifier, ...]) -> Modifier | None:
    """Each band holds its lower edge and not its upper one."""
    bounds = [it for each in limits for it in limits_in(each)]
    values = [number.value for it in bounds if (number := word_of(it).number)]
    ops = [it.op for it in bounds]
    if ops != ["<", ">="] * (len(bounds) // 2) or values[::2] != values[1::2] or values != sorted(values):
        return None
    of = of or Phrase(replace(word_of(bounds[0]), category="Rows"))
    return None if is_split(of) else By(Phrase(Bands(of, tuple(bounds[::2]))), "group")


def _band_width(of: Phrase, width: Limit) -> Modifier | None:
    number = word_of(width).number
    if not (number and number.value > 0 and is_amount(of)) or is_split(of):
        return None
    return By(Phrase(Bands(of, (width,), number.value)), "group")


RULES = [
    # Periods.
    Rule("OnePeriod", "Period|Weekdays"),
    Rule("OnePeriod", "fiscal Period", fiscal_period),
    Rule("OnePeriod", "fiscal Period Period", fiscal_period),
    Rule("OnePeriod", "Period '회계 연도|회계 년도' Period?", fiscal_period),
    Rule("OnePeriod", "Fiscal", fiscal_ago),
    Rule("Periods", "OnePeriod", lambda word: When((word,))),
    Rule("Periods", "PeriodList"),
    Rule("PeriodList", "OnePeriod and|as_well_as|',' Periods", lambda a, rest: _periods(a, "and", rest)),
    Rule("PeriodList", "OnePeriod or|otherwise Periods", lambda a, rest: _periods(a, "or", rest)),
    Rule("PeriodList", "OnePeriod versus Periods", lambda a, rest: _periods(a, "versus", rest)),
    Rule("When", "Periods of|topic|basis?", lambda when: when._replace(tie="for")),
    Rule("When", "Periods during of?"),
    Rule(
        "When",
        "Period '이내|이내에|내에|안에'",
        lambda word: When((word,)) if word.text[:2] in ("최근", "지난") else None,
    ),
    Rule("When", "Periods as_of of?", lambda when: when._replace(tie="as_of")),
    Rule(
        "When",
        "PeriodList during? '모두|둘 다|다'",
        lambda when: when._replace(conjunction="both") if when.conjunction == "and" else None,
    ),
    Rule("When", "PeriodList '각각' of?", lambda when: when._replace(conjunction="versus")),
    # Limits.
    Rule("Amount", "Number Measurement?", _amount),
    Rule(
        "Amount",
        "Measurement Number",
        lambda unit, number: (
            _amount(number, unit) if len(unit.text) == 1 and not unit.text.isalpha() else None
        ),
    ),
    Rule(
        "OneLimit",
        "Amount '어치'? Bound",
        lambda amount, word: (
            None if is_decade(amount) and word.arg in (">", "<=") else amount._replace(op=word.arg)
        ),
    ),
    Rule("Limit", "OneLimit"),
    Rule("Limit", "Compare Amount", lambda word, amount: amount._replace(op=word.arg)),
    Rule("Limit", "Compare OneLimit", lambda word, limit: limit if limit.op == word.arg else None),
    Rule("Limit", "Amount '~|-|에서|부터' Amount '사이|까지'?", _range),
    Rule("Limit", "Amount and Amount '사이'", _range),
    Rule("Limit", "OneLimit ',|이고'? OneLimit", _both_limits),
    Rule("Limit", "Number", _decade),
    Rule("Adnominal", "Limit '의|짜리'?", of_rows),
    Rule("Adnominal", "Amount '짜리'", of_rows),
    Rule(
        "Adnominal",
        "Number Column",
        lambda number, column: (
            Related(Phrase(column, (Limit("=", number),)), "with")
            if column.arg == "number" and column.start == number.end
            else None
        ),
    ),
    # Groups.
    Rule("Group", "NP each split?", _group),
    Rule("Group", "NP basis split", _group),
    Rule("Group", "Unit|Cycle as split", lambda unit: By(Phrase(unit), "group")),
    Rule("Group", "Column basis", lambda word: _group(Phrase(word)) if word.arg == "text" else None),
    Rule("Group", "Every", lambda word: By(Phrase(word), "group")),
    Rule(
        "Group",
        "Unit '말 기준|말별|말 기준으로'",
        lambda word: None if word.arg == "week" else By(Phrase(word), "group"),
    ),
    Rule("Limits", "Limit ',' Limit", lambda a, b: (a, b)),
    Rule("Limits", "Limit ',' Limits", lambda a, rest: (a, *rest)),
    Rule("Group", "NP? Limits '구간' each|as split?", _bands),
    Rule("Group", "NP Amount '단위|간격' '구간'? each", _band_width),
    Rule(
        "Per",
        "NP '1명|한 명|1인|1개|한 개|하나|1건|한 건|1곳|한 곳'? '당'",
        lambda what: (
            make.grouped(what, "per")
            if category_of(what) in ("Entity", "Unit") and not what.modifiers
            else None
        ),
    ),
    Rule("Per", "PerPerson", lambda word: (it := as_entity(word)) and By(it, "per")),
    # Orders.
    Rule("Order", "NP? subject? More in_order", _by_adjective),
    Rule(
        "Order",
        "NP in_order",
        lambda by: (
            _sorted(by, "desc" if is_measure(by) else "asc")
            if is_measure(by) or kind_of(by) in ("text", "date")
            else None
        ),
    ),
    Rule("Order", "NP? basis|as? Direction as?", lambda by, word: _sorted(by, word.arg)),
    Rule("Sorting", "Order sorted?"),
    # All that may be said of a whole phrase, before it or after.
    Rule("Exception", "NP|Values topic|object? except", left_out),
    Rule("Exception", "Periods topic|object? except", lambda when: make.negated(when, "except")),
    Rule("Only", "NP|Values only", _only),
    Rule("Only", "Relative '경우' '만|에|의|에만'"),
    Rule("Only", "NP of '경우' '만|에|에만'?", _only),
    Rule("Basis", "Column basis", lambda word: Dated(Phrase(word)) if word.arg == "date" else None),
    Rule("Basis", "Verb basis", lambda word: Dated(Phrase(word))),
    Rule("Adverbial", "When|Group|Exception|Basis|Sorting"),
    Rule("Adverbial", "Remark", Remark),
    Rule("Adverbial", "ValueList '각각|별' of|as?", _side_by_side),
    Rule(
        "Adverbial",
        "Measurement '단위'? as",
        lambda word: None if "Unit" in word.rivals and word.arg != "hour" else Remark(word),
    ),
    Rule("Adnominal", "Adverbial comma?"),
]
