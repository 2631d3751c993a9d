"""Sentences in each language, from a TOML file for each."""

import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Any

# A Korean particle has one form after a final consonant and another after a vowel.
_PARTICLES = {"은": "는", "이": "가", "을": "를", "과": "와", "으로": "로", "이나": "나"}
_DIGIT_FINALS = dict(zip("0123456789", (21, 8, 0, 16, 0, 0, 1, 8, 8, 0), strict=True))
_LETTER_FINALS = {"l": 8, "m": 16, "n": 4}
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
        if format_spec not in _PARTICLES:
            return format(value, format_spec)
        final = _final_consonant(str(value))
        closed = final and not (final == _RIEUL and format_spec == "으로")
        return f"{value}{format_spec if closed else _PARTICLES[format_spec]}"


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]


def _final_consonant(word: str) -> int:
    last = word.rstrip("'\") ")[-1:].lower()
    if "가" <= last <= "힣":
        return (ord(last) - ord("가")) % 28
    return (_DIGIT_FINALS | _LETTER_FINALS).get(last, 0)


@cache
def _sentences(language: str) -> dict[str, str]:
    data = tomllib.loads((Path(__file__).parent / f"{language}.toml").read_text("utf-8"))
    sections = {name: value for name, value in data.items() if isinstance(value, dict)}
    return data | {
        f"{name}.{key}": text for name, section in sections.items() for key, text in section.items()
    }
