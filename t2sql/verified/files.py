"""Finding question files, and reading them."""

import re
from glob import glob
from pathlib import Path
from typing import Any, Literal

from t2sql.errors import SetupError
from t2sql.files import Cache, digest, read_yaml
from t2sql.project import Project, file_stamp
from t2sql.settings import FILE_NAME, Settings
from t2sql.settings.section import as_text, refuse_newer, validated
from t2sql.verified.entry import BadEntry, Entry

Kind = Literal["questions", "verified"]

FORMAT_VERSION = 1

_FOR_EVERY_ENTRY = ("today", "min_confidence", "ordered", "tolerance")
_TOP_LEVEL = ("questions", "format_version", *_FOR_EVERY_ENTRY)
_DBT_KEYS = {
    *("models", "sources", "seeds", "snapshots"),
    *("semantic_models", "metrics", "saved_queries", "exposures"),
}


def find_files(project: Project, settings: Settings, kind: Kind) -> list[Path]:
    """Those that the setting of that name lists, or else `KIND*.yml` in the usual folders."""
    patterns: tuple[str, ...] = getattr(settings, kind)
    if not patterns:
        found = [path for folder in _usual_folders(project) for path in sorted(folder.glob(f"{kind}*"))]
        return [path for path in found if path.suffix in (".yml", ".yaml") and path.is_file()]
    paths: list[Path] = []
    for pattern in patterns:
        names = sorted(glob(pattern, root_dir=project.root, recursive=True))  # noqa: PTH207 (may be absolute)
        if not names:
            raise SetupError(f"`{kind}` in {FILE_NAME} lists {pattern}, and {project.root} has no such file.")
        paths += [(project.root / name).resolve() for name in names]
    return list(dict.fromkeys(paths))


def load_file(path: Path, project: Project) -> tuple[Entry | BadEntry, ...]:
    """From the cache, while the file is unchanged."""
    cache = project.cache.within("questions") if path.is_file() else Cache()
    key = path, file_stamp(path)
    return cache.get(digest(path.resolve()), key, lambda: parse_entries(read_yaml(path), path))


def parse_entries(data: Any, path: Path) -> tuple[Entry | BadEntry, ...]:
    """A faulty entry does not hide the others. A file of dbt's own that has such a name gives none."""
    if data is None or (isinstance(data, dict) and "questions" not in data and data.keys() & _DBT_KEYS):
        return ()
    if isinstance(data, dict):
        refuse_newer(path, data.get("format_version", 1), FORMAT_VERSION)
    if not isinstance(data, dict) or "questions" not in data or not isinstance(data["questions"] or [], list):
        raise SetupError(f"{path} should have the key `questions:`, with a list of questions under it.")
    # `version: 2` is what dbt's users start any YAML file with.
    if unknown := [key for key in data if key not in (*_TOP_LEVEL, "version")]:
        allowed = ", ".join(_TOP_LEVEL)
        raise SetupError(f"{path} has the unknown key {unknown[0]!r}. The top level takes: {allowed}.")
    shared = {key: data[key] for key in _FOR_EVERY_ENTRY if data.get(key) is not None}
    return tuple(
        _entry(item, shared, f"{path}, question {position}")
        for position, item in enumerate(data["questions"] or [], 1)
    )


def id_from(question: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", question.casefold().replace("'", "")))[:60].rstrip("_")


def _usual_folders(project: Project) -> list[Path]:
    """A `metrics` folder outside the project is its own only if dbt reads it too."""
    listed = project.config.get("model-paths")
    outside = [
        name for name in map(str, listed if isinstance(listed, list) else []) if Path(name).name == "metrics"
    ]
    return list(dict.fromkeys((project.root / name).resolve() for name in (".", "metrics", *outside)))


def _entry(item: Any, shared: dict[str, Any], place: str) -> Entry | BadEntry:
    if not isinstance(item, dict):
        return BadEntry(place, "", f"{place} should be a mapping with `id`, `question` and `sql`.")
    given = {key: as_text(value) for key, value in item.items() if value is not None}
    question = given.get("question", "")
    given.setdefault("id", id_from(str(question)))
    given["id"] = name = str(given["id"])
    if isinstance(given.get("expect"), str):
        given["expect"] = given["expect"].lower()
    if isinstance(given.get("parameters"), dict):
        given["parameters"] = {key: _parameter(value) for key, value in given["parameters"].items()}
    try:
        return validated(Entry, shared | given)
    except ValueError as error:
        return BadEntry(name or place, str(question), f"{place}{f' ({name})' * bool(name)}: {error}.")


def _parameter(given: Any) -> Any:
    """`days: days` is short for `days: {type: days}`."""
    given = {"type": given} if isinstance(given, str) else given
    if not isinstance(given, dict):
        return given
    texts = {key: str(value).strip() for key, value in given.items() if value is not None}
    return texts | {key: texts[key].lower() for key in texts.keys() & {"type"}}
