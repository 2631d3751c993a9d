"""`t2sql save`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from t2sql.cli.options import FORMAT, Options, with_options
from t2sql.cli.output import print_json
from t2sql.text import one_line


@with_options
def save(
    options: Options,
    entry: Annotated[
        int | None, typer.Argument(help="An id from `t2sql history`. Default: the last.")
    ] = None,
    question: Annotated[str | None, typer.Option(help="The wording to save, if not the one asked.")] = None,
    id: Annotated[str | None, typer.Option(help="Default: made from the question.")] = None,
    file: Annotated[Path | None, typer.Option(help="Default: the project's first question file.")] = None,
    verified: Annotated[
        bool, typer.Option("--verified", help="Also answer this question with this SQL from now on.")
    ] = False,
    format: Annotated[Literal["terminal", "json"], FORMAT] = "terminal",
) -> None:
    """Save an answer as a canned question: a test case for `t2sql verify`."""
    from t2sql.verify.save import logged_answer, save_question

    workspace = options.pipeline().workspace
    logged = logged_answer(workspace, entry)
    saved = save_question(workspace, logged, question=question, id=id, file=file, verified=verified)
    if format == "json":
        print_json({"id": saved.id, "files": list(map(str, saved.paths))})
        return
    stop = "" if logged.status in ("answered", "empty") else f", expecting it to stop ({logged.status})"
    files = " and ".join(map(str, saved.paths))
    print(one_line(f'Saved "{question or logged.question}" as {saved.id} in {files}{stop}.'))
