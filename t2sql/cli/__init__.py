"""The command line."""

import gc
import io
import shlex
import sys
from collections.abc import Sequence


def main() -> None:
    # Start-up makes many objects and no garbage, and collecting would walk them again and again.
    gc.set_threshold(200_000, 50, 100)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    try:
        sys.exit(invoke(sys.argv[1:]))
    finally:
        gc.freeze()  # spares the exit a last walk over them


def invoke(arguments: Sequence[str]) -> int:
    """Runs one command, and gives its exit code."""
    from t2sql.cli.app import build_app
    from t2sql.errors import SetupError, Stop
    from t2sql.text import printable

    try:
        if arguments and " " in arguments[0] and not arguments[0].startswith("-"):
            raise SetupError(f"The command is missing. Try: t2sql ask {shlex.quote(arguments[0])}")
        build_app(arguments)(args=list(arguments), prog_name="t2sql")
    except (SetupError, Stop, OSError) as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        return 1 if isinstance(error, Stop) else 2
    except SystemExit as done:
        return int(done.code or 0)
    return 0
