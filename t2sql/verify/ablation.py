"""One set of questions and one LLM, in four set-ups of the one pipeline."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from t2sql.errors import SetupError
from t2sql.pipeline import Pipeline
from t2sql.verify.cases import Case
from t2sql.verify.figures import RunFigures, figures_of
from t2sql.verify.job import Watch
from t2sql.verify.result import CaseResult
from t2sql.verify.runner import run_cases, with_settings

# The time-out, the caps on rows and memory, read-only and the role's access are never lifted.
_ESTIMATE_LIMITS = ("max_scan_bytes", "max_scan_rows", "max_join_rows", "max_plan_cost")
_NO_COST_LIMITS: dict[str, object] = {f"limits.{name}": 2**62 for name in _ESTIMATE_LIMITS}
_NO_COST_LIMITS["limits.allow_unknown_estimate"] = True


@dataclass(frozen=True)
class Setup:
    name: str
    title: str
    linking: bool
    repair: bool
    guards: bool


SETUPS = (
    Setup("A", "whole schema, one attempt", linking=False, repair=False, guards=False),
    Setup("B", "+ schema linking", linking=True, repair=False, guards=False),
    Setup("C", "+ repair", linking=True, repair=True, guards=False),
    Setup("D", "+ grain check and cost limits", linking=True, repair=True, guards=True),
)


@dataclass(frozen=True)
class Trial:
    setup: Setup
    results: list[CaseResult]
    figures: RunFigures


def ablate(pipeline: Pipeline, cases: Sequence[Case], watch: Watch[CaseResult]) -> list[Trial]:
    """The expected SQL keeps every guard."""
    if not pipeline.workspace.settings.model:
        raise SetupError("--ablate compares set-ups of an LLM. Name one with --model, or in t2sql.yml.")
    trials = []
    for setup in SETUPS:
        tested = _pipeline_for(setup, pipeline)
        results = run_cases(pipeline, cases, tested, own_limits=setup.guards)
        listed = list(watch(results, len(cases)))
        trials.append(Trial(setup, listed, figures_of(listed, pipeline.workspace.checker)))
    return trials


def _pipeline_for(setup: Setup, pipeline: Pipeline) -> Pipeline:
    # A reply from the cache would cost one set-up nothing that another had paid for.
    flags: dict[str, object] = {"llm.schema_linking": setup.linking, "llm.cache": False}
    if not setup.repair:
        flags["llm.max_repairs"] = 0
    if not setup.guards:
        flags |= _NO_COST_LIMITS
    return replace(with_settings(pipeline, flags), llm_only=True, prove_grain=setup.guards)
