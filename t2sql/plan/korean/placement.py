"""Where a Korean function word can stand. Most are a syllable long, so other words are full of them:
배송지 is no 배송 with the ending 지, and 미국산 does not say that anything was bought."""

from t2sql.plan.lattice import SMALL_WORDS, TERMS, Lattice
from t2sql.plan.parts import Part

_VERBS = ("link", "verb", "spend", "change", "more", "scale", "takes")


def drop_misplaced(lattice: Lattice) -> None:
    """From the end, since what a word can be depends on what follows it."""
    for start in reversed(range(len(lattice.tokens))) if lattice.words.head_final else ():
        found = lattice.spans[start]
        lattice.spans[start] = [(end, part) for end, part in found if _fits(lattice, start, end, part)]


def _fits(lattice: Lattice, start: int, end: int, part: Part) -> bool:
    words, tokens = lattice.words, lattice.tokens
    said = "".join(token.text for token in tokens[start:end])
    attached = tokens[start].joined and tokens[start - 1].kind == "syllable"
    rest = _rest_of_word(lattice, end)
    if part.tag == "period":  # "2000 이상" is no year
        return not (said.isdigit() and any(p.tag in ("compare", "counter") for p in lattice.starting(end)))
    if tokens[start].kind != "syllable":
        return True
    if part.tag == "number":  # 세대 is a noun before it is "three of them", and 취소한 holds no "one"
        counts = "counted" in part.traits or any(p.tag == "counter" for p in lattice.starting(end))
        return counts and not attached and all(p.tag not in TERMS for p in lattice.covering(start, end))
    if part.tag == "case":
        return not rest.startswith("수")
    if end - start > 1 and not tokens[end - 1].joined and rest and _begins_longer_word(lattice, end - 1):
        return False  # "수리 비율" does not hold 수리비
    if part.tag in TERMS and part.tag != "verb":
        return True
    if (part.tag, said) in words.bases and not rest.startswith(tuple(words.phrases("verb_endings"))):
        return False
    if tokens[start].joined and len(said) == 1 and (part.tag in _VERBS or part.arg == "ahead"):
        return False
    if part.tag in _VERBS and attached and part.tag != "verb":  # 후기는 holds no form of 길다
        return not any(a < start < b and p.tag in TERMS for a, b, p in lattice.all())
    if rest.startswith("야") and said[-1] in "해돼어여":
        return False  # 해야 is "must"
    if part.tag not in SMALL_WORDS:
        return True
    after_noun = attached and any(p.tag in TERMS and p.tag != "verb" for p in lattice.ending(start))
    if said in words.phrases("last_in_sentence") and (after_noun or part.tag == "filler"):
        return _ends_sentence(lattice, end)
    if part.tag == "mark" and said in words.phrases("last_in_word"):
        following = lattice.starting(end) if rest else []
        stacked = any(p.tag == "by" for p in following) or rest in words.phrases("last_in_word")
        return not stacked and not (said == "가" and after_noun and _is_stop(lattice, end))
    return not (said == "만" and tokens[start - 1].text == "지")


def _rest_of_word(lattice: Lattice, start: int) -> str:
    end = start
    while end < len(lattice.tokens) and lattice.tokens[end].joined and lattice.tokens[end].kind == "syllable":
        end += 1
    return lattice.phrase(start, end) if end > start else ""


def _begins_longer_word(lattice: Lattice, start: int) -> bool:
    return any(end > start + 1 and part.tag in (*TERMS, "share", "list") for end, part in lattice.spans[start])


def _is_stop(lattice: Lattice, index: int) -> bool:
    return index == len(lattice.tokens) or lattice.tokens[index].key in ".?!,"


def _ends_sentence(lattice: Lattice, start: int) -> bool:
    """Nothing but small words stands before the next stop."""
    reached = {start}
    for index in range(start, len(lattice.tokens)):
        if index in reached:
            reached |= {end for end, part in lattice.spans[index] if part.tag in SMALL_WORDS}
    return any(_is_stop(lattice, index) for index in reached)
