select
    product_id,
    supplier_id
from {{ ref('raw_product_suppliers') }}
