"""Puts a key that is not proved into words."""

from dataclasses import replace

from t2sql.check.bind.statement import Statement
from t2sql.check.claims import Evidence
from t2sql.check.model_proof import KeyProof
from t2sql.check.report import Cause, Finding, Span

_HELP = {
    "join": "Join on the whole key of {source}, or reduce it to one row before the join.",
    "union": "Leave out of each branch the rows that an earlier one has, or add a tag to the key.",
    "grouping": "Group by the key alone and aggregate the other columns, or add them to the key.",
    "dedupe": "Keep one row with `qualify row_number() over (partition by {key} order by ..) = 1`, or "
    "declare the key that the model really has.",
    "incremental": "Give the model a `unique_key` that is never NULL, or select only rows that it lacks.",
}
_NULL_OR_TOTAL = "A NULL in the data looks like a subtotal. Replace NULLs before the grouping."


def finding_for(key: KeyProof, model: str, place: Span | None) -> Finding | None:
    """`place` is where its first assumption is needed. A test that only warns gets a warning."""
    named = f"({', '.join(key.columns)})" + (f" where {key.where}" if key.where else "")
    is_binding = key.weakness is None or key.source.startswith("unique_key")
    declared = f"The key is declared by {key.source}."
    if key.status == "broken":
        cause = key.causes[0]
        return Finding(
            "broken-key",
            "error" if is_binding else "warning",
            f"{model} can repeat its key {named}. {cause.text}",
            cause.span if cause.model == model else None,
            (*(each.text for each in key.causes[1:]), declared),
            _help(cause, key),
            causes=key.causes,
        )
    if key.status != "unproven":
        return None
    needs = [each.as_a_doubt for each in key.assumes]
    return Finding(
        "unproven-key",
        "error" if is_binding else "warning",
        f"The key {named} of {model} does not follow from its parents' tests.",
        place,
        (*needs, declared),
        "Add the missing tests, which `t2sql docs --tests` proposes.",
        assumes=key.assumes,
    )


def probed(finding: Finding, statement: Statement, evidence: Evidence) -> Finding:
    """An unproven key, with what the data says of its assumptions."""
    if not finding.assumes:
        return finding
    from t2sql.check.grain.probing.prober import Prober  # Most checks have no warehouse.
    from t2sql.check.grain.reporting.probed import notes_on

    answers = [*map(Prober(statement, evidence).assumption, finding.assumes)]
    if not all(each.claim.is_confirmed for each in answers):
        return replace(finding, notes=(*finding.notes, *notes_on(answers)))
    message = f"{finding.message} Only a probe of today's data shows that it holds."
    return replace(finding, code="untested-key", severity="warning", message=message)


def _is_closed(cause: Cause) -> bool:
    return sum(each.endswith("=") for each in cause.bounds) > 1


def _help(cause: Cause, key: KeyProof) -> str:
    if cause.add:
        return f"Add `{cause.add}` to the join."
    if cause.kind == "join" and _is_closed(cause):
        return "Compare with `<` at the end of the range, or keep one match with `row_number()`."
    if cause.kind == "grouping" and not cause.missing:
        return _NULL_OR_TOTAL
    return _HELP[cause.kind].format(source=cause.source, key=", ".join(key.columns))
