"""Estimates and limited runs on the warehouse that the dbt profile names. Start at client.py."""
