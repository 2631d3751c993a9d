"""A project's verified questions and saved queries, read and ready for matching."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from t2sql.catalog.types import Catalog
from t2sql.errors import SetupError
from t2sql.language.forms import has_word, name_words
from t2sql.language.vocabulary import detect_language
from t2sql.plan.lexicon import lexicon_of
from t2sql.verified.entry import BadEntry, Entry, Parameter
from t2sql.verified.phrasing import Phrasing
from t2sql.verified.slots import Filling, stand_in
from t2sql.verified.template import Template, holds_dates
from t2sql.verified.units import UnitReader


@dataclass(frozen=True)
class Verified:
    entry: Entry
    path: Path
    template: Template
    stand_ins: dict[str, Filling]  # the defaults, where there are any
    columns: dict[str, tuple[str, str]]  # of the `value` parameters, where the project has them

    def draft(self, today: date) -> str:
        return self.template.bind({name: each.value for name, each in self.stand_ins.items()}, today)


@dataclass
class Library:
    """A source of a phrasing that is not in `verified` is a saved query."""

    verified: dict[str, Verified] = field(default_factory=dict)
    phrasings: list[Phrasing] = field(default_factory=list)

    def parameters(self, phrasing: Phrasing) -> dict[str, Parameter]:
        verified = self.verified.get(phrasing.source)
        return verified.entry.parameters if verified else {}


def build_library(
    files: Iterable[tuple[Path, Iterable[Entry | BadEntry]]],
    everything: Catalog,
    visible: Catalog,
    today: date,
) -> Library:
    """Raises SetupError for a faulty entry: another route would answer its question in another way."""
    library = Library()
    written: dict[object, Phrasing] = {}
    for path, entry in ((path, entry) for path, entries in files for entry in entries):
        if isinstance(entry, BadEntry):
            raise SetupError(entry.fault)
        if not entry.sql and not entry.expect:
            raise SetupError(f"{path} ({entry.id}): it needs `sql`, or `expect: stop`.")
        if entry.expects_stop or not entry.sql:
            continue
        try:
            if entry.id in library.verified:
                raise ValueError(f"that id is already used in {library.verified[entry.id].path}")
            library.verified[entry.id] = verified = _verified(entry, path, everything, today)
            for phrasing in _phrasings(verified, visible, today):
                first = written.setdefault(_spelling(phrasing, entry.parameters), phrasing)
                if first.source != entry.id:
                    raise ValueError(f"{phrasing.text!r} is also a phrasing of {first.source}")
        except ValueError as error:
            raise SetupError(f"{path} ({entry.id}): {error}.") from error
    for phrasing in _of_saved_queries(visible, today):
        if phrasing.source not in library.verified:
            written.setdefault(_spelling(phrasing, {}), phrasing)
    library.phrasings = list(written.values())
    return library


def _verified(entry: Entry, path: Path, catalog: Catalog, today: date) -> Verified:
    named = {name: parameter.column for name, parameter in entry.parameters.items() if parameter.column}
    columns = {name: found for name, column in named.items() if (found := _text_column(column, catalog))}
    stand_ins = {name: stand_in(parameter, today) for name, parameter in entry.parameters.items()}
    return Verified(entry, path, Template.of(entry, catalog.dialect), stand_ins, columns)


def _text_column(name: str, catalog: Catalog) -> tuple[str, str] | None:
    """A column can go with no edit to the file, so its loss costs only the entry that names it."""
    model_name, _, column_name = name.rpartition(".")
    model = catalog.models.get(model_name) or catalog.ref(model_name)
    column = model.field(column_name) if model else None
    return (
        (model.name, column_name.lower()) if model and column and column.kind in ("text", "unknown") else None
    )


def _phrasings(verified: Verified, catalog: Catalog, today: date) -> Iterator[Phrasing]:
    """SQL that was written for a pinned day answers only for the days that its phrasing meant then."""
    entry = verified.entry
    pinned = entry.today if holds_dates(entry.sql) and "today" not in verified.template.holes else None
    directed = bool(verified.columns) and _is_directed(entry.sql)
    for text in entry.wordings:
        reader = UnitReader(lexicon_of(catalog), pinned or today, detect_language(text))
        phrasing = Phrasing.of(entry.id, text, entry.parameters, reader, directed)
        if pinned in (None, today) or any(unit.tag == "period" for unit in phrasing.wording.units):
            yield phrasing


def _of_saved_queries(catalog: Catalog, today: date) -> Iterator[Phrasing]:
    """Not their descriptions, which often leave a filter unsaid."""
    for saved in catalog.saved_queries.values():
        for text in filter(None, (saved.label, " ".join(name_words(saved.name)), *saved.synonyms)):
            with suppress(ValueError):  # It has no word to match.
                reader = UnitReader(lexicon_of(catalog), today, detect_language(text))
                yield Phrasing.of(saved.name, text, {}, reader, directed=False)


def _spelling(phrasing: Phrasing, parameters: dict[str, Parameter]) -> object:
    slots = {f"slot:{name}": (parameter.type, parameter.column) for name, parameter in parameters.items()}
    return tuple(slots.get(word, word) for word in phrasing.wording.written)


def _is_directed(sql: str) -> bool:
    """Whether it reads a column such as `origin_id`."""
    names = [name_words(name) for name in re.findall(r"\w+_\w+|origin|destination", sql.lower())]
    return any(has_word(words, "origins") or has_word(words, "destinations") for words in names)
