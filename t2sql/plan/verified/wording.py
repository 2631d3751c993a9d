"""A wording as a row of units, in which paraphrases agree and nothing that carries meaning is lost."""

import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cache
from pathlib import Path

from t2sql.answer import Language
from t2sql.plan.forms import is_participle, singular, term_key, verb_stem
from t2sql.plan.language import detect_language, vocabulary
from t2sql.plan.lexicon import Lexicon
from t2sql.plan.numbers import number_at
from t2sql.plan.periods import PeriodPhrase, period_at
from t2sql.plan.tokens import Phrases, Token, normalize, tokenize, words_of

_LONGEST_TERM = 16
_OWN_NAME = 0.1  # A costlier sense of a term is the planner's guess, not a name or a synonym.
# The phrases of each of these operators mean the same. Any other operator is matched by its own words.
_INTERCHANGEABLE = {
    *(
        "count",
        "function",
        "compare",
        "bound",
        "rank",
        "not",
        "by",
        "unit",
        "every",
        "offset",
        "sort",
        "scale",
    ),
    *("direction", "versus", "order", "now", "distinct", "spend", "text", "ask", "list", "much", "mark"),
    *("filler", "show", "ending", "currency"),
}
_SAME_MARK = {"for": "in", "of": "in", "among": "in", "have": "with"}
_SAME_KEY = {
    "rank:top": ("rank:best", "rank:most"),
    "rank:bottom": ("rank:worst", "rank:least"),
    "by:each": ("by:by",),
    "bound:>=": ("compare:>=",),
    "bound:<=": ("compare:<=",),
}


@dataclass(frozen=True)
class Unit:
    """Two units agree if they share a key."""

    tag: str  # term, word, period, number, the type of a slot, or the grammar's tag
    keys: frozenset[str]
    text: str
    joined: bool = False  # no space parts it from the unit before
    parameter: str = ""  # if it is a slot

    @property
    def stem(self) -> str:
        return f"stem:{verb_stem(self.text)}"


@dataclass(frozen=True)
class Reader:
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
        if len(tokens[at].text) > 1 and tokens[at].text.isupper() and _has_lower_case(tokens):
            return  # US, IT, OR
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


def meaningful(units: Sequence[Unit], language: Language, *, directed: bool) -> list[Unit]:
    """Without the words that change no reading. Where the data is `directed`, "in X" is not "from X"."""
    head_final = vocabulary(language).head_final
    kept = [unit for unit in units if unit.tag not in ("neutral", "stop", "comma")]
    kept = _without_particles(kept) if head_final else _without_auxiliaries(kept)
    kept = _without_prepositions(kept, language, directed)
    for rewrite in (_bound_as_comparison, _superlative_as_ranking, _count_after_rank):
        kept = rewrite(kept)
    if head_final:
        kept = [u for u, after in _with_next(kept) if not ("by:by" in u.keys and after.tag == "rank")]
    return kept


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


_NOTHING = Unit("", frozenset(), "")
_OPENING = ("filler", "show", "list", "be", "do", "a", "all")
_PARTICLES = ("ending", "be", "topic", "object", "that")


def _unit(tokens: list[Token], at: int, end: int, tag: str, *keys: str) -> Unit:
    text = ("" if tokens[at].kind == "syllable" else " ").join(token.key for token in tokens[at:end])
    spelled = [f"word:{term_key(words_of(text)) or text}"] if tag in ("term", "word") else []
    return Unit(tag, frozenset((*keys, *spelled)), text, tokens[at].joined)


def _with_next(units: Sequence[Unit]) -> Iterator[tuple[Unit, Unit]]:
    return zip(units, [*units[1:], _NOTHING], strict=False)


def _has_lower_case(tokens: list[Token]) -> bool:
    return any(token.text != token.text.upper() for token in tokens)


def _only_asks(unit: Unit) -> bool:
    return bool(unit.keys & {"ask:what", "ask:which"})


def _without_auxiliaries(units: list[Unit]) -> list[Unit]:
    kept: list[Unit] = []
    verb_follows = False  # after "did" or "not", `order` may be the verb that `ordered` is
    for at, (unit, after) in enumerate(_with_next(units)):
        is_before_verb = after.tag in ("term", "word") and is_participle(after.text)
        if not kept:
            asks_who = unit.tag == "who" and after.tag == "be"
            dropped = unit.tag in _OPENING or asks_who or _only_asks(unit)
            dropped |= unit.tag == "much" and after.tag == "term"
        else:
            # "Who referred" is not "who were referred", unless a "by" says so.
            marks_passive = is_before_verb and [each.text for each in units[at + 2 : at + 3]] != ["by"]
            dropped = unit.tag in ("a", "do", "that", "who") or (unit.tag == "be" and not marks_passive)
            dropped |= unit.tag == "with" and (
                after.tag == "not" or (is_before_verb and unit.text[:2] == "ha")
            )
        verb_follows |= unit.tag in ("do", "not")
        if unit.tag in ("term", "word") and not unit.text.endswith("ing") and unit.text.isalpha():
            unit = (
                replace(unit, keys=unit.keys | {unit.stem})
                if verb_follows or is_participle(unit.text)
                else unit
            )
        kept += [unit] * (not dropped)
    return kept


def _without_particles(units: list[Unit]) -> list[Unit]:
    """A particle ends a word. The same syllable elsewhere is part of a name."""
    kept: list[Unit] = []
    ends_word = True
    for unit in reversed(units):
        is_particle = unit.tag in _PARTICLES and unit.joined and ends_word
        closes = not kept and (unit.tag in ("filler", "show", "list", "who") or _only_asks(unit))
        if not (is_particle or closes):
            kept.append(replace(unit, keys=frozenset({unit.text})) if unit.tag in _PARTICLES else unit)
        ends_word = not unit.joined or is_particle or closes or (ends_word and unit.tag == "in")
    return kept[::-1]


def _without_prepositions(units: list[Unit], language: Language, directed: bool) -> list[Unit]:
    """Those that only attach a period or a value: "in 2024", "over the last 30 days", "from X"."""
    words = vocabulary(language)
    recent = {
        singular(word) for kind in ("last", "past") for word in words.phrases("calendar", "words", kind)
    }
    units = [
        Unit("recent", frozenset({"recent"}), "")
        if after.tag == "days" and singular(unit.text) in recent
        else unit
        for unit, after in _with_next(units)
    ]

    def attaches(unit: Unit, to: Unit) -> bool:
        if to.tag == "value":
            return not directed and unit.tag in ("in", "from")
        spans = (
            "before_period" in own_words(language).meanings.get((unit.text,), ()) and not to.text.isdigit()
        )
        return to.tag in ("period", "recent", *["days"] * words.head_final) and (unit.tag == "in" or spans)

    ordered = units[::-1] if words.head_final else units
    kept = [unit for unit, neighbour in _with_next(ordered) if not attaches(unit, neighbour)]
    return kept[::-1] if words.head_final else kept


def _bound_as_comparison(units: list[Unit]) -> list[Unit]:
    """ "5 or more" is "at least 5"."""
    units = list(units)
    for at in range(1, len(units)):
        if units[at].tag == "bound" and units[at - 1].tag in ("number", "threshold", "n", "days"):
            units[at - 1 : at + 1] = units[at], units[at - 1]
    return units


def _superlative_as_ranking(units: list[Unit]) -> list[Unit]:
    """ "5 shops with the most sales" is "top 5 shops by sales"."""
    start = int(bool(units) and units[0].tag in ("n", "number"))
    tags = [unit.tag for unit in units[start : start + 4]]
    if tags in (["term", "with", "rank", "term"], ["term", "with", "rank", "word"]):
        by = Unit("by", frozenset({"by:by"}), "")
        return [units[start + 2], *units[: start + 1], by, *units[start + 3 :]]
    return units


def _count_after_rank(units: list[Unit]) -> list[Unit]:
    """ "5 best shops" and "상위 매장 5곳" are "top 5 shops"."""
    units = list(units)
    for at, unit in enumerate(units):
        if unit.tag in ("n", "number"):
            if not at and units[1:2] and units[1].tag == "rank":
                units[:2] = units[1], unit
                break
            if at == len(units) - 1 and [each.tag for each in units[-3:-1]] == ["rank", "term"]:
                units[-2:] = unit, units[-2]
                break
    return units
