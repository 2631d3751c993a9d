"""The command line, where Python's default encoding is ASCII."""

import os
import subprocess
import sys

ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def in_ascii_locale(*arguments, **variables):
    """What a command that must succeed prints."""
    command = [sys.executable, "-c", "from t2sql.cli import main; main()", *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | ASCII | variables, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()
