name: shop
version: "1.0.0"
profile: shop
require-dbt-version: ">=1.10.5"

model-paths: [models, ../metrics]
clean-targets: [target]

flags:
  send_anonymous_usage_stats: false
  require_generic_test_arguments_property: true

models:
  shop:
    staging:
      +materialized: view
    marts:
      +materialized: table
      sales:
        +group: sales
      inventory:
        +group: inventory
    utilities:
      +materialized: table
