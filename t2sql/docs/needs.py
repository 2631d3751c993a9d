"""The keys that the proofs of a project's models need, and that nothing tests."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from t2sql.check.assumptions import Assumption
from t2sql.check.model_prover import ModelProver
from t2sql.review.selection import has_sql

_WEIGHT_OF_A_FINDING = 3  # as against a need of a model's grain alone, which may be a join that is meant


class Need(NamedTuple):
    assumption: Assumption  # on the model nearest to the sources where a test would do
    models: tuple[str, ...]  # whose proofs need it, the most used first
    blocks_a_proof: bool  # a sum or a declared key is unproven without it


def needs_of(prover: ModelProver, uses: Callable[[str], int]) -> list[Need]:
    """Most useful first. `uses` counts the metrics and questions that read a model."""
    names = [name for name, model in prover.catalog.models.items() if has_sql(model)]
    weights: dict[Assumption, dict[str, int]] = defaultdict(dict)
    blocking = set()
    for name, proof in prover.prove_all(names).items():
        in_findings = {each for finding in proof.report.findings for each in finding.assumes}
        for own in {*in_findings, *proof.grain.assumes}:
            weight = (1 + uses(name)) * (_WEIGHT_OF_A_FINDING if own in in_findings else 1)
            for test in (each for each in prover.upstream(own) if each.kind == "unique"):
                weights[test][name] = max(weight, weights[test].get(name, 0))
                blocking |= {test} if own in in_findings else set()
    ranked = sorted(weights, key=lambda test: (-sum(weights[test].values()), len(test.columns), test))
    return [
        Need(
            test,
            tuple(sorted(weights[test], key=lambda name: (-weights[test][name], name))),
            test in blocking,
        )
        for test in ranked
    ]
