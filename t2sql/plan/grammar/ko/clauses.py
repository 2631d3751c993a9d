"""What a clause says of the noun that follows it."""

from dataclasses import replace

from t2sql.language.conjugation import is_adnominal
from t2sql.plan.chart import Rule
from t2sql.plan.grammar import constructors as make
from t2sql.plan.grammar.funnels import in_order
from t2sql.plan.grammar.ko.actions import acting, selling
from t2sql.plan.grammar.ko.measures import changed
from t2sql.plan.grammar.ko.modifiers import of_rows, tested
from t2sql.plan.grammar.ko.phrases import (
    counter_of,
    is_dated,
    is_value,
    kind_of,
    preceded_by_all,
)
from t2sql.plan.grammar.ko.predicates import NOMINATIVE, Argument, Clause
from t2sql.plan.grammar.ko.rankings import PLAIN_SCALES, ranked_by, top_of
from t2sql.plan.meaning import (
    Did,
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
    Without,
    Word,
    category_of,
    having,
    is_measure,
    parted,
)

_OPPOSITES = {">": "<=", ">=": "<", "<": ">=", "<=": ">", "=": "!="}


def meaning_of(clause: Clause) -> Modifier | None:
    meanings = {
        "be": _being,
        "more": _comparing,
        "moved": _moving,
        "exist": _having,
        "inside": _having,
        "sold": selling,
    }
    return None if clause.asked else meanings.get(clause.kind, acting)(clause)


def subject_of(clause: Clause) -> Phrase | None:
    """Its one argument, with the periods and remarks of the clause."""
    if len(clause.arguments) != 1 or clause.arguments[0].case not in NOMINATIVE:
        return None
    return preceded_by_all(clause.adverbials, clause.arguments[0].phrase)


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
        return clause.denied(said if isinstance(said, Related) else of_rows(said) or _against_average(said))
    if isinstance(said, Matching) and said.op == "contains" and clause.arguments[0].case == "in":
        clause = clause._replace(arguments=(Argument("", clause.arguments[0].phrase), *clause.arguments[1:]))
    subject = subject_of(clause)
    if subject is None or is_value(subject):
        return None
    if isinstance(said, Limit | Joined):
        return clause.denied(tested(subject, said))
    is_column = category_of(subject) == "Column"
    if isinstance(said, Related):
        fits = said.tie == "be" and is_value(said.other) and (is_column or category_of(subject) == "Entity")
    else:
        fits = is_column and (isinstance(said, Matching) or kind_of(subject) == "date")
    if not fits or (clause.negation and kind_of(subject) in ("event", "money")):
        return None
    return clause.denied(Related(having(subject, said), "with"))


def _against_average(said: Modifier) -> Modifier | None:
    bound = said.bound if isinstance(said, Limit) else None
    return said if isinstance(bound, Phrase) and isinstance(bound.head, Total) else None


def _ranking(clause: Clause) -> Modifier | None:
    """By an adjective: "매출이 높은", "비싼"."""
    if clause.kind != "more" or clause.negation or clause.than or clause.much or clause.asked:
        return None
    top, scale = top_of(clause.word), clause.word.arg.split()[1]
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
    if clause.is_most:
        return _ranking(clause)
    if clause.than is None or clause.much:
        return None
    direction, scale = clause.word.arg.split()
    op = ">" if direction == "desc" else "<"
    op = _OPPOSITES[op] if clause.negation else op
    limit = _bound(op, clause.than)
    if scale in ("count", "popular") or (scale == "time" and not clause.arguments):
        return None
    if not clause.arguments:
        said = _against_average(limit) if scale in PLAIN_SCALES else limit._replace(scale=scale)
        return None if clause.adverbials else said
    subject = subject_of(clause)
    if subject is None or (category_of(subject) == "Entity" and scale != "many"):
        return None
    return tested(_as_total(subject) if isinstance(clause.than, Word) else subject, limit)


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
    if clause.is_most and not clause.quantity and (not clause.much or clause.much.arg == "desc many"):
        moved = changed(word, subject, than)
        return moved and Related(having(moved, *remarks, Top(clause.degree or word, True)), "with")
    if clause.much or clause.quantity or remarks or clause.is_most or than is None:
        return None
    return tested(_as_total(subject), _bound("<" if word.arg == "down" else ">", than))


def _having(clause: Clause) -> Modifier | None:
    """ "주문이 없는", "사은품이 포함된", "독일에 있는"."""
    if clause.degree or clause.much or clause.than or len(clause.arguments) != 1:
        return None
    (case, noun), verb = clause.arguments[0], clause.word
    if case == "in":
        is_plain = not (clause.adverbials or clause.quantity)
        tied = Did(replace(verb, arg="be" if clause.kind == "exist" else "relate"), (Related(noun, "in"),))
        return clause.denied(tied) if is_plain and not is_measure(noun) else None
    subject = subject_of(clause)
    if subject is None or (
        kind_of(subject) == "thing" and any(isinstance(it, When) for it in subject.modifiers)
    ):
        return None
    if clause.quantity:
        return None if clause.negation else tested(subject, clause.quantity)
    if is_measure(subject):  # "매출이 없는"
        return tested(subject, Limit("=" if clause.negation else ">", make.number_word(verb, 0)))
    return clause.denied(make.related(subject, "with"))


def _linked(first: Clause, link: Word, other: Modifier) -> Modifier | None:
    """In "5월에 가입하고 주문한", the period may be of one verb or of both."""
    said = None if first.is_adnominal else meaning_of(first)
    last = other.modifier if isinstance(other, Without) else other
    if said is None or (
        is_dated(said) and isinstance(last, Did) and last.verb.category == "Verb" and not is_dated(last)
    ):
        return None
    return make.joined(said, other, "or" if link.arg == "or" else "and")


def _before(first: Clause, later: Modifier) -> Modifier | None:
    """ "방문한 뒤 예약한"."""
    said = meaning_of(first) if first.is_adnominal else None
    return said and in_order(said, later)


def _repeated(first: Clause, link: Word, other: Clause) -> Modifier | None:
    """ "작년에는 주문이 있었지만 올해는 없는": the second leaves out what the first has said."""
    if not other.is_adnominal or other.arguments or not is_dated(other.adverbials):
        return None
    if other.kind == "do" and first.kind == "verb":
        other = other._replace(kind="verb", word=replace(first.word))
    elif {first.kind, other.kind} != {"exist"}:
        return None
    again = tuple(it._replace(phrase=_undated(it.phrase)) for it in first.arguments)
    said = meaning_of(other._replace(arguments=again))
    return said and (_linked(first, link, said) if is_dated(first) else None)


def _undated(noun: Phrase) -> Phrase:
    return noun._replace(modifiers=tuple(it for it in noun.modifiers if not isinstance(it, When)))


def _terse(noun: Phrase, limit: Modifier) -> Modifier | None:
    """ "주문 5건 이상 고객"."""
    return tested(noun, limit) if counter_of(limit) or category_of(noun) != "Entity" else None


def _vaguely(clause: Clause) -> Modifier | None:
    """ "매출이 높은" and "많이 팔린", as if 가장 had been said."""
    word = clause.word if clause.kind == "more" else clause.much
    if not (clause.is_adnominal and word and word.category != "Ordinal") or clause.degree or clause.than:
        return None
    return meaning_of(clause._replace(degree=replace(word, arg="most")))


def _taking(verb: Word, limit: Modifier, word: Word) -> Modifier | None:
    """ "배달이 3일 넘게 걸린"."""
    return make.clause(verb, of_rows(limit)) if is_adnominal(word.text) else None


RULES = [
    Rule("Relative", "Clause", lambda clause: meaning_of(clause) if clause.is_adnominal else None),
    Rule("Relative", "Clause Link comma? Relative", _linked),
    Rule("Relative", "Clause Link comma? Clause", _repeated),
    Rule("Relative", "Clause after comma? Relative", _before),
    Rule("Relative", "NP Limit of?", _terse),
    Rule("Relative", "NP|Values '없이'", lambda noun: make.negated(make.related(noun, "with"))),
    Rule("Vaguely", "Clause", _vaguely),
    Rule("Relative", "Verb '이|가|에|까지|하는 데|되는 데' Limit subject? Takes", _taking),
]
