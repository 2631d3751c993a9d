select
    order_item_id,
    order_id,
    line_number,
    product_id,
    quantity,
    {{ cents_to_dollars('unit_price_cents') }} as unit_price
from {{ ref('raw_order_items') }}
