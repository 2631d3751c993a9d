"""`t2sql docs`: what t2sql knows, written to where dbt's docs show it."""
