"""Verbs and adjectives with their negations and auxiliaries, and what may stand before them in a clause."""

from dataclasses import replace
from typing import NamedTuple

from t2sql.language.conjugation import is_adnominal
from t2sql.plan.chart import Build, Rule
from t2sql.plan.grammar import constructors as make
from t2sql.plan.grammar.ko.modifiers import is_decade
from t2sql.plan.grammar.ko.phrases import (
    is_named_value,
    is_split,
    is_value,
)
from t2sql.plan.meaning import (
    By,
    Elapsed,
    Limit,
    Matching,
    Modifier,
    Phrase,
    Related,
    Remark,
    Several,
    Total,
    When,
    Word,
    category_of,
    word_of,
)

MAX_ARGUMENTS = 3
NOMINATIVE = ("subject", "topic", "also", "")  # the cases that a subject may have
_BEGINNINGS = ("가입", "등록", "입사", "개설", "생성")  # what is always done 새로


class Argument(NamedTuple):
    case: str  # the `arg` of its particle; empty with none
    phrase: Phrase


class Clause(NamedTuple):
    """All that is said, before clauses.py knows what it means.

    Its kind is `do` (a 하다 with no noun yet), `verb`, `exist`, `inside`, `sold`, `be`, `more` or `moved`.
    """

    kind: str
    word: Word
    is_adnominal: bool
    is_passive: bool = False
    negation: str = ""  # `not` or `never`
    complement: Modifier | None = None  # of `be`
    arguments: tuple[Argument, ...] = ()
    adverbials: tuple[Modifier, ...] = ()
    quantity: Modifier | None = None  # "5건 이상 주문한"
    much: Word | None = None  # "많이 주문한"
    degree: Word | None = None
    than: Word | Phrase | Limit | None = None
    asked: Word | None = None  # 얼마나, 몇 명 or 왜

    @property
    def is_bare(self) -> bool:
        return not any((self.arguments, self.adverbials, self.quantity, self.much, self.degree, self.than))

    @property
    def is_most(self) -> bool:
        return bool(self.degree and self.degree.arg == "most")

    def denied(self, said: Modifier | None) -> Modifier | None:
        return make.negated(said, self.negation) if self.negation else said


def _predicate(kind: str, negation: str = "") -> Build:
    return lambda word: Clause(kind, word, is_adnominal(word.text), negation=negation)


def _native(word: Word) -> Clause:
    """산 and 팔린 are verbs by themselves, where 구매 needs its 하다."""
    return Clause(
        "verb", replace(word, category="Verb", arg=""), is_adnominal(word.text), word.arg == "passive"
    )


def _doing(word: Word) -> Clause:
    return Clause("do", word, is_adnominal(word.text), is_passive=word.arg == "occur")


def _done(verb: Word, clause: Clause) -> Clause | None:
    """ "주문한", "주문을 한 번도 안 한"."""
    return clause._replace(kind="verb", word=verb) if clause.kind == "do" and not clause.arguments else None


def _being(complement: Modifier, word: Word) -> Clause:
    return Clause(
        "be", word, is_adnominal(word.text), negation="not" * (word.category == "Isnt"), complement=complement
    )


def _exceeding(bound: Limit | Phrase, word: Word) -> Clause | None:
    limit = bound._replace(op=word.arg) if isinstance(bound, Limit) else Limit(word.arg, bound)
    return _being(limit, replace(word, arg="be"))


def _negated(clause: Clause, auxiliary: Word) -> Clause | None:
    """ "주문하지 않은"."""
    if clause.negation or clause.is_adnominal:
        return None
    return clause._replace(negation="not", is_adnominal=is_adnominal(auxiliary.text))


def _negated_ahead(clause: Clause) -> Clause | None:
    """ "안 팔린", "안 넘는"."""
    fits = clause.kind in ("do", "verb", "inside") or isinstance(clause.complement, Limit)
    return clause._replace(negation="not") if fits and not clause.negation else None


def _stressed(*, is_negative: bool) -> Build:
    """한 번이라도 and 한 번도 add nothing to a clause that is, or is not, negated."""
    return lambda it: (
        it if bool(it.negation) == is_negative and it.kind not in ("be", "more", "moved") else None
    )


def _in_none(noun: Phrase, particle: Word, clause: Clause) -> Clause | None:
    """ "어느 목록에도 없는"."""
    return (
        _with_argument(noun, particle, clause) if clause.negation and particle.text.endswith("도") else None
    )


def _average(of: Phrase) -> Phrase | None:
    return (
        of
        if isinstance(of.head, Total) and of.head.function in ("avg", "median") and not is_split(of)
        else None
    )


def _ever(clause: Clause, auxiliary: Word) -> Clause | None:
    """ "주문한 적이 있는"."""
    if clause.kind not in ("do", "verb") or clause.negation or not clause.is_adnominal:
        return None
    return clause._replace(
        is_adnominal=is_adnominal(auxiliary.text), negation="never" * (auxiliary.category == "Lack")
    )


def _lasting(clause: Clause, auxiliary: Word) -> Clause | None:
    """ "가지고 있는", "등록되어 있는". Of the project's own verb it would say that it is not over."""
    is_state = clause.word.is_light or clause.is_passive or clause.word.category == "Flag"
    if clause.is_adnominal or clause.negation or clause.kind not in ("verb", "inside") or not is_state:
        return None
    return clause._replace(is_adnominal=is_adnominal(auxiliary.text))


def _with_argument(phrase: Phrase, particle: Word | None, clause: Clause) -> Clause | None:
    """A noun with no particle stands next to its predicate."""
    if is_split(phrase) or len(clause.arguments) == MAX_ARGUMENTS:
        return None
    is_far = clause.arguments or any(isinstance(it, When | By) for it in clause.adverbials)
    if not particle and (is_far or (clause.kind == "be" and isinstance(clause.complement, Related))):
        return None
    return clause._replace(arguments=(Argument(particle.arg if particle else "", phrase), *clause.arguments))


def _with(field: str) -> Build:
    return lambda value, clause: None if getattr(clause, field) else clause._replace(**{field: value})


def _with_adverbial(said: Modifier, clause: Clause) -> Clause | None:
    """Groups and orders are said of the whole question, unless the clause is the question."""
    if clause.is_adnominal and not isinstance(said, When | Remark):
        return None
    if isinstance(said, When) and any(isinstance(it, When) for it in clause.adverbials):
        return None
    return clause._replace(adverbials=(said, *clause.adverbials))


def _with_quantity(limit: Modifier, clause: Clause) -> Clause | None:
    is_free = clause.kind in ("do", "verb", "sold", "exist", "inside", "moved") and not clause.quantity
    return clause._replace(quantity=limit) if is_free and not clause.arguments else None


def _within(start: Phrase, limit: Modifier, clause: Clause) -> Clause | None:
    """ "주문 후 3일 이내에 배송된"."""
    if not (isinstance(limit, Limit) and limit.unit and clause.word.category == "Verb"):
        return None
    span = Phrase(Elapsed(clause.word, limit.unit, start, Phrase(clause.word)), (limit,))
    return clause._replace(adverbials=(Related(span, "with"), *clause.adverbials))


def _all_of(values: Phrase, particle: Word | None, clause: Clause) -> Clause | None:
    """ "A와 B를 모두 안 산" may be neither, or not both."""
    head = values.head
    if clause.negation or not isinstance(head, Several) or head.conjunction != "and":
        return None
    return _with_argument(values._replace(head=head._replace(conjunction="both")), particle, clause)


def _neither(first: Phrase, other: Phrase, word: Word) -> Clause:
    return _being(Related(Phrase(Several((first, other), "or")), "be"), word)


def _noun_complement(phrase: Phrase) -> Modifier | None:
    is_rows = category_of(phrase) == "Entity" and (
        phrase.modifiers or any(it.role for it in word_of(phrase).referents)
    )
    is_named = is_named_value(phrase)
    return Related(phrase, "with" if is_named else "be") if is_value(phrase) or is_rows or is_named else None


def _with_count(amount: Limit, clause: Clause) -> Clause | None:
    """ "한 번 주문한" may be exactly once, or ever."""
    number = word_of(amount).number
    return _with_quantity(amount, clause) if number and number.counted and number.value > 1 else None


def _selling(word: Word, auxiliary: Word | None) -> Clause | None:
    """팔린 and 판매된, as the quantity that they speak of."""
    if (auxiliary.arg != "occur") if auxiliary else not word.text.startswith("팔"):
        return None
    return Clause(
        "sold", replace(word, category="Column", arg="number"), is_adnominal((auxiliary or word).text)
    )


RULES = [
    Rule("Predicate", "Do", _doing),
    Rule("Predicate", "Light|Takes", _predicate("verb")),
    Rule("Predicate", "Native", _native),
    Rule("Predicate", "Sold Do?", _selling),
    Rule("Predicate", "Inside", _predicate("inside")),
    Rule("Predicate", "Exist", _predicate("exist")),
    Rule("Predicate", "Lack", _predicate("exist", negation="not")),
    Rule("Predicate", "More", _predicate("more")),
    Rule("Predicate", "Moved", _predicate("moved")),
    Rule("Complement", "Limit"),
    Rule("Complement", "Amount", lambda amount: None if is_decade(amount) else amount),
    Rule("Complement", "Amount '뿐'"),
    Rule("Complement", "Periods"),
    Rule("Complement", "NP|Values '상태'?", _noun_complement),
    Rule("Complement", "Average Bound", lambda average, word: Limit(word.arg, average)),
    Rule("Predicate", "Complement Copula", _being),
    Rule("Predicate", "Complement subject? Isnt", _being),
    Rule("Predicate", "OneValue also OneValue also Isnt", _neither),
    Rule("Predicate", "Amount|Average subject|object|'에'? Exceeds", _exceeding),
    Rule("Predicate", "Empty", lambda word: _being(Matching(word.arg, word), word)),
    Rule("Predicate", "Quoted|Value|Bare as Text", lambda text, word: _being(Matching(word.arg, text), word)),
    Rule(
        "Predicate",
        "Quoted|Value|Bare subject|object? Inside",
        lambda text, word: _being(Matching("contains", text), word),
    ),
    Rule("Predicate", "'안|못' Predicate", _negated_ahead),
    Rule("Predicate", "Predicate '지' topic|also? Not", _negated),
    Rule("Predicate", "Predicate ever subject|topic|also? any|none? Exist|Lack", _ever),
    Rule("Predicate", "Predicate '고'? Exist", _lasting),
    Rule("Clause", "Predicate"),
    Rule("Clause", "Verb|Value|Flag|Echo|ColumnVerb subject|object|topic|also? Clause", _done),
    Rule("Clause", "NP|Values Case? Clause", _with_argument),
    Rule("Clause", "ValueList|NounList Case? '모두|둘 다|다' Clause", _all_of),
    Rule("Clause", "Adverbial comma? Clause", _with_adverbial),
    Rule("Clause", "Limit '에|을|를|이나|씩'? Clause", _with_quantity),
    Rule("Clause", "Amount '을|를'? Clause", _with_count),
    Rule("Clause", "Amount only Clause", _with_quantity),
    Rule("Clause", "Moment '후|이후|뒤|로부터|부터' Limit '에'? Clause", _within),
    Rule("Clause", "Much Clause", _with("much")),
    Rule("Clause", "Degree Clause", _with("degree")),
    Rule(
        "Clause",
        "Ordinal as? Clause",
        lambda word, clause: _with("much")(word, clause) if clause.kind == "verb" else None,
    ),
    Rule("Clause", "Standard than Clause", _with("than")),
    Rule(
        "Clause", "'새로|신규로' Clause", lambda clause: clause if clause.word.text in _BEGINNINGS else None
    ),
    Rule("Clause", "any Clause", _stressed(is_negative=False)),
    Rule("Clause", "none|'아직' Clause", _stressed(is_negative=True)),
    Rule("Clause", "'어느|어떤' Noun Case Clause", _in_none),
    Rule("Standard", "Period|Earlier|Amount|Average"),
    Rule("Standard", "Column", Phrase),
    Rule("Average", "'전체'? Function", lambda word: Phrase(word) if word.arg in ("avg", "median") else None),
    Rule("Average", "NP", _average),
]
