"""What a proof needs of the data that nothing declares."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

COLUMN = "{column}"


class Condition(NamedTuple):
    """A filter on one column."""

    column: str
    test: str  # SQL that follows the column's name, as `= 'paid'` does, or that has `COLUMN` in its place

    @property
    def pins(self) -> bool:
        """It leaves the column one value."""
        return self.test.startswith("= ") or self.test == "is null"

    def sql(self, name: str) -> str:
        return self.test.replace(COLUMN, name) if COLUMN in self.test else f"{name} {self.test}"


@dataclass(frozen=True, order=True)
class Assumption:
    """It names no alias or line, so it stays equal when the SQL is rearranged.

    - `unique`: no two rows of `model` that meet `conditions` agree on `columns`. With no columns, there
      is at most one such row.
    - `not_null`: `columns` are never NULL.
    - `disjoint`: among the rows that agree on `columns`, the ranges between the two `bounds` never overlap.
    - `other`: only `text` says what it is, and no probe is known for it.
    """

    model: str
    columns: tuple[str, ...] = ()  # sorted, in lower case
    conditions: tuple[Condition, ...] = ()  # sorted
    kind: Literal["unique", "not_null", "disjoint", "other"] = "unique"
    nulls_distinct: bool = True  # rows with a NULL in `columns` may repeat, as the `unique` test allows
    bounds: tuple[str, ...] = ()
    closed: bool = False  # a range includes both of its bounds
    text: str = ""
    joined: str = ""  # for "the join finds one row", where it fixes no column: the model that is joined
    # Where `columns` are mere values, which two owners may share: what to probe if rows agree on them.
    otherwise: "tuple[Assumption, ...]" = field(default=(), compare=False)

    def where(self, spell: Callable[[str], str] = str) -> str | None:
        """`spell` gives a column's name as SQL needs it."""
        return " and ".join(each.sql(spell(each.column)) for each in self.conditions) or None

    def covers(self, other: "Assumption") -> bool:
        """Where this one holds, so does the other, rows with a NULL aside."""
        if self.joined == other.model and other.kind in ("unique", "disjoint"):
            return True
        fixed = {each.column for each in other.conditions if each.pins}
        ours = {each for each in self.conditions if each.test != "is not null"}
        is_alike = self._gist == other._gist and self.closed >= other.closed
        return (
            self.model == other.model
            and (is_alike or (self.kind, other.kind) == ("unique", "disjoint"))
            and {*self.columns} <= {*other.columns, *fixed}
            and ours <= {*other.conditions}
        )

    def implies(self, other: "Assumption") -> bool:
        """It covers the other, rows with a NULL included."""
        filled = {
            each.column for each in other.conditions if each.test == "is not null" or each.test[0] == "="
        }
        filled |= {*other.columns} if other.nulls_distinct else set()
        exempt = {each.column for each in self.conditions if each.test == "is not null"}
        exempt |= {*self.columns} if self.nulls_distinct else set()
        return self.kind == "unique" and self.covers(other) and exempt <= filled

    @property
    def _gist(self) -> object:
        """Its text may name a CTE, which is as well under another name."""
        return self.kind, self.bounds, re.sub(r" of \S+", "", self.text)

    @property
    def as_a_doubt(self) -> str:
        return self.text if self.kind == "other" else f"No test says that {self}."

    def __str__(self) -> str:
        columns = ", ".join(self.columns)
        where = f" where {self.where()}" if self.conditions else ""
        if self.kind == "other":
            return self.text
        if self.kind == "not_null":
            return f"{self.model} has no NULL in {columns}"
        if self.kind == "disjoint":
            within = f" for one ({columns})" if columns else ""
            return f"the {' to '.join(self.bounds)} ranges of {self.model} never overlap{within}{where}"
        if not columns:
            return f"{self.model} has at most one row{where}"
        return f"{self.model} is unique on ({columns}){where}"
