groups:
  - name: sales
    owner:
      name: Sales analytics
      email: sales-analytics@example.com
  - name: inventory
    owner:
      name: Inventory planning
      email: inventory-planning@example.com
