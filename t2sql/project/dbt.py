"""Running the dbt command: the one on the user's PATH, and ours where that is missing or fails."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from t2sql.errors import SetupError
from t2sql.files import require_room, without_yaml_tags
from t2sql.project.inputs import unset_credentials
from t2sql.project.locate import Project, file_stamp

OWN_DBT = (sys.executable, "-P", "-c", "from dbt.cli.main import cli; cli(prog_name='dbt')")
_SETTINGS = {
    "DO_NOT_TRACK": "1",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "PYTHONUTF8": "1",
    # Without these, dbt v2 asks for updates and reads the warehouse's schemas.
    "DBT_DISABLE_VERSION_CHECK": "true",
    "DBT_STATIC_ANALYSIS": "off",
}


def run_dbt(project: Project, arguments: Sequence[str], output: Path, *, program: Sequence[str]) -> None:
    """Writes artifacts to `output` and nothing into the project."""
    placeholders = dict.fromkeys(unset_credentials(project), "0")
    # The log is not kept: an error may quote the profile, and dbt v2 has no level `none`.
    with TemporaryDirectory() as logs:
        command = [
            *program,
            *arguments,
            *("--project-dir", str(project.root), "--profiles-dir", str(project.profiles_dir)),
            *(("--target", project.target) if project.target else ()),
            *("--target-path", str(output), "--log-path", logs, "--log-level-file", "error"),
            *("--quiet", "--no-use-colors", "--write-json"),
        ]
        try:
            done = subprocess.run(
                command,
                cwd=project.root,
                env={**placeholders, **os.environ, **_SETTINGS},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                check=False,
            )
        except OSError as error:
            raise SetupError(f"Cannot run {program[0]}: {error.strerror}. Install dbt again.") from error
    if done.returncode:
        require_room(output)  # dbt is not to blame for a full disk.
        raise SetupError(_failure(arguments[0], done.stdout + done.stderr))


def dbt_programs() -> list[Sequence[str]]:
    """In the order to try them."""
    on_path = shutil.which("dbt")
    if on_path is None or Path(on_path).parent == Path(sys.executable).parent:
        return [OWN_DBT]
    return [[on_path], OWN_DBT]


def dbt_stamp() -> object:
    """Changes when another dbt would run."""
    executable = Path(shutil.which("dbt") or sys.executable)
    return executable, file_stamp(executable)


def _failure(verb: str, output: str) -> str:
    output = without_yaml_tags(output.partition("Traceback (most recent call last)")[0])
    if adapter := re.search(r"Could not find adapter type (\w+)", output):
        return (
            f"dbt has no {adapter[1]} adapter. Install it with `pip install dbt-{adapter[1]}`, "
            "or put the dbt that you use for this project on your PATH."
        )
    lines = [re.sub(r"^\d\d:\d\d:\d\d\s+", "", line) for line in output.strip().splitlines()]
    if "profile" in output.lower():
        # dbt quotes the offending lines and values of profiles.yml, which may be credentials.
        lines = [re.sub(r"(invalid: ).*", r"\1run `dbt debug` for the value", line) for line in lines]
        lines = [line for line in lines if not re.match(r"\s*\d+\s*\|", line)]
    detail = "\n".join(f"  {line.strip()}" for line in lines[-15:] if line.strip())
    return f"`dbt {verb}` failed on this project. Mend what it reports, and try again:\n{detail}"
