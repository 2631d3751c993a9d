"""A catalog while it is being filled."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

import sqlglot
from sqlglot import exp

from t2sql.catalog.types import Catalog, Column, Join, Key, needs_quotes, relation_parts

_QUOTED = re.compile(r'"[^"]+"|`[^`]+`|\[[^\]]+\]')


@dataclass
class Draft:
    catalog: Catalog  # its dictionaries are filled in place
    names: dict[str, str]  # dbt's unique_id -> Model.name
    joins: dict[tuple[object, ...], Join] = field(default_factory=dict)

    def update(self, model: str, **changes: Any) -> None:
        self.catalog.models[model] = replace(self.catalog.models[model], **changes)

    def column(self, model: str, name: str) -> Column:
        """A test or a measure can name a column that the YAML does not list."""
        return self.catalog.models[model].columns.setdefault(name.lower(), new_column(name))

    def update_column(self, model: str, name: str, **changes: Any) -> None:
        self.catalog.models[model].columns[name.lower()] = replace(self.column(model, name), **changes)

    def add_key(self, model: str, key: Key) -> None:
        if key.columns:
            self.update(model, keys=(*self.catalog.models[model].keys, key))

    def add_join(self, join: Join) -> None:
        ends = (join.child, join.child_columns, join.parent, join.parent_columns)
        if ends not in self.joins or (join.enforced and not self.joins[ends].enforced):
            self.joins[ends] = join

    def column_name(self, model: str, text: str) -> str | None:
        """The lower-case name, if `text` is just a column and not an expression."""
        name = unquoted(text)
        if name.lower() in self.catalog.models[model].columns:
            return name.lower()
        if name == text.strip() and (not name.isidentifier() or name.lower() in ("true", "false", "null")):
            return None
        return self.column(model, name).name.lower()

    def parse(self, text: str) -> exp.Expr | None:
        try:
            return sqlglot.parse_one(text, read=self.catalog.dialect)
        except sqlglot.errors.SqlglotError:
            return None

    def columns_in(self, model: str, text: str) -> list[str]:
        if name := self.column_name(model, text):
            return [name]
        tree = self.parse(text)
        return [column.name.lower() for column in tree.find_all(exp.Column)] if tree else []


def new_column(name: str, data_type: str | None = None) -> Column:
    return Column(name, data_type, needs_quotes(name))


def unquoted(name: str) -> str:
    name = name.strip()
    return relation_parts(name)[0] if _QUOTED.fullmatch(name) else name
