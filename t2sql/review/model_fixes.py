"""Fixes to a model's file, where there is one plain reading. Each is proved before it is offered."""

from dataclasses import replace

from sqlglot import exp

from t2sql.catalog.types import Model
from t2sql.check.checker import Checker
from t2sql.check.model_proof import ModelProof
from t2sql.check.report import Cause
from t2sql.check.sql_files import with_query
from t2sql.check.syntax.script import has_other_jinja
from t2sql.review.source_map import SourceMap


def completed_joins(model: Model, causes: list[Cause], source: SourceMap, checker: Checker) -> str | None:
    """The file with the rest of its key added to each join. All else in it stays as it is."""
    sql, text = model.sql or "", source.text
    edits = sorted({edit for cause in causes for edit in _edits(model, cause, checker)}, reverse=True)
    for offset, added in edits:
        if (at := source.end_of(offset)) is None:
            return None
        sql, text = sql[:offset] + added + sql[offset:], text[:at] + added + text[at:]
    proof = checker.prove_model(replace(model, sql=sql)).proof if edits else None
    return text if proof and _is_mended(proof, causes) else None


def rewritten_query(model: Model, text: str, checker: Checker) -> str | None:
    """The checker's own fix, for a file that has no Jinja but `ref()`."""
    report = None if has_other_jinja(text) else checker.check_model(replace(model, sql=text))
    fix = report.fix if report and not report.other_reading else None
    return fix and with_query(text, fix, checker.access.catalog.dialect)


def _edits(model: Model, cause: Cause, checker: Checker) -> list[tuple[int, str]]:
    """Where to insert what, in the compiled SQL."""
    if cause.span is None or cause.add is None:
        return []
    statement = checker.prover.models.read(model)
    written, _ = statement.written()
    join = next((it for it in written.find_all(exp.Join) if statement.span(it) == cause.span), None)
    if join and join.args.get("using"):
        return [(cause.span.end - 1, "".join(f", {column}" for column in cause.missing))]
    if join is None or not join.args.get("on") or isinstance(join.args["on"], exp.Or):
        return []
    return [(cause.span.end, f" and {cause.add}")]


def _is_mended(proof: ModelProof, causes: list[Cause]) -> bool:
    remains = any(
        (it.source, it.missing) == (cause.source, cause.missing) for it in proof.causes for cause in causes
    )
    return not proof.opaque and proof.report.verdict in ("safe", "unproven") and not remains
