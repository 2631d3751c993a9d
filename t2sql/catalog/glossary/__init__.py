"""The team's own terms, from one file beside dbt_project.yml. `apply.py` adds them to a catalog."""

FILE_NAME = "t2sql-glossary.yml"
