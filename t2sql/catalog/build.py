"""From dbt's artifacts to a catalog, one pass after another."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from hashlib import blake2b
from pathlib import Path

import msgspec

from t2sql.catalog.builds import compiled_earlier, find_outdated, find_partial, unfinished_builds
from t2sql.catalog.declarations import read_declarations
from t2sql.catalog.digests import read_digests
from t2sql.catalog.draft import Draft
from t2sql.catalog.exposures import read_exposures
from t2sql.catalog.hooks import read_hooks
from t2sql.catalog.metrics import read_metrics
from t2sql.catalog.model_sql import read_given_sql, read_model_sql
from t2sql.catalog.nodes import read_nodes
from t2sql.catalog.observed import with_columns
from t2sql.catalog.semantic import read_semantic_models
from t2sql.catalog.types import Catalog
from t2sql.errors import SetupError
from t2sql.files import digest
from t2sql.project import Project, file_stamp
from t2sql.project.artifacts import Artifacts, Progress, read_artifacts
from t2sql.project.inputs import Inputs, variables_read
from t2sql.project.manifest import Json, read_manifest


def build_catalog(
    project: Project, inputs: Inputs, progress: Progress, *, files_only: bool = False
) -> Catalog:
    """`files_only` leaves out what dbt learned from the warehouse, which differs from run to run."""
    artifacts = read_artifacts(project, inputs, progress)
    if files_only:
        artifacts = replace(artifacts, catalog={})
        for node in artifacts.manifest["nodes"].values():
            node.pop("compiled_code", None)
    manifest, semantic = artifacts.manifest, artifacts.semantic_manifest
    settings_files = [file_stamp(path) for path in (project.root / "vars.yml", project.profiles_file)]
    context = digest(project.config, settings_files, variables_read(project, inputs))
    with _reading(project.target_path):
        unfinished = {} if files_only else unfinished_builds(artifacts.run_results, manifest, project)
        draft = _declared(manifest, semantic, project)
        read_model_sql(draft, manifest, project, context, progress)
        for name, sql in () if files_only else compiled_earlier(draft.catalog, manifest, project):
            draft.update(name, sql=sql)
        _read_catalog_json(draft, artifacts)
        outdated = find_outdated(draft.catalog, manifest, unfinished, project)
        partial = find_partial(draft.catalog, manifest, unfinished, project)
    return replace(
        _finished(draft, semantic),
        dbt_version=artifacts.dbt_version,
        warnings=artifacts.warnings,
        outdated=outdated,
        partial=partial,
    )


def build_earlier_catalog(folder: Path, project: Project, current: Catalog) -> Catalog:
    """From another run's manifest.json alone. A model has SQL only if that file gives it."""
    manifest = read_manifest(folder)
    with _reading(folder):
        # What dbt itself copies into semantic_manifest.json, which deployments seldom keep.
        semantic = json.loads(current.semantic_manifest or "{}") | {
            section: list((manifest.get(section) or {}).values())
            for section in ("semantic_models", "metrics", "saved_queries")
        }
        semantic["project_configuration"] = _with_spines_of(manifest, semantic, current)
        draft = _declared(manifest, semantic, project)
        read_given_sql(draft, manifest)
    return replace(_finished(draft, semantic), dbt_version=current.dbt_version)


def fingerprint_of(catalog: Catalog) -> str:
    """Of the contents, so that a dbt run which changes none of them leaves every index valid."""
    # The encoder sorts each mapping, and can do so only by text.
    column_orders = {name: list(model.columns) for name, model in catalog.models.items()}
    contents = replace(catalog, refs={}), sorted(catalog.refs.items(), key=repr), column_orders
    return blake2b(msgspec.msgpack.encode(contents, order="deterministic"), digest_size=10).hexdigest()


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, AttributeError) as error:
        raise SetupError(
            f"The dbt artifacts in {folder} are broken or of an unknown form ({error!r}). "
            "Run `dbt parse` to write them again."
        ) from error


def _declared(manifest: Json, semantic: Json, project: Project) -> Draft:
    draft = read_nodes(manifest, project.root)
    read_hooks(draft, manifest)
    read_declarations(draft, manifest)
    read_metrics(draft, manifest, semantic, read_semantic_models(draft, manifest, semantic))
    read_exposures(draft, manifest)
    read_digests(draft, manifest)
    return draft


def _with_spines_of(manifest: Json, semantic: Json, current: Catalog) -> Json:
    """Today's configuration, with each time spine where the other run had it."""
    configuration = semantic.get("project_configuration") or {}
    nodes = {model.relation: manifest["nodes"].get(model.unique_id) for model in current.models.values()}
    for spine in configuration.get("time_spines") or []:
        if node := nodes.get(spine["node_relation"]["relation_name"]):
            place = {name: node[name] for name in ("alias", "database", "relation_name")}
            spine["node_relation"] |= place | {"schema_name": node["schema"]}
    for spine in configuration.get("time_spine_table_configurations") or []:
        if node := nodes.get(spine["location"]):
            spine["location"] = node["relation_name"]
    return dict(configuration)


def _finished(draft: Draft, semantic: Json) -> Catalog:
    return replace(
        draft.catalog,
        joins=tuple(draft.joins.values()),
        semantic_manifest=json.dumps(semantic, ensure_ascii=False) if semantic.get("metrics") else None,
    )


def _read_catalog_json(draft: Draft, artifacts: Artifacts) -> None:
    models = draft.catalog.models
    for key, table in {**artifacts.catalog.get("nodes", {}), **artifacts.catalog.get("sources", {})}.items():
        if name := draft.names.get(key):
            observed = [(column["name"], column["type"]) for column in table["columns"].values()]
            current = artifacts.catalog_is_current
            models[name] = with_columns(models[name], observed, draft.catalog.dialect, current=current)
