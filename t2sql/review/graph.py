"""Which models are built from which."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property

from t2sql.catalog.types import Catalog


class ModelGraph:
    """Each walk includes the models that it starts from. `steps` limits how far it goes."""

    def __init__(self, catalog: Catalog) -> None:
        self._models = catalog.models

    def descendants(self, names: Iterable[str], steps: int | None = None) -> set[str]:
        return _walk(names, self.children, steps)

    def ancestors(self, names: Iterable[str], steps: int | None = None) -> set[str]:
        return _walk(names, self.parents, steps)

    def parents(self, name: str) -> list[str]:
        return [parent for parent in self._models[name].parents if parent in self._models]

    def children(self, name: str) -> list[str]:
        return self._children.get(name, [])

    def relations_read(self, name: str) -> set[str]:
        """The models that its compiled SQL names: dbt inlines an ephemeral parent, with all that it reads."""
        models = self._models
        found = _walk(self.parents(name), lambda it: () if models[it].relation else self.parents(it), None)
        return {each for each in found if models[each].relation}

    @cached_property
    def _children(self) -> dict[str, list[str]]:
        children = defaultdict(list)
        for model in self._models.values():
            for parent in model.parents:
                children[parent].append(model.name)
        return children


def _walk(start: Iterable[str], links: Callable[[str], Iterable[str]], steps: int | None) -> set[str]:
    reached = set(start)
    edge, taken = set(reached), 0
    while edge and taken != steps:
        edge = {other for name in edge for other in links(name)} - reached
        reached, taken = reached | edge, taken + 1
    return reached
