semantic_models:
  - name: orders
    description: Orders, one row each.
    model: ref('orders')
    defaults:
      agg_time_dimension: ordered_at
    entities:
      - name: order_id
        type: primary
      - name: customer
        type: foreign
        expr: customer_id
    dimensions:
      - name: ordered_at
        type: time
        type_params:
          time_granularity: day
      - name: status
        type: categorical
      - name: channel
        type: categorical
    measures:
      - name: order_total
        agg: sum
      - name: order_count
        agg: count
        expr: order_id
      - name: ordering_customers
        agg: count_distinct
        expr: customer_id

metrics:
  - name: revenue
    label: Revenue
    description: The total of all orders placed, before returns and cancellations, in US dollars.
    type: simple
    type_params:
      measure: order_total
    config:
      meta:
        t2sql:
          synonyms: [sales, turnover, gross revenue, 매출, 매출액]

  - name: order_count
    label: Order count
    description: The number of orders placed, whatever their status.
    type: simple
    type_params:
      measure: order_count
    config:
      meta:
        t2sql:
          synonyms: [order volume, 주문 수, 주문 건수]

  - name: active_customers
    label: Active customers
    description: The number of different customers who ordered. Guests are not counted.
    type: simple
    type_params:
      measure: ordering_customers
    config:
      meta:
        t2sql:
          synonyms: [buyers, 활성 고객, 구매 고객 수]

  - name: returned_revenue
    label: Returned revenue
    description: The total of orders that were sent back, by the date of the order.
    type: simple
    type_params:
      measure:
        name: order_total
        fill_nulls_with: 0
    filter: "{{ Dimension('order_id__status') }} = 'returned'"
    config:
      meta:
        t2sql:
          synonyms: [refunds, 반품 금액, 환불액]

  - name: cancelled_revenue
    label: Cancelled revenue
    description: The total of orders that were cancelled, by the date of the order.
    type: simple
    type_params:
      measure:
        name: order_total
        fill_nulls_with: 0
    filter: "{{ Dimension('order_id__status') }} = 'cancelled'"
    config:
      meta:
        t2sql:
          synonyms: [취소 금액]

  - name: returned_orders
    label: Returned orders
    description: The number of orders that were sent back.
    type: simple
    type_params:
      measure:
        name: order_count
        fill_nulls_with: 0
    filter: "{{ Dimension('order_id__status') }} = 'returned'"
    config:
      meta:
        t2sql:
          synonyms: [returns, 반품 건수]

  - name: average_order_value
    label: Average order value
    description: Revenue divided by the number of orders.
    type: ratio
    type_params:
      numerator: revenue
      denominator: order_count
    config:
      meta:
        t2sql:
          synonyms: [AOV, basket size, 객단가, 평균 주문 금액]

  - name: return_rate
    label: Return rate
    description: The share of orders that were sent back.
    type: ratio
    type_params:
      numerator: returned_orders
      denominator: order_count
    config:
      meta:
        t2sql:
          synonyms: [반품률]

  - name: net_revenue
    label: Net revenue
    description: Revenue less returned and cancelled orders.
    type: derived
    type_params:
      expr: revenue - returned_revenue - cancelled_revenue
      metrics:
        - name: revenue
        - name: returned_revenue
        - name: cancelled_revenue
    config:
      meta:
        t2sql:
          synonyms: [net sales, 순매출]

  - name: revenue_growth_mom
    label: Monthly revenue growth
    description: The change in revenue from one month earlier, as a share of the earlier figure.
    type: derived
    type_params:
      expr: (revenue - previous_revenue) / nullif(previous_revenue, 0)
      metrics:
        - name: revenue
        - name: revenue
          alias: previous_revenue
          offset_window: 1 month
    config:
      meta:
        t2sql:
          synonyms: [month over month revenue growth, 전월 대비 매출 성장률]

  - name: cumulative_revenue
    label: Cumulative revenue
    description: All revenue from the first order to the end of the period.
    type: cumulative
    type_params:
      measure: order_total
      cumulative_type_params:
        period_agg: last
    config:
      meta:
        t2sql:
          synonyms: [running revenue, 누적 매출]

  - name: trailing_30_day_revenue
    label: Trailing 30-day revenue
    description: Revenue in the 30 days that end on the last day of the period.
    type: cumulative
    type_params:
      measure: order_total
      cumulative_type_params:
        window: 30 days
        period_agg: last
    config:
      meta:
        t2sql:
          synonyms: [rolling revenue, 30일 이동 매출]

  - name: revenue_mtd
    label: Month-to-date revenue
    description: Revenue from the first day of the month to the end of the period.
    type: cumulative
    type_params:
      measure: order_total
      cumulative_type_params:
        grain_to_date: month
        period_agg: last
    config:
      meta:
        t2sql:
          synonyms: [MTD revenue, 월 누계 매출]
