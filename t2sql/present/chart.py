"""A chart of an answer, as plain data and drawn for a terminal."""

from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise
from typing import Any, Literal

from t2sql.answer import Answer
from t2sql.present.shape import Row, Shape, are_distinct, is_figure, value_text
from t2sql.query.periods import Offset
from t2sql.query.types import Output
from t2sql.text import one_line

MAX_BARS = 30
MAX_LINES = 8
MAX_POINTS = 5000
_HEIGHT = 8
_EIGHTHS = " ▏▎▍▌▋▊▉"
_DOTS = ((0x40, 0x04, 0x02, 0x01), (0x80, 0x20, 0x10, 0x08))  # of a Braille cell: by column, bottom first


@dataclass(frozen=True)
class Series:
    name: str
    values: tuple[float | None, ...]  # one for each label; None is a gap


@dataclass(frozen=True)
class Chart:
    kind: Literal["line", "bar"]
    title: str
    labels: tuple[str, ...]
    series: tuple[Series, ...]
    fraction: bool = False


def chart_of(answer: Answer) -> Chart | None:
    """Lines over time, bars over groups, or None. It shows the first measure: others have other units."""
    shape, rows = Shape.of(answer), answer.rows
    measures, times, names = shape.columns("measure"), shape.columns("time"), shape.naming(rows)
    if answer.truncated or not measures or not names or sum(is_figure(r[measures[0]]) for r in rows) < 2:
        return None
    measure, output = measures[0], shape.outputs[measures[0]]
    ranked = answer.query is not None and answer.query.limit is not None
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


def draw(chart: Chart, width: int) -> list[str]:
    """The lines of text; none for several series, which can't be told apart without colour."""
    if len(chart.series) > 1:
        return []
    return _draw_bars(chart, width) if chart.kind == "bar" else _draw_line(chart, width)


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


def _text(chart: Chart, value: float | None) -> str:
    return "" if value is None else value_text(value, Output("", "", "measure", fraction=chart.fraction))


def _draw_bars(chart: Chart, width: int) -> list[str]:
    from rich.cells import cell_len, set_cell_size

    values = chart.series[0].values
    labels, texts = [one_line(label) for label in chart.labels], [_text(chart, value) for value in values]
    label_width = min(max(map(cell_len, labels)), width // 3)
    room = max(min(width - label_width - max(map(len, texts)) - 3, 50), 5)
    low, high = (extreme([0.0, *filter(None, values)]) for extreme in (min, max))
    scale = room / ((high - low) or 1)
    zero = round(-low * scale)
    lines = []
    for label, value, text in zip(labels, values, texts, strict=True):
        full, part = divmod(round(abs(value or 0) * scale * 8), 8)
        if value and value < 0:
            bar = ("█" * round(-value * scale)).rjust(zero)
        else:
            bar = " " * zero + "█" * full + _EIGHTHS[part].strip()
        name = label if cell_len(label) <= label_width else set_cell_size(label, label_width - 1) + "…"
        lines.append(f"{set_cell_size(name, label_width)} {bar} {text}".rstrip())
    return lines


def _draw_line(chart: Chart, width: int) -> list[str]:
    from rich.cells import cell_len

    values = chart.series[0].values
    known = [value for value in values if value is not None]
    low, high = min([0.0, *known]), max([0.0, *known])
    ticks = {_HEIGHT - 1: _text(chart, high), 0: _text(chart, low)}
    margin = max(map(len, ticks.values()))
    columns = max(min(width - margin - 2, 64), 10)
    x_scale, y_scale = (2 * columns - 1) / (len(values) - 1), (4 * _HEIGHT - 1) / ((high - low) or 1)
    points = [
        None if value is None else (at * x_scale, (value - low) * y_scale) for at, value in enumerate(values)
    ]
    cells = [[0] * columns for _ in range(_HEIGHT)]
    for start, end in pairwise([*points, None]):
        for x, y in _segment(start, end or start) if start else ():
            cells[y // 4][x // 2] |= _DOTS[x % 2][y % 4]
    lines = [
        f"{ticks.get(at, ''):>{margin}} {'┤' if at in ticks else '│'}"
        + "".join(chr(0x2800 + dots) if dots else " " for dots in cells[at]).rstrip()
        for at in reversed(range(_HEIGHT))
    ]
    first, last = one_line(chart.labels[0]), one_line(chart.labels[-1])
    gap = " " * max(columns - cell_len(first) - cell_len(last), 1)
    return [
        one_line(chart.title),
        *lines,
        f"{'':>{margin}} └{'─' * columns}",
        f"{'':>{margin}}  {first}{gap}{last}",
    ]


def _segment(start: tuple[float, float], end: tuple[float, float]) -> list[tuple[int, int]]:
    across, up = end[0] - start[0], end[1] - start[1]
    steps = round(max(across, abs(up))) + 1
    return [
        (round(start[0] + across * n / steps), round(start[1] + up * n / steps)) for n in range(steps + 1)
    ]
