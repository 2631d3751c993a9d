"""What a clause says of the noun that follows it."""

from dataclasses import replace

from t2sql.plan.chart import Rule
from t2sql.plan.grammar import constructors as make
from t2sql.plan.grammar.ko.measures import changed
from t2sql.plan.grammar.ko.modifiers import of_rows
from t2sql.plan.grammar.ko.nouns import ranked_by
from t2sql.plan.grammar.ko.phrases import (
    DATED_VERBS,
    core_of,
    counter_of,
    is_amount,
    is_dated,
    is_value,
    kind_of,
    preceded,
    said_about,
)
from t2sql.plan.grammar.ko.predicates import Argument, Clause
from t2sql.plan.meaning import (
    Did,
    Elapsed,
    Joined,
    Limit,
    Matching,
    Modifier,
    Phrase,
    Related,
    Remark,
    Top,
    Total,
    When,
    Word,
    category_of,
    having,
    is_measure,
    parted,
    word_of,
    words_in,
)

MANY_ROWS = 100  # no one means that many rows of each thing without saying 건 or 개
NOMINATIVE = ("subject", "topic", "also", "")
_OPPOSITES = {">": "<=", ">=": "<", "<": ">=", "<=": ">", "=": "!="}
_PLAIN_SCALES = ("many", "high", "size")


def meaning_of(clause: Clause) -> Modifier | None:
    meanings = {
        "be": _being,
        "more": _comparing,
        "moved": _moving,
        "exist": _having,
        "inside": _having,
        "sold": _selling,
    }
    return None if clause.asked else meanings.get(clause.kind, _acting)(clause)


def _denied(clause: Clause, said: Modifier | None) -> Modifier | None:
    return make.negated(said, clause.negation) if clause.negation else said


def subject_of(clause: Clause) -> Phrase | None:
    """Its one argument, with the periods and remarks of the clause."""
    if len(clause.arguments) != 1 or clause.arguments[0].case not in NOMINATIVE:
        return None
    subject: Phrase | None = clause.arguments[0].phrase
    for said in reversed(clause.adverbials):
        subject = preceded(said, subject)
    return subject


def _limited(noun: Phrase, limit: Modifier) -> Phrase | None:
    """Rows are counted only by a counter or a small number: "보조금 1만 이상" is about money."""
    limits = limit.modifiers if isinstance(limit, Joined) else (limit,)
    last, counter = limits[-1], counter_of(limit)
    if any(isinstance(it, Limit | Top) for it in noun.modifiers) and category_of(noun) != "Entity":
        return None
    if category_of(noun) == "Entity" and isinstance(last, Limit):
        number = word_of(last).number
        if isinstance(last.bound, Word) and (
            last.unit or not (counter or (number and number.value < MANY_ROWS))
        ):
            return None
        counted = make.total("count" if counter else "either", noun)
        return counted and having(counted, *limits)
    if category_of(noun) == "Column" and counter and isinstance(noun.head, Word):
        noun = noun._replace(head=replace(noun.head, form="s"))
    is_comparable = is_measure(noun) or category_of(noun) == "Column" or isinstance(noun.head, Elapsed)
    return having(noun, *limits) if is_comparable else None


def _tested(noun: Phrase | None, limit: Modifier) -> Modifier | None:
    limited = noun and _limited(noun, limit)
    return limited and Related(limited, "with")


def _being(clause: Clause) -> Modifier | None:
    """ "가격이 50달러 이상인", "국가가 독일이 아닌", "이름에 Live가 들어간"."""
    said = clause.complement
    if said is None or clause.degree or clause.much or clause.than:
        return None
    if isinstance(said, Limit) and clause.negation:
        said, clause = said._replace(op=_OPPOSITES[said.op]), clause._replace(negation="")
    if not clause.arguments:
        if clause.adverbials or isinstance(said, When | Matching):
            return None
        return _denied(clause, said if isinstance(said, Related) else of_rows(said) or _against_average(said))
    if isinstance(said, Matching) and said.op == "contains" and clause.arguments[0].case == "in":
        clause = clause._replace(arguments=(Argument("", clause.arguments[0].phrase), *clause.arguments[1:]))
    subject = subject_of(clause)
    if subject is None or is_value(subject):
        return None
    if isinstance(said, Limit | Joined):
        return _denied(clause, _tested(subject, said))
    is_column = category_of(subject) == "Column"
    if isinstance(said, Related):
        fits = said.tie == "be" and is_value(said.other) and (is_column or category_of(subject) == "Entity")
    else:
        fits = is_column and (isinstance(said, Matching) or kind_of(subject) == "date")
    if not fits or (clause.negation and kind_of(subject) in ("event", "money")):
        return None
    return _denied(clause, Related(having(subject, said), "with"))


def _against_average(said: Modifier) -> Modifier | None:
    bound = said.bound if isinstance(said, Limit) else None
    return said if isinstance(bound, Phrase) and isinstance(bound.head, Total) else None


def _top(word: Word) -> Top:
    direction, scale = word.arg.split()
    return Top(word, direction == "desc", scale="" if scale in ("many", "high") else scale)


def ranking_of(clause: Clause) -> Modifier | None:
    """By an adjective: "매출이 높은", "비싼"."""
    if clause.kind != "more" or clause.negation or clause.than or clause.much or clause.asked:
        return None
    top, scale = _top(clause.word), clause.word.arg.split()[1]
    if not clause.arguments:
        return top if top.scale and not clause.adverbials else None
    subject = subject_of(clause)
    if subject is None or scale in ("count", "popular"):
        return None
    if category_of(subject) == "Entity" and scale != "many":
        return None  # "보조금이 가장 큰 단체" has not the most grants
    if (kind_of(subject) == "date") != (scale == "time"):
        return None
    if kind_of(subject) == "text" and scale == "many":
        return ranked_by(Phrase(Total("count", subject)), top)
    return ranked_by(subject, top._replace(scale=""))


def _comparing(clause: Clause) -> Modifier | None:
    if clause.degree and clause.degree.arg == "most":
        return ranking_of(clause)
    if clause.than is None or clause.much:
        return None
    direction, scale = clause.word.arg.split()
    op = ">" if direction == "desc" else "<"
    op = _OPPOSITES[op] if clause.negation else op
    limit = _bound(op, clause.than)
    if scale in ("count", "popular") or (scale == "time" and not clause.arguments):
        return None
    if not clause.arguments:
        is_plain = scale in _PLAIN_SCALES
        return (
            None
            if clause.adverbials
            else _against_average(limit)
            if is_plain
            else limit._replace(scale=scale)
        )
    subject = subject_of(clause)
    if subject is None or (category_of(subject) == "Entity" and scale != "many"):
        return None
    return _tested(_as_total(subject) if isinstance(clause.than, Word) else subject, limit)


def _bound(op: str, than: Word | Phrase | Limit) -> Limit:
    if isinstance(than, Limit):
        return than._replace(op=op)
    return Limit(op, Phrase(than) if isinstance(than, Word) else than)


def _as_total(noun: Phrase) -> Phrase:
    """What is compared between two periods is a total."""
    return Phrase(Total("implied", noun)) if category_of(noun) == "Column" else noun


def _moving(clause: Clause) -> Modifier | None:
    """ "2023년보다 2024년에 매출이 줄어든", "전년 대비 매출이 가장 많이 늘어난"."""
    remarks, adverbials = parted(clause.adverbials, lambda it: isinstance(it, Remark))
    subject, than, word = subject_of(clause._replace(adverbials=adverbials)), clause.than, clause.word
    if subject is None or clause.negation or word.arg == "any" or isinstance(than, Phrase | Limit):
        return None
    is_most = bool(clause.degree and clause.degree.arg == "most")
    if is_most and not clause.quantity and (not clause.much or clause.much.arg == "desc many"):
        moved = changed(word, subject, than)
        return moved and Related(having(moved, *remarks, Top(clause.degree or word, True)), "with")
    if clause.much or clause.quantity or remarks or is_most or than is None:
        return None
    return _tested(_as_total(subject), _bound("<" if word.arg == "down" else ">", than))


def _having(clause: Clause) -> Modifier | None:
    """ "주문이 없는", "사은품이 포함된", "독일에 있는"."""
    if clause.degree or clause.much or clause.than or len(clause.arguments) != 1:
        return None
    (case, noun), verb = clause.arguments[0], clause.word
    if case == "in":
        is_plain = not (clause.adverbials or clause.quantity)
        tied = Did(replace(verb, arg="be" if clause.kind == "exist" else "relate"), (Related(noun, "in"),))
        return _denied(clause, tied) if is_plain and not is_measure(noun) else None
    subject = subject_of(clause)
    if subject is None or (
        kind_of(subject) == "thing" and any(isinstance(it, When) for it in subject.modifiers)
    ):
        return None
    if clause.quantity:
        return None if clause.negation else _tested(subject, clause.quantity)
    if is_measure(subject):  # "매출이 없는"
        return _tested(subject, Limit("=" if clause.negation else ">", make.number_word(verb, 0)))
    return _denied(clause, make.related(subject, "with"))


def _selling(clause: Clause) -> Modifier | None:
    """ "가장 많이 팔린", "100개 이상 팔린"."""
    extent, units = _extent(clause), Phrase(Total("sum", Phrase(clause.word)))
    places = [
        make.related(it.phrase, it.case) if it.case in ("in", "as", "to") else None for it in clause.arguments
    ]  # type: ignore[arg-type]
    for said in (*places, *clause.adverbials):
        units = preceded(said, units) or Phrase(clause.word, quantifier="no")
    if clause.negation or units.quantifier or not isinstance(extent, Limit | Joined | Top):
        return None
    if isinstance(extent, Top):
        return None if extent.scale else ranked_by(units, extent)
    return _tested(units, extent) if counter_of(extent) not in ("", "번", "회", "건") else None


def _acting(clause: Clause) -> Modifier | None:
    verb, arguments = clause.word, clause.arguments
    is_timeless = verb.is_light and verb.arg not in (*DATED_VERBS, "relate", "have")
    whens = [it for it in clause.adverbials if isinstance(it, When)]
    is_state = verb.category in ("Value", "Flag")
    if whens and (is_timeless or (is_state and whens[0].tie == "for")):
        return None
    if clause.kind == "do":  # "100달러 넘는 주문을 한"
        noun = arguments[-1].phrase if arguments else None
        is_verb = noun and not noun.modifiers and "Verb" in word_of(noun).rivals
        if noun is None or is_verb or kind_of(core_of(noun)) not in ("event", "money"):
            return None
    ties = [_tie(clause, it) for it in arguments]
    if None in ties or len(set(ties)) < len(ties) or _is_unclear_denial(clause):
        return None
    nouns = dict(zip(ties, (it.phrase for it in arguments), strict=True))
    extent = _extent(clause)
    if extent is False:
        return None
    parts: list[Modifier | None] = []
    if extent:
        counted = _counted_object(verb, nouns.get("object"), extent)
        if counted:
            nouns["object"] = counted
        else:
            parts.append(_how_often(verb, extent, has_object="object" in nouns))
    parts += [make.related(noun, tie) for tie, noun in nouns.items()]  # type: ignore[arg-type]
    return _denied(clause, make.clause(verb, *parts, *clause.adverbials))


def _tie(clause: Clause, argument: Argument) -> str | None:
    case, noun = argument
    if case not in (*NOMINATIVE, "object"):
        return (
            "by" if case == "in" and any(it.role for it in clause.word.referents) and _is_name(noun) else case
        )
    is_done_to = clause.is_passive or clause.word.arg == "occur" or is_amount(noun)
    if case == "subject" and not is_done_to:
        return "by" if clause.word.category in ("Value", "Flag") else "subject"
    is_verb = "Verb" in word_of(noun.head).rivals and not noun.modifiers and clause.kind == "do"
    return None if is_verb else "object"


def _is_name(noun: Phrase) -> bool:
    return any(it.is_label for word in words_in(noun) for it in word.referents)


def _is_unclear_denial(clause: Clause) -> bool:
    """ "정비가 완료되지 않은 차량" has an open job, or has no finished one."""
    has_event = any(
        kind_of(it.phrase) in ("event", "money") and it.case in NOMINATIVE for it in clause.arguments
    )
    return clause.negation == "not" and clause.is_passive and has_event


def _extent(clause: Clause) -> Modifier | bool | None:
    """How much, how often or how late it was done. False if its words do not go together."""
    much, is_most = clause.much, bool(clause.degree and clause.degree.arg == "most")
    if much is None:
        return False if clause.degree or clause.than else clause.quantity
    if clause.quantity or clause.negation:
        return False
    if much.category == "Ordinal":
        if clause.than or clause.degree:
            return False
        is_dated_ = any(isinstance(it, When) for it in clause.adverbials)
        return (
            make.nth(much)
            if is_dated_
            else Top(much, much.arg == "-1", scale="time")
            if much.arg in ("1", "-1")
            else False
        )
    if is_most:
        return False if clause.than else _top(much)
    if not (isinstance(clause.than, Phrase) and much.arg.endswith("time")):
        return False
    return Limit(">" if much.arg.startswith("desc") else "<", clause.than, scale="time")


def _counted_object(verb: Word, noun: Phrase | None, extent: Modifier) -> Phrase | None:
    """ "앨범을 3개 이상 낸" and "매출을 가장 많이 올린" limit the object."""
    if noun is None or is_value(noun):
        return None
    if isinstance(extent, Top):
        ranked = None if extent.scale else ranked_by(noun, extent)
        return ranked.other if isinstance(ranked, Related) else None
    if not isinstance(extent, Limit | Joined) or getattr(extent, "scale", ""):
        return None
    is_repeated = counter_of(extent) in ("번", "회") and verb.category == "Verb"
    return None if is_repeated else _limited(noun, extent)


def _how_often(verb: Word, extent: Modifier, *, has_object: bool) -> Modifier | None:
    if isinstance(extent, Top):
        is_counted = "Entity" in verb.rivals and not extent.scale  # "가장 많이 주문한"
        return extent._replace(scale="count") if is_counted else extent
    if not isinstance(extent, Limit | Joined):
        return extent
    limits = extent.modifiers if isinstance(extent, Joined) else (extent,)
    if counter_of(extent) in ("번", "회", "건"):
        often = tuple(it._replace(unit="times") for it in limits if isinstance(it, Limit))
        return Joined("and", often) if len(often) > 1 else often[0]
    if "Entity" in verb.rivals and " " in getattr(limits[-1], "unit", ""):
        return None  # "10달러 이상 주문한" may be of one order, or of all together
    return extent if getattr(extent, "scale", "") else of_rows(extent)


def _linked(first: Clause, link: Word, other: Modifier) -> Modifier | None:
    """In "5월에 가입하고 주문한", the period may be of one verb or of both."""
    said = None if first.is_adnominal else meaning_of(first)
    if said is None or (
        is_dated(said) and isinstance(other, Did) and other.verb.category == "Verb" and not is_dated(other)
    ):
        return None
    return make.joined(said, other, link.arg)  # type: ignore[arg-type]


def _repeated(first: Clause, link: Word, other: Clause) -> Modifier | None:
    """ "작년에는 주문이 있었지만 올해는 없는": the second leaves out what the first has said."""
    if not other.is_adnominal or other.arguments or not is_dated(other.adverbials):
        return None
    if other.kind == "do" and first.kind == "verb":
        other = other._replace(kind="verb", word=replace(first.word))
    elif not (other.kind == first.kind == "exist"):
        return None
    again = tuple(it._replace(phrase=_undated(it.phrase)) for it in first.arguments)
    said = meaning_of(other._replace(arguments=again))
    return said and (_linked(first, link, said) if is_dated(first) else None)


def _undated(noun: Phrase) -> Phrase:
    return noun._replace(modifiers=tuple(it for it in noun.modifiers if not isinstance(it, When)))


def _superlative(degree: Word, word: Word, noun: Phrase) -> Phrase | None:
    """ "가장 많은 매출", "가장 높은 가격". Of a kind of thing, 가장 많은 is the most common."""
    top, scale = _top(word), word.arg.split()[1]
    if (
        degree.arg != "most"
        or scale not in _PLAIN_SCALES
        or any(isinstance(it, When) for it in said_about(noun))
    ):
        return None
    if kind_of(noun) == "text":
        return having(noun, top._replace(scale="count")) if scale == "many" else None
    if category_of(noun) == "Entity" and scale != "many":
        return None
    ranked = ranked_by(noun, top._replace(scale=""))
    return ranked.other if isinstance(ranked, Related) else None


def _terse(noun: Phrase, limit: Modifier) -> Modifier | None:
    """ "주문 5건 이상 고객"."""
    return _tested(noun, limit) if counter_of(limit) or category_of(noun) != "Entity" else None


RULES = [
    Rule("Relative", "Clause", lambda clause: meaning_of(clause) if clause.is_adnominal else None),
    Rule("Relative", "Clause Link comma? Relative", _linked),
    Rule("Relative", "Clause Link comma? Clause", _repeated),
    Rule("Relative", "NP Limit of?", _terse),
    Rule("Relative", "NP|Values '없이'", lambda noun: make.negated(make.related(noun, "with"))),
    Rule(
        "Vaguely",
        "Clause",
        lambda clause: ranking_of(clause) if clause.is_adnominal and not clause.degree else None,
    ),
    Rule(
        "Vaguely",
        "Clause",
        lambda clause: (
            meaning_of(clause._replace(degree=replace(clause.much, arg="most")))
            if clause.is_adnominal
            and clause.kind in ("verb", "sold")
            and clause.much
            and clause.much.category == "Much"
            and not clause.degree
            else None
        ),
    ),
    Rule("NP", "Degree More Nominal|NP", _superlative),
]
