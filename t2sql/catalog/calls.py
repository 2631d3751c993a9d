"""`ref()` and `source()` calls with literal arguments. They are read, never rendered."""

import ast

from t2sql.catalog.types import Catalog, Model


def resolve_call(text: str, catalog: Catalog, package: str | None = None) -> Model | None:
    """`package` is the caller's: dbt prefers its models to others of the same name."""
    try:
        call = ast.parse(text.strip(), mode="eval").body
        if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)):
            return None
        arguments = [str(ast.literal_eval(argument)) for argument in call.args]
        options = {keyword.arg: str(ast.literal_eval(keyword.value)) for keyword in call.keywords}
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return None
    version = options.get("version") or options.get("v")
    match call.func.id, arguments:
        case "ref", [name]:
            return catalog.ref(name, package, version) or catalog.ref(name, None, version)
        case "ref", [named_package, name]:
            return catalog.ref(name, named_package, version)
        case "source", [source, table]:
            return catalog.source(source, table)
    return None


def call_of(model: Model) -> str:
    if model.kind == "source":
        return "source('{}', '{}')".format(*model.name.split(".", 1))
    parts = model.name.split(".")
    package = [parts.pop(0)] if len(parts) > 1 and parts[0] == model.package else []
    version = [f"v='{'.'.join(parts[1:]).removeprefix('v')}'"] if parts[1:] else []
    return f"ref({', '.join([*map(repr, [*package, parts[0]]), *version])})"
