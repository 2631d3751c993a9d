"""The foreign keys between models: those that are declared, and those that names suggest."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

from t2sql.catalog.types import Catalog, Key, Model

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
        return [model for model in dict.fromkeys(declared + namesakes) if model != parent]

    def _key_names(self, model: str) -> list[str]:
        keys = _whole(self._catalog.models[model].keys) or self.keys(model)
        return [min(key) for key in keys if len(key) == 1 and KEY_NAME.fullmatch(min(key))]

    def _to_parents(self, child: str) -> list[Link]:
        declared = dict.fromkeys(
            Link(child, join.child_columns, join.parent, join.parent_columns)
            for join in self._catalog.joins_of(child)
            if join.child == child
        )
        taken = {column for link in declared for column in link.child_columns}
        inferred = [
            self._by_name(child, column, self._homes[column])
            for column in self._catalog.models[child].columns
            if column in self._homes and column not in taken
        ]
        return [*declared, *filter(None, inferred)]

    def _by_name(self, child: str, column: str, parent: str) -> Link | None:
        ends = [self._catalog.models[model].columns.get(column) for model in (child, parent)]
        kinds = {end.kind for end in ends if end} - {"unknown"}
        if child == parent or not KEY_NAME.fullmatch(column) or not all(ends) or len(kinds) > 1:
            return None
        return Link(child, (column,), parent, (column,), inferred=True)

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
    subject = column.rsplit("_", 1)[0][:-1]  # without its last letter, which a plural may change
    upstream = {parent for model in models for parent in model.parents}

    def rank(model: Model) -> tuple[bool, bool, int, str]:
        named = subject in model.name[-len(subject) - 3 :]
        return not named, model.name in upstream, len(model.name), model.name

    return min(models, key=rank).name
