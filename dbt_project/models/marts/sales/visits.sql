select
    visit_id,
    customer_id,
    visited_at,
    traffic_source
from {{ ref('stg_visits') }}
