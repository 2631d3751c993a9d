import signal
import subprocess
import sys

from t2sql.editing.changes import FileChange, write_all

# Sends itself a signal when the second file's draft is complete.
WRITER = """
import os, sys
from pathlib import Path
from t2sql.editing.changes import FileChange, write_all

replace = Path.replace
def interrupted(draft, path):
    if path.name == "b.yml":
        os.kill(os.getpid(), int(sys.argv[1]))
    return replace(draft, path)
Path.replace = interrupted
write_all([FileChange(Path(sys.argv[2], name), "old", "new") for name in ("a.yml", "b.yml")])
"""


def files_after(folder, number):
    for name in ("a.yml", "b.yml"):
        (folder / name).write_text("old")
    ended = subprocess.run([sys.executable, "-c", WRITER, str(int(number)), folder], check=False)
    assert ended.returncode < 0  # ended by a signal
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_sigterm_puts_every_file_back(tmp_path):
    assert files_after(tmp_path, signal.SIGTERM) == {"a.yml": "old", "b.yml": "old"}


def test_a_kill_leaves_nothing_that_dbt_reads_and_the_next_write_tidies_up(tmp_path):
    left = files_after(tmp_path, signal.SIGKILL)
    assert [name[-12:] for name in sorted(left)] == [".t2sql-draft", "a.yml", "b.yml"]
    write_all([FileChange(tmp_path / "b.yml", "old", "new")])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.yml", "b.yml"]
