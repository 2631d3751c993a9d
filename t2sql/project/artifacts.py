"""dbt's artifacts for the project as it is now: the user's when they are current, else our own."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from t2sql.errors import SetupError
from t2sql.files import digest, read_yaml
from t2sql.project.dbt import run_dbt
from t2sql.project.inputs import Inputs, variables_read
from t2sql.project.locate import Project, file_stamp

Json = dict[str, Any]
Progress = Callable[[str], None]

OLDEST_MANIFEST = 12  # dbt 1.8


@dataclass(frozen=True)
class Artifacts:
    manifest: Json
    semantic_manifest: Json
    run_results: Json
    catalog: Json
    catalog_is_current: bool


def read_artifacts(project: Project, inputs: Inputs, progress: Progress) -> Artifacts:
    theirs = project.target_path
    run_results = _read_optional(theirs / "run_results.json")
    current = _is_current(theirs / "manifest.json", inputs)
    manifest = read_manifest(theirs) if current else None
    folder = theirs
    if manifest is None or _may_be_for_another_target(project, inputs, manifest, run_results):
        try:
            folder = _parse(project, inputs, progress)
            manifest = read_manifest(folder)
        except SetupError:
            # Current artifacts serve a project that no dbt here can parse, unless a target was named.
            if manifest is None or project.target:
                raise
    semantic = _read_optional(folder / "semantic_manifest.json")
    if not semantic and manifest.get("semantic_models"):
        raise SetupError(f"{folder} has no semantic_manifest.json. Run `dbt parse` to write it.")
    catalog = theirs / "catalog.json"
    return Artifacts(manifest, semantic, run_results, _read_optional(catalog), _is_current(catalog, inputs))


def read_manifest(folder: Path) -> Json:
    path = folder / "manifest.json"
    manifest = _read_json(path)
    metadata = manifest.get("metadata")
    schema = metadata.get("dbt_schema_version", "") if isinstance(metadata, dict) else ""
    version = str(schema).rpartition("/manifest/v")[2].removesuffix(".json")
    if not version.isdigit() or not isinstance(manifest.get("nodes"), dict):
        raise SetupError(f"{path} is not a dbt manifest. Run `dbt parse` to write it again.")
    if int(version) < OLDEST_MANIFEST:
        raise SetupError(f"{path} is from a dbt older than 1.8. Upgrade dbt, and run `dbt parse`.")
    return manifest


def compile_models(project: Project, selectors: list[str]) -> Json:
    """The manifest's nodes, with SQL for the selected models. dbt opens no connection for this."""
    folder = _own_folder(project)
    with FileLock(folder / "lock"):
        flags = ["--no-introspect", "--no-populate-cache", "--indirect-selection", "empty"]
        run_dbt(project, ["compile", *flags, "--select", *selectors], folder)
        return dict(read_manifest(folder)["nodes"])


def _parse(project: Project, inputs: Inputs, progress: Progress) -> Path:
    if not project.profiles_file.is_file():
        raise SetupError(
            f"No profiles.yml in {project.profiles_dir}, and dbt needs one to read the project. "
            "Pass --profiles-dir, or set DBT_PROFILES_DIR."
        )
    folder = _own_folder(project)
    marker, state = folder / "parsed", digest(inputs.stamp, variables_read(project, inputs))
    with FileLock(folder / "lock"):
        if not marker.exists() or marker.read_text("ascii") != state:
            progress("Reading the project with dbt parse")
            marker.unlink(missing_ok=True)
            run_dbt(project, ["parse"], folder)
            marker.write_text(state, "ascii")
    return folder


def _own_folder(project: Project) -> Path:
    assert project.cache.folder
    folder = project.cache.folder / "target"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _is_current(path: Path, inputs: Inputs) -> bool:
    stamp = file_stamp(path)
    return stamp is not None and stamp[0] >= inputs.newest


def _may_be_for_another_target(project: Project, inputs: Inputs, manifest: Json, run_results: Json) -> bool:
    """A manifest does not name its target, and one for prod would answer a dev question from prod."""
    profile_stamp = file_stamp(project.profiles_file)
    if profile_stamp is None or (project.given_target_path and not project.target):
        return False
    manifest_stamp = file_stamp(project.target_path / "manifest.json") or (0, 0)
    if profile_stamp[0] > manifest_stamp[0] or variables_read(project, inputs):
        return True
    if run_results.get("metadata", {}).get("invocation_id") == manifest["metadata"].get("invocation_id"):
        return bool(run_results.get("args", {}).get("target") != project.target)
    try:
        outputs = read_yaml(project.profiles_file)[project.config["profile"]]["outputs"]
        return len(outputs) > 1 or project.target not in (None, *outputs)
    except (SetupError, LookupError, TypeError):
        return True


def _read_optional(path: Path) -> Json:
    return _read_json(path) if path.is_file() else {}


def _read_json(path: Path) -> Json:
    advice = "Delete it, or run dbt to write it again."
    try:
        data = json.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise SetupError(f"{path} is broken: {error}. {advice}") from error
    if not isinstance(data, dict):
        raise SetupError(f"{path} is broken: it is not a JSON object. {advice}")
    return data
