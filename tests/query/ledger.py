"""A project with a metric of every kind over awkward rows, and hand-written SQL for each metric.

The rows have null and unknown buyers, null amounts and times, months with no rows, times at the edges of
periods, and a sale after today.
"""

import yaml

from tests.query.transit import DAYS, SPINE, select_of

TABLES = {
    "buyers": (
        "buyer_id int, region text, joined_at timestamp",
        [
            (1, "east", "2024-01-01 00:00:00"),
            (2, "west", "2024-01-31 23:59:59"),
            (3, None, "2024-03-31 12:00:00"),
            (4, "east", "2024-12-31 23:00:00"),
            (5, "west", "2025-03-01 00:00:00"),
        ],
    ),
    "sales": (
        "sale_id int, buyer_id int, sold_at timestamp, amount numeric(9,2), channel text",
        [
            (1, 1, "2024-01-01 00:00:00", 10.25, "web"),
            (2, 1, "2024-01-31 23:59:59", 20.00, "shop"),
            (3, 2, "2024-02-01 00:00:00", 20.00, "web"),
            (4, None, "2024-02-29 23:59:59", 7.50, None),
            (5, 99, "2024-03-01 00:00:00", 3.00, "web"),
            (6, 3, "2024-03-31 15:00:00", None, "web"),
            (7, 2, "2024-03-31 23:59:59", -4.00, "shop"),
            (8, 3, "2024-06-30 23:59:59", 100.01, "shop"),
            (9, 1, "2024-12-31 23:59:59", 8.00, "web"),
            (10, 4, "2025-01-01 00:00:00", 16.00, None),
            (11, 2, "2025-02-28 12:00:00", 32.00, "web"),
            (12, 1, "2025-03-31 23:59:59", 64.00, "shop"),
            (13, 5, "2025-06-15 23:00:00", 1.00, "web"),
            (14, 1, "2025-08-01 00:00:00", 500.00, "web"),
            (15, 2, None, 900.00, "shop"),
        ],
    ),
    "goals": ("month_on date, goal int", [("2024-01-01", 10), ("2024-02-01", 20)]),
    "wallets": (
        "wallet_id int, buyer_id int, counted_on date, credit int",
        [
            (1, 1, "2024-01-15", 5),
            (2, 1, "2024-01-31", 6),
            (3, 2, "2024-01-31", 70),
            (4, 2, "2024-03-10", 80),
            (5, 3, "2024-03-31", 900),
            (6, 1, "2024-03-31", 7),
            (7, 1, "2025-02-28", 8),
            (8, 99, "2025-02-28", 1000),
        ],
    ),
}
SEMANTICS = """
semantic_models:
  - name: sales
    model: ref('sales')
    defaults: {agg_time_dimension: sold_at}
    entities: [{name: sale, type: primary, expr: sale_id}, {name: buyer, type: foreign, expr: buyer_id}]
    dimensions:
      - {name: sold_at, type: time, type_params: {time_granularity: day}}
      - {name: channel, type: categorical}
    measures:
      - {name: takings, agg: sum, expr: amount}
      - {name: deals, agg: count, expr: sale_id}
      - {name: payers, agg: count_distinct, expr: buyer_id}
      - {name: middle_deal, agg: median, expr: amount}
      - {name: high_deal, agg: percentile, expr: amount, agg_params: {percentile: 0.9}}
      - name: real_high_deal
        agg: percentile
        expr: amount
        agg_params: {percentile: 0.9, use_discrete_percentile: true}
  - name: buyers
    model: ref('buyers')
    defaults: {agg_time_dimension: joined_at}
    entities: [{name: buyer, type: primary, expr: buyer_id}]
    dimensions:
      - {name: joined_at, type: time, type_params: {time_granularity: day}}
      - {name: region, type: categorical}
    measures: [{name: joiners, agg: count, expr: buyer_id}]
  - name: goals
    model: ref('goals')
    primary_entity: goal_row
    defaults: {agg_time_dimension: month_on}
    dimensions: [{name: month_on, type: time, type_params: {time_granularity: month}}]
    measures: [{name: goal, agg: sum}]
  - name: wallets
    model: ref('wallets')
    defaults: {agg_time_dimension: counted_on}
    entities: [{name: wallet, type: primary, expr: wallet_id}, {name: buyer, type: foreign, expr: buyer_id}]
    dimensions: [{name: counted_on, type: time, type_params: {time_granularity: day}}]
    measures:
      - name: own_credit
        agg: sum
        expr: credit
        non_additive_dimension: {name: counted_on, window_choice: max, window_groupings: [buyer]}
      - name: opening_credit
        agg: sum
        expr: credit
        non_additive_dimension: {name: counted_on, window_choice: min}
metrics:
  - name: web_takings
    type: simple
    type_params: {measure: takings}
    filter: "{{ Dimension('sale__channel') }} = 'web' or {{ Dimension('sale__channel') }} is null"
  - name: filled_takings
    type: simple
    type_params: {measure: {name: takings, join_to_timespine: true, fill_nulls_with: 0}}
  - {name: zeroed_takings, type: simple, type_params: {measure: {name: takings, fill_nulls_with: 0}}}
  - {name: web_share, type: ratio, type_params: {numerator: web_takings, denominator: takings}}
  - name: web_percent
    type: derived
    type_params: {expr: "100.0 * web_takings / nullif(takings, 0)", metrics: [web_takings, takings]}
  - {name: shop_share, type: derived, type_params: {expr: 1 - web_share, metrics: [web_share]}}
  - {name: deals_per_joiner, type: ratio, type_params: {numerator: deals, denominator: joiners}}
  - name: other_takings
    type: derived
    type_params: {expr: zeroed_takings - web_takings, metrics: [zeroed_takings, web_takings]}
  - name: yearly_rise
    type: derived
    type_params:
      expr: takings - earlier
      metrics: [takings, {name: takings, alias: earlier, offset_window: 1 year}]
  - name: filled_rise
    type: derived
    type_params:
      expr: filled_takings - earlier
      metrics: [filled_takings, {name: filled_takings, alias: earlier, offset_window: 1 year}]
  - name: running_takings
    type: cumulative
    type_params: {measure: takings, cumulative_type_params: {period_agg: last}}
  - name: takings_qtd
    type: cumulative
    type_params: {measure: takings, cumulative_type_params: {grain_to_date: quarter, period_agg: last}}
  - name: recent_payers
    type: cumulative
    type_params: {measure: payers, cumulative_type_params: {window: 30 days, period_agg: last}}
  - name: repeat_rate
    type: conversion
    type_params: {conversion_type_params: {entity: buyer, base_measure: deals, conversion_measure: deals}}
  - name: prompt_rate
    type: conversion
    type_params:
      conversion_type_params:
        {entity: buyer, base_measure: joiners, conversion_measure: deals, window: 7 days}
"""

# `s`, `b` and `w` are the rows of the group. `within` tests for the period, and `$day` is its last day.
_SOLD = "from s where within(sold_at)"
_TAKINGS = f"(select sum(amount) {_SOLD})"
_WEB = f"(select sum(amount) {_SOLD} and channel is distinct from 'shop')"
_JOINERS = "(select count(*) from b where within(joined_at))"
_EARLIER = "(select sum(amount) from s where within(sold_at + interval 1 year))"
_UP_TO_DAY = "from s where sold_at::date <= $day"
BY_HAND = {
    "takings": _TAKINGS,
    "web_takings": _WEB,
    "deals": f"select count(*) {_SOLD}",
    "payers": f"select count(distinct buyer_id) {_SOLD}",
    "middle_deal": f"select median(amount) {_SOLD}",
    "high_deal": f"select quantile_cont(amount, 0.9) {_SOLD}",
    "real_high_deal": f"select quantile_disc(amount, 0.9) {_SOLD}",
    "zeroed_takings": f"coalesce({_TAKINGS}, 0)",
    "filled_takings": f"coalesce({_TAKINGS}, 0)",
    "web_share": f"coalesce({_WEB}, 0) / {_TAKINGS}",
    "web_percent": f"100 * coalesce({_WEB}, 0) / {_TAKINGS}",
    "shop_share": f"1 - coalesce({_WEB}, 0) / {_TAKINGS}",
    "deals_per_joiner": f"(select count(*) {_SOLD}) / nullif({_JOINERS}, 0)",
    "other_takings": f"coalesce({_TAKINGS}, 0) - {_WEB}",
    "yearly_rise": f"{_TAKINGS} - {_EARLIER}",
    "filled_rise": f"coalesce({_TAKINGS}, 0) - coalesce({_EARLIER}, 0)",
    "running_takings": f"select sum(amount) {_UP_TO_DAY}",
    "takings_qtd": f"select sum(amount) {_UP_TO_DAY} and sold_at >= date_trunc('quarter', $day)",
    "recent_payers": f"select count(distinct buyer_id) {_UP_TO_DAY} and sold_at::date > $day - 30",
    "prompt_rate": """select avg(exists(select 1 from sales where sales.buyer_id = b.buyer_id
        and sold_at::date - joined_at::date between 0 and 6)::int) from b where within(joined_at)""",
    "own_credit": """select sum(credit) from
        (select arg_max(credit, counted_on) as credit from w where within(counted_on) group by buyer_id)""",
    "opening_credit": """select sum(credit) from w
        where counted_on = (select min(counted_on) from wallets where within(counted_on))""",
}


def files():
    semantics = yaml.safe_load(SEMANTICS)
    measures = [each["name"] for model in semantics["semantic_models"] for each in model["measures"]]
    semantics["metrics"] += [{"name": n, "type": "simple", "type_params": {"measure": n}} for n in measures]
    for metric in semantics["metrics"]:
        metric["label"] = metric["name"].replace("_", " ")
    models = {f"models/{name}.sql": select_of(*table) for name, table in TABLES.items()}
    return models | {
        "models/days.sql": DAYS,
        "models/schema.yml": yaml.safe_dump({"models": [SPINE], **semantics}),
    }
