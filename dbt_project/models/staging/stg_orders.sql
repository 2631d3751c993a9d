select
    order_id,
    nullif(customer_id, 0) as customer_id,
    {{ offset_to_timestamp('days_ago', 'minute_of_day') }} as ordered_at,
    status,
    nullif(channel, 'unknown') as channel,
    {{ cents_to_dollars('total_cents') }} as order_total
from {{ ref('raw_orders') }}
