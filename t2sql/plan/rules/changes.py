"""Change between two periods, change against the period before, and things side by side."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import cast

from t2sql.language.calendar_words import UNITS
from t2sql.language.forms import has_word
from t2sql.language.tokens import words_of
from t2sql.plan.parts import Part, Reading, with_inner
from t2sql.plan.periods import shifted, written
from t2sql.plan.rules.conditions import equals
from t2sql.plan.rules.frame import Frame
from t2sql.plan.rules.routes import only_period
from t2sql.query.types import (
    Aggregate,
    Calculation,
    Change,
    Field,
    Grain,
    Measure,
    MetricRef,
    Ordering,
    Period,
    Query,
    Threshold,
)


@dataclass
class Comparison:
    part: Part
    kinds: set[str]  # any, up, down, grow, rate, absolute
    periods: tuple[Period, Period] | None = None  # the earlier first
    grain: str = ""
    op: str = ""  # the later period's value must be > or < the earlier one's

    @property
    def falling(self) -> bool:
        return "down" in self.kinds

    def applied(
        self, reading: Reading, frame: Frame, query: Query, time: Field | None
    ) -> tuple[Query, Measure]:
        """Shows the change both ways, so only a ranking needs to know which was meant."""
        measure = query.measures[0]
        if len(query.measures) > 1 or not isinstance(measure, MetricRef | Aggregate):
            raise reading.unfit(self.part)
        absolute: Measure
        relative: Measure
        shown: tuple[Measure, ...] = (measure,)
        if self.periods:
            shown = tuple(
                replace(measure, where=(*measure.where, replace(p, field=time))) for p in self.periods
            )
            absolute = Calculation(shown[1], "-", shown[0])
            relative = Calculation(absolute, "/", shown[0])
        else:
            absolute, relative = (Change(measure, cast(Grain, self.grain), way) for way in (False, True))
        if frame.ranked and self.kinds.isdisjoint(("rate", "absolute", "up", "down")):
            raise reading.ambiguous(
                self.part, questions=[reading.extended("absolute"), reading.extended("relative")]
            )
        # "Which countries grew" keeps only those that did.
        directed = "<" if self.falling else ">" if self.kinds & {"up", "grow"} else ""
        op = (self.op or directed) if frame.head + frame.shown and not frame.ranked else ""
        having = (Threshold(absolute, cast(Ordering, op), 0),) if op else ()
        query = replace(query, measures=(*shown, absolute, relative), having=having)
        return query, relative if "rate" in self.kinds else absolute


def take_comparison(reading: Reading, frame: Frame) -> Comparison | None:
    changes, offsets, versus, more = (frame.take(tag) for tag in ("change", "offset", "versus", "more"))
    if changes or versus or more:
        _resolve_earlier(reading, frame)
    _mark_operands(frame, bool(versus))
    if not (changes or offsets or more):
        if versus:
            _side_by_side(reading, frame, versus[0])
        return None
    part = (changes + offsets + more)[0]
    kinds = {change.arg for change in changes}
    if versus and not changes + more:
        raise reading.unfit(versus[0])
    kinds |= {"rate"} if frame.take("share") else {"absolute"} if frame.take("currency") else set()
    frame.take("trend")
    periods = _periods(reading, frame, offsets)
    if more and not (frame.take("than") and len(periods) == 2):
        raise reading.unfit(more[0])
    if len(periods) == 2 and not offsets:
        _drop_periods(frame)
        first, second = sorted(periods, key=lambda period: period.start or date.min)
        op = more and (more[0].arg if periods[0] is second else {"<": ">", ">": "<"}[more[0].arg])
        return Comparison(part, kinds, (first, second), op=op or "")
    if versus or len(offsets) > 1:
        raise reading.unfit(part)
    return Comparison(part, kinds, grain=_grain(reading, frame, part, offsets))


def _resolve_earlier(reading: Reading, frame: Frame) -> None:
    """Beside another period, "the year before" and "the previous year" count from that, not from today."""
    periods = _all_periods(frame)
    previous = [p for p in periods if p.period and has_word(words_of(reading.said(p))[:1], "previous")]
    for earlier in frame.find("earlier") + (previous if len(periods) == 2 else []):
        others = [part for part in periods if part != earlier]
        unit = earlier.period.unit if earlier.period else earlier.arg
        phrase = others[0].period if len(others) == 1 and not others[0].inner else None
        if not (phrase and unit and unit in ("year", phrase.unit) and earlier in frame.parts):
            raise reading.unfit(earlier)
        period = only_period(reading, others[0])
        if not (period.start and period.end) or "next" in reading.said(earlier):
            raise reading.unfit(earlier)
        moved = Period(shifted(period.start, unit, -1), shifted(period.end, unit, -1))
        frame.swap(earlier, earlier.but(tag="period", period=replace(phrase, readings=(moved,), ends=None)))


def _mark_operands(frame: Frame, versus: bool) -> None:
    if versus or frame.find("ratio", "arithmetic"):
        for noun in frame.find("measure"):
            frame.swap(noun, noun.but("operand"))


def _all_periods(frame: Frame) -> list[Part]:
    return [
        p
        for part in frame.parts
        for p in ([part] if part.tag == "period" else part.inner)
        if p.tag == "period"
    ]


def _periods(reading: Reading, frame: Frame, offsets: list[Part]) -> list[Period]:
    parts = [member for part in _all_periods(frame) for member in part.inner or [part]]
    units = {part.period.unit for part in parts if part.period}
    series = any(offset.arg not in ("year", *units) for offset in offsets)
    for part in parts if not (series or any(group.tag == "unit" for group in frame.groups)) else ():
        period, today = only_period(reading, part), reading.probes.today
        if period.start and period.end and period.start <= today < period.end - timedelta(days=1):
            so_far = written(replace(period, end=today + timedelta(days=1)))
            raise reading.ambiguous(
                part, [so_far] * (len(parts) == 1)
            )  # it is not over, and the other one is
    if (
        len(parts) == 1
        and parts[0].period
        and parts[0].period.ends
        and not any(g.tag == "unit" for g in frame.groups)
    ):
        return list(parts[0].period.ends)
    return [only_period(reading, part) for part in parts]


def _drop_periods(frame: Frame) -> None:
    frame.take("period")
    for measure in frame.find("measure"):
        frame.swap(measure, measure.but(inner=tuple(part for part in measure.inner if part.tag != "period")))


def _grain(reading: Reading, frame: Frame, part: Part, offsets: list[Part]) -> str:
    grains = [group.arg for group in frame.groups + frame.shown if group.tag == "unit"]
    units = [period.period.unit for period in _all_periods(frame) if period.period]
    grain = next(iter([offset.arg for offset in offsets] + grains + units), "")
    if grain not in UNITS:
        listed = any(p.inner for p in with_inner(frame.parts) if p.tag == "condition")
        words = [reading.words.operator(f"offset:{unit}") for unit in ("year", "month") if not listed]
        raise reading.ambiguous(part, [f"{word} {reading.said(part)}" for word in words])
    whole = len(units) == 1 and (
        (not units[0] and grain == "year" and _within_a_year(reading, frame))
        or (units[0] == "half" and grain == "year")
        or units[0] in UNITS[UNITS.index(grain) :]
    )
    if not grains and not whole:
        frame.parts.append(Part("unit", part.start, part.end, grain).but("grouped"))
    return grain


def _within_a_year(reading: Reading, frame: Frame) -> bool:
    period = only_period(reading, _all_periods(frame)[0])
    return bool(period.start and period.end and period.end <= shifted(period.start, "year", 1))


def _side_by_side(reading: Reading, frame: Frame, versus: Part) -> None:
    """ "A vs B" has a row for each."""
    if len(frame.find("measure")) > 1:
        return
    for measure in frame.find("measure"):
        frame.swap(measure, *measure.inner, measure.but(inner=()))
    if len({part.period.yearless for part in frame.find("period") if part.period}) > 1:
        raise reading.unfit(versus)
    for tag in ("period", "condition"):
        found = frame.find(tag)
        members = [member for part in found for member in part.inner or [part]]
        first = next((m for m in members if sum(other.field == m.field for other in members) > 1), None)
        if first is None:
            continue
        members = [member for member in members if member.field == first.field]
        units = {member.period.unit if member.period else "" for member in members}
        if tag == "period" and (len(units) > 1 or not units <= set(UNITS)):
            break
        if tag == "condition" and not all(
            member.values and len(member.conditions) == 1 for member in members
        ):
            break
        values = tuple(value for member in members for value in member.values)
        merged = (
            first.but("combined", inner=tuple(members), marks=frozenset())
            if tag == "period"
            else first.but(conditions=(equals(first.own_field, values),), inner=())
        )
        group = Part(
            "unit" if tag == "period" else "column",
            versus.start,
            versus.end,
            units.pop(),
            model=first.model,
            column=first.column,
            via=first.via,
        )
        frame.parts = [part for part in frame.parts if part not in found or part.field != first.field]
        frame.parts += [merged.but(traits=merged.traits - {"modifier"}), group.but("grouped")]
        return
    if not frame.groups or versus.arg != "compare":
        raise reading.unfit(versus)
