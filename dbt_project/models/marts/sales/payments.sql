select
    payment_id,
    order_id,
    paid_at,
    payment_method,
    amount
from {{ ref('stg_payments') }}
