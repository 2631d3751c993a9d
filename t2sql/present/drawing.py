"""A chart, drawn for a terminal."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise

from t2sql.present.chart import Chart
from t2sql.present.shape import value_text
from t2sql.query.compiled import Output
from t2sql.text import one_line

_HEIGHT = 8
_EIGHTHS = " ▏▎▍▌▋▊▉"
_DOTS = ((0x40, 0x04, 0x02, 0x01), (0x80, 0x20, 0x10, 0x08))  # of a Braille cell: by column, bottom first
_SHADES = "·░▒▓█"


def draw(chart: Chart, width: int) -> list[str]:
    """The lines of text; none for several lines, which can't be told apart without colour."""
    if chart.kind == "line":
        return _draw_line(chart, width) if len(chart.series) == 1 else []
    return {"heatmap": _draw_heatmap, "waterfall": _draw_waterfall}.get(chart.kind, _draw_bars)(chart, width)


def _text(chart: Chart, value: float | None) -> str:
    return "" if value is None else value_text(value, Output("", "", "measure", fraction=chart.fraction))


def _draw_bars(chart: Chart, width: int) -> list[str]:
    values = chart.series[0].values
    texts = [_text(chart, value) for value in values]
    labels, room = _labels_and_room(chart.labels, max(map(len, texts)), width)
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
        lines.append(f"{label} {bar} {text}".rstrip())
    return lines


def _draw_line(chart: Chart, width: int) -> list[str]:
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
    gap = " " * max(columns - _width(first) - _width(last), 1)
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


def _draw_waterfall(chart: Chart, width: int) -> list[str]:
    """The two totals are marks and not bars, because the axis need not start at 0."""
    start, *steps, end = (value or 0.0 for value in chart.series[0].values)
    levels = list(accumulate(steps, initial=start))
    texts = [
        _text(chart, start),
        *("+" * (step > 0) + _text(chart, step) for step in steps),
        _text(chart, end),
    ]
    labels, room = _labels_and_room(chart.labels, max(map(len, texts)), width)
    low = min(levels)
    places = [round((level - low) * (room - 1) / ((max(levels) - low) or 1)) for level in levels]
    bars = [
        " " * min(one, other) + ("█" if step > 0 else "░" if step else "┊") * max(abs(other - one), 1)
        for (one, other), step in zip(pairwise(places), steps, strict=True)
    ]
    bars = [" " * places[0] + "┃", *bars, " " * places[-1] + "┃"]
    figure_width = max(map(len, texts))
    return [
        f"{label} {bar:<{room}} {text:>{figure_width}}"
        for label, bar, text in zip(labels, bars, texts, strict=True)
    ]


def _draw_heatmap(chart: Chart, width: int) -> list[str]:
    """Each cell is a shade, with its figure where there is room. Columns that don't fit are left off."""
    known = [value for series in chart.series for value in series.values if value is not None]
    low, high = min([0.0, *known]), max([0.0, *known])
    names, _ = _labels_and_room([series.name for series in chart.series], 0, width)
    margin = _width(names[0])
    cell = max(*map(len, chart.labels), *(len(_text(chart, value)) + 1 for value in known)) + 1
    with_figures = margin + cell * len(chart.labels) <= width
    cell = cell if with_figures else max(2, *map(len, chart.labels)) + 1
    shown = max((width - margin - 1) // cell, 1) if not with_figures else len(chart.labels)

    def drawn(value: float | None) -> str:
        if value is None:
            return " " * cell
        shade = _SHADES[math.ceil((value - low) / ((high - low) or 1) * (len(_SHADES) - 1))]
        return f" {shade}{_text(chart, value):>{cell - 2}}" if with_figures else " " + shade * (cell - 1)

    head = " " * margin + "".join(f"{label:>{cell}}" for label in chart.labels[:shown])
    rows = [
        (name + "".join(map(drawn, series.values[:shown]))).rstrip()
        for name, series in zip(names, chart.series, strict=True)
    ]
    legend = f"{_text(chart, low)} {_SHADES} {_text(chart, high)}"
    return [
        one_line(chart.title),
        head + "…" * (shown < len(chart.labels)),
        *rows,
        " " * (margin + 1) + legend,
    ]


def _labels_and_room(labels: Sequence[str], figure_width: int, width: int) -> tuple[list[str], int]:
    """The labels, cut or padded to one width, and the room that is left for bars."""
    from rich.cells import set_cell_size

    lines = list(map(one_line, labels))
    size = min(max(map(_width, lines)), width // 3)
    cut = [line if _width(line) <= size else set_cell_size(line, size - 1) + "…" for line in lines]
    return [set_cell_size(line, size) for line in cut], max(min(width - size - figure_width - 3, 50), 5)


def _width(text: str) -> int:
    from rich.cells import cell_len

    return cell_len(text)
