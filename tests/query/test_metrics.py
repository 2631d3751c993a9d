"""Every kind of metric against hand-written SQL, and every number of its summary against the rows."""

import re
from datetime import date, timedelta

import pytest
from dateutil.relativedelta import relativedelta

import t2sql
from t2sql.query.types import Order, Period
from tests.conftest import TODAY
from tests.query import ledger as project
from tests.query.shorthand import ask, by, during, each, has, metric, plain

MONTHS = [date(2024, 1, 1) + relativedelta(months=n) for n in range(18)]
REGIONS = {"east": "region = 'east'", "west": "region = 'west'", None: "region is null"}
# By month, these stand on the last day that has a value, which need not be the month's last.
WINDOWED = ("recent_payers",)


@pytest.fixture(scope="module")
def ledger(build_project):
    pipeline = t2sql.load(build_project(project.files(), "run"), settings={"today": TODAY})
    with pipeline.current().warehouse.session():
        yield pipeline


def by_hand(ledger, name, cells):
    """A value for each (start, end, condition)."""

    def select(start, end, condition):
        sql = re.sub(r"within\((.*?)\)", rf"\1 >= '{start}' and \1 < '{end}'", project.BY_HAND[name])
        sql = sql.replace("$day", f"date '{min(end - timedelta(1), TODAY)}'")
        rows = f"left join buyers using (buyer_id) where {condition}"
        groups = f"b as (from buyers where {condition}), s as (from sales {rows}), w as (from wallets {rows})"
        return f"(with {groups} select ({sql}))"

    return plain(ledger.workspace.probe("select " + ", ".join(select(*cell) for cell in cells)))[0]


def assert_same(answer, expected):
    """A group with nothing in it may be left out."""
    assert answer.ok, answer.summary
    found = {row[0]: row[1] for row in plain(answer.rows)}
    for key, value in expected.items():
        assert found[key] == value if key in found else not value, (key, answer.sql)
    assert_summary_follows_rows(answer)


def assert_summary_follows_rows(answer):
    values = [float(row[1]) for row in answer.rows if row[1] is not None]
    figures = [*values, sum(values), values.count(max(values, default=0))]
    fractions = [*values, *(a / b - 1 for a in values for b in values if b)]
    fractions += [max(values) / sum(values)] if sum(values) else []
    prose = re.sub(r"\d{4}-\d\d(-\d\d)?", "", answer.summary) if answer.status == "answered" else ""
    for digits, sign in re.findall(r"(-?\d[\d,]*(?:\.\d+)?)(%?)", prose):
        said = float(digits.replace(",", ""))
        allowed = [100 * each for each in fractions] if sign else figures
        assert any(abs(said - each) < (0.051 if sign else 0.0051) for each in allowed), answer.summary


@pytest.mark.parametrize("name", project.BY_HAND)
def test_by_month(ledger, name):
    values = by_hand(ledger, name, [(day, day + relativedelta(months=1), "true") for day in MONTHS])
    expected = {str(day): v for day, v in zip(MONTHS, values, strict=True) if v or name not in WINDOWED}
    answer = ledger.run(ask(metric(name), each("month")))
    assert_same(answer, expected)
    if overall := re.match(r"Overall, [a-z ]+ is ([\d,.]+)\.", answer.summary):
        assert float(overall[1].replace(",", "")) == plain(ledger.run(ask(metric(name))).rows)[0][0]


@pytest.mark.parametrize("name", project.BY_HAND)
def test_by_a_parent_in_a_period(ledger, name):
    start, end = date(2024, 3, 31), date(2025, 3, 31)
    values = by_hand(ledger, name, [(start, end, condition) for condition in REGIONS.values()])
    answer = ledger.run(ask(metric(name), by("buyers.region"), Period(start, end)))
    assert_same(answer, dict(zip(REGIONS, values, strict=True)))


def test_the_lowest_rate_may_be_zero(ledger):
    rate = metric("web_share")
    answer = ledger.run(ask(rate, each("month"), during("2024-04-01", None), order=[Order(rate)], limit=1))
    assert plain(answer.rows) == [("2024-06-01", 0)]


def test_a_monthly_metric_has_no_half_months(ledger):
    half = ask(metric("goal"), during("2024-01-01", "2024-02-15"))
    assert ledger.run(half, today=date(2024, 2, 14)).rows == [(30,)]
    assert "must end with a month" in ledger.run(half).summary
    assert ledger.run(ask(metric("goal"), during("2024-01-15", "2024-02-15"))).status == "refused"


def test_a_conversion_to_the_same_measure_is_refused(ledger):
    """MetricFlow's SQL divides one column by itself."""
    assert "a measure of its own" in ledger.run(ask(metric("repeat_rate"))).summary


def test_a_running_count_of_nothing_is_zero(ledger):
    query = ask(metric("recent_payers"), has("buyers.region", "=", "west"), during(None, "2024-06-01"))
    assert ledger.run(query).rows == [(0,)]
