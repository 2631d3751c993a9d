semantic_models:
  - name: order_items
    description: Order lines, one row each.
    model: ref('order_items')
    defaults:
      agg_time_dimension: ordered_at
    entities:
      - name: order_item
        type: primary
        expr: order_item_id
      - name: order_id
        type: foreign
      - name: product
        type: foreign
        expr: product_id
    dimensions:
      - name: ordered_at
        type: time
        type_params:
          time_granularity: day
    measures:
      - name: units_sold
        agg: sum
        expr: quantity
      - name: line_total
        agg: sum

metrics:
  - name: units_sold
    label: Units sold
    description: The number of units on all order lines.
    type: simple
    type_params:
      measure: units_sold
    config:
      meta:
        t2sql:
          synonyms: [quantity sold, 판매량, 판매 수량]

  - name: item_revenue
    label: Item revenue
    description: The total of all order lines, which can be split by product. It leaves out gift card orders.
    type: simple
    type_params:
      measure: line_total
    config:
      meta:
        t2sql:
          synonyms: [merchandise sales, 품목 매출]
