"""The grain of each dbt model, from its declarations and its own SQL."""
