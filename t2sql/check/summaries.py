"""Keeps each model's summary, by the model's contents and its parents' summaries.

An edit repeats the work for that model, and for its children only if they would see a difference. Reading
a summary from the cache needs no SQL parser.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, is_dataclass, replace
from functools import cached_property
from hashlib import blake2b
from json import JSONEncoder
from threading import RLock
from typing import Any

from t2sql.catalog.types import Catalog, Model
from t2sql.check.model_proof import Grain, ModelProof

_KEPT = 4  # versions of one model, so that a branch and its baseline are both at hand
# `run_started_at` and `invocation_id` differ in every compile.
_RUN_MARK = re.compile(
    r"'(?:\d{4}-\d\d-\d\d[ T][\d:]{8}\.\d{6}\+00:00|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})'"
)


@dataclass(frozen=True)
class Summary:
    """All that a model's children, and queries over it, know of its SQL."""

    template: bytes | None  # pickled. None if only its declarations are known
    seen: str = ""  # a digest of the template
    outputs: tuple[tuple[str, bool], ...] | None = None  # each column's name, and whether it is quoted
    has_more_outputs: bool = True
    grain: Grain = field(default_factory=Grain)
    is_from_a_source: bool = True  # each of its rows is one row of a source, or of another unknown table
    opaque: str | None = None  # why its SQL tells nothing
    reads: tuple[str, ...] = ()  # the models that it names without ref()
    reads_outside: bool = False  # it names a table that is not in the project
    proof: ModelProof | None = None  # if it was asked for


Analyse = Callable[[Model], Summary]
_Entry = tuple[Summary, tuple[str, ...]]  # with the digests of what it reads without ref()


class Summaries:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.cyclic: set[str] = set()  # the models that read themselves through others
        self._cache = catalog.cache.within("models")
        self._known: dict[str, Summary] = {}
        self._digests: dict[str, str] = {}  # of all that a child sees
        self._own: dict[str, str] = {}  # of its own declarations
        self._declared: dict[str, str] = {}  # of its own and its ancestors' declarations
        self._open: dict[str, None] = {}  # those that wait for a parent, or are being analysed
        self._lock = RLock()

    def get(self, name: str, analyse: Analyse) -> Summary:
        """Parents come first, and without recursion, because a line of models can be thousands long."""
        with self._lock:
            if name in self._open:
                return self._closing_a_cycle(name)
            stack, opened = [] if name in self._known else [name], len(self._open)
            try:
                while stack:
                    self._open[top := stack[-1]] = None
                    if waited := next(self._unknown_parents(top), None):
                        stack.append(waited)
                    else:
                        model = self.catalog.models[top]
                        if not self._load(model, analyse):
                            self.keep(top, analyse(model) if model.sql else Summary(None))
                        del self._open[stack.pop()]
            finally:
                while len(self._open) > opened:
                    self._open.popitem()
            return self._known[name]

    def find(self, name: str, analyse: Analyse) -> Summary | None:
        """Like `get`, but it analyses only the ancestors."""
        with self._lock:
            if name not in self._known:
                for parent in self.catalog.models[name].parents:
                    if parent != name and parent in self.catalog.models:
                        self.get(parent, analyse)
            if name not in self._known:
                self._load(self.catalog.models[name], analyse)
            return self._known.get(name)

    def keep(self, name: str, summary: Summary) -> None:
        with self._lock:
            self._note(name, summary)
            if self.catalog.models[name].sql and not self.cyclic:
                key, entries = self._key(name), self._entries(name)
                older = [each for each in entries.items() if each[0] != key]
                newest = dict([*older, (key, (summary, self._read(summary)))][-_KEPT:])
                self._cache.save(fingerprint(name), None, newest)

    def note(self, name: str, summary: Summary, analyse: Analyse) -> None:
        """Takes a summary that another process has put in the cache."""
        with self._lock:
            for each in (*self.catalog.models[name].parents, *summary.reads):
                if each != name and each in self.catalog.models:
                    self.get(each, analyse)
            self._note(name, summary)

    def _note(self, name: str, summary: Summary) -> None:
        model = self.catalog.models[name]
        above = [self._declared.get(each) for each in (*model.parents, *summary.reads)]
        self._declared[name] = fingerprint(self._declarations(model), above)
        self._digests[name] = fingerprint(replace(summary, template=None, proof=None), self._declared[name])
        self._known[name] = summary

    def _load(self, model: Model, analyse: Analyse) -> bool:
        summary, digests = (
            self._entries(model.name).get(self._key(model.name), (None, ())) if model.sql else (None, ())
        )
        if summary is None:
            return False
        for name in summary.reads:
            if name in self.catalog.models:
                self.get(name, analyse)
        if is_current := self._read(summary) == digests and not self.cyclic:
            self._note(model.name, summary)
        return is_current

    def _unknown_parents(self, name: str) -> Iterator[str]:
        for parent in self.catalog.models[name].parents:
            if parent in self._open and parent != name:
                self._closing_a_cycle(parent)
            elif parent not in self._known and parent != name and parent in self.catalog.models:
                yield parent

    def _closing_a_cycle(self, name: str) -> Summary:
        waiting = list(self._open)
        self.cyclic.update(waiting[waiting.index(name) :])
        return Summary(None)

    def _entries(self, name: str) -> dict[str, _Entry]:
        return self._cache.load(fingerprint(name), None) or {}

    def _key(self, name: str) -> str:
        model = self.catalog.models[name]
        sql = _RUN_MARK.sub(lambda mark: "?" * len(mark[0]), model.sql or "")
        parents = [self._digests.get(parent) for parent in model.parents if parent != name]
        return fingerprint(sql, self._declarations(model), parents)

    def _declarations(self, model: Model) -> str:
        if model.name not in self._own:
            joins = self.catalog.joins_of(model.name)
            self._own[model.name] = fingerprint(replace(model, sql=None), joins, self.catalog.adapter)
        return self._own[model.name]

    def _read(self, summary: Summary) -> tuple[str, ...]:
        digests = [self._digests.get(name, "") for name in summary.reads]
        return (*digests, self._relations) if summary.reads_outside else tuple(digests)

    @cached_property
    def _relations(self) -> str:
        return fingerprint([model.relation for model in self.catalog.models.values()])


def fingerprint(*parts: object) -> str:
    """The same in any process, as a `repr` or a pickle of a set is not."""
    return blake2b(_ENCODER.encode(parts).encode(), digest_size=12).hexdigest()


def _plain(value: Any) -> object:
    if isinstance(value, frozenset):
        return sorted(map(repr, value))
    return [getattr(value, name) for name in value.__match_args__] if is_dataclass(value) else repr(value)  # type: ignore[union-attr]


_ENCODER = JSONEncoder(default=_plain, check_circular=False)
