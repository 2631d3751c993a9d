"""Checks the rows that came back against the key that the tests promise, in case a test is out of date."""

from collections.abc import Sequence
from typing import Any

from t2sql.check.bind.statement import Statement
from t2sql.check.grain.algebra.facts import TooComplex, all_of
from t2sql.check.grain.algebra.keys import minimal_key
from t2sql.check.grain.models.models import Models
from t2sql.check.grain.operators.derivation import Derivation
from t2sql.check.report import Finding


def repeated_rows(statement: Statement, rows: Sequence[Sequence[Any]], models: Models) -> Finding | None:
    derivation = Derivation(models)
    try:
        relation = derivation.query(statement.tree, None)
    except TooComplex:
        return None
    if relation.rest or not statement.outputs.ordered or len(relation.columns) != len(rows[0]):
        return None  # No telling which cell is which column.
    facts, columns = derivation.facts, dict(enumerate(relation.columns.values()))
    key = minimal_key(facts, columns, relation.row, nulls_distinct=True)
    if key is None:
        return None
    seen = set()
    for row in rows:
        cells = [row[at] for at in key]
        if None not in cells and repr(cells) in seen:
            names = ", ".join(list(relation.columns)[at] for at in key)
            reasons = facts.reasons(all_of(columns[at].same | columns[at].filled for at in key), relation.row)
            return Finding(
                "repeated-result",
                "error",
                f"The result should have one row{f' for each {names}' if key else ''}, but it has more.",
                notes=tuple(
                    f"That rests on {text}." for text in dict.fromkeys(reason.text for reason in reasons)
                ),
                help="The data breaks a declared key. Run `dbt test`.",
            )
        seen.add(repr(cells))
    return None
