"""dbt's artifacts for the project as it is now: the user's when they are current, else our own."""

import json
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from t2sql.errors import SetupError
from t2sql.files import digest
from t2sql.project.dbt import dbt_stamp, run_dbt
from t2sql.project.freshness import is_current, is_for_another_target, may_be_out_of_step
from t2sql.project.inputs import Inputs, uses_newer_semantic_spec, variables_read
from t2sql.project.locate import Project

Json = dict[str, Any]
Progress = Callable[[str], None]

OLDEST_MANIFEST = 12  # dbt 1.8
NEWER_SPEC = (1, 12)  # An older dbt skips semantic models in this form, with no error.


@dataclass(frozen=True)
class Artifacts:
    manifest: Json
    semantic_manifest: Json
    run_results: Json
    catalog: Json
    catalog_is_current: bool
    dbt_version: tuple[int, ...]  # of the user's dbt, if it has left artifacts


class _Parsed(NamedTuple):
    manifest: Json
    semantic_manifest: Json
    dbt_version: tuple[int, ...]


def read_artifacts(project: Project, inputs: Inputs, progress: Progress) -> Artifacts:
    folder = project.target_path
    run_results = _read_optional(folder / "run_results.json")
    parsed = _choose_parse(project, inputs, run_results, progress)
    return Artifacts(
        parsed.manifest,
        parsed.semantic_manifest,
        run_results,
        _read_optional(folder / "catalog.json"),
        is_current(folder / "catalog.json", inputs),
        _dbt_version(folder) or parsed.dbt_version,
    )


def read_manifest(folder: Path) -> Json:
    path = folder / "manifest.json"
    manifest = _read_json(path)
    metadata = manifest["metadata"] if isinstance(manifest.get("metadata"), dict) else {}
    version = str(metadata.get("dbt_schema_version")).rpartition("/manifest/v")[2].removesuffix(".json")
    if not version.isdigit() or not isinstance(manifest.get("nodes"), dict):
        raise SetupError(f"{path} is not a dbt manifest. Run `dbt parse` to write it again.")
    if int(version) < OLDEST_MANIFEST:
        raise SetupError(
            f"dbt {metadata.get('dbt_version')} wrote {path}, and t2sql reads none older than 1.8. "
            "Upgrade dbt, and run `dbt parse`."
        )
    return manifest


def compile_models(project: Project, selectors: list[str]) -> Json:
    """The manifest's nodes, with SQL for the selected models. dbt opens no connection for this."""
    folder = _own_folder(project)
    with FileLock(folder / "lock"):
        flags = ["--no-introspect", "--no-populate-cache", "--indirect-selection", "empty"]
        _run_in(folder, project, ["compile", *flags, "--select", *selectors])
        return dict(read_manifest(folder)["nodes"])


def _choose_parse(project: Project, inputs: Inputs, run_results: Json, progress: Progress) -> _Parsed:
    if not is_current(project.target_path / "manifest.json", inputs):
        return _parse(project, inputs, progress)
    theirs = _read_parsed(project.target_path)
    metadata = theirs.manifest["metadata"]
    is_same_run = run_results.get("metadata", {}).get("invocation_id") == metadata.get("invocation_id")
    run = run_results if is_same_run else {}
    if not project.profiles_file.is_file():
        return theirs
    if is_for_another_target(project, run):
        return _parse(project, inputs, progress)
    if may_be_out_of_step(project, inputs, metadata, run):
        try:
            return _parse(project, inputs, progress)
        except SetupError:
            # Current artifacts serve a project that no dbt here can parse, unless a target was named.
            if project.target:
                raise
    return theirs


def _parse(project: Project, inputs: Inputs, progress: Progress) -> _Parsed:
    if not project.profiles_file.is_file():
        raise SetupError(
            f"No profiles.yml in {project.profiles_dir}, and dbt needs one to read the project. "
            "Pass --profiles-dir, or set DBT_PROFILES_DIR."
        )
    folder = _own_folder(project)
    marker = folder / "parsed"
    state = digest(inputs.stamp, variables_read(project, inputs), dbt_stamp())
    with FileLock(folder / "lock"):
        if not marker.exists() or marker.read_text("ascii") != state:
            progress("Reading the project with dbt parse")
            marker.unlink(missing_ok=True)
            _run_in(folder, project, ["parse"])
            marker.write_text(state, "ascii")
        parsed = _read_parsed(folder)
    if parsed.dbt_version < NEWER_SPEC <= _dbt_version(project.target_path) and uses_newer_semantic_spec(
        inputs
    ):
        raise SetupError(
            "The project's metrics need dbt 1.12 or later, and the dbt here would skip them. "
            "Run `dbt parse` with the project's dbt, or put that dbt on your PATH."
        )
    return parsed


def _run_in(folder: Path, project: Project, arguments: list[str]) -> None:
    """With a partial parse, ours or else the user's, dbt reads again only the files that changed."""
    partial_parse = folder / "partial_parse.msgpack"
    if not partial_parse.exists():
        with suppress(OSError):
            shutil.copyfile(project.target_path / partial_parse.name, partial_parse)
    if partial_parse.exists():
        with suppress(SetupError):  # After some edits it fails, where a whole parse does not.
            return run_dbt(project, arguments, folder)
    return run_dbt(project, [*arguments, "--no-partial-parse"], folder)


def _read_parsed(folder: Path) -> _Parsed:
    manifest, semantic = read_manifest(folder), _read_optional(folder / "semantic_manifest.json")
    if not semantic and manifest.get("semantic_models"):
        raise SetupError(f"{folder} has no semantic_manifest.json. Run `dbt parse` to write it.")
    return _Parsed(manifest, semantic, _dbt_version(folder))


def _dbt_version(folder: Path) -> tuple[int, ...]:
    """From the start of the manifest, which may be large and out of date. Empty if unknown."""
    with suppress(OSError), (folder / "manifest.json").open("rb") as file:
        if found := re.search(rb'"dbt_version": *"(\d+)\.(\d+)\.(\d+)', file.read(2000)):
            return tuple(map(int, found.groups()))
    return ()


def _own_folder(project: Project) -> Path:
    folder = project.cache_folder / "target"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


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
