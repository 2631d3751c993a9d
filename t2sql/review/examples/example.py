"""An example that was run, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Table:
    name: str
    columns: tuple[str, ...]
    rows: tuple[tuple[Any, ...], ...]

    @classmethod
    def of_rows(cls, name: str, columns: Sequence[str], rows: Sequence[dict[str, Any]]) -> "Table":
        return cls(name, tuple(columns), tuple(tuple(map(row.get, columns)) for row in rows))

    @property
    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]

    def only(self, columns: Sequence[str]) -> "Table":
        places = [self.columns.index(column) for column in columns]
        return Table(self.name, tuple(columns), tuple(tuple(row[at] for at in places) for row in self.rows))

    def column(self, name: str) -> list[str]:
        """In a form that compares equal whatever the order of the rows."""
        return sorted(map(repr, self.only([name]).rows))


@dataclass(frozen=True)
class Example:
    rows_in: tuple[Table, ...]  # all other columns are NULL, and all other tables empty
    rows_out: Table
    summary: str  # what is wrong with them, in a sentence
    unit_test: str | None = None  # a dbt YAML file. None if the right result can't be told
