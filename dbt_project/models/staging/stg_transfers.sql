select
    transfer_id,
    origin_warehouse_id,
    destination_warehouse_id,
    product_id,
    {{ offset_to_timestamp('days_ago', 'minute_of_day') }} as transferred_at,
    quantity
from {{ ref('raw_transfers') }}
