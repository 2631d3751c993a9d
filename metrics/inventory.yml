semantic_models:
  - name: warehouses
    description: Warehouses, one row each.
    model: ref('warehouses')
    entities:
      - name: warehouse
        type: primary
        expr: warehouse_id
      # MetricFlow joins by entity name, so each end of a transfer needs an entity of its own.
      - name: origin_warehouse
        type: unique
        expr: warehouse_id
      - name: destination_warehouse
        type: unique
        expr: warehouse_id
    dimensions:
      - name: warehouse_name
        type: categorical
      - name: city
        type: categorical

  - name: stock_snapshots
    description: Stock counts, one row per day, warehouse and product.
    model: ref('stock_snapshots')
    primary_entity: stock_snapshot
    defaults:
      agg_time_dimension: snapshot_date
    entities:
      - name: warehouse
        type: foreign
        expr: warehouse_id
      - name: product
        type: foreign
        expr: product_id
    dimensions:
      - name: snapshot_date
        type: time
        type_params:
          time_granularity: day
    measures:
      - name: stock_on_hand
        agg: sum
        expr: quantity_on_hand
        non_additive_dimension:
          name: snapshot_date
          window_choice: max

  - name: transfers
    description: Movements between warehouses, one row each.
    model: ref('transfers')
    defaults:
      agg_time_dimension: transferred_at
    entities:
      - name: transfer
        type: primary
        expr: transfer_id
      - name: origin_warehouse
        type: foreign
        expr: origin_warehouse_id
      - name: destination_warehouse
        type: foreign
        expr: destination_warehouse_id
      - name: product
        type: foreign
        expr: product_id
    dimensions:
      - name: transferred_at
        type: time
        type_params:
          time_granularity: day
    measures:
      - name: units_transferred
        agg: sum
        expr: quantity

metrics:
  - name: stock_on_hand
    label: Stock on hand
    description: Units in the warehouses at the last count of the period.
    type: simple
    type_params:
      measure: stock_on_hand
    config:
      meta:
        t2sql:
          synonyms: [stock, inventory, stock level, 재고, 재고량, 재고 수량]

  - name: units_transferred
    label: Units transferred
    description: The number of units moved between warehouses.
    type: simple
    type_params:
      measure: units_transferred
    config:
      meta:
        t2sql:
          synonyms: [units moved, 이동 수량]
