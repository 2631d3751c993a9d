shop:
  target: dev
  outputs:
    dev:
      type: duckdb
      path: shop.duckdb
      threads: 1
    # A second target, for `t2sql verify --against prod`.
    prod:
      type: duckdb
      path: shop_prod.duckdb
      threads: 1
