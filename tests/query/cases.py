"""Queries over the transit project, each with the rows that its tables give by hand, in order."""

from dataclasses import replace
from functools import reduce

from t2sql.query.types import (
    Among,
    AnyOf,
    Calculation,
    Change,
    Compare,
    CompareFields,
    CompareTo,
    Exists,
    Group,
    Not,
    Order,
    Query,
    Rollup,
    Share,
    Since,
    Threshold,
)
from tests.query.shorthand import ask, by, count, during, each, field, has, metric, total

FARES, TRIPS, DISTRICT = metric("fares"), count("trips"), by("riders.district")
Y2024, Y2025 = during("2024-01-01", "2025-01-01"), during("2025-01-01", "2026-01-01")
MARCH, MARCH_TO_AUGUST = during("2024-03-01", "2024-04-01"), during("2024-03-01", "2024-09-01")
BUS, ZONE_A, ZONE_B = has("trips.mode", "=", "bus"), has("legs.zone", "=", "a"), has("legs.zone", "=", "b")
RIDER = by("riders.rider_id", hidden=True), by("riders.rider_name")
ORIGIN, DESTINATION = (by("stations.station_name", f"trips.{end}_id") for end in ("origin", "destination"))
MINUTES = replace(field("trips.ended_at"), since=Since(field("trips.started_at"), "minute"))
AVERAGE_DAYS = replace(total("trips.started_at", function="avg"), since=Since(field("riders.joined_on")))
DEAR = CompareTo(field("trips.fare"), ">", ask(total("trips.fare", function="avg")))
TRIPS_EACH = ask(Rollup("avg", TRIPS, (by("trips.rider_id"),)))


def elapsed(function, unit):
    return replace(total("trips.ended_at", function=function), since=Since(field("trips.started_at"), unit))


# Each of these holds for the metric and for the plain sum alike.
SUMS = {
    "total": ((), [(170,)]),
    "null and unknown parents stay": ((DISTRICT,), [("north", 100), ("south", 38), (None, 32)]),
    "namesakes stay apart": (RIDER, [("Kim", 100), ("Kim", 38), ("Lee", 20), (None, 12)]),
    "the last afternoon of the month": ((MARCH,), [(30,)]),
    "exactly the period, by year": ((MARCH_TO_AUGUST, each("year")), [("2024-01-01", 65)]),
    "weeks start on Monday": (
        (each("week"), during("2024-03-01", "2024-05-01")),
        [("2024-03-25", 30), ("2024-04-01", 30)],
    ),
    "quarters": ((each("quarter"), Y2025), [("2025-01-01", 80), ("2025-04-01", 8)]),
    "hours": ((each("hour"), MARCH), [("2024-03-31 15:00:00", 30)]),
    "weekdays": ((Group(part="weekday"), Y2024), [(1, 30), (6, 15), (7, 37)]),
    "another time than its own": ((by("trips.ended_at", grain="month"), MARCH), [("2024-04-01", 30)]),
    "a date is its whole day": ((has("trips.started_at", "=", "2024-03-31"),), [(30,)]),
    "up to a day includes it": ((has("trips.started_at", "<=", "2024-03-31"),), [(40,)]),
    "after a day leaves it out": ((has("trips.started_at", ">", "2025-03-15"),), [(8,)]),
    "a date part": ((has("trips.started_at", "=", 3, part="month"),), [(90,)]),
    "not equal keeps null": ((has("trips.mode", "!=", "bus"),), [(115,)]),
    "not in keeps null": ((has("riders.district", "not_in", "north", "x"),), [(70,)]),
    "not keeps null": ((Not((has("riders.is_member", "=", True),)),), [(70,)]),
    "a number given as text": ((has("trips.fare", ">=", "30"),), [(120,)]),
    "two columns": ((CompareFields(field("trips.origin_id"), "=", field("trips.destination_id")),), [(20,)]),
    "children only filter": ((ZONE_A, has("charges.amount", "=", 15)), [(30,)]),
    "one child meets all": ((ZONE_A, has("legs.km", "=", 3)), [(None,)]),
    "both": ((Exists("legs", (ZONE_A,)), Exists("legs", (ZONE_B,))), [(30,)]),
    "none": ((Not((Exists("legs"),)),), [(70,)]),
    "own column or a child's": ((AnyOf((BUS, ZONE_B)),), [(145,)]),
    "once in each child's group": ((by("legs.zone"),), [("b", 90), (None, 70), ("a", 40)]),
    "a filter narrows the child's groups": ((by("legs.zone"), ZONE_A), [("a", 40)]),
    "two many sides": ((by("legs.zone"), by("charges.amount"), MARCH), [("a", 15, 30), ("b", 15, 30)]),
    "across a bridge": ((by("clubs.club_name"),), [("chess", 138), ("hiking", 100), (None, 32)]),
    "filter across a bridge": ((has("clubs.club_name", "in", "chess", "hiking"),), [(138,)]),
    "two keys to one parent": (
        (ORIGIN, DESTINATION, Y2025),
        [("Ash", "Birch", 60), ("Cedar", "Cedar", 20), ("Birch", "Ash", 8)],
    ),
    "a parent's reference to itself": (
        (by("drivers.driver_name", "drivers.mentor_id"),),
        [("Ada", 107), ("Bo", 43), (None, 20)],
    ),
    "a parent's computed column": ((by("riders.side"),), [("up", 100), ("down", 58), (None, 12)]),
    "among the top": ((Among(field("trips.rider_id"), ask(by("trips.rider_id"), TRIPS, limit=1)),), [(100,)]),
    "above the average": ((DEAR,), [(120,)]),
    "longer than an hour": ((Compare(MINUTES, ">", (60,)),), [(30,)]),
    "no rows is no data": ((during("2020-01-01", "2021-01-01"),), [(None,)]),
}

CASES = {
    f"{name} ({measure.kind})": (ask(measure, *parts), rows)
    for name, (parts, rows) in SUMS.items()
    for measure in (FARES, total("trips.fare"))
} | {
    "three grains": (
        ask(total("trips.fare"), total("legs.km"), total("charges.amount"), has("trips.trip_id", "=", 2)),
        [(30, 6, 30)],
    ),
    "grains meet on a null group": (
        ask(FARES, count("riders"), count("legs"), DISTRICT),
        [("north", 100, 2, 5), ("south", 38, 1, 0), (None, 32, 1, 0)],
    ),
    "a count of nothing is 0": (
        ask(TRIPS, metric("journeys"), metric("joiners"), during("2020-01-01", "2021-01-01")),
        [(0, 0, 0)],
    ),
    "the parent's time": (ask(total("legs.km"), each("year")), [("2024-01-01", 10), ("2025-01-01", 5)]),
    "true division": (ask(Calculation(total("legs.km"), "/", count("trips"))), [(1.875,)]),
    "a ratio with no rows above the line": (
        ask(Calculation(total("legs.km"), "/", TRIPS), DISTRICT),
        [("north", 5), ("south", 0), (None, 0)],
    ),
    "division by zero": (ask(Calculation(TRIPS, "/", count("trips", has("trips.fare", "<", 0)))), [(None,)]),
    "functions": (
        ask(*(total("trips.fare", function=f) for f in ("avg", "median", "min", "max", "count_distinct"))),
        [(21.25, 15, 5, 60, 7)],
    ),
    "a sum of booleans": (ask(total("riders.is_member")), [(2,)]),
    "wildcards are text": (ask(count("riders"), has("riders.rider_name", "contains", "_100%")), [(1,)]),
    "a wildcard matches nothing else": (
        ask(count("riders"), has("riders.rider_name", "starts_with", "_")),
        [(0,)],
    ),
    "letter case": (ask(count("riders"), has("riders.rider_name", "ends_with", "IM")), [(2,)]),
    "quotes are text": (
        ask(count("riders"), has("riders.rider_name", "=", "x\\' or 1=1 -- {{ y }}")),
        [(0,)],
    ),
    "never, two steps down": (ask(count("riders"), Not((Exists("legs", (ZONE_B,)),))), [(3,)]),
    "the same row on the way down": (ask(count("riders"), Exists("legs", (ZONE_B, BUS))), [(0,)]),
    "in one year and not the other": (
        ask(count("riders"), Exists("trips", (Y2025,)), Not((Exists("trips", (Y2024,)),))),
        [(1,)],
    ),
    "rows that others refer to": (
        ask(count("drivers"), Exists("drivers", via=("drivers.mentor_id",))),
        [(2,)],
    ),
    "not among, with a null in the list": (
        ask(count("riders"), Not((Among(field("riders.rider_id"), ask(by("trips.rider_id"))),))),
        [(1,)],
    ),
    "a threshold": (ask(DISTRICT, having=[Threshold(FARES, ">=", 38)]), [("north",), ("south",)]),
    "fewer than includes none": (
        ask(by("clubs.club_name"), count("memberships"), having=[Threshold(count("memberships"), "<", 2)]),
        [("hiking", 1), ("rowing", 0)],
    ),
    "none in a period": (
        ask(
            *RIDER,
            Y2024,
            has("riders.district", "=", "north"),
            having=[Threshold(metric("journeys"), "=", 0)],
        ),
        [("Oh_100%",)],
    ),
    "groups above their average": (
        ask(by("trips.rider_id"), having=[Threshold(TRIPS, ">", TRIPS_EACH)]),
        [(1,), (2,)],
    ),
    "below the average includes none": (
        ask(by("riders.rider_id"), TRIPS, having=[Threshold(TRIPS, "<", TRIPS_EACH)]),
        [(3, 1), (4, 0)],
    ),
    "a child above the average": (ask(count("riders"), Exists("trips", (DEAR,))), [(2,)]),
    "days count midnights, and hours have fractions": (
        ask(elapsed("sum", "day"), elapsed("max", "minute"), elapsed("avg", "hour"), elapsed("count", "day")),
        [(2, 600, 2.2857, 7)],
    ),
    "days since a parent's date": (
        ask(AVERAGE_DAYS, DISTRICT),
        [("south", 240), ("north", 180.6667), (None, -1)],
    ),
    "the longest": (
        Query(
            rows_of="trips",
            columns=(field("trips.trip_id"), MINUTES),
            order=(Order(Group(MINUTES), True),),
            limit=1,
        ),
        [(2, 600)],
    ),
    "each one's latest row": (
        Query(
            rows_of="trips",
            columns=(field("trips.rider_id"), field("trips.fare")),
            order=(Order(by("trips.started_at"), True),),
            limit=1,
            limit_per=(by("trips.rider_id"),),
        ),
        [(1, 60), (2, 8), (3, 20), (99, 7), (None, 5)],
    ),
    "bottom": (ask(FARES, by("trips.mode"), order=[Order(FARES)], limit=1), [(None, 5)]),
    "top periods": (ask(FARES, each("month"), limit=1), [("2025-03-01", 60)]),
    "top of each keeps ties": (
        ask(TRIPS, each("year"), by("trips.driver_id"), limit=1, limit_per=[each("year")]),
        [("2024-01-01", 2, 3), ("2025-01-01", 1, 1), ("2025-01-01", 2, 1), ("2025-01-01", 3, 1)],
    ),
    "share of the whole, not of the top": (ask(Share(FARES), DISTRICT, limit=1), [("north", 0.5882)]),
    "share of distinct values": (
        ask(Share(metric("travellers")), by("trips.mode")),
        [("bus", 0.75), ("rail", 0.5), (None, 0)],
    ),
    "share within": (
        ask(Share(FARES, within=(each("year"),)), each("year"), by("trips.mode"), Y2025),
        [("2025-01-01", "rail", 0.9091), ("2025-01-01", "bus", 0.0909)],
    ),
    "share that meets a condition": (
        ask(Share(FARES, (BUS,)), DISTRICT),
        [("south", 1), (None, 0.2188), ("north", 0.1)],
    ),
    "change of a period": (ask(Change(FARES, "year"), Change(TRIPS, "year", False), Y2025), [(0.2571, 0)]),
    "change looks before the period": (
        ask(Change(FARES, "month", False), each("month"), MARCH),
        [("2024-03-01", 20)],
    ),
    "change skips no gap": (
        ask(Change(FARES, "month", False), during("2024-04-01", "2024-09-01")),
        [("2024-04-01", 0), ("2024-05-01", -30), ("2024-08-01", None)],
    ),
    "change keeps groups that ended": (
        ask(Change(FARES, "year", False), by("trips.mode"), Y2025),
        [("rail", 50), ("bus", -32)],
    ),
    "a missing side is 0": (
        ask(Calculation(metric("fares", Y2025), "-", metric("fares", Y2024)), by("trips.mode")),
        [("rail", 50), (None, -5), ("bus", -39)],
    ),
    "a chain of sums": (
        ask(Calculation(FARES, "-", Calculation(total("legs.km"), "-", total("charges.amount"))), DISTRICT),
        [("north", 115), ("south", 68), (None, 32)],
    ),
    "average of months": (
        ask(Rollup("avg", FARES, (each("month"),)), each("year")),
        [("2024-01-01", 16.4), ("2025-01-01", 40)],
    ),
    "no owner is not an owner": (ask(Rollup("avg", TRIPS, (by("trips.rider_id"),))), [(1.75,)]),
    "distinct values": (
        ask(by("trips.mode"), DISTRICT, Y2025),
        [("bus", "south"), ("rail", "north"), ("rail", None)],
    ),
    "rows": (
        Query(
            rows_of="trips",
            columns=(field("trips.fare"), field("riders.rider_name")),
            where=(Y2024,),
            order=(Order(by("trips.started_at"), True),),
            limit=3,
        ),
        [(7, None), (5, None), (30, "Kim")],
    ),
    "rows with a measure": (
        ask(TRIPS, rows_of="riders", columns=[field("riders.rider_name")], limit=2),
        [("Kim", 3), ("Kim", 2)],
    ),
    "a metric's own time": (
        ask(FARES, metric("settled_fares"), metric("unsettled_fares"), during("2024-04-01", "2024-05-01")),
        [(30, 60, -30)],
    ),
    "a metric's filter on a parent": (
        ask(metric("northern_fares"), metric("northern_share"), Y2024),
        [(40, 0.4878)],
    ),
    "a metric's filter sees all rows": (ask(metric("regulars_fares"), MARCH), [(30,)]),
    "a ratio across models": (ask(metric("northern_fares_per_joiner"), Y2024), [(40,)]),
    "a ratio's inputs pass the same existence test": (
        ask(metric("northern_fares_per_joiner"), Exists("trips", (BUS,))),
        [(100,)],
    ),
    "filled periods stop at today": (
        ask(metric("filled_fares"), each("month"), during("2025-03-20", None)),
        [("2025-03-01", 0), ("2025-04-01", 0), ("2025-05-01", 0), ("2025-06-01", 8)],
    ),
    "an offset with no time group": (ask(metric("yearly_growth"), Y2025), [(0.0732,)]),
    "an offset of part of a year": (
        ask(metric("yearly_growth"), each("year"), during("2025-03-01", "2025-04-01")),
        [("2025-01-01", 1)],
    ),
    "an offset has no future": (ask(metric("yearly_growth")), [("2024-01-01", None), ("2025-01-01", 0.0732)]),
    "an offset to the start": (
        ask(metric("over_first_day"), during("2024-03-30", "2024-04-02")),
        [("2024-03-30", 0), ("2024-03-31", 30), ("2024-04-01", 0)],
    ),
    "year to date": (ask(metric("fares_ytd")), [(88,)]),
    "year to date at a period's end": (ask(metric("fares_ytd"), MARCH_TO_AUGUST), [(75,)]),
    "year to date by a child's group": (ask(metric("fares_ytd"), by("legs.zone")), [("b", 60), (None, 28)]),
    "year to date against last year's": (ask(Change(metric("fares_ytd"), "year", False), Y2025), [(18,)]),
    "running totals have no future": (
        ask(metric("fares_ytd"), each("year")),
        [("2024-01-01", 82), ("2025-01-01", 88)],
    ),
    "a running total ends with the period": (
        ask(metric("fares_ytd"), each("year"), MARCH_TO_AUGUST),
        [("2024-01-01", 75)],
    ),
    "period_agg is first by default": (
        ask(metric("running_fares"), each("year"), Y2025),
        [("2025-01-01", 82)],
    ),
    "a window reaches before the period": (
        ask(metric("weekly_fares"), during("2024-04-03", "2024-04-04")),
        [(60,)],
    ),
    "a balance names its date": (ask(metric("credit")), [(9, "2025-05-31")]),
    "a stale balance names its date": (
        ask(metric("credit"), has("riders.district", "=", "south")),
        [(7, "2025-04-30")],
    ),
    "balances by month": (
        ask(metric("credit"), each("month")),
        [("2025-04-01", 12, "2025-04-30"), ("2025-05-01", 9, "2025-05-31")],
    ),
    "each one's last balance": (
        ask(metric("own_credit"), DISTRICT),
        [("north", 9, "2025-05-31"), ("south", 7, "2025-04-30")],
    ),
    "a balance on one day": (ask(total("balances.credit"), during("2025-04-30", "2025-05-01")), [(12,)]),
    "conversions after the period count": (
        ask(metric("first_trip_rate"), during("2024-01-01", "2024-02-01")),
        [(1,)],
    ),
    "conversions by an undeclared column": (
        ask(metric("first_trip_rate"), by("riders.is_member")),
        [(False, 1), (True, 0.5), (None, 0)],
    ),
    "a saved query": (Query(saved_query="bus_report"), [("south", 38, 2), ("north", 10, 1), (None, 7, 1)]),
    "a saved query's order": (Query(saved_query="best_month"), [("2025-03-01", 60)]),
    "a saved query has no future": (
        Query(saved_query="ytd_report"),
        [("2024-01-01", 82), ("2025-01-01", 88)],
    ),
}

STOPS = {
    "two keys to one parent": (ask(FARES, by("stations.station_name")), "ambiguous", "trips.origin_id"),
    "no join": (ask(count("days"), DISTRICT), "unsupported", "No join"),
    "no time": (ask(count("clubs"), Y2024), "unsupported", "no date"),
    "unknown metric": (ask(metric("profit")), "unknown_name", "profit"),
    "unknown model": (ask(count("buses")), "unknown_name", "buses"),
    "unknown column": (ask(total("trips.tip")), "unknown_name", "tip"),
    "a sum of text": (ask(total("trips.mode")), "unsupported", "no sum"),
    "a sum of balances": (ask(total("balances.credit")), "unsupported", "balance"),
    "text for a number": (ask(TRIPS, has("trips.fare", ">", "1 or 1=1")), "unknown_value", "1 or 1=1"),
    "no such date": (ask(TRIPS, has("trips.started_at", ">", "2024-02-30")), "unknown_value", "2024-02-30"),
    "no value": (ask(TRIPS, Compare(field("trips.mode"), "in")), "unsupported", "0 values"),
    "a period on a number": (
        ask(TRIPS, during("2024-01-01", None, "trips.fare")),
        "unsupported",
        "not a date",
    ),
    "a year that cannot move": (
        ask(Change(FARES, "year"), each("year"), has("trips.started_at", "=", 2025, part="year")),
        "unsupported",
        "date range",
    ),
    "a running total by weekday": (
        ask(metric("fares_ytd"), Group(part="weekday")),
        "unsupported",
        "at a date",
    ),
    "a running total in the future": (
        ask(metric("fares_ytd"), during("2026-01-01", None)),
        "unsupported",
        "not begun",
    ),
    "a share of nothing": (ask(Share(FARES)), "unsupported", "needs a part"),
    "sorted by another group": (
        ask(FARES, DISTRICT, order=[Order(by("trips.mode"))]),
        "unsupported",
        "own groups",
    ),
    "a negative limit": (ask(FARES, limit=-1), "unsupported", "positive"),
    "a saved query with more": (Query(saved_query="bus_report", where=(BUS,)), "unsupported", "as declared"),
    "too much": (
        ask(reduce(lambda inner, _: Change(inner, "year"), range(30), FARES)),
        "unsupported",
        "Split it",
    ),
    "hours since a date": (
        ask(replace(AVERAGE_DAYS, since=Since(field("riders.joined_on"), "hour"))),
        "unsupported",
        "no time of day",
    ),
    "the hour of a date": (ask(count("riders"), Group(part="hour")), "unsupported", "no time of day"),
    "days since a child's date": (
        ask(replace(total("riders.joined_on"), since=Since(field("trips.started_at")))),
        "unsupported",
        "has many",
    ),
    "above many numbers": (
        ask(TRIPS, replace(DEAR, query=ask(FARES, DISTRICT))),
        "unsupported",
        "one number",
    ),
    "nothing": (Query(), "unsupported", "shows nothing"),
}
