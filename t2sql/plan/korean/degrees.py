"""Adjectives have no comparative or superlative. 가장, 보다, 순 or a count nearby says which is meant."""

from dataclasses import replace

from t2sql.language.forms import has_word
from t2sql.plan.parts import EDGE, NONE, NOUNS, Part, Reading, Rewrite, at
from t2sql.plan.periods import shifted
from t2sql.plan.rules.currencies import name_words_of
from t2sql.query.types import Period


def with_degrees(reading: Reading, parts: list[Part]) -> list[Part]:
    while adjective := next(filter(_is_adjective, parts), None):
        parts = _with_degree(reading, parts, adjective)
    return parts


def _with_degree(reading: Reading, parts: list[Part], adjective: Part) -> list[Part]:
    here, said = parts.index(adjective), reading.said(adjective)
    earlier, later = parts[:here], parts[here + 1 :]
    if at(earlier, here - 1).arg == "more":  # 더
        adjective, earlier = adjective.over(earlier[-1], adjective), earlier[:-1]
    word = next((part for part in reversed(earlier) if part.tag in ("degree", "versus")), EDGE)
    if at(later, 0).tag == "sort" and adjective.tag == "more":
        return [*earlier, _direction(adjective).over(adjective, later[0]), *later[1:]]
    if word.tag == "degree":
        return [*_without_superlative(reading, earlier, word), _rank(adjective), *later]
    if word.tag == "versus" and at(later, 0).tag == "change":
        raise reading.unfit(adjective)  # "작년보다 많이 줄어든" is not "more than last year"
    if word.tag == "versus":
        return [*_compared(reading, earlier, word, adjective), *later]
    counts = (part for part in later[:3] if "counted" in part.traits and not part.after & {"that", "with"})
    if not adjective.after and (any(counts) or at(later, 0).tag == "rank"):
        return [*earlier, _rank(adjective), *later]  # "매출 높은 국가 3곳"
    if adjective.tag == "more" and len(later) == 2 and (later[1].tag, later[1].arg) == ("span", "from"):
        return [*earlier, _direction(adjective), later[0]]  # "매출이 많은 매장부터"
    raise reading.ambiguous(adjective, [reading.words.ask(form, term=said) for form in ("most", "in_order")])


def _is_adjective(part: Part) -> bool:
    return (part.tag == "more" and "compared" not in part.traits) or (
        part.tag == "scale" and part.arg.endswith((" more", " less"))
    )


def _is_more(adjective: Part) -> bool:
    return adjective.arg == ">" or adjective.arg.endswith(" more")


def _direction(adjective: Part) -> Part:
    return adjective.but(tag="direction", arg="desc" if _is_more(adjective) else "asc")


def _rank(adjective: Part) -> Part:
    end = "most" if _is_more(adjective) else "least"
    if adjective.tag == "more":
        return adjective.but(tag="rank", arg=end)
    return adjective.but(arg=f"{adjective.arg.split()[0]} {end}")


def _without_superlative(reading: Reading, parts: list[Part], word: Part) -> list[Part]:
    """가장 may stand before the subject of its adjective: "가장 매출이 높은"."""
    index = parts.index(word)
    between = parts[index + 1 :]
    if word.arg != "most" or word.after or any(part.tag in ("by", "not") for part in between):
        raise reading.unfit(word)
    return [*parts[:index], *(part.but(marks=word.marks) for part in between[:1]), *between[1:]]


def _compared(reading: Reading, parts: list[Part], than: Part, adjective: Part) -> list[Part]:
    """ "100보다 가격이 높은" is "가격이 100보다 높은"."""
    index, op = parts.index(than), ">" if _is_more(adjective) else "<"
    standard, between = at(parts, index - 1), parts[index + 1 :]
    if standard.tag == "period" and adjective.tag == "more":
        rest = [part.but(after=part.after - {"be"}) for part in (*parts[: index - 1], *between)]
        return [standard, than.but(tag="than", after=NONE), *rest, adjective.but("compared", marks=NONE)]
    compare = adjective.but(tag="compare", arg=op).over(than, adjective)
    if adjective.tag == "scale":
        compare = compare.but(options=(adjective.arg.split()[0],))
    if not between:
        return [*parts[:index], compare]
    if len(between) == 1 and between[0].names(standard) and at(parts, index - 2).tag == "function":
        return [*parts[:index], compare]  # "평균 가격보다 가격이 높은"
    first = index - 1 - (standard.tag in ("currency", "counter"))
    if len(between) > 1 or between[0].tag not in NOUNS or at(parts, first).tag not in ("number", "function"):
        raise reading.unfit(than)
    subject = between[0].but(marks=parts[first].marks)
    return [
        *parts[:first],
        subject,
        parts[first].but(marks=subject.after),
        *parts[first + 1 : index],
        compare,
    ]


def counted_order(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "매출 낮은 순으로 5개" is the bottom five."""
    order = parts[index]
    counted = any(part.tag == "number" and "counted" in part.traits for part in parts[index:])
    if order.tag != "direction" or not counted or any(p.tag in ("rank", "compare") for p in parts):
        return None
    return [order.but(tag="rank", arg="most" if order.arg == "desc" else "least")], 1


def most_sold(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "가장 많이 팔린 상품" ranks by the quantity sold, where there is one such column."""
    rank, verb, noun = (at(parts, index + step) for step in range(3))
    schema, sold = reading.schema, reading.text[verb.start :].startswith(tuple(reading.words.phrases("sold")))
    if (rank.tag, verb.tag, noun.tag) != ("rank", "verb", "model") or not sold:
        return None
    if any(part.tag == "measure" or reading.is_quantity(part) for part in parts):
        return None
    lines = [model for model in schema.children(noun.model) if schema.reaches(model, verb.model)]
    units = [(model, column) for model in lines for column in schema.quantities(model)]
    if len(units) != 1:
        return None
    amount = verb.but(tag="column", model=units[0][0], column=units[0][1], arg="", traits=NONE, after=NONE)
    return [amount.but(marks=rank.marks), rank.but(marks=NONE, after=NONE), noun.unmarked()], 3


def commonest(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "가장 많은 사유" is the commonest one."""
    rank, terms = parts[index], [part for part in parts if part.model]
    if (rank.tag, rank.arg) != ("rank", "most") or "많" not in reading.said(rank) or len(terms) != 1:
        return None
    kind = terms[0].tag == "column" and reading.column(terms[0]).kind == "text"
    named = kind and terms[0].column in reading.schema.labels(terms[0].model)
    plain = all(part.tag in ("rank", "column", "ask", "number", "period") for part in parts)
    return (
        ([rank.but(arg="common")], 1)
        if kind and plain and not named and "많이" not in reading.said(rank)
        else None
    )


def same_year(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """In "작년 4분기 매출이 3분기보다", both are of that year."""
    part = parts[index]
    compared = any(other.tag in ("versus", "change") for other in parts)
    dated = [p.period for p in parts if p.period and not p.period.yearless and p.period.readings]
    if not (compared and dated and part.period and part.period.yearless and part.period.readings):
        return None
    own, other = part.period.readings[0], dated[0].readings[0]
    if len(dated) > 1 or dated[0].unit != part.period.unit or not (own.start and own.end and other.start):
        raise reading.unfit(part)
    years = other.start.year - own.start.year
    moved = Period(shifted(own.start, "year", years), shifted(own.end, "year", years))
    standard = at(parts, index + 1).tag == "versus"
    if moved == other or standard != (shifted(own.start, "year", years) < other.start):
        raise reading.unfit(part)  # it may be of the year before or after
    return [part.but(period=replace(part.period, readings=(moved,), yearless=False))], 1


def later_than(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "예정일보다 늦게 반납된" compares two dates."""
    date, than, timing, verb = (at(parts, index + step) for step in range(4))
    if not reading.is_time(date) or (than.tag, timing.tag, verb.tag) != ("versus", "timing", "verb"):
        return None
    order = timing.but(tag="order", marks=NONE, after=NONE)
    return [verb.but(marks=date.marks, after=NONE), order, date.but(marks=NONE, after=verb.after)], 4


def ranked_amount(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "... 상위 3개와 그 금액": a ranking shows what it ranks by anyway."""
    noun, amount = parts[index], at(parts, index + 1)
    last = index + 2 == len(parts) and amount.has("those") and amount.only("and", "comma", "those")
    ranked = [part for part in parts[:index] if part.tag == "measure" or reading.is_quantity(part)]
    if not (last and len(ranked) == 1 and any(part.tag == "rank" for part in parts)):
        return None
    money = has_word(name_words_of(reading, ranked[0]), "money")
    same = amount.tag == ("money" if money else "count") or (
        amount.names(ranked[0]) and amount.measure == ranked[0].measure
    )
    return ([noun.but(after=NONE)], 2) if same else None
