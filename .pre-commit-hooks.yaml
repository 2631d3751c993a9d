- id: t2sql-check
  name: t2sql check
  description: Prove SQL files and dbt models free of double counting.
  entry: t2sql check
  language: python
  files: \.sql$
  # These hold Jinja that is no query of its own, or SQL that dbt never runs.
  exclude: (^|/)(analyses|macros|tests|target|dbt_packages)/
  require_serial: true
