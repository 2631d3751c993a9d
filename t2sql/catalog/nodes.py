"""Models, snapshots, seeds and sources, with their names and columns."""

import csv
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from sys import intern

from t2sql.catalog import meta
from t2sql.catalog.draft import Draft, new_column, unquoted
from t2sql.catalog.generated import own_words
from t2sql.catalog.incremental import incremental_of
from t2sql.catalog.meta import Json
from t2sql.catalog.types import Catalog, Column, Model, needs_quotes
from t2sql.errors import SetupError

_KINDS = ("model", "snapshot", "seed")
_SNAPSHOT_COLUMNS = ("dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to")


def read_nodes(manifest: Json, root: Path) -> Draft:
    project = manifest["metadata"].get("project_name") or ""
    disabled = [node for nodes in (manifest.get("disabled") or {}).values() for node in nodes]
    catalog = Catalog(
        project=project,
        adapter=manifest["metadata"].get("adapter_type") or "",
        disabled=frozenset(node["name"] for node in disabled if node["resource_type"] in _KINDS),
    )
    draft = Draft(catalog, {})
    nodes = relation_nodes(manifest)
    # The project's own model takes a name before a package's does.
    for node in sorted(nodes, key=lambda node: node["package_name"] != project):
        draft.names[node["unique_id"]] = _register(node, catalog)
    for node in nodes:
        _refuse_misspelt_meta(node)
        model = _model(node, draft, root)
        catalog.models[model.name] = model
    return draft


def relation_nodes(manifest: Json) -> list[Json]:
    nodes = [node for node in manifest["nodes"].values() if node["resource_type"] in _KINDS]
    return nodes + list((manifest.get("sources") or {}).values())


def snapshot_column(node: Json, usual_name: str) -> str:
    return str((node["config"].get("snapshot_meta_column_names") or {}).get(usual_name) or usual_name)


def _refuse_misspelt_meta(node: Json) -> None:
    for item in (node, *filter(meta.has_any, (node.get("columns") or {}).values())):
        if slip := meta.misspelt_key(item):
            written, meant = slip
            owner = node["name"] if item is node else f"{node['name']}.{item['name']}"
            raise SetupError(f"{owner} has the unknown meta key t2sql.{written}. Write t2sql.{meant}.")


def _register(node: Json, catalog: Catalog) -> str:
    """Gives the node a name of its own, and records each way that `ref()` can reach it."""
    if node["resource_type"] == "source":
        return f"{node['source_name']}.{node['name']}"
    name, package = node["name"], node["package_name"]
    version = None if node.get("version") is None else str(node["version"])
    latest = version is None or version == str(node.get("latest_version"))
    versions = list(dict.fromkeys([None, version] if latest else [version]))
    handle = name if latest else f"{name}.v{version}"
    if (None, name.lower(), versions[0]) in catalog.refs:
        handle = f"{package}.{handle}"
    for way in versions:
        catalog.refs.setdefault((None, name.lower(), way), handle)
        catalog.refs[package, name.lower(), way] = handle
    return str(handle)


def _model(node: Json, draft: Draft, root: Path) -> Model:
    config = node.get("config") or {}
    columns = {intern(it.name.lower()): it for it in map(_column, (node.get("columns") or {}).values())}
    complete = bool((config.get("contract") or {}).get("enforced"))
    installed = node["package_name"] != draft.catalog.project
    if node["resource_type"] == "seed":
        folder = Path(node.get("root_path") or root) if installed else root
        if header := _seed_columns(folder / node["original_file_path"], config, columns):
            columns, complete = header, True
    if node["resource_type"] == "snapshot":
        for usual, kind in zip(_SNAPSHOT_COLUMNS, ("text", *["timestamp"] * 3), strict=True):
            name = snapshot_column(node, usual)
            columns.setdefault(name.lower(), new_column(name, data_type=kind))
    parents = (node.get("depends_on") or {}).get("nodes") or []
    partition = _partition_columns(config.get("partition_by"))
    return Model(
        name=draft.names[node["unique_id"]],
        unique_id=node["unique_id"],
        kind=node["resource_type"],
        package=node["package_name"],
        relation=None if config.get("materialized") == "ephemeral" else node.get("relation_name"),
        materialized=config.get("materialized") or "table",
        description=own_words(node.get("description")),
        synonyms=meta.synonyms(node),
        columns=columns,
        columns_complete=complete,
        partition_columns=partition,
        incremental=incremental_of(node, partition),
        parents=tuple(draft.names[parent] for parent in parents if parent in draft.names),
        sensitivity=meta.sensitivity(node),
        tags=meta.tags(node),
        group=node.get("group") or config.get("group"),
        access=node.get("access") or "protected",
        path=node.get("original_file_path") or "",
        properties_path=(node.get("patch_path") or "").partition("://")[2] or None,
        installed=installed,
        entity=meta.word(node, "entity") or "",
        time_column=meta.word(node, "date"),
    )


def _column(column: Json) -> Column:
    plain = _plain_column(*map(column.get, ("name", "data_type", "description")), bool(column.get("quote")))
    if not meta.has_any(column):  # True of most, and there may be 40,000.
        return plain
    level, over = meta.level(column)
    return replace(
        plain,
        synonyms=meta.synonyms(column),
        sensitivity=meta.sensitivity(column),
        additive=meta.additive(column),
        non_additive_over=over,
        level=level,
        currency=meta.word(column, "currency"),
        unit=meta.word(column, "unit"),
    )


@lru_cache(maxsize=4096)
def _plain_column(written: str, data_type: str | None, description: str | None, quote: bool) -> Column:
    """A column is often declared alike in each model that passes it on, and one object serves them all."""
    name = unquoted(written)
    return Column(name, data_type, quote or name != written or needs_quotes(name), own_words(description))


def _seed_columns(path: Path, config: Json, declared: dict[str, Column]) -> dict[str, Column]:
    if not path.is_file():
        return {}
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        header = next(csv.reader(file, delimiter=config.get("delimiter") or ","), [])
    types = config.get("column_types") or {}
    columns = {name.lower(): declared.get(name.lower()) or new_column(name) for name in header}
    for name in set(header) & set(types):
        columns[name.lower()] = replace(columns[name.lower()], data_type=types[name])
    return columns


def _partition_columns(partition_by: object) -> tuple[str, ...]:
    given = partition_by.get("field") if isinstance(partition_by, dict) else partition_by
    return tuple(str(name).lower() for name in meta.as_list(given))
