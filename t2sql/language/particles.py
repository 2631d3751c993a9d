"""Korean particles, in the form that suits the word before them."""

import re
from string import Formatter
from typing import Any

# A Korean particle has one form after a final consonant and another after a vowel.
PARTICLES = {"은": "는", "이": "가", "을": "를", "과": "와", "으로": "로", "이나": "나", "이라는": "라는"}
_DIGIT_FINALS = dict(zip("0123456789", (21, 8, 0, 16, 0, 0, 1, 8, 8, 0), strict=True))
# English as Korean says it: 모바일, 프라임, 폰, 마케팅, 블랙, 웹, 티켓. Capitals are said one by one.
_LATIN_FINALS = {
    "(?:le?|[LR])$": 8,
    "(?:me?|M)$": 16,
    "(?:ne?|N)$": 4,
    "ng$": 21,
    "(?:ck|[aeiou]c|ook)$": 1,
    "(?<![aeiouAEIOU])[aeiouAEIOU](?:b|pp?)$": 17,
    "(?<![aeiouAEIOU])[eio]t$": 19,
}
_RIEUL = 8
_CLOSED = {form: closed for closed, opened in PARTICLES.items() for form in (closed, opened)}
_PARTICLE = re.compile(f"(?:{'|'.join(_CLOSED)})(?![가-힣])")


class ParticleFormatter(Formatter):
    """`{name:은}` in a sentence adds the particle in the form that suits the name."""

    def format_field(self, value: Any, format_spec: str) -> str:
        return (
            with_particle(str(value), format_spec) if format_spec in PARTICLES else format(value, format_spec)
        )


def with_particle(word: str, particle: str) -> str:
    """`particle` is the form that follows a consonant."""
    final = _final_consonant(word)
    closed = final and not (final == _RIEUL and particle == "으로")
    return word + (particle if closed else PARTICLES[particle])


def joined(before: str, words: str, after: str) -> str:
    """Puts other words into a question, so that the particle after them still fits."""
    if words == "별":  # a suffix
        before = before.rstrip()
    if particle := _PARTICLE.match(after):
        return before + with_particle(words, _CLOSED[particle[0]]) + after[particle.end() :]
    return before + words + after


def _final_consonant(word: str) -> int:
    """Of the word as it is read aloud, which leaves out a remark in brackets."""
    said = re.sub(r"(?<=\S)\([^()]*\)$", "", word).rstrip("'\") ")
    last = said[-1:]
    if "가" <= last <= "힣":
        return (ord(last) - ord("가")) % 28
    latin = (final for ending, final in _LATIN_FINALS.items() if re.search(ending, said))
    return _DIGIT_FINALS.get(last) or next(latin, 0)
