"""Real dbt projects for the tests. Each is built once for its content, and kept in the temp folder."""

import gc
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from datetime import date
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace

import pytest
from filelock import FileLock

import t2sql
from t2sql.catalog.load import load_catalog
from t2sql.cli import invoke
from t2sql.demo import copy_example
from t2sql.files import digest
from t2sql.project import Project, find_project
from t2sql.project.dbt import OWN_DBT, run_dbt
from tests.warm_dbt import warm_dbt

TODAY = date(2025, 6, 15)
ROOT = Path(__file__).parent.parent
BUILT = Path(tempfile.gettempdir()) / f"t2sql-tests-{digest(Path.home(), version('dbt-core'))}"
PROJECT_FILES = {
    "dbt_project.yml": "name: sample\nprofile: sample\n",
    "profiles.yml": "sample: {target: dev, outputs: {dev: {type: duckdb, path: sample.duckdb}}}\n",
}

for name in [name for name in os.environ if name.startswith(("T2SQL_", "DBT_"))]:
    if not name.startswith("T2SQL_TEST_"):
        del os.environ[name]
os.environ |= {"DO_NOT_TRACK": "1", "T2SQL_CACHE_DIR": str(BUILT / "cache")}
# A shell's background job ignores Ctrl-C, and so would the programs that the tests start and interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    """The imports and the collected tests last for the whole run, so the collector need not walk them."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)


@pytest.fixture(scope="session", autouse=True)
def _own_dbt_starts_warm():
    with warm_dbt(OWN_DBT) as run, pytest.MonkeyPatch.context() as patch:
        if sys.platform == "linux":  # Elsewhere a fork is unsafe, or there is none.
            patch.setattr("t2sql.project.dbt.subprocess", SimpleNamespace(**vars(subprocess) | {"run": run}))
        yield


def built_once(key, write, command):
    """`write(folder)` makes a project and returns its root."""
    folder = BUILT / key
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(BUILT / f"{key}.lock"):
        marker = folder / ".root"
        if not marker.exists():
            root = write(folder)
            if command:
                run_dbt(Project(root, root), command.split(), root / "target", program=OWN_DBT)
            marker.write_text(str(root), "utf-8")
        return Path(marker.read_text("utf-8"))


def write_files(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, "utf-8")
    return root


@pytest.fixture(scope="session")
def build_project():
    """A project from `{path: text}`, after `dbt COMMAND`. Copy it before changing it."""

    def build(files, command="build"):
        files = PROJECT_FILES | files
        return built_once(digest(files, command), lambda folder: write_files(folder, files), command)

    return build


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """The example, with data up to TODAY. Use `shop_copy` to change it."""
    source = copy_example(tmp_path_factory.mktemp("example"))
    with (source / "dbt_project.yml").open("a", encoding="utf-8") as file:
        file.write(f"\nvars:\n  as_of: '{TODAY}'\n")
    files = sorted(path for path in source.parent.rglob("*") if path.is_file())
    key = digest(*(path.read_bytes() for path in files))

    def write(folder):
        shutil.copytree(source.parent, folder, dirs_exist_ok=True)
        return folder / "dbt_project"

    return built_once(key, write, "build")


def copy_of(shop, folder):
    """Without the audit log: reading its file would drop this process's SQLite locks on it."""
    shutil.copytree(shop.parent, folder / "shop", ignore=shutil.ignore_patterns(".t2sql", "compiled", "run"))
    return folder / "shop" / "dbt_project"


@pytest.fixture
def shop_copy(shop, tmp_path):
    """Built already, with its artifacts current until a file is edited."""
    return copy_of(shop, tmp_path)


@pytest.fixture(scope="session")
def shop_catalog(shop):
    return load_catalog(find_project(shop))


@pytest.fixture(scope="session")
def shop_pipeline(shop):
    return t2sql.load(shop, settings={"today": TODAY})


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process."""

    def run(*arguments):
        capsys.readouterr()
        code = invoke([str(argument) for argument in arguments])
        return Outcome(code, *capsys.readouterr())

    return run
