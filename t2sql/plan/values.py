"""The text values in the data, so that a question can name them. Read a model at a time, and cached."""

from __future__ import annotations

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlglot import exp, parse_one

from t2sql.cancellation import stop_if_cancelled
from t2sql.catalog.roles import naming
from t2sql.catalog.types import Catalog, Column, Model
from t2sql.errors import SetupError, Stop
from t2sql.files import digest
from t2sql.language.forms import has_word, name_words, singular, term_key, verb_stem
from t2sql.language.tokens import words_of
from t2sql.plan.glosses import glosses_of
from t2sql.text import fold, nearest

if TYPE_CHECKING:
    from t2sql.warehouse.client import Warehouse

MAX_VALUES = 10_000  # in a column; a larger one is searched in the warehouse, phrase by phrase
MAX_LENGTH = 120
MAX_WORDS = 12
FEW = 60  # a column with no more values than this holds categories
MAX_AGE_SECONDS = 3600  # where the warehouse cannot say whether it has changed
RECHECK_SECONDS = 30  # before a value is called absent, or a failed read is tried again
FULL_NAME = "*"  # stands for the first and last name columns together


class Match(NamedTuple):
    model: str
    column: str
    value: str
    rows: int = 0  # that hold it; 0 if only `accepted_values` lists it
    category: bool = False  # its column has few values
    loose: bool = False  # by another form of the word, or without a word such as the model's name


@dataclass
class _Table:
    """One model's values."""

    columns: dict[str, dict[str, int]] = field(default_factory=dict)  # value -> rows
    unlisted: set[str] = field(default_factory=set)  # columns with too many values, or unread
    index: dict[str, list[tuple[str, str, bool]]] = field(default_factory=dict)
    version: str | None = None
    read_at: float = 0.0
    failed: bool = False


class ValueIndex:
    """`catalog` holds only what the role may see, so no hidden column is ever read. Thread-safe.

    A model that cannot be read within the cost limits gives its `accepted_values` alone.
    """

    def __init__(self, catalog: Catalog, warehouse: Warehouse | None) -> None:
        self.catalog, self.warehouse = catalog, warehouse
        self._tables: dict[str, _Table] = {}
        self._declared: dict[str, _Table] = {}
        self._lock = threading.Lock()

    def among(self, models: Iterable[str], *, fresh: bool = False) -> Values:
        """`fresh` rereads any values that may be stale."""
        if self.warehouse is None:
            return self.declared(models)
        with self._lock, self.warehouse.session():
            version, age = self._version(), RECHECK_SECONDS if fresh else MAX_AGE_SECONDS
            return Values(self, {name: self._current(name, version, age) for name in models})

    def declared(self, models: Iterable[str]) -> Values:
        """Only the `accepted_values`, so the warehouse is not read."""
        with self._lock:
            return Values(self, {name: self._accepted(name) for name in models})

    def searched(self, models: Iterable[str], phrases: list[str]) -> Values:
        """The values as they are now, with any of `phrases` that a column too large to list holds."""
        values = self.among(models, fresh=True)
        values.search(phrases)
        return values

    def column(self, model: str, column: str) -> list[str] | None:
        """All of a column's values, commonest first. None if there are too many, or they are unread."""
        table = self.among([model]).tables[model]
        counts = table.columns.get(column)
        if counts is None or column in table.unlisted:
            return None
        return sorted(counts, key=lambda value: (-counts[value], value))

    def search(self, model: Model, column: str, phrases: list[str]) -> dict[str, int]:
        """Asks the warehouse which of `phrases` a column holds, in any letter case. May raise Stop."""
        value = self._expression(model, column)
        wanted = exp.Lower(this=value).isin(*(exp.Literal.string(phrase.lower()) for phrase in phrases))
        return {row[0]: row[1] for row in self._run(self._counts(model, column).where(wanted), MAX_VALUES)}

    def count(self, sql: str) -> int | None:
        """The one number that a query of ours gives. None if it cannot be run."""
        return self._remembered(
            digest(sql), lambda warehouse: int(warehouse.run(sql, max_rows=1).rows[0][0] or 0)
        )

    def are_alike(self, *queries: str) -> bool:
        """Whether they give the same rows, in any order. False if there are too many to tell."""

        def compare(warehouse: Warehouse) -> int:
            results = [warehouse.run(sql, max_rows=MAX_VALUES).rows for sql in queries]
            rounded = [Counter(tuple(map(_comparable, row)) for row in rows) for rows in results]
            return len(results[0]) < MAX_VALUES and all(it == rounded[0] for it in rounded)

        return bool(self._remembered(digest(*queries), compare))

    def _remembered(self, name: str, look_up: Callable[[Warehouse], int]) -> int | None:
        """It is kept as long as values are."""
        with suppress(Stop, SetupError):
            if (
                self.warehouse
                and (found := self.catalog.cache.load(f"count-{name}", self._age_key())) is None
            ):
                found = look_up(self.warehouse)
                self.catalog.cache.save(f"count-{name}", self._age_key(), found)
            return int(found) if self.warehouse else None
        return None

    def _age_key(self) -> object:
        assert self.warehouse
        return self.warehouse.project.last_run, self._version() or time.time() // MAX_AGE_SECONDS

    def _current(self, name: str, version: str | None, max_age: float) -> _Table:
        def usable(table: _Table | None) -> bool:
            if table is None or (table.failed and time.time() - table.read_at > RECHECK_SECONDS):
                return False
            return table.version == version and bool(version or 0 <= time.time() - table.read_at < max_age)

        assert self.warehouse
        slot, key = f"values-{digest(name)}", (self.catalog.fingerprint, self.warehouse.project.last_run)
        table = self._tables.get(name)
        if not usable(table) and not usable(table := self.catalog.cache.load(slot, key)):
            table = self._read(self.catalog.models[name])
            if not table.failed:
                self.catalog.cache.save(slot, key, table)
        assert table
        self._tables[name] = table
        return table

    def _accepted(self, name: str) -> _Table:
        if name not in self._declared:
            model = self.catalog.models[name]
            self._declared[name] = _indexed(model, _Table(unlisted=set(self._text_columns(model))))
        return self._declared[name]

    def _read(self, model: Model) -> _Table:
        names = self._text_columns(model) + [FULL_NAME] * bool(naming.name_parts(model))
        table = _Table({name: {} for name in names}, read_at=time.time())
        selects = [
            exp.select(exp.Literal.number(at).as_("c"), "v", "n").from_(
                self._counts(model, name).limit(MAX_VALUES + 1).subquery(f"t{at}")
            )
            for at, name in enumerate(names)
        ]
        try:
            query = exp.union(*selects, distinct=False) if len(selects) > 1 else next(iter(selects), None)
            for at, value, count in sorted(self._run(query, len(names) * (MAX_VALUES + 1))) if query else ():
                table.columns[names[at]][value] = count
        except (Stop, SetupError):
            stop_if_cancelled()  # That is no reason to leave the model unread for the next question.
            table.failed = True
        table.unlisted = {
            n for n, values in table.columns.items() if table.failed or len(values) > MAX_VALUES
        }
        table.columns |= {name: {} for name in table.unlisted}
        table.version = self._version()
        return _indexed(model, table)

    def _text_columns(self, model: Model) -> list[str]:
        joins = self.catalog.joins_of(model.name)
        foreign = {join.child_columns[0] for join in joins if join.child == model.name}
        return [
            name
            for name, column in (model.columns | model.computed).items()
            if (column.kind == "text" or _is_computed_text(column)) and not naming.is_technical(name)
            if model.relation and not (name in foreign and naming.is_identifier(column))
        ]

    def _counts(self, model: Model, column: str) -> exp.Select:
        value = self._expression(model, column)
        table = parse_one(model.relation or "", into=exp.Table, dialect=self.catalog.dialect)
        counted = exp.select(value.as_("v"), exp.Count(this=exp.Star()).as_("n")).from_(table)
        return counted.where(exp.Length(this=value.copy()) <= MAX_LENGTH).group_by(value.copy())

    def _expression(self, model: Model, name: str) -> exp.Expression:
        if name == FULL_NAME:
            first, last = (self._expression(model, part) for part in naming.name_parts(model))
            return exp.DPipe(this=exp.DPipe(this=first, expression=exp.Literal.string("\t")), expression=last)
        column = model.field(name)
        assert column
        if column.expression:
            return exp.cast(parse_one(column.expression, dialect=self.catalog.dialect), "text")
        return exp.cast(exp.column(column.name, quoted=column.quoted), "text")

    def _run(self, query: exp.Query, max_rows: int) -> list[tuple[Any, ...]]:
        assert self.warehouse
        return self.warehouse.run(query.sql(self.catalog.dialect), max_rows=max_rows).rows

    def _version(self) -> str | None:
        try:
            return self.warehouse.version() if self.warehouse else None
        except SetupError:
            return None


class Values:
    """The values of some models, as they were when `ValueIndex.among` was called."""

    def __init__(self, index: ValueIndex, tables: dict[str, _Table]) -> None:
        self.index, self.tables = index, tables
        self.complete = not any(table.unlisted for table in tables.values())  # if not, none is known absent

    def find(self, phrase: str) -> list[Match]:
        """Ignores letter case, accents, punctuation and a plural ending."""
        words = words_of(phrase)
        keys = [term_key(words)]
        if len(words) == 1 and not words[0].endswith("ing"):
            keys.append(f"~{verb_stem(words[0])}")  # "cancellations" for `cancelled`
        found: dict[tuple[str, str, str], Match] = {}
        for model, table in self.tables.items():
            for key in keys:
                for column, value, loose in table.index.get(key, ()):
                    found.setdefault((model, column, value), self._match(model, column, value, loose))
        return list(found.values())

    def held(self, model: str, column: str) -> list[str]:
        table = self.tables.get(model)
        return list(table.columns.get(column, ())) if table else []

    def within(self, text: str) -> list[Match]:
        """The values that `text` holds as whole phrases."""
        words = words_of(text)
        spans = ((a, b) for a in range(len(words)) for b in range(a + 1, min(a + MAX_WORDS, len(words)) + 1))
        found = (match for a, b in spans for match in self.find(" ".join(words[a:b])))
        return list(dict.fromkeys(match for match in found if not match.loose and match.column != FULL_NAME))

    def nearest(self, phrase: str, column: str | None = None, limit: int = 5) -> list[Match]:
        """Values that hold the phrase as whole words, or else are spelled much like it."""
        everything = [entry for entry in self._entries() if column in (None, entry[1])]
        texts, wanted = [fold(value).replace("_", " ") for _, _, value in everything], fold(phrase)
        words = f" {' '.join(words_of(phrase))} "
        holders = [
            at for at, text in enumerate(texts) if wanted in text and words in f" {' '.join(words_of(text))} "
        ]
        close = [] if holders else nearest(wanted, texts, 0.4 if column else 0.8, limit=limit)
        alike = [at for near in close for at, text in enumerate(texts) if text == near]
        holders.sort(key=lambda at: (not texts[at].startswith(wanted), len(texts[at]), texts[at]))
        return [self._match(*everything[at]) for at in (holders or alike)[:limit]]

    def search(self, phrases: list[str]) -> None:
        """Looks for the phrases in the columns that have too many values to list. After it, `complete`
        speaks of these phrases."""
        self.complete = True
        for name, table in list(self.tables.items()):
            if not table.unlisted:
                continue
            model, columns = self.index.catalog.models[name], dict(table.columns)
            try:
                if table.failed or self.index.warehouse is None:
                    self.complete = False
                    continue
                for column in table.unlisted:
                    wanted = [p.replace(" ", "\t", 1) for p in phrases] if column == FULL_NAME else phrases
                    columns[column] = self.index.search(model, column, wanted)
            except Stop:
                self.complete = False
            self.tables[name] = _indexed(model, _Table(columns, table.unlisted))

    def _entries(self) -> Iterator[tuple[str, str, str]]:
        for model, table in self.tables.items():
            for column, values in table.columns.items():
                yield from ((model, column, value) for value in values)

    def _match(self, model: str, column: str, value: str, loose: bool = False) -> Match:
        table = self.tables[model]
        return Match(model, column, value, table.columns[column][value], _is_category(table, column), loose)


def _comparable(cell: object) -> str:
    """Sums of floats differ in their last digits with the order of adding."""
    return (
        f"{cell:.11g}"
        if isinstance(cell, float)
        else str(cell.normalize() if isinstance(cell, Decimal) else cell)
    )


def _is_category(table: _Table, column: str) -> bool:
    values = table.columns[column]
    return len(values) <= FEW and (column not in table.unlisted or not any(values.values()))


def _is_computed_text(column: Column) -> bool:
    return column.kind == "unknown" and "'" in (column.expression or "") and not naming.is_flag(column)


def _indexed(model: Model, table: _Table) -> _Table:
    for name, column in model.columns.items():
        if column.accepted_values and column.kind in ("text", "unknown"):
            table.columns[name] = dict.fromkeys(column.accepted_values, 0) | table.columns.get(name, {})
    index = defaultdict(list)
    people = naming.label_columns(model) if naming.is_person(model) and not naming.name_parts(model) else ()
    for name, values in table.columns.items():
        nouns = set(map(singular, (*naming.model_words(model), *name_words(name)))) - {"name"}
        category, described = _is_category(table, name), model.field(name)
        for value in values:
            words = words_of(value)
            if not words:
                continue
            index[term_key(words)].append((name, value, False))
            if len(words) > 2 and has_word(words[:1], "honorifics"):
                index[term_key(words[1:])].append((name, value, True))
            if name in people and len(words) > 1 and words[0].isascii():
                for word in {words[has_word(words[:1], "honorifics")], words[-1]}:
                    index[singular(word)].append((name, value, True))
            if category:
                for key in _loose_keys(words, nouns):
                    index[key].append((name, value, True))
                for gloss in glosses_of(value, described.description) if described else ():
                    index[term_key(words_of(gloss))].append((name, value, gloss.isascii()))
    table.index = dict(index)
    return table


def _loose_keys(words: tuple[str, ...], nouns: set[str]) -> Iterator[str]:
    if len(words) == 1 and words[0].endswith("ed"):
        yield f"~{verb_stem(words[0])}"
    if len(words) == 2 and words[0].isascii():
        yield singular("".join(words))
    if len(words) > 1 and singular(words[-1]) in nouns:
        yield term_key(words[:-1])
