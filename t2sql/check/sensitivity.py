"""Follows sensitivity labels through column lineage."""

from collections import defaultdict
from collections.abc import Iterable
from graphlib import TopologicalSorter

from t2sql.catalog.types import Catalog, Model
from t2sql.check.bind.scope import UNLISTED
from t2sql.check.lineage import OTHER, Lineage, column_lineage
from t2sql.files import digest

Labels = frozenset[str]
# By model and column. OTHER holds those of a column with no entry; UNLISTED those of all unlisted ones.
Sensitivity = dict[str, dict[str, Labels]]
NO_LABELS: Labels = frozenset()


def find_sensitivity(catalog: Catalog) -> Sensitivity:
    """Only labelled models, the columns that they copy, and the descendants of both are analysed."""
    declared = {
        model.name: labels
        for model in catalog.models.values()
        if (labels := _declared(model)) or model.sensitivity
    }
    if not declared:
        return {}
    lineages = _Lineages(catalog)
    _label_originals(declared, lineages)
    children = defaultdict(list)
    for model in catalog.models.values():
        for parent in model.parents:
            children[parent].append(model.name)
    found: Sensitivity = {}
    for name in _descendants_in_order(declared, children):
        model = catalog.models[name]
        if labels := _labels_of(model, declared.get(name, {}), found, lineages):
            found[name] = labels
    lineages.save()
    return found


def labels_in(sensitivity: Sensitivity, model: str, column: str) -> Labels:
    labels = sensitivity.get(model)
    return labels.get(column, labels[OTHER]) if labels else NO_LABELS


class _Lineages:
    """Kept on disk for each model, so that editing one does not cost an analysis of the rest."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self._kept: dict[str, dict[str, Lineage] | None] = catalog.cache.load("lineage", None) or {}
        self._used: dict[str, dict[str, Lineage] | None] = {}
        self._shapes: dict[str, str] = {}
        parents = {model.name: model.parents for model in catalog.models.values()}
        self._order = [name for name in TopologicalSorter(parents).static_order() if name in parents]

    def of(self, model: Model, also: Iterable[str] = ()) -> dict[str, Lineage] | None:
        also = [] if model.columns_complete else sorted(also)
        key = digest(model.sql, self._shape(model.name), *map(self._shape, model.parents), also)
        if key not in self._used:
            self._used[key] = (
                self._kept[key] if key in self._kept else column_lineage(model, self.catalog, also)
            )
        return self._used[key]

    def save(self) -> None:
        if self._used.keys() != self._kept.keys():
            self.catalog.cache.save("lineage", None, self._used)

    def _shape(self, name: str) -> str:
        """Changes when the model's list of columns may."""
        if not self._shapes:
            for model in (self.catalog.models[each] for each in self._order):
                inputs = () if model.columns_complete else (model.sql, *map(self._shapes.get, model.parents))
                self._shapes[model.name] = digest(model.name, model.relation, " ".join(model.columns), inputs)
        return self._shapes.get(name, "")


def _declared(model: Model) -> dict[str, Labels]:
    return {key: column.sensitivity for key, column in model.columns.items() if column.sensitivity}


def _label_originals(declared: Sensitivity, lineages: _Lineages) -> None:
    """A column labelled only in a mart is just as sensitive in the staging model that it was copied from.

    A look-up's column under a new name is not: `countries.name` tells nothing of who lives there.
    """
    models = lineages.catalog.models
    waiting = [(name, column) for name, labels in declared.items() for column in labels]
    while waiting:
        name, column = waiting.pop()
        lineage = (lineages.of(models[name], declared[name]) or {}).get(column)
        if lineage and lineage.copied:
            ((parent, original),) = lineage.origins
            had = declared.get(parent, {}).get(original, NO_LABELS)
            if (original == column or len(models[name].parents) == 1) and not declared[name][column] <= had:
                declared.setdefault(parent, {})[original] = had | declared[name][column]
                waiting.append((parent, original))


def _descendants_in_order(roots: Iterable[str], children: dict[str, list[str]]) -> list[str]:
    order, waiting, seen = TopologicalSorter[str](), list(roots), set(roots)
    while waiting:
        order.add(name := waiting.pop())
        for child in children[name]:
            order.add(child, name)
            if child not in seen:
                seen.add(child)
                waiting.append(child)
    return list(order.static_order())


def _labels_of(
    model: Model, own: dict[str, Labels], found: Sensitivity, lineages: _Lineages
) -> dict[str, Labels]:
    inherited = [found[parent] for parent in model.parents if parent in found]
    named = {column for labels in (own, *inherited) for column, each in labels.items() if each} - {
        OTHER,
        UNLISTED,
    }
    lineage = lineages.of(model, named) if inherited else {}
    if lineage is None:
        # With no SQL to read, any column may hold what any column of a parent does.
        labels = {OTHER: NO_LABELS.union(*(each for parent in inherited for each in parent.values()))}
    else:
        labels = {OTHER: NO_LABELS} | {
            column: NO_LABELS.union(*(labels_in(found, *origin) for origin in each.origins))
            for column, each in lineage.items()
        }
    labels |= {column: labels.get(column, labels[OTHER]) | each for column, each in own.items()}
    labels = {column: each | model.sensitivity for column, each in labels.items()}
    listed = (lineages.of(model) if OTHER in lineage else lineage) if lineage else None
    unlisted = (
        each
        for column, each in labels.items()
        if column not in model.columns and column not in (listed or ())
    )
    labels[UNLISTED] = labels[OTHER].union(*unlisted)
    return labels if any(labels.values()) else {}
