models:
  - name: warehouses
    description: One row per warehouse.
    config:
      meta:
        t2sql:
          synonyms: [depot, 창고]
    columns:
      - name: warehouse_id
        description: Identifies the warehouse.
        data_tests: [unique, not_null]
      - name: warehouse_name
        description: The name of the warehouse.
        config:
          meta:
            t2sql:
              synonyms: [창고명]
      - name: city
        description: The city that the warehouse is in.
        config:
          meta:
            t2sql:
              synonyms: [도시]

  - name: stock_snapshots
    description: One row per product, warehouse and stock count. Stock is counted every two weeks.
    config:
      meta:
        t2sql:
          synonyms: [stock count, 재고 실사]
    data_tests:
      - unique_combination_of_columns:
          arguments:
            combination_of_columns: [snapshot_date, warehouse_id, product_id]
    columns:
      - name: snapshot_date
        description: The day of the count.
        config:
          meta:
            t2sql:
              synonyms: [실사일]
        data_tests: [not_null]
      - name: warehouse_id
        description: The warehouse counted.
        data_tests:
          - not_null
          - relationships:
              arguments:
                to: ref('warehouses')
                field: warehouse_id
      - name: product_id
        description: The product counted.
        data_tests:
          - not_null
          - relationships:
              arguments:
                to: ref('products')
                field: product_id
      - name: quantity_on_hand
        description: Units on the shelf that day. It adds up across products and warehouses, but not across days.

  - name: transfers
    description: One row per movement of a product from one warehouse to another.
    config:
      meta:
        t2sql:
          synonyms: [stock movement, 재고 이동, 이송]
    columns:
      - name: transfer_id
        description: Identifies the transfer.
        data_tests: [unique, not_null]
      - name: origin_warehouse_id
        description: The warehouse that the goods left.
        config:
          meta:
            t2sql:
              synonyms: [source warehouse, 출발 창고]
        data_tests:
          - not_null
          - relationships:
              arguments:
                to: ref('warehouses')
                field: warehouse_id
      - name: destination_warehouse_id
        description: The warehouse that the goods went to.
        config:
          meta:
            t2sql:
              synonyms: [receiving warehouse, 도착 창고]
        data_tests:
          - not_null
          - relationships:
              arguments:
                to: ref('warehouses')
                field: warehouse_id
      - name: product_id
        description: The product moved.
        data_tests:
          - not_null
          - relationships:
              arguments:
                to: ref('products')
                field: product_id
      - name: transferred_at
        description: When the goods left.
        config:
          meta:
            t2sql:
              synonyms: [transfer date, 이동일]
      - name: quantity
        description: Units moved.

  - name: suppliers
    description: One row per supplier.
    config:
      meta:
        t2sql:
          synonyms: [vendor, 공급업체, 공급사]
    columns:
      - name: supplier_id
        description: Identifies the supplier.
        data_tests: [unique, not_null]
      - name: supplier_name
        description: The name of the supplier.
        config:
          meta:
            t2sql:
              synonyms: [공급업체명]
      - name: lead_time_days
        description: The usual number of days that the supplier takes to deliver.
        config:
          meta:
            t2sql:
              synonyms: [lead time, 리드 타임]
              additive: false

  - name: product_suppliers
    description: One row per product and supplier that can deliver it. A product may have several suppliers.
    data_tests:
      - unique_combination_of_columns:
          arguments:
            combination_of_columns: [product_id, supplier_id]
    columns:
      - name: product_id
        description: The product supplied.
        data_tests:
          - not_null
          - relationships:
              arguments:
                to: ref('products')
                field: product_id
      - name: supplier_id
        description: The supplier that offers it.
        data_tests:
          - not_null
          - relationships:
              arguments:
                to: ref('suppliers')
                field: supplier_id
