"""Puts a model's SQL in its place, when the model carries a value without its owner's key."""

from sqlglot import exp

from t2sql.catalog.types import Model
from t2sql.check.bind.resolve import resolve_model
from t2sql.check.grain.algebra.scope import Scope, Source
from t2sql.check.grain.fixes.task import Task


def inline_model(task: Task) -> bool:
    """A later step can then select the key."""
    catalog = task.draft.statement.catalog
    carried = (owner for owners in task.owners.values() for owner in owners if owner.key is None)
    for source in filter(None, (_source_at(task.scope, owner.path, owner.name) for owner in carried)):
        model, table = source.model, task.draft.copy_of(source.node)
        statement = resolve_model(model, catalog) if model and _is_its_sql(model, task) else None
        if statement and table and not any(map(table.args.get, ("joins", "pivots", "sample"))):
            query = statement.tree.copy()
            for parent in query.find_all(exp.Table):
                if name := parent.meta_get("model"):
                    parent.meta["text"] = (
                        _reference(catalog.models[name]) if "{{" in table.meta["text"] else None
                    )
            table.replace(exp.Subquery(this=query, alias=table.args["alias"]))
            return True
    return False


def _source_at(scope: Scope | None, path: tuple[str, ...], owner: str) -> Source | None:
    source = None
    for alias in path:
        source = scope.sources.get(alias) if scope else None
        scope = source.relation.scope if source else None
    return source if source and source.name != owner else None


def _is_its_sql(model: Model, task: Task) -> bool:
    """Its rows are those of its SQL, and no aggregate relies on what only the model declares."""
    read = {origin[:2] for case in task.cases for value in case.values_read() for origin in value.origins}
    declared = [name for name, column in model.columns.items() if column.additive is not None]
    is_measured = any((model.name, name) in read for name in declared)
    return model.kind == "model" and model.sql_gives_all_rows and not model.outdated and not is_measured


def _reference(model: Model) -> str | None:
    return f"{{{{ ref('{model.name}') }}}}" if "." not in model.name else None
