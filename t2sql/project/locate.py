"""Finding the dbt project, its profile and its artifacts, as dbt does."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from t2sql.errors import SetupError
from t2sql.files import Cache, cache_dir, digest, read_yaml
from t2sql.project.environment import load_env_file, nearest_env_file

PROJECT_FILE = "dbt_project.yml"


@dataclass(frozen=True)
class Project:
    root: Path
    profiles_dir: Path
    target: str | None = None  # None: the profile's default
    given_target_path: str | None = None
    defer_to: str | None = None  # a target whose relations are read too

    @cached_property
    def cache_folder(self) -> Path:
        """Our own folder for this project and target."""
        name = digest(self.root, self.profiles_dir, self.target, self.given_target_path)
        return cache_dir() / "projects" / name

    @cached_property
    def cache(self) -> Cache:
        return Cache(self.cache_folder)

    @cached_property
    def config(self) -> dict[str, Any]:
        """dbt_project.yml, with its Jinja not rendered."""
        path = self.root / PROJECT_FILE
        config = self.cache.get(
            "dbt_project", file_stamp(path), lambda: read_yaml(path, repeats_allowed=True)
        )
        if not isinstance(config, dict) or "name" not in config:
            raise SetupError(f"{path} has no project name. Run `dbt debug` to see what it lacks.")
        return config

    @property
    def target_path(self) -> Path:
        """Where the user's own dbt runs leave their artifacts."""
        return self.root / (self.given_target_path or self._folder("target-path") or "target")

    @property
    def last_run(self) -> int:
        """When dbt last ran from this folder, and so may have changed the data."""
        return modified(self.target_path / "run_results.json")

    @property
    def packages_path(self) -> Path:
        return self.root / (self._folder("packages-install-path") or "dbt_packages")

    @property
    def profiles_file(self) -> Path:
        return self.profiles_dir / "profiles.yml"

    @property
    def state_dir(self) -> Path:
        """What must outlive `dbt clean` and the cache, such as the audit log."""
        return self.root / (os.environ.get("T2SQL_STATE_DIR") or ".t2sql")

    def _folder(self, key: str) -> str:
        """A setting of dbt_project.yml, which may read environment variables."""
        text = str(self.config.get(key) or "")
        return _rendered(text) if "{" in text else text


def find_project(
    project_dir: Path | str | None = None,
    profiles_dir: Path | str | None = None,
    target: str | None = None,
    target_path: str | None = None,
) -> Project:
    if env_file := nearest_env_file(Path(project_dir or ".").expanduser().resolve()):
        load_env_file(env_file)  # It may name the project's folder.
    root = _find_root(project_dir or dbt_variable("PROJECT_DIR"))
    if not env_file and (env_file := nearest_env_file(root)):
        load_env_file(env_file)
    given_profiles = profiles_dir or dbt_variable("PROFILES_DIR")
    usual = (folder for folder in (root, Path.cwd()) if (folder / "profiles.yml").is_file())
    profiles = Path(given_profiles).expanduser() if given_profiles else next(usual, Path.home() / ".dbt")
    target_path = target_path or dbt_variable("TARGET_PATH")
    return Project(root, profiles.resolve(), target or dbt_variable("TARGET"), target_path)


def dbt_variable(name: str) -> str | None:
    return os.environ.get(f"DBT_ENGINE_{name}") or os.environ.get(f"DBT_{name}") or None


def file_stamp(path: Path) -> tuple[int, int] | None:
    """Changes when the file does. None if there is no file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def modified(path: Path) -> int:
    """In ns, or 0 if there is no file."""
    stamp = file_stamp(path)
    return stamp[0] if stamp else 0


def _rendered(text: str) -> str:
    """Left as it is if it needs more than `env_var()`. No artifacts are found then, and we parse our own."""
    from jinja2 import StrictUndefined, TemplateError
    from jinja2.sandbox import SandboxedEnvironment

    def env_var(name: str, default: str | None = None) -> str:
        return os.environ[name] if default is None else os.environ.get(name, default)

    try:
        return SandboxedEnvironment(undefined=StrictUndefined).from_string(text).render(env_var=env_var)
    except (TemplateError, KeyError, TypeError):
        return text


def _find_root(given: Path | str | None) -> Path:
    if given:
        root = Path(given).expanduser().resolve()
        if not (root / PROJECT_FILE).is_file():
            raise SetupError(f"No {PROJECT_FILE} in {root}. Point --project-dir at a dbt project.")
        return root
    here = Path.cwd()
    for folder in (here, *here.parents, here / "dbt_project"):
        if (folder / PROJECT_FILE).is_file():
            return folder.resolve()
    raise SetupError(
        f"No dbt project found: there is no {PROJECT_FILE} here, in a folder above or in ./dbt_project. "
        "Run t2sql inside a project, pass --project-dir, or try the example with --demo."
    )
