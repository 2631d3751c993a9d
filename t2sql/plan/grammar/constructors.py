"""Builds meanings from their parts, whatever the language and its word order. None: they do not go together.

These know what kinds of phrase can be combined. Whether the project's things can is for `resolve` to say.
"""

import re
from dataclasses import replace
from decimal import Decimal
from typing import Literal, cast

from t2sql.language.numbers import Number
from t2sql.plan.meaning import (
    TIME_UNITS,
    By,
    Dated,
    Did,
    Elapsed,
    Joined,
    Limit,
    Matching,
    Modifier,
    Movement,
    Nth,
    Phrase,
    Portion,
    Question,
    Related,
    Remark,
    Several,
    Shown,
    Sorted,
    Tie,
    Top,
    Total,
    When,
    Window,
    Without,
    Word,
    category_of,
    having,
    is_measure,
    is_time,
    parted,
    replaced,
    word_of,
)

ROWS = ("Entity", "Value", "Flag", "Rows", "Something", "Someone")  # the categories that may stand for rows
MAX_MODIFIERS = 8

Conjunction = Literal["and", "or", "both", "versus"]


def quantified(phrase: Phrase, quantifier: str) -> Phrase | None:
    if phrase.quantifier == "distinct" and quantifier in ("the", "all"):
        return phrase
    return None if phrase.quantifier else phrase._replace(quantifier=quantifier)


def modified(phrase: Phrase, modifier: Modifier | None) -> Phrase | None:
    """What restricts an aggregate's rows goes inside it, wherever it was attached."""
    head = phrase.head
    if modifier is None or len(phrase.modifiers) >= MAX_MODIFIERS:
        return None
    is_outer = isinstance(modifier, By | Limit | Top | Sorted | Shown) or _is_unit(modifier)
    if isinstance(head, Total) and not is_outer:
        inner = modified(head.of, modifier)
        return inner and phrase._replace(head=head._replace(of=inner))
    if isinstance(head, Movement | Window) and not is_outer:
        inner = modified(head.of, modifier)
        return inner and phrase._replace(head=head._replace(of=inner))
    if not _takes(phrase, modifier):
        return None
    return having(phrase, modifier)


def total(function: str, of: Phrase, fraction: Decimal | None = None) -> Phrase | None:
    """Its groups and its unit go outside it."""
    is_rows = category_of(of) in ROWS
    if isinstance(of.head, Several):
        items = [total(function, item, fraction) for item in of.head.items]
        if not all(items) or (function == "count" and category_of(of.head.items[0]) == "Value"):
            return Phrase(Total(function, of, fraction)) if function == "count" else None
        return of._replace(head=of.head._replace(items=cast(tuple[Phrase, ...], tuple(items))))
    if category_of(of) == "Quoted" or (
        not is_rows and any(isinstance(it, Limit | Top) for it in of.modifiers)
    ):
        return None
    has_top = any(isinstance(it, Top) for it in of.modifiers)
    outer, inner = parted(
        of.modifiers, lambda it: (isinstance(it, By) and not (has_top and it.how == "group")) or _is_unit(it)
    )
    if of.quantifier == "each":
        return None
    quantifier = of.quantifier if of.quantifier in ("distinct", "their") else ""
    if of.quantifier == "no" or (isinstance(of.head, Total) and function in ("count", "total", "sum")):
        return (
            of
            if isinstance(of.head, Total) and function == "total" and of.head.function in ("count", "sum")
            else None
        )
    return Phrase(Total(function, Phrase(of.head, inner, quantifier), fraction), outer)


def percentile(number: Word, of: Phrase) -> Phrase | None:
    value = number.number.value if number.number else 0
    return total("percentile", of, Decimal(value) / 100) if 0 < value < 100 else None


def several(first: Phrase, other: Phrase, conjunction: Conjunction = "and") -> Phrase | None:
    """What follows the last of several is said of all of them, unless the first has its own."""
    items = (other,)
    if isinstance(other.head, Several) and not other.modifiers and other.quantifier in ("", "the"):
        if other.head.conjunction != conjunction:
            return None
        items = other.head.items  # type: ignore[assignment]
    if (
        isinstance(first.head, Several)
        and first.head.conjunction == conjunction
        and is_open(first)
        and is_measure(other)
    ):
        firsts = tuple(
            having(it, *first.modifiers) for it in first.head.items
        )  # "the A and B of C, and their number"
        return Phrase(Several((*firsts, *items), conjunction))
    if any(isinstance(it, By) and it.how != "every" for it in first.modifiers) and not is_measure(items[0]):
        return None  # "by status and channel"
    is_column = category_of(first) == category_of(items[0]) == "Column"
    if is_column and (
        (is_open(items[0]) and not is_open(first)) or (_has_tie(first, "own") and not items[0].quantifier)
    ):
        return None
    if isinstance(first.head, Several) or (
        _is_bare_value(first) != _is_bare_value(items[0]) and _is_bare_value(items[0])
    ):
        return None
    is_count = isinstance(first.head, Total) and category_of(first.head.of) == "Entity"
    is_apart = is_measure(items[-1]) and (not is_measure(first) or (is_count and _only_owned(items[-1])))
    if is_open(items[-1]) and not (is_open(first) or is_apart or category_of(items[-1]) == "Entity"):
        return None
    return Phrase(Several((first, *items), conjunction))


def related(other: Phrase, tie: Tie) -> Modifier | None:
    """ "With no orders" negates, and "in each country" groups."""
    if other.quantifier == "no":
        inner = related(other._replace(quantifier=""), tie)
        return inner and Without(inner, "not")
    if other.quantifier == "each" and not (tie == "object" and category_of(other) in TIME_UNITS):
        return By(other._replace(quantifier=""), "each")
    if category_of(other) in TIME_UNITS or (
        category_of(other) == "Quoted" and tie not in ("be", "named", "of")
    ):
        return None
    if is_measure(other) and not _is_tested(other):
        return None
    return Related(_as_superlative(other), tie)


def grouped(what: Phrase, how: Literal["group", "per", "each", "every"] = "group") -> By | None:
    if what.quantifier == "no" or category_of(what) in ("Quoted", "Something", "Someone"):
        return None
    if how == "per" and is_measure(what):
        return None
    if _is_tested(what) and category_of(what) != "Entity" and not (is_measure(what) and not what.modifiers):
        return None
    return By(what._replace(quantifier="") if what.quantifier in ("each", "the", "their") else what, how)


def with_value(noun: Phrase, value: Phrase) -> Phrase | None:
    """ "Status open", "the Gold tier", "Riverside clinic": some column or model must hold the value."""
    if not isinstance(noun.head, Word) or noun.head.category not in ("Column", "Entity"):
        return None
    word = word_of(value)
    if word.category == "Value":
        held = {(it.model, it.column) for it in word.referents} | {
            (it.model, "") for it in word.referents if it.is_label or not it.needs_noun
        }
        if not any((it.model, "" if it.name else it.column) in held for it in noun.head.referents):
            return None
    elif word.category != "Quoted" or "Value" in word.rivals:
        return None
    return having(noun, Related(value, "named"))


def limited(phrase: Phrase, limit: Modifier) -> Phrase | None:
    """ "More than 5 orders" limits their count, and "over 3 nights" that column."""
    if category_of(phrase) in ROWS:
        counted = total("count", phrase)
        return counted and having(counted, limit)
    return having(phrase, limit) if is_measure(phrase) or category_of(phrase) in ("Column", "Money") else None


def between(low: Limit, high: Limit) -> Joined | None:
    """None for ends in the wrong order, and for "1 and 2 million", where the first may be millions too."""
    first, last = (word_of(it.bound).number for it in (low, high))
    digits = re.search(r"\d[\d,]*(\.\d+)?", word_of(high.bound).text)
    typed = Decimal(digits[0].replace(",", "")) if digits else 0
    is_unclear = first and last and (first.value > last.value or 0 < first.value < typed < last.value)
    if is_unclear and low.unit in ("", high.unit):
        return None
    unit = low.unit or high.unit
    return Joined("and", (low._replace(op=">=", unit=unit), high._replace(op="<=", unit=unit)))


def clause(verb: Word, *parts: Modifier | None) -> Modifier | None:
    made: Modifier | None = Did(verb)
    for part in parts:
        made = made and extended(made, part)
    return made


def extended(said: Modifier, part: Modifier | None) -> Modifier | None:
    """Adds to a clause. "Bought no tools in May" is "did not buy tools in May"."""
    if part is None:
        return None
    if isinstance(said, Without):
        inner = extended(said.modifier, part)
        return inner and (None if isinstance(inner, Without) else said._replace(modifier=inner))
    if isinstance(said, Joined):
        parts = [extended(it, part) for it in said.modifiers]
        return said._replace(modifiers=cast(tuple[Modifier, ...], tuple(parts))) if all(parts) else None
    if not isinstance(said, Did) or len(said.parts) >= MAX_MODIFIERS:
        return None
    if isinstance(part, Limit) and _awaits_limit(said.parts):
        return None
    if (
        isinstance(part, Without)
        and isinstance(part.modifier, Related)
        and part.modifier.tie in ("object", "subject")
    ):
        return Without(said._replace(parts=(*said.parts, part.modifier)), part.how)
    return said._replace(parts=(*said.parts, *_limits_in(part)))


def in_mood(said: Modifier, mood: Literal["present", "adjective"]) -> Modifier:
    if isinstance(said, Without):
        return said._replace(modifier=in_mood(said.modifier, mood))
    if isinstance(said, Joined):
        return said._replace(modifiers=tuple(in_mood(it, mood) for it in said.modifiers))
    return said._replace(mood=mood) if isinstance(said, Did) else said


def negated(said: Modifier | None, how: str = "not") -> Modifier | None:
    """ "Not A and B" may negate one or both."""
    if (
        said is None
        or isinstance(said, Without | By)
        or (
            isinstance(said, Joined)
            and said.conjunction == "and"
            and not isinstance(said.modifiers[0], Limit)
        )
    ):
        return None
    return Without(said, how)  # type: ignore[arg-type]


def joined(first: Modifier, other: Modifier, conjunction: Literal["and", "or"]) -> Modifier | None:
    if isinstance(first, Joined | By) or isinstance(other, By):
        return None
    # In "opened and closed in May", the period may be of one verb or of both.
    one, last = (it.modifier if isinstance(it, Without) else it for it in (first, other))
    if isinstance(one, Did) and not one.parts and isinstance(last, Did) and any(map(is_time, last.parts)):
        return None
    is_list = isinstance(other, Joined) and other.conjunction == conjunction
    return Joined(conjunction, (first, *(cast(Joined, other).modifiers if is_list else (other,))))


def neither(first: Phrase, other: Phrase, tie: Tie) -> Related:
    """The two as alternatives, for the caller to negate."""
    return Related(Phrase(Several((first, other), "or")), tie)


def but_not(said: Modifier, other: Modifier) -> Modifier | None:
    """ "Ordered in May but not in June": the same clause again, with its last part of that kind swapped."""
    old = _last_like(said, other)
    if not isinstance(said, Did) or old is None:
        return None
    return Joined("and", (said, Without(replaced(said, old, other), "not")))


def said_of(phrase: Phrase, said: Modifier | None) -> Phrase | None:
    """A phrase with its predicate. Of a share, that is the part; of a column, "is over 5" is a limit."""
    head = phrase.head
    if said is None:
        return None
    if isinstance(head, Portion) and head.whole and not head.part:
        return phrase._replace(head=head._replace(part=(said,)))
    return modified(phrase, said)


def whose(phrase: Phrase, said: Modifier) -> Modifier | None:
    """ "Whose price is over 5", "where the customer is German"."""
    if isinstance(said, Joined):
        parts = [whose(phrase, it) for it in said.modifiers]
        return said._replace(modifiers=cast(tuple[Modifier, ...], tuple(parts))) if all(parts) else None
    if category_of(phrase) in ROWS:
        tested = modified(phrase._replace(quantifier=""), said)
        return tested and Related(tested, "with")
    is_negated, inner = (True, said.modifier) if isinstance(said, Without) else (False, said)
    if not (isinstance(inner, Did) and inner.verb.arg == "be" and inner.parts):
        return None
    found: Phrase | None = phrase._replace(quantifier="")
    for part in inner.parts:
        found = found and (having(found, part) if category_of(found) == "Column" else modified(found, part))
    made = found and related(found, "with")
    return negated(made) if is_negated else made


def portion(word: Word, whole: Phrase | None, *part: Modifier) -> Phrase | None:
    if whole and (category_of(whole) in (*TIME_UNITS, "Quoted") or isinstance(whole.head, Several | Portion)):
        return None
    outer, inner = parted(whole.modifiers if whole else (), lambda it: isinstance(it, By))
    return Phrase(
        Portion(
            word,
            whole
            and Phrase(whole.head, inner, "" if whole.quantifier in ("the", "all") else whole.quantifier),
            part,
        ),
        outer,
    )


def movement(word: Word, of: Phrase, grain: str = "") -> Phrase | None:
    if not _may_be_measured(of):
        return None
    outer, inner = parted(of.modifiers, lambda it: isinstance(it, By) or _is_unit(it))
    return Phrase(Movement(word, Phrase(of.head, inner), grain), outer)


def window(
    of: Phrase, function: Literal["running", "moving", "earlier"], size: int = 1, grain: str = ""
) -> Phrase | None:
    if not _may_be_measured(of):
        return None
    outer, inner = parted(of.modifiers, lambda it: isinstance(it, By))
    groups = tuple(it._replace(how="each") if it.how == "every" else it for it in cast(tuple[By, ...], outer))
    return Phrase(Window(Phrase(of.head, inner), function, size, grain), groups)


def top(word: Word, count: Word | None = None) -> Top | None:
    """`word` is a `Rank`, whose `arg` is `desc` or `asc`, then any of a scale and `open`."""
    direction, *rest = word.arg.split()
    scale = next((it for it in rest if it != "open"), "")
    if count and not (count.number and count.number.value > 0 and "Period" not in count.rivals):
        return None
    return Top(word, direction == "desc", count, scale, "open" in rest)


def nth(word: Word) -> Nth:
    """`word` is an `Ordinal`, whose `arg` is its place, counted from the end if it is negative."""
    return Nth(word, abs(int(word.arg)), int(word.arg) < 0)


def remark(word: Word) -> Remark:
    return Remark(word)


def is_open_ended(word: Word) -> bool:
    return bool(word.period and any(not ((it.start and it.end) or it.fiscal) for it in word.period.readings))


def number_word(word: Word, value: int) -> Word:
    """A word such as "an" in "an hour", as a number."""
    return replace(word, category="Number", number=Number(value, word.stop))


def appended(question: Question, modifier: Modifier | None) -> Question | None:
    """What is said of the whole question. A period goes to its main clause: "In May, who ordered?"."""
    phrase = question.phrase
    if modifier is None:
        return None
    orders = [
        it
        for it in phrase.modifiers
        if isinstance(it, Sorted) or (isinstance(it, By) and is_measure(it.what))
    ]
    if isinstance(modifier, Sorted) and not modifier.by and orders:  # "ranked by revenue, highest first"
        by = orders[-1].by if isinstance(orders[-1], Sorted) else orders[-1].what
        if not any(isinstance(it, Top) for it in phrase.modifiers):
            return question._replace(phrase=replaced(phrase, orders[-1], modifier._replace(by=by)))
    if is_time(modifier) or isinstance(modifier, By):
        inner = phrase.head.of if isinstance(phrase.head, Total) else phrase
        main = [it for it in inner.modifiers if _is_clause(it)]
        is_rank = isinstance(modifier, By) and not is_time(modifier) and modifier.how == "group"
        if main and not is_rank and (made := extended(main[-1], modifier)):
            return question._replace(phrase=replaced(phrase, main[-1], made))
    made_phrase = (
        having(phrase, modifier) if isinstance(modifier, Top | Sorted | Shown) else modified(phrase, modifier)
    )
    return made_phrase and question._replace(phrase=made_phrase)


def appended_to_clause(question: Question, part: Modifier) -> Question | None:
    main = question.phrase.modifiers[-1]
    made = extended(main, part)
    return made and question._replace(phrase=replaced(question.phrase, main, made))


def shown(phrase: Phrase) -> Shown | None:
    if isinstance(phrase.head, Several) and phrase.head.conjunction in ("and", "both"):
        return Shown(tuple(having(it, *phrase.modifiers) for it in phrase.head.items))
    return None if _is_bare_value(phrase) or _is_tested(phrase) else Shown((phrase,))


def _takes(phrase: Phrase, modifier: Modifier) -> bool:
    category = category_of(phrase)
    if category == "Quoted" or (category in ("Value", "Flag") and not _is_noun(phrase)):
        return False
    if (
        isinstance(phrase.head, Several)
        and _is_bare_value(phrase)
        and not all(map(_is_noun, phrase.head.items))
    ):
        return False
    if isinstance(modifier, Matching):
        return category == "Column"
    if category in TIME_UNITS:
        return not isinstance(modifier, Limit | Dated | Nth)
    if isinstance(modifier, Nth):
        return category in ("Entity", "Column")
    if isinstance(modifier, Limit) and isinstance(phrase.head, Several):
        return all(category_of(it) == "Column" for it in phrase.head.items)
    return not (isinstance(modifier, Limit) and _awaits_limit(phrase.modifiers))


def _awaits_limit(said: tuple[Modifier, ...]) -> bool:
    """In "with revenue over 100", the limit is the revenue's."""
    last = said[-1] if said else None
    if not isinstance(last, Related) or last.tie not in ("with", "object") or last.other.modifiers:
        return False
    return (isinstance(last.other.head, Several) and not _is_bare_value(last.other)) or category_of(
        last.other
    ) == "Column"


def _is_noun(value: Phrase) -> bool:
    """ "Trainers" and "head chef" may stand for rows. "Germany" and "open" do not."""
    word = word_of(value)
    if any(it.is_label for it in word.referents):
        return False
    return (
        word.is_plural
        or value.quantifier in ("each", "a")
        or not word.text.isascii()
        or (word.category == "Flag" and " " in word.text)
    )


def _is_bare_value(phrase: Phrase) -> bool:
    if isinstance(phrase.head, Several):
        return all(map(_is_bare_value, phrase.head.items))
    return category_of(phrase) in ("Value", "Quoted") and not phrase.modifiers


def _is_unit(modifier: Modifier) -> bool:
    return isinstance(modifier, Remark) and modifier.word.category == "Measurement"


def is_open(phrase: Phrase) -> bool:
    """Something follows its noun."""
    if isinstance(phrase.head, Total) and is_open(phrase.head.of):
        return True
    last = max(word.first for word in [word_of(phrase.head)])
    return any(
        word_of(it).first > last and not (isinstance(it, Related) and it.tie == "named") and not _is_unit(it)
        for it in phrase.modifiers
    )


def _has_tie(phrase: Phrase, tie: Tie) -> bool:
    return any(isinstance(it, Related) and it.tie == tie for it in phrase.modifiers)


def _only_owned(phrase: Phrase) -> bool:
    inner = phrase.head.of if isinstance(phrase.head, Total) else phrase
    return all(
        isinstance(it, Related) and it.tie in ("of", "adjective") and not it.other.modifiers
        for it in inner.modifiers
    )


def _is_tested(phrase: Phrase) -> bool:
    if isinstance(phrase.head, Several):
        return any(map(_is_tested, phrase.head.items))
    is_extreme = (
        isinstance(phrase.head, Total)
        and phrase.head.function in ("min", "max")
        and phrase.quantifier == "the"
    )
    return is_extreme or any(isinstance(it, Limit | Top | Joined) for it in phrase.modifiers)


def _as_superlative(phrase: Phrase) -> Phrase:
    """ "With the maximum capacity" is "with the highest"."""
    head = phrase.head
    if (
        isinstance(head, Total)
        and head.function in ("min", "max")
        and not any(isinstance(it, Limit | Top) for it in phrase.modifiers)
    ):
        return having(head.of, Top(word_of(head), head.function == "max"), *phrase.modifiers)
    flat = tuple(part for it in phrase.modifiers for part in _limits_in(it))
    return phrase._replace(modifiers=flat) if is_measure(phrase) else phrase


def _limits_in(modifier: Modifier) -> tuple[Modifier, ...]:
    is_range = isinstance(modifier, Joined) and modifier.conjunction == "and"
    if is_range and all(isinstance(it, Limit) for it in cast(Joined, modifier).modifiers):
        return cast(Joined, modifier).modifiers
    return (modifier,)


def _may_be_measured(phrase: Phrase) -> bool:
    is_amount = is_measure(phrase) or category_of(phrase) in ("Column", "Entity")
    return (
        is_amount
        and not isinstance(phrase.head, Several | Elapsed | Window | Movement)
        and not _is_tested(phrase)
        and phrase.quantifier not in ("each", "no")
    )


def _is_clause(modifier: Modifier) -> bool:
    inner = modifier.modifier if isinstance(modifier, Without) else modifier
    return isinstance(inner, Did) and inner.mood != "adjective"


def _last_like(meaning: object, other: Modifier) -> object | None:
    """The last part that `other` could take the place of."""
    if isinstance(meaning, When) or (
        isinstance(meaning, Related) and isinstance(other, Related) and meaning.tie == other.tie
    ):
        return meaning if type(meaning) is type(other) else None
    parts = reversed(meaning) if isinstance(meaning, tuple) else ()
    return next((found for part in parts if (found := _last_like(part, other)) is not None), None)


def moving_average(size: Word, unit: Word, of: Phrase) -> Phrase | None:
    count = size.number.value if size.number else 0
    return window(of, "moving", count, unit.arg) if isinstance(count, int) and count > 1 else None
