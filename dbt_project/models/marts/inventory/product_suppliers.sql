select
    product_id,
    supplier_id
from {{ ref('stg_product_suppliers') }}
