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
      - name: fiscal_year
        description: The shop's year starts on 1 April, and is named for the year in which it ends.
      - name: fiscal_quarter
        description: 1 for April to June.
