"""Sentences in each language, from a TOML file for each."""

import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from t2sql.language.particles import ParticleFormatter


class Wording(ParticleFormatter):
    def __init__(self, language: str) -> None:
        self.language = language
        self._sentences = _sentences(language)

    def say(self, key: str, /, **parts: object) -> str:
        return self.format(self._sentences[key], **parts)

    def listed(self, items: Iterable[str], joiner: str = "and") -> str:
        *others, last = [*items] or [""]
        return self.say(joiner, others=", ".join(others), last=last) if others else last


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]


@cache
def _sentences(language: str) -> dict[str, str]:
    data = tomllib.loads((Path(__file__).parent / f"{language}.toml").read_text("utf-8"))
    sections = {name: value for name, value in data.items() if isinstance(value, dict)}
    return data | {
        f"{name}.{key}": text for name, section in sections.items() for key, text in section.items()
    }
