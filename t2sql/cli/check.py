"""`t2sql check`."""

from __future__ import annotations

from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from t2sql.cli.options import FORMAT, Options, with_options
from t2sql.cli.output import argument_text, require_files
from t2sql.errors import SetupError, Stop, internal_error

if TYPE_CHECKING:
    from t2sql.check.sql_files import Checked
    from t2sql.pipeline import Pipeline

Format = Literal["terminal", "json", "github"]


@dataclass(frozen=True)
class ModelOptions:
    select: Annotated[
        list[str] | None,
        typer.Option("--select", "-s", help="The models to check, in dbt's selector syntax."),
    ] = None
    exclude: Annotated[list[str] | None, typer.Option(help="Models to leave out.")] = None
    state: Annotated[
        Path | None,
        typer.Option(help="The target folder of an earlier dbt run. Report only what the change since adds."),
    ] = None
    example: Annotated[
        bool, typer.Option("--example", help="Show the fewest rows that break each faulty model.")
    ] = False
    write_tests: Annotated[
        bool, typer.Option("--write-tests", help="Save each example beside its model, as a dbt unit test.")
    ] = False
    report: Annotated[
        Path | None, typer.Option(help="Also write a summary of the models to this .md file.")
    ] = None


@with_options
def check(
    options: Options,
    models: ModelOptions,
    files: Annotated[
        list[Path] | None, typer.Argument(help="SQL files with one query each, or model files. - is stdin.")
    ] = None,
    probe: Annotated[
        bool, typer.Option("--probe", help="Ask the warehouse what the tests don't tell.")
    ] = False,
    fix: Annotated[bool, typer.Option("--fix", help="Rewrite each file that has a fix.")] = False,
    format: Annotated[Format, FORMAT] = "terminal",
) -> None:
    """Prove SQL and dbt models free of double counting, or show how to fix them."""
    from t2sql.cli.check_models import ModelCheck
    from t2sql.cli.check_output import show_query, show_review
    from t2sql.review.output import outcome, tally

    files, selectors = _split(files or [], models)
    _refuse_misuse(files, models, writes_in_demo=options.demo and models.write_tests)
    pipeline = options.pipeline()
    run = ModelCheck(pipeline, models, selectors, files)
    verdicts, failed = [], False
    with pipeline.workspace.warehouse.session() if probe else nullcontext():
        reviews = run.reviews(probe=probe, fix=fix)
        for each in run.inputs:
            if isinstance(each, Path):
                checked = _query(pipeline, each, probe=probe, fix=fix, is_alone=len(run.inputs) == 1)
                show_query(checked, format)
                verdicts.append(checked.report.verdict)
                failed |= checked.report.verdict != "safe"
            else:
                show_review(reviews[each], format, fixed=each in run.fixed)
                verdicts.append(reviews[each].verdict)
                failed |= reviews[each].fails
    run.write_files(list(reviews.values()))
    if models.state:
        typer.echo(outcome(list(reviews.values())), err=format == "json")
    elif format != "json" and len(verdicts) != 1:
        typer.echo(f"\n{tally(verdicts)}")
    raise typer.Exit(int(failed))


def _split(arguments: list[Path], models: ModelOptions) -> tuple[list[Path], list[str]]:
    """The files and the selectors. As in dbt, `--select a b` selects both."""
    if not models.select:
        return arguments, []
    more = [it for it in arguments if it.suffix.lower() != ".sql" and str(it) != "-" and not it.is_file()]
    if more and models.exclude:
        raise SetupError(f"Is {more[0]} to be selected or excluded? Put the list in quotes: --select 'a b'.")
    return [file for file in arguments if file not in more], [*models.select, *map(str, more)]


def _refuse_misuse(files: list[Path], models: ModelOptions, *, writes_in_demo: bool) -> None:
    if not (models.select or models.state):
        if not files:
            raise SetupError("Give SQL files, - for stdin, --select with the models to check, or --state.")
        if models.exclude:
            raise SetupError("--exclude needs --select. Use --select '*' for every model.")
        require_files(files, "check")
    if models.report and models.report.suffix.lower() != ".md":
        raise SetupError(f"--report {models.report}: the name should end in .md. --format json gives JSON.")
    if writes_in_demo:
        raise SetupError("The bundled example is not yours to edit. Use --write-tests on your own project.")


def _query(pipeline: Pipeline, path: Path, *, probe: bool, fix: bool, is_alone: bool) -> Checked:
    from t2sql.check.rejection import invalid
    from t2sql.check.sql_files import Checked, FileChecker

    workspace = pipeline.current() if probe else pipeline.workspace
    try:
        return FileChecker(workspace.checker, workspace.probe if probe else None).check(path, fix=fix)
    except Exception as error:  # One bad input must not cost the others their results.
        if is_alone:
            raise
        reason = error if isinstance(error, SetupError | Stop) else internal_error(error)
        return Checked(path, "", invalid("unreadable", argument_text(str(reason))).report)
