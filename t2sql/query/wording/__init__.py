"""Sentences in each language, from a TOML file for each."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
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


class Wording(Formatter):
    """`{name:은}` in a sentence adds the particle in the form that suits the name."""

    def __init__(self, language: str) -> None:
        self.language = language
        self._sentences = _sentences(language)

    def say(self, key: str, /, **parts: object) -> str:
        return self.format(self._sentences[key], **parts)

    def listed(self, items: Iterable[str], joiner: str = "and") -> str:
        *others, last = [*items] or [""]
        return self.say(joiner, others=", ".join(others), last=last) if others else last

    def format_field(self, value: Any, format_spec: str) -> str:
        return (
            with_particle(str(value), format_spec) if format_spec in PARTICLES else format(value, format_spec)
        )


def with_particle(word: str, particle: str) -> str:
    """`particle` is the form that follows a consonant."""
    final = _final_consonant(word)
    closed = final and not (final == _RIEUL and particle == "으로")
    return word + (particle if closed else PARTICLES[particle])


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]


def _final_consonant(word: str) -> int:
    """Of the word as it is read aloud, which leaves out a remark in brackets."""
    said = re.sub(r"(?<=\S)\([^()]*\)$", "", word).rstrip("'\") ")
    last = said[-1:]
    if "가" <= last <= "힣":
        return (ord(last) - ord("가")) % 28
    latin = (final for ending, final in _LATIN_FINALS.items() if re.search(ending, said))
    return _DIGIT_FINALS.get(last) or next(latin, 0)


@cache
def _sentences(language: str) -> dict[str, str]:
    data = tomllib.loads((Path(__file__).parent / f"{language}.toml").read_text("utf-8"))
    sections = {name: value for name, value in data.items() if isinstance(value, dict)}
    return data | {
        f"{name}.{key}": text for name, section in sections.items() for key, text in section.items()
    }
