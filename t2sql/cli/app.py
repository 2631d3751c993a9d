"""The commands. Each lives in the module of its name."""

from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

COMMANDS = (
    "ask",
    "run",
    "check",
    "search",
    "verify",
    "save",
    "define",
    "docs",
    "history",
    "stats",
    "debug",
    "serve",
    "mcp",
)


def build_app(arguments: Sequence[str]) -> typer.Typer:
    """Loads only the command that was named, or all of them for help and completion."""
    app = typer.Typer(
        help="Ask a dbt project questions, and get SQL that is proved free of double counting.",
        epilog='In a built dbt project, start with: t2sql ask "what can I ask?". Add --demo for an example.',
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback()(_main)
    for name in [name for name in arguments[:1] if name in COMMANDS] or COMMANDS:
        app.command(name)(getattr(import_module(f"t2sql.cli.{name}"), name))
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"t2sql {version('t2sql')}")
        raise typer.Exit


def _main(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass
