"""The foreign keys between models: those that are declared, and those that names suggest."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

from t2sql.catalog.roles.entities import entities_of, source_system
from t2sql.catalog.roles.naming import model_words
from t2sql.catalog.roles.versions import validity_of
from t2sql.catalog.types import Catalog, Key, Model
from t2sql.language.forms import name_words, singular

KeysOf = Callable[[str], tuple[Key, ...]]

# `order_id` names one thing in every table. `id`, `row_id`, `city` and `email` do not, unique or not.
KEY_NAME = re.compile(
    r"(?!_|(row|record|surrogate|unique|primary|dbt_scd)_[a-z]+$|[gu]uid$)"
    r"(.+_(sk|pk|code|number|num|no|identifier)|..+(id|key))|sku"
)


@dataclass(frozen=True)
class Link:
    child: str
    child_columns: tuple[str, ...]
    parent: str
    parent_columns: tuple[str, ...]
    inferred: bool = False  # nothing declares it: the column has the name of the parent's key

    @property
    def name(self) -> str:
        """As `via` names it."""
        return f"{self.child}.{self.child_columns[0]}"

    @property
    def names(self) -> set[str]:
        return {f"{self.child}.{column}" for column in self.child_columns}


class Links:
    """Looks links up as they are needed, since finding a model's keys may mean parsing its SQL."""

    def __init__(self, catalog: Catalog, keys: KeysOf) -> None:
        self._catalog = catalog
        self.keys = cache(lambda model: _whole(keys(model)))
        self.to_parents = cache(self._to_parents)

    def is_unique(self, model: str, columns: tuple[str, ...]) -> bool:
        covered = frozenset(columns).issuperset
        return any(map(covered, _whole(self._catalog.models[model].keys))) or any(
            map(covered, self.keys(model))
        )

    def between(self, child: str, parent: str) -> list[Link]:
        """Unlike `to_parents`, this also finds a parent that shares its key's name with other models."""
        found = [link for link in self.to_parents(child) if link.parent == parent]
        if found:
            return found
        shared = self._catalog.models[child].columns.keys() & self._catalog.models[parent].columns.keys()
        names = (
            [name for name in self._key_names(parent) if name in shared]
            if any(map(KEY_NAME.fullmatch, shared))
            else []
        )
        return [link for name in names if (link := self._by_name(child, name, parent))]

    def children(self, parent: str) -> list[str]:
        declared = [join.child for join in self._catalog.joins_of(parent) if join.parent == parent]
        namesakes = [
            model for name in self._key_names(parent) for model in self._models_by_column.get(name, ())
        ]
        referring = self._referring.get(parent, [])
        return [model for model in dict.fromkeys(declared + namesakes + referring) if model != parent]

    def _key_names(self, model: str) -> list[str]:
        keys = _whole(self._catalog.models[model].keys) or self.keys(model)
        if validity := validity_of(self._catalog.models[model]):
            keys = [*keys, validity.key]
        return [min(key) for key in keys if len(key) == 1 and KEY_NAME.fullmatch(min(key))]

    def _to_parents(self, child: str) -> list[Link]:
        declared = dict.fromkeys(
            Link(child, join.child_columns, join.parent, join.parent_columns)
            for join in self._catalog.joins_of(child)
            if join.child == child
        )
        taken = {column for link in declared for column in link.child_columns}
        inferred = [
            self._to_home(child, column)
            for column in self._catalog.models[child].columns
            if column not in taken
        ]
        return [*declared, *filter(None, inferred)]

    def _to_home(self, child: str, column: str) -> Link | None:
        if not KEY_NAME.fullmatch(column):
            return None
        if entity := entities_of(self._catalog).referred_to(child, column):
            return self._by_name(child, column, entity.home, entity.key)
        return self._by_name(child, column, self._homes[column]) if column in self._homes else None

    def _by_name(self, child: str, column: str, parent: str, key: str = "") -> Link | None:
        """The ids of one source system mean nothing in another."""
        models, key = self._catalog.models, key or column
        ends = [models[child].columns.get(column), models[parent].columns.get(key)]
        kinds = {end.kind for end in ends if end} - {"unknown"}
        systems = {source_system(child), source_system(parent)} - {""}
        if (
            child == parent
            or not KEY_NAME.fullmatch(column)
            or not all(ends)
            or max(len(kinds), len(systems)) > 1
        ):
            return None
        return Link(child, (column,), parent, (key,), inferred=True)

    @cached_property
    def _referring(self) -> dict[str, list[str]]:
        """By the home of each entity whose key is a bare `id`: the models with a column named for it."""
        entities, index = entities_of(self._catalog), defaultdict(list)
        for column in sorted(name for name in self._models_by_column if name.endswith("_id")):
            if any(entity.key == "id" for entity in entities.named(name_words(column)[:-1])):
                links = (self._to_home(model, column) for model in self._models_by_column[column])
                for link in filter(None, links):
                    index[link.parent].append(link.child)
        return index

    @cached_property
    def _homes(self) -> dict[str, str]:
        return self._catalog.derived("key-homes", lambda: _key_homes(self._catalog))

    @cached_property
    def _models_by_column(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for model in self._catalog.models.values():
            for column in model.columns:
                index[column].append(model.name)
        return index


def with_named_keys(catalog: Catalog, keys: KeysOf) -> KeysOf:
    """Adds the key that a model's names suggest, where none is known. The gate still probes it."""

    def keys_of(model: str) -> tuple[Key, ...]:
        known = keys(model)
        entity = None if _whole(known) else entities_of(catalog).of(model)
        if entity and entity.key_basis == "name" and entity.key in catalog.models[model].columns:
            return (*known, Key(frozenset([entity.key]), "its name"))
        return known

    return keys_of


def is_named_after(column: str, model: Model) -> bool:
    """`category_id` is named after `stg_product_categories`. So is a bare `id` after any model."""
    subject, name = ("".join(map(singular, words)) for words in (name_words(column)[:-1], model_words(model)))
    return name.endswith(subject)


def _whole(keys: tuple[Key, ...]) -> list[frozenset[str]]:
    """Those that hold for every row."""
    return list(dict.fromkeys(key.columns for key in keys if key.proves and not key.where))


def _key_homes(catalog: Catalog) -> dict[str, str]:
    """For each name of a one-column key, the model that a path passes through for it."""
    holders: dict[str, list[Model]] = defaultdict(list)
    for model in catalog.models.values():
        for key in _whole(model.keys):
            if len(key) == 1 and model.relation:
                holders[min(key)].append(model)
    return {column: _home(column, models) for column, models in holders.items()}


def _home(column: str, models: list[Model]) -> str:
    """`customers` for `customer_id`, rather than `stg_customers` or `customer_scores`."""
    upstream = {parent for model in models for parent in model.parents}

    def rank(model: Model) -> tuple[bool, bool, int, str]:
        return not is_named_after(column, model), model.name in upstream, len(model.name), model.name

    return min(models, key=rank).name
