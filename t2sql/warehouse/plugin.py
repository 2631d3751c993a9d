"""Loading dbt's adapter for a target, with no dbt project around it."""

import os
from importlib import import_module
from types import SimpleNamespace
from typing import Any

from t2sql.errors import SetupError
from t2sql.warehouse.chatter import log_dbt_to_stderr
from t2sql.warehouse.deferred import defer_package
from t2sql.warehouse.profile import Target


def defer_schemas() -> None:
    """dbt imports a builder of JSON schemas, for 0.12 s, and uses it only to word a bad profile."""
    defer_package("mashumaro.jsonschema", build_json_schema="builder")


def load_credentials(target: Target, kind: Any, options: dict[str, Any]) -> Any:
    data = options
    try:
        data = kind.translate_aliases(options)
        return kind.from_dict(data)
    except Exception as error:
        detail = " ".join(target.scrub(_schema_fault(kind, data) or error).split()).rstrip(".")
        raise SetupError(f"The {target} is not valid: {detail}. Check it with `dbt debug`.") from None


def build_adapter(target: Target, credentials: Any) -> Any:
    """Call it on the thread that will use the adapter."""
    from multiprocessing import dummy

    from dbt.adapters.contracts.connection import QueryComment
    from dbt_common.context import set_invocation_context

    set_invocation_context(os.environ)
    config = SimpleNamespace(
        credentials=credentials,
        profile_name=target.profile,
        target_name=target.name,
        threads=1,
        project_name=target.project.config["name"],
        project_root=str(target.project.root),
        query_comment=QueryComment(),
        cli_vars={},
        target_path=str(target.project.target_path),
        log_cache_events=False,
        flags=target.project.config.get("flags") or {},
        quoting={},
    )
    # Thread locks: the process locks that dbt passes would start a tracker process.
    return load_plugin(target).adapter(config, dummy)


def load_plugin(target: Target) -> Any:
    defer_schemas()
    log_dbt_to_stderr()
    module = f"dbt.adapters.{target.type}"
    try:
        return import_module(module).Plugin
    except (ImportError, AttributeError) as error:
        package = f"dbt-{target.type.replace('_', '-')}"
        fault = "is not installed" if getattr(error, "name", None) == module else f"does not load ({error})"
        raise SetupError(
            f"The {target} needs the adapter {package}, which {fault}. "
            f"Install it beside t2sql: `pip install {package}`, "
            f"or add `--with {package}` to `uv tool install`."
        ) from None


def _schema_fault(kind: Any, data: dict[str, Any]) -> str | None:
    """Names the field and never its value. Building the schema is too slow to do for a good profile."""
    try:
        kind.validate(data)
    except Exception as error:
        path = ".".join(map(str, getattr(error, "absolute_path", ())))
        return f"`{path}` has the wrong type or value" if path else getattr(error, "message", None)
    return None
