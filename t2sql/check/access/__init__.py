"""What a role may see and query.

`grants` holds the role's rules, `sensitivity` follows labels through `lineage`, and `visible` filters the
catalog by both. `hidden` and `unchecked` refuse a statement that could read anything else.
"""

from t2sql.check.access.visible import Access

__all__ = ["Access"]
