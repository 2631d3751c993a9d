"""An analyst's queries on the transit project, with rows that were worked out from its tables."""

from dataclasses import replace
from decimal import Decimal

from t2sql.query import patterns
from t2sql.query.types import (
    Arithmetic,
    Buckets,
    Calculation,
    Case,
    Change,
    Compare,
    Earlier,
    Exists,
    Field,
    Fiscal,
    Group,
    Labels,
    Moving,
    Not,
    Order,
    Per,
    Period,
    Position,
    Query,
    Rank,
    Rollup,
    Running,
    Share,
    Since,
    Stage,
    Threshold,
    Today,
)
from tests.query.cases import BUS, DISTRICT, FARES, RIDER, TRIPS, Y2024, Y2025
from tests.query.shorthand import aggregate, ask, by, count, during, each, field, has, metric, total

WHO, WHEN, FARE, TRIP = (field(f"trips.{name}") for name in ("rider_id", "started_at", "fare", "trip_id"))
MONTH, QUARTER, YEAR, MODE = each("month"), each("quarter"), each("year"), by("trips.mode")
SPRING, TAPS = during("2024-04-01", "2024-07-01"), count("taps")
MONDAYS, FROM_MID_MARCH = Compare(WHEN, "=", (1,), "weekday"), Compare(WHEN, ">=", ("2024-03-15",))
DAILY = Rollup("avg", FARES, (each("day"),), keep_empty=True)
FIRST, NEW = patterns.nth_event(WHO, WHEN), patterns.new_or_returning(WHO, WHEN)
BAND = Field("trips", formula=Buckets(FARE, (10, 12, 30)))
RIDER_TOTAL = Field("riders", formula=Per(FARES))
SPEND = Stage("spend", ask(FARES, TRIPS, Group(WHO), has("trips.rider_id", "not_null")), ("who", "paid", "n"))
MONTHLY, PAID = Stage("monthly", ask(FARES, MONTH), ("month", "paid")), total("monthly.paid")
ORIGIN = by("stations.station_name", "trips.origin_id")


def trips(*columns, where=()):
    return Query(rows_of="trips", columns=(TRIP, *columns), where=where)


def age(unit, completed=False):
    return replace(WHEN, since=Since(field("riders.joined_on"), unit, completed))


FORMULAS = {
    "arithmetic on a row": (
        ask(aggregate("sum", Field("trips", formula=Arithmetic(Arithmetic(FARE, "+", 1), "/", 4)))),
        [(44.5,)],
    ),
    "a named formula is a column": (
        ask(
            total("trips.twice"),
            Compare(Field("trips", "twice", formula=Arithmetic(FARE, "*", 2)), ">", (50,)),
        ),
        [(240,)],
    ),
    "a constant beside a measure": (
        ask(Calculation(Calculation(FARES, "*", Decimal("0.1")), "-", TRIPS)),
        [(9,)],
    ),
    "bands include their lower end, and sort by it": (
        ask(TRIPS, Group(BAND)),
        [("under 10", 3), ("10 to under 12", 1), ("12 to under 30", 1), ("30 or more", 3)],
    ),
    "bands of one width, with the empty ones": (
        ask(FARES, Group(Field("trips", formula=Buckets(FARE, width=20))), keep_empty=True),
        [(0, 30), (20, 80), (40, 0), (60, 60)],
    ),
    "a value on an edge that floats can't hold": (
        ask(TRIPS, Group(Field("trips", formula=Buckets(Arithmetic(FARE, "/", 100), width=Decimal("0.1"))))),
        [(0, 3), (0.1, 1), (0.2, 1), (0.3, 2), (0.6, 1)],
    ),
    "labels that look at children": (
        ask(FARES, Group(Field("trips", formula=Labels((Case("charged", (Exists("charges"),)),), "free")))),
        [("free", 110), ("charged", 60)],
    ),
    "a missing parent has no label": (
        ask(
            FARES,
            Group(
                Field("riders", formula=Labels((Case("in", (has("riders.is_member", "=", True),)),), "out"))
            ),
        ),
        [("in", 100), ("out", 58), (None, 12)],
    ),
    "calendar and completed units": (
        trips(
            age("week"),
            age("month"),
            age("month", True),
            age("quarter"),
            age("year"),
            age("year", True),
            where=(has("trips.rider_id", "=", 2),),
        ),
        [(3, 4, 1, 0, 1, 0, 0), (8, 64, 15, 14, 5, 1, 1)],
    ),
    "a night is a calendar day, but no completed one": (
        trips(
            *(replace(field("trips.ended_at"), since=Since(WHEN, "day", whole)) for whole in (False, True)),
            where=(has("trips.trip_id", "=", 4),),
        ),
        [(4, 1, 0)],
    ),
    "days until today": (ask(aggregate("min", Field("trips", since=Since(WHEN), formula=Today()))), [(14,)]),
    "a rider with no trips has paid 0": (
        Query(rows_of="riders", columns=(field("riders.rider_id"), RIDER_TOTAL)),
        [(1, 100), (2, 38), (3, 20), (4, 0)],
    ),
    "a row's measure ignores the query's period": (
        ask(FARES, Y2025, Compare(RIDER_TOTAL, ">", (30,))),
        [(68,)],
    ),
    "percentiles interpolate": (
        ask(aggregate("percentile", FARE, percentile=Decimal("0.9")), aggregate("median", FARE), TRIPS, YEAR),
        [("2024-01-01", 30, 10, 5), ("2025-01-01", 52, 20, 3)],
    ),
    "a percentile of totals": (ask(Rollup("percentile", FARES, (Group(WHO),), Decimal("0.25"))), [(16.75,)]),
}
SEQUENCES = {
    "first rows, of which no owner has none": (trips(where=(FIRST,)), [(1,), (3,), (5,), (6,)]),
    "first of all time, not of the period": (ask(FARES, FIRST, Y2025), [(20,)]),
    "first among some": (
        trips(where=(patterns.nth_event(WHO, WHEN, where=(has("trips.mode", "=", "rail"),)),)),
        [(2,), (6,)],
    ),
    "latest rows": (trips(where=(patterns.nth_event(WHO, WHEN, latest=True),)), [(5,), (6,), (7,), (8,)]),
    "the key breaks a tie": (
        trips(where=(Compare(Field("trips", formula=Position(by=FARE, descending=True)), "=", (2,)),)),
        [(3,)],
    ),
    "the legs of first trips": (ask(total("legs.km"), FIRST), [(4,)]),
    "time between": (
        ask(aggregate("avg", patterns.time_between(WHO, WHEN)), DISTRICT),
        [("south", 426), ("north", 199.5), (None, None)],
    ),
    "new and returning": (ask(FARES, Group(NEW)), [("returning", 98), ("new", 67), (None, 5)]),
    "new in the year": (
        ask(FARES, YEAR, Group(patterns.new_or_returning(WHO, WHEN, "year")), Y2025),
        [("2025-01-01", "returning", 68), ("2025-01-01", "new", 20)],
    ),
    "retention": (
        patterns.retention(WHO, WHEN, "year"),
        [("2024-01-01", 0, 1), ("2024-01-01", 1, 0.6667), ("2025-01-01", 0, 1)],
    ),
    "retention counts those who never came": (
        patterns.retention(WHO, WHEN, "year", field("riders.joined_on")),
        [("2024-01-01", 0, 1), ("2024-01-01", 1, 1), ("2025-01-01", 0, 0.5)],
    ),
    "a cohort's running total": (
        ask(Running(FARES), YEAR, patterns.cohort(WHO, WHEN, "year"), has("trips.rider_id", "<", 4)),
        [
            ("2024-01-01", "2024-01-01", 70),
            ("2025-01-01", "2024-01-01", 138),
            ("2025-01-01", "2025-01-01", 20),
        ],
    ),
    "a funnel keeps its order": (
        patterns.funnel("riders", [(WHEN, (has("trips.mode", "=", "rail"),)), (WHEN, (BUS,))]),
        [(2, 0)],
    ),
    "a funnel from a sign-up": (
        patterns.funnel("riders", [(field("riders.joined_on"), ()), (WHEN, (BUS,)), (WHEN, ())]),
        [(4, 2, 2)],
    ),
}
WINDOWS = {
    "running from the period's start": (
        ask(Running(FARES), QUARTER, during("2024-04-01", "2025-04-01")),
        [("2024-04-01", 30), ("2024-07-01", 42), ("2025-01-01", 122)],
    ),
    "year to date reaches back": (
        ask(Running(FARES, "year"), QUARTER, during("2024-04-01", "2025-04-01")),
        [("2024-04-01", 70), ("2024-07-01", 82), ("2025-01-01", 80)],
    ),
    "running in each group": (
        ask(Running(TRIPS), YEAR, MODE, has("trips.mode", "not_null")),
        [
            ("2024-01-01", "bus", 3),
            ("2024-01-01", "rail", 1),
            ("2025-01-01", "bus", 4),
            ("2025-01-01", "rail", 3),
        ],
    ),
    "running totals with different gaps": (
        ask(
            Calculation(Running(FARES), "-", Running(metric("fares", BUS))),
            MONTH,
            during("2024-02-01", "2024-05-01"),
        ),
        [("2024-02-01", 0), ("2024-03-01", 30), ("2024-04-01", 30)],
    ),
    "running share, largest first": (
        ask(FARES, Running(Share(FARES)), MODE),
        [("rail", 110, 0.6471), ("bus", 55, 0.9706), (None, 5, 1)],
    ),
    "moving reaches back, and counts empty months": (
        ask(FARES, Moving(FARES, 3), MONTH, SPRING),
        [("2024-04-01", 30, 23.3333), ("2024-05-01", None, 20), ("2024-06-01", None, 10)],
    ),
    "moving needs whole periods": (
        ask(Moving(TAPS, 2, "sum"), MONTH, during("2024-02-01", "2024-05-15")),
        [("2024-02-01", None), ("2024-03-01", None), ("2024-04-01", 61), ("2024-05-01", None)],
    ),
    "rank of a moving average": (
        ask(Rank(Moving(FARES, 3)), MONTH, SPRING),
        [("2024-04-01", 1), ("2024-05-01", 2), ("2024-06-01", 3)],
    ),
    "ties share a rank": (
        ask(Rank(FARES), Group(TRIP), having=[Threshold(Rank(FARES), "<=", 3)]),
        [(7, 1), (2, 2), (3, 2)],
    ),
    "the top half": (ask(Share(FARES, (patterns.among_top(WHO, FARES, 50, percent=True),))), [(0.8118,)]),
    "the top one": (ask(Share(FARES, (patterns.among_top(WHO, FARES, 1),))), [(0.5882,)]),
    "a year earlier": (
        ask(FARES, Earlier(FARES, "year"), QUARTER, Y2025),
        [("2025-01-01", 80, 40), ("2025-04-01", 8, 30)],
    ),
    "last year's running total": (
        ask(Running(FARES), Earlier(Running(FARES), "year"), QUARTER, Y2025),
        [("2025-01-01", 80, 40), ("2025-04-01", 88, 70)],
    ),
    "a moving average of changes": (
        ask(Moving(Change(TAPS, "month", False), 2), MONTH, during("2024-05-01", "2024-07-01")),
        [("2024-05-01", 0), ("2024-06-01", 0)],
    ),
    "no count before the data": (
        ask(Earlier(TRIPS, "year"), TRIPS, YEAR),
        [("2024-01-01", None, 5), ("2025-01-01", 5, 3)],
    ),
    "one measure against another": (
        ask(*RIDER, having=[Threshold(metric("fares", Y2025), "<", metric("fares", Y2024))]),
        [("Kim",)],
    ),
    "empty periods, up to today": (
        ask(FARES, MONTH, during("2025-03-01", "2026-01-01"), keep_empty=True),
        [("2025-03-01", 60), ("2025-04-01", 0), ("2025-05-01", 0), ("2025-06-01", 8)],
    ),
    "empty parents in each period": (
        ask(TRIPS, YEAR, by("drivers.driver_name"), keep_empty=True),
        [
            ("2024-01-01", "Bo", 3),
            ("2024-01-01", "Cy", 2),
            ("2024-01-01", "Ada", 0),
            ("2025-01-01", "Ada", 1),
            ("2025-01-01", "Bo", 1),
            ("2025-01-01", "Cy", 1),
        ],
    ),
    "an average over empty months too": (
        ask(Rollup("avg", FARES, (MONTH,), keep_empty=True), SPRING),
        [(10,)],
    ),
    "an average over empty days divides by the days of that weekday": (
        ask(DAILY, Group(WHEN, part="weekday"), during("2024-03-19", "2024-04-02")),
        [(1, 15), *((day, 0) for day in range(2, 7)), (7, 15)],
    ),
    "an average per year's number leaves out the unfinished one": (
        ask(Rollup("avg", FARES, (Group(part="year"),))),
        [(82,)],
    ),
    "an empty parent must meet a test of its other children": (
        ask(
            TRIPS,
            by("riders.rider_id"),
            during("2025-01-01", "2025-04-01"),
            Exists("memberships"),
            keep_empty=True,
        ),
        [(1, 1), (2, 0)],
    ),
    "so must one under a threshold that 0 meets": (
        ask(
            TRIPS,
            by("riders.rider_id"),
            has("memberships.club_id", "=", 1),
            having=[Threshold(TRIPS, "<", 3)],
        ),
        [(2, 2)],
    ),
    "a condition on the foreign key chooses the empty parents": (
        ask(TRIPS, by("riders.rider_id"), has("trips.rider_id", "in", 3, 4), keep_empty=True),
        [(3, 1), (4, 0)],
    ),
    "so it does from a grandchild, and under a threshold": (
        ask(
            count("legs"),
            by("riders.rider_id"),
            has("trips.rider_id", "<", 3),
            having=[Threshold(count("legs"), "<", 1)],
        ),
        [(2, 0)],
    ),
    "only the foreign key that the group follows chooses them": (
        ask(
            TRIPS,
            ORIGIN,
            has("trips.origin_id", "!=", 2),
            has("trips.destination_id", "=", 2),
            keep_empty=True,
        ),
        [("Ash", 3), ("Cedar", 0)],
    ),
    "a negation chooses the empty parents of a named path": (
        ask(TRIPS, ORIGIN, Y2024, Not((Compare(ORIGIN.field, "=", ("Birch",)),)), keep_empty=True),
        [("Ash", 3), ("Cedar", 0)],
    ),
    "a condition on the parent chooses the empty foreign keys": (
        ask(TRIPS, Group(WHO), SPRING, has("riders.district", "not_null"), keep_empty=True),
        [(2, 1), (1, 0)],
    ),
    "a period chooses the empty parents that date their children": (
        ask(count("legs"), Group(TRIP), Y2025, keep_empty=True),
        [(7, 1), (6, 0), (8, 0)],
    ),
    "a period leaves a group of many parents listed": (
        ask(
            count("legs"),
            MODE,
            during("2025-03-01", "2025-04-01"),
            has("trips.mode", "not_null"),
            keep_empty=True,
        ),
        [("rail", 1), ("bus", 0)],
    ),
    "a declared average keeps more decimals than its input": (ask(metric("mean_toll")), [(21.25,)]),
    "every rider counts in each mode": (
        ask(
            Rollup("avg", FARES, (by("riders.rider_id"),), keep_empty=True),
            MODE,
            has("trips.mode", "not_null"),
        ),
        [("rail", 27.5), ("bus", 12)],
    ),
    "but only in their own district": (
        ask(
            Rollup("avg", FARES, (by("riders.rider_id"),), keep_empty=True),
            DISTRICT,
            has("riders.district", "not_null"),
        ),
        [("north", 50), ("south", 38)],
    ),
    "two parents give every combination": (
        ask(
            TRIPS,
            ORIGIN,
            by("drivers.driver_name"),
            has("trips.driver_id", ">", 1),
            has("trips.origin_id", "<", 3),
            Y2025,
            keep_empty=True,
        ),
        [("Ash", "Bo", 1), ("Birch", "Cy", 1), ("Ash", "Cy", 0), ("Birch", "Bo", 0)],
    ),
    "a month that the stage or the data cuts is not averaged": (
        ask(
            Rollup("avg", PAID, (MONTH,)),
            stages=[replace(MONTHLY, query=ask(TAPS, MONTH, during("2025-01-03", None)))],
        ),
        [(29.5,)],
    ),
    "whole months of a monthly stage, by quarter": (
        ask(PAID, QUARTER, during("2024-03-01", "2024-09-01"), stages=[MONTHLY]),
        [("2024-01-01", 30), ("2024-04-01", 30), ("2024-07-01", 5)],
    ),
    "a stage's months are named by their first or last day": (
        ask(
            PAID,
            has("monthly.month", ">", "2024-02-29"),
            has("monthly.month", "<=", "2024-04-01"),
            stages=[MONTHLY],
        ),
        [(60,)],
    ),
    "a change over a monthly stage": (
        ask(
            Change(PAID, "month", relative=False), MONTH, during("2024-03-01", "2024-05-01"), stages=[MONTHLY]
        ),
        [("2024-03-01", 20), ("2024-04-01", 0)],
    ),
    "a condition on the weekday leaves out no month": (
        ask(FARES, MONTH, SPRING, MONDAYS, keep_empty=True),
        [("2024-04-01", 30), ("2024-05-01", 0), ("2024-06-01", 0)],
    ),
}
STAGES = {
    "a count of counts": (ask(count("spend"), by("spend.n"), stages=[SPEND]), [(1, 2), (2, 1), (3, 1)]),
    "a stage leads to its parent": (
        ask(total("spend.paid"), DISTRICT, stages=[SPEND]),
        [("north", 100), ("south", 38), (None, 27)],
    ),
    "a model leads to a stage": (ask(total("legs.km"), has("spend.n", ">", 2), stages=[SPEND]), [(15,)]),
    "a stage reads the one before": (
        ask(
            total("best.paid"),
            stages=[
                SPEND,
                Stage("best", Query(rows_of="spend", order=(Order(by("spend.paid"), True),), limit=2)),
            ],
        ),
        [(138,)],
    ),
    "a window over a stage": (
        ask(Running(total("monthly.fares")), YEAR, stages=[Stage("monthly", ask(FARES, MONTH))]),
        [("2024-01-01", 82), ("2025-01-01", 170)],
    ),
}
TIME = {
    "fiscal years by number": (
        ask(FARES, Group(part="year", fiscal=True)),
        [(2024, 40), (2025, 122), (2026, 8)],
    ),
    "fiscal years by first day": (
        ask(total("trips.fare"), Group(grain="year", fiscal=True)),
        [("2023-04-01", 40), ("2024-04-01", 122), ("2025-04-01", 8)],
    ),
    "a fiscal half": (ask(FARES, Period(fiscal=Fiscal(2025, (1, 2)))), [(42,)]),
    "last fiscal year and quarter": (
        ask(
            metric("fares", Period(fiscal=Fiscal(years_ago=1))),
            metric("fares", Period(fiscal=Fiscal(quarters_ago=1))),
        ),
        [(122, 80)],
    ),
    "fiscal year to date": (
        ask(Running(FARES, "year", fiscal=True), MONTH, Y2025),
        [("2025-01-01", 62), ("2025-03-01", 122), ("2025-06-01", 8)],
    ),
    "an average of whole months": (ask(Rollup("avg", TAPS, (MONTH,))), [(30.4615,)]),
    "an average of the weeks inside a month": (
        ask(Rollup("avg", TAPS, (each("week"),)), MONTH, during("2024-05-01", "2024-06-01")),
        [("2024-05-01", 7)],
    ),
    "no growth from part of a month": (
        ask(Change(TAPS, "month"), MONTH, during(None, "2024-05-01")),
        [("2024-02-01", None), ("2024-03-01", None), ("2024-04-01", -0.0323)],
    ),
    "no growth to part of a month": (
        ask(Change(TAPS, "month", False), MONTH, during("2025-03-01", None)),
        [("2025-03-01", 3), ("2025-04-01", None)],
    ),
    "no growth from part of a year": (
        ask(Change(TAPS, "year"), during("2025-01-01", "2025-04-01")),
        [(None,)],
    ),
    "data may start in a period's first tenth": (
        ask(Change(TAPS, "year"), during("2025-02-16", "2025-04-01")),
        [(0.0732,)],
    ),
    "no growth in an unfinished quarter": (
        ask(Change(FARES, "year"), QUARTER, Y2025),
        [("2025-01-01", 1), ("2025-04-01", None)],
    ),
    "a group that ended fell to 0, and is not listed again": (
        ask(
            FARES,
            Change(FARES, "quarter"),
            QUARTER,
            MODE,
            has("trips.mode", "not_null"),
            during("2024-04-01", None),
        ),
        [
            ("2024-04-01", "bus", 30, 2),
            ("2024-04-01", "rail", 0, -1),
            ("2024-07-01", "bus", 7, -0.7667),
            ("2024-10-01", "bus", 0, -1),
            ("2025-01-01", "rail", 80, None),
            ("2025-04-01", "bus", 8, None),
        ],
    ),
    "no blank row after a group's last month": (
        ask(
            Change(total("trips.fare", function="avg"), "month"),
            MONTH,
            MODE,
            during("2024-02-01", "2024-05-01"),
        ),
        [("2024-02-01", "bus", None), ("2024-03-01", "rail", None), ("2024-04-01", "bus", None)],
    ),
}
CASES = FORMULAS | SEQUENCES | WINDOWS | STAGES | TIME

STOPS = {
    name: (query, "unsupported", words)
    for name, (query, words) in {
        "a running distinct count": (ask(Running(metric("travellers")), MONTH), "does not add up"),
        "a running balance": (ask(Running(metric("credit")), MONTH), "does not add up"),
        "a period that starts in a stage's month": (
            ask(PAID, during("2024-03-15", None), stages=[MONTHLY]),
            "cut through",
        ),
        "a period that ends in a stage's month": (
            ask(PAID, during(None, "2024-03-15"), stages=[MONTHLY]),
            "cut through",
        ),
        "one day of a stage's month": (
            ask(PAID, has("monthly.month", "=", "2024-03-31"), stages=[MONTHLY]),
            "cut through",
        ),
        "a month that a second stage passes on": (
            ask(
                total("again.paid"),
                during("2024-03-15", None),
                stages=[MONTHLY, Stage("again", ask(PAID, by("monthly.month")), ("month", "paid"))],
            ),
            "cut through",
        ),
        "weekdays of a stage's months": (ask(PAID, Group(part="weekday"), stages=[MONTHLY]), "by weekday"),
        "months of a stage's weeks": (
            ask(PAID, MONTH, stages=[replace(MONTHLY, query=ask(FARES, each("week")))]),
            "by month",
        ),
        "an average over empty months of the year": (
            ask(Rollup("avg", FARES, (Group(part="month"),), keep_empty=True)),
            "can't be listed",
        ),
        "a month's share of a balance": (ask(Share(metric("credit")), MONTH), "does not add up"),
        "a child with a null key": (ask(count("riders"), has("trips.trip_id", "is_null")), "around `exists`"),
        "a window with no groups": (ask(Running(FARES)), "needs the groups"),
        "a moving average with no time": (ask(Moving(FARES, 3), MODE), "with a grain"),
        "a moving average over hidden periods": (
            ask(Moving(metric("fares", Y2024), 3), MONTH),
            "one date range",
        ),
        "a year to date over hidden months": (
            ask(Running(FARES, "year"), MONTH, FROM_MID_MARCH),
            "date range",
        ),
        "an average over a cut month": (ask(Rollup("avg", FARES, (MONTH,)), FROM_MID_MARCH), "date range"),
        "hidden days are not empty ones": (ask(DAILY, MONDAYS), "date range"),
        "hidden weekdays are not empty ones": (
            ask(FARES, Group(part="weekday"), MONDAYS, keep_empty=True),
            "condition on the weekday",
        ),
        "one date, named in two ways": (ask(DAILY, Group(WHEN, "month")), "one grain"),
        "a change by the year's number": (ask(Change(FARES, "year"), Group(part="year"), Y2025), "one grain"),
        "a change by the date itself": (ask(Earlier(FARES, "year"), Group(WHEN), Y2025), "one grain"),
        "a monthly change by the month's number": (
            ask(Change(FARES, "month"), Group(part="month")),
            "one grain",
        ),
        "a year to date, a month earlier": (
            ask(Earlier(Running(FARES, "year"), "month"), MONTH),
            "another year",
        ),
        "a running count of groups that overlap": (ask(Running(TRIPS), by("legs.zone")), "do not add up"),
        "a total of groups that overlap": (ask(Rollup("sum", TRIPS, (by("legs.zone"),))), "do not add up"),
        "a total of monthly balances": (ask(Rollup("sum", metric("credit"), (MONTH,))), "does not add up"),
        "two grains of one date": (ask(FARES, YEAR, MONTH, keep_empty=True), "one grain"),
        "a window over a window": (ask(Moving(Running(FARES), 2), MONTH), "a stage"),
        "weeks do not make a year": (ask(Running(FARES, "year"), each("week")), "whole weeks"),
        "a percentile of 90": (ask(aggregate("percentile", FARE, percentile=Decimal(90))), "from 0 to 1"),
        "edges out of order": (ask(TRIPS, Group(Field("trips", formula=Buckets(FARE, (5, 1))))), "rising"),
        "arithmetic on text": (trips(Field("trips", formula=Arithmetic(MODE.field, "+", 1))), "not a number"),
        "arithmetic on children": (
            trips(Field("trips", formula=Arithmetic(FARE, "*", field("legs.km")))),
            "has many",
        ),
        "a formula that uses itself": (
            trips(Field("trips", "x", formula=Arithmetic(field("trips.x"), "+", 1))),
            "use itself",
        ),
        "a stage named as a model": (ask(TRIPS, stages=[replace(SPEND, name="trips")]), "plain name"),
        "too few names for a stage": (
            ask(TRIPS, stages=[replace(SPEND, columns=("who",))]),
            "rider_id, fares",
        ),
        "a sum of a stage's balances": (
            ask(total("held.credit"), stages=[Stage("held", ask(metric("credit"), MONTH))]),
            "balance",
        ),
        "a fiscal month": (ask(FARES, Group(grain="month", fiscal=True)), "years and quarters"),
        "a fifth quarter": (ask(FARES, Period(fiscal=Fiscal(2024, (4, 5)))), "from 1 to 4"),
    }.items()
}
