"""The catalog of a project as it is now, from the cache when nothing has changed."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from t2sql.catalog import glossary
from t2sql.catalog.builds import as_built
from t2sql.catalog.observed import ObservedColumns, with_columns
from t2sql.catalog.types import Catalog
from t2sql.errors import SetupError
from t2sql.files import Cache, digest
from t2sql.project import Project, file_stamp
from t2sql.project.inputs import Inputs, scan_inputs, variables_read

_ARTIFACTS = ("manifest.json", "semantic_manifest.json", "run_results.json", "catalog.json")


@dataclass(frozen=True)
class State:
    """All that a catalog is made from. It is cheap to take."""

    inputs: Inputs
    key: str


def project_state(project: Project) -> State:
    inputs = scan_inputs(project)
    artifacts = [file_stamp(project.target_path / name) for name in _ARTIFACTS]
    return State(inputs, digest(inputs.stamp, artifacts, variables_read(project, inputs)))


def load_catalog(
    project: Project, state: State | None = None, progress: Callable[[str], None] = lambda _: None
) -> Catalog:
    """What the project declares. It needs no warehouse."""
    now = state or project_state(project)

    def build() -> Catalog:
        from t2sql.catalog.build import build_catalog, fingerprint_of

        catalog = build_catalog(project, now.inputs, progress)
        return replace(catalog, fingerprint=fingerprint_of(catalog), cache=project.cache.within("declared"))

    catalog = project.cache.get("catalog", now.key, build)
    for warning in catalog.warnings:
        logging.getLogger("t2sql").warning(warning)  # On stderr, unless the program has set up logging.
    return catalog


def with_warehouse_columns(
    catalog: Catalog, observed: Mapping[str, ObservedColumns], cache: Cache
) -> Catalog:
    models = {
        name: with_columns(model, observed[name], catalog.dialect) if observed.get(name) else model
        for name, model in as_built(catalog).items()
    }
    fingerprint = digest(catalog.fingerprint, sorted(observed.items()))
    return replace(catalog, models=models, fingerprint=fingerprint, cache=cache)


def with_glossary(catalog: Catalog, project: Project, *, strict: bool = True) -> Catalog:
    path = project.root / glossary.FILE_NAME
    if (stamp := file_stamp(path)) is None:
        if path.with_suffix(".yaml").exists():
            raise SetupError(f"Rename {path.with_suffix('.yaml')} to {path.name}, so that it is read.")
        return catalog
    from t2sql.catalog.glossary.apply import with_definitions
    from t2sql.catalog.glossary.entries import read_definitions

    definitions = project.cache.get("glossary", stamp, lambda: read_definitions(path))
    return with_definitions(catalog, definitions, strict=strict)
