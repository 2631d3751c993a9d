"""Running the dbt command: the one on the user's PATH, else ours."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from t2sql.errors import SetupError
from t2sql.files import without_yaml_tags
from t2sql.project.inputs import unset_credentials
from t2sql.project.locate import Project, file_stamp

OWN_DBT = (sys.executable, "-c", "from dbt.cli.main import cli; cli(prog_name='dbt')")
_QUIET = {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "PYTHONUTF8": "1"}


def run_dbt(
    project: Project,
    arguments: Sequence[str],
    output: Path,
    *,
    program: Sequence[str] | None = None,
) -> None:
    """Writes artifacts to `output` and nothing into the project."""
    command = [
        *(program or _program()),
        *arguments,
        *("--project-dir", str(project.root), "--profiles-dir", str(project.profiles_dir)),
        *(("--target", project.target) if project.target else ()),
        *("--target-path", str(output), "--log-path", str(output), "--log-level-file", "none"),
        *("--quiet", "--no-use-colors", "--write-json"),
    ]
    placeholders = dict.fromkeys(unset_credentials(project), "0")
    done = subprocess.run(
        command,
        cwd=project.root,
        env={**placeholders, **os.environ, **_QUIET},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if done.returncode:
        raise SetupError(_failure(arguments[0], done.stdout + done.stderr))


def dbt_stamp() -> object:
    """Changes when another dbt would run."""
    executable = Path(_program()[0])
    return executable, file_stamp(executable)


def _program() -> Sequence[str]:
    on_path = shutil.which("dbt")
    return [on_path] if on_path else OWN_DBT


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
