"""Changes to files: shown as a diff, or written all together."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path

from t2sql.errors import SetupError
from t2sql.files import read_text, write_atomically


@dataclass(frozen=True)
class Change:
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


def write_all(changes: Sequence[Change]) -> None:
    """If one fails, those before it are put back."""
    for change in changes:
        if read_saved(change.path) != change.before:
            raise SetupError(f"{change.path} changed while t2sql was reading the project. Run it again.")
    written: list[Change] = []
    try:
        for change in changes:
            _put(change.path, change.after)
            written.append(change)
    except (OSError, KeyboardInterrupt) as error:
        failed = changes[min(len(written), len(changes) - 1)].path
        for change in reversed(written):
            _put(change.path, change.before)
        if isinstance(error, OSError):
            raise SetupError(f"Cannot write {failed}: {error.strerror}. No file was changed.") from error
        raise


def _put(path: Path, text: str | None) -> None:
    if text is None:
        path.unlink()
    else:
        write_atomically(path, text.encode("utf-8"))
