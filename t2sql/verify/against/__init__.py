"""`t2sql verify --against`: the same questions on two targets. Start at `job`."""
