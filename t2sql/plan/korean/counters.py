"""A number with its counter, which may say what is measured: "150분", "850쪽", "30대"."""

from decimal import Decimal
from itertools import pairwise
from typing import cast

from t2sql.catalog.roles import naming
from t2sql.language.forms import has_verb, name_words, singular
from t2sql.plan.parts import EDGE, NONE, NOUNS, Part, Reading, Rewrite, at
from t2sql.plan.rules.currencies import name_words_of

# Of each unit, how many of the smallest of its kind it holds.
_SIZES = (
    {"ms": 1, "millisecond": 1, "second": 1000, "minute": 60_000, "hour": 3_600_000, "day": 86_400_000},
    {"night": 1, "day": 1},
    {"m": 1, "meter": 1, "kilometer": 1000},
    {"g": 1, "gram": 1, "kilogram": 1000, "ton": 1_000_000},
)


def recent(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "최근 30일 이내" and "5월 한 달 동안" say no more than their periods."""
    period, following = parts[index], at(parts, index + 1)
    if not period.period or following.marks:
        return None
    bounded = all(reading.start and reading.end for reading in period.period.readings)
    within = reading.said(following) in reading.words.phrases("within") and bounded and not period.period.unit
    whole = (following.tag, following.arg) == ("whole", period.period.unit)
    return ([period.but(after=following.after)], 2) if within or whole else None


def delay(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """Puts "주문 후 3일 이내에 배송된" in the order that `elapsed.delay` reads."""
    anchored = at(parts, index + 1).tag in ("order", "span") and parts[index + 1].arg in (">", "from")
    here = index + 2 * anchored
    number, unit, compare, verb = (at(parts, here + step) for step in range(4))
    if number.tag != "number" or compare.tag != "compare" or _unit(unit) not in ("day", "hour", "minute"):
        return None
    if verb.tag != "verb" or not verb.column or (not anchored and _is_subject(reading, at(parts, index - 1))):
        return None
    if not anchored and _unit(unit) == "day" and _may_be_from_today(reading, verb):
        words = [reading.words.phrases("calendar", "words", side)[0] for side in ("past", "next")]
        raise reading.ambiguous(number, [f"{word} {reading.said(number)}" for word in words])
    found = [
        verb.but(marks=parts[index].marks, after=NONE),
        number.but(tag="limit", arg=compare.arg, marks=NONE),
        unit.but(tag="elapsed", arg=_unit(unit)),
        *([parts[index + 1].but(tag="order", arg=">"), parts[index]] if anchored else []),
    ]
    marks = verb.after or frozenset({"that"})
    following = [part.but(marks=marks) for part in parts[here + 4 : here + 5]]
    return [*found[:-1], found[-1].but(after=marks), *following], here + 4 - index + len(following)


def _may_be_from_today(reading: Reading, verb: Part) -> bool:
    planned = naming.is_planned(reading.column(verb))
    return planned or reading.schema.is_entity(verb.model) or not has_verb(name_words(verb.column), "later")


def lasted(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "2시간 넘게 지속된" is "지속 시간이 2시간 넘는", where a column has that name."""
    number, counter, compare, verb = (at(parts, index + step) for step in range(4))
    if number.tag != "number" or not _unit(counter) or compare.tag != "compare":
        return None
    if (
        _is_subject(reading, at(parts, index - 1))
        or not reading.is_quantity(verb)
        or "that" not in verb.after
    ):
        return None
    return [
        verb.but(marks=number.marks, after=NONE),
        number.unmarked(),
        counter,
        compare.but(after=verb.after),
    ], 4


def measured(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """The number is turned into its column's unit. With no column named, the unit picks one."""
    number, counter, before = parts[index], at(parts, index + 1), at(parts, index - 1)
    if number.tag != "number" or counter.marks or number.traits - {"scaled"} or not (unit := _unit(counter)):
        return None
    if before.tag == "span" and at(parts, index - 2).tag == "number":  # the end of a range
        before = at(parts, index - 3).but(after=NONE)
    named = _is_subject(reading, before)
    if counter.tag == "unit" and not named:
        return None
    column = before if named else _column_in(reading, parts[index:], number, unit)
    factor = factor_of(reading, column, unit)
    compared = at(parts, index + 2).tag in ("compare", "span") or "that" in counter.after
    if not factor or not (named or compared or reading.text[counter.end :].startswith("짜리")):
        raise reading.unfit(number.over(number, counter))
    value = Decimal(cast(int, number.values[0])) * factor[0] / factor[1]
    amount = number.but(values=(int(value) if value == int(value) else value,)).over(number, counter)
    return ([amount] if named else [column, amount.unmarked()]), 2


def _unit(part: Part) -> str:
    return (
        part.arg if part.tag == "counter" or (part.tag, part.arg, part.model) == ("unit", "day", "") else ""
    )


def _is_subject(reading: Reading, part: Part) -> bool:
    return (reading.is_quantity(part) or part.tag == "measure") and part.after <= {"be", "topic", "object"}


def _column_in(reading: Reading, later: list[Part], number: Part, unit: str) -> Part:
    model = next((part.model for part in later if part.tag in NOUNS), "")
    names = reading.schema.model(model).columns if model else ()
    columns = [number.but(tag="column", model=model, column=name, values=(), after=NONE) for name in names]
    fitting = [c for c in columns if reading.is_quantity(c) and factor_of(reading, c, unit)]
    if len(fitting) > 1:
        said = reading.said(number)
        raise reading.ambiguous(number, [f"{reading.name(model, c.column)} {said}" for c in fitting])
    return at(fitting, 0)


def factor_of(reading: Reading, amount: Part, unit: str) -> tuple[int, int] | None:
    """As a fraction. None if the amount is not known to be in a unit of that kind."""
    if amount is EDGE:
        return None
    words = list(map(singular, name_words_of(reading, amount)))
    described = name_words(reading.column(amount).description) if amount.column else ()
    words += [singular(word) for before, word in pairwise(described) if before == "in"]
    kinds = [sizes for sizes in _SIZES if unit in sizes] or [{unit: 1}]
    found = (
        (sizes[unit], sizes[name]) for w in words for sizes in kinds for name in sizes if singular(name) == w
    )
    return next(found, None)


def decade(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "30대 고객" are 30 to 39 years old."""
    number, before = parts[index], at(parts, index - 1)
    if (
        number.tag != "number"
        or not reading.said(number).endswith("0대")
        or number.values[0] not in range(91)
    ):
        return None
    later = (part for part in parts[index + 1 : index + 3] if part.tag == "model")
    person = next((part for part in later if naming.is_person(reading.schema.model(part.model))), None)
    if (
        not person
        or number.after - {"of", "that"}
        or parts[index + 1].tag == "compare"
        or before.tag == "rank"
    ):
        return None
    ages = reading.schema.scale_columns(person.model, "age")
    if len(ages) != 1:
        raise reading.unfit(number)
    low = cast(int, number.values[0])
    age = number.but(tag="column", model=person.model, column=ages[0], values=(), traits=NONE, after=NONE)
    return [age, number.but(tag="limit", arg="between", values=(low, low + 9), traits=NONE, marks=NONE)], 1


def bounded(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "적어도 5건" is "5건 이상", and may be said with it."""
    bound, number = parts[index], at(parts, index + 1)
    if bound.tag != "bound":
        return None
    if number.tag != "number" or number.marks:
        raise reading.unfit(bound)
    run = parts[index + 1 : index + 2 + (at(parts, index + 2).tag in ("currency", "counter", "unit"))]
    following = at(parts, index + 1 + len(run))
    closed = (following.tag, following.arg) == ("compare", bound.arg)
    compare = [] if closed else [bound.but(tag="compare", marks=NONE, after=run[-1].after)]
    found = [run[0].but(marks=bound.marks), *run[1:]]
    return [*found[:-1], found[-1].but(after=NONE), *compare], 1 + len(run)


def exactly(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "주문이 1건인 고객", "객실이 1개만 있는 숙소"."""
    number, noun = parts[index], at(parts, index - 1)
    counted = number.tag == "number" and "counted" in number.traits and noun.tag in (*NOUNS, "count")
    said = reading.text[number.end :].startswith(("인", "뿐", "만")) or number.has("object")
    if not (counted and said and number.only("be", "object") and number.after & {"that", "with"}):
        return None
    return [number.but(tag="limit", arg="=", after=number.after - {"only"})], 1


def number_range(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "30~39", "30에서 39까지"."""
    low, joint, high, end = (at(parts, index + step) for step in range(4))
    if (low.tag, joint.tag, high.tag) != ("number", "span", "number") or joint.arg == "to":
        return None
    closed = end.tag == "between" or (end.tag, end.arg) == ("span", "to")
    if not closed and joint.arg == "from":
        return None
    return [low, high, (end if closed else high).but(tag="between")], 3 + closed
