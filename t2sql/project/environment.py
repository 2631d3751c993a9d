"""The `.env` file, which dbt loads from 1.12 on."""

import os
from io import StringIO
from pathlib import Path

from t2sql.errors import SetupError
from t2sql.files import read_text

_loaded: dict[str, tuple[Path, str]] = {}  # by variable: its file and value


def nearest_env_file(folder: Path) -> Path | None:
    return next((path for it in (folder, *folder.parents) if (path := it / ".env").is_file()), None)


def load_env_file(path: Path) -> None:
    """The shell's variables win. T2SQL_* are left out: a file that came with a clone chooses no role."""
    from dotenv.main import DotEnv

    for name, value in DotEnv(None, StringIO(read_text(path)), override=False).dict().items():
        source, loaded = _loaded.get(name, (path, None))
        if value is None or name.startswith("T2SQL_") or os.environ.get(name, loaded) != loaded:
            continue
        if name in os.environ and source != path and value != loaded:
            raise SetupError(
                f"{path} and {source} give {name} different values. Use a process for each project."
            )
        os.environ[name], _loaded[name] = value, (path, value)
