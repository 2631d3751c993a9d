semantic_models:
  - name: products
    description: Products, one row each.
    model: ref('products')
    entities:
      - name: product
        type: primary
        expr: product_id
    dimensions:
      - name: product_name
        type: categorical
      - name: category
        type: categorical
