"""`t2sql save`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from t2sql.cli.options import FORMAT, Options, with_options
from t2sql.cli.output import print_json, warn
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
    pin: Annotated[
        bool,
        typer.Option("--pin", help="Also keep the result, for a period that is over, and test against it."),
    ] = False,
    format: Annotated[Literal["terminal", "json"], FORMAT] = "terminal",
) -> None:
    """Save an answer as a canned question: a test case for `t2sql verify`."""
    from t2sql.conversation import logged_answer
    from t2sql.present.tables import terminal_table
    from t2sql.verify.pinned import rows_to_pin
    from t2sql.verify.save import save_question

    pipeline = options.pipeline("verify")
    workspace = pipeline.workspace
    logged = logged_answer(workspace, entry)
    pinned = rows_to_pin(pipeline, logged) if pin else []
    saved = save_question(
        workspace, logged, question=question, id=id, file=file, verified=verified, pinned=pinned
    )
    for kind, path in saved.unlisted.items():
        warn(f"t2sql does not find {path} by itself. List it under `{kind}` in t2sql.yml.")
    if format == "json":
        print_json({"id": saved.id, "files": list(map(str, saved.paths))})
        return
    stop = "" if logged.status in ("answered", "empty") else f", expecting it to stop ({logged.status})"
    files = " and ".join(map(str, saved.paths))
    print(one_line(f'Saved "{saved.question}" as {saved.id} in {files}{stop}.'))
    if pinned:
        print(f"Pinned:\n{terminal_table(list(pinned[0]), [list(row.values()) for row in pinned])}")
