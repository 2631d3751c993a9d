"""Period phrases to half-open ranges of days. "The last 30 days" ends with today."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from t2sql.language import Language
from t2sql.language.calendar_words import UNITS, CalendarWords, may_begin
from t2sql.language.tokens import Token
from t2sql.query.periods import start_of
from t2sql.query.types import Period

YEARS = range(1800, 2200)


@dataclass(frozen=True)
class PeriodPhrase:
    """`readings` has two periods for 07/02/2013 or "the last 3 months", and none for 30 February."""

    readings: tuple[Period, ...]
    end: int  # the index of the first token after it
    unit: str = ""  # if it is exactly one year, half, quarter, month, week or day
    ends: tuple[Period, Period] | None = None  # the two periods that a range was written with
    yearless: bool = False  # "in March": the latest one that has begun


def period_at(tokens: list[Token], start: int, today: date, language: Language) -> PeriodPhrase | None:
    """The longest period phrase that begins at `tokens[start]`."""
    return max(periods_at(tokens, start, today, language), key=lambda phrase: phrase.end, default=None)


def periods_at(
    tokens: list[Token], start: int, today: date, language: Language, week_start: int = 0
) -> list[PeriodPhrase]:
    """One of each length."""
    if tokens[start].kind not in ("number", "date") and not may_begin(tokens[start].key, language):
        return []
    try:
        phrases = list(_Reader(tokens, today, language, week_start).phrases(start))
    except (OverflowError, ValueError):  # "the last 99999 years"
        return []
    return list({phrase.end: phrase for phrase in reversed(phrases)}.values())


def written(period: Period) -> str:
    """In a form that has one reading in every language; empty if the period has an open end."""
    if not (period.start and period.end):
        return ""
    return " ~ ".join(dict.fromkeys(map(date.isoformat, (period.start, period.end - timedelta(days=1)))))


def unit_of(period: Period) -> str:
    """The calendar unit that it is exactly as long as; empty if there is none."""
    return next((it for it in UNITS if period.start and shifted(period.start, it, 1) == period.end), "")


def shifted(day: date, unit: str, count: int) -> date:
    months = {"year": 12, "half": 6, "quarter": 3, "month": 1}.get(unit)
    if months:
        return day + relativedelta(months=months * count)
    return day + timedelta(days=count * (7 if unit == "week" else 1))


@dataclass(frozen=True)
class _Point:
    """One calendar unit, whose year may still be open."""

    end: int
    unit: str
    year: int | None
    month: int = 1
    day: int = 1
    swappable: bool = False  # the day and month may be the other way round
    inside: bool = False  # it was said after its year


class _Reader(CalendarWords):
    def __init__(self, tokens: list[Token], today: date, language: Language, week_start: int) -> None:
        super().__init__(tokens, language)
        self.today, self.week_start = today, week_start

    def phrases(self, at: int) -> Iterator[PeriodPhrase]:
        yield from self.windows(at)
        yield from self.ranges(at)
        yield from self.last_month_named(at)
        for point in self.points(at):
            yield (whole := self.resolved(point))
            for word, side in (
                ("onward", "since"),
                ("later", "after"),
                ("backward", "until"),
                ("earlier", "before"),
            ):
                if end := self.word(point.end, word):
                    yield self.followed_by(point, side, end)
            if (end := self.word(point.end, "to_date")) and whole.readings:
                yield self.to_date(whole.readings[0], end)
        for side in ("since", "after", "before", "until"):
            if after := self.word(at, side):
                for point in self.points(self.past_glue(after)):
                    phrase = open_ended(whole := self.resolved(point), side, point.end)
                    if after == self.word(at, "throughout") and point.unit == "year":
                        phrase = replace(phrase, readings=whole.readings + phrase.readings)
                    yield phrase
        if after := self.word(at, "from"):
            yield from (p for p in self.phrases(after) if p.readings and p.readings[0].end is None)
            for point in self.points(after):
                if (end := self.word(point.end, "on")) and not self.word_follows(end):
                    yield open_ended(self.resolved(point), "since", end)

    def last_month_named(self, at: int) -> Iterator[PeriodPhrase]:
        """In June, "last December" is one month, and "last March" may be this year's or last year's."""
        after = None if self.numbered else self.word(at, "last")
        if after and (month := self.month(after)) and month[1] < self.today.month:
            years = (self.today.year, self.today.year - 1)
            points = (self.resolved(_Point(month[0], "month", year, month[1])) for year in years)
            yield PeriodPhrase(tuple(it.readings[0] for it in points), month[0], "month")

    def followed_by(self, point: _Point, side: str, end: int) -> PeriodPhrase:
        """Korean "this year, May, until" may begin with that year."""
        phrase = open_ended(self.resolved(point), side, end)
        if not (side == "until" and point.inside and point.year):
            return phrase
        within = tuple(Period(date(point.year, 1, 1), period.end) for period in phrase.readings)
        return replace(phrase, readings=within + phrase.readings)

    def ranges(self, at: int) -> Iterator[PeriodPhrase]:
        between = self.word(at, "between")
        for first in self.range_starts(self.past_glue(between or self.word(at, "from")) or at):
            joint = self.word(first.end, "to") or (between and self.word(first.end, "and"))
            for last in self.range_ends(self.past_glue(joint), first) if joint else ():
                end = self.word(last.end, "range_end") or last.end
                one, other = map(self.resolved, self.with_years(first, last))
                pairs = [(a, b) for a in one.readings for b in other.readings if _in_order(a, b)]
                readings = tuple(Period(a.start, b.end) for a, b in pairs)
                yield PeriodPhrase(readings, end, ends=pairs[0] if pairs else None, yearless=one.yearless)

    def range_starts(self, at: int) -> Iterator[_Point]:
        yield from self.points(at)
        day = None if self.numbered else self.day_number(at)  # 1 to 15 March
        joint = day and (self.word(day[0], "to") or self.word(day[0], "and"))
        last = self.day_number(joint) if joint else None
        if day and last and (month := self.month(self.past_glue(last[0]))):
            yield _Point(day[0], "day", None, month[1], day[1])

    def range_ends(self, at: int, first: _Point) -> Iterator[_Point]:
        yield from self.points(at)
        if first.unit == "day" and (day := self.day_number(at)):  # March 1 to 15, 2024
            yield from self.with_year(replace(first, end=day[0], day=day[1]))

    def with_years(self, first: _Point, last: _Point) -> tuple[_Point, _Point]:
        """ "November to February 2024" began in 2023."""
        wraps = (first.month, first.day) > (last.month, last.day)
        if first.year is None and last.year is not None:
            return replace(first, year=last.year - wraps), last
        if last.year is None:
            return first, replace(last, year=self.year_of(first) + wraps)
        return first, last

    def windows(self, at: int) -> Iterator[PeriodPhrase]:
        for end, name in self.words.at(self.tokens, at):
            if name.endswith(" to_date"):
                yield self.to_date(Period(start_of(self.today, name.split()[0], self.week_start)), end)
        for kind in ("next", "past", "last", "the_last"):
            after = self.word(at, kind)
            counted = after and (self.count(after) or (kind in ("past", "the_last") and (after, 1)))
            full = counted and self.word(counted[0], "full")
            if counted and self.word(counted[0], "month_number"):
                continue  # "지난 3월" is March
            if counted and (found := self.unit(full or counted[0])) and not self.word(found[0], "glue_of"):
                yield PeriodPhrase(self.window(kind, found[1], counted[1], bool(full)), found[0])

    def window(self, kind: str, unit: str, count: int, full: bool) -> tuple[Period, ...]:
        """ "The last 3 months" may end today or with last month. "The past 3 months" ends today."""
        if kind == "next":
            return (Period(self.today, shifted(self.today, unit, count)),)
        ends = [start_of(self.today, unit, self.week_start), self.today + timedelta(days=1)]
        ends = (
            ends[:1] if full or unit == "quarter" else ends[1:] if kind == "past" or unit == "day" else ends
        )
        return tuple(Period(shifted(end, unit, -count), end) for end in ends)

    def points(self, at: int) -> Iterator[_Point]:
        if at >= len(self.tokens):
            return
        if self.tokens[at].kind == "date":
            yield _written_date(self.tokens[at].key, at + 1)
        for point in self.relative(at):
            yield point
            if point.unit == "year":
                yield from self.inside(point)
        if year := self.year(at):
            yield year
            yield from self.inside(year)
        for point in self.parts_of_year(at):
            yield from self.with_year(point)
        if (after := self.word(at, "last")) and (month := self.month(after)):
            if self.numbered:
                yield from (point for point in self.parts_of_year(after) if point.month != self.today.month)
            elif month[1] >= self.today.month:
                yield _Point(month[0], "month", self.today.year - 1, month[1])

    def inside(self, year: _Point) -> Iterator[_Point]:
        for part in self.parts_of_year(year.end if not self.numbered else self.past_glue(year.end)):
            yield replace(part, year=year.year, inside=True)

    def with_year(self, point: _Point) -> Iterator[_Point]:
        yield point
        at = self.past_glue(point.end)
        for year in () if self.numbered else (self.year(at), *self.relative(at)):
            if year and year.unit == "year":
                yield replace(point, end=year.end, year=year.year)

    def relative(self, at: int) -> Iterator[_Point]:
        found = [(end, name.split()) for end, name in self.words.at(self.tokens, at) if name[-1].isdigit()]
        steps = [(end, words[0], int(words[1])) for end, words in found if words[0] in UNITS]
        for word, step in (("this", 0), ("last", -1), ("next", 1)):
            if (after := self.word(at, word)) and (unit := self.unit(self.word(after, "full") or after)):
                steps.append((*unit, step))
        count = self.count(at)
        unit = self.unit(count[0]) if count and count[1] not in YEARS else None
        if count and unit and (end := self.word(unit[0], "ago")) and not self.word(count[0], "month_number"):
            steps.append((end, unit[1], -count[1]))
        for end, name, step in steps:
            day = shifted(start_of(self.today, name, self.week_start), name, step)
            yield _Point(end, name, day.year, day.month, day.day)

    def year(self, at: int) -> _Point | None:
        at = (not self.numbered and self.word(at, "year")) or at
        if at < len(self.tokens) and re.fullmatch("[0-9]{4}", self.tokens[at].key):
            year = int(self.tokens[at].key)
            end = (self.numbered and self.word(at + 1, "year")) or at + 1
            return _Point(end, "year", year) if year in YEARS else None
        return self.short_year(at) if self.numbered else None

    def short_year(self, at: int) -> _Point | None:
        """ "24년" is a year if a month follows or it is recent. "24년 동안" is a length of time."""
        if at >= len(self.tokens) or not re.fullmatch("[0-9]{2}", self.tokens[at].key):
            return None
        year, end = 2000 + int(self.tokens[at].key), self.word(at + 1, "year")
        if not end or year > self.today.year + 1 or self.word(end, "lasting") or self.word(end, "ago"):
            return None
        return (
            _Point(end, "year", year) if year >= self.today.year - 3 or any(self.parts_of_year(end)) else None
        )

    def parts_of_year(self, at: int) -> Iterator[_Point]:
        for unit, letter, months in (("quarter", "q", 3), ("half", "h", 6)):
            for end, number in self.numbered_parts(at, unit, letter, 12 // months):
                if 1 <= number <= 12 // months:
                    yield _Point(end, unit, None, number * months - months + 1)
        for name, first in (("first_half", 1), ("second_half", 7)):
            if end := self.word(at, name):
                yield _Point(end, "half", None, first)
        bare = self.count(at)
        if bare and (last := self.word(bare[0], "dash")) and self.month(last):  # "1~3월"
            yield _Point(bare[0], "month", None, bare[1])
        if month := self.month(at):
            yield _Point(month[0], "month", None, month[1])
            if day := self.day_number(month[0]):
                yield _Point(day[0], "day", None, month[1], day[1])
        elif (
            not self.numbered
            and (day := self.day_number(at))
            and (month := self.month(self.past_glue(day[0])))
        ):
            yield _Point(month[0], "day", None, month[1], day[1])

    def numbered_parts(self, at: int, unit: str, letter: str, last: int) -> Iterator[tuple[int, int]]:
        if (after := self.word(at, letter)) and (count := self.count(after)):
            yield count
        ordinal = self.indexed(at, "ordinal") or self.ordinal_digits(at)
        if ordinal and (end := self.word(ordinal[0], unit)):
            yield end, ordinal[1]
        if (after := self.word(at, "last")) and (end := self.word(after, unit)) and not self.numbered:
            at = self.past_glue(end)
            if self.year(at) or any(point.unit == "year" for point in self.relative(at)):
                yield end, last

    def resolved(self, point: _Point) -> PeriodPhrase:
        readings = []
        for month, day in dict.fromkeys(
            [(point.month, point.day), (point.day, point.month)][: 1 + point.swappable]
        ):
            with suppress(ValueError):
                start = date(self.year_of(point), month, day)
                readings.append(Period(start, shifted(start, point.unit, 1)))
        return PeriodPhrase(tuple(readings), point.end, point.unit, yearless=point.year is None)

    def year_of(self, point: _Point) -> int:
        if point.year is not None:
            return point.year
        return self.today.year - ((point.month, point.day) > (self.today.month, self.today.day))

    def to_date(self, period: Period, end: int) -> PeriodPhrase:
        """ "Last year to date" has no one meaning."""
        current = period.end is None or period.end > self.today
        return PeriodPhrase((Period(period.start, self.today + timedelta(days=1)),) if current else (), end)


def _written_date(text: str, end: int) -> _Point:
    numbers = [int(part) for part in re.split("[-/.]", text)]
    if len(numbers) == 2:
        return _Point(end, "month", numbers[0], numbers[1])
    if text[:4].isdigit():
        return _Point(end, "day", numbers[0], numbers[1], numbers[2])
    return _Point(end, "day", numbers[2], numbers[0], numbers[1], swappable=True)


def open_ended(phrase: PeriodPhrase, side: str, end: int) -> PeriodPhrase:
    def opened(period: Period) -> Period:
        edge = period.start if side in ("since", "before") else period.end
        return Period(start=edge) if side in ("since", "after") else Period(end=edge)

    return PeriodPhrase(tuple(map(opened, phrase.readings)), end, yearless=phrase.yearless)


def _in_order(first: Period, last: Period) -> bool:
    return bool(first.start and last.end and first.start < last.end)
