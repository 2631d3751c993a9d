"""The files that a DuckDB database reads: its own, and those behind its views."""

import glob
import re
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from sqlglot import Dialect, TokenType

from t2sql.errors import SetupError, Stop
from t2sql.files import digest
from t2sql.project import file_stamp
from t2sql.warehouse.profile import Target
from t2sql.warehouse.statement import text_literal

_SLOT = "duckdb_files"
_SCHEME = re.compile(r"[A-Za-z][\w+]+:|:memory:")
_WILDCARD = re.compile(r"[*?\[]")
# Quick and generous: a table function with text, or a quoted name with an extension.
_MAY_READ_FILES = r"""(?i)(read_\w+|\w+_scan|st_read|glob)"?\s*\(|["'][^"']*\.[a-z]\w+["']"""


def database_path(target: Target) -> str:
    return in_project(target, str(target.options.get("path") or ":memory:"))


def attachments(target: Target) -> list[dict[str, Any]]:
    """Each with its `type` and `options` filled in."""
    try:
        entries = [
            {**it, "options": {**(it.get("options") or {})}} for it in target.options.get("attach") or []
        ]
    except (TypeError, AttributeError):
        raise SetupError(f"In the {target}, `attach` should be a list of mappings with a `path`.") from None
    for entry in entries:
        entry["type"] = entry["options"].pop("type", None) or entry.get("type")
    return entries


def in_project(target: Target, path: str) -> str:
    """dbt is run from the project's folder, so that is what a relative path starts from."""
    return str(target.project.root / Path(path).expanduser()) if is_local(path) else path


def is_local(path: str) -> bool:
    return not _SCHEME.match(path)


def data_version(target: Target) -> str | None:
    """Known once the database has been opened in its present state, and if all its data is local."""
    stamps = _database_stamps(target)
    in_views = target.project.cache.load(_SLOT, stamps) if stamps else None
    inlined = _inlined_patterns(target.inlined)
    if in_views is None or not all(map(is_local, inlined)):
        return None
    files = _matches(target, [*in_views, *inlined])
    return digest(stamps, [(path, file_stamp(Path(path))) for path in files])


def restrict_files(cursor: Any, target: Target) -> tuple[str, ...]:
    """Turns off all file and network access but what the models need. Gives what could not be applied."""
    if not cursor.execute("select current_setting('enable_external_access')").fetchall()[0][0]:
        return ()
    patterns = [*_view_patterns(cursor, target), *_inlined_patterns(target.inlined)]
    local = [pattern for pattern in patterns if is_local(pattern)]
    _refuse_ambiguous_paths(target, local)
    if _needs_outside(target):
        return (
            "File and network access stay on, because the profile's remote catalogs or plugins need them.",
        )
    remote = [pattern for pattern in patterns if not is_local(pattern)]
    paths = [*patterns, *(in_project(target, pattern) for pattern in local), *_matches(target, local)]
    folders = [_WILDCARD.split(url)[0].rpartition("/")[0] for url in remote if _WILDCARD.search(url)]
    if remote:
        with suppress(Exception):  # Extensions cannot load later. A view that lacks this one will say so.
            cursor.execute("load httpfs")
    for setting, values in (("allowed_paths", paths), ("allowed_directories", folders)):
        if values:
            cursor.execute(f"set {setting} = [{', '.join(map(text_literal, values))}]")
    cursor.execute("set enable_external_access = false")
    return ()


def _view_patterns(cursor: Any, target: Target) -> list[str]:
    stamps = _database_stamps(target)
    patterns: list[str] | None = target.project.cache.load(_SLOT, stamps) if stamps else None
    if patterns is None:
        likely = f"regexp_matches(sql, {text_literal(_MAY_READ_FILES)})"
        query = f"select sql from duckdb_views() where not internal and {likely}"
        patterns = sorted({path for (sql,) in cursor.execute(query).fetchall() for path in _paths_in(sql)})
        if stamps and all(map(is_local, patterns)):  # An address may hold a secret.
            target.project.cache.save(_SLOT, stamps, patterns)
    return patterns


@lru_cache(1)
def _inlined_patterns(queries: tuple[str, ...]) -> tuple[str, ...]:
    return tuple({path for sql in queries if re.search(_MAY_READ_FILES, sql) for path in _paths_in(sql)})


def _paths_in(sql: str) -> list[str]:
    """`read_csv('a.csv')`, `read_parquet(['a', 'b'])` and `from 'a.csv'`."""
    tokens = Dialect.get_or_raise("duckdb").tokenize(sql)
    paths, reading = [], False
    for before, token in pairwise(tokens):
        kind = token.token_type
        if kind == TokenType.L_PAREN and re.fullmatch(r"(?i)read_\w+|\w+_scan|st_read|glob", before.text):
            reading = True
        elif reading and kind == TokenType.STRING:
            paths.append(token.text)
        elif kind in (TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.EQ, TokenType.COLON_EQ):
            reading = False
        elif before.token_type in (TokenType.FROM, TokenType.JOIN, TokenType.COMMA, TokenType.L_PAREN):
            is_name = kind == TokenType.IDENTIFIER or before.token_type in (TokenType.FROM, TokenType.JOIN)
            paths += [token.text] if is_name and re.search(r"\.[A-Za-z]\w+$", token.text) else []
    return paths


def _matches(target: Target, patterns: list[str]) -> list[str]:
    """The files that patterns stand for. A folder stands for all that is in it."""
    found: set[Path] = set()
    for pattern in patterns:
        for path in _glob(Path.cwd(), pattern) or _glob(target.project.root, pattern):
            found |= {path, *(path.rglob("*") if path.is_dir() else ())}
    return sorted(map(str, found))


def _refuse_ambiguous_paths(target: Target, patterns: list[str]) -> None:
    """DuckDB tries the current folder first, and would answer from the wrong file."""
    root = target.project.root
    for pattern in patterns:
        here, there = _glob(Path.cwd(), pattern), _glob(root, pattern)
        if here and there and set(map(Path.resolve, here)) != set(map(Path.resolve, there)):
            reason = f"A view reads {pattern}, which is both in the current folder and in {root}."
            raise Stop("error", "warehouse", f"{reason} Run t2sql from the project's folder.")


def _glob(folder: Path, pattern: str) -> list[Path]:
    # Path.glob takes no absolute pattern.
    names = glob.glob(str(Path(pattern).expanduser()), root_dir=folder, recursive=True, include_hidden=True)  # noqa: PTH207
    return [folder / name for name in names]


def _database_stamps(target: Target) -> list[object] | None:
    attached = [str(entry.get("path")) for entry in attachments(target)]
    paths = [in_project(target, path) for path in (database_path(target), *attached) if path != ":memory:"]
    if not paths or _needs_outside(target):
        return None
    return [(path, file_stamp(Path(path)), file_stamp(Path(f"{path}.wal"))) for path in paths]


def _needs_outside(target: Target) -> bool:
    options = target.options
    databases = [{"path": database_path(target)}, *attachments(target)]
    return bool(options.get("plugins") or options.get("filesystems")) or any(
        entry.get("type") not in (None, "duckdb")
        or not (is_local(str(entry.get("path"))) or entry.get("path") == ":memory:")
        for entry in databases
    )
