"""One model's rows: their joins, conditions and computed values."""
