"""Where a Korean function word can stand. Most are a syllable long, so other words are full of them:
배송지 is no 배송 with the ending 지, and 미국산 does not say that anything was bought."""

from typing import NamedTuple

from t2sql.plan.lattice import SMALL_WORDS, TERMS, Lattice
from t2sql.plan.parts import NOUNS, Part
from t2sql.plan.short_names import PARTIAL

_VERBS = ("link", "spend", "change", "more", "scale", "takes")


class _Word(NamedTuple):
    start: int
    end: int
    said: str  # without its spaces
    attached: bool  # to a Korean word before it
    rest: str  # what follows it before the next space

    def goes_on(self, lattice: Lattice, kind: str) -> bool:
        return self.rest.startswith(tuple(lattice.words.phrases(kind)))


def drop_misplaced(lattice: Lattice) -> None:
    """From the end, since what a word can be depends on what follows it."""
    for start in reversed(range(len(lattice.tokens))) if lattice.words.head_final else ():
        found = [_without_false_counter(lattice, end, part) for end, part in lattice.spans[start]]
        lattice.spans[start] = [(end, part) for end, part in found if _fits(lattice, start, end, part)]


def _without_false_counter(lattice: Lattice, end: int, part: Part) -> tuple[int, Part]:
    """ "상위 5 회원" are five members, not five times."""
    last, number = lattice.tokens[end - 1], lattice.tokens[end - 2]
    if (
        "counted" in part.traits
        and number.kind == "number"
        and not last.joined
        and _begins_longer_word(lattice, end - 1)
    ):
        return end - 1, part.but(end=number.end)
    return end, part


def _fits(lattice: Lattice, start: int, end: int, part: Part) -> bool:
    tokens = lattice.tokens
    said = "".join(token.text for token in tokens[start:end])
    attached = tokens[start].joined and tokens[start - 1].kind == "syllable"
    word = _Word(start, end, said, attached, _rest_of_word(lattice, end))
    following = {other.tag for other in lattice.starting(end)}
    if part.tag == "period":  # "2000 이상" is no year
        return not said.isdigit() or following.isdisjoint(("compare", "counter"))
    if tokens[start].kind != "syllable":
        return True
    if part.tag == "number":  # 세대 is a noun before it is "three of them", and 취소한 holds no "one"
        counts = "counted" in part.traits or "counter" in following
        return counts and not attached and all(p.tag not in TERMS for p in lattice.covering(start, end))
    if end - start > 1 and not tokens[end - 1].joined and word.rest and _begins_longer_word(lattice, end - 1):
        return False  # "수리 비율" does not hold 수리비
    if (part.tag, said) in lattice.words.bases and not word.goes_on(lattice, "verb_endings"):
        return False
    if part.tag in TERMS:
        return part.tag != "verb" or len(said) > 1 or not tokens[start].joined
    if (word.rest.startswith("야") and said[-1] in "해돼어여") or _hides_term(lattice, word, part):
        return False  # 해야 is "must"
    return (
        _small_word_fits(lattice, word, part)
        if part.tag in SMALL_WORDS
        else _operator_fits(lattice, word, part)
    )


def _hides_term(lattice: Lattice, word: _Word, part: Part) -> bool:
    """Where the project has a 접수일 or a model called 기록, "접수된" and "기록" may not be skipped."""
    request = word.said in lattice.words.phrases("last_in_sentence") and word.goes_on(lattice, "doing")
    tags = ("verb",) if part.tag == "link" else TERMS if part.tag == "filler" and not request else ()
    return any(
        other.tag in tags and other.cost < PARTIAL and word.start + 1 < end <= word.end
        for end, other in lattice.spans[word.start]
    )


def _operator_fits(lattice: Lattice, word: _Word, part: Part) -> bool:
    if part.tag == "case":
        return not word.rest.startswith("수")
    if word.attached and word.said.startswith("한"):
        return False  # "감소한 달" is not "one month"
    if part.tag not in _VERBS and part.arg != "ahead":
        return True
    if len(word.said) == 1 and lattice.tokens[word.start].joined:
        return False
    # 후기는 holds no form of 길다.
    return not (word.attached and any(a < word.start < b and p.tag in TERMS for a, b, p in lattice.all()))


def _small_word_fits(lattice: Lattice, word: _Word, part: Part) -> bool:
    phrases = lattice.words.phrases
    after_noun = word.attached and any(p.tag in (*NOUNS, "value", "unit") for p in lattice.ending(word.start))
    if word.said in phrases("whole_words") and word.rest and not lattice.tokens[word.start].joined:
        return word.said + word.rest[0] in phrases("whole_word_pairs")
    if word.said in phrases("last_in_sentence") and (after_noun or part.tag == "filler"):
        split = part.tag == "filler" and any(other.tag == "by" for other in lattice.ending(word.start))
        asks = part.tag == "filler" and word.rest.startswith(("줘", "주", "해줘", "해주"))
        return split or asks or _ends_sentence(lattice, word.end)
    if word.said == "간":  # 찾아간 is a verb
        return all(other.tag != "filler" for other in lattice.ending(word.start))
    if part.tag == "mark" and word.said in phrases("last_in_word"):
        grouped = word.rest and any(other.tag == "by" for other in lattice.starting(word.end))
        price = word.said == "가" and after_noun and _is_stop(lattice, word.end)
        return not (grouped or price or word.rest in phrases("last_in_word"))
    return not (word.said == "만" and lattice.tokens[word.start - 1].text == "지")


def _rest_of_word(lattice: Lattice, start: int) -> str:
    end = start
    while end < len(lattice.tokens) and lattice.tokens[end].joined and lattice.tokens[end].kind == "syllable":
        end += 1
    return lattice.phrase(start, end) if end > start else ""


def _begins_longer_word(lattice: Lattice, start: int) -> bool:
    return any(
        end > start + 1 and part.tag in (*TERMS, "share", "list") for end, part in lattice.spans[start]
    )


def _is_stop(lattice: Lattice, index: int) -> bool:
    return index == len(lattice.tokens) or lattice.tokens[index].key in ".?!,"


def _ends_sentence(lattice: Lattice, start: int) -> bool:
    """Nothing but small words stands before the next stop."""
    reached = {start}
    for index in range(start, len(lattice.tokens)):
        if index in reached:
            reached |= {end for end, part in lattice.spans[index] if part.tag in SMALL_WORDS}
    return any(_is_stop(lattice, index) for index in reached)
