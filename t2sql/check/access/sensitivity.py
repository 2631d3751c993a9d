"""Follows sensitivity labels through column lineage."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from graphlib import TopologicalSorter

from t2sql.catalog.types import Catalog, Model
from t2sql.check.access.inputs import Inputs
from t2sql.check.access.lineage import OTHER, Lineage, column_lineage
from t2sql.check.bind.scope import OUTSIDE, UNLISTED
from t2sql.files import digest

Labels = frozenset[str]
# By model and column. OTHER holds those of a column with no entry; UNLISTED those of all unlisted ones.
Sensitivity = dict[str, dict[str, Labels]]
NO_LABELS: Labels = frozenset()

_WORD = re.compile(r"\w+")
_ASSIGNED = re.compile(r"""(?:\bset\b|,)\s*(?:\w+\.)?["`]?(\w+)["`]?\s*=""")
_ADDS_ROWS = re.compile(r"\b(insert|merge)\b|\bset\s*\(")
_STAR = re.compile(r"(\bselect|[.,])\s*\*")


def find_sensitivity(catalog: Catalog, harmless: frozenset[str]) -> Sensitivity:
    """Only labelled models, the columns that they copy, and the models that may read either are analysed.

    `harmless` are the functions that the team says read no table.
    """
    declared = {
        model.name: labels
        for model in catalog.models.values()
        if (labels := _declared(model)) or model.sensitivity
    }
    if not declared:
        return {}
    lineages = _Lineages(catalog)
    _label_originals(declared, lineages)
    readers = defaultdict(set)
    for model in catalog.models.values():
        for name in (*lineages.possible(model), *lineages.inputs.twins(model)):
            readers[name].add(model.name)
    # Parents come first. Without ref() models can read in any order, so one may have to be done again.
    found: Sensitivity = {}
    rank = {name: n for n, name in enumerate(lineages.order)}
    waiting = set(declared)
    while waiting:
        for name in lineages.order[min(map(rank.__getitem__, waiting)) :]:
            if name in waiting:
                waiting.remove(name)
                labels = _labels_of(catalog.models[name], declared.get(name, {}), found, lineages, harmless)
                if (labels := _joined(labels, found.get(name, {}))) != found.get(name, {}):
                    found[name] = labels
                    waiting |= readers[name]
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
        self.inputs = Inputs(catalog)
        self._possible = {name: self.inputs.possible(model) for name, model in catalog.models.items()}
        self.order = [name for name in TopologicalSorter(parents).static_order() if name in parents]

    def possible(self, model: Model) -> list[str]:
        return self._possible[model.name]

    def of(self, model: Model, also: Iterable[str] = ()) -> dict[str, Lineage] | None:
        also = [] if model.columns_complete else sorted(also)
        key = digest(
            model.sql,
            self._shape(model.name),
            *map(self._shape, self.possible(model)),
            also,
            [sorted(key.columns) for key in model.keys],
        )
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
            for model in (self.catalog.models[each] for each in self.order):
                inputs = () if model.columns_complete else (model.sql, *map(self._shapes.get, model.parents))
                self._shapes[model.name] = digest(model.name, model.relation, " ".join(model.columns), inputs)
        return self._shapes.get(name, "")


def _declared(model: Model) -> dict[str, Labels]:
    """A label on a field, such as `contact.email`, covers the whole struct."""
    labels = {key: column.sensitivity for key, column in model.columns.items() if column.sensitivity}
    for key, own in list(labels.items()):
        struct = key.partition(".")[0]
        labels[struct] = labels.get(struct, NO_LABELS) | own
    return labels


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
            if (original == column or len(models[name].parents) <= 1) and not declared[name][column] <= had:
                declared.setdefault(parent, {})[original] = had | declared[name][column]
                waiting.append((parent, original))


def _labels_of(
    model: Model, own: dict[str, Labels], found: Sensitivity, lineages: _Lineages, harmless: frozenset[str]
) -> dict[str, Labels]:
    inherited = [found[name] for name in lineages.possible(model) if name in found]
    named = {column for labels in (own, *inherited) for column, each in labels.items() if each}
    lineage = lineages.of(model, named - {OTHER, UNLISTED}) if inherited else {}

    @cache
    def anything() -> Labels:
        """What we can't follow may hold any column of any model that this one reads."""
        read = (found[name] for name in lineages.inputs.likely(model) if name in found)
        return NO_LABELS.union(*(each for labels in read for each in labels.values()))

    def carried(parent: str, column: str) -> Labels:
        if parent != OUTSIDE:
            return labels_in(found, parent, column)
        return NO_LABELS if column in harmless else anything()

    labels = {OTHER: anything() if lineage is None else NO_LABELS} | {
        column: NO_LABELS.union(*(carried(*origin) for origin in each.origins))
        for column, each in (lineage or {}).items()
    }
    if model.outdated:  # The table may still hold what the new SQL masks.
        for column in named & labels.keys() - {OTHER}:
            labels[column] = labels[column].union(*(labels_in(found, name, column) for name in model.parents))
    labels |= {column: labels.get(column, labels[OTHER]) | each for column, each in own.items()}
    for key, listed_column in model.columns.items():
        for lost in listed_column.may_replace:
            labels[key] = labels.get(key, labels[OTHER]) | model.columns[lost].sensitivity
    for hook in model.hooks:
        labels = _after_hook(hook, labels, inherited)
    labels = {column: each | model.sensitivity for column, each in labels.items()}
    listed = (lineages.of(model) if OTHER in lineage else lineage) if lineage else None
    unlisted = (
        each
        for column, each in labels.items()
        if column not in model.columns and column not in (listed or ())
    )
    labels[UNLISTED] = labels[OTHER].union(*unlisted)
    for twin in lineages.inputs.twins(model):
        labels = _joined(labels, found.get(twin, {}))
    return labels if any(labels.values()) else {}


def _after_hook(hook: str, labels: dict[str, Labels], others: list[dict[str, Labels]]) -> dict[str, Labels]:
    """A hook that reads a labelled column may copy it to any column that it writes. Judged by its text."""
    assigned = set(_ASSIGNED.findall(hook))
    read = set(_WORD.findall(_ASSIGNED.sub(" ", hook)))
    reads_all = bool(_STAR.search(hook))
    carried = NO_LABELS.union(
        *(each for table in (labels, *others) for name, each in table.items() if reads_all or name in read)
    )
    written = labels.keys() if _ADDS_ROWS.search(hook) else assigned if "update" in read else ()
    return labels | {name: labels.get(name, labels[OTHER]) | carried for name in written if carried}


def _joined(ours: dict[str, Labels], theirs: dict[str, Labels]) -> dict[str, Labels]:
    if not ours or not theirs:
        return ours or theirs
    return {key: ours.get(key, ours[OTHER]) | theirs.get(key, theirs[OTHER]) for key in ours | theirs}
