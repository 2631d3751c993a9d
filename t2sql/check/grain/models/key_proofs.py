"""Checks each key that a model declares against its SQL, taking its parents' keys as given."""

from dataclasses import replace

from sqlglot import exp

from t2sql.catalog.types import Key, Model
from t2sql.check.assumptions import Assumption
from t2sql.check.grain.algebra.declared import parsed_condition
from t2sql.check.grain.algebra.facts import all_of
from t2sql.check.grain.algebra.relation import Relation
from t2sql.check.grain.algebra.scope import Link, Scope, Source
from t2sql.check.grain.models.gap_search import Gap, Gaps
from t2sql.check.grain.operators.derivation import Derivation
from t2sql.check.grain.ownership.predicates import when
from t2sql.check.model_proof import Grain, KeyProof, KeyStatus


def declared_keys(model: Model) -> list[Key]:
    """Each once, and as a test that can fail the build where there is one."""
    found: dict[object, Key] = {}
    for key in sorted(model.keys, key=lambda key: not key.proves):
        if "disabled" not in (key.weakness or ""):
            found.setdefault((key.columns, key.where, key.nulls_distinct), key)
    return list(found.values())


def filter_of(key: Key, relation: Relation, derivation: Derivation) -> int:
    """A bit for the rows that the key is declared of."""
    condition = parsed_condition(key.where, derivation.dialect)
    if condition is None or condition.find(exp.Query):
        return 0
    for column in condition.find_all(exp.Column):
        column.set("table", exp.to_identifier("model"))
    source = Source("model", condition, "model", derivation.facts, relation)
    return when(condition, Scope(derivation, Link(derivation.facts, None), condition, {"model": source}))


def proved_keys(model: Model, filters: dict[Key, int], gaps: Gaps, grain: Grain) -> list[KeyProof]:
    """`filters` has each key to prove, with its `filter_of`."""
    proofs = [_proof(key, given, model, gaps, grain) for key, given in filters.items()]
    if all(each.status == "broken" for each in proofs):
        return proofs
    # Beside a key that holds, another that is copied from a parent is a fact about the data, as `email` is.
    return [
        replace(each, status="assumed", causes=()) if _is_copied(each, grain) else each for each in proofs
    ]


def unchecked(key: Key, status: KeyStatus) -> KeyProof:
    columns = tuple(sorted(key.columns))
    return KeyProof(columns, status, (), (), key.source, key.where, key.nulls_distinct, key.weakness)


def _proof(key: Key, given: int, model: Model, gaps: Gaps, grain: Grain) -> KeyProof:
    relation = gaps.root.relation
    if not key.columns <= relation.columns.keys():
        return _of_unlisted(key, grain, gaps)
    values = [relation.columns[name] for name in sorted(key.columns)]
    for name, value in zip(sorted(key.columns), values, strict=True):
        is_filled = key.nulls_distinct or (name in model.columns and model.columns[name].not_null)
        given |= value.same | (value.filled if is_filled else 0)
    origins = (value.origins[-1].row for value in values if value.origins)
    owners = (owner.row for value in values if not value.origins for t in value.terms for owner in t.owners)
    gap = gaps.between(given, relation.row, all_of(origins) | all_of(owners), "key")
    is_own = [each.model == model.name and each.kind == "unique" for each in gap.assumes]
    if any(is_own) and not gap.causes:  # The rows of its earlier runs had the key, or the test failed then.
        others = tuple(each for each, own in zip(gap.assumes, is_own, strict=True) if not own)
        return replace(unchecked(key, "unproven" if others else "assumed"), assumes=others)
    status: KeyStatus = "broken" if gap.causes else "unproven" if gap.assumes else "proved"
    if status == "unproven" and _passes_through(gap, given, grain, gaps):
        status = "assumed"
    gaps.places += gap.places
    return replace(unchecked(key, status), assumes=gap.assumes, causes=gap.causes)


def _of_unlisted(key: Key, grain: Grain, gaps: Gaps) -> KeyProof:
    """The columns come through a `*` over a table whose columns are not all known."""
    parent = grain.rows_of[0]
    if gaps.root.relation.rest is None:
        text = f"The SQL gives no column {min(key.columns - gaps.root.relation.columns.keys())}."
        return replace(
            unchecked(key, "unproven"), assumes=(Assumption(gaps.own_name, kind="other", text=text),)
        )
    if parent not in gaps.derivation.catalog.models or grain.causes:
        return unchecked(key, "assumed")
    own = Assumption(parent, tuple(sorted(key.columns)), nulls_distinct=key.nulls_distinct)
    return replace(unchecked(key, "unproven" if grain.assumes else "assumed"), assumes=(own, *grain.assumes))


def _passes_through(gap: Gap, given: int, grain: Grain, gaps: Gaps) -> bool:
    """All that it needs is that a source is unique, and that a cast or the like keeps the values apart."""
    if grain.assumes or grain.causes:
        return False
    on_the_key = {id(rule) for rule in gap.steps if rule[2] and not rule[0] & ~(given | gaps.always.known)}
    others = [each for each in gap.assumes if each.kind != "other"]
    if len(gap.steps) - len(on_the_key) > len(others):
        return False
    models = gaps.derivation.models
    return all(
        each.kind == "not_null" or each.model == gaps.own_name or models.is_from_a_source(each.model)
        for each in others
    ) and all(each.kind in ("unique", "not_null") for each in others)


def _is_copied(proof: KeyProof, grain: Grain) -> bool:
    is_one_table = not grain.causes and all(cause.kind == "dedupe" for cause in proof.causes)
    return proof.status == "broken" and is_one_table and len(proof.causes) == 1
