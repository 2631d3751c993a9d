models:
  - name: customers
    description: One row per customer account, including those that have never ordered.
    config:
      meta:
        t2sql:
          synonyms: [client, account, 고객, 거래처]
    columns:
      - name: customer_id
        description: Identifies the customer.
        data_tests: [unique, not_null]
      - name: customer_name
        description: The name on the account.
        config:
          meta:
            t2sql:
              synonyms: [고객명, 고객 이름]
      - name: email
        description: The contact address of the account.
        config:
          meta:
            t2sql:
              synonyms: [email address, 이메일]
              sensitivity: pii
      - name: country
        description: The country of the billing address. Null where none was given.
        config:
          meta:
            t2sql:
              synonyms: [nation, 국가, 나라]
      - name: segment
        description: The kind of business that the customer runs.
        config:
          meta:
            t2sql:
              synonyms: [customer type, 세그먼트, 고객 유형]
        data_tests:
          - accepted_values:
              arguments:
                values: [retail, landscaper, wholesale]
      - name: signed_up_at
        description: When the account was opened.
        config:
          meta:
            t2sql:
              synonyms: [signup date, 가입일]
      - name: lifetime_value
        description: The total of every order that the customer has placed, in US dollars.
        config:
          meta:
            t2sql:
              synonyms: [LTV, 생애 가치]

  - name: orders
    description: One row per order, whatever its status. A gift card order has a total but no items.
    config:
      meta:
        t2sql:
          synonyms: [purchase, 주문]
    columns:
      - name: order_id
        description: Identifies the order.
        data_tests: [unique, not_null]
      - name: customer_id
        description: The customer who ordered. Null for a guest checkout.
        data_tests:
          - relationships:
              arguments:
                to: ref('customers')
                field: customer_id
      - name: ordered_at
        description: When the order was placed.
        config:
          meta:
            t2sql:
              synonyms: [order date, 주문일]
        data_tests: [not_null]
      - name: status
        description: Where the order stands now.
        config:
          meta:
            t2sql:
              synonyms: [상태, 주문 상태]
        data_tests:
          - not_null
          - accepted_values:
              arguments:
                values: [placed, shipped, completed, returned, cancelled]
      - name: channel
        description: Where the order was taken. Null where it was not recorded.
        config:
          meta:
            t2sql:
              synonyms: [sales channel, 채널, 판매 채널]
        data_tests:
          - accepted_values:
              arguments:
                values: [web, store, phone]
      - name: order_total
        description: What the whole order costs, in US dollars.
        config:
          meta:
            t2sql:
              synonyms: [order amount, 주문 금액]
        data_tests: [not_null]

  - name: order_items
    description: One row per line of an order.
    config:
      meta:
        t2sql:
          synonyms: [line item, order line, 주문 항목, 주문 품목]
    data_tests:
      - unique_combination_of_columns:
          arguments:
            combination_of_columns: [order_id, line_number]
    columns:
      - name: order_item_id
        description: Identifies the line.
        data_tests: [unique, not_null]
      - name: order_id
        description: The order that the line belongs to.
        data_tests:
          - not_null
          - relationships:
              arguments:
                to: ref('orders')
                field: order_id
      - name: line_number
        description: The position of the line in its order, from 1.
      - name: product_id
        description: The product sold.
        data_tests:
          - not_null
          - relationships:
              arguments:
                to: ref('products')
                field: product_id
      - name: ordered_at
        description: When the order was placed.
      - name: quantity
        description: Units of the product on the line.
        config:
          meta:
            t2sql:
              synonyms: [수량]
      - name: unit_price
        description: The price charged for one unit after any discount, in US dollars.
        config:
          meta:
            t2sql:
              synonyms: [selling price, 단가]
              additive: false
      - name: line_total
        description: Quantity times unit price, in US dollars.
        config:
          meta:
            t2sql:
              synonyms: [line amount, 품목 금액]

  - name: payments
    description: One row per payment. An order may be paid in several parts, or not at all.
    config:
      meta:
        t2sql:
          synonyms: [결제]
    columns:
      - name: payment_id
        description: Identifies the payment.
        data_tests: [unique, not_null]
      - name: order_id
        description: The order paid for.
        data_tests:
          - not_null
          - relationships:
              arguments:
                to: ref('orders')
                field: order_id
      - name: paid_at
        description: When the money arrived.
        config:
          meta:
            t2sql:
              synonyms: [payment date, 결제일]
      - name: payment_method
        description: How it was paid.
        config:
          meta:
            t2sql:
              synonyms: [payment type, 결제 수단, 결제 방법]
        data_tests:
          - accepted_values:
              arguments:
                values: [card, bank_transfer, voucher]
      - name: amount
        description: The sum paid, in US dollars.

  - name: products
    description: One row per product on sale, including those that have never sold.
    config:
      meta:
        t2sql:
          synonyms: [goods, SKU, 상품, 제품]
    columns:
      - name: product_id
        description: Identifies the product.
        data_tests: [unique, not_null]
      - name: product_name
        description: The name shown to customers.
        config:
          meta:
            t2sql:
              synonyms: [상품명, 제품명]
      - name: category
        description: The department that sells it. Null until one is chosen.
        config:
          meta:
            t2sql:
              synonyms: [department, 카테고리, 분류]
        data_tests:
          - accepted_values:
              arguments:
                values: [tools, watering, planters, soil, furniture]
      - name: list_price
        description: The price of one unit before any discount, in US dollars.
        config:
          meta:
            t2sql:
              synonyms: [price, 가격, 정가]
              additive: false

  - name: visits
    description: One row per visit to the web shop by a signed-in customer.
    config:
      meta:
        t2sql:
          synonyms: [session, 방문]
    columns:
      - name: visit_id
        description: Identifies the visit.
        data_tests: [unique, not_null]
      - name: customer_id
        description: The customer who visited.
        data_tests:
          - not_null
          - relationships:
              arguments:
                to: ref('customers')
                field: customer_id
      - name: visited_at
        description: When the visit began.
        config:
          meta:
            t2sql:
              synonyms: [visit date, 방문일]
      - name: traffic_source
        description: What brought the customer to the site.
        config:
          meta:
            t2sql:
              synonyms: [referrer, 유입 경로]
        data_tests:
          - accepted_values:
              arguments:
                values: [search, direct, newsletter, social]
