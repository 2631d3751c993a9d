"""Each model's SQL without Jinja. `dbt parse` leaves none in the manifest."""

import re
from contextlib import suppress

from t2sql.catalog.calls import resolve_call
from t2sql.catalog.draft import Draft
from t2sql.catalog.meta import Json
from t2sql.catalog.types import Catalog, Model
from t2sql.errors import SetupError
from t2sql.files import digest
from t2sql.project import Project
from t2sql.project.artifacts import Progress, compile_models

NO_OUTPUT = re.compile(
    r"\{#.*?#\}"
    r"|\{\{-?\s*config\s*\((?:'[^']*'|\"[^\"]*\"|[^'\"])*?\)\s*-?\}\}"
    r"|\{%-?\s*if\s+is_incremental\(\)\s*-?%\}(?:(?!\{%).)*\{%-?\s*endif\s*-?%\}",
    re.DOTALL,
)
_EXPRESSION = re.compile(r"\{\{-?(.*?)-?\}\}", re.DOTALL)
_ASKS_WAREHOUSE = re.compile(r"run_query|statement\s*\(|adapter\.(get_|list_|execute|check_)|load_relation")


def read_given_sql(draft: Draft, manifest: Json) -> dict[str, Json]:
    """The SQL that needs no run of dbt. Returns the nodes of the other models, by name."""
    nodes = {
        draft.names[key]: node
        for key, node in manifest["nodes"].items()
        if key in draft.names and node.get("language") == "sql"
    }
    templated = {}
    for name, node in nodes.items():
        sql = node.get("compiled_code") or without_jinja(
            node.get("raw_code") or "", draft.catalog, node["package_name"]
        )
        if sql is not None:
            draft.update(name, sql=sql)
        else:
            templated[name] = node
    return templated


def read_model_sql(draft: Draft, manifest: Json, project: Project, context: str, progress: Progress) -> None:
    """`context` stands for all but its own code that a model's SQL depends on."""
    templated = read_given_sql(draft, manifest)
    for name, sql in _compiled_by_dbt(templated, draft, manifest, project, context, progress).items():
        draft.update(name, sql=sql)
    for key, node in manifest["nodes"].items():
        if key in draft.names and draft.catalog.models[draft.names[key]].sql is None:
            macros = macros_called(node, manifest.get("macros") or {})
            own = (each["macro_sql"] for each in macros if each["package_name"] == node["package_name"])
            draft.update(draft.names[key], code="\n".join((node.get("raw_code") or "", *own)))


def without_jinja(code: str, catalog: Catalog, package: str) -> str | None:
    """Most models use Jinja only for `ref()`, `source()` and `config()`. Line numbers are kept."""
    text = NO_OUTPUT.sub(lambda match: "\n" * match[0].count("\n"), code)

    def relation(match: re.Match[str]) -> str:
        found = resolve_call(match[1], catalog, package)
        return found.relation + "\n" * match[0].count("\n") if found and found.relation else match[0]

    text = _EXPRESSION.sub(relation, text)
    return None if "{{" in text or "{%" in text else text


def _compiled_by_dbt(
    nodes: dict[str, Json], draft: Draft, manifest: Json, project: Project, context: str, progress: Progress
) -> dict[str, str]:
    if not nodes:
        return {}
    macros = manifest.get("macros") or {}
    context = digest(context, sorted(macro["macro_sql"] for macro in macros.values()))
    keys = {name: digest(context, _code(draft.catalog.models[name], draft, manifest)) for name in nodes}
    known: dict[str, str] = project.cache.load("model_sql", None) or {}
    wanted = [
        node for name, node in nodes.items() if keys[name] not in known and not _asks_warehouse(node, macros)
    ]
    if wanted:
        progress(f"Compiling {len(wanted)} of the models with dbt")
        # A model whose SQL stays unknown has only its declared keys, and inherits all sensitivity.
        with suppress(SetupError):
            compiled = compile_models(project, [f"fqn:{'.'.join(node['fqn'])}" for node in wanted])
            for node in wanted:
                if sql := compiled.get(node["unique_id"], {}).get("compiled_code"):
                    known[keys[draft.names[node["unique_id"]]]] = sql
        project.cache.save("model_sql", None, {key: known[key] for key in keys.values() if key in known})
    return {name: known[key] for name, key in keys.items() if key in known}


def _code(model: Model, draft: Draft, manifest: Json) -> list[object]:
    """What its Jinja can read, and what each reference becomes: a relation, or an ephemeral model's code."""
    parents = [draft.catalog.models[name] for name in model.parents]
    node = manifest["nodes"].get(model.unique_id, {})
    own = node.get("raw_code"), node.get("config"), node.get("meta"), list(node.get("columns") or ())
    return [model.relation, own, *(parent.relation or _code(parent, draft, manifest) for parent in parents)]


def _asks_warehouse(node: Json, macros: Json) -> bool:
    """One such model would fail the whole compile, which runs with no connection."""
    incremental = node["config"].get("materialized") == "incremental"
    texts = (node["raw_code"], *(macro["macro_sql"] for macro in macros_called(node, macros)))
    return incremental or any(map(_ASKS_WAREHOUSE.search, texts))


def macros_called(node: Json, macros: Json) -> list[Json]:
    called, waiting = {}, list((node.get("depends_on") or {}).get("macros") or [])
    while waiting:
        if (name := waiting.pop()) not in called and name in macros:
            called[name] = macros[name]
            waiting += macros[name]["depends_on"]["macros"]
    return list(called.values())
