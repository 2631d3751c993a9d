select
    product_id,
    product_name,
    nullif(category, 'unknown') as category,
    {{ cents_to_dollars('list_price_cents') }} as list_price
from {{ ref('raw_products') }}
