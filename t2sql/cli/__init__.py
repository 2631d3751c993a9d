"""The command line."""

import gc
import io
import os
import shlex
import sys
from collections.abc import Sequence
from contextlib import suppress

from t2sql.errors import SetupError, Stop, internal_error
from t2sql.text import printable

INTERRUPTED = 130


def main() -> None:
    # Start-up makes many objects and no garbage, and collecting would walk them again and again.
    gc.set_threshold(200_000, 50, 100)
    _use_utf8()
    code = invoke(sys.argv[1:])
    if code == INTERRUPTED:
        # A normal exit would wait for a batch's threads, which go on calling the LLM.
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(code)
    gc.freeze()  # spares the exit a last walk over them
    sys.exit(code)


def invoke(arguments: Sequence[str]) -> int:
    """Runs one command, and gives its exit code."""
    try:
        from t2sql.cli.app import COMMANDS, build_app

        _require_command_first(arguments, COMMANDS)
        build_app(arguments)(args=list(arguments), prog_name="t2sql")
    except SystemExit as done:
        return int(done.code or 0)
    except KeyboardInterrupt:
        return INTERRUPTED
    except (SetupError, OSError) as error:
        return _fail(error, 2)
    except Exception as error:
        return _fail(error if isinstance(error, Stop) else internal_error(error), 1)
    return 0


def _use_utf8() -> None:
    if sys.getfilesystemencoding() == "ascii":  # Python can't change how it reads file names once it runs.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    sys.stdin = sys.stdin or io.TextIOWrapper(io.BytesIO())  # None if it was closed
    if isinstance(sys.stdin, io.TextIOWrapper) and not sys.stdin.isatty():
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")


def _require_command_first(arguments: Sequence[str], commands: Sequence[str]) -> None:
    first = arguments[0] if arguments else ""
    command = next((word for word in arguments if word in commands), None)
    if command and first.startswith("-") and first not in ("-h", "--help"):
        others = list(arguments)
        others.remove(command)
        raise SetupError(f"Options go after the command. Try: t2sql {shlex.join([command, *others])}")
    if " " in first and not first.startswith("-"):
        raise SetupError(f"The command is missing. Try: t2sql ask {shlex.join(arguments)}")


def _fail(error: Exception, code: int) -> int:
    print(f"Error: {printable(str(error))}", file=sys.stderr)
    return code
