models:
  - name: stg_customers
    description: Customer accounts, with an unknown country as null.
    columns:
      - name: email
        description: The contact address of the account.
        config:
          meta:
            t2sql:
              sensitivity: pii

  - name: stg_orders
    description: Orders in dollars, with a guest customer and an unknown channel as null.
    columns:
      - name: order_id
        description: Identifies the order. The order_items mart joins on it.
        data_tests: [unique, not_null]

  - name: stg_order_items
    description: Order lines, with prices in dollars.

  - name: stg_payments
    description: Payments in dollars.

  - name: stg_products
    description: Products, with prices in dollars and an unknown category as null.

  - name: stg_visits
    description: Web shop visits, with their times.

  - name: stg_warehouses
    description: Warehouses, as loaded.

  - name: stg_suppliers
    description: Suppliers, as loaded.

  - name: stg_product_suppliers
    description: Pairs of product and supplier, as loaded.

  - name: stg_stock_snapshots
    description: Stock counts, with their dates.

  - name: stg_transfers
    description: Movements between warehouses, with their times.
