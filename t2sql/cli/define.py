"""`t2sql define`."""

from dataclasses import dataclass
from typing import Annotated, Literal

import typer

from t2sql.catalog.glossary import FILE_NAME
from t2sql.cli.options import FORMAT, Options, with_options
from t2sql.cli.output import print_json, warn
from t2sql.errors import SetupError
from t2sql.text import one_line


@dataclass(frozen=True)
class TermOptions:
    synonyms: Annotated[list[str] | None, typer.Option("--synonym", help="Another name. Repeatable.")] = None
    description: Annotated[str | None, typer.Option(help="For the catalog and the LLM.")] = None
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
    from t2sql.conversation import logged_answer
    from t2sql.define import define as add_term
    from t2sql.define import meaning_of_choice
    from t2sql.language.tokens import words_of

    given = {key: value for key, value in {"term": term, **vars(meaning)}.items() if value}
    if choice is None and (not term or entry):
        raise SetupError("Give a term and its meaning, as in `define sales --metric revenue`, or --choice N.")
    workspace = options.pipeline().workspace
    declared = workspace.access.visible.metrics
    chosen = {} if choice is None else meaning_of_choice(logged_answer(workspace, entry), choice)
    fields = {**chosen, **given}
    defined, path = add_term(workspace, fields), workspace.project.root / FILE_NAME
    for name, metric in declared.items():
        if name != defined.metric and words_of(defined.term) in map(words_of, (name, metric.label)):
            warn(f"In questions, “{defined.term}” no longer means the declared metric {name}.")
    if format == "json":
        print_json({**fields, "file": str(path)})
    else:
        print(one_line(f"“{defined.term}” now means {defined.meaning}, in {path}."))
