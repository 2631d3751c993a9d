"""Faults other than double counting. An error is certainly wrong; a warning is only doubtful."""

from collections.abc import Iterator

from t2sql.check.bind.statement import Statement
from t2sql.check.report import Finding, Probe, Verdict
from t2sql.check.rules.currencies import mixed_currencies
from t2sql.check.rules.filters import inclusive_date_bounds, not_in_over_nulls, unknown_values
from t2sql.check.rules.joins import doubtful_joins
from t2sql.check.rules.levels import counted_snapshots, summed_levels

_RULES = (doubtful_joins, unknown_values, inclusive_date_bounds, not_in_over_nulls)
_RULES_WITH_PROBES = (summed_levels, counted_snapshots, mixed_currencies)
# An error of any other rule inflates or mixes up numbers, which makes the query unsafe.
_MATCH_NOTHING = {"unknown-value", "not-in-null"}


def apply_rules(statement: Statement, probe: Probe | None = None) -> Iterator[Finding]:
    for rule in _RULES:
        yield from rule(statement)
    for probing_rule in _RULES_WITH_PROBES:
        yield from probing_rule(statement, probe)


def verdict_for(errors: list[Finding]) -> Verdict:
    return "invalid" if all(error.code in _MATCH_NOTHING for error in errors) else "unsafe"
