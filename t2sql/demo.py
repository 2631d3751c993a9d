"""The bundled example, built in the user's cache folder."""

import shutil
from collections.abc import Callable, Collection
from datetime import date
from pathlib import Path

from t2sql.files import cache_dir, digest, require_room
from t2sql.project import Project, file_stamp

_FOLDERS = ("dbt_project", "metrics")
_SAVED = ("questions*", "verified*", "t2sql*")  # the files that t2sql writes for the user
_BUILT = shutil.ignore_patterns("target", "logs", "*.duckdb*", ".user.yml", ".t2sql")


def demo_project(progress: Callable[[str], None]) -> Project:
    """Its data ends today, so it is built again on each new day that it is used."""
    folder = cache_dir() / "demo"
    root = folder / "dbt_project"
    project = Project(root, root, "dev")
    version, marker, database = _version(), folder / "built", root / "shop.duckdb"

    def state() -> str:
        """A database that has been damaged or deleted since its build has another stamp."""
        return f"{version} {date.today()} {digest(file_stamp(database))}"

    def built() -> str:
        return marker.read_text("ascii", "replace") if marker.exists() else ""

    if built() != state():
        from filelock import FileLock

        from t2sql.project.dbt import OWN_DBT, run_dbt

        require_room(folder)
        with FileLock(folder / "lock"):
            if built() != state():
                progress("Building the example shop with dbt, once a day (about 10 s)")
                if not built().startswith(version):
                    _replace_example(folder)
                for path in root.glob(f"{database.name}*"):
                    path.unlink()
                run_dbt(project, ["build"], project.target_path, program=OWN_DBT)
                marker.write_text(state(), "ascii")
    return project


def copy_example(destination: Path, keep: Collection[Path] = ()) -> Path:
    def copy(source: str, target: str) -> None:
        if Path(target) not in keep:
            shutil.copy2(source, target)

    for name in _FOLDERS:
        shutil.copytree(
            _source() / name, destination / name, ignore=_BUILT, copy_function=copy, dirs_exist_ok=True
        )
    return destination / "dbt_project"


def _replace_example(folder: Path) -> None:
    """Removes the models that the new example has dropped. What the user saved stays, and so does the log."""
    record = folder / "copied"  # a digest of each such file as it came with the example
    untouched = record.read_text("ascii", "replace").split() if record.exists() else []
    saved = {path for path in _savable(folder) if _digest_of(path) not in untouched}
    for subfolder in folder.glob("dbt_project/[!.]*/"):
        shutil.rmtree(subfolder, ignore_errors=True)
    for path in set(folder.glob("metrics/*.*")) - saved:
        path.unlink()
    copy_example(folder, keep=saved)
    record.write_text(" ".join(map(_digest_of, _savable(_source()))), "ascii")


def _savable(folder: Path) -> list[Path]:
    return [path for name in _FOLDERS for pattern in _SAVED for path in (folder / name).glob(pattern)]


def _digest_of(path: Path) -> str:
    return digest(path.name, path.read_bytes())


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
