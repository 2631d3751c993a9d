"""Following edits in a project that has artifacts and no profile, as on dbt's hosted platform."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from t2sql.errors import SetupError
from t2sql.files import digest, read_text
from t2sql.project.locate import Project, dbt_variable
from t2sql.project.manifest import Json

_NOWHERE = {"host": "127.0.0.1", "port": 1, "user": "none", "password": "none"}
# What each adapter requires of a profile. Neither `dbt parse` nor our `dbt compile` connects.
_LOGINS: dict[str, Json] = {
    "bigquery": {"method": "oauth-secrets", "token": "none"},
    "databricks": {"host": "127.0.0.1", "http_path": "/sql/1.0/warehouses/none", "token": "none"},
    "snowflake": {"account": "none", "user": "none", "password": "none", "warehouse": "none"},
    "spark": {"method": "session", "host": "127.0.0.1"},
}
_REF = re.compile(r"""\bref\(\s*(?:['"]\w+['"]\s*,\s*)?['"](\w+)['"]""")


def with_stand_in_profile(project: Project, manifest: Json, folder: Path) -> Project:
    """Writes a profile with the manifest's adapter, database and schema, and no real login."""
    adapter = manifest["metadata"].get("adapter_type")
    models = [node for node in manifest["nodes"].values() if node.get("resource_type") == "model"]
    database = _commonest(node.get("database") for node in models)
    login = (
        {"path": str(folder / f"{database}.duckdb")}
        if adapter == "duckdb"
        else _LOGINS.get(adapter, _NOWHERE)
    )
    output = {"type": adapter, "schema": _commonest(map(_target_schema, models)) or "main", **login}
    output |= {"database": database} if database else {}
    target = project.target or "default"
    name = dbt_variable("PROFILE") or project.config.get("profile") or "default"
    (folder / "profiles.yml").write_text(
        json.dumps({name: {"target": target, "outputs": {target: output}}}), "ascii"
    )
    return replace(project, profiles_dir=folder)


def follow_model_edits(manifest: Json, project: Project) -> None:
    """For when no dbt can parse: a model is never judged on SQL that its file no longer has."""
    nodes, name = manifest["nodes"], project.config["name"]
    models = {key: node for key, node in nodes.items() if node.get("resource_type") == "model"}
    macros = [macro for macro in (manifest.get("macros") or {}).values() if macro["package_name"] == name]
    reaches_others = any(
        macro["macro_sql"].replace("\r", "") not in _code(project, macro) for macro in macros
    )
    for node in (node for node in models.values() if node["package_name"] == name):
        code = _code(project, node)
        if code and code != node["raw_code"].replace("\r", "").strip():
            node |= {"raw_code": code, "compiled_code": None, "checksum": {"checksum": digest(code)}}
            refs, parents = _REF.findall(code), node["depends_on"]["nodes"]
            parents += [key for key, it in models.items() if it["name"] in refs and key not in parents]
            reaches_others |= node["config"].get("materialized") == "ephemeral"
    for node in models.values() if reaches_others else ():
        node["compiled_code"] = None


def _code(project: Project, node: Json) -> str:
    with suppress(SetupError):
        return read_text(project.root / node["original_file_path"]).strip()
    return ""


def _target_schema(node: Json) -> str:
    """By default dbt puts a custom schema after the target's."""
    return str(node.get("schema")).removesuffix(f"_{(node.get('config') or {}).get('schema')}")


def _commonest(values: Iterable[str | None]) -> str | None:
    return next((value for value, _ in Counter(values).most_common(1)), None)
