"""Fiscal years and quarters: from a setting, or else from the project's calendar table."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from typing import Any, NamedTuple

from dateutil.relativedelta import relativedelta

from t2sql.catalog.types import Catalog, Model
from t2sql.errors import Stop
from t2sql.query.types import Aggregate, Field, Group, Query

ReadRows = Callable[[Query], Sequence[Sequence[Any]]]

_SET_IT = "Set `fiscal_year_start` in t2sql.yml to the month in which it begins."
_SUFFIX = r"(_?(num|number|no|nbr|name|label|of_year))?"
_YEAR_COLUMN = re.compile(rf"((fiscal|fisc|financial)_?(year|yr)|fy){_SUFFIX}")
_QUARTER_COLUMN = re.compile(rf"((fiscal|fisc|financial)_?(year_)?(quarter|qtr)|fq){_SUFFIX}")
_SHORTEST_YEAR = 364  # days, in a calendar of whole weeks


class Quarter(NamedTuple):
    year: int
    number: int

    def moved(self, quarters: int) -> "Quarter":
        years, number = divmod(self.number - 1 + quarters, 4)
        return Quarter(self.year + years, number + 1)


@dataclass(frozen=True)
class ByMonths:
    """Each year begins on the first of the same month."""

    first_month: int
    ahead: int  # its number, less the calendar year in which it begins

    def start(self, quarter: Quarter) -> date:
        if not 1 < quarter.year < 9999:
            raise OverflowError
        return date(quarter.year - self.ahead, self.first_month, 1) + relativedelta(
            months=3 * (quarter.number - 1)
        )

    def quarter_of(self, day: date) -> Quarter:
        moved = day - relativedelta(months=self.first_month - 1)
        return Quarter(moved.year + self.ahead, (moved.month + 2) // 3)


@dataclass(frozen=True)
class ByDates:
    """Such as a 4-4-5 calendar. It is known only as far as its table goes."""

    model: str
    starts: dict[Quarter, date]  # in order; the last one only ends the one before it

    def start(self, quarter: Quarter) -> date:
        if quarter not in self.starts:
            raise self._unknown(f"fiscal {quarter.year} Q{quarter.number}")
        return self.starts[quarter]

    def quarter_of(self, day: date) -> Quarter:
        for (quarter, start), (_, end) in pairwise(self.starts.items()):
            if start <= day < end:
                return quarter
        raise self._unknown(str(day))

    def _unknown(self, what: str) -> Stop:
        return Stop("refused", "unsupported", f"The whole fiscal years of {self.model} do not reach {what}.")


FiscalYears = ByMonths | ByDates


class FiscalTable(NamedTuple):
    model: str
    day: str
    year: str
    quarter: str | None


class _DateRange(NamedTuple):
    start: date
    end: date
    year: int


def fiscal_tables(catalog: Catalog) -> list[FiscalTable]:
    """The time spines that have a fiscal year, or else the other models with a row a day that do."""
    found = [table for model in catalog.models.values() if (table := _as_table(model))]
    return [table for table in found if catalog.models[table.model].is_time_spine] or found


def read_fiscal_years(tables: list[FiscalTable], read: ReadRows) -> FiscalYears:
    if not tables:
        reason = f"The project does not say when its fiscal year begins. {_SET_IT}"
        raise Stop("refused", "unknown_name", reason, missing=["fiscal year"])
    first, *others = (_read(table, read) for table in tables)
    if any(getattr(other, "starts", other) != getattr(first, "starts", first) for other in others):
        names = " and ".join(table.model for table in tables)
        raise Stop("refused", "unsupported", f"{names} have different fiscal years. {_SET_IT}")
    return first


def _as_table(model: Model) -> FiscalTable | None:
    def column(pattern: re.Pattern[str]) -> str | None:
        declared = (column for name, column in model.granularities.items() if pattern.fullmatch(name))
        return next(declared, None) or min(filter(pattern.fullmatch, model.columns), key=len, default=None)

    year = column(_YEAR_COLUMN)
    if not year or not model.relation:
        return None
    times = [name for name, each in model.columns.items() if each.kind in ("date", "timestamp")]
    keys = [name for name in times if any(key.columns == {name} for key in model.keys)]
    named = re.search(r"(^|_)(dates?|days?|calendar)(_dim\w*)?$", model.name.lower())
    day = next(iter(keys or (times if named else ())), None)
    return FiscalTable(model.name, day, year, column(_QUARTER_COLUMN)) if day else None


def _read(table: FiscalTable, read: ReadRows) -> FiscalYears:
    ends = Aggregate("min", table.model, table.day), Aggregate("max", table.model, table.day)
    groups = tuple(Group(Field(table.model, name)) for name in (table.year, table.quarter) if name)
    rows = [row for row in read(Query(ends, groups)) if None not in row]
    spans = sorted(
        _DateRange(_day(row[-2]), _day(row[-1]) + relativedelta(days=1), _year(row[0])) for row in rows
    )
    unreadable = Stop("refused", "unsupported", f"The fiscal years of {table.model} can't be read. {_SET_IT}")
    if len(spans) < 2 or any(earlier.end != later.start for earlier, later in pairwise(spans)):
        raise unreadable
    found = _by_months(spans, 3 if table.quarter else 12) or _by_dates(table.model, spans)
    if found is None:
        raise unreadable
    return found


def _by_months(spans: list[_DateRange], months: int) -> ByMonths | None:
    """The table may begin and end in mid-period, so the first span's start is not tested."""
    new = next((later for earlier, later in pairwise(spans) if later.year != earlier.year), None)
    if new is None:
        return None
    years = ByMonths(new.start.month, new.year - new.start.year)
    fits = all(
        span.start.day == 1
        and (span.start.month - years.first_month) % months == 0
        and years.quarter_of(span.start).year == span.year
        for span in spans[1:]
    )
    return years if fits else None


def _by_dates(model: str, spans: list[_DateRange]) -> ByDates | None:
    starts: dict[Quarter, date] = {}
    for year in dict.fromkeys(span.year for span in spans):
        own = [span for span in spans if span.year == year]
        if len(own) == 4 and (own[-1].end - own[0].start).days >= _SHORTEST_YEAR:
            starts |= {Quarter(year, number): span.start for number, span in enumerate(own, 1)}
            starts[Quarter(year + 1, 1)] = own[-1].end
    follows = all(earlier.moved(1) == later for earlier, later in pairwise(starts))
    return ByDates(model, starts) if starts and follows else None


def _day(value: Any) -> date:
    return date(value.year, value.month, value.day)


def _year(label: object) -> int:
    """2024, `FY24`, `2023-24`, or the year's first day, which is then named for the year it ends in."""
    if isinstance(label, date):
        return (label + relativedelta(years=1, days=-1)).year
    digits = re.findall(r"\d+", str(label).removesuffix(".0"))
    if not digits or len(digits[-1]) not in (2, 4):
        raise Stop("refused", "unsupported", f"'{label}' does not name a fiscal year. {_SET_IT}")
    return int(digits[-1]) + (2000 if len(digits[-1]) == 2 else 0)
