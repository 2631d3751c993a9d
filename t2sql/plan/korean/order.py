"""Word order and particles that the shared rules would take for something else."""

from itertools import pairwise

from t2sql.plan.parts import NONE, Part, Reading, Rewrite, at

_OF, _WITH = frozenset({"of"}), frozenset({"with"})


def average_count(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "평균 방문 수" is the average of a count, and "평균 몇 건" too."""
    function, noun, count = (at(parts, index + step) for step in range(3))
    if function.tag != "function" or function.arg == "sum" or (noun.tag, count.tag) != ("model", "count"):
        return None
    if noun.marks or count.marks:
        return None
    return [
        noun.but(marks=function.marks),
        count.but(after=NONE),
        function.but(marks=NONE, after=count.after),
    ], 3


def periodic_count(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "일평균 주문 수" is "일당 평균 주문 수"."""
    unit, function, noun = (at(parts, index + step) for step in range(3))
    if unit.tag != "unit" or function.arg != "avg" or not function.only("in") or noun.tag != "model":
        return None
    return [unit.but(after=NONE), function.but(tag="by", arg="per", marks=NONE), function.unmarked()], 2


def needless_count(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """The 1명 of "1명당", and the 몇 of "몇 달러 늘었어"."""
    first, second = parts[index], at(parts, index + 1)
    one = first.tag == "number" and first.values == (1,) and (second.tag, second.arg) == ("by", "per")
    much = reading.said(first) == "몇" and second.tag == "currency"
    return ([second.over(first, second)], 2) if (one or much) and not second.marks else None


def as_many_as(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """The 이나 of "몇 명이나" is no "or"."""
    count = parts[index]
    if count.tag != "count" or "or" not in count.after or not reading.said(count).startswith("몇"):
        return None
    marks = count.after - {"or"}
    found = [count.but(after=marks), *(part.but(marks=marks) for part in parts[index + 1 : index + 2])]
    return found, len(found)


def needless_word(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """The 나머지 of "A를 뺀 나머지", and the 여부 of "구독 여부별"."""
    before, word = parts[index], at(parts, index + 1)
    whether = word.tag == "whether" and reading.is_flag(before) and at(parts, index + 2).tag == "by"
    rest = word.tag == "rest" and before.arg == "except"
    return ([before.but(after=word.after)], 2) if whether or rest else None


def elided_noun(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "작년에는 주문이 있었지만 올해는 없는" leaves out the second 주문."""
    first, noun, second, negation = (at(parts, index + step) for step in range(4))
    if (first.tag, second.tag, negation.tag) != ("period", "period", "not") or noun.tag not in (
        "model",
        "verb",
    ):
        return None
    if not second.has("but", "and") or negation.arg != "not":
        return None
    return [first, noun, second, noun.but(marks=second.after, after=NONE), negation.unmarked()], 4


def subject_particle(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """이/가 is no "is" in "담당자가 없는" and "출발지가 A인"."""
    noun, following = parts[index], at(parts, index + 1)
    if noun.tag != "model" or "be" not in noun.after:
        return None
    had = noun.via and ("with" in noun.after or reading.said(following).startswith("없"))
    named = following.model == noun.model and "label" in following.traits and following.tag == "value"
    if not (had or (named and "that" in following.after)):
        return None
    marks = noun.after - {"be"}
    return [noun.but(after=marks), following.but(marks=marks)], 2


def clause_head(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """In "500쪽 넘는 책 제목", the clause is about the 책, which is then no mere part of a name."""
    noun, column = parts[index], at(parts, index + 1)
    heads = noun.has("with", "that") or at(parts, index - 1).tag in (
        "compare",
        "between",
        "not",
        "verb",
        "link",
    )
    own = column.tag == "column" and column.model == noun.model and not reading.is_flag(column)
    if noun.tag != "model" or not (heads and own and column.only("of")):
        return None
    return [noun.but("clause", after=_OF), column.but(marks=_OF)], 2


def received(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "할인 받은 주문" and "할인된 주문" are "할인이 있는 주문"."""
    amount, verb, following = (at(parts, index + step) for step in range(3))
    if not reading.is_quantity(amount):
        return None
    if at(parts, index - 1).tag == "compare" and not amount.marks:  # "10달러 이상 할인된" is of the discount
        if "with" in amount.after:
            raise reading.unfit(amount)
        return None
    did = reading.text[amount.end :].startswith(("한", "된")) and amount.after == {"that"}
    if did and verb.tag in ("model", "measure") and verb.model == amount.model:
        return [amount.but(after=_WITH), verb.but(marks=_WITH)], 2
    if verb.tag != "link" or not reading.said(verb).startswith(("받", "준")):
        return None
    if following.tag == "not":
        return [amount], 2
    if following.tag in ("model", "measure") and following.model == amount.model and not following.marks:
        return [amount.but(after=_WITH), following.but(marks=_WITH)], 3
    return None


def numbered(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """A column's name may be its own counter: "3층"."""
    number, column = parts[index], at(parts, index + 1)
    if number.tag != "number" or number.traits or not reading.is_number(column) or column.start != number.end:
        return None
    if at(parts, index - 1).names(column):
        return [number.over(number, column)], 2
    return [column.but(marks=number.marks, after=NONE), number.but(marks=NONE, after=column.after)], 2


def repeated(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "비율이 몇 퍼센트야" and "가장 많은 달은 언제야" ask one thing twice."""
    part, before = parts[index], at(parts, index - 1)
    if (part.tag, part.arg) == ("ask", "when") and any(
        p.tag in ("unit", "cycle") and following.tag != "by" for p, following in pairwise(parts)
    ):
        return [part.but(arg="which")], 1
    return ([], 1) if part.tag == before.tag == "share" else None


def which_one(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "몇 월" is "which month". It, or 곳, may repeat what was asked about."""
    first, second = parts[index], at(parts, index + 1)
    if first.tag == "place":
        among = [part for part in parts[:index] if part.tag in ("model", "column") and "among" in part.after]
        if len(among) != 1 or index < len(parts) - 1:
            return None
        return ([], 1) if at(parts, index - 1).tag == "rank" else ([among[0].over(first, first)], 1)
    counted = reading.said(first) == "몇" and second.tag == "unit" and second.arg in ("month", "quarter")
    unit = second if counted else first if reading.said(first) == "몇 시" else None
    if not unit or not any(part.tag == "rank" for part in parts):
        return None
    again = any(part.names(unit) for part in parts[:index])
    return ([] if again else [unit.over(first, unit)]), 1 + counted


def each_one(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """각각 adds nothing to 별, and asks for "A와 B" side by side."""
    each = parts[index]
    if reading.said(each) != "각각" or at(parts, index + 1).tag not in ("", "count"):
        return None
    listed = any(a.tag == b.tag in ("value", "period") and b.has("and", "comma") for a, b in pairwise(parts))
    if listed:
        return [*parts[index + 1 :], each.but(tag="versus", marks=NONE, after=NONE)], len(parts) - index
    several = sum(part.tag in ("measure", "column") for part in parts) > 1
    return ([], 1) if several or any(part.tag == "by" for part in parts) else None


def dated_head(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "가장 큰 행사는 언제 열렸어?" asks for the date of that one."""
    noun, when, later = parts[index], at(parts, index + 1), parts[index + 2 :]
    if noun.tag != "model" or when.arg != "when" or not any(part.tag == "rank" for part in parts):
        return None
    if any(part.tag != "link" for part in later):
        raise reading.unfit(when)
    return [noun.but(after=_OF), when.but(marks=_OF)], len(parts) - index


def partial_text(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """In "이름에 Cola가 들어간", Cola is a piece of text, even where it is a whole name too."""
    column, value, following = (at(parts, index + step) for step in range(3))
    if column.tag != "column" or value.tag != "value" or reading.column(column).kind != "text":
        return None
    if not (following.tag == "text" or (value.has("in") and "with" in value.after)):
        return None
    return [column, value.but(tag="quoted", model="", column="", values=(reading.said(value),))], 2


def shown(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "보여줘" asks for the rows themselves."""
    last = parts[index]
    if index < len(parts) - 1 or last.tag != "model" or "보여" not in reading.text[last.end :]:
        return None
    return [last.but(after=last.after | {"show"})], 1
