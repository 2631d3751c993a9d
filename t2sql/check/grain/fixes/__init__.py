"""Rewrites a query that double counts into one that does not. Start at `rewrite.py`."""
