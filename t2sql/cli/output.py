"""Results go to stdout; progress, warnings and errors to stderr."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import typer

from t2sql.errors import SetupError
from t2sql.text import printable

T = TypeVar("T")

_CLEAR_LINE = "\r\x1b[K"


def progress(message: str) -> None:
    typer.secho(f"{printable(message)}...", dim=True, err=True)


def warn(message: str) -> None:
    typer.secho(printable(message), fg="yellow", err=True)


def print_json(data: object) -> None:
    from t2sql.present.cells import to_json

    print(to_json(data), flush=True)


def show_stage(stage: str) -> None:
    """One line that each stage overwrites, and only on a terminal."""
    if sys.stderr.isatty():
        print(_CLEAR_LINE + (f"{printable(stage)}..." if stage else ""), end="", file=sys.stderr, flush=True)


@contextmanager
def live_stages() -> Iterator[None]:
    try:
        yield
    finally:
        show_stage("")


def with_progress_bar(items: Iterable[T], total: int) -> Iterator[T]:
    """The bar steps aside while the caller prints each item."""
    with live_stages():
        for done, item in enumerate(items, 1):
            show_stage("")
            yield item
            filled = 24 * done // total
            show_stage(f"{'█' * filled}{'░' * (24 - filled)} {done}/{total}")


def require_files(files: list[Path], command: str) -> None:
    """Names the usual slips: stdin twice, or SQL or a folder in the place of a lone file."""
    if files.count(Path("-")) > 1:
        raise SetupError("Stdin can be read only once. Give - once.")
    file, *others = files
    if others:
        return
    if re.match(r"\s*(select|with)\s", str(file), re.IGNORECASE) and file.suffix.lower() != ".sql":
        raise SetupError(f"That is SQL, not a file's name. Pipe it in: echo 'SQL' | t2sql {command} -")
    if file.is_dir():
        models = ", or name models with --select" * (command == "check")
        raise SetupError(f"{file} is a folder. Give its files, as {file / '*.sql'}{models}.")


def argument_text(argument: str) -> str:
    """Python hands over the bytes of an argument that it cannot decode as surrogates, which JSON refuses."""
    return argument.encode("utf-8", "surrogateescape").decode("utf-8", "replace")
