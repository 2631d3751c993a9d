"""Faults other than double counting. An error is certainly wrong; a warning is only doubtful."""

from collections.abc import Iterator

from t2sql.check.bind.statement import Statement
from t2sql.check.report import Finding, Verdict
from t2sql.check.rules.balances import summed_balances
from t2sql.check.rules.filters import inclusive_date_bounds, not_in_over_nulls, unknown_values
from t2sql.check.rules.joins import doubtful_joins

_RULES = (doubtful_joins, summed_balances, unknown_values, inclusive_date_bounds, not_in_over_nulls)
# An error of any other rule inflates or mixes up numbers, which makes the query unsafe.
_MATCH_NOTHING = {"unknown-value", "not-in-null"}


def apply_rules(statement: Statement) -> Iterator[Finding]:
    for rule in _RULES:
        yield from rule(statement)


def verdict_for(errors: list[Finding]) -> Verdict:
    return "invalid" if all(error.code in _MATCH_NOTHING for error in errors) else "unsafe"
