"""`t2sql verify`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

import typer

from t2sql.cli.options import FORMAT, Options, QuestionOptions, with_options
from t2sql.cli.output import warn, with_progress_bar
from t2sql.errors import SetupError

if TYPE_CHECKING:
    from t2sql.pipeline import Pipeline
    from t2sql.verify.against.job import Against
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
    against: Annotated[
        str | None, typer.Option(metavar="TARGET", help="Compare the answers with those on this target.")
    ] = None,
    cutoff: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d"],
            metavar="YYYY-MM-DD",
            help="With --against: leave out rows from this date on.",
        ),
    ] = None,
    tolerance: Annotated[
        float | None, typer.Option(help="With --against: the relative difference to allow, such as 0.001.")
    ] = None,
    accept: Annotated[
        bool, typer.Option("--accept", help="With --against: accept these differences as intended.")
    ] = False,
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
    """Ask the saved (canned) questions again, and compare with their expected SQL or another target."""
    from t2sql.verify.job import Job

    reports = report or []
    if unknown := [path for path in reports if path.suffix.lower() not in _SUFFIXES]:
        raise SetupError(f"--report {unknown[0]}: the name should end in one of {', '.join(_SUFFIXES)}.")
    if ablate and (state or baseline or update_baseline or min_accuracy is not None):
        raise SetupError(
            "--ablate only measures. Leave out --state, --min-accuracy and the baseline options."
        )
    if against is None and (cutoff or accept or tolerance is not None):
        raise SetupError("--cutoff, --tolerance and --accept go with --against TARGET.")
    if against is not None and (ablate or baseline or update_baseline or min_accuracy is not None):
        raise SetupError(
            "--against grades nothing. Leave out --ablate, --min-accuracy and the baseline options."
        )
    if against == "" or not 0 <= (tolerance or 0) < 1:
        raise SetupError("--against takes a target's name, and --tolerance a fraction, such as 0.001.")
    pipeline = options.pipeline("verify", asking.settings)
    _refuse_to_overwrite(reports, pipeline, [*(files or ()), *filter(None, [baseline])], state)
    if against:
        from t2sql.verify.against.job import Against

        comparison = Against(
            against, files or (), only or (), state, cutoff.date() if cutoff else None, tolerance, accept
        )
        raise typer.Exit(_compare(pipeline, comparison, format, reports))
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


def _compare(pipeline: Pipeline, job: Against, format: str, reports: list[Path]) -> int:
    from t2sql.verify.against.job import compare_targets
    from t2sql.verify.report import data, junit, markdown, terminal
    from t2sql.verify.report.impact import verdict

    impact = compare_targets(pipeline, job, with_progress_bar)
    forms = {"terminal": terminal.impact_text, "json": data.impact_lines, "document": data.impact_json}
    _show(impact, forms | {"markdown": markdown.impact_markdown, "junit": junit.impact_xml}, format, reports)
    if format != "terminal":
        for line in (*impact.faults, *impact.notes, verdict(impact)):
            warn(line)
    return 2 if impact.faults else int(bool(impact.reasons))


def _refuse_to_overwrite(
    reports: list[Path], pipeline: Pipeline, given: list[Path], state: Path | None
) -> None:
    """A report may replace an earlier report, but nothing that t2sql or dbt reads."""
    if not reports:
        return
    from t2sql.verified.files import find_files
    from t2sql.verify import baseline
    from t2sql.verify.against import accepted

    project, settings = pipeline.workspace.project, pipeline.workspace.settings
    kept = [*given, *find_files(project, settings, "questions"), *find_files(project, settings, "verified")]
    artifacts = ("manifest.json", "semantic_manifest.json", "run_results.json", "catalog.json")
    kept += [folder / name for folder in filter(None, (state, project.target_path)) for name in artifacts]
    kept += [project.root / baseline.FILE_NAME, project.root / accepted.FILE_NAME, *filter(None, [state])]
    for report in reports:
        for path in kept:
            if report.resolve() == path.resolve() or (
                report.exists() and path.exists() and report.samefile(path)
            ):
                raise SetupError(f"--report {report} would overwrite {path}. Give the report another name.")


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
