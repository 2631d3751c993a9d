"""Grains, assumptions and reaches in words."""

from collections.abc import Sequence

from t2sql.check.assumptions import Assumption
from t2sql.check.model_proof import ModelProof
from t2sql.text import first_few

_STATUSES = {
    "broken": "declared, but broken",
    "unproven": "declared, but unproven",
    "proved": "proved",
    "assumed": "held only by its test",
}


def grain_line(proof: ModelProof) -> str:
    """By its declared key, else by the key or the rows that its SQL gives."""
    grain, order = proof.grain, list(_STATUSES)
    if proof.keys:
        key = min(proof.keys, key=lambda it: (bool(it.weakness), bool(it.where), order.index(it.status)))
        where = f" where {key.where}" if key.where else ""
        return f"{columns_in_words(key.columns)}{where}: {_STATUSES[key.status]}"
    if grain.keys:
        return f"{columns_in_words(min(grain.keys, key=len))}: proved"
    if not grain.rows_of:
        return "grain unknown"
    first, *others = grain.rows_of
    line = f"one row for each of {first}" if first.startswith("the ") else f"one row for each row of {first}"
    if others:
        line += f" and its matches in {first_few(others, 2)}"
    testable = [each for each in grain.assumes if each.kind != "other"]
    if len(testable) < len(grain.assumes):
        return f"{line}: unproven"
    return f"{line}, if {needs_in_words(testable, 1)}" if testable else line


def columns_in_words(columns: Sequence[str]) -> str:
    if len(columns) < 2:
        return f"one row for each {columns[0]}" if columns else "a single row"
    return f"one row for each ({first_few(columns, 6)})"


def needs_in_words(assumes: Sequence[Assumption], most: int = 2) -> str:
    named = " and ".join(map(str, assumes[:most]))
    return named + (f" (and {len(assumes) - most} more)" if len(assumes) > most else "")
