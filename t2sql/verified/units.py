"""Reading a wording as a row of units: periods, numbers, the project's terms, operators and other words."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path

from t2sql.language import Language
from t2sql.language.forms import is_plural, term_key, verb_stem
from t2sql.language.numbers import number_at
from t2sql.language.tokens import Phrases, Token, normalize, tokenize, words_of
from t2sql.language.vocabulary import detect_language, vocabulary
from t2sql.plan.lexicon import Lexicon
from t2sql.plan.periods import PeriodPhrase, period_at

_LONGEST_TERM = 16
_OWN_NAME = 0.1  # A costlier sense of a term is the planner's guess, not a name or a synonym.
# The phrases of each of these operators mean the same. Any other operator is matched by its own words.
_INTERCHANGEABLE = {
    *("count", "function", "compare", "bound", "rank", "not", "by", "unit", "every", "offset", "sort"),
    *("scale", "direction", "versus", "order", "now", "distinct", "spend", "text", "ask", "list", "much"),
    "show",
}
_SAME_MARK = {"for": "in", "of": "in", "among": "in", "have": "with"}
_SAME_KEY = {
    "rank:top": ("rank:best", "rank:most"),
    "rank:bottom": ("rank:worst", "rank:least"),
    "by:each": ("by:by",),
    "by:basis": ("by:by",),
    "count:rows": ("count:",),
    "bound:>=": ("compare:>=",),
    "bound:<=": ("compare:<=",),
}


@dataclass(frozen=True)
class Unit:
    """A word or phrase. Its `keys` are the things that it can mean."""

    tag: str  # term, word, period, number, the type of a slot, or the grammar's tag
    keys: frozenset[str]
    text: str
    joined: bool = False  # no space parts it from the unit before
    parameter: str = ""  # if it is a slot
    role: str = ""  # subject, object, active or passive, where a Korean particle says so

    def agrees_with(self, other: "Unit") -> bool:
        return bool(self.keys & other.keys) and (self.role == other.role or not (self.role and other.role))

    @property
    def is_content(self) -> bool:
        return self.tag in ("term", "word")

    @property
    def stem(self) -> str:
        return f"stem:{verb_stem(self.text)}"


@dataclass(frozen=True)
class UnitReader:
    lexicon: Lexicon
    today: date
    language: Language

    def units(self, tokens: list[Token]) -> list[Unit]:
        found, at = [], 0
        while at < len(tokens):
            at, unit = max(self._readings(tokens, at), key=lambda reading: reading[0])
            found.append(unit)
        return found

    def content_keys(self, tokens: list[Token]) -> set[str]:
        """Those of every term or word that any span could be read as."""
        units = []
        for at in range(len(tokens)):
            ends = [at + 1, *(end for end, _ in own_words(self.language).at(tokens, at))]
            units += [_unit(tokens, at, end, "word") for end in ends]
            units += [_unit(tokens, at, end, "term", key) for end, key in self._terms(tokens, at)]
        return {key for unit in units for key in (*unit.keys, unit.stem)}

    def _readings(self, tokens: list[Token], at: int) -> Iterator[tuple[int, Unit]]:
        """Each unit that begins at `at`, with its end. Of two that are as long, the first is meant."""

        def unit(end: int, tag: str, *keys: str) -> tuple[int, Unit]:
            return end, _unit(tokens, at, end, tag, *keys)

        if period := period_at(tokens, at, self.today, self.language):
            yield unit(period.end, "period", f"period:{period.readings or tokens[at : period.end]}")
        if number := number_at(tokens, at, self.language):
            counter = tokens[number.end - 1].key * number.counted
            yield unit(number.end, "number", f"number:{number.value}{'%' * number.percent}{counter}")
        grammar = list(self._grammar(tokens, at))
        yield from (
            unit(end, tag, *keys) for end, tag, keys in grammar if tag in ("function", "count", "unit")
        )
        yield from (unit(end, "term", key) for end, key in self._terms(tokens, at))
        yield from (unit(end, tag, *keys) for end, tag, keys in grammar)
        yield unit(at + 1, "word")

    def _terms(self, tokens: list[Token], at: int) -> Iterator[tuple[int, str]]:
        words: tuple[str, ...] = ()
        for end, token in enumerate(tokens[at : at + _LONGEST_TERM], at + 1):
            if token.kind in ("quoted", "date") or (
                token.kind == "symbol" and (token.key != "-" or not words)
            ):
                return
            words += words_of(token.text)
            senses = self.lexicon.terms.get(term_key(words), ()) if token.kind != "symbol" else ()
            lowest = min((sense.cost for sense in senses), default=1.0)
            if lowest <= _OWN_NAME:
                yield end, f"term:{sorted(sense[:4] for sense in senses if sense.cost == lowest)}"

    def _grammar(self, tokens: list[Token], at: int) -> Iterator[tuple[int, str, tuple[str, ...]]]:
        if _is_code(tokens, at):
            return
        own = list(own_words(self.language).at(tokens, at))
        yield from ((end, "word", ()) for end, kind in own if kind == "literal")
        yield from ((end, "neutral", ()) for end, kind in own if kind in ("neutral", "request"))
        yield from ((end, "currency", ("dollars",)) for end, kind in own if kind == "dollars")
        found = vocabulary(self.language).grammar.at(tokens, at)
        # Where a phrase is both, it is read as the operator and not as something to leave out.
        for end, (tag, argument) in sorted(found, key=lambda each: each[1][0] in ("filler", "ending")):
            key = f"{tag}:{argument}"
            if tag == "mark":
                is_possessive = argument == "of" and vocabulary(self.language).head_final
                mark = "ending" if is_possessive else _SAME_MARK.get(argument, argument)
                yield end, mark, (mark,)
            elif tag in ("currency", "filler", "ending"):
                yield end, tag, (f"word:{term_key([token.key for token in tokens[at:end]])}",)
            elif tag in _INTERCHANGEABLE:
                yield end, "who" if key == "ask:who" else tag, _SAME_KEY.get(key, (key,))


def periods_in(tokens: list[Token], today: date, language: Language) -> Iterator[tuple[int, PeriodPhrase]]:
    """Each with its start. None overlaps another."""
    at = 0
    while at < len(tokens):
        phrase = period_at(tokens, at, today, language)
        if phrase:
            yield at, phrase
        at = phrase.end if phrase else at + 1


def names_fixed_period(question: str) -> bool:
    """Whether it has a period, and means the same days whenever it is asked."""
    tokens, language = tokenize(normalize(question)), detect_language(question)
    early, late = (
        [phrase.readings for _, phrase in periods_in(tokens, day, language)]
        for day in (date(2100, 1, 1), date(2150, 7, 1))
    )
    return bool(early) and early == late


@cache
def own_words(language: Language) -> Phrases[str]:
    table = tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))[language]
    return Phrases.of({kind: text.split("|") for kind, text in table.items()})


def _unit(tokens: list[Token], at: int, end: int, tag: str, *keys: str) -> Unit:
    text = ("" if tokens[at].kind == "syllable" else " ").join(token.key for token in tokens[at:end])
    spelling = text if tokens[at].kind == "quoted" else term_key(words_of(text)) or text
    spelled = [f"word:{spelling}"] if tag in ("term", "word") else []
    return Unit(tag, frozenset((*keys, *spelled)), text, tokens[at].joined)


def _is_code(tokens: list[Token], at: int) -> bool:
    """Capitals that only look like a small word: US, IT, OR, and the A of "plan A"."""
    token, after = tokens[at], tokens[at + 1 : at + 2]
    if token.key == "a" and (not after or is_plural(after[0].key)):
        return True
    is_marked = token.text.isupper() and (len(token.text) > 1 or (token.text == "A" and token.start > 0))
    return is_marked and any(each.text != each.text.upper() for each in tokens)
