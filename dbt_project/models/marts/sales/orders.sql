select
    order_id,
    customer_id,
    ordered_at,
    status,
    channel,
    order_total
from {{ ref('stg_orders') }}
