"""Fiscal years and quarters, as `Period` words."""

from dataclasses import replace

from t2sql.plan.meaning import (
    Word,
)
from t2sql.plan.periods import PeriodPhrase
from t2sql.query.types import Fiscal, Period


def fiscal_period(year: Word, part: Word | None = None) -> Word | None:
    """`year` is a calendar year by its number; `part` a quarter or a half."""
    if not (year.period and year.period.unit == "year" and (start := year.period.readings[0].start)):
        return None
    quarters: tuple[int, ...] = ()
    if part:
        if not (
            part.period and part.period.unit in ("quarter", "half") and (day := part.period.readings[0].start)
        ):
            return None
        first = (day.month + 2) // 3
        quarters = (first,) if part.period.unit == "quarter" else (first, first + 1)
    return _as_word(year, Fiscal(start.year, quarters))


def _as_word(word: Word, period: Fiscal) -> Word:
    return replace(word, category="Period", period=PeriodPhrase((Period(fiscal=period),), word.stop))


def fiscal_ago(word: Word) -> Word:
    unit, ago = word.arg.split()
    return _as_word(word, Fiscal(years_ago=int(ago)) if unit == "year" else Fiscal(quarters_ago=int(ago)))
