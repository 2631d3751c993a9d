questions:
  - id: orders_in_2024
    question: how many orders in 2024
    pinned:
      - order_count: 424
