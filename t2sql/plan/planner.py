"""The built-in planner: a question to a `Query`, with every word accounted for, or a reason to stop."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import cache, cached_property, partial
from itertools import islice
from math import inf

from t2sql.answer import Plan
from t2sql.errors import Stop
from t2sql.language import Language
from t2sql.language.tokens import normalize, words_of
from t2sql.language.vocabulary import detect_language, vocabulary
from t2sql.plan import guide
from t2sql.plan.grammar import grammar_for
from t2sql.plan.interpreter import Interpretation, interpret
from t2sql.plan.meaning import Word
from t2sql.plan.probes import Probes
from t2sql.plan.resolve.choice import normalised
from t2sql.plan.schema import Schema
from t2sql.plan.screen import HiddenTerms, asks_to_write, is_help
from t2sql.plan.stops import MAX_CHOICES, Trial, stop_for
from t2sql.plan.tagger import unknown
from t2sql.plan.tagger.lattice import TERMS
from t2sql.plan.tagger.tagging import tag
from t2sql.plan.values import ValueIndex
from t2sql.plan.wording import wordings
from t2sql.query.compiler import Compiler
from t2sql.query.types import Query

MAX_CHARACTERS = 500
MAX_WORDS = 60
MAX_EFFORT = 16_000  # for a question and the choices that are tried for it


class Planner:
    def __init__(self, compiler: Compiler, values: ValueIndex, hidden_terms: Iterable[str] = ()) -> None:
        self.compiler, self.values, self._hidden_terms = compiler, values, hidden_terms
        self._samples: dict[tuple[int, Language], list[str]] = {}

    def plan(self, question: str, today: date, previous: Query | None = None) -> Plan:
        """`previous` is what a fragment such as "by country" edits. Raises Stop."""
        text = normalize(question[: 4 * MAX_CHARACTERS])
        words = vocabulary(detect_language(text))
        if _is_too_long(text) or len(question) > 4 * MAX_CHARACTERS:
            reason = words.say("too_long", characters=MAX_CHARACTERS, words=MAX_WORDS)
            raise Stop("refused", "not_understood", reason, code="too_long")
        found, notes = self._interpreted(text, today, previous), tuple[str, ...]()
        if not found.readings:
            corrected, notes = unknown.corrected(found.lattice, self.schema, unknown.gaps_of(found.lattice))
            found = self._interpreted(corrected, today, previous) if notes else found
        if not (reading := found.answer):
            raise stop_for(found, self.schema, self._trial(today, previous, MAX_EFFORT - found.effort))
        notes += (*reading.notes, *[words.say("follow_up")] * found.is_edit)
        return Plan(
            "builtin",
            reading.query,
            confidence=None,  # It answers only where one reading stands, and has no measure of more or less.
            notes=tuple(dict.fromkeys(notes)),
            is_follow_up=found.is_edit,
            whole_question=self.question_for(reading.query, today, words.language) if found.is_edit else None,
        )

    def screen(self, question: str, previous: Query | None = None) -> None:
        """Raises Stop for what no route may answer: a request to write, a hidden term, a call for help."""
        text = normalize(question[: 20 * MAX_CHARACTERS])
        language = detect_language(text)
        words = vocabulary(language)
        if not words_of(text):
            raise Stop("refused", "help", words.say("empty"), code="empty")
        if is_help(text, language):
            samples = self.samples(MAX_CHOICES, language)
            raise Stop("refused", "help", self.overview(language), choices=samples)
        terms = cache(partial(self._terms_in, text))  # seldom needed, and it may read values
        if asks_to_write(text, language, terms) and not self._is_readable(text, previous):
            raise Stop("blocked", "write", words.say("write"), code="write")
        if term := self._hidden.named_in(text, terms):
            raise Stop("blocked", "access", words.say("hidden", term=term), code="hidden")

    def question_for(self, query: Query, today: date, language: Language = "en") -> str | None:
        """A question that gives this very query when it is asked alone. None if it has no wording."""
        for text in wordings(query, self.schema, vocabulary(language)):
            if (again := self._trial(today)(text)) and normalised(again) == normalised(query):
                return text
        return None

    def samples(self, count: int, language: Language = "en") -> list[str]:
        """Questions that plan and compile."""
        if (count, language) not in self._samples:
            candidates = dict.fromkeys(guide.candidate_questions(self.schema, vocabulary(language)))
            self._samples[count, language] = list(
                islice(filter(self._trial(date.today()), candidates), count)
            )
        return list(self._samples[count, language])

    def terms(self) -> list[str]:
        return guide.terms(self.schema)

    def overview(self, language: Language = "en") -> str:
        return guide.overview(self.schema, vocabulary(language))

    @cached_property
    def schema(self) -> Schema:
        return Schema(self.compiler.graph, self.compiler.calendar)

    def _interpreted(self, text: str, today: date, previous: Query | None) -> Interpretation:
        return interpret(text, self.schema, Probes(self.compiler, self.values, today), previous)

    def _is_readable(self, text: str, previous: Query | None) -> bool:
        """ "Drop the date filter" is a follow-up, and "add up the fees" a question."""
        return not _is_too_long(text) and bool(self._interpreted(text, date.today(), previous).readings)

    def _trial(self, today: date, previous: Query | None = None, effort: float = inf) -> Trial:
        """Once that much effort is spent, it finds no more queries."""

        def query_of(question: str) -> Query | None:
            nonlocal effort
            if effort <= 0 or _is_too_long(question):
                return None
            with suppress(Stop):
                found = self._interpreted(question, today, previous)
                effort -= found.effort
                if found.answer:
                    self.compiler.compile(replace(found.answer.query, explain=None), today)
                    return found.answer.query
            return None

        return query_of

    def _terms_in(self, text: str) -> list[Word]:
        grammar = grammar_for(detect_language(text))
        lattice, _ = tag(text[:MAX_CHARACTERS], grammar, self.schema, date.today(), self.values.among)
        return [word for word in lattice.all() if word.category in TERMS]

    @cached_property
    def _hidden(self) -> HiddenTerms:
        return HiddenTerms(self._hidden_terms, self.schema.lexicon)


def _is_too_long(text: str) -> bool:
    return len(text) > MAX_CHARACTERS or text.count(" ") >= MAX_WORDS
