"""What each engine provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from t2sql.catalog.types import dialect_of
from t2sql.settings.limits import Limits
from t2sql.warehouse.budget import take_rows
from t2sql.warehouse.failures import Fault
from t2sql.warehouse.profile import Target
from t2sql.warehouse.results import Constraints, Estimate
from t2sql.warehouse.versions import Name, View, version_through_views

Rows = list[tuple[Any, ...]]
Table = tuple[tuple[str, ...], Rows]


class Engine(ABC):
    """One connection. `cancel` and `diagnose` are called from other threads than the rest."""

    ESTIMATED: tuple[str, ...] = ()  # the limits that a query is held against before it runs
    ENFORCED: tuple[str, ...] = ()  # in words: what the engine itself does while a query runs

    def __init__(self, target: Target, limits: Limits) -> None:
        self.target = target
        self.limits = limits
        self.dialect = dialect_of(target.type)

    @classmethod
    def version(cls, target: Target) -> str | None:
        return None

    @abstractmethod
    def open(self) -> None: ...

    @abstractmethod
    def close(self) -> None:
        """Also called after `open` has failed."""

    @abstractmethod
    def estimate(self, sql: str) -> Estimate: ...

    @abstractmethod
    def fetch(self, sql: str, rows: int) -> Table:
        """The column names, and at most `rows` rows."""

    @abstractmethod
    def columns(self, database: str | None, schema: str) -> Sequence[Sequence[str]]:
        """(table, column, type) for a whole schema, in column order."""

    def describe(self, relation: str) -> Sequence[Sequence[str]]:
        """(column, type) of one relation, for when `columns` fails or gives a table with no column."""
        return []

    @cached_property
    def timezone(self) -> str | None:
        """The session's. None if we can neither set nor read it."""
        return self.target.timezone or self._session_zone()

    def table_version(self, name: Name) -> str | None:
        return version_through_views(name, self._look_up, self.dialect)

    def constraints(self, name: Name) -> Constraints:
        """Most warehouses accept a primary key and never check it."""
        return Constraints()

    @abstractmethod
    def cancel(self) -> None: ...

    @abstractmethod
    def diagnose(self, error: Exception) -> tuple[Fault, str]:
        """The kind of fault, and the engine's message."""

    @abstractmethod
    def _session_zone(self) -> str | None: ...

    def _look_up(self, name: Name) -> View | str | None:
        """A table's own version, or a view's SQL."""
        return None

    def _read(self, cursor: Any, rows: int) -> Table:
        names = tuple(column[0] for column in cursor.description)
        return names, take_rows(cursor.fetchmany, rows, self.limits)
