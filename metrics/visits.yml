semantic_models:
  - name: visits
    description: Web shop visits, one row each.
    model: ref('visits')
    defaults:
      agg_time_dimension: visited_at
    entities:
      - name: visit
        type: primary
        expr: visit_id
      - name: customer
        type: foreign
        expr: customer_id
    dimensions:
      - name: visited_at
        type: time
        type_params:
          time_granularity: day
      - name: traffic_source
        type: categorical
    measures:
      - name: visit_count
        agg: count
        expr: visit_id

metrics:
  - name: visit_count
    label: Visit count
    description: The number of visits to the web shop.
    type: simple
    type_params:
      measure: visit_count
    config:
      meta:
        t2sql:
          synonyms: [traffic, 방문 수, 방문 횟수]

  - name: conversion_rate
    label: Conversion rate
    description: Orders placed within 7 days of a visit by the same customer, divided by visits.
    type: conversion
    type_params:
      conversion_type_params:
        entity: customer
        calculation: conversion_rate
        base_measure:
          name: visit_count
        conversion_measure:
          name: order_count
        window: 7 days
    config:
      meta:
        t2sql:
          synonyms: [visit to order rate, 전환율, 구매 전환율]
