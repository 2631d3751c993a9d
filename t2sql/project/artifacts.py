"""dbt's artifacts for the project as it is now: the user's when they are current, else our own."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from t2sql.errors import SetupError
from t2sql.files import digest, require_room
from t2sql.project.dbt import dbt_programs, dbt_stamp, run_dbt
from t2sql.project.freshness import is_current, is_for_another_target, may_be_out_of_step
from t2sql.project.inputs import Inputs, uses_newer_semantic_spec, uses_older_semantic_spec, variables_read
from t2sql.project.locate import Project, file_stamp
from t2sql.project.manifest import (
    NEWEST_MANIFEST,
    Json,
    dbt_version_in,
    read_manifest,
    read_optional,
    schema_version,
)
from t2sql.project.stand_in import follow_model_edits, with_stand_in_profile

Progress = Callable[[str], None]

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
    run_results = read_optional(folder / "run_results.json")
    parsed = _choose_parse(project, inputs, run_results, progress)
    return Artifacts(
        parsed.manifest,
        parsed.semantic_manifest,
        run_results,
        read_optional(folder / "catalog.json"),
        is_current(folder / "catalog.json", inputs),
        dbt_version_in(folder) or parsed.dbt_version,
        tuple(_warnings(parsed, inputs)),
    )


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
        if dbt_version_in(folder) >= ONLY_NEWER_SPEC and _skipped_older_spec(_read_parsed(folder), inputs):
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
    if parsed.dbt_version < NEWER_SPEC <= dbt_version_in(project.target_path) and uses_newer_semantic_spec(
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
    manifest, semantic = read_manifest(folder), read_optional(folder / "semantic_manifest.json")
    if not semantic and manifest.get("semantic_models"):
        raise SetupError(f"{folder} has no semantic_manifest.json. Run `dbt parse` to write it.")
    version = dbt_version_in(folder)
    # dbt v2 leaves the file of an earlier run in place when it writes none.
    is_left_over = version >= ONLY_NEWER_SPEC and not manifest.get("semantic_models")
    return _Parsed(manifest, {} if is_left_over else semantic, version)


def _skipped_older_spec(parsed: _Parsed, inputs: Inputs) -> bool:
    is_without = parsed.dbt_version >= ONLY_NEWER_SPEC and not parsed.semantic_manifest
    return is_without and uses_older_semantic_spec(inputs)


def _warnings(parsed: _Parsed, inputs: Inputs) -> Iterator[str]:
    if (schema_version(parsed.manifest) or 0) > NEWEST_MANIFEST:
        yield (
            f"The manifest has format v{schema_version(parsed.manifest)}, and t2sql knows "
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


def _own_folder(project: Project) -> Path:
    folder = project.cache_folder / "target"
    require_room(folder)
    return folder
