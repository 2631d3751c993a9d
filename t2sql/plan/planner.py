"""The built-in planner: a question to a `Query`, with every word accounted for, or a reason to stop."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from functools import cached_property
from itertools import islice

from t2sql.answer import Language, Plan
from t2sql.errors import Stop, StopStatus
from t2sql.plan import guide, unknown
from t2sql.plan.forms import has_word, is_participle, term_key, verb_stem
from t2sql.plan.homonyms import mark_homonyms
from t2sql.plan.language import detect_language, vocabulary
from t2sql.plan.parts import Decline
from t2sql.plan.probes import Probes
from t2sql.plan.readings import Outcome, best_reading
from t2sql.plan.schema import Schema
from t2sql.plan.screen import is_help, write_verb
from t2sql.plan.tagging import TERMS, Lattice, add_opposites, tag
from t2sql.plan.tokens import normalize, words_of
from t2sql.plan.value_tags import add_values
from t2sql.plan.values import ValueIndex, Values
from t2sql.query.compiler import Compiler
from t2sql.query.types import Aggregate, MetricRef, Query
from t2sql.query.walk import parts_of

MAX_CHARACTERS = 500
MAX_WORDS = 60
MAX_CHOICES = 6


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
        try:
            return self._parse(text, today, previous)
        except Decline as decline:
            candidates = list(dict.fromkeys(decline.questions))[: 2 * MAX_CHOICES]
            choices = [q for q in candidates if q != text and self._works(q, today, previous)][:MAX_CHOICES]
            unclear = decline.failure == "ambiguous"
            failure = "not_understood" if unclear and not choices else decline.failure
            status: StopStatus = "clarify" if unclear and choices else "refused"
            raise Stop(status, failure, decline.reason, choices=choices, missing=decline.missing) from None

    def screen(self, question: str) -> None:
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
        if (verb := write_verb(text, language)) and not self._is_term(text, *verb):
            raise Stop("blocked", "write", words.say("write"))
        if term := self._hidden_term(text):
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
        return Schema(self.compiler.graph)

    def _parse(self, text: str, today: date, previous: Query | None, notes: tuple[str, ...] = ()) -> Plan:
        """Reads the warehouse's values only if the words leave room for one."""
        probes = Probes(self.compiler, self.values, today)
        lattice, values = self._tagged(text, today, previous, read=False)
        outcome = None if unknown.gaps_of(lattice) else best_reading(lattice, self.schema, probes, previous)
        if outcome is None or not _is_plain(outcome):
            lattice, values = self._tagged(text, today, previous, read=True)
            if gaps := unknown.gaps_of(lattice):
                lattice, values = self._tagged(
                    text, today, previous, read=True, wanted=_phrases(lattice, gaps)
                )
            if gaps := unknown.gaps_of(lattice):
                return self._correct_or_decline(lattice, values, gaps, today, previous, notes)
            outcome = best_reading(lattice, self.schema, probes, previous)
        if isinstance(outcome.result, Decline):
            raise outcome.result
        if outcome.result.limit == 1 and outcome.result.order:
            outcome.reading.notes.append(lattice.words.say("ties"))
        return Plan("builtin", outcome.result, notes=tuple(dict.fromkeys((*notes, *outcome.reading.notes))))

    def _tagged(
        self, text: str, today: date, previous: Query | None, *, read: bool, wanted: list[str] | None = None
    ) -> tuple[Lattice, Values]:
        """`wanted` are phrases that no listed value matched, to look for in the data as it is now."""
        lattice = tag(text, vocabulary(detect_language(text)), self.schema, today, self._models_of(previous))
        values = self.values.among(lattice.near, read=read, fresh=bool(wanted))
        if wanted:
            values.search(wanted)
        add_values(lattice, self.schema, values)
        mark_homonyms(lattice, self.schema)
        add_opposites(lattice, self.schema)
        return lattice, values

    def _correct_or_decline(
        self,
        lattice: Lattice,
        values: Values,
        gaps: list[unknown.Gap],
        today: date,
        previous: Query | None,
        notes: tuple[str, ...],
    ) -> Plan:
        fixes = {} if notes else unknown.corrections(lattice, self.schema, gaps)
        if not fixes:
            raise unknown.declined(lattice, self.schema, values, gaps)
        text = lattice.text
        for index, meant in reversed(fixes.items()):
            token = lattice.tokens[index]
            text = text[: token.start] + meant + text[token.end :]
            notes = (lattice.words.say("corrected", typed=token.text, meant=meant), *notes)
        return self._parse(text, today, previous, notes)

    def _works(self, question: str, today: date, previous: Query | None) -> bool:
        with suppress(Decline, Stop):
            query = self._parse(question, today, previous).query
            return bool(query and self.compiler.compile(query, today))
        return False

    def _models_of(self, query: Query | None) -> tuple[str, ...]:
        if query is None:
            return ()
        simple = [
            m for measure in query.measures for m in parts_of(measure) if isinstance(m, MetricRef | Aggregate)
        ]
        models = [model for measure in simple for model in self.schema.bases(measure)]
        return tuple(filter(None, (*models, query.rows_of)))

    def _is_term(self, text: str, start: int, end: int) -> bool:
        """Whether the project gives a meaning to the words at that place: "close rate", "Mark Lee"."""
        lattice, _ = self._tagged(text[:MAX_CHARACTERS], date.today(), None, read=True)
        terms = (part for _, _, part in lattice.all() if part.tag in TERMS and part.tag != "verb")
        return any(part.start <= start and part.end > end for part in terms)

    def _hidden_term(self, text: str) -> str | None:
        words = words_of(text)
        phrases = (words[start:end] for start in range(len(words)) for end in range(start + 1, start + 9))
        keys = (
            {*map(term_key, phrases), *(f"~{verb_stem(word)}" for word in words if is_participle(word))}
            if self._hidden
            else set()
        )
        for key in sorted(keys & self._hidden.keys()):
            lattice, _ = self._tagged(text[:MAX_CHARACTERS], date.today(), None, read=True)
            visible = [
                words_of(text[part.start : part.end])
                for _, _, part in lattice.all()
                if part.tag in TERMS and part.cost < 0.45
            ]
            if not any(
                f" {key} " in f" {term_key(said)} "
                or key == f"~{verb_stem(said[0])}"
                or f" {key} " in f" {' '.join(said)} "
                for said in visible
                if said
            ):
                return self._hidden[key]
        return None

    @cached_property
    def _hidden(self) -> dict[str, str]:
        found = {}
        for term in sorted(self._hidden_terms):
            words = words_of(term)
            found[term_key(words)] = term
            if len(words) == 2 and has_word(words[1:], "times"):
                found[f"~{verb_stem(words[0])}"] = term
        return {
            key: term
            for key, term in found.items()
            if key not in self.schema.lexicon.terms and key[1:] not in self.schema.lexicon.stems
        }


def _is_plain(outcome: Outcome) -> bool:
    """Nothing was skipped or guessed that could have been a value."""
    sure = (
        "measure",
        "column",
        "count",
        "function",
        "by",
        "unit",
        "period",
        "rank",
        "number",
        "mark",
        "ask",
        "model",
    )
    known = all(part.tag in sure and part.cost < 0.4 and not part.via for part in outcome.parts)
    nouns = sum(part.tag == "model" for part in outcome.parts)
    groups = sum(part.tag in ("count", "by", "rank") for part in outcome.parts)
    return isinstance(outcome.result, Query) and known and nouns <= groups and not _skips_words(outcome)


def _skips_words(outcome: Outcome) -> bool:
    text, edges = (
        outcome.reading.text,
        [0, *(edge for part in outcome.parts for edge in (part.start, part.end))],
    )
    skipped = " ".join(
        text[start:end] for start, end in zip(edges[::2], [*edges[1::2], len(text)], strict=True)
    )
    return any(len(word) > 3 for word in words_of(skipped))


def _phrases(lattice: Lattice, gaps: list[unknown.Gap]) -> list[str]:
    """Each gap, and each with up to three of the words on either side of it."""
    spans = (
        (a, b)
        for start, end in gaps
        for a in range(max(start - 3, 0), start + 1)
        for b in range(start + 1, min(end + 3, len(lattice.tokens)) + 1)
    )
    return list(dict.fromkeys(lattice.phrase(a, b) for a, b in spans))[:200]
