saved_queries:
  - name: monthly_sales_summary
    label: Monthly sales summary
    description: Revenue, orders and average order value for each month.
    query_params:
      metrics: [revenue, order_count, average_order_value]
      group_by:
        - TimeDimension('metric_time', 'month')

  - name: web_category_report
    label: Web category report
    description: What each product category sold through the web shop.
    query_params:
      metrics: [item_revenue, units_sold]
      group_by:
        - Dimension('product__category')
      where:
        - "{{ Dimension('order_id__channel') }} = 'web'"
