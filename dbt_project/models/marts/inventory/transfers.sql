select
    transfer_id,
    origin_warehouse_id,
    destination_warehouse_id,
    product_id,
    transferred_at,
    quantity
from {{ ref('stg_transfers') }}
