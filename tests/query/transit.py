"""A transit project small enough to add up by eye, with a trap in almost every row."""

import yaml

TABLES = {
    "stations": ("station_id int, station_name text", [(1, "Ash"), (2, "Birch"), (3, "Cedar")]),
    "drivers": (
        "driver_id int, driver_name text, mentor_id int",
        [(1, "Ada", None), (2, "Bo", 1), (3, "Cy", 2)],
    ),
    "riders": (
        "rider_id int, rider_name text, district text, is_member boolean, joined_on date",
        [
            (1, "Kim", "north", True, "2024-01-10"),
            (2, "Kim", "south", False, "2024-03-05"),
            (3, "Lee", None, None, "2025-02-01"),
            (4, "Oh_100%", "north", True, "2025-05-20"),
        ],
    ),
    "trips": (
        "trip_id int, rider_id int, origin_id int, destination_id int, driver_id int, "
        "started_at timestamp, ended_at timestamp, fare int, mode text",
        [
            (1, 1, 1, 2, 2, "2024-02-10 09:00:00", "2024-02-10 10:00:00", 10, "bus"),
            (2, 1, 1, 2, 2, "2024-03-31 15:00:00", "2024-04-01 01:00:00", 30, "rail"),
            (3, 2, 2, 1, 3, "2024-04-01 00:00:00", "2024-04-01 01:00:00", 30, "bus"),
            (4, None, 1, 3, 3, "2024-08-31 23:30:00", "2024-09-01 00:30:00", 5, None),
            (5, 99, 2, 3, 2, "2024-09-01 08:00:00", None, 7, "bus"),
            (6, 3, 3, 3, 1, "2025-01-31 12:00:00", "2025-01-31 13:00:00", 20, "rail"),
            (7, 1, 1, 2, 2, "2025-03-15 12:00:00", "2025-03-15 13:00:00", 60, "rail"),
            (8, 2, 2, 1, 3, "2025-06-01 12:00:00", "2025-06-01 13:00:00", 8, "bus"),
        ],
    ),
    "legs": (
        "leg_id int, trip_id int, zone text, km int",
        [(1, 2, "a", 1), (2, 2, "a", 2), (3, 2, "b", 3), (4, 1, "a", 4), (5, 7, "b", 5)],
    ),
    "charges": ("charge_id int, trip_id int, amount int", [(1, 2, 15), (2, 2, 15), (3, 3, 30)]),
    "clubs": ("club_id int, club_name text", [(1, "chess"), (2, "hiking"), (3, "rowing")]),
    "memberships": ("rider_id int, club_id int", [(1, 1), (1, 2), (2, 1)]),
    "balances": (
        "rider_id int, counted_on date, credit int",
        [(1, "2025-04-30", 5), (2, "2025-04-30", 7), (1, "2025-05-31", 9)],
    ),
    "passes": (
        "rider_id int, tier text, held_from date, held_to date",
        [
            (1, "basic", "2024-01-10", "2024-03-31"),
            (1, "gold", "2024-03-31", None),
            (2, "basic", "2025-01-01", None),
        ],
    ),
    "scans": (
        "scan_id int, scanned_at instant",
        [
            (1, "2024-04-09 02:00:00+00:00"),
            (2, "2024-04-09 20:00:00+00:00"),
            (3, "2024-04-10 03:00:00+00:00"),
        ],
    ),
}
KEYS = {
    "passes": ["rider_id", "held_from"],
    "memberships": ["rider_id", "club_id"],
    "balances": ["rider_id", "counted_on"],
}
# `legs`, `charges` and `memberships` declare no parent: they are joined by name.
PARENTS = {
    "trips": {"origin_id": "stations", "destination_id": "stations", "driver_id": "drivers"},
    "drivers": {"mentor_id": "drivers"},
}
DAYS = """
with digits as ({% for n in range(10) %}select {{ n }} as n {{ 'union all ' if not loop.last }}{% endfor %})
select
    date_day,
    extract(year from date_day) + case when extract(month from date_day) > 3 then 1 else 0 end as fy
from (
    select date '2024-01-01' + (a.n + 10 * b.n + 100 * c.n)
        {{ "* interval '1' day" if target.type == 'trino' }} as date_day
    from digits as a cross join digits as b cross join digits as c
) as dates
"""
# One row a day, from the middle of one month to the middle of another.
TAPS = """
select date_day as tapped_on from {{ ref('days') }}
where date_day between date '2024-02-20' and date '2025-04-10'
"""
SPINE = {
    "name": "days",
    "time_spine": {
        "standard_granularity_column": "date_day",
        "custom_granularities": [{"name": "fiscal_year", "column_name": "fy"}],
    },
    "columns": [{"name": "date_day", "granularity": "day"}, {"name": "fy"}],
}
SEMANTICS = """
semantic_models:
  - name: trips
    model: ref('trips')
    defaults: {agg_time_dimension: started}
    entities: [{name: trip, type: primary, expr: trip_id}, {name: rider, type: foreign, expr: rider_id}]
    dimensions:
      - {name: started, type: time, expr: started_at, type_params: {time_granularity: day}}
      - {name: ended, type: time, expr: ended_at, type_params: {time_granularity: day}}
      - {name: mode, type: categorical}
    measures:
      - {name: fares, agg: sum, expr: fare}
      - {name: settled_fares, agg: sum, expr: fare, agg_time_dimension: ended}
      - {name: mean_toll, agg: average, expr: "cast(fare as decimal(9, 1))"}
      - {name: journeys, agg: count, expr: trip_id}
      - {name: travellers, agg: count_distinct, expr: rider_id}
  - name: riders
    model: ref('riders')
    defaults: {agg_time_dimension: joined_on}
    entities: [{name: rider, type: primary, expr: rider_id}]
    dimensions:
      - {name: joined_on, type: time, type_params: {time_granularity: day}}
      - {name: district, type: categorical}
      - {name: side, type: categorical, expr: "case when district = 'north' then 'up' else 'down' end"}
    measures: [{name: joiners, agg: sum, expr: "1"}]
  - name: passes
    model: ref('passes')
    primary_entity: pass
    entities: [{name: rider, type: natural, expr: rider_id}]
    dimensions:
      - {name: tier, type: categorical}
      - {name: held_from, type: time, type_params: {time_granularity: day, validity_params: {is_start: true}}}
      - {name: held_to, type: time, type_params: {time_granularity: day, validity_params: {is_end: true}}}
  - name: balances
    model: ref('balances')
    primary_entity: balance
    defaults: {agg_time_dimension: counted_on}
    entities: [{name: rider, type: foreign, expr: rider_id}]
    dimensions: [{name: counted_on, type: time, type_params: {time_granularity: day}}]
    measures:
      - {name: credit, agg: sum, non_additive_dimension: {name: counted_on, window_choice: max}}
      - name: own_credit
        agg: sum
        expr: credit
        non_additive_dimension: {name: counted_on, window_choice: max, window_groupings: [rider]}
metrics:
  - {name: fares, type: simple, type_params: {measure: fares}, config: {meta: {t2sql: {synonyms: [운임]}}}}
  - {name: settled_fares, type: simple, type_params: {measure: settled_fares}}
  - {name: mean_toll, type: simple, type_params: {measure: mean_toll}}
  - {name: journeys, type: simple, type_params: {measure: journeys}}
  - {name: travellers, type: simple, type_params: {measure: travellers}}
  - {name: joiners, type: simple, type_params: {measure: joiners}}
  - {name: credit, type: simple, type_params: {measure: credit}}
  - {name: own_credit, type: simple, type_params: {measure: own_credit}}
  - name: filled_fares
    type: simple
    type_params: {measure: {name: fares, join_to_timespine: true, fill_nulls_with: 0}}
  - name: northern_fares
    type: simple
    type_params: {measure: fares}
    filter: "{{ Dimension('rider__district') }} = 'north'"
  - name: regulars_fares
    type: simple
    type_params: {measure: fares}
    filter: "{{ Metric('journeys', group_by=['rider']) }} >= 3"
  - {name: northern_share, type: ratio, type_params: {numerator: northern_fares, denominator: fares}}
  - name: northern_fares_per_joiner
    type: ratio
    type_params: {numerator: fares, denominator: joiners}
    filter: "{{ Dimension('rider__district') }} = 'north'"
  - name: unsettled_fares
    type: derived
    type_params: {expr: fares - settled_fares, metrics: [fares, settled_fares]}
  - name: yearly_growth
    type: derived
    type_params:
      expr: (fares - earlier) * 1.0 / nullif(earlier, 0)
      metrics: [fares, {name: fares, alias: earlier, offset_window: 1 year}]
  - name: last_years_fares
    type: derived
    type_params: {expr: earlier, metrics: [{name: fares, alias: earlier, offset_window: 1 year}]}
  - name: over_first_day
    type: derived
    type_params:
      expr: running_fares - opening
      metrics: [running_fares, {name: running_fares, alias: opening, offset_to_grain: month}]
  - {name: running_fares, type: cumulative, type_params: {measure: fares}}
  - name: fares_ytd
    type: cumulative
    type_params: {measure: fares, cumulative_type_params: {grain_to_date: year, period_agg: last}}
  - name: weekly_fares
    type: cumulative
    type_params: {measure: fares, cumulative_type_params: {window: 7 days, period_agg: average}}
  - name: first_trip_rate
    type: conversion
    type_params:
      conversion_type_params:
        {entity: rider, base_measure: joiners, conversion_measure: journeys, window: 35 days}
saved_queries:
  - name: bus_report
    query_params:
      metrics: [fares, journeys]
      group_by: ["Dimension('rider__district')"]
      where: ["{{ Dimension('trip__mode') }} = 'bus'"]
  - name: best_month
    query_params:
      metrics: [fares]
      group_by: ["TimeDimension('metric_time', 'month')"]
      order_by: ["Metric('fares').descending(True)"]
      limit: 1
  - name: best_months
    query_params:
      metrics: [fares]
      group_by: ["TimeDimension('metric_time', 'month')"]
      order_by: ["Metric('fares').descending(True)"]
      limit: 2
  - name: ytd_report
    query_params: {metrics: [fares_ytd], group_by: ["TimeDimension('metric_time', 'year')"]}
"""


def files():
    semantics = yaml.safe_load(SEMANTICS)
    for metric in semantics["metrics"]:
        metric["label"] = metric["name"].replace("_", " ").capitalize()
    properties = {"models": [*map(_properties, TABLES), SPINE], **semantics}
    models = {f"models/{name}.sql": select_of(*table) for name, table in TABLES.items()}
    return models | {
        "models/days.sql": DAYS,
        "models/taps.sql": TAPS,
        "models/schema.yml": yaml.safe_dump(properties),
    }


def select_of(header, rows):
    columns = [column.split() for column in header.split(", ")]
    types = {
        "text": "{{ dbt.type_string() }}",
        "instant": "timestamp{{ ' with time zone' if target.type != 'spark' }}",
    }

    def cell(value, column):
        literal = "null" if value is None else repr(value)
        return f"cast({literal} as {types.get(column[1], column[1])}) as {column[0]}"

    return "\nunion all\n".join("select " + ", ".join(map(cell, row, columns)) for row in rows)


def _properties(name):
    columns = [
        {"name": column, "data_tests": [{"relationships": {"arguments": _reference(parent)}}]}
        for column, parent in PARENTS.get(name, {}).items()
    ]
    key = KEYS.get(name, [f"{name[:-1]}_id"])
    return {"name": name, "columns": columns, "config": {"meta": {"t2sql": {"grain": key}}}}


def _reference(parent):
    return {"to": f"ref('{parent}')", "field": f"{parent[:-1]}_id"}
