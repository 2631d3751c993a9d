"""`t2sql search`."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from t2sql.cli.batch import questions_from
from t2sql.cli.options import FORMAT, Batch, Options, with_options
from t2sql.cli.output import print_json, warn
from t2sql.text import one_line, shortened

if TYPE_CHECKING:
    from t2sql.catalog import Catalog
    from t2sql.catalog.search import Found


@with_options
def search(
    options: Options,
    question: Annotated[list[str] | None, typer.Argument(help="In English or Korean.")] = None,
    batch: Batch = None,
    limit: Annotated[
        int, typer.Option(min=1, help="The most models to list, besides those that join them.")
    ] = 10,
    format: Annotated[Literal["terminal", "json"], FORMAT] = "terminal",
) -> None:
    """Find the models, columns, metrics and values that a question is about."""
    from t2sql.llm.values import search_with_values

    questions = questions_from(question, batch)
    workspace = options.pipeline().current()
    if workspace.observed is None:
        warn("The warehouse could not be read, so only declared columns are searched.")
    elif workspace.build_notes:
        warn("\n".join(workspace.build_notes))
    with workspace.warehouse.session():
        for position, text in enumerate(questions):
            found = search_with_values(workspace.search, workspace.values, text, limit)
            if format == "json":
                print_json(_data(text, found))
                continue
            if batch:
                typer.secho(("\n" if position else "") + one_line(text), bold=True)
            typer.echo("\n".join(_lines(found, workspace.access.visible)))


def _data(question: str, found: Found) -> dict[str, Any]:
    columns = [f"{model}.{column}" for model, column in found.columns]
    return {"question": question, **asdict(found), "columns": columns}


def _lines(found: Found, catalog: Catalog) -> list[str]:
    sections = {
        "Models": [(name, catalog.models[name].description) for name in found.models],
        "Metrics": [(name, catalog.metrics[name].description) for name in found.metrics[:5]],
        "Columns": [
            (f"{model}.{name}", column.description)
            for model, name in found.columns[:10]
            if (column := catalog.models[model].field(name))
        ],
        "Values": [(f"{match.model}.{match.column}", repr(match.value)) for match in found.values[:10]],
    }
    width = max((len(name) for rows in sections.values() for name, _ in rows), default=0)
    lines = []
    for heading, rows in sections.items():
        lines += [typer.style(heading, fg="cyan")] * bool(rows)
        lines += [one_line(f"  {name:{width}}  {_short(about)}".rstrip()) for name, about in rows]
    return lines or ["Nothing matches. Try other words, or add synonyms under `meta.t2sql.synonyms`."]


def _short(description: str) -> str:
    return shortened(" ".join(description.split()), 70)
