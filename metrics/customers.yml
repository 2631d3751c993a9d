semantic_models:
  - name: customers
    description: Customer accounts, one row each.
    model: ref('customers')
    defaults:
      agg_time_dimension: signed_up_at
    entities:
      - name: customer
        type: primary
        expr: customer_id
    dimensions:
      - name: signed_up_at
        type: time
        type_params:
          time_granularity: day
      - name: customer_name
        type: categorical
      - name: country
        type: categorical
      - name: segment
        type: categorical
    measures:
      - name: signups
        agg: count
        expr: customer_id

metrics:
  - name: new_customers
    label: New customers
    description: The number of accounts opened.
    type: simple
    type_params:
      measure: signups
    config:
      meta:
        t2sql:
          synonyms: [signups, 신규 고객, 신규 고객 수, 가입자 수]
