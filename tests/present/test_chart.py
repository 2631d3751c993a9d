from datetime import date

import pytest
from rich.cells import cell_len

from t2sql.present.chart import Chart, Series, chart_of, draw
from tests.present.test_summary import KIND, KINDS, MONTH, SUM, answer, free

GAPPED = [(date(2024, 1, 1), 1), (date(2024, 2, 1), 4), (date(2024, 5, 1), 2)]


def test_time_makes_a_line_with_its_gaps():
    chart = chart_of(answer([MONTH, SUM], GAPPED))
    assert (chart.kind, chart.labels[2], chart.series[0].values) == ("line", "2024-03", (1, 4, None, None, 2))


def test_a_second_group_makes_a_line_for_each():
    rows = [(day, kind, value) for day, value in GAPPED for kind in ("oak", None)]
    assert [series.name for series in chart_of(answer([MONTH, KIND, SUM], rows)).series] == ["oak", "(none)"]


@pytest.mark.parametrize(
    "given",
    [
        answer([SUM], [(1,)]),
        answer([KIND, SUM], KINDS, truncated=True),
        answer([KIND, SUM], [(str(n), n) for n in range(31)]),
        answer([KIND, SUM], [("a", float("inf")), ("b", 1)]),
        free("kind n", [("a", 1), ("a", 2)]),
        free("kind tree_id", [("a", 1), ("b", 2)]),
    ],
)
def test_no_chart_where_none_fits(given):
    assert chart_of(given) is None


def test_bars_are_to_scale_around_zero():
    chart = chart_of(answer([KIND, SUM], [("참나무", 30), ("a\x1b", 15), ("c", -10), ("d", None)]))
    assert draw(chart, 20) == ["참나무   ██████ 30", "a\\x1b    ███ 15", "c      ██ -10", "d"]


@pytest.mark.parametrize("kind", ["bar", "line"])
@pytest.mark.parametrize(
    "values", [(1.0, 900000.5, None, 3.0), (0.0, 0.0, 0.0, 0.0), (-1.0, -2.0, -3.0, -9.0)]
)
def test_it_fits_the_terminal(kind, values):
    labels = ("first", "가" * 80, "c", "last")
    lines = draw(Chart(kind, "weight", labels, (Series("weight", values),)), 40)
    assert max(map(cell_len, lines)) <= 40
    assert "last" in lines[-1]
