"""Clauses with a verb: who did it to what, when, and how much."""

from typing import cast

from t2sql.plan.grammar import constructors as make
from t2sql.plan.grammar.ko.modifiers import limited, limits_in, of_rows, tested
from t2sql.plan.grammar.ko.phrases import (
    DATED_VERBS,
    core_of,
    counter_of,
    is_amount,
    is_dated,
    is_value,
    kind_of,
    preceded_by_all,
)
from t2sql.plan.grammar.ko.predicates import NOMINATIVE, Argument, Clause
from t2sql.plan.grammar.ko.rankings import ranked, ranked_by, top_of
from t2sql.plan.meaning import Joined, Limit, Modifier, Phrase, Tie, Top, Total, When, Word, word_of, words_in

_TIMES = ("번", "회", "건")  # the counters of events


def acting(clause: Clause) -> Modifier | None:
    verb = clause.word
    nouns = {tie: it.phrase for it in clause.arguments if (tie := _tie(clause, it))}
    if len(nouns) < len(clause.arguments) or not _is_clear(clause):
        return None
    parts: list[Modifier | None] = []
    if clause.quantity or clause.much or clause.degree or clause.than:
        extent = _extent(clause)
        if extent and (counted := _counted_object(verb, nouns.get("object"), extent)):
            nouns["object"] = counted
        else:
            parts.append(extent and _how_often(verb, extent))
    parts += [make.related(noun, tie) for tie, noun in nouns.items()]
    return clause.denied(make.clause(verb, *parts, *clause.adverbials))


def selling(clause: Clause) -> Modifier | None:
    """ "가장 많이 팔린" and "100개 이상 팔린" are about the quantity."""
    places = [
        make.related(it.phrase, cast(Tie, it.case)) if it.case in ("in", "as", "to") else None
        for it in clause.arguments
    ]
    units = preceded_by_all((*clause.adverbials, *places), Phrase(Total("sum", Phrase(clause.word))))
    extent = _extent(clause)
    if units is None or extent is None or clause.negation:
        return None
    if isinstance(extent, Top):
        return None if extent.scale else ranked_by(units, extent)
    return tested(units, extent) if counter_of(extent) not in ("", *_TIMES) else None


def _is_clear(clause: Clause) -> bool:
    verb, nouns = clause.word, [it.phrase for it in clause.arguments]
    when = next((it for it in clause.adverbials if isinstance(it, When)), None)
    is_timeless = verb.is_light and verb.arg not in (*DATED_VERBS, "relate", "have")
    if when and (is_timeless or (verb.category in ("Value", "Flag") and when.tie == "for")):
        return False  # the period is of the noun that follows
    if clause.kind == "do" and not (nouns and kind_of(core_of(nouns[-1])) in ("event", "money")):
        return False  # 하다 by itself takes an event: "100달러 넘는 주문을 한"
    # "정비가 완료되지 않은 차량" has an open job, or has no finished one.
    is_of_event = any(
        kind_of(it.phrase) in ("event", "money") and it.case in NOMINATIVE for it in clause.arguments
    )
    return not (clause.negation == "not" and clause.is_passive and is_of_event)


def _tie(clause: Clause, argument: Argument) -> Tie | None:
    (case, noun), verb = argument, clause.word
    if case not in (*NOMINATIVE, "object"):
        is_name = any(it.is_label for word in words_in(noun) for it in word.referents)
        return "by" if case == "in" and is_name and any(it.role for it in verb.referents) else cast(Tie, case)
    if case == "subject" and not (clause.is_passive or verb.arg == "occur" or is_amount(noun)):
        return "by" if verb.category in ("Value", "Flag") else "subject"
    is_verb = clause.kind == "do" and not noun.modifiers and "Verb" in word_of(noun).rivals  # "주문을 한"
    return None if is_verb else "object"


def _extent(clause: Clause) -> Modifier | None:
    """How much, how often or how late it was done. None if its words do not go together."""
    much, than = clause.much, clause.than
    if much is None:
        return None if clause.degree or than else clause.quantity
    if clause.quantity or clause.negation:
        return None
    if (
        much.category == "Ordinal"
    ):  # "작년에 처음 주문한" is each one's first; "처음 주문한" is the first of all
        if than or clause.degree:
            return None
        if is_dated(clause.adverbials):
            return make.nth(much)
        return Top(much, much.arg == "-1", scale="time") if much.arg in ("1", "-1") else None
    if clause.is_most:
        return None if than else top_of(much)
    if isinstance(than, Phrase) and much.arg.endswith("time"):
        return Limit(">" if much.arg.startswith("desc") else "<", than, scale="time")
    return None


def _counted_object(verb: Word, noun: Phrase | None, extent: Modifier) -> Phrase | None:
    """ "앨범을 3개 이상 낸" and "매출을 가장 많이 올린" limit the object."""
    if noun is None or is_value(noun):
        return None
    if isinstance(extent, Top):
        return None if extent.scale else ranked(noun, extent)
    limits = limits_in(extent)
    is_repeated = counter_of(extent) in ("번", "회") and verb.category == "Verb"
    return None if is_repeated or not limits or limits[0].scale else limited(noun, extent)


def _how_often(verb: Word, extent: Modifier) -> Modifier | None:
    is_noun, limits = "Entity" in verb.rivals, limits_in(extent)
    if isinstance(extent, Top):
        return extent._replace(scale="count") if is_noun and not extent.scale else extent
    if not limits or limits[0].scale == "time":
        return extent
    if counter_of(extent) in _TIMES:
        often = tuple(it._replace(unit="times") for it in limits)
        return Joined("and", often) if len(often) > 1 else often[0]
    if is_noun and " " in limits[-1].unit:
        return None  # "10달러 이상 주문한" may be of one order, or of all together
    return of_rows(extent)
