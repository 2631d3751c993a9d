select
    snapshot_date,
    warehouse_id,
    product_id,
    quantity_on_hand
from {{ ref('stg_stock_snapshots') }}
