"""The audit log: every question through every interface, and none of the rows."""

import getpass
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from weakref import finalize

from t2sql.answer import Answer
from t2sql.history import store
from t2sql.history.entry import FIELDS, LogEntry, storable, stored_json, trace_of
from t2sql.history.filters import Filter, caseless
from t2sql.history.reach import ReadableRoles
from t2sql.history.statistics import Statistics, gather
from t2sql.project import Project

_EVERYTHING = Filter()
_MAX_ID = 2**63 - 1


class History:
    """Safe to share between threads, and to use from many processes at once."""

    def __init__(self, project: Project, reach: ReadableRoles | None = None) -> None:
        """With no `reach`, every entry can be read."""
        self._reach = reach
        self.path = project.state_dir / "history.sqlite"
        self._lock = threading.Lock()
        self._writer: sqlite3.Connection | None = None
        self._inode = 0

    def record(self, answer: Answer, *, interface: str, role: str | None) -> int:
        """The entry's id. Raises SetupError if the log cannot be written."""
        usage = answer.usage
        row = {
            "at": time.time(),
            "user": current_user(),
            "role": role,
            "interface": interface,
            "status": answer.status,
            "failure": None if answer.ok else answer.failure or answer.status,
            "route": answer.route,
            "confidence": answer.confidence,
            "domains": stored_json(sorted(set(answer.domains))),
            "missing": stored_json(sorted({term.casefold() for term in answer.missing})),
            "row_count": len(answer.rows) if answer.ok and not answer.dry_run else None,
            "seconds": sum(usage.seconds.values()),
            "tokens": usage.input_tokens + usage.output_tokens,
            "cost_usd": usage.cost_usd,
            "question": storable(answer.question),
        }
        insert = f"insert into entries ({', '.join(row)}) values ({', '.join('?' * len(row))})"
        trace = stored_json(trace_of(answer))
        with self._lock, store.explained(self.path), store.transaction(writer := self._open_writer()):
            entry_id = writer.execute(insert, tuple(row.values())).lastrowid
            writer.execute("insert into traces values (?, ?)", (entry_id, trace))
        assert entry_id
        return entry_id

    def get(self, entry_id: int) -> LogEntry | None:
        condition, parameters = _EVERYTHING.as_sql(self._reach, questions_only=False)
        found = self._select(f"id = ? and {condition}", [entry_id, *parameters], 1)
        return next(found, None) if 0 < entry_id <= _MAX_ID else None

    def last(self, matching: Filter = _EVERYTHING) -> LogEntry | None:
        """This user's own last question, unless `matching` names another user or an interface."""
        own = replace(matching, user=matching.user or current_user())
        return next(self._select(*own.as_sql(self._reach, questions_only=True), limit=1), None)

    def entries(
        self,
        matching: Filter = _EVERYTHING,
        limit: int | None = None,
        before: int | None = None,
        *,
        questions_only: bool = False,
    ) -> Iterator[LogEntry]:
        """Newest first, read as they are used. `before` is the last id of the page before."""
        condition, parameters = matching.as_sql(self._reach, questions_only=questions_only)
        return self._select(f"id < ? and {condition}", [min(before or _MAX_ID, _MAX_ID), *parameters], limit)

    def count(self, matching: Filter = _EVERYTHING) -> int:
        """Of the entries that `statistics` covers."""
        condition, parameters = matching.as_sql(self._reach, questions_only=True)
        with self._reader() as reader:
            return int(
                reader.execute(f"select count(*) from entries where {condition}", parameters).fetchone()[0]
            )

    def statistics(self, matching: Filter = _EVERYTHING, max_gaps: int = 20) -> Statistics:
        with self._reader() as reader:
            return gather(reader, matching, self._reach, max_gaps)

    def _select(self, condition: str, parameters: list[object], limit: int | None) -> Iterator[LogEntry]:
        tables = "entries not indexed cross join traces using (id)"
        query = f"select {', '.join(FIELDS)} from {tables} where {condition} order by id desc limit ?"
        with self._reader() as reader:
            rows = reader.execute(query, [*parameters, -1 if limit is None else min(limit, _MAX_ID)])
            yield from map(LogEntry.from_row, rows)

    @contextmanager
    def _reader(self) -> Iterator[sqlite3.Connection]:
        """One snapshot, which holds up no writer. Looking at a log that is not there creates none."""
        with store.explained(self.path):
            connection = store.connect(self.path) if self.path.exists() else store.empty()
            with closing(connection):
                connection.create_function("caseless", 1, caseless, deterministic=True)
                connection.execute("begin")
                yield connection

    def _open_writer(self) -> sqlite3.Connection:
        """Kept open, because closing waits for the disk; opened anew if the file was moved away."""
        if self._writer is None or not self.path.exists() or self.path.stat().st_ino != self._inode:
            if self._writer:
                self._writer.close()
                self._writer = None
            self._writer = store.connect(self.path)
            self._inode = self.path.stat().st_ino
            finalize(self, self._writer.close)
        return self._writer


def current_user() -> str:
    try:
        return storable(getpass.getuser())
    except (KeyError, OSError):  # A container may run under an id that has no name.
        return f"uid {os.getuid()}"
