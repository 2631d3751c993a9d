"""Tags the project's own words in a question: models, columns, metrics and their verbs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from t2sql.catalog.roles import naming
from t2sql.catalog.types import Term
from t2sql.language.calendar_words import UNITS
from t2sql.language.forms import (
    converses,
    has_word,
    is_participle,
    is_plural,
    name_words,
    singular,
    spelled_out,
    term_key,
    verb_stem,
)
from t2sql.language.tokens import words_of
from t2sql.plan.lexicon import DESCRIBED, INITIALS, STAGING, Sense
from t2sql.plan.meaning import Referent
from t2sql.plan.schema import MAX_NEAR, Schema
from t2sql.plan.short_names import PARTIAL, SHORTENED, loose_key
from t2sql.plan.tagger.lattice import Lattice

Found = tuple[int, int, Sense]  # with its first token, and the one after its last

MAX_TERM_TOKENS = 14
AS_VERB = "verb"  # the name of a column's sense as a verb: "rated" for a `rating`
_TAKEN_INITIALS = (
    "id",
    "us",
    "uk",
    "eu",
    "it",
    "in",
    "on",
    "at",
    "to",
    "of",
    "or",
    "is",
    "as",
    "by",
    "no",
    "fy",
)
_CATEGORIES = {"model": "Entity", "measure": "Metric"}


def senses_in(lattice: Lattice, schema: Schema) -> Iterator[Found]:
    for first in range(len(lattice.tokens)):
        yield from _names(lattice, schema, first)
        yield from _verbs(lattice, schema, first)


def add_terms(lattice: Lattice, schema: Schema, senses: Iterable[Found], context: tuple[str, ...]) -> None:
    """`context` holds the models of the question that this one may follow up."""
    by_span: dict[tuple[int, int], list[Sense]] = defaultdict(list)
    for first, stop, sense in senses:
        by_span[first, stop].append(sense)
    _promote_staged(schema, by_span, context)
    _locate(lattice, schema, list(by_span.values()), context)
    near = set(lattice.near)
    for span, found in by_span.items():
        usable = [sense for sense in _unshadowed(found) if sense.model in near]
        _add(lattice, span, (_referent(schema, sense) for sense in usable))


def _promote_staged(
    schema: Schema, by_span: dict[tuple[int, int], list[Sense]], context: tuple[str, ...]
) -> None:
    """Once a question names a staging model, that model's own words are as plain as a mart's."""
    staged = schema.lexicon.staged
    named, rivalled = set(context) & staged, set()
    for span, found in by_span.items():
        models = {it.model for it in found if it.kind == "model" and it.cost <= STAGING + SHORTENED} & staged
        named |= models
        if any(it.cost < PARTIAL and it.kind not in ("verb", "echo") for it in found):
            rivalled.add(span)  # a mart may have the thing's name in a column
    for span, found in by_span.items():
        found[:] = [
            it._replace(cost=round(it.cost - STAGING, 2))
            if it.model in named and it.cost >= STAGING and not (it.kind == "model" and span in rivalled)
            else it
            for it in found
        ]


def add_opposites(lattice: Lattice, schema: Schema) -> None:
    """Reads "inactive" as the opposite of a flag `is_active`, and "unresolved" of having a `resolved_at`."""
    terms, stems = schema.lexicon.terms, schema.lexicon.stems
    for first, token in enumerate(lattice.tokens):
        prefixes = () if lattice.words[first] else lattice.vocabulary.phrases("opposites")
        for word in (token.key.removeprefix(it) for it in prefixes if token.key.startswith(it)):
            senses = (*terms.get(singular(word), ()), *_merged(stems.get(verb_stem(word), [])))
            found = (_referent(schema, sense) for sense in senses if sense.model in lattice.near)
            states = (
                it._replace(is_opposite=True)
                for it in found
                if it.kind == "flag" or (it.kind == "verb" and is_participle(word) and (it.column or it.role))
            )
            _add(lattice, (first, first + 1), states)


def _add(lattice: Lattice, span: tuple[int, int], referents: Iterable[Referent]) -> None:
    by_category = defaultdict(list)
    for referent in dict.fromkeys(referents):
        if referent.name == AS_VERB:
            by_category["ColumnVerb"].append(referent._replace(name=""))
        else:
            by_category[_CATEGORIES.get(referent.kind, referent.kind.title())].append(referent)
    # "Is active" is a state, and "by active" a group.
    last = lattice.tokens[span[1] - 1].key
    flags = (it for it in by_category["Flag"] if not is_plural(last) or last in name_words(it.column))
    by_category["Column"] += [it._replace(kind="column") for it in flags if not it.is_opposite]
    for category, found in by_category.items():
        if found:
            lattice.add(category, *span, referents=tuple(found))


def _referent(schema: Schema, sense: Sense) -> Referent:
    referent = Referent("column", sense.model, sense.column, cost=sense.cost, is_doubtful=sense.doubtful)
    match sense.kind:
        case "role":
            return referent._replace(kind="model", role=sense.name)
        case "verb":
            return referent._replace(
                kind="verb", role=sense.name.removeprefix("*"), is_event=sense.name.startswith("*")
            )
        case "column" | "false" if naming.is_flag(schema.column(sense.model, sense.column)):
            return referent._replace(kind="flag", is_opposite=sense.kind == "false")
        case "column" | "false":
            return referent._replace(name=sense.name)
    return referent._replace(kind=sense.kind, name=sense.name)


def _unshadowed(senses: list[Sense]) -> Iterator[Sense]:
    """The very name of a model or metric is no far-fetched name of anything else, though it may be a verb."""
    models = {sense.model for sense in senses if sense.kind == "model"}
    is_named = any(sense.kind in ("model", "metric") and sense.cost < SHORTENED for sense in senses)
    for sense in senses:
        own = sense.kind == "column" and sense.model in models  # "incidents" are no `incident_type`
        if sense.kind in ("verb", "echo") or sense.cost <= 2 * SHORTENED or not (is_named or own):
            yield sense


def _locate(lattice: Lattice, schema: Schema, spans: list[list[Sense]], context: tuple[str, ...]) -> None:
    """Only models near the ones that the question names are considered, however large the project."""
    anchors = list(context)
    for found in spans:
        best = min(min(sense.cost for sense in found) + 0.1, DESCRIBED)
        anchors += [
            s.model
            for s in found
            if ((s.kind in ("model", "metric", "measure", "role") or not s.cost) and s.cost <= best)
            or (s.name == AS_VERB and schema.is_defined(s.model, s.column))
        ]
    lattice.mentioned = set(anchors)
    for found in sorted(spans, key=len):
        models = sorted({s.model for s in found if s.kind != "echo" and (s.kind != "verb" or len(found) < 5)})
        if len(models) <= MAX_NEAR and (
            not lattice.mentioned or set(models).isdisjoint(schema.near(anchors))
        ):
            anchors += models
    if not anchors and len(schema.lexicon.models) <= MAX_NEAR:
        anchors = [name for name in schema.lexicon.models if not naming.is_staging(schema.model(name))]
    lattice.near = schema.near(anchors)


def _names(lattice: Lattice, schema: Schema, first: int) -> Iterator[Found]:
    tokens, terms = lattice.tokens, schema.lexicon.terms
    words: list[str] = []
    for stop in range(first + 1, min(first + MAX_TERM_TOKENS, len(tokens)) + 1):
        token = tokens[stop - 1]
        if token.key == "%" and words:
            yield from ((first, stop, sense) for sense in terms.get(term_key([*words, "percent"]), ()))
        if token.kind == "symbol" and words and token.key in "-/&.,(":
            words += words_of(token.key)
            continue
        if token.kind in ("symbol", "date") or token.key.startswith("'"):
            break
        if token.key == "the" and words[-1:] == ["of"]:  # "date of the order"
            continue
        words += words_of(token.text[:-1] if re.fullmatch("[A-Z]{2}s", token.text) else token.text)  # "POs"
        defined = schema.catalog.terms.get(term_key(words))
        found = [_defined(schema, defined)] if defined else terms.get(term_key(words), [])
        if not found and 1 < len(words) < 4 and token.kind == "word":  # `surfacearea`, "check-ins"
            found = terms.get(singular("".join(words)), [])
        following = tokens[stop] if stop < len(tokens) else None
        if (
            not found
            and len(words) > 2
            and token.kind == "word"
            and not (following and following.kind == "number")
        ):
            found = terms.get(loose_key(words), [])
        if not defined and stop == first + 1 and all(it.cost >= PARTIAL for it in found):
            found = [*found, *_by_initials(schema, token.text)]
        if words == ["number"] and following and following.key == "of":
            continue  # "the number of orders" is no `order_number`
        if len(words) == 1 and singular(words[0]) in UNITS:  # "month" names no model of rows for each month
            found = [it for it in found if it.kind != "model" or it.cost < PARTIAL]
        yield from ((first, stop, sense) for sense in _named_first(schema, words, found))


def _named_first(schema: Schema, words: list[str], senses: list[Sense]) -> list[Sense]:
    """The very name of one column is not taken for another that is only described so."""
    key, staged = term_key(words), schema.lexicon.staged
    if len(words) < 2 or not any(
        it.kind == "column" and term_key(name_words(it.column)) == key for it in senses
    ):
        return senses
    return [
        it for it in senses if it.kind != "column" or it.cost - STAGING * (it.model in staged) < DESCRIBED
    ]


def _by_initials(schema: Schema, text: str) -> list[Sense]:
    """They are typed in capitals, or else the project's own names use them."""
    letters = text.removesuffix("s")
    senses = schema.lexicon.terms.get(INITIALS + letters.lower(), [])
    is_meant = senses and (letters.isupper() or text.lower() in schema.lexicon.words)
    return senses if is_meant and letters.lower() not in _TAKEN_INITIALS else []


def _defined(schema: Schema, term: Term) -> Sense:
    if term.kind == "metric":
        return Sense("metric", schema.catalog.metrics[term.metric].models[0], name=term.metric)
    return Sense("model", term.model) if term.kind == "model" else Sense("column", term.model, term.column)


def _verbs(lattice: Lattice, schema: Schema, first: int) -> Iterator[Found]:
    tokens, stems = lattice.tokens, schema.lexicon.stems
    if tokens[first].kind != "word" or has_word([tokens[first].key], "boundaries"):
        return
    word = tokens[first].key
    for sense in verb_senses(schema, word):
        # A model's noun is a verb only for events: "order", but not "driver" or "orders".
        is_noun = sense.name == "*" and not (sense.column or is_participle(word))
        if not (is_noun and (is_plural(word) or schema.is_entity(sense.model))):
            yield first, first + 1, sense
    particle = first + 1 + (first + 1 < len(tokens) and tokens[first + 1].key == "-")
    if particle < len(tokens):
        phrasal = stems.get(f"{verb_stem(tokens[first].key)} {tokens[particle].key}", [])
        yield from ((first, particle + 1, sense) for sense in _merged(phrasal))


def verb_senses(schema: Schema, verb: str) -> list[Sense]:
    """Of an English verb, in any of its forms."""
    stems, stem = schema.lexicon.stems, verb_stem(verb)
    others = (s for other in converses(stem) for s in stems.get(other, ()) if s.kind == "verb")
    found = _merged([*stems.get(stem, ()), *(s._replace(cost=s.cost + 0.1) for s in others)])
    # The glossary may say which of several dates it means.
    defined = {it.model for it in found if _is_defined_date(schema, it)}
    found = [it for it in found if it.model not in defined or _is_defined_date(schema, it)]
    # "Cancelled" is `cancelled_at`, rather than `cancel_at`.
    exact = {it.model for it in found if it.kind == "verb" and spelled_out(verb) in name_words(it.column)}
    found = [
        it
        for it in found
        if it.kind != "verb" or it.model not in exact or spelled_out(verb) in name_words(it.column)
    ]
    found = [it for it in found if it.kind in ("verb", "echo") or _is_form_of(schema, verb, it)]
    return [it._replace(name=AS_VERB) if it.kind == "column" else it for it in found]


def _is_defined_date(schema: Schema, verb: Sense) -> bool:
    return verb.kind == "verb" and bool(verb.column) and schema.is_defined(verb.model, verb.column)


def _is_form_of(schema: Schema, word: str, column: Sense) -> bool:
    """ "Weighs" may stand for `weight`, but only "managed by" for `manager`, never "manages"."""
    plain = verb_stem(word) in (word, word.removesuffix("s"), word.removesuffix("e"))
    is_text = schema.column(column.model, column.column).kind == "text"
    return column.cost >= PARTIAL and (is_participle(word) or (plain and not is_text))


def _merged(senses: list[Sense]) -> list[Sense]:
    """One sense of a verb for each date that it may mean, with the foreign key that it names."""
    merged = [sense for sense in senses if sense.kind != "verb"]
    for model in dict.fromkeys(sense.model for sense in senses if sense.kind == "verb"):
        own = [sense for sense in senses if sense.kind == "verb" and sense.model == model]
        roles = {sense.name for sense in own if sense.name}
        is_event = any(not (sense.column or sense.name) for sense in own)
        name = ("*" if is_event else "") + (roles.pop() if len(roles) == 1 else "")
        dated = [sense for sense in own if sense.column] or [min(own, key=lambda sense: sense.cost)]
        merged += [sense._replace(name=name) for sense in dated if name or sense.column]
    return merged
