format_version: 1
today: 2025-06-15
ordered: false
tolerance: 0.001
questions:
  - id: last_month
    question: 지난달 매출
    description: Every field that a canned question takes.
    today: 2024-03-10
    level: simple
    language: ko
    ordered: true
    tolerance: 0.01
    limits: {max_rows: 100}
    sql: |
      select sum(order_total) from {{ ref('orders') }}
      where ordered_at >= date '2024-02-01' and ordered_at < date_trunc('month', {{ today }})
  - question: profit by mood
    expect: stop
  - id: nothing
    question: revenue in 1999
    expect: empty
  - id: double_count
    sql: select sum(o.order_total) from orders o join payments p using (order_id)
    expect: grain
  - id: known_failure
    question: revenue
    sql: select 1
