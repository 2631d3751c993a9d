"""Ranking a catalog's parts for one question."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cache
from heapq import nlargest
from itertools import combinations, pairwise

from t2sql.catalog.search.index import COLUMN, COLUMN_DESCRIPTION, Bag, build_index, metric_names
from t2sql.catalog.search.words import terms, terms_of_word, words
from t2sql.catalog.types import Catalog

# What a model gains or loses beside the match of its own text, which is at most 1.
AREA = 1.0  # its subject area matches the question as a whole
NAMED = 0.3  # the question holds its whole name
VALUE = 0.5  # the question holds one of its values
NEIGHBOUR = 0.2  # it joins one of the leading models
BRIDGE = 0.3  # it joins two of them
REDUNDANT = 0.6  # a better model of its area matches the same words
STAGING = 0.7  # by its kind or dbt's naming convention, it is only a step towards other models
LEADERS = 5

_STAGING_PREFIXES = ("stg_", "base_", "int_")
_RAW_KINDS = ("seed", "source")
# These words, and numbers, mostly say what to compute and not where the data is.
_OPERATION_WEIGHT = 0.3
_OPERATIONS = frozenset(
    terms(
        """above average below calculate compare compute count determine difference distinct divide exclude
        filter find first group highest identify include largest last least lowest maximum median minimum
        number per percent percentage rank ratio smallest sort sum top total unique use value"""
    )
)


@dataclass(frozen=True)
class ValueMatch:
    model: str
    column: str
    value: str


@dataclass(frozen=True)
class Found:
    """Each is best first."""

    models: tuple[str, ...]  # then the bridges that join the leading ones
    columns: tuple[tuple[str, str], ...]  # (model, column); then the keys that join the models
    metrics: tuple[str, ...]
    values: tuple[ValueMatch, ...]


class SearchIndex:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._index = catalog.derived("search", lambda: build_index(catalog))
        self._column_terms = cache(self._terms_of_columns)

    def search(self, question: str, values: Iterable[ValueMatch] = (), limit: int = 10) -> Found:
        """`values` are values from the data that the question holds. Declared ones are found here."""
        asked = self._asked(question)
        given = [match for match in values if match.model in self._index.area_of]
        models = self._without_redundancy(self._model_scores(asked, given), asked, limit)
        models += [name for name in self.bridges(models[:LEADERS]) if name not in models]
        matches = tuple(dict.fromkeys([*given, *self._declared_values(models, question)]))
        columns = [*((match.model, match.column) for match in matches), *self._columns(models, asked, limit)]
        return Found(
            tuple(models),
            tuple(dict.fromkeys([*columns, *self._keys(models)])),
            tuple(self._metrics(asked, limit)),
            matches,
        )

    def bridges(self, models: Sequence[str]) -> list[str]:
        """The one or two models on a shortest way between each pair of `models` that has no nearer way."""
        neighbours = self._index.neighbours
        found = dict.fromkeys(models)
        for start, end in combinations(models, 2):
            near_start, near_end = neighbours.get(start, []), set(neighbours.get(end, []))
            if start in near_end:
                continue
            ways = [[name] for name in near_start if name in near_end] or [
                [first, second] for first in near_start for second in neighbours[first] if second in near_end
            ]
            found |= dict.fromkeys(min(ways, key=lambda way: sum(x not in found for x in way), default=[]))
        return [name for name in found if name not in models]

    def _asked(self, question: str) -> Bag:
        counts = Counter(terms(question))
        for first, second in pairwise(words(question)):  # "zip code" finds `zipcode`
            glued = set(terms_of_word(first + second)) - {*terms_of_word(first), *terms_of_word(second)}
            counts.update(sorted(term for term in glued if term in self._index.models))
        return {
            term: math.sqrt(count) * (_OPERATION_WEIGHT if _says_little(term) else 1)
            for term, count in counts.items()
        }

    def _model_scores(self, asked: Bag, values: Sequence[ValueMatch]) -> dict[str, float]:
        index = self._index
        own = defaultdict(float, _scaled(index.models.scores(asked)))
        for name in dict.fromkeys(match.model for match in values):
            own[name] += VALUE
        areas = _scaled(index.areas.scores(asked))
        for area in _best(areas, 3):
            own.update({name: 0 for name in index.members[area] if name not in own})

        def score(name: str) -> float:
            named = _share_asked(index.titles[name], asked)
            staging = name.startswith(_STAGING_PREFIXES) or self._catalog.models[name].kind in _RAW_KINDS
            return own[name] + AREA * areas.get(index.area_of[name], 0) + NAMED * named - STAGING * staging

        scores = defaultdict(float, {name: score(name) for name in own})
        pulls = defaultdict(list)
        for leader in _best(scores, LEADERS):
            for name in index.neighbours.get(leader, ()):
                pulls[name].append(own[leader])
        for name, strengths in pulls.items():
            scores[name] += NEIGHBOUR * strengths[0] + BRIDGE * sum(strengths[1:2])
        return scores

    def _without_redundancy(self, scores: Mapping[str, float], asked: Bag, limit: int) -> list[str]:
        """Keeps a run of look-alike models from crowding out the one that covers the other words."""
        left = {name: scores[name] for name in _best(scores, limit + 30)}
        covers: dict[str, Bag] = {name: {} for name in left}
        for term, weight in asked.items():
            for name, match in self._index.models.matches(term).items():
                if name in covers:
                    covers[name][term] = weight * match
        most = max((sum(cover.values()) for cover in covers.values()), default=0) or 1
        covered: dict[str | None, Bag] = defaultdict(dict)
        area_of = self._index.area_of.get
        chosen: list[str] = []
        while left and len(chosen) < limit:
            best = max(left, key=left.__getitem__)
            chosen.append(best)
            del left[best]
            seen = covered[area_of(best)]
            seen.update({term: max(match, seen.get(term, 0)) for term, match in covers[best].items()})
            for name in (name for name in left if area_of(name) == area_of(best)):
                repeated = sum(min(match, seen.get(term, 0)) for term, match in covers[name].items())
                left[name] = scores[name] - REDUNDANT * repeated / most
        return chosen

    def _metrics(self, asked: Bag, limit: int) -> list[str]:
        matches = _scaled(self._index.metrics.scores(asked))
        scores = {}
        for name in _best(matches, limit + 30):
            titles = (set(terms(text)) for text in metric_names(self._catalog.metrics[name]))
            scores[name] = matches[name] + max(_share_asked(title, asked) for title in titles)
        return _best(scores, limit)

    def _columns(self, models: Sequence[str], asked: Bag, limit: int) -> list[tuple[str, str]]:
        worth = {term: weight * self._index.models.rarity(term) for term, weight in asked.items()}
        scores = {}
        for place, model in enumerate(models):
            for column, bag in self._column_terms(model).items():
                if score := sum(worth[term] * bag[term] for term in sorted(worth.keys() & bag.keys())):
                    scores[model, column] = score / (1 + place / 5)
        return nlargest(2 * limit, scores, key=scores.__getitem__)

    def _terms_of_columns(self, name: str) -> dict[str, Bag]:
        model = self._catalog.models[name]
        bags = {}
        for key, column in (model.columns | model.computed).items():
            bags[key] = dict.fromkeys(terms(column.description), COLUMN_DESCRIPTION)
            for found in map(terms, (*column.synonyms, column.name)):
                bags[key] |= {term: COLUMN / math.sqrt(len(found)) for term in found}
        return bags

    def _declared_values(self, models: Sequence[str], question: str) -> Iterator[ValueMatch]:
        said = set(terms(question))
        for model in models:
            for key, column in self._catalog.models[model].columns.items():
                for value in column.accepted_values:
                    if (parts := terms(value)) and said.issuperset(parts):
                        yield ValueMatch(model, key, value)

    def _keys(self, models: Sequence[str]) -> Iterator[tuple[str, str]]:
        linked = set(models)
        for model in models:
            for key in self._catalog.models[model].keys[:1]:
                yield from ((model, column) for column in sorted(key.columns))
            for join in self._catalog.joins_of(model):
                if join.child == model and join.parent in linked:
                    yield from ((model, column) for column in join.child_columns)
                    yield from ((join.parent, column) for column in join.parent_columns)


def _share_asked(title: Set[str], asked: Bag) -> float:
    return (sum(term in asked for term in title) / max(len(title), 1)) ** 2


def _says_little(term: str) -> bool:
    return term.isdigit() or term in _OPERATIONS or len(term) == 1


def _scaled(scores: Mapping[str, float]) -> dict[str, float]:
    best = max(scores.values(), default=0) or 1
    return {name: score / best for name, score in scores.items()}


def _best(scores: Mapping[str, float], count: int) -> list[str]:
    return nlargest(count, scores, key=scores.__getitem__)
