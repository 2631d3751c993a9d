"""The SQLite file: private, ignored by git, and brought up to date by numbered migrations."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from t2sql.errors import SetupError
from t2sql.settings.section import refuse_newer

_BUSY_SECONDS = 30
_ELSEWHERE = "Set T2SQL_STATE_DIR to a folder that you can write to"

# Migration N is MIGRATIONS[N - 1], and `user_version` is the last one applied. Only ever append.
MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        # `domains` and `missing` are JSON arrays. They take few distinct values, so statistics
        # group by the whole array and split it afterwards.
        """create table entries (
            id integer primary key autoincrement,
            at real not null,
            user text not null,
            role text,
            interface text not null,
            status text not null,
            failure text,
            route text,
            confidence real,
            domains text not null,
            missing text not null,
            row_count integer,
            seconds real not null,
            tokens integer not null,
            cost_usd real,
            question text not null
        )""",
        "create table traces (id integer primary key references entries, trace text not null)",
        # Both hold every column that a filter reads, so that statistics never touch the table.
        """create index entries_by_domains on entries (
            domains, seconds, status, confidence, tokens, cost_usd, at, user, role, interface, failure
        )""",
        """create index entries_by_gap on entries (
            failure, missing, status, domains, at, user, role, interface
        ) where failure is not null""",
    ),
)


def connect(path: Path) -> sqlite3.Connection:
    if not path.exists():
        _create(path)
    connection = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    try:
        if _version(connection, path) < len(MIGRATIONS):
            _migrate(connection, path)
        # In WAL mode a commit outlives a killed process with no wait for the disk.
        connection.execute("pragma synchronous = normal")
    except BaseException:
        connection.close()
        raise
    return connection


def empty() -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    _migrate(connection, Path())
    return connection


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    with connection:
        connection.execute("begin immediate")
        yield


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        damaged = getattr(error, "sqlite_errorname", "").startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT"))
        advice = "Move it aside to start a new one" if damaged else _ELSEWHERE
        cause = getattr(error, "strerror", None) or error
        raise SetupError(f"Cannot use the audit log {path}: {cause}. {advice}.") from error


def _create(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    ignore = path.with_name(".gitignore")
    # T2SQL_STATE_DIR may name a folder that holds other files, and rules for them.
    rules = ignore.read_text("utf-8", "replace") if ignore.exists() else ""
    if f"/{path.name}*" not in rules:
        with ignore.open("a", encoding="utf-8") as file:
            file.write(f"\n/{path.name}*\n" if rules else f"/.gitignore\n/{path.name}*\n")
    # SQLite gives its side files the same mode. Opening a file that exists would drop our locks on it.
    with suppress(FileExistsError):
        path.touch(mode=0o600, exist_ok=False)


def _version(connection: sqlite3.Connection, path: Path) -> int:
    """Refuses a newer log before anything is written to it."""
    [version] = connection.execute("pragma user_version").fetchone()
    if version:
        refuse_newer(path, version, len(MIGRATIONS))
    return int(version)


def _migrate(connection: sqlite3.Connection, path: Path) -> None:
    _switch_to_wal(connection)
    with transaction(connection):
        applied = _version(connection, path)  # Another process may have got here first.
        for migration in MIGRATIONS[applied:]:
            for statement in migration:
                connection.execute(statement)
        connection.execute(f"pragma user_version = {len(MIGRATIONS)}")


def _switch_to_wal(connection: sqlite3.Connection) -> None:
    """SQLite does not wait for its lock here, as it does elsewhere."""
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            connection.execute("pragma journal_mode = wal")
            return
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
