"""The business's calendar: the first day of its week, and its fiscal years."""

from dataclasses import replace
from datetime import date
from functools import cached_property
from typing import get_args

from t2sql.catalog.types import Catalog
from t2sql.errors import Stop
from t2sql.query.fiscal import ByMonths, FiscalYears, Quarter, ReadRows, fiscal_tables, read_fiscal_years
from t2sql.query.periods import overlap, start_of
from t2sql.query.types import Fiscal, Period
from t2sql.settings import Settings, Weekday


class Calendar:
    def __init__(self, settings: Settings, catalog: Catalog, read: ReadRows) -> None:
        self._settings, self._catalog, self._read = settings, catalog, read
        self.week_start: int = get_args(Weekday).index(settings.week_start)  # Monday is 0
        self.timezone = settings.timezone or "UTC"

    @property
    def has_fiscal_years(self) -> bool:
        return bool(self._settings.fiscal_year_start or fiscal_tables(self._catalog))

    @cached_property
    def fiscal(self) -> FiscalYears:
        """With no setting it reads the calendar table. Raises Stop if there is none."""
        if month := self._settings.fiscal_year_start:
            return ByMonths(month, int(month > 1 and self._settings.fiscal_year_named_for == "end"))
        return read_fiscal_years(fiscal_tables(self._catalog), self._read)

    def start_of(self, day: date, grain: str, *, fiscal: bool = False) -> date:
        if not fiscal:
            return start_of(day, grain, self.week_start)
        quarter = self.fiscal.quarter_of(day)
        return self.fiscal.start(Quarter(quarter.year, 1) if grain == "year" else quarter)

    def year(self, number: int, *, fiscal: bool = False) -> tuple[date, date]:
        """Its first day, and the next year's."""
        if not fiscal:
            return date(number, 1, 1), date(number + 1, 1, 1)
        return self.fiscal.start(Quarter(number, 1)), self.fiscal.start(Quarter(number + 1, 1))

    def dated(self, period: Period, today: date) -> Period:
        """A fiscal period, with its dates and its year's number filled in."""
        if period.fiscal is None:
            return period
        asked = self._numbered(period.fiscal, today)
        assert asked.year is not None
        first, last = (Quarter(asked.year, (asked.quarters or (1, 4))[at]) for at in (0, -1))
        days = overlap([period, Period(self.fiscal.start(first), self.fiscal.start(last.moved(1)))])
        return replace(period, start=days.start, end=days.end, fiscal=asked)

    def _numbered(self, asked: Fiscal, today: date) -> Fiscal:
        quarters = tuple(sorted(set(asked.quarters)))
        if quarters and quarters != (1, 2, 3, 4)[max(quarters[0], 1) - 1 : quarters[-1]]:
            reason = "Fiscal quarters run from 1 to 4, and those of one period must follow each other."
            raise Stop("refused", "unsupported", reason)
        if asked.quarters_ago is None:
            year = self.fiscal.quarter_of(today).year if asked.year is None else asked.year
            return Fiscal(year - asked.years_ago, quarters)
        if asked.year is not None or quarters:
            raise Stop("refused", "unsupported", "`quarters_ago` counts from today. Leave out the numbers.")
        year, number = self.fiscal.quarter_of(today).moved(-asked.quarters_ago)
        return Fiscal(year - asked.years_ago, (number,))
