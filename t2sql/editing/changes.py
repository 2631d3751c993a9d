"""Changes to files: shown as a diff, or written all together."""

import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path

from filelock import FileLock

from t2sql.errors import SetupError
from t2sql.files import DRAFT_SUFFIX, cache_dir, read_text, write_atomically

_ORDER = ("create", "edit", "delete")


@dataclass(frozen=True)
class FileChange:
    """The texts are as saved, with their BOM and line ends. None: there is no such file."""

    path: Path
    before: str | None
    after: str | None

    @property
    def kind(self) -> str:
        return "create" if self.before is None else "delete" if self.after is None else "edit"

    def diff(self, name: str) -> str:
        old, new = ((text or "").replace("\r\n", "\n").splitlines(True) for text in (self.before, self.after))
        lines = unified_diff(old, new, f"a/{name}", f"b/{name}", n=2)
        return "".join(line.removesuffix("\n") + "\n" for line in lines)


def read_saved(path: Path) -> str | None:
    if not path.exists():
        return None
    try:
        return path.read_bytes().decode("utf-8")
    except UnicodeDecodeError:
        return read_text(path)  # It raises the error that says so.


def one_editor() -> FileLock:
    """Held from reading a file to writing it, so that two additions at once both land."""
    return FileLock(cache_dir() / "save.lock")


def write_all(changes: Sequence[FileChange]) -> None:
    """If one fails, or the process is told to end, those before it are put back.

    New files come first and deletions last, so that even after a kill no file refers to one that is missing.
    """
    for change in changes:
        if read_saved(change.path) != change.before:
            raise SetupError(f"{change.path} changed while t2sql was reading the project. Run it again.")
    started: list[FileChange] = []
    try:
        with _interruptible():
            for change in sorted(changes, key=lambda each: _ORDER.index(each.kind)):
                started.append(change)
                for draft in change.path.parent.glob(f".*{DRAFT_SUFFIX}"):
                    draft.unlink(missing_ok=True)
                _put(change.path, change.after)
    except (OSError, KeyboardInterrupt) as error:
        for change in reversed(started):
            if read_saved(change.path) != change.before:
                _put(change.path, change.before)
        if isinstance(error, OSError):
            failed = started[-1].path
            raise SetupError(f"Cannot write {failed}: {error.strerror}. No file was changed.") from error
        raise


@contextmanager
def _interruptible() -> Iterator[None]:
    """SIGTERM acts as Ctrl-C does. Left alone, it would end the process between two files."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _put(path: Path, text: str | None) -> None:
    if text is None:
        path.unlink()
    else:
        write_atomically(path, text.encode("utf-8"))
