"""A chart of an answer, as plain data."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any, Literal

from t2sql.answer import Answer
from t2sql.explain.contributions import exact
from t2sql.present.shape import Row, Shape, are_distinct, is_figure
from t2sql.query.periods import Offset

if TYPE_CHECKING:
    from t2sql.explain.periods import Explanation

MAX_BARS = 30
MAX_LINES = 8
MAX_POINTS = 5000
MAX_BANDS = 60
MAX_CELLS = 60  # across or down a heat map


@dataclass(frozen=True)
class Series:
    name: str
    values: tuple[float | None, ...]  # one for each label; None is a gap


@dataclass(frozen=True)
class Chart:
    """A `heatmap` has a series for each row of cells. A `waterfall` starts and ends with a total, and its
    other values are the steps between them. A `histogram` is bars that touch, in the order of their bands.
    """

    kind: Literal["line", "bar", "heatmap", "waterfall", "histogram"]
    title: str
    labels: tuple[str, ...]
    series: tuple[Series, ...]
    fraction: bool = False
    axis: str = ""  # what the labels are, where they don't say it themselves


def chart_of(answer: Answer) -> Chart | None:
    """It shows the one measure that the summary is about: others have other units."""
    if answer.explanation:
        return _waterfall(answer, answer.explanation)
    shape, rows, query = Shape.of(answer), answer.rows, answer.query
    measure, times, names = shape.main_measure(query), shape.columns("time"), shape.naming(rows)
    if answer.truncated or measure is None or not names or sum(is_figure(r[measure]) for r in rows) < 2:
        return None
    output, ranked = shape.outputs[measure], query is not None and query.limit is not None
    if query and not ranked and are_distinct(rows, names):
        axis = shape.outputs[names[0]]
        by_size = any(order.by in query.measures for order in query.order)
        is_banded = len(names) == 1 and (axis.bucket or axis.elapsed) and not (by_size or query.having)
        chart = (
            _histogram(shape, rows, names[0], measure) if is_banded else _heatmap(shape, rows, names, measure)
        )
        if chart:
            return chart
    if len(times) == 1 and not ranked and are_distinct(rows, names):
        others = [at for at in names if at != times[0]]
        if lines := _lines(shape, rows, times[0], others, measure):
            return lines
    if len(rows) > MAX_BARS or len(names) > 2 or not (answer.outputs or are_distinct(rows, names)):
        return None
    series = Series(output.label, tuple(_point(row[measure]) for row in rows))
    return Chart(
        "bar", output.label, tuple(shape.name(row, names) for row in rows), (series,), output.fraction
    )


def _waterfall(answer: Answer, explanation: Explanation) -> Chart | None:
    if not explanation.breakdowns:
        return None
    shape, best = Shape.of(answer), explanation.breakdowns[0]
    names = [shape.text(part.value, 0) for part in best.parts] + [str(answer.rows[-1][0])] * bool(best.rest)
    steps = [part.contribution for part in (*best.parts, best.rest) if part]
    start, end = (shape.outputs[at].label for at in (1, 2))
    measure = explanation.measure
    series = Series(measure.label, tuple(map(float, (best.before, *steps, best.after))))
    return Chart("waterfall", measure.label, (start, *names, end), (series,), measure.fraction, best.label)


def _heatmap(shape: Shape, rows: list[Row], names: list[int], measure: int) -> Chart | None:
    """Cohorts down, and the periods since their start across."""
    elapsed = [at for at in names if shape.outputs[at].elapsed]
    if len(names) != 2 or len(elapsed) != 1:
        return None
    [across], [down] = elapsed, [at for at in names if at not in elapsed]
    cells = {(row[down], row[across]): _point(row[measure]) for row in rows if is_figure(row[across])}
    cohorts, ages = list(dict.fromkeys(cohort for cohort, _ in cells)), [age for _, age in cells]
    if (
        not cells
        or len(cohorts) > MAX_CELLS
        or max(ages) - min(ages) >= MAX_CELLS
        or any(age % 1 for age in ages)
    ):
        return None
    if shape.outputs[down].role == "time":
        cohorts.sort(key=lambda cohort: (cohort is None, cohort))
    columns, output = range(int(min(ages)), int(max(ages)) + 1), shape.outputs[measure]
    series = tuple(
        Series(shape.text(it, down), tuple(cells.get((it, age)) for age in columns)) for it in cohorts
    )
    axis = shape.outputs[across].label
    return Chart("heatmap", output.label, tuple(map(str, columns)), series, output.fraction, axis)


def _histogram(shape: Shape, rows: list[Row], band: int, measure: int) -> Chart | None:
    """Bands in their order. Those with no rows are shown too, so that the axis is even."""
    axis, output = shape.outputs[band], shape.outputs[measure]
    heights = {row[band]: _point(row[measure]) for row in rows if row[band] is not None}
    if heights and all(map(is_figure, heights)):
        heights = {exact(start): height for start, height in heights.items()}
        low, width = min(heights), exact(axis.bucket_width or 1)
        count = min(int((max(heights) - low) / width), MAX_BANDS)
        empty = {low + width * step: 0.0 if output.additive else None for step in range(count)}
        heights = dict(sorted((empty | heights).items()))
    if not 1 < len(heights) <= MAX_BANDS:
        return None
    heights.update((None, _point(row[measure])) for row in rows if row[band] is None)
    labels, series = (
        tuple(shape.text(it, band) for it in heights),
        Series(output.label, tuple(heights.values())),
    )
    return Chart("histogram", output.label, labels, (series,), output.fraction, axis.label)


def _lines(shape: Shape, rows: list[Row], time: int, others: list[int], measure: int) -> Chart | None:
    days = _every_period(sorted({row[time] for row in rows} - {None}), shape.outputs[time].grain)
    output = shape.outputs[measure]
    points: dict[str, dict[date, float | None]] = {}
    for row in rows:
        points.setdefault(shape.name(row, others) or output.label, {})[row[time]] = _point(row[measure])
    if not 3 < len(days) <= MAX_POINTS or len(points) > MAX_LINES:
        return None
    series = tuple(Series(name, tuple(map(values.get, days))) for name, values in points.items())
    if sum(value is not None for each in series for value in each.values) < 2:
        return None
    return Chart("line", output.label, tuple(shape.text(day, time) for day in days), series, output.fraction)


def _every_period(days: list[date], grain: str | None) -> list[date]:
    """With the periods that have no row, so that the axis is even."""
    if not grain or not days:
        return days
    every = [days[-1]]
    while every[-1] > days[0] and len(every) <= MAX_POINTS:
        every.append(
            every[-1] - timedelta(hours=1) if grain == "hour" else Offset(1, grain).before(every[-1])
        )
    return sorted({*every, *days})


def _point(value: Any) -> float | None:
    return float(value) if is_figure(value) else None
