"""A stage's rows that each total a whole period, which no later condition or group can split."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING

from t2sql.errors import Stop
from t2sql.query.fiscal import ByMonths
from t2sql.query.periods import cuts_of
from t2sql.query.types import Compare, Field, Group, Period

if TYPE_CHECKING:
    from t2sql.query.calendar import Calendar

_MADE_OF = {"month": ("quarter", "year"), "quarter": ("year",)}


@dataclass(frozen=True)
class TotalledBy:
    """Each row is dated on the first day of its period."""

    stage: str
    grain: str
    fiscal: bool
    time: Field  # of the rows that were totalled
    asked: Period  # by the stage
    cuts: tuple[date, ...]  # where its conditions start or stop keeping rows

    def refuse_cut(self, condition: Period | Compare, calendar: Calendar) -> None:
        if isinstance(condition, Period):
            ends_with_stage = self.asked.end and condition.end and self.asked.end <= condition.end
            days = list(filter(None, (condition.start, None if ends_with_stage else condition.end)))
        elif condition.part:
            return self.refuse_split(Group(part=condition.part), calendar)
        else:
            # A first day names its period, as in `month <= 1 March`. So does the last, after `<=` or `>`.
            named = tuple(str(value).removesuffix("00:00:00").rstrip("T ") for value in condition.values)
            days = [*cuts_of([Compare(condition.field, "<", named)])]
            if condition.op in ("<=", ">") and all(
                self._starts(day, calendar) for day in cuts_of([condition])
            ):
                return None
        if not all(self._starts(day, calendar) for day in days):
            raise self._refusal("the dates asked for cut through one", "condition")
        return None

    def refuse_split(self, group: Group, calendar: Calendar) -> None:
        unit = group.grain or group.part
        is_coarser = unit in _MADE_OF.get(self.grain, ())
        if self.grain == "month" and group.fiscal:
            fits = isinstance(calendar.fiscal, ByMonths)
        else:
            fits = (unit == self.grain or is_coarser) and group.fiscal == self.fiscal
        if unit and not fits:
            raise self._refusal(
                f"those can't be taken by {'fiscal ' * group.fiscal}{unit}", "date part or grouping"
            )

    def _starts(self, day: date, calendar: Calendar) -> bool:
        return calendar.start_of(day, self.grain, fiscal=self.fiscal) == day

    def _refusal(self, why: str, part: str) -> Stop:
        rows = f"The stage {self.stage} has a row for each {'fiscal ' * self.fiscal}{self.grain}"
        return Stop("refused", "unsupported", f"{rows}, and {why}. Put the {part} in the stage's own query.")
