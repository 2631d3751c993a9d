"""`t2sql serve`."""

from pathlib import Path
from typing import Annotated

import typer

from t2sql.cli.extras import needs_extra
from t2sql.cli.options import Model, Options, with_options


@with_options
def serve(
    options: Options,
    port: Annotated[int, typer.Option(min=0, max=65535, help="On 127.0.0.1. 0 takes any free one.")] = 8765,
    browser: Annotated[bool, typer.Option("--open/--no-open", help="Open it in a browser.")] = False,
    model: Model = None,
    state: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            help="The target folder of an earlier dbt run, so that a moved number names its cause.",
        ),
    ] = None,
) -> None:
    """Serve a local web console: ask, browse the catalog, read the history, run the checks."""
    with needs_extra("web"):
        from t2sql.web.server import run_console

    def announce(url: str) -> None:
        print(f"The console is at {url}\nKeep that link to yourself. Ctrl-C stops it.", flush=True)
        if browser:
            typer.launch(url)

    run_console(options.pipeline("web", {"model": model}), port, announce, state)
