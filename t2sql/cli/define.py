"""`t2sql define`."""

from dataclasses import dataclass
from typing import Annotated, Literal

import typer

from t2sql.catalog.glossary import FILE_NAME
from t2sql.cli.options import FORMAT, Options, with_options
from t2sql.cli.output import print_json
from t2sql.errors import SetupError
from t2sql.text import one_line


@dataclass(frozen=True)
class TermOptions:
    model: Annotated[str | None, typer.Option(help="The dbt model that the term is, or is about.")] = None
    column: Annotated[str | None, typer.Option(help="A column of it, or SQL over its columns.")] = None
    where: Annotated[str | None, typer.Option(help="A SQL condition on its rows.")] = None
    measure: Annotated[str | None, typer.Option(help="SQL aggregates, such as 'sum(amount) / 100'.")] = None
    metric: Annotated[str | None, typer.Option(help="A declared metric that the term names.")] = None
    date: Annotated[str | None, typer.Option(help="The column that periods apply to.")] = None
    unit: Annotated[str | None, typer.Option(help="Such as cents or minutes.")] = None


@with_options
def define(
    options: Options,
    meaning: TermOptions,
    term: Annotated[str | None, typer.Argument(help="The word or phrase.")] = None,
    choice: Annotated[int | None, typer.Option(help="Keep this choice of your last question.")] = None,
    entry: Annotated[int | None, typer.Option(help="With --choice: an id from `t2sql history`.")] = None,
    format: Annotated[Literal["terminal", "json"], FORMAT] = "terminal",
) -> None:
    """Add a term to the glossary."""
    from t2sql.docs import glossary
    from t2sql.verify.save import logged_answer

    given = {key: value for key, value in {"term": term, **vars(meaning)}.items() if value}
    if choice is None and (not term or entry):
        raise SetupError("Give a term and its meaning, as in `define sales --metric revenue`, or --choice N.")
    workspace = options.pipeline().workspace
    chosen = {} if choice is None else glossary.meaning_of_choice(logged_answer(workspace, entry), choice)
    fields = {**chosen, **given}
    defined, path = glossary.define(workspace, fields), workspace.project.root / FILE_NAME
    if format == "json":
        print_json({**fields, "file": str(path)})
    else:
        print(one_line(f"“{defined.term}” now means {defined.meaning}, in {path}."))
