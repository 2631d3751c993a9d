"""From dbt's artifacts to a catalog, one pass after another."""

import json
from dataclasses import replace
from hashlib import blake2b

import msgspec

from t2sql.catalog.builds import compiled_earlier, find_outdated, find_untested, last_statuses
from t2sql.catalog.declarations import read_declarations, without_disproved_keys
from t2sql.catalog.draft import Draft
from t2sql.catalog.hooks import read_hooks
from t2sql.catalog.metrics import read_metrics
from t2sql.catalog.model_sql import read_model_sql
from t2sql.catalog.nodes import read_nodes
from t2sql.catalog.observed import with_columns
from t2sql.catalog.semantic import read_semantic_models
from t2sql.catalog.types import Catalog
from t2sql.errors import SetupError
from t2sql.files import digest
from t2sql.project import Project, file_stamp
from t2sql.project.artifacts import NEWER_SPEC, Artifacts, Progress, read_artifacts
from t2sql.project.inputs import Inputs, uses_newer_semantic_spec, variables_read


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
    try:
        draft = read_nodes(manifest, project.root)
        statuses = {} if files_only else last_statuses(artifacts.run_results, manifest, project)
        read_hooks(draft, manifest)
        read_declarations(draft, manifest, statuses)
        read_metrics(draft, manifest, semantic, read_semantic_models(draft, manifest, semantic))
        read_model_sql(draft, manifest, project, context, progress)
        for name, sql in () if files_only else compiled_earlier(draft.catalog, manifest, project):
            draft.update(name, sql=sql)
        _read_catalog_json(draft, artifacts)
        outdated = find_outdated(draft.catalog, manifest, statuses, project)
        untested = find_untested(draft.catalog, manifest, project, outdated)
    except (LookupError, TypeError, AttributeError) as error:
        raise SetupError(
            f"The dbt artifacts in {project.target_path} are broken or of an unknown form ({error!r}). "
            "Run `dbt parse` to write them again."
        ) from error
    return replace(
        draft.catalog,
        models={name: without_disproved_keys(model) for name, model in draft.catalog.models.items()},
        dbt_version=artifacts.dbt_version,
        skipped_metrics=artifacts.dbt_version < NEWER_SPEC and uses_newer_semantic_spec(inputs),
        outdated=outdated,
        untested=untested,
        joins=tuple(draft.joins.values()),
        semantic_manifest=json.dumps(semantic, ensure_ascii=False) if semantic.get("metrics") else None,
    )


def fingerprint_of(catalog: Catalog) -> str:
    """Of the contents, so that a dbt run which changes none of them leaves every index valid."""
    # The encoder sorts each mapping, and can do so only by text.
    column_orders = {name: list(model.columns) for name, model in catalog.models.items()}
    contents = replace(catalog, refs={}), sorted(catalog.refs.items(), key=repr), column_orders
    return blake2b(msgspec.msgpack.encode(contents, order="deterministic"), digest_size=10).hexdigest()


def _read_catalog_json(draft: Draft, artifacts: Artifacts) -> None:
    models = draft.catalog.models
    for key, table in {**artifacts.catalog.get("nodes", {}), **artifacts.catalog.get("sources", {})}.items():
        if name := draft.names.get(key):
            observed = [(column["name"], column["type"]) for column in table["columns"].values()]
            current = artifacts.catalog_is_current
            models[name] = with_columns(models[name], observed, draft.catalog.dialect, current=current)
