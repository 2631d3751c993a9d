"""`t2sql verify`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

import typer

from t2sql.cli.options import FORMAT, Options, QuestionOptions, with_options
from t2sql.cli.output import warn, with_progress_bar
from t2sql.errors import SetupError

if TYPE_CHECKING:
    from t2sql.pipeline import Pipeline
    from t2sql.verify.job import Job

T = TypeVar("T")

_SUFFIXES = {".json": "document", ".xml": "junit", ".md": "markdown"}


@with_options
def verify(
    options: Options,
    asking: QuestionOptions,
    files: Annotated[
        list[Path] | None, typer.Argument(help="Question files. Default: the project's.")
    ] = None,
    format: Annotated[Literal["terminal", "json", "markdown", "junit"], FORMAT] = "terminal",
    report: Annotated[
        list[Path] | None, typer.Option(help="Also write a .json, .xml (JUnit) or .md file. Repeatable.")
    ] = None,
    only: Annotated[list[str] | None, typer.Option(help="Run only these ids; * matches. Repeatable.")] = None,
    state: Annotated[
        Path | None,
        typer.Option(help="A folder with an earlier manifest.json. Runs only the questions affected since."),
    ] = None,
    baseline: Annotated[
        Path | None, typer.Option(help="Default: t2sql-baseline.json beside dbt_project.yml, if it exists.")
    ] = None,
    update_baseline: Annotated[
        bool, typer.Option("--update-baseline", help="Accept these grades, and write the baseline.")
    ] = False,
    min_accuracy: Annotated[
        float | None,
        typer.Option(min=0, max=1, help="Fail under this share of correct answers, such as 0.9."),
    ] = None,
    ablate: Annotated[bool, typer.Option("--ablate", help="Compare four set-ups of the LLM route.")] = False,
) -> None:
    """Ask the saved (canned) questions again, and compare the results with their expected SQL."""
    from t2sql.verify.job import Job

    reports = report or []
    if unknown := [path for path in reports if path.suffix.lower() not in _SUFFIXES]:
        raise SetupError(f"--report {unknown[0]}: the name should end in one of {', '.join(_SUFFIXES)}.")
    if ablate and (state or baseline or update_baseline or min_accuracy is not None):
        raise SetupError(
            "--ablate only measures. Leave out --state, --min-accuracy and the baseline options."
        )
    pipeline = options.pipeline("verify", asking.settings)
    job = Job(files or (), only or (), state, baseline, update_baseline, min_accuracy)
    raise typer.Exit((_ablate if ablate else _grade)(pipeline, job, format, reports))


def _grade(pipeline: Pipeline, job: Job, format: str, reports: list[Path]) -> int:
    from t2sql.verify.job import run_job
    from t2sql.verify.report import data, junit, markdown, terminal, wording

    outcome = run_job(pipeline, job, with_progress_bar)
    forms = {"terminal": terminal.outcome_text, "json": data.outcome_lines, "document": data.outcome_json}
    _show(
        outcome, forms | {"markdown": markdown.outcome_markdown, "junit": junit.outcome_xml}, format, reports
    )
    if format != "terminal":
        broken = [f"Verified question {name}: {why}" for name, why in outcome.broken_verified.items()]
        for line in (*outcome.faults, *broken, wording.headline(outcome)):
            warn(line)
    return 2 if outcome.faults else int(bool(outcome.reasons))


def _ablate(pipeline: Pipeline, job: Job, format: str, reports: list[Path]) -> int:
    from t2sql.verify.ablation import ablate
    from t2sql.verify.job import chosen_cases
    from t2sql.verify.report import data, junit, markdown, terminal

    trials = ablate(pipeline, chosen_cases(pipeline, job), with_progress_bar)
    forms = {"terminal": terminal.trials_text, "json": data.trials_lines, "document": data.trials_json}
    _show(trials, forms | {"markdown": markdown.trials_markdown, "junit": junit.trials_xml}, format, reports)
    return 0 if all(result.passed for result in trials[-1].results) else 1


def _show(subject: T, forms: Mapping[str, Callable[[T], str]], format: str, reports: list[Path]) -> None:
    from t2sql.files import write_atomically

    typer.echo(forms[format](subject), nl=False)
    for path in reports:
        write_atomically(path, forms[_SUFFIXES[path.suffix.lower()]](subject).encode())
