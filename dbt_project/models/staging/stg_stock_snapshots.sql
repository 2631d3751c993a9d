select
    {{ offset_to_date('days_ago') }} as snapshot_date,
    warehouse_id,
    product_id,
    quantity_on_hand
from {{ ref('raw_stock_snapshots') }}
