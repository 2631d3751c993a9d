"""A language's words, read from its data file."""

import tomllib
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from t2sql.answer import Language
from t2sql.plan.tokens import Phrases, is_korean


def detect_language(text: str) -> Language:
    return "ko" if is_korean(text) else "en"


@cache
def vocabulary(language: Language) -> "Vocabulary":
    path = Path(__file__).with_name("languages") / f"{language}.toml"
    return Vocabulary(language, tomllib.loads(path.read_text("utf-8")))


class Vocabulary:
    def __init__(self, language: Language, data: dict[str, Any]) -> None:
        self.language = language
        self.head_final: bool = data["head_final"]
        self._data = data

    def say(self, message: str, **values: object) -> str:
        return str(self._data["messages"][message]).format(**values)

    def ask(self, form: str, **values: object) -> str:
        return str(self._data["questions"][form]).format(**values)

    def phrases(self, *path: str) -> list[str]:
        """The list at `path` in the file; empty if the language has none."""
        return _split(self._at(path) or "")

    def operator(self, name: str) -> str:
        """The plainest way to say it; empty if the language has none."""
        return next(iter(self.phrases("operators", name)), "")

    def table(self, *path: str) -> dict[str, list[str]]:
        return {name: _split(text) for name, text in (self._at(path) or {}).items()}

    @cached_property
    def currencies(self) -> list[str]:
        """For each, the words that a name or description may call it by."""
        return [name.partition(":")[2] for name in self._data["operators"] if name.startswith("currency:")]

    @cached_property
    def grammar(self) -> Phrases[tuple[str, str]]:
        """Function words and operators, as (tag, argument)."""
        entries = {("filler", ""): self.phrases("fillers"), ("ending", ""): self.phrases("endings")}
        entries |= {("mark", mark): phrases for mark, phrases in self.table("marks").items()}
        entries |= {("foreign_verb", verb): phrases for verb, phrases in self.table("verbs").items()}
        for name, phrases in self.table("operators").items():
            tag, _, argument = name.partition(":")
            entries[tag, argument] = phrases
        for scale in self._data["scales"]:
            forms = self.table("scales", scale)
            entries |= {("scale", f"{scale} {form}"): forms[form] for form in forms if form != "columns"}
        return Phrases.of(entries)

    def _at(self, path: tuple[str, ...]) -> Any:
        found: Any = self._data
        for name in path:
            found = found.get(name) if found else None
        return found


def _split(text: str) -> list[str]:
    return [phrase.strip() for phrase in text.split("|") if phrase.strip()]
