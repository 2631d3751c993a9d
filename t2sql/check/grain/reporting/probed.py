"""Puts what probes found into words."""

from collections.abc import Iterable

from t2sql.check.claims import Claim
from t2sql.check.grain.probing.prober import Probed
from t2sql.check.report import Finding, Span
from t2sql.text import counted, first_few


def refuted(probed: Probed, span: Span | None) -> Finding:
    claim = probed.claim
    message = f"The number may be inflated: {_evidence(probed)}."
    advice = f"Mend the data, then rebuild what reads it: `dbt build --select {claim.model}+`."
    if not claim.source:
        advice += " If such rows are meant, take the value from the model that has it once."
    note = f"The proof rests on {claim.source}." if claim.source else f"The proof needs that {claim}."
    return Finding("broken-data", "error", message, span, (note,), None if claim.kind == "once" else advice)


def notes_on(probed: Iterable[Probed]) -> list[str]:
    """Why the data does not make an aggregate safe."""
    notes = [f"A probe found that {_evidence(each)}." for each in probed if each.is_refuted]
    notes = notes or [f"The probe could not run: {each.stopped}" for each in probed if each.stopped]
    return list(dict.fromkeys(notes)) or ["No probe can settle this form of query."]


def assumed(probed: Probed, span: Span | None) -> Finding:
    message = f"Not proved: this assumes that {probed.claim}."
    why = f"The probe could not run. {probed.stopped}" if probed.stopped else "No probe can test that."
    doubt = probed.claim.source if probed.claim.kind == "other" else ""
    return Finding("assumed-key", "warning", message, span, tuple(filter(None, (doubt, why))))


def in_proof(claim: Claim) -> str:
    return f"{'the warehouse enforces it' if claim.status == 'enforced' else 'a probe'}: {claim}"


def _evidence(probed: Probed) -> str:
    claim, rows = probed.claim, counted(probed.rows, "row")
    model, columns = claim.model, first_few(claim.key, 5)
    where = f" where {claim.condition}" if claim.where else ""
    if claim.kind == "once":
        return f"the query repeats {counted(probed.values, 'row')} of {model}, to make {rows}"
    if claim.kind == "not_null":
        return f"{model} has {rows} with NULL in {columns}{where}"
    if claim.kind == "references":
        return f"{model} has {rows} whose {columns} is not in {claim.parent}{where}"
    if not columns:
        return f"{model} has {rows}{where}, and should have one"
    return f"{model} has {counted(probed.values, 'duplicated value')} of ({columns}), in {rows}{where}"
