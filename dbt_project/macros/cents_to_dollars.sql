{% macro cents_to_dollars(cents) -%}
    cast({{ cents }} * 0.01 as decimal(12, 2))
{%- endmacro %}
