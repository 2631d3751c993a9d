"""One way to read a question. The resolver is written as if there were no other, and is run for each."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeVar, cast

from t2sql.catalog.types import Column
from t2sql.language.particles import joined
from t2sql.plan.meaning import Referent, Word
from t2sql.query.types import Field, Query

if TYPE_CHECKING:
    from t2sql.language.vocabulary import Vocabulary
    from t2sql.plan.probes import Probes
    from t2sql.plan.schema import Schema
    from t2sql.query.links import Link

T = TypeVar("T")


class Objection(Exception):
    """Why a reading gives no answer. `code` is a key of the language file's `messages`."""

    def __init__(
        self,
        code: str,
        word: Word | None = None,
        questions: Iterable[str] = (),
        missing: Iterable[str] = (),
        advice: Iterable[str] = (),
        **values: Any,
    ) -> None:
        self.code, self.word, self.values = code, word, values
        self.missing, self.advice = tuple(missing), tuple(advice)
        self.questions = tuple(questions)  # what might be asked instead, not yet tried


@dataclass
class Reading:
    text: str
    vocabulary: Vocabulary
    schema: Schema
    probes: Probes
    models: tuple[str, ...]  # those that the question is near
    script: list[int] = field(default_factory=list)  # which option to take at each fork
    forks: list[int] = field(default_factory=list)  # how many options each had
    in_use: frozenset[tuple[str, str]] = frozenset()  # the columns of the query that a follow-up edits
    query: Query = field(default_factory=Query)
    referents: dict[Word, Referent] = field(default_factory=dict)
    echoes: set[Word] = field(default_factory=set)  # words that only repeat a description
    acted: set[str] = field(default_factory=set)  # the models whose rows a verb says took place
    light_verbs: list[Word] = field(default_factory=list)  # those taken only to tie things
    keys: set[str] = field(default_factory=set)  # the foreign keys that it follows, as `model.column`
    guessed_joins: list[tuple[Word, Link]] = field(default_factory=list)  # those that only names suggest
    rewordings: dict[Word, str] = field(default_factory=dict)  # words that would have left no choice
    leaps: dict[int, int] = field(default_factory=dict)  # by token: how far-fetched its meaning is
    distances: dict[int, int] = field(default_factory=dict)  # by token: how far off what it modifies is
    doubts: list[Objection] = field(default_factory=list)
    checks: list[Callable[[], object]] = field(default_factory=list)  # on the data; only the winner's are run
    demands: list[tuple[Callable[[], object], Word]] = field(default_factory=list)  # see `must`
    notes: list[str] = field(default_factory=list)
    remarks: set[str] = field(default_factory=set)  # of the whole question, such as `combined`
    _chosen: dict[Hashable, Any] = field(default_factory=dict)

    def choose(self, word: Word, topic: str, options: Sequence[T], spoken: Callable[[T], str] | None) -> T:
        """Each option makes a reading. A word is read alike wherever it is resolved again."""
        if (word, topic) in self._chosen and self._chosen[word, topic] in options:
            return cast(T, self._chosen[word, topic])
        if not options:
            raise self.unfit(word)
        chosen = options[0]
        if len(options) > 1:
            at = len(self.forks)
            chosen = options[self.script[at] if at < len(self.script) else 0]
            self.forks.append(len(options))
            if spoken:
                self.rewordings[word] = spoken(chosen)
        self._chosen[word, topic] = chosen
        return chosen

    def stand_in(self, word: Word, category: str, model: str, column: str = "") -> Word:
        """A word for what another implies, such as the rows that "most common" counts."""
        referent = Referent("column" if column else "model", model, column)
        made = replace(
            word, category=category, referents=(referent,) if model else (), rivals=frozenset(), form="s"
        )
        return cast(Word, self._chosen.setdefault((word, referent), made))

    def leap(self, word: Word, size: int) -> None:
        for token in range(word.first, word.stop):
            self.leaps[token] = max(size, self.leaps.get(token, 0))

    def echo(self, word: Word) -> None:
        self.echoes.add(word)
        self.leap(word, 3)

    def attach(self, word: Word, host: Word, further: int = 0) -> None:
        self.distances[word.first] = abs(word.first - host.first) + further

    def must(self, holds: Callable[[], object], word: Word) -> None:
        """The word makes no sense unless that holds once all is resolved."""
        self.demands.append((holds, word))

    def doubt(self, code: str, word: Word, options: Iterable[str] = (), **values: Any) -> None:
        """The question is understood, so no other reading may replace this one; but it gives no answer."""
        self.doubts.append(self.unfit(word, code, options, **values))

    def doubt_whole(self, word: Word, *forms: str, code: str = "unclear", **values: Any) -> None:
        """Offers the question inside each of those `questions` of the language file."""
        asked = (self.vocabulary.ask(it, question=self.text.rstrip("?.! "), **values) for it in forms)
        self.doubts.append(Objection(code, word, asked, **values))

    def unfit(
        self, word: Word | None, code: str = "unplaced", options: Iterable[str] = (), **values: Any
    ) -> Objection:
        """Raise it where the reading makes no sense. `options` might be said in the word's place."""
        return Objection(code, word, (self.reworded({word: it}) for it in options if it and word), **values)

    def reworded(self, changes: dict[Word, str]) -> str:
        text = self.text
        for word, words in sorted(changes.items(), key=lambda change: -change[0].start):
            before = text[: word.start]
            if words.startswith("with ") and before.endswith((" in ", " on ", " for ", " during ", " with ")):
                before = before[: before.rindex(" ", 0, -1) + 1]  # it brings its own preposition
            text = joined(before, words, text[word.end :])
        return text

    def note(self, code: str, **values: Any) -> None:
        self.notes.append(self.vocabulary.say(code, **values))

    def ask(self, form: str, **values: Any) -> str:
        return self.vocabulary.ask(form, **values)

    def name(self, model: str, column: str = "") -> str:
        return self.schema.names.plain(self.vocabulary, model, column)

    def column(self, of: Field | Referent) -> Column:
        if isinstance(of, Field) and (of.since or of.formula):
            return Column("value", "double", unit=of.since.unit if of.since else None)
        return self.schema.column(of.model, of.column)


def readings_of(
    start: Callable[[list[int]], Reading], resolve: Callable[[Reading], Query]
) -> Iterator[tuple[Reading, Objection | None]]:
    """Runs `resolve` once for each way through its forks."""
    script: list[int] = []
    while True:
        reading = start(script)
        try:
            reading.query = resolve(reading)
            if idle := next((word for holds, word in reading.demands if not holds()), None):
                raise reading.unfit(idle)
        except Objection as objection:
            yield reading, objection
        else:
            yield reading, None
        script = [*script, *[0] * len(reading.forks)][: len(reading.forks)]
        while script and script[-1] + 1 == reading.forks[len(script) - 1]:
            script.pop()
        if not script:
            return
        script[-1] += 1
