"""Takes things out of t2sql's cache, so that a round has to do that work again."""

import shutil
from pathlib import Path

from t2sql.files import cache_dir


def projects() -> Path:
    return cache_dir() / "projects"


def empty() -> None:
    shutil.rmtree(projects(), ignore_errors=True)


def forget_proofs() -> None:
    """Of queries, and the keys that probes confirmed for them."""
    for folder in [*projects().glob("**/probes"), *projects().glob("**/reports")]:
        shutil.rmtree(folder)


def forget_metrics() -> None:
    """The SQL that MetricFlow wrote for them."""
    for path in list(projects().glob("**/metricflow-*")):
        path.unlink()
