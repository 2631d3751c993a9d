"""Ask a dbt project questions, and get SQL that is proved free of double counting.

>>> project = t2sql.load("path/to/dbt/project")
>>> project.check("select sum(amount) from payments").verdict
>>> project.ask("amount by month").rows
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from t2sql.errors import SetupError

if TYPE_CHECKING:
    from pathlib import Path

    from t2sql.pipeline import Pipeline

__all__ = ["SetupError", "load"]


def load(project_dir: Path | str | None = None, **options: Any) -> Pipeline:
    """Takes `profiles_dir`, `target`, `target_path`, `demo`, and `settings` that override t2sql.yml."""
    from t2sql.pipeline import Pipeline
    from t2sql.workspace import Workspace

    return Pipeline(Workspace.open(project_dir, **options))
