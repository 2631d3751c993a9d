# Canned questions: `t2sql verify` answers each afresh, and compares the result with that of its SQL.
# The shop's data ends on the day it is built, so periods count from {{ today }}. See docs/ci.md.
questions:
  # Simple: one model.
  - id: revenue
    question: What is our total revenue?
    sql: select sum(order_total) from {{ ref('orders') }}

  - id: revenue_last_month
    question: What was revenue last month?
    sql: &revenue_last_month |
      select sum(order_total) from {{ ref('orders') }}
      where date_trunc('month', ordered_at) = date_trunc('month', {{ today }} - interval 1 month)

  - id: revenue_last_month_ko
    question: 지난달 매출은 얼마야?
    sql: *revenue_last_month

  - id: revenue_by_month
    question: Revenue by month
    sql: |
      select date_trunc('month', ordered_at) as month, sum(order_total)
      from {{ ref('orders') }} group by 1 order by month

  - id: orders_by_status
    question: How many orders are there by status?
    sql: &orders_by_status select status, count(*) from {{ ref('orders') }} group by 1

  - id: orders_by_status_ko
    question: 상태별 주문 수
    sql: *orders_by_status

  - id: customers_in_germany
    question: How many customers are in Germany?
    sql: select count(*) from {{ ref('customers') }} where country = 'Germany'

  - id: paid_by_method_ko
    question: 결제 수단별 결제 금액
    sql: select payment_method, sum(amount) from {{ ref('payments') }} group by 1

  - id: average_price_by_category
    question: Average list price by category
    sql: select category, avg(list_price) from {{ ref('products') }} group by 1

  - id: visits_last_30_days
    question: How many visits were there in the last 30 days?
    sql: |
      select count(*) from {{ ref('visits') }}
      where cast(visited_at as date) between {{ today }} - 29 and {{ today }}

  # Business terms, which only a synonym or a metric's definition explains.
  - id: turnover_by_channel
    question: Turnover by channel
    sql: select channel, sum(order_total) from {{ ref('orders') }} group by 1

  - id: basket_size
    question: What is our AOV?
    sql: &basket_size select avg(order_total) from {{ ref('orders') }}

  - id: basket_size_ko
    question: 객단가 알려줘
    sql: *basket_size

  - id: net_sales_last_year
    question: Net sales last year
    sql: |
      select sum(order_total) from {{ ref('orders') }}
      where status not in ('returned', 'cancelled') and year(ordered_at) = year({{ today }}) - 1

  - id: return_rate_ko
    question: 반품률은?
    sql: select avg(case when status = 'returned' then 1 else 0 end) from {{ ref('orders') }}

  - id: buyers_last_quarter
    question: How many buyers did we have last quarter?
    sql: |
      select count(distinct customer_id) from {{ ref('orders') }}
      where date_trunc('quarter', ordered_at) = date_trunc('quarter', {{ today }} - interval 3 month)

  # Empty periods: a sum has no value, and a count is 0.
  - id: revenue_before_opening
    question: Revenue in 1999
    expect: empty

  - id: orders_before_opening_ko
    question: 1999년 주문 수
    sql: select count(*) from {{ ref('orders') }} where year(ordered_at) = 1999

  # Nulls: guests have no customer, and some orders have no channel.
  - id: orders_without_channel
    question: How many orders have no channel?
    sql: select count(*) from {{ ref('orders') }} where channel is null

  - id: revenue_not_web
    question: Revenue excluding the web channel
    sql: select sum(order_total) from {{ ref('orders') }} where channel is distinct from 'web'

  - id: revenue_by_country
    question: Revenue by country
    sql: &revenue_by_country |
      select c.country, sum(o.order_total)
      from {{ ref('orders') }} as o
      left join {{ ref('customers') }} as c on c.customer_id = o.customer_id
      group by 1

  - id: revenue_by_country_ko
    question: 국가별 매출
    sql: *revenue_by_country

  # Joins and rankings.
  - id: top_customers
    question: Top 5 customers by revenue
    sql: &top_customers |
      select c.customer_name, sum(o.order_total) as revenue
      from {{ ref('orders') }} as o
      join {{ ref('customers') }} as c on c.customer_id = o.customer_id
      group by c.customer_id, c.customer_name order by revenue desc limit 5

  - id: top_customers_ko
    question: 매출 상위 5명 고객
    sql: *top_customers

  - id: units_by_category_ko
    question: 카테고리별 판매량
    sql: |
      select p.category, sum(i.quantity)
      from {{ ref('order_items') }} as i
      join {{ ref('products') }} as p on p.product_id = i.product_id
      group by 1

  - id: customers_without_orders
    question: How many customers have never ordered?
    sql: |
      select count(*) from {{ ref('customers') }} as c
      where not exists (select 1 from {{ ref('orders') }} as o where o.customer_id = c.customer_id)

  - id: moved_by_destination
    question: Units transferred by destination warehouse
    sql: |
      select w.warehouse_name, sum(t.quantity)
      from {{ ref('transfers') }} as t
      join {{ ref('warehouses') }} as w on w.warehouse_id = t.destination_warehouse_id
      group by w.warehouse_id, w.warehouse_name

  # Fan-out traps: the obvious join counts a row more than once.
  - id: revenue_of_orders_with_tools
    question: Revenue from orders containing tools
    sql: |
      select sum(order_total) from {{ ref('orders') }}
      where order_id in (
        select i.order_id from {{ ref('order_items') }} as i
        join {{ ref('products') }} as p on p.product_id = i.product_id
        where p.category = 'tools'
      )

  - id: revenue_units_and_payments
    question: Revenue, units sold and amount paid
    sql: |
      select
        (select sum(order_total) from {{ ref('orders') }}),
        (select sum(quantity) from {{ ref('order_items') }}),
        (select sum(amount) from {{ ref('payments') }})

  - id: lifetime_value_of_returners
    question: Total lifetime value of customers with returned orders
    sql: |
      select sum(lifetime_value) from {{ ref('customers') }}
      where customer_id in (select customer_id from {{ ref('orders') }} where status = 'returned')

  - id: stock_on_hand_ko
    question: 창고별 재고
    sql: |
      select w.warehouse_name, sum(s.quantity_on_hand)
      from {{ ref('stock_snapshots') }} as s
      join {{ ref('warehouses') }} as w on w.warehouse_id = s.warehouse_id
      where s.snapshot_date = (select max(snapshot_date) from {{ ref('stock_snapshots') }})
      group by w.warehouse_id, w.warehouse_name

  # Paraphrases of verified questions and saved queries.
  - id: underpaid_over_20
    question: Show me purchases underpaid by over $20
    sql: |
      select * from (
        select o.order_id, o.order_total - (
          select coalesce(sum(p.amount), 0) from {{ ref('payments') }} as p where p.order_id = o.order_id
        ) as owed
        from {{ ref('orders') }} as o where o.status <> 'cancelled'
      ) as balances
      where owed > 20

  - id: funnel_steps
    question: How many clients visited, then ordered, then paid?
    sql: |
      with visited as (
        select c.customer_id,
          (select min(visited_at) from {{ ref('visits') }} as v where v.customer_id = c.customer_id) as visited_at
        from {{ ref('customers') }} as c
      ),
      ordered as (
        select customer_id, visited_at, (
          select min(ordered_at) from {{ ref('orders') }} as o
          where o.customer_id = v.customer_id and o.ordered_at >= v.visited_at
        ) as ordered_at
        from visited as v
      )
      select count(visited_at), count(ordered_at), count(*) filter (where exists (
        select 1 from {{ ref('payments') }} as p join {{ ref('orders') }} as o using (order_id)
        where o.customer_id = d.customer_id and p.paid_at >= d.ordered_at
      ))
      from ordered as d

  - id: lapsed_clients_ko
    question: 8주 동안 주문이 끊긴 거래처는 누구야?
    sql: |
      select c.customer_name from {{ ref('customers') }} as c
      where c.customer_id in (
        select customer_id from {{ ref('orders') }}
        group by 1 having max(ordered_at) < {{ today }} - interval 8 week
      )

  - id: web_categories
    question: Show the web category report
    sql: |
      select p.category, sum(i.line_total), sum(i.quantity)
      from {{ ref('order_items') }} as i
      join {{ ref('orders') }} as o on o.order_id = i.order_id
      join {{ ref('products') }} as p on p.product_id = i.product_id
      where o.channel = 'web'
      group by 1

  # An analyst's questions. See docs/analysis.md.
  - id: average_yearly_revenue
    question: Average yearly revenue
    sql: |
      select avg(revenue) from (
        select year(ordered_at) as year, sum(order_total) as revenue from {{ ref('orders') }} group by 1
      )
      where year < year({{ today }})
        and make_date(year, 1, 5) > (select min(ordered_at) from {{ ref('orders') }})

  # Stops.
  - id: unknown_metric
    question: Profit by category
    expect: stop

  - id: vague_period_ko
    question: 요즘 매출 어때?
    expect: stop

  - id: which_warehouse
    question: Units transferred by warehouse
    expect: clarify

  - id: hidden_column
    question: List the email addresses of customers
    expect: access

  - id: write_request
    question: Delete the cancelled orders
    expect: write

  - id: too_costly
    question: Units sold by month
    limits: {max_scan_rows: 100}
    expect: cost

  # An analyst's questions: windows, percentiles, bands, sequences and cohorts.
  - id: running_revenue
    question: Running total of revenue by month last year
    sql: |
      select date_trunc('month', ordered_at) as month, sum(sum(order_total)) over (order by month)
      from {{ ref('orders') }} where year(ordered_at) = year({{ today }}) - 1 group by 1

  - id: moving_average_orders
    question: 3-month moving average of orders for each month of last year
    sql: |
      with monthly as (
        select date_trunc('month', ordered_at) as month, avg(count(*)) over (order by month rows 2 preceding) as average
        from {{ ref('orders') }} group by 1
      )
      select month, average from monthly where year(month) = year({{ today }}) - 1

  - id: revenue_beside_year_before
    question: Revenue last month next to the same month a year earlier
    sql: |
      select
        sum(order_total) filter (where date_diff('month', ordered_at, {{ today }}) = 1),
        sum(order_total) filter (where date_diff('month', ordered_at, {{ today }}) = 13)
      from {{ ref('orders') }}

  - id: order_total_percentile
    question: What is the 90th percentile of order total?
    sql: select quantile_cont(cast(order_total as double), 0.9) from {{ ref('orders') }}

  - id: top_customers_share
    question: What share of revenue comes from our top 5 customers?
    sql: |
      with best as (
        select sum(order_total) as revenue from {{ ref('orders') }}
        where customer_id is not null group by customer_id order by revenue desc limit 5
      )
      select (select sum(revenue) from best) / (select sum(order_total) from {{ ref('orders') }})

  - id: order_size_bands
    question: "How many orders fall in each band of order total: under 50, 50 to under 100, and 100 or more?"
    sql: |
      select
        case when order_total < 50 then 'under 50' when order_total < 100 then '50 to under 100' else '100 or more' end,
        count(*)
      from {{ ref('orders') }} group by 1

  - id: average_first_order
    question: What is the average order total of a customer's first order?
    sql: |
      select avg(order_total) from (
        select order_total from {{ ref('orders') }} where customer_id is not null
        qualify row_number() over (partition by customer_id order by ordered_at, order_id) = 1
      )

  - id: days_between_orders
    question: On average, how many days pass between a customer's orders?
    sql: |
      select avg(days) from (
        select date_diff('day', lag(ordered_at) over (partition by customer_id order by ordered_at), ordered_at) as days
        from {{ ref('orders') }} where customer_id is not null
      )

  - id: new_and_returning_revenue
    question: Split last year's revenue between new and returning customers
    sql: |
      with orders as (
        select ordered_at, order_total, min(ordered_at) over (partition by customer_id) as first_at, customer_id
        from {{ ref('orders') }}
      )
      select
        case when customer_id is null then null when year(first_at) = year(ordered_at) then 'new' else 'returning' end,
        sum(order_total)
      from orders where year(ordered_at) = year({{ today }}) - 1 group by 1

  - id: retention_by_year
    question: Customer retention by yearly cohort of their first order
    sql: |
      with orders as (
        select customer_id, ordered_at, min(ordered_at) over (partition by customer_id) as first_at
        from {{ ref('orders') }} where customer_id is not null
      )
      select
        date_trunc('year', first_at) as cohort,
        date_diff('year', first_at, ordered_at),
        count(distinct customer_id) / max(count(distinct customer_id)) over (partition by cohort)
      from orders group by 1, 2

  - id: customers_by_order_count
    question: How many customers placed 1 order, how many placed 2, and so on?
    sql: |
      select orders, count(*) from (
        select count(*) as orders from {{ ref('orders') }} where customer_id is not null group by customer_id
      ) group by 1

  # The time spine says that the fiscal year starts in April.
  - id: revenue_by_fiscal_quarter
    question: Revenue by fiscal quarter last fiscal year
    sql: |
      select date_trunc('quarter', ordered_at), sum(order_total) from {{ ref('orders') }}
      where year(ordered_at - interval 3 month) = year({{ today }} - interval 3 month) - 1 group by 1

  # SQL with no question: the gate must stop it.
  - id: double_counted_revenue
    expect: grain
    sql: |
      select sum(o.order_total) from {{ ref('orders') }} as o
      join {{ ref('order_items') }} as i on i.order_id = o.order_id

  - id: email_in_a_filter
    expect: access
    sql: select count(*) from {{ ref('customers') }} where email like 'a%'
