"""`t2sql stats`."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from t2sql.cli.history import LogOptions, open_log
from t2sql.cli.options import FORMAT, Options, with_options
from t2sql.cli.output import print_json, warn
from t2sql.errors import SetupError
from t2sql.text import one_line

if TYPE_CHECKING:
    from t2sql.history.statistics import Figures, Gap, Statistics
    from t2sql.workspace import Workspace

_TOTAL = "(all)"


@with_options
def stats(
    options: Options,
    chosen: LogOptions,
    top: Annotated[int, typer.Option(min=0, help="How many groups of unanswered questions to show.")] = 10,
    format: Annotated[Literal["terminal", "json", "csv"], FORMAT] = "terminal",
) -> None:
    """Sum up the history by domain, and say what would mend the unanswered questions."""
    workspace, log = open_log(options)
    found = log.statistics(chosen.filter(options.role), top)
    if format == "csv":
        from t2sql.present.tables import csv_text

        rows = [(name, *asdict(figures).values()) for name, figures in _by_domain(found)]
        print(csv_text([("domain", *asdict(found.total)), *rows]), end="")
    elif format == "json":
        domains = {name: asdict(figures) for name, figures in found.domains.items()}
        print_json(asdict(found.total) | {"domains": domains, "unanswered": _mended(found.gaps, workspace)})
    elif found.total.questions:
        _print_figures(found)
        _print_gaps(_mended(found.gaps, workspace))
    else:
        print("No questions match. Each `t2sql ask` and `t2sql run` is counted here.")


def _by_domain(found: Statistics) -> list[tuple[str, Figures]]:
    return [(_TOTAL, found.total), *found.domains.items()]


def _mended(gaps: tuple[Gap, ...], workspace: Workspace) -> list[dict[str, Any]]:
    from t2sql.catalog.types import Catalog
    from t2sql.history.mend import suggest_mend

    catalog = Catalog()
    if any(gap.term for gap in gaps):
        try:
            catalog = workspace.access.visible
        except SetupError as error:
            warn(f"The advice names nothing in the project, which does not load. {error}")
    return [asdict(gap) | {"mend": asdict(suggest_mend(gap, catalog))} for gap in gaps]


def _print_figures(found: Statistics) -> None:
    from t2sql.present.tables import terminal_table

    columns = ("domain", "questions", "answered", "confidence", "mean s", "P95 s", "tokens", "cost")
    rows = [
        (
            *(name, f"{it.questions:,}", f"{it.share_answered:.1%}"),
            "" if it.mean_confidence is None else f"{it.mean_confidence:.0%}",
            *(f"{it.mean_seconds:.2f}", f"{it.p95_seconds:.2f}", f"{it.tokens:,}"),
            f"${it.cost_usd:,.4f}" + "+" * bool(it.unpriced),
        )
        for name, it in _by_domain(found)
    ]
    print(terminal_table(columns, rows, [name != "domain" for name in columns]))
    if found.total.unpriced:
        print(f"+ leaves out {found.total.unpriced:,} asked of a model whose price is unknown.")


def _print_gaps(gaps: list[dict[str, Any]]) -> None:
    if gaps:
        typer.secho("\nUnanswered", bold=True)
    for gap in gaps:
        title = f"“{gap['term']}”" if gap["term"] else f"({gap['failure']})"
        example = " ".join(gap["example"].split())[:100]
        print(one_line(f"{gap['questions']:>7,}  {title}, as in #{gap['example_id']}: {example}"))
        print(one_line(f"{'':>7}  {gap['mend']['advice']}"))
