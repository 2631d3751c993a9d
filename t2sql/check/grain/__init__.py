"""Proves that no aggregate takes a row twice. `docs/grain.md` states the rule; start at `prover.py`."""

from t2sql.check.grain.prover import GrainProver

__all__ = ["GrainProver"]
