"""A process can open a DuckDB file only once, so its threads share it, and the last one lets go."""

import atexit
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from t2sql.settings.limits import Limits
from t2sql.warehouse.engines.duckdb.database import Database
from t2sql.warehouse.engines.duckdb.files import database_path, is_local
from t2sql.warehouse.profile import Target

_lock = threading.Lock()
_open: dict[object, Database] = {}
_users: Counter[object] = Counter()
_parked: list[Database] = []  # at most one
atexit.register(_parked.clear)  # The adapter closes it when it is dropped, and needs its modules then.


@contextmanager
def connect(target: Target, limits: Limits) -> Iterator[tuple[Any, tuple[str, ...]]]:
    """A cursor for one thread, and the limits that could not be applied."""
    path = database_path(target)
    key = path if is_local(path) else (target.project, target.name)
    with _lock:
        if key not in _open:
            _open[key] = _resumed(target, limits) or Database(target, limits)
        database = _open[key]
        _users[key] += 1
    try:
        with closing(database.handle()) as handle:
            yield handle.cursor(), database.unapplied
    finally:
        with _lock:
            _users[key] -= 1
            if not _users[key]:
                del _open[key], _users[key]
                if database.park():
                    _parked[:] = [database]


def _resumed(target: Target, limits: Limits) -> Database | None:
    database = _parked.pop() if _parked else None
    return database if database and database.resume(target, limits) else None
