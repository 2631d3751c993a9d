"""Negations, bound nouns and the nouns that Korean makes verbs of."""

from itertools import pairwise

from t2sql.catalog.roles import naming
from t2sql.language.forms import has_word, name_words, singular, verb_stem
from t2sql.plan.parts import NONE, NOUNS, Part, Reading, Rewrite, at
from t2sql.plan.rules.heads import person_of
from t2sql.plan.rules.routes import no_event_date

_THAT = frozenset({"that"})


def short_negation(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "안 팔린" is "팔리지 않은", and "미납부" is "납부하지 않은"."""
    negation, verb = parts[index], at(parts, index + 1)
    if negation.tag == "not" and at(parts, index - 1).tag in ("number", "currency", "counter"):
        raise reading.unfit(negation)  # "3점이 안 되는" is "less than 3"
    if (negation.tag, negation.arg) != ("not", "ahead"):
        return None
    prefix = negation.end == verb.start
    acts = verb.tag in ("verb", "link") or reading.is_flag(verb)
    acts |= verb.tag in ("model", "value") and (prefix or "that" in verb.after) and "label" not in verb.traits
    if verb.marks or not acts or (verb.tag == "model" and reading.schema.is_entity(verb.model)):
        raise reading.unfit(negation)
    return [
        verb.but(marks=negation.marks, after=NONE),
        negation.but(arg="not", marks=NONE, after=verb.after),
    ], 2


def neither(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "주문도 반품도 없는" has neither."""
    first, second, negation = (at(parts, index + step) for step in range(3))
    listed = first.tag in ("model", "verb", "column") and second.tag in ("model", "verb", "column")
    if (
        not listed
        or not second.has("also", "and", "or", "comma")
        or (negation.tag, negation.arg) != ("not", "not")
    ):
        return None
    if second.has("and") and (
        second.has("with", "that") or reading.text[first.end :].lstrip().startswith(("하", "했", "되"))
    ):
        return None  # "주문하고 반품은 안 한"
    if {first.tag, second.tag} != {"model"} or at(parts, index - 1).tag in ("model", "value", "period"):
        raise reading.unfit(first)
    joint = frozenset({"and"})
    found = [
        first.but(after=NONE),
        negation.but(marks=NONE, after=joint),
        second.but(marks=joint, after=NONE),
    ]
    return [*found, negation.unmarked()], 3


def unjoined(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "A와 아닌 것" asks for two numbers, and "등급별 1인당" is not just "등급별"."""
    part, before = parts[index], at(parts, index - 1)
    lone = (part.tag, part.arg) == ("not", "not") and part.has("and") and part.only("and")
    if lone or ((part.tag, part.arg) == ("by", "per") and before.tag == "by"):
        raise reading.unfit(part)
    return None


def negated_clause(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "이용하지 않은 승객" is a relative clause, though no 한 or 된 says so."""
    verb, negation, noun = (at(parts, index + step) for step in range(3))
    if verb.tag not in ("verb", "link") or (negation.tag, negation.arg) != ("not", "not") or noun.marks:
        return None
    return ([verb, negation.but(after=_THAT), noun.but(marks=_THAT)], 3) if noun.tag in NOUNS else None


def second_question(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "올해 매출은 얼마고 작년은?" asks twice."""
    last = parts[index]
    asks = index == len(parts) - 1 and last.tag in ("value", "period") and "topic" in last.after
    if asks and any(p.tag in (*NOUNS, "count", "function") and {"topic", "and"} <= p.after for p in parts):
        raise reading.unfit(last)
    return None


def date_as_verb(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """Any name of a date is a verb with 하다 or 되다: "체크인한"."""
    date = parts[index]
    acts = reading.is_time(date) and reading.text[date.end :].startswith(
        tuple(reading.words.phrases("doing"))
    )
    return ([date.but("participle", tag="verb")], 1) if acts else None


def counted_verb(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "몇 명이 가입했어?" is "가입한 사람 몇 명?", and "몇 번 반납됐어?" is "반납된 건 몇 건?"."""
    count, last = parts[index], parts[-1]
    if count.tag not in ("count", "times") or not reading.said(count).startswith("몇"):
        return None
    verb = at(parts, len(parts) - 2) if last.tag == "not" else last
    if verb.start < count.end or verb.tag not in ("verb", "model") or not count.after <= {"be", "object"}:
        return None
    if verb.tag == "model" and not reading.text[verb.end :].lstrip("을를 ").startswith(
        tuple(reading.words.phrases("doing"))
    ):
        return None
    persons = reading.said(count).endswith("명")
    before = at(parts, index - 1)
    if before.tag in ("model", "person", "measure") and (count.tag == "count" or before.model == verb.model):
        return None
    if not (persons or count.tag == "times" or count.arg == "rows"):
        return None
    clause = [parts[index + 1].but(marks=count.marks), *parts[index + 2 :]]
    counting = count.but(tag="count", arg="" if persons else "rows", marks=NONE, after=NONE)
    if verb is last and verb.tag == "model" and not persons:
        return [*clause[:-1], clause[-1].but(after=NONE), counting], len(parts) - index
    noun = count.but(tag="person" if persons else "case", arg="", marks=_THAT, after=NONE)
    return [*clause[:-1], clause[-1].but(after=_THAT), noun, counting], len(parts) - index


def subject_count(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "벌금이 면제된 건수" is "면제된 벌금 건수"."""
    noun, said, count = (at(parts, index + step) for step in range(3))
    counts = (count.tag, count.arg) == ("count", "rows") or count.tag == "case"
    if noun.tag != "model" or not counts or said.model != noun.model or not said.only("be", "object"):
        return None
    if said.tag not in ("value", "verb") or said.after != _THAT:
        return None
    return [said.but(marks=noun.marks), noun.but(marks=_THAT, after=NONE), count.unmarked()], 3


def verb_count(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "예약한 건수" is "예약 건수"."""
    noun, count = parts[index], at(parts, index + 1)
    if (
        noun.tag not in ("model", "verb")
        or (count.tag, count.arg) != ("count", "rows")
        or count.marks != _THAT
    ):
        return None
    if noun.tag == "verb":
        return [noun, count.but(tag="case", arg="", after=NONE, end=count.start), count.unmarked()], 2
    return [noun.but(after=NONE), count.unmarked()], 2


def people(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "기부한 사람" are of the one kind of person that the verb is about."""
    part = parts[index]
    sources = [other for other in parts if other.tag in ("verb", "model", "measure")]
    if part.tag != "person" or not sources:
        return None
    return [part.but(tag="model", model=person_of(reading, part, sources[0].model))], 1


def direction(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "A에서 출발한" speaks of the role whose name begins with 출발."""
    place, verb = parts[index], at(parts, index + 1)
    if place.tag != "value" or verb.tag != "verb" or not verb.has("in", "from", "via"):
        return None
    links = reading.schema.graph.links.between(verb.model, place.model)
    roles = [
        link.name
        for link in links
        for synonym in reading.schema.column(verb.model, link.child_columns[0]).synonyms
        if synonym.startswith(reading.said(verb))
    ]
    return (
        ([place.but(via=(roles[0],))], 1)
        if len(links) > 1 and len(set(roles)) == 1 and not place.via
        else None
    )


def progressive(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "수리 중인 자전거" are under repair now, which is not the same as having had a repair."""
    noun, following = parts[index], at(parts, index + 1)
    if noun.tag not in ("model", "verb", "link") or "among" not in noun.after:
        return None
    event = noun.tag != "model" or not reading.schema.is_entity(noun.model)
    thing = following.tag == "model" and (noun.tag != "model" or following.model != noun.model)
    if "that" in noun.after or (event and thing and "be" not in following.after):
        raise reading.misleading(
            noun.but(end=max(noun.end, reading.text.find("중", noun.end) + 1)), "ongoing"
        )
    if noun.tag != "model":
        raise reading.unfit(noun)
    return None


def cases(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """건 stands for the rows that were just described: "취소 건 빼고", "환불 건수"."""
    part, before = parts[index], at(parts, index - 1)
    alone = not any(p.tag in ("model", "measure") and p.model == before.model for p in parts)
    stated = before.tag == "value" or reading.is_flag(before)
    counts = (part.tag, part.arg) == ("count", "rows") and stated and alone
    counts = counts and not any(p.tag in ("model", "measure", "verb") for p in parts)
    if part.tag != "case" and not counts:
        return None
    if before.tag == "model" or (index == len(parts) - 1 and before.tag in ("rank", "scale")):
        return [], 1
    if not (stated or before.tag == "verb") or reading.schema.is_entity(before.model):
        if counts:
            return None
        raise reading.unfit(part)
    rows = part.but(tag="model", arg="", model=before.model)
    return ([rows.but(after=NONE, end=rows.start), part.unmarked()] if counts else [rows]), 1


def rate_of_rows(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "지역별 VIP 비율" is of the rows that may be VIP."""
    kind, share = parts[index], at(parts, index + 1)
    if not (kind.tag == "value" or reading.is_flag(kind)) or reading.said(share) != "비율":
        return None
    others = [part for part, following in pairwise(parts) if following.tag != "by"]
    named = any(part.tag in ("model", "measure", "verb") or reading.is_quantity(part) for part in others)
    if named or not all(reading.schema.reaches(kind.model, part.model) for part in parts if part.model):
        return None
    return [kind.but(after=NONE), Part("model", kind.end, kind.end, model=kind.model, after=kind.after)], 1


def state(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """A status with 된 is an adjective, as in "cancelled orders". It does not say when that happened."""
    value, noun, before = parts[index], at(parts, index + 1), at(parts, index - 1)
    if value.tag != "value" or value.after != {"that"} or not has_word(name_words(value.column), "states"):
        return None
    happened = not reading.text[value.end :].lstrip().startswith("인")
    if (
        happened
        and before.tag == "period"
        and "in" in before.after
        and len(reading.schema.dates(value.model)) > 1
    ):
        raise no_event_date(reading, value, before)
    did = reading.text[value.end :].startswith(("한", "했"))  # "취소한 고객" cancelled something
    if did and before.tag == "rank" and at(parts, index - 2).model == value.model:
        raise reading.unfit(value)  # "주문을 가장 많이 취소한" counts only those
    if (
        did
        and noun.tag == "model"
        and noun.model != value.model
        and reading.schema.reaches(value.model, noun.model)
    ):
        return None
    if noun.tag not in NOUNS or (before.tag == "column" and before.field == value.field):
        return None
    return [value.but(after=NONE), noun.unmarked()], 2


def agent(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """In "고객이 취소한 주문", a column such as `cancelled_by` says who did it."""
    noun, verb = parts[index], at(parts, index + 1)
    if noun.tag != "model" or verb.tag not in ("verb", "measure", "value") or not verb.only("be", "in", "of"):
        return None
    metric, before = reading.schema.metric(verb.measure), at(parts, index - 1)
    said = f"{metric.name if metric else ''} {verb.column} {' '.join(map(str, verb.values))}"
    stems = set(map(verb_stem, name_words(said)))
    for name, column in reading.schema.model(verb.model).columns.items():
        words = name_words(name)
        if column.kind != "text" or stems.isdisjoint(map(verb_stem, words[:1])):
            continue
        own = singular(naming.model_words(reading.schema.model(noun.model))[-1])
        held = reading.probes.values.column(verb.model, name) or ()
        if not (values := tuple(value for value in held if singular(value.lower()) == own)):
            continue
        if before.tag in ("value", "ask", "each") or any(part.tag == "rank" for part in parts):
            raise reading.unfit(noun)
        who = noun.but("named", tag="value", model=verb.model, column=name, values=values, via=(), after=NONE)
        return [who, verb.unmarked()], 2
    return None


def first_as_noun(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "첫 주문" names the event of a date called 첫 주문일, but alone it is an order."""
    verb = parts[index]
    ordinal = verb.tag == "verb" and has_word(name_words(verb.column), "ordinals")
    if ordinal and not verb.after & {"that", "object", "be"} and at(parts, index + 1).model != verb.model:
        raise reading.unfit(verb)
    return None


def owner(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "건물 평균 면적" is "건물의 평균 면적"."""
    noun, function, amount = (at(parts, index + step) for step in range(3))
    if noun.tag != "model" or function.tag != "function" or function.marks or function.arg == "sum":
        return None
    if amount.tag != "column" or amount.model == noun.model or at(parts, index - 1).tag == "value":
        return None
    of = frozenset({"of"})
    return [noun.but(after=of), function.but(marks=of)], 2


def long_standing(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "가장 오래된 고객" has been one the longest, whatever their age."""
    scale, noun = parts[index], at(parts, index + 1)
    if scale.arg != "age most" or "오래" not in reading.said(scale) or noun.tag != "model":
        return None
    return ([scale.but(arg="time least")], 1) if naming.is_person(reading.schema.model(noun.model)) else None


def proportion(reading: Reading, parts: list[Part], index: int) -> Rewrite:
    """ "매출 대비 수수료 비율" and "매출에서 수수료가 차지하는 비중" divide the second by the first."""
    whole, rest = parts[index], [p for p in parts[index + 1 :] if p.tag not in ("versus", "link")]
    part, share = at(rest, 0), at(rest, 1)
    amounts = all(p.tag == "measure" or reading.is_quantity(p) for p in (whole, part))
    if not amounts or share.tag != "share" or (whole.field, whole.measure) == (part.field, part.measure):
        return None
    if parts[index + 1].tag != "versus" and not whole.after & {"in", "among"}:
        return None
    joint = frozenset({"and"})
    found = [whole.but(after=joint), part.but(marks=joint, after=NONE), share.but("inverse", tag="ratio")]
    return found, parts.index(share) + 1 - index
