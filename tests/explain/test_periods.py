from datetime import date
from decimal import Decimal

import pytest

import t2sql
from t2sql.answer import Plan
from t2sql.execution import Execution
from t2sql.explain.periods import MAX_DIMENSIONS
from t2sql.llm.query_json import query_from_json
from t2sql.present.chart import chart_of
from t2sql.present.formats import answer_data
from t2sql.query.types import Aggregate, Compare, Explain, Field, Group, MetricRef, Period, Query, Share

# 100 trips a day, from 2023-07-01 to 2024-02-09. In each month after August, one thing shifts.
TRIPS = """
with numbered as (
    select id, date '2023-07-01' + cast(id // 100 as int) as trip_date, hash(id, 1) % 4 as depot_id,
        ['bus', 'tram', 'ferry'][cast(1 + hash(id, 2) % 3 as int)] as vehicle, hash(id, 3) % 100 as luck,
        hash(id, 4) % 20 as extra, 'route ' || hash(id, 5) % 25 as route
    from range(22400) as t (id)
), planted as (
    select *, if(luck < if(month(trip_date) = 12, 60, 20), 'long', 'short') as kind
    from numbered
)
select id as trip_id, trip_date, depot_id, vehicle, kind, route, 'secret ' || id % 2 as driver,
    'note ' || id as remark,
    cast((case when kind = 'long' then 50 else 10 end + extra)
        * case when month(trip_date) = 10 and depot_id = 2 then 0.4 else 1 end as decimal(9, 2)) as fare
from planted
"""
FILES = {
    "models/trips.sql": "{{ config(materialized='table') }}" + TRIPS,
    "models/depots.sql": "select * from (values (0, 'North'), (1, 'South'), (2, 'East'), (3, 'West')) "
    "t (depot_id, region)",
    "models/schema.yml": """
models:
  - name: depots
    columns: [{name: depot_id, data_tests: [unique, not_null]}]
  - name: trips
    columns:
      - {name: trip_id, data_tests: [unique, not_null]}
      - {name: driver, config: {meta: {t2sql: {sensitivity: pii}}}}
""",
}
FARES, AVERAGE = Aggregate("sum", "trips", "fare"), Aggregate("avg", "trips", "fare")
TODAY = date(2024, 2, 10)


def month(number, year=2023):
    return Period(date(year, number, 1), date(year + number // 12, number % 12 + 1, 1))


def why(measure, after, before=None, **more):
    return Query((measure,), explain=Explain(after, before), **more)


@pytest.fixture(scope="module")
def project(build_project):
    return build_project(FILES)


@pytest.fixture(scope="module")
def trips(project):
    return t2sql.load(project, settings={"today": TODAY})


def test_a_planted_shift_is_found_in_a_parent(trips):
    answer = trips.run(why(FARES, month(10), month(8)))
    before, after = (trips.run(Query((FARES,), where=(month(it),))).rows[0][0] for it in (8, 10))
    assert answer.columns == ("region", "before", "after", "contribution", "share_of_change")
    assert answer.rows[0][0] == "East"
    assert sum(row[3] for row in answer.rows) == after - before
    assert answer.summary.startswith("Total fare went from")
    assert "By depot region, East accounts for -" in answer.summary
    assert [each.label for each in answer.explanation.breakdowns if each.leaders] == ["depot region"]
    chart = chart_of(answer)
    assert (chart.kind, chart.labels[0], chart.labels[1], chart.labels[-1]) == (
        "waterfall",
        "2023-08",
        "East",
        "2023-10",
    )
    assert sum(chart.series[0].values[:-1]) == pytest.approx(chart.series[0].values[-1])


@pytest.mark.parametrize("measure", [FARES, AVERAGE, Aggregate("count", "trips")])
def test_nothing_stands_out_where_nothing_was_planted(trips, measure):
    assert "No dimension stands out" in trips.run(why(measure, month(8))).summary
    assert "No dimension stands out" in trips.run(why(measure, month(9))).summary


def test_a_ratio_splits_into_mix_and_rate(trips):
    mixed, rated = (trips.run(why(AVERAGE, month(it), month(8))).explanation.breakdowns[0] for it in (12, 10))
    assert (mixed.label, rated.label) == ("trip kind", "depot region")
    assert mixed.leaders and abs(mixed.rate) * 20 < mixed.mix == mixed.change - mixed.rate
    assert rated.leaders and abs(rated.mix) * 20 < -rated.rate == rated.mix - rated.change


def test_a_share_is_not_explained_by_its_own_condition(trips):
    share = Share(Aggregate("count", "trips"), (Compare(Field("trips", "kind"), "=", ("long",)),))
    answer = trips.run(why(share, month(12), month(8)))
    assert "points" in answer.summary and "trip kind" not in answer.summary.partition("points")[2]


def test_small_values_are_put_together(trips):
    answer = trips.run(why(FARES, month(10), groups=(Group(Field("trips", "route")),)))
    assert (len(answer.rows), answer.rows[-1][0]) == (11, "(15 others)")
    assert sum(row[3] for row in answer.rows) == answer.explanation.change


def test_unlike_periods_are_said_first(trips):
    summary = trips.run(why(FARES, month(2, 2024))).summary
    assert summary.startswith(
        "2024-02 is not over yet. The periods differ in length: 2024-01 has 31 days, and 2024-02 has 29."
    )
    assert "%)." not in summary.partition("No dimension")[0]


def test_it_is_told_in_korean(trips):
    answer = Execution(trips.current(), "", "ko", TODAY).attempt(Plan(None, why(AVERAGE, month(10))))
    assert answer.summary.startswith(
        "두 기간의 길이가 다릅니다. 2023년 9월은 30일, 2023년 10월은 31일입니다."
    )
    assert all(words in answer.summary for words in ("줄었습니다", "East가", "구성 효과"))


def test_its_queries_are_few_and_within_the_role(trips, monkeypatch):
    warehouse, sent = trips.current().warehouse, []
    run = warehouse.run
    monkeypatch.setattr(
        warehouse, "run", lambda sql, *rest, **more: sent.append(sql) or run(sql, *rest, **more)
    )
    answer = trips.run(why(FARES, month(10)))
    assert 10 <= len(sent) <= 5 + 2 * MAX_DIMENSIONS
    assert not any("driver" in sql for sql in sent)
    assert "Not split by trip remark: too many values." in answer.notes
    assert "secret" not in str(
        trips.run(why(FARES, month(10), groups=(Group(Field("trips", "driver")),))).rows
    )


def test_the_cost_limits_hold(project):
    answer = t2sql.load(project, settings={"limits.max_scan_rows": 100}).run(why(FARES, month(10)))
    assert (answer.status, answer.failure) == ("blocked", "cost")


def test_what_does_not_add_up_is_not_split(trips):
    routes = trips.run(why(Aggregate("count_distinct", "trips", "route"), month(10)))
    assert [each.label for each in routes.explanation.breakdowns] == ["trip route"]
    median = trips.run(why(Aggregate("median", "trips", "fare"), month(10)))
    assert median.columns == ("before", "after", "change") and "does not split" in median.summary
    assert trips.run(why(AVERAGE, month(7))).status == "empty"


@pytest.mark.parametrize(
    "query",
    [
        Query((FARES, AVERAGE), explain=Explain(month(10))),
        why(FARES, month(10), limit=3),
        why(FARES, month(10), where=(month(10),)),
        why(FARES, month(10), where=(Compare(Field("trips", "trip_date"), ">=", ("2023-09-20",)),)),
        why(FARES, month(10), groups=(Group(grain="week"),)),
        why(FARES, Period(end=date(2023, 10, 1))),
        why(Aggregate("max", "trips", "trip_date"), month(10)),
        why(MetricRef("nothing"), month(10)),
    ],
)
def test_what_names_no_one_change_is_refused(trips, query):
    assert trips.run(query).status == "refused"


def test_a_declared_ratio_in_the_json_form(shop_pipeline):
    periods = {"after": {"start": "2025-03-01", "end": "2025-04-01"}}
    query = query_from_json(
        {"measures": [{"kind": "metric", "name": "average_order_value"}], "explain": periods}
    )
    data = answer_data(shop_pipeline.run(query, trusted=False))["explanation"]
    assert data["before"]["start"] == date(2025, 2, 1) and len(data["dimensions"]) >= 4
    for each in data["dimensions"]:
        parts = [*each["parts"], *filter(None, [each["others"]])]
        assert sum((part["mix"] + part["rate"] for part in parts), Decimal()) == data["change"]


def test_no_growth_is_stated_from_a_period_that_the_data_covers_in_part(trips):
    years = Period(date(2023, 1, 1), date(2025, 1, 1))
    explained = trips.run(why(FARES, Period(date(2024, 1, 1), date(2025, 1, 1))), today=date(2025, 3, 1))
    assert explained.summary.startswith(
        "2023 is incomplete: the data starts on 2023-07-01. 2024 is incomplete: the data ends on 2024-02-09."
    )
    by_year = trips.run(Query((FARES,), (Group(grain="year"),), where=(years,)), today=date(2025, 3, 1))
    assert "2023 is incomplete" in by_year.summary and "%" not in by_year.summary
    by_month = trips.run(Query((FARES,), (Group(grain="month"),), where=(years,)))
    assert "in 2023-07 to" in by_month.summary and "%)." in by_month.summary
