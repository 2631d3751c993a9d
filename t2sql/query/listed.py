"""Where groups with no rows are listed: which of the query's conditions choose the groups themselves."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from t2sql.query.graph import JoinGraph, Step
from t2sql.query.scope import same_column
from t2sql.query.traits import models_of, own_time
from t2sql.query.types import AnyOf, CompareFields, Condition, Conditions, Exists, Field, Group, Measure, Not

_Steps = tuple[Step, ...]


@dataclass(frozen=True)
class Listed:
    """The model whose rows give the groups. The measured rows reach it by `via`."""

    graph: JoinGraph
    model: str
    via: tuple[str, ...]
    groups: tuple[Field, ...]
    measures: tuple[Measure, ...]

    def conditions(self, asked: Conditions) -> Conditions:
        return tuple(each for each in map(self._condition, asked) if each)

    def _condition(self, asked: Condition) -> Condition | None:
        """As seen from the listed rows. None if it only selects the rows that are measured."""
        if isinstance(asked, AnyOf | Not):
            parts = self.conditions(asked.conditions)
            return replace(asked, conditions=parts) if len(parts) == len(asked.conditions) else None
        if isinstance(asked, Exists):
            via = self._onward(asked.model, asked.via, children_first=True)
            return None if via is None else replace(asked, via=via)
        if isinstance(asked, CompareFields):
            left, right = self._field(asked.left), self._field(asked.right)
            return replace(asked, left=left, right=right) if left and right else None
        field = self._field(asked.field) if asked.field else self._own_time()
        return replace(asked, field=field) if field else None

    @property
    def _measured(self) -> list[str]:
        return [model for each in self.measures for model in models_of(each, self.graph.catalog)]

    def _field(self, field: Field) -> Field | None:
        if any(same_column(field, each) and field.via == each.via for each in self.groups):
            return replace(field, via=())
        if (via := self._onward(field.model, field.via)) is not None:
            return replace(field, via=via)
        is_parent = field.via == self.via and self.graph.has_one(self.model, field.model)
        if is_parent and self.model not in self._measured:
            return replace(field, via=())
        return self._joined_column(field)

    def _onward(
        self, model: str, via: tuple[str, ...], *, children_first: bool = False
    ) -> tuple[str, ...] | None:
        """The `via` from the listed row to `model`, if that is the only way there for all measured rows."""
        ways = set()
        for measured in self._measured:
            first, whole = (
                self._steps(measured, self.model, self.via),
                self._steps(measured, model, via, children_first),
            )
            if first is None or whole is None or whole[: len(first)] != first:
                return None
            rest = whole[len(first) :]
            if not (first[-1].up if first else _is_fixed(self.graph, self.model, self.groups, rest)):
                return None
            ways.add(tuple(step.link.name for step in rest))
        return ways.pop() if len(ways) == 1 else None

    def _joined_column(self, field: Field) -> Field | None:
        """The listed model's column that a foreign key equals."""
        for measured in () if field.formula or field.since else self._measured:
            way, before = (
                self._steps(measured, self.model, self.via),
                self._steps(measured, field.model, field.via),
            )
            if way and before is not None and way[:-1][: len(before)] == before:
                column = field.column.lower()
                for step in way[len(before) :]:
                    column = dict(step.pairs).get(column, "")
                if column:
                    return Field(self.model, column)
        return None

    def _own_time(self) -> Field | None:
        """A group of many rows is still listed if none of them falls in the period."""
        times = {own_time(each, self.graph) for each in self.measures}
        if len(times) != 1:
            return None
        return (
            self._field(*times)
            if _is_fixed(self.graph, self.model, self.groups, ())
            else self._joined_column(*times)
        )

    def _steps(
        self, source: str, target: str, via: tuple[str, ...], children_first: bool = False
    ) -> _Steps | None:
        paths = self.graph.paths(source, target, via, children_first=children_first)
        return paths[0].steps if len(paths) == 1 else None


def families(
    graph: JoinGraph, groups: Sequence[Group], per: Sequence[Group], measures: Iterable[Measure]
) -> list[tuple[Group, ...]]:
    """The groups that one model lists together, as a customer's name and country. Families are crossed.

    The groups of a rollup's `per` come first: every customer counts in each channel.
    """
    measured = {model for each in measures for model in models_of(each, graph.catalog)}
    waiting = {group: group.field for group in groups if group.field}

    def goes_with(head: Group, other: Group) -> bool:
        own, field = waiting[head], waiting[other]
        if own.via != field.via or not graph.has_one(own.model, field.model):
            return False
        if own.model == field.model or own.model not in measured or (head in per and other not in per):
            return True
        return _is_fixed(graph, own.model, waiting.values(), graph.path(own.model, field.model).steps)

    found = []
    while waiting:
        heads = [group for group in waiting if group in per] or waiting
        found.append(max((tuple(it for it in waiting if goes_with(head, it)) for head in heads), key=len))
        waiting = {group: field for group, field in waiting.items() if group not in found[-1]}
    return found


def _is_fixed(graph: JoinGraph, model: str, groups: Iterable[Field], steps: _Steps) -> bool:
    """The model's rows in one group all lead to the same rows by these steps."""
    grouped = {each.column.lower() for each in groups if each.model == model}
    key = {each.column for each in graph.key(model)}
    return bool(key and key <= grouped) or bool(steps and {ours for ours, _ in steps[0].pairs} <= grouped)
