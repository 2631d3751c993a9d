"""Reads keys back out of the facts."""

from collections.abc import Mapping
from typing import TypeVar

from t2sql.check.grain.algebra.facts import Facts, all_of, holds
from t2sql.check.grain.algebra.relation import Owner, Value

Name = TypeVar("Name")


def minimal_key(
    facts: Facts, columns: Mapping[Name, Value], row: int, *, given: int = 0, nulls_distinct: bool = False
) -> list[Name] | None:
    """Columns that determine `row`, none of them needless. Earlier columns are preferred."""
    bits = {name: value.same | (value.filled if nulls_distinct else 0) for name, value in columns.items()}
    names, key = list(bits), []
    if not facts.implies(given | all_of(bits.values()), row):
        return None
    while not facts.implies(given, row):
        # The shortest run of columns that completes the key ends in one that belongs to it.
        low, high = 1, len(names)
        while low < high:
            middle = (low + high) // 2
            if facts.implies(given | all_of(bits[name] for name in names[:middle]), row):
                high = middle
            else:
                low = middle + 1
        key.append(names[low - 1])
        given |= bits[names[low - 1]]
        names = names[: low - 1]
    return key[::-1]


def identifying(facts: Facts, columns: Mapping[Name, Value], owner: Owner) -> list[Name] | None:
    """Columns on which two rows agree exactly when they carry the same owner."""
    known = facts.closure(owner.row | owner.given)
    determined = {name: value for name, value in columns.items() if holds(value.same, known)}
    return minimal_key(facts, determined, owner.row, given=owner.given)
