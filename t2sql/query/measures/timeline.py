"""The time that a measure runs along under a scope: the dates asked for, and which periods are whole."""

from dataclasses import replace
from datetime import date

from t2sql.errors import Stop
from t2sql.query.coverage import Coverage, coverage_query
from t2sql.query.draft import SqlDraft
from t2sql.query.measures.frames import Frames
from t2sql.query.periods import DAY, overlap
from t2sql.query.scope import MeasureScope, same_column
from t2sql.query.sql.expressions import Expr, all_of, compare
from t2sql.query.traits import own_time
from t2sql.query.types import Compare, Field, Group, Measure, Period
from t2sql.query.walk import fields_of, leaves, own_conditions


class Timeline:
    def __init__(
        self, draft: SqlDraft, measure: Measure, scope: MeasureScope, group: Group | None = None
    ) -> None:
        self.draft, self.sql, self.measure, self.scope = draft, draft.sql, measure, scope
        self.group = group or scope.time_group
        self.field = self._resolved(self.group.field if self.group else scope.axis())
        periods = [each for each in scope.where if isinstance(each, Period)]
        own = [each for each in periods if same_column(self._resolved(each.field), self.field)]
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
        """A window over the periods can't tell those that a condition hides from those that are empty."""
        for each in leaves([*self._other_conditions, *own_conditions(self.measure)]):
            harmless = isinstance(each, Compare) and each.op == "not_null"
            if not harmless and any(same_column(self._resolved(f), self.field) for f in fields_of(each)):
                reason = f"For a window over time, give {self.field.column} as one date range of the query."
                raise Stop("refused", "unsupported", reason)

    def coverage(self, frames: Frames, since: date | None) -> Coverage:
        """`since`: the earliest day that it will be asked about."""
        query = coverage_query(self.field, Period(since, self.asked.end), self.draft.today)
        return Coverage.of(frames, query)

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

    def _resolved(self, field: Field | None) -> Field:
        return field or own_time(self.measure, self.draft.graph)
