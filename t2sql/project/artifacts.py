"""dbt's artifacts for the project as it is now: the user's when they are current, else our own."""

import json
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from t2sql.errors import SetupError
from t2sql.files import digest, require_room
from t2sql.project.dbt import dbt_programs, dbt_stamp, run_dbt
from t2sql.project.freshness import is_current, is_for_another_target, may_be_out_of_step
from t2sql.project.inputs import Inputs, uses_newer_semantic_spec, uses_older_semantic_spec, variables_read
from t2sql.project.locate import Project, file_stamp
from t2sql.project.stand_in import follow_model_edits, with_stand_in_profile

Json = dict[str, Any]
Progress = Callable[[str], None]

OLDEST_MANIFEST = 12  # dbt 1.8
NEWEST_MANIFEST = 12
NEWER_SPEC = (1, 12)  # An older dbt skips semantic models in this form, with no error.
ONLY_NEWER_SPEC = (2,)  # This dbt skips the older form.


@dataclass(frozen=True)
class Artifacts:
    manifest: Json
    semantic_manifest: Json
    run_results: Json
    catalog: Json
    catalog_is_current: bool
    dbt_version: tuple[int, ...]  # of the user's dbt, if it has left artifacts
    warnings: tuple[str, ...]  # what the project declares and these may lack


class _Parsed(NamedTuple):
    manifest: Json
    semantic_manifest: Json
    dbt_version: tuple[int, ...]
    is_stale: bool = False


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
        tuple(_warnings(parsed, inputs)),
    )


def read_manifest(folder: Path) -> Json:
    path = folder / "manifest.json"
    manifest = _read_json(path)
    version = _schema_version(manifest)
    if version is None or not isinstance(manifest.get("nodes"), dict):
        raise SetupError(f"{path} is not a dbt manifest. Run `dbt parse` to write it again.")
    if version < OLDEST_MANIFEST:
        raise SetupError(
            f"dbt {manifest['metadata'].get('dbt_version')} wrote {path}, and t2sql reads none older "
            "than 1.8. Upgrade dbt, and run `dbt parse`."
        )
    return manifest


def compile_models(project: Project, selectors: list[str]) -> Json:
    """The manifest's nodes, with SQL for the selected models. dbt opens no connection for this."""
    folder = _own_folder(project)
    with FileLock(folder / "lock"):
        flags = ["--no-introspect", "--no-populate-cache", "--indirect-selection", "empty"]
        arguments = ["compile", *flags, "--select", *selectors]
        _with_any_dbt(lambda program: _run_in(folder, project, arguments, program))
        return dict(read_manifest(folder)["nodes"])


def _choose_parse(project: Project, inputs: Inputs, run_results: Json, progress: Progress) -> _Parsed:
    has_profile, manifest = project.profiles_file.is_file(), project.target_path / "manifest.json"
    if not has_profile and not manifest.is_file():
        raise SetupError(
            f"No profiles.yml in {project.profiles_dir}, and no {manifest}. Pass --profiles-dir, "
            "or put the manifest.json of a dbt run there."
        )
    if not is_current(manifest, inputs):
        return (
            _parse(project, inputs, progress) if has_profile else _parse_or_patch(project, inputs, progress)
        )
    theirs = _read_parsed(project.target_path)
    metadata = theirs.manifest["metadata"]
    is_same_run = run_results.get("metadata", {}).get("invocation_id") == metadata.get("invocation_id")
    run = run_results if is_same_run else {}
    if has_profile and is_for_another_target(project, run):
        return _parse(project, inputs, progress)
    in_doubt = has_profile and may_be_out_of_step(project, inputs, metadata, run)
    if in_doubt or _skipped_older_spec(theirs, inputs):
        try:
            return _parse(project, inputs, progress)
        except SetupError:
            # Current artifacts serve a project that no dbt here can parse, unless a target was named.
            if in_doubt and project.target:
                raise
    return theirs


def _parse_or_patch(project: Project, inputs: Inputs, progress: Progress) -> _Parsed:
    """With no profile, the adapter or the project's packages may well be missing too."""
    with suppress(SetupError):
        return _parse(project, inputs, progress)
    theirs = _read_parsed(project.target_path)
    follow_model_edits(theirs.manifest, project)
    return theirs._replace(is_stale=True)


def _parse(project: Project, inputs: Inputs, progress: Progress) -> _Parsed:
    folder = _own_folder(project)
    marker = folder / "parsed"
    stand_in_from = (
        None if project.profiles_file.is_file() else file_stamp(project.target_path / "manifest.json")
    )
    state = digest(inputs.stamp, variables_read(project, inputs), dbt_stamp(), stand_in_from)

    def parse_with(program: Sequence[str]) -> None:
        _run_in(folder, project, ["parse"], program)
        if not (folder / "manifest.json").is_file():  # The hosted platform's CLI runs elsewhere.
            raise SetupError(f"`dbt parse` wrote no manifest to {folder}. Put dbt Core on your PATH.")
        if _dbt_version(folder) >= ONLY_NEWER_SPEC and _skipped_older_spec(_read_parsed(folder), inputs):
            with suppress(SetupError):  # A failed parse leaves the manifest as it was.
                _run_in(folder, project, ["parse"], dbt_programs()[-1])

    with FileLock(folder / "lock"):
        if not marker.exists() or marker.read_text("ascii") != state:
            progress("Reading the project with dbt parse")
            for name in (marker.name, "manifest.json", "semantic_manifest.json"):
                (folder / name).unlink(missing_ok=True)
            _with_any_dbt(parse_with)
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


def _with_any_dbt(run: Callable[[Sequence[str]], None]) -> None:
    """If none succeeds, the error is that of the user's own."""
    errors = []
    for program in dbt_programs():
        try:
            return run(program)
        except SetupError as error:
            errors.append(error)
    raise errors[0]


def _run_in(folder: Path, project: Project, arguments: list[str], program: Sequence[str]) -> None:
    """With a partial parse, ours or else the user's, dbt reads again only the files that changed."""
    partial_parse = folder / "partial_parse.msgpack"
    if not partial_parse.exists():
        with suppress(OSError):
            shutil.copyfile(project.target_path / partial_parse.name, partial_parse)
    if not project.profiles_file.is_file():
        project = with_stand_in_profile(project, read_manifest(project.target_path), folder)
    if partial_parse.exists():
        with suppress(SetupError):  # After some edits it fails, where a whole parse does not.
            return run_dbt(project, arguments, folder, program=program)
    return run_dbt(project, [*arguments, "--no-partial-parse"], folder, program=program)


def _read_parsed(folder: Path) -> _Parsed:
    manifest, semantic = read_manifest(folder), _read_optional(folder / "semantic_manifest.json")
    if not semantic and manifest.get("semantic_models"):
        raise SetupError(f"{folder} has no semantic_manifest.json. Run `dbt parse` to write it.")
    version = _dbt_version(folder)
    # dbt v2 leaves the file of an earlier run in place when it writes none.
    is_left_over = version >= ONLY_NEWER_SPEC and not manifest.get("semantic_models")
    return _Parsed(manifest, {} if is_left_over else semantic, version)


def _skipped_older_spec(parsed: _Parsed, inputs: Inputs) -> bool:
    is_without = parsed.dbt_version >= ONLY_NEWER_SPEC and not parsed.semantic_manifest
    return is_without and uses_older_semantic_spec(inputs)


def _warnings(parsed: _Parsed, inputs: Inputs) -> Iterator[str]:
    if (_schema_version(parsed.manifest) or 0) > NEWEST_MANIFEST:
        yield (
            f"The manifest has format v{_schema_version(parsed.manifest)}, and t2sql knows "
            f"v{NEWEST_MANIFEST}, so it may miss tests or labels. Upgrade t2sql."
        )
    if parsed.is_stale:
        yield (
            "Files are newer than manifest.json, and no dbt here can parse the project. Edits to models are "
            "followed; new models and edits to YAML are not. Run `dbt parse`, or install dbt's adapter."
        )
    if parsed.dbt_version < NEWER_SPEC and uses_newer_semantic_spec(inputs):
        yield "dbt skipped the metrics under `semantic_model:` or in OSI files. That needs dbt 1.12 or later."
    if _skipped_older_spec(parsed, inputs):
        yield "dbt v2 skipped the metrics under `semantic_models:`. Move them to its form with dbt-autofix."


def _schema_version(manifest: Json) -> int | None:
    metadata = manifest["metadata"] if isinstance(manifest.get("metadata"), dict) else {}
    found = re.search(r"/manifest/v(\d{1,9})(\.json)?$", str(metadata.get("dbt_schema_version")))
    return int(found[1]) if found else None


def _dbt_version(folder: Path) -> tuple[int, ...]:
    """From the start of the manifest, which may be large and out of date. Empty if unknown."""
    with suppress(OSError), (folder / "manifest.json").open("rb") as file:
        if found := re.search(rb'"dbt_version": *"(\d+)\.(\d+)\.(\d+)', file.read(2000)):
            return tuple(map(int, found.groups()))
    return ()


def _own_folder(project: Project) -> Path:
    folder = project.cache_folder / "target"
    require_room(folder)
    return folder


def _read_optional(path: Path) -> Json:
    return _read_json(path) if path.is_file() else {}


def _read_json(path: Path) -> Json:
    advice = "Delete it, or run dbt to write it again."
    try:
        data = json.loads(path.read_text("utf-8-sig"), object_hook=_without_blanks)
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise SetupError(f"{path} is broken: {error}. {advice}") from error
    if not isinstance(data, dict):
        raise SetupError(f"{path} is broken: it is not a JSON object. {advice}")
    return data


def _without_blanks(item: Json) -> Json:
    """A column or a node's config, without its unset keys. They are half the memory of a large manifest."""
    if "quote" in item and "constraints" in item:
        config = item.get("config")
        if isinstance(config, dict) and not any(config.values()):
            del item["config"]
    elif "materialized" not in item or "enabled" not in item:
        return item
    return {key: value for key, value in item.items() if value or value in (False, "")}
