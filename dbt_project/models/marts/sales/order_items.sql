select
    items.order_item_id,
    items.order_id,
    items.line_number,
    items.product_id,
    orders.ordered_at,
    items.quantity,
    items.unit_price,
    cast(items.quantity * items.unit_price as decimal(12, 2)) as line_total
from {{ ref('stg_order_items') }} as items
inner join {{ ref('stg_orders') }} as orders on items.order_id = orders.order_id
