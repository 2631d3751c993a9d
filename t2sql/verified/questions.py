"""The verified questions of a project, as its files stand now."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from t2sql.answer import Plan
from t2sql.errors import Stop
from t2sql.language.forms import term_key
from t2sql.language.tokens import words_of
from t2sql.language.vocabulary import detect_language
from t2sql.project import Project, file_stamp
from t2sql.query.types import Query
from t2sql.verified import offers
from t2sql.verified.entry import Parameter
from t2sql.verified.files import find_files, load_file
from t2sql.verified.library import Library, Verified, build_library
from t2sql.verified.matching import PhrasingMatch, PhrasingMatcher
from t2sql.verified.phrasing import Phrasing
from t2sql.verified.slots import shown

if TYPE_CHECKING:
    from t2sql.check.checker import Checker
    from t2sql.check.report import Report
    from t2sql.plan.values import ValueIndex
    from t2sql.settings import Settings

SAVED_QUERY_CONFIDENCE = 0.8
NEAR = 0.06  # Two matches this close to each other are both offered, unless one is word for word.
MAX_CHOICES = 3

_SAY = {
    "en": {
        "near": "That is close to more than one verified question, or has more than one reading.",
        "hidden": "That verified question uses data that is hidden from this role.",
        "default": "{} (default)",
    },
    "ko": {
        "near": "비슷한 검증된 질문이 여러 개이거나, 여러 가지로 해석됩니다.",
        "hidden": "이 검증된 질문은 이 역할에 공개되지 않은 데이터를 사용합니다.",
        "default": "{} (기본값)",
    },
}


@dataclass(frozen=True)
class Listing:
    """A verified question, for people to read."""

    id: str
    question: str
    phrasings: tuple[str, ...]  # the others
    description: str
    sql: str | None  # as written, with its holes; None for a dbt saved query
    models: tuple[str, ...]
    path: Path | None
    parameters: dict[str, Parameter]


class VerifiedQuestions:
    """`without` holds the ids of entries to treat as absent."""

    def __init__(self, project: Project, settings: Settings, checker: Checker, values: ValueIndex) -> None:
        self._project, self._settings, self._checker, self._values = project, settings, checker, values
        self._catalog = checker.access.visible
        self._loaded: tuple[object, Library] | None = None

    def match(self, question: str, today: date, without: Collection[str] = ()) -> Plan | None:
        """None if no entry reaches its threshold. Raises Stop if two do, or if the role may not use it."""
        library, say = self._library(today), _SAY[detect_language(question)]
        matcher = PhrasingMatcher(library, self._values, question, today)
        found = matcher.candidates([each for each in library.phrasings if each.source not in without])
        found = [each for each in found if each.confidence >= _threshold(library, each.phrasing)]
        if not found:
            return None
        readings = _readings(found)
        allowed = [each for each in readings if not self._is_hidden(library, each.phrasing.source, today)]
        if not allowed:
            raise Stop("blocked", "access", say["hidden"])
        if len(readings) > 1:
            raise Stop("clarify", "ambiguous", say["near"], choices=offers.choices(library, allowed))
        return _plan(library, found[0], today, say["default"])

    def suggestions(self, question: str, today: date, without: Collection[str] = ()) -> list[str]:
        """Verified questions that are like one that was not answered, ready to be asked."""
        matcher = PhrasingMatcher(self._library(today), self._values, question, today)
        offered = (offers.suggestion(matcher, each) for each in self._nearest(matcher, without, at_least=0.6))
        return list(filter(None, offered))

    def examples(self, question: str, without: Collection[str] = ()) -> list[tuple[str, str]]:
        """The nearest (question, SQL), for an LLM. They hold defaults or stand-ins, and no data."""
        today = self._settings.current_date()
        library = self._library(today)
        unfit = {*without, *self._catalog.saved_queries.keys() - library.verified.keys()}
        nearest = self._nearest(PhrasingMatcher(library, self._values, question, today), unfit, at_least=0.3)
        return [
            (offers.as_question(library, p, {}), library.verified[p.source].draft(today)) for p in nearest
        ]

    @property
    def entries(self) -> list[Listing]:
        """Those that the role may see, then dbt's saved queries."""
        today, listed = self._settings.current_date(), []
        for name, verified in self._library(today).verified.items():
            if self._may_show(verified, today):
                entry, models = verified.entry, self._report(verified, today).models
                words = entry.question, entry.phrasings, entry.description
                listed.append(Listing(name, *words, entry.sql, models, verified.path, entry.parameters))
        for name, saved in self._catalog.saved_queries.items():
            metrics = [self._catalog.metrics[each] for each in saved.metrics if each in self._catalog.metrics]
            models = tuple(dict.fromkeys(model for metric in metrics for model in metric.models))
            words = saved.label or name, saved.synonyms, saved.description
            listed.append(Listing(name, *words, None, models, None, {}))
        return listed

    def drafts(self) -> dict[str, str]:
        """The SQL of each entry that the role may use, with defaults or stand-ins, by id."""
        today = self._settings.current_date()
        library = self._library(today)
        usable = (name for name in library.verified if not self._is_hidden(library, name, today))
        return {name: library.verified[name].draft(today) for name in usable}

    def lost_columns(self) -> dict[str, str]:
        """By id, what a `value` parameter names that is no text column of the project."""
        return {
            name: parameter.column
            for name, verified in self._library(self._settings.current_date()).verified.items()
            for key, parameter in verified.entry.parameters.items()
            if parameter.column and key not in verified.columns
        }

    def _nearest(self, matcher: PhrasingMatcher, without: Collection[str], at_least: float) -> list[Phrasing]:
        library, language = matcher.library, detect_language(matcher.question)
        phrasings = [each for each in library.phrasings if each.source not in without]
        ranked = sorted(phrasings, key=lambda p: (-matcher.overlap(p), p.language != language, -len(p.text)))
        chosen: dict[str, Phrasing] = {}
        for phrasing in ranked:
            if matcher.overlap(phrasing) < at_least or len(chosen) == MAX_CHOICES:
                break
            verified = library.verified.get(phrasing.source)
            if phrasing.source not in chosen and (not verified or self._may_show(verified, matcher.today)):
                chosen[phrasing.source] = phrasing
        return list(chosen.values())

    def _report(self, verified: Verified, today: date) -> Report:
        return self._checker.check(verified.draft(today), grain=False)

    def _is_hidden(self, library: Library, source: str, today: date) -> bool:
        """An entry that fails in any other way goes on to the gate, which says why."""
        verified = library.verified.get(source)
        return verified is not None and self._report(verified, today).reads_hidden

    def _may_show(self, verified: Verified, today: date) -> bool:
        """SQL that does not resolve cannot be shown to name nothing hidden."""
        entry = verified.entry
        words = words_of(" ".join((*entry.wordings, entry.description, entry.sql)))
        phrases = (term_key(words[at : at + size]) for at in range(len(words)) for size in range(1, 9))
        names_hidden = bool(self._hidden_phrases) and not self._hidden_phrases.isdisjoint(phrases)
        return not names_hidden and self._report(verified, today).sql is not None

    @cached_property
    def _hidden_phrases(self) -> set[str]:
        return {term_key(words_of(term)) for term in self._checker.access.hidden_terms}

    def _library(self, today: date) -> Library:
        paths = find_files(self._project, self._settings, "verified")
        if not paths and not self._catalog.saved_queries:
            return Library()
        key = self._catalog.fingerprint, today, [(path, file_stamp(path)) for path in paths]

        def build() -> Library:
            files = [(path, load_file(path, self._project)) for path in paths]
            return build_library(files, self._checker.access.catalog, self._catalog, today)

        loaded = self._loaded
        if loaded is None or loaded[0] != key:
            self._loaded = loaded = key, self._catalog.cache.get("verified", key, build)
        return loaded[1]


def _threshold(library: Library, phrasing: Phrasing) -> float:
    verified = library.verified.get(phrasing.source)
    return verified.entry.min_confidence if verified else SAVED_QUERY_CONFIDENCE


def _readings(found: list[PhrasingMatch]) -> list[PhrasingMatch]:
    """The best candidate, and those near it that would run other SQL."""
    best = found[0].confidence
    distinct: dict[object, PhrasingMatch] = {}
    for each in (each for each in found if each.confidence >= (1 if best == 1 else best - NEAR)):
        values = frozenset((name, filling.value) for name, filling in each.given.items())
        distinct.setdefault((each.phrasing.source, values), each)
    return list(distinct.values())


def _plan(library: Library, best: PhrasingMatch, today: date, as_default: str) -> Plan:
    source, confidence = best.phrasing.source, round(best.confidence, 3)
    verified = library.verified.get(source)
    if verified is None:
        return Plan("verified", Query(saved_query=source), confidence=confidence, source=source)
    values = {name: filling.value for name, filling in (verified.stand_ins | best.given).items()}
    parameters = {
        name: ("{}" if name in best.given else as_default).format(shown(v)) for name, v in values.items()
    }
    sql = verified.template.bind(values, today)
    return Plan("verified", sql=sql, confidence=confidence, source=source, parameters=parameters)
