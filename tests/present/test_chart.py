from dataclasses import replace
from datetime import date

import pytest
from rich.cells import cell_len

from t2sql.present.chart import Chart, Series, chart_of
from t2sql.present.drawing import draw
from t2sql.present.summary import summarize
from t2sql.query.compiled import Output
from t2sql.query.types import MetricRef, Order, Query
from tests.present.test_summary import KIND, KINDS, MONTH, RATE, SUM, WEIGHT, answer, free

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


@pytest.mark.parametrize("kind", ["bar", "line", "histogram", "waterfall"])
@pytest.mark.parametrize(
    "values", [(1.0, 900000.5, None, 3.0), (0.0, 0.0, 0.0, 0.0), (-1.0, -2.0, -3.0, -9.0)]
)
def test_it_fits_the_terminal(kind, values):
    labels = ("first", "가" * 80, "c", "last")
    lines = draw(Chart(kind, "weight", labels, (Series("weight", values),)), 40)
    assert max(map(cell_len, lines)) <= 40
    assert "last" in lines[-1]


def test_the_chart_and_the_summary_show_the_measure_that_is_sorted_by():
    other = MetricRef("yield")
    query = Query((WEIGHT, other), order=(Order(other, descending=True),))
    given = answer([KIND, SUM, RATE], [("oak", 1, 0.9), ("ash", 5, 0.2)], query)
    assert (chart_of(given).title, chart_of(given).series[0].values) == ("yield", (0.9, 0.2))
    assert "highest yield" in summarize(given)


def test_a_distribution_is_a_histogram_with_its_empty_bands():
    band = Output("band", "height", "group", bucket=True, bucket_width=2.5)
    chart = chart_of(answer([band, SUM], [(7.5, 1), (0, 4), (None, 2), (2.5, 9)]))
    assert (chart.kind, chart.series[0].values) == ("histogram", (4, 9, 0, 1, 2))
    assert chart.labels == ("0 to <2.50", "2.50 to <5", "5 to <7.50", "7.50 to <10", "(none)")
    named = chart_of(
        answer([replace(band, bucket_width=None), SUM], [("<5", 1), ("5 to <10", 4), ("10+", 2)])
    )
    assert (named.kind, named.labels) == ("histogram", ("<5", "5 to <10", "10+"))


def test_a_cohort_is_a_heat_map():
    january, february = date(2024, 1, 1), date(2024, 2, 1)
    age = Output("age", "months since planting", "group", elapsed="month")
    rows = [(february, 0, 1.0), (january, 0, 1.0), (january, 2, 0.2), (february, 1, 0.6)]
    chart = chart_of(answer([MONTH, age, RATE], rows))
    assert (chart.kind, chart.labels) == ("heatmap", ("0", "1", "2"))
    assert chart.series == (Series("2024-01", (1, None, 0.2)), Series("2024-02", (1, 0.6, None)))
    assert draw(chart, 80)[2:4] == ["2024-01 █100.0%         ░ 20.0%", "2024-02 █100.0% ▓ 60.0%"]
    assert draw(chart, 24)[2:4] == ["2024-01 ██    ░░", "2024-02 ██ ▓▓"]


def test_a_waterfall_steps_from_one_total_to_the_other():
    chart = Chart("waterfall", "weight", ("old", "oak", "ash", "new"), (Series("weight", (100, 8, -2, 106)),))
    assert draw(chart, 18) == [
        "old ┃         100",
        "oak ████████   +8",
        "ash       ░░   -2",
        "new       ┃   106",
    ]
