models:
  - name: time_spine
    description: One row per calendar day, through the end of next year. MetricFlow joins to it.
    time_spine:
      standard_granularity_column: date_day
    columns:
      - name: date_day
        description: The day.
        granularity: day
        data_tests: [unique, not_null]
