"""An in-memory DuckDB that can reach no file and no network, with an empty table for each model asked for."""

import re
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import duckdb
import sqlglot
from sqlglot import exp

from t2sql.catalog.types import Catalog, Model, relation_parts
from t2sql.check.bind.resolve import relation_of, resolve_model
from t2sql.project import Project
from t2sql.review.changes import with_relations
from t2sql.review.examples.values import Row, guessed_type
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
    def __init__(self, catalog: Catalog, project: Project) -> None:
        self._catalog, self._project, self._graph = catalog, project, ModelGraph(catalog)
        self._connection = duckdb.connect(config=_LOCKED_DOWN)
        self._schemas = {name: f"model_{number}" for number, name in enumerate(catalog.models)}
        self._types: dict[str, dict[str, str]] = {}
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
            rows = tables.get(name, ())
            if rows != self._loaded.get(name, ()):
                table = self._table(name).sql("duckdb")
                inserts = (f"insert into {table} by name {select_of(row, 'duckdb')}" for row in rows)
                self._loaded[name] = [{"": "unknown, if the load fails"}]
                self.run("; ".join((f"delete from {table}", *inserts)))
                self._loaded[name] = rows

    def types(self, name: str, needed: Iterable[tuple[str, exp.Expr | None]] = ()) -> dict[str, str]:
        """Makes the model's table. `needed` are columns that it must have, and where each is read."""
        if name not in self._types:
            self._types[name] = {}  # An incremental model reads itself.
            self._create(self._catalog.models[name])
        for column, use in needed:
            if column not in self._types[name]:
                self._add_column(name, column, guessed_type(column, use))
        return self._types[name]

    def _create(self, model: Model) -> None:
        declared = {key: self._own_type(column.data_type) for key, column in model.columns.items()}
        is_known = model.columns_complete and all(declared.values())
        found = {} if is_known else self._seed_types(model) or self._derived_types(model)
        names = found or (declared if model.columns_complete else relation_of(model, self._catalog).fields)
        types = {it: declared.get(it) or found.get(it) or guessed_type(it, None) for it in names}
        table = self._table(model.name)
        listed = ", ".join(f"{_quoted(column)} {kind}" for column, kind in types.items()) or "t2sql_none int"
        self.run(f"create schema {table.db}; create table {table.sql('duckdb')} ({listed})")
        self._types[model.name] = types

    def _add_column(self, name: str, column: str, kind: str) -> None:
        self.run(f"alter table {self._table(name).sql('duckdb')} add column {_quoted(column)} {kind}")
        self._types[name][column] = kind

    def _derived_types(self, model: Model) -> dict[str, str]:
        """Those that DuckDB gives its SQL, over the empty tables of its parents."""
        if not model.sql:
            return {}
        models = self._catalog.models
        parents = [models[name] for name in sorted(self._graph.relations_read(model.name))]
        is_open = any(parent.kind == "source" and not parent.columns_complete for parent in parents)
        statement = resolve_model(model, self._catalog) if is_open else None
        reads = [(it, read.node) for read in statement.reads for it in read.origins] if statement else []
        for parent in parents:
            own = ((column, node) for (name, column), node in reads if name == parent.name and column != "*")
            self.types(parent.name, own)
        sql = with_relations(model.sql, {parent.relation or "": self.relation(parent) for parent in parents})
        try:
            _, rows = self.run(f"describe select * from (\n{self.translated(sql).strip().rstrip(';')}\n)")
        except Failed:
            return {}
        return {name.lower(): kind for name, kind, *_ in rows}

    def _seed_types(self, model: Model) -> dict[str, str]:
        root = self._project.packages_path / model.package if model.installed else self._project.root
        if model.kind != "seed" or not (root / model.path).is_file():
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


def select_of(row: Row, dialect: str) -> str:
    cells = (exp.alias_(exp.convert(value), column, quoted=True) for column, value in row.items())
    return exp.select(*cells).sql(dialect)


def _quoted(column: str) -> str:
    return exp.to_identifier(column, quoted=True).sql("duckdb")
