"""As JSON."""

from collections.abc import Sequence
from typing import Any

from t2sql.answer import Answer
from t2sql.present.cells import to_json
from t2sql.verify.ablation import Trial
from t2sql.verify.against.compared import Impact
from t2sql.verify.job import JobOutcome
from t2sql.verify.report.impact import compared_data, impact_data
from t2sql.verify.result import CaseResult

_OF_THE_ANSWER = ("status", "route", "failure", "reading", "source", "usage")


def result_data(result: CaseResult) -> dict[str, Any]:
    """No rows, beyond the example in `difference`."""
    answer: Answer | None = result.answer
    return {
        "id": result.case.id,
        "grade": result.grade,
        "question": result.case.question,
        "difference": result.difference or None,
        "stage": result.stage,
        "mend_kind": result.diagnosis and result.diagnosis.mend_kind,
        "mend": result.mend or None,
        "level": result.level,
        "language": result.case.language,
        "file": str(result.case.path),
        "sql": result.sql or None,
        "expected_sql": result.expected and result.expected.checked_sql,
        "expected_fix": result.expected and result.expected.fix,
        **{name: getattr(answer, name, None) for name in _OF_THE_ANSWER},
    }


def outcome_lines(outcome: JobOutcome) -> str:
    return "".join(to_json(data) + "\n" for data in _results(outcome))


def outcome_json(outcome: JobOutcome) -> str:
    whole = {
        "passed": not outcome.reasons,
        "reasons": outcome.reasons,
        "figures": outcome.figures,
        "coverage": outcome.coverage,
        "broken_verified": outcome.broken_verified,
        "skipped": [case.id for case in outcome.skipped],
        "results": _results(outcome),
    }
    return to_json(whole) + "\n"


def trials_lines(trials: Sequence[Trial]) -> str:
    """One line for each case. Its `grade` is that of the last set-up, which has every guard."""
    lines = []
    for results in zip(*(trial.results for trial in trials), strict=True):
        setups = {trial.setup.name: result_data(each) for trial, each in zip(trials, results, strict=True)}
        lines.append(
            to_json({"id": results[-1].case.id, "grade": results[-1].grade, "setups": setups}) + "\n"
        )
    return "".join(lines)


def trials_json(trials: Sequence[Trial]) -> str:
    setups = [
        {"setup": trial.setup, "figures": trial.figures, "results": list(map(result_data, trial.results))}
        for trial in trials
    ]
    return to_json({"setups": setups}) + "\n"


def _results(outcome: JobOutcome) -> list[dict[str, Any]]:
    def against_baseline(result: CaseResult) -> dict[str, Any]:
        difference = outcome.baseline and outcome.baseline.sql_difference(result)
        return {"change": outcome.change(result), "sql_difference": difference or None}

    return [result_data(result) | against_baseline(result) for result in outcome.results]


def impact_lines(impact: Impact) -> str:
    return "".join(to_json(compared_data(result)) + "\n" for result in impact.results)


def impact_json(impact: Impact) -> str:
    return to_json(impact_data(impact)) + "\n"
