select
    visit_id,
    customer_id,
    {{ offset_to_timestamp('days_ago', 'minute_of_day') }} as visited_at,
    traffic_source
from {{ ref('raw_visits') }}
