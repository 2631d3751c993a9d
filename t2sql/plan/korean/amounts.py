"""What is counted or added up, where Korean leaves out the noun or says it twice."""

from t2sql.catalog.roles import naming
from t2sql.plan.korean.counters import factor_of
from t2sql.plan.parts import NONE, NOUNS, Part, Reading, Rewrite, at


def money_total(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "주문 총액" and "벌금 합계" are money. "주문 합계" may be a count."""
    noun, total = parts[index], at(parts, index + 1)
    before = at(parts, index - 1)
    if noun.tag != "model":
        return None
    amount = noun.but(tag="money", arg="of", model="", start=noun.end, marks=NONE)
    summed = (total.tag, total.arg) == ("function", "sum") and total.only("of", "topic", "be")
    if summed and reading.said(total) != "총" and at(parts, index + 2).tag != "count":
        if reading.said(total).endswith("액") or _is_money(reading, noun):
            return [noun.but(after=NONE), amount], 1
        model = reading.schema.model(noun.model)
        if any(map(naming.is_quantity, model.columns.values())) and not naming.is_person(model):
            raise reading.ambiguous(total, [reading.words.operator("count"), reading.words.ask("sum")])
    last = total.marks or total.tag not in ("count", "money", *NOUNS)
    if (before.tag, before.arg) == ("function", "sum") and last and _is_money(reading, noun):
        return [noun.but(after=NONE), amount], 1
    return None


def ranked_object(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "영화를 가장 많이 대여한" counts the rentals, and not the different films."""
    noun, rank, verb = (at(parts, index + step) for step in range(3))
    acts = verb.tag == "verb" or verb.arg == "event" or (verb.tag == "model" and "that" in verb.after)
    if (noun.tag, rank.tag) != ("model", "rank") or not acts or verb.model == noun.model:
        return None
    if not reading.schema.is_entity(noun.model) or at(parts, index - 1).tag == "distinct":
        return None
    if (
        verb.tag != "model"
        or reading.schema.quantities(verb.model)
        or not reading.schema.reaches(verb.model, noun.model)
    ):
        raise reading.unfit(noun)
    return [noun, verb.but(marks=rank.marks, after=NONE), rank.but(marks=NONE, after=verb.after)], 3


def paying(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "벌금을 안 낸" is not "has no fine", and "벌금을 가장 많이 낸" is not "has the most fines"."""
    noun = parts[index]
    verb = next((part for part in parts[index + 1 : index + 4] if part.tag == "link"), None)
    if noun.tag != "model" or not verb or not reading.said(verb).startswith(("내", "낸", "냈")):
        return None
    if reading.schema.dates_of_verb(noun.model, "paid"):
        raise reading.misleading(verb, "unclear")
    if _is_money(reading, noun) and parts[index + 1].tag == "rank":
        return [
            noun.but(after=NONE),
            noun.but(tag="money", arg="of", model="", start=noun.end, marks=NONE),
        ], 1
    return None


def _is_money(reading: Reading, noun: Part) -> bool:
    """Its name in English or in Korean is that of an amount."""
    named = naming.is_money_model(reading.schema.model(noun.model))
    return named or reading.said(noun).endswith(tuple(reading.words.phrases("money_endings")))


def unnamed_things(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "등급마다 몇 명씩" counts the people whom the rest of the question is about."""
    count, before = parts[index], at(parts, index - 1)
    said, models = reading.said(count), {part.model for part in parts if part.model}
    if count.tag != "count" or count.arg or len(said) < 2 or said[0] != "몇" or len(models) != 1:
        return None
    model = reading.schema.model(models.pop())
    unnamed = before.tag in ("by", "value") and all(part.tag != "model" for part in parts)
    fits = reading.schema.is_entity(model.name) and naming.is_person(model) == said.endswith("명")
    if index < len(parts) - 1 or not fits or not (unnamed or before.arg == "except"):
        return None
    if any(part.tag == "measure" or reading.is_quantity(part) for part in parts):
        return None
    return [count.but(tag="model", model=model.name, end=count.start, after=NONE), count.unmarked()], 1


def asked_unit(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "거리는 총 몇 km야?" asks for the distance, if that is its unit."""
    first, second = parts[index], at(parts, index + 1)
    spoken = first.tag == "elapsed" and all(part.tag != "span" for part in parts)
    unit = first if spoken else second if reading.said(first) == "몇" and second.tag == "counter" else None
    amounts = [part for part in parts[:index] if part.tag == "measure" or reading.is_quantity(part)]
    if amounts and reading.said(first).replace(" ", "") == "몇점":  # points, unless it counts pieces
        return [], 1
    if not unit or len(amounts) != 1 or not reading.said(first).startswith(("몇", "며")):
        return None
    factor = factor_of(reading, amounts[0], unit.arg)
    return ([], 1 + (unit is second)) if factor and factor[0] == factor[1] else None


def not_one(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "한 권도 빌리지 않은" says no more than "빌리지 않은"."""
    one, following = parts[index], at(parts, index + 1)
    if one.tag != "number" or one.values != (1,) or one.after != {"also"}:
        return None
    denied = any((part.tag, part.arg) == ("not", "not") for part in parts[index + 1 : index + 3])
    return ([following.but(marks=one.marks)], 2) if denied else None


def two_columns(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "참석자가 정원보다 많은" compares two columns."""
    left, right, compare = (at(parts, index + step) for step in range(3))
    if not (reading.is_quantity(left) and reading.is_quantity(right)) or compare.tag != "compare":
        return None
    if not left.after & {"be", "topic"}:
        return None
    noun = [part.but(marks=part.marks | {"that"}) for part in parts[index + 3 : index + 4]]
    return [
        left.but(after=NONE),
        compare.but(marks=NONE, after=NONE),
        right.but(marks=NONE, after=compare.after | {"that"}, end=compare.end),
        *noun,
    ], 3 + len(noun)
