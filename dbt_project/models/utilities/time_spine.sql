{% set first_day = modules.datetime.date(as_of().year - 3, 1, 1) %}
{% set last_day = modules.datetime.date(as_of().year + 1, 12, 31) %}

with numbers as (
    {{ dbt.generate_series((last_day - first_day).days + 1) }}
),

offsets as (
    select cast({{ (as_of() - first_day).days + 1 }} - generated_number as integer) as days_ago
    from numbers
),

days as (
    select {{ offset_to_date('days_ago') }} as date_day
    from offsets
)

select
    date_day,
    cast(extract(year from date_day) as integer)
        + case when extract(month from date_day) >= 4 then 1 else 0 end as fiscal_year,
    case
        when extract(month from date_day) >= 10 then 3
        when extract(month from date_day) >= 7 then 2
        when extract(month from date_day) >= 4 then 1
        else 4
    end as fiscal_quarter
from days
