select
    warehouse_id,
    warehouse_name,
    city
from {{ ref('raw_warehouses') }}
