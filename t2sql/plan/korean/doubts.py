"""Korean that would compose, but has a second meaning or a likelier one. Each check declines one kind."""

from t2sql.catalog.roles import naming
from t2sql.plan.parts import Part, Reading, Rewrite, at

MANY_ROWS = 100  # no one means that many rows of each thing without saying 건 or 개


def size_of_rows(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "보조금이 가장 큰 단체" has not the most grants, and "수리가 가장 비싼 배" is not the dearest boat."""
    noun, rank, after = (at(parts, index + step) for step in (-1, 0, 1))
    sized = rank.tag == "rank" and reading.said(rank).startswith(tuple(reading.words.phrases("sizes")))
    priced = rank.tag == "scale" and not rank.arg.startswith("time") and after.tag == "model"
    subject = noun.tag in ("model", "verb") and rank.only("be", "topic", "object")
    if subject and (sized or priced) and after.tag and (after.tag, after.model) != ("model", noun.model):
        raise reading.unfit(rank)
    amounts = (p.tag in ("measure", "count", "spend", "money") or reading.is_quantity(p) for p in parts)
    if sized and not any(amounts) and sum(part.tag in ("model", "verb") for part in parts[index:]) > 1:
        raise reading.unfit(rank)  # "가장 큰 주문을 한 고객"
    return None


def bare_amount(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "보조금 1만 이상인 단체" is about money, and not about ten thousand grants."""
    noun, number = parts[index], at(parts, index + 1)
    if noun.tag != "model" or number.tag != "number" or "counted" in number.traits:
        return None
    priced = any(map(naming.is_quantity, reading.schema.model(noun.model).columns.values()))
    large = isinstance(number.values[0], int) and number.values[0] >= MANY_ROWS
    owner = at(parts, index + 3)
    if priced and large and at(parts, index + 2).tag == "compare" and owner.tag and owner.model != noun.model:
        raise reading.misleading(number, "unclear")
    return None


def dated_share(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "작년에 해지된 계좌 비율" may be of last year's accounts, or of all."""
    period, later = parts[index], parts[index + 1 :]
    if period.tag != "period" or all(part.tag != "share" for part in later):
        return None
    verb = next((part for part in later if part.tag == "verb" and part.column), None)
    if not verb or any(part.after & {"among", "topic"} for part in parts[index : parts.index(verb)]):
        return None
    whole = next((part for part in reversed(later) if part.tag in ("model", "measure")), verb)
    among = any("among" in part.after for part in later)
    if whole.model == verb.model and not among and not reading.schema.is_named_for_rows(verb.field):
        raise reading.misleading(period, "unclear")
    return None


def two_verbs(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """The 하고 of "상담하고 계약한" is a verb, and joins no two totals."""
    first, second = parts[index], at(parts, index + 1)
    did = reading.text[first.end :].lstrip().startswith("하고") and "that" in second.after
    if not did or second.tag not in ("value", "verb", "model"):
        return None
    counted = next((part for part in parts[index + 2 :] if part.tag in ("model", "measure")), second)
    if first.tag == "measure" or (first.tag == "model" and counted.model == second.model):
        raise reading.unfit(first)
    return None


def negated_event(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "9월 미출고 주문" are September's, not all that left in another month. "정비가 완료되지 않은
    차량" has an open job, or has no finished one."""
    before, verb, negation, noun = (at(parts, index + step) for step in range(4))
    if verb.tag != "verb" or not verb.column or (negation.tag, negation.arg) != ("not", "not"):
        return None
    if before.tag == "period" and noun.model == verb.model and not before.has("but"):
        raise reading.unfit(before)
    own = (before.tag, before.model) == ("model", verb.model) and noun.model not in ("", verb.model)
    if own and not verb.has("a") and not reading.column(verb).not_null:
        raise reading.misleading(verb.over(verb, negation), "unclear")
    return None


def not_both(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "A와 B를 모두 안 산" may be neither, or not both."""
    both = parts[index]
    denied = any((part.tag, part.arg) == ("not", "not") for part in parts[index + 1 : index + 3])
    if both.tag == "both" and denied:
        raise reading.misleading(both, "unclear")
    return None
