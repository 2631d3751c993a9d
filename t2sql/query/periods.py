"""Calendar arithmetic on periods."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

from dateutil.relativedelta import relativedelta

from t2sql.errors import Stop
from t2sql.query.types import Compare, Condition, Period, Query
from t2sql.query.walk import leaves, own_conditions

DAY = timedelta(days=1)
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_DAYS = {"day": 1, "week": 7}
MAX_PERIODS = 1000  # in a window, or back in time
GRAINS = ("hour", "day", "week", "month", "quarter", "year")


@dataclass(frozen=True)
class Offset:
    """`count` grains back. A count of 0 goes back to the start of the grain."""

    count: int
    grain: str

    def __post_init__(self) -> None:
        if self.grain not in _MONTHS | _DAYS:
            raise Stop("refused", "unsupported", f"Periods can't be compared by {self.grain}.")

    @property
    def months(self) -> int:
        return self.count * _MONTHS.get(self.grain, 0)

    @property
    def days(self) -> int:
        return self.count * _DAYS.get(self.grain, 0)

    def before(self, day: date) -> date:
        if not self.count:
            return start_of(day, self.grain)
        return day - relativedelta(months=self.months, days=self.days)

    def earlier(self, period: Period) -> Period:
        end = period.end
        if end and self.count:
            # 1 to 30 March is compared with all of February, and all of February with all of January.
            end = self.before(end) if end.day == 1 else self.before(end - DAY) + DAY
        return replace(period, start=period.start and self.before(period.start), end=end)

    def lines_up_with(self, grain: str) -> bool:
        """Whether it leads from the start of one `grain` to the start of another."""
        if not self.count:
            return grain != "week" and GRAINS.index(grain) < GRAINS.index(self.grain)
        if grain in _MONTHS:
            return bool(self.months) and self.months % _MONTHS[grain] == 0
        return grain != "week" or (bool(self.days) and self.days % 7 == 0)


def start_of(day: date, grain: str, week_start: int = 0) -> date:
    """A question's period may also be a `half`, which is no grain to group or offset by."""
    if months := 6 if grain == "half" else _MONTHS.get(grain):
        return date(day.year, day.month - (day.month - 1) % months, 1)
    return day - DAY * ((day.weekday() - week_start) % 7) if grain == "week" else day


def end_of(start: date, grain: str) -> date:
    """The day after the last one of the period that begins on `start`."""
    return Offset(-1, grain).before(start)


def overlap(periods: list[Period]) -> Period:
    return Period(
        max((period.start for period in periods if period.start), default=None),
        min((period.end for period in periods if period.end), default=None),
    )


def cuts_of(conditions: Iterable[Condition]) -> Iterator[date]:
    """The days before which the conditions stop or start keeping rows, by the dates that they name."""
    for each in leaves(conditions):
        if isinstance(each, Period):
            yield from filter(None, (each.start, each.end))
        elif isinstance(each, Compare):
            yield from (day for value in each.values for day in _cuts_at(each.op, str(value)))


def cuts_asked(query: Query) -> Iterator[date]:
    """Those of the query's conditions, its measures' and its stages'."""
    yield from cuts_of([*query.where, *(each for it in query.measures for each in own_conditions(it))])
    for stage in query.stages:
        yield from cuts_asked(stage.query)


def _cuts_at(op: str, value: str) -> list[date]:
    """A date stands for its whole day. A time of day cuts that day, so both of its ends count."""
    with suppress(ValueError, OverflowError):
        day = datetime.strptime(value[:10], "%Y-%m-%d").date()
        ends = {"<": [day], ">=": [day], ">": [day + DAY], "<=": [day + DAY]}
        return ends[op] if op in ends and len(value) == 10 else [day, day + DAY]
    return []
