"""Prints what `t2sql check` found in a query or a model."""

from __future__ import annotations

from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING

import typer

from t2sql.check.render import annotation, render_finding, report_data
from t2sql.cli.check_models import shown_path
from t2sql.cli.output import argument_text, print_json
from t2sql.review.output import review_data
from t2sql.text import first_few, one_line, printable

if TYPE_CHECKING:
    from t2sql.check.report import Finding
    from t2sql.check.sql_files import Checked
    from t2sql.review.examples.example import Example
    from t2sql.review.problems import ModelReview


def show_query(checked: Checked, format: str) -> None:
    report, file = checked.report, str(checked.path)
    if format == "json":
        extra = {"file": argument_text(file), "model": None, "fixed": checked.fixed}
        return print_json(report_data(report, checked.text) | extra)
    typer.echo(_heading(file, report.verdict, checked.fixed))
    for finding in report.findings:
        _show_finding(finding, checked.text, file, format)
    if format == "terminal":
        for fact in report.proof:
            typer.secho(f"  rests on: {one_line(fact)}", dim=True)
        _show_fix(checked)
    return None


def _show_fix(checked: Checked) -> None:
    report, reason = checked.report, checked.not_fixed_because
    if checked.fixed:
        typer.secho(_MAY_CHANGE, fg="yellow")
    elif report.fix and report.other_reading:
        typer.secho("This has two readings, so --fix writes neither. Each row once:", bold=True)
        typer.echo(printable(report.fix) + "\n")
        typer.secho("Or once for each joined row, as it is now:", bold=True)
        typer.echo(printable(report.other_reading.strip()) + "\n")
    elif report.fix:
        typer.secho(f"Fix (not applied, because {reason}):" if reason else _HOW_TO_FIX, bold=True)
        typer.echo(printable(report.fix) + "\n")


def show_review(review: ModelReview, format: str, *, fixed: bool) -> None:
    file = shown_path(review.path)
    if format == "json":
        return print_json(review_data(review, argument_text(file)) | {"fixed": fixed})
    if review.is_changed is False and not review.problems:
        return None  # A descendant that has nothing new is only counted.
    heading = _heading(file, review.verdict, fixed)
    if review.is_changed is not None and not review.fails:
        heading = f"{one_line(file)}: {'fixed, ' * fixed}{typer.style('no new error', fg='green', bold=True)}"
    elsewhere = f"; see {first_few(review.reported_at, 2)}" if review.reported_at else ""
    typer.echo(heading + typer.style(one_line(f"; {review.grain_line}{elsewhere}"), dim=True))
    for problem in review.problems:
        _show_finding(problem.finding, review.text, file, format)
        if problem.example:
            _show_example(problem.example)
    if format == "terminal" and fixed:
        typer.secho(_MAY_CHANGE, fg="yellow")
    elif format == "terminal" and review.fix:
        from t2sql.editing.changes import FileChange

        typer.secho(_HOW_TO_FIX, bold=True)
        typer.echo(printable(FileChange(review.path, review.text, review.fix).diff(file).split("\n", 2)[2]))
    return None


_HOW_TO_FIX = "Fix (--fix applies it):"
_MAY_CHANGE = "  The fix takes each row once, so the result may change."


def _heading(file: str, verdict: str, fixed: bool) -> str:
    styled = typer.style(verdict, fg="green" if verdict == "safe" else "red", bold=True)
    return f"{one_line(file)}: {'fixed, now ' * fixed}{styled}"


def _show_finding(finding: Finding, text: str, file: str, format: str) -> None:
    if format == "github":
        typer.echo(annotation(finding, text, Path(file).as_posix()))
    else:
        title, _, rest = render_finding(finding, text, file).partition("\n")
        typer.secho(title, fg="red" if finding.severity == "error" else "yellow", bold=True)
        typer.echo(rest + "\n" * bool(rest))


def _show_example(example: Example) -> None:
    from t2sql.present.tables import terminal_table

    titled = [(f"Rows in {table.name}, which pass its tests:", table) for table in example.rows_in]
    for title, table in (*titled, (f"Rows out: {example.summary}", example.rows_out)):
        typer.secho(f"  {one_line(title)}", bold=True)
        typer.echo(indent(terminal_table(table.columns, table.rows), "    ") + "\n")
