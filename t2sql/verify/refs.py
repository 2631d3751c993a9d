"""SQL that is fit to commit."""

from collections.abc import Iterable

from t2sql.catalog.calls import call_of
from t2sql.catalog.types import Catalog


def with_refs(sql: str, models: Iterable[str], catalog: Catalog) -> str:
    """With `ref()` in place of relation names, so that it holds for every target."""
    named = [catalog.models[name] for name in models if name in catalog.models]
    for model in sorted(named, key=lambda model: -len(model.relation or "")):
        if model.relation:
            sql = sql.replace(model.relation, f"{{{{ {call_of(model)} }}}}")
    return sql
