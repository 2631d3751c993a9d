"""SQL that is fit to commit."""

from collections.abc import Iterable

from t2sql.catalog.calls import call_of
from t2sql.catalog.types import Catalog
from t2sql.review.changes import with_relations


def with_refs(sql: str, models: Iterable[str], catalog: Catalog) -> str:
    """With `ref()` in place of relation names, so that it holds for every target."""
    named = [catalog.models[name] for name in models if name in catalog.models]
    return with_relations(sql, {it.relation: f"{{{{ {call_of(it)} }}}}" for it in named if it.relation})
