"""The result in a sentence or two. Every number in them is computed from the rows."""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal, localcontext

from t2sql.answer import Answer
from t2sql.present.comparison import PeriodComparison, find_comparison
from t2sql.present.shape import Row, Shape, are_distinct, is_figure, percent
from t2sql.query.periods import cuts_asked, cuts_of, end_of
from t2sql.query.types import Change, Period, Query, Rank, Running
from t2sql.query.wording import sentence_case
from t2sql.text import shortened

_MAX_FIGURES = 4


def summarize(answer: Answer) -> str:
    shape, rows = Shape.of(answer), answer.rows
    say = shape.words.say
    if answer.truncated:
        return say("summary.cut", count=f"{len(rows):,}")
    if not rows or answer.status == "empty":
        return say("summary.nothing")
    measures, names = shape.columns("measure"), shape.naming(rows)
    if found := find_comparison(answer):
        return found.told(answer)
    if len(rows) == 1 and (measures or len(shape.outputs) == 1):
        sentence = _one_row(shape, rows[0], measures or [0], names if measures else [])
        return sentence + _incomplete(answer, shape, rows[0]) + _as_of(shape, rows)
    measure = _measure_to_tell(answer, shape, names)
    valued = [row for row in rows if measure is not None and is_figure(row[measure])]
    if measure is None or not valued or not names or not (answer.outputs or are_distinct(rows, names)):
        return say("summary.rows", count=f"{len(rows):,}") if len(rows) > 1 else say("summary.row")

    if len(rows) == len(valued) == 2 and (compared := _two_periods(answer, shape, names, measure)):
        return compared + _as_of(shape, rows)

    total = _total(shape, rows, measure)
    label = shape.outputs[measure].label
    opening = "summary.subtotal" if answer.query and answer.query.where else "summary.total"
    sentences = [] if total is None else [say(opening, label=label, total=shape.text(total, measure))]
    if _is_series(answer, shape, valued, names):
        sentences += _trend(answer, shape, valued, names[0], measure)
    else:
        sentences.append(_leader(answer, shape, valued, names, measure, total))
    return (" ".join(sentences) or say("summary.rows", count=f"{len(rows):,}")) + _as_of(shape, rows)


def is_trend(answer: Answer) -> bool:
    """Its summary compares periods, so it needs to know which of them the data covers."""
    shape = Shape.of(answer)
    return not answer.truncated and _is_series(answer, shape, answer.rows, shape.naming(answer.rows))


def _measure_to_tell(answer: Answer, shape: Shape, names: list[int]) -> int | None:
    """A rank, or a running total across groups, gives a group's place and not its size."""
    is_series = _is_series(answer, shape, answer.rows, names)
    measures = shape.measures(answer.query)
    columns = (shape.main_measure(answer.query), *shape.columns("measure"))
    placing = Rank if is_series else Rank | Running
    return next((at for at in columns if at is not None and not isinstance(measures.get(at), placing)), None)


def _one_row(shape: Shape, row: Row, measures: list[int], names: list[int]) -> str:
    say = shape.words.say
    if len(measures) > _MAX_FIGURES or len(names) > 2:
        return say("summary.row")
    figures = shape.words.listed(
        say(
            "summary.figure_missing" if row[at] is None else "summary.figure",
            label=shape.outputs[at].label,
            value=shortened(shape.text(row[at], at)),
        )
        for at in measures
    )
    key = "summary.figure_for" if names else "summary.figures"
    return sentence_case(say(key, figures=figures, group=shortened(shape.name(row, names))))


def _total(shape: Shape, rows: list[Row], measure: int) -> Decimal | None:
    """None if a row has no figure: the null of `a - b` may hide an `a` that the true total includes."""
    values = [row[measure] for row in rows]
    if not shape.outputs[measure].additive or not all(map(is_figure, values)):
        return None
    with localcontext(prec=100):
        return sum((Decimal(str(value)) for value in values), Decimal())


def _is_series(answer: Answer, shape: Shape, rows: list[Row], names: list[int]) -> bool:
    """Periods in their order. "The best three months" are a ranking."""
    if names != shape.columns("time") or len(names) != 1 or (answer.query and answer.query.limit):
        return False
    days = [row[names[0]] for row in rows if row[names[0]] is not None]
    return len(days) > 1 and days == sorted(days)


def _trend(answer: Answer, shape: Shape, rows: list[Row], time: int, measure: int) -> list[str]:
    """Only whole periods are compared."""
    output, say = shape.outputs[measure], shape.words.say
    cut = {row[time] for row in rows if _is_partial(answer, row[time], shape.outputs[time].grain)}
    begun = [row for row in rows if row[time] is not None and not _is_future(row[time], answer.today)]
    whole = [row for row in begun if row[time] not in cut]
    sentences = []
    if len(whole) > 1:
        first, last, change = whole[0], whole[-1], ""
        grows = not (
            output.fraction or isinstance(shape.measures(answer.query).get(measure), Running | Change)
        )
        if first[measure] > 0 and grows and answer.covered and shape.outputs[time].grain:
            ratio = float(last[measure]) / float(first[measure]) - 1
            change = say("summary.change", change="+" * (ratio > 0) + percent(ratio))
        sentences.append(
            say(
                "summary.trend",
                label=output.label,
                first=shape.text(first[measure], measure),
                start=shape.text(first[time], time),
                last=shape.text(last[measure], measure),
                end=shape.text(last[time], time),
                change=change,
            )
        )
    sentences += [
        say("summary.partial", period=shape.text(row[time], time), value=shape.text(row[measure], measure))
        for row in rows
        if row[time] in cut
    ]
    return list(map(sentence_case, sentences))


def _two_periods(answer: Answer, shape: Shape, names: list[int], measure: int) -> str | None:
    if not _is_series(answer, shape, answer.rows, names) or not (grain := shape.outputs[names[0]].grain):
        return None
    starts = [row[names[0]] for row in answer.rows]
    if any(_is_partial(answer, start, grain) or _is_future(start, answer.today) for start in starts):
        return None
    first, last = (shape.text(start, names[0]) for start in starts)
    figures = answer.rows[0][measure], answer.rows[1][measure]
    comparison = PeriodComparison(
        shape.outputs[measure], (first, last), *figures, whole=answer.covered is not None
    )
    return comparison.sentence(shape.words)


def _cuts(answer: Answer) -> Iterator[date]:
    """The days before which a date condition, or an end of the data, may cut a period."""
    yield from cuts_asked(answer.query or Query())
    yield from cuts_of([answer.covered or Period()])


def _is_future(start: object, today: date | None) -> bool:
    return isinstance(start, date) and today is not None and start.toordinal() > today.toordinal()


def _is_partial(answer: Answer, start: object, grain: str | None) -> bool:
    """Today, an end of the range asked, or an end of the data falls inside the period."""
    if not grain or grain == "hour" or not isinstance(start, date):
        return False
    first = date.fromordinal(start.toordinal())
    end = end_of(first, grain)
    inside = any(first < day < end for day in _cuts(answer))
    return inside or (answer.today is not None and first <= answer.today < end)


def _leader(
    answer: Answer, shape: Shape, rows: list[Row], names: list[int], measure: int, total: Decimal | None
) -> str:
    query, say = answer.query, shape.words.say
    values = [row[measure] for row in rows]
    if query:
        told = shape.measures(query).get(measure)
        lowest = any(not order.descending and order.by == told for order in query.order[:1])
    else:
        lowest = values == sorted(values) and values[0] < values[-1]
    best = min(values) if lowest else max(values)
    leaders = [row for row in rows if row[measure] == best]
    key = "summary.lowest" if lowest else "summary.highest"
    leader = say(
        f"{key}_tie" if len(leaders) > 1 else key,
        group=_group_name(shape, leaders[0], names),
        count=f"{len(leaders):,}",
        label=shape.outputs[measure].label,
        value=shape.text(best, measure),
    )
    if total and len(leaders) == 1 and min(values) >= 0:
        sentence = say("summary.leader_share", leader=leader, share=percent(Decimal(str(best)) / total))
    elif not query or query.limit or query.having or query.saved_query:  # Other rows may have been left out.
        sentence = say("summary.leader_shown", leader=leader, count=f"{len(answer.rows):,}")
    else:
        sentence = say("summary.leader", leader=leader)
    return sentence + (_incomplete(answer, shape, leaders[0]) if len(leaders) == 1 else "")


def _group_name(shape: Shape, row: Row, names: list[int]) -> str:
    if all(row[at] is None for at in names):
        return shape.words.say("summary.unnamed_group", label=shape.outputs[names[0]].label)
    return shortened(shape.name(row, names))


def _incomplete(answer: Answer, shape: Shape, row: Row) -> str:
    """March to August, by year, must not pass for the whole year."""
    for at in shape.columns("time"):
        if _is_partial(answer, row[at], shape.outputs[at].grain):
            return shape.words.say("summary.part_of", period=shape.text(row[at], at))
    return ""


def _as_of(shape: Shape, rows: list[Row]) -> str:
    days = {shape.text(row[at], at) for at in shape.columns("as_of") for row in rows if row[at] is not None}
    return shape.words.say("summary.as_of", day=days.pop()) if len(days) == 1 else ""
