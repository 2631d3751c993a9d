format_version: 1
terms:
  - term: shopper
    synonyms: [쇼퍼]
    model: customers
  - term: sales route
    model: orders
    column: channel
  - term: big order
    model: orders
    where: order_total > 100
  - term: takings
    description: What the orders that were kept brought in.
    model: orders
    measure: sum(order_total) / 1000
    where: status != 'cancelled'
    date: ordered_at
    unit: thousands
  - term: top line
    metric: revenue
  - term: whale
    model: customers
    where: lifetime_value > 1000
    draft: true
