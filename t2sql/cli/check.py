"""`t2sql check`."""

from __future__ import annotations

import os
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from t2sql.cli.options import FORMAT, Options, with_options
from t2sql.cli.output import argument_text, print_json, require_files
from t2sql.errors import SetupError, Stop, internal_error
from t2sql.text import one_line, printable

if TYPE_CHECKING:
    from t2sql.catalog.types import Catalog, Model
    from t2sql.check.sql_files import Checked

Format = Literal["terminal", "json", "github"]


@with_options
def check(
    options: Options,
    files: Annotated[
        list[Path] | None, typer.Argument(help="SQL files with one query each, or model files. - is stdin.")
    ] = None,
    select: Annotated[
        list[str] | None,
        typer.Option("--select", "-s", help="The project's models, in dbt's selector syntax."),
    ] = None,
    exclude: Annotated[list[str] | None, typer.Option(help="Models to leave out of --select.")] = None,
    probe: Annotated[
        bool, typer.Option("--probe", help="Ask the warehouse what the tests don't tell.")
    ] = False,
    fix: Annotated[bool, typer.Option("--fix", help="Rewrite each file that has a fix.")] = False,
    format: Annotated[Format, FORMAT] = "terminal",
) -> None:
    """Prove SQL free of double counting, or show how to fix it."""
    from t2sql.check.sql_files import FileChecker

    if not files and not select:
        raise SetupError("Give SQL files, - for stdin, or --select with the models to check.")
    if files and not select:
        require_files(files, "check")
    pipeline = options.pipeline()
    declared = pipeline.workspace
    inputs = _inputs(declared.catalog, declared.project.root, files or [], select or [], exclude or [])
    verdicts: Counter[str] = Counter()
    with declared.warehouse.session() if probe else nullcontext():
        # A model is checked before it is built, so the warehouse's columns may be out of date for it.
        models, queries = (
            FileChecker(workspace.checker, workspace.project.root, workspace.probe if probe else None)
            for workspace in (declared, pipeline.current() if probe else declared)
        )
        for path, model in inputs:
            try:
                checked = (models if model or models.model_at(path) else queries).check(path, model, fix=fix)
            except Exception as error:  # One bad input must not cost the others their results.
                if len(inputs) == 1:
                    raise
                checked = _unreadable(path, error)
            verdicts[checked.report.verdict] += 1
            _show(checked, format)
    if format != "json" and len(inputs) != 1:
        counts = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
        typer.echo(f"\nChecked {len(inputs)}: {counts or 'nothing was selected'}.")
    raise typer.Exit(int(verdicts["safe"] < len(inputs)))


def _inputs(
    catalog: Catalog, root: Path, files: list[Path], select: list[str], exclude: list[str]
) -> list[tuple[Path, Model | None]]:
    if not select:
        if exclude:
            raise SetupError("--exclude needs --select. Use --select '*' for every model.")
        return [(file, None) for file in files]
    from t2sql.review.selection import select_models

    # As in dbt, `--select a b` selects both.
    more = [
        file for file in files if file.suffix.lower() != ".sql" and str(file) != "-" and not file.is_file()
    ]
    if more and exclude:
        raise SetupError(f"Is {more[0]} to be selected or excluded? Put the list in quotes: --select 'a b'.")
    models = select_models(catalog, [*select, *map(str, more)], exclude)
    return [
        *((file, None) for file in files if file not in more),
        *((Path(os.path.relpath(root / model.path)), model) for model in models),
    ]


def _unreadable(path: Path, error: Exception) -> Checked:
    from t2sql.check.rejection import invalid
    from t2sql.check.sql_files import Checked

    reason = error if isinstance(error, SetupError | Stop) else internal_error(error)
    return Checked(path, "", invalid("unreadable", argument_text(str(reason))).report)


def _show(checked: Checked, format: Format) -> None:
    from t2sql.check.render import annotation, render_finding, report_data

    report, file = checked.report, str(checked.path)
    if format == "json":
        name = argument_text(file)
        print_json(
            report_data(report, checked.text) | {"file": name, "model": checked.model, "fixed": checked.fixed}
        )
        return
    verdict = typer.style(report.verdict, fg="green" if report.verdict == "safe" else "red", bold=True)
    typer.echo(f"{one_line(file)}: {'fixed, now ' * checked.fixed}{verdict}")
    for finding in report.findings:
        if format == "github":
            typer.echo(annotation(finding, checked.text, checked.path.as_posix()))
        else:
            title, _, rest = render_finding(finding, checked.text, file).partition("\n")
            typer.secho(title, fg="red" if finding.severity == "error" else "yellow", bold=True)
            typer.echo(rest + "\n" * bool(rest))
    if format == "terminal":
        _show_proof_and_fix(checked)


def _show_proof_and_fix(checked: Checked) -> None:
    for fact in checked.report.proof:
        typer.secho(f"  rests on: {one_line(fact)}", dim=True)
    if checked.report.fix and not checked.fixed:
        reason = checked.not_fixed_because
        typer.secho(
            f"Fix (not applied, because {reason}):" if reason else "Fix (--fix applies it):", bold=True
        )
        typer.echo(printable(checked.report.fix) + "\n")
