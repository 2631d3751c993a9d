"""The reading, and the reason for an empty result."""

import tomllib
from string import Formatter

import pytest

from t2sql.errors import Stop
from t2sql.query.empty import explain_empty
from t2sql.query.patterns import cohort
from t2sql.query.reading import Reader
from t2sql.query.types import Exists, Moving, Not, Order, Threshold
from t2sql.query.wording import Wording
from tests.conftest import ROOT, TODAY
from tests.query.analysis import WHEN, WHO
from tests.query.cases import (
    AVERAGE_DAYS,
    BUS,
    DEAR,
    DISTRICT,
    FARES,
    MARCH,
    ORIGIN,
    RIDER,
    TRIPS,
    Y2024,
    ZONE_A,
)
from tests.query.shorthand import ask, count, during, each, field, has, metric
from tests.query.test_compiler import CASES


@pytest.mark.parametrize(
    ("query", "language", "reading"),
    [
        (ask(FARES, each("month"), Y2024), "en", "Fares by month, from 2024-01-01 to 2024-12-31"),
        (ask(FARES, each("month"), Y2024), "ko", "월별 운임, 2024-01-01부터 2024-12-31까지"),
        (ask(TRIPS, ORIGIN, BUS), "en", "Number of trips by station name (origin), where trip mode is 'bus'"),
        (ask(FARES, *RIDER, order=[Order(FARES)], limit=3), "en", "Fares by rider name, bottom 3 by fares"),
        (
            ask(count("trips"), Not((Exists("legs", (ZONE_A,)),))),
            "en",
            "Number of trips, with no legs (leg zone is 'a')",
        ),
        (
            ask(FARES, cohort(WHO, WHEN, "year")),
            "en",
            "Fares by year of cohort; cohort is earliest started at of each rider id",
        ),
        (ask(Moving(FARES, 3), each("month")), "ko", "월별 운임의 3개 기간 이동평균"),
        (ask(AVERAGE_DAYS), "en", "Average days from rider joined on to started at"),
        (ask(AVERAGE_DAYS), "ko", "Rider의 joined on부터 started at까지의 일수 평균"),
        (ask(TRIPS, DEAR), "en", "Number of trips, where trip fare is above the overall average fare"),
        (ask(TRIPS, DEAR), "ko", "Trips 수, 조건: trip의 fare가 전체 fare 평균 초과"),
        (ask(DISTRICT, having=[Threshold(FARES, ">", 5)]), "ko", "District 목록, 집계 조건: 운임이 5 초과"),
    ],
)
def test_reading(transit, query, language, reading):
    assert transit.current().compiler.compile(query, TODAY, language).reading == reading


@pytest.mark.parametrize("language", ["en", "ko"])
def test_different_queries_read_differently(transit, language):
    queries = {query for query, _ in CASES.values()}
    reader = Reader(transit.current().catalog, language)
    assert len(set(map(reader.query, queries))) == len(queries)


def test_both_languages_fill_in_the_same_things():
    def slots(data):
        if isinstance(data, dict):
            return {key: slots(value) for key, value in data.items()}
        return {name.partition(".")[0] for _, name, _, _ in Formatter().parse(data) if name}

    files = (ROOT / "t2sql/query/wording" / f"{language}.toml" for language in ("en", "ko"))
    english, korean = (slots(tomllib.loads(file.read_text("utf-8"))) for file in files)
    del korean["claim"]  # The checker words its claims in English itself.
    assert english == korean


@pytest.mark.parametrize(
    ("word", "particle", "joined"),
    [
        ("매출", "은", "매출은"),
        ("수", "은", "수는"),
        ("매출", "으로", "매출로"),
        ("30", "으로", "30으로"),
        ("12", "이", "12가"),
    ],
)
def test_korean_particles(word, particle, joined):
    assert Wording("ko").format_field(word, particle) == joined


@pytest.mark.parametrize(
    ("query", "words"),
    [
        (ask(FARES, has("trips.mode", "=", "Bus")), ["trip mode is 'Bus'", "'bus', 'rail'"]),
        (
            ask(FARES, during("2020-01-01", "2021-01-01")),
            ["2020-01-01 to 2020-12-31", "2024-02-10 to 2025-06-01"],
        ),
        (ask(FARES, DISTRICT, MARCH, BUS), ["2024-03-01 to 2024-03-31", "conditions (trip mode is 'bus')"]),
        (ask(metric("settled_fares"), MARCH), ["ended at runs from 2024-02-10"]),
        (ask(has("trips.fare", ">", 100), rows_of="trips"), ["fare is above 100", "from 5 to 60"]),
        (ask(DISTRICT, having=[Threshold(FARES, ">", 500)]), ["fares is above 500", "to 100"]),
        (ask(FARES, Exists("legs", (has("legs.km", ">", 9),))), ["with legs (leg km is above 9)"]),
        (ask(metric("northern_fares"), has("trips.rider_id", "=", 2)), ["no value for northern fares"]),
    ],
)
def test_an_empty_result_says_why(transit, query, words):
    answer = transit.run(query)
    assert answer.status == "empty"
    assert [each for each in words if each not in answer.summary] == [], answer.summary


def test_a_listed_null_is_not_an_empty_result(transit):
    answer = transit.run(ask(has("trips.trip_id", "=", 4), rows_of="trips", columns=[field("trips.mode")]))
    assert (answer.status, answer.rows) == ("answered", [(None,)])


def test_a_refused_look_costs_only_the_explanation(transit):
    def too_dear(sql):
        raise Stop("blocked", "cost", "Too dear.")

    assert explain_empty(ask(FARES, MARCH, BUS), transit.current().compiler, TODAY, too_dear) is None
