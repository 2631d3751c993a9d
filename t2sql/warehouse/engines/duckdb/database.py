"""An open DuckDB database. A process can open a file only once, so its threads share one."""

import re
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar
from uuid import uuid4

from t2sql.errors import Stop
from t2sql.settings.limits import Limits
from t2sql.warehouse.engines.duckdb.files import database_path, in_project, is_local, restrict_files
from t2sql.warehouse.plugin import load_credentials
from t2sql.warehouse.profile import Target

_MEMORY_SETTINGS = {"memory_limit", "max_memory"}


class Database:
    _open: ClassVar[dict[object, "Database"]] = {}
    _lock = threading.Lock()

    @classmethod
    def acquire(cls, target: Target, limits: Limits) -> tuple["Database", Any]:
        """The database, and a connection to it from dbt's adapter."""
        path = database_path(target)
        key = path if is_local(path) else (target.project, target.name)
        with cls._lock:
            if database := cls._open.get(key):
                handle = database._another_handle()
            else:
                database = cls(key, target)
                handle = database._first_handle(target, limits)
                cls._open[key] = database
            database._users += 1
            return database, handle

    def release(self, handle: Any) -> None:
        with self._lock:
            self._users -= 1
            try:
                handle.close()
            finally:
                if not self._users:
                    del self._open[self._key]
                    self._environment.close()

    def __init__(self, key: object, target: Target) -> None:
        path = database_path(target)
        if is_local(path) and not Path(path).exists():
            raise Stop(
                "error", "warehouse", f"The database {path} does not exist. Build it with `dbt build`."
            )
        credentials = load_credentials(target, _read_only_options(target))
        from dbt.adapters.duckdb import environments

        # Not the adapter's connection manager: it keeps one database for the whole process, open.
        self._environment = environments.create(credentials)
        self._settings: dict[str, Any] = credentials.settings or {}
        self._key = key
        self._users = 0
        self.unapplied: tuple[str, ...] = ()

    def _first_handle(self, target: Target, limits: Limits) -> Any:
        try:
            handle = self._environment.handle()
            _limit_memory(handle.cursor(), target, limits)
            self.unapplied = restrict_files(handle.cursor(), target)
        except Exception as error:
            self._environment.close()
            if re.search("Could not set lock|different configuration|used by another process", str(error)):
                raise _locked(database_path(target), str(error)) from None
            raise
        self._environment.creds.settings = None
        return handle

    def _another_handle(self) -> Any:
        from t2sql.warehouse.statement import text_literal

        handle = self._environment.handle()
        for name, value in self._settings.items():
            # One that can no longer be set is for the whole database, and is in force already.
            with suppress(Exception):
                handle.cursor().execute(f"set {name} = {text_literal(str(value))}")
        return handle


def _read_only_options(target: Target) -> dict[str, Any]:
    path = database_path(target)
    options = target.options | {"path": path, "keep_open": True}
    config = {"python_enable_replacements": False} | (
        {} if path == ":memory:" else {"access_mode": "READ_ONLY"}
    )
    options["config_options"] = (options.get("config_options") or {}) | config
    options["module_paths"] = [in_project(target, folder) for folder in options.get("module_paths") or []]
    options["attach"] = [_read_only_attachment(target, dict(entry)) for entry in options.get("attach") or []]
    return options


def _read_only_attachment(target: Target, attachment: dict[str, Any]) -> dict[str, Any]:
    path = attachment.get("path")
    options = {
        name: value for name, value in (attachment.get("options") or {}).items() if name != "read_only"
    }
    if isinstance(path, str) and (attachment.get("type") or options.get("type")) in (
        None,
        "duckdb",
        "sqlite",
    ):
        attachment["path"] = in_project(target, path)
    return attachment | {"options": options, "read_only": path != ":memory:"}


def _limit_memory(cursor: Any, target: Target, limits: Limits) -> None:
    from t2sql.warehouse.statement import text_literal

    folder = target.project.cache.folder
    assert folder
    # The default folder for spills is beside the file, where other readers would use the same names.
    wanted = {
        "memory_limit": f"{limits.max_memory_bytes}B",
        "temp_directory": str(folder.parents[1] / f"spill-{uuid4().hex}"),
        "max_temp_directory_size": f"{4 * limits.max_memory_bytes}B",
    }
    own = {*(target.options.get("settings") or {}), *(target.options.get("config_options") or {})}
    own |= _MEMORY_SETTINGS if own & _MEMORY_SETTINGS else set()
    statements = [f"set {name} = {text_literal(value)}" for name, value in wanted.items() if name not in own]
    cursor.execute("; ".join([*statements, "set enable_progress_bar = false"]))


def _locked(path: str, message: str) -> Stop:
    holder = re.search(r"\(PID \d+\)", message)
    return Stop(
        "error",
        "warehouse",
        f"The database {path} is locked by a program that has it open for writing"
        f"{f' {holder[0]}' if holder else ''}, such as `dbt build`. Try again when it has finished.",
    )
