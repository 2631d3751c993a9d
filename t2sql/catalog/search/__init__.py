"""Finding the models, columns, metrics and values that a question is about."""

from t2sql.catalog.search.ranking import Found, SearchIndex, ValueMatch

__all__ = ["Found", "SearchIndex", "ValueMatch"]
