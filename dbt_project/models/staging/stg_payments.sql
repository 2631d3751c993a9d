select
    payment_id,
    order_id,
    {{ offset_to_timestamp('days_ago', 'minute_of_day') }} as paid_at,
    payment_method,
    {{ cents_to_dollars('amount_cents') }} as amount
from {{ ref('raw_payments') }}
