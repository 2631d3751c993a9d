"""A language's words, read from its data file."""

import tomllib
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from t2sql.language import Language
from t2sql.language.conjugation import forms_of, is_stem
from t2sql.language.particles import ParticleFormatter
from t2sql.language.tokens import Phrases, is_korean


def detect_language(text: str) -> Language:
    return "ko" if is_korean(text) else "en"


@cache
def vocabulary(language: Language) -> "Vocabulary":
    path = Path(__file__).with_name("words") / f"{language}.toml"
    return Vocabulary(language, tomllib.loads(path.read_text("utf-8")))


class Vocabulary:
    def __init__(self, language: Language, data: dict[str, Any]) -> None:
        self.language = language
        self.head_final: bool = data["head_final"]
        self._data = data
        self._phrases: dict[tuple[str, ...], tuple[str, ...]] = {}

    def say(self, message: str, **values: object) -> str:
        return ParticleFormatter().format(self._data["messages"][message], **values)

    def ask(self, form: str, **values: object) -> str:
        return ParticleFormatter().format(self._data["questions"][form], **values)

    def word(self, form: str, **values: object) -> str:
        """One of the `wording` templates, filled in; empty if the language has none."""
        return ParticleFormatter().format(self._at(("wording", form)) or "", **values)

    def phrases(self, *path: str) -> tuple[str, ...]:
        """The list at `path` in the file; empty if the language has none."""
        if path not in self._phrases:
            self._phrases[path] = tuple(_split(self._at(path) or ""))
        return self._phrases[path]

    def nouns_of_verb(self, stem: str) -> list[str]:
        """The `term_key`s of the nouns that make it a verb of any project that has one."""
        return self._verb_nouns.get(stem, [])

    @cached_property
    def _verb_nouns(self) -> dict[str, list[str]]:
        from t2sql.language.forms import singular, verb_stem

        table = self.table("verb_nouns").items()
        return {
            verb_stem(verb): list(map(singular, nouns)) for verbs, nouns in table for verb in verbs.split()
        }

    def table(self, *path: str) -> dict[str, list[str]]:
        return {name: _split(text) for name, text in (self._at(path) or {}).items()}

    @cached_property
    def currencies(self) -> list[str]:
        """For each, the words that a name or description may call it by."""
        return [name.partition(":")[2] for name in self._data["operators"] if name.startswith("currency:")]

    @cached_property
    def grammar(self) -> Phrases[tuple[str, str]]:
        """Function words and operators, as (tag, argument)."""
        entries = self._entries().items()
        return Phrases.of({meaning: chain(*map(forms_of, phrases)) for meaning, phrases in entries})

    @cached_property
    def nouns(self) -> Phrases[str]:
        """Everyday nouns, by the English word that a column would be named with."""
        return Phrases.of(self.table("nouns"))

    @cached_property
    def verbs(self) -> Phrases[str]:
        """Everyday verbs in all their forms, by the English verb that names and descriptions would hold."""
        table = self.table("verbs").items()
        return Phrases.of({verb: chain(*map(forms_of, phrases)) for verb, phrases in table})

    @cached_property
    def native_verbs(self) -> set[str]:
        """The forms of those that need no 하다."""
        return {form for it in chain(*self.table("verbs").values()) if is_stem(it) for form in forms_of(it)}

    def _entries(self) -> dict[tuple[str, str], Sequence[str]]:
        entries: dict[tuple[str, str], Sequence[str]] = {}
        entries |= {("filler", ""): self.phrases("fillers"), ("ending", ""): self.phrases("endings")}
        entries |= {("mark", mark): phrases for mark, phrases in self.table("marks").items()}
        for name, phrases in self.table("operators").items():
            tag, _, argument = name.partition(":")
            entries[tag, argument] = phrases
        for scale in self._data["scales"]:
            forms = self.table("scales", scale)
            entries |= {("scale", f"{scale} {form}"): forms[form] for form in forms if form != "columns"}
        return entries

    def _at(self, path: tuple[str, ...]) -> Any:
        found: Any = self._data
        for name in path:
            found = found.get(name) if found else None
        return found


def _split(text: str) -> list[str]:
    return [phrase.strip() for phrase in text.split("|") if phrase.strip()]
