select
    customer_id,
    customer_name,
    email,
    nullif(country, 'unknown') as country,
    segment,
    {{ offset_to_timestamp('days_ago', 'minute_of_day') }} as signed_up_at
from {{ ref('raw_customers') }}
