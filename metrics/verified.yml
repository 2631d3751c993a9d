# Questions whose meaning the team has settled. `t2sql ask` tries these first. See docs/verified.md.
questions:
  - id: lapsed_customers
    description: Customers who have ordered before, but not lately. The most valuable come first.
    question: Which customers have lapsed for {days} days?
    phrasings:
      - lapsed customers
      - customers who stopped ordering {days} days ago
      - 이탈 고객
      - "{days}일 동안 주문이 끊긴 고객"
    parameters:
      days: {type: days, default: 90}
    sql: |
      select c.customer_name, max(o.ordered_at) as last_ordered_at, c.lifetime_value
      from {{ ref('customers') }} as c
      join {{ ref('orders') }} as o on o.customer_id = c.customer_id
      group by c.customer_id, c.customer_name, c.lifetime_value
      having max(o.ordered_at) < {{ today }} - {{ days }} * interval '1' day
      order by c.lifetime_value desc, c.customer_id

  - id: underpaid_orders
    description: Orders whose payments fall short of their total. Cancelled orders owe nothing.
    question: Which orders are underpaid by more than {amount} dollars?
    phrasings:
      - orders underpaid by more than {amount}
      - underpaid orders
      - 미수금이 {amount}달러 넘는 주문
      - 미수금 주문
    parameters:
      amount: {type: threshold, default: 0}
    sql: |
      with paid as (
        select order_id, sum(amount) as amount from {{ ref('payments') }} group by order_id
      )
      select o.order_id, o.order_total - coalesce(paid.amount, 0) as outstanding
      from {{ ref('orders') }} as o
      left join paid on paid.order_id = o.order_id
      where o.status <> 'cancelled' and o.order_total - coalesce(paid.amount, 0) > {{ amount }}
      order by outstanding desc, o.order_id

  - id: repeat_rate
    description: Of the customers who ordered in a period, the share who ordered more than once in it.
    question: What was the repeat purchase rate in {period}?
    phrasings:
      - repurchase rate in {period}
      - "{period} 재구매율"
    parameters:
      period: {type: period, default: the last 365 days}
    sql: |
      select avg(case when orders > 1 then 1e0 else 0e0 end) as repeat_rate
      from (
        select customer_id, count(*) as orders
        from {{ ref('orders') }}
        where customer_id is not null
          and ordered_at >= {{ period.start }} and ordered_at < {{ period.end }}
        group by customer_id
      ) as buyers

  - id: hero_products
    description: The products that earned most in one country, without returned and cancelled orders.
    question: Top {n} hero products in {country} in {period}
    phrasings:
      - hero products in {country}
      - "{period} {country} 효자 상품 {n}개"
    parameters:
      n: {type: n, default: 5}
      country: {type: value, column: customers.country}
      period: {type: period, default: the last 365 days}
    sql: |
      select p.product_name, sum(i.line_total) as kept_revenue
      from {{ ref('order_items') }} as i
      join {{ ref('orders') }} as o on o.order_id = i.order_id
      join {{ ref('customers') }} as c on c.customer_id = o.customer_id
      join {{ ref('products') }} as p on p.product_id = i.product_id
      where c.country = {{ country }} and o.status not in ('returned', 'cancelled')
        and o.ordered_at >= {{ period.start }} and o.ordered_at < {{ period.end }}
      group by p.product_id, p.product_name
      order by kept_revenue desc, p.product_name
      limit {{ n }}

  - id: purchase_funnel
    description: Customers who visited, then ordered, then paid. Each step counts from the step before.
    question: Show the purchase funnel
    phrasings:
      - how many customers visited, then ordered, then paid
      - 구매 퍼널
    sql: |
      with visited as (
        select customer_id, min(visited_at) as reached_at
        from {{ ref('visits') }} where customer_id is not null group by customer_id
      ),
      ordered as (
        select v.customer_id, min(o.ordered_at) as reached_at
        from visited as v
        join {{ ref('orders') }} as o on o.customer_id = v.customer_id and o.ordered_at >= v.reached_at
        group by v.customer_id
      ),
      paid as (
        select distinct d.customer_id
        from ordered as d
        join {{ ref('orders') }} as o on o.customer_id = d.customer_id
        join {{ ref('payments') }} as p on p.order_id = o.order_id and p.paid_at >= d.reached_at
      )
      select
        (select count(*) from visited) as visited,
        (select count(*) from ordered) as ordered,
        (select count(*) from paid) as paid
