"""Real dbt, forked from a process that has already imported it and parsed its built-in macros.

Those two steps are most of a run on a small project. A t2sql in a process of its own still starts dbt cold.
"""

import gc
import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory


@contextmanager
def warm_dbt(program):
    """Gives a stand-in for `subprocess.run`, which runs the commands that start with `program`."""
    lock, server = threading.Lock(), None

    def run(command, **options):
        nonlocal server
        if tuple(command[: len(program)]) != program:
            return subprocess.run(command, **options)
        with lock, NamedTemporaryFile("r", encoding="utf-8") as output:
            server = server or subprocess.Popen(
                [*program[:2], __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=clean, text=True
            )
            request = command[len(program) :], str(options["cwd"]), options["env"], output.name
            print(json.dumps(request), file=server.stdin, flush=True)
            return subprocess.CompletedProcess(command, int(server.stdout.readline()), output.read(), "")

    clean = os.environ | {"PYTHONUTF8": "1"}  # before any test has changed it
    yield run
    if server:
        server.communicate()


def serve():
    """Each line of stdin asks for a run, and is answered with its exit code."""
    from dbt.cli.main import cli
    from dbt_common.tests import enable_test_caching

    enable_test_caching()
    with TemporaryDirectory() as folder, suppress(SystemExit):
        Path(folder, "dbt_project.yml").write_text("{name: empty, profile: empty}")
        Path(folder, "profiles.yml").write_text("empty: {target: dev, outputs: {dev: {type: duckdb}}}")
        cli(["parse", "--project-dir", folder, "--profiles-dir", folder, "--log-level", "none"])
    gc.freeze()
    for line in sys.stdin:
        if child := os.fork():
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
            continue
        arguments, folder, variables, output = json.loads(line)
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(variables)
        os.dup2(os.open(output, os.O_WRONLY), 1)
        os.dup2(1, 2)
        cli(arguments, prog_name="dbt")  # It exits.


if __name__ == "__main__":
    serve()
