with spending as (
    select
        customer_id,
        sum(order_total) as lifetime_value
    from {{ ref('stg_orders') }}
    group by customer_id
)

select
    customers.customer_id,
    customers.customer_name,
    customers.email,
    customers.country,
    customers.segment,
    customers.signed_up_at,
    cast(coalesce(spending.lifetime_value, 0) as decimal(12, 2)) as lifetime_value
from {{ ref('stg_customers') }} as customers
left join spending on customers.customer_id = spending.customer_id
