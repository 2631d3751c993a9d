"""What the tagger finds and the rules combine, and how one reading of a question fails."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from t2sql.catalog.roles import naming
from t2sql.catalog.types import Column
from t2sql.errors import Failure, Stop
from t2sql.language.forms import has_word
from t2sql.language.particles import joined
from t2sql.language.tokens import words_of
from t2sql.query.types import Aggregate, Condition, Field, Group, Measure, Since, Value

if TYPE_CHECKING:
    from t2sql.language.vocabulary import Vocabulary
    from t2sql.plan.periods import PeriodPhrase
    from t2sql.plan.probes import Probes
    from t2sql.plan.schema import Schema

NONE: frozenset[str] = frozenset()
_ELAPSED = Column("duration", "double")
NOUNS = ("model", "column", "measure")


class Part(NamedTuple):
    """A stretch of the question with one meaning.

    docs/planner.md defines each tag, mark and trait.
    """

    tag: str
    start: int  # in characters
    end: int
    arg: str = ""
    cost: float = 0.0  # how unlikely this meaning is
    model: str = ""
    column: str = ""
    via: tuple[str, ...] = ()  # the foreign keys that lead to it, where the question names a role
    since: Since | None = None  # it stands for the time from there to its column
    values: tuple[Value, ...] = ()
    traits: frozenset[str] = NONE  # of the part itself: plural, named, currency
    marks: frozenset[str] = NONE  # the small words before it: of, in, and, that
    after: frozenset[str] = NONE  # and those after it
    inner: tuple[Part, ...] = ()  # its adjectives, or an operator's operand
    period: PeriodPhrase | None = None
    conditions: tuple[Condition, ...] = ()
    measure: Measure | None = None
    groups: tuple[Group, ...] = ()
    options: tuple[str, ...] = ()  # what could be said in its place, if it proves unclear
    note: str = ""

    @property
    def field(self) -> Field:
        return Field(self.model, self.column, self.via, self.since)

    @property
    def own_field(self) -> Field:
        """As its own model sees it, with no path."""
        return Field(self.model, self.column, since=self.since)

    @property
    def function(self) -> str:
        return self.measure.function if isinstance(self.measure, Aggregate) else ""

    @property
    def loops(self) -> bool:
        """It is reached by a key to its own model, as a parent is."""
        return bool(self.via) and self.via[-1].rpartition(".")[0] == self.model

    def names(self, other: Part) -> bool:
        """Both stand for the same column, model or unit."""
        return (self.tag, self.field, self.arg) == (other.tag, other.field, other.arg)

    def but(self, *traits: str, **changes: Any) -> Part:
        """A copy with more traits, and with other fields."""
        return self._replace(**{"traits": self.traits.union(traits), **changes})

    def flagged(self, **traits: object) -> Part:
        """A copy with those of the traits that are true."""
        return self.but(*(trait for trait, holds in traits.items() if holds))

    def unmarked(self) -> Part:
        return self._replace(marks=NONE)

    def over(self, first: Part, last: Part) -> Part:
        """Itself, in the place of the parts from `first` to `last`."""
        start, end = min(first.start, last.start), max(first.end, last.end)
        return self._replace(start=start, end=end, marks=first.marks, after=last.after)

    def has(self, *marks: str) -> bool:
        """One of these marks stands before it."""
        return not self.marks.isdisjoint(marks)

    def touches(self, mark: str) -> bool:
        """The mark stands before it or after it."""
        return mark in self.marks or mark in self.after

    def only(self, *marks: str) -> bool:
        """No other mark stands before it."""
        return self.marks.issubset(marks)


# What `at` gives beyond either end of the question, so that rules need no bounds checks.
EDGE = Part("", 0, 0, marks=frozenset({"stop"}))


def at(parts: list[Part], index: int) -> Part:
    return parts[index] if 0 <= index < len(parts) else EDGE


def with_inner(parts: Iterable[Part]) -> list[Part]:
    """Each part, followed by its adjectives or operands."""
    return [each for part in parts for each in (part, *part.inner)]


# Given the parts and a position: the parts that replace a run that begins there, and that run's length.
Rewrite = tuple[list[Part], int] | None
Rule = Callable[["Reading", list[Part], int], Rewrite]


def rewritten(reading: Reading, parts: list[Part], *rules: Rule) -> list[Part]:
    """Applies each rule in turn, from left to right. A run that shrank is tried again."""
    parts = list(parts)
    for rule in rules:
        index = 0
        while index < len(parts):
            found = rule(reading, parts, index)
            if found:
                parts[index : index + found[1]] = found[0]
            if not found or len(found[0]) >= found[1]:
                index += len(found[0]) if found else 1
    return parts


class Decline(Exception):
    """One reading does not work. One that `competes` was understood, so no unlikelier one may replace it."""

    def __init__(
        self, failure: Failure, reason: str, missing: Iterable[str] = (), questions: Iterable[str] = ()
    ) -> None:
        self.failure, self.reason, self.missing = failure, reason, tuple(missing)
        self.questions = tuple(questions)  # candidates for choices, not yet tried
        self.doubt = ""  # the reason to give in its place, if fewer than two choices work
        self.competes = failure == "ambiguous"
        self.blamed: Part | None = None  # what did not fit, if another column would not help elsewhere

    def as_stop(self, choices: list[str]) -> Stop:
        """`choices` are those of `questions` that work. It takes two to ask which is meant."""
        if self.failure != "ambiguous":
            return Stop("refused", self.failure, self.reason, choices=choices, missing=self.missing)
        if len(choices) > 1:
            return Stop("clarify", self.failure, self.reason, choices=choices, missing=self.missing)
        return Stop(
            "refused", "not_understood", self.doubt or self.reason, choices=choices, missing=self.missing
        )


@dataclass
class Reading:
    """One choice of a meaning for each stretch of the question, while it is composed."""

    text: str
    words: Vocabulary
    schema: Schema
    probes: Probes
    tagged: list[Part]
    cost: float = 0.0
    notes: list[str] = field(default_factory=list)
    base: str = ""  # the model whose rows are measured or listed

    @property
    def head_final(self) -> bool:
        return self.words.head_final

    def column(self, part: Part | Field) -> Column:
        return _ELAPSED if part.since else self.schema.column(part.model, part.column)

    def is_number(self, part: Part) -> bool:
        return part.tag == "column" and self.column(part).kind == "number"

    def is_quantity(self, part: Part) -> bool:
        return part.tag == "column" and naming.is_quantity(self.column(part))

    def is_flag(self, part: Part) -> bool:
        return part.tag == "column" and naming.is_flag(self.column(part))

    def is_time(self, part: Part) -> bool:
        return part.tag == "column" and naming.is_time(self.column(part))

    def is_kind(self, verb: Part, kind: str) -> bool:
        """It begins as one of the language file's verbs of that kind does."""
        return self.said(verb).lower().startswith(tuple(self.words.phrases(kind)))

    def adds_up(self, part: Part) -> bool:
        """By its own name, or because the question calls it "revenue", whatever its name."""
        column = self.column(part)
        called = part.tag == "column" and has_word(words_of(self.said(part))[-1:], "takings")
        return naming.adds_up(column) or (called and naming.is_money(column))

    def name(self, model: str, column: str = "") -> str:
        return self.schema.name(self.words, model, column)

    def note_meaning(self, part: Part, meant: object) -> None:
        self.notes.append(self.words.say("corrected", typed=self.said(part), meant=meant))

    def said(self, part: Part) -> str:
        return self.text[part.start : part.end]

    def replaced(self, part: Part, words: str) -> str:
        """The question, with other words in the part's place."""
        before = self.text[: part.start]
        if words.startswith("with "):  # it brings its own preposition
            before = re.sub(r"\b(in|on|for|during|with) $", "", before)
        return joined(before, words, self.text[part.end :])

    def extended(self, template: str, **values: str) -> str:
        """The question, inside one of the language file's `questions`."""
        return self.words.ask(template, question=self.text.rstrip("?.! "), **values)

    def unfit(self, part: Part, message: str = "unplaced", **values: str) -> Decline:
        """The part has no place in this reading. `message` is a key of the language file's `messages`."""
        reason = self.words.say(message, words=f'"{self.said(part)}"', **values)
        failure: Failure = (
            "not_understood" if message in ("unplaced", "no_subject", "foreign") else "unsupported"
        )
        decline = Decline(failure, reason)
        decline.blamed = None if message in ("no_route", "no_time") else part
        return decline

    def foreign(self, part: Part, subject: str) -> Decline:
        return self.unfit(part, "foreign", model=self.name(part.model), subject=self.name(subject))

    def misleading(self, part: Part, message: str, **values: str) -> Decline:
        """The question is clear, but its number would mislead."""
        decline = self.unfit(part, message, **values)
        decline.competes = True
        return decline

    def which_form(self, part: Part, *forms: str) -> Decline:
        """Offers the part inside each of those `questions` of the language file, such as "total"."""
        return self.ambiguous(part, [self.words.ask(form, term=self.said(part)) for form in forms])

    def ambiguous(self, part: Part, options: Iterable[str] = (), questions: Iterable[str] = ()) -> Decline:
        """The choices are the question with each of `options` in the part's place, and whole `questions`."""
        reason = self.words.say("ambiguous", words=f'"{self.said(part)}"')
        decline = Decline(
            "ambiguous", reason, questions=[*(self.replaced(part, o) for o in options if o), *questions]
        )
        decline.doubt = self.words.say("unclear", words=f'"{self.said(part)}"')
        return decline
