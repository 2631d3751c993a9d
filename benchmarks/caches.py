"""Takes things out of t2sql's cache, so that a round has to do that work again."""

import shutil
from pathlib import Path

from t2sql.files import cache_dir


def projects() -> Path:
    return cache_dir() / "projects"


def empty() -> None:
    shutil.rmtree(projects(), ignore_errors=True)


def forget_queries() -> None:
    """The SQL that MetricFlow wrote, the proofs of queries and the keys that probes confirmed."""
    for path in list(projects().glob("**/metricflow-*")):
        path.unlink()
    for folder in [*projects().glob("**/probes"), *projects().glob("**/reports")]:
        shutil.rmtree(folder)
