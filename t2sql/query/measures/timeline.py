"""The time that a measure runs along under a scope: the dates asked for, and which periods are whole."""

from dataclasses import replace
from datetime import date
from functools import partial

from t2sql.errors import Stop
from t2sql.query.coverage import Coverage, coverage_query
from t2sql.query.draft import SqlDraft
from t2sql.query.measures.frames import Frames
from t2sql.query.periods import DAY, cuts_of, overlap
from t2sql.query.scope import MeasureScope, same_column
from t2sql.query.sql.expressions import Expr, all_of, compare
from t2sql.query.traits import own_time
from t2sql.query.types import Compare, CompareFields, Condition, Field, Group, Measure, Period
from t2sql.query.walk import fields_of, leaves, own_conditions

# By date part: the grains of which each period holds every value of it.
_HOLDING_EVERY: dict[str | None, tuple[str, ...]] = {
    "hour": ("day", "week", "month", "quarter", "year"),
    "weekday": ("week", "month", "quarter", "year"),
    "day": ("month", "quarter", "year"),
    "month": ("year",),
    "quarter": ("year",),
}


class Timeline:
    def __init__(
        self, draft: SqlDraft, measure: Measure, scope: MeasureScope, group: Group | None = None
    ) -> None:
        self.draft, self.sql, self.measure, self.scope = draft, draft.sql, measure, scope
        self.group = group or scope.time_group
        self.field = self._resolved(self.group.field if self.group else scope.axis())
        periods = [each for each in scope.where if isinstance(each, Period)]
        own = [each for each in periods if self._is_own(each.field)]
        self.asked = overlap(own)
        self._other_conditions = [each for each in scope.where if each not in own]

    def from_day(self, start: date) -> MeasureScope:
        """The scope, with its period beginning earlier."""
        where = (
            *self._other_conditions,
            Period(start, self.asked.end, self.group.field if self.group else None),
        )
        return replace(self.scope, where=where)

    def refuse_gaps(self) -> None:
        """For a series of periods: one that a condition leaves out would pass for an empty one."""
        if not all(map(self._keeps_every_period, self._further_conditions())):
            raise self._needs_one_range()

    def refuse_cuts(self) -> None:
        """For an average of whole periods, which knows only of those that `asked` cuts."""
        assert self.group
        start_of = partial(self.sql.calendar.start_of, grain=str(self.group.grain), fiscal=self.group.fiscal)
        if any(start_of(day) != day for day in cuts_of(self._further_conditions())):
            raise self._needs_one_range()

    def keep_periods(self, frames: Frames) -> None:
        """Lists each period that was asked for, even if it has no rows."""
        assert self.group
        self.refuse_gaps()
        others = [each for each in frames.groups if each != self.group and self._is_own(each.field)]
        if any(each.part not in ("weekday", "hour") for each in others):
            raise Stop("refused", "unsupported", "To fill in its periods, group a date by one grain only.")
        frames.keep_periods(self.group, self.asked)
        if self.group.grain == "day":
            frames.empty.weekdays |= {each: self.group for each in others if each.part == "weekday"}

    def coverage(self, frames: Frames, since: date | None) -> Coverage:
        """`since`: the earliest day that it will be asked about."""
        totalled = self.draft.graph.totalled_by(self.field)
        time = totalled.time if totalled else self.field
        query = coverage_query(time, Period(since, self.asked.end), self.draft.today)
        if not totalled:
            return Coverage.of(frames, query)
        # A stage's row is whole only if the rows behind it are.
        asked = replace(totalled.asked, field=replace(time, via=()))
        return replace(Coverage.of(frames, replace(query, where=(*query.where, asked))), cuts=totalled.cuts)

    def end_of(self, start: Expr) -> Expr:
        assert self.group
        assert self.group.grain
        return self.sql.dates.next_period(start.copy(), self.group.grain, fiscal=self.group.fiscal)

    def is_within(self, start: Expr, end: Expr) -> Expr:
        """The days from `start` up to `end` are over, and were all asked for."""
        last = min(self.asked.end or self.draft.today, self.draft.today)
        bounds = ((start, ">=", self.asked.start), (end, "<=", last))
        return all_of([compare(value.copy(), op, self.day(day)) for value, op, day in bounds if day])

    def day(self, day: date) -> Expr:
        return self.sql.dates.moment(day, is_date=True)

    @property
    def is_open(self) -> bool:
        """The period asked for goes on after today."""
        return self.asked.end is None or self.asked.end > self.draft.today + DAY

    def _further_conditions(self) -> list[Condition]:
        """Those on its time that are no part of `asked`."""
        every = leaves([*self._other_conditions, *own_conditions(self.measure)])
        return [each for each in every if any(map(self._is_own, fields_of(each)))]

    def _keeps_every_period(self, condition: Condition) -> bool:
        if not isinstance(condition, Compare):
            return isinstance(condition, CompareFields)
        assert self.group
        return condition.op == "not_null" or self.group.grain in _HOLDING_EVERY.get(condition.part, ())

    def _needs_one_range(self) -> Stop:
        reason = f"To work on its periods, give {self.field.column} as one date range of the query."
        return Stop("refused", "unsupported", reason)

    def _is_own(self, field: Field | None) -> bool:
        return same_column(self._resolved(field), self.field)

    def _resolved(self, field: Field | None) -> Field:
        return field or own_time(self.measure, self.draft.graph)
