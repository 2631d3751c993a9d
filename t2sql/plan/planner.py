"""The built-in planner: a question to a `Query`, with every word accounted for, or a reason to stop."""

import os
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from functools import cache, cached_property, partial
from itertools import islice

from t2sql.answer import Plan
from t2sql.errors import Stop
from t2sql.language import Language
from t2sql.language.tokens import normalize, words_of
from t2sql.language.vocabulary import detect_language, vocabulary
from t2sql.plan import guide, unknown
from t2sql.plan.interpreter import interpret
from t2sql.plan.lattice import TERMS
from t2sql.plan.parts import Decline, Part
from t2sql.plan.probes import Probes
from t2sql.plan.readings import best_reading
from t2sql.plan.resolve.choice import normalised
from t2sql.plan.resolve.reading import Reading
from t2sql.plan.schema import Schema
from t2sql.plan.screen import HiddenTerms, asks_to_write, is_help
from t2sql.plan.stops import stop_for
from t2sql.plan.tagger import unknown as typos
from t2sql.plan.tagging import tag
from t2sql.plan.values import ValueIndex
from t2sql.plan.wording import wordings
from t2sql.query.compiler import Compiler
from t2sql.query.types import Query

MAX_CHARACTERS = 500
MAX_WORDS = 60
MAX_CHOICES = 6
_GRAMMARS = os.environ.get("T2SQL_GRAMMAR", "en,ko").split(
    ","
)  # the languages that have moved to the grammar


class Planner:
    def __init__(self, compiler: Compiler, values: ValueIndex, hidden_terms: Iterable[str] = ()) -> None:
        self.compiler, self.values, self._hidden_terms = compiler, values, hidden_terms

    def plan(self, question: str, today: date, previous: Query | None = None) -> Plan:
        """`previous` is what a fragment such as "by country" edits. Raises Stop."""
        text = normalize(question[: 4 * MAX_CHARACTERS])
        if len(text) > MAX_CHARACTERS or len(question) > 4 * MAX_CHARACTERS or text.count(" ") >= MAX_WORDS:
            reason = vocabulary(detect_language(text)).say(
                "too_long", characters=MAX_CHARACTERS, words=MAX_WORDS
            )
            raise Stop("refused", "not_understood", reason)
        if detect_language(text) in _GRAMMARS:
            return self._read(text, today, previous)
        try:
            return self._parse(text, today, previous)
        except Decline as decline:
            candidates = list(dict.fromkeys(decline.questions))[: 2 * MAX_CHOICES]
            choices = [q for q in candidates if q != text and self._works(q, today, previous)][:MAX_CHOICES]
            raise decline.as_stop(choices) from None

    def screen(self, question: str, previous: Query | None = None) -> None:
        """Raises Stop for what no route may answer: a request to write, a hidden term, a call for help."""
        text = normalize(question[: 20 * MAX_CHARACTERS])
        language = detect_language(text)
        words = vocabulary(language)
        if not words_of(text):
            raise Stop("refused", "help", words.say("empty"))
        if is_help(text, language):
            raise Stop(
                "refused", "help", self.overview(language), choices=self.samples(MAX_CHOICES, language)
            )
        terms = cache(partial(self._terms_in, text))  # seldom needed, and it may read values
        if asks_to_write(text, language, terms) and not self._is_readable(text, previous):
            raise Stop("blocked", "write", words.say("write"))
        if term := self._hidden.named_in(text, terms):
            raise Stop("blocked", "access", words.say("hidden", term=term))

    def samples(self, count: int, language: Language = "en") -> list[str]:
        """Questions that plan and compile."""
        candidates = guide.candidate_questions(self.schema, vocabulary(language))
        return list(
            islice((q for q in dict.fromkeys(candidates) if self._works(q, date.today(), None)), count)
        )

    def terms(self) -> list[str]:
        return guide.terms(self.schema)

    def overview(self, language: Language = "en") -> str:
        return guide.overview(self.schema, vocabulary(language))

    @cached_property
    def schema(self) -> Schema:
        return Schema(self.compiler.graph, self.compiler.calendar)

    def _is_readable(self, text: str, previous: Query | None) -> bool:
        """ "Drop the date filter" is a follow-up, and "add up the fees" a question."""
        probes = Probes(self.compiler, self.values, date.today())
        is_short = len(text) <= MAX_CHARACTERS and detect_language(text) in _GRAMMARS
        return is_short and bool(interpret(text, self.schema, probes, previous).readings)

    def _read(self, text: str, today: date, previous: Query | None, notes: tuple[str, ...] = ()) -> Plan:
        found = interpret(text, self.schema, Probes(self.compiler, self.values, today), previous)
        if reading := found.answer:
            whole = self._in_words(reading, today) if found.is_edit else None
            notes += (*reading.notes, *[reading.vocabulary.say("follow_up")] * found.is_edit)
            return Plan(
                "builtin",
                reading.query,
                confidence=None,
                notes=tuple(dict.fromkeys(notes)),
                is_follow_up=found.is_edit,
                whole_question=whole,
            )
        if not notes:
            corrected, fixes = typos.corrected(found.lattice, self.schema, typos.gaps_of(found.lattice))
            if fixes:
                return self._read(corrected, today, previous, fixes)
        raise stop_for(found, self.schema, partial(self._query_of, today=today, previous=previous))

    def _in_words(self, reading: Reading, today: date) -> str | None:
        """A question that gives the reading's query when it is asked alone."""
        for text in wordings(reading.query, self.schema, reading.vocabulary):
            if (again := self._query_of(text, today, None)) and normalised(again) == normalised(
                reading.query
            ):
                return text
        return None

    def _query_of(self, question: str, today: date, previous: Query | None) -> Query | None:
        """None unless it has one reading, which compiles."""
        with suppress(Stop):
            reading = interpret(
                question, self.schema, Probes(self.compiler, self.values, today), previous
            ).answer
            return reading.query if reading and self.compiler.compile(reading.query, today) else None
        return None

    def _parse(self, text: str, today: date, previous: Query | None, notes: tuple[str, ...] = ()) -> Plan:
        """Reads the warehouse's values only if the words leave room for one."""
        probes = Probes(self.compiler, self.values, today)
        context = self.schema.models_of(previous) if previous else ()
        lattice, _ = tag(text, self.schema, today, self.values.declared, context)
        outcome = None if unknown.gaps_of(lattice) else best_reading(lattice, self.schema, probes, previous)
        if outcome is None or not outcome.is_plain:
            lattice, values = tag(text, self.schema, today, self.values.among, context)
            if gaps := unknown.gaps_of(lattice):
                searched = partial(self.values.searched, phrases=unknown.phrases_around(lattice, gaps))
                lattice, values = tag(text, self.schema, today, searched, context)
            if gaps := unknown.gaps_of(lattice):
                corrected, fixes = unknown.corrected(lattice, self.schema, gaps)
                if notes or not fixes:
                    raise unknown.declined(lattice, self.schema, values, gaps)
                return self._parse(corrected, today, previous, fixes)
            outcome = best_reading(lattice, self.schema, probes, previous)
        if isinstance(outcome.result, Decline):
            raise outcome.result
        return Plan("builtin", outcome.result, notes=tuple(dict.fromkeys((*notes, *outcome.reading.notes))))

    def _terms_in(self, text: str) -> list[Part]:
        lattice, _ = tag(text[:MAX_CHARACTERS], self.schema, date.today(), self.values.among)
        return [part for _, _, part in lattice.all() if part.tag in TERMS]

    @cached_property
    def _hidden(self) -> HiddenTerms:
        return HiddenTerms(self._hidden_terms, self.schema.lexicon)

    def _works(self, question: str, today: date, previous: Query | None) -> bool:
        if detect_language(question) in _GRAMMARS:
            return bool(self._query_of(question, today, previous))
        with suppress(Decline, Stop):
            query = self._parse(question, today, previous).query
            return bool(query and self.compiler.compile(query, today))
        return False
