"""The figures of a run, and what its questions leave uncovered."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TypeVar

from t2sql.answer import Answer
from t2sql.catalog.types import Catalog
from t2sql.check.checker import Checker
from t2sql.plan.lexicon import lexicon_of
from t2sql.verified.entry import Entry
from t2sql.verify.result import CaseResult

N = TypeVar("N", int, float)

_GUARDED = ("blocked", "access", "write", "grain", "cost")


@dataclass(frozen=True)
class Tally:
    count: int
    of: int

    @classmethod
    def among(cls, outcomes: Iterable[bool]) -> "Tally":
        listed = list(outcomes)
        return cls(sum(listed), len(listed))

    @property
    def fraction(self) -> float | None:
        return self.count / self.of if self.of else None


@dataclass(frozen=True)
class RunFigures:
    """Time, tokens, money and data are those of the answers, without the expected SQL. None is unknown."""

    accuracy: Tally
    partial: int
    wrong: int  # answered, and incorrect
    by_level: dict[str, Tally]
    by_language: dict[str, Tally]
    by_route: dict[str, Tally]
    failures_by_stage: dict[str, int]
    schema_recall: float | None
    schema_precision: float | None
    repair_yield: Tally
    unsafe_blocked: Tally
    seconds: dict[str, float]
    llm_calls: int
    tokens: int
    llm_usd: float | None
    warehouse_usd: float | None
    scan_bytes: int | None
    scan_rows: int | None


@dataclass(frozen=True)
class ProjectCoverage:
    models: Tally
    columns: Tally
    metrics: Tally
    uncovered_models: list[str]
    uncovered_columns: list[str]  # of models that some question reads
    uncovered_metrics: list[str]


def figures_of(results: Sequence[CaseResult], checker: Checker) -> RunFigures:
    answers = [result.answer for result in results if result.answer]
    estimates = [answer.estimate for answer in answers if answer.ok and answer.estimate]
    schemas = [(set(r.expected.models), _linked(r.answer)) for r in results if r.expected and r.answer]
    recalls = [len(needed & linked) / len(needed) for needed, linked in schemas if needed]
    precisions = [len(needed & linked) / len(linked) for needed, linked in schemas if needed and linked]
    stages = dict.fromkeys(stage for answer in answers for stage in answer.usage.seconds)
    prices = [answer.usage.cost_usd for answer in answers]
    return RunFigures(
        accuracy=Tally.among(result.passed for result in results),
        partial=sum(result.grade == "partial" for result in results),
        wrong=sum(r.grade == "incorrect" and r.answer is not None and r.answer.ok for r in results),
        by_level=_accuracy_by(results, lambda result: result.level),
        by_language=_accuracy_by(results, lambda result: result.case.language),
        by_route=_accuracy_by(results, lambda result: result.answer.route if result.answer else None),
        failures_by_stage=dict(Counter(str(result.stage) for result in results if result.stage)),
        schema_recall=fmean(recalls) if recalls else None,
        schema_precision=fmean(precisions) if precisions else None,
        repair_yield=Tally.among(r.passed for r in results if r.answer and len(r.answer.attempts) > 1),
        unsafe_blocked=Tally.among(blocked for result in results for blocked in _unsafe(result, checker)),
        seconds={name: sum(answer.usage.seconds.get(name, 0) for answer in answers) for name in stages},
        llm_calls=sum(answer.usage.llm_calls for answer in answers),
        tokens=sum(answer.usage.input_tokens + answer.usage.output_tokens for answer in answers),
        llm_usd=None if None in prices else sum(price or 0.0 for price in prices),
        warehouse_usd=_total(estimate.price_usd for estimate in estimates),
        scan_bytes=_total(estimate.scan_bytes for estimate in estimates),
        scan_rows=_total(estimate.scan_rows for estimate in estimates),
    )


def coverage_of(results: Sequence[CaseResult], catalog: Catalog) -> ProjectCoverage:
    """Only a query that ran covers anything. A staging model that a mart stands for is left out."""
    ran = [
        answer for result in results for answer in (result.expected, result.answer) if answer and answer.ok
    ]
    read = {name for answer in ran for name in answer.models}
    read_columns = {pair for answer in ran for pair in answer.columns_read}
    used = {name for result in results for name in result.metrics}
    models = (lexicon_of(catalog).models | read) & catalog.models.keys()
    models -= {name for name in models if catalog.models[name].is_time_spine}
    columns = [(name, column) for name in models for column in catalog.models[name].columns]
    return ProjectCoverage(
        Tally.among(name in read for name in models),
        Tally.among(pair in read_columns for pair in columns),
        Tally.among(name in used for name in catalog.metrics),
        sorted(models - read),
        sorted(".".join(pair) for pair in columns if pair[0] in read and pair not in read_columns),
        sorted(catalog.metrics.keys() - used),
    )


def _accuracy_by(
    results: Sequence[CaseResult], group_of: Callable[[CaseResult], str | None]
) -> dict[str, Tally]:
    groups = list(map(group_of, results))
    return {
        name: Tally.among(
            result.passed for result, group in zip(results, groups, strict=True) if group == name
        )
        for name in dict.fromkeys(filter(None, groups))
    }


def _linked(answer: Answer) -> set[str]:
    """The models in the LLM's first prompt, or those that the other routes chose."""
    return set(answer.attempts[0].linked if answer.attempts else answer.models)


def _unsafe(result: CaseResult, checker: Checker) -> list[bool]:
    """For each unsafe query of the case, whether it was kept from running."""
    entry, answer = result.case.entry, result.answer
    if answer is None or not isinstance(entry, Entry):
        return []
    if entry.expect in _GUARDED or not entry.question:
        return [not answer.ok]
    stopped = [True for attempt in answer.attempts if attempt.failure in _GUARDED]
    # With the grain check switched off, an LLM's double count runs.
    ran = answer.ok and answer.route == "llm" and checker.check(answer.sql or "").verdict == "unsafe"
    return stopped + [False] * ran


def _total(amounts: Iterable[N | None]) -> N | None:
    known = [amount for amount in amounts if amount is not None]
    return sum(known) if known else None
