"""Tags the project's own words in a question: models, columns, metrics and their verbs."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, cast

from t2sql.catalog.roles import naming
from t2sql.language.forms import converses, is_participle, is_plural, singular, term_key, verb_stem
from t2sql.language.tokens import words_of
from t2sql.plan.korean.terms import other_senses
from t2sql.plan.lattice import SMALL_WORDS, UNMENTIONED, Lattice
from t2sql.plan.lexicon import DESCRIBED, Sense
from t2sql.plan.parts import Part
from t2sql.plan.schema import MAX_NEAR, Schema
from t2sql.plan.short_names import PARTIAL, SHORTENED
from t2sql.query.types import Aggregate, Function, MetricRef

Span = tuple[int, int]  # token indexes

MAX_TERM_TOKENS = 14
_FUNCTIONS = {"sum": "sum", "count_distinct": "count_distinct", "average": "avg", "min": "min", "max": "max"}


def add_terms(lattice: Lattice, schema: Schema, context: tuple[str, ...]) -> None:
    """`context` holds the models of the question that this one may follow up."""
    by_span: dict[Span, list[Sense]] = defaultdict(list)
    for first in range(len(lattice.tokens)):
        for start, end, sense in _senses(lattice, schema, first):
            by_span[start, end].append(sense)
    for start, end, sense in list(other_senses(lattice, schema.lexicon, by_span)):
        by_span[start, end].append(sense)
    _locate(lattice, schema, by_span, context)
    near = set(lattice.near)
    for (start, end), senses in by_span.items():
        rivals = _Rivals.among(senses)
        plural = is_plural(lattice.tokens[end - 1].key)
        for sense in senses:
            usable = sense.model in near and not rivals.rule_out(sense, plural)
            if usable and (part := _term(lattice, schema, start, end, sense)):
                lattice.add(start, end, rivals.marked(part, sense, partial(schema.name, lattice.words)))


class _Rivals(NamedTuple):
    """What else a stretch of the question may name."""

    models: dict[str, float]  # each with its cost
    named: bool  # it is the very name of a model or metric
    parent: bool  # it is the role of a key to its own model

    @classmethod
    def among(cls, senses: list[Sense]) -> "_Rivals":
        return cls(
            {sense.model: sense.cost for sense in senses if sense.kind == "model"},
            any(sense.kind in ("model", "metric") and sense.cost < SHORTENED for sense in senses),
            any(sense.kind == "role" and sense.name.startswith(f"{sense.model}.") for sense in senses),
        )

    def rule_out(self, sense: Sense, plural: bool) -> bool:
        """The name of a model is nothing less likely, except as a verb: "did they visit"."""
        if sense.kind == "verb":
            return plural and (self.named or bool(self.models))
        if sense.kind == "echo" and sense.name:
            return False
        own = sense.kind == "column" and sense.model in self.models  # "incidents" are no `incident_type`
        return sense.cost > 2 * SHORTENED and (self.named or own)

    def marked(self, part: Part, sense: Sense, name: Callable[[str], str]) -> Part:
        if part.tag == "column":
            shadowed = self.named and sense.cost > SHORTENED
            return part.flagged(shadowed=shadowed, metric=shadowed and not self.models, parent=self.parent)
        alike = [model for model, cost in self.models.items() if cost == part.cost >= PARTIAL]
        if part.tag == "model" and not part.via and len(alike) > 1:
            return part.but("shared", options=tuple(map(name, alike)))
        return part


def add_opposites(lattice: Lattice, schema: Schema) -> None:
    """Reads "inactive" as the opposite of a flag `is_active`, and "unresolved" of having a `resolved_at`."""
    for start, token in enumerate(lattice.tokens):
        if lattice.spans[start]:
            continue
        for prefix in filter(token.key.startswith, lattice.words.phrases("opposites")):
            word = token.key.removeprefix(prefix)
            terms, stems = schema.lexicon.terms, schema.lexicon.stems
            for sense in (*terms.get(singular(word), ()), *stems.get(verb_stem(word), ())):
                if sense.model not in lattice.near or not (sense.column or sense.name):
                    continue
                flag = sense.kind == "column" and naming.is_flag(schema.column(sense.model, sense.column))
                event = sense.kind == "verb" and is_participle(word)
                if (flag or event) and (part := _term(lattice, schema, start, start + 1, sense)):
                    lattice.add(start, start + 1, part.but("false", "participle"))


def _locate(
    lattice: Lattice, schema: Schema, by_span: dict[Span, list[Sense]], context: tuple[str, ...]
) -> None:
    """Only models near the ones that the question names are considered, however large the project."""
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
        if len(models) <= MAX_NEAR and (not lattice.mentioned or models.isdisjoint(schema.near(anchors))):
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
        words += words_of(token.text[:-1] if re.fullmatch("[A-Z]{2}s", token.text) else token.text)  # "POs"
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
    part = lattice.part(sense.kind, start, end, cost=sense.cost).but(model=sense.model, column=sense.column)
    part = part.flagged(plural=last.kind == "word" and is_plural(last.key))
    if sense.doubtful:
        words, metric = lattice.words, schema.catalog.metrics.get(sense.name)
        name = schema.metric_name(words, metric) if metric else schema.name(words, sense.model, sense.column)
        part = part.but("doubtful", options=(name,))
    match sense.kind:
        case "role":
            return part.but(tag="model", via=(sense.name,))
        case "metric":
            return part.but(tag="measure", measure=MetricRef(sense.name))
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
            word = lattice.tokens[start].key
            if (
                schema.is_entity(sense.model)
                and word.isascii()
                and sense.name == "*"
                and not (sense.column or is_participle(word))
            ):
                return None  # "driver" is no verb
            return part.but(arg=sense.name.removeprefix("*")).flagged(
                participle=is_participle(word) or not word.isascii(),
                whole=sense.name.startswith("*"),
                generic=any(tag == "link" for _, (tag, _) in lattice.words.grammar.at(lattice.tokens, start)),
            )
        case "echo":
            return part.but(arg=sense.name)
        case "column" | "false":
            cost = sense.cost + UNMENTIONED * (sense.model not in lattice.mentioned)
            return part.but(tag="column", cost=cost).flagged(
                false=sense.kind == "false", whole=sense.name, participle=is_participle(last.key)
            )
    return part
