"""A proposed test: what it says, how to try it on the data, and how to write it."""

import re
from dataclasses import dataclass

from sqlglot import exp

from t2sql.catalog.calls import call_of
from t2sql.catalog.types import Model
from t2sql.check.assumptions import Assumption, Condition
from t2sql.docs.blocks import declared_name
from t2sql.files import digest

_MAX_NAME = 100


@dataclass(frozen=True)
class Proposal:
    """A `relationships` test of one column if it has a parent, else a test that the columns are unique."""

    model: Model
    columns: tuple[str, ...]
    reason: str
    parent: Model | None = None
    parent_column: str = ""
    conditions: tuple[Condition, ...] = ()  # it is about the rows that meet these
    nulls_distinct: bool = True
    is_a_guess: bool = False  # so it is no news if the data fails it

    @property
    def test(self) -> str:
        return "relationships" if self.parent else "unique"

    @property
    def label(self) -> str:
        to = f" to {self.parent.name}.{self.parent_column}" if self.parent else ""
        on = f".{self.columns[0]}" if len(self.columns) == 1 else f" ({', '.join(self.columns)})"
        test = (
            f"{self.test} on {self.model.name}{on}{to}"
            if self.columns
            else f"a single row in {self.model.name}"
        )
        return test + f" where {self._key.where()}" * bool(self.conditions)

    @property
    def fits_a_column(self) -> bool:
        """One of dbt's own tests says it, in a YAML entry that is the project's to edit."""
        model = self.model
        is_editable = model.kind != "source" and not model.installed
        has_no_versions = is_editable and model.unique_id.split(".", 2)[2] == declared_name(model)
        return has_no_versions and len(self.columns) == 1 and self.nulls_distinct and not self.conditions

    def covers(self, other: "Proposal") -> bool:
        is_as_strict = other.nulls_distinct or not self.nulls_distinct
        return not self.parent and not other.parent and is_as_strict and self._key.covers(other._key)

    def arguments(self, dialect: str) -> dict[str, str]:
        if not self.parent:
            return {}
        return {"to": call_of(self.parent), "field": _column(self.parent, self.parent_column, dialect)}

    def probe(self, dialect: str) -> str:
        """How many values there are, and how many of them pass. No value leaves the warehouse."""
        columns = [_column(self.model, name, dialect) for name in self.columns]
        items = [f"{column} as k{at}" for at, column in enumerate(columns)]
        values = self._grouped(self.model.relation or "", items, dialect, " ")
        if not self.parent:
            return f"select coalesce(sum(c.n), 0), count(*) from ({values}) as c"
        key = _column(self.parent, self.parent_column, dialect)
        return (
            f"select coalesce(sum(c.n), 0), coalesce(sum(case when p.k is not null then c.n end), 0) "
            f"from ({values}) as c "
            f"left join (select distinct {key} as k from {self.parent.relation}) as p on p.k = c.k0"
        )

    @property
    def file_name(self) -> str:
        """For a singular test."""
        name = re.sub(r"\W+", "_", f"{self.test}_{self.model.name}__{'_'.join(self.columns) or 'one_row'}")
        is_plain = not self.conditions and len(name) <= _MAX_NAME
        return f"{name}.sql" if is_plain else f"{name[:_MAX_NAME]}_{digest(self._key)[:6]}.sql"

    def singular_test(self, dialect: str) -> str | None:
        """The text of its file. None if it is no plain check for repeats, or would be taken for Jinja."""
        columns = [_column(self.model, name, dialect) for name in self.columns]
        if self.parent or re.search("[{}]", self._grouped("", columns, dialect, "")):
            return None
        select = self._grouped(f"{{{{ {call_of(self.model)} }}}}", columns, dialect, "\n")
        return f"-- Written by t2sql docs --tests: {self.reason}.\n{select}\nhaving count(*) > 1\n"

    @property
    def _key(self) -> Assumption:
        return Assumption(self.model.name, tuple(sorted(self.columns)), self.conditions)

    def _grouped(self, relation: str, items: list[str], dialect: str, gap: str) -> str:
        columns = [_column(self.model, name, dialect) for name in self.columns]
        filled = [f"{column} is not null" for column in columns if self.nulls_distinct]
        filters = [*filter(None, [self._key.where(lambda name: _column(self.model, name, dialect))]), *filled]
        clauses = (
            f"select {', '.join([*items, 'count(*) as n'])}",
            f"from {relation}",
            f"where {' and '.join(filters)}" * bool(filters),
            f"group by {', '.join(columns)}" * bool(columns),
        )
        return gap.join(filter(None, clauses))


def _column(model: Model, key: str, dialect: str) -> str:
    column = model.columns[key]
    return exp.Identifier(this=column.name, quoted=column.quoted).sql(dialect)
