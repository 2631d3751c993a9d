format_version: 1
min_confidence: 0.9
questions:
  - id: big_tickets
    description: Every type of parameter.
    question: Top {n} tickets over {amount} in {country} in {period} that are older than {days} days
    phrasings:
      - "{country} {amount} 넘는 큰 건"
    min_confidence: 0.85
    parameters:
      n: {type: n, default: 5}
      amount: threshold
      country: {type: value, column: customers.country}
      period: {type: period, default: last year}
      days: {type: days, default: 30}
    sql: |
      select o.order_id from {{ ref('orders') }} as o
      join {{ ref('customers') }} as c on c.customer_id = o.customer_id
      where o.order_total > {{ amount }} and c.country = {{ country }}
        and o.ordered_at >= {{ period.start }} and o.ordered_at < {{ period.end }}
        and o.ordered_at < {{ today }} - {{ days }}
      order by o.order_total desc
      limit {{ n }}
