"""Whether the user's manifest describes today's files, on the target that is asked for.

A manifest does not name its target, and one for prod would answer a dev question from prod. `run` is
run_results.json if the same dbt command wrote both, and else empty.
"""

from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from t2sql.errors import SetupError
from t2sql.files import read_yaml
from t2sql.project.inputs import Inputs, settings_read_variables, variables_read
from t2sql.project.locate import Project, dbt_variable, file_stamp, modified

_UNSET = "DBT_DEFAULT_PLACEHOLDER"  # dbt's record of a variable that took its default


def is_current(artifact: Path, inputs: Inputs) -> bool:
    return modified(artifact) >= inputs.newest


def is_for_another_target(project: Project, run: dict[str, Any]) -> bool:
    if not (arguments := run.get("args")):
        return False
    usual_profile, usual_target = project.config.get("profile"), _profile(project).get("target")
    theirs = arguments.get("profile") or usual_profile, arguments.get("target") or usual_target
    return theirs != (dbt_variable("PROFILE") or usual_profile, project.target or usual_target)


def may_be_out_of_step(
    project: Project, inputs: Inputs, metadata: dict[str, Any], run: dict[str, Any]
) -> bool:
    """For a manifest that is newer than every input."""
    manifest = project.target_path / "manifest.json"
    # `cp -p` and `rsync -t` can replace a file and give it an older time.
    inputs_first_seen = project.cache.get("manifest_inputs", file_stamp(manifest), lambda: inputs.stamp)
    if inputs_first_seen != inputs.stamp or modified(project.profiles_file) > modified(manifest):
        return True
    if _variables_may_differ(project, inputs):
        return True
    if run:
        return _edited_during(run, metadata, inputs) or _used_other_profiles(project, run.get("args") or {})
    targets = list(_profile(project).get("outputs") or ())
    return len(targets) != 1 or project.target not in (None, *targets)


def _variables_may_differ(project: Project, inputs: Inputs) -> bool:
    """dbt's partial parse records the environment variables that models, macros and YAML files read."""
    now = variables_read(project, inputs)
    if not now:
        return False
    record = project.target_path / "partial_parse.msgpack"
    if settings_read_variables(project) or modified(record) > modified(project.target_path / "manifest.json"):
        return True
    import msgspec

    try:
        shape = msgspec.defstruct("PartialParse", [("env_vars", dict[str, str])])
        then = msgspec.structs.astuple(msgspec.msgpack.decode(record.read_bytes(), type=shape))[0]
    except (OSError, msgspec.DecodeError):
        return True
    return any(then.get(name, _UNSET) != (_UNSET if value is None else value) for name, value in now.items())


def _edited_during(run: dict[str, Any], metadata: dict[str, Any], inputs: Inputs) -> bool:
    """dbt reads the files when a run starts, and writes the manifest when it ends."""
    with suppress(KeyError, TypeError, ValueError):
        start, end = (datetime.fromisoformat(it["generated_at"]) for it in (metadata, run["metadata"]))
        return start.timestamp() < inputs.newest / 1e9 <= end.timestamp()
    return False


def _used_other_profiles(project: Project, arguments: dict[str, Any]) -> bool:
    used, root = (Path(arguments.get(name) or "") for name in ("profiles_dir", "project_dir"))
    if used.is_relative_to(root):  # The project may have moved since.
        used = project.root / used.relative_to(root)
    return used.resolve() != project.profiles_dir.resolve()


def _profile(project: Project) -> dict[str, Any]:
    """With its Jinja not rendered. Empty if it cannot be read, which dbt then reports."""
    with suppress(SetupError, LookupError, TypeError, ValueError):
        return dict(read_yaml(project.profiles_file, repeats_allowed=True)[project.config["profile"]])
    return {}
