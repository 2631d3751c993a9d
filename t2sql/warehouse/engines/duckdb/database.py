"""A DuckDB database, opened read-only by dbt's adapter and then locked down."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

from t2sql.errors import Stop
from t2sql.files import cache_dir
from t2sql.settings.limits import Limits
from t2sql.warehouse.chatter import log_dbt_to_stderr
from t2sql.warehouse.deferred import defer_package
from t2sql.warehouse.engines.duckdb.files import (
    attachments,
    data_version,
    database_path,
    in_project,
    is_local,
    restrict_files,
)
from t2sql.warehouse.plugin import defer_schemas, load_credentials
from t2sql.warehouse.profile import Target
from t2sql.warehouse.statement import text_literal

_MEMORY_SETTINGS = {"memory_limit", "max_memory"}
_LOCKED = re.compile(
    "Could not set lock|different configuration|file handle conflict|used by another process"
)


class Database:
    """Starting DuckDB takes 18 ms, and attaching a file 2 ms. So where the profile allows it, the
    file is attached to an empty database. Between questions that stays open, and the file is detached.
    """

    def __init__(self, target: Target, limits: Limits) -> None:
        self._target, self._limits = target, limits
        self._path = database_path(target)
        self._detachable = _is_detachable(target)
        self._name = ""  # of the attached file's catalog
        self._require_file()
        self._environment = _environment(target, _read_only_options(target, self._detachable))
        self._settings: dict[str, Any] = self._environment.creds.settings or {}
        with self._closed_on_error(), closing(self._environment.handle()) as handle:
            self._attach()
            _limit_memory(handle.cursor(), target, limits)
            self.unapplied = restrict_files(handle.cursor(), target)
        self._environment.creds.settings = None  # `handle` applies them from here on.
        self._version, self._folder = data_version(target), Path.cwd()

    def handle(self) -> Any:
        handle = self._environment.handle()
        root = text_literal(str(self._target.project.root))
        use = f"use {self._name}" if self._name else ""
        handle.cursor().execute(f"set enable_progress_bar = false; set file_search_path = {root}; {use}")
        for name, value in self._settings.items():
            # One that can no longer be set is for the whole database, and is in force already.
            with suppress(Exception):
                handle.cursor().execute(f"set {name} = {text_literal(str(value))}")
        return handle

    def park(self) -> bool:
        """Lets go of the file. True if `resume` can follow."""
        if self._detachable:
            with suppress(Exception):  # After a fatal error, only closing works.
                self._environment.conn.execute(f"detach {self._name}")
                return True
        self._environment.close()
        return False

    def resume(self, target: Target, limits: Limits) -> bool:
        """False if anything has changed: the list of readable files cannot be set a second time."""
        if (target, limits) == (self._target, self._limits):
            with self._closed_on_error():
                self._require_file()
                self._attach()
                if self._version and self._version == data_version(target) and self._folder == Path.cwd():
                    return True
        self._environment.close()
        return False

    def _require_file(self) -> None:
        if is_local(self._path) and not Path(self._path).exists():
            reason = f"The database {self._path} does not exist. Build it with `dbt build`."
            raise Stop("error", "warehouse", reason)

    def _attach(self) -> None:
        if not self._detachable:
            return
        root = self._environment.conn
        root.execute(f"attach {text_literal(self._path)} (read_only)")
        if not self._name:
            query = "select database_name from duckdb_databases() where path is not null"
            self._name = '"' + root.execute(query).fetchall()[0][0].replace('"', '""') + '"'

    @contextmanager
    def _closed_on_error(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._environment.close()
            if not _LOCKED.search(str(error)):
                raise
            holder = "".join(re.findall(r" \(PID \d+\)", str(error))[:1])
            reason = f"The database {self._path} is locked by a program that is writing to it{holder}"
            advice = "such as `dbt build`. Try again when it has finished."
            raise Stop("error", "warehouse", f"{reason}, {advice}") from None


def sets_itself(target: Target, setting: str) -> bool:
    """Whether the profile gives the setting a value."""
    own = {
        str(name).lower() for key in ("settings", "config_options") for name in target.options.get(key) or ()
    }
    return bool(own & _MEMORY_SETTINGS) if setting in _MEMORY_SETTINGS else setting in own


def _environment(target: Target, options: dict[str, Any]) -> Any:
    """The part of the adapter that connects, with the profile's extensions, secrets and plugins.

    The rest builds models, takes 0.3 s to import, and keeps one database open for the whole process.
    """
    defer_schemas()
    log_dbt_to_stderr()
    defer_package("dbt.adapters.base")
    defer_package("dbt.adapters.duckdb")
    from dbt.adapters.duckdb import credentials, environments

    return environments.create(load_credentials(target, credentials.DuckDBCredentials, options))


def _is_detachable(target: Target) -> bool:
    """These options may rely on the file being the default database from the start."""
    path = database_path(target)
    special = any(map(target.options.get, ("attach", "filesystems", "plugins", "settings", "config_options")))
    return is_local(path) and not special and not Path(path).name.lower().startswith("memory.")


def _read_only_options(target: Target, detachable: bool) -> dict[str, Any]:
    path = ":memory:" if detachable else database_path(target)
    options = target.options | {"path": path, "keep_open": True}
    if detachable:
        options.pop("database", None)
    mode = {} if path == ":memory:" else {"access_mode": "READ_ONLY"}
    options["config_options"] = (options.get("config_options") or {}) | mode
    options["module_paths"] = [in_project(target, folder) for folder in options.get("module_paths") or []]
    options["attach"] = [_read_only_attachment(target, entry) for entry in attachments(target)]
    return options


def _read_only_attachment(target: Target, attachment: dict[str, Any]) -> dict[str, Any]:
    path = attachment.get("path")
    attachment["options"].pop("read_only", None)
    if isinstance(path, str) and attachment["type"] in (None, "duckdb", "sqlite"):
        attachment["path"] = in_project(target, path)
    return attachment | {"read_only": path != ":memory:"}


def _limit_memory(cursor: Any, target: Target, limits: Limits) -> None:
    """A setting that the profile makes itself stands."""
    wanted = {
        "memory_limit": f"{limits.max_memory_bytes}B",
        # The default is beside the file, where other readers would use the same names.
        "temp_directory": str(cache_dir() / f"spill-{uuid4().hex}"),
        "max_temp_directory_size": f"{4 * limits.max_memory_bytes}B",
        "global python_enable_replacements": "false",
    }
    ours = (f"set {key} = {text_literal(wanted[key])}" for key in wanted if not sets_itself(target, key))
    cursor.execute("; ".join(ours))
