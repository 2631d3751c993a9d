"""Time as the business keeps it: zones, weeks, fiscal years and versions."""

from dataclasses import replace
from datetime import date, timedelta

import pytest

import t2sql
from t2sql.errors import Stop
from t2sql.files import Cache
from t2sql.query.coverage import covered
from t2sql.query.fiscal import ByMonths, FiscalTable, read_fiscal_years
from t2sql.query.types import Change, Exists, Fiscal, Group, Moving, Period, Rollup
from tests.conftest import TODAY
from tests.query.analysis import MONTH, TAPS
from tests.query.cases import FARES, TRIPS, Y2024
from tests.query.shorthand import ask, by, count, during, each, has, metric, plain, total
from tests.query.test_compiler import compiler_for

TABLE = FiscalTable("dates", "day", "fiscal_year", "fiscal_quarter")
TIER, GOLD = by("passes.tier"), has("passes.tier", "=", "gold")


def with_settings(pipeline, **settings):
    return t2sql.load(pipeline.current().project.root, settings={"today": TODAY, **settings})


def rows_of(pipeline, query):
    answer = pipeline.run(query)
    assert (answer.status, answer.verdict) == ("answered", "safe"), (answer.summary, answer.findings)
    return plain(answer.rows)


@pytest.mark.parametrize(
    ("zone", "scans", "hour"), [("UTC", 2, 2), ("America/Los_Angeles", 2, 19), ("Asia/Seoul", 1, 11)]
)
def test_the_reporting_zone_decides_days_and_hours(on_engine, zone, scans, hour):
    pipeline = with_settings(on_engine, timezone=zone)
    answer = pipeline.run(ask(count("scans"), during("2024-04-09", "2024-04-10")))
    assert answer.rows == [(scans,)]
    assert zone in " ".join(answer.notes)
    assert rows_of(
        pipeline, ask(Group(by("scans.scanned_at").field, part="hour"), has("scans.scan_id", "=", 1))
    ) == [(hour,)]
    free = pipeline.run("select count(*) from scans where cast(scanned_at as date) = date '2024-04-09'")
    keeps_zone = pipeline.current().catalog.dialect == "trino"  # The scans were stored in UTC.
    assert free.rows == [(2 if keeps_zone else scans,)]
    assert ("that it was stored in" in " ".join(free.notes)) == keeps_zone
    assert zone in " ".join(free.notes)
    is_spark = pipeline.current().catalog.dialect == "spark"  # where every TIMESTAMP is an instant
    assert (zone in " ".join(pipeline.run(ask(TRIPS, Y2024)).notes)) == is_spark


@pytest.mark.parametrize(
    ("adapter", "words"),
    [
        ("trino", "Asia/Seoul"),
        ("athena", "Asia/Seoul"),
        ("snowflake", "TIMESTAMPLTZ"),
    ],
)
def test_values_that_keep_their_own_zone_are_converted(transit, adapter, words):
    compiler = compiler_for(transit.current().catalog, adapter, timezone="Asia/Seoul")
    assert words in compiler.compile(ask(count("scans"), each("day")), TODAY).sql


def test_weeks_start_on_the_day_that_is_set(on_engine):
    pipeline, spring = with_settings(on_engine, week_start="sunday"), during("2024-03-01", "2024-05-01")
    assert rows_of(pipeline, ask(FARES, each("week"), spring)) == [("2024-03-31", 60)]
    assert rows_of(pipeline, ask(metric("filled_fares"), each("week"), spring)) == [("2024-03-31", 60)]
    assert pipeline.run(ask(metric("fares_ytd"), each("week"))).status == "refused"


@pytest.mark.parametrize(("named_for", "year"), [("end", 2025), ("start", 2024)])
def test_the_setting_beats_the_calendar_table(transit, named_for, year):
    pipeline = with_settings(transit, fiscal_year_start=9, fiscal_year_named_for=named_for)
    assert rows_of(pipeline, ask(FARES, Group(part="year", fiscal=True))) == [(year - 1, 75), (year, 95)]
    quarters = rows_of(pipeline, ask(FARES, Group(grain="quarter", fiscal=True), Period(fiscal=Fiscal(year))))
    assert quarters == [("2024-09-01", 7), ("2024-12-01", 20), ("2025-03-01", 60), ("2025-06-01", 8)]


def test_the_reading_gives_a_fiscal_period_its_dates(transit):
    reading = transit.run(ask(FARES, Period(fiscal=Fiscal(2024, (1,))))).reading
    assert reading == "Fares, in Q1 of fiscal 2024 (from 2023-04-01 to 2023-06-30)"


def test_no_fiscal_year_is_guessed(shop_catalog):
    models = {name: model for name, model in shop_catalog.models.items() if not model.is_time_spine}
    no_calendar = replace(shop_catalog, models=models, cache=Cache())
    with pytest.raises(Stop, match="fiscal_year_start"):
        compiler_for(no_calendar, "duckdb").compile(
            ask(metric("revenue"), Period(fiscal=Fiscal(2024))), TODAY
        )


def quarters(starts, label=lambda year: year, first=(2024, 1)):
    """The rows that the calendar's query gives."""
    numbers = (divmod(first[1] - 1 + at, 4) for at in range(len(starts)))
    return [
        (label(first[0] + years), f"Q{number + 1}", start, end - timedelta(1))
        for (years, number), start, end in zip(numbers, starts, starts[1:], strict=False)
    ]


@pytest.mark.parametrize(
    "label",
    [int, float, lambda y: f"FY{y % 100}", lambda y: f"{y - 1}-{y % 100}", lambda y: date(y - 1, 7, 1)],
)
def test_a_table_may_name_its_years_in_many_ways(label):
    starts = [date(2024, 2, 14), date(2024, 4, 1), date(2024, 7, 1), date(2024, 10, 1), date(2024, 10, 9)]
    assert read_fiscal_years([TABLE], lambda _: quarters(starts, label, (2024, 3))) == ByMonths(7, 1)


def test_tables_that_disagree_stop_the_question():
    def read(query):
        month = 1 if query.groups[0].field.model == "dates" else 2
        return quarters([date(2024, month + 3 * at, 1) for at in range(4)], first=(2024, 3))

    with pytest.raises(Stop, match="different fiscal years"):
        read_fiscal_years([TABLE, TABLE._replace(model="other_dates")], read)


def test_a_calendar_of_whole_weeks(on_engine):
    pipeline, starts = (
        with_settings(on_engine),
        [date(2024, 3, 3) + timedelta(weeks=13 * at) for at in range(9)],
    )
    pipeline.current().compiler.calendar.fiscal = read_fiscal_years([TABLE], lambda _: quarters(starts))
    quarter = Group(grain="quarter", fiscal=True)
    assert rows_of(pipeline, ask(FARES, Group(part="year", fiscal=True))) == [
        (2024, 92),
        (2025, 68),
        (None, 10),
    ]
    assert rows_of(pipeline, ask(FARES, quarter, Period(fiscal=Fiscal(2024, (2, 3))))) == [
        ("2024-06-02", 5),
        ("2024-09-01", 7),
    ]
    assert rows_of(pipeline, ask(Rollup("avg", TAPS, (quarter,)))) == [(91,)]
    assert "differ in length" in pipeline.run(ask(Change(FARES, "quarter"), quarter)).summary
    assert "do not reach" in pipeline.run(ask(FARES, Period(fiscal=Fiscal(2030)))).summary


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        (ask(FARES, TIER), [("gold", 90), (None, 62), ("basic", 18)]),
        (ask(total("trips.fare"), GOLD), [(90,)]),
        (ask(total("legs.km"), TIER), [("gold", 11), ("basic", 4)]),
        (ask(TRIPS, Exists("passes", (GOLD,))), [(2,)]),
        (ask(count("riders"), TIER), [(None, 2), ("basic", 1), ("gold", 1)]),
        (ask(count("riders"), Exists("passes", (has("passes.tier", "=", "basic"),))), [(2,)]),
    ],
)
def test_a_row_takes_the_version_of_its_time(on_engine, query, rows):
    assert rows_of(on_engine, query) == rows


@pytest.fixture(scope="module")
def members(build_project):
    snapshot = """{% snapshot plans %}
        {{ config(unique_key='member_id', strategy='timestamp', updated_at='changed_at') }}
        select 1 as member_id, 'pro' as plan, timestamp '2024-03-01 12:00:00' as changed_at
        {% endsnapshot %}"""
    visits = """select * from (values
        (1, 1, timestamp '2024-03-01 11:00:00'), (2, 1, timestamp '2024-03-01 12:00:00'))
        as rows (visit_id, member_id, visited_at)"""
    regions = """{{ config(meta={'t2sql': {'grain': ['member_id', 'valid_from']}}) }}
        select * from (values
            (1, 'east', date '2024-01-01', date '2024-06-01'), (1, 'west', date '2024-02-01', null))
        as rows (member_id, region, valid_from, valid_to)"""
    files = {"snapshots/plans.sql": snapshot, "models/visits.sql": visits, "models/regions.sql": regions}
    return t2sql.load(build_project(files, "build"))


def test_a_snapshot_is_joined_as_of_the_event(members):
    assert rows_of(members, ask(count("visits"), by("plans.plan"))) == [("pro", 1), (None, 1)]


def test_versions_that_overlap_stop_the_answer(members):
    assert members.run(ask(total("visits.visit_id"), by("regions.region"))).status == "blocked"
    assert members.run(ask(count("visits"), has("regions.region", "not_null"))).status == "blocked"


def test_a_hidden_period_gives_one_figure(transit):
    query = ask(Moving(TAPS, 2), Group(grain="month", hidden=True), during("2024-05-01", "2024-06-01"))
    assert rows_of(transit, query) == [(30.5,)]


def test_the_days_that_the_data_covers(transit):
    query = transit.current().compiler.compile(ask(TAPS, MONTH), TODAY).coverage
    assert covered(transit.run(query).rows[0]) == Period(date(2024, 2, 17), date(2025, 4, 14))


@pytest.mark.parametrize(
    ("parts", "incomplete"),
    [
        ((FARES, Group(part="year", fiscal=True)), ["Fiscal year 2024", "Fiscal year 2026"]),
        ((TAPS, Group(part="year")), ["Year 2024", "Year 2025"]),
        ((FARES, Group(part="year", fiscal=True), during("2024-04-01", "2025-02-01")), ["Fiscal year 2025"]),
        ((FARES, Group(part="year", fiscal=True), during("2024-04-01", "2025-04-01")), []),
    ],
)
def test_a_year_that_is_shown_by_its_number_is_marked_if_incomplete(transit, parts, incomplete):
    sentences = transit.run(ask(*parts)).summary.rstrip(".").split(". ")
    assert [it.removesuffix(" is incomplete") for it in sentences if "incomplete" in it] == incomplete
