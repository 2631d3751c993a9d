"""Reads keys back out of the facts."""

from collections.abc import Mapping
from typing import TypeVar

from t2sql.check.grain.algebra.facts import Facts, holds
from t2sql.check.grain.algebra.relation import Owner, Value

Name = TypeVar("Name")


def minimal_key(
    facts: Facts, columns: Mapping[Name, Value], row: int, *, given: int = 0, nulls_distinct: bool = False
) -> list[Name] | None:
    """Columns that determine `row`, none of them needless. Earlier columns are preferred."""
    bits = {name: value.same | (value.filled if nulls_distinct else 0) for name, value in columns.items()}
    return facts.chase().given(given).key(bits, row)


def identifying(facts: Facts, columns: Mapping[Name, Value], owner: Owner) -> list[Name] | None:
    """Columns on which two rows agree exactly when they carry the same owner."""
    known = facts.closure(owner.row | owner.given)
    determined = {name: value for name, value in columns.items() if holds(value.same, known)}
    return minimal_key(facts, determined, owner.row, given=owner.given)
