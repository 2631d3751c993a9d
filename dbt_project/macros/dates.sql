{# The last day with data: the var `as_of`, else today. #}
{% macro as_of() %}
    {% set day = var('as_of', '') or modules.datetime.date.today() %}
    {{ return(modules.datetime.date.fromisoformat(day | string)) }}
{% endmacro %}

{# Seeds hold offsets from as_of, so that "last month" has data whenever the project is built. #}
{% macro offset_to_date(days_ago) -%}
    cast({{ dbt.dateadd('day', '-' ~ days_ago, "cast('" ~ as_of() ~ "' as date)") | trim }} as date)
{%- endmacro %}

{% macro offset_to_timestamp(days_ago, minute_of_day) -%}
    {%- set midnight = 'cast(' ~ offset_to_date(days_ago) ~ ' as timestamp)' -%}
    cast({{ dbt.dateadd('minute', minute_of_day, midnight) | trim }} as timestamp)
{%- endmacro %}
