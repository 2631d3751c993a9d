"""Finds every meaning that each stretch of a question may have."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from typing import cast

from t2sql.plan import naming
from t2sql.plan.forms import converses, is_participle, is_plural, singular, term_key, verb_stem
from t2sql.plan.language import Vocabulary
from t2sql.plan.lexicon import DESCRIBED, PARTIAL, SHORTENED, Sense
from t2sql.plan.numbers import number_at
from t2sql.plan.parts import Part
from t2sql.plan.periods import periods_at
from t2sql.plan.schema import MAX_NEAR, Schema
from t2sql.plan.tokens import Token, tokenize, words_of
from t2sql.query.types import Aggregate, Function, MetricRef, Period

MAX_TERM_TOKENS = 14
UNMENTIONED = 0.2  # a column or value of a model that the question does not name
SMALL_WORDS = ("filler", "mark", "ending")
TERMS = ("model", "column", "measure", "verb", "value")
_OPERATOR_COSTS = {
    "link": 0.5,
    "money": 0.7,
    "spend": 0.5,
    "new": 0.3,
    "now": 0.3,
    "currency": 0.3,
    "unit": 0.15,
}
_FUNCTIONS = {"sum": "sum", "count_distinct": "count_distinct", "average": "avg", "min": "min", "max": "max"}


@dataclass
class Lattice:
    """`spans[i]` holds (the index after it, its meaning) for each stretch that begins at token `i`."""

    text: str
    tokens: list[Token]
    words: Vocabulary
    spans: list[list[tuple[int, Part]]]
    near: tuple[str, ...] = ()
    mentioned: set[str] = field(default_factory=set)

    def part(self, tag: str, start: int, end: int, arg: str = "", cost: float = 0.0) -> Part:
        return Part(tag, self.tokens[start].start, self.tokens[end - 1].end, arg, cost)

    def all(self) -> Iterator[tuple[int, int, Part]]:
        return ((start, end, part) for start, spans in enumerate(self.spans) for end, part in spans)

    def phrase(self, start: int, end: int) -> str:
        if end - start == 1:
            return self.tokens[start].text
        return self.text[self.tokens[start].start : self.tokens[end - 1].end]


def tag(text: str, words: Vocabulary, schema: Schema, today: date, context: tuple[str, ...] = ()) -> Lattice:
    """All but values. `context` holds the models of the question that this one may follow up."""
    tokens = tokenize(text)
    lattice = Lattice(text, tokens, words, [[] for _ in tokens])
    senses = [found for start in range(len(tokens)) for found in _senses(lattice, schema, start)]
    _locate(lattice, schema, senses, context)
    near = set(lattice.near)
    names = {(a, b) for a, b, sense in senses if sense.kind in ("model", "metric") and sense.cost < SHORTENED}
    parents = {(a, b) for a, b, s in senses if s.kind == "role" and s.name.startswith(f"{s.model}.")}
    for start, end, sense in senses:
        # The very name of a model or metric is nothing else, except as a verb: "did they visit".
        weak = sense.cost > 2 * SHORTENED if sense.kind != "verb" else is_plural(tokens[end - 1].key)
        if weak and (start, end) in names:
            continue
        if sense.model in near and (part := _term(lattice, schema, start, end, sense)):
            shadowed = part.tag == "column" and sense.cost > SHORTENED and (start, end) in names
            copied = part.tag == "column" and (start, end) in parents  # `parent_name`, said as "parents"
            lattice.spans[start].append((end, part.but(*["shadowed"] * shadowed, *["parent"] * copied)))
    for start in range(len(tokens)):
        lattice.spans[start] += [*_grammar(lattice, start), *_literals(lattice, start, today)]
    _inherit_year(lattice)
    _keep_terms_from_being_skipped(lattice)
    _keep_operators_whole(lattice)
    return lattice


def _locate(
    lattice: Lattice, schema: Schema, senses: list[tuple[int, int, Sense]], context: tuple[str, ...]
) -> None:
    """Only models near the ones that the question names are considered, however large the project."""
    by_span: dict[tuple[int, int], list[Sense]] = {}
    for start, end, sense in senses:
        by_span.setdefault((start, end), []).append(sense)
    anchors: list[str] = list(context)
    for found in by_span.values():
        best = min(sense.cost for sense in found)
        named = [
            s
            for s in found
            if s.kind in ("model", "metric", "measure", "role") and s.cost <= min(best + 0.1, DESCRIBED)
        ]
        anchors += [sense.model for sense in named]
    lattice.mentioned = set(anchors)
    for found in sorted(by_span.values(), key=len):
        models = {
            sense.model
            for sense in found
            if sense.kind != "echo" and (sense.kind != "verb" or len(found) < 5)
        }
        if len(models) <= MAX_NEAR and models.isdisjoint(schema.near(anchors)) | (not lattice.mentioned):
            anchors += models
    if not anchors and len(schema.lexicon.models) <= MAX_NEAR:
        anchors = [name for name in schema.lexicon.models if not naming.is_staging(schema.model(name))]
    lattice.near = schema.near(anchors)


def _senses(lattice: Lattice, schema: Schema, start: int) -> Iterator[tuple[int, int, Sense]]:
    tokens, terms = lattice.tokens, schema.lexicon.terms
    words: list[str] = []
    for end in range(start + 1, min(start + MAX_TERM_TOKENS, len(tokens)) + 1):
        token = tokens[end - 1]
        if token.kind == "symbol" and words and token.key in "-/&.,(":
            words += words_of(token.key)
            continue
        if token.kind in ("symbol", "date") or token.key.startswith("'"):
            break
        words += words_of(token.text)
        solid = len(words) == 2 and "-" in lattice.phrase(start, end)
        for sense in terms.get(term_key(words)) or (terms.get(singular("".join(words)), []) if solid else []):
            yield start, end, sense
    yield from _stem_senses(lattice, schema, start)


def _stem_senses(lattice: Lattice, schema: Schema, start: int) -> Iterator[tuple[int, int, Sense]]:
    tokens, stems = lattice.tokens, schema.lexicon.stems
    grammar = list(lattice.words.grammar.at(tokens, start))
    verbs = [(end, verb) for end, (tag, verb) in grammar if tag == "foreign_verb"]
    small = any(end == start + 1 and tag in SMALL_WORDS for end, (tag, _) in grammar)
    if tokens[start].kind == "word" and not small:
        verbs.append((start + 1, tokens[start].key))
    for end, verb in verbs:
        stem = verb_stem(verb)
        found = list(stems.get(stem, ()))
        found += [
            s._replace(cost=s.cost + 0.1)
            for other in converses(stem)
            for s in stems.get(other, ())
            if s.kind == "verb"
        ]
        yield from (
            (start, end, sense)
            for sense in _merged(found)
            if sense.kind in ("verb", "echo") or _is_form_of(schema, verb, sense)
        )
        particle = end + (end < len(tokens) and tokens[end].key == "-")
        if particle < len(tokens):
            yield from (
                (start, particle + 1, sense) for sense in stems.get(f"{stem} {tokens[particle].key}", ())
            )


def _is_form_of(schema: Schema, word: str, column: Sense) -> bool:
    """ "Weighs" may stand for `weight`, but only "managed by" for `manager`, never "manages"."""
    plain = verb_stem(word) in (word, word.removesuffix("s"), word.removesuffix("e"))
    return is_participle(word) or (plain and schema.column(column.model, column.column).kind != "text")


def _merged(senses: list[Sense]) -> list[Sense]:
    """One sense of a verb for each date that it may mean, with the foreign key that it names."""
    merged = [sense for sense in senses if sense.kind != "verb"]
    for model in dict.fromkeys(sense.model for sense in senses if sense.kind == "verb"):
        own = [sense for sense in senses if sense.kind == "verb" and sense.model == model]
        roles = {sense.name for sense in own if sense.name}
        whole = any(not (sense.column or sense.name) for sense in own)
        name = ("*" if whole else "") + (roles.pop() if len(roles) == 1 else "")
        dated = [sense for sense in own if sense.column] or [min(own, key=lambda sense: sense.cost)]
        merged += [sense._replace(name=name) for sense in dated if name or sense.column]
    return merged


def _term(lattice: Lattice, schema: Schema, start: int, end: int, sense: Sense) -> Part | None:
    last = lattice.tokens[end - 1]
    part = lattice.part(sense.kind, start, end, cost=sense.cost)._replace(
        model=sense.model, column=sense.column
    )
    part = part.but("plural") if last.kind == "word" and is_plural(last.key) else part
    match sense.kind:
        case "role":
            return part.but(tag="model", via=(sense.name,))
        case "metric":
            meant = schema.metric_name(lattice.words, schema.catalog.metrics[sense.name])
            note = lattice.words.say("corrected", typed=lattice.phrase(start, end), meant=meant)
            return part.but(tag="measure", measure=MetricRef(sense.name), note=note * (sense.cost >= PARTIAL))
        case "measure":
            declared = next(m for m in schema.model(sense.model).measures if m.name == sense.name)
            plain = declared.agg in _FUNCTIONS and schema.model(sense.model).field(declared.expression)
            if not plain or declared.non_additive_over:
                return None
            function = cast(Function, _FUNCTIONS[declared.agg])
            return part.but(measure=Aggregate(function, sense.model, declared.expression.lower()))
        case "verb":
            if "plural" in part.traits and not sense.column:
                return None  # a noun that is only part of the model's name
            word, role = lattice.tokens[start].key, sense.name.removeprefix("*")
            forms = {
                "participle": is_participle(word) or not word.isascii(),
                "whole": sense.name.startswith("*"),
            }
            forms["generic"] = any(
                tag == "link" for _, (tag, _) in lattice.words.grammar.at(lattice.tokens, start)
            )
            return part.but(*(form for form in forms if forms[form]), arg=role)
        case "echo":
            return part.but(arg=sense.name)
        case "column" | "false":
            cost = sense.cost + UNMENTIONED * (sense.model not in lattice.mentioned)
            traits = {
                "false": sense.kind == "false",
                "whole": sense.name,
                "participle": is_participle(last.key),
            }
            return part.but(*(trait for trait in traits if traits[trait]), tag="column", cost=cost)
    return part


def _grammar(lattice: Lattice, start: int) -> Iterator[tuple[int, Part]]:
    tokens = lattice.tokens
    for end, (tag, arg) in lattice.words.grammar.at(tokens, start):
        name = tag == "link" and start > 0 and tokens[start].text.istitle() and not lattice.text.istitle()
        if (
            tag != "foreign_verb"
            and not name
            and not (tag in SMALL_WORDS and _is_content(lattice, start, end, tag))
        ):
            yield end, lattice.part(tag, start, end, arg, _OPERATOR_COSTS.get(tag, 0.0))
            if tag == "text" and end < len(tokens) and tokens[end].kind in ("word", "number"):
                yield end + 1, lattice.part(tag, start, end + 1, arg).but(values=(tokens[end].text,))


def _is_content(lattice: Lattice, start: int, end: int, tag: str) -> bool:
    """Whether what looks like a small word is not one: "IT", "us sales", or a particle that begins a word."""
    token = lattice.tokens[start]
    if token.kind == "syllable":
        free = end - start > 1 or token.key in lattice.words.phrases("free")
        return not token.joined and (tag == "ending" or (tag == "mark" and not free))
    following = lattice.spans[end] if end < len(lattice.tokens) and tag == "filler" else []
    if lattice.tokens[end - 1].key in lattice.words.phrases("pronouns") and any(
        p.tag in TERMS for _, p in following
    ):
        return True
    if any(later.text.isupper() and len(later.text) > 1 for later in lattice.tokens[start + 1 : end]):
        return not lattice.text.isupper()
    shouted = token.kind == "word" and token.text.isupper() and token.text not in ("I", "AND", "OR", "OK")
    return shouted and end - start == 1 and (start > 0 or token.text != "A") and not lattice.text.isupper()


def _literals(lattice: Lattice, start: int, today: date) -> Iterator[tuple[int, Part]]:
    tokens, language = lattice.tokens, lattice.words.language
    periods = sorted(periods_at(tokens, start, today, language), key=lambda period: -period.end)
    # The last syllables of a Korean period may be the first of the next word.
    for period in periods if lattice.words.head_final else periods[:1]:
        yield period.end, lattice.part("period", start, period.end).but(period=period)
    if number := number_at(tokens, start, language):
        traits = ["percent"] * number.percent + ["counted"] * number.counted + ["scaled"] * number.scaled
        part = lattice.part("number", start, number.end, cost=0.1 * bool(periods))
        yield number.end, part.but(*traits, values=(number.value,))
    if tokens[start].kind == "quoted":
        yield start + 1, lattice.part("quoted", start, start + 1, cost=0.6).but(values=(tokens[start].text,))


def add_opposites(lattice: Lattice, schema: Schema) -> None:
    """ "Inactive" is the opposite of a flag `is_active`, and "unresolved" of having a `resolved_at`."""
    for start, token in enumerate(lattice.tokens):
        for prefix in lattice.words.phrases("opposites") if not lattice.spans[start] else ():
            word = token.key.removeprefix(prefix)
            senses = [
                *schema.lexicon.terms.get(singular(word), ()),
                *schema.lexicon.stems.get(verb_stem(word), ()),
            ]
            for sense in senses if word != token.key else ():
                if sense.model not in lattice.near or not (sense.column or sense.name):
                    continue
                flag = sense.kind == "column" and naming.is_flag(schema.column(sense.model, sense.column))
                if (flag or (sense.kind == "verb" and is_participle(word))) and (
                    part := _term(lattice, schema, start, start + 1, sense)
                ):
                    lattice.spans[start].append((start + 1, part.but("false", "participle")))


def _inherit_year(lattice: Lattice) -> None:
    """In "March or April 2021", March is of that year too. A year from another clause is not taken."""
    found = [(start, end, part, part.period) for start, end, part in lattice.all() if part.period]
    terms = {start for start, _, part in lattice.all() if part.tag in TERMS}
    for start, end, part, phrase in found:
        stated = [
            (begin, period)
            for begin, reach, _, other in found
            if phrase.yearless and not other.yearless and (reach <= start or begin >= end)
            if terms.isdisjoint(range(min(reach, end), max(begin, start)))
            and not any(a <= begin and b >= reach and b - a > reach - begin for a, b, *_ in found)
            for period in other.readings[:1]
        ]
        if len(stated) != 1 or not (day := stated[0][1].start):
            continue
        again = periods_at(lattice.tokens, start, date(day.year, 12, 31), lattice.words.language)
        for inherited in (p for p in again if p.end == end and p.readings):
            begins = inherited.readings[0].start or day
            inside = stated[0][1] == Period(date(day.year, 1, 1), date(day.year + 1, 1, 1))
            if inside or (begins != day and (begins > day) == (start > stated[0][0])):
                lattice.spans[start].remove((end, part))
                lattice.spans[start].append((end, part.but(period=replace(inherited, yearless=False))))


def _keep_operators_whole(lattice: Lattice) -> None:
    """ "As of" is never "as" and "of", and a verb that the project knows is no mere link."""
    terms = {index for start, end, part in lattice.all() if part.tag in TERMS for index in range(start, end)}
    longer = {
        i
        for a, b, part in lattice.all()
        if part.tag in TERMS and b - a > 1 and part.cost < PARTIAL
        for i in range(a, b)
    }
    for start, spans in enumerate(lattice.spans):
        ends = [
            end
            for end, p in spans
            if (p.tag in ("as_of", "compare", "bound", "unread") or p.arg == "never")
            and terms.isdisjoint(range(start, end))
        ]
        known = any(part.tag == "verb" for _, part in spans)
        functions = {end for end, part in spans if part.tag == "function" and end in terms}  # "total cost"
        spans[:] = [
            (end, part)
            for end, part in spans
            if not (part.tag in (*SMALL_WORDS, "not") and end < max(ends, default=0))
            if not (part.tag == "column" and end in functions)
            if not (part.tag == "echo" and any(p.tag not in (*TERMS, "echo", "link") for _, p in spans))
            if not (part.tag == "echo" and start in longer)
            if not (
                part.tag == "unit"
                and any(
                    b == end and p.tag == "column" and "plural" in p.traits and p.cost < PARTIAL
                    for b, p in spans
                )
            )
            if not (known and (part.tag, part.arg) == ("link", "event"))
        ]


def _keep_terms_from_being_skipped(lattice: Lattice) -> None:
    """A project may have a term such as "company" or "result", which elsewhere is a filler."""
    terms = [
        (start, end)
        for start, end, part in lattice.all()
        if part.tag in ("model", "column", "measure") and part.cost < PARTIAL and part.end - part.start > 3
        if not any(
            b == end and other.tag in ("function", "count", "unit") for b, other in lattice.spans[start]
        )
    ]
    for start, spans in enumerate(lattice.spans):
        if all(lattice.tokens[before].key == "please" for before in range(start)) and any(
            p.arg == "show" for _, p in spans
        ):
            spans[:] = [(end, part) for end, part in spans if part.tag not in TERMS or end > start + 1]
            continue
        spans[:] = [
            (end, part.but(cost=end - start + 0.5) if part.tag in (*SMALL_WORDS, "scale") and hides else part)
            for end, part in spans
            for hides in [any(start <= a and b <= end for a, b in terms)]
            if not (part.tag == "filler" and hides)
        ]
