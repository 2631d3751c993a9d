"""Which noun a modifier is said of. In Korean all modifiers come first, so several nouns may follow one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from t2sql.plan.grammar import constructors as make
from t2sql.plan.meaning import (
    By,
    Computed,
    Did,
    Joined,
    Limit,
    Modifier,
    Movement,
    Phrase,
    Portion,
    Related,
    Remark,
    Several,
    Sorted,
    Tie,
    Top,
    Total,
    When,
    Window,
    Without,
    Word,
    category_of,
    is_measure,
    is_time,
    nodes_in,
    replaced,
    word_of,
    words_in,
)

DATED_VERBS = ("occur", "make", "begin", "trade", "spend", "earn")


def preceded(modifier: Modifier | None, phrase: Phrase | None) -> Phrase | None:
    """The phrase with one more modifier before it."""
    if modifier is None or phrase is None or not _may_precede(modifier, phrase):
        return None
    if is_time(modifier):
        return _dated(modifier, phrase)
    return in_order(make.modified(phrase, modifier))


def preceded_by_all(modifiers: Sequence[Modifier | None], phrase: Phrase | None) -> Phrase | None:
    for modifier in reversed(modifiers):
        phrase = preceded(modifier, phrase)
    return phrase


def in_order(phrase: Phrase | None) -> Phrase | None:
    """With its modifiers as they were said, so that two ways to build it give one meaning."""
    if phrase is None:
        return None
    head = phrase.head
    if isinstance(head, Total | Movement | Window):
        head = head._replace(of=in_order(head.of) or head.of)
    return Phrase(head, tuple(sorted(phrase.modifiers, key=start_of)), phrase.quantifier)


def start_of(meaning: object) -> int:
    return min((word.first for word in words_in(meaning)), default=0)


def core_of(phrase: Phrase) -> Phrase:
    """What an aggregate is of."""
    return core_of(phrase.head.of) if isinstance(phrase.head, Total | Movement | Window) else phrase


def bare(phrase: Phrase) -> Phrase:
    """Without all that is said about it."""
    head = phrase.head
    return Phrase(head._replace(of=bare(head.of)) if isinstance(head, Total | Movement | Window) else head)


def said_about(phrase: Phrase) -> tuple[Modifier, ...]:
    """Its modifiers, inside an aggregate or outside."""
    inner = said_about(phrase.head.of) if isinstance(phrase.head, Total | Movement | Window) else ()
    return (*inner, *phrase.modifiers)


def kind_of(phrase: Phrase) -> str:
    """Of an entity or a column, as placement.py has it."""
    return word_of(phrase.head).arg if category_of(phrase) in ("Entity", "Column") else ""


def is_split(phrase: Phrase) -> bool:
    return any(
        isinstance(it, Sorted) or (isinstance(it, By) and it.how == "group") for it in phrase.modifiers
    )


def is_value(phrase: Phrase) -> bool:
    if isinstance(phrase.head, Several):
        return all(map(is_value, phrase.head.items)) and not phrase.modifiers
    return category_of(phrase) in ("Value", "Flag", "Quoted") and not phrase.modifiers


def is_named_value(phrase: Phrase) -> bool:
    """ "Gold 등급"."""
    return category_of(phrase) == "Column" and [has_tie(it, "named") for it in phrase.modifiers] == [True]


def has_tie(modifier: Modifier | None, *ties: Tie) -> bool:
    return isinstance(modifier, Related) and modifier.tie in ties


def is_exception(modifier: Modifier) -> bool:
    return isinstance(modifier, Without) and modifier.how == "except"


def doubt(word: Word, *forms: str) -> Remark:
    """Stops the question, and offers it with the word in each of those `questions` of the language file."""
    return Remark(replace(word, category="Doubt", arg=" ".join(forms)))


def is_amount(phrase: Phrase) -> bool:
    return is_measure(phrase) or kind_of(phrase) in ("number", "unknown")


def is_dated(meaning: object) -> bool:
    return any(word.category in ("Period", "Weekdays", "Earlier") for word in words_in(meaning))


def tops_in(meaning: object) -> Iterator[Top]:
    return (it for it in nodes_in(meaning) if isinstance(it, Top))


def counter_of(limit: Modifier) -> str:
    """The last syllable of its number, where that counts things: 건, 명, 번."""
    word = word_of(limit.modifiers[-1] if isinstance(limit, Joined) else limit)
    return word.text[-1] if word.number and word.number.counted else ""


def as_entity(word: Word) -> Phrase | None:
    """사람, 누가 and 몇 명 stand for the project's people."""
    return Phrase(replace(word, category="Entity", arg="thing")) if word.referents else None


def is_parallel(first: Phrase, other: Phrase) -> bool:
    """What stands before the first of two is said of both, unless the second has its own."""
    if category_of(first) in ("Column", "Unit"):  # "고객 국가와 채널": a bare noun only says whose it is
        said = (it for it in first.modifiers if not (isinstance(it, Related) and _is_bare_noun(it.other)))
        first = first._replace(modifiers=tuple(said))
    return _tally(first) <= _tally(other)


def _is_bare_noun(phrase: Phrase) -> bool:
    return category_of(phrase) in ("Entity", "Column", "Verb") and not phrase.modifiers


def _tally(phrase: Phrase) -> Counter[type]:
    if isinstance(phrase.head, Several) and not phrase.modifiers:
        return _tally(phrase.head.items[0])
    kinds = Counter(map(_kind, said_about(phrase)))
    kinds[Related] += "all" in (phrase.quantifier, core_of(phrase).quantifier) and not kinds[Related]
    return +kinds


def _kind(modifier: Modifier) -> type:
    return type(modifier) if isinstance(modifier, When | By) else Related


def _may_precede(modifier: Modifier, phrase: Phrase) -> bool:
    head = phrase.head
    if isinstance(head, Several | Computed):
        items = head.items if isinstance(head, Several) else sorted((head.left, head.right), key=start_of)
        first, *others = (_tally(it)[_kind(modifier)] for it in items)
        if first < max(others) and not (isinstance(head, Computed) and items[0].quantifier == "all"):
            return False
    if isinstance(modifier, By | When | Sorted | Remark) or is_exception(modifier):
        return not is_value(phrase)
    if isinstance(head, Portion):  # it would be said of the part, or of the whole
        return head.whole is None
    is_limit = isinstance(modifier, Limit | Top) or (isinstance(modifier, Joined) and _is_range(modifier))
    if is_limit and is_measure(phrase):
        return False
    owner = _first_owner(phrase)
    if owner is None or any(isinstance(it, By) and start_of(it) < start_of(owner) for it in phrase.modifiers):
        return not is_value(phrase)
    # "독일 고객 매출" is of German customers, and "가입한 고객의 매출" of those who signed up.
    is_adjective = has_tie(modifier, "adjective")
    return bool(owner.modifiers) if is_adjective else category_of(core_of(phrase)) == "Entity"


def _is_range(joined: Joined) -> bool:
    return all(isinstance(it, Limit) for it in joined.modifiers)


def _first_owner(phrase: Phrase) -> Phrase | None:
    owners = (
        it.other
        for it in said_about(phrase)
        if isinstance(it, Related) and it.tie in ("of", "adjective") and category_of(it.other) == "Entity"
    )
    return next(owners, None)


def _dated(time: Modifier, phrase: Phrase) -> Phrase | None:
    """A period goes to the first verb after it: "작년에 가입한 고객의 매출" is of all years."""
    whole = phrase.head.whole if isinstance(phrase.head, Portion) and phrase.head.whole else phrase
    own: list[Modifier] = [it for it in said_about(whole) if not isinstance(it, By | Remark | Sorted)]
    own += phrase.head.part if isinstance(phrase.head, Portion) and phrase.head.whole else ()
    first = min(own, key=start_of, default=None)
    if isinstance(time, When) and any(isinstance(it, When) for it in own) and not _is_bounded(time):
        return None
    is_open = not isinstance(phrase.head, Portion) and (isinstance(time, By) or not is_dated(first))
    if isinstance(first, Did) and _takes_period(first) and is_open:
        return replaced(phrase, first, first._replace(parts=(time, *first.parts)))
    if isinstance(time, When) and first is not None and not is_dated(first):
        is_apart = any(isinstance(it, By) and start_of(it) < start_of(first) for it in phrase.modifiers)
        is_state = isinstance(first, Did) and first.verb.category in ("Value", "Flag") and not first.mood
        is_ranking = any(tops_in(first)) and has_tie(first, "with")
        if is_state and time.tie == "in":
            return None  # "5월에 취소된" says when that happened
        if _takes_period(first) and not (
            is_apart and (is_ranking or (is_measure(whole) and _first_owner(whole)))
        ):
            return None
        if kind_of(core_of(whole)) == "thing" and has_tie(first, "with") and not is_ranking:
            return None
    return in_order(make.modified(phrase, time))


def _is_bounded(when: When) -> bool:
    return make.is_open_ended(when.periods[0])


def _takes_period(said: Modifier) -> bool:
    """It begins with an event, or with a measure."""
    if isinstance(said, Without):
        return said.how != "except" and _takes_period(said.modifier)
    if isinstance(said, Joined):
        return _takes_period(said.modifiers[0])
    if isinstance(said, Did):
        is_event = said.verb.category == "Verb" or said.verb.arg in DATED_VERBS
        return is_event or any(map(_takes_period, said.parts))
    if not isinstance(said, Related):
        return False
    if said.tie in ("with", "object"):
        return is_measure(said.other) or kind_of(said.other) in ("event", "money")
    first = min(said_about(said.other), key=start_of, default=None)
    return first is not None and _takes_period(first)
