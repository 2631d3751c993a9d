"""Reading users' files, writing ours, and the cache."""

import os
import pickle
import re
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any, TypeVar, cast

from t2sql.errors import SetupError

T = TypeVar("T")

DRAFT_SUFFIX = ".t2sql-draft"
MAX_FILE_BYTES = 10 * 2**20
MAX_YAML_DEPTH = 50
MAX_YAML_NODES = 1_000_000


def read_text(path: Path) -> str:
    """A user's UTF-8 file, without its BOM and with \\n line ends. `-` is stdin."""
    try:
        with Path(path).open("rb") if str(path) != "-" else sys.stdin.buffer as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise SetupError(f"{path} is larger than {MAX_FILE_BYTES // 2**20} MiB. Split it.")
        text = data.decode("utf-8-sig")
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise SetupError(f"{path} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from error
    if "\0" in text:
        raise SetupError(f"{path} is not UTF-8 text (it holds NUL bytes). Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_yaml(path: Path, *, repeats_allowed: bool = False) -> Any:
    """A repeated key silently drops the first value. dbt allows that in its own files."""
    import yaml

    class Loader(yaml.CSafeLoader):
        def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
            seen = set()
            for key, _ in [] if repeats_allowed else node.value:
                if str(key.value) in seen:
                    raise ValueError(f"the key {key.value!r} is repeated on line {key.start_mark.line + 1}")
                seen.add(str(key.value))
            return super().construct_mapping(node, deep)

    text = read_text(path)
    try:
        _refuse_oversized_yaml(text, path)
        return yaml.load(text, Loader)
    except (yaml.YAMLError, ValueError) as error:
        detail = " ".join(str(error).replace('in "<unicode string>", ', "at ").split())
        raise SetupError(f"{path} is not valid YAML: {without_yaml_tags(detail)}") from error


def without_yaml_tags(message: str) -> str:
    """YAML takes an unquoted password that starts with `!`, `*` or `&` for a name, and its error shows it."""
    return re.sub(r"(for the tag|undefined alias|duplicate anchor) ['\"]\S*['\"]", r"\1", message)


def _refuse_oversized_yaml(text: str, path: Path) -> None:
    """Counts nodes as if aliases were expanded: a few lines of them can stand for billions."""
    import yaml

    nodes = 0
    opened: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    for event in yaml.parse(text, yaml.CSafeLoader):
        nodes += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, nodes))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = nodes - before
        if len(opened) > MAX_YAML_DEPTH or nodes > MAX_YAML_NODES:
            limits = f"{MAX_YAML_DEPTH} levels and {MAX_YAML_NODES:,} values"
            raise SetupError(f"{path} is past the limits for YAML, {limits}. Simplify it.")


def write_atomically(path: Path, data: bytes) -> None:
    """Readers see the old file or the new one. An existing file keeps its mode, a link its target."""
    path = path.resolve()
    # A killed process leaves its draft behind, so the draft has an ending that dbt does not read.
    draft = path.with_name(f".{os.urandom(6).hex()}{DRAFT_SUFFIX}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as file:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            file.write(data)
        draft.replace(path)
    except BaseException as error:
        with suppress(OSError):
            draft.unlink()
        if isinstance(error, OSError):
            raise OSError(error.errno, error.strerror, str(path)) from error  # It named the draft.
        raise


def require_room(folder: Path) -> None:
    """For a folder of the cache that dbt writes to, whose own error would blame the project."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(bytes(2**20))
    except OSError as error:
        advice = "Make room there, or set T2SQL_CACHE_DIR to a folder that you can write to."
        raise SetupError(f"Cannot write to the cache in {folder}: {error.strerror}. {advice}") from error


def digest(*parts: object) -> str:
    return blake2b(repr(parts).encode("utf-8", "surrogatepass"), digest_size=10).hexdigest()


def cache_dir() -> Path:
    """A folder that no other user can read or write: it holds pickles, and values from the warehouse."""
    from platformdirs import user_cache_path

    folder = Path(os.environ.get("T2SQL_CACHE_DIR") or user_cache_path("t2sql")).absolute()
    advice = "Set T2SQL_CACHE_DIR to a folder of your own."
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not _is_private(folder.stat()):
            folder /= f"user-{os.getuid()}"
            folder.mkdir(mode=0o700, exist_ok=True)
            if not _is_private(folder.lstat()):
                raise SetupError(f"Other users can reach the cache in {folder}, so it is not used. {advice}")
    except OSError as error:
        raise SetupError(f"Cannot create {folder}: {error.strerror}. {advice}") from error
    return folder


def _is_private(status: os.stat_result) -> bool:
    return _is_ours(status) and (sys.platform == "win32" or not status.st_mode & 0o077)


def _is_ours(status: os.stat_result) -> bool:
    return sys.platform == "win32" or status.st_uid == os.getuid()


@dataclass(frozen=True)
class Cache:
    """Pickles in the user's private cache folder. A slot holds one value, valid for one key.

    With no folder nothing is kept.
    """

    folder: Path | None = None

    def within(self, name: str) -> "Cache":
        return Cache(self.folder / name) if self.folder else self

    def get(self, slot: str, key: object, build: Callable[[], T]) -> T:
        found = self.load(slot, key)
        if found is None:
            found = build()
            self.save(slot, key, found)
        return cast(T, found)

    def load(self, slot: str, key: object) -> Any:
        if self.folder is None:
            return None
        # A damaged pickle can raise anything. Whoever can write above our folder could swap it for theirs.
        with suppress(Exception), (self.folder / slot).open("rb") as file:
            if _is_ours(os.fstat(file.fileno())) and file.readline() == _header(key):
                return pickle.load(file)
        return None

    def save(self, slot: str, key: object, value: object) -> None:
        if self.folder is not None:
            with suppress(OSError):  # A full disk costs speed, not the answer.
                write_atomically(self.folder / slot, _header(key) + pickle.dumps(value, protocol=5))


def _header(key: object) -> bytes:
    return f"{digest(_code_stamp(), key)}\n".encode()


@cache
def _code_stamp() -> str:
    """Changes with any upgrade of t2sql or a library, whose classes and results the pickles hold."""
    libraries = (Path(entry) for entry in sys.path if entry.endswith("-packages"))
    stamps = [folder.stat().st_mtime_ns for folder in libraries if folder.is_dir()]
    for folder, subfolders, names in os.walk(Path(__file__).parent):
        subfolders[:] = sorted(set(subfolders) - {"__pycache__", "example", "static"})
        stamps += [Path(folder, name).stat().st_mtime_ns for name in sorted(names)]
    return digest(sys.prefix, stamps)
