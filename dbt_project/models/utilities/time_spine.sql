{% set first_day = modules.datetime.date(as_of().year - 3, 1, 1) %}
{% set last_day = modules.datetime.date(as_of().year + 1, 12, 31) %}

with numbers as (
    {{ dbt.generate_series((last_day - first_day).days + 1) }}
),

offsets as (
    select cast({{ (as_of() - first_day).days + 1 }} - generated_number as integer) as days_ago
    from numbers
)

select {{ offset_to_date('days_ago') }} as date_day
from offsets
