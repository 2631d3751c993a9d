"""An inverted index of a catalog, with BM25 weights."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from t2sql.catalog.search.words import terms, terms_of_word, unglued, words
from t2sql.catalog.types import Catalog, Metric, Model

# What one occurrence of a term counts for, by where it stands.
NAME, COLUMN, DESCRIPTION, COLUMN_DESCRIPTION = 4.0, 1.0, 0.7, 0.2
SATURATION = 1.8
LENGTH_PENALTY = 0.85
KEY_ENDINGS = frozenset(terms("id key identifier"))

Bag = dict[str, float]


class Postings:
    """For each term, the documents that hold it and its BM25 weight in each."""

    def __init__(self, documents: Mapping[str, tuple[Bag, Bag]]) -> None:
        """A document is its title and its body. Only the body is discounted for its length."""
        self.names = list(documents)
        lengths = [sum(body.values()) for _, body in documents.values()]
        usual = sum(lengths) / max(len(lengths), 1) or 1
        found: dict[str, dict[int, float]] = defaultdict(dict)
        for number, (title, body) in enumerate(documents.values()):
            discount = 1 - LENGTH_PENALTY + LENGTH_PENALTY * lengths[number] / usual
            for term in title | body:
                count = title.get(term, 0) + body.get(term, 0) / discount
                found[term][number] = count / (count + SATURATION)
        # Bytes, because they unpickle many times faster than dictionaries or arrays do.
        self._postings = {
            term: (array("I", weights).tobytes(), array("f", weights.values()).tobytes())
            for term, weights in found.items()
        }

    def __contains__(self, term: str) -> bool:
        return term in self._postings

    def rarity(self, term: str) -> float:
        holders = len(self._postings[term][0]) // 4 if term in self._postings else 0
        return math.log(1 + (len(self.names) - holders + 0.5) / (holders + 0.5))

    def matches(self, term: str) -> dict[str, float]:
        numbers, weights = self._postings.get(term, (b"", b""))
        rarity = self.rarity(term)
        pairs = zip(array("I", numbers), array("f", weights), strict=True)
        return {self.names[number]: rarity * weight for number, weight in pairs}

    def scores(self, asked: Bag) -> dict[str, float]:
        total: dict[str, float] = defaultdict(float)
        for term, weight in asked.items():
            for name, score in self.matches(term).items():
                total[name] += weight * score
        return total


@dataclass(frozen=True)
class Index:
    models: Postings
    areas: Postings
    metrics: Postings
    area_of: dict[str, str]
    members: dict[str, list[str]]
    titles: dict[str, frozenset[str]]  # the terms that set a model's name apart in its area
    neighbours: dict[str, list[str]]


def build_index(catalog: Catalog) -> Index:
    area_of = {name: _area(model) for name, model in catalog.models.items() if not model.is_time_spine}
    members: dict[str, list[str]] = defaultdict(list)
    for name, area in area_of.items():
        members[area].append(name)

    texts = {name: list(_body(catalog.models[name])) for name in area_of}
    for metric in catalog.metrics.values():
        for name in texts.keys() & metric.models:
            texts[name] += [(text, COLUMN) for text in metric_names(metric)]
    bag = _bag_maker([*texts, *(text for body in texts.values() for text, _ in body)])

    documents, titles, areas = {}, {}, {}
    for area, names in members.items():
        own = {name: set(terms(_own_name(name))) for name in names}
        shared = set.intersection(*own.values()) if len(names) > 1 else set()
        for name in names:
            title = bag((text, NAME) for text in (_own_name(name), *catalog.models[name].synonyms))
            documents[name] = {term: COLUMN if term in shared else NAME for term in title}, bag(texts[name])
            titles[name] = frozenset(own[name] - shared)
        areas[area] = bag([(area, NAME)]), _pooled([documents[name] for name in names])

    metrics = {name: _metric_document(metric) for name, metric in catalog.metrics.items()}
    neighbours = _neighbours(catalog, members.values())
    return Index(
        Postings(documents), Postings(areas), Postings(metrics), area_of, dict(members), titles, neighbours
    )


def _bag_maker(all_texts: Iterable[str]) -> Callable[[Iterable[tuple[str, float]]], Bag]:
    """Glued names, such as `startdate`, are split into words that the catalog uses elsewhere."""
    split = {text: words(text) for text in set(all_texts)}
    vocabulary = {word for found in split.values() for word in found}
    parts = cache(lambda word: terms_of_word(word) + unglued(word, vocabulary))

    def bag(texts: Iterable[tuple[str, float]]) -> Bag:
        counts: Bag = {}
        for text, weight in texts:
            for word in split[text] if text in split else words(text):
                for term in parts(word):
                    counts[term] = counts.get(term, 0) + weight
        return counts

    return bag


def _body(model: Model) -> Iterator[tuple[str, float]]:
    yield model.description, DESCRIPTION
    yield _area(model), DESCRIPTION
    for column in (model.columns | model.computed).values():
        for name in (column.name, *column.synonyms, *column.accepted_values):
            yield name, COLUMN
        yield column.description, COLUMN_DESCRIPTION


def metric_names(metric: Metric) -> tuple[str, ...]:
    return (metric.name, metric.label, *metric.synonyms)


def _metric_document(metric: Metric) -> tuple[Bag, Bag]:
    body = {term: count * COLUMN_DESCRIPTION for term, count in Counter(terms(metric.description)).items()}
    return {term: NAME for text in metric_names(metric) for term in terms(text)}, body


def _own_name(name: str) -> str:
    return name.rpartition("__")[2]


def _area(model: Model) -> str:
    """Its subject: by dbt's naming convention, `stg_source__table`, or else its group or folder."""
    return model.name.rpartition("__")[0] or model.domain


def _pooled(documents: Sequence[tuple[Bag, Bag]]) -> Bag:
    pooled: Bag = {}
    for title, body in documents:
        for term in title | body:
            pooled[term] = max(pooled.get(term, 0), title.get(term, 0) + body.get(term, 0))
    return pooled


def _neighbours(catalog: Catalog, areas: Iterable[list[str]]) -> dict[str, list[str]]:
    pairs = [(join.child, join.parent) for join in catalog.joins]
    for names in areas:
        pairs += _likely_joins(catalog, names)
    linked: dict[str, dict[str, None]] = defaultdict(dict)
    for child, parent in pairs:
        if child != parent:
            linked[child][parent] = linked[parent][child] = None
    return {name: list(others) for name, others in linked.items()}


def _likely_joins(catalog: Catalog, names: list[str]) -> Iterator[tuple[str, str]]:
    """Where a model declares no join, its `thing_id` is taken to point at `things`. For ranking only."""
    by_last_word = defaultdict(list)
    for name in names:
        by_last_word[tuple(terms(_own_name(name))[-1:])].append(name)
    for name in (name for name in names if not catalog.joins_of(name)):
        for column in catalog.models[name].columns.values():
            parts = terms(column.name)
            if len(parts) > 1 and parts[-1] in KEY_ENDINGS:
                yield from ((name, parent) for parent in by_last_word.get((parts[-2],), [])[:3])
