"""An in-memory DuckDB that can reach no file and no network, with an empty table for each model asked for."""

import re
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import duckdb
import sqlglot
from sqlglot import exp

from t2sql.catalog.types import Model, relation_parts
from t2sql.check.bind.scope import Origin
from t2sql.check.checker import Checker
from t2sql.check.rejection import Rejected
from t2sql.project import Project
from t2sql.review.changes import with_relations
from t2sql.review.examples.values import Row, Types
from t2sql.review.graph import ModelGraph

QUERY_SECONDS = 3
_LOCKED_DOWN: dict[str, Any] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "threads": 1,
    "memory_limit": "512MB",
    "max_temp_directory_size": "0B",
    "lock_configuration": True,
}


class Failed(Exception):
    """DuckDB could not run the SQL."""


class Sandbox:
    def __init__(self, checker: Checker, project: Project) -> None:
        self._checker, catalog = checker, checker.access.catalog
        self._catalog, self._project, self._graph = catalog, project, ModelGraph(catalog)
        self._connection = duckdb.connect(config=_LOCKED_DOWN)
        self._schemas = {name: f"model_{number}" for number, name in enumerate(catalog.models)}
        self._types: dict[str, Types] = {}
        self._loaded: dict[str, Sequence[Row]] = {}

    def close(self) -> None:
        self._connection.close()

    def relation(self, model: Model) -> str:
        """In the project's dialect. The table keeps its name, which the SQL may use to qualify columns."""
        return self._table(model.name).sql(self._catalog.dialect)

    def translated(self, sql: str) -> str:
        if self._catalog.dialect == "duckdb":
            return sql
        try:
            return sqlglot.parse_one(sql, read=self._catalog.dialect).sql("duckdb")
        except sqlglot.errors.SqlglotError as error:
            raise Failed(str(error)) from error

    def run(self, sql: str) -> tuple[list[str], list[tuple[Any, ...]]]:
        """The column names and the first rows of SQL in DuckDB's dialect."""
        timer = threading.Timer(QUERY_SECONDS, self._connection.interrupt)
        timer.start()
        try:
            cursor = self._connection.execute(sql)
            return [column[0] for column in cursor.description or ()], cursor.fetchmany(10_000)
        except duckdb.Error as error:
            raise Failed(str(error).partition("\n")[0]) from error
        finally:
            timer.cancel()

    def load(self, tables: Mapping[str, Sequence[Row]]) -> None:
        """All other tables become empty."""
        for name in sorted(tables.keys() | self._loaded.keys()):
            if tables.get(name, ()) != self._loaded.get(name, ()):
                self._define(name, tables.get(name, ()))

    def types(self, name: str, needed: Iterable[str] = ()) -> Types:
        """Makes the model's table, with the `needed` columns too."""
        if name not in self._types:
            self._types[name] = {}  # An incremental model reads itself.
            self._types[name] = self._types_of(self._catalog.models[name])
            self.run(f"create schema {self._schemas[name]}")
            self._define(name, ())
        if missing := [column for column in needed if column not in self._types[name]]:
            self._retype({(name, column): None for column in missing})
        return self._types[name]

    def settle(self, guesses: Mapping[Origin, Sequence[str]], sql: str) -> None:
        """Gives each column of unknown type the first of its guesses with which `sql` is valid."""
        if not self._is_valid(sql, {cell: kinds[0] for cell, kinds in guesses.items()}):
            self._retype(dict.fromkeys(guesses))
            for cell, kinds in guesses.items():
                if not any(self._is_valid(sql, {cell: kind}) for kind in kinds):
                    self._retype({cell: None})

    def _is_valid(self, sql: str, types: Mapping[Origin, str]) -> bool:
        self._retype(types)
        with suppress(Failed):
            return bool(self.run(f"describe {sql}"))
        return False

    def _retype(self, types: Mapping[Origin, str | None]) -> None:
        for (name, column), kind in types.items():
            self._types[name][column] = kind
        for name in {name for name, _ in types}:
            self._define(name, ())

    def _define(self, name: str, rows: Sequence[Row]) -> None:
        """As a view, in which a bare NULL can stand for a column of unknown type: it fits any use."""
        types = self._types[name] or {"t2sql_none": None}
        selects = (
            "select " + ", ".join(_cell(row.get(column), kind, column) for column, kind in types.items())
            for row in rows or [{}]
        )
        query = " union all ".join(selects) + " where false" * (not rows)
        self.run(f"create or replace view {self._table(name).sql('duckdb')} as {query}")
        self._loaded[name] = rows

    def _types_of(self, model: Model) -> Types:
        declared = {key: self._own_type(column.data_type) for key, column in model.columns.items()}
        if model.columns_complete and all(declared.values()):
            return declared
        twins = (
            it for it in self._catalog.models.values() if it.relation == model.relation and it.kind == "seed"
        )
        found = self._derived_types(model) if model.sql else next(map(self._seed_types, twins), {})
        outputs = self._checker.prover.models.summary(model.name).outputs if model.sql and not found else ()
        names = found or [*declared, *(name.lower() for name, _ in outputs or ())]
        return {name: declared.get(name) or found.get(name) for name in names}

    def _derived_types(self, model: Model) -> Types:
        """Those that DuckDB gives its SQL, over the empty tables of its parents."""
        parents = [self._catalog.models[name] for name in sorted(self._graph.relations_read(model.name))]
        for parent in parents:
            self.types(parent.name)
        sql = with_relations(model.sql or "", {it.relation or "": self.relation(it) for it in parents})
        if found := self._described(sql):
            return found
        # Nothing lists all the columns of some parent. Parsing is slow, so it comes second.
        with suppress(Rejected):
            for name, column in self._checker.prover.models.read(model).columns_read():
                self.types(name, [column])
        return self._described(sql)

    def _described(self, sql: str) -> Types:
        with suppress(Failed):
            _, rows = self.run(f"describe select * from (\n{self.translated(sql).strip().rstrip(';')}\n)")
            return {name.lower(): None if kind == '"NULL"' else kind for name, kind, *_ in rows}
        return {}

    def _seed_types(self, model: Model) -> Types:
        root = self._project.packages_path / model.package if model.installed else self._project.root
        if not (root / model.path).is_file():
            return {}
        with suppress(duckdb.Error), duckdb.connect() as reader:
            sample = reader.read_csv(str(root / model.path), header=True, sample_size=200)
            return {name.lower(): str(kind) for name, kind in zip(sample.columns, sample.types, strict=True)}
        return {}

    def _own_type(self, declared: str | None) -> str | None:
        with suppress(sqlglot.errors.SqlglotError, duckdb.Error, ValueError):
            kind = exp.DataType.build(declared or "unknown", dialect=self._catalog.dialect).sql("duckdb")
            return None if kind == "UNKNOWN" else str(self._connection.type(kind))
        return None

    def _table(self, name: str) -> exp.Table:
        own = relation_parts(self._catalog.models[name].relation or "")[-1:] or (re.sub(r"\W", "_", name),)
        return exp.table_(exp.to_identifier(own[0], quoted=True), db=self._schemas[name])


def _cell(value: object, kind: str | None, column: str) -> str:
    name = column.replace('"', '""')
    literal = "null" if value is None else exp.convert(value).sql("duckdb")
    return f'cast({literal} as {kind}) as "{name}"' if kind else f'null as "{name}"'
