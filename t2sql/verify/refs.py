"""SQL that is fit to commit."""

from collections.abc import Iterable

from t2sql.catalog.types import Catalog, Model


def with_refs(sql: str, models: Iterable[str], catalog: Catalog) -> str:
    """With `ref()` in place of relation names, so that it holds for every target."""
    named = [catalog.models[name] for name in models if name in catalog.models]
    for model in sorted(named, key=lambda model: -len(model.relation or "")):
        if model.relation:
            sql = sql.replace(model.relation, f"{{{{ {_call_of(model)} }}}}")
    return sql


def _call_of(model: Model) -> str:
    if model.kind == "source":
        return "source('{}', '{}')".format(*model.name.split(".", 1))
    parts = model.name.split(".")
    package = [parts.pop(0)] if len(parts) > 1 and parts[0] == model.package else []
    version = [f"v='{'.'.join(parts[1:]).removeprefix('v')}'"] if parts[1:] else []
    return f"ref({', '.join([*map(repr, [*package, parts[0]]), *version])})"
