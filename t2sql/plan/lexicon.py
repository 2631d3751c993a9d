"""The project's words: what each name, label, synonym and described verb may stand for."""

import marshal
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from math import inf
from typing import Literal, NamedTuple

from t2sql.catalog.roles import naming
from t2sql.catalog.roles.descriptions import aliases_in, echoes_in, events_in, name_in, verbs_in
from t2sql.catalog.roles.entities import entities_of
from t2sql.catalog.types import Catalog, Column, Join, Metric, Model
from t2sql.language.forms import (
    has_word,
    is_participle,
    is_plural,
    name_words,
    singular,
    term_key,
    verb_stem,
)
from t2sql.language.tokens import is_korean
from t2sql.language.vocabulary import vocabulary
from t2sql.plan.short_names import (
    PARTIAL,
    SHORTENED,
    Words,
    initials,
    is_shared,
    loose_key,
    narrows,
    short_names,
    without,
)

# How much less likely a sense is than a term's own name.
AFTER_METRIC = 0.02
VERB = 0.3
DESCRIBED = 0.7
STAGING = 0.8
ECHO = 0.85
DERIVED = 0.4
TALLY = 1.2

# "One row per pupil, course and term" names no rows.
_ROW_PER = re.compile(r"\b(?:one|a) (?:row|record) (?:per|for each) ([a-z ]+?)(?:[.;(]|,(?! \w+(?:,| and )))")

INITIALS = "^"  # before the key of a name's initials
OF_VALUE = "value"  # the name of an echo that goes with its column's values: "paid" with a `payment_method`


class Sense(NamedTuple):
    """A `role` is a foreign key, read as its parent. A `verb` holds for the rows of `model`; its `column`
    says when, and its `name` is the foreign key that says who. A `false` is a flag's opposite. An `echo`
    is a word from the description of a model, column or metric."""

    kind: Literal["model", "column", "metric", "measure", "role", "verb", "false", "echo"]
    model: str
    column: str = ""
    name: str = ""
    doubtful: bool = False  # said without the word that narrows it: "revenue" for `shipping_revenue`
    cost: float = 0.0


class Senses(Mapping[str, list[Sense]]):
    """Each entry stays packed until it is used, so that a large project's lexicon loads at once."""

    def __init__(self, costs: Mapping[str, dict[Sense, float]]) -> None:
        self._packed = {
            key: marshal.dumps([(*s[:-1], cost) for s, cost in found.items()]) for key, found in costs.items()
        }

    def __getitem__(self, key: str) -> list[Sense]:
        return list(map(Sense._make, marshal.loads(self._packed[key])))

    def __contains__(self, key: object) -> bool:
        return key in self._packed

    def __iter__(self) -> Iterator[str]:
        return iter(self._packed)

    def __len__(self) -> int:
        return len(self._packed)


@dataclass
class Lexicon:
    terms: Mapping[str, list[Sense]] = field(default_factory=dict)  # by `term_key`
    stems: Mapping[str, list[Sense]] = field(default_factory=dict)  # by `verb_stem`
    spellings: dict[str, str] = field(default_factory=dict)  # as written, for each full name and synonym
    words: set[str] = field(default_factory=set)
    models: set[str] = field(default_factory=set)  # without the staging models that a mart stands for
    staged: set[str] = field(default_factory=set)  # those of them whose senses all cost `STAGING` more


def lexicon_of(catalog: Catalog) -> Lexicon:
    return catalog.derived("lexicon", lambda: _Builder(catalog).build())


class _Builder:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.lexicon, self.entities = Lexicon(), entities_of(catalog)
        self.model_names: set[str] = set()  # of the marts
        self.event_nouns: set[str] = set()  # those names of one word, and the initials of the others
        self.keys: dict[Words, list[str]] = {}
        self.terms: dict[str, dict[Sense, float]] = defaultdict(dict)
        self.stems: dict[str, dict[Sense, float]] = defaultdict(dict)

    def build(self) -> Lexicon:
        usable = [
            model
            for model in self.catalog.models.values()
            if model.relation and not (model.is_time_spine or naming.is_old_version(model))
        ]
        marts = self.model_names = {
            term_key(name_words(it.name))
            for it in self.entities
            if not naming.is_staging(self.catalog.models[it.home])
        }
        self.event_nouns = {initials(tuple(name.split())) or name for name in marts}
        defined = {term.model for term in self.catalog.terms.values()}
        for model in usable:
            self.add(name_words(model.name), Sense("model", model.name), AFTER_METRIC)
            staging, entity = naming.is_staging(model) and bool(marts), self.entities.of(model.name)
            if model.name in defined and not (entity and entity.home == model.name):
                self.lexicon.models.add(model.name)
                self.lexicon.staged.add(model.name)
                self.add_model(model, name_words(model.name), STAGING)
            elif entity and entity.home == model.name:
                self.lexicon.models.add(model.name)
                staging = staging and model.name not in defined
                self.lexicon.staged.update([model.name] * staging)
                self.add_model(
                    model, name_words(entity.name), STAGING if staging else DERIVED * self.is_derived(model)
                )
        for metric in self.catalog.metrics.values():
            self.add_metric(metric)
        self.lexicon.terms, self.lexicon.stems = Senses(self.terms), Senses(self.stems)
        return self.lexicon

    def is_derived(self, model: Model) -> bool:
        """A wide table or summary built from the project's tested models, with no tests of its own."""
        tested = any(
            self.catalog.joins_of(parent) and not naming.is_staging(self.catalog.models[parent])
            for parent in model.parents
            if parent in self.catalog.models
        )
        return tested and not model.keys and not self.catalog.joins_of(model.name)

    def add_model_names(self, model: Model, words: Words, penalty: float) -> None:
        sense = Sense("model", model.name)
        self.add(naming.model_words(model), sense, penalty + AFTER_METRIC)
        self.add_names(sense, " ".join(words), *model.synonyms, cost=penalty + AFTER_METRIC)
        if letters := initials(words):
            self.terms[INITIALS + letters][sense] = penalty + SHORTENED / 2
        if words[-1].isdigit():
            self.add(words[:-1], sense, penalty + SHORTENED)
        self.add_described(sense, model.description, penalty)
        if (name := name_in(model.description)) and is_plural(name[-1]):
            self.add(name[-1:], sense, penalty + DESCRIBED)
        is_report = "by" in words or "per" in words  # the rows of `sales_by_month` are no months
        for start in range(1, 0 if is_report else len(words) - has_word(words[-1:], "vague")):
            if self.entities.named(words[start:]):
                continue  # that is the very name of another model
            doubtful = narrows(words, words[start:]) or is_participle(words[0])
            is_of_whole = len(words) - start > 1 and self.entities.named(words[:start])  # "line items"
            cost = 2 * SHORTENED if is_of_whole else PARTIAL
            self.add(words[start:], sense._replace(doubtful=doubtful), penalty + cost)
        if row := _ROW_PER.search(model.description.lower()):
            self.add(name_words(row[1]), sense, penalty + PARTIAL)
        if has_word(words[-1:], "records") and len(words) == 2:
            self.add_stem(words[0], sense._replace(kind="echo"), penalty + ECHO)

    def add_model(self, model: Model, words: Words, penalty: float) -> None:
        self.add_model_names(model, words, penalty)
        if (own := model.columns.get("_".join(words))) and naming.adds_up(own):
            # In a model `revenue` with such a column, the word means the amount, and no row.
            self.terms[term_key(words)].pop(Sense("model", model.name), None)
            for noun in ("row", "record"):
                self.add((*words, noun), Sense("model", model.name), penalty)
        else:
            self.add_model_verbs(model, words, penalty)
        foreign = {j.child_columns[0]: j for j in self.catalog.joins_of(model.name) if j.child == model.name}
        for key, column in (model.columns | model.computed).items():
            if key in foreign:
                self.add_role(model, column, foreign[key], penalty)
            elif key in model.columns or not key.startswith(
                "_"
            ):  # the parts of a glossary measure have no name
                self.add_column(model, key, column, penalty)
        for first in naming.name_parts(model)[:1] if len(naming.label_columns(model)) == 2 else ():
            for name in (("name",), ("full", "name")):
                self.add(name, Sense("column", model.name, first, "whole name"), penalty + 0.05)
        for measure in model.measures:
            self.add(name_words(measure.name), Sense("measure", model.name, name=measure.name), 0.3)

    def add_model_verbs(self, model: Model, noun: Words, penalty: float) -> None:
        event = Sense("verb", model.name)
        synonyms = [words for words in map(name_words, model.synonyms) if len(words) == 1]
        for name in filter(None, (noun, *synonyms)):
            for word in (name[-1], re.sub("(?<=....)(al|ment|ance)s?$", "ed", name[-1])):
                self.add_stem(word, event, penalty + VERB + 0.1 * (len(name) - 1))
        for verb in events_in(model.description):
            self.add_stem(verb, event, penalty + VERB + 0.1)

    def add_date_verbs(self, model: Model, key: str, column: Column, penalty: float) -> None:
        event = Sense("verb", model.name, key)
        for name in (
            name_words(column.name),
            naming.own_words(model, column),
            *map(name_words, column.synonyms),
        ):
            verbs = [word for word in name if not has_word([word], "times") and word not in ("year", "of")]
            if len(verbs) == 1 or (len(verbs) == 2 and has_word(verbs[1:], "particles")):
                self.add_stem(verbs[0], event, penalty + VERB - 0.1, *verbs[1:])
        for verb in verbs_in(column.description):
            self.add_stem(verb, event, penalty + VERB)
        for synonym in column.synonyms:
            self.add(name_words(_without_last(synonym, "date_words")), event, penalty + VERB)

    def add_column(self, model: Model, key: str, column: Column, penalty: float) -> None:
        sense, words = Sense("column", model.name, key), name_words(column.name)
        penalty += 0.05  # a metric or model of the same name comes first
        upstream = (self.catalog.models.get(parent) for parent in model.parents)
        copied = any(
            parent and key in parent.columns and not naming.is_staging(parent) for parent in upstream
        )
        penalty += 0.02 * (copied and not naming.is_time(column))
        penalty += TALLY * self.is_tally(model, column)
        events = {_without_last(synonym, "date_words") for synonym in column.synonyms}  # these are verbs
        self.add_names(sense, " ".join(words), *(s for s in column.synonyms if s not in events), cost=penalty)
        self.add_described(sense, column.description, penalty)
        for synonym in filter(is_korean, column.synonyms):
            self.add(name_words(_without_last(synonym, "flag_words")), sense, penalty + SHORTENED)
            manner = Sense("echo", model.name, key, OF_VALUE)  # "카드로 결제한", with a 결제 수단
            self.add(name_words(_without_last(synonym, "manner_words")), manner, penalty + ECHO)
        own = naming.own_words(model, column)
        if naming.is_identifier(column) and own == words and len(words) > 1:
            self.add(words[:-1], sense, penalty + DESCRIBED)
        self.add(own, sense, penalty)
        if original := copied_from(self.catalog, model, key):
            self.add(words, Sense("column", *original), penalty)
        if len(words) == 1 and has_word(words, "references"):  # the `id` of customers is the "customer id"
            *noun, last = naming.model_words(model)
            self.add((*noun, last.removesuffix("s"), *words), sense, penalty)
        self.add_short_names(model, sense, column, penalty)
        if column.kind == "text" and len(own) > 1 and has_word(own[-1:], "manners"):
            self.add_stem(own[0], Sense("echo", model.name, key, OF_VALUE), penalty + ECHO)
        for synonym in column.synonyms:
            if synonym.isascii() and len(parts := name_words(synonym)) > 1:
                self.add(parts[-1:], sense, penalty + DESCRIBED)
        if naming.is_time(column) or naming.is_year(column):
            self.add_date_verbs(model, key, column, penalty)
        elif not naming.is_identifier(column):
            self.add_column_verb(sense, own, column, penalty)
        if naming.is_flag(column) and (other := re.search(r"false for ([a-z]+)", column.description.lower())):
            self.add((other[1],), Sense("false", model.name, key), penalty + DESCRIBED)

    def add_short_names(self, model: Model, sense: Sense, column: Column, penalty: float) -> None:
        words, own = name_words(column.name), naming.own_words(model, column)
        for short, cost in short_names(model, column, own):
            if naming.is_flag(column) and term_key(short) in self.model_names:
                continue  # "refunds" are that model's rows, wherever there is an `is_refund`
            is_doubtful = narrows(own, short) or is_shared(model, own, short)
            self.add(short, sense._replace(doubtful=True) if is_doubtful else sense, penalty + cost)
        if len(words) < 3 or not naming.is_quantity(column):
            return
        if own == words and self.event_nouns.isdisjoint(map(singular, words)) and (key := loose_key(words)):
            self.terms[key][sense] = penalty + 3 * SHORTENED
        if len(words) == 3 and has_word(words[:1], "time_units") and singular(words[1]) in self.event_nouns:
            self.add(words[::2], sense, penalty + SHORTENED)  # "days open" for `days_case_open`

    def add_column_verb(self, sense: Sense, own: Words, column: Column, penalty: float) -> None:
        core = without(without(own, "flags", 0), "units", -1)
        if len(core) == 1 or core[1:] == ("by",):
            self.add_stem(re.sub("(?<=...)[eo]r$", "ed", core[0]), sense, penalty + PARTIAL)
        elif naming.is_quantity(column) and is_participle(core[0]) and has_word(core[1:], "amounts"):
            self.add_stem(core[0], sense, penalty + PARTIAL)  # "how much did we bill"
        elif naming.is_quantity(column) and core[-1] != "rate":  # "rated" is about a rating
            self.add_stem(core[-1], sense, penalty + DESCRIBED)

    def is_tally(self, model: Model, column: Column) -> bool:
        """It holds a count of another model's rows, as `total_orders` does. Those can be counted afresh."""
        words = name_words(column.name)
        if column.kind != "number" or len(words) < 2:
            return False
        counted = [word for word in words if not has_word([word], "heads")]
        if len(counted) == 2 and is_participle(counted[1]) and has_word(name_words(model.name), "periodic"):
            return self.has_mart(counted[0])  # `cases_closed`, in a table of days
        if not (is_plural(words[-1]) or words[-1] == "count"):
            return False
        entity = self.entities.of(model.name)
        if (
            entity
            and counted
            and f" {term_key(name_words(entity.key)[:-1])}".endswith(f" {term_key(counted)}")
        ):
            return True  # each order line may say how many `total_lines` its order has
        if len(counted) < len(words):
            children = (join.child for join in self.catalog.joins_of(model.name) if join.child != model.name)
            names = (term_key(naming.model_words(self.catalog.models[it])) for it in children)
            return term_key(counted) in (*self.model_names, *names)
        return singular(words[-1]) in self.model_names  # `vacant_units`

    def has_mart(self, noun: str) -> bool:
        """Some mart has a row for each such thing."""
        return is_plural(noun) and not self.event_nouns.isdisjoint((singular(noun), noun[:-1]))

    def add_role(self, model: Model, column: Column, join: Join, penalty: float) -> None:
        key, words = join.child_columns[0], name_words(column.name)
        self.add(words, Sense("column", model.name, key), penalty + 0.05)
        role = without(words, "references", -1)
        parent = tuple(map(singular, naming.model_words(self.catalog.models[join.parent])))
        sense = Sense("role", join.parent, name=f"{model.name}.{key}")
        event = Sense("verb", model.name, name=sense.name)
        self.add_names(sense, *column.synonyms, cost=penalty + 0.05)
        if role and (join.parent == model.name or tuple(map(singular, role)) != parent[-len(role) :]):
            self.add_names(sense, " ".join(role), cost=penalty + 0.05)
            if len(role) > 1:
                self.add(role[:-1] if singular(role[-1]) in parent else role[-1:], sense, penalty + PARTIAL)
            self.add_stem(re.sub("(?<=...)([eo]r|ee)$", "ed", role[0]), event, penalty + VERB)
        for verb in verbs_in(column.description):
            self.add_stem(verb, event, penalty + VERB + 0.1)

    def add_metric(self, metric: Metric) -> None:
        if not metric.models:
            return
        sense = Sense("metric", metric.models[0], name=metric.name)
        names = [" ".join(name_words(metric.name)), *filter(None, [metric.label]), *metric.synonyms]
        self.add_names(sense, *names)
        self.add_described(sense, metric.description, 0.0)
        self.add_filter_names(metric)
        self.add_stem(name_words(metric.name)[-1], sense._replace(kind="echo"), ECHO)  # "F&B revenue"
        owners = {singular(w) for m in metric.models for w in naming.model_words(self.catalog.models[m])}
        for words in map(name_words, names[:2]):
            if len(words) > 1 and words[0] == "total":
                words = words[1:]
                self.add(words, sense, AFTER_METRIC)
            self.add(without(words, "units", -1), sense, SHORTENED)
            if len(words) > 2 and singular(words[0]) in owners:
                self.add(words[1:], sense, PARTIAL)
            if metric.type == "simple" and not metric.filtered and len(words) == 2:
                if is_participle(words[1]):
                    self.add(words[:1], sense, PARTIAL)
                    self.add(words[::-1], sense, SHORTENED)
                elif has_word(words[1:], "amounts"):
                    self.add(words[:1], sense, PARTIAL)
                elif metric.measures[0].agg == "sum":
                    whole = singular(words[0]) in owners or has_word(words[:1], "wholes")
                    self.add(words[1:], sense._replace(doubtful=not whole), PARTIAL)

    def add_filter_names(self, metric: Metric) -> None:
        """If "X sales" is sales where a flag is true, then X is a name of that flag, in any language."""
        flags = [
            read for read in metric.reads if metric.definition.lower().endswith(f" where {read[1]} = true")
        ]
        if metric.type != "simple" or len(flags) != 1:
            return
        plain = [
            other
            for other in self.catalog.metrics.values()
            if other.measures == metric.measures and not other.filtered
        ]
        for synonym in metric.synonyms:
            modifier, _, noun = synonym.partition(" ")
            if any(noun in other.synonyms for other in plain):
                self.add(name_words(modifier), Sense("column", *flags[0]), PARTIAL)

    def add_described(self, sense: Sense, description: str, penalty: float) -> None:
        name = name_in(description)
        # "Average rating" asks for an average, even where a column is described so.
        if name and not has_word(name[-1:], "vague") and (sense.kind, name[0]) != ("column", "average"):
            self.add(name, sense, penalty + DESCRIBED)
        for alias in aliases_in(description):
            self.add(alias, sense, penalty + PARTIAL)
        for word in echoes_in(description):
            self.add_stem(word, sense._replace(kind="echo"), penalty + ECHO)

    def add_names(self, sense: Sense, *names: str, cost: float = 0.0) -> None:
        for name in names:
            words = name_words(name)
            self.add(words, sense, cost)
            if words and cost < STAGING:
                self.lexicon.spellings.setdefault(term_key(words), name)

    def add(self, words: Words, sense: Sense, cost: float = 0.0) -> None:
        if cost >= 2 * SHORTENED and len(words) == 1 and has_word(words, "boundaries"):
            return  # "from" is no name of `from_account`
        if words[:1] and words[0].isdigit() and cost >= PARTIAL:
            return  # nor is "2 id" one of `product_2_id`
        if words not in self.keys:
            self.lexicon.words.update(words)
            solid = len(words) == 2 and words[0].isascii() and words[1].isalpha()  # "sign up" and "signup"
            self.keys[words] = [term_key(words), *[singular("".join(words))] * solid] if words else []
        for key in self.keys[words]:
            costs = self.terms[key]
            if cost < costs.get(sense, inf):
                costs[sense] = cost

    def add_stem(self, word: str, sense: Sense, cost: float, *particles: str) -> None:
        if word.isascii() and len(word) > 2:
            costs = self.stems[" ".join((verb_stem(word), *particles))]
            costs[sense] = min(cost, costs.get(sense, cost))


def copied_from(catalog: Catalog, model: Model, column: str) -> tuple[str, str] | None:
    """The model and column that `order_total` repeats, in a wide model that has an `order_id`."""
    owner, _, rest = column.partition("_")
    entity = f"{owner}_id" in model.columns and entities_of(catalog).referred_to(model.name, f"{owner}_id")
    if not entity or entity.home == model.name or rest == "id":
        return None
    name = next((it for it in (rest, column) if it in catalog.models[entity.home].columns), None)
    return (entity.home, name) if name else None


def _without_last(synonym: str, kind: str) -> str:
    """A Korean name without its last word, such as the event in that of a date. Empty if it has none."""
    endings = [word for word in vocabulary("ko").phrases(kind) if synonym.endswith(word)]
    return synonym.removesuffix(endings[0]).strip() if endings and len(synonym) > len(endings[0]) + 1 else ""
