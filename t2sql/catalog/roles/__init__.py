"""What models and columns mean to the business, worked out from their names and declarations."""
