"""Whether a key outlasts later runs: an incremental model and a snapshot keep the rows that they have."""

import re
from dataclasses import replace
from typing import Literal, NamedTuple

import sqlglot
from sqlglot import exp

from t2sql.catalog.incremental import Incremental
from t2sql.catalog.types import Key, Model
from t2sql.check.assumptions import Assumption
from t2sql.check.grain.algebra.facts import holds
from t2sql.check.grain.algebra.ranges import bare, simple_conditions
from t2sql.check.grain.models.gap_search import Gaps
from t2sql.check.grain.models.key_proofs import unchecked
from t2sql.check.grain.ownership.conditionals import alternatives
from t2sql.check.model_proof import KeyProof
from t2sql.check.report import Cause

_REPLACING = (None, "merge", "delete+insert")
_BY_PARTITION = ("insert_overwrite", "microbatch")
_THIS = "this_model"
_JINJA = re.compile(r"\{\{-?\s*(this\s*-?\}\})?(?(1)|.*?\}\})|\{#.*?#\}", re.DOTALL)
_CLAUSE = re.compile(r"(?:\s|--[^\n]*)*(where|and|having)\b", re.IGNORECASE)


class _Filter(NamedTuple):
    """How a later run leaves out the rows that the table has."""

    kind: Literal["after", "absent", "overlapping", "unknown"]
    new: str = ""  # the column of the new rows that it tests
    old: str = ""  # the table's column that this is compared with


def batch_key(key: Key, model: Model) -> Key | None:
    """What one run's rows must be unique on. None if the SQL has no say in it."""
    if model.kind != "snapshot":
        return key
    record = next((each for each in model.keys if each.source.startswith("unique_key")), None)
    columns = frozenset(name for name in key.columns if not name.startswith("dbt_"))
    if record is None or not columns or (key.where is None and columns == key.columns):
        return None
    return replace(key, columns=record.columns if record.columns <= columns else columns, where=None)


def across_runs(key: Key, batch: KeyProof | None, gaps: Gaps) -> KeyProof:
    """`batch` is the proof of its `batch_key`."""
    model = gaps.derivation.model
    assert model
    proof = unchecked(key, "assumed")
    if batch is None:
        if any(name.startswith("dbt_") for name in key.columns) or key.where:
            return proof
        return _broken(proof, model, "A snapshot adds a row each time that a record changes.")
    proof = replace(proof, status=batch.status, assumes=batch.assumes, causes=batch.causes)
    if proof.status == "broken":
        return proof
    if model.incremental:
        return _incremental(proof, model, model.incremental, gaps)
    return proof if model.sql_gives_all_rows or model.kind == "snapshot" else _assumed(proof)


def _incremental(proof: KeyProof, model: Model, config: Incremental, gaps: Gaps) -> KeyProof:
    if config.strategy in _BY_PARTITION:
        return proof if config.partition and _are_made_of(config.partition, proof, gaps) else _assumed(proof)
    filters = [each for code in config.later_code for each in _filters_in(code, gaps.derivation.dialect)]
    if any(each.kind in ("after", "absent") and each.new == each.old in proof.columns for each in filters):
        return proof if _is_all_read(filters, model, gaps) else _assumed(proof)
    if config.unique_key and config.strategy in _REPLACING:
        proof = _replaced(proof, model, config, gaps)
        return proof if _is_all_read(filters, model, gaps) else _assumed(proof)
    kinds = {each.kind for each in filters}
    if config.strategy not in (*_REPLACING, "append") or config.has_pre_hook or kinds & {"unknown", "absent"}:
        return _assumed(proof)
    if "after" in kinds and not gaps.root.is_group:
        return _assumed(proof)  # It holds unless a row's watermark changes at the source.
    why = "selects some of the same rows again" if filters else "selects all its rows again"
    why = "can give a group that the table has already" if "after" in kinds else why
    return _broken(proof, model, f"A later run {why}, and appends them.")


def _replaced(proof: KeyProof, model: Model, config: Incremental, gaps: Gaps) -> KeyProof:
    """A new row takes the place of the old one that has an equal `unique_key`."""
    named = ", ".join(config.unique_key)
    if config.has_predicates:
        return _doubted(proof, model, "No row to replace lies outside the `incremental_predicates`.")
    if not _are_made_of(config.unique_key, proof, gaps):
        if {*proof.columns} < {*config.unique_key}:
            return _doubted(proof, model, f"A row's unique_key ({named}) never changes.")
        return _assumed(proof)
    columns = gaps.root.relation.columns
    nullable = tuple(
        name
        for name in sorted(config.unique_key)
        if not (name in model.columns and model.columns[name].not_null)
        and not (name in columns and holds(columns[name].filled, gaps.always.known))
    )
    is_tested = not proof.source.startswith("unique_key")
    if not nullable or (is_tested and proof.nulls_distinct and {*nullable} <= {*proof.columns}):
        return proof
    if not is_tested:
        filled = Assumption(model.name, nullable, kind="not_null")
        return replace(_assumed(proof), assumes=(*proof.assumes, filled))
    text = (
        f"A later run does not replace a row whose {' or '.join(nullable)} is NULL, because the "
        f"unique_key ({named}) is compared with `=`. It adds that row again."
    )
    return _broken(proof, model, text, nullable)


def _are_made_of(names: tuple[str, ...], proof: KeyProof, gaps: Gaps) -> bool:
    """They are columns of the key, or are computed from just the same columns, as a surrogate key is."""
    fields = gaps.derivation.statement.outputs.fields
    others = [name for name in names if name not in proof.columns]
    if not all(name in fields and fields[name].origins for name in others):
        return False
    inputs = {origin for name in proof.columns if name in fields for origin in fields[name].origins}
    return not others or {origin for name in names for origin in fields[name].origins} == inputs


def _is_all_read(filters: list[_Filter], model: Model, gaps: Gaps) -> bool:
    """The SQL that was proved is that of a later run, or differs from it only by filters."""
    return model.name in gaps.derivation.statement.models or all(each.kind != "unknown" for each in filters)


def _filters_in(code: str, dialect: str) -> list[_Filter]:
    """For the text of one `is_incremental()` block."""
    sql = _JINJA.sub(lambda match: _THIS if match[1] else "" if match[0][1] == "#" else "jinja()", code)
    start = _CLAUSE.match(sql)
    try:
        condition = (
            sqlglot.condition(sql[start.end() :], dialect=dialect) if start and "{%" not in sql else None
        )
    except sqlglot.errors.SqlglotError:
        condition = None
    return [_filter(each) for each in simple_conditions(condition)] if condition else [_Filter("unknown")]


def _filter(condition: exp.Expr) -> _Filter:
    node = bare(condition.this) if isinstance(condition, exp.Not) else condition
    if isinstance(node, exp.LT | exp.GT) and node is condition:
        new, old = (node.this, node.expression) if isinstance(node, exp.GT) else (node.expression, node.this)
        latest = _selected(alternatives(old)[0])
        latest = alternatives(latest)[0] if latest else None
        if isinstance(latest, exp.Max) and isinstance(bare(latest.this), exp.Column):
            return _Filter("after", bare(new).name.lower(), bare(latest.this).name.lower())
    if isinstance(node, exp.In) and (node is not condition or node.args.get("negate")):
        selected = _selected(node.args.get("query"))
        if isinstance(selected, exp.Column):
            return _Filter("absent", bare(node.this).name.lower(), selected.name.lower())
    if isinstance(node, exp.Exists | exp.In) or any(
        each.name == "jinja" for each in node.find_all(exp.Anonymous)
    ):
        return _Filter("absent")
    return _Filter("overlapping")


def _selected(node: exp.Expr | None) -> exp.Expr | None:
    """The x of `(select x from {{ this }})`."""
    query = node.unnest() if isinstance(node, exp.Subquery) else None
    if not isinstance(query, exp.Select) or len(query.expressions) != 1 or query.args.get("where"):
        return None
    return bare(query.expressions[0]) if [t.name for t in query.find_all(exp.Table)] == [_THIS] else None


def _assumed(proof: KeyProof) -> KeyProof:
    return replace(proof, status="assumed") if proof.status == "proved" else proof


def _doubted(proof: KeyProof, model: Model, text: str) -> KeyProof:
    doubt = Assumption(model.name, kind="other", text=text)
    return replace(proof, status="unproven", assumes=(*proof.assumes, doubt))


def _broken(proof: KeyProof, model: Model, text: str, missing: tuple[str, ...] = ()) -> KeyProof:
    cause = Cause(model.name, None, "incremental", model.name, text, model.parents, proof.columns, missing)
    return replace(proof, status="broken", causes=(cause,))
