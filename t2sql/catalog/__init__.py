"""dbt artifacts as plain data."""

from t2sql.catalog.types import Catalog, Column, Join, Key, Measure, Metric, Model, SavedQuery

__all__ = ["Catalog", "Column", "Join", "Key", "Measure", "Metric", "Model", "SavedQuery"]
