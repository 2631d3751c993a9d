"""The groups, conditions and time offset that a measure is computed under."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date

from t2sql.errors import Stop
from t2sql.query.graph import JoinGraph
from t2sql.query.periods import Offset
from t2sql.query.types import AnyOf, Compare, Condition, Field, Group, Not, Period
from t2sql.query.walk import fields_of, leaves


@dataclass(frozen=True)
class MeasureScope:
    groups: tuple[Group, ...]
    where: tuple[Condition, ...]
    offsets: tuple[Offset, ...] = ()  # it looks this far back
    lists_groups: bool = True  # a group that has only earlier rows is listed too

    def narrowed(self, where: tuple[Condition, ...]) -> "MeasureScope":
        return replace(self, where=self.where + where)

    def earlier(self, offset: Offset, *, lists_groups: bool = True) -> "MeasureScope":
        return replace(self, offsets=(*self.offsets, offset), lists_groups=self.lists_groups and lists_groups)

    @property
    def time_group(self) -> Group | None:
        return next((group for group in self.groups if group.grain), None)

    @property
    def lines_up(self) -> bool:
        """Each earlier time group is one whole group, so that it can be found by its first day."""
        grain = self.time_group and self.time_group.grain
        return not grain or all(offset.lines_up_with(grain) for offset in self.offsets)

    def back(self, day: date) -> date:
        for offset in self.offsets:
            day = offset.before(day) if offset.count else day
        return day

    def settled(self, graph: JoinGraph, model: str, time: Field | None) -> "SettledScope":
        """For rows of `model`, whose own time is `time` or else the model's."""

        def resolve(field: Field | None) -> Field:
            return field or time or graph.time_field(model)

        groups = tuple(replace(group, field=resolve(group.field)) for group in self.groups)
        where = tuple(
            _with_periods(each, lambda p: replace(p, field=resolve(p.field))) for each in self.where
        )
        if not self.offsets:
            return SettledScope(groups, where, {})
        axis = resolve(self.axis())
        self._check_movable(groups, where, axis)
        for offset in self.offsets:
            where = tuple(_moved(each, axis, offset) for each in where)
        moved = {group: list(self.offsets) for group in groups if group.grain and not self.lines_up}
        return SettledScope(groups, where, moved)

    def axis(self) -> Field | None:
        """The time that the offsets move along."""
        if self.time_group:
            return self.time_group.field
        fields = [each.field for each in leaves(self.where) if isinstance(each, Period)]
        if not fields:
            raise Stop("refused", "unsupported", "A change over time needs a period or a grouping by time.")
        return None if None in fields else fields[0]

    def _recurs(self, part: str | None) -> bool:
        """The earlier period has the same values of this date part."""
        whole_years = all(offset.months and offset.months % 12 == 0 for offset in self.offsets)
        return part in ("weekday", "hour") or (whole_years and part in ("quarter", "month", "day"))

    def _check_movable(self, groups: tuple[Group, ...], where: tuple[Condition, ...], axis: Field) -> None:
        for each in leaves(where):
            is_fixed = isinstance(each, Compare) and each.op != "not_null" and not self._recurs(each.part)
            if is_fixed and any(same_column(field, axis) for field in fields_of(each)):
                raise Stop(
                    "refused", "unsupported", f"To compare periods, give {axis.column} as a date range."
                )
        if any(same_column(it.field, axis) and not (it.grain or self._recurs(it.part)) for it in groups):
            reason = f"To compare periods, group {axis.column} by one grain, such as month or year."
            raise Stop("refused", "unsupported", reason)
        if sum(bool(group.grain) for group in self.groups) > 1:
            raise Stop("refused", "unsupported", "Periods can be compared under one grouping by time only.")
        if any(not offset.count for offset in self.offsets) and not (self.time_group and self.lines_up):
            raise Stop(
                "refused", "unsupported", "Group this metric by day: it looks back to a period's start."
            )


@dataclass(frozen=True)
class SettledScope:
    """A scope with every time named, and its periods moved back. The arguments of `Rows.arrange`."""

    groups: tuple[Group, ...]
    where: tuple[Condition, ...]
    later: dict[Group, list[Offset]]


def same_column(left: Field | None, right: Field | None) -> bool:
    if (
        not left
        or not right
        or (left.since, left.formula) != (right.since, right.formula)
        or (left.via and right.via and left.via != right.via)
    ):
        return False
    return left.model == right.model and (bool(left.formula) or left.column.lower() == right.column.lower())


def _moved(condition: Condition, axis: Field, offset: Offset) -> Condition:
    return _with_periods(condition, lambda p: offset.earlier(p) if same_column(p.field, axis) else p)


def _with_periods(condition: Condition, change: Callable[[Period], Period]) -> Condition:
    if isinstance(condition, AnyOf | Not):
        return replace(condition, conditions=tuple(_with_periods(c, change) for c in condition.conditions))
    return change(condition) if isinstance(condition, Period) else condition
