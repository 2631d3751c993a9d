"""The one way to the warehouse: estimate, hold against the limits, run."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

from t2sql.catalog.types import Model, dialect_of, relation_parts
from t2sql.errors import Stop
from t2sql.files import digest
from t2sql.project import Project
from t2sql.settings.limits import Limits
from t2sql.warehouse.budget import refuse_if_over, refuse_if_unbounded
from t2sql.warehouse.columns import columns_in
from t2sql.warehouse.connection import Connection
from t2sql.warehouse.engines import engine_for
from t2sql.warehouse.engines.base import Engine
from t2sql.warehouse.profile import Target, load_target
from t2sql.warehouse.results import Constraints, Estimate, Result
from t2sql.warehouse.statement import single_query
from t2sql.warehouse.versions import Name

T = TypeVar("T")


class _Session(threading.local):
    depth = 0
    connection: Connection | None = None


class Warehouse:
    """Cheap to build, and safe to share: each thread has a connection of its own."""

    def __init__(
        self,
        project: Project,
        limits: Limits,
        models: Callable[[], Iterable[Model]] = tuple,
        timezone: str | None = None,
    ) -> None:
        """`models` gives those that can be queried, in case some read files with no view between."""
        self._models = models
        self._timezone = timezone
        self.project = project
        self.limits = limits
        self._session = _Session()
        self._connections: set[Connection] = set()

    @contextmanager
    def session(self) -> Iterator[None]:
        """Keeps one connection, made when it is first needed, until the outermost session ends."""
        self._session.depth += 1
        try:
            yield
        finally:
            self._session.depth -= 1
            if not self._session.depth:
                self._disconnect()

    def estimate(self, sql: str, advice: str = "") -> Estimate:
        """Raises `OverLimit`, with `advice` as the filter that would help."""
        query = self._single_query(sql)
        with self.session():
            return self._connection().call(lambda engine: self._admit(engine, query, advice), query)

    def run(self, sql: str, max_rows: int | None = None, advice: str = "") -> Result:
        """Estimates first. `max_rows` stands in for `limits.max_rows`, for look-ups of our own."""
        query = self._single_query(sql)
        cap = self.limits.max_rows if max_rows is None else max_rows

        def admit_and_fetch(engine: Engine) -> Result:
            estimate = self._admit(engine, query, advice)
            columns, rows = engine.fetch(query, cap + 1)
            return Result(columns, rows[:cap], len(rows) > cap, estimate)

        with self.session():
            return self._connection().call(admit_and_fetch, query)

    def columns(self, models: Iterable[Model]) -> dict[str, list[tuple[str, str]]]:
        """The (name, type) of each column, by model. A model that is not built is left out."""
        wanted: dict[Name, list[Model]] = defaultdict(list)
        for model in models:
            if len(parts := relation_parts(model.relation or "")) in (2, 3):
                wanted[parts[:-1]].append(model)
        found: dict[str, list[tuple[str, str]]] = {}
        with self.session():
            for schema, in_schema in wanted.items():
                found |= columns_in(self._connection(), schema, in_schema)
        return found

    def table_version(self, relation: str) -> str | None:
        """Changes whenever the relation's rows may have, so a view's follows what it reads. Or None."""
        return self._inspect(relation, lambda engine, name: engine.table_version(name))

    def constraints(self, relation: str) -> Constraints:
        return self._inspect(relation, lambda engine, name: engine.constraints(name)) or Constraints()

    def cancel(self) -> None:
        """Stops the queries of other threads, which Ctrl-C does not reach."""
        for connection in self._connections.copy():
            connection.cancel()

    def version(self) -> str | None:
        """Changes whenever the data may have. None if there is no cheap way to tell."""
        return self.engine.version(self._target)

    @property
    def engine(self) -> type[Engine]:
        return engine_for(self._target.type)

    @cached_property
    def timezone(self) -> str | None:
        """The session's: the setting, or else the profile's or the server's. None if it is not known."""
        with self.session():
            return self._connection().call(lambda engine: engine.timezone)

    @cached_property
    def identity(self) -> str:
        """Tells servers, logins and time zones apart, which a variable can swap under one target's name."""
        return digest(self._target.without_secrets(), self._timezone)

    @cached_property
    def _target(self) -> Target:
        ephemeral = [model.sql for model in self._models() if model.relation is None and model.sql]
        sources = [f"from {model.relation}" for model in self._models() if model.kind == "source"]
        return replace(load_target(self.project), inlined=(*ephemeral, *sources), timezone=self._timezone)

    def _single_query(self, sql: str) -> str:
        return single_query(sql, dialect_of(self._target.type))

    def _admit(self, engine: Engine, sql: str, advice: str) -> Estimate:
        estimate = engine.estimate(sql)
        refuse_if_over(estimate, self.limits, advice)
        if estimate.unknown:
            note = f"The scan limits did not apply. {estimate.unknown}"
            return replace(estimate, unapplied=(*estimate.unapplied, note))
        return estimate

    def _inspect(self, relation: str, ask: Callable[[Engine, Name], T]) -> T | None:
        """None if the relation is missing, or the login may not read its metadata."""
        if len(name := relation_parts(relation)) not in (2, 3):
            return None
        with self.session():
            connection = self._connection()
            try:
                return connection.call(lambda engine: ask(engine, name))
            except Stop as stop:
                if not connection.usable or stop.failure == "cancelled":
                    raise
                return None

    def _connection(self) -> Connection:
        if self._session.connection and not self._session.connection.usable:
            self._disconnect()
        if self._session.connection is None:
            if not self.engine.ESTIMATED:
                from t2sql.warehouse.plugin import load_plugin

                load_plugin(self._target)  # A missing adapter is the first thing to mend.
                refuse_if_unbounded(self._target.type, self.limits)
            connection = Connection(self.engine(self._target, self.limits))
            connection.open()
            self._session.connection = connection
            self._connections.add(connection)
        return self._session.connection

    def _disconnect(self) -> None:
        connection, self._session.connection = self._session.connection, None
        if connection:
            self._connections.discard(connection)
            connection.close()
