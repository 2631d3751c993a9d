"""Two periods of one measure, in one sentence."""

from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from t2sql.answer import Answer
from t2sql.explain.contributions import Number, difference, exact
from t2sql.present.shape import is_figure, percent, value_text
from t2sql.query.compiled import Output
from t2sql.query.periods import DAY, Offset, end_of, start_of
from t2sql.query.types import Aggregate, Calculation, Change, Earlier, Measure, MetricRef, Period
from t2sql.query.wording import Wording, sentence_case


@dataclass(frozen=True)
class PeriodComparison:
    output: Output  # of the measure
    names: tuple[str, str]  # of the two periods
    before: Number | None
    after: Number | None
    whole: bool = True  # neither period is incomplete

    def sentence(self, words: Wording) -> str:
        first, last = (
            words.say("change.no_data") if value is None else value_text(value, self.output)
            for value in (self.before, self.after)
        )
        said = words.say(
            "change.comparison",
            label=self.output.label,
            first=first,
            start=self.names[0],
            last=last,
            end=self.names[1],
            movement=movement(self.before, self.after, self.output, words, relative=self.whole),
        )
        return sentence_case(said)


def movement(
    before: Number | None, after: Number | None, output: Output, words: Wording, *, relative: bool = True
) -> str:
    """Such as "up 17,024.07 (+49.0%)". A percentage moves by points, and has no relative change."""
    change = difference(before, after)
    if not change:
        return words.say("change.same")
    size = amount(abs(change), output, words)
    growth = relative_change(before, after) if relative and not output.fraction else None
    bracket = (
        "" if growth is None else words.say("summary.change", change=signed(growth, percent(abs(growth))))
    )
    return words.say("change.up" if change > 0 else "change.down", size=size, relative=bracket)


def amount(change: Decimal, output: Output, words: Wording) -> str:
    if output.fraction:
        return words.say("change.points", size=percent(change).removesuffix("%"))
    return value_text(change, output)


def signed(number: Decimal, size: str) -> str:
    return "+" * (number > 0) + "-" * (number < 0) + size


def relative_change(before: Number | None, after: Number | None) -> Decimal | None:
    """There is none from 0, or from a negative figure."""
    return difference(before, after) / exact(before) if before and before > 0 else None


def period_name(period: Period, words: Wording) -> str:
    assert period.start and period.end
    start, end = period.start, period.end
    for grain in ("day", "month", "quarter", "year"):
        if start == start_of(start, grain) and end == end_of(start, grain):
            return words.say(f"summary.{grain}", day=start, quarter=(start.month + 2) // 3)
    return words.say("change.range", first=start, last=end - DAY)


def caveats(periods: tuple[Period, Period], answer: Answer, words: Wording) -> list[str]:
    """Why the two periods are not like for like, as far as they are incomplete."""
    found = []
    for period in periods:
        assert period.start and period.end
        name, covered = period_name(period, words), answer.covered or Period()
        if answer.today and period.end > answer.today:
            found.append(words.say("change.not_over", period=name))
        elif covered.end and period.end > covered.end:
            found.append(words.say("change.data_ends", period=name, day=answer.dated[1]))
        if covered.start and period.start < covered.start:
            found.append(words.say("change.data_starts", period=name, day=answer.dated[0]))
    return found


def unequal_lengths(periods: tuple[Period, Period], words: Wording) -> list[str]:
    first, last = (((each.end or date.max) - (each.start or date.min)).days for each in periods)
    start, end = (period_name(each, words) for each in periods)
    return [words.say("change.unequal", start=start, first=first, end=end, last=last)] * (first != last)


@dataclass(frozen=True)
class TwoPeriods:
    """One measure in two periods, as a result of one row holds it."""

    measure: Measure
    periods: tuple[Period, Period]
    figures: tuple[Number, Number]

    def told(self, answer: Answer) -> str:
        assert answer.query
        words = Wording(answer.language)
        output = answer.outputs[list(dict.fromkeys(answer.query.measures)).index(self.measure)]
        if _own_period(self.measure):  # Its label ends in that period, in brackets.
            output = replace(output, label=output.label.rpartition("(")[0].rstrip() or output.label)
        incomplete = caveats(self.periods, answer, words)
        names = period_name(self.periods[0], words), period_name(self.periods[1], words)
        comparison = PeriodComparison(
            output, names, *self.figures, whole=bool(answer.covered and not incomplete)
        )
        return " ".join([*incomplete, comparison.sentence(words)])

    def with_changes_named(self, answer: Answer) -> Answer:
        """Their difference and growth are called that, and not by their formulas."""
        assert answer.query
        change = Wording(answer.language).say("change.change")
        named = {
            output: replace(output, label=change)
            if measure.op == "-"
            else replace(output, label=f"{change} (%)", fraction=True)
            for measure, output in zip(dict.fromkeys(answer.query.measures), answer.outputs, strict=True)
            if isinstance(measure, Calculation) and measure != self.measure
        }
        reading = answer.reading
        for output in sorted(named, key=lambda it: -len(it.label)):  # The growth's formula holds the other.
            reading = reading.replace(output.label, named[output].label)
        return replace(answer, reading=reading, outputs=tuple(named.get(it, it) for it in answer.outputs))


def find_comparison(answer: Answer) -> TwoPeriods | None:
    """The row may also hold their difference and growth, but nothing else."""
    query, rows = answer.query, answer.rows
    measures = list(dict.fromkeys(query.measures)) if query else []
    if (
        not query
        or len(rows) != 1
        or not 1 < len(measures) == len(rows[0])
        or not all(map(is_figure, rows[0]))
    ):
        return None
    values = dict(zip(measures, rows[0], strict=True))
    periods = [each for each in query.where if isinstance(each, Period)]
    return _moved_period(values, periods, answer.today) if periods else _own_periods(values)


def _own_period(measure: Measure) -> Period | None:
    """Its only own condition, if that is a period with both ends."""
    match measure:
        case MetricRef(where=(Period() as period,)) | Aggregate(where=(Period() as period,)):
            return period if period.start and period.end else None
    return None


def _own_periods(values: dict[Measure, Number]) -> TwoPeriods | None:
    dated = {
        it: period for it in values if isinstance(it, MetricRef | Aggregate) and (period := _own_period(it))
    }
    if len(dated) != 2 or len({(replace(it, where=()), period.field) for it, period in dated.items()}) != 1:
        return None
    old, new = sorted(dated, key=lambda each: dated[each].start or date.min)
    change = Calculation(new, "-", old)
    if values.keys() - {old, new, change, Calculation(change, "/", old)}:
        return None
    return TwoPeriods(new, (dated[old], dated[new]), (values[old], values[new]))


def _moved_period(
    values: dict[Measure, Number], periods: list[Period], today: date | None
) -> TwoPeriods | None:
    measure, *others = values
    moves = [each for each in others if isinstance(each, Change | Earlier) and each.measure == measure]
    offsets = {Offset(each.count if isinstance(each, Earlier) else 1, each.grain) for each in moves}
    if moves != others or len(offsets) != 1 or len(periods) != 1 or not (periods[0].start and periods[0].end):
        return None
    if today and periods[0].end > today + DAY and any(isinstance(each, Change) for each in moves):
        return None  # The change is against the same days of the earlier period, and not all of it.
    earlier = [values[each] for each in moves if isinstance(each, Earlier)] + [
        difference(values[each], values[measure])
        for each in moves
        if isinstance(each, Change) and not each.relative
    ]
    if not earlier or periods[0].fiscal:
        return None
    return TwoPeriods(measure, (offsets.pop().earlier(periods[0]), periods[0]), (earlier[0], values[measure]))
