"""Rewrites a query that double counts into one that does not. Start at `rewrite.py`."""

from t2sql.check.fixes.rewrite import fix

__all__ = ["fix"]
