"""The bundled example, built in the user's cache folder."""

import shutil
from collections.abc import Callable
from datetime import date
from pathlib import Path

from t2sql.files import cache_dir, digest
from t2sql.project import Project

_FOLDERS = ("dbt_project", "metrics")
_BUILT = shutil.ignore_patterns("target", "logs", "*.duckdb*", ".user.yml", ".t2sql")


def demo_project(progress: Callable[[str], None]) -> Project:
    """Its data ends today, so it is built again on each new day that it is used."""
    folder = cache_dir() / "demo"
    root = folder / "dbt_project"
    project = Project(root, root, "dev")
    version = _version()
    state, marker = f"{version} {date.today()}", folder / "built"

    def built() -> str:
        return marker.read_text("ascii") if marker.exists() else ""

    if built() != state:
        from filelock import FileLock

        from t2sql.project.dbt import OWN_DBT, run_dbt

        folder.mkdir(exist_ok=True)
        with FileLock(folder / "lock"):
            if built() != state:
                progress("Building the example shop with dbt, once a day (about 10 s)")
                if not built().startswith(version):
                    _remove_older_example(folder)
                    copy_example(folder)
                run_dbt(project, ["build"], project.target_path, program=OWN_DBT)
                marker.write_text(state, "ascii")
    return project


def copy_example(destination: Path) -> Path:
    for name in _FOLDERS:
        shutil.copytree(_source() / name, destination / name, ignore=_BUILT, dirs_exist_ok=True)
    return destination / "dbt_project"


def _remove_older_example(folder: Path) -> None:
    """Copying over it would leave models that the new one has dropped or moved. Its audit log stays."""
    for subfolder in (folder / "metrics", *folder.glob("dbt_project/[!.]*/")):
        shutil.rmtree(subfolder, ignore_errors=True)


def _source() -> Path:
    in_wheel = Path(__file__).with_name("example")
    return in_wheel if in_wheel.is_dir() else Path(__file__).parent.parent


def _version() -> str:
    patterns = (
        "dbt_project/dbt_project.yml",
        "dbt_project/models/**/*.*",
        "dbt_project/seeds/*",
        "dbt_project/macros/*",
        "metrics/*",
    )
    return digest(sorted(path.stat().st_mtime_ns for glob in patterns for path in _source().glob(glob)))
