"""Seeded random queries: laws that any right answer obeys, and no crash on any mix of the parts."""

import os
from random import Random

import pytest

from t2sql.errors import Stop
from t2sql.query.types import (
    Among,
    AnyOf,
    Calculation,
    Change,
    Compare,
    Earlier,
    Exists,
    Group,
    Moving,
    Not,
    Order,
    Rank,
    Rollup,
    Running,
    Share,
    Threshold,
)
from tests.conftest import TODAY
from tests.query.analysis import BAND, FIRST, NEW, RIDER_TOTAL
from tests.query.cases import BUS, DISTRICT, FARES, MARCH_TO_AUGUST, ORIGIN, TRIPS, Y2025, ZONE_A
from tests.query.shorthand import ask, by, count, each, field, has, metric, plain, total

ROUNDS = int(os.environ.get("T2SQL_TEST_ROUNDS", "24"))
FIELDS = [
    DISTRICT,
    ORIGIN,
    by("trips.mode"),
    by("legs.zone"),
    by("clubs.club_name"),
    by("riders.side"),
    by("passes.tier"),
    Group(NEW),
    Group(BAND),
]
TIMES = [
    each("year"),
    each("month"),
    each("week"),
    Group(part="quarter"),
    Group(grain="quarter", fiscal=True),
    by("trips.ended_at", grain="month"),
]
TESTS = [
    *(
        BUS,
        ZONE_A,
        Y2025,
        MARCH_TO_AUGUST,
        Exists("charges"),
        Exists("clubs", (has("clubs.club_id", ">", 1),)),
    ),
    *(
        has("riders.district", "!=", "north"),
        has("riders.is_member", "=", True),
        has("trips.ended_at", "is_null"),
    ),
    FIRST,
    Compare(RIDER_TOTAL, ">", (30,)),
    Among(field("trips.rider_id"), ask(by("trips.rider_id"), having=[Threshold(FARES, ">", 10)])),
]


def condition(random, depth=2):
    if not depth or random.random() < 0.5:
        return random.choice(TESTS)
    return random.choice((AnyOf, Not))(
        tuple(condition(random, depth - 1) for _ in range(random.randint(1, 2)))
    )


def measure(random, metrics, depth=2):
    kind = random.randrange(12) if depth else 0
    if kind < 4:
        where = [condition(random, 1)] * (random.random() < 0.2)
        plain_ones = (count("trips", *where), total("legs.km", *where), total("trips.fare", function="avg"))
        return random.choice((*plain_ones, *(metric(name, *where) for name in random.sample(metrics, 4))))
    inner = measure(random, metrics, depth - 1)
    return (
        Calculation(inner, random.choice("+-*/"), measure(random, metrics, depth - 1)),
        Share(inner, (condition(random, 0),) * random.randint(0, 1)),
        Change(inner, random.choice(("year", "month")), random.random() < 0.5),
        Rollup(random.choice(("avg", "max", "count")), inner, (random.choice(FIELDS[:3] + TIMES),)),
        Earlier(inner, random.choice(("year", "month"))),
        Running(inner, random.choice((None, None, "year"))),
        Moving(inner, 3),
        Rank(inner, tiles=random.choice((None, 2))),
    )[kind - 4]


@pytest.fixture(scope="module")
def rows(transit):
    parts = transit.current()

    def run(query):
        sql = parts.compiler.compile(query, TODAY).sql
        assert parts.checker.check(sql).verdict == "safe", sql
        return plain(parts.warehouse.run(sql).rows)

    with parts.warehouse.session():
        yield run


def test_a_condition_and_its_negation_make_the_whole(rows):
    random = Random(1)
    for _ in range(ROUNDS):
        test = condition(random)
        kept, left = (rows(ask(FARES, TRIPS, where))[0] for where in (test, Not((test,))))
        assert ((kept[0] or 0) + (left[0] or 0), kept[1] + left[1]) == (170, 8), test


def test_a_group_has_what_a_filter_on_it_gives(rows):
    random = Random(2)
    for _ in range(ROUNDS // 2):
        group, where = random.choice(FIELDS), condition(random)
        for value, fares in rows(ask(FARES, group, where)):
            if value is not None:
                assert rows(ask(total("trips.fare"), Compare(group.field, "=", (value,)), where)) == [
                    (fares,)
                ]


def test_any_mix_is_proved_and_runs_or_else_stops_before_the_warehouse(rows, transit):
    compiler = transit.current().compiler
    random, metrics, answered = Random(3), sorted(compiler.catalog.metrics), 0
    for _ in range(ROUNDS):
        measures = [measure(random, metrics) for _ in range(random.randint(1, 2))]
        groups = random.sample(FIELDS + TIMES, random.randint(0, 2))
        query = ask(
            *measures,
            *groups,
            *(condition(random, 1) for _ in range(random.randint(0, 2))),
            having=[Threshold(measure(random, metrics, 1), random.choice("<>"), 2)] * (random.random() < 0.2),
            order=[Order(measure(random, metrics, 0))] * (random.random() < 0.2),
            limit=random.choice((None, 2)),
            keep_empty=random.random() < 0.2,
            limit_per=groups[: random.randint(0, 1)],
        )
        try:
            outputs = compiler.compile(query, TODAY).outputs
            keys = sum(output.role in ("time", "group") for output in outputs)
            found = [row[:keys] for row in rows(query)]
        except Stop as stop:
            assert stop.status in ("refused", "clarify") and "MetricFlow" not in stop.reason, (
                stop.reason,
                query,
            )
        else:
            assert len(set(found)) == len(found), query
            answered += 1
    assert answered > ROUNDS / 4
