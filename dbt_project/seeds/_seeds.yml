# Times are offsets (days_ago, minute_of_day) from the var as_of, and money is in cents.
# No cell is empty, because dbt-spark would load it as the text 'None'.
seeds:
  - name: raw_customers
    description: Made-up customer accounts.
    columns:
      - name: email
        description: The contact address of the account.
        config:
          meta:
            t2sql:
              sensitivity: pii

  - name: raw_orders
    description: >
      Made-up orders. Customer 0 is a guest. Each of the 31 days before as_of has an order after 23:00,
      so the last day of last month always has one.

  - name: raw_order_items
    description: Made-up order lines.

  - name: raw_payments
    description: Made-up payments.

  - name: raw_products
    description: Made-up garden products.

  - name: raw_visits
    description: Made-up web shop visits.

  - name: raw_warehouses
    description: Made-up warehouses.

  - name: raw_suppliers
    description: Made-up suppliers.

  - name: raw_product_suppliers
    description: Made-up pairs of product and supplier.

  - name: raw_stock_snapshots
    description: Made-up stock counts.

  - name: raw_transfers
    description: Made-up movements between warehouses.
