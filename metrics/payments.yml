semantic_models:
  - name: payments
    description: Payments, one row each.
    model: ref('payments')
    defaults:
      agg_time_dimension: paid_at
    entities:
      - name: payment
        type: primary
        expr: payment_id
      - name: order_id
        type: foreign
    dimensions:
      - name: paid_at
        type: time
        type_params:
          time_granularity: day
      - name: payment_method
        type: categorical
    measures:
      - name: amount_paid
        agg: sum
        expr: amount

metrics:
  - name: amount_paid
    label: Amount paid
    description: Money received, by the date of the payment, in US dollars.
    type: simple
    type_params:
      measure: amount_paid
    config:
      meta:
        t2sql:
          synonyms: [cash collected, 결제 금액, 결제액]
