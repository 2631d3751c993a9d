"""The join graph of a query that has stages."""

from t2sql.catalog.types import Model
from t2sql.query.graph import JoinGraph, Path, time_columns
from t2sql.query.links import Link
from t2sql.query.totalled import TotalledBy
from t2sql.query.types import Field


class StagedGraph(JoinGraph):
    """With one more model, a stage. No path between other models passes through it."""

    def __init__(
        self, others: JoinGraph, stage: Model, links: list[Link], totalled: dict[str, TotalledBy]
    ) -> None:
        self.catalog, self.links = others.catalog, others.links
        self._others, self._stage, self._links = others, stage, links
        self._totalled = totalled

    def model(self, name: str) -> Model:
        return self._stage if name == self._stage.name else self._others.model(name)

    def totalled_by(self, field: Field) -> TotalledBy | None:
        if field.model != self._stage.name:
            return self._others.totalled_by(field)
        return None if field.formula or field.since else self._totalled.get(field.column.lower())

    def parent_links(self, model: str) -> list[Link]:
        return self._links if model == self._stage.name else self._others.parent_links(model)

    def paths(
        self, source: str, target: str, via: tuple[str, ...] = (), *, children_first: bool = False
    ) -> tuple[Path, ...]:
        if self._stage.name not in (source, target):
            return self._others.paths(source, target, via, children_first=children_first)
        if source == target:
            return (Path((), "same"),)
        found, outward = [], source == self._stage.name
        named = [link for link in self._links if link.name in via]
        rest = tuple(name for name in via if all(name != link.name for link in named))
        for link in named or self._links:
            if outward:
                step = self._step(link, up=True)
                found += [
                    Path((step, *each.steps), "parent") for each in self.paths(link.parent, target, rest)
                ]
            else:
                step = self._step(link, up=False)
                found += [
                    Path((*each.steps, step), "child") for each in self.paths(source, link.parent, rest)
                ]
        least = min(map(_length, found), default=None)
        return tuple(path for path in dict.fromkeys(found) if _length(path) == least)

    def time_fields(self, model: str) -> tuple[Field, ...]:
        if model != self._stage.name:
            return self._others.time_fields(model)
        return tuple(Field(model, name) for name in time_columns(self._stage))

    def _is_unique(self, model: str, columns: tuple[str, ...]) -> bool:
        if model != self._stage.name:
            return self._others._is_unique(model, columns)
        return any(map(frozenset(columns).issuperset, self._keys(model)))

    def _keys(self, model: str) -> list[frozenset[str]]:
        return (
            [key.columns for key in self._stage.keys]
            if model == self._stage.name
            else self._others._keys(model)
        )


def _length(path: Path) -> tuple[bool, int, int]:
    return not path.to_one, len(path.steps), sum(step.as_of for step in path.steps)
